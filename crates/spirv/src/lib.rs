//! From the IR to SPIR-V words, and from any SPIR-V module to text or to a description of its interface.

mod disassemble;
mod read;
pub mod reflect;
mod write;

pub use disassemble::disassemble;
pub use read::{ReadError, words_from_bytes};
pub use reflect::{Reflection, reflect};
pub use write::{DebugInfo, WriteOptions, known_extensions, write};
