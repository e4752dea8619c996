//! Runs jobs.

pub mod messages;

use rustc_hash::FxHashMap;
use spirefly_jobs::Cancellation;

use crate::error::{Error, Result};
use crate::files;
use crate::job::{Invocation, Job, Step};
use crate::options::Id;
use crate::remote::Remote;
use crate::session::{Session, SpeedUp};
use crate::speed;
use crate::tools::Tool;

const MOST_REMOTE_JOBS: usize = 64;

/// What a job printed, kept until it can be shown whole and in order.
#[derive(Debug, Default)]
pub struct Report {
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// For `--explain`: why the job ran, or why it did not have to.
    pub reasons: Vec<String>,
}

impl Report {
    pub fn absorb(&mut self, other: Report) {
        self.stdout.extend(other.stdout);
        self.stderr += &other.stderr;
        self.reasons.extend(other.reasons);
    }
}

/// Runs all that can run, and gives the first error in the order of the list. A job comes after those that it needs.
/// As in clang, a pass that fails is the last over its source.
pub fn run_jobs(session: &Session, jobs: &[Job], report: &mut Report) -> Result<()> {
    let mut writers = FxHashMap::default();
    let mut needs: Vec<Vec<usize>> = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        // With -save-temps a step may write over its own input, so the latest writer is the one to wait for.
        needs.push(job.inputs.iter().filter_map(|path| writers.get(path).copied()).collect());
        writers.extend(job.outputs.iter().map(|path| (path, index)));
    }
    if session.allows(SpeedUp::Fork) {
        session.launcher.expect(jobs.iter().filter_map(Job::llvm_tool));
    }
    // A job that waits for another process's precompiled header, or for a worker, holds a thread but no slot.
    let remote_jobs = if session.remote.as_ref().is_some_and(Remote::executes) { MOST_REMOTE_JOBS } else { 0 };
    let cancellations: Vec<Cancellation> = jobs.iter().map(|_| Cancellation::default()).collect();
    let results = spirefly_jobs::run_graph(&needs, remote_jobs.max(2 * session.slots.limit()), |index, before_slow| {
        let (job, mut report) = (&jobs[index], Report::default());
        let run = || session.trace.span(&job.label, || run_job(session, job, before_slow, &mut report));
        let Err(error) = cancellations[index].scope(run) else { return Ok(report) };
        let later = jobs.iter().zip(&cancellations).skip(index + 1);
        later.filter(|(other, _)| have_one_source(job, other)).for_each(|(_, it)| it.request());
        Err(Box::new((report, error)))
    });

    let mut first_error = None;
    for ((job, result), cancellation) in jobs.iter().zip(results).zip(&cancellations) {
        // How far a cancelled pass had come is a matter of chance.
        let result = result.filter(|_| !cancellation.is_requested());
        if !matches!(result, Some(Ok(_))) {
            remove_outputs(job);
        }
        let Some(result) = result else { continue };
        let printed = result.unwrap_or_else(|failure| {
            let (printed, error) = *failure;
            first_error.get_or_insert(error);
            printed
        });
        let reasons = printed.reasons.iter().map(|reason| format!("{}: {reason}", job.label)).collect();
        report.absorb(Report { reasons, ..printed });
    }
    first_error.map_or(Ok(()), Err)
}

fn have_one_source(one: &Job, other: &Job) -> bool {
    matches!((&one.step, &other.step), (Step::Compile(one), Step::Compile(other)) if one.source == other.source)
}

/// An output from an earlier build would pass for this one's.
fn remove_outputs(job: &Job) {
    for path in job.outputs.iter().filter(|path| std::fs::symlink_metadata(path).is_ok_and(|it| it.is_file())) {
        // If it cannot be removed, the exit status still tells.
        let _ = std::fs::remove_file(path);
    }
}

fn run_job(session: &Session, job: &Job, before_slow: &dyn Fn(), report: &mut Report) -> Result<()> {
    if session.options.has(Id::Verbose) {
        report.stderr.extend(job.invocations().iter().map(|invocation| format!("{invocation:#}\n")));
    }
    if matches!(job.step, Step::Staged(_) | Step::Program(_) | Step::Builtin(Tool::LinkerWrapper, _)) {
        before_slow();
    }
    match &job.step {
        Step::Compile(cc1) => speed::compile(session, cc1, before_slow, report),
        Step::Pure(invocation) => {
            speed::run_pure(session, invocation, &job.inputs, &job.outputs[0], before_slow, report)
        }
        Step::Staged(invocation) => run_staged(session, invocation, &job.outputs[0], report),
        Step::Program(invocation) => spawn(session, invocation, report),
        Step::Builtin(tool, args) => tool.run(session, args, report),
    }
}

pub fn spawn(session: &Session, invocation: &Invocation, report: &mut Report) -> Result<()> {
    let Invocation { program, args } = invocation;
    let name = files::name(program);
    session.put_temporaries_on_disk()?;
    session.launcher.prepare(program, &session.trace);
    let run =
        |args: &[String]| session.slots.hold(|| session.trace.span(name, || session.launcher.run(program, args)))?;
    let mut output = run(args);
    if output.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::ArgumentListTooLong) {
        output = run(&in_response_file(session, args)?);
    }
    let output = match output {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(session.llvm()?.missing_tool(name)),
        output => output.map_err(Error::io("run", program))?,
    };
    report.stdout.extend(output.stdout);
    report.stderr += &String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(()).ok_or(Error::Failed { job: name.to_owned(), status: output.status })
}

/// Clang and lld tell what they are to be from their first words, before they read any response file.
fn in_response_file(session: &Session, args: &[String]) -> Result<Vec<String>> {
    let (first, rest) = args.split_at(if args[0] == "-flavor" { 2 } else { usize::from(args[0] == "-cc1") });
    let path = session.temporaries.name("arguments", "rsp");
    let quoted = rest.iter().map(|arg| format!("\"{}\"\n", arg.replace('\\', "\\\\").replace('"', "\\\"")));
    files::write(&path, quoted.collect::<String>().as_bytes())?;
    Ok([first, &[format!("@{path}")]].concat())
}

fn run_staged(session: &Session, invocation: &Invocation, output: &str, report: &mut Report) -> Result<()> {
    session.put_temporaries_on_disk()?;
    let stage = spirefly_jobs::staged_file(output.as_ref()).map_err(Error::io("write", output))?;
    let at = invocation.args.iter().position(|arg| arg == output);
    // A linker's own map or depfile names the output.
    let names_output = invocation.args.iter().any(|arg| arg.contains("-Map") || arg.contains("-dependency-file"));
    let (Some(stage), Some(at), false) = (stage, at, names_output) else { return spawn(session, invocation, report) };
    let stage = stage.into_temp_path();
    // The tool makes it anew, with the permissions that suit it.
    std::fs::remove_file(&stage).map_err(Error::io("write", output))?;
    let mut staged = invocation.clone();
    staged.args[at] = files::text(&stage);
    spawn(session, &staged, report)?;
    stage.persist(output).map_err(|error| Error::io("write", output)(error.error))
}
