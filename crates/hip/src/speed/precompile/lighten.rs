//! Keeps clang from loading every inline function of a precompiled header, which is a fifth of a short pass.
//!
//! For HIP, clang lists the functions that it has parsed, and at the end of a compile loads them all to start its search
//! for deferred errors from those that it must emit. Where a layer has any of these, `vet` has had that search made. So
//! the list gets a record code that means nothing, and clang passes over such records.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::bitstream::{Block, Entry};

const LIST: &str = "DECLS_TO_CHECK_FOR_DEFERRED_DIAGS";

/// The block that names the other blocks and their records, and its own records.
const BLOCK_INFO: u64 = 0;
const SET_BLOCK: u64 = 1;
const NAME_RECORD: u64 = 3;

/// The codes that take two chunks of six bits, as the list's does, and those chunks for the last of them.
const TWO_CHUNKS: std::ops::RangeInclusive<u64> = 32..=1023;
const UNUSED_CODE: u32 = 0b011111_111111;

/// Leaves a file that has no such list as it is.
pub fn lighten(path: &str) -> io::Result<()> {
    let (mut file, mut bytes) = (File::options().read(true).write(true).open(path)?, Vec::new());
    file.read_to_end(&mut bytes)?;
    let Some(bit) = find_list(&bytes) else { return Ok(()) };
    let Some(&old) = bytes[bit / 8..].first_chunk() else { return Ok(()) };
    let new = u32::from_le_bytes(old) & !(0xFFF << (bit % 8)) | UNUSED_CODE << (bit % 8);
    file.seek(SeekFrom::Start(bit as u64 / 8))?;
    file.write_all(&new.to_le_bytes())
}

/// Where the list's code is. The file's own table of names says which code that is.
fn find_list(bytes: &[u8]) -> Option<usize> {
    let entries = |wanted| {
        Block::of_file(bytes).find_map(|entry| match entry {
            Entry::Block { id, inside } if id == wanted => Some(inside),
            _ => None,
        })
    };
    let (mut block, mut list) = (None, None);
    for entry in entries(BLOCK_INFO)? {
        let Entry::Record { code, values, .. } = entry else { continue };
        match (code, &values[..]) {
            (SET_BLOCK, &[id]) => block = Some(id),
            (NAME_RECORD, [code, ..]) if code == TWO_CHUNKS.end() => return None,
            (NAME_RECORD, [code, name @ ..]) if name.iter().copied().eq(LIST.bytes().map(u64::from)) => {
                list = block.zip(Some(*code));
            }
            _ => {}
        }
    }
    let (block, list) = list.filter(|(_, code)| TWO_CHUNKS.contains(code))?;
    entries(block)?.find_map(|entry| match entry {
        Entry::Record { code_at_bit, code, .. } if code == list => Some(code_at_bit),
        _ => None,
    })
}
