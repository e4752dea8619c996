//! `cargo xtask test`: every test that ships with the project.

use anyhow::{Result, ensure};

use crate::suite::{self, Runner};
use crate::tools::{self, Tools};

pub fn run() -> Result<()> {
    let tools = Tools::install_all()?;
    let mut cargo = tools.command(env!("CARGO"));
    let unit_tests_pass =
        cargo.current_dir(tools::root()).args(["test", "--workspace", "--no-fail-fast"]).status()?.success();

    let compiler = vec![tools::build_compiler("dev")?.display().to_string()];
    let mut total = suite::Tally::default();
    for level in ["-O3", "-O0"] {
        println!("tests/run at {level}");
        let runner = Runner::new(&tools, compiler.clone(), vec![level.to_owned()]);
        total += runner.run_all(&suite::find_tests(&tools::root().join("tests/run"), "")?, crate::parallel::cores())?;
    }
    println!("{total}");
    ensure!(unit_tests_pass, "cargo test failed");
    total.verdict()
}
