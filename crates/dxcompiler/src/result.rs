//! `IDxcResult`, and `IDxcOperationResult`, which it extends.

use crate::abi::{Guid, Hresult, Out, id};
use crate::blob::Blob;
use crate::com::{Class, Interface, Ref, This, interface};

/// `DXC_OUT_KIND`.
pub mod kind {
    pub const NONE: u32 = 0;
    pub const OBJECT: u32 = 1;
    pub const ERRORS: u32 = 2;
    pub const DISASSEMBLY: u32 = 5;
    pub const HLSL: u32 = 6;
    pub const TEXT: u32 = 7;
    pub const REFLECTION: u32 = 8;
}

pub struct Output {
    pub kind: u32,
    pub blob: Ref,
    /// The file that the arguments named for it. Writing that is left to the caller.
    pub name: Option<String>,
}

pub struct Outcome {
    pub status: Hresult,
    pub primary: u32,
    pub outputs: Vec<Output>,
}

impl Outcome {
    pub fn refusal(status: Hresult, reason: impl std::fmt::Display) -> Outcome {
        let errors = Output { kind: kind::ERRORS, blob: Blob::utf8(&format!("error: {reason}\n")), name: None };
        Outcome { status, primary: kind::NONE, outputs: vec![errors] }
    }

    fn find(&self, kind: u32) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind == kind)
    }

    pub fn blob(&self, kind: u32) -> Option<Ref> {
        self.find(kind).map(|output| output.blob.clone())
    }
}

impl Class for Outcome {
    const INTERFACES: &[Interface] = &[interface!(
        [id::OPERATION_RESULT, id::RESULT],
        [status, result, errors, has_output, output, output_count, kind_at, primary_kind]
    )];
}

extern "system" fn status(this: This<Outcome>, out: Out<Hresult>) -> Hresult {
    Hresult::of(|| out.set(this.status))
}

extern "system" fn result(this: This<Outcome>, out: Out<Option<Ref>>) -> Hresult {
    Hresult::of(|| out.set(this.blob(this.primary)))
}

extern "system" fn errors(this: This<Outcome>, out: Out<Option<Ref>>) -> Hresult {
    Hresult::of(|| out.set(this.blob(kind::ERRORS)))
}

/// A whole word, which serves for either size of `BOOL`.
extern "system" fn has_output(this: This<Outcome>, kind: u32) -> u32 {
    u32::from(this.find(kind).is_some())
}

extern "system" fn output(
    this: This<Outcome>,
    kind: u32,
    id: Option<&Guid>,
    out: Out<Option<Ref>>,
    name: Out<Option<Ref>>,
) -> Hresult {
    _ = name.set(None);
    out.make(|| {
        let (output, id) = this.find(kind).zip(id).ok_or(Hresult::INVALID_ARGUMENT)?;
        let blob = output.blob.query(id)?;
        _ = name.set(output.name.as_deref().map(Blob::wide));
        Ok(blob)
    })
}

extern "system" fn output_count(this: This<Outcome>) -> u32 {
    this.outputs.len() as u32
}

extern "system" fn kind_at(this: This<Outcome>, index: u32) -> u32 {
    this.outputs.get(index as usize).map_or(kind::NONE, |output| output.kind)
}

extern "system" fn primary_kind(this: This<Outcome>) -> u32 {
    this.primary
}
