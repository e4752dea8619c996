//! A tool with the libraries that it loads. They name it in the shared cache, and they go to the workers, which so run
//! the very code that would have run here and need nothing installed.

use std::io::Read;
use std::process::Command;

use spirefly_jobs::cache::{self, Key, Store};
use spirefly_remote::{Blob, Digest, Input};

use crate::files::{self, words};
use crate::session::Session;

const LIBRARIES: &str = "tools/lib";

pub struct Program {
    pub files: Vec<Input>,
    /// The words that start it on a worker.
    pub command: Vec<String>,
}

impl Program {
    /// `None` for a script, as there is no telling what that runs.
    pub fn find(session: &Session, store: &Store, tool: &str) -> Option<Program> {
        let key = session.llvm().ok()?.key("loaded files", tool).finish();
        let loaded = store.get(key).or_else(|| loaded_files(tool).inspect(|loaded| store.put(key, loaded)))?;
        let program = format!("tools/bin/{}", files::name(tool));
        let (mut command, mut files) = (words![program], vec![input(store, program, tool)?]);
        for path in &loaded {
            let place = format!("{LIBRARIES}/{}", files::name(path));
            if files::name(path).starts_with("ld-") || files::name(path).starts_with("ld64.") {
                command.splice(..0, words![place, "--library-path", LIBRARIES]);
            }
            files.push(input(store, place, path)?);
        }
        Some(Program { files, command })
    }

    /// The shared cache's key for a job of this program.
    pub fn key(&self, job: cache::Digest) -> String {
        let contents = self.files.iter().map(|file| &file.blob.digest.hash);
        Key::new("shared").with_all(contents).with(job.as_bytes()).finish().to_string()
    }
}

/// Asks the dynamic loader, as `ldd` does. A static program only prints its version.
fn loaded_files(tool: &str) -> Option<Vec<String>> {
    let mut magic = [0; 4];
    std::fs::File::open(tool).ok()?.read_exact(&mut magic).ok().filter(|()| &magic == b"\x7fELF")?;
    let mut command = Command::new(tool);
    let output = spirefly_jobs::run_process(command.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1")).ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let paths = text.lines().filter_map(|line| line.rsplit_once(" (0x")?.0.trim().rsplit(" => ").next());
    Some(paths.filter(|path| path.contains('/')).map(str::to_owned).collect())
}

/// LLVM is some 300 MB, so one process hashes each file, once.
fn input(store: &Store, place: String, path: &str) -> Option<Input> {
    let real = files::canonical(path)?;
    let key = Key::new("SHA-256").with_tool(real.as_ref()).finish();
    let (hash, size) = store.get(key).or_else(|| {
        let _lock = store.lock(key);
        let measure = || Digest::of_file(&real).ok().map(|digest| (digest.hash, digest.size));
        store.get(key).or_else(|| measure().inspect(|digest| store.put(key, digest)))
    })?;
    Some(Input { path: place, blob: Blob::in_file(&real, Digest { hash, size }), is_executable: true })
}
