//! What a job saw of the file system, and whether that is still so.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::os;

/// The kernel stamps files from a clock that lags by up to a tick.
const CLOCK_LAG: Duration = Duration::from_millis(12);
/// On a file system that keeps whole seconds, or every other one.
const COARSE_CLOCK_LAG: Duration = Duration::from_secs(2);

/// A file's state by its metadata. While this is the same, so is the content, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    changed: Duration,
}

impl Stamp {
    fn of(metadata: &fs::Metadata) -> Stamp {
        let (device, inode) = os::file_number(metadata);
        Stamp { device, inode, size: metadata.len(), changed: os::change_time(metadata) }
    }

    /// Whether the last change surely came before `time`, so that any change after it gives another stamp.
    fn precedes(self, time: SystemTime) -> bool {
        let lag = if self.changed.subsec_nanos() == 0 { COARSE_CLOCK_LAG } else { CLOCK_LAG };
        SystemTime::UNIX_EPOCH + self.changed + lag < time
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Content {
    /// Of a file's bytes, or of the names in a folder.
    digest: Digest,
    stamp: Option<Stamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Searched {
    /// The folder's. While it holds, no name has come or gone.
    stamp: Option<Stamp>,
    /// What each name was, in a look-up that did not read it: a letter for its kind, the name, and a slash.
    /// Being one string, it costs nothing to load when the stamp holds.
    names: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Kind {
    Absent = b'-',
    File = b'f',
    Folder = b'd',
}

/// Paths are as the job spelled them, so relative ones are checked against the working folder of the later look-up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    read: Vec<(String, Content)>,
    searched: Vec<(String, Searched)>,
}

#[derive(Debug)]
pub struct Change {
    pub path: String,
    what: &'static str,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.path, self.what)
    }
}

/// Looks at each path once for all the jobs of one command, which mostly read the same files.
#[derive(Default)]
pub struct Disk {
    stamps: Mutex<FxHashMap<String, Option<(Stamp, Kind)>>>,
    digests: Mutex<FxHashMap<(u64, u64), (Stamp, Digest)>>,
}

impl Disk {
    fn stamp(&self, path: &str) -> Option<(Stamp, Kind)> {
        let mut stamps = self.stamps.lock().unwrap();
        stamps.get(path).copied().unwrap_or_else(|| *stamps.entry(path.to_owned()).or_insert(stamp_now(path)))
    }

    /// Waits out the moment in which a change to `path`, or to a file seen so far, could not be told from a later one.
    pub fn wait_until_settled(&self, path: &str) {
        self.stamp(path);
        let stamps = self.stamps.lock().unwrap();
        let newest = stamps.values().flatten().filter(|it| it.1 == Kind::File).map(|it| it.0.changed).max();
        drop(stamps);
        let settled = SystemTime::UNIX_EPOCH + newest.unwrap_or_default() + CLOCK_LAG;
        std::thread::sleep(settled.duration_since(SystemTime::now()).unwrap_or_default().min(CLOCK_LAG));
    }

    /// The digest of what has `stamp`, or `None` if the path no longer leads to that.
    fn digest(&self, path: &str, stamp: Stamp) -> Option<Digest> {
        let (identity, start) = ((stamp.device, stamp.inode), SystemTime::now());
        if let Some(&(_, digest)) = self.digests.lock().unwrap().get(&identity).filter(|known| known.0 == stamp) {
            return Some(digest);
        }
        let mut hasher = blake3::Hasher::new();
        if let Ok(entries) = fs::read_dir(path) {
            let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            names.sort();
            hasher.update(format!("folder {names:?}").as_bytes());
        } else {
            hasher.update_reader(fs::File::open(path).ok()?).ok()?;
        }
        let digest = stamp_now(path).filter(|now| now.0 == stamp).map(|_| hasher.finalize())?;
        if stamp.precedes(start) {
            self.digests.lock().unwrap().insert(identity, (stamp, digest));
        }
        Some(digest)
    }
}

fn stamp_now(path: &str) -> Option<(Stamp, Kind)> {
    let metadata = fs::metadata(if path.is_empty() { "." } else { path }).ok()?;
    Some((Stamp::of(&metadata), if metadata.is_dir() { Kind::Folder } else { Kind::File }))
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => ("", path),
    }
}

impl Manifest {
    /// The first file that was read, which is a compile's source, is named only if the others are unchanged.
    pub fn check(&self, disk: &Disk) -> Result<(), Change> {
        for (path, content) in self.read.iter().rev() {
            let change = |what| Change { path: path.clone(), what };
            let (stamp, _) = disk.stamp(path).ok_or_else(|| change("is gone"))?;
            if content.stamp != Some(stamp) && disk.digest(path, stamp) != Some(content.digest) {
                return Err(change("has changed"));
            }
        }
        for (folder, searched) in &self.searched {
            if searched.stamp.is_some() && searched.stamp == disk.stamp(folder).map(|now| now.0) {
                continue;
            }
            for (kind, name) in searched.names.split('/').filter_map(|entry| entry.split_at_checked(1)) {
                let path = join(folder, name);
                let now = disk.stamp(&path).map_or(Kind::Absent, |now| now.1);
                if kind.as_bytes() != [now as u8] {
                    return Err(Change { path, what: if now == Kind::Absent { "is gone" } else { "has appeared" } });
                }
            }
        }
        Ok(())
    }

    /// Adds the facts of a job whose result this one used.
    pub fn absorb(&mut self, other: Manifest) {
        self.read.extend(other.read);
        self.searched.extend(other.searched);
    }

    /// One that holds whatever becomes of the file at `path`.
    pub fn without_file(mut self, path: &str) -> Manifest {
        self.read.retain(|row| row.0 != path);
        self
    }

    /// Stamps mean something on one machine only.
    pub fn without_stamps(mut self) -> Manifest {
        self.read.iter_mut().for_each(|(_, content)| content.stamp = None);
        self.searched.iter_mut().for_each(|(_, searched)| searched.stamp = None);
        self
    }

    pub fn respell(&mut self, respell: impl Fn(&str) -> String) {
        let paths = self.read.iter_mut().map(|row| &mut row.0).chain(self.searched.iter_mut().map(|row| &mut row.0));
        paths.for_each(|path| *path = respell(path));
    }
}

/// Writes a manifest after a job has ended. It fails on anything that changed since the job began, as it is then
/// unknown which state the job saw.
pub struct Observer<'a> {
    disk: &'a Disk,
    began: SystemTime,
    now: SystemTime,
    read: Vec<(String, Content)>,
    searched: BTreeMap<String, (Option<Stamp>, BTreeMap<String, Kind>)>,
    kinds: FxHashMap<String, Kind>,
}

impl<'a> Observer<'a> {
    pub fn new(disk: &'a Disk, began: SystemTime) -> Self {
        let (read, searched, kinds) = Default::default();
        Observer { disk, began, now: SystemTime::now(), read, searched, kinds }
    }

    fn unsettled(path: &str) -> Change {
        Change { path: path.to_owned(), what: "changed while the job ran, or just before" }
    }

    /// Records a file's content, and gives it.
    pub fn read(&mut self, path: &str) -> Result<Vec<u8>, Change> {
        let bytes = fs::read(path).map_err(|_| Self::unsettled(path))?;
        self.record(path, |_| Some(blake3::hash(&bytes))).map(|()| bytes)
    }

    fn record(&mut self, path: &str, digest: impl FnOnce(Stamp) -> Option<Digest>) -> Result<(), Change> {
        // A link or a folder on the way may have been swapped, which leaves the file's own times old.
        self.kind(path)?;
        let stamp = stamp_now(path).map(|now| now.0).filter(|stamp| stamp.precedes(self.began));
        let digest = stamp.and_then(digest).ok_or_else(|| Self::unsettled(path))?;
        self.read.push((path.to_owned(), Content { digest, stamp }));
        Ok(())
    }

    /// Records whether there is a file at `path`, and says so.
    pub fn look_for(&mut self, path: &str) -> Result<bool, Change> {
        Ok(self.kind(path)? == Kind::File)
    }

    /// Records a file's content or the names in a folder, or else that there is neither.
    pub fn read_if_present(&mut self, path: &str) -> Result<(), Change> {
        let disk = self.disk;
        if self.kind(path)? == Kind::Absent { Ok(()) } else { self.record(path, |stamp| disk.digest(path, stamp)) }
    }

    fn kind(&mut self, path: &str) -> Result<Kind, Change> {
        let (folder, name) = split(path);
        if path.is_empty() || path == "/" {
            return Ok(Kind::Folder);
        }
        if let Some(&kind) = self.kinds.get(path) {
            return Ok(kind);
        }
        // One absent folder stands for everything under it.
        if self.kind(folder)? != Kind::Folder {
            return Ok(Kind::Absent);
        }
        let (stamp, names) = self.searched.entry(folder.to_owned()).or_insert_with(|| {
            (stamp_now(folder).map(|now| now.0).filter(|stamp| stamp.precedes(self.now)), BTreeMap::new())
        });
        let mut kind = Kind::Absent;
        if let Ok(metadata) = fs::symlink_metadata(Path::new(path)) {
            // Making a file in a folder moves both of its times; renaming the folder moves only one.
            let only_filled = metadata.is_dir()
                && metadata.modified().is_ok_and(|time| time == SystemTime::UNIX_EPOCH + os::change_time(&metadata));
            if !only_filled && !Stamp::of(&metadata).precedes(self.began) {
                return Err(Self::unsettled(path));
            }
            kind = if metadata.is_dir() { Kind::Folder } else { Kind::File };
            if metadata.is_symlink() {
                kind = stamp_now(path).map_or(Kind::Absent, |now| now.1);
                // Its target can come or go without a change to this folder.
                *stamp = None;
            }
        }
        names.insert(name.to_owned(), kind);
        self.kinds.insert(path.into(), kind);
        Ok(kind)
    }

    pub fn finish(mut self) -> Manifest {
        // Checking a file already shows that it and the folders on its way are there.
        for (path, _) in &self.read {
            let mut steps = std::iter::successors(Some(split(path)), |&(folder, _)| Some(split(folder)));
            while steps.next().and_then(|(folder, name)| self.searched.get_mut(folder)?.1.remove(name)).is_some() {}
        }
        let searched =
            self.searched.into_iter().filter(|(_, (_, names))| !names.is_empty()).map(|(folder, (stamp, names))| {
                let names = names.iter().map(|(name, &kind)| format!("{}{name}/", kind as u8 as char)).collect();
                (folder, Searched { stamp, names })
            });
        Manifest { read: self.read, searched: searched.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observe(record: impl FnOnce(&mut Observer) -> Result<(), Change>) -> Manifest {
        std::thread::sleep(2 * CLOCK_LAG);
        let disk = Disk::default();
        let mut observer = Observer::new(&disk, SystemTime::now());
        record(&mut observer).unwrap();
        observer.finish()
    }

    fn verdict(manifest: &Manifest) -> Result<(), &'static str> {
        manifest.check(&Disk::default()).map_err(|change| change.what)
    }

    #[test]
    fn content_counts_and_times_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("{}/a.h", folder.path().display());
        fs::write(&path, "one").unwrap();
        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        let manifest = observe(|observer| observer.read(&path).map(drop));
        fs::write(&path, "one").unwrap();
        assert_eq!(verdict(&manifest), Ok(()));
        fs::write(&path, "two").unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(verdict(&manifest), Err("has changed"));
    }

    #[test]
    fn absence_counts_through_missing_folders_and_dangling_links() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| format!("{}/{name}", folder.path().display());
        fs::create_dir(at("links")).unwrap();
        std::os::unix::fs::symlink(at("target.h"), at("links/a.h")).unwrap();
        let deep = observe(|observer| observer.look_for(&at("new/b.h")).map(drop));
        let linked = observe(|observer| observer.look_for(&at("links/a.h")).map(drop));
        fs::write(at("target.h"), "").unwrap();
        assert_eq!((verdict(&deep), verdict(&linked)), (Ok(()), Err("has appeared")));
        fs::create_dir(at("new")).unwrap();
        assert_eq!(verdict(&deep), Err("has appeared"));
    }

    #[test]
    fn what_changed_during_the_job_is_not_recorded() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| format!("{}/{name}", folder.path().display());
        fs::create_dir(at("old")).unwrap();
        fs::write(at("old/a.h"), "").unwrap();
        std::thread::sleep(2 * CLOCK_LAG);
        let (disk, began) = (Disk::default(), SystemTime::now());
        fs::rename(at("old"), at("swapped")).unwrap();
        fs::write(at("b.h"), "").unwrap();
        let mut observer = Observer::new(&disk, began);
        assert!(observer.read(&at("swapped/a.h")).is_err() && observer.look_for(&at("b.h")).is_err());
    }
}
