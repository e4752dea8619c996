//! `cargo xtask bench`: whole processes, beside the peers that are found. `docs/performance.md` gives the method.

mod batch;
mod chart;
mod compile;
mod compilers;
mod run_time;
mod scaling;

use std::path::PathBuf;

use anyhow::Result;

use self::compilers::{Compiler, Dialect};
use crate::jobs::Set;
use crate::tools::{self, Tools};

#[derive(clap::Args)]
pub struct Options {
    /// Folders of shaders, or job files with one {"cwd": …, "args": […]} a line [default: examples/shaders]
    inputs: Vec<PathBuf>,
    /// Which parts to run
    #[arg(long, value_delimiter = ',', default_value = "compile,scaling,run-time")]
    only: Vec<Part>,
    /// The path of a DXC to compare with
    #[arg(long, value_name = "PATH")]
    dxc: Option<PathBuf>,
    /// Do not look on PATH for glslangValidator and slangc
    #[arg(long)]
    no_search: bool,
    /// The spirefly to time [default: a release build]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// Runs of each process in the compile part, of which the fastest counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Draw the compile times against the first peer as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Also time `spirefly batch` on this job file
    #[arg(long, value_name = "JOBS")]
    batch: Option<PathBuf>,
    /// Take run times on the machine's own Vulkan drivers in place of lavapipe
    #[arg(long)]
    gpu: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// CPU time, peak memory and module size on the inputs
    Compile,
    /// Time and memory when a generated input grows tenfold
    Scaling,
    /// How fast the modules run, against DXC's
    RunTime,
}

pub fn run(options: &Options) -> Result<()> {
    let shipped = [tools::root().join("examples/shaders")];
    let inputs = if options.inputs.is_empty() { &shipped[..] } else { &options.inputs };
    let sets = inputs.iter().map(|input| Set::read(input)).collect::<Result<Vec<_>>>()?;

    if options.only != [Part::RunTime] {
        tools::install_debian(&["time"])?;
    }
    let program = options.compiler.clone().map_or_else(|| tools::build_compiler("release"), Ok)?;
    let ours = Compiler::new("spirefly", &program, Dialect::Dxc)?;
    let dxc = options.dxc.as_deref().map(|path| Compiler::new("DXC", path, Dialect::Dxc)).transpose()?;
    let found = if options.no_search { Vec::new() } else { Compiler::find_peers() };
    let peers: Vec<&Compiler> = dxc.iter().chain(&found).collect();

    if options.only.contains(&Part::Compile) {
        let bars = compile::report(&sets, &ours, &peers, options.rounds)?;
        if let Some(path) = &options.chart {
            let peer = peers.first().ok_or_else(|| anyhow::anyhow!("a chart needs a peer: give --dxc"))?;
            std::fs::write(path, chart::draw(peer.name, &bars))?;
        }
    }
    if options.only.contains(&Part::Scaling) {
        scaling::report(&ours)?;
    }
    if options.only.contains(&Part::RunTime) {
        match &dxc {
            Some(dxc) => run_time::report(&Tools::install_vulkan()?, &ours, dxc, options.gpu)?,
            None => eprintln!("Run times are compared with DXC's: give --dxc to take them."),
        }
    }
    if let Some(jobs) = &options.batch {
        batch::report(&Set::read(jobs)?, &ours, dxc.as_ref())?;
    }
    Ok(())
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// The middle item by `measure`, or the larger of the two in the middle.
pub fn median<Item>(items: impl IntoIterator<Item = Item>, measure: impl Fn(&Item) -> f64) -> Option<Item> {
    let mut items = Vec::from_iter(items);
    items.sort_by(|one, other| measure(one).total_cmp(&measure(other)));
    let middle = items.len() / 2;
    items.into_iter().nth(middle)
}

/// Starts a Markdown table, so that a report can be pasted into the docs.
pub fn print_heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
