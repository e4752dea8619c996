//! Ctrl-C and its kin. A signal ends the child processes and makes every wait fail, so the program unwinds in the
//! usual way and removes its temporary files before it exits.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

struct State {
    signal: Option<i32>,
    children: Vec<Pid>,
}

static STATE: Mutex<State> = Mutex::new(State { signal: None, children: Vec::new() });

pub fn watch_for_interrupts() -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            let mut state = STATE.lock().unwrap();
            state.signal = Some(signal);
            state.children.iter().copied().for_each(terminate);
        }
    });
    Ok(())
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

fn terminate(child: Pid) {
    // It may have just ended by itself.
    let _ = kill_process(child, Signal::TERM);
}

/// A child process that an interrupt ends, for as long as this lives.
pub(crate) struct Watched(Pid);

impl Watched {
    pub fn new(child: Pid) -> Watched {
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
