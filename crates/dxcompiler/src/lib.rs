//! `libdxcompiler`: DXC's COM interfaces, over `spirefly-shader`. `include/dxc/dxcapi.h` declares them.
//!
//! Callers keep COM's rules: each pointer is null or what its parameter says, and a reference is released once.
//! The types of `abi` and `com` stand for those promises, which is why most methods need no `unsafe`.
#![expect(unsafe_code, reason = "the crate is a C ABI")]

mod abi;
mod arguments;
mod blob;
mod com;
mod compiler;
mod includes;
mod real;
mod result;
mod text;
mod utils;
mod work;

use std::ffi::c_void;

use abi::{Guid, Hresult, Out, class};
use com::Ref;

/// Tells a copy of this library from a real DXC.
#[unsafe(no_mangle)]
static SpireflyMarker: u8 = 0;

#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance(class: Option<&Guid>, id: Option<&Guid>, out: Out<Option<Ref>>) -> Hresult {
    out.make(|| {
        let (class, id) = class.zip(id).ok_or(Hresult::INVALID_ARGUMENT)?;
        match *class {
            class::COMPILER => Ref::new(compiler::Compiler).query(id),
            class::UTILS => Ref::new(utils::Utils).query(id),
            class::ARGUMENTS => Ref::new(arguments::Arguments::default()).query(id),
            // The validator, the linker and the others are all for DXIL.
            _ => real::create(class, id).and_then(Result::ok).ok_or(Hresult::NO_INTERFACE),
        }
    })
}

/// Our objects free themselves, so the caller's allocator is not needed.
#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance2(
    _allocator: *mut c_void,
    class: Option<&Guid>,
    id: Option<&Guid>,
    out: Out<Option<Ref>>,
) -> Hresult {
    DxcCreateInstance(class, id, out)
}
