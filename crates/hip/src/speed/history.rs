//! What the earlier compiles of one file have shown about the quickest way to compile it.

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key, Store};

use crate::files;
use crate::job::Cc1;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct History {
    /// How many levels of its prefix it may use, where that is not all.
    pub most_levels: Option<usize>,
    pub has_been_edited: bool,
    /// Of the host's pass.
    pub last_output: Option<Digest>,
    pub has_repeated_output: bool,
    /// Hidden ones too.
    has_back_end_messages: Option<bool>,
}

impl History {
    pub fn of(store: &Store, cc1: &Cc1) -> History {
        store.get(key(cc1)).unwrap_or_default()
    }

    /// Gives it as it was before.
    pub fn update(store: &Store, cc1: &Cc1, change: impl FnOnce(&mut History)) -> History {
        let before = History::of(store, cc1);
        let mut after = before;
        change(&mut after);
        store.put(key(cc1), &after);
        before
    }
}

/// A pass that has not run yet goes by the source's other passes for its side.
pub fn has_back_end_messages(store: &Store, cc1: &Cc1) -> bool {
    History::of(store, cc1).has_back_end_messages.or_else(|| store.get(side_key(cc1))).unwrap_or(false)
}

pub fn note_back_end_messages(store: &Store, cc1: &Cc1, has_any: bool) {
    History::update(store, cc1, |history| history.has_back_end_messages = Some(has_any));
    store.put(side_key(cc1), &has_any);
}

fn side_key(cc1: &Cc1) -> Digest {
    let source = files::canonical(&cc1.source).unwrap_or_default();
    Key::new("back end messages").with(source).with([u8::from(cc1.side.is_device())]).finish()
}

fn key(cc1: &Cc1) -> Digest {
    Key::new("history").with(&cc1.source).with_all(&cc1.flags).finish()
}
