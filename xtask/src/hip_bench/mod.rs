//! Times HIP builds beside clang's, and checks that the device code is the same.

mod build;
mod compare;
mod debug_info;
mod reasons;

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::build::{Bench, Compiler, Cost, Source};
use crate::bench::median;
use crate::{parallel, tools};

#[derive(clap::Args)]
pub struct Options {
    /// HIP files of ordinary weight [default: examples/hip]
    files: Vec<PathBuf>,
    /// Template-heavy files
    #[arg(long, num_args = 1..)]
    heavy: Vec<PathBuf>,
    /// Flags for every compile, in which `{folder}` is the file's own
    #[arg(long, default_value = "-O3 -std=c++17", allow_hyphen_values = true)]
    flags: String,
    /// More flags for the template-heavy files
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    heavy_flags: String,
    /// Four processors, and a fifth to add
    #[arg(long, default_value = "gfx906,gfx908,gfx90a,gfx1030,gfx900", value_delimiter = ',')]
    processors: Vec<String>,
    /// How many files are compiled at once
    #[arg(short, long, default_value_t = parallel::cores())]
    jobs: usize,
    /// How often the single-file rows run; the median counts
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// How often the peer builds in each row that starts from an empty cache
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    builds: u32,
    /// Only the rows whose names contain one of these
    #[arg(long, num_args = 1..)]
    only: Vec<String>,
    /// A server with workers and an empty cache, as grpc://HOST:PORT, for two more rows
    #[arg(long)]
    server: Option<String>,
    /// Times nothing; links each file in both pipelines, with and without RDC, and compares the code objects
    #[arg(long)]
    compare: bool,
    /// The clang to compare with, which spirefly runs too
    #[arg(long, default_value = "clang++-22")]
    clang: String,
    /// The spirefly to time [default: a release build]
    #[arg(long)]
    compiler: Option<PathBuf>,
}

/// The peer's cost, ours, and how many pieces of device code were compared.
type Row = (Cost, Cost, usize);

pub fn run(options: &Options) -> Result<()> {
    ensure!(options.processors.len() >= 2, "name at least two processors");
    let ours = options.compiler.clone().map_or_else(|| tools::build_compiler("release"), Ok)?;
    let bench =
        Bench::new(std::path::absolute(ours)?, which::which(&options.clang)?, options.jobs, options.server.clone())?;
    let shipped = std::fs::read_dir(tools::root().join("examples/hip"))?.flatten().map(|entry| entry.path());
    let shipped: Vec<PathBuf> = shipped.filter(|path| path.extension().is_some_and(|it| it == "hip")).collect();
    let light = bench.copy(if options.files.is_empty() { &shipped } else { &options.files }, &options.flags)?;
    let heavy = bench.copy(&options.heavy, &format!("{} {}", options.flags, options.heavy_flags))?;
    let debug: Vec<Source> = light.iter().map(|source| source.with_flags("-g")).collect();
    let (all, usual) = (&options.processors[..], &options.processors[..options.processors.len() - 1]);
    let rows = Rows { bench: &bench, usual, rounds: options.rounds, builds: options.builds, notes: RefCell::default() };
    if options.compare {
        return rows.compare(&light);
    }

    println!(
        "{} ordinary and {} template-heavy files, -j{}, {}\n",
        light.len(),
        heavy.len(),
        options.jobs,
        usual.join(" ")
    );
    println!("| workload | peer, wall | peer, CPU | spirefly, wall | spirefly, CPU | speed-up | same device code |");
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    let mut failures = 0;
    let mut row = |name: &str, sources: &[Source], measure: &dyn Fn() -> Result<Row>| -> Option<Cost> {
        if sources.is_empty() || !(options.only.is_empty() || options.only.iter().any(|part| name.contains(part))) {
            return None;
        }
        // The other rows take too long to be lost with this one.
        let Ok((peer, ours, compared)) = measure().inspect_err(|error| println!("| {name} | {error:#} |")) else {
            failures += 1;
            return None;
        };
        let times = [peer.wall, peer.cpu, ours.wall, ours.cpu].map(|seconds| format!("{seconds:.3} s")).join(" | ");
        println!("| {name} | {times} | {:.2}x | {compared} |", peer.wall / ours.wall);
        if name.contains("empty") {
            *rows.notes.borrow_mut() += &format!("\n{name}:\n{}", reasons::summary(&bench.explanations.borrow()));
        }
        Some(peer)
    };
    let cold = row("ordinary files, empty cache", &light, &|| rows.cold(&light, usual));
    row("nothing changed, against ccache's hits", &light, &|| rows.unchanged(&light));
    if let Some(peer) = cold.filter(|_| options.server.is_some()) {
        row("on workers, empty cache", &light, &|| rows.remote(&light, Compiler::OursOnWorkers, peer));
        row("from the shared cache, empty cache", &light, &|| rows.remote(&light, Compiler::OursFromSharedCache, peer));
    }
    row("a fifth processor added", &light, &|| rows.warm(&light).and_then(|()| rows.both(&light, all)));
    row("one kernel edited", &light, &|| rows.edited(&light, Source::edit_kernel));
    row("ordinary files with -g, empty cache", &debug, &|| rows.cold(&debug, usual));
    row("one file seen once, on one core", &light, &|| rows.seen_once(&light, usual));
    row("one file seen once, for one processor", &light, &|| rows.seen_once(&light, &usual[..1]));
    row("template-heavy files, empty cache", &heavy, &|| rows.cold(&heavy, usual));
    row("host code edited in a template-heavy file", &heavy, &|| rows.edited(&heavy[..1], Source::edit_host));
    let others = heavy.get(1..).unwrap_or_default();
    row("host code edited once in other template-heavy files", others, &|| rows.edited(others, Source::edit_host));
    print!("{}", rows.notes.borrow());
    ensure!(failures == 0, "{failures} rows failed");
    Ok(())
}

struct Rows<'a> {
    bench: &'a Bench,
    usual: &'a [String],
    rounds: usize,
    builds: u32,
    /// What is printed after the table.
    notes: RefCell<String>,
}

fn mean(costs: &[Cost]) -> Cost {
    let mean = |part: fn(&Cost) -> f64| costs.iter().map(part).sum::<f64>() / costs.len() as f64;
    Cost { wall: mean(|cost| cost.wall), cpu: mean(|cost| cost.cpu) }
}

fn median_row(rows: Vec<Row>) -> Row {
    let compared = rows.iter().map(|row| row.2).sum();
    let middle = |side: fn(&Row) -> Cost| median(rows.iter().map(side), |cost| cost.wall).expect("there are rounds");
    (middle(|row| row.0), middle(|row| row.1), compared)
}

impl Rows<'_> {
    fn both(&self, sources: &[Source], processors: &[String]) -> Result<Row> {
        let peer = self.bench.build(Compiler::Clang, sources, processors)?;
        let ours = self.bench.build(Compiler::Ours, sources, processors)?;
        Ok((peer, ours, compare::same_objects(sources, Compiler::Ours)?))
    }

    fn once_cold(&self, sources: &[Source], processors: &[String]) -> Result<Row> {
        self.bench.empty_cache()?;
        self.both(sources, processors)
    }

    /// The machine's speed drifts, so each of the peer's builds lies between two of ours. The means count.
    fn cold(&self, sources: &[Source], processors: &[String]) -> Result<Row> {
        let our_build =
            || self.bench.empty_cache().and_then(|()| self.bench.build(Compiler::Ours, sources, processors));
        let (mut peer, mut ours, mut compared) = (Vec::new(), vec![our_build()?], 0);
        for _ in 0..self.builds {
            peer.push(self.bench.build(Compiler::Clang, sources, processors)?);
            if peer.len() == 1 {
                compare::same_objects(sources, Compiler::Ours)?;
            }
            ours.push(our_build()?);
            compared = compare::same_objects(sources, Compiler::Ours)?;
        }
        let [peers, our] = [&peer, &ours].map(|costs| Vec::from_iter(costs.iter().map(|cost| cost.wall)));
        *self.notes.borrow_mut() += &format!("\neach build, in seconds: the peer's {peers:.1?}, ours {our:.1?}\n");
        Ok((mean(&peer), mean(&ours), compared))
    }

    /// Clang's objects are those of the first row, as is its cost. Each such compiler has a cache of its own.
    fn remote(&self, sources: &[Source], ours: Compiler, peer: Cost) -> Result<Row> {
        let cost = self.bench.build(ours, sources, self.usual)?;
        let explanations = self.bench.explanations.borrow();
        let stray = explanations.lines().find(|line| line.starts_with("spirefly: warning") || line.contains(" here"));
        ensure!(stray.is_none(), "{}", stray.unwrap_or_default());
        Ok((peer, cost, compare::same_objects(sources, ours)?))
    }

    fn compare(&self, sources: &[Source]) -> Result<()> {
        for pipeline in ["--no-offload-new-driver", "--offload-new-driver"] {
            for rdc in ["-fno-gpu-rdc", "-fgpu-rdc"] {
                let flags = format!("{pipeline} {rdc} --hip-link -shared -fPIC");
                let linked: Vec<Source> = sources.iter().map(|source| source.with_flags(&flags)).collect();
                for compiler in [Compiler::Clang, Compiler::Ours] {
                    self.bench.build(compiler, &linked, self.usual)?;
                }
                println!("{pipeline} {rdc}: {} code objects are clang's", compare::same_device_code(&linked)?);
            }
        }
        Ok(())
    }

    /// Leaves the cache as one build does, if an earlier row has not.
    fn warm(&self, sources: &[Source]) -> Result<()> {
        self.bench.build(Compiler::Ours, sources, self.usual).map(drop)
    }

    fn unchanged(&self, sources: &[Source]) -> Result<Row> {
        // ccache refuses the flags that give each processor its wave size. With fewer it only has less to copy.
        let ccache = || self.bench.build(Compiler::Ccache, sources, &self.usual[..1]);
        self.warm(sources)?;
        ccache()?;
        let rounds =
            (0..self.rounds).map(|_| Ok((ccache()?, self.bench.build(Compiler::Ours, sources, self.usual)?, 0)));
        let row = median_row(rounds.collect::<Result<_>>()?);
        ensure!(self.bench.ccache_hits()? >= self.rounds * sources.len(), "ccache did not hit every time");
        Ok(row)
    }

    /// Edits each of several files once after a whole build, or one file several times.
    fn edited(&self, sources: &[Source], edit: fn(&Source, usize) -> Result<bool>) -> Result<Row> {
        self.warm(sources)?;
        let (mut rows, spread) = (Vec::new(), sources.len().div_ceil(self.rounds));
        for (round, source) in sources.iter().cycle().step_by(spread).take(2 * self.rounds).enumerate() {
            if rows.len() < self.rounds && edit(source, round)? {
                let one = std::slice::from_ref(source);
                // Only clang's new driver can use a second core for one file.
                let parallel = self.bench.build(Compiler::ParallelClang, one, self.usual)?;
                let (classic, ours, compared) = self.both(one, self.usual)?;
                rows.push((if parallel.wall < classic.wall { parallel } else { classic }, ours, compared));
            }
        }
        ensure!(!rows.is_empty(), "no file has a kernel to edit");
        let each = rows.iter().map(|(peer, ours, _)| format!("{:.2}x", peer.wall / ours.wall));
        *self.notes.borrow_mut() += &format!("\neach edit: {}\n", each.collect::<Vec<_>>().join(", "));
        Ok(median_row(rows))
    }

    /// The fastest run of each, since a difference of a few percent is otherwise lost in the noise.
    fn seen_once(&self, sources: &[Source], processors: &[String]) -> Result<Row> {
        let one = [sources[0].on_one_core()];
        let rows = (0..self.rounds).map(|_| self.once_cold(&one, processors)).collect::<Result<Vec<Row>>>()?;
        let fastest =
            |cost: fn(&Row) -> Cost| rows.iter().map(cost).min_by(|one, other| one.wall.total_cmp(&other.wall));
        let costs =
            fastest(|row| row.0).zip(fastest(|row| row.1)).ok_or(anyhow::anyhow!("--rounds must be positive"))?;
        Ok((costs.0, costs.1, rows.iter().map(|row| row.2).sum()))
    }
}
