//! Has clang write a layer, and records what that read.

use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::header::Header;
use super::layer::Bears;
use super::{Doubtful, KEEP_WRAPPER_ORDER, Layer, Precompiler, UNWRITABLE, ast_file, describe, vet};
use crate::files::{self, words};
use crate::job::Depfile;
use crate::run::Report;
use crate::speed::search_path::{Folder, Names, SearchPath};
use crate::speed::{flags, lookups, run_plain, scan};
use crate::tools::depfile;

impl Precompiler<'_> {
    pub(super) fn make(&self, level: usize, base: Option<&Layer>, reasons: &mut Vec<String>) -> Doubtful<Layer> {
        let (layer, how) = match level {
            0 if self.can_borrow() => self.borrow_wrapper()?,
            _ => (self.write_above(level, base)?, ""),
        };
        self.store.remember(self.keys[level], &layer.manifest, &layer);
        base.inspect(|base| self.note_made(base));
        reasons.push(format!("precompiled {}{how}", describe(level)));
        self.fitted(layer).ok_or("an include folder has changed".to_owned())
    }

    /// On `base` if that can bear it, and otherwise on the deepest layer that bears any.
    fn write_above(&self, level: usize, base: Option<&Layer>) -> Doubtful<Layer> {
        let write = |below| self.write_and_vet(level, below, SystemTime::now());
        let Some(base) = base else { return write(None) };
        let layer = match base.bears {
            Bears::Any => Some(write(Some(base))?),
            // The survey is of another pass, perhaps, so it can only rule this out.
            Bears::Checked if self.can_divide(&self.surveyed(level)) => {
                Some(write(Some(base))?).filter(|layer| self.can_divide(&layer.headers))
            }
            _ => None,
        };
        let anew = || {
            let foundation =
                (0..base.level).rev().filter_map(|level| self.find(level)).find(|it| it.bears == Bears::Any);
            self.write_and_vet(level, Some(&foundation.ok_or("the layer below is gone")?), SystemTime::now())
        };
        Ok(Layer { levels_below: base.level + 1, ..layer.map_or_else(anew, Ok)? })
    }

    fn surveyed(&self, level: usize) -> Vec<String> {
        self.survey().into_iter().take(level).flatten().collect()
    }

    fn can_divide(&self, headers: &[String]) -> bool {
        !self.projects_headers(headers).any(|text| Header::new(&text).must_not_be_divided())
    }

    /// The text of each that is neither the tool chain's nor a C header of the system.
    fn projects_headers(&self, headers: &[impl AsRef<str>]) -> impl Iterator<Item = Vec<u8>> {
        let search_path = SearchPath::of(&self.prefix.shared);
        headers.iter().map(AsRef::as_ref).filter_map(move |path| {
            let text = (!search_path.is_tool_chain(path)).then(|| std::fs::read(path).unwrap_or_default())?;
            Some(text).filter(|text| !(search_path.is_system(path) && scan::is_c(text)))
        })
    }

    /// For a layer above the wrapper with these new headers. A function that is instantiated above it would keep the
    /// parameters and the line of its declaration, and not get those of its definition.
    fn bears(&self, headers: &[&String], is_instantiated: bool) -> Bears {
        let has_debug_info = flags::has_debug_info(&self.prefix.shared);
        let of_header = |text: Vec<u8>| match memchr::memmem::find(&text, b"__restrict") {
            None if is_instantiated && !has_debug_info => Bears::Checked,
            _ => Bears::None,
        };
        self.projects_headers(headers).map(of_header).max().unwrap_or_default()
    }

    /// Its headers must not have changed since `began`.
    pub(super) fn write_and_vet(&self, level: usize, base: Option<&Layer>, began: SystemTime) -> Doubtful<Layer> {
        let mut instantiates = self.may_instantiate();
        if instantiates && level > 0 {
            instantiates = !self.mentions_device_code(&self.surveyed(level));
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
    pub(super) fn own_headers(&self, headers: &[String]) -> impl Iterator<Item = Vec<u8>> {
        let search_path = SearchPath::of(&self.prefix.shared);
        headers.iter().filter(move |path| !search_path.is_tool_chain(path)).filter_map(|path| std::fs::read(path).ok())
    }

    /// Instantiating templates ahead changes the order in which they are emitted. A device pass emits none of the
    /// host's, and the tool chain's are gone once they have been inlined.
    pub(super) fn may_instantiate(&self) -> bool {
        self.prefix.shared.side.is_device() && flags::optimizes(&self.prefix.shared)
    }

    pub(super) fn mentions_device_code(&self, headers: &[String]) -> bool {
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

        ast_file::mend(&cc1.output)?;
        if level > 0 {
            layer.bears = layer.bears.max(self.bears(&new, instantiates));
        }
        layer.files.push([source, self.store.take_large_file(cc1.output.as_ref()).ok_or(UNWRITABLE)?]);
        layer.manifest.absorb(manifest);
        layer.headers.extend(new.into_iter().cloned());
        layer.stderr += &printed.stderr;
        Ok(Layer { level, ..layer })
    }
}
