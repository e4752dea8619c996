//! Precompiles the leading includes of files, once they have been parsed often enough to pay for it.
//!
//! Level 0 of a prefix is the runtime wrapper, and level N adds its first N includes. Each precompiled header is a
//! layer on the deepest one that there was, so files that differ still share their common start.

mod aliases;
mod bitstream;
mod borrow;
mod demand;
mod fit;
mod lighten;
mod names;
mod prefix;
mod vet;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Disk, LargeFile, Manifest, Store};

use self::aliases::Alias;
pub use self::prefix::{Item, Origin, Prefix};
use super::lookups::{self, Folder, Names, SearchPath};
use super::{Edit, flags, run_plain, scan};
use crate::error::Result;
use crate::files::{self, words};
use crate::job::{Cc1, Depfile};
use crate::run::Report;
use crate::session::Session;
use crate::tools::depfile;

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
    pub output: &'a [u8],
}

/// A compile on a layer may have given other bytes than a plain one.
pub struct Misfit {
    pub reason: &'static str,
    /// How many levels are still worth trying for that file.
    pub levels: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Layer {
    pub level: usize,
    /// How many levels there are up to and with that of the layer below.
    levels_below: usize,
    /// The source and the precompiled form of each layer, from level 0 up to this one.
    files: Vec<[LargeFile; 2]>,
    /// All that those read, under their aliases.
    pub headers: Vec<String>,
    /// The warnings that they gave.
    pub stderr: String,
    /// What they looked for, and those of the user's folders that hold any of it.
    pub names: Names,
    folders: Vec<Folder>,
    /// How the makers of the layers spelled the aliases in `headers`.
    spellings: Vec<Alias>,
    #[serde(skip)]
    manifest: Manifest,
    /// That none of `names` is in the other folders of the compile at hand.
    #[serde(skip)]
    other_folders: Manifest,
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
    fn is_unchanged(&self) -> bool {
        self.dependencies().check(&Disk::default()).is_ok()
    }

    /// The precompiled header that a compile names.
    fn top(&self) -> LargeFile {
        self.files[self.files.len() - 1][1]
    }

    fn is_whole(&self, store: &Store) -> bool {
        self.files.iter().flatten().all(|&file| store.has_file(file))
    }
}

pub struct Precompiler<'a> {
    pub session: &'a Session,
    pub store: &'a Store,
    pub prefix: Prefix,
    /// For each level.
    keys: Vec<Digest>,
    /// Whether there are layers for these includes that do not fit this compile's folders.
    has_met_misfit: Cell<bool>,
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
        Ok(Precompiler { session, store, prefix, keys, has_met_misfit: Cell::new(false) })
    }

    /// The best layer that there is, or that is worth making now.
    pub fn layer(&self, edit: Option<Edit>, reasons: &mut Vec<String>) -> Option<Layer> {
        let mut best = self.find_deeper(None);
        self.note_sighting(best.as_ref());
        let is_under_way = best.is_some() && !self.has_met_misfit.get();
        if best.is_none() {
            if !self.is_wrapper_worth_making() {
                reasons.push("no precompiled header, since these includes and flags are new".to_owned());
                return None;
            }
            best = Some(self.find_or_make(0, None, reasons)?);
        }
        // Others may have started meanwhile, and shown what they share with this file.
        let base = best?;
        let wanted = self.level_worth_making(&base, is_under_way, edit);
        wanted.and_then(|level| self.find_or_make(level, Some(&base), reasons)).or(Some(base))
    }

    fn find_or_make(&self, level: usize, base: Option<&Layer>, reasons: &mut Vec<String>) -> Option<Layer> {
        // Whoever comes second waits, and then finds it made.
        let _lock = self.store.lock(self.keys[level]);
        let layer = self.find_deeper(level.checked_sub(1)).map_or_else(|| self.make(level, base, reasons), Ok);
        let give_up = |doubt: &String| {
            reasons.push(format!("did not precompile {}, since {doubt}", describe(level)));
            self.note_failure(base, level);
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

    /// Whether a compile on `layer` has made what it makes without.
    pub fn check_output(&self, layer: &Layer, compiled: &Compiled) -> std::result::Result<(), Misfit> {
        if self.shows_other_spelling(layer, compiled.output) {
            return Err(Misfit { reason: OTHER_PATHS, levels: layer.levels_below });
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

    fn make(&self, level: usize, base: Option<&Layer>, reasons: &mut Vec<String>) -> Doubtful<Layer> {
        let (layer, how) = match level {
            0 if self.can_borrow() => self.borrow_wrapper()?,
            _ => (self.write_and_vet(level, base, SystemTime::now())?, ""),
        };
        self.store.remember(self.keys[level], &layer.manifest, &layer);
        base.inspect(|base| self.note_made(base));
        reasons.push(format!("precompiled {}{how}", describe(level)));
        self.fitted(layer).ok_or("an include folder has changed".to_owned())
    }

    /// Its headers must not have changed since `began`.
    fn write_and_vet(&self, level: usize, base: Option<&Layer>, began: SystemTime) -> Doubtful<Layer> {
        // Instantiating templates ahead changes the order in which they are emitted. A device pass emits none of the
        // host's, and the tool chain's are gone once they have been inlined.
        let shared = &self.prefix.shared;
        let mut instantiates = shared.side.is_device() && flags::optimizes(shared);
        if instantiates && level > 0 {
            instantiates =
                !self.mentions_device_code(&self.survey().into_iter().take(level).flatten().collect::<Vec<_>>());
        }
        let make = || {
            let mut layer = self.write(level, base, instantiates, began)?;
            if instantiates && self.mentions_device_code(&layer.headers) {
                layer = self.write(level, base, false, began)?;
            }
            if self.is_out_of_turn(&layer) || !self.prefix.still_holds() {
                return Err("the first header includes its own includer, or has changed".to_owned());
            }
            self.session.trace.span("checking a layer", || vet::vet(self, &layer, base)).map(|()| layer)
        };
        self.session.slots.hold(make).map_err(|error| error.to_string())?
    }

    /// The text of each of these headers that is not the tool chain's.
    fn own_headers(&self, headers: &[String]) -> impl Iterator<Item = Vec<u8>> {
        let search_path = SearchPath::of(&self.prefix.shared);
        headers.iter().filter(move |path| !search_path.is_tool_chain(path)).filter_map(|path| std::fs::read(path).ok())
    }

    fn mentions_device_code(&self, headers: &[String]) -> bool {
        self.own_headers(headers).any(|text| scan::has_device_code(&text))
    }

    fn write(&self, level: usize, base: Option<&Layer>, instantiates: bool, began: SystemTime) -> Doubtful<Layer> {
        let text = base.map_or(KEEP_WRAPPER_ORDER.to_owned(), |base| self.source_text(base.level..level));
        let mut action = words!["-emit-pch", "-fno-pch-timestamp"];
        action.extend(instantiates.then(|| "-fpch-instantiate-templates".to_owned()));
        let (mut cc1, source) = self.compile_of(&text, action)?;
        let depfile = self.session.temporaries.name("layer", "d");
        cc1.depfile = Some(Depfile { path: depfile.clone(), system_headers: true });
        if let Some(base) = base {
            cc1.remove(&["-include"]);
            cc1.flags.extend(self.flags(base));
        }

        let mut printed = Report::default();
        let result = self.session.trace.span("precompiling", || run_plain(self.session, &cc1, &mut printed));
        if result.is_err() || printed.stderr.contains("in instantiation of") {
            return Err("its headers have errors, or warnings in templates".to_owned());
        }
        let mut layer = base.cloned().unwrap_or_default();
        let read = depfile::read(self.session, &depfile).map_err(|error| error.to_string())?;
        layer.spellings = self.spellings_with(&layer, &read);
        let known: FxHashSet<String> = layer.headers.iter().cloned().chain(layer.tidied_paths()).collect();
        let store = files::text(self.store.folder());
        let new: Vec<&String> =
            read.iter().filter(|path| !known.contains(*path) && !path.starts_with(&store)).collect();
        // A header of a lower layer may have been included again, through a folder that its maker lacked.
        layer.names.extend(SearchPath::of(&cc1).names_of(&layer.headers).map(str::to_owned));
        let watched = |names: &Names| {
            let holds_any = |folder: &&Folder| names.iter().any(|name| folder.holds(name));
            layer.folders = self.prefix.folders.iter().filter(holds_any).cloned().collect();
            let mut watched = self.prefix.general.clone();
            watched.flags.extend(layer.folders.iter().flat_map(|folder| words![folder.flag, folder.path]));
            SearchPath::of(&watched)
        };
        let manifest = lookups::observe_along(self.session, &cc1, &new, began, &mut layer.names, watched)?;

        lighten::lighten(&cc1.output).map_err(|error| error.to_string())?;
        layer.files.push([source, self.store.take_large_file(cc1.output.as_ref()).ok_or(UNWRITABLE)?]);
        layer.manifest.absorb(manifest);
        layer.headers.extend(new.into_iter().cloned());
        layer.stderr += &printed.stderr;
        Ok(Layer { level, levels_below: base.map_or(0, |base| base.level + 1), ..layer })
    }
}

pub fn describe(level: usize) -> String {
    match level {
        0 => "the runtime wrapper".to_owned(),
        1 => "1 leading include".to_owned(),
        _ => format!("{level} leading includes"),
    }
}
