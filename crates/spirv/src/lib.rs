//! From the IR to SPIR-V words.

mod write;

pub use write::{DebugInfo, WriteOptions, known_extensions, write};
