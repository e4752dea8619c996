//! How the HIP driver's results become an exit status.

use std::process::ExitCode;

use spirefly_hip::{Error, Tool};

use crate::Outcome;

pub fn run_tool(tool: Tool, args: &[String]) -> Outcome {
    if args.is_empty() || args.iter().any(|arg| arg == "--help" || arg == "-help") {
        print!("{}", tool.usage());
        return Ok(ExitCode::SUCCESS);
    }
    finish(spirefly_hip::run_tool(tool, args))
}

pub fn finish(result: spirefly_hip::Result<()>) -> Outcome {
    match result {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(Error::Refused(messages)) => {
            eprint!("{messages}");
            Ok(ExitCode::FAILURE)
        }
        // Clang has said what is wrong with the source.
        Err(Error::Failed { job, status }) if job.starts_with("clang") && status.code() == Some(1) => {
            Ok(ExitCode::FAILURE)
        }
        Err(error) => Err(error.into()),
    }
}
