//! Files and paths, with errors that name them. Paths are text, as they end up in command lines.

use std::path::Path;

use crate::error::{Error, Result};

pub fn read(path: &str) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::io("read", path))
}

pub fn has_content(path: &str, bytes: &[u8]) -> bool {
    read(path).is_ok_and(|now| now == bytes)
}

pub fn write(path: &str, bytes: &[u8]) -> Result<()> {
    spirefly_jobs::write_atomically(path, bytes).map_err(Error::io("write", path))
}

pub fn is_file(path: &str) -> bool {
    Path::new(path).is_file()
}

pub fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

pub fn canonical(path: &str) -> Option<String> {
    std::fs::canonicalize(path).ok().map(text)
}

/// `.` for a bare name.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder })
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The paths that match `pattern` inside `root`, the highest version number first.
pub fn matching(root: &str, pattern: &str) -> Vec<String> {
    let matches = glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(root)));
    let mut paths: Vec<String> = matches.into_iter().flatten().flatten().map(text).collect();
    let numbers = |path: &String| path.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u64>>();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(numbers(path)));
    paths
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The folders in a variable like `PATH`.
pub fn folders_in(name: &str) -> Vec<String> {
    variable(name).map(|list| std::env::split_paths(&list).map(text).collect()).unwrap_or_default()
}

/// Makes a `Vec<String>` of anything that prints.
macro_rules! words {
    ($($word:expr),* $(,)?) => { Vec::<String>::from([$($word.to_string()),*]) };
}
pub(crate) use words;
