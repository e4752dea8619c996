//! Changes the sections of a relocatable ELF object. Every section keeps its index, so symbols, relocations and
//! address-significance tables stay valid without being read.

use std::borrow::Cow;

use object::elf::{SHF_EXCLUDE, SHN_LORESERVE, SHT_NOBITS, SHT_PROGBITS};

use crate::bytes::{Fields, pad, patch};
use crate::{Error, Result};

const FILE_HEADER_LENGTH: usize = 64;
const SECTION_HEADER_LENGTH: usize = 64;

/// Offsets and widths of the fields that are used.
type Field = (usize, usize);
const E_SHOFF: Field = (40, 8);
const E_SHNUM: Field = (60, 2);
const E_SHSTRNDX: Field = (62, 2);
const SH_NAME: Field = (0, 4);
const SH_TYPE: Field = (4, 4);
const SH_FLAGS: Field = (8, 8);
const SH_OFFSET: Field = (24, 8);
const SH_SIZE: Field = (32, 8);
const SH_LINK: Field = (40, 4);
const SH_ADDRALIGN: Field = (48, 8);

fn get(header: &[u8], (offset, width): Field) -> Result<u64> {
    Fields(header, "ELF object").number(offset as u64, width as u64)
}

fn set(header: &mut [u8], (offset, width): Field, value: usize) {
    patch(header, offset, value, width);
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF")
}

struct Section<'a> {
    header: Vec<u8>,
    /// Where it lay in the input, which gives its place in the output.
    place: u64,
    /// `None` if it takes no room in the file.
    data: Option<Cow<'a, [u8]>>,
}

pub struct Editor<'a> {
    header: &'a [u8],
    sections: Vec<Section<'a>>,
    names_index: usize,
}

impl<'a> Editor<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let file = Fields(bytes, "ELF object");
        let header = file.slice(0, FILE_HEADER_LENGTH as u64)?;
        if header[4..6] != [2, 1] || header[16..18] != [1, 0] {
            return Err(Error::ObjectFormat);
        }
        // Numbers too large for the file header are in the first section header.
        let first = file.slice(get(header, E_SHOFF)?, SECTION_HEADER_LENGTH as u64)?;
        let count = Some(get(header, E_SHNUM)?).filter(|&count| count != 0).unwrap_or(get(first, SH_SIZE)?);
        let names_index = Some(get(header, E_SHSTRNDX)?).filter(|&it| it != 0xffff).unwrap_or(get(first, SH_LINK)?);
        if names_index >= count {
            return Err(file.damaged());
        }
        let table = file.slice(get(header, E_SHOFF)?, count.saturating_mul(SECTION_HEADER_LENGTH as u64))?;
        let sections = table.chunks(SECTION_HEADER_LENGTH).enumerate().map(|(index, header)| {
            let place = get(header, SH_OFFSET)?;
            let in_file = index != 0 && get(header, SH_TYPE)? != u64::from(SHT_NOBITS.0);
            let data = if in_file { Some(file.slice(place, get(header, SH_SIZE)?)?.into()) } else { None };
            Ok(Section { header: header.to_vec(), place, data })
        });
        Ok(Editor { header, sections: sections.collect::<Result<_>>()?, names_index: names_index as usize })
    }

    pub fn replace(&mut self, index: usize, data: Vec<u8>) {
        self.sections[index].data = Some(data.into());
    }

    /// Leaves an empty section with no name.
    pub fn blank(&mut self, index: usize) {
        set(&mut self.sections[index].header, SH_NAME, 0);
        self.replace(index, Vec::new());
    }

    /// Adds a section that the host's linker drops.
    pub fn add_excluded(&mut self, name: &str, data: &'a [u8]) {
        let names = self.sections[self.names_index].data.get_or_insert_default().to_mut();
        let mut header = vec![0; SECTION_HEADER_LENGTH];
        set(&mut header, SH_NAME, names.len());
        set(&mut header, SH_TYPE, SHT_PROGBITS.0 as usize);
        set(&mut header, SH_FLAGS, SHF_EXCLUDE.0 as usize);
        set(&mut header, SH_ADDRALIGN, 1);
        names.extend(name.bytes().chain([0]));
        self.sections.push(Section { header, place: u64::MAX, data: Some(data.into()) });
    }

    /// Lays the file out as LLVM does, so that an object with a section replaced is the one LLVM would have written.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        const LARGEST_ALIGNMENT: u64 = 1 << 24;
        let mut bytes = self.header.to_vec();
        let mut order: Vec<&mut Section> = self.sections.iter_mut().skip(1).collect();
        order.sort_by_key(|section| (section.place, section.data.as_ref().is_some_and(|data| !data.is_empty())));
        for section in order {
            pad(&mut bytes, get(&section.header, SH_ADDRALIGN)?.min(LARGEST_ALIGNMENT) as usize);
            set(&mut section.header, SH_OFFSET, bytes.len());
            if let Some(data) = &section.data {
                set(&mut section.header, SH_SIZE, data.len());
                bytes.extend_from_slice(data);
            }
        }
        pad(&mut bytes, 8);
        let (table_start, count) = (bytes.len(), self.sections.len());
        let fits = count < usize::from(SHN_LORESERVE);
        set(&mut bytes, E_SHOFF, table_start);
        set(&mut bytes, E_SHNUM, if fits { count } else { 0 });
        set(&mut self.sections[0].header, SH_SIZE, if fits { 0 } else { count });
        bytes.extend(self.sections.iter().flat_map(|section| &section.header));
        Ok(bytes)
    }
}
