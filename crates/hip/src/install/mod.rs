//! Finds LLVM and ROCm, and makes up for what their versions do not agree on.

pub mod cmake;
pub mod device_libs;
pub mod headers;
mod llvm;
mod rocm;

use std::sync::OnceLock;

pub use llvm::{Llvm, Traits};
pub use rocm::Rocm;

use crate::error::{Error, Result};
use crate::files;

/// Keeps what a search finds. One that fails is made again when next asked for.
pub fn found<T>(cell: &OnceLock<T>, find: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => find().map(|value| cell.get_or_init(|| value)),
    }
}

/// How to get something that is missing: its Debian and Fedora packages, and the way to point at a copy.
fn not_installed(what: impl Into<String>, [debian, fedora]: [&str; 2], otherwise: &str) -> Error {
    let remedy = format!("install it with `sudo apt install {debian}` or `sudo dnf install {fedora}`, or {otherwise}");
    Error::NotInstalled { what: what.into(), remedy }
}

/// Writes files that other tools are pointed at into a folder named by their content, and gives that folder.
/// They are no cache: a configured build goes on needing them.
fn support_folder(contents: &[(&str, &str)]) -> Result<String> {
    let digest = spirefly_jobs::cache::Key::new("support").with_all(contents.iter().flat_map(|file| [file.0, file.1]));
    let data =
        dirs::data_local_dir().ok_or(Error::Usage("set HOME or XDG_DATA_HOME to a folder that can be written"))?;
    let folder = files::text(data.join("spirefly").join(&digest.finish().to_hex()[..16]));
    for (name, text) in contents {
        let path = format!("{folder}/{name}");
        if std::fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            std::fs::create_dir_all(files::folder(&path)).map_err(Error::io("create", &folder))?;
            files::write(&path, text.as_bytes())?;
        }
    }
    Ok(folder)
}
