//! `cargo xtask compare`: runs real shaders as spirefly and DXC compile them, on the same made-up inputs.
//!
//! job ─ compile twice ─ reflect ─ one pipeline with seeded data ─ run each module ─ compare all that they wrote

mod data;
mod modules;
mod scene;
mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::modules::Compiled;
use self::verdict::Verdict;
use crate::jobs::Set;
use crate::pipeline::Readback;
use crate::tools::{self, Tools};
use crate::worker::{Request, Worker};

/// A shader that waits for other work groups may wait for ever on made-up data.
const TIME_LIMIT: std::time::Duration = std::time::Duration::from_secs(10);
/// A launch that is over sooner says more about the driver than about the shader.
const SHORTEST_TIMED_ON_CPU: f64 = 500e-6;
const SHORTEST_TIMED_ON_GPU: f64 = 20e-6;
const NOTABLY_SLOWER: f64 = 1.1;
/// How often DXC's module runs again before a difference counts. Threads that race may end either way.
const RERUNS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// Folders of shaders, or job files with one {"cwd": …, "args": […]} a line
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The path of the DXC to compare with
    #[arg(long, value_name = "PATH")]
    dxc: PathBuf,
    /// The spirefly to compare [default: a release build]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// Only the compute and pixel shaders whose command line matches this regular expression
    #[arg(long = "match", value_name = "REGEX", default_value = "", hide_default_value = true)]
    pattern: String,
    /// Also launch each pipeline this often, and compare the fastest times
    #[arg(long, value_name = "COUNT")]
    time: Option<u32>,
    /// Use the machine's own Vulkan drivers in place of lavapipe
    #[arg(long)]
    gpu: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let ours = options.compiler.clone().map_or_else(|| tools::build_compiler("release"), Ok)?;
    let compilers = [std::path::absolute(ours)?, std::path::absolute(&options.dxc)?];
    let pattern = regex_lite::Regex::new(&options.pattern)?;
    let mut worker = Worker::new(&Tools::install_vulkan()?, options.gpu).on_one_thread();
    worker.time_limit = TIME_LIMIT;
    if options.time.is_none() {
        worker = worker.without_optimizer();
    }
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for input in &options.inputs {
        let set = Set::read(input)?;
        let is_wanted = |job: &crate::jobs::Job| match job.profile().get(..2) {
            Some("cs" | "ps") => pattern.is_match(&job.to_string()),
            stage => stage == Some("vs"),
        };
        let mut compiled = Vec::new();
        for job in set.jobs.iter().filter(|job| is_wanted(job)) {
            compiled.extend(Compiled::new(job, &compilers)?);
        }
        let mut counts = BTreeMap::new();
        for stages in compiled.iter().filter_map(|last| last.pipeline_among(&compiled)) {
            let (verdict, ratio) = judge(&mut worker, &stages, options.time)?;
            let is_slower = ratio.filter(|ratio| *ratio > NOTABLY_SLOWER);
            if verdict.is_worth_a_look() || is_slower.is_some() {
                println!(
                    "{verdict}{}",
                    is_slower.map(|ratio| format!(", in {ratio:.2} of the time")).unwrap_or_default()
                );
                stages.iter().for_each(|stage| println!("    {}", stage.job));
            }
            *counts.entry((stages.len(), verdict.column())).or_insert(0) += 1;
            ratios.extend(ratio);
        }
        rows.push((set.name, counts));
    }
    print_table(&worker.facts()?.name, &rows);
    if !ratios.is_empty() {
        let mean = crate::bench::geometric_mean(ratios.iter().copied());
        println!("\nRun time against DXC's: geometric mean {mean:.3}, over {} pipelines", ratios.len());
    }
    let differs = |counts: &Counts| counts.keys().any(|(_, column)| *column == verdict::DIFFERENT);
    ensure!(!rows.iter().any(|(_, counts)| differs(counts)), "some results differ");
    Ok(())
}

/// By the number of stages, and the verdict's column.
type Counts = BTreeMap<(usize, &'static str), usize>;

fn print_table(device: &str, rows: &[(String, Counts)]) {
    let title = format!("Compute shaders + vertex and pixel pairs, on {device}");
    crate::bench::print_heading(&title, &[&["shaders"], verdict::COLUMNS].concat());
    for (name, counts) in rows {
        let count = |stages, column| counts.get(&(stages, column)).unwrap_or(&0);
        let cells = verdict::COLUMNS.iter().map(|&column| format!("{} + {}", count(1, column), count(2, column)));
        println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
    }
}

/// Runs one pipeline on each kind of data. Returns the worst verdict, and our run time over DXC's if that is wanted.
fn judge(worker: &mut Worker, stages: &[&Compiled], launches: Option<u32>) -> Result<(Verdict, Option<f64>)> {
    let (mut worst, mut ratio) = (Verdict::Idle, None);
    let shortest = if worker.facts()?.is_gpu { SHORTEST_TIMED_ON_GPU } else { SHORTEST_TIMED_ON_CPU };
    for words in data::WORDS {
        let folder = tempfile::Builder::new().prefix("compare-").tempdir_in(tools::target_folder()?)?;
        let scene = match scene::write(folder.path(), stages, words) {
            Ok(scene) => scene,
            Err(error) => return Ok((Verdict::NotRun(format!("{error:#}")), None)),
        };
        let mut run = |side: usize, launches: u32| -> Result<Readback> {
            let (pipeline, modules) = (scene.pipeline.clone(), scene.modules[side].clone());
            worker.execute(&Request { pipeline, modules, launches }).map(|run| scene.without_undefined(run))
        };
        let verdict = match run(1, 1).map(|theirs| (run(0, 1), theirs)) {
            Err(error) => return Ok((worst.max(Verdict::NotRun(format!("with DXC's module, {error:#}"))), ratio)),
            Ok((Err(error), _)) => Verdict::Different(format!("with our module alone, {error:#}")),
            Ok((Ok(ours), theirs)) => {
                if let Some(launches) = launches.filter(|_| ratio.is_none())
                    && let Some(theirs) = run(1, launches).ok().filter(|it| it.seconds > shortest)
                    && let Ok(ours) = run(0, launches)
                {
                    ratio = Some(ours.seconds / theirs.seconds);
                }
                let against_theirs = |other: &Readback| Verdict::of(&scene.contents, other, &theirs);
                let mut reruns = (0..RERUNS).flat_map(|_| run(1, 1));
                match against_theirs(&ours) {
                    Verdict::Different(_) if reruns.any(|again| against_theirs(&again).is_different()) => Verdict::Racy,
                    verdict => verdict,
                }
            }
        };
        if verdict.is_different() {
            println!("The pipeline, its data and the modules stay in {}", folder.keep().display());
        }
        worst = worst.max(verdict);
    }
    Ok((worst, ratio))
}
