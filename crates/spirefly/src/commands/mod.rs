//! The commands that are spirefly's own.

mod cache;
mod doctor;
mod inspect;
mod target;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{Outcome, batch};

#[derive(Parser)]
#[command(name = "spirefly")]
enum Command {
    /// Compiles many shaders at once, skipping those that are up to date
    Batch(batch::Request),
    /// Shows which LLVM and ROCm are used and why, and how to get what is missing
    Doctor {
        /// Flags of a compile that bear on it, such as --rocm-path
        #[arg(allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Shows or empties the cache of HIP compiles
    #[command(subcommand)]
    Cache(cache::Action),
    /// Shows the GPU code in a program, library, object, archive, bundle, code object or SPIR-V module
    Inspect(inspect::Request),
    /// Prints what a target triple means, or why it is invalid
    Target { triple: String },
    /// Lists what the last word of a command line could become, for a shell
    #[command(hide = true)]
    Complete { line: String },
}

pub fn grammar() -> clap::Command {
    Command::command()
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
        Command::Batch(request) => batch::run(&request),
        Command::Doctor { flags } => doctor::run(&flags),
        Command::Cache(action) => cache::run(action),
        Command::Inspect(request) => inspect::run(&request),
        Command::Target { triple } => target::run(&triple),
        Command::Complete { line } => {
            crate::outputs::print(crate::complete::candidates(&line, &grammar()).join("\n"))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
