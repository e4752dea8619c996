//! `IDxcUtils`, and the older `IDxcLibrary`, which has the same methods under other names.

use std::ffi::c_void;

use crate::abi::{Buffer, Guid, Hresult, Out, class, id, items};
use crate::arguments::{Arguments, Define, Pieces};
use crate::blob::{Allocation, Blob, Contents, Owner};
use crate::com::{Class, Interface, Lent, Ref, This, call, interface};
use crate::includes::{self, DiskHandler};
use crate::real;
use crate::text::WideText;

pub struct Utils;

impl Class for Utils {
    const INTERFACES: &[Interface] = &[
        interface!(
            [id::UTILS],
            [part, pin, adopt, copy, load, stream, handler, as_utf8, as_wide, dxil_part, reflection, arguments, pdb]
        ),
        interface!([id::LIBRARY], [set_allocator, part, load, pin, copy, adopt, handler, stream, as_utf8, as_wide]),
    ];
}

type Object = Out<Option<Ref>>;

extern "system" fn part(_: This<Utils>, blob: Lent, offset: u32, length: u32, out: Object) -> Hresult {
    out.make(|| match (offset, length) {
        (0, 0) => blob.as_deref().cloned().ok_or(Hresult::INVALID_ARGUMENT),
        _ => Contents::of(blob.as_deref())?.part(offset as usize, length as usize),
    })
}

extern "system" fn pin(_: This<Utils>, data: *const u8, size: u32, page: u32, out: Object) -> Hresult {
    // SAFETY: the caller keeps that many bytes for as long as the blob lives.
    out.make(|| unsafe { Ok(Blob::over(items(data, size as usize)?, Some(page), Owner::Caller)) })
}

extern "system" fn adopt(
    _: This<Utils>,
    data: *const u8,
    allocator: Lent,
    size: u32,
    page: u32,
    out: Object,
) -> Hresult {
    out.make(|| {
        // SAFETY: the caller gives over that many bytes, which last until we free them.
        let bytes = unsafe { items(data, size as usize) }?;
        let allocator = allocator.as_deref().cloned().ok_or(Hresult::INVALID_ARGUMENT)?;
        // SAFETY: as above.
        Ok(unsafe { Blob::over(bytes, Some(page), Owner::Allocation(Allocation { allocator, memory: data })) })
    })
}

extern "system" fn copy(_: This<Utils>, data: *const u8, size: u32, page: u32, out: Object) -> Hresult {
    // SAFETY: the caller has that many bytes.
    out.make(|| Ok(Blob::copy(unsafe { items(data, size as usize) }?, Some(page))))
}

extern "system" fn load(_: This<Utils>, path: WideText, page: Option<&u32>, out: Object) -> Hresult {
    out.make(|| includes::load_file(path, page.copied()))
}

extern "system" fn handler(_: This<Utils>, out: Object) -> Hresult {
    out.make(|| Ok(Ref::new(DiskHandler)))
}

extern "system" fn as_utf8(_: This<Utils>, blob: Lent, out: Object) -> Hresult {
    out.make(|| Ok(Blob::utf8(&Contents::of(blob.as_deref())?.text()?)))
}

extern "system" fn as_wide(_: This<Utils>, blob: Lent, out: Object) -> Hresult {
    out.make(|| Ok(Blob::wide(&Contents::of(blob.as_deref())?.text()?)))
}

extern "system" fn arguments(
    _: This<Utils>,
    name: WideText,
    entry_point: WideText,
    profile: WideText,
    words: *const WideText,
    word_count: u32,
    defines: *const Define,
    define_count: u32,
    out: Object,
) -> Hresult {
    out.make(|| {
        let [name, entry_point, profile] = [name, entry_point, profile].map(WideText::read);
        let pieces =
            Pieces { name, entry_point, profile, words: (words, word_count), defines: (defines, define_count) };
        let arguments = Arguments::default();
        // SAFETY: the counts are the lists'.
        arguments.add(&unsafe { pieces.join() }?);
        Ok(Ref::new(arguments))
    })
}

/// DXC's answer is the same.
extern "system" fn set_allocator(_: This<Utils>, _allocator: Lent) -> Hresult {
    Hresult::NOT_IMPLEMENTED
}

// The rest serve DXIL containers and their PDBs, and are left to the real DXC.

fn real_utils() -> Result<Ref, Hresult> {
    real::create(&class::UTILS, &id::UTILS).and_then(Result::ok).ok_or(Hresult::NOT_IMPLEMENTED)
}

extern "system" fn stream(_: This<Utils>, blob: Lent, out: Object) -> Hresult {
    // SAFETY: it is the same method.
    Hresult::of(|| out.set(None).and_then(|()| unsafe { call!(real_utils()?, 8, blob, out => Hresult) }.ok()))
}

extern "system" fn dxil_part(
    _: This<Utils>,
    container: Option<&Buffer>,
    code: u32,
    data: Out<*const c_void>,
    size: Out<u32>,
) -> Hresult {
    Hresult::of(|| {
        data.set(std::ptr::null())?;
        // SAFETY: it is the same method.
        unsafe { call!(real_utils()?, 12, container, code, data, size => Hresult) }.ok()
    })
}

extern "system" fn reflection(_: This<Utils>, data: Option<&Buffer>, id: Option<&Guid>, out: Object) -> Hresult {
    // SAFETY: it is the same method.
    Hresult::of(|| out.set(None).and_then(|()| unsafe { call!(real_utils()?, 13, data, id, out => Hresult) }.ok()))
}

extern "system" fn pdb(_: This<Utils>, blob: Lent, hash: Object, container: Object) -> Hresult {
    _ = (hash.set(None), container.set(None));
    // SAFETY: it is the same method.
    Hresult::of(|| unsafe { call!(real_utils()?, 15, blob, hash, container => Hresult) }.ok())
}
