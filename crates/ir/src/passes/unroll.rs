//! Decides which loops to unroll.

use spirv::{LoopControl, Op as Core};

use super::nesting::Nesting;
use super::rewrite::Rewriter;
use super::trips;
use crate::{Effect, Flags, Function, Op, Value, ValueKind};

/// A loop that would make more instructions stays a loop, with its hint for the driver.
const SIZE_LIMIT: usize = 1 << 21;
/// A counter that has not ended its loop by now is taken never to.
const TRIP_LIMIT: usize = 1 << 16;

/// A body of more instructions already dwarfs the cost of its branch, so its copies may add only a quarter to the
/// function.
const SMALL_BODY: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unrolling {
    Never,
    /// Loops marked for it, if only their counter ends them and the copies gain something. Other loops keep their
    /// hint, and the driver unrolls them.
    Marked,
    /// Every loop that can be counted, to make constants of operands that have to be.
    Forced,
}

impl Unrolling {
    fn wants(self, function: &Function, nesting: &Nesting, header: usize) -> bool {
        // Copies of a body with `continue` keep all their branches, and only add to the module.
        let is_marked = |at: usize| {
            function.literals(at).next().unwrap_or(0) & LoopControl::UNROLL.bits() != 0
                && !function.insts[at].flags.contains(Flags::CONTINUES)
        };
        let end = function.insts[header].link();
        let stays_inside = |at: usize| match function.insts[at].op {
            Op::Loop => is_marked(at),
            Op::Jump => function.insts[at].link() <= end,
            op => op != Op::Return,
        };
        match self {
            Unrolling::Never => false,
            Unrolling::Marked => {
                is_marked(header) && nesting.jumps(end).count() == 1 && (header..end).all(stays_inside)
            }
            Unrolling::Forced => true,
        }
    }

    /// How often a loop jumps back, if it is to be unrolled.
    pub fn trips(self, r: &mut Rewriter, nesting: &Nesting, header: usize) -> Option<usize> {
        let source = r.source;
        let size = source.insts[header].link() - header;
        let limit = match self {
            _ if self.wants(source, nesting, header) => {
                TRIP_LIMIT.min(SIZE_LIMIT.saturating_sub(r.b.code().insts.len()) / size)
            }
            // A loop that tests first, and runs its body once, needs no mark.
            Unrolling::Marked if r.b.optimizes() && tests_first(source, nesting, header) => 1,
            _ => return None,
        };
        let (trips, counters) = trips::count(r, nesting, header, limit)?;
        let steps_evenly = |&counter: &usize| {
            let next = source.arg(source.terminator(header), counter - header - 1);
            next.inst().is_some_and(|at| {
                matches!(source.insts[at].op, Op::Core(Core::IAdd | Core::ISub | Core::FAdd | Core::FSub))
            })
        };
        let is_plain = counters.iter().any(steps_evenly)
            && (size <= SMALL_BODY || trips.saturating_sub(1) * size <= source.insts.len() / 4);
        (self == Unrolling::Forced || trips <= 1 || is_plain || indexes_locals(source, header, &counters))
            .then_some(trips)
    }
}

/// Whether a loop may be unrolled unasked, and has one exit that comes before anything else that it does.
fn tests_first(function: &Function, nesting: &Nesting, header: usize) -> bool {
    let first = function.block(header + 1).find(|&at| {
        !matches!(function.insts[at].op, Op::Param | Op::Nop) && function.insts[at].op.effect() != Effect::Pure
    });
    let is_kept = function.literals(header).next() == Some(LoopControl::DONT_UNROLL.bits());
    let end = function.insts[header].link();
    !is_kept
        && nesting.jumps(end).count() == 1
        && first.and_then(|at| function.conditional_jump(at)).is_some_and(|jump| function.jumps_to(jump, end))
}

/// Whether a counter indexes a local, which unrolling would let out of memory.
fn indexes_locals(function: &Function, header: usize, counters: &[usize]) -> bool {
    let mut counts = vec![false; function.insts[header].link() - header];
    (header..function.insts[header].link()).any(|at| {
        let is_counted = |value: Value| value.inst().is_some_and(|at| at > header && counts[at - header]);
        let op = function.insts[at].op;
        let has_counted_index = function.args(at).skip(1).any(is_counted);
        counts[at - header] = counters.contains(&at)
            || ((op == Op::Param || op.effect() <= Effect::Guarded) && function.args(at).any(is_counted));
        has_counted_index
            && match op {
                Op::Core(Core::AccessChain) => {
                    matches!(function.root_of(function.arg(at, 0)).kind(), ValueKind::Variable(_))
                }
                Op::Index => function.arg(at, 0).inst().is_some(),
                op => matches!(op, Op::Core(Core::VectorExtractDynamic | Core::VectorInsertDynamic)),
            }
    })
}
