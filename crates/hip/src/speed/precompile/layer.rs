//! One precompiled header, with those that it lies on, and all that is known of them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Disk, LargeFile, Manifest, Store};

use super::aliases::Alias;
use crate::files;
use crate::speed::search_path::{Folder, Names};

/// Which layers may lie on one. A layer stores only some of what it does to the templates of one below: it forgets, for
/// one, that it has specialized an instance, or that a class has a `volatile` member.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Bears {
    /// It has only the tool chain's headers.
    #[default]
    Any,
    /// Its templates for the host are instantiated, which is worth keeping, and the device can use few of the others.
    Checked,
    None,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Layer {
    pub level: usize,
    /// How many levels there are up to and with that of the layer below.
    pub(super) levels_below: usize,
    pub(super) bears: Bears,
    /// The source and the precompiled form of each layer, from level 0 up to this one.
    pub(super) files: Vec<[LargeFile; 2]>,
    /// All that those read, under their aliases.
    pub headers: Vec<String>,
    /// The warnings that they gave.
    pub stderr: String,
    /// What they looked for, and those of the user's folders that hold any of it.
    pub names: Names,
    pub(super) folders: Vec<Folder>,
    /// How the makers of the layers spelled the aliases in `headers`.
    pub(super) spellings: Vec<Alias>,
    #[serde(skip)]
    pub(super) manifest: Manifest,
    /// That none of `names` is in the other folders of the compile at hand.
    #[serde(skip)]
    pub(super) other_folders: Manifest,
}

impl Layer {
    /// All that a compile on it depends on through it.
    pub fn dependencies(&self) -> Manifest {
        let mut all = self.manifest.clone();
        all.absorb(self.other_folders.clone());
        all
    }

    /// Clang stores a path without any `./` or doubled slash. These are the headers whose paths that changes.
    pub fn tidied_paths(&self) -> impl Iterator<Item = String> {
        let untidy = self.headers.iter().filter(|path| path.contains("/./") || path.contains("//"));
        untidy.map(|path| files::text(PathBuf::from_iter(Path::new(path).components())))
    }

    /// Looks afresh, where the session remembers.
    pub(super) fn is_unchanged(&self) -> bool {
        self.dependencies().check(&Disk::default()).is_ok()
    }

    /// The precompiled header that a compile names.
    pub(super) fn top(&self) -> LargeFile {
        self.files[self.files.len() - 1][1]
    }

    pub(super) fn is_whole(&self, store: &Store) -> bool {
        self.files.iter().flatten().all(|&file| store.has_file(file))
    }
}
