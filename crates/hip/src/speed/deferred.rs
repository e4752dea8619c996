//! Errors that a precompiled header loses.
//!
//! Clang holds back an error in a `__host__ __device__` function until it sees on which side the function is used, and
//! does not store such errors. The function then refers to something that its side lacks, and the link fails.

use crate::error::{Error, Result};
use crate::files::words;
use crate::job::{Cc1, Job, Step};
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};

/// Runs the jobs. If a link misses a symbol, and plain compiles would have said why, their errors are given in its place.
pub fn run_jobs(session: &Session, jobs: &[Job], report: &mut Report) -> Result<()> {
    let before = report.stderr.len();
    let result = run::run_jobs(session, jobs, report);
    let printed = &report.stderr[before..];
    let misses_symbol = ["undefined symbol", "undefined hidden symbol", "undefined reference", "undefined protected"]
        .iter()
        .any(|words| printed.contains(words));
    let may_have_layers = session.store.is_some() && session.allows(SpeedUp::Precompile);
    if !(matches!(result, Err(Error::Failed { .. })) && misses_symbol && may_have_layers) {
        return result;
    }
    let check = |job: &Job| {
        let Step::Compile(cc1) = &job.step else { return None };
        let plain =
            Cc1 { action: words!["-fsyntax-only"], output: String::new(), depfile: None, embed: None, ..cc1.clone() };
        let step = Step::Program(plain.invocation());
        cc1.language.is_hip().then(|| Job { label: job.label.clone(), step, inputs: Vec::new(), outputs: Vec::new() })
    };
    let mut plain = Report::default();
    let verdict = run::run_jobs(session, &jobs.iter().filter_map(check).collect::<Vec<_>>(), &mut plain);
    verdict.inspect_err(|_| report.stderr.replace_range(before.., &plain.stderr)).and(result)
}
