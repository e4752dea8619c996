//! Starts a tool once, and forks it for each run.
//!
//! Before its `main`, a tool that is built on LLVM spends some 20 ms on relocations and constructors. That is a fifth of
//! a short compile, and nearly all of a device link. A fork at that point has it all done.

#[cfg_attr(has_fork_server, path = "client.rs")]
#[cfg_attr(not(has_fork_server), path = "unsupported.rs")]
mod platform;
// It is a library of its own, and is here to be linted. Clippy links nothing, so its entry point replaces none of ours.
#[cfg(all(clippy, has_fork_server))]
mod preload;

pub use platform::ForkServer;
