//! Child processes that never outlive us.

use std::io;
use std::process::{Command, Output, Stdio};

use crate::interrupt::{self, Watched};

/// Runs a command to its end and collects what it prints, so that parallel jobs do not interleave.
pub fn run_process(command: &mut Command) -> io::Result<Output> {
    interrupt::check()?;
    crate::os::end_with_parent(command);
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let _watched = Watched::new(child.id());
    let output = child.wait_with_output()?;
    interrupt::check().map(|()| output)
}
