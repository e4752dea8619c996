//! Lets two checkouts of a project share results, though their paths differ.
//!
//! Relative paths are the same in both to begin with. Absolute ones show in `__FILE__` and the debug info, unless
//! `-ffile-prefix-map` maps the checkout's root away. Then results are stored with a mark in place of that root.

use super::search_path::FOLDER_FLAGS;
use super::{flags, scan};
use crate::job::Cc1;

/// No path or message has it.
const MARK: &str = "\u{1}root";

/// Flags that put unmapped paths in the output.
const SHOW_PATHS: &[&str] = &[
    "-fsanitize",
    "-fembed-bitcode",
    "-fcoverage-mapping",
    "-dwarf-debug-flags",
    "-record-command-line",
    "-flto",
    "-R",
];
const JOINED_PATHS: &[&str] = &["-fmacro-prefix-map=", "-fdebug-prefix-map=", "-fcoverage-prefix-map="];

/// The default has no root, and changes nothing.
#[derive(Default)]
pub struct Checkout {
    root: Option<String>,
}

impl Checkout {
    pub fn of(cc1: &Cc1) -> Option<Checkout> {
        let maps = |flag| cc1.flags.iter().filter_map(|word| word.strip_prefix(flag)).collect::<Vec<_>>();
        let [map] = maps("-fmacro-prefix-map=")[..] else { return None };
        let root = map.split_once('=')?.0.trim_end_matches('/');
        let hides_root = !flags::has_debug_info(cc1) || maps("-fdebug-prefix-map=") == [map];
        // Bitcode names its source in full.
        let is_object = cc1.action == [Cc1::ACTION];
        (root.starts_with('/') && hides_root && is_object && cc1.flag_like(SHOW_PATHS).is_none())
            .then(|| Checkout { root: Some(root.to_owned()) })
    }

    /// `text` is a path, or a list of them with NULs between.
    pub fn hide(&self, text: &str) -> String {
        let Some(root) = &self.root else { return text.to_owned() };
        let hide =
            |path: &str| match path.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with(['/', '='])) {
                Some(rest) => format!("{MARK}{rest}"),
                None => path.to_owned(),
            };
        text.split('\0').map(hide).collect::<Vec<_>>().join("\0")
    }

    pub fn show(&self, text: &str) -> String {
        self.root.as_ref().map_or(text.to_owned(), |root| text.replace(MARK, root))
    }

    /// Macros keep their values, which may be strings in the output.
    pub fn hide_in_flags(&self, words: &[String]) -> Vec<String> {
        let hide = |(index, word): (usize, &String)| {
            let follows = |flag: &str| index > 0 && words[index - 1] == flag;
            let joined = JOINED_PATHS.iter().chain(flags::WORKING_FOLDER).find(|flag| word.starts_with(**flag));
            match joined {
                Some(flag) => format!("{flag}{}", self.hide(&word[flag.len()..])),
                None if follows("-include") || FOLDER_FLAGS.iter().any(|row| follows(row.0)) => self.hide(word),
                None => word.clone(),
            }
        };
        words.iter().enumerate().map(hide).collect()
    }

    /// Whether a result would be the same in another checkout. Messages name paths, and so may an `#include`.
    pub fn can_share(&self, headers: &[String], stderr: &str) -> bool {
        let names_no_root = |path: &String| {
            let mentions = scan::scan(&std::fs::read(path).unwrap_or_default());
            let mut names = mentions.quoted.iter().chain(&mentions.angled).chain(&mentions.tested);
            !mentions.computes_include && !names.any(|name| name.starts_with('/'))
        };
        let is_own = |path: &&String| !path.starts_with('/') || self.hide(path) != **path;
        self.root.is_none() || (stderr.is_empty() && headers.iter().filter(is_own).all(names_no_root))
    }
}
