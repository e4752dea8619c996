//! A compile that no cache has, on this machine.

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::Store;

use super::front_end::{FrontEnd, Start};
use super::search_path::{SearchPath, beside, join};
use super::{Edit, flags, run_pure, scan};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::job::Cc1;
use crate::plan::FileType;
use crate::run::{self, Report};
use crate::session::{Session, SpeedUp};

/// Device templates of this many bytes usually take longer to optimize than a second process takes to start.
const MUCH_DEVICE_CODE: usize = 96 << 10;

/// The output, and what was read. `before_slow` lets the command's other jobs start.
pub fn compile(
    session: &Session,
    store: &Store,
    cc1: &Cc1,
    edit: Option<Edit>,
    before_slow: &dyn Fn(),
    report: &mut Report,
) -> Result<(Vec<u8>, FrontEnd)> {
    let begin = |report: &mut Report| {
        before_slow();
        session.launcher.prepare(&cc1.clang, &session.trace);
        Start::of(session, store, cc1, report)
    };
    let finish = |start, report: &mut Report| run(session, store, start, cc1, edit, report);
    // After an edit the host's pass is often the longest. So it has the first slot, and its layers are made beside it.
    let result = if !cc1.side.is_device() && matches!(edit, Some(Edit::Source | Edit::SourceAgain)) {
        let mut made = Vec::new();
        let result = std::thread::scope(|scope| {
            let made = &mut made;
            session.slots.hold(|| {
                let start = begin(report)?;
                let mut for_later = start.clone();
                scope.spawn(move || for_later.deepen(edit, made));
                finish(start, report)
            })
        });
        report.reasons.extend(made.iter().map(|reason| format!("for the next edit, {reason}")));
        result
    } else {
        let mut start = begin(report)?;
        start.deepen(edit, &mut report.reasons);
        session.slots.hold(|| finish(start, report))
    };
    result.map_err(Error::io("run", &cc1.clang))?
}

fn run(
    session: &Session,
    store: &Store,
    mut start: Start,
    cc1: &Cc1,
    edit: Option<Edit>,
    report: &mut Report,
) -> Result<(Vec<u8>, FrontEnd)> {
    let cc1 = &Cc1 { output: session.temporaries.name("output", "o"), ..cc1.clone() };
    // A file that has been edited once is likely to be again, and most are never edited.
    let pays = || match cc1.side.is_device() {
        true => has_much_device_code(&cc1.source, &SearchPath::of(cc1)),
        false => edit.is_some(),
    };
    let splits = session.allows(SpeedUp::StopEarly) && flags::can_split(cc1) && pays();
    loop {
        let front_end = if splits { run_in_two_pieces(session, &start, cc1, report)? } else { None };
        let front_end = front_end.map_or_else(|| start.run(cc1, report), Ok)?;
        let output = files::read(&cc1.output)?;
        match start.check_output(cc1, &front_end, &output) {
            Err(misfit) => start = start.without_layer(store, cc1, misfit, report),
            Ok(()) => return Ok((output, front_end)),
        }
    }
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

/// A guess from the includes that can be followed without preprocessing.
fn has_much_device_code(source: &str, search_path: &SearchPath) -> bool {
    let (mut waiting, mut seen, mut bytes) = (vec![source.to_owned()], FxHashSet::default(), 0);
    while let Some(path) = waiting.pop().filter(|_| bytes < MUCH_DEVICE_CODE) {
        let Ok(text) = std::fs::read(&path) else { continue };
        bytes += if scan::has_device_templates(&text) { text.len() } else { 0 };
        let mentions = scan::scan(&text);
        for name in mentions.quoted.iter().chain(&mentions.angled).filter(|name| seen.insert((*name).clone())) {
            let folders = std::iter::once(beside(&path)).chain(search_path.folders());
            let found = folders.map(|folder| join(folder, name)).find(|path| files::is_file(path));
            waiting.extend(found.filter(|path| !search_path.is_tool_chain(path)));
        }
    }
    bytes >= MUCH_DEVICE_CODE
}
