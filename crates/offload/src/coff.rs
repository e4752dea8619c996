//! Adds sections to a COFF object.

use crate::bytes::{Fields, patch};
use crate::{Error, Result};

const FILE_HEADER_LENGTH: usize = 20;
const SECTION_HEADER_LENGTH: usize = 40;
const SYMBOL_LENGTH: u64 = 18;
/// Initialized, readable data that the linker removes.
const EXCLUDED_DATA: usize = 0x40 | 0x4000_0000 | 0x800;
/// A section header names its place in the string table in at most seven digits.
const LARGEST_NAME_OFFSET: usize = 9_999_999;

pub fn add_excluded_sections(object: &[u8], sections: &[(String, &[u8])]) -> Result<Vec<u8>> {
    let file = Fields(object, "COFF object");
    let (count, symbols_start) = (file.number(2, 2)? as usize, file.number(8, 4)?);
    if file.number(0, 2)? == 0 || file.number(16, 2)? != 0 {
        return Err(Error::ObjectFormat);
    }
    let strings_start = symbols_start + SYMBOL_LENGTH * file.number(12, 4)?;
    let mut strings = file.slice(strings_start, file.number(strings_start, 4)?.max(4))?.to_vec();
    let mut bytes = file.slice(0, (FILE_HEADER_LENGTH + SECTION_HEADER_LENGTH * count) as u64)?.to_vec();
    let body = file.slice(bytes.len() as u64, strings_start.saturating_sub(bytes.len() as u64))?;

    // The new headers push back everything that is found by its offset.
    let growth = SECTION_HEADER_LENGTH * sections.len();
    let headers = (0..count).map(|index| FILE_HEADER_LENGTH + SECTION_HEADER_LENGTH * index);
    for field in headers.flat_map(|header| [header + 20, header + 24, header + 28]).chain([8]) {
        let offset = file.number(field as u64, 4)? as usize;
        patch(&mut bytes, field, if offset == 0 { 0 } else { offset + growth }, 4);
    }
    patch(&mut bytes, 2, count + sections.len(), 2);

    let names_length: usize = sections.iter().map(|(name, _)| name.len() + 1).sum();
    let mut data_start = bytes.len() + growth + body.len() + strings.len() + names_length;
    for (name, data) in sections {
        if strings.len() > LARGEST_NAME_OFFSET {
            return Err(Error::ObjectFormat);
        }
        let mut header = format!("/{}", strings.len()).into_bytes();
        header.resize(SECTION_HEADER_LENGTH, 0);
        patch(&mut header, 16, data.len(), 4);
        patch(&mut header, 20, data_start, 4);
        patch(&mut header, 36, EXCLUDED_DATA, 4);
        bytes.extend(header);
        strings.extend(name.bytes().chain([0]));
        data_start += data.len();
    }
    let strings_length = strings.len();
    patch(&mut strings, 0, strings_length, 4);
    for part in [body, &strings].into_iter().chain(sections.iter().map(|(_, data)| *data)) {
        bytes.extend_from_slice(part);
    }
    Ok(bytes)
}
