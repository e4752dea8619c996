//! How fast our modules run, beside DXC's, on the tests in `tests/run/workloads`.

use anyhow::{Context, Result};

use super::compilers::Compiler;
use super::{geometric_mean, median, print_heading};
use crate::suite::{self, Outcome, Runner};
use crate::tools::{self, Tools};

/// In each round the modules take turns, and the driver compiles each anew. A machine's speed changes from one second
/// to the next, so times are compared within a round, and the median round counts.
const ROUNDS: usize = 45;
/// The fastest of a turn's launches counts.
const LAUNCHES: u32 = 4;

pub fn report(tools: &Tools, ours: &Compiler, dxc: &Compiler, on_gpu: bool) -> Result<()> {
    // DXC's module runs twice, to show how large a difference is only noise.
    let runners = [ours, dxc, dxc].map(|compiler| {
        let mut runner = Runner::new(tools, vec![compiler.program.display().to_string()], Vec::new());
        (runner.launches, runner.system_device) = (LAUNCHES, on_gpu);
        runner
    });
    let mut worker = runners[0].worker().on_one_thread();
    print_heading(
        &format!("Run time on {}", worker.facts()?.name),
        &["workload", "spirefly", "DXC", "ratio", "DXC against itself"],
    );
    let mut ratios = Vec::new();
    for test in suite::find_tests(&tools::root().join("tests/run/workloads"), "")? {
        let name = test.file_stem().unwrap_or_default().display();
        let mut rounds = [[0.0; 3]; ROUNDS];
        for (round, times) in rounds.iter_mut().enumerate() {
            for turn in if round % 2 == 0 { [0, 1, 2] } else { [2, 1, 0] } {
                match runners[turn].run_file(&mut worker, &test).with_context(|| name.to_string())? {
                    Outcome::Passed { seconds } => times[turn] = 1e3 * seconds,
                    Outcome::Skipped(requirement) => anyhow::bail!("{name} requires {requirement}"),
                }
            }
        }
        let middle = |values: [f64; ROUNDS]| median(values, |it| *it).expect("there are rounds");
        let [ours, dxc] = [0, 1].map(|turn| middle(rounds.map(|times| times[turn])));
        let [ratio, noise] = [0, 2].map(|turn| middle(rounds.map(|times| times[turn] / times[1])));
        println!("| {name} | {ours:.3} ms | {dxc:.3} ms | {ratio:.3} | {noise:.3} |");
        ratios.push(ratio);
    }
    println!("| geometric mean | | | {:.3} | |", geometric_mean(ratios));
    Ok(())
}
