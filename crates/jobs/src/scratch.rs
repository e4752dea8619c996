//! A private folder for temporary files, which stay in memory until a process needs them. Making and removing them is
//! otherwise a large part of a command whose jobs all hit in the cache.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use rustc_hash::FxHashMap;

use crate::os;

pub struct Scratch {
    folder: PathBuf,
    /// `None` once the folder exists.
    held: Mutex<Option<FxHashMap<PathBuf, Vec<u8>>>>,
}

impl Scratch {
    /// Chooses a name in the system's temporary folder that starts with `prefix`.
    pub fn new(prefix: &str) -> io::Result<Scratch> {
        let name = format!("{prefix}{:x}-{:08x}", std::process::id(), fastrand::u32(..));
        let folder = std::path::absolute(std::env::temp_dir())?.join(name);
        Ok(Scratch { folder, held: Mutex::new(Some(FxHashMap::default())) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `path` is in the folder.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let is_held = self.held.lock().unwrap().as_mut().map(|held| held.insert(path.into(), bytes.into())).is_some();
        if is_held { Ok(()) } else { fs::write(path, bytes) }
    }

    /// `path` may be anywhere.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let held = self.held.lock().unwrap().as_ref().and_then(|held| held.get(path).cloned());
        held.map_or_else(|| fs::read(path), Ok)
    }

    /// From now on the folder and its files are real.
    pub fn put_on_disk(&self) -> io::Result<()> {
        let mut held = self.held.lock().unwrap();
        if held.is_some() {
            // This fails if another has taken the name.
            os::private_folder_builder().create(&self.folder)?;
        }
        held.take().into_iter().flatten().try_for_each(|(path, bytes)| fs::write(path, bytes))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.held.get_mut().is_ok_and(|held| held.is_none()) {
            // There is nobody to tell if it cannot be removed.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_reach_the_disk_only_when_asked_and_leave_with_the_folder() {
        let scratch = Scratch::new("test-").unwrap();
        let [early, late] = ["early", "late"].map(|name| scratch.folder().join(name));
        scratch.write(&early, b"1").unwrap();
        assert!(scratch.read(&early).unwrap() == b"1" && !scratch.folder().exists());
        scratch.put_on_disk().unwrap();
        scratch.write(&late, b"2").unwrap();
        assert_eq!([&early, &late].map(|path| fs::read(path).unwrap()), [b"1", b"2"]);
        drop(scratch);
        assert!(!early.parent().unwrap().exists());
    }
}
