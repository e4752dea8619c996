//! Stops a pass after its front end, where that gives IR which has been through the back end before.

mod fingerprint;
mod split;

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::{Key, Store};

use super::front_end::{FrontEnd, Start};
use super::history::History;
use super::search_path::{SearchPath, beside, join};
use super::{Edit, flags, history, scan};
use crate::error::Result;
use crate::files;
use crate::job::Cc1;
use crate::run::Report;
use crate::session::{Session, SpeedUp};

/// Device templates of this many bytes usually take longer to optimize than a second process takes to start.
const MUCH_DEVICE_CODE: usize = 96 << 10;

pub struct Early<'a> {
    session: &'a Session,
    store: &'a Store,
    cc1: &'a Cc1,
    edit: Option<Edit>,
    is_worth_trying: bool,
    hides_messages: bool,
}

impl<'a> Early<'a> {
    pub fn new(session: &'a Session, store: &'a Store, cc1: &'a Cc1, edit: Option<Edit>) -> Self {
        let (is_device, can_stop) =
            (cc1.side.is_device(), session.allows(SpeedUp::StopEarly) && flags::has_back_end(cc1));
        let guess = if is_device && can_stop { Guess::of(cc1) } else { Guess::default() };
        // Whoever has just edited only kernels or comments is likely to go on, and leave the host's IR as it is.
        let spares_host = || edit.is_some() && History::of(store, cc1).has_repeated_output;
        let is_worth_trying = can_stop && if is_device { guess.device_code >= MUCH_DEVICE_CODE } else { spares_host() };
        Early { session, store, cc1, edit, is_worth_trying, hides_messages: guess.hides_messages }
    }

    /// Writes the pass's output, in the way that is likely to be quickest over this compile and the next.
    pub fn run(&self, start: &Start, report: &mut Report) -> Result<FrontEnd> {
        if self.splits() {
            split::run(self.session, self.store, start, self.cc1, report)
        } else if self.edit.is_some() && self.fingerprints() {
            self.run_by_fingerprint(start, report)
        } else {
            start.run(self.cc1, report)
        }
    }

    /// For an output that has passed every check.
    pub fn note_finished(&self, start: &Start, front_end: &FrontEnd, output: &[u8]) {
        if !self.cc1.side.is_device() {
            let digest = Some(Key::unversioned("output").with(output).finish());
            History::update(self.store, self.cc1, |history| {
                history.has_repeated_output = std::mem::replace(&mut history.last_output, digest) == digest;
            });
        } else if self.edit.is_none() && self.fingerprints() {
            self.note_unedited(start, front_end, output);
        }
    }

    fn has_messages(&self) -> bool {
        self.hides_messages || history::has_back_end_messages(self.store, self.cc1)
    }

    fn splits(&self) -> bool {
        self.is_worth_trying && flags::can_split(self.cc1) && !self.has_messages()
    }

    fn fingerprints(&self) -> bool {
        let can = self.cc1.side.is_device() && flags::can_fingerprint(self.cc1) && self.session.allows(SpeedUp::Reuse);
        self.is_worth_trying && can && !self.splits()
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
