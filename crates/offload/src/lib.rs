//! The containers that carry GPU code, as bytes: LLVM's tools read what this writes, and the other way round.

pub mod archive;
pub mod binary;
pub mod bundle;
mod bytes;
pub mod code_object;
mod coff;
pub mod compressed;
pub mod contents;
mod elf;
pub mod fat_object;
mod id;

pub use id::EntryId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the {0} is cut short or damaged")]
    Damaged(&'static str),
    #[error("{what} {number} is not supported")]
    Unsupported { what: &'static str, number: u64 },
    #[error("the bundle expands to {0} bytes, and the limit is {limit}", limit = compressed::EXPANDED_LIMIT)]
    TooLarge(u64),
    #[error("'{0}' is not a bundle entry ID such as hip-amdgcn-amd-amdhsa--gfx90a")]
    BadId(String),
    #[error("device code can be added only to little-endian 64-bit ELF objects and to regular COFF objects")]
    ObjectFormat,
    #[error("device code embedded in host bitcode cannot be linked; compile without -flto or --offload-new-driver")]
    EmbeddedInBitcode,
    #[error(transparent)]
    Object(#[from] object::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
