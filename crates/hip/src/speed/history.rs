//! What the earlier compiles of one file have shown about its precompiled headers.

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key, Store};

use crate::job::Cc1;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct History {
    /// How many levels of its prefix it may use, where that is not all.
    pub most_levels: Option<usize>,
    pub has_been_edited: bool,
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

fn key(cc1: &Cc1) -> Digest {
    Key::new("history").with(&cc1.source).with_all(&cc1.flags).finish()
}
