//! Joins the values of slots at the end of a construct, with parameters or, for a small `if`, with selects.

use smallvec::SmallVec;
use spirv::{Op as Core, SelectionControl};

use super::control::Edge;
use super::{Builder, Slot};
use crate::{Effect, Flags, Op, Type, Value};

/// How many instructions may run needlessly to save a branch, without and with `[flatten]`.
const SPECULATION_LIMITS: [usize; 2] = [6, 64];

impl Builder<'_> {
    pub(super) fn join(&mut self, opener: usize, end: usize, edges: &[Edge]) {
        if edges.is_empty() {
            self.op(Core::Unreachable, Type::VOID, &[]);
            return;
        }
        let mut slots: SmallVec<[Slot; 16]> =
            edges.iter().flat_map(|edge| &edge.changes).map(|entry| entry.0).collect();
        slots.retain(|slot| self.draft.slots.is_live(*slot));
        slots.sort_unstable();
        slots.dedup();
        // For each slot on which the edges disagree, its value on every edge.
        let mut delivered: SmallVec<[Value; 32]> = SmallVec::new();
        slots.retain(|&mut slot| {
            let (start, before) = (delivered.len(), self.get(slot));
            delivered.extend(edges.iter().map(|edge| {
                edge.changes.binary_search_by_key(&slot, |entry| entry.0).map_or(before, |at| edge.changes[at].1)
            }));
            let mut defined = delivered[start..].iter().copied().filter(|&value| !self.module.is_undef(value));
            let first = defined.next().unwrap_or(delivered[start]);
            let agree = defined.all(|value| value == first) && first.inst().is_none_or(|at| at < opener);
            if agree {
                delivered.truncate(start);
                if first != before {
                    self.set(slot, first);
                }
            }
            !agree
        });
        if edges.len() == 2 && self.can_flatten(opener, end, &delivered) {
            return self.flatten(opener, end, &slots, &delivered);
        }
        for (&slot, values) in slots.iter().zip(delivered.chunks(edges.len())) {
            let param = self.param(self.type_of(values[0]), None);
            self.set(slot, param);
        }
        for (index, edge) in edges.iter().enumerate() {
            let values = delivered.iter().skip(index).step_by(edges.len());
            self.draft.function.set_operands(edge.jump, values.map(|&value| value.into()));
            self.draft.function.insts[edge.jump].link = end as u32;
        }
    }

    fn can_flatten(&self, opener: usize, end: usize, delivered: &[Value]) -> bool {
        let code = self.code();
        if !self.optimizes() || code.insts[opener].op != Op::If {
            return false;
        }
        let control = SelectionControl::from_bits_retain(code.literals(opener).next().unwrap_or(0));
        let mut budget = match control {
            SelectionControl::DONT_FLATTEN => 0,
            _ => SPECULATION_LIMITS[usize::from(control == SelectionControl::FLATTEN)],
        };
        let otherwise = code.insts[opener].link();
        let is_cheap = |at: usize| {
            let op = if code.insts[at].op == Op::Note { Op::Nop } else { code.insts[at].op };
            let cost = if op == Op::Nop {
                0
            } else if op.is_rearrangement() || op.is_lanewise() {
                1
            } else {
                3
            };
            op.effect() == Effect::Pure && budget.checked_sub(cost).inspect(|&rest| budget = rest).is_some()
        };
        let types = &self.module.types;
        (opener + 1..otherwise - 1).chain(otherwise + 1..end - 1).all(is_cheap)
            && delivered.iter().map(|&value| self.type_of(value)).all(|ty| types.is_scalar(ty) || types.is_vector(ty))
    }

    fn flatten(&mut self, opener: usize, end: usize, slots: &[Slot], delivered: &[Value]) {
        let (inst, condition) = (self.code().insts[opener], self.code().arg(opener, 0));
        for at in [opener, inst.link() - 1, inst.link(), end - 1, end] {
            self.draft.function.erase(at);
        }
        // A note from either block would now speak for both.
        for at in opener..end {
            if self.code().insts[at].op == Op::Note {
                self.draft.function.erase(at);
            }
        }
        self.flags = Flags::empty();
        let when_true = usize::from(inst.flags.contains(Flags::NEGATED));
        for (&slot, values) in slots.iter().zip(delivered.chunks(2)) {
            let value = self.select(condition, values[when_true], values[1 - when_true]);
            self.set(slot, value);
        }
    }
}
