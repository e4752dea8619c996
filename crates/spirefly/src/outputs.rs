//! Writes a compile's files. A build that is stopped, or runs out of room, leaves each old file or its whole successor.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use spirefly_jobs::SignalsHeld;
use spirefly_shader::Disk;
use spirefly_shader::command::{Destination, Products};

pub fn write(products: &Products) -> Result<(), String> {
    let mut files = Vec::new();
    for (destination, bytes) in &products.files {
        match destination {
            Destination::File(path) if !is_stream(path) => files.push((path, target(path, products)?, bytes)),
            _ => {}
        }
    }
    let mut targets = HashSet::new();
    if let Some((path, ..)) = files.iter().find(|(_, target, _)| !targets.insert(target)) {
        return Err(format!("`{path}` is named for two outputs"));
    }

    // These may block, so they are written while Ctrl-C still works at once.
    for (destination, bytes) in &products.files {
        match destination {
            Destination::StandardOutput => print(bytes)?,
            Destination::File(path) if is_stream(path) => {
                let stream = fs::File::options().append(true).open(path);
                stream.and_then(|mut stream| stream.write_all(bytes)).map_err(|error| complaint(path, &error))?
            }
            Destination::File(_) => {}
        }
    }

    // Declared first, so that it outlives the temporary files. None is renamed until all are whole.
    let _held = SignalsHeld::begin();
    let mut staged = Vec::new();
    for (path, target, bytes) in files {
        let mut failure = None;
        let create = |path: &Path| fs::File::create_new(path).inspect_err(|error| failure = error.raw_os_error());
        let file = tempfile::Builder::new().make_in(target.with_file_name(""), create);
        // tempfile's own error would name the temporary file, which means nothing to the reader.
        let mut file = file.map_err(|error| complaint(path, &failure.map_or(error, io::Error::from_raw_os_error)))?;
        file.as_file_mut().write_all(bytes).map_err(|error| complaint(path, &error))?;
        staged.push((path, target, file));
    }
    staged.into_iter().try_for_each(|(path, target, file)| {
        file.persist(target).map(drop).map_err(|failure| complaint(path, &failure.error))
    })
}

/// Unlike `print!`, this does not panic when it fails.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), String> {
    match io::stdout().write_all(bytes.as_ref()).and_then(|()| io::stdout().flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| format!("cannot write to standard output: {error}")),
    }
}

fn complaint(path: &str, error: &io::Error) -> String {
    format!("cannot write `{path}`: {error}")
}

/// A device, a pipe or an open descriptor, which cannot be replaced.
fn is_stream(path: &str) -> bool {
    let is_descriptor = ["/dev/fd", "/dev/stdout", "/dev/stderr"].iter().any(|it| Path::new(path).starts_with(it));
    is_descriptor
        || (cfg!(windows) && path.eq_ignore_ascii_case("NUL"))
        || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// The file to replace: a link stays, and what it points at changes.
fn target(path: &str, products: &Products) -> Result<PathBuf, String> {
    let Some(identity) = Disk::identity(path) else {
        return std::path::absolute(path).map_err(|error| complaint(path, &error));
    };
    if products.dependencies.iter().any(|input| Disk::identity(input).as_ref() == Some(&identity)) {
        return Err(format!("`{path}` is an input, so it cannot be an output too"));
    }
    fs::canonicalize(path).map_err(|error| complaint(path, &error))
}
