//! Linux and macOS.

use std::ffi::c_int;
use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal};

pub const STOP_SIGNALS: &[c_int] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
/// With these ignored, a write past `ulimit -f` fails as on a full disk, and can be cleaned up after.
pub const WRITE_SIGNALS: &[c_int] = &[libc::SIGXFSZ];

/// What is the same for every path to one file.
pub type Identity = (u64, u64);

/// `None` unless the path leads to a plain file.
pub fn identity(path: impl AsRef<Path>) -> Option<Identity> {
    fs::metadata(path).ok().filter(Metadata::is_file).as_ref().map(file_number)
}

/// The device and the inode.
pub fn file_number(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Since the epoch. Unlike the modification time, no program can set it back.
pub fn change_time(metadata: &Metadata) -> Duration {
    Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

pub fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Whether only this user can write there.
pub fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// For temporary files that become outputs, and so need an ordinary file's permissions.
pub fn output_builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

#[cfg(target_os = "linux")]
pub fn total_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let container = fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    container.unwrap_or(u64::MAX).min(system.totalram * u64::from(system.mem_unit))
}

#[cfg(not(target_os = "linux"))]
pub fn total_memory() -> u64 {
    u64::MAX
}

pub fn terminate(child: u32) {
    // It may have just ended by itself.
    _ = Pid::from_raw(child as i32).map(|child| rustix::process::kill_process(child, Signal::TERM));
}

/// Covers `kill -9`, which we cannot catch.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the request must be made between fork and exec")]
pub fn end_with_parent(command: &mut Command) {
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)) };
}

#[cfg(not(target_os = "linux"))]
pub fn end_with_parent(_: &mut Command) {}

/// Lets another program take this one's place. It returns only if that cannot be started.
pub fn hand_over(command: &mut Command) -> io::Error {
    command.exec()
}
