//! `spirefly batch` against a process for each job, both on every core, by the clock on the wall.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::compilers::Compiler;
use super::{median, print_heading};
use crate::jobs::Set;
use crate::parallel::{self, cores};

/// The batch runs this often before the slow rows, and once more than that after them, as the machine's speed drifts.
/// The median counts.
const RUNS: usize = 4;

pub fn report(set: &Set, ours: &Compiler, dxc: Option<&Compiler>) -> Result<()> {
    let cwd = &set.jobs[0].cwd;
    ensure!(set.jobs.iter().all(|job| job.cwd == *cwd), "the jobs of a batch must share one folder");
    let scratch = tempfile::tempdir()?;
    let [batched, single, theirs, cache] =
        ["batched", "single", "theirs", "cache"].map(|name| scratch.path().join(name));
    let mut lines = String::new();
    for (index, job) in set.jobs.iter().enumerate() {
        let output = batched.join(index.to_string()).display().to_string();
        lines += &(shlex::try_join(job.args.iter().map(String::as_str).chain(["-Fo", &output]))? + "\n");
    }
    let list = scratch.path().join("list.txt");
    std::fs::write(&list, lines)?;
    let run_batch = || -> Result<(f64, String)> {
        let (mut command, start) = (Command::new(&ours.program), Instant::now());
        command.arg("batch").arg(&list).current_dir(cwd).env("SPIREFLY_CACHE_DIR", &cache);
        let printed = String::from_utf8(command.output()?.stderr)?;
        Ok((start.elapsed().as_secs_f64(), printed.lines().last().context("the batch printed nothing")?.to_owned()))
    };
    let run_anew = |run: usize| {
        for folder in [&batched, &cache].into_iter().filter(|folder| folder.exists()) {
            std::fs::rename(folder, folder.with_extension(run.to_string()))?;
        }
        run_batch()
    };

    let mut runs = (0..RUNS).map(run_anew).collect::<Result<Vec<_>>>()?;
    let mut rows = vec![("the same again", run_batch()?)];
    rows.push(("spirefly, a process a job", run_each(set, ours, &single)?));
    rows.extend(dxc.map(|dxc| run_each(set, dxc, &theirs)).transpose()?.map(|row| ("DXC, a process a job", row)));
    runs.extend((RUNS..=2 * RUNS).map(run_anew).collect::<Result<Vec<_>>>()?);
    rows.insert(0, ("`spirefly batch`", median(&runs, |run| run.0).expect("there are runs").clone()));
    for (index, job) in set.jobs.iter().enumerate() {
        let [batched, single] = [&batched, &single].map(|folder| std::fs::read(folder.join(index.to_string())).ok());
        ensure!(batched == single, "the batch and a single compile differ on {job}");
    }

    let title = format!("{} jobs of {} on {} cores", set.jobs.len(), set.name, cores());
    print_heading(&title, &["command", "time", "against the batch", "result"]);
    for (name, (seconds, result)) in &rows {
        println!("| {name} | {seconds:.2} s | {:.2}x | {result} |", seconds / rows[0].1.0);
    }
    let (least, most) =
        runs.iter().fold((f64::INFINITY, 0.0), |(least, most), run| (run.0.min(least), run.0.max(most)));
    println!("\nThe batch's {} runs took from {least:.2} s to {most:.2} s.", runs.len());
    Ok(())
}

fn run_each(set: &Set, compiler: &Compiler, folder: &Path) -> Result<(f64, String)> {
    std::fs::create_dir(folder)?;
    let (jobs, start) = (Vec::from_iter(set.jobs.iter().enumerate()), Instant::now());
    let compile = |(): &mut (), (index, job): &(usize, &crate::jobs::Job)| {
        let mut command = Command::new(&compiler.program);
        command.args(&job.args).arg("-Fo").arg(folder.join(index.to_string())).current_dir(&job.cwd);
        command.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
    };
    let compiled = parallel::map(&jobs, cores(), || (), compile).into_iter().filter(|&succeeded| succeeded).count();
    Ok((start.elapsed().as_secs_f64(), format!("{compiled} compiled")))
}
