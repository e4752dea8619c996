//! HLSL to IR: the preprocessor, the parser, the checker, and the lowering that maps HLSL onto Vulkan as DXC does.
//!
//! The crate does no I/O, and sets nothing up before a shader asks for it. Included files come through [`Files`].

mod builtins;
mod check;
mod limits;
mod literal;
mod lower;
mod options;
mod predefined;
mod preprocess;
mod program;
mod symbol;
mod syntax;
mod token;
mod warnings;

use spirefly_diagnostics::{Diagnostics, SourceMap};
use spirefly_ir::Module;

pub use options::*;
pub use preprocess::{FileError, Files, Lexed, SourceText};

use preprocess::Pragma;
use symbol::Interner;
use token::{TokenFlags, TokenKind};

/// A main file and all that it includes, as tokens.
pub struct Preprocessed {
    names: Interner,
    output: preprocess::Preprocessed,
}

/// `name` is the main file's path: messages show it, and its includes are looked for beside it.
pub fn preprocess(
    name: &str,
    main: SourceText,
    options: &Options,
    files: &dyn Files,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let mut names = Interner::default();
    let output = diagnostics
        .in_phase(|diagnostics| preprocess::preprocess(name, main, options, files, sources, &mut names, diagnostics));
    Preprocessed { names, output }
}

impl Preprocessed {
    /// Every file that was read, the main one first.
    pub fn dependencies(&self) -> &[String] {
        &self.output.dependencies
    }

    /// Bytes that are the same for two sources when their tokens and pragmas are, wherever those were written.
    pub fn fingerprint(&self) -> Vec<u8> {
        let preprocess::Preprocessed { tokens, pragmas, .. } = &self.output;
        // A spelling is given once, and numbered in the order of first use: symbols differ from compile to compile.
        let (mut numbers, mut spellings, mut last) = (vec![0u32; self.names.len()], Vec::new(), 0);
        const _: () = assert!(limits::TOKENS <= 1 << 24 && TokenKind::COUNT <= 1 << 6);
        let mut codes = vec![[0; 4]; tokens.len()];
        for (token, code) in tokens.iter().zip(&mut codes) {
            let number = &mut numbers[token.symbol.index()];
            if *number == 0 {
                last += 1;
                *number = last;
                spellings.extend_from_slice(self.names[token.symbol].as_bytes());
                // No byte of UTF-8 is this large.
                spellings.push(0xFF);
            }
            let is_half_shift = token.flags.contains(TokenFlags::HALF_SHIFT);
            *code = (*number << 7 | u32::from(is_half_shift) << 6 | token.kind as u32).to_le_bytes();
        }
        let mut bytes = codes.into_flattened();
        bytes.append(&mut spellings);
        for (at, pragma) in pragmas {
            let name = if let Pragma::SetWarning { name, .. } = pragma { &self.names[*name] } else { "" };
            bytes.extend(format!("{at} {pragma:?} {name}").bytes());
        }
        bytes
    }

    pub fn to_text(&self, sources: &SourceMap) -> String {
        preprocess::print(&self.output, sources, &self.names)
    }

    /// The module, unless an error has been reported.
    pub fn compile(self, options: &Options, diagnostics: &mut Diagnostics) -> Option<Module> {
        let Preprocessed { mut names, output } = self;
        let arena = bumpalo::Bump::with_capacity(output.tokens.len() * 48);
        let earlier = output.is_whole.then(|| diagnostics.mark())?;
        let source = diagnostics.in_phase(|diagnostics| syntax::parse(&output, &arena, &mut names, diagnostics));
        drop(output);
        if diagnostics.has_errors_since(earlier) {
            return None;
        }
        let program =
            diagnostics.in_phase(|diagnostics| check::check(&source, &arena, options, &mut names, diagnostics));
        if diagnostics.has_errors() {
            return None;
        }
        let mut module = lower::lower(&program, &names, options, diagnostics);
        module.source_blocks = source.blocks;
        (!diagnostics.has_errors()).then_some(module)
    }
}
