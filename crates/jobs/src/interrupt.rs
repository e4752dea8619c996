//! Ctrl-C and its kin. A signal ends the child processes and makes every wait fail, so the program unwinds in the
//! usual way and removes its temporary files before it exits.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use crate::os::{self, terminate};

struct State {
    signal: Option<i32>,
    children: Vec<u32>,
}

static STATE: Mutex<State> = Mutex::new(State { signal: None, children: Vec::new() });

pub fn watch_for_interrupts() -> io::Result<()> {
    os::on_stop_signals(|signal| {
        let mut state = STATE.lock().unwrap();
        state.signal = Some(signal);
        state.children.iter().copied().for_each(terminate);
    })
}

/// Dies of the signal that was caught, if one was, so that the parent sees why.
pub fn exit_if_interrupted() -> io::Result<()> {
    let signal = STATE.lock().unwrap().signal;
    signal.map_or(Ok(()), signal_hook::low_level::emulate_default_handler)
}

pub fn is_interrupted() -> bool {
    STATE.lock().unwrap().signal.is_some()
}

pub(crate) fn check() -> io::Result<()> {
    if is_interrupted() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}

/// Waits for something that gives no notice, such as another process's file lock.
pub(crate) fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> io::Result<T> {
    loop {
        check()?;
        match attempt() {
            Some(value) => return Ok(value),
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// A child process that an interrupt ends, for as long as this lives.
pub(crate) struct Watched(u32);

impl Watched {
    pub fn new(child: u32) -> Watched {
        let mut state = STATE.lock().unwrap();
        state.children.push(child);
        state.signal.inspect(|_| terminate(child));
        Watched(child)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        STATE.lock().unwrap().children.retain(|&child| child != self.0);
    }
}
