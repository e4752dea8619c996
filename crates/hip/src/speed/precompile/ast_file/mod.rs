//! Changes a precompiled header that clang has just written, where it has no flag for that. Nothing in the file moves.

mod bitstream;
mod default_arguments;
mod lighten;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::bitstream::{Block, Entry, Record};
use super::Doubtful;

/// The block that names the other blocks and their records, and its own records.
const BLOCK_INFO: u64 = 0;
const SET_BLOCK: u64 = 1;
const NAME_RECORD: u64 = 3;

/// Bits to write, and the position of the first.
type Patch = (usize, Vec<bool>);

pub fn mend(path: &str) -> Doubtful<()> {
    let mut bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let file = AstFile::parse(&bytes).ok_or("clang wrote it in an unknown form")?;
    let mut patches =
        default_arguments::patches(&file).ok_or("it would change when a default argument is destroyed")?;
    patches.extend(lighten::patch(&file));
    for (at, bit) in patches.into_iter().flat_map(|(start, bits)| (start..).zip(bits)) {
        bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | u8::from(bit) << (at % 8);
    }
    std::fs::write(path, bytes).map_err(|error| error.to_string())
}

struct AstFile<'a> {
    bytes: &'a [u8],
    /// The block and the code of each kind of record, by name. They differ between versions.
    codes: FxHashMap<String, (u64, u64)>,
    /// Where those names are. They are for tools, and clang skips them.
    spare_bits: Range<usize>,
}

impl<'a> AstFile<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let names = Block::of_file(bytes).inner(BLOCK_INFO)?;
        let (spare_bits, mut block, mut codes) = (names.bits(), None, FxHashMap::default());
        for Record { code, values, .. } in names.filter_map(Entry::record) {
            match (code, &values[..]) {
                (SET_BLOCK, &[id]) => block = Some(id),
                (NAME_RECORD, [code, name @ ..]) => {
                    codes.insert(name.iter().map(|&letter| char::from(letter as u8)).collect(), (block?, *code));
                }
                _ => {}
            }
        }
        Some(AstFile { bytes, codes, spare_bits })
    }

    fn code(&self, name: &str) -> Option<u64> {
        self.codes.get(name).map(|&(_, code)| code)
    }

    /// The outermost block with such records.
    fn block_of(&self, name: &str) -> Option<Block<'a>> {
        Block::of_file(self.bytes).inner(self.codes.get(name)?.0)
    }

    fn records(&self, name: &str) -> Option<impl Iterator<Item = Record>> {
        let code = self.code(name)?;
        Some(self.block_of(name)?.filter_map(Entry::record).filter(move |record| record.code == code))
    }
}
