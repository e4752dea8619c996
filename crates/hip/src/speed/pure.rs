//! Programs whose output depends only on their arguments and the files that those name: device links, and back ends.

use std::sync::atomic::Ordering;
use std::time::SystemTime;

use spirefly_jobs::cache::{Key, Manifest};

use super::checkout::Checkout;
use super::results::{Record, Results};
use super::{elsewhere, flags};
use crate::error::Result;
use crate::files;
use crate::job::Invocation;
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};

/// Runs such a program, unless it has been run so before.
pub fn run_pure(
    session: &Session,
    invocation: &Invocation,
    inputs: &[String],
    output: &str,
    before_slow: &dyn Fn(),
    report: &mut Report,
) -> Result<()> {
    let is_file =
        output != "-" && !inputs.iter().any(|input| input == output) && !flags::has_side_effects(&invocation.args);
    let Some(store) = session.store.as_ref().filter(|_| is_file && session.allows(SpeedUp::Reuse)) else {
        before_slow();
        return run::spawn(session, invocation, report);
    };
    let (mut key, began) = (Key::new("pure"), SystemTime::now());
    for arg in invocation.args.iter().filter(|arg| *arg != output) {
        key = if inputs.contains(arg) { key.with("input").with(session.read(arg)?) } else { key.with(arg) };
    }
    for path in flags::files_for_llvm(&invocation.args) {
        key = key.with(files::read(path)?);
    }
    let checkout = Checkout::default();
    let results = Results::new(session, store, &checkout, &invocation.program, key.finish())?;
    if let Some(hit) = results.find_local().inspect_err(|_| before_slow()).ok().or_else(|| results.find_shared()) {
        report.reasons.push(hit.reason.to_owned());
        report.stderr += &hit.record.stderr;
        return session.write(output, &hit.output);
    }
    report.reasons.push("ran, since its input is new".to_owned());
    session.misses.fetch_add(1, Ordering::Relaxed);
    session.put_temporaries_on_disk()?;

    let mut printed = Report::default();
    let result = elsewhere::link(session, invocation, inputs, output, &mut printed);
    let is_unchanged = |path: &String| {
        session.temporaries.owns(path)
            || std::fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|time| time <= began)
    };
    if result.is_ok() && printed.stdout.is_empty() && files::is_file(output) && inputs.iter().all(is_unchanged) {
        let record = Record { stderr: printed.stderr.clone(), headers: String::new() };
        results.keep(Manifest::default(), record, &files::read(output)?);
    }
    report.absorb(printed);
    result
}
