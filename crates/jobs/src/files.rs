//! Outputs that are whole or absent.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A new file beside `path`, to be renamed over it. `None` where `path` is a device or a pipe, such as `/dev/null`.
pub fn staged_file(path: &Path) -> io::Result<Option<NamedTempFile>> {
    let is_stream = path.starts_with("/dev/fd") || path == Path::new("/dev/stdout");
    if is_stream || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let file = crate::os::output_builder().prefix(".tmp-").tempfile_in(folder);
    // The temporary name in tempfile's message would mean nothing to the reader.
    file.map(Some).map_err(|error| error.kind().into())
}

/// Replaces the file in one step. `-` is standard output.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let path = path.as_ref();
    if path == Path::new("-") {
        return io::stdout().write_all(bytes);
    }
    let Some(mut file) = staged_file(path)? else { return fs::write(path, bytes) };
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
