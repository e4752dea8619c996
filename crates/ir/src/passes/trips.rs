//! Runs the parts of a loop that depend on constants alone, to count its trips and find what never changes.

use rustc_hash::FxHashMap;
use spirv::Op as Core;

use super::nesting::Nesting;
use super::rewrite::Rewriter;
use crate::builder::Operands;
use crate::{Effect, Flags, Function, Op, Operand, Value, ValueKind, fold};

/// How long a chain of instructions may compute a condition or a counter.
const DEPTH_LIMIT: usize = 32;
/// How often the search for steady parameters may find that it assumed too much.
const RETRY_LIMIT: usize = 8;

/// The value of each parameter of a loop, where that is a constant.
type State = Vec<Option<Value>>;

/// How often a loop jumps back before a test of constants ends it, and the parameters that are constant in each trip.
pub(super) fn count(r: &mut Rewriter, nesting: &Nesting, header: usize, limit: usize) -> Option<(usize, Vec<usize>)> {
    let source = r.source;
    let end = source.insts[header].link();
    let tests: Vec<usize> = nesting.jumps(end).filter_map(|jump| exit_test(source, nesting, header, jump)).collect();
    let mut trip = Trip { nesting, header, known: FxHashMap::default() };
    let mut state = trip.entry_state(r);
    for count in 0..=limit {
        trip.begin(source, &state);
        let mut is_decided = false;
        for &test in &tests {
            match trip.takes_first_block(r, test, 0) {
                Some(true) => return Some((count, trip.constants(source, &state))),
                outcome => is_decided |= outcome.is_some(),
            }
        }
        let next = is_decided.then(|| trip.next_state(r))?;
        if next == state {
            return None;
        }
        state = next;
    }
    None
}

/// The parameters that come back with the constant that they entered with, given that they all do.
pub(super) fn steady(r: &mut Rewriter, nesting: &Nesting, header: usize) -> Vec<usize> {
    let mut trip = Trip { nesting, header, known: FxHashMap::default() };
    let mut state = trip.entry_state(r);
    for _ in 0..RETRY_LIMIT {
        trip.begin(r.source, &state);
        let mut is_settled = true;
        for (index, assumed) in state.iter_mut().enumerate().filter(|(_, assumed)| assumed.is_some()) {
            if trip.evaluate(r, r.source.arg(r.source.terminator(header), index), 0) != *assumed {
                (*assumed, is_settled) = (None, false);
            }
        }
        if is_settled {
            return trip.constants(r.source, &state);
        }
    }
    Vec::new()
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
    fn entry_state(&self, r: &mut Rewriter) -> State {
        let params = r.source.params(self.header);
        let entry = |param| Some(r.arg(param, 0)).filter(|&value| r.b.module.is_constant(value));
        params.map(entry).collect()
    }

    fn begin(&mut self, source: &Function, state: &State) {
        self.known.clear();
        self.known.extend(source.params(self.header).zip(state.iter().copied()));
    }

    fn next_state(&mut self, r: &mut Rewriter) -> State {
        r.source.args(r.source.terminator(self.header)).map(|value| self.evaluate(r, value, 0)).collect()
    }

    fn constants(&self, source: &Function, state: &State) -> Vec<usize> {
        source.params(self.header).zip(state).filter_map(|(at, value)| value.and(Some(at))).collect()
    }

    fn takes_first_block(&mut self, r: &mut Rewriter, opener: usize, depth: usize) -> Option<bool> {
        let condition = self.evaluate(r, r.source.arg(opener, 0), depth)?;
        Some((r.b.module.bits(condition)? == 1) != r.source.insts[opener].flags.contains(Flags::NEGATED))
    }

    fn evaluate(&mut self, r: &mut Rewriter, value: Value, depth: usize) -> Option<Value> {
        let result = match value.inst().filter(|&at| at > self.header) {
            None if matches!(value.kind(), ValueKind::Variable(_)) => None,
            None => Some(r.value(value)),
            Some(at) if let Some(&known) = self.known.get(&at) => known,
            Some(_) if depth == DEPTH_LIMIT => None,
            Some(at) => {
                // An inner loop's parameter may depend on itself.
                self.known.insert(at, None);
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
        match inst.op {
            Op::Param => return self.joined(r, at, depth),
            Op::Core(Core::Select) => {
                let condition = self.evaluate(r, source.arg(at, 0), depth)?;
                if let Some(bits) = r.b.module.bits(condition) {
                    return self.evaluate(r, source.arg(at, 2 - bits as usize), depth);
                }
            }
            Op::Core(Core::IMul | Core::BitwiseAnd | Core::LogicalAnd) => {
                let is_zero = |arg| self.evaluate(r, arg, depth).is_some_and(|value| r.b.module.is_zero(value));
                if source.args(at).any(is_zero) {
                    return Some(r.b.module.zero(inst.ty));
                }
            }
            op if op.effect() > Effect::Guarded => return None,
            _ => {}
        }
        let mut operands = Operands::from_slice(source.operands(at));
        for operand in &mut operands {
            if let Operand::Value(value) = operand {
                *value = self.evaluate(r, *value, depth)?;
            }
        }
        fold::constants(r.b.module, inst.op, inst.ty, &operands)
    }

    /// The value of a parameter: what the block that runs brings, or what every way in does.
    fn joined(&mut self, r: &mut Rewriter, param: usize, depth: usize) -> Option<Value> {
        let (source, nesting) = (r.source, self.nesting);
        let label = nesting.label_of(param)?;
        let opener = nesting.opener(source, label);
        if source.insts[opener].op == Op::If
            && let Some(is_first) = self.takes_first_block(r, opener, depth)
        {
            let jump = if is_first { source.terminator(opener) } else { label - 1 };
            let brought = source.jumps_to(jump, label).then(|| source.arg(jump, param - label - 1))?;
            return self.evaluate(r, brought, depth);
        }
        let mut incoming = nesting.incoming(source, param).map(|value| self.evaluate(r, value, depth));
        let first = incoming.next()??;
        incoming.all(|value| value == Some(first)).then_some(first)
    }
}
