//! The `spirefly` command: picks a mode, prints, exits.

mod batch;
mod commands;
mod complete;
mod crash;
mod hip;
mod memory;
mod mode;
mod outputs;
mod response;
mod shader;

use std::error::Error;
use std::process::ExitCode;

use mode::Mode;
use spirefly_hip::Flavor;
use spirefly_shader::command::Invocation;

/// How a mode ends: with an exit status, or with an error that is yet to be printed.
type Outcome = Result<ExitCode, Box<dyn Error>>;

fn main() -> ExitCode {
    crash::install_hook();
    run().unwrap_or_else(|error| {
        eprintln!("spirefly: error: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> Outcome {
    let mut words = std::env::args_os()
        .map(|word| word.into_string().map_err(|word| format!("the argument '{}' is not valid UTF-8", word.display())));
    let program = words.next().transpose()?.unwrap_or_default();
    let args = response::expand(words.collect::<Result<_, _>>()?)?;
    match Mode::choose(&program, &args) {
        Mode::Help => {
            outputs::print(include_str!("help.txt"))?;
            Ok(ExitCode::SUCCESS)
        }
        Mode::Subcommand => commands::run(&args),
        Mode::Clang => hip::finish(spirefly_hip::drive(&args, Flavor::Clang)),
        Mode::Hipcc => hip::finish(spirefly_hip::drive(&args, Flavor::Hipcc)),
        Mode::Tool(tool) => hip::run_tool(tool, &args[1..]),
        Mode::Dxc => shader::run_dxc(&args),
        Mode::ClangHlsl => shader::run(Invocation::from_clang(&args)?),
    }
}
