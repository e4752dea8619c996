//! `clang-offload-bundler`. Unlike LLVM's, it also takes apart the new driver's objects.

use spirefly_offload::archive::{self, Member};
use spirefly_offload::bundle::{self, Entry};
use spirefly_offload::compressed::{self, Compression};
use spirefly_offload::{EntryId, fat_object};

use super::arguments::Arguments;
use crate::error::{Error, Result};
use crate::files;
use crate::install::Traits;
use crate::run::Report;
use crate::session::Session;

pub const USAGE: &str = "--type=TYPE --targets=ID,... --input=FILE... --output=FILE...
  [--unbundle | --list] [--allow-missing-bundles] [--hip-openmp-compatible] [--check-input-archive]
  [--bundle-align=N] [--compress] [--compression-level=N]";

const SWITCHES: &[&str] = &[
    "unbundle",
    "list",
    "allow-missing-bundles",
    "hip-openmp-compatible",
    "check-input-archive",
    "compress",
    "verbose",
];
const WITH_VALUE: &[&str] =
    &["type", "targets", "input", "inputs", "output", "outputs", "bundle-align", "compression-level"];

const DEFAULT_COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    /// With the language's comment leader.
    Text(&'static str),
    Binary,
    Object,
    Archive,
}

struct Bundler<'a> {
    arguments: Arguments<'a>,
    format: Format,
    targets: Vec<EntryId>,
    inputs: Vec<&'a str>,
    outputs: Vec<&'a str>,
}

pub fn run(session: &Session, args: &[String], report: &mut Report) -> Result<()> {
    let arguments = Arguments::parse(args, SWITCHES, WITH_VALUE)?.complete()?;
    let format = match arguments.required("type")? {
        "i" | "ii" | "cui" | "hipi" => Format::Text("//"),
        "d" | "s" => Format::Text("#"),
        "ll" => Format::Text(";"),
        "bc" | "gch" | "ast" => Format::Binary,
        "o" => Format::Object,
        "a" => Format::Archive,
        other => return Err(Error::invalid("-type", other)),
    };
    let listed = |name| arguments.all(name).flat_map(|list| list.split(','));
    let targets = listed("targets").map(|id| EntryId::parse(id).map_err(Error::container("-targets")));
    let bundler = Bundler {
        format,
        targets: targets.collect::<Result<_>>()?,
        inputs: arguments.all("input").chain(listed("inputs")).collect(),
        outputs: arguments.all("output").chain(listed("outputs")).collect(),
        arguments,
    };
    let (lists, unbundles) = (bundler.arguments.is_on("list"), bundler.arguments.is_on("unbundle"));
    let (whole, parts) =
        if lists || unbundles { (&bundler.inputs, &bundler.outputs) } else { (&bundler.outputs, &bundler.inputs) };
    if whole.len() != 1 || parts.len() != bundler.targets.len() || (parts.is_empty() && !lists) {
        return Err(Error::Usage("the bundler needs one bundle, and one other file for each target"));
    }
    if (1..parts.len()).any(|index| bundler.targets[..index].contains(&bundler.targets[index])) {
        return Err(Error::Usage("duplicate targets are not allowed"));
    }
    if !lists && !unbundles {
        return bundler.bundle(session);
    }
    session.put_temporaries_on_disk()?;
    if lists {
        let entries = bundler.entries(&files::read(whole[0])?).map_err(Error::container(whole[0]))?;
        report.stdout.extend(entries.iter().flat_map(|entry| entry.id.bytes().chain([b'\n'])));
        Ok(())
    } else if format == Format::Archive {
        bundler.unbundle_archive()
    } else {
        bundler.unbundle()
    }
}

/// Whether two entries may not share a bundle.
fn conflict(ids: &[EntryId]) -> Result<()> {
    let targets: Vec<_> = ids.iter().filter_map(EntryId::target_id).collect();
    let pairs = targets.iter().flat_map(|&one| targets.iter().map(move |&other| (one, other)));
    pairs
        .into_iter()
        .find(|(one, other)| one.conflicts_with(*other))
        .map_or(Ok(()), |(one, other)| Err(Error::ConflictingTargets(one, other)))
}

/// The entries that serve `wanted`: those for exactly its target if there are any.
pub fn matching<'a>(entries: &'a [Entry], wanted: &EntryId, hip_is_openmp: bool) -> Vec<&'a Entry> {
    let with_ids = entries.iter().filter_map(|entry| Some((entry, EntryId::parse(&entry.id).ok()?)));
    let mut fitting: Vec<_> = with_ids.filter(|(_, id)| id.serves(wanted, hip_is_openmp)).collect();
    if fitting.iter().any(|(_, id)| id.target == wanted.target) {
        fitting.retain(|(_, id)| id.target == wanted.target);
    }
    fitting.into_iter().map(|(entry, _)| entry).collect()
}

impl Bundler<'_> {
    fn bundle(&self, session: &Session) -> Result<()> {
        conflict(&self.targets)?;
        let entry = |(id, path): (&EntryId, &&str)| Ok(Entry { id: id.to_string(), data: session.read(path)? });
        let entries = self.targets.iter().zip(&self.inputs).map(entry).collect::<Result<Vec<_>>>()?;
        let host = self.targets.iter().position(EntryId::is_host);
        let output = self.outputs[0];
        let mut bytes = match (self.format, host) {
            (Format::Archive, _) => return Err(Error::Usage("archives can only be unbundled")),
            (Format::Object, Some(host)) if fat_object::is_object(&entries[host].data) => {
                // The linker must still be able to read it, so it is never compressed.
                return session
                    .write(output, &fat_object::write(&entries, host).map_err(Error::container(self.inputs[host]))?);
            }
            (Format::Text(comment), _) => bundle::write_text(&entries, comment),
            _ => bundle::write_binary(&entries, self.arguments.number::<u16>("bundle-align")?.map_or(1, usize::from)),
        };
        if self.arguments.is_on("compress") {
            const VARIABLE: &str = "COMPRESSED_BUNDLE_FORMAT_VERSION";
            let version = match files::variable(VARIABLE) {
                Some(text) => text.parse().map_err(|_| Error::invalid(VARIABLE, &text))?,
                None => session.llvm().map_or(Traits::USUAL, |llvm| llvm.traits).compression_version,
            };
            let level = self.arguments.number("compression-level")?.unwrap_or(DEFAULT_COMPRESSION_LEVEL);
            bytes = compressed::compress(&bytes, Compression { version, level }).map_err(Error::container(output))?;
        }
        session.write(output, &bytes)
    }

    fn entries(&self, bytes: &[u8]) -> spirefly_offload::Result<Vec<Entry>> {
        match self.format {
            Format::Text(comment) => bundle::read_text(&compressed::expand(bytes)?, comment),
            _ => fat_object::entries(bytes),
        }
    }

    fn matching<'e>(&self, entries: &'e [Entry], wanted: &EntryId) -> Vec<&'e Entry> {
        matching(entries, wanted, self.arguments.is_on("hip-openmp-compatible"))
    }

    fn allow_missing(&self, id: &EntryId) -> Result<()> {
        let missing = || Error::MissingEntry { path: self.inputs[0].to_owned(), id: id.to_string() };
        self.arguments.is_on("allow-missing-bundles").then_some(()).ok_or_else(missing)
    }

    fn unbundle(&self) -> Result<()> {
        let path = self.inputs[0];
        let bytes = files::read(path)?;
        let entries = self.entries(&bytes).map_err(Error::container(path))?;
        // One pass's preprocessed text is no bundle, and is all that such a pass needs.
        let is_whole = entries.is_empty() && self.targets.len() == 1 && matches!(self.format, Format::Text(_));
        let part = |id: &EntryId| match self.matching(&entries, id)[..] {
            [] if is_whole => Ok(bytes.clone()),
            [] if id.is_host() => {
                self.allow_missing(id).and(fat_object::without_device_code(&bytes).map_err(Error::container(path)))
            }
            [] => self.allow_missing(id).map(|()| Vec::new()),
            [entry] => Ok(entry.data.clone()),
            // A partial link of the new driver's objects keeps the code of each.
            ref several => write_archive(several.iter().map(|entry| (files::stem(path), *entry)), id)
                .map_err(Error::container(path)),
        };
        let parts = self.targets.iter().map(part).collect::<Result<Vec<_>>>()?;
        self.outputs.iter().zip(parts).try_for_each(|(output, part)| files::write(output, &part))
    }

    fn unbundle_archive(&self) -> Result<()> {
        let path = self.inputs[0];
        let members = device_code_of_members(path)?;
        for (_, entries) in members.iter().filter(|_| self.arguments.is_on("check-input-archive")) {
            conflict(&entries.iter().filter_map(|entry| EntryId::parse(&entry.id).ok()).collect::<Vec<_>>())?;
        }
        for (id, output) in self.targets.iter().zip(&self.outputs) {
            let of_member = |(name, entries): &'_ (String, Vec<Entry>)| {
                self.matching(entries, id)
                    .into_iter()
                    .map(|entry| (files::stem(name).to_owned(), entry.clone()))
                    .collect::<Vec<_>>()
            };
            let found: Vec<(String, Entry)> = members.iter().flat_map(of_member).collect();
            if found.is_empty() {
                self.allow_missing(id)?;
            }
            let archive = write_archive(found.iter().map(|(name, entry)| (name.as_str(), entry)), id);
            files::write(output, &archive.map_err(Error::container(path))?)?;
        }
        Ok(())
    }
}

/// The name and device code of each member of an archive, or of one object.
pub fn device_code_of_members(path: &str) -> Result<Vec<(String, Vec<Entry>)>> {
    let bytes = files::read(path)?;
    let members = archive::members(path.as_ref(), &bytes).map_err(Error::container(path))?;
    let code =
        |member: Member| Ok((member.name, fat_object::device_entries(&member.data).map_err(Error::container(path))?));
    members.into_iter().map(code).collect()
}

fn write_archive<'a>(
    entries: impl Iterator<Item = (&'a str, &'a Entry)>,
    id: &EntryId,
) -> spirefly_offload::Result<Vec<u8>> {
    let member = |(stem, entry): (&str, &'a Entry)| Member {
        name: format!("{stem}-{id}.bc").replace(':', "_"),
        data: entry.data.as_slice().into(),
    };
    archive::write(&entries.map(member).collect::<Vec<_>>())
}
