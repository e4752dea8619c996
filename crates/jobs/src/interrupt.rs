//! Ctrl-C and its kin. While they are held, a signal ends the child processes and makes every wait fail, so the
//! program unwinds in the usual way and removes its temporary files before it dies. This takes no thread.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use crate::{cancel, os};

static HOLDS: AtomicUsize = AtomicUsize::new(0);
/// The signal that has come, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
static CHILDREN: Place = Place::vacant();

/// While one of these lives, a stop signal waits, and it ends the process when the last is dropped.
pub struct SignalsHeld(());

impl SignalsHeld {
    pub fn begin() -> SignalsHeld {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| os::on_stop_signals(note));
        HOLDS.fetch_add(1, SeqCst);
        if is_interrupted() {
            // The process is on its way out, so nothing new may be begun.
            drop(SignalsHeld(()));
            loop {
                std::thread::park();
            }
        }
        SignalsHeld(())
    }
}

impl Drop for SignalsHeld {
    fn drop(&mut self) {
        HOLDS.fetch_sub(1, SeqCst);
        obey_unless_held();
    }
}

/// The handler, which may neither lock nor allocate.
extern "C" fn note(signal: c_int) {
    PENDING.store(signal, SeqCst);
    let places = std::iter::successors(Some(&CHILDREN), |place| place.next.get().map(Box::as_ref));
    places.map(|place| place.child.load(SeqCst)).filter(|&child| child != 0).for_each(os::terminate);
    obey_unless_held();
}

fn obey_unless_held() {
    if is_interrupted() && HOLDS.load(SeqCst) == 0 {
        os::die_of(PENDING.load(SeqCst));
    }
}

pub fn is_interrupted() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Whether the job on this thread has been interrupted or cancelled, so that its failures show nothing.
pub fn is_stopping() -> bool {
    is_interrupted() || cancel::is_requested()
}

pub(crate) fn check() -> io::Result<()> {
    if is_stopping() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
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

/// A link in a list that only grows, so that the handler can walk it at any moment.
struct Place {
    /// A process ID, or 0.
    child: AtomicU32,
    next: OnceLock<Box<Place>>,
}

impl Place {
    const fn vacant() -> Place {
        Place { child: AtomicU32::new(0), next: OnceLock::new() }
    }
}

/// A child process that an interrupt or a cancellation ends, for as long as this lives.
pub(crate) struct Watched(&'static Place);

impl Watched {
    pub fn new(child: u32) -> Watched {
        let mut place = &CHILDREN;
        while place.child.compare_exchange(0, child, SeqCst, SeqCst).is_err() {
            place = place.next.get_or_init(|| Box::new(Place::vacant()));
        }
        cancel::set_child(Some(child));
        if is_stopping() {
            os::terminate(child);
        }
        Watched(place)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.0.child.store(0, SeqCst);
        cancel::set_child(None);
    }
}
