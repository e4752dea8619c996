//! Clang offload bundles: one file that holds the same code for several targets.

use memchr::memmem;

use crate::bytes::{Fields, in_a_row, pad, push};
use crate::{Error, Result, compressed};

pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const HEADER_LENGTH: usize = MAGIC.len() + 8;
const DESCRIPTOR_LENGTH: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: String,
    pub data: Vec<u8>,
}

/// Whether the bytes start a binary bundle, compressed or not.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes()) || compressed::is_compressed(bytes)
}

pub fn write_binary(entries: &[Entry], alignment: usize) -> Vec<u8> {
    let mut bytes = MAGIC.as_bytes().to_vec();
    push(&mut bytes, entries.len(), 8);
    let mut end = HEADER_LENGTH + entries.iter().map(|entry| DESCRIPTOR_LENGTH + entry.id.len()).sum::<usize>();
    for entry in entries {
        let start = end.next_multiple_of(alignment.max(1));
        for field in [start, entry.data.len(), entry.id.len()] {
            push(&mut bytes, field, 8);
        }
        bytes.extend_from_slice(entry.id.as_bytes());
        end = start + entry.data.len();
    }
    for entry in entries {
        pad(&mut bytes, alignment);
        bytes.extend_from_slice(&entry.data);
    }
    bytes
}

/// Reads a binary bundle, compressed or not.
pub fn read_binary(bytes: &[u8]) -> Result<Vec<Entry>> {
    let bytes = compressed::expand(bytes)?;
    let (parts, _) = descriptors(&bytes)?;
    // Overlapping entries could make a small file claim any amount of memory.
    if parts.iter().map(|(_, data)| data.len()).sum::<usize>() > bytes.len() {
        return Err(Error::Damaged("offload bundle"));
    }
    Ok(parts.into_iter().map(|(id, data)| Entry { id: id.to_owned(), data: data.to_vec() }).collect())
}

/// The bundles of a `.hip_fatbin` section, which has one for each file that was linked.
pub(crate) fn split_section(section: &[u8]) -> Result<Vec<&[u8]>> {
    in_a_row(
        section,
        |rest| {
            if compressed::is_compressed(rest) { compressed::length(rest) } else { Ok(descriptors(rest)?.1) }
        },
    )
}

type Part<'a> = (&'a str, &'a [u8]);

/// The entries of an uncompressed bundle, and where it ends.
fn descriptors(bytes: &[u8]) -> Result<(Vec<Part<'_>>, usize)> {
    let fields = Fields(bytes, "offload bundle");
    if !bytes.starts_with(MAGIC.as_bytes()) {
        return Err(fields.damaged());
    }
    let (mut parts, mut at, mut end) = (Vec::new(), HEADER_LENGTH as u64, 0);
    for _ in 0..fields.number(MAGIC.len() as u64, 8)? {
        let [start, length, id_length] = [0, 8, 16].map(|field| fields.number(at + field, 8));
        let (start, length, id_length) = (start?, length?, id_length?);
        at += DESCRIPTOR_LENGTH as u64;
        parts.push((fields.text(at, id_length)?, fields.slice(start, length)?));
        at += id_length;
        end = end.max(start + length);
    }
    Ok((parts, end.max(at) as usize))
}

fn marker(comment: &str, which: &str) -> String {
    format!("\n{comment} {MAGIC}__{which}__ ")
}

/// Puts each entry between two lines that start with the language's `comment`.
pub fn write_text(entries: &[Entry], comment: &str) -> Vec<u8> {
    let line = |which, entry: &Entry| format!("{}{}\n", marker(comment, which), entry.id).into_bytes();
    entries.iter().flat_map(|entry| [line("START", entry), entry.data.clone(), line("END", entry)]).flatten().collect()
}

/// Gives no entries for text that is no bundle.
pub fn read_text(mut text: &[u8], comment: &str) -> Result<Vec<Entry>> {
    let (start, end) = (marker(comment, "START"), marker(comment, "END"));
    let mut entries = Vec::new();
    while let Some((_, rest)) = split_once(text, &start) {
        let damaged = || Error::Damaged("text bundle");
        let (id, rest) = split_once(rest, "\n").ok_or_else(damaged)?;
        let (data, rest) = split_once(rest, &end).ok_or_else(damaged)?;
        entries.push(Entry { id: String::from_utf8_lossy(id).trim_end().to_owned(), data: data.to_vec() });
        text = rest;
    }
    Ok(entries)
}

fn split_once<'a>(text: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find(text, separator.as_bytes()).map(|at| (&text[..at], &text[at + separator.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compressed::Compression;

    fn random_entries(random: &mut fastrand::Rng) -> Vec<Entry> {
        let entry = |index| Entry {
            id: format!("hip-amdgcn-amd-amdhsa--gfx90{index}"),
            data: (0..index * 37 % 100).map(|_| random.u8(..)).collect(),
        };
        (0..5).map(entry).collect()
    }

    #[test]
    fn every_form_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for alignment in [0, 1, 8, 4096] {
            let entries = random_entries(&mut random);
            let plain = write_binary(&entries, alignment);
            assert_eq!(read_binary(&plain).unwrap(), entries);
            assert_eq!(read_text(&write_text(&entries, ";"), ";").unwrap(), entries);
            for version in [2, 3] {
                let packed = compressed::compress(&plain, Compression { version, level: 3 }).unwrap();
                assert_eq!(read_binary(&packed).unwrap(), entries);
            }
        }
    }

    #[test]
    fn bundles_in_a_row_split_by_length_not_by_magic() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut entries = random_entries(&mut random);
        entries[4].data.splice(20..20, *b"CCOB");
        let plain = write_binary(&entries, 1);
        let packed = compressed::compress(&plain, Compression { version: 3, level: -5 }).unwrap();
        assert_eq!(memmem::find_iter(&packed, b"CCOB").count(), 2);
        let section = [&packed, &[0; 9][..], &packed, &plain, &[0; 3], &plain].concat();
        assert_eq!(split_section(&section).unwrap(), [&packed, &packed, &plain, &plain]);
    }

    #[test]
    fn damage_is_an_error_and_never_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let plain = write_binary(&random_entries(&mut random), 1);
        let packed = compressed::compress(&plain, Compression { version: 3, level: 3 }).unwrap();
        for whole in [&plain, &packed] {
            for length in 0..whole.len() {
                assert!(read_binary(&whole[..length]).is_err(), "{length}");
                let mut changed = whole.clone();
                changed[length] ^= random.u8(1..);
                assert!(split_section(&changed).map_or(true, |bundles| !bundles.is_empty()));
            }
        }
    }
}
