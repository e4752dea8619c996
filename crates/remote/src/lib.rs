//! A client of Bazel's Remote Execution API v2. It knows nothing of what the commands do.
//!
//! Each module builds on the one before: `connect`, `grpc`, `client`, `storage`, and then `cache` and `execute`.
//! Every call blocks, and ends at its deadline or at Ctrl-C.

mod action;
mod blob;
mod cache;
mod client;
mod connect;
mod error;
mod execute;
mod grpc;
mod proto;
mod settings;
mod storage;

pub use action::{Action, Input};
pub use blob::{Blob, Digest};
pub use cache::Entry;
pub use client::Client;
pub use error::{Error, Result};
pub use execute::Execution;
pub use settings::{CREDENTIALS_VARIABLE, Settings};
