//! One run of the compiler on a source, on a precompiled header if it can be, with a record of what it read.

use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::{Manifest, Store};

use super::history::History;
use super::precompile::{self, Compiled, Item, Layer, Misfit, Origin, Precompiler, Prefix};
use super::search_path::SearchPath;
use super::{Edit, flags, lookups, run_plain};
use crate::error::Result;
use crate::files::{self, words};
use crate::job::{Cc1, Depfile};
use crate::run::{Report, messages};
use crate::session::{Session, SpeedUp};
use crate::tools::depfile;

pub struct FrontEnd {
    pub stderr: String,
    pub is_on_layer: bool,
    /// The source and every header, the system's too.
    pub headers: Vec<String>,
    /// Or why the result must not be remembered.
    pub manifest: std::result::Result<Manifest, String>,
}

/// How a source starts, and how much of that is precompiled.
#[derive(Clone)]
pub struct Start<'a> {
    session: &'a Session,
    text: Vec<u8>,
    precompiler: Option<Arc<Precompiler<'a>>>,
    layer: Option<Layer>,
}

impl<'a> Start<'a> {
    /// On the deepest layer that there is.
    pub fn of(session: &'a Session, store: &'a Store, cc1: &Cc1, report: &mut Report) -> Result<Self> {
        let text = files::read(&cc1.source)?;
        let levels = History::of(store, cc1).most_levels.unwrap_or(usize::MAX);
        let prefix = match flags::against_precompiling(cc1) {
            _ if !session.allows(SpeedUp::Precompile) => Err("precompiling is off".to_owned()),
            Some(flag) => Err(format!("of {flag}")),
            None if levels == 0 => Err("one may have changed this file's output before".to_owned()),
            None => Prefix::of(cc1, &text).map_err(str::to_owned),
        };
        let prefix = prefix.inspect_err(|why| report.reasons.push(format!("no precompiled header, since {why}")));
        let precompiler = prefix.ok().map(|prefix| Precompiler::new(session, store, prefix, levels)).transpose()?;
        let layer = precompiler.as_ref().and_then(Precompiler::deepest_layer);
        Ok(Start { session, text, precompiler: precompiler.map(Arc::new), layer })
    }

    /// The source, as it was when this began.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn is_current(&self, cc1: &Cc1) -> bool {
        files::has_content(&cc1.source, &self.text)
    }

    /// Whether another text has the same leading includes, so that the layer suits it too.
    pub fn serves(&self, other: &[u8]) -> bool {
        let last = self.precompiler.as_ref().and_then(|precompiler| precompiler.prefix.items.last());
        other.starts_with(&self.text[..last.map_or(0, |item| item.end)])
    }

    /// Makes the layers that are worth it, or waits for another job that does.
    pub fn deepen(&mut self, edit: Option<Edit>, reasons: &mut Vec<String>) {
        if let Some(precompiler) = &self.precompiler {
            self.layer = precompiler.deepen(self.layer.take(), edit, reasons);
        }
    }

    /// Whether the output of a compile on the layer is what it would be without.
    pub fn check_output(&self, cc1: &Cc1, front_end: &FrontEnd, output: &[u8]) -> std::result::Result<(), Misfit> {
        let Some(precompiler) = &self.precompiler else { return Ok(()) };
        let (headers, manifest) = (&front_end.headers, front_end.manifest.as_ref().ok());
        let layer = self.layer.as_ref().filter(|_| front_end.is_on_layer);
        precompiler.check_output(layer, &Compiled { cc1, text: &self.text, headers, manifest, output })
    }

    /// For a layer that fails that check. Later compiles of this file stay below it.
    pub fn without_layer(self, store: &Store, cc1: &Cc1, misfit: Misfit, report: &mut Report) -> Self {
        History::update(store, cc1, |history| history.most_levels = misfit.levels.or(history.most_levels));
        report.reasons.push(format!("ran again with no precompiled header, since {}", misfit.reason));
        Start { layer: None, ..self }
    }

    /// Only the messages of a failure go to `report`, and they are always the plain compile's.
    pub fn run(&self, cc1: &Cc1, report: &mut Report) -> Result<FrontEnd> {
        let Start { session, text, precompiler, layer } = self;
        let depfile = session.temporaries.name("headers", "d");
        let cc1 = &Cc1 { depfile: Some(Depfile { path: depfile.clone(), system_headers: true }), ..cc1.clone() };
        if let (Some(precompiler), Some(layer)) = (precompiler, layer) {
            match FrontEnd::run_on_layer(precompiler, layer, cc1, &depfile, text) {
                Ok(front_end) => {
                    report.reasons.push(format!("used a precompiled header of {}", precompile::describe(layer.level)));
                    return Ok(front_end);
                }
                Err(doubt) => report.reasons.push(format!("ran again with no precompiled header, since {doubt}")),
            }
        }

        let (began, mut printed) = (SystemTime::now(), Report::default());
        run_plain(session, cc1, &mut printed).inspect_err(|_| report.stderr += &printed.stderr)?;
        let headers = depfile::read(session, &depfile)?;
        let read: Vec<&String> = headers.iter().collect();
        precompiler.as_ref().filter(|_| layer.is_none()).inspect(|precompiler| precompiler.note_parsed(None, &read));
        let manifest = session.trace.span("observing", || lookups::observe(session, cc1, &read, began));
        Ok(FrontEnd { stderr: printed.stderr, is_on_layer: false, manifest, headers })
    }
}

impl FrontEnd {
    /// `text` is the source as it was when its prefix was read.
    fn run_on_layer(
        precompiler: &Precompiler,
        layer: &Layer,
        cc1: &Cc1,
        depfile: &str,
        text: &[u8],
    ) -> std::result::Result<FrontEnd, &'static str> {
        let (session, Prefix { items, aliases, .. }) = (precompiler.session, &precompiler.prefix);
        let mut on_layer = cc1.clone();
        on_layer.remove(&["-include"]);
        let covered = items[..layer.level].iter().filter(|item| item.origin == Origin::Flag).count();
        let forced = cc1.values("-include").skip(precompiler.prefix.shared.values("-include").count() + covered);
        on_layer.flags.extend(forced.flat_map(|name| words!["-include", name]));
        on_layer.flags.extend([precompiler.flags(layer), aliases.flags()].concat());
        // A failure's messages are not used, and this spares it the instantiation of templates.
        on_layer.flags.push("-Wfatal-errors".to_owned());
        let skipped = items[..layer.level].last().map_or(0, |item| item.end);
        on_layer.flags.extend((skipped > 0).then(|| format!("-preamble-bytes={skipped},1")));

        let (began, mut printed) = (SystemTime::now(), Report::default());
        run_plain(session, &on_layer, &mut printed).map_err(|_| "it failed on one")?;
        if !files::has_content(&cc1.source, text) || !precompiler.prefix.still_holds() {
            return Err("the source changed meanwhile");
        }
        let stderr =
            as_if_plain(precompiler, layer, &cc1.source, &printed.stderr).ok_or("its messages would differ")?;

        let store = files::text(precompiler.store.folder());
        let read = depfile::read(session, depfile).map_err(|_| "it left no depfile")?;
        let inherited: Vec<String> = layer.headers.iter().map(|path| aliases.respell_path(path)).collect();
        let tidied: Vec<String> = layer.tidied_paths().collect();
        let known: FxHashSet<&String> = layer.headers.iter().chain(&inherited).chain(&tidied).collect();
        let source = aliases.respell_path(&cc1.source);
        let own = read.iter().filter(|path| !known.contains(path) && !path.starts_with(&store) && **path != source);
        let own: Vec<&String> = own.collect();
        precompiler.note_parsed(Some(layer), &own);

        // The layer's headers may have been included again. Its own look-ups cover that, but for names that are new.
        let (observed, search_path) = ([vec![&source], own.clone()].concat(), SearchPath::of(cc1));
        let names = search_path.names_of(&inherited).filter(|name| !layer.names.contains(*name));
        let mut names = names.map(str::to_owned).collect();
        let observe = || lookups::observe_along(session, cc1, &observed, began, &mut names, |_| search_path);
        let manifest = session.trace.span("observing", observe).map(|mut manifest| {
            let mut inherited = layer.dependencies();
            inherited.respell(|path| aliases.respell_path(path));
            manifest.absorb(inherited);
            manifest
        });
        let mut headers: Vec<String> = std::iter::once(&source).chain(&inherited).chain(own).cloned().collect();
        let place = |item: &Item| headers.iter().position(|path| *path == aliases.respell_path(item.name()));
        if let Some([Some(inner), Some(outer)]) = precompiler.prefix.read_ahead().map(|items| items.map(place)) {
            headers[inner..=outer.max(inner)].rotate_right(1);
        }
        Ok(FrontEnd { stderr, is_on_layer: true, headers, manifest })
    }
}

/// Clang may show a layer as included from the first line of whatever loaded it.
fn without_imports(text: &str, layer_sources: &[String]) -> String {
    let names_layer =
        |line: &&str| messages::is_in_include_stack(line) && layer_sources.iter().any(|source| line.contains(source));
    let lines = || text.split_inclusive('\n');
    let is_import = |(line, next): &(&str, &str)| messages::is_in_include_stack(line) && names_layer(next);
    lines().zip(lines().skip(1).chain([""])).filter(|pair| !is_import(pair)).map(|(line, _)| line).collect()
}

/// The layers' warnings and the compile's own, with the source's name where a layer's stands, under one summary.
fn as_if_plain(precompiler: &Precompiler, layer: &Layer, source: &str, own: &str) -> Option<String> {
    if layer.tidied_paths().any(|path| own.contains(&path) || layer.stderr.contains(&path)) {
        return None;
    }
    let sources = precompiler.sources(layer);
    let mut text = without_imports(&precompiler.prefix.aliases.respell(&(layer.stderr.clone() + own)), &sources);
    for layer_source in sources {
        let (items, aliases) = (&precompiler.prefix.items, &precompiler.prefix.aliases);
        for (index, item) in items.iter().enumerate() {
            let place = match (item.origin, items.get(index + 1).map(|next| (next.origin, next.name()))) {
                (Origin::Line(line), _) => format!("{source}:{line}:"),
                (Origin::InNext(inner), Some((Origin::Line(line), outer))) => {
                    format!("{source}:{line}:\nIn file included from {}:{inner}:", aliases.respell(outer))
                }
                _ => continue,
            };
            text = text.replace(&format!("from {layer_source}:{}:", index + 1), &format!("from {place}"));
        }
        if text.contains(&layer_source) {
            return None;
        }
    }
    let (summaries, lines): (Vec<&str>, Vec<&str>) =
        text.split_inclusive('\n').partition(|line| messages::is_summary(line));
    let count: usize = summaries.iter().filter_map(|line| line.split(' ').next()?.parse::<usize>().ok()).sum();
    let ending = summaries.last().and_then(|line| line.split_once(" generated"));
    let summary =
        ending.map(|(_, ending)| format!("{count} warning{} generated{ending}", if count == 1 { "" } else { "s" }));
    Some(lines.concat() + &summary.unwrap_or_default())
}
