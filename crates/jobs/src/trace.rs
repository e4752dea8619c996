//! A timeline in the Chrome trace format, which Perfetto opens.

use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Instant;

use serde_json::{Value, json};

pub struct Trace {
    start: Instant,
    /// A thread's lane is its place in the first list.
    record: Mutex<(Vec<ThreadId>, Vec<Value>)>,
}

impl Default for Trace {
    fn default() -> Self {
        Trace { start: Instant::now(), record: Mutex::default() }
    }
}

impl Trace {
    /// Records how long `work` takes. Spans on one thread nest.
    pub fn span<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = self.start.elapsed().as_micros() as u64;
        let result = work();
        let duration = self.start.elapsed().as_micros() as u64 - start;
        let (lanes, events) = &mut *self.record.lock().unwrap();
        let thread = thread::current().id();
        let lane = lanes.iter().position(|&lane| lane == thread).unwrap_or_else(|| {
            lanes.push(thread);
            lanes.len() - 1
        });
        events.push(json!({"name": name, "ph": "X", "ts": start, "dur": duration, "pid": 1, "tid": lane + 1}));
        result
    }

    pub fn to_json(&self) -> String {
        json!({"traceEvents": self.record.lock().unwrap().1}).to_string()
    }
}
