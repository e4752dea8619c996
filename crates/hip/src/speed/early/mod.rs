//! Stops a pass after its front end, where that gives IR which has been through the back end before.

mod fingerprint;
mod split;

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::Store;

use super::front_end::{FrontEnd, Start};
use super::search_path::{SearchPath, beside, join};
use super::{Edit, flags, history, scan};
use crate::error::Result;
use crate::files;
use crate::job::Cc1;
use crate::run::Report;
use crate::session::{Session, SpeedUp};

/// Device templates of this many bytes usually take longer to optimize than a second process takes to start.
const MUCH_DEVICE_CODE: usize = 96 << 10;

/// Writes the output of `cc1`, in the way that is likely to be quickest over this compile and the next.
pub fn run(
    session: &Session,
    store: &Store,
    start: &Start,
    cc1: &Cc1,
    edit: Option<Edit>,
    report: &mut Report,
) -> Result<FrontEnd> {
    let is_device = cc1.side.is_device();
    // A file that has been edited once is likely to be again, and most are never edited.
    if !session.allows(SpeedUp::StopEarly) || !flags::has_back_end(cc1) || !(is_device || edit.is_some()) {
        return start.run(cc1, report);
    }
    let guess = if is_device { Guess::of(cc1) } else { Guess::default() };
    if is_device && guess.device_code < MUCH_DEVICE_CODE {
        return start.run(cc1, report);
    }
    let has_messages = guess.hides_messages || history::has_back_end_messages(store, cc1);
    if flags::can_split(cc1) && !has_messages {
        split::run(session, store, start, cc1, report)
    } else if is_device && edit.is_some() && flags::can_fingerprint(cc1) && session.allows(SpeedUp::Reuse) {
        fingerprint::run(session, store, start, cc1, has_messages, report)
    } else {
        start.run(cc1, report)
    }
}

/// What the includes that can be followed without preprocessing show.
#[derive(Default)]
struct Guess {
    /// The size of the files that have device templates.
    device_code: usize,
    hides_messages: bool,
}

impl Guess {
    fn of(cc1: &Cc1) -> Guess {
        let (search_path, mut guess) = (SearchPath::of(cc1), Guess::default());
        let (mut waiting, mut seen) = (vec![cc1.source.clone()], FxHashSet::default());
        while let Some(path) = waiting.pop() {
            let Ok(text) = std::fs::read(&path) else { continue };
            guess.device_code += if scan::has_device_templates(&text) { text.len() } else { 0 };
            guess.hides_messages |= scan::names_back_end_warning(&text);
            let mentions = scan::scan(&text);
            for name in mentions.quoted.iter().chain(&mentions.angled).filter(|name| seen.insert((*name).clone())) {
                let folders = std::iter::once(beside(&path)).chain(search_path.folders());
                let found = folders.map(|folder| join(folder, name)).find(|path| files::is_file(path));
                waiting.extend(found.filter(|path| !search_path.is_tool_chain(path)));
            }
        }
        guess
    }
}
