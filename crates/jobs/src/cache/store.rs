//! The cache's folder. Every file is written whole, by renaming, and checked when read.
//! Any failure is a miss, or a write that did not happen: a bad cache costs time and nothing else.

use std::fs::{self, File, FileTimes};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::{interrupt, os, write_atomically};

/// A file's access time says when it was last used, to within this.
const USE_RESOLUTION: Duration = Duration::from_secs(600);

pub struct Store {
    folder: PathBuf,
    capacity: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub bytes: u64,
    pub hits: u64,
    pub misses: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LargeFile {
    pub digest: Digest,
    written: SystemTime,
}

impl Store {
    /// Makes the folder if need be. Whoever can write to it can put code in the user's programs, so it must be theirs.
    pub fn open(folder: &Path, capacity: u64) -> io::Result<Store> {
        let folder = std::path::absolute(folder)?.join("store");
        let metadata = fs::metadata(&folder).or_else(|_| {
            os::private_folder_builder().recursive(true).create(&folder)?;
            fs::metadata(&folder)
        })?;
        if !os::is_private(&metadata) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "other users can write to it"));
        }
        Ok(Store { folder, capacity })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Where the file with this key or content is, or would be.
    pub fn path(&self, digest: Digest) -> PathBuf {
        let name = digest.to_hex();
        self.folder.join(&name[..1]).join(&name[1..])
    }

    pub fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let mut bytes = Vec::new();
        self.open_and_mark_used(key)?.read_to_end(&mut bytes).ok()?;
        let (value, checksum) = bytes.split_last_chunk()?;
        (blake3::keyed_hash(key.as_bytes(), value) == *checksum).then(|| postcard::from_bytes(value).ok())?
    }

    pub fn put<T: Serialize>(&self, key: Digest, value: &T) {
        let Ok(mut bytes) = postcard::to_stdvec(value) else { return };
        let checksum = blake3::keyed_hash(key.as_bytes(), &bytes);
        bytes.extend_from_slice(checksum.as_bytes());
        self.write(key, &bytes);
    }

    /// Stores bytes as a plain file that a tool can be pointed at, named by its content.
    pub fn put_file(&self, bytes: &[u8]) -> Option<Digest> {
        let digest = blake3::hash(bytes);
        // Another job may be reading it, and knows it by its time.
        let is_there = self.get_file(digest).is_some();
        (is_there || self.write(digest, bytes).is_some()).then_some(digest)
    }

    pub fn get_file(&self, digest: Digest) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_and_mark_used(digest)?.read_to_end(&mut bytes).ok()?;
        (blake3::hash(&bytes) == digest).then_some(bytes)
    }

    /// As `put_file`, for a file that is too large to read whenever it is used.
    pub fn put_large_file(&self, bytes: &[u8]) -> Option<LargeFile> {
        let digest = self.put_file(bytes)?;
        Some(LargeFile { digest, written: fs::metadata(self.path(digest)).ok()?.modified().ok()? })
    }

    /// As `put_large_file`, for a file that is not needed where it is. On one file system, that saves the copy.
    pub fn take_large_file(&self, path: &Path) -> Option<LargeFile> {
        let digest = blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize();
        let (metadata, place) = (fs::metadata(path).ok()?, self.path(digest));
        let moved = || self.make_room(&place, metadata.len()).and_then(|()| fs::rename(path, &place).ok());
        if place.exists() || moved().is_none() {
            return self.put_large_file(&fs::read(path).ok()?);
        }
        Some(LargeFile { digest, written: metadata.modified().ok()? })
    }

    /// Whether the file is there and whole. It is read only if something has written to it since.
    pub fn has_file(&self, file: LargeFile) -> bool {
        self.open_and_mark_used(file.digest).is_some_and(|opened| {
            opened.metadata().and_then(|it| it.modified()).is_ok_and(|time| time == file.written)
                || blake3::Hasher::new().update_reader(opened).is_ok_and(|hasher| hasher.finalize() == file.digest)
        })
    }

    /// Waits until no other thread or process holds the lock for `key`. Dropping the file, or dying, frees it.
    pub fn lock(&self, key: Digest) -> Option<File> {
        let path = self.path(key).with_extension("lock");
        fs::create_dir_all(path.parent()?).ok()?;
        let file = File::create(path).ok()?;
        let attempt = || Some(file.try_lock()).filter(|result| !matches!(result, Err(fs::TryLockError::WouldBlock)));
        interrupt::poll(attempt).ok()?.ok().map(|()| file)
    }

    pub fn count(&self, hits: u64, misses: u64) {
        self.update_statistics(|statistics| {
            statistics.hits += hits;
            statistics.misses += misses;
        });
    }

    /// Measures the folder, and corrects the running total by it.
    pub fn statistics(&self) -> Statistics {
        let bytes = self.files().iter().map(|(_, metadata)| metadata.len()).sum();
        self.update_statistics(|statistics| statistics.bytes = bytes).unwrap_or(Statistics {
            bytes,
            hits: 0,
            misses: 0,
        })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.update_statistics(|statistics| *statistics = Statistics::default());
        let removals = self.files().into_iter().map(|(path, _)| fs::remove_file(path));
        removals.filter(|removal| !removal.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::NotFound)).collect()
    }

    fn open_and_mark_used(&self, digest: Digest) -> Option<File> {
        let file = File::open(self.path(digest)).ok()?;
        if file.metadata().ok()?.accessed().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            // A read-only cache still serves.
            let _ = file.set_times(FileTimes::new().set_accessed(SystemTime::now()));
        }
        Some(file)
    }

    fn write(&self, digest: Digest, bytes: &[u8]) -> Option<()> {
        let path = self.path(digest);
        self.make_room(&path, bytes.len() as u64)?;
        write_atomically(path, bytes).ok()
    }

    /// A file is counted first, so that what a killed writer leaves behind is evicted in its turn.
    fn make_room(&self, path: &Path, size: u64) -> Option<()> {
        self.update_statistics(|statistics| {
            statistics.bytes += size;
            if statistics.bytes > self.capacity {
                statistics.bytes = self.evict() + size;
            }
        })
        .filter(|statistics| statistics.bytes <= self.capacity)?;
        fs::create_dir_all(path.parent()?).ok()
    }

    /// Removes the files used longest ago until a quarter of the room is free, and gives the size of the rest.
    fn evict(&self) -> u64 {
        let mut files = self.files();
        files.sort_by_key(|(_, metadata)| metadata.accessed().ok());
        let mut bytes: u64 = files.iter().map(|(_, metadata)| metadata.len()).sum();
        for (path, metadata) in files {
            if bytes > self.capacity / 4 * 3 && fs::remove_file(path).is_ok() {
                bytes -= metadata.len();
            }
        }
        bytes
    }

    fn files(&self) -> Vec<(PathBuf, fs::Metadata)> {
        let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let entries = list(self.folder.clone()).flat_map(|shard| list(shard.path()));
        entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect()
    }

    fn update_statistics(&self, update: impl FnOnce(&mut Statistics)) -> Option<Statistics> {
        let path = self.folder.join("statistics");
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
        file.lock().ok()?;
        let mut record = [0; 32];
        let read = file.read_exact(&mut record).ok().and_then(|()| postcard::from_bytes(&record).ok());
        let mut statistics =
            read.filter(|it: &Statistics| (it.bytes | it.hits | it.misses) >> 62 == 0).unwrap_or_default();
        update(&mut statistics);
        postcard::to_slice(&statistics, &mut record).ok()?;
        file.rewind().and_then(|()| file.write_all(&record)).ok().map(|()| statistics)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::Key;

    #[test]
    fn a_damaged_or_misplaced_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), 1 << 20).unwrap();
        let [key, other] = ["a", "b"].map(|name| Key::new(name).finish());
        store.put(key, &"value");
        store.put(other, &"other");
        assert_eq!(store.get::<String>(key).unwrap(), "value");
        fs::copy(store.path(other), store.path(key)).unwrap();
        assert_eq!(store.get::<String>(key), None);

        let file = store.put_large_file(b"bytes").unwrap();
        assert!(store.has_file(file));
        std::thread::sleep(Duration::from_millis(20));
        fs::write(store.path(file.digest), b"bites").unwrap();
        assert!(!store.has_file(file) && store.get_file(file.digest).is_none());
    }

    #[test]
    fn the_files_used_longest_ago_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), 4000).unwrap();
        let digests: Vec<Digest> = (0..4).map(|index| store.put_file(&[index; 1000]).unwrap()).collect();
        for (hours, &digest) in (1..).zip(digests.iter().rev()) {
            let time = SystemTime::now() - Duration::from_secs(3600 * hours);
            File::open(store.path(digest)).unwrap().set_times(FileTimes::new().set_accessed(time)).unwrap();
        }
        assert!(store.get_file(digests[0]).is_some());
        store.put_file(&[9; 1000]).unwrap();
        assert_eq!(
            digests.iter().map(|&digest| store.get_file(digest).is_some()).collect::<Vec<_>>(),
            [true, false, true, true]
        );
        assert_eq!(store.put_file(&[0; 5000]), None);
        assert!(store.statistics().bytes <= 4000);
    }

    #[test]
    fn a_folder_that_others_can_write_is_refused() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), 0).unwrap();
        assert_eq!(fs::metadata(store.folder()).unwrap().mode() & 0o777, 0o700);
        fs::set_permissions(store.folder(), fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Store::open(folder.path(), 0).is_err());
    }
}
