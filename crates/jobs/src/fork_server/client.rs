//! Our side of a fork server. `preload.rs` has the protocol.

use std::fs::File;
use std::io::{self, IoSlice, PipeReader, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use crate::interrupt::{self, Watched};
use crate::os;

const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpreload.so"));

const SHORT_READ: usize = 4096;
const PAUSE: Duration = Duration::from_millis(1);

/// A program that has started, and waits at its `main`. It ends when this is dropped, or with our process.
pub struct ForkServer {
    program: PathBuf,
    process: Child,
    socket: Mutex<UnixStream>,
}

impl ForkServer {
    /// `command` has the environment of every run, and harmless arguments: a program that takes no preloaded library
    /// runs with those. That is an error, as is a script.
    pub fn start(mut command: Command) -> io::Result<ForkServer> {
        if std::env::var_os("LD_PRELOAD").is_some() {
            return Err(io::Error::other("the user's own preloaded library may not expect a fork"));
        }
        let mut library = File::from(memfd_create("fork-server", MemfdFlags::CLOEXEC)?);
        library.write_all(PRELOAD)?;
        let (ours, theirs) = UnixStream::pair()?;
        // As standard output, the library reaches this process and no other that we start meanwhile.
        command.env("LD_PRELOAD", "/proc/self/fd/1").stdin(OwnedFd::from(theirs)).stdout(library).stderr(Stdio::null());
        let (process, program) = (command.spawn()?, command.get_program().into());
        drop(command);
        let server = ForkServer { program, process, socket: Mutex::new(ours) };
        answer(&server.socket.lock().unwrap())?;
        server.check_program().map(|()| server)
    }

    /// As `run_process`. An error says nothing of the program, which can then be run in that way.
    pub fn run(&self, args: &[String]) -> io::Result<Output> {
        self.check_program()?;
        if args.iter().any(|arg| arg.contains('\0')) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let words = std::iter::once(self.program.as_os_str().as_bytes()).chain(args.iter().map(String::as_bytes));
        let text: Vec<u8> = words.flat_map(|word| word.iter().chain(b"\0")).copied().collect();
        let length = i32::try_from(text.len()).map_err(io::Error::other)?;

        let (stdin, (stdout, to_stdout), (stderr, to_stderr)) = (File::open("/dev/null")?, io::pipe()?, io::pipe()?);
        let child = self.ask(length, &[stdin.as_fd(), to_stdout.as_fd(), to_stderr.as_fd()], &text)?;
        drop((to_stdout, to_stderr));
        let watched = Watched::new(child as u32);
        let (stdout, stderr) = std::thread::scope(|scope| {
            let stdout = scope.spawn(|| read_all(stdout));
            let stderr = read_all(stderr);
            (stdout.join().expect("reading does not panic"), stderr)
        });
        // Its pipes have closed, so it has ended, and the server will not keep other requests waiting.
        drop(watched);
        let status = ExitStatus::from_raw(self.ask(child, &[], &[])?);
        interrupt::check()?;
        Ok(Output { status, stdout: stdout?, stderr: stderr? })
    }

    /// The server may be a script's interpreter, what a wrapper went on to run, or a program that has since been replaced.
    fn check_program(&self) -> io::Result<()> {
        let running = os::identity(format!("/proc/{}/exe", self.process.id()));
        let is_same = running.is_some() && running == os::identity(&self.program);
        is_same.then_some(()).ok_or(io::Error::other("the fork server is another program"))
    }

    fn ask(&self, number: i32, streams: &[BorrowedFd], text: &[u8]) -> io::Result<i32> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !streams.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(streams));
        }
        let mut socket = self.socket.lock().unwrap();
        sendmsg(&*socket, &[IoSlice::new(&number.to_ne_bytes())], &mut control, SendFlags::NOSIGNAL)?;
        socket.write_all(text)?;
        answer(&socket)
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        // It has nothing to tidy up, and may be gone already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn answer(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; size_of::<i32>()];
    socket.read_exact(&mut bytes).map(|()| i32::from_ne_bytes(bytes))
}

/// Clang writes its messages a few bytes at a time. Waking for each write would add a twentieth to a compile that has
/// many, so a short read is followed by a pause.
fn read_all(mut pipe: PipeReader) -> io::Result<Vec<u8>> {
    let (mut bytes, mut buffer) = (Vec::new(), [0; 1 << 16]);
    loop {
        match pipe.read(&mut buffer) {
            Ok(0) => return Ok(bytes),
            Ok(count) => {
                bytes.extend_from_slice(&buffer[..count]);
                if count < SHORT_READ {
                    std::thread::sleep(PAUSE);
                }
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(program: impl AsRef<std::ffi::OsStr>) -> io::Result<ForkServer> {
        let mut command = Command::new(program);
        command.arg("--version").env("GREETING", "hello");
        ForkServer::start(command)
    }

    fn run(server: &ForkServer, script: &str) -> io::Result<Output> {
        server.run(&["-c", script, "name", "", "two words"].map(str::to_owned))
    }

    #[test]
    fn a_fork_is_like_a_process_of_its_own() {
        let server = start("/bin/sh").unwrap();
        let script =
            r#"cat; echo "$#:$2:$GREETING:$LD_PRELOAD"; ls /proc/$$/fd | wc -l; head -c 200000 /dev/zero >&2; exit 3"#;
        for script in [script, "kill -SEGV $$"] {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", script, "name", "", "two words"]).env("GREETING", "hello");
            assert_eq!(run(&server, script).unwrap(), crate::run_process(&mut command).unwrap());
        }
        assert_eq!(run(&server, "echo $PPID").unwrap().stdout, format!("{}\n", server.process.id()).as_bytes());
        let long = server.run(&["-c", "echo ${#0}", &"x".repeat(4 << 20)].map(str::to_owned));
        assert_eq!(long.unwrap().stdout, b"4194304\n");
    }

    #[test]
    fn forks_run_side_by_side() {
        let (server, folder) = (start("/bin/sh").unwrap(), tempfile::tempdir().unwrap());
        let fifo = folder.path().join("fifo").display().to_string();
        run(&server, &format!("mkfifo {fifo}")).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| run(&server, &format!("echo met > {fifo}")).unwrap());
            assert_eq!(run(&server, &format!("cat {fifo}")).unwrap().stdout, b"met\n");
        });
    }

    #[test]
    fn a_server_that_dies_takes_its_forks_and_gives_no_result() {
        let server = start("/bin/sh").unwrap();
        assert!(run(&server, "kill -KILL $PPID; while :; do :; done").is_err());
        assert!(run(&server, "true").is_err());
    }

    #[test]
    fn scripts_and_replaced_programs_are_not_served() {
        let folder = tempfile::tempdir().unwrap();
        let (shell, tool) = (start("/bin/sh").unwrap(), folder.path().join("tool"));
        let install =
            |script: &str| run(&shell, &format!("cd {}; {script}; chmod +x new; mv new tool", folder.path().display()));
        install(r#"printf '#!/bin/sh\nexec /bin/sh "$@"\n' > new"#).unwrap();
        assert!(start(&tool).is_err());
        install("cp /bin/sh new").unwrap();
        let server = start(&tool).unwrap();
        assert!(run(&server, "true").is_ok());
        install("cp /bin/sh new").unwrap();
        assert!(run(&server, "true").is_err());
    }
}
