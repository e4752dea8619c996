//! LLVM's offload binaries: the new driver's wrapping of device code on its way to the linker.

use crate::bytes::{Fields, in_a_row, pad, push};
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const HEADER_LENGTH: usize = 32;
const ENTRY_LENGTH: usize = 40;

/// The producer's number since LLVM 21.
pub const HIP: u16 = 4;
const HIP_BEFORE_LLVM_21: u16 = 3;

/// The number of each kind of image, by the extension of its file.
const IMAGE_KINDS: [(&str, u16); 6] = [("o", 1), ("bc", 2), ("cubin", 3), ("fatbin", 4), ("s", 5), ("spv", 6)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: u16,
    pub producer: u16,
    /// Keys and values; `triple` and `arch` say what the code is for.
    pub strings: Vec<(String, String)>,
    pub data: Vec<u8>,
}

impl Image {
    pub fn kind_for_extension(extension: &str) -> u16 {
        IMAGE_KINDS.iter().find(|row| row.0 == extension).map_or(0, |row| row.1)
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|pair| pair.0 == key).map(|pair| pair.1.as_str())
    }

    pub fn is_hip(&self) -> bool {
        matches!(self.producer, HIP | HIP_BEFORE_LLVM_21)
    }
}

/// Writes version 1, one container for each image, which every LLVM reads.
pub fn write(images: &[Image]) -> Vec<u8> {
    images.iter().flat_map(write_one).collect()
}

fn write_one(image: &Image) -> Vec<u8> {
    let pairs_start = HEADER_LENGTH + ENTRY_LENGTH;
    let table_start = pairs_start + 16 * image.strings.len();
    let (mut pairs, mut table) = (Vec::new(), vec![0]);
    for text in image.strings.iter().flat_map(|(key, value)| [key, value]) {
        push(&mut pairs, table_start + table.len(), 8);
        table.extend(text.bytes().chain([0]));
    }
    let data_start = (table_start + table.len()).next_multiple_of(8);
    let length = (data_start + image.data.len()).next_multiple_of(8);

    let mut bytes = MAGIC.to_vec();
    let header = [(1, 4), (length, 8), (HEADER_LENGTH, 8), (ENTRY_LENGTH, 8)];
    let kinds = [(image.kind.into(), 2), (image.producer.into(), 2), (0, 4)];
    let places = [(pairs_start, 8), (image.strings.len(), 8), (data_start, 8), (image.data.len(), 8)];
    for (number, width) in header.into_iter().chain(kinds).chain(places) {
        push(&mut bytes, number, width);
    }
    for part in [&pairs, &table, &image.data] {
        bytes.extend_from_slice(part);
        pad(&mut bytes, 8);
    }
    bytes
}

/// Reads any number of containers in a row.
pub fn read(bytes: &[u8]) -> Result<Vec<Image>> {
    let containers = in_a_row(bytes, |rest| {
        let fields = Fields(rest, "offload binary");
        let length = fields.slice(0, fields.number(8, 8)?)?.len();
        if rest.starts_with(MAGIC) && length >= HEADER_LENGTH { Ok(length) } else { Err(fields.damaged()) }
    })?;
    let mut images = Vec::new();
    for container in containers {
        let fields = Fields(container, "offload binary");
        let (count, pair_length) = match fields.number(4, 4)? {
            1 => (1, 16),
            2 => (fields.number(24, 8)?, 24),
            number => return Err(Error::Unsupported { what: "offload binary version", number }),
        };
        let entries = fields.slice(fields.number(16, 8)?, count.saturating_mul(ENTRY_LENGTH as u64))?;
        for entry in entries.chunks(ENTRY_LENGTH).map(|entry| Fields(entry, fields.1)) {
            let pairs = fields.slice(entry.number(8, 8)?, entry.number(16, 8)?.saturating_mul(pair_length))?;
            let text = |pair, at| Ok::<_, Error>(fields.nul_ended_text(Fields(pair, fields.1).number(at, 8)?)?.into());
            let strings = pairs.chunks(pair_length as usize).map(|pair| Ok((text(pair, 0)?, text(pair, 8)?)));
            images.push(Image {
                kind: entry.number(0, 2)? as u16,
                producer: entry.number(2, 2)? as u16,
                strings: strings.collect::<Result<_>>()?,
                data: fields.slice(entry.number(24, 8)?, entry.number(32, 8)?)?.to_vec(),
            });
        }
    }
    Ok(images)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_read_back_and_a_cut_is_an_error() {
        let image = |arch: &str| Image {
            kind: Image::kind_for_extension("bc"),
            producer: HIP,
            strings: vec![("arch".into(), arch.into())],
            data: arch.bytes().collect(),
        };
        let images = [image("gfx90a"), image("gfx1030")];
        assert_eq!(read(&write(&images)).unwrap(), images);
        let one = write(&images[..1]);
        assert!((1..one.len()).all(|length| read(&one[..length]).is_err()));
    }
}
