//! Planning, which needs no tool and touches no file: options to a request, a graph of actions, and its bindings.

mod action;
mod bind;
mod build;
mod file_type;
mod request;

pub use action::{Graph, Kind, Side};
pub use bind::{Binding, File, Temporaries, bind};
pub use build::build;
pub use file_type::{FileType, Phase};
pub use request::{Defaults, Input, Lto, Pipeline, Request, Sides, has_hip, inputs};
