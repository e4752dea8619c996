//! The commands that are spirefly's own.

mod target;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Outcome;

#[derive(Parser)]
#[command(name = "spirefly")]
enum Command {
    /// Prints what a target triple means, or why it is invalid
    Target { triple: String },
}

pub fn exists(name: &str) -> bool {
    Command::has_subcommand(name)
}

pub fn run(args: &[String]) -> Outcome {
    let command = match Command::try_parse_from(std::iter::once("spirefly").chain(args.iter().map(String::as_str))) {
        Ok(command) => command,
        Err(error) => {
            error.print()?;
            return Ok(ExitCode::from(u8::from(error.use_stderr())));
        }
    };
    match command {
        Command::Target { triple } => target::run(&triple),
    }
}
