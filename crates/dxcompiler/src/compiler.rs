//! `IDxcCompiler3`, the older `IDxcCompiler` and `IDxcCompiler2`, and `IDxcVersionInfo`.
//!
//! A request for DXIL goes, with its parameters untouched, to the same method of the real DXC if there is one.

use spirefly_shader::command::asks_for_dxil;
use spirefly_shader::words_from_bytes;

use crate::abi::{Buffer, Guid, Hresult, Out, Wide, class, id};
use crate::arguments::{Define, Pieces, read_words};
use crate::blob::Contents;
use crate::com::{Class, Interface, Lent, Ref, This, call, interface};
use crate::result::{Outcome, kind};
use crate::text::{self, WideText};
use crate::{real, work};

/// What the DXC that we follow answers: its newest shader model is 6.10.
const VERSION: (u32, u32) = (1, 10);

pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &[Interface] = &[
        interface!([id::COMPILER_3], [compile, disassemble]),
        interface!(
            [id::COMPILER, id::COMPILER_2],
            [compile_blob, preprocess_blob, disassemble_blob, compile_with_debug]
        ),
        interface!([id::VERSION_INFO], [version, flags]),
    ];
}

/// Who is to do a request's work.
enum Worker {
    Real(Ref),
    Done(Outcome),
}

impl Worker {
    fn choose(is_dxil: bool, interface: &Guid, ours: impl FnOnce() -> Outcome) -> Worker {
        match is_dxil.then(|| real::create(&class::COMPILER, interface)).flatten() {
            Some(Ok(real)) => Worker::Real(real),
            Some(Err(reason)) => Worker::Done(Outcome::refusal(Hresult::FAILED, reason)),
            None => Worker::Done(ours()),
        }
    }

    /// # Safety
    /// As for [`Pieces::join`].
    unsafe fn for_blob(source: &Lent, pieces: Pieces, flags: &[&str], handler: &Lent) -> Result<Worker, Hresult> {
        // SAFETY: the caller's promise.
        let (text, mut arguments) = (Contents::of(source.as_deref())?.text()?, unsafe { pieces.join() }?);
        arguments.extend(flags.iter().map(|&flag| flag.to_owned()));
        let ours = || work::compile(text, &arguments, handler.as_deref());
        Ok(Worker::choose(asks_for_dxil(&arguments), &id::COMPILER_2, ours))
    }
}

type Object = Out<Option<Ref>>;

extern "system" fn compile(
    _: This<Compiler>,
    source: Option<&Buffer>,
    words: *const WideText,
    count: u32,
    handler: Lent,
    id: Option<&Guid>,
    out: Object,
) -> Hresult {
    Hresult::of(|| {
        out.set(None)?;
        let (source, id) = source.zip(id).ok_or(Hresult::INVALID_ARGUMENT)?;
        // SAFETY: the count is the list's.
        let (bytes, arguments) = (source.bytes()?, unsafe { read_words(words, count) }?);
        let ours = || work::compile(text::decode(bytes, source.page), &arguments, handler.as_deref());
        match Worker::choose(asks_for_dxil(&arguments), &id::COMPILER_3, ours) {
            // SAFETY: it is the same method.
            Worker::Real(real) => unsafe { call!(real, 3, source, words, count, handler, id, out => Hresult) }.ok(),
            Worker::Done(outcome) => out.set(Some(Ref::new(outcome).query(id)?)),
        }
    })
}

extern "system" fn disassemble(_: This<Compiler>, module: Option<&Buffer>, id: Option<&Guid>, out: Object) -> Hresult {
    Hresult::of(|| {
        out.set(None)?;
        let (module, id) = module.zip(id).ok_or(Hresult::INVALID_ARGUMENT)?;
        let bytes = module.bytes()?;
        match Worker::choose(words_from_bytes(bytes).is_err(), &id::COMPILER_3, || work::disassemble(bytes)) {
            // SAFETY: it is the same method.
            Worker::Real(real) => unsafe { call!(real, 4, module, id, out => Hresult) }.ok(),
            Worker::Done(outcome) => out.set(Some(Ref::new(outcome).query(id)?)),
        }
    })
}

extern "system" fn compile_blob(
    this: This<Compiler>,
    source: Lent,
    name: WideText,
    entry_point: WideText,
    profile: WideText,
    words: *const WideText,
    word_count: u32,
    defines: *const Define,
    define_count: u32,
    handler: Lent,
    out: Object,
) -> Hresult {
    // DXC too treats it as a compile whose debug outputs are not wanted.
    let (debug_name, debug) = (Out::unwanted(), Out::unwanted());
    compile_with_debug(
        this,
        source,
        name,
        entry_point,
        profile,
        words,
        word_count,
        defines,
        define_count,
        handler,
        out,
        debug_name,
        debug,
    )
}

/// SPIR-V holds its own debug info, so the last two outputs are null, as they are in DXC.
extern "system" fn compile_with_debug(
    _: This<Compiler>,
    source: Lent,
    name: WideText,
    entry_point: WideText,
    profile: WideText,
    words: *const WideText,
    word_count: u32,
    defines: *const Define,
    define_count: u32,
    handler: Lent,
    out: Object,
    debug_name: Out<*const Wide>,
    debug: Object,
) -> Hresult {
    Hresult::of(|| {
        _ = (debug_name.set(std::ptr::null()), debug.set(None));
        out.set(None)?;
        let pieces = Pieces {
            name: name.read(),
            entry_point: entry_point.read(),
            profile: profile.read(),
            words: (words, word_count),
            defines: (defines, define_count),
        };
        // SAFETY: the counts are the lists', and the real DXC's method is this one.
        unsafe {
            match Worker::for_blob(&source, pieces, &[], &handler)? {
                Worker::Real(real) => call!(real, 6, source, name, entry_point, profile, words, word_count, defines,
                    define_count, handler, out, debug_name, debug => Hresult)
                .ok(),
                Worker::Done(outcome) => out.set(Some(Ref::new(outcome))),
            }
        }
    })
}

extern "system" fn preprocess_blob(
    _: This<Compiler>,
    source: Lent,
    name: WideText,
    words: *const WideText,
    word_count: u32,
    defines: *const Define,
    define_count: u32,
    handler: Lent,
    out: Object,
) -> Hresult {
    Hresult::of(|| {
        out.set(None)?;
        let pieces = Pieces {
            name: name.read(),
            entry_point: None,
            profile: None,
            words: (words, word_count),
            defines: (defines, define_count),
        };
        // SAFETY: the counts are the lists', and the real DXC's method is this one.
        unsafe {
            match Worker::for_blob(&source, pieces, &["-P", "-Fi", "preprocessed.hlsl"], &handler)? {
                Worker::Real(real) => {
                    call!(real, 4, source, name, words, word_count, defines, define_count, handler, out => Hresult).ok()
                }
                Worker::Done(outcome) => out.set(Some(Ref::new(outcome))),
            }
        }
    })
}

extern "system" fn disassemble_blob(_: This<Compiler>, module: Lent, out: Object) -> Hresult {
    Hresult::of(|| {
        out.set(None)?;
        let contents = Contents::of(module.as_deref())?;
        let bytes = contents.bytes()?;
        match Worker::choose(words_from_bytes(bytes).is_err(), &id::COMPILER, || work::disassemble(bytes)) {
            // SAFETY: it is the same method.
            Worker::Real(real) => unsafe { call!(real, 5, module, out => Hresult) }.ok(),
            Worker::Done(outcome) => out.set(outcome.blob(kind::DISASSEMBLY)).and(outcome.status.ok()),
        }
    })
}

extern "system" fn version(_: This<Compiler>, major: Out<u32>, minor: Out<u32>) -> Hresult {
    Hresult::of(|| major.set(VERSION.0).and(minor.set(VERSION.1)))
}

extern "system" fn flags(_: This<Compiler>, flags: Out<u32>) -> Hresult {
    Hresult::of(|| flags.set(0))
}
