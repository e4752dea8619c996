//! Child processes that never outlive us.

use std::io;
use std::process::{Command, Output, Stdio};

use rustix::process::Pid;

use crate::interrupt::{self, Watched};

/// Runs a command to its end and collects what it prints, so that parallel jobs do not interleave.
pub fn run_process(command: &mut Command) -> io::Result<Output> {
    #[cfg(target_os = "linux")]
    end_with_parent(command);
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let _watched = Watched::new(Pid::from_child(&child));
    let output = child.wait_with_output()?;
    interrupt::check().map(|()| output)
}

/// Covers `kill -9`, which we cannot catch.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the request must be made between fork and exec")]
fn end_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
}
