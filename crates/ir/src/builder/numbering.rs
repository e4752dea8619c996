//! Value numbering: an instruction that equals one in sight is that one.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use spirv::Op as Core;

use super::Builder;
use crate::{Flags, Op, Operand, Type, Value};

#[derive(Debug)]
pub(super) struct Numbering {
    /// Hashes and positions of the instructions in sight.
    table: HashTable<(u32, u32)>,
    /// The same in program order, with stores.
    in_sight: Vec<(u32, u32)>,
}

/// The table reads the highest and the lowest bits.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn hash_of(op: Op, operands: &[Operand]) -> u32 {
    let mut hasher = FxHasher::default();
    std::hash::Hash::hash(&op, &mut hasher);
    for operand in operands {
        match *operand {
            Operand::Value(value) => std::hash::Hash::hash(&value, &mut hasher),
            Operand::Literal(word) => hasher.write_u32(word),
            _ => {}
        }
    }
    hasher.finish() as u32
}

impl Numbering {
    pub fn with_capacity(capacity: usize) -> Numbering {
        Numbering { table: HashTable::with_capacity(capacity), in_sight: Vec::with_capacity(capacity) }
    }

    /// Forgets the instructions of a block that has ended.
    pub fn forget_after(&mut self, marker: usize) {
        while let Some(last) = self.in_sight.pop_if(|entry| entry.1 as usize > marker) {
            if let Ok(entry) = self.table.find_entry(widen(last.0), |&entry| entry == last) {
                entry.remove();
            }
        }
    }

    pub fn note_store(&mut self, at: usize) {
        self.in_sight.push((0, at as u32));
    }

    pub fn is_in_sight(&self, at: usize) -> bool {
        self.in_sight.binary_search_by_key(&(at as u32), |entry| entry.1).is_ok()
    }
}

impl Builder<'_> {
    pub(super) fn numbered(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Value {
        let hash = hash_of(op, operands);
        let code = self.code();
        let is_equal = |&(other_hash, at): &(u32, u32)| {
            let other = &code.insts[at as usize];
            other_hash == hash
                && (other.op, other.ty, other.flags - Flags::PRECISE) == (op, ty, self.flags - Flags::PRECISE)
                && code.operands(at as usize) == operands
        };
        let earlier = self.draft.numbering.table.find(widen(hash), is_equal).copied();
        if let Some((_, at)) = earlier.filter(|entry| op != Core::Load.into() || self.is_current(entry.1 as usize)) {
            // One instruction serves both, and is as exact as either wants.
            self.draft.function.insts[at as usize].flags |= self.flags;
            return Value::of_inst(at as usize);
        }
        let entry = (hash, self.push(op, ty, operands) as u32);
        if op == Core::Load.into() {
            self.note_load(entry.1 as usize);
        }
        let numbering = &mut self.draft.numbering;
        match earlier.and_then(|stale| numbering.table.find_mut(widen(hash), |&other| other == stale)) {
            Some(stale) => *stale = entry,
            None => drop(numbering.table.insert_unique(widen(hash), entry, |entry| widen(entry.0))),
        }
        numbering.in_sight.push(entry);
        Value::of_inst(entry.1 as usize)
    }
}
