//! The speed-ups. None may change the device code or serve a stale result, so any doubt means the plain compile.

mod anew;
mod checkout;
mod deferred;
mod early;
mod elsewhere;
mod flags;
mod front_end;
mod history;
mod lookups;
mod overlap;
mod precompile;
mod pure;
mod results;
mod scan;
mod search_path;

use std::sync::atomic::Ordering;

use spirefly_jobs::cache::Miss;

use self::checkout::Checkout;
pub use self::deferred::run_jobs;
use self::history::History;
pub use self::overlap::overlap_host_passes;
pub use self::pure::run_pure;
use self::results::{Record, Results};
use self::search_path::SearchPath;
use crate::error::Result;
use crate::files;
use crate::job::Cc1;
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};
use crate::tools::depfile;

/// What has changed since a compile last ran. It only guides guesses at what will pay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// The source and none of its headers, for the first time.
    Source,
    SourceAgain,
    Header,
}

fn run_plain(session: &Session, cc1: &Cc1, report: &mut Report) -> Result<()> {
    cc1.invocations().iter().try_for_each(|invocation| run::spawn(session, invocation, report))
}

/// `before_slow` is called unless the local cache has the result.
pub fn compile(session: &Session, cc1: &Cc1, before_slow: &dyn Fn(), report: &mut Report) -> Result<()> {
    let store = match (&session.store, flags::obstacle(session, cc1)) {
        (Some(store), None) => store,
        (store, obstacle) => {
            let why = obstacle.filter(|_| store.is_some()).unwrap_or("the cache is off".to_owned());
            report.reasons.push(format!("ran without the cache, since {why}"));
            before_slow();
            return run_plain(session, cc1, report);
        }
    };
    let write_depfile = |paths: &mut dyn Iterator<Item = &str>| {
        let Some(wanted) = &cc1.depfile else { return Ok(()) };
        let paths: Vec<&str> = paths.collect();
        let paths = if wanted.system_headers { paths } else { SearchPath::of(cc1).without_system(&paths) };
        session.write(&wanted.path, depfile::rule("pass", &paths).as_bytes())
    };

    let checkouts: Vec<Checkout> = Checkout::of(cc1).into_iter().chain([Checkout::default()]).collect();
    let results =
        |checkout| Results::new(session, store, checkout, &cc1.clang, flags::job_digest(session, cc1, checkout)?);
    let (mut found, mut searched) = (Err(Miss::Unknown), Vec::new());
    for checkout in checkouts.iter().filter(|_| session.allows(SpeedUp::Reuse)) {
        if found.is_err() {
            found = searched.push_mut(results(checkout)?).find_local();
        }
    }
    if found.is_err() && session.remote.is_some() {
        before_slow();
    }
    let edit = match &found {
        Err(Miss::Changed(change)) if files::name(&change.path) == files::name(&cc1.source) => {
            let before = History::update(store, cc1, |history| history.has_been_edited = true);
            Some(if before.has_been_edited { Edit::SourceAgain } else { Edit::Source })
        }
        Err(Miss::Changed(_)) => Some(Edit::Header),
        _ => None,
    };
    match found.or_else(|miss| searched.iter().find_map(Results::find_shared).ok_or(miss)) {
        Ok(hit) => {
            report.reasons.push(hit.reason.to_owned());
            report.stderr += &hit.record.stderr;
            session.write(&cc1.output, &hit.output)?;
            return write_depfile(&mut hit.record.headers.split('\0'));
        }
        Err(_) if searched.is_empty() => report.reasons.push("ran, since reuse is off".to_owned()),
        Err(miss) => report.reasons.push(format!("ran, since {miss}")),
    }
    session.misses.fetch_add(1, Ordering::Relaxed);
    session.put_temporaries_on_disk()?;
    session.disk.wait_until_settled(&cc1.source);

    let (output, front_end) = elsewhere::compile(session, cc1, report, |report| {
        anew::compile(session, store, cc1, edit, before_slow, report)
    })?;
    session.write(&cc1.output, &output)?;
    write_depfile(&mut front_end.headers.iter().map(String::as_str))?;
    report.stderr += &front_end.stderr;
    match front_end.manifest {
        Ok(manifest) => {
            let checkout = checkouts.iter().find(|checkout| checkout.can_share(&front_end.headers, &front_end.stderr));
            if let Some(results) = checkout.map(results).transpose()? {
                results.keep(
                    manifest,
                    Record { stderr: front_end.stderr, headers: front_end.headers.join("\0") },
                    &output,
                );
            }
        }
        Err(doubt) => report.reasons.push(format!("not remembered, since {doubt}")),
    }
    Ok(())
}
