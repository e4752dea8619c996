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
    }
    is_needed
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
