//! Compiling one shader.

use std::io::{self, Write};
use std::process::{Command, ExitCode};

use anstream::{AutoStream, ColorChoice};
use spirefly_jobs::os;
use spirefly_shader::command::{Invocation, REAL_DXC, asks_for_dxil};
use spirefly_shader::{Disk, Message};

use crate::{Outcome, crash, memory, outputs};

pub fn run_dxc(args: &[String]) -> Outcome {
    let has = |names: &[&str]| args.iter().any(|arg| names.contains(&arg.as_str()));
    match std::env::var_os(REAL_DXC).filter(|path| !path.is_empty() && asks_for_dxil(args)) {
        Some(path) => {
            // As they were given, since DXC has its own rules for response files. Without the variable, a `dxc` that
            // is really this program does not call itself for ever.
            let ours = |arg: &std::ffi::OsString| arg.as_encoded_bytes().starts_with(b"--driver-mode=");
            let mut real = Command::new(&path);
            real.args(std::env::args_os().skip(1).filter(|arg| !ours(arg))).env_remove(REAL_DXC);
            let error = os::hand_over(&mut real);
            return Err(format!("cannot run `{}`, which {REAL_DXC} names: {error}", path.display()).into());
        }
        None if has(&["--version"]) => outputs::print(concat!("spirefly ", env!("CARGO_PKG_VERSION"), "\n"))?,
        None if has(&["--help", "-help", "/help", "-?", "/?"]) => outputs::print(include_str!("help.txt"))?,
        None => return run(Invocation::from_dxc(args)?),
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run(invocation: Invocation) -> Outcome {
    memory::use_huge_pages();
    let outcome = compile(&invocation);
    if let Err(reason) = &outcome {
        print_messages(&invocation, &[Message::error(reason)]);
    }
    Ok(if outcome == Ok(true) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether the source was good.
fn compile(invocation: &Invocation) -> Result<bool, String> {
    let source = invocation.source(&Disk).map_err(|error| error.0)?;
    let products = invocation.run(source, &Disk).map_err(|crash| crash::report(&crash, invocation, &Disk))?;
    print_messages(invocation, &products.messages);
    outputs::write(&products).map(|()| products.succeeded)
}

fn print_messages(invocation: &Invocation, messages: &[Message]) {
    if messages.is_empty() {
        return;
    }
    let choice = match invocation.coloured {
        Some(true) => ColorChoice::Always,
        Some(false) => ColorChoice::Never,
        None => AutoStream::choice(&io::stderr()),
    };
    // In one write, so that parallel compiles do not mix their lines. There is nowhere to report its failure.
    let text = invocation.message_format.render(messages, choice != ColorChoice::Never);
    _ = AutoStream::new(io::stderr(), choice).write_all(text.as_bytes());
}
