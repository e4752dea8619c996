//! The binary encoding.

use smallvec::SmallVec;
use spirv::Op as Core;

pub(super) type Words = SmallVec<[u32; 16]>;

/// The most words that an instruction may have.
pub(super) const WORD_LIMIT: usize = u16::MAX as usize;

#[derive(Default)]
pub(super) struct Section {
    pub words: Vec<u32>,
    pub has_overflowed: bool,
}

impl Section {
    pub fn with_capacity(capacity: usize) -> Section {
        Section { words: Vec::with_capacity(capacity), has_overflowed: false }
    }

    #[inline]
    pub fn inst(&mut self, op: Core, operands: &[u32]) {
        self.raw(op as u32, operands);
    }

    pub fn raw(&mut self, opcode: u32, operands: &[u32]) {
        self.has_overflowed |= operands.len() >= WORD_LIMIT;
        self.words.push((operands.len() as u32 + 1) << 16 | opcode);
        self.words.extend_from_slice(operands);
    }

    pub fn inst_with_text(&mut self, op: Core, head: &[u32], text: &str) {
        let mut words = Words::from_slice(head);
        push_text(&mut words, text);
        self.inst(op, &words);
    }
}

/// Adds UTF-8 bytes, with a zero to end them. A zero inside the text would end it early, so that becomes a space.
pub(super) fn push_text(words: &mut Words, text: &str) {
    if text.contains('\0') {
        return push_text(words, &text.replace('\0', " "));
    }
    let (whole, rest) = text.as_bytes().as_chunks::<4>();
    words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
}

/// Adds a number in one word or two. A narrow signed integer fills its word with its sign.
pub(super) fn push_number(words: &mut Words, scalar: spirefly_ir::Scalar, bits: u64) {
    let bits = match scalar {
        spirefly_ir::Scalar::Int { signed: true, .. } => spirefly_ir::fold::signed_value(scalar, bits) as u64,
        _ => bits,
    };
    words.push(bits as u32);
    words.extend((scalar.bits() > 32).then_some((bits >> 32) as u32));
}
