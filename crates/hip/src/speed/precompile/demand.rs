//! Which layers are worth making. Nothing here bears on the output, so guesses will do.

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key};

use super::layer::Bears;
use super::{Layer, Origin, Precompiler};
use crate::files::{self, words};
use crate::job::Depfile;
use crate::run::Report;
use crate::speed::{Edit, flags, run_plain, scan};
use crate::tools::depfile;

/// Writing and checking a layer takes about as long as parsing this many bytes of headers.
const LAYER_COST: i64 = 1 << 20;
/// How much more parsing it takes before a layer that failed is tried again.
const PENALTY: i64 = 64 * LAYER_COST;
const MOST_SIGHTINGS: usize = 2048;

/// Of one level, by the compiles that had one base.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Sighting {
    compiles: u32,
    /// The bytes that they have parsed, and would not have with a layer there. Zero while the first still runs.
    parsed: i64,
}

impl Precompiler<'_> {
    /// Calls `update` for each level above `base`, and gives the results.
    fn sightings(&self, base: Option<&Layer>, mut update: impl FnMut(usize, &mut Sighting)) -> Vec<(usize, Sighting)> {
        // Compiles with other macros can borrow the wrapper, so for that level they count together.
        let mut family = self.prefix.general.clone();
        family.remove(flags::MACROS);
        let key = Key::new("sightings").with(&family.clang).with_all(&family.flags).finish();
        // Those that the usual layers do not fit must earn their own.
        let apart = [self.prefix.shared.flags.clone(), self.prefix.aliases.flags()].concat();
        let apart = Key::new("sighting").with_all(apart.iter().filter(|_| self.has_met_misfit())).finish();
        let _lock = self.store.lock(key);
        let (mut all, mut found) = (self.store.get::<Vec<(Digest, Sighting)>>(key).unwrap_or_default(), Vec::new());
        let mut is_changed = false;
        for level in base.map_or(0, |base| base.level + 1)..self.keys.len() {
            let name = Key::new("sighting")
                .with(if level == 0 { key } else { self.keys[level] }.as_bytes())
                .with(apart.as_bytes());
            let name = name.with(base.map_or(0, |it| it.level).to_le_bytes()).finish();
            let before = all.iter().position(|row| row.0 == name).map(|index| all.remove(index).1).unwrap_or_default();
            let mut sighting = before;
            update(level, &mut sighting);
            is_changed |= (sighting.compiles, sighting.parsed) != (before.compiles, before.parsed);
            all.push((name, sighting));
            found.push((level, sighting));
        }
        if is_changed {
            self.store.put(key, &&all[all.len().saturating_sub(MOST_SIGHTINGS)..]);
        }
        found
    }

    pub(super) fn note_sighting(&self, base: Option<&Layer>) {
        self.sightings(base, |_, sighting| sighting.compiles = sighting.compiles.saturating_add(1));
    }

    /// If an edit to a header spoils the new layer, the next one must earn its making afresh.
    pub(super) fn note_made(&self, base: &Layer) {
        self.sightings(Some(base), |_, sighting| sighting.compiles = 0);
    }

    pub(super) fn note_failure(&self, base: Option<&Layer>, failed: usize) {
        self.sightings(base, |level, sighting| {
            sighting.parsed = if level >= failed { -PENALTY } else { sighting.parsed }
        });
    }

    /// Counts what a compile on `base` has parsed: `headers` are those that it read itself, in order.
    pub fn note_parsed(&self, base: Option<&Layer>, headers: &[&String]) {
        let (before, by_item) = self.by_item(base.map_or(0, |base| base.level), headers);
        let sizes: Vec<i64> = by_item.into_iter().map(size).collect();
        self.sightings(base, |level, sighting| {
            sighting.parsed += if level == 0 { size(before) } else { sizes[..level].iter().sum() }.max(1);
        });
    }

    /// It pays from its second use, and a command for several processors has that already for the devices.
    pub(super) fn is_wrapper_worth_making(&self) -> bool {
        let (shared, (_, sighting)) = (&self.prefix.shared, self.sightings(None, |_, _| ())[0]);
        let is_shared = shared.side.is_device() && shared.is_one_of_several && self.can_borrow();
        sighting.parsed >= 0 && (sighting.compiles > 1 || is_shared)
    }

    /// `is_under_way` says that other files have been compiled with these flags.
    pub(super) fn level_worth_sharing(&self, base: &Layer, is_under_way: bool, edit: Option<Edit>) -> Option<usize> {
        let sightings = self.sightings(Some(base), |_, _| ());
        // Many sources are edited only once, and another edit to a header would spoil the layer.
        let fewest = if edit == Some(Edit::Source) || (edit.is_some() && base.level > 0) { 4 } else { 2 };
        let repeated = || sightings.iter().filter(|row| row.1.compiles >= fewest);
        // Where the base bears no other layer, its headers are precompiled once more.
        let again = if base.bears == Bears::None { size(&base.headers) } else { 0 };
        let measured = shallowest_that_pays(repeated().map(|row| (row.0, row.1.parsed - again)).collect());
        if measured.is_some() || base.level > 0 || sightings.first()?.1.parsed != 0 {
            return measured;
        }
        // Nothing has been measured yet. Files that are compiled at this moment show what they share, and otherwise a
        // file's first header is likely to be the next file's too, unless it is its own.
        let first = &self.prefix.items[0];
        let is_common = matches!(first.origin, Origin::InNext(_))
            || files::stem(first.name()) != files::stem(&self.prefix.shared.source);
        let shared = repeated().take_while(|row| row.1.parsed == 0).count().max(usize::from(is_under_way && is_common));
        let sizes: Vec<i64> = (shared > 0).then(|| self.survey())?.iter().take(shared).map(|it| size(it)).collect();
        shallowest_that_pays((1..=sizes.len()).map(|level| (level, sizes[..level].iter().sum())).collect())
    }

    /// A source that is being worked on has all its includes precompiled, whoever else has them.
    pub(super) fn levels_for_next_edits(&self, base: &Layer) -> Vec<usize> {
        let Some(top) = self.deepest_that_pays(base) else { return Vec::new() };
        // Those before the first with device code get a layer of their own, as that can have its templates instantiated.
        let survey = if self.may_instantiate() { self.survey() } else { Vec::new() };
        let for_host = survey.iter().take(top).take_while(|headers| !self.mentions_device_code(headers));
        let sizes: Vec<i64> = for_host.map(|headers| size(headers)).collect();
        let pays = sizes.len() < top && sizes.iter().skip(base.level).sum::<i64>() >= LAYER_COST;
        pays.then_some(sizes.len()).into_iter().chain([top]).collect()
    }

    fn deepest_that_pays(&self, base: &Layer) -> Option<usize> {
        let sightings = self.sightings(Some(base), |_, _| ());
        let &(last, Sighting { parsed, .. }) = sightings.last()?;
        if parsed == 0 {
            let headers = self.survey().into_iter().take(last).skip(base.level).flatten();
            return (size(&Vec::from_iter(headers)) >= LAYER_COST).then_some(last);
        }
        sightings.into_iter().rfind(|row| row.1.parsed >= LAYER_COST).map(|row| row.0)
    }

    /// The headers that each item brings in. One run of the preprocessor answers for every pass.
    pub(super) fn survey(&self) -> Vec<Vec<String>> {
        let text = self.source_text(0..self.prefix.items.len());
        let folders = self.prefix.shared.flags.iter().filter(|flag| flag.contains('/'));
        let key = Key::new("survey").with(&text).with_all(folders.collect::<std::collections::BTreeSet<_>>()).finish();
        let _lock = self.store.lock(key);
        let preprocess = || {
            let (mut cc1, _) = self.compile_of(&text, words!["-Eonly", "-w"]).ok()?;
            let path = self.session.temporaries.name("survey", "d");
            (cc1.output, cc1.depfile) = (String::new(), Some(Depfile { path: path.clone(), system_headers: true }));
            self.session.trace.span("surveying", || run_plain(self.session, &cc1, &mut Report::default())).ok()?;
            let headers = depfile::read(self.session, &path).ok()?;
            let by_item = self.by_item(0, &headers).1.into_iter().map(<[_]>::to_vec).collect();
            self.store.put(key, &by_item);
            Some(by_item)
        };
        self.store.get(key).or_else(preprocess).unwrap_or_default()
    }

    /// Divides the headers that were read on top of `base` items: those before the next item's, and those of each item.
    fn by_item<'h, T: AsRef<str>>(&self, base: usize, headers: &'h [T]) -> (&'h [T], Vec<&'h [T]>) {
        let aliases = &self.prefix.aliases;
        let (mut starts, mut nested, mut from) = (vec![None; self.prefix.items.len()], Vec::new(), 0);
        for (item, start) in self.prefix.items.iter().zip(&mut starts).skip(base) {
            let name = aliases.respell_path(item.name());
            let is_it = |path: &T| {
                let path = aliases.respell_path(path.as_ref());
                path.strip_suffix(&name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
            };
            // One that an earlier include brought in marks no boundary.
            if let Some(at) = headers[from..].iter().position(is_it).filter(|_| !nested.contains(&name)) {
                let mentions = scan::scan(&std::fs::read(headers[from + at].as_ref()).unwrap_or_default());
                nested.extend([mentions.quoted, mentions.angled].concat());
                (*start, from) = (Some(from + at), from + at + 1);
            }
        }
        let next_start = |index: usize| starts[index..].iter().flatten().next().copied().unwrap_or(headers.len());
        let by_item = (0..starts.len()).map(|index| &headers[next_start(index)..next_start(index + 1)]);
        (&headers[..next_start(0)], by_item.collect())
    }
}

fn size<T: AsRef<str>>(headers: &[T]) -> i64 {
    headers.iter().map(|path| std::fs::metadata(path.as_ref()).map_or(0, |it| it.len() as i64)).sum()
}

/// Of the levels that save nearly the most bytes, the shallowest, as more files will share it.
fn shallowest_that_pays(savings: Vec<(usize, i64)>) -> Option<usize> {
    let most = savings.iter().map(|row| row.1).max()?;
    savings.into_iter().find(|&(_, bytes)| bytes >= LAYER_COST.max(most - most / 8)).map(|row| row.0)
}
