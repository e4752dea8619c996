//! `IDxcBlob` and the interfaces that extend it: bytes, with a code page if they are text.

use std::sync::Arc;

use crate::abi::{Bool, Guid, Hresult, Out, WIDE_PAGE, Wide, id, items, page};
use crate::com::{Class, Interface, Ref, This, call, interface};
use crate::text;

pub struct Blob {
    data: *const u8,
    size: usize,
    page: Option<u32>,
    _owner: Owner,
}

/// What keeps a blob's bytes alive.
#[expect(dead_code, reason = "the fields are there to be dropped")]
pub enum Owner {
    Caller,
    /// Words, because callers read SPIR-V and wide text in place.
    Words(Vec<u32>),
    Blob(Ref),
    Allocation(Allocation),
}

/// Memory from a caller's `IMalloc`.
pub struct Allocation {
    pub allocator: Ref,
    pub memory: *const u8,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: this is `IMalloc::Free`, and the caller gave the memory over to us.
        unsafe { call!(self.allocator, 5, self.memory => ()) };
    }
}

/// What an empty blob points at: it is aligned, and reads as an empty string.
static NOTHING: Wide = 0;

impl Blob {
    /// # Safety
    /// The bytes last for as long as `owner` does.
    pub unsafe fn over(bytes: &[u8], page: Option<u32>, owner: Owner) -> Ref {
        let bytes = without_mark(bytes, page);
        let data = if bytes.is_empty() { (&raw const NOTHING).cast() } else { bytes.as_ptr() };
        Ref::new(Blob { data, size: bytes.len(), page, _owner: owner })
    }

    /// Text in one of the two code pages of the string interfaces gains a terminator, which its size counts.
    pub fn copy(bytes: &[u8], page: Option<u32>) -> Ref {
        Blob::padded(bytes, page, terminator_size(page).filter(|&size| !ends_with_zero(bytes, size)).unwrap_or(0))
    }

    pub fn exact_copy(bytes: &[u8], page: Option<u32>) -> Ref {
        Blob::padded(bytes, page, 0)
    }

    fn padded(bytes: &[u8], page: Option<u32>, zeros: usize) -> Ref {
        let bytes = without_mark(bytes, page);
        let size = bytes.len() + zeros;
        let mut words = vec![0u32; size / 4 + 1];
        let data = words.as_mut_ptr().cast::<u8>();
        // SAFETY: the words have room for the bytes.
        unsafe { data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ref::new(Blob { data, size, page, _owner: Owner::Words(words) })
    }

    pub fn utf8(text: &str) -> Ref {
        Blob::copy(text.as_bytes(), Some(page::UTF8))
    }

    pub fn wide(text: &str) -> Ref {
        let units = text::to_wide(text);
        let bytes: Vec<u8> = units[..units.len() - 1].iter().flat_map(|unit| unit.to_le_bytes()).collect();
        Blob::copy(&bytes, Some(WIDE_PAGE))
    }
}

/// Bytes that are not said to be text are not looked at.
fn without_mark(bytes: &[u8], page: Option<u32>) -> &[u8] {
    let Some(page) = page.filter(|&page| page != page::UNKNOWN) else { return bytes };
    let (rest, marked) = text::without_mark(bytes, page);
    if marked == page { rest } else { bytes }
}

fn terminator_size(page: Option<u32>) -> Option<usize> {
    match page? {
        page::UTF8 => Some(1),
        WIDE_PAGE => Some(size_of::<Wide>()),
        _ => None,
    }
}

/// An empty blob needs no terminator of its own.
fn ends_with_zero(bytes: &[u8], size: usize) -> bool {
    bytes.is_empty() || bytes.ends_with(&[0; 4][..size])
}

impl Class for Blob {
    const INTERFACES: &[Interface] = &[interface!(
        [id::BLOB, id::BLOB_ENCODING, id::BLOB_UTF8, id::BLOB_WIDE],
        [pointer, size, encoding, pointer, string_length]
    )];

    fn offers(&self, id: &Guid) -> bool {
        let is_string = |page| {
            // SAFETY: the owner keeps them.
            let bytes = unsafe { std::slice::from_raw_parts(self.data, self.size) };
            self.page == Some(page) && terminator_size(self.page).is_some_and(|size| ends_with_zero(bytes, size))
        };
        match *id {
            id::BLOB_UTF8 => is_string(page::UTF8),
            id::BLOB_WIDE => is_string(WIDE_PAGE),
            _ => true,
        }
    }
}

extern "system" fn pointer(this: This<Blob>) -> *const u8 {
    this.data
}

extern "system" fn size(this: This<Blob>) -> usize {
    this.size
}

extern "system" fn encoding(this: This<Blob>, is_known: Out<Bool>, page: Out<u32>) -> Hresult {
    Hresult::of(|| is_known.set(Bool::from(this.page.is_some())).and(page.set(this.page.unwrap_or(page::UNKNOWN))))
}

extern "system" fn string_length(this: This<Blob>) -> usize {
    (this.size / terminator_size(this.page).unwrap_or(1)).saturating_sub(1)
}

/// Anyone's `IDxcBlob`.
pub struct Contents(Ref);

impl Contents {
    pub fn of(blob: Option<&Ref>) -> Result<Contents, Hresult> {
        blob.cloned().map(Contents).ok_or(Hresult::INVALID_ARGUMENT)
    }

    pub fn bytes(&self) -> Result<&[u8], Hresult> {
        // SAFETY: these are `GetBufferPointer` and `GetBufferSize`, and we hold a reference.
        unsafe { items(call!(self.0, 3 => *const u8), call!(self.0, 4 => usize)) }
    }

    pub fn page(&self) -> Option<u32> {
        // A whole word, since callers do not agree on the size of a `BOOL`.
        let (mut is_known, mut page) = (0u32, 0u32);
        let encoding = self.0.query(&id::BLOB_ENCODING).ok()?;
        // SAFETY: this is `GetEncoding`.
        unsafe { call!(encoding, 5, &raw mut is_known, &raw mut page => Hresult) }.ok().ok()?;
        (is_known != 0).then_some(page)
    }

    pub fn text(&self) -> Result<Arc<str>, Hresult> {
        Ok(text::decode(self.bytes()?, self.page().unwrap_or(page::UNKNOWN)))
    }

    /// A blob that shares some of these bytes.
    pub fn part(&self, offset: usize, length: usize) -> Result<Ref, Hresult> {
        let bytes = self.bytes()?.get(offset..).and_then(|rest| rest.get(..length));
        // SAFETY: the new blob holds a reference to this one.
        Ok(unsafe { Blob::over(bytes.ok_or(Hresult::INVALID_ARGUMENT)?, None, Owner::Blob(self.0.clone())) })
    }
}
