//! The HIP driver. C++ and AMDGPU code generation are LLVM's; everything around them is here.
//!
//! A command goes through the modules in this order: `options`, `plan`, `lower` (with what `install` found), `speed`,
//! `run`. The jobs that need no process are `tools`, and `remote` takes others to a server.

mod doctor;
mod driver;
mod error;
mod files;
mod install;
mod job;
mod launcher;
mod lower;
mod options;
mod plan;
mod remote;
mod run;
mod session;
mod speed;
mod tools;

pub use doctor::{Finding, diagnose};
pub use driver::{Flavor, drive, run_tool};
pub use error::{Error, Result};
pub use options::flags;
pub use session::{cache_is_on, open_cache};
pub use tools::Tool;
