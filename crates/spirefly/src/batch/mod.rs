//! `spirefly batch`: many shaders in one process.
//!
//! A round reads the batch file into jobs, drops those that the last round's record shows to be up to date, and
//! compiles the rest on every core. `--watch` starts another round after each edit.

mod inputs;
mod plan;
mod record;
mod round;
mod watch;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use spirefly_jobs::Slots;
use spirefly_jobs::cache::Key;

use self::inputs::Inputs;
use self::record::Record;
use self::round::{Fate, Summary};
use self::watch::Watcher;
use crate::Outcome;

#[derive(clap::Args)]
pub struct Request {
    /// A dxc command line on each line. `-D NAME={0,1}` makes permutations, and `{NAME}` in a path is the value
    file: String,
    /// How many shaders to compile at once [default: one for each core, or as make allows]
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
    /// Compile even what is up to date
    #[arg(long)]
    force: bool,
    /// Keep running, and compile what each edit touches
    #[arg(long)]
    watch: bool,
}

pub fn run(request: &Request) -> Outcome {
    crate::memory::use_huge_pages();
    let threads = request.jobs.or(std::thread::available_parallelism().ok()).map(usize::from);
    let slots = Slots::new(Slots::inherited_jobserver(), None, threads);
    // Without a cache folder, nothing is known to be up to date.
    let store = spirefly_hip::cache_is_on()?.then(spirefly_hip::open_cache).and_then(Result::ok);
    let place = Key::new("batch").with(std::env::current_dir()?.as_os_str().as_encoded_bytes()).with(&request.file);
    let key = place.with_tool(&std::env::current_exe()?).finish();

    let stored = store.as_ref().filter(|_| !request.force).and_then(|store| store.get::<Record>(key));
    let mut record = stored.unwrap_or_default().without_failures();
    let mut watcher = request.watch.then(Watcher::new).transpose()?;
    let mut last_complaints = None;
    loop {
        let inputs = Inputs::default();
        let plan = plan::read(&request.file, &inputs);
        let summary;
        (record, summary) = round::run(&plan.jobs, &record, &inputs, &slots);
        let did_work = summary.count(Fate::Compiled) + summary.count(Fate::Failed) > 0;
        if did_work || last_complaints.as_ref() != Some(&plan.complaints) {
            store.iter().for_each(|store| store.put(key, &record));
            report(&plan.complaints, &summary);
        }
        let Some(watcher) = &mut watcher else {
            return Ok(ExitCode::from(u8::from(!plan.complaints.is_empty() || summary.count(Fate::Failed) > 0)));
        };
        last_complaints = Some(plan.complaints);
        watcher.wait_for_change(&inputs.paths())?;
    }
}

fn report(complaints: &[String], summary: &Summary) {
    complaints.iter().for_each(|complaint| eprintln!("{complaint}"));
    let [compiled, up_to_date] = [Fate::Compiled, Fate::UpToDate].map(|fate| summary.count(fate));
    let failed = complaints.len() + summary.count(Fate::Failed) + summary.count(Fate::StillFailing);
    let alike = if summary.reused > 0 { format!(" ({} the same as another)", summary.reused) } else { String::new() };
    anstream::eprintln!("{}{compiled} compiled{alike}, {up_to_date} up to date, {failed} failed", summary.messages);
}
