//! Opens and closes constructs, and joins the values of slots where control flow meets.

use spirv::{LoopControl, SelectionControl};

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
pub(super) struct Edge {
    pub jump: usize,
    pub changes: Vec<(Slot, Value)>,
    /// How many constructs were open around it.
    depth: usize,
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
    pub(crate) fn operand(self) -> Operand {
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
        self.open_loop(&[control.bits().into()], Flags::empty(), Vec::new());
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
        if let Some(header) = self.draft.constructs[self.enclosing(|op| op == Op::Loop).0].opener {
            self.draft.function.insts[header].flags |= Flags::CONTINUES;
        }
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

    pub(crate) fn slot_holding(&mut self, value: Value) -> Slot {
        self.draft.slots.add(value)
    }

    pub(crate) fn set(&mut self, slot: Slot, value: Value) {
        self.draft.slots.set(slot, value);
    }

    pub(crate) fn get(&self, slot: Slot) -> Value {
        self.draft.slots.get(slot)
    }

    /// Promises that the slot is not read once the clock has passed `time`, which saves joining it.
    pub(crate) fn expire(&mut self, slot: Slot, time: usize) {
        self.draft.slots.expire(slot, time as u32);
    }

    pub(crate) fn set_clock(&mut self, time: usize) {
        self.draft.slots.clock = time as u32;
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
        self.note_observer(self.code().insts.len());
        self.draft.function.push(op, Type::VOID, operands, self.span, flags)
    }

    pub(super) fn param(&mut self, ty: Type, entry: Option<Value>) -> Value {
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
    pub(crate) fn open_loop(&mut self, operands: &[Operand], flags: Flags, carried: Vec<Slot>) -> Target {
        let target = self.open(Op::Loop, operands, flags);
        if self.draft.reachable {
            self.note_write(self.code().insts.len() - 1);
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
            depth: self.draft.constructs.len(),
            changes: self.draft.slots.changes_since(self.draft.constructs[target.0].trail_mark),
        })
    }

    /// Jumps to the end of a construct.
    pub(crate) fn exit(&mut self, target: Target) {
        let edge = self.edge(target);
        self.draft.constructs[target.0].exits.extend(edge);
    }

    /// Jumps to the start of a loop.
    fn repeat(&mut self, target: Target) {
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
        self.forget_after(previous);
        let marker = self.marker(op, operands, flags);
        self.draft.function.insts[previous].link = marker as u32;
        self.top().marker = marker;
        self.draft.reachable = true;
        Some(marker)
    }

    fn forget_after(&mut self, marker: usize) {
        self.draft.numbering.forget_after(marker);
        self.draft.facts.forget_after(marker);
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
            Op::Region => {
                self.take_back_last_exit();
                if self.top().exits.is_empty() {
                    return self.dissolve();
                }
                self.turn_region_into_if();
            }
            _ => {}
        }
        self.exit(target);
        let end = self.next_block(Op::End, &[], Flags::empty());
        let construct = self.draft.constructs.pop().expect("an open construct");
        self.draft.slots.close(construct.outer_floor);
        if let (Some(opener), Some(end)) = (construct.opener, end) {
            self.draft.function.insts[end].link = opener as u32;
            self.join(opener, end, &construct.exits);
        }
    }

    /// A jump from the end of a region to just after it does nothing.
    fn take_back_last_exit(&mut self) {
        let length = self.code().insts.len();
        if self.top().exits.pop_if(|edge| edge.jump + 1 == length).is_some() {
            self.draft.function.insts.pop();
            self.draft.reachable = true;
        }
    }

    /// `region { a; if c { b; exit }; rest }` is `a; if c { b } else { rest }`.
    fn turn_region_into_if(&mut self) {
        let depth = self.draft.constructs.len();
        let Some(Construct { opener: Some(region), exits, .. }) = self.draft.constructs.last() else { return };
        let (region, [exit]) = (*region, &exits[..]) else { return };
        let (otherwise, end) = (exit.jump + 1, exit.jump + 3);
        let ops = self.code().insts[otherwise..].iter().map(|inst| inst.op).take(3);
        if exit.depth != depth + 1 || !ops.eq([Op::Else, Op::Jump, Op::End]) {
            return;
        }
        if self.draft.reachable && self.code().insts[end - 1].link() == end {
            let opener = self.code().insts[end].link();
            self.forget_after(region);
            for at in [region, end - 1, end] {
                self.draft.function.erase(at);
            }
            (self.top().opener, self.top().marker) = (Some(opener), otherwise);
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
}
