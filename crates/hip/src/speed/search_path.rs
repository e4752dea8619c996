//! The folders in which a compile looks for headers, and what they say of a header's path.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Change, Observer};

use super::scan;
use crate::files;
use crate::job::Cc1;

/// The flags that add a folder to the search path, and whether its headers are the system's.
pub const FOLDER_FLAGS: [(&str, bool); 9] = [
    ("-I", false),
    ("-iquote", false),
    ("-isystem", true),
    ("-idirafter", true),
    ("-internal-isystem", true),
    ("-internal-externc-isystem", true),
    ("-cxx-isystem", true),
    ("-c-isystem", true),
    ("-isystem-after", true),
];

/// One of the user's entries in the search path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    pub flag: String,
    pub path: String,
}

/// The names that a compile looked for along its search path.
pub type Names = BTreeSet<String>;

impl Folder {
    /// The other flags are the driver's, and the same for all of a build.
    pub fn is_users(flag: &str) -> bool {
        matches!(flag, "-I" | "-iquote" | "-isystem" | "-idirafter")
    }

    pub fn holds(&self, name: &str) -> bool {
        !name.starts_with('/') && files::is_file(&join(&as_prefix(&self.path), name))
    }

    /// If not, `observer` has recorded that of each.
    pub fn holds_any(&self, names: &Names, observer: &mut Observer) -> Result<bool, Change> {
        let (folder, mut names) = (as_prefix(&self.path), names.iter().filter(|name| !name.starts_with('/')));
        names.try_fold(false, |holds, name| Ok(holds || observer.look_for(&join(&folder, name))?))
    }
}

/// Folders are spelled as the start of a path in a depfile: with a slash, and empty for the working folder.
pub struct SearchPath {
    /// Each with whether it is the system's. Order does not matter, as every one is watched for every name.
    folders: Vec<(String, bool)>,
    beside_source: String,
}

fn as_prefix(mut folder: &str) -> String {
    while let Some(rest) = folder.strip_prefix("./") {
        folder = rest.trim_start_matches('/');
    }
    if matches!(folder, "" | ".") { String::new() } else { format!("{}/", folder.trim_end_matches('/')) }
}

pub fn beside(path: &str) -> &str {
    &path[..path.len() - files::name(path).len()]
}

pub fn join(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { format!("{folder}{name}") }
}

impl SearchPath {
    pub fn of(cc1: &Cc1) -> SearchPath {
        let separate =
            FOLDER_FLAGS.iter().flat_map(|&(flag, is_system)| cc1.values(flag).map(move |it| (it, is_system)));
        // The driver leaves the flags that it makes of CPATH, and those of -Xclang, joined.
        let joined = cc1.flags.iter().filter_map(|word| {
            let (flag, is_system) =
                FOLDER_FLAGS.into_iter().filter(|row| word.starts_with(row.0)).max_by_key(|row| row.0.len())?;
            Some((&word[flag.len()..], is_system)).filter(|(folder, _)| !folder.is_empty())
        });
        let folders: BTreeSet<_> =
            separate.chain(joined).map(|(folder, is_system)| (as_prefix(folder), is_system)).collect();
        SearchPath { folders: folders.into_iter().collect(), beside_source: as_prefix(beside(&cc1.source)) }
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|(folder, _)| folder.as_str())
    }

    /// The folders that hold `path`, each with the name by which it could have been included from there.
    fn spellings<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, bool)> {
        let is_inside = |folder: &str| !(folder.is_empty() && path.starts_with('/'));
        let folders = self.folders.iter().filter(move |(folder, _)| is_inside(folder));
        folders.filter_map(move |(folder, is_system)| {
            Some((path.strip_prefix(folder)?.trim_start_matches('/'), *is_system))
        })
    }

    /// Each name by which one of these files could be included.
    pub fn names_of<'a>(&'a self, paths: &'a [impl AsRef<str>]) -> impl Iterator<Item = &'a str> {
        paths.iter().flat_map(|path| self.spellings(path.as_ref())).map(|(name, _)| name)
    }

    /// Goes by the nearest folder of the search path that holds the file.
    pub fn is_system(&self, path: &str) -> bool {
        let nearest = self.spellings(path).min_by_key(|&(name, is_system)| (name.len(), !is_system));
        nearest.is_some_and(|(name, is_system)| {
            is_system && !(path.starts_with(&self.beside_source) && self.beside_source.len() >= path.len() - name.len())
        })
    }

    /// The headers that `-MMD` lists. One too many costs a needless rebuild at worst, so it stays if in doubt.
    pub fn without_system<'p>(&self, paths: &[&'p str]) -> Vec<&'p str> {
        let own: Vec<&str> = paths.iter().copied().filter(|path| !self.is_system(path)).collect();
        let users = self.folders.iter().filter(|row| !row.1).map(|row| row.0.as_str());
        let starts: BTreeSet<&str> = users.chain(own.iter().map(|path| beside(path))).collect();
        // A name that leads into a system folder from outside makes the header there the user's, with what it includes.
        let ways_in = |folder: &'_ str| -> Vec<String> {
            let ways = starts.iter().filter_map(|start| folder.strip_prefix(start));
            ways.filter(|way| !way.is_empty() && !way.starts_with('/')).map(str::to_owned).collect()
        };
        let mentions = LazyCell::new(|| {
            Vec::from_iter(own.iter().map(|path| scan::scan(&std::fs::read(path).unwrap_or_default())))
        });
        let is_taken = |way: &String| {
            let leads_in = |name: &String| name.trim_start_matches("./").starts_with(way);
            mentions.iter().any(|it| it.computes_include || it.quoted.iter().chain(&it.angled).any(leads_in))
        };
        let system = self.folders.iter().filter(|row| row.1).map(|row| row.0.as_str());
        let entered: Vec<&str> = system.filter(|folder| ways_in(folder).iter().any(is_taken)).collect();
        let stays = |path: &&str| !self.is_system(path) || entered.iter().any(|folder| path.starts_with(folder));
        paths.iter().copied().filter(stays).collect()
    }

    /// Whether the file is part of the compiler, the C and C++ libraries or HIP, as opposed to a library on top of them.
    pub fn is_tool_chain(&self, path: &str) -> bool {
        let is_hip = self.spellings(path).any(|(name, _)| name.starts_with("hip/"));
        is_hip
            || path.contains("/c++/")
            || path.contains("/lib/clang/")
            || (self.is_system(path) && path.contains("-linux-gnu/"))
    }
}
