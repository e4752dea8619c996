//! Finds the inputs that `-fspv-preserve-interface` saves in a module whose interface is pruned.
//!
//! DXC prunes after it has repaired a shader and before it optimizes. By then it has promoted only the variables that it
//! loads and stores whole, and whatever was ever stored to another counts as used. So does it here, in a copy.

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use super::inline::{self, Plan};
use super::promote::Promoting;
use super::simplify::{self, Effort};
use super::unroll::Unrolling;
use crate::builder::Rules;
use crate::{Function, Global, Module, Value};

const REPAIR: Effort = Effort { promoting: Promoting::Unindexed, keep_unused: false, unrolling: Unrolling::Marked };

/// `functions` are as the front end made them.
pub(super) fn inputs(module: &mut Module, functions: &[Function], plan: &Plan, rules: Rules) -> Vec<Value> {
    let is_input = |global: &Global| module.class_of(global) == StorageClass::Input && global.built_in().is_none();
    let mut inputs =
        Vec::from_iter(module.all_globals().filter(|(_, global)| is_input(global)).map(|(value, _)| value));
    // The pipeline reports a function that is too large.
    if inputs.is_empty() || plan.oversized(functions).is_some() {
        return inputs;
    }
    let rules = Rules { forward_stores: false, debug_info: false, ..rules };
    let mut used = FxHashSet::default();
    for &id in plan.order.iter().filter(|id| plan.stays[id.index()]) {
        let mut copy = inline::run(module, functions, plan, id, rules);
        simplify::run(module, &mut copy, rules, REPAIR);
        used.extend((0..copy.insts.len()).flat_map(|at| copy.args(at)).filter(|arg| arg.inst().is_none()));
    }
    inputs.retain(|input| used.contains(input));
    inputs
}
