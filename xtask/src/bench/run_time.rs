//! How fast our modules run, beside DXC's, on the tests in `tests/run/workloads`.

use anyhow::{Context, Result};

use super::compilers::Compiler;
use super::{geometric_mean, print_heading};
use crate::suite::{self, Outcome, Runner};
use crate::tools::{self, Tools};

/// The modules take turns, and the driver compiles each anew for its turn. The fastest launch counts.
const TURNS: u32 = 12;
const LAUNCHES: u32 = 6;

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
        let mut fastest = [f64::INFINITY; 3];
        for _ in 0..TURNS {
            for (runner, fastest) in runners.iter().zip(&mut fastest) {
                match runner.run_file(&mut worker, &test).with_context(|| name.to_string())? {
                    Outcome::Passed { seconds } => *fastest = fastest.min(seconds),
                    Outcome::Skipped(requirement) => anyhow::bail!("{name} requires {requirement}"),
                }
            }
        }
        let [ours, dxc, again] = fastest.map(|seconds| 1e3 * seconds);
        println!("| {name} | {ours:.2} ms | {dxc:.2} ms | {:.3} | {:.3} |", ours / dxc, again / dxc);
        ratios.push(ours / dxc);
    }
    println!("| geometric mean | | | {:.3} | |", geometric_mean(ratios));
    Ok(())
}
