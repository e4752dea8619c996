//! `cargo xtask test`: every test that ships with the project.

use anyhow::{Result, ensure};

use crate::parallel::cores;
use crate::programs;
use crate::suite::{self, Runner};
use crate::tools::{self, Tools};

const GENERATED_PROGRAMS: u64 = 300;

pub fn run() -> Result<()> {
    let tools = Tools::install_all()?;
    let mut cargo = tools.command(env!("CARGO"));
    cargo.envs(tools.lavapipe().map(|(_, manifest)| ("VK_DRIVER_FILES", manifest)));
    let unit_tests_pass =
        cargo.current_dir(tools::root()).args(["test", "--workspace", "--no-fail-fast"]).status()?.success();

    let compiler = vec![tools::build_compiler("dev")?.display().to_string()];
    let tests = suite::find_tests(&tools::root().join("tests/run"), "")?;
    let mut tallies = Vec::new();
    for level in ["-O3", "-O0", "-fspv-debug=vulkan-with-source"] {
        print!("tests/run with {level}: ");
        tallies.push(Runner::new(&tools, compiler.clone(), vec![level.to_owned()]).run_all(&tests, cores())?);
    }
    println!("{GENERATED_PROGRAMS} generated programs");
    tallies.push(programs::run_seeds(
        &Runner::new(&tools, compiler, Vec::new()),
        0..GENERATED_PROGRAMS,
        false,
        cores(),
    )?);

    let total: suite::Tally = tallies.into_iter().sum();
    println!("{total}");
    ensure!(unit_tests_pass, "cargo test failed");
    total.verdict()
}
