//! How fast our modules run, beside DXC's, on the tests in `tests/run/workloads`.

use anyhow::{Context, Result};

use super::compilers::Compiler;
use super::{Options, geometric_mean, print_heading};
use crate::suite::{self, Outcome, Runner};
use crate::tools::{self, Tools};

const LAUNCHES: u32 = 20;

pub fn report(tools: &Tools, ours: &Compiler, dxc: &Compiler, options: &Options) -> Result<()> {
    let runners = [ours, dxc].map(|compiler| {
        let mut runner = Runner::new(tools, vec![compiler.program.display().to_string()], Vec::new());
        (runner.launches, runner.system_device) = (LAUNCHES, options.gpu);
        runner
    });
    let mut worker = runners[0].worker();
    print_heading(&format!("Run time on {}", worker.facts()?.name), &["workload", "spirefly", "DXC", "ratio"]);
    let mut ratios = Vec::new();
    for test in suite::find_tests(&tools::root().join("tests/run/workloads"), "")? {
        let name = test.file_stem().unwrap_or_default().display();
        let mut fastest = [f64::INFINITY; 2];
        for _ in 0..options.rounds {
            for (runner, fastest) in runners.iter().zip(&mut fastest) {
                match runner.run_file(&mut worker, &test).with_context(|| name.to_string())? {
                    Outcome::Passed { seconds } => *fastest = fastest.min(seconds),
                    Outcome::Skipped(requirement) => anyhow::bail!("{name} requires {requirement}"),
                }
            }
        }
        let [ours, dxc] = fastest.map(|seconds| 1e3 * seconds);
        println!("| {name} | {ours:.2} ms | {dxc:.2} ms | {:.3} |", ours / dxc);
        ratios.push(ours / dxc);
    }
    println!("| geometric mean | | | {:.3} |", geometric_mean(ratios));
    Ok(())
}
