//! Turns jumps that leave several constructs into a flag and a run of breaks. Afterwards SPIR-V can express every jump:
//! none crosses a loop, and only a loop's break or continue crosses a switch or a region.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nesting::Nesting;
use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::{Rules, Slot};
use crate::{Function, Hint, Module, Op, Type};

/// Returns whether any jump had to change.
pub(super) fn run(module: &mut Module, function: &mut Function, rules: Rules) -> bool {
    if !function.contains(|op| op == Op::Region) {
        return false;
    }
    let headers = (0..function.insts.len()).filter(|&at| function.insts[at].op == Op::Loop);
    let mut relay = Relay {
        nesting: Nesting::of(function),
        continue_regions: headers.filter_map(|header| function.continue_region(header)).collect(),
        flags: FxHashMap::default(),
        pending: FxHashMap::default(),
    };
    let is_blocked = |at: usize| {
        let label = function.insts[at].link();
        function.insts[at].op == Op::Jump
            && function.insts[label].op == Op::End
            && relay.obstacle(function, at, label).is_some()
    };
    let is_needed = (0..function.insts.len()).any(is_blocked);
    if is_needed {
        rewrite(module, function, rules, &mut relay);
        share_params(module, function);
    }
    is_needed
}

/// A value that is relayed gets a `Param` of its own, which is undefined on the construct's other exits. Where the flag
/// then selects between it and one that is undefined on the rest, one `Param` serves for both and saves a register.
fn share_params(module: &Module, function: &mut Function) {
    let nesting = Nesting::of(function);
    for at in 0..function.insts.len() {
        if function.insts[at].op != spirv::Op::Select.into() {
            continue;
        }
        let param = |index| function.arg(at, index).inst().filter(|&param| function.insts[param].op == Op::Param);
        let (Some(kept), Some(other)) = (param(1), param(2)) else { continue };
        let is_common_end =
            |&label: &usize| function.insts[label].op == Op::End && nesting.label_of(other) == Some(label);
        let Some(label) = nesting.label_of(kept).filter(is_common_end) else { continue };
        let [kept_at, other_at] = [kept, other].map(|param| param - label - 1);
        let shared = |jump: usize| match [kept_at, other_at].map(|index| function.arg(jump, index)) {
            [first, second] if module.is_undef(first) => Some((jump, second)),
            [first, second] => (first == second || module.is_undef(second)).then_some((jump, first)),
        };
        if let Some(arguments) = nesting.jumps(label).map(shared).collect::<Option<Vec<_>>>() {
            arguments.into_iter().for_each(|(jump, value)| function.operands_mut(jump)[kept_at] = value.into());
            function.operands_mut(at)[2] = function.operands(at)[1];
        }
    }
}

struct Relay {
    nesting: Nesting,
    continue_regions: FxHashSet<usize>,
    /// For each `End`: whether control is on its way there.
    flags: FxHashMap<usize, Slot>,
    /// For each construct: the `End`s beyond it that a jump inside was going to.
    pending: FxHashMap<usize, Vec<usize>>,
}

impl Relay {
    /// The construct that a jump from `from` to `end` has to leave first.
    fn obstacle(&self, function: &Function, from: usize, end: usize) -> Option<usize> {
        let target = function.insts[end].link();
        let belongs_to_loop = function.insts[target].op == Op::Loop || self.continue_regions.contains(&target);
        let crossed = self.nesting.around(function, from).take_while(|&opener| opener != target);
        let mut first_switch = None;
        for opener in crossed {
            match function.insts[opener].op {
                Op::Loop => return Some(opener),
                Op::If => {}
                _ if belongs_to_loop || self.continue_regions.contains(&opener) => {}
                _ => first_switch = first_switch.or(Some(opener)),
            }
        }
        first_switch
    }
}

impl Visitor for Relay {
    fn leave(&mut self, r: &mut Rewriter, from: usize, end: usize) {
        let Some(obstacle) = self.obstacle(r.source, from, end) else { return r.leave(end) };
        let (no, yes) = (r.b.module.bool(false), r.b.module.bool(true));
        let flag = *self.flags.entry(end).or_insert_with(|| r.b.slot_holding(no));
        r.b.expire(flag, end);
        r.b.set(flag, yes);
        let pending = self.pending.entry(obstacle).or_default();
        if !pending.contains(&end) {
            pending.push(end);
        }
        r.leave(r.source.end_of(obstacle));
    }

    fn closed(&mut self, r: &mut Rewriter, opener: usize) {
        for end in self.pending.remove(&opener).unwrap_or_default() {
            let flag = self.flags[&end];
            // The construct has no other way out, as with `while (true)`.
            if r.b.truth_of(r.b.get(flag)) == Some(true) {
                self.leave(r, opener, end);
                continue;
            }
            r.b.begin_if(r.b.get(flag), Hint::None);
            self.leave(r, opener, end);
            r.b.end_if();
            let no = r.b.module.constant(Type::BOOL, 0);
            r.b.set(flag, no);
        }
    }
}
