//! What code is compiled for: triples, shader stages and AMD processors.

mod shader;

pub use shader::{Environment, Profile, ShaderModel, SpirvVersion, Stage};
