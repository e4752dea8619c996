//! Windows. `unix.rs` says what each item is for.

use std::ffi::c_int;
use std::fs::{self, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

pub const STOP_SIGNALS: &[c_int] = &[libc::SIGINT, libc::SIGTERM];
pub const WRITE_SIGNALS: &[c_int] = &[];

pub type Identity = PathBuf;

pub fn identity(path: impl AsRef<Path>) -> Option<Identity> {
    fs::canonicalize(path).ok().filter(|path| path.is_file())
}

/// `std` does not give a file's index, but a file that is made anew has a new creation time.
pub fn file_number(metadata: &Metadata) -> (u64, u64) {
    (0, metadata.creation_time())
}

pub fn change_time(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default()
}

/// A folder in the user's profile inherits rights that shut others out.
pub fn private_folder_builder() -> fs::DirBuilder {
    fs::DirBuilder::new()
}

pub fn is_private(_: &Metadata) -> bool {
    true
}

pub fn output_builder() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

pub fn total_memory() -> u64 {
    u64::MAX
}

/// The console sends Ctrl-C to the children too.
pub fn terminate(_: u32) {}

pub fn end_with_parent(_: &mut Command) {}

pub fn hand_over(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
