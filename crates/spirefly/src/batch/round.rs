//! Runs each job that is not up to date, on as many threads as there are slots.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, thread};

use indicatif::{ProgressBar, ProgressStyle};
use spirefly_jobs::Slots;
use spirefly_jobs::cache::{Digest, Key};
use spirefly_shader::command::{Invocation, Products};
use spirefly_shader::{Crash, Files, Output, Preprocessed, STACK_BYTES};

use super::inputs::{Inputs, Memo, Question, Recorder};
use super::plan::Job;
use super::record::{Record, Trace, digest_outputs};

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Compiled,
    UpToDate,
    Failed,
    /// It failed in an earlier round, and nothing that it reads has changed.
    StillFailing,
}

#[derive(Default)]
pub struct Summary {
    fates: Vec<Fate>,
    /// How many jobs took the module of another.
    pub reused: usize,
    /// In the order of the jobs, with each message once.
    pub messages: String,
}

impl Summary {
    pub fn count(&self, fate: Fate) -> usize {
        self.fates.iter().filter(|other| **other == fate).count()
    }
}

struct Finished {
    fate: Fate,
    messages: Vec<String>,
    trace: Trace,
    questions: Arc<[Question]>,
}

struct Round<'a> {
    last: &'a Record,
    inputs: &'a Inputs,
    /// By the fingerprint of the tokens and the options.
    modules: Memo<Digest, Arc<Output>>,
    reused: AtomicUsize,
}

pub fn run(jobs: &[Job], last: &Record, inputs: &Inputs, slots: &Slots) -> (Record, Summary) {
    let round = Round { last, inputs, modules: Memo::default(), reused: AtomicUsize::new(0) };
    let finished = in_parallel(jobs, slots, |job| round.check(job).unwrap_or_else(|| round.build(job)));

    let (mut record, mut shown) = (Record::default(), HashSet::new());
    let mut summary = Summary { reused: round.reused.into_inner(), ..Summary::default() };
    for (job, Finished { fate, messages, trace, questions }) in jobs.iter().zip(finished) {
        summary.messages.extend(messages.into_iter().filter(|message| shown.insert(message.clone())));
        if fate == Fate::Failed {
            summary.messages += &format!("{}: error: cannot make `{}`{}\n", job.origin, job.outputs[0], job.choices);
        }
        summary.fates.push(fate);
        record.add(job.key, trace, questions);
    }
    (record, summary)
}

fn in_parallel(jobs: &[Job], slots: &Slots, work: impl Fn(&Job) -> Finished + Sync) -> Vec<Finished> {
    // Neighbours often come to the same tokens, and would wait for each other, so threads take jobs far apart.
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order.sort_by_key(|index| index.reverse_bits());
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(jobs.iter().map(|_| OnceLock::new())));
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} shaders").expect("the template is valid");
    let progress = ProgressBar::new(jobs.len() as u64).with_style(style);
    let drain = || {
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            results[index].get_or_init(|| work(&jobs[index]));
            progress.inc(1);
        }
    };
    // Only an interrupt ends the wait for a slot, and that ends the process too.
    let drain = || drop(slots.hold(drain));
    thread::scope(|scope| {
        for _ in 0..slots.limit().min(jobs.len()) {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).expect("cannot start a thread");
        }
    });
    progress.finish_and_clear();
    results.into_iter().map(|result| result.into_inner().expect("every job has run")).collect()
}

impl Round<'_> {
    /// The last round's result, if it still stands.
    fn check(&self, job: &Job) -> Option<Finished> {
        let (trace, questions) = self.last.current(job.key, self.inputs)?;
        let fate = match trace.outputs {
            Some(written) => {
                let contents = job.outputs.iter().map(|path| fs::read(path).ok().filter(|_| Path::new(path).is_file()));
                (digest_outputs(contents.collect::<Option<Vec<_>>>()?) == written).then_some(Fate::UpToDate)?
            }
            None => Fate::StillFailing,
        };
        Some(Finished { fate, messages: Vec::new(), trace, questions })
    }

    fn build(&self, job: &Job) -> Finished {
        let recorder = Recorder { inputs: self.inputs, questions: Default::default() };
        let mut messages = Vec::new();
        let attempt = Crash::catch(|| {
            let products = self.compile(&job.invocation, &recorder)?;
            let render =
                |message| job.invocation.message_format.render(message, job.invocation.coloured != Some(false));
            messages.extend(products.messages.chunks(1).map(render));
            job.outputs.iter().filter_map(|path| Path::new(path).parent()).try_for_each(|folder| {
                fs::create_dir_all(folder)
                    .map_err(|error| format!("cannot make the folder `{}`: {error}", folder.display()))
            })?;
            crate::outputs::write(&products)?;
            Ok(products.succeeded.then(|| digest_outputs(products.files.iter().map(|(_, bytes)| bytes))))
        });
        let outputs = attempt.unwrap_or_else(|crash| Err(crate::crash::report(&crash, &job.invocation, self.inputs)));
        let outputs = outputs.unwrap_or_else(|error| {
            messages.push(format!("{}: error: {error}\n", job.origin));
            None
        });
        let questions = recorder.questions.into_inner();
        let trace = Trace { answers: self.inputs.digest(&questions), outputs };
        Finished {
            fate: if outputs.is_some() { Fate::Compiled } else { Fate::Failed },
            messages,
            trace,
            questions: questions.into(),
        }
    }

    fn compile(&self, invocation: &Invocation, files: &dyn Files) -> Result<Products, String> {
        let source = invocation.source(files).map_err(|error| error.0)?;
        let preprocessed = Preprocessed::new(source, &invocation.options, files);
        // A log must hold this job's own messages.
        let may_share = invocation.wants_module() && invocation.log.is_none();
        let Some(fingerprint) = may_share.then(|| preprocessed.fingerprint(&invocation.options)).flatten() else {
            return Ok(invocation.finish(preprocessed));
        };

        let mut ours = Some(preprocessed);
        let compile = || ours.take().expect("called once").compile(&invocation.options).into();
        let first = self.modules.get(Key::new("module").with(fingerprint).finish(), compile);
        Ok(match ours {
            None => invocation.products(Output::clone(&first), None),
            // An error must point at this job's own lines.
            Some(ours) if first.spirv.is_none() => invocation.finish(ours),
            Some(ours) => {
                self.reused.fetch_add(1, Ordering::Relaxed);
                let mut output = ours.finish();
                output.spirv.clone_from(&first.spirv);
                output.messages.extend_from_slice(&first.messages);
                invocation.products(output, None)
            }
        })
    }
}
