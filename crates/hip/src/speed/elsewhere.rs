//! Gives a job to a server's workers where they would make the same bytes, and otherwise runs it here.

use std::time::SystemTime;

use super::front_end::FrontEnd;
use super::{flags, lookups, run_plain};
use crate::error::Result;
use crate::files::{self, words};
use crate::job::{Cc1, Depfile, Invocation};
use crate::remote::{Finished, Setback, Workers};
use crate::run::{self, Report};
use crate::session::Session;
use crate::tools::depfile;

/// The output and what was read, from a worker or else from `here`.
pub fn compile(
    session: &Session,
    cc1: &Cc1,
    report: &mut Report,
    here: impl FnOnce(&mut Report) -> Result<(Vec<u8>, FrontEnd)>,
) -> Result<(Vec<u8>, FrontEnd)> {
    let there = |workers: Workers, report: &mut Report| {
        if let Some(flag) = flags::against_workers(cc1) {
            return Err(format!("of {flag}").into());
        }
        let (began, path) = (SystemTime::now(), session.temporaries.name("scan", "d"));
        let depfile = Some(Depfile { path: path.clone(), system_headers: true });
        let scan = Cc1 { action: words!["-Eonly", "-w"], output: String::new(), depfile, embed: None, ..cc1.clone() };
        let scanned = session.trace.span("scanning", || run_plain(session, &scan, &mut Report::default()));
        let scanned = scanned.and_then(|()| Ok((files::read(&path)?, depfile::read(session, &path)?)));
        let (scanned, headers) = scanned.map_err(|_| "it cannot be preprocessed")?;

        let action = Workers::stage(&flags::portable(cc1.clone()), &headers, &flags::named_files(cc1))?;
        // This comes second, as it also shows that no file has changed since the scan began.
        let manifest = lookups::observe(session, cc1, &headers.iter().collect::<Vec<_>>(), began)?;
        let Finished { output, stderr, reason } = workers.compile(&cc1.clang, action, &scanned)?;
        report.reasons.push(reason);
        Ok((output, FrontEnd { stderr, is_on_layer: false, headers, manifest: Ok(manifest) }))
    };
    there_or_here(session, report, there, here)
}

pub fn link(session: &Session, link: &Invocation, inputs: &[String], output: &str, report: &mut Report) -> Result<()> {
    let there = |workers: Workers, report: &mut Report| {
        // The former is the second half of a compile that could not go there.
        if link.args[0] == "-cc1" || flags::files_for_llvm(&link.args).next().is_some() {
            return Err("its flags may name files".into());
        }
        let finished = workers.link(link, inputs, output)?;
        session.write(output, &finished.output).map_err(|error| error.to_string())?;
        report.stderr += &finished.stderr;
        report.reasons.push(finished.reason);
        Ok(())
    };
    there_or_here(session, report, there, |report| run::spawn(session, link, report))
}

/// The user only ever sees the errors of a job that ran here.
fn there_or_here<T>(
    session: &Session,
    report: &mut Report,
    there: impl FnOnce(Workers, &mut Report) -> std::result::Result<T, Setback>,
    here: impl FnOnce(&mut Report) -> Result<T>,
) -> Result<T> {
    let Some(workers) = Workers::of(session) else { return here(report) };
    match there(workers, report) {
        Ok(result) => Ok(result),
        Err(Setback::Declined(reason)) => {
            report.reasons.push(format!("stayed here, since {reason}"));
            here(report)
        }
        Err(Setback::Failed(failure)) => {
            report.reasons.push("ran again here, since it failed on a worker".to_owned());
            here(report).inspect(|_| workers.blame(&failure))
        }
    }
}
