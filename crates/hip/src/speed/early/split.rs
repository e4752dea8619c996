//! The front end stops at bitcode, and the back end runs only on bitcode that it has not seen.

use spirefly_jobs::cache::Store;

use crate::error::Result;
use crate::files::words;
use crate::job::Cc1;
use crate::plan::FileType;
use crate::run::{self, Report};
use crate::session::Session;
use crate::speed::front_end::{FrontEnd, Start};
use crate::speed::{flags, history, run_pure};

pub fn run(session: &Session, store: &Store, start: &Start, cc1: &Cc1, report: &mut Report) -> Result<FrontEnd> {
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
        if result.is_ok() {
            history::note_back_end_messages(store, cc1, true);
        }
        return start.run(cc1, report);
    }
    report.reasons.extend(printed.reasons.iter().map(|reason| format!("its back end {reason}")));
    Ok(front_end)
}
