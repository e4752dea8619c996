//! Decides which loops to unroll, by running their counters.

use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op as Core};

use super::nesting::Nesting;
use super::rewrite::Rewriter;
use crate::builder::Operands;
use crate::{Effect, Flags, Function, Op, Operand, Value, ValueKind, fold};

/// A loop that would make more instructions stays a loop, with its hint for the driver.
const SIZE_LIMIT: usize = 1 << 21;
/// A counter that has not ended its loop by now is taken never to.
const TRIP_LIMIT: usize = 1 << 16;
/// How long a chain of instructions may compute a condition or a counter.
const DEPTH_LIMIT: usize = 32;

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
    pub fn wants(self, function: &Function, nesting: &Nesting, header: usize) -> bool {
        let is_marked = |at: usize| function.literals(at).next().unwrap_or(0) & LoopControl::UNROLL.bits() != 0;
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
        let (trips, counters) = self.wants(source, nesting, header).then(|| count_trips(r, nesting, header))??;
        let size = source.insts[header].link() - header;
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

/// How often a loop jumps back before a test of constants ends it, and the parameters that are constant in each trip.
fn count_trips(r: &mut Rewriter, nesting: &Nesting, header: usize) -> Option<(usize, Vec<usize>)> {
    let source = r.source;
    let end = source.insts[header].link();
    let tests: Vec<usize> = nesting.jumps(end).filter_map(|jump| exit_test(source, nesting, header, jump)).collect();
    let mut state: Vec<Option<Value>> = source.params(header).map(|param| Some(r.arg(param, 0))).collect();
    let room = SIZE_LIMIT.saturating_sub(r.b.code().insts.len()) / (end - header);
    let mut trip = Trip { nesting, header, known: FxHashMap::default() };
    for count in 0..=room.min(TRIP_LIMIT) {
        trip.known.clear();
        trip.known.extend(source.params(header).zip(state.iter().copied()));
        let mut is_decided = false;
        for &test in &tests {
            let Some(bits) = trip.evaluate(r, source.arg(test, 0), 0).and_then(|value| r.b.module.bits(value)) else {
                continue;
            };
            if (bits == 1) != source.insts[test].flags.contains(Flags::NEGATED) {
                return Some((
                    count,
                    source.params(header).zip(state).filter_map(|(at, value)| value.and(Some(at))).collect(),
                ));
            }
            is_decided = true;
        }
        let next: Vec<Option<Value>> = source.args(end - 1).map(|value| trip.evaluate(r, value, 0)).collect();
        if !is_decided || next == state {
            return None;
        }
        state = next;
    }
    None
}

/// The `If` that every trip reaches, and whose first block ends with `jump`.
fn exit_test(function: &Function, nesting: &Nesting, header: usize, jump: usize) -> Option<usize> {
    let test = nesting.block(jump).filter(|&marker| function.insts[marker].op == Op::If)?;
    let is_not_skipped = |opener: usize| {
        function.insts[opener].op == Op::Region && nesting.jumps(function.end_of(opener)).all(|exit| exit > test)
    };
    nesting.around(function, test).take_while(|&opener| opener != header).all(is_not_skipped).then_some(test)
}

struct Trip<'a> {
    nesting: &'a Nesting,
    header: usize,
    known: FxHashMap<usize, Option<Value>>,
}

impl Trip<'_> {
    fn evaluate(&mut self, r: &mut Rewriter, value: Value, depth: usize) -> Option<Value> {
        let result = match value.inst().filter(|&at| at > self.header) {
            None if matches!(value.kind(), ValueKind::Variable(_)) => None,
            None => Some(r.value(value)),
            Some(at) if let Some(&known) = self.known.get(&at) => known,
            Some(_) if depth == DEPTH_LIMIT => None,
            Some(at) => {
                let result = self.compute(r, at, depth + 1);
                self.known.insert(at, result);
                result
            }
        };
        result.filter(|&result| r.b.module.is_constant(result))
    }

    fn compute(&mut self, r: &mut Rewriter, at: usize, depth: usize) -> Option<Value> {
        let source = r.source;
        let inst = &source.insts[at];
        if inst.op == Op::Param {
            let mut incoming = self.nesting.incoming(source, at);
            let first = incoming.next()?;
            return incoming.all(|value| value == first).then(|| self.evaluate(r, first, depth))?;
        } else if inst.op.effect() > Effect::Guarded {
            return None;
        }
        let mut operands = Operands::from_slice(source.operands(at));
        for operand in &mut operands {
            if let Operand::Value(value) = operand {
                *value = self.evaluate(r, *value, depth)?;
            }
        }
        fold::constants(r.b.module, inst.op, inst.ty, &operands)
    }
}
