//! Runs a graph of jobs: in parallel, within the machine's or the build tool's limit, with a cache keyed by content.
//! It knows nothing of what the jobs do.

pub mod cache;
mod cancel;
mod files;
mod fork_server;
mod graph;
mod interrupt;
pub mod os;
mod process;
mod scratch;
mod slots;
mod trace;

pub use cancel::Cancellation;
pub use files::{staged_file, write_atomically};
pub use fork_server::ForkServer;
pub use graph::run_graph;
pub use interrupt::{SignalsHeld, is_interrupted, is_stopping};
pub use process::run_process;
pub use scratch::Scratch;
pub use slots::Slots;
pub use trace::Trace;
