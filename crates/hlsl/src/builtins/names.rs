//! A quick "no" for the thousands of names in a header that are not built in.

use super::{CONSTANTS, FUNCTIONS, HEAPS, OBJECTS};

const BITS: usize = 1 << 13;

/// False only if no function, object, heap or constant has the name, in any namespace.
#[inline]
pub fn may_be_named(name: &str) -> bool {
    let bit = bit_of(name);
    FILTER[bit / 64] >> (bit % 64) & 1 != 0
}

const fn bit_of(name: &str) -> usize {
    let bytes = match name.as_bytes() {
        [b'v', b'k', b':', b':', rest @ ..] | rest => rest,
    };
    let ([first, .., last] | [first @ last]) = *bytes else { return 0 };
    let key = u32::from_le_bytes([first, bytes[bytes.len() / 2], last, bytes.len() as u8]);
    (key.wrapping_mul(0x9E37_79B1) >> (32 - BITS.ilog2())) as usize
}

static FILTER: [u64; BITS / 64] = {
    let mut filter = [0; BITS / 64];
    macro_rules! add {
        ($($table:ident $name:tt),*) => {$(
            let mut row = 0;
            while row < $table.len() {
                let bit = bit_of($table[row].$name);
                filter[bit / 64] |= 1 << (bit % 64);
                row += 1;
            }
        )*};
    }
    add!(FUNCTIONS name, OBJECTS 0, HEAPS 0, CONSTANTS 0);
    filter
};
