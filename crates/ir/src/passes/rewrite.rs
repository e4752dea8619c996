//! Copies a function through the builder, which simplifies what it is given. Most passes are a [`Visitor`] that steps
//! in for some instructions.
//!
//! The copy also settles control flow: it follows constant conditions, skips dead code, moves code out of an `if`
//! whose other block leaves, and splits struct and array parameters into their leaves.

use smallvec::SmallVec;
use spirv::Op as Core;

use super::liveness::Liveness;
use crate::builder::{Operands, Rules, Slot, Target};
use crate::{Builder, Draft, Flags, Frame, Function, Inst, Module, Op, Operand, Type, Value, ValueKind};

/// A parameter with more leaves stays whole.
const SPLIT_LIMIT: u32 = 64;

/// Positions and values that it is given belong to the source.
pub(super) trait Visitor {
    /// Translates an instruction that is not a marker or a jump.
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        r.copy(at);
    }

    /// Called once a `Param` has its value.
    fn param_defined(&mut self, _r: &mut Rewriter, _at: usize) {}

    fn param_type(&mut self, r: &mut Rewriter, at: usize) -> Type {
        r.source.insts[at].ty
    }

    /// What to pass to a `Param` in place of `value`.
    fn argument(&mut self, r: &mut Rewriter, value: Value) -> Value {
        r.value(value)
    }

    /// The visitor's own slots that a loop writes.
    fn carried(&mut self, _r: &mut Rewriter, _header: usize) -> Vec<Slot> {
        Vec::new()
    }

    /// To unroll a loop: how often it jumps back.
    fn trips(&mut self, _r: &mut Rewriter, _header: usize) -> Option<usize> {
        None
    }

    /// The parameters of a loop that keep their entry values, though the jump back does not simply hand them on.
    fn steady(&mut self, _r: &mut Rewriter, _header: usize) -> Vec<usize> {
        Vec::new()
    }

    /// Jumps to the end of a construct, whose arguments are set.
    fn leave(&mut self, r: &mut Rewriter, _jump: usize, end: usize) {
        r.leave(end);
    }

    /// Called when a construct and its results are done.
    fn closed(&mut self, _r: &mut Rewriter, _opener: usize) {}
}

struct Label {
    at: usize,
    target: Option<Target>,
    /// One for each leaf of each live parameter.
    slots: SmallVec<[Slot; 4]>,
}

pub(super) struct Rewriter<'a> {
    pub b: Builder<'a>,
    pub source: &'a Function,
    liveness: Option<&'a Liveness>,
    values: Vec<Value>,
    variables: Vec<Option<Value>>,
    /// What stands in for each global, or nothing if they stay.
    pub globals: &'a [Value],
    /// The call whose body this is, while inlining.
    pub frame: Frame,
    labels: Vec<Label>,
}

/// The translation of an instruction that was dead.
const MISSING: Value = Value::of_inst((1 << 30) - 1);

/// A draft with the signature of `source`.
pub(super) fn draft_like(source: &Function, rules: Rules) -> Draft {
    let mut function = source.emptied();
    function.insts.extend_from_slice(&source.insts[source.parameters()]);
    Draft::continuing(function, Some(rules))
}

/// Replaces `function` by its copy.
pub(super) fn rewrite(module: &mut Module, function: &mut Function, rules: Rules, visitor: &mut dyn Visitor) {
    let mut draft = draft_like(function, rules);
    Rewriter::new(draft.at(module, function.span), function, None).run(visitor);
    *function = draft.function;
}

impl<'a> Rewriter<'a> {
    pub fn new(b: Builder<'a>, source: &'a Function, liveness: Option<&'a Liveness>) -> Self {
        let (values, variables) = (vec![MISSING; source.insts.len()], vec![None; source.variables.len()]);
        Rewriter { b, source, liveness, values, variables, globals: &[], frame: Frame::default(), labels: Vec::new() }
    }

    /// Copies the body into a function with the same parameters.
    pub fn run(&mut self, visitor: &mut dyn Visitor) {
        let parameters: Vec<Value> = self.source.parameters().map(Value::of_inst).collect();
        self.run_with(visitor, &parameters);
    }

    pub fn run_with(&mut self, visitor: &mut dyn Visitor, arguments: &[Value]) {
        for (at, &argument) in arguments.iter().enumerate() {
            self.define(at, argument);
            visitor.param_defined(self, at);
        }
        self.block(visitor, arguments.len());
    }

    /// The translation of a value of the source.
    #[inline]
    pub fn value(&mut self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Inst(at) if self.values[at] != MISSING => self.values[at],
            ValueKind::Inst(at) => self.b.module.undef(self.source.insts[at].ty),
            ValueKind::Variable(index) => {
                let variable = self.source.variables[index];
                let frame = if self.frame == Frame::default() { variable.frame } else { self.frame };
                *self.variables[index].get_or_insert_with(|| self.b.add_variable(crate::Variable { frame, ..variable }))
            }
            ValueKind::Global(index) => self.globals.get(index).copied().unwrap_or(value),
            ValueKind::Constant(_) => value,
        }
    }

    /// The translation of an instruction's operand.
    pub fn arg(&mut self, at: usize, index: usize) -> Value {
        self.value(self.source.arg(at, index))
    }

    pub fn define(&mut self, at: usize, value: Value) {
        self.values[at] = value;
    }

    #[inline]
    pub fn operands(&mut self, at: usize) -> Operands {
        let mut operands = Operands::from_slice(self.source.operands(at));
        for operand in &mut operands {
            if let Operand::Value(value) = operand {
                *value = self.value(*value);
            }
        }
        operands
    }

    pub fn copy(&mut self, at: usize) {
        let Inst { op, ty, .. } = self.source.insts[at];
        // Nearly all instructions are short, and a list of unknown length costs more than translating them does.
        self.values[at] = match *self.source.operands(at) {
            [a] => self.emit_translated(op, ty, [a]),
            [a, b] => self.emit_translated(op, ty, [a, b]),
            [a, b, c] => self.emit_translated(op, ty, [a, b, c]),
            _ => {
                let operands = self.operands(at);
                self.b.emit(op, ty, &operands)
            }
        };
    }

    #[inline]
    fn emit_translated<const N: usize>(&mut self, op: Op, ty: Type, operands: [Operand; N]) -> Value {
        let operands = operands.map(|operand| operand.value().map_or(operand, |value| self.value(value).into()));
        self.b.emit(op, ty, &operands)
    }

    /// Copies an access chain whose base may have changed its type.
    pub fn copy_chain(&mut self, at: usize) {
        let args: crate::builder::Values = self.source.args(at).map(|arg| self.value(arg)).collect();
        self.values[at] = self.b.access_chain(args[0], &args[1..]);
    }

    #[inline]
    fn is_live(&self, at: usize) -> bool {
        self.liveness.is_none_or(|liveness| liveness.is_live(at))
    }

    #[inline]
    fn move_to(&mut self, at: usize) {
        let inst = &self.source.insts[at];
        self.b.span = inst.span;
        if self.b.wants_debug_info()
            && let Some(frame) = inst.frame()
        {
            self.b.draft.frame = if self.frame == Frame::default() { frame } else { self.frame };
        }
        self.b.flags = inst.flags - Flags::NEGATED - Flags::DEFAULT - Flags::CONTINUES;
    }

    /// Copies from `start` to the end of its block. If the block just goes on to the next, control stays reachable.
    fn block(&mut self, visitor: &mut dyn Visitor, start: usize) {
        let source = self.source;
        for at in source.block(start) {
            let op = source.insts[at].op;
            if !self.b.draft.is_reachable() {
                return;
            } else if op == Op::Nop || !(self.is_live(at) || op.is_terminator()) {
                continue;
            }
            self.move_to(at);
            match op {
                Op::Jump => self.jump(visitor, at),
                Op::If | Op::Loop | Op::Switch | Op::Region => self.construct(visitor, at),
                _ => visitor.inst(self, at),
            }
        }
    }

    fn construct(&mut self, visitor: &mut dyn Visitor, opener: usize) {
        let end = self.source.end_of(opener);
        self.push_label(visitor, end);
        match self.source.insts[opener].op {
            Op::If => self.copy_if(visitor, opener, end),
            Op::Loop => self.copy_loop(visitor, opener, end),
            Op::Switch => self.copy_switch(visitor, opener, end),
            _ => {
                self.open_target(Op::Region, &[]);
                self.block(visitor, opener + 1);
                self.close(end);
            }
        }
        self.bind_params(visitor);
        self.labels.pop();
        visitor.closed(self, opener);
    }

    fn open_target(&mut self, op: Op, operands: &[Operand]) {
        let target = self.b.open(op, operands, Flags::empty());
        self.labels.last_mut().expect("the construct's label").target = Some(target);
    }

    fn close(&mut self, end: usize) {
        self.move_to(end);
        self.b.set_clock(end);
        self.b.close();
    }

    fn copy_if(&mut self, visitor: &mut dyn Visitor, opener: usize, end: usize) {
        let source = self.source;
        let mut operands = self.operands(opener);
        let mut condition = self.arg(opener, 0);
        let mut markers = [opener, source.insts[opener].link()];
        let mut negated = source.insts[opener].flags.contains(Flags::NEGATED);
        if let Some(not) = self.b.code().defined_by(condition, Core::LogicalNot) {
            (condition, negated) = (self.b.code().arg(not, 0), !negated);
        }
        if let Some(holds) = self.b.truth_of(condition).or(self.b.module.is_undef(condition).then_some(false)) {
            return self.block(visitor, markers[usize::from(holds == negated)] + 1);
        }
        let leaves = |marker: usize| !source.jumps_to(source.terminator(marker), end);
        if leaves(markers[1]) && !leaves(markers[0]) {
            markers.reverse();
            negated = !negated;
        }
        operands[0] = condition.into();
        self.b.open(Op::If, &operands, if negated { Flags::NEGATED } else { Flags::empty() });
        self.b.assume(condition, !negated);
        self.block(visitor, markers[0] + 1);
        let has_else = !leaves(markers[0]);
        if has_else {
            self.b.begin_else()
        } else {
            self.b.close()
        }
        self.b.assume(condition, negated);
        self.block(visitor, markers[1] + 1);
        if has_else {
            self.close(end);
        }
    }

    fn copy_loop(&mut self, visitor: &mut dyn Visitor, header: usize, end: usize) {
        let repeats = self.source.jumps_to(end - 1, header);
        let body = self.source.params(header).end;
        let outer = self.labels.len() - 1;
        let unrolled = if repeats { visitor.trips(self, header) } else { Some(0) };
        if unrolled.is_some() {
            self.open_target(Op::Region, &[]);
        }
        self.push_label(visitor, header);
        self.deliver_entry_values(visitor, header);
        for _ in 0..unrolled.map_or(0, |trips| trips + 1) {
            if self.b.draft.is_reachable() {
                self.bind_params(visitor);
                self.block(visitor, body);
            }
        }
        if self.b.draft.is_reachable() {
            self.move_to(header);
            let steady = if unrolled.is_none() { visitor.steady(self, header) } else { Vec::new() };
            let mut carried = visitor.carried(self, header);
            carried.extend(self.changing_slots(visitor, header, &steady));
            let target = self.b.open_loop(self.source.operands(header), self.source.insts[header].flags, carried);
            self.labels[outer].target.get_or_insert(target);
            self.bind_params(visitor);
            self.block(visitor, body);
            self.close(end);
        }
        self.labels.pop();
        if unrolled.is_some() {
            self.close(end);
        }
    }

    /// The slots of the loop parameters that the jump back does not simply hand on.
    fn changing_slots(&mut self, visitor: &mut dyn Visitor, header: usize, steady: &[usize]) -> Vec<Slot> {
        let source = self.source;
        let (mut changing, mut first) = (Vec::new(), 0);
        for param in source.params(header) {
            if self.is_live(param) {
                let ty = visitor.param_type(self, param);
                let count = if self.splits(ty) { self.b.module.types.leaves(ty) as usize } else { 1 };
                if !source.is_invariant(header, param) && steady.binary_search(&param).is_err() {
                    changing.extend(&self.labels[self.labels.len() - 1].slots[first..first + count]);
                }
                first += count;
            }
        }
        changing
    }

    fn copy_switch(&mut self, visitor: &mut dyn Visitor, opener: usize, end: usize) {
        let source = self.source;
        let next = |&marker: &usize| Some(source.insts[marker].link()).filter(|&next| next != end);
        let cases = std::iter::successors(next(&opener), next);
        let selector = self.arg(opener, 0);
        let is_default = |&case: &usize| source.insts[case].flags.contains(Flags::DEFAULT);
        let only = self.b.module.is_constant(selector).then(|| {
            let named = cases.clone().find(|&case| source.args(case).any(|value| value == selector));
            named.or_else(|| cases.clone().find(is_default)).expect("a switch has a default")
        });
        // Every case that is entered from the switch needs its entry values in place before any block runs.
        let mut waiting: Vec<Label> = Vec::new();
        let cases = cases.skip_while(|&case| only.is_some_and(|first| case != first));
        for case in cases.clone() {
            self.push_label(visitor, case);
            self.deliver_entry_values(visitor, case);
            waiting.extend(self.labels.pop());
        }
        let operands = if only.is_some() { Operands::new() } else { self.operands(opener) };
        self.open_target(if only.is_some() { Op::Region } else { Op::Switch }, &operands);
        let mut waiting = waiting.into_iter();
        self.labels.extend(waiting.next());
        for case in cases {
            if only.is_none() {
                self.b.case(source.operands(case), source.insts[case].flags & Flags::DEFAULT);
            }
            self.bind_params(visitor);
            // A block can fall through to the next case alone.
            self.labels.pop();
            self.labels.extend(waiting.next());
            self.block(visitor, source.params(case).end);
        }
        self.close(end);
    }

    fn jump(&mut self, visitor: &mut dyn Visitor, jump: usize) {
        let label = self.source.insts[jump].link();
        self.b.set_clock(jump);
        self.deliver(visitor, label, &mut self.source.args(jump));
        let inst = &self.source.insts[label];
        if inst.op == Op::End && self.source.insts[inst.link()].op != Op::If {
            visitor.leave(self, jump, label);
        }
    }

    fn label(&self, at: usize) -> &Label {
        self.labels.iter().rfind(|label| label.at == at).expect("a jump to a label around it")
    }

    /// Jumps to the translation of an `End`.
    pub fn leave(&mut self, end: usize) {
        self.b.exit(self.label(end).target.expect("the construct is open"));
    }

    fn splits(&self, ty: Type) -> bool {
        let types = &self.b.module.types;
        types.is_aggregate(ty) && (types.holds_pointer(ty) || types.leaves(ty) <= SPLIT_LIMIT)
    }

    fn push_label(&mut self, visitor: &mut dyn Visitor, at: usize) {
        let mut slots = SmallVec::new();
        for param in self.source.params(at) {
            if self.is_live(param) {
                let ty = visitor.param_type(self, param);
                self.add_slots(ty, &mut slots);
            }
        }
        self.labels.push(Label { at, target: None, slots });
    }

    fn add_slots(&mut self, ty: Type, slots: &mut SmallVec<[Slot; 4]>) {
        if !self.splits(ty) {
            return slots.push(self.b.slot(ty));
        }
        for index in 0..self.b.module.types.part_count(ty).unwrap_or(0) {
            self.add_slots(self.b.module.types.part(ty, index), slots);
        }
    }

    fn deliver_entry_values(&mut self, visitor: &mut dyn Visitor, label: usize) {
        let source = self.source;
        self.deliver(visitor, label, &mut source.params(label).map(|param| source.arg(param, 0)));
    }

    fn deliver(&mut self, visitor: &mut dyn Visitor, label: usize, values: &mut dyn Iterator<Item = Value>) {
        let params = self.source.params(label);
        if params.is_empty() {
            return;
        }
        let mut slots = self.label(label).slots.clone().into_iter();
        for (param, value) in params.zip(values) {
            if self.is_live(param) {
                let value = visitor.argument(self, value);
                self.scatter(value, &mut slots);
            }
        }
    }

    fn scatter(&mut self, value: Value, slots: &mut dyn Iterator<Item = Slot>) {
        let ty = self.b.type_of(value);
        if !self.splits(ty) {
            return self.b.set(slots.next().expect("a slot for each leaf"), value);
        }
        for index in 0..self.b.module.types.part_count(ty).unwrap_or(0) {
            let part = self.b.extract(value, &[index]);
            self.scatter(part, slots);
        }
    }

    /// Gives the parameters of the innermost label what their slots hold.
    fn bind_params(&mut self, visitor: &mut dyn Visitor) {
        let label = self.labels.last().expect("a label");
        let (params, mut slots) = (self.source.params(label.at), label.slots.clone().into_iter());
        self.b.flags = Flags::empty();
        for param in params {
            if self.is_live(param) {
                let ty = visitor.param_type(self, param);
                self.values[param] = self.gather(ty, &mut slots);
                visitor.param_defined(self, param);
            }
        }
    }

    fn gather(&mut self, ty: Type, slots: &mut dyn Iterator<Item = Slot>) -> Value {
        if !self.splits(ty) {
            return self.b.take(slots.next().expect("a slot for each leaf"));
        }
        let count = self.b.module.types.part_count(ty).unwrap_or(0);
        let parts: Vec<Value> =
            (0..count).map(|index| self.gather(self.b.module.types.part(ty, index), slots)).collect();
        self.b.op(Core::CompositeConstruct, ty, &parts)
    }
}
