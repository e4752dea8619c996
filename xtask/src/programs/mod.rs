//! `cargo xtask programs`: generates well-defined programs, computes their results without the compiler, and runs them.
//!
//! seed ─ generate ─ program ┬ evaluate ─ expected buffers ┐
//!                           └ print ──── HLSL ────────────┴ test ─ run at each level ─ reduce, if it fails

mod evaluate;
mod generate;
mod layout;
mod print;
mod program;
mod reduce;
mod test_file;
mod types;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};

use self::program::Program;
use crate::parallel;
use crate::suite::{Runner, Setting, Tally};
use crate::tools::{self, Tools};
use crate::worker::Worker;

const LEVELS: [&str; 2] = ["-O3", "-O0"];

#[derive(clap::Args)]
pub struct Options {
    /// How many programs to run
    #[arg(default_value_t = 300)]
    count: u64,
    /// The seed of the first program; each next one adds 1
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Shrink each failing program before saving it
    #[arg(long)]
    reduce: bool,
    #[command(flatten)]
    setting: Setting,
}

pub fn run(options: &Options) -> Result<()> {
    let tools = Tools::install_vulkan()?;
    let runner = options.setting.runner(&tools, Vec::new())?;
    let tally = run_seeds(&runner, options.seed..options.seed + options.count, options.reduce, options.setting.jobs)?;
    println!("{tally}");
    tally.verdict()
}

/// Runs each seed's program at every level, and saves those that fail as tests.
pub fn run_seeds(runner: &Runner, seeds: Range<u64>, reduce: bool, threads: usize) -> Result<Tally> {
    let run_seed = |worker: &mut Worker, seed: &u64| -> Result<Tally> {
        let mut program = generate::program(*seed);
        for level in LEVELS {
            let Some(fault) = fault(runner, worker, &program, level).with_context(|| format!("seed {seed}"))? else {
                continue;
            };
            if reduce {
                let fails_alike = |smaller: &Program| matches!(self::fault(runner, worker, smaller, level), Ok(Some(other)) if symptom(&other) == symptom(&fault));
                program = reduce::reduce(program, fails_alike);
            }
            let path = save(*seed, &test_file::write(&program, level)?)?;
            println!("FAIL {} at {level}\n    {}", path.display(), fault.replace('\n', "\n    "));
            return Ok(Tally { failed: 1, ..Tally::default() });
        }
        Ok(Tally { passed: 1, ..Tally::default() })
    };
    parallel::map(&Vec::from_iter(seeds), threads, || runner.worker().without_optimizer(), run_seed).into_iter().sum()
}

/// What goes wrong when the program is compiled and run. An error means that the program itself is not well defined.
fn fault(runner: &Runner, worker: &mut Worker, program: &Program, level: &str) -> Result<Option<String>> {
    Ok(runner.run_text(worker, &test_file::write(program, level)?).err().map(|error| format!("{error:#}")))
}

/// What must stay the same while a program shrinks: who failed and why, without the names of places and values.
fn symptom(fault: &str) -> String {
    if fault.starts_with("wrong result") {
        return "wrong result".to_owned();
    }
    let cause = |line: &str| line.rsplit("error:").next().unwrap_or(line).replace(|c: char| !c.is_alphabetic(), "");
    fault.lines().take(2).map(cause).collect()
}

fn save(seed: u64, test: &str) -> Result<PathBuf> {
    let folder = tools::target_folder()?.join("programs");
    std::fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{seed}.test"));
    std::fs::write(&path, test)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_are_well_defined_and_depend_only_on_their_seed() {
        let test = |seed| test_file::write(&generate::program(seed), "-O3").unwrap();
        for seed in 0..200 {
            assert_eq!(test(seed), test(seed));
            assert_ne!(test(seed), test(seed + 1));
        }
    }

    #[test]
    fn the_reducer_keeps_the_symptom_and_little_else() {
        let has_switch =
            |program: &Program| evaluate::run(program).is_ok() && print::source(program).contains("switch");
        let program = (0..).map(generate::program).find(has_switch).unwrap();
        let before = print::source(&program).len();
        let reduced = reduce::reduce(program, has_switch);
        assert!(has_switch(&reduced));
        assert!(print::source(&reduced).len() < before / 3, "{}", print::source(&reduced));
    }
}
