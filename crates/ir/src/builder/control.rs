//! Opens and closes constructs, and joins the values of slots where control flow meets.

use smallvec::SmallVec;
use spirv::{LoopControl, Op as Core, SelectionControl};

use super::slots::Slot;
use super::{Builder, Operands};
use crate::{Flags, Op, Operand, Type, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    Flatten,
    Branch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopHint {
    #[default]
    None,
    /// With the source's bound on the number of trips, if it gives one.
    Unroll(Option<u32>),
    DontUnroll,
}

/// An open construct, by its depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target(usize);

/// A jump whose label is not written yet.
#[derive(Debug)]
struct Edge {
    jump: usize,
    changes: Vec<(Slot, Value)>,
}

#[derive(Debug)]
pub(super) struct Construct {
    op: Op,
    /// `None` if control cannot get here, and nothing is written.
    opener: Option<usize>,
    /// The marker that began the current block.
    marker: usize,
    trail_mark: usize,
    outer_floor: usize,
    exits: Vec<Edge>,
    /// The slots behind a loop's parameters, or behind the result of an `if`.
    carried: Vec<Slot>,
    has_default: bool,
}

impl Hint {
    fn operand(self) -> Operand {
        let control = match self {
            Hint::None => SelectionControl::NONE,
            Hint::Flatten => SelectionControl::FLATTEN,
            Hint::Branch => SelectionControl::DONT_FLATTEN,
        };
        control.bits().into()
    }
}

/// Control flow as source languages have it. A result is visible only in the block that computes it.
impl Builder<'_> {
    /// `begin_if … [begin_else …] end_if`
    pub fn begin_if(&mut self, condition: Value, hint: Hint) {
        self.open(Op::If, &[condition.into(), hint.operand()], Flags::empty());
    }

    pub fn begin_else(&mut self) {
        self.exit(self.innermost());
        self.next_block(Op::Else, &[], Flags::empty());
    }

    pub fn end_if(&mut self) {
        self.close();
    }

    /// Ends the first block of an `if` that has a result: `begin_if … begin_else_with(a) … end_if_with(b)`.
    pub fn begin_else_with(&mut self, result: Value) {
        let slot = self.slot(self.type_of(result));
        self.set(slot, result);
        self.top().carried.push(slot);
        self.begin_else();
    }

    pub fn end_if_with(&mut self, result: Value) -> Value {
        let slot = self.top().carried[0];
        self.set(slot, result);
        self.close();
        self.take(slot)
    }

    /// `begin_loop … begin_step … end_loop`, which repeats until a break.
    ///
    /// `while (c)` starts its body with `break_unless(c)`, and `do … while (c)` ends its step with it.
    pub fn begin_loop(&mut self, hint: LoopHint) {
        let control = match hint {
            LoopHint::None => LoopControl::NONE,
            LoopHint::Unroll(_) => LoopControl::UNROLL,
            LoopHint::DontUnroll => LoopControl::DONT_UNROLL,
        };
        self.open_loop(&[control.bits().into()], Vec::new());
        self.open(Op::Region, &[], Flags::empty());
    }

    /// Ends the body, and starts the code that `continue` goes to.
    pub fn begin_step(&mut self) {
        self.close();
    }

    pub fn end_loop(&mut self) {
        self.close();
    }

    /// Leaves the innermost loop or switch.
    pub fn break_(&mut self) {
        self.exit(self.enclosing(|op| matches!(op, Op::Loop | Op::Switch)));
    }

    pub fn break_unless(&mut self, condition: Value) {
        self.open(Op::If, &[condition.into(), Hint::None.operand()], Flags::NEGATED);
        self.break_();
        self.close();
    }

    /// Goes to the step of the innermost loop.
    pub fn continue_(&mut self) {
        self.exit(self.enclosing(|op| op == Op::Region));
    }

    /// `begin_switch (begin_case …)* end_switch`. Code before the first case is unreachable.
    pub fn begin_switch(&mut self, selector: Value, hint: Hint) {
        self.open(Op::Switch, &[selector.into(), hint.operand()], Flags::empty());
    }

    /// Starts the block for these values of the selector. The block before falls through to it, unless it has left.
    pub fn begin_case(&mut self, values: &[u64], is_default: bool) {
        let Some(opener) = self.top().opener else { return };
        let ty = self.type_of(self.draft.function.arg(opener, 0));
        let values: Operands = values.iter().map(|&bits| self.module.constant(ty, bits).into()).collect();
        self.case(&values, if is_default { Flags::DEFAULT } else { Flags::empty() });
    }

    pub fn end_switch(&mut self) {
        self.close();
    }

    fn enclosing(&self, wanted: impl Fn(Op) -> bool) -> Target {
        Target(self.draft.constructs.iter().rposition(|construct| wanted(construct.op)).expect("a construct to leave"))
    }
}

/// Control flow as the IR has it.
impl Builder<'_> {
    pub(crate) fn slot(&mut self, ty: Type) -> Slot {
        let undef = self.module.undef(ty);
        self.draft.slots.add(undef)
    }

    pub(crate) fn set(&mut self, slot: Slot, value: Value) {
        self.draft.slots.set(slot, value);
    }

    /// Reads a slot for the last time.
    pub(crate) fn take(&mut self, slot: Slot) -> Value {
        self.draft.slots.take(slot)
    }

    fn top(&mut self) -> &mut Construct {
        self.draft.constructs.last_mut().expect("an open construct")
    }

    fn innermost(&self) -> Target {
        Target(self.draft.constructs.len() - 1)
    }

    fn marker(&mut self, op: Op, operands: &[Operand], flags: Flags) -> usize {
        self.draft.function.push(op, Type::VOID, operands, self.span, flags)
    }

    fn param(&mut self, ty: Type, entry: Option<Value>) -> Value {
        let entry = entry.map(Operand::Value);
        Value::of_inst(self.draft.function.push(Op::Param, ty, entry.as_slice(), self.span, Flags::empty()))
    }

    pub(crate) fn open(&mut self, op: Op, operands: &[Operand], flags: Flags) -> Target {
        let opener = self.draft.reachable.then(|| self.marker(op, operands, flags));
        let (trail_mark, outer_floor) = self.draft.slots.open();
        let (marker, exits, carried) = (opener.unwrap_or(0), Vec::new(), Vec::new());
        let construct = Construct { op, opener, marker, trail_mark, outer_floor, exits, carried, has_default: false };
        self.draft.constructs.push(construct);
        self.draft.reachable &= op != Op::Switch;
        self.innermost()
    }

    /// Opens a loop. Only the `carried` slots keep their values from one trip to the next.
    pub(crate) fn open_loop(&mut self, operands: &[Operand], carried: Vec<Slot>) -> Target {
        let target = self.open(Op::Loop, operands, Flags::empty());
        if self.draft.reachable {
            for &slot in &carried {
                let entry = self.draft.slots.get(slot);
                let param = self.param(self.type_of(entry), Some(entry));
                self.set(slot, param);
            }
        }
        self.top().carried = carried;
        target
    }

    fn edge(&mut self, target: Target) -> Option<Edge> {
        std::mem::take(&mut self.draft.reachable).then(|| Edge {
            jump: self.marker(Op::Jump, &[], Flags::empty()),
            changes: self.draft.slots.changes_since(self.draft.constructs[target.0].trail_mark),
        })
    }

    /// Jumps to the end of a construct.
    pub(crate) fn exit(&mut self, target: Target) {
        let edge = self.edge(target);
        self.draft.constructs[target.0].exits.extend(edge);
    }

    /// Jumps to the start of a loop.
    pub(crate) fn repeat(&mut self, target: Target) {
        if std::mem::take(&mut self.draft.reachable) {
            let construct = &self.draft.constructs[target.0];
            let values: Operands = construct.carried.iter().map(|&slot| self.draft.slots.get(slot).into()).collect();
            let header = construct.marker;
            let jump = self.marker(Op::Jump, &values, Flags::empty());
            self.draft.function.insts[jump].link = header as u32;
        }
    }

    /// Ends the current block, which has its terminator, with a marker.
    fn next_block(&mut self, op: Op, operands: &[Operand], flags: Flags) -> Option<usize> {
        let Construct { opener, marker: previous, trail_mark, .. } = *self.top();
        self.draft.slots.undo_to(trail_mark);
        opener?;
        let marker = self.marker(op, operands, flags);
        self.draft.function.insts[previous].link = marker as u32;
        self.top().marker = marker;
        self.draft.reachable = true;
        Some(marker)
    }

    pub(crate) fn case(&mut self, values: &[Operand], flags: Flags) {
        let fall_through = self.edge(self.innermost());
        self.top().has_default |= flags.contains(Flags::DEFAULT);
        let (Some(label), Some(mut edge)) = (self.next_block(Op::Case, values, flags), fall_through) else { return };
        edge.changes.retain(|&(slot, value)| self.draft.slots.get(slot) != value);
        for &(slot, value) in &edge.changes {
            let param = self.param(self.type_of(value), Some(self.draft.slots.get(slot)));
            self.set(slot, param);
        }
        self.draft.function.insts[edge.jump].link = label as u32;
        self.draft.function.set_operands(edge.jump, edge.changes.iter().map(|change| change.1.into()));
    }

    /// Closes the innermost construct. Its last block goes on to the end, or for a loop to the start.
    pub(crate) fn close(&mut self) {
        let target = self.innermost();
        let Construct { op, opener, marker, has_default, .. } = *self.top();
        match op {
            Op::Loop => self.repeat(target),
            Op::If if opener == Some(marker) => self.begin_else(),
            Op::Switch if !has_default => {
                self.exit(target);
                self.case(&[], Flags::DEFAULT);
            }
            Op::Region if self.top().exits.is_empty() => return self.dissolve(),
            _ => {}
        }
        self.exit(target);
        let end = self.next_block(Op::End, &[], Flags::empty());
        let construct = self.draft.constructs.pop().expect("an open construct");
        self.draft.slots.close(construct.outer_floor);
        if let (Some(opener), Some(end)) = (opener, end) {
            self.draft.function.insts[end].link = opener as u32;
            self.join(opener, end, &construct.exits);
        }
    }

    /// Makes the contents of a region that nothing leaves early part of the block around it.
    fn dissolve(&mut self) {
        let construct = self.draft.constructs.pop().expect("an open construct");
        self.draft.slots.close(construct.outer_floor);
        if let Some(opener) = construct.opener {
            self.draft.function.erase(opener);
        }
    }

    /// Gives each slot its value after a construct, through a `Param` if the edges differ.
    fn join(&mut self, opener: usize, end: usize, edges: &[Edge]) {
        let mut slots: SmallVec<[Slot; 16]> =
            edges.iter().flat_map(|edge| &edge.changes).map(|entry| entry.0).collect();
        slots.retain(|slot| self.draft.slots.is_live(*slot));
        slots.sort_unstable();
        slots.dedup();
        let mut delivered: SmallVec<[Value; 32]> = SmallVec::new();
        for slot in slots {
            let (start, before) = (delivered.len(), self.draft.slots.get(slot));
            delivered.extend(edges.iter().map(|edge| {
                edge.changes.binary_search_by_key(&slot, |entry| entry.0).map_or(before, |at| edge.changes[at].1)
            }));
            let mut defined = delivered[start..].iter().copied().filter(|&value| !self.module.is_undef(value));
            let first = defined.next().unwrap_or(delivered[start]);
            let value = if defined.all(|value| value == first) && first.inst().is_none_or(|at| at < opener) {
                delivered.truncate(start);
                first
            } else {
                self.param(self.type_of(first), None)
            };
            if value != before {
                self.set(slot, value);
            }
        }
        for (index, edge) in edges.iter().enumerate() {
            let values = delivered.iter().skip(index).step_by(edges.len());
            self.draft.function.set_operands(edge.jump, values.map(|&value| value.into()));
            self.draft.function.insts[edge.jump].link = end as u32;
        }
        if edges.is_empty() {
            self.op(Core::Unreachable, Type::VOID, &[]);
        }
    }
}
