//! Text in the encodings that callers use.

use std::sync::Arc;

use crate::abi::{Wide, page};

/// A caller's string that ends with a zero, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct WideText(*const Wide);

impl WideText {
    pub fn read(self) -> Option<String> {
        // SAFETY: only a caller makes one of these, and it promises the zero.
        let units = (0..).map(|at| unsafe { self.0.add(at).read() }).take_while(|&unit| unit != 0);
        let bytes = (!self.0.is_null()).then(|| units.flat_map(Wide::to_le_bytes).collect::<Vec<_>>());
        Some(decode(&bytes?, crate::abi::WIDE_PAGE).to_string())
    }
}

/// With a zero at the end.
pub fn to_wide(text: &str) -> Vec<Wide> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(Wide::from);
    units.chain([0]).collect()
}

/// The longer marks come first, as UTF-32's starts like UTF-16's.
const BYTE_ORDER_MARKS: [(&[u8], u32); 5] = [
    (b"\xff\xfe\0\0", page::UTF32),
    (b"\0\0\xfe\xff", page::UTF32_BIG),
    (b"\xff\xfe", page::UTF16),
    (b"\xfe\xff", page::UTF16_BIG),
    (b"\xef\xbb\xbf", page::UTF8),
];

/// The bytes after any byte-order mark, and their code page: the mark's, or else the one that is claimed.
pub fn without_mark(bytes: &[u8], claimed: u32) -> (&[u8], u32) {
    BYTE_ORDER_MARKS
        .iter()
        .find_map(|&(mark, page)| Some((bytes.strip_prefix(mark)?, page)))
        .unwrap_or((bytes, claimed))
}

/// Zeros at the end are dropped, as callers count a terminator or not as they please. A code page that is not
/// Unicode's is read as UTF-8: outside comments, HLSL is ASCII.
pub fn decode(bytes: &[u8], page: u32) -> Arc<str> {
    let (bytes, page) = without_mark(bytes, page);
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let letters = char::decode_utf16(bytes.as_chunks().0.iter().map(|&pair| unit(pair)));
        letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let utf32 = |unit: fn([u8; 4]) -> u32| {
        let letters = bytes.as_chunks().0.iter().map(|&quad| char::from_u32(unit(quad)));
        letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let text: String = match page {
        page::UTF16 => utf16(u16::from_le_bytes),
        page::UTF16_BIG => utf16(u16::from_be_bytes),
        page::UTF32 => utf32(u32::from_le_bytes),
        page::UTF32_BIG => utf32(u32::from_be_bytes),
        _ => {
            return spirefly_shader::decode(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1)]);
        }
    };
    text.trim_end_matches('\0').into()
}
