//! Value numbering: an instruction that equals one in sight is that one.
//!
//! Equal instructions have the same newest operand, and most results have few users. So an instruction is filed under
//! that operand, which is still in the processor's cache, and goes to a hash table only when there is no room there.

use std::hash::Hasher;
use std::num::NonZeroU32;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use spirv::Op as Core;

use super::Builder;
use crate::{Flags, Op, Operand, Type, Value};

#[derive(Debug)]
pub(super) struct Numbering {
    /// By the position of the operand.
    users: Vec<Users>,
    /// Hashes and positions.
    table: HashTable<(u32, u32)>,
    /// In program order, with stores.
    in_sight: Vec<(u32, Home)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Users {
    first: [Option<NonZeroU32>; 2],
    has_more: bool,
}

/// Where an instruction is filed.
#[derive(Clone, Copy, Debug)]
enum Home {
    Users { operand: u32, index: u8 },
    Table { hash: u32 },
    Nowhere,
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
    pub fn with_capacity(instructions: usize) -> Numbering {
        Numbering {
            users: Vec::with_capacity(instructions),
            table: HashTable::with_capacity(instructions / 8),
            in_sight: Vec::with_capacity(instructions / 2),
        }
    }

    /// Forgets the instructions of a block that has ended.
    pub fn forget_after(&mut self, marker: usize) {
        while let Some((at, home)) = self.in_sight.pop_if(|entry| entry.0 as usize > marker) {
            self.remove(at, home);
        }
    }

    pub fn note_store(&mut self, at: usize) {
        self.in_sight.push((at as u32, Home::Nowhere));
    }

    pub fn is_in_sight(&self, at: usize) -> bool {
        self.in_sight.binary_search_by_key(&(at as u32), |entry| entry.0).is_ok()
    }

    /// The equal instruction and its home, or else the home for a new one.
    #[inline]
    fn find(&mut self, op: Op, operands: &[Operand], is_equal: impl Fn(u32) -> bool) -> (Option<u32>, Home) {
        let mut vacancy = None;
        if let Some(operand) = operands.iter().filter_map(|operand| operand.value()?.inst()).max() {
            if self.users.len() <= operand {
                self.users.resize(operand + 1, Users::default());
            }
            let users = &mut self.users[operand];
            for (index, user) in (0..).zip(users.first) {
                let home = Home::Users { operand: operand as u32, index };
                match user {
                    Some(at) if is_equal(at.get()) => return (Some(at.get()), home),
                    Some(_) => {}
                    None => vacancy = Some(home),
                }
            }
            match vacancy {
                Some(home) if !users.has_more => return (None, home),
                _ => users.has_more = true,
            }
        }
        let hash = hash_of(op, operands);
        let found = self.table.find(widen(hash), |entry| entry.0 == hash && is_equal(entry.1)).map(|entry| entry.1);
        (found, vacancy.filter(|_| found.is_none()).unwrap_or(Home::Table { hash }))
    }

    fn insert(&mut self, at: u32, home: Home) {
        match home {
            Home::Users { operand, index } => self.users[operand as usize].first[index as usize] = NonZeroU32::new(at),
            Home::Table { hash } => _ = self.table.insert_unique(widen(hash), (hash, at), |entry| widen(entry.0)),
            Home::Nowhere => {}
        }
        self.in_sight.push((at, home));
    }

    fn remove(&mut self, at: u32, home: Home) {
        match home {
            Home::Users { operand, index } => {
                self.users[operand as usize].first[index as usize].take_if(|user| user.get() == at);
            }
            Home::Table { hash } => _ = self.table.find_entry(widen(hash), |entry| entry.1 == at).map(|it| it.remove()),
            Home::Nowhere => {}
        }
    }
}

impl Builder<'_> {
    pub(super) fn numbered(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Value {
        let (code, flags) = (&self.draft.function, self.flags - Flags::PRECISE);
        let is_equal = |at: u32| {
            let other = &code.insts[at as usize];
            (other.op, other.ty, other.flags - Flags::PRECISE) == (op, ty, flags)
                && code.operands(at as usize) == operands
        };
        let (earlier, home) = self.draft.numbering.find(op, operands, is_equal);
        match earlier {
            Some(stale) if op == Core::Load.into() && !self.is_current(stale as usize) => {
                self.draft.numbering.remove(stale, home);
            }
            Some(at) => {
                // One instruction serves both, and is as exact as either wants.
                self.draft.function.insts[at as usize].flags |= self.flags;
                return Value::of_inst(at as usize);
            }
            None => {}
        }
        let at = self.push(op, ty, operands);
        if op == Core::Load.into() {
            self.note_load(at);
        }
        self.draft.numbering.insert(at as u32, home);
        Value::of_inst(at)
    }
}
