//! Lets compiles with other include folders share a layer, as the targets of one build have.
//!
//! A layer fits if its look-ups would end as they did. For that, the folders which hold any name that it looked up must
//! be the same, in the same order. How they are spelled matters only where a path is in its code.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Key, Observer};

use super::aliases::Alias;
use super::{KEEP_WRAPPER_ORDER, Layer, Precompiler};
use crate::files::{self, words};
use crate::run::Report;
use crate::speed::run_plain;
use crate::speed::search_path::Folder;

/// Where the code of a layer names files, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum PathsInCode {
    None,
    /// The optimizer cannot look into a failed assertion, so a path that matters is in the output as it stands.
    InAssertions,
    Elsewhere,
}

const GIVE_FILE: [&str; 2] = ["__builtin_FILE", "__builtin_source_location"];
/// A lambda's name has its file.
const GIVE_FUNCTION: [&str; 2] = ["__PRETTY_FUNCTION__", "FUNCSIG"];

impl Precompiler<'_> {
    /// The layer with what was seen of this compile's other folders, if it fits. Its manifest must hold.
    pub(super) fn fitted(&self, layer: Layer) -> Option<Layer> {
        let (same, others): (Vec<&Folder>, Vec<&Folder>) =
            self.prefix.folders.iter().partition(|folder| layer.folders.contains(folder));
        let mut observer = Observer::new(&self.session.disk, SystemTime::now());
        let mut lacks_all = |folder: &&Folder| folder.holds_any(&layer.names, &mut observer).is_ok_and(|holds| !holds);
        let fits = same.into_iter().eq(&layer.folders) && others.iter().all(&mut lacks_all) && self.can_respell(&layer);
        self.has_met_misfit.fetch_or(!fits, Ordering::Relaxed);
        fits.then(|| Layer { other_folders: observer.finish(), ..layer })
    }

    /// Whether `output` names a header as the layer or one of its makers spelled it, and this compile does not.
    pub(super) fn shows_other_spelling(&self, layer: &Layer, output: &[u8]) -> bool {
        let shows = |path: String| memmem::find(output, path.as_bytes()).is_some();
        let paths = |Alias { alias, spelled }: &Alias| -> Vec<String> {
            layer.headers.iter().filter_map(|path| Some(format!("{spelled}{}", path.strip_prefix(alias)?))).collect()
        };
        let mut paths = self.other_spellings(layer).flat_map(paths).peekable();
        (paths.peek().is_some() && self.paths_in_code(layer) != PathsInCode::None && paths.any(shows))
            || layer.tidied_paths().map(|path| self.prefix.aliases.respell(&path)).any(shows)
    }

    /// The spellings of a new layer that has `read` these headers on top of `base`.
    pub(super) fn spellings_with(&self, base: &Layer, read: &[String]) -> Vec<Alias> {
        let matters = |_: &&Alias| self.paths_in_code(base) != PathsInCode::None;
        let is_used = |it: &&Alias| read.iter().chain(&base.headers).any(|path| path.starts_with(&it.alias));
        let ours = self.prefix.aliases.all.iter().filter(is_used);
        self.other_spellings(base).filter(matters).chain(ours).cloned().collect()
    }

    fn other_spellings<'l>(&self, layer: &'l Layer) -> impl Iterator<Item = &'l Alias> {
        layer.spellings.iter().filter(|alias| !self.prefix.aliases.all.contains(alias))
    }

    fn can_respell(&self, layer: &Layer) -> bool {
        let is_known = |other: &Alias| self.prefix.aliases.all.iter().any(|ours| ours.alias == other.alias);
        // Text cannot be searched for in bitcode, and is escaped in a listing.
        let is_object =
            self.prefix.shared.action == ["-emit-obj"] && self.prefix.shared.flag_like(&["-flto"]).is_none();
        let most = if is_object { PathsInCode::InAssertions } else { PathsInCode::None };
        self.other_spellings(layer).next().is_none()
            || (self.other_spellings(layer).all(is_known) && self.paths_in_code(layer) <= most)
    }

    fn paths_in_code(&self, layer: &Layer) -> PathsInCode {
        let key = Key::new("paths in code").with(layer.top().digest.as_bytes()).finish();
        let preprocess = || {
            let text = KEEP_WRAPPER_ORDER.to_owned() + &self.source_text(0..layer.level);
            let (mut cc1, _) = self.compile_of(&text, words!["-E", "-w"]).ok()?;
            cc1.remove(&["-fmacro-prefix-map="]);
            self.session.trace.span("preprocessing", || run_plain(self.session, &cc1, &mut Report::default())).ok()?;
            let text = files::read(&cc1.output).ok().filter(|_| layer.is_unchanged())?;
            let found = find_paths(&text, &layer.spellings);
            self.store.put(key, &found);
            Some(found)
        };
        // The slot comes before the lock, as some who ask have one already.
        let once = || {
            let _lock = self.store.lock(key);
            self.store.get(key).or_else(preprocess)
        };
        self.store.get(key).or_else(|| self.session.slots.hold(once).ok()?).unwrap_or(PathsInCode::Elsewhere)
    }
}

/// An assertion has one file and one function, so any more of either on its line is another use.
fn find_paths(preprocessed: &[u8], aliases: &[Alias]) -> PathsInCode {
    let aliases: BTreeSet<&str> = aliases.iter().map(|it| it.alias.as_str()).collect();
    let files: Vec<&str> = aliases.into_iter().chain(GIVE_FILE).collect();
    let in_line_of = |at: usize| {
        let start = memchr::memrchr(b'\n', &preprocessed[..at]).map_or(0, |newline| newline + 1);
        let line = preprocessed[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let count = |words: &[&str]| words.iter().map(|word| memmem::find_iter(line, word).count()).sum::<usize>();
        match count(&files).max(count(&GIVE_FUNCTION)) {
            _ if line.starts_with(b"# ") => PathsInCode::None,
            uses if uses <= count(&["_assert_fail"]) => PathsInCode::InAssertions,
            _ => PathsInCode::Elsewhere,
        }
    };
    let uses = files.iter().chain(&GIVE_FUNCTION).flat_map(|word| memmem::find_iter(preprocessed, word));
    uses.map(in_line_of).max().unwrap_or(PathsInCode::None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_in_assertions_are_told_from_others() {
        let aliases = [Alias { alias: "/p/inc/../inc/".to_owned(), spelled: "inc/".to_owned() }];
        let assertion = r#"x ? void(0) : __assert_fail("x", "/p/inc/../inc/a.h", 3, __PRETTY_FUNCTION__);"#;
        for (text, found) in [
            ("# 1 \"/p/inc/../inc/a.h\" 1\nputs(\"/usr/../b.h\");", PathsInCode::None),
            (assertion, PathsInCode::InAssertions),
            (&format!("{assertion} sizeof \"/p/inc/../inc/a.h\""), PathsInCode::Elsewhere),
            ("puts(__PRETTY_FUNCTION__)", PathsInCode::Elsewhere),
            ("f(const char* = __builtin_FILE())", PathsInCode::Elsewhere),
        ] {
            assert_eq!(find_paths(text.as_bytes(), &aliases), found, "{text}");
        }
    }
}
