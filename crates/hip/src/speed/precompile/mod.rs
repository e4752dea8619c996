//! Precompiles the leading includes of files, once they have been parsed often enough to pay for it.
//!
//! Level 0 of a prefix is the runtime wrapper, and level N adds its first N includes. Each precompiled header is a
//! layer on the deepest one that can bear it, so files that differ still share their common start.

mod aliases;
mod ast_file;
mod borrow;
mod demand;
mod fit;
mod header;
mod layer;
mod make;
mod names;
mod prefix;
mod vet;

use std::sync::atomic::{AtomicBool, Ordering};

use spirefly_jobs::cache::{Digest, LargeFile, Manifest, Store};

pub use self::layer::Layer;
pub use self::prefix::{Item, Origin, Prefix};
use super::Edit;
use crate::error::Result;
use crate::files::{self, words};
use crate::job::Cc1;
use crate::session::Session;

/// A value, or the reason to do without.
type Doubtful<T> = std::result::Result<T, String>;

const OTHER_PATHS: &str = "one spelled a header's path in another way";
const UNWRITABLE: &str = "the cache cannot be written";

/// Clang hands a precompiled header's `extern "C"` definitions to code generation in alphabetical order, unless later
/// declarations hide them. These two keep the order that they have in the wrapper that way.
const KEEP_WRAPPER_ORDER: &str = "#ifdef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
extern \"C\" __attribute__((device)) void __cxa_pure_virtual(void);
extern \"C\" __attribute__((device)) void __cxa_deleted_virtual(void);
#endif
";

/// A compile that has ended.
pub struct Compiled<'a> {
    pub cc1: &'a Cc1,
    /// The source, as it was read.
    pub text: &'a [u8],
    pub headers: &'a [String],
    pub manifest: Option<&'a Manifest>,
    pub output: &'a [u8],
}

/// A compile on a layer may have given other bytes than a plain one.
pub struct Misfit {
    pub reason: &'static str,
    /// How many levels are still worth trying for that file, if this has shown it.
    pub levels: Option<usize>,
}

pub struct Precompiler<'a> {
    pub session: &'a Session,
    pub store: &'a Store,
    pub prefix: Prefix,
    /// For each level.
    keys: Vec<Digest>,
    /// Whether there are layers for these includes that do not fit this compile's folders.
    has_met_misfit: AtomicBool,
}

impl<'a> Precompiler<'a> {
    /// It uses at most `levels` levels, and at least one.
    pub fn new(session: &'a Session, store: &'a Store, prefix: Prefix, levels: usize) -> Result<Self> {
        let mut key = session.llvm()?.key("layer", &prefix.shared.clang).with_all(&prefix.general.flags);
        let mut keys = vec![key.finish()];
        for item in &prefix.items {
            // Only a hint, which keeps the headers of one name in different targets apart.
            let holder = prefix.folders.iter().find(|folder| folder.holds(item.name()));
            key = key
                .with(&item.spelling)
                .with(holder.map_or("", |folder| &folder.path))
                .with([u8::from(item.origin == Origin::Flag)]);
            keys.push(key.finish());
            // Its own layer is shared with the files that include it themselves, but no deeper one.
            if matches!(item.origin, Origin::InNext(_)) {
                key = key.with("in the next");
            }
        }
        keys.truncate(levels);
        Ok(Precompiler { session, store, prefix, keys, has_met_misfit: AtomicBool::new(false) })
    }

    /// This counts as a compile with the prefix.
    pub fn deepest_layer(&self) -> Option<Layer> {
        let best = self.find_deeper(None);
        self.note_sighting(best.as_ref());
        best
    }

    /// Makes the layers on `best` that are worth it, and gives the top one.
    pub fn deepen(&self, best: Option<Layer>, edit: Option<Edit>, reasons: &mut Vec<String>) -> Option<Layer> {
        let is_under_way = best.is_some() && !self.has_met_misfit();
        if best.is_none() && !self.is_wrapper_worth_making() {
            reasons.push("no precompiled header, since these includes and flags are new".to_owned());
            return None;
        }
        let base = best.or_else(|| self.find_or_make(0, None, reasons))?;
        // Others may have started meanwhile, and shown what they share with this file.
        let levels = match edit {
            Some(Edit::SourceAgain) => self.levels_for_next_edits(&base),
            _ => Vec::from_iter(self.level_worth_sharing(&base, is_under_way, edit)),
        };
        let add = |base: Layer, level| self.find_or_make(level, Some(&base), reasons).unwrap_or(base);
        Some(levels.into_iter().fold(base, add))
    }

    fn has_met_misfit(&self) -> bool {
        self.has_met_misfit.load(Ordering::Relaxed)
    }

    fn find_or_make(&self, level: usize, base: Option<&Layer>, reasons: &mut Vec<String>) -> Option<Layer> {
        // Whoever comes second waits, and then finds it made.
        let _lock = self.store.lock(self.keys[level]);
        let layer = self.find_deeper(level.checked_sub(1)).map_or_else(|| self.make(level, base, reasons), Ok);
        let give_up = |doubt: &String| {
            reasons.push(format!("did not precompile {}, since {doubt}", describe(level)));
            if !spirefly_jobs::is_stopping() {
                self.note_failure(base, level);
            }
        };
        layer.inspect_err(give_up).ok()
    }

    /// The deepest layer that there is, if that is above `level`.
    fn find_deeper(&self, level: Option<usize>) -> Option<Layer> {
        (level.map_or(0, |level| level + 1)..self.keys.len()).rev().find_map(|level| self.find(level))
    }

    fn find(&self, level: usize) -> Option<Layer> {
        let mut found = self.store.look_up_all::<Layer>(self.keys[level], &self.session.disk);
        found.find_map(|(manifest, layer)| self.usable(Layer { manifest, ..layer }))
    }

    fn usable(&self, layer: Layer) -> Option<Layer> {
        (layer.is_whole(self.store) && !self.is_out_of_turn(&layer)).then(|| self.fitted(layer))?
    }

    /// Whether a compile has made what it makes without `layer`. A plain one shows what later ones must make.
    pub fn check_output(&self, layer: Option<&Layer>, compiled: &Compiled) -> std::result::Result<(), Misfit> {
        let Some(layer) = layer else {
            self.note_plain_names(compiled);
            return Ok(());
        };
        if self.shows_other_spelling(layer, compiled.output) {
            return Err(Misfit { reason: OTHER_PATHS, levels: Some(layer.levels_below) });
        }
        self.check_names(layer, compiled)
    }

    /// Whether a header that was read ahead includes the one that includes it, so that their order matters.
    fn is_out_of_turn(&self, layer: &Layer) -> bool {
        self.prefix.read_ahead().filter(|_| layer.level == 1).is_some_and(|[_, outer]| {
            let is_outer = |path: &String| files::canonical(path) == files::canonical(outer.name());
            layer.headers.iter().filter(|path| files::name(path) == files::name(outer.name())).any(is_outer)
        })
    }

    fn path(&self, file: LargeFile) -> String {
        files::text(self.store.path(file.digest))
    }

    /// The paths of the layers' sources. Line N of each is the Nth include.
    pub fn sources(&self, layer: &Layer) -> Vec<String> {
        layer.files.iter().map(|files| self.path(files[0])).collect()
    }

    /// The flags that load a layer.
    pub fn flags(&self, layer: &Layer) -> Vec<String> {
        words!["-include-pch", self.path(layer.top())]
    }

    /// A compile of a file of the store that holds `text`, with the flags that all users of the prefix share.
    fn compile_of(&self, text: &str, action: Vec<String>) -> Doubtful<(Cc1, LargeFile)> {
        let source = self.store.put_large_file(text.as_bytes()).ok_or(UNWRITABLE)?;
        let mut cc1 = self.prefix.shared.clone();
        (cc1.source, cc1.action) = (self.path(source), action);
        cc1.output = self.session.temporaries.name("layer", "out");
        cc1.flags.extend(self.prefix.aliases.flags());
        Ok((cc1, source))
    }

    fn source_text(&self, levels: std::ops::Range<usize>) -> String {
        let line = |Item { spelling, origin, .. }: &Item| match origin {
            Origin::InNext(_) if levels.len() > 1 => "\n".to_owned(),
            _ => format!("#include {spelling}\n"),
        };
        "\n".repeat(levels.start) + &self.prefix.items[levels.clone()].iter().map(line).collect::<String>()
    }
}

pub fn describe(level: usize) -> String {
    match level {
        0 => "the runtime wrapper".to_owned(),
        1 => "1 leading include".to_owned(),
        _ => format!("{level} leading includes"),
    }
}
