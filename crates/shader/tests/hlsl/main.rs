//! HLSL as a user meets it: what is refused and how, what a module shows to its pipeline, files, and limits.

mod cases;
mod files;
mod limits;
mod mutants;

use std::io::Write;
use std::process::{Command, Stdio};

use libtest_mimic::{Arguments, Failed};
use spirefly_shader::Options;
use spirefly_shader::command::Invocation;

fn main() {
    let trials =
        [cases::trials(), files::trials(), limits::trials(), mutants::trials()].into_iter().flatten().collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Clang's flags if there is a triple among them, and otherwise dxc's.
fn options(flags: &str) -> Result<Options, Failed> {
    let words = |more: &str| format!("{flags} {more}").split_whitespace().map(String::from).collect::<Vec<_>>();
    let invocation = match flags.contains("--target") {
        true => Invocation::from_clang(&words("case.hlsl")),
        false => Invocation::from_dxc(&words("-spirv")),
    };
    Ok(invocation?.options)
}

fn validate(words: &[u32], options: &Options) -> Result<(), Failed> {
    let environment = options.source.environment;
    let target = match environment.vulkan_minor {
        Some(minor) => format!("vulkan1.{minor}"),
        None => format!("spv1.{}", environment.spirv.minor),
    };
    let mut child = Command::new("spirv-val")
        .args(["--target-env", &target, "--relax-block-layout", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run spirv-val, which `cargo xtask test` installs: {error}"))?;
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    child.stdin.take().unwrap().write_all(&bytes)?;
    let output = child.wait_with_output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}
