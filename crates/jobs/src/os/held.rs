//! Holds Ctrl-C off for a moment, at the cost of no thread.

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use super::{STOP_SIGNALS, WRITE_SIGNALS};

static HOLDS: AtomicUsize = AtomicUsize::new(0);
/// The signal that has come, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// While one of these lives, Ctrl-C and its kin wait, and end the process when the last is dropped.
pub struct SignalsHeld(());

impl SignalsHeld {
    pub fn begin() -> SignalsHeld {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(install_handlers);
        HOLDS.fetch_add(1, SeqCst);
        if PENDING.load(SeqCst) != 0 {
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

#[expect(unsafe_code, reason = "signals have only a C interface")]
fn install_handlers() {
    extern "C" fn note(signal: c_int) {
        PENDING.store(signal, SeqCst);
        obey_unless_held();
    }
    // SAFETY: the handler uses only atomics, `signal` and `raise`, all of which a handler may.
    unsafe {
        for &signal in STOP_SIGNALS {
            // Under `nohup`, or in a script's background job, the signal is to stay ignored.
            if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
        WRITE_SIGNALS.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_IGN));
    }
}

#[expect(unsafe_code, reason = "signals have only a C interface")]
fn obey_unless_held() {
    let signal = PENDING.load(SeqCst);
    if signal != 0 && HOLDS.load(SeqCst) == 0 {
        // SAFETY: neither call touches memory. Dying of the signal tells the parent why we stopped.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
