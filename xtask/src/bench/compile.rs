//! Compile time, memory and module size, set by set.

use anyhow::Result;

use super::chart::Bar;
use super::compilers::{Compiler, Cost};
use super::{geometric_mean, median, print_heading};
use crate::jobs::{Job, Set};

/// A module smaller than this differs by its few fixed instructions, not by optimization.
const SMALLEST_COMPARED: f64 = 20.0;

/// A job that both we and a peer compile.
#[derive(Clone, Copy)]
struct Pair<'a> {
    job: &'a Job,
    ours: Cost,
    peer: Cost,
}

impl Pair<'_> {
    fn speedup(&self) -> f64 {
        self.peer.seconds / self.ours.seconds
    }

    fn growth(&self) -> f64 {
        self.ours.instructions / self.peer.instructions
    }
}

/// Prints our costs, then a table for each peer. Returns the rows of the first peer's table.
pub fn report(sets: &[Set], ours: &Compiler, peers: &[&Compiler], rounds: u32) -> Result<Vec<Bar>> {
    // The compilers take turns on each job, so that a noisy moment falls on all alike.
    let mut pairs = vec![vec![Vec::new(); sets.len()]; peers.len()];
    print_heading("spirefly", &["shaders", "compiled", "CPU in all", "median", "peak memory"]);
    for (set_index, set) in sets.iter().enumerate() {
        let mut costs = Vec::new();
        for job in &set.jobs {
            let Some(cost) = ours.measure(job, rounds)? else {
                eprintln!("spirefly refuses {job}");
                continue;
            };
            costs.push(cost);
            for (compiler, pairs) in peers.iter().zip(&mut pairs) {
                pairs[set_index].extend(compiler.measure(job, rounds)?.map(|peer| Pair { job, ours: cost, peer }));
            }
        }
        let total: f64 = costs.iter().map(|cost| cost.seconds).sum();
        let median = median(&costs, |cost| cost.seconds).map_or(0.0, |cost| 1e3 * cost.seconds);
        let peak = costs.iter().map(|cost| cost.peak_kilobytes / 1024.0).fold(0.0, f64::max);
        println!(
            "| {} | {} of {} | {total:.3} s | {median:.1} ms | {peak:.0} MB |",
            set.name,
            costs.len(),
            set.jobs.len()
        );
    }
    let tables: Vec<_> =
        peers.iter().zip(&pairs).map(|(peer, pairs)| print_comparison(peer.name, sets, pairs)).collect();
    Ok(tables.into_iter().next().unwrap_or_default())
}

fn print_comparison(peer: &str, sets: &[Set], pairs: &[Vec<Pair>]) -> Vec<Bar> {
    let columns = [
        "shaders",
        "both compile",
        "its CPU",
        "less CPU in all",
        "geometric mean",
        "worst",
        "memory",
        "instructions",
        "worst",
    ];
    print_heading(&format!("Against {peer}"), &columns);
    let all = pairs.concat();
    let slow: Vec<Pair> = all.iter().copied().filter(|pair| pair.peer.seconds > 1.0).collect();
    let mut rows: Vec<(&str, &[Pair])> = sets.iter().zip(pairs).map(|(set, pairs)| (&*set.name, &pairs[..])).collect();
    if sets.len() > 1 {
        rows.push(("all", &all));
    }
    rows.push(("those over 1 s", &slow));
    let bars =
        rows.into_iter().filter(|(_, pairs)| !pairs.is_empty()).map(|(name, pairs)| print_row(name, pairs)).collect();
    if let Some(pair) = all.iter().min_by(|a, b| a.speedup().total_cmp(&b.speedup())) {
        println!("\nLeast gain: {}", pair.job);
    }
    if let Some(pair) = comparable(&all).max_by(|a, b| a.growth().total_cmp(&b.growth())) {
        println!("Largest module: {}", pair.job);
    }
    bars
}

fn comparable<'a>(pairs: &'a [Pair]) -> impl Iterator<Item = &'a Pair<'a>> {
    pairs.iter().filter(|pair| pair.peer.instructions >= SMALLEST_COMPARED)
}

fn print_row(name: &str, pairs: &[Pair]) -> Bar {
    let peer_seconds: f64 = pairs.iter().map(|pair| pair.peer.seconds).sum();
    let in_all = peer_seconds / pairs.iter().map(|pair| pair.ours.seconds).sum::<f64>();
    let mean = geometric_mean(pairs.iter().map(Pair::speedup));
    let worst = pairs.iter().map(Pair::speedup).fold(f64::NAN, f64::min);
    let memory = geometric_mean(pairs.iter().map(|pair| pair.ours.peak_kilobytes / pair.peer.peak_kilobytes));
    let size = geometric_mean(comparable(pairs).map(Pair::growth));
    let largest = comparable(pairs).map(Pair::growth).fold(f64::NAN, f64::max);
    println!(
        "| {name} | {} | {peer_seconds:.2} s | {in_all:.1}x | {mean:.1}x | {worst:.1}x | {memory:.2} | {size:.3} | {largest:.2} |",
        pairs.len()
    );
    Bar { name: name.to_owned(), in_all, mean }
}
