//! All the device code in a file, whatever it is wrapped in.

use std::path::Path;

use serde::Serialize;

use crate::bundle::{self, Entry};
use crate::code_object::{self, Kernel};
use crate::{EntryId, Result, archive, compressed, fat_object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    CodeObject,
    Spirv,
    Bitcode,
    Other,
}

impl Format {
    fn of(data: &[u8]) -> Format {
        match data.first_chunk() {
            Some(b"\x7fELF") => Format::CodeObject,
            Some(b"\x03\x02\x23\x07") => Format::Spirv,
            Some(b"BC\xc0\xde") => Format::Bitcode,
            _ => Format::Other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::CodeObject => "code object",
            Format::Spirv => "SPIR-V",
            Format::Bitcode => "bitcode that awaits linking",
            Format::Other => "unknown data",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct DeviceCode {
    /// Counts from 1. The code of one bundle is the same program for different targets.
    pub bundle: usize,
    /// The archive member that holds it.
    pub member: Option<String>,
    /// Of the whole bundle, if that is compressed.
    pub compressed_size: Option<usize>,
    pub target: String,
    pub format: Format,
    pub size: usize,
    pub kernels: Vec<Kernel>,
    #[serde(skip)]
    pub data: Vec<u8>,
}

/// `bytes` are those of the file at `path`.
pub fn device_code(path: &Path, bytes: &[u8]) -> Result<Vec<DeviceCode>> {
    let mut found: Vec<DeviceCode> = Vec::new();
    for member in archive::members(path, bytes)? {
        for (entries, compressed_size) in bundles(&member.data)? {
            let bundle = found.last().map_or(1, |last| last.bundle + 1);
            for Entry { id, data } in entries.into_iter().filter(|entry| !entry.id.starts_with("host-")) {
                found.push(DeviceCode {
                    bundle,
                    member: archive::is_archive(bytes).then(|| member.name.clone()),
                    compressed_size,
                    target: EntryId::parse(&id).map_or(id, |id| id.target),
                    format: Format::of(&data),
                    size: data.len(),
                    kernels: code_object::metadata(&data)?.map(|metadata| metadata.kernels).unwrap_or_default(),
                    data,
                });
            }
        }
    }
    Ok(found)
}

/// Each with its compressed size.
fn bundles(bytes: &[u8]) -> Result<Vec<(Vec<Entry>, Option<usize>)>> {
    if let Some(metadata) = code_object::metadata(bytes)? {
        return Ok(vec![(vec![Entry { id: format!("hip-{}", metadata.target), data: bytes.to_vec() }], None)]);
    }
    // A Windows program or library keeps eight letters of a section's name.
    let names = [fat_object::FAT_BINARY_SECTION, &fat_object::FAT_BINARY_SECTION[..8]];
    let in_section = || names.into_iter().find_map(|name| fat_object::section(bytes, name));
    let finished = if bundle::is_binary(bytes) { Some(bytes) } else { in_section() };
    let read =
        |bundle: &[u8]| Ok((bundle::read_binary(bundle)?, compressed::is_compressed(bundle).then_some(bundle.len())));
    let mut bundles =
        bundle::split_section(finished.unwrap_or_default())?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    if !bundle::is_binary(bytes) {
        bundles.push((fat_object::device_entries(bytes)?, None));
    }
    Ok(bundles)
}
