//! The scheduler: each job starts when those that it needs have succeeded.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

/// Jobs that all hit in a cache are done within this, and sooner on one thread than on several.
const ALONE: Duration = Duration::from_millis(10);

struct State<T, E> {
    /// Ordered, so that of the jobs that could start, the earliest does.
    ready: BTreeSet<usize>,
    unmet: Vec<usize>,
    results: Vec<Option<Result<T, E>>>,
    workers: usize,
    /// Whether a new thread has yet to take its first job.
    has_reserve: bool,
}

struct Run<'a, T, E, F> {
    state: Mutex<State<T, E>>,
    nothing_ready: Condvar,
    alone_until: Instant,
    dependents: Vec<Vec<usize>>,
    most_workers: usize,
    work: &'a F,
}

/// Runs `work` for each job, on up to `most_workers` threads. `needs` lists what each job waits for.
/// A job whose need failed has the result `None`; all others run.
pub fn run_graph<T: Send, E: Send, F: Fn(usize) -> Result<T, E> + Sync>(
    needs: &[Vec<usize>],
    most_workers: usize,
    work: F,
) -> Vec<Option<Result<T, E>>> {
    let mut dependents = vec![Vec::new(); needs.len()];
    for (job, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|&need| dependents[need].push(job));
    }
    let state = State {
        ready: (0..needs.len()).filter(|&job| needs[job].is_empty()).collect(),
        unmet: needs.iter().map(Vec::len).collect(),
        results: needs.iter().map(|_| None).collect(),
        workers: 1,
        has_reserve: false,
    };
    let (nothing_ready, alone_until) = (Condvar::new(), Instant::now() + ALONE);
    let run = Run { state: Mutex::new(state), nothing_ready, alone_until, dependents, most_workers, work: &work };
    thread::scope(|scope| run.work_until_idle(scope));
    run.state.into_inner().unwrap().results
}

impl<T: Send, E: Send, F: Fn(usize) -> Result<T, E> + Sync> Run<'_, T, E, F> {
    fn join_in<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let (state, pause) = (self.state.lock().unwrap(), self.alone_until.saturating_duration_since(Instant::now()));
        self.nothing_ready.wait_timeout_while(state, pause, |state| !state.ready.is_empty()).unwrap().0.has_reserve =
            false;
        self.work_until_idle(scope);
    }

    /// A thread starts another when it leaves a ready job behind, and ends when there is none.
    fn work_until_idle<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut state = self.state.lock().unwrap();
        while let Some(job) = state.ready.pop_first() {
            if state.ready.is_empty() {
                self.nothing_ready.notify_one();
            } else if state.workers < self.most_workers && !state.has_reserve {
                (state.workers, state.has_reserve) = (state.workers + 1, true);
                scope.spawn(|| self.join_in(scope));
            }
            drop(state);
            let result = (self.work)(job);
            state = self.state.lock().unwrap();
            for &dependent in self.dependents[job].iter().filter(|_| result.is_ok()) {
                state.unmet[dependent] -= 1;
                if state.unmet[dependent] == 0 {
                    state.ready.insert(dependent);
                }
            }
            state.results[job] = Some(result);
        }
        state.workers -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn independent_jobs_overlap_and_dependents_wait() {
        let (all_three, order) = (Barrier::new(3), Mutex::new(Vec::new()));
        run_graph(&[vec![1, 2, 3], vec![], vec![], vec![]], 3, |job| {
            if job != 0 {
                all_three.wait();
            }
            order.lock().unwrap().push(job);
            Ok::<_, ()>(())
        });
        assert_eq!(order.into_inner().unwrap()[3], 0);
    }

    #[test]
    fn a_failure_stops_only_what_needs_it() {
        let results =
            run_graph(&[vec![], vec![0], vec![1], vec![]], 1, |job| if job == 0 { Err(job) } else { Ok(job) });
        assert_eq!(results, [Some(Err(0)), None, None, Some(Ok(3))]);
    }
}
