//! Bytes, and the digests by which a server knows them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use ring::digest::{Context, SHA256};

use crate::error::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub struct Digest {
    /// SHA-256, in lower-case hexadecimal.
    #[prost(string, tag = "1")]
    pub hash: String,
    #[prost(int64, tag = "2")]
    pub size: i64,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest::from_parts(ring::digest::digest(&SHA256, bytes), bytes.len())
    }

    pub fn of_file(path: &str) -> Result<Digest> {
        let mut file = File::open(path).map_err(Error::file(path))?;
        let (mut context, mut size, mut buffer) = (Context::new(&SHA256), 0, vec![0; 1 << 16]);
        while let count @ 1.. = file.read(&mut buffer).map_err(Error::file(path))? {
            context.update(&buffer[..count]);
            size += count;
        }
        Ok(Digest::from_parts(context.finish(), size))
    }

    fn from_parts(hash: ring::digest::Digest, size: usize) -> Digest {
        Digest { hash: hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect(), size: size as i64 }
    }
}

#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Memory(Vec<u8>),
    File(String),
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Blob {
        Blob { digest: Digest::of(&bytes), source: Source::Memory(bytes) }
    }

    /// The file is read only if the server lacks it.
    pub fn in_file(path: &str, digest: Digest) -> Blob {
        Blob { digest, source: Source::File(path.to_owned()) }
    }

    pub(crate) fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.source {
            Source::Memory(bytes) => Ok(bytes.into()),
            Source::File(path) => {
                let bytes = std::fs::read(path).map_err(Error::file(path))?;
                // A server that trusts its clients would keep the new bytes under the old name for everyone.
                (Digest::of(&bytes) == self.digest).then(|| bytes.into()).ok_or_else(|| Error::file(path)("it changed"))
            }
        }
    }
}
