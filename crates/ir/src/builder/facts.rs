//! What the branches on the way here say about their conditions.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use spirv::Op as Core;

use super::Builder;
use crate::Value;

/// How many levels of `&&` and `||` are taken apart.
const DEPTH_LIMIT: usize = 4;

/// Each condition's value, and the position from which that holds. In program order.
#[derive(Debug, Default)]
pub(super) struct Facts(IndexMap<Value, (bool, usize), FxBuildHasher>);

impl Facts {
    /// Forgets what held in a block that has ended.
    pub fn forget_after(&mut self, marker: usize) {
        while self.0.last().is_some_and(|(_, &(_, since))| since > marker) {
            self.0.pop();
        }
    }
}

impl Builder<'_> {
    /// Promises that a condition has this value for the rest of the block.
    pub(crate) fn assume(&mut self, condition: Value, holds: bool) {
        if self.optimizes() && self.draft.reachable {
            self.learn(condition, holds, 0);
        }
    }

    fn learn(&mut self, condition: Value, holds: bool, depth: usize) {
        let since = self.code().insts.len();
        self.draft.facts.0.entry(condition).or_insert((holds, since));
        let of_both = if holds { Core::LogicalAnd } else { Core::LogicalOr };
        if let Some(at) = self.code().defined_by(condition, of_both).filter(|_| depth < DEPTH_LIMIT) {
            (0..2).for_each(|index| self.learn(self.code().arg(at, index), holds, depth + 1));
        }
    }

    /// The value of a condition, in every component, if it is known here.
    pub(crate) fn truth_of(&self, condition: Value) -> Option<bool> {
        let constant = self.module.splat_bits(condition).map(|(_, bits)| bits != 0);
        constant.or_else(|| self.draft.facts.0.get(&condition).map(|fact| fact.0))
    }
}
