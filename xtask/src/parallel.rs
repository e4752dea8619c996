//! Spreads a list of items over threads that each own some state.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The number of threads to use when the user names none.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Maps `items` in order. Each thread makes its own `State`, such as a Vulkan device, and keeps it.
pub fn map<Item: Sync, State, Output: Send>(
    items: &[Item],
    threads: usize,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Output + Sync,
) -> Vec<Output> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut state = new_state();
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, work(&mut state, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut outputs: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..threads.max(1)).map(|_| scope.spawn(drain)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a worker thread panicked")).collect()
    });
    outputs.sort_by_key(|(index, _)| *index);
    outputs.into_iter().map(|(_, output)| output).collect()
}
