//! Stops one job from another thread, as Ctrl-C stops them all: its child process ends, and its waits fail.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use crate::os;

#[derive(Clone, Default)]
pub struct Cancellation(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_requested: bool,
    child: Option<u32>,
}

thread_local!(static CURRENT: RefCell<Cancellation> = RefCell::default());

impl Cancellation {
    /// Does `work` as the job that this stops.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(self.clone());
        let result = work();
        CURRENT.set(outer);
        result
    }

    pub fn request(&self) {
        let mut state = self.0.lock().unwrap();
        state.is_requested = true;
        state.child.inspect(|&child| os::terminate(child));
    }

    pub fn is_requested(&self) -> bool {
        self.0.lock().unwrap().is_requested
    }
}

/// Of the job on this thread.
pub(crate) fn is_requested() -> bool {
    CURRENT.with_borrow(Cancellation::is_requested)
}

/// Names the process that the job on this thread is waiting for.
pub(crate) fn set_child(child: Option<u32>) {
    CURRENT.with_borrow(|current| current.0.lock().unwrap().child = child);
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::ErrorKind;
    use std::process::Command;

    use super::*;
    use crate::run_process;

    #[test]
    fn it_ends_one_jobs_process_and_no_others() {
        let (cancellation, folder) = (Cancellation::default(), tempfile::tempdir().unwrap());
        let shell = |script| run_process(Command::new("sh").args(["-c", script]).current_dir(&folder));
        shell("mkfifo begun never").unwrap();
        std::thread::scope(|scope| {
            let job = scope.spawn(|| cancellation.scope(|| [shell(": > begun; exec cat never"), shell(": > next")]));
            shell("cat begun").unwrap();
            cancellation.request();
            assert_eq!(job.join().unwrap().map(|result| result.unwrap_err().kind()), [ErrorKind::Interrupted; 2]);
        });
        assert!(shell("test ! -e next").unwrap().status.success());
    }
}
