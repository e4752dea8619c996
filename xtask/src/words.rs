//! The binary form of a SPIR-V module.

use std::ops::Range;

const HEADER_WORDS: usize = 5;

/// Where each instruction of a valid module lies.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let from = |start: usize| Some(start..start + (module.get(start)? >> 16).max(1) as usize);
    std::iter::successors(from(HEADER_WORDS), move |last| from(last.end))
}
