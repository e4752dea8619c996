//! The speed-ups. None may change the device code or serve a stale result, so any doubt means the plain compile.

mod checkout;
mod elsewhere;
mod flags;
mod front_end;
mod lookups;
mod overlap;
mod precompile;

mod pure;
mod results;
mod scan;

use std::sync::atomic::Ordering;

use spirefly_jobs::cache::{Miss, Store};

use self::checkout::Checkout;
use self::front_end::{FrontEnd, Start};
use self::lookups::SearchPath;
pub use self::overlap::overlap_host_passes;
pub use self::pure::run_pure;
use self::results::{Record, Results};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::job::Cc1;
use crate::plan::FileType;
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};
use crate::tools::depfile;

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
        let search_path = SearchPath::of(cc1);
        let paths = paths.filter(|path| wanted.system_headers || !search_path.is_system(path)).map(str::to_owned);
        session.write(&wanted.path, depfile::rule("pass", &paths.collect::<Vec<_>>()).as_bytes())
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
    if found.is_err() {
        before_slow();
    }
    let is_edited = matches!(found, Err(Miss::Changed(_)));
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

    let (output, front_end) =
        elsewhere::compile(session, cc1, report, |report| compile_anew(session, store, cc1, is_edited, report))?;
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

fn compile_anew(
    session: &Session,
    store: &Store,
    cc1: &Cc1,
    is_edited: bool,
    report: &mut Report,
) -> Result<(Vec<u8>, FrontEnd)> {
    let start = Start::of(session, store, cc1, is_edited, report)?;
    let cc1 = &Cc1 { output: session.temporaries.name("output", "o"), ..cc1.clone() };
    // A file that has been edited once is likely to be again, and most are never edited.
    let pays = || match cc1.side.is_device() {
        true => lookups::has_much_device_code(&cc1.source, &SearchPath::of(cc1)),
        false => is_edited,
    };
    let splits = session.allows(SpeedUp::StopEarly) && flags::can_split(cc1) && pays();
    let run = |start: &Start, report: &mut Report| {
        let front_end = if splits { run_in_two_pieces(session, start, cc1, report)? } else { None };
        let front_end = front_end.map_or_else(|| start.run(cc1, report), Ok)?;
        Ok((files::read(&cc1.output)?, front_end))
    };
    let result = session.slots.hold(|| match run(&start, report)? {
        (output, front_end)
            if front_end.is_on_layer && precompile::has_doubtful_names(cc1, &output, &front_end.headers) =>
        {
            run(&start.without_layer(store, cc1, report), report)
        }
        result => Ok(result),
    });
    result.map_err(Error::io("run", &cc1.clang))?
}

/// The front end stops at bitcode, and the back end runs only on bitcode that it has not seen.
/// `None` if the compile must run in one piece after all.
fn run_in_two_pieces(session: &Session, start: &Start, cc1: &Cc1, report: &mut Report) -> Result<Option<FrontEnd>> {
    let bitcode = session.temporaries.name("front-end", "bc");
    let action = words!["-emit-llvm-bc", "-emit-llvm-uselists", "-disable-llvm-passes"];
    let front_end = start.run(&Cc1 { action, output: bitcode.clone(), ..cc1.clone() }, report)?;

    let (source, language) = (bitcode.clone(), FileType::Bitcode);
    let mut back_end = Cc1 { source, language, depfile: None, embed: None, ..cc1.clone() };
    back_end.remove(flags::DEVICE_LIBRARIES);
    let (back_end, mut printed) = (flags::portable(back_end).invocation(), Report::default());
    let result = match front_end.manifest {
        Ok(_) => run_pure(session, &back_end, &[bitcode], &cc1.output, &|| (), &mut printed),
        Err(_) => run::spawn(session, &back_end, &mut printed),
    };
    // Without the source, the back end's messages have no lines to point at.
    if result.is_err() || !printed.stderr.is_empty() {
        report.reasons.push("ran again in one piece, since its back end had messages".to_owned());
        return Ok(None);
    }
    report.reasons.extend(printed.reasons.iter().map(|reason| format!("its back end {reason}")));
    Ok(Some(front_end))
}
