//! A cache of results, keyed by content.
//!
//! A job's *key* covers what is known before it runs. What it finds out by running, the files that it read and those
//! that it looked for, is its *manifest*. A key leads to a few recent entries, and an entry counts only while its
//! manifest holds.

mod key;
mod manifest;
mod store;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

pub use key::{Digest, Key};
pub use manifest::{Change, Disk, Manifest, Observer};
pub use store::{LargeFile, Statistics, Store};

/// How many states of its inputs one key remembers: enough to move between a few branches.
const ENTRIES_PER_KEY: usize = 6;

/// Why a look-up found nothing.
#[derive(Debug)]
pub enum Miss {
    Unknown,
    Changed(Change),
    Evicted,
}

impl std::fmt::Display for Miss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Miss::Unknown => f.write_str("this command is new"),
            Miss::Changed(change) => change.fmt(f),
            Miss::Evicted => f.write_str("its output has left the cache"),
        }
    }
}

impl Store {
    /// The newest entry whose manifest holds.
    pub fn look_up<T: DeserializeOwned>(&self, key: Digest, disk: &Disk) -> Result<(Manifest, T), Miss> {
        self.look_up_respelled(key, disk, str::to_owned)
    }

    /// As `look_up`, for manifests whose paths must first be rewritten for this place.
    pub fn look_up_respelled<T: DeserializeOwned>(
        &self,
        key: Digest,
        disk: &Disk,
        respell: impl Fn(&str) -> String,
    ) -> Result<(Manifest, T), Miss> {
        let mut first_change = None;
        let mut entries = self.entries(key, disk, respell);
        let found = entries.find_map(|entry| entry.map_err(|change| _ = first_change.get_or_insert(change)).ok());
        found.ok_or(first_change.map_or(Miss::Unknown, Miss::Changed))
    }

    /// Each entry whose manifest holds, from the newest on.
    pub fn look_up_all<T: DeserializeOwned>(&self, key: Digest, disk: &Disk) -> impl Iterator<Item = (Manifest, T)> {
        self.entries(key, disk, str::to_owned).flatten()
    }

    fn entries<T: DeserializeOwned>(
        &self,
        key: Digest,
        disk: &Disk,
        respell: impl Fn(&str) -> String,
    ) -> impl Iterator<Item = Result<(Manifest, T), Change>> {
        self.get::<Vec<ByteBuf>>(key).unwrap_or_default().into_iter().filter_map(move |entry| {
            let (mut manifest, rest) = postcard::take_from_bytes::<Manifest>(entry.as_ref()).ok()?;
            manifest.respell(&respell);
            manifest.check(disk).map(|()| Some((manifest, postcard::from_bytes(rest).ok()?))).transpose()
        })
    }

    pub fn remember<T: Serialize>(&self, key: Digest, manifest: &Manifest, value: &T) {
        let Ok(entry) = postcard::to_stdvec(&(manifest, value)) else { return };
        let mut entries: Vec<ByteBuf> = self.get(key).unwrap_or_default();
        entries.insert(0, entry.into());
        entries.truncate(ENTRIES_PER_KEY);
        self.put(key, &entries);
    }
}
