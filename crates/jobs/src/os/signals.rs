//! The C library's signals, which every platform has.

use std::ffi::c_int;

use super::platform::{STOP_SIGNALS, WRITE_SIGNALS};

/// From now on each stop signal goes to `handler`, which must do only what a signal handler may.
#[expect(unsafe_code, reason = "signals have only a C interface")]
pub fn on_stop_signals(handler: extern "C" fn(c_int)) {
    // SAFETY: the one handler that there is uses only atomics, `kill`, `signal` and `raise`.
    unsafe {
        for &signal in STOP_SIGNALS {
            // Under `nohup`, or in a script's background job, the signal is to stay ignored.
            if libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
        WRITE_SIGNALS.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_IGN));
    }
}

/// Tells the parent why we stopped.
#[expect(unsafe_code, reason = "signals have only a C interface")]
pub fn die_of(signal: c_int) {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
