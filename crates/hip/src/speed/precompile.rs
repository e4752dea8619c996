//! Precompiles the leading includes of files, once they have been parsed often enough to pay for it.
//!
//! Level 0 of a prefix is the runtime wrapper, and level N adds its first N includes. Each precompiled header is a
//! layer on the deepest one that there was, so files that differ still share their common start.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key, LargeFile, Manifest, Store};

use super::prefix::{Item, Origin, Prefix};
use super::{flags, lookups, run_plain, scan, vet};
use crate::error::Result;
use crate::files::{self, words};
use crate::job::{Cc1, Depfile};
use crate::run::Report;
use crate::session::Session;
use crate::tools::depfile;

/// Writing and checking a layer takes about as long as parsing this many bytes of headers.
const LAYER_COST: i64 = 1 << 20;
/// How much more parsing it takes before a layer that failed is tried again.
const PENALTY: i64 = 64 * LAYER_COST;
const MOST_SIGHTINGS: usize = 1024;

/// Clang hands a precompiled header's `extern "C"` definitions to code generation in alphabetical order, unless later
/// declarations hide them. These two keep the order that they have in the wrapper that way.
const KEEP_WRAPPER_ORDER: &str = "#ifdef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
extern \"C\" __attribute__((device)) void __cxa_pure_virtual(void);
extern \"C\" __attribute__((device)) void __cxa_deleted_virtual(void);
#endif
";

#[derive(Clone, Serialize, Deserialize)]
pub struct Layer {
    pub level: usize,
    /// The source and the precompiled form of each layer, from level 0 up to this one.
    files: Vec<[LargeFile; 2]>,
    /// All that those read, under their aliases.
    pub headers: Vec<String>,
    /// The warnings that they gave.
    pub stderr: String,
    #[serde(skip)]
    pub manifest: Manifest,
}

/// For a level over a base, the bytes that compiles have parsed and would not have with a layer there.
/// It is zero while the first of them still runs.
type Sightings = Vec<(Digest, i64)>;

pub struct Precompiler<'a> {
    pub session: &'a Session,
    pub store: &'a Store,
    pub prefix: Prefix,
    /// For each level.
    keys: Vec<Digest>,
}

impl<'a> Precompiler<'a> {
    pub fn new(session: &'a Session, store: &'a Store, prefix: Prefix) -> Result<Self> {
        let mut key = session.llvm()?.key("layer", &prefix.shared.clang).with_all(&prefix.identity);
        let mut keys = vec![key.finish()];
        for item in &prefix.items {
            key = key
                .with(&item.spelling)
                .with(prefix.aliases.respell(&item.spelling))
                .with([u8::from(item.origin == Origin::Flag)]);
            keys.push(key.finish());
            // Its own layer is shared with the files that include it themselves, but no deeper one.
            if matches!(item.origin, Origin::InNext(_)) {
                key = key.with("in the next");
            }
        }
        Ok(Precompiler { session, store, prefix, keys })
    }

    /// The best layer that there is, or that is worth making now.
    pub fn layer(&self, reasons: &mut Vec<String>) -> Option<Layer> {
        let mut best = (0..self.keys.len()).rev().find_map(|level| self.find(level));
        let Some(wanted) = self.level_worth_making(best.as_ref()) else {
            reasons.extend(
                best.is_none().then(|| "no precompiled header, since these includes and flags are new".to_owned()),
            );
            return best;
        };
        for level in [0, wanted] {
            if best.as_ref().is_some_and(|best| best.level >= level) {
                continue;
            }
            // Whoever comes second waits, and then finds it made.
            let _lock = self.store.lock(self.keys[level]);
            match self.find(level).map_or_else(|| self.make(level, best.as_ref(), reasons), Ok) {
                Ok(layer) => best = Some(layer),
                Err(doubt) => {
                    reasons.push(format!("did not precompile {}, since {doubt}", describe(level)));
                    let deeper = level..self.keys.len();
                    self.update_sightings(
                        best.as_ref(),
                        |level, parsed| if deeper.contains(&level) { Some(-PENALTY) } else { parsed },
                    );
                    break;
                }
            }
        }
        best
    }

    fn find(&self, level: usize) -> Option<Layer> {
        let (manifest, layer) = self.store.look_up::<Layer>(self.keys[level], &self.session.disk).ok()?;
        let is_whole = layer.files.iter().flatten().all(|&file| self.store.has_file(file));
        (is_whole && !self.is_out_of_turn(&layer)).then_some(Layer { manifest, ..layer })
    }

    /// Whether a header that was read ahead includes the one that includes it, so that their order matters.
    fn is_out_of_turn(&self, layer: &Layer) -> bool {
        self.prefix.read_ahead().filter(|_| layer.level == 1).is_some_and(|[_, outer]| {
            let is_outer = |path: &String| files::canonical(path) == files::canonical(outer.name());
            layer.headers.iter().filter(|path| files::name(path) == files::name(outer.name())).any(is_outer)
        })
    }

    /// Calls `update` for each level above `base`, with its count if it has been seen before.
    fn update_sightings(&self, base: Option<&Layer>, mut update: impl FnMut(usize, Option<i64>) -> Option<i64>) {
        let key = Key::new("sightings").with(self.keys[0].as_bytes()).finish();
        let _lock = self.store.lock(key);
        let mut sightings: Sightings = self.store.get(key).unwrap_or_default();
        for level in base.map_or(0, |base| base.level + 1)..self.keys.len() {
            let name = Key::new("sighting")
                .with(self.keys[level].as_bytes())
                .with(base.map_or(0, |it| it.level).to_le_bytes())
                .finish();
            let before = sightings.iter().position(|row| row.0 == name).map(|index| sightings.remove(index).1);
            sightings.extend(update(level, before).map(|parsed| (name, parsed)));
        }
        self.store.put(key, &&sightings[sightings.len().saturating_sub(MOST_SIGHTINGS)..]);
    }

    /// Of the levels that would have saved nearly the most, the shallowest, as more files will share it.
    fn level_worth_making(&self, base: Option<&Layer>) -> Option<usize> {
        let mut seen = Vec::new();
        self.update_sightings(base, |level, parsed| {
            seen.extend(parsed.map(|parsed| (level, parsed)));
            parsed.or(Some(0))
        });
        let above_wrapper = || seen.iter().filter(|row| row.0 > 0);
        let most = above_wrapper().map(|row| row.1).max().unwrap_or(0);
        let paying = above_wrapper().find(|&&(_, parsed)| parsed >= LAYER_COST.max(most - most / 8));
        // At the start of a parallel build nothing has been measured yet, and the first include is rarely small.
        let first_steps =
            seen.iter().rfind(|&&(level, parsed)| (level == 1 && parsed == 0) || (level == 0 && parsed >= 0));
        paying.or(first_steps).map(|row| row.0)
    }

    /// Counts what a compile on `base` has parsed: `headers` are those that it read itself, in order.
    pub fn note_parsed(&self, base: Option<&Layer>, headers: &[&String]) {
        let (mut starts, mut nested) = (Vec::new(), Vec::new());
        for (index, item) in self.prefix.items.iter().enumerate().skip(base.map_or(0, |base| base.level)) {
            let name = self.prefix.aliases.respell_path(item.name());
            let is_it =
                |path: &&&String| ***path == name || path.strip_suffix(&name).is_some_and(|it| it.ends_with('/'));
            let from = starts.last().map_or(0, |&(_, start)| start + 1);
            // One that an earlier include brought in marks no boundary.
            if let Some(at) = headers[from..].iter().position(|path| is_it(&path)).filter(|_| !nested.contains(&name)) {
                let mentions = scan::scan(&std::fs::read(headers[from + at]).unwrap_or_default());
                nested.extend([mentions.quoted, mentions.angled].concat());
                starts.push((index + 1, from + at));
            }
        }
        let sizes: Vec<i64> =
            headers.iter().map(|path| std::fs::metadata(path).map_or(0, |it| it.len() as i64)).collect();
        let first = starts.first().map_or(sizes.len(), |start| start.1);
        self.update_sightings(base, |level, parsed| {
            let end = starts.iter().find(|start| start.0 > level).map_or(sizes.len(), |start| start.1);
            let bytes: i64 = if level == 0 { &sizes[..first] } else { &sizes[first..end] }.iter().sum();
            Some(parsed.unwrap_or(0) + bytes.max(1))
        });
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
        words!["-include-pch", self.path(layer.files[layer.files.len() - 1][1])]
    }

    /// A compile of a file of the store that holds `text`, with the flags that all users of the prefix share.
    pub fn compile_of(&self, text: &str, action: Vec<String>) -> std::result::Result<(Cc1, LargeFile), String> {
        let source = self.store.put_large_file(text.as_bytes()).ok_or("the cache cannot be written")?;
        let mut cc1 = self.prefix.shared.clone();
        (cc1.source, cc1.action) = (self.path(source), action);
        cc1.output = self.session.temporaries.name("layer", "out");
        cc1.flags.extend(self.prefix.aliases.flags());
        Ok((cc1, source))
    }

    pub fn source_text(&self, levels: std::ops::Range<usize>) -> String {
        let line = |Item { spelling, origin, .. }: &Item| match origin {
            Origin::InNext(_) if levels.len() > 1 => "\n".to_owned(),
            _ => format!("#include {spelling}\n"),
        };
        "\n".repeat(levels.start) + &self.prefix.items[levels.clone()].iter().map(line).collect::<String>()
    }

    fn make(
        &self,
        level: usize,
        base: Option<&Layer>,
        reasons: &mut Vec<String>,
    ) -> std::result::Result<Layer, String> {
        // Instantiating templates ahead changes the order in which their callees are emitted. That is harmless on the
        // host, and gone once device functions have been inlined, unless the templates are kernels.
        let shared = &self.prefix.shared;
        let instantiates = !shared.side.is_device() || flags::optimizes(shared);
        let mut layer = self.write(level, base, instantiates && !self.mentions_kernels(base))?;
        if instantiates && !self.mentions_kernels(base) && self.mentions_kernels(Some(&layer)) {
            layer = self.write(level, base, false)?;
        }
        if self.is_out_of_turn(&layer) || !self.prefix.still_holds() {
            return Err("the first header includes its own includer, or has changed".to_owned());
        }
        self.session.trace.span("checking a layer", || vet::vet(self, &layer))?;
        self.store.remember(self.keys[level], &layer.manifest, &layer);
        reasons.push(format!("precompiled {}", describe(level)));
        Ok(layer)
    }

    /// The text of each header of a layer that is not the tool chain's.
    pub fn own_headers(&self, layer: &Layer) -> impl Iterator<Item = Vec<u8>> {
        let search_path = lookups::SearchPath::of(&self.prefix.shared);
        layer
            .headers
            .iter()
            .filter(move |path| !search_path.is_tool_chain(path))
            .filter_map(|path| std::fs::read(path).ok())
    }

    fn mentions_kernels(&self, layer: Option<&Layer>) -> bool {
        layer.is_some_and(|layer| {
            self.own_headers(layer).any(|text| scan::has_kernels(&text) || scan::has_device_variables(&text))
        })
    }

    fn write(&self, level: usize, base: Option<&Layer>, instantiates: bool) -> std::result::Result<Layer, String> {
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

        let (began, mut printed) = (SystemTime::now(), Report::default());
        let result = self.session.trace.span("precompiling", || run_plain(self.session, &cc1, &mut printed));
        if result.is_err() || printed.stderr.contains("in instantiation of") {
            return Err("its headers have errors, or warnings in templates".to_owned());
        }
        let mut layer = base.cloned().unwrap_or_else(|| Layer {
            level,
            files: Vec::new(),
            headers: Vec::new(),
            stderr: String::new(),
            manifest: Manifest::default(),
        });
        let read = depfile::read(&depfile).map_err(|error| error.to_string())?;
        let (known, store) =
            (layer.headers.iter().collect::<rustc_hash::FxHashSet<_>>(), files::text(self.store.folder()));
        let new: Vec<&String> = read.iter().filter(|path| !known.contains(path) && !path.starts_with(&store)).collect();
        let manifest = lookups::observe(self.session, &cc1, &new, began)?;

        let bytes = files::read(&cc1.output).map_err(|error| error.to_string())?;
        layer.files.push([source, self.store.put_large_file(&bytes).ok_or("the cache cannot be written")?]);
        layer.manifest.absorb(manifest);
        layer.headers.extend(new.into_iter().cloned().collect::<Vec<_>>());
        layer.stderr += &printed.stderr;
        Ok(Layer { level, ..layer })
    }
}

pub fn describe(level: usize) -> String {
    match level {
        0 => "the runtime wrapper".to_owned(),
        1 => "1 leading include".to_owned(),
        _ => format!("{level} leading includes"),
    }
}
