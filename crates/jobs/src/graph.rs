//! The scheduler: each job starts when those that it needs have succeeded.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::thread::{self, Scope};

struct State<T, E> {
    /// Ordered, so that of the jobs that could start, the earliest does.
    ready: BTreeSet<usize>,
    unmet: Vec<usize>,
    results: Vec<Option<Result<T, E>>>,
    workers: usize,
}

struct Run<'a, T, E, F> {
    state: Mutex<State<T, E>>,
    dependents: Vec<Vec<usize>>,
    most_workers: usize,
    work: &'a F,
}

/// Runs `work` for each job, on up to `most_workers` threads. `needs` lists what each job waits for.
/// A job whose need failed has the result `None`; all others run.
///
/// A job calls its second argument before it does anything slow, and only then does another thread start on the
/// jobs that are ready. Those that all hit in a cache are done sooner on one.
pub fn run_graph<T: Send, E: Send, F: Fn(usize, &dyn Fn()) -> Result<T, E> + Sync>(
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
    };
    let run = Run { state: Mutex::new(state), dependents, most_workers, work: &work };
    thread::scope(|scope| run.work_until_idle(scope));
    run.state.into_inner().unwrap().results
}

impl<T: Send, E: Send, F: Fn(usize, &dyn Fn()) -> Result<T, E> + Sync> Run<'_, T, E, F> {
    /// No thread ever waits for work: it ends when there is none.
    fn work_until_idle<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let call_for_help = || {
            let mut state = self.state.lock().unwrap();
            if !state.ready.is_empty() && state.workers < self.most_workers {
                state.workers += 1;
                scope.spawn(|| self.work_until_idle(scope));
            }
        };
        let mut state = self.state.lock().unwrap();
        while let Some(job) = state.ready.pop_first() {
            drop(state);
            let result = (self.work)(job, &call_for_help);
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
        run_graph(&[vec![1, 2, 3], vec![], vec![], vec![]], 3, |job, call_for_help| {
            call_for_help();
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
            run_graph(&[vec![], vec![0], vec![1], vec![]], 1, |job, _| if job == 0 { Err(job) } else { Ok(job) });
        assert_eq!(results, [Some(Err(0)), None, None, Some(Ok(3))]);
    }
}
