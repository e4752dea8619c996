//! Cache keys.

use std::fs;
use std::path::Path;

use crate::os;

pub type Digest = blake3::Hash;

/// Raise this when the meaning or the form of anything stored changes.
const FORMAT_VERSION: u32 = 7;

/// Builds a digest from a list of fields, so that no two lists give the same input to the hash.
#[derive(Clone)]
pub struct Key(blake3::Hasher);

impl Key {
    /// `purpose` keeps keys for different kinds of value apart.
    pub fn new(purpose: &str) -> Key {
        Key::unversioned(purpose).with(FORMAT_VERSION.to_le_bytes()).with(env!("CARGO_PKG_VERSION"))
    }

    /// For a digest that ends up in an output, and so must outlast releases.
    pub fn unversioned(purpose: &str) -> Key {
        Key(blake3::Hasher::new()).with(purpose)
    }

    pub fn with(mut self, field: impl AsRef<[u8]>) -> Key {
        self.0.update(&(field.as_ref().len() as u64).to_le_bytes()).update(field.as_ref());
        self
    }

    pub fn with_all(self, fields: impl IntoIterator<Item: AsRef<[u8]>>) -> Key {
        let (key, count) = fields.into_iter().fold((self, 0u64), |(key, count), field| (key.with(field), count + 1));
        key.with(count.to_le_bytes())
    }

    /// Adds the values of environment variables, or that they are unset.
    pub fn with_environment(self, names: &[&str]) -> Key {
        self.with_all(names.iter().map(|name| format!("{:?}", std::env::var_os(name))))
    }

    /// Adds a file too large to read for every job. No write can leave its change time as it was.
    pub fn with_tool(self, path: &Path) -> Key {
        let state = fs::metadata(path).ok().map(|it| (it.len(), os::file_number(&it).1, os::change_time(&it)));
        self.with(format!("{path:?} {state:?}"))
    }

    pub fn finish(&self) -> Digest {
        self.0.finalize()
    }
}
