//! Compiling one shader: the files that an invocation reads and writes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use spirefly_shader::command::{Destination, Invocation, Products};
use spirefly_shader::{Disk, STACK_BYTES};

use crate::Outcome;

pub fn run(invocation: Invocation) -> Outcome {
    let source = invocation.source(&Disk).map_err(|error| error.0)?;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || invocation.run(source, &Disk))?;
    let products = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    eprint!("{}", products.messages.iter().map(ToString::to_string).collect::<String>());
    write_files(&products)?;
    Ok(if products.succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn write_files(products: &Products) -> Result<(), String> {
    for (destination, _) in &products.files {
        if let Destination::File(path) = destination
            && let Some(identity) = Disk::identity(path)
            && products.dependencies.iter().any(|input| Disk::identity(input).as_ref() == Some(&identity))
        {
            return Err(format!("`{path}` is an input, so it cannot be an output too"));
        }
    }
    products.files.iter().try_for_each(|(destination, bytes)| match destination {
        Destination::StandardOutput => {
            io::stdout().write_all(bytes).map_err(|error| format!("cannot write the output: {error}"))
        }
        Destination::File(path) => {
            replace(Path::new(path), bytes).map_err(|error| format!("cannot write `{path}`: {error}"))
        }
    })
}

/// A build that is stopped leaves the old file or the new one, and never a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_symlink() && path.is_file() => return replace(&path.canonicalize()?, bytes),
        // A device or a pipe.
        Ok(found) if !found.is_file() => return fs::write(path, bytes),
        _ => {}
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
