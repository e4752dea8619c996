//! The HIP driver, run as a user would run it, with the real clang 22, lld and HIP headers.

mod builds;
mod cache;
mod cmake;
mod commands;
mod containers;
mod failures;
mod forgotten;
mod precompiled;
mod project;
mod remote;
mod reports;
mod servers;
mod targets;
