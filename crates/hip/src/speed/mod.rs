//! The speed-ups. None may change the device code or serve a stale result, so any doubt means the plain compile.

mod checkout;
mod flags;
mod front_end;
mod lookups;
mod overlap;
mod precompile;
mod prefix;
mod scan;
mod vet;

use std::sync::atomic::Ordering;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key, Store};

use self::checkout::Checkout;
use self::front_end::FrontEnd;
use self::lookups::SearchPath;
pub use self::overlap::overlap_host_passes;
use crate::error::Result;
use crate::files::{self, words};
use crate::job::{Cc1, Invocation};
use crate::plan::FileType;
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};
use crate::tools::depfile;

/// What a job left, without the bytes of its output, which are a file of the store.
#[derive(Serialize, Deserialize)]
struct Outcome {
    output: Digest,
    stderr: String,
}

impl Outcome {
    fn save(store: &Store, output: &[u8], stderr: &str) -> Option<Outcome> {
        Some(Outcome { output: store.put_file(output)?, stderr: stderr.to_owned() })
    }

    /// Writes the output and repeats the warnings, unless the store has lost the output.
    fn replay(&self, session: &Session, store: &Store, output: &str, report: &mut Report) -> Result<bool> {
        let Some(bytes) = store.get_file(self.output) else { return Ok(false) };
        session.write(output, &bytes)?;
        session.hits.fetch_add(1, Ordering::Relaxed);
        report.stderr += &self.stderr;
        Ok(true)
    }
}

fn run_plain(session: &Session, cc1: &Cc1, report: &mut Report) -> Result<()> {
    cc1.invocations().iter().try_for_each(|invocation| run::spawn(session, invocation, report))
}

pub fn compile(session: &Session, cc1: &Cc1, report: &mut Report) -> Result<()> {
    let store = match (&session.store, flags::obstacle(session, cc1)) {
        (Some(store), None) => store,
        (store, obstacle) => {
            let why = obstacle.filter(|_| store.is_some()).unwrap_or("the cache is off".to_owned());
            report.reasons.push(format!("ran without the cache, since {why}"));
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
    let mut miss = "reuse is off".to_owned();
    for checkout in checkouts.iter().filter(|_| session.allows(SpeedUp::Reuse)) {
        let key = flags::result_key(session, cc1, checkout)?;
        miss = match store.look_up_respelled::<(Outcome, String)>(key, &session.disk, |path| checkout.show(path)) {
            Ok((_, (outcome, headers))) if outcome.replay(session, store, &cc1.output, report)? => {
                report.reasons.push("hit".to_owned());
                return write_depfile(&mut checkout.show(&headers).split('\0'));
            }
            Ok(_) => "its output has left the cache".to_owned(),
            Err(miss) => miss.to_string(),
        };
    }
    report.reasons.push(format!("ran, since {miss}"));
    session.misses.fetch_add(1, Ordering::Relaxed);
    session.disk.wait_until_settled(&cc1.source);

    let (output, front_end) = compile_anew(session, store, cc1, report)?;
    session.write(&cc1.output, &output)?;
    write_depfile(&mut front_end.headers.iter().map(String::as_str))?;
    report.stderr += &front_end.stderr;
    match front_end.manifest {
        Ok(mut manifest) => {
            let checkout = checkouts.iter().find(|checkout| checkout.can_share(&front_end.headers, &front_end.stderr));
            if let Some((checkout, outcome)) = checkout.zip(Outcome::save(store, &output, &front_end.stderr)) {
                manifest.respell(|path| checkout.hide(path));
                let headers = checkout.hide(&front_end.headers.join("\0"));
                store.remember(flags::result_key(session, cc1, checkout)?, &manifest, &(outcome, headers));
            }
        }
        Err(doubt) => report.reasons.push(format!("not remembered, since {doubt}")),
    }
    Ok(())
}

/// Where it pays, the front end stops at bitcode, and the back end runs only on bitcode that it has not seen.
fn compile_anew(session: &Session, store: &Store, cc1: &Cc1, report: &mut Report) -> Result<(Vec<u8>, FrontEnd)> {
    let output = session.temporaries.name("output", "o");
    let pays = || !cc1.side.is_device() || lookups::has_much_device_code(&cc1.source, &SearchPath::of(cc1));
    if session.allows(SpeedUp::StopEarly) && flags::can_split(cc1) && pays() {
        let bitcode = session.temporaries.name("front-end", "bc");
        let action = words!["-emit-llvm-bc", "-emit-llvm-uselists", "-disable-llvm-passes"];
        let front_end = FrontEnd::run(session, store, &Cc1 { action, output: bitcode.clone(), ..cc1.clone() }, report)?;

        let (source, language) = (bitcode.clone(), FileType::Bitcode);
        let mut back_end = Cc1 { source, language, output: output.clone(), depfile: None, embed: None, ..cc1.clone() };
        back_end.remove(flags::DEVICE_LIBRARIES);
        let mut printed = Report::default();
        let result = match (&front_end.manifest, flags::portable(back_end).invocations().pop()) {
            (Ok(_), Some(invocation)) => run_pure(session, &invocation, &[bitcode], &output, &mut printed),
            (_, invocation) => invocation.map_or(Ok(()), |invocation| run::spawn(session, &invocation, &mut printed)),
        };
        // Without the source, the back end's messages have no lines to point at.
        if result.is_ok() && printed.stderr.is_empty() {
            report.reasons.extend(printed.reasons.iter().map(|reason| format!("its back end {reason}")));
            return Ok((files::read(&output)?, front_end));
        }
        report.reasons.push("ran again in one piece, since its back end had messages".to_owned());
    }
    let front_end = FrontEnd::run(session, store, &Cc1 { output: output.clone(), ..cc1.clone() }, report)?;
    Ok((files::read(&output)?, front_end))
}

/// Runs a program whose `output` depends only on its arguments and the files that they name, unless it has been run so.
pub fn run_pure(
    session: &Session,
    invocation: &Invocation,
    inputs: &[String],
    output: &str,
    report: &mut Report,
) -> Result<()> {
    let is_file =
        output != "-" && !inputs.iter().any(|input| input == output) && !flags::has_side_effects(&invocation.args);
    let Some(store) = session.store.as_ref().filter(|_| is_file && session.allows(SpeedUp::Reuse)) else {
        return run::spawn(session, invocation, report);
    };
    let mut key: Key = session.llvm()?.key("pure", &invocation.program);
    for arg in invocation.args.iter().filter(|arg| *arg != output) {
        key = if inputs.contains(arg) { key.with("input").with(files::read(arg)?) } else { key.with(arg) };
    }
    for path in flags::files_for_llvm(&invocation.args) {
        key = key.with(files::read(path)?);
    }
    let key = key.finish();
    if store.get::<Outcome>(key).map_or(Ok(false), |outcome| outcome.replay(session, store, output, report))? {
        report.reasons.push("hit".to_owned());
        return Ok(());
    }
    report.reasons.push("ran, since its input is new".to_owned());
    session.misses.fetch_add(1, Ordering::Relaxed);

    let (mut printed, began) = (Report::default(), SystemTime::now());
    let result = run::spawn(session, invocation, &mut printed);
    report.stdout.extend_from_slice(&printed.stdout);
    report.stderr += &printed.stderr;
    let is_unchanged =
        |path: &String| std::fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|time| time <= began);
    if result.is_ok() && printed.stdout.is_empty() && files::is_file(output) && inputs.iter().all(is_unchanged) {
        Outcome::save(store, &files::read(output)?, &printed.stderr).inspect(|outcome| store.put(key, outcome));
    }
    result
}
