//! The right to run one process.
//!
//! Under make or ninja that is a jobserver token. Otherwise it is a lock on one of a few files that all of the user's
//! processes share, so that a parallel build does not multiply its `-j` by the jobs inside each compile.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use crate::{interrupt, os};

/// What one compile of template-heavy code may take.
const MEMORY_PER_PROCESS: u64 = 1536 << 20;

/// Another process's slot and a jobserver's token come without notice, so the first in line looks this often.
const FIRST_IN_LINE: Duration = Duration::from_millis(4);
/// The others are woken when the line moves, and look only for an interrupt.
const FURTHER_BACK: Duration = Duration::from_millis(100);

pub struct Slots {
    limit: usize,
    machine_limit: usize,
    lock_folder: Option<PathBuf>,
    jobserver: Option<jobserver::Client>,
    helper: OnceLock<Option<jobserver::HelperThread>>,
    state: Arc<Mutex<State>>,
    line_moved: Condvar,
}

#[derive(Default)]
struct State {
    /// Tickets of the threads that wait, oldest first.
    queue: Vec<u64>,
    next_ticket: u64,
    running: usize,
    requested: usize,
    /// Beside these, we have the token under which the build tool started us.
    tokens: Vec<jobserver::Acquired>,
}

impl State {
    /// Any process may end first, so tokens belong to no process in particular.
    fn return_spare_tokens(&mut self) {
        self.tokens.truncate((self.running + self.queue.len()).saturating_sub(1));
    }
}

thread_local!(static IS_HOLDER: Cell<bool> = const { Cell::new(false) });

struct Slot<'a> {
    slots: &'a Slots,
    lock: Option<File>,
}

impl Slots {
    /// The build tool's jobserver. Call this before opening any file: make names descriptors that it may have closed.
    #[expect(unsafe_code, reason = "the descriptors come from the environment")]
    pub fn inherited_jobserver() -> Option<jobserver::Client> {
        // SAFETY: nothing of ours has taken those numbers yet, and the library checks that they are pipes.
        unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
    }

    /// `limit` is for this process alone.
    pub fn new(jobserver: Option<jobserver::Client>, lock_folder: Option<PathBuf>, limit: Option<usize>) -> Slots {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let machine_limit = cores.min((os::total_memory() / MEMORY_PER_PROCESS) as usize).max(1);
        let limit = limit.unwrap_or(if jobserver.is_some() { cores } else { machine_limit }).max(1);
        let (helper, state, line_moved) = Default::default();
        Slots { limit, machine_limit, lock_folder, jobserver, helper, state, line_moved }
    }

    /// How many processes may run at once.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Does `work` with a slot. A thread that has one keeps it, so that a job of several processes waits only once.
    /// `work` must not wait for another thread that needs a slot.
    pub fn hold<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let _slot = if IS_HOLDER.get() { None } else { Some(self.acquire()?) };
        Ok(work())
    }

    /// Waits for a slot. Threads get theirs in the order in which they asked.
    fn acquire(&self) -> io::Result<Slot<'_>> {
        let mut state = self.state.lock().unwrap();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        state.queue.push(ticket);
        let slot = loop {
            if let Some(slot) = interrupt::check().map(|()| self.try_acquire(&mut state, ticket)).transpose() {
                break slot;
            }
            let pause = if state.queue[0] == ticket { FIRST_IN_LINE } else { FURTHER_BACK };
            state = self.line_moved.wait_timeout(state, pause).unwrap().0;
        };
        state.queue.retain(|&waiting| waiting != ticket);
        self.line_moved.notify_all();
        slot
    }

    fn try_acquire(&self, state: &mut State, ticket: u64) -> Option<Slot<'_>> {
        if state.queue[0] != ticket || state.running == self.limit {
            return None;
        }
        let lock = match &self.jobserver {
            Some(client) if state.running > state.tokens.len() => {
                self.request_token(client, state);
                return None;
            }
            Some(_) => None,
            None => self.try_lock().ok()?,
        };

        state.running += 1;
        IS_HOLDER.set(true);
        Some(Slot { slots: self, lock })
    }

    fn request_token(&self, client: &jobserver::Client, state: &mut State) {
        let helper = self.helper.get_or_init(|| {
            let state = Arc::clone(&self.state);
            let on_token = move |token: io::Result<jobserver::Acquired>| {
                // After an error the request stays open, and the jobs take turns with the token that we came with.
                let Ok(token) = token else { return };
                let mut state = state.lock().unwrap();
                state.requested -= 1;
                state.tokens.push(token);
                state.return_spare_tokens();
            };
            client.clone().into_helper_thread(on_token).ok()
        });
        if let Some(helper) = helper.as_ref().filter(|_| state.requested == 0) {
            state.requested += 1;
            helper.request_token();
        }
    }

    /// `Err` if every slot is taken. Where the files cannot be locked, only this process's own limit holds.
    fn try_lock(&self) -> Result<Option<File>, ()> {
        let Some(folder) = &self.lock_folder else { return Ok(None) };
        for index in 0..self.machine_limit {
            let path = folder.join(format!("slot-{index}"));
            let Ok(file) = File::options().append(true).create(true).open(path) else { return Ok(None) };
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(std::fs::TryLockError::WouldBlock) => {}
                Err(_) => return Ok(None),
            }
        }
        Err(())
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.lock = None;
        IS_HOLDER.set(false);
        let mut state = self.slots.state.lock().unwrap();
        state.running -= 1;
        state.return_spare_tokens();
        self.slots.line_moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_taken_for_all_but_the_first_process_and_given_back() {
        let client = jobserver::Client::new(1).unwrap();
        let slots = Slots::new(Some(client.clone()), None, Some(8));
        let first = slots.acquire().unwrap();
        assert_eq!(client.available().unwrap(), 1);
        let second = slots.acquire().unwrap();
        assert_eq!(client.available().unwrap(), 0);
        drop(first);
        assert_eq!(client.available().unwrap(), 1);
        drop(second);
    }

    #[test]
    fn processes_share_the_machines_slots() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| Slots::new(None, Some(folder.path().into()), None));
        let mut held: Vec<_> = (0..one.limit()).map(|_| one.acquire().unwrap()).collect();
        assert!(other.try_lock().is_err());
        held.pop();
        assert!(other.try_lock().unwrap().is_some());
    }
}
