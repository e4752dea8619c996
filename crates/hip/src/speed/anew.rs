//! A compile that no cache has, on this machine.

use spirefly_jobs::cache::Store;

use super::Edit;
use super::early::Early;
use super::front_end::{FrontEnd, Start};
use crate::error::{Error, Result};
use crate::files;
use crate::job::Cc1;
use crate::run::Report;
use crate::session::Session;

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
    let early = Early::new(session, store, cc1, edit);
    loop {
        let front_end = early.run(&start, report)?;
        let output = files::read(&cc1.output)?;
        match start.check_output(cc1, &front_end, &output) {
            Err(misfit) => start = start.without_layer(store, cc1, misfit, report),
            Ok(()) => {
                early.note_finished(&start, &front_end, &output);
                return Ok((output, front_end));
            }
        }
    }
}
