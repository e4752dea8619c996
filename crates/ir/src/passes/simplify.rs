//! Promotes variables, unrolls loops, narrows loads and drops dead code, all in one copy, until nothing is left to do.

use spirv::Op as Core;

use super::liveness::Liveness;
use super::narrow::Narrowing;
use super::nesting::Nesting;
use super::promote::{Promoting, Promotion};
use super::rewrite::{Rewriter, Visitor, draft_like};
use super::unroll::Unrolling;
use crate::builder::{Rules, Slot};
use crate::{Function, Module, Op};

/// Real code settles in a few rounds. The limit keeps the time linear for code that does not.
const ROUND_LIMIT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    pub promoting: Promoting,
    pub keep_unused: bool,
    pub unrolling: Unrolling,
}

pub(super) fn run(module: &mut Module, function: &mut Function, rules: Rules, effort: Effort) {
    // Promotion uncovers counters, so loops get another look after each round that changed something.
    let mut try_loops = true;
    for _ in 0..ROUND_LIMIT {
        match round(module, function, rules, effort, Goal::Settle { try_loops }) {
            Some(promoted) => try_loops = promoted,
            None => return,
        }
    }
}

/// One round, to shrink a callee before it is copied into its callers.
pub(super) fn run_once(module: &mut Module, function: &mut Function, rules: Rules, effort: Effort) {
    round(module, function, rules, effort, Goal::Shrink);
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Shrink,
    Settle { try_loops: bool },
}

/// Returns whether a variable was promoted, or `None` if there was nothing to do.
fn round(module: &mut Module, function: &mut Function, rules: Rules, effort: Effort, goal: Goal) -> Option<bool> {
    let source = &*function;
    let nesting = Nesting::of(source);
    let liveness = Liveness::of(module, source, &nesting, effort.keep_unused);
    let promotion = Promotion::plan(module, source, &nesting, &liveness, effort.promoting);
    // All the uses of a load are known only once calls and variables are out of the way.
    let narrows = goal != Goal::Shrink && promotion.is_empty();
    let narrowing = if narrows { Narrowing::plan(module, source, &liveness) } else { Narrowing::default() };
    let unrolling = if goal == Goal::Shrink { Unrolling::Never } else { effort.unrolling };
    let tries_loops = goal == Goal::Settle { try_loops: true } && unrolling != Unrolling::Never;
    let promotes = !promotion.is_empty();
    let has_work = promotes
        || !narrowing.is_empty()
        || liveness.has_dead_code(source)
        || has_idle_loop_part(source)
        || (tries_loops && source.contains(|op| op == Op::Loop));
    if !has_work {
        return None;
    }
    let mut draft = draft_like(source, rules);
    let mut r = Rewriter::new(draft.at(module, source.span), source, Some(&liveness));
    let mut visitor = Simplifier { nesting: &nesting, liveness: &liveness, promotion, narrowing, unrolling };
    visitor.promotion.start(&mut r.b);
    r.run(&mut visitor);
    *function = draft.function;
    Some(promotes)
}

/// Whether some loop only hands a parameter on, or never repeats.
fn has_idle_loop_part(function: &Function) -> bool {
    (0..function.insts.len()).filter(|&at| function.insts[at].op == Op::Loop).any(|header| {
        !function.jumps_to(function.terminator(header), header)
            || function.params(header).any(|param| function.is_invariant(header, param))
    })
}

struct Simplifier<'a> {
    nesting: &'a Nesting,
    liveness: &'a Liveness,
    promotion: Promotion,
    narrowing: Narrowing,
    unrolling: Unrolling,
}

impl Visitor for Simplifier<'_> {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        let source = r.source;
        match source.insts[at].op {
            Op::Core(Core::AccessChain | Core::Load | Core::Store) if self.promotion.access(r, at) => {}
            Op::Core(Core::Load) if self.narrowing.load(r, at) => {}
            Op::Core(Core::CompositeExtract) if self.narrowing.covers(source, at) => {}
            Op::Core(Core::CompositeInsert)
                if source.literals(at).take(1).all(|part| !self.liveness.is_part_live(at, part)) =>
            {
                let whole = r.arg(at, 1);
                r.define(at, whole);
            }
            // A copy asks for every component, in later rounds too.
            Op::Core(Core::VectorShuffle) if let Some(side) = self.liveness.whole_operand(source, at) => {
                let (mut operands, vector) = (r.operands(at), r.arg(at, side));
                operands[side] = r.b.op(Core::CopyObject, r.b.type_of(vector), &[vector]).into();
                let shuffled = r.b.emit(Core::VectorShuffle.into(), source.insts[at].ty, &operands);
                r.define(at, shuffled);
            }
            _ => r.copy(at),
        }
    }

    fn carried(&mut self, r: &mut Rewriter, header: usize) -> Vec<Slot> {
        self.promotion.carried(r.source, header)
    }

    fn steady(&mut self, r: &mut Rewriter, header: usize) -> Vec<usize> {
        if r.b.optimizes() { super::trips::steady(r, self.nesting, header) } else { Vec::new() }
    }

    fn trips(&mut self, r: &mut Rewriter, header: usize) -> Option<usize> {
        self.unrolling.trips(r, self.nesting, header)
    }
}
