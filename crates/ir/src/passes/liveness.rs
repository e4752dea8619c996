//! Finds what a function's effects depend on: instructions, constructs, stores to locals, and parts of composites.

use spirv::Op as Core;

use super::nesting::Nesting;
use crate::{Effect, Function, Module, Op, Value, ValueKind};

/// A bit for each part of a composite. The last bit stands for all the parts from there on.
type Parts = u32;
const ALL: Parts = Parts::MAX;
const LAST_PART: u32 = Parts::BITS - 1;

/// How many instructions may lie between a vector and what is written back into it.
const MIXING_DEPTH: u32 = 6;

fn bit(part: u32) -> Parts {
    1 << part.min(LAST_PART)
}

pub(super) struct Liveness {
    demand: Vec<Parts>,
}

struct Search<'a> {
    module: &'a Module,
    function: &'a Function,
    nesting: &'a Nesting,
    demand: Vec<Parts>,
    /// The search runs backwards once. What it reaches behind this position waits in `revisit`.
    cursor: usize,
    revisit: Vec<usize>,
    /// Pairs of a variable and a store to it, in order.
    stores: Vec<(u32, u32)>,
    is_read: Vec<bool>,
}

impl Liveness {
    /// With `keep_unused`, computations and stores stay even if nothing reads them.
    pub fn of(module: &Module, function: &Function, nesting: &Nesting, keep_unused: bool) -> Liveness {
        let (demand, is_read) = (vec![0; function.insts.len()], vec![false; function.variables.len()]);
        let cursor = function.insts.len();
        let mut search =
            Search { module, function, nesting, demand, cursor, revisit: Vec::new(), stores: Vec::new(), is_read };
        for (at, inst) in function.insts.iter().enumerate() {
            let is_root = match inst.op.effect() {
                Effect::Control => inst.op == Op::Return,
                Effect::Writes if inst.op == Core::Store.into() && !keep_unused => {
                    let ValueKind::Variable(variable) = function.root_of(function.arg(at, 0)).kind() else {
                        search.demand[at] = ALL;
                        continue;
                    };
                    search.stores.push((variable as u32, at as u32));
                    false
                }
                Effect::Writes => inst.op != Core::Unreachable.into(),
                Effect::Convergent | Effect::Reads if inst.op.stays_unused() => true,
                _ => keep_unused && is_computation(module, inst),
            };
            search.demand[at] = if is_root { ALL } else { 0 };
        }
        search.stores.sort_unstable();
        search.run();
        for at in (0..function.insts.len()).filter(|&at| function.insts[at].op == Op::Note) {
            let anchors = function.arg(at, 0).inst().into_iter().chain(nesting.around(function, at).take(1));
            search.demand[at] = anchors.into_iter().all(|anchor| search.demand[anchor] != 0).into();
        }
        Liveness { demand: search.demand }
    }

    #[inline]
    pub fn is_live(&self, at: usize) -> bool {
        self.demand[at] != 0
    }

    pub fn is_part_live(&self, at: usize, part: u32) -> bool {
        self.demand[at] & bit(part) != 0
    }

    /// The operand of a shuffle that stays whole though the other one, which read its components, is dead.
    pub fn whole_operand(&self, function: &Function, shuffle: usize) -> Option<usize> {
        let is_dead = |side: usize| function.arg(shuffle, side).inst().is_some_and(|at| !self.is_live(at));
        (0..2).find(|&side| is_dead(1 - side) && !is_dead(side) && is_mixed_in_place(function, shuffle, side))
    }

    /// Whether a copy of the function would leave something out.
    pub fn has_dead_code(&self, function: &Function) -> bool {
        let is_structure = |op: Op| op.is_terminator() || matches!(op, Op::Else | Op::Case | Op::End);
        let mut body = function.parameters().end..function.insts.len();
        body.any(|at| !self.is_live(at) && !is_structure(function.insts[at].op))
    }
}

/// Whether a person who steps through the source expects to see it, unlike the plumbing around it.
fn is_computation(module: &Module, inst: &crate::Inst) -> bool {
    let is_plumbing = inst.op.is_rearrangement() || inst.op.derives_pointer() || inst.op == Core::Load.into();
    !is_plumbing && inst.op != Op::Nop && !module.types.holds_pointer(inst.ty) && !module.types.is_handle(inst.ty)
}

/// Whether a shuffle writes back into one operand what was made by mixing its components: `v.rgb = mul(m, v.rgb)`.
///
/// DXC keeps all that feeds such a vector even if only `v.a` is used, and with it the resources that an application
/// expects to find. Drivers work on single components, so they drop the rest at no cost.
fn is_mixed_in_place(function: &Function, shuffle: usize, side: usize) -> bool {
    fn reads(function: &Function, value: Value, vector: usize, is_mixed: bool, depth: u32) -> bool {
        match value.inst() {
            Some(at) if at == vector => is_mixed,
            Some(at) if at > vector && depth > 0 && function.insts[at].op.effect() == Effect::Pure => {
                let op = function.insts[at].op;
                let is_mixed = is_mixed || !(op.is_lanewise() || op.is_rearrangement());
                function.args(at).any(|arg| reads(function, arg, vector, is_mixed, depth - 1))
            }
            _ => false,
        }
    }
    let (vector, written) = (function.arg(shuffle, side), function.arg(shuffle, 1 - side));
    vector.inst().is_some_and(|vector| reads(function, written, vector, false, MIXING_DEPTH))
}

impl Search<'_> {
    fn run(&mut self) {
        while self.cursor > 0 {
            self.cursor -= 1;
            if self.demand[self.cursor] != 0 {
                self.visit(self.cursor);
            }
            while let Some(at) = self.revisit.pop() {
                self.visit(at);
            }
        }
    }

    #[inline]
    fn need_inst(&mut self, at: usize, parts: Parts) {
        let grown = self.demand[at] | parts;
        if std::mem::replace(&mut self.demand[at], grown) != grown && at >= self.cursor {
            self.revisit.push(at);
        }
    }

    #[inline]
    fn need(&mut self, value: Value, parts: Parts) {
        match value.kind() {
            ValueKind::Inst(at) => self.need_inst(at, parts),
            ValueKind::Variable(variable) if !std::mem::replace(&mut self.is_read[variable], true) => {
                let first = self.stores.partition_point(|entry| (entry.0 as usize) < variable);
                for index in first..self.stores.partition_point(|entry| entry.0 as usize <= variable) {
                    self.need_inst(self.stores[index].1 as usize, ALL);
                }
            }
            _ => {}
        }
    }

    fn lanes(&self, value: Value) -> u32 {
        self.module.types.lanes(self.function.type_of(self.module, value))
    }

    fn visit(&mut self, at: usize) {
        let (function, nesting, parts) = (self.function, self.nesting, self.demand[at]);
        let inst = &function.insts[at];
        if let Some(marker) = nesting.block(at) {
            self.need_inst(nesting.opener(function, marker), ALL);
        }
        match inst.op {
            Op::Param => {
                if let Some(label) = nesting.label_of(at) {
                    self.need_inst(nesting.opener(function, label), ALL);
                }
                nesting.incoming(function, at).for_each(|value| self.need(value, parts));
            }
            // Its arguments matter only through the parameters.
            Op::Jump => {}
            Op::If | Op::Loop | Op::Switch | Op::Region => {
                function.args(at).for_each(|value| self.need(value, ALL));
                nesting.jumps(function.end_of(at)).for_each(|jump| self.need_inst(jump, ALL));
            }
            Op::Core(Core::CompositeExtract) => {
                self.need(function.arg(at, 0), function.literals(at).next().map_or(ALL, bit))
            }
            Op::Core(Core::CompositeInsert) => {
                let index = function.literals(at).next().unwrap_or(0);
                if parts & bit(index) != 0 {
                    self.need(function.arg(at, 0), ALL);
                }
                let replaces_part = function.operands(at).len() == 3 && index < LAST_PART;
                self.need(function.arg(at, 1), if replaces_part { parts & !bit(index) } else { parts });
            }
            Op::Core(Core::VectorShuffle) => {
                let (first_count, mut needed) = (self.lanes(function.arg(at, 0)), [0; 2]);
                for (_, pick) in (0..).zip(function.literals(at)).filter(|&(lane, _)| parts & bit(lane) != 0) {
                    let second = pick.checked_sub(first_count);
                    needed[usize::from(second.is_some())] |= bit(second.unwrap_or(pick));
                }
                for side in (0..2).filter(|&side| needed[side] != 0) {
                    let stays_whole = needed[1 - side] == 0 && is_mixed_in_place(function, at, side);
                    self.need(function.arg(at, side), if stays_whole { ALL } else { needed[side] });
                }
            }
            Op::Core(Core::CompositeConstruct) if parts != ALL && self.module.types.part_count(inst.ty).is_some() => {
                let (is_vector, mut index) = (self.module.types.is_vector(inst.ty), 0);
                for arg in function.args(at) {
                    let count = if is_vector { self.lanes(arg) } else { 1 };
                    match parts >> index.min(LAST_PART) & ((1 << count) - 1) {
                        0 => {}
                        needed => self.need(arg, if count == 1 { ALL } else { needed }),
                    }
                    index += count;
                }
            }
            op if parts != ALL
                && self.module.types.is_vector(inst.ty)
                && op.is_lanewise()
                && op.effect() == Effect::Pure =>
            {
                function.args(at).for_each(|arg| self.need(arg, if self.lanes(arg) > 1 { parts } else { ALL }));
            }
            _ => function.args(at).for_each(|value| self.need(value, ALL)),
        }
    }
}
