//! Host objects that carry device code, in the form of either of clang's drivers.

use object::{Object, ObjectSection, ObjectSymbol};

use crate::bundle::{self, Entry};
use crate::{EntryId, Error, Result, binary, coff, compressed, elf};

/// Where the HIP runtime finds bundles of finished code objects.
pub const FAT_BINARY_SECTION: &str = ".hip_fatbin";
/// Where the new driver puts offload binaries.
pub const OFFLOADING_SECTION: &str = ".llvm.offloading";

/// Stands for the host's own entry, which is the object itself.
const HOST_MARK: &[u8] = &[0];

fn parse(bytes: &[u8]) -> Option<object::File<'_>> {
    object::File::parse(bytes).ok()
}

pub fn is_object(bytes: &[u8]) -> bool {
    parse(bytes).is_some()
}

/// The host object among `entries` with a section for each entry, as the classic driver makes for `-fgpu-rdc`.
pub fn write(entries: &[Entry], host_index: usize) -> Result<Vec<u8>> {
    let host = &entries[host_index].data;
    let sections = entries.iter().enumerate().map(|(index, entry)| {
        (format!("{}{}", bundle::MAGIC, entry.id), if index == host_index { HOST_MARK } else { &entry.data })
    });
    if !elf::is_elf(host) {
        return coff::add_excluded_sections(host, &sections.collect::<Vec<_>>());
    }
    let mut editor = elf::Editor::new(host)?;
    sections.for_each(|(name, data)| editor.add_excluded(&name, data));
    editor.finish()
}

/// The device code that awaits linking in an object, a bundle or an offload binary. Any other file has none.
pub fn device_entries(bytes: &[u8]) -> Result<Vec<Entry>> {
    let mut entries = entries(bytes)?;
    entries.retain(|entry| !entry.id.starts_with("host-"));
    Ok(entries)
}

/// As `device_entries`, with the host's entry if the file names one.
pub fn entries(bytes: &[u8]) -> Result<Vec<Entry>> {
    let bytes = &*compressed::expand(bytes)?;
    if bundle::is_binary(bytes) {
        return bundle::read_binary(bytes);
    }
    if bytes.starts_with(binary::MAGIC) {
        return entries_of_images(bytes);
    }
    if bytes.starts_with(b"BC\xc0\xde") && memchr::memmem::find(bytes, b"llvm.embedded.object").is_some() {
        return Err(Error::EmbeddedInBitcode);
    }
    let mut entries = Vec::new();
    for section in parse(bytes).iter().flat_map(|file| file.sections()) {
        let name = section.name().unwrap_or_default();
        if name == OFFLOADING_SECTION {
            entries.extend(entries_of_images(section.data()?)?);
        } else if let Some(id) = name.strip_prefix(bundle::MAGIC) {
            let is_host = section.data()? == HOST_MARK;
            let data = if is_host { without_device_code(bytes)? } else { section.data()?.to_vec() };
            entries.push(Entry { id: id.to_owned(), data });
        }
    }
    Ok(entries)
}

fn entries_of_images(bytes: &[u8]) -> Result<Vec<Entry>> {
    let entry = |image: binary::Image| {
        let (triple, target) = (format!("{}-", image.string("triple")?), image.string("arch")?.to_owned());
        Some(Entry { id: EntryId { kind: "hip".to_owned(), triple, target }.to_string(), data: image.data })
    };
    Ok(binary::read(bytes)?.into_iter().filter(binary::Image::is_hip).filter_map(entry).collect())
}

/// What the host's linker should get of a file, so that its device code is not linked a second time.
pub fn without_device_code(bytes: &[u8]) -> Result<Vec<u8>> {
    let bytes = &*compressed::expand(bytes)?;
    if bundle::is_binary(bytes) {
        let host = bundle::read_binary(bytes)?.into_iter().find(|entry| entry.id.starts_with("host-"));
        return Ok(host.map(|entry| entry.data).unwrap_or_default());
    }
    let file = parse(bytes).filter(|_| elf::is_elf(bytes));
    let holds_device_code = |name: &str| name == OFFLOADING_SECTION || name.starts_with(bundle::MAGIC);
    let sections = file.iter().flat_map(|file| file.sections());
    let doomed: Vec<_> = sections.filter(|section| section.name().is_ok_and(holds_device_code)).collect();
    if doomed.is_empty() {
        return Ok(bytes.to_vec());
    }
    let mut editor = elf::Editor::new(bytes)?;
    doomed.iter().for_each(|section| editor.blank(section.index().0));
    editor.finish()
}

/// The contents of a section, if the file is an object, program or library that has it.
pub fn section<'a>(bytes: &'a [u8], name: &str) -> Option<&'a [u8]> {
    parse(bytes)?.section_by_name(name)?.data().ok()
}

/// The ELF object with `new` in place of the `placeholder` that starts its section `name`.
/// An object without that section, as from a file with no kernels, comes back as it is.
pub fn splice(object: &[u8], name: &str, placeholder: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let file = object::File::parse(object)?;
    let Some(section) = file.section_by_name(name) else { return Ok(object.to_vec()) };
    let rest = section.data()?.strip_prefix(placeholder).ok_or(Error::Damaged("placeholder for device code"))?;
    let mut editor = elf::Editor::new(object)?;
    editor.replace(section.index().0, [new, rest].concat());
    editor.finish()
}

/// The symbols that an object uses (`true`) or defines (`false`), among those that start with `prefix`.
pub fn symbols(bytes: &[u8], prefix: &str) -> Vec<(String, bool)> {
    let Some(file) = parse(bytes) else { return Vec::new() };
    let symbols = file.symbols().filter(ObjectSymbol::is_global);
    let named = symbols.filter_map(|symbol| Some((symbol.name().ok()?, symbol.is_undefined())));
    named.filter(|(name, _)| name.starts_with(prefix)).map(|(name, used)| (name.to_owned(), used)).collect()
}
