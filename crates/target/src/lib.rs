//! What code is compiled for: triples, shader stages and AMD processors.

mod amd;
mod arch;
mod shader;
mod triple;

pub use amd::{Feature, Processor, TargetId, TargetIdError};
pub use arch::{Arch, ObjectFormat};
pub use shader::{Environment, Profile, ShaderModel, SpirvVersion, Stage};
pub use triple::{Os, ShaderTarget, Triple, TripleError};
