//! Waits until something may have changed. The next round finds out what did.

use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

/// An editor saves in several steps. A round starts after this much quiet.
const SETTLING_TIME: Duration = Duration::from_millis(30);

pub struct Watcher {
    backend: RecommendedWatcher,
    changes: Receiver<()>,
    folders: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new() -> notify::Result<Watcher> {
        let (sender, changes) = mpsc::channel();
        let backend = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // A round reads files itself. After an error an event may have been lost, so that counts as a change.
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                _ = sender.send(());
            }
        })?;
        Ok(Watcher { backend, changes, folders: HashSet::new() })
    }

    pub fn wait_for_change(&mut self, paths: &[String]) -> Result<(), Box<dyn Error>> {
        let folders: HashSet<PathBuf> = paths.iter().flat_map(|path| folders_of(Path::new(path))).collect();
        for folder in &folders {
            // Again each time: a folder may have been removed and made anew.
            match self.backend.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if folder.exists() => {
                    return Err(format!("cannot watch `{}`: {error}", folder.display()).into());
                }
                _ => {}
            }
        }
        // An edit made before a folder was watched left no event, so a new folder calls for a round at once.
        let all_were_watched = folders.is_subset(&self.folders);
        self.folders = folders;
        if all_were_watched {
            self.changes.recv()?;
            while self.changes.recv_timeout(SETTLING_TIME).is_ok() {}
        }
        Ok(())
    }
}

/// Where a change to `path` shows: editors save by renaming, so in the nearest folder above it that exists, and also in
/// the folder of the file that it leads to, if it is a link.
fn folders_of(path: &Path) -> impl Iterator<Item = PathBuf> {
    let above = path.ancestors().skip(1).find_map(|folder| folder.join(".").canonicalize().ok());
    let beside_target = path.canonicalize().ok().and_then(|target| Some(target.parent()?.to_owned()));
    above.into_iter().chain(beside_target)
}
