//! Platforms that have no fork server.

use std::io;
use std::process::{Command, Output};

pub enum ForkServer {}

impl ForkServer {
    pub fn start(_: Command) -> io::Result<ForkServer> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn run(&self, _: &[String]) -> io::Result<Output> {
        match *self {}
    }
}
