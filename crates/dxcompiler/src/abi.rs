//! The plain types and numbers of DXC's ABI, and how they differ between Windows and the rest.

use std::ffi::c_void;

#[cfg(windows)]
mod platform {
    pub type Wide = u16;
    pub type Bool = i32;
    pub const WIDE_PAGE: u32 = super::page::UTF16;
}

/// As DXC's own adapter header has them.
#[cfg(not(windows))]
mod platform {
    pub type Wide = u32;
    pub type Bool = bool;
    pub const WIDE_PAGE: u32 = super::page::UTF32;
}

pub use platform::{Bool, WIDE_PAGE, Wide};

/// Code pages.
pub mod page {
    /// Not text, or text whose byte-order mark decides.
    pub const UNKNOWN: u32 = 0;
    pub const UTF8: u32 = 65001;
    pub const UTF16: u32 = 1200;
    pub const UTF16_BIG: u32 = 1201;
    pub const UTF32: u32 = 12000;
    pub const UTF32_BIG: u32 = 12001;
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hresult(pub u32);

impl Hresult {
    pub const OK: Hresult = Hresult(0);
    pub const NOT_IMPLEMENTED: Hresult = Hresult(0x8000_4001);
    pub const NO_INTERFACE: Hresult = Hresult(0x8000_4002);
    pub const NULL_POINTER: Hresult = Hresult(0x8000_4003);
    pub const FAILED: Hresult = Hresult(0x8000_4005);
    pub const FILE_NOT_FOUND: Hresult = Hresult(0x8007_0002);
    pub const INVALID_ARGUMENT: Hresult = Hresult(0x8007_0057);

    pub fn ok(self) -> Result<(), Hresult> {
        if self.0 >> 31 == 0 { Ok(()) } else { Err(self) }
    }

    /// The body of a method. No panic may unwind into the caller.
    pub fn of(body: impl FnOnce() -> Result<(), Hresult>) -> Hresult {
        spirefly_shader::Crash::catch(body).map_or(Hresult::FAILED, |result| result.err().unwrap_or(Hresult::OK))
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guid(u32, u16, u16, [u8; 8]);

const fn guid(bits: u128) -> Guid {
    Guid((bits >> 96) as u32, (bits >> 80) as u16, (bits >> 64) as u16, (bits as u64).to_be_bytes())
}

pub mod class {
    use super::{Guid, guid};

    pub const COMPILER: Guid = guid(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
    pub const UTILS: Guid = guid(0x6245d6af_66e0_48fd_80b4_4d271796748c);
    pub const ARGUMENTS: Guid = guid(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d);
}

/// Interfaces.
pub mod id {
    use super::{Guid, guid};

    pub const UNKNOWN: Guid = guid(0x00000000_0000_0000_c000_000000000046);
    pub const BLOB: Guid = guid(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
    pub const BLOB_ENCODING: Guid = guid(0x7241d424_2646_4191_97c0_98e96e42fc68);
    pub const BLOB_WIDE: Guid = guid(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);
    pub const BLOB_UTF8: Guid = guid(0x3da636c9_ba71_4024_a301_30cbf125305b);
    pub const INCLUDE_HANDLER: Guid = guid(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c);
    pub const ARGUMENTS: Guid = guid(0x73effe2a_70dc_45f8_9690_eff64c02429d);
    pub const LIBRARY: Guid = guid(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7);
    pub const UTILS: Guid = guid(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
    pub const OPERATION_RESULT: Guid = guid(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
    pub const RESULT: Guid = guid(0x58346cda_dde7_4497_9461_6f87af5e0659);
    pub const COMPILER: Guid = guid(0x8c210bf3_011f_4422_8d70_6f9acb8db617);
    pub const COMPILER_2: Guid = guid(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37);
    pub const COMPILER_3: Guid = guid(0x228b4687_5a6a_4730_900c_9702b2203f54);
    pub const VERSION_INFO: Guid = guid(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);
    /// Our own, by which we know our default include handler when it comes back to us.
    pub const DISK_HANDLER: Guid = guid(0x5d0b6f3e_91c7_4a52_b8e4_27f1c9a06d83);
}

/// Where the caller wants a value, or null. What is there already is never read.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn unwanted() -> Out<T> {
        Out(std::ptr::null_mut())
    }

    pub fn set(&self, value: T) -> Result<(), Hresult> {
        // SAFETY: only a caller makes one that is not null, and it promises room for a `T`.
        (!self.0.is_null()).then(|| unsafe { self.0.write(value) }).ok_or(Hresult::NULL_POINTER)
    }
}

impl<T> Out<Option<T>> {
    /// The body of a method that makes an object. After a failure the caller finds null.
    pub fn make(&self, body: impl FnOnce() -> Result<T, Hresult>) -> Hresult {
        Hresult::of(|| self.set(None).and_then(|()| self.set(Some(body()?))))
    }
}

/// `DxcBuffer`.
#[repr(C)]
pub struct Buffer {
    data: *const c_void,
    size: usize,
    pub page: u32,
}

impl Buffer {
    pub fn bytes(&self) -> Result<&[u8], Hresult> {
        // SAFETY: only a caller makes a `Buffer`, and it promises that many bytes.
        unsafe { items(self.data.cast(), self.size) }
    }
}

/// # Safety
/// `first` is null, or points at `count` items that last for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> Result<&'a [T], Hresult> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Hresult::INVALID_ARGUMENT),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}
