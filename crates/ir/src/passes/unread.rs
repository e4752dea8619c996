//! Drops the stores to `groupshared` variables that nothing reads. DXC does, and with them the resources that feed them.

use spirv::{Op as Core, StorageClass};

use crate::{Function, Module, Op, Value};

/// `function` is all the code of an entry point, unless it makes calls. Returns whether anything changed.
pub(super) fn run(module: &Module, function: &mut Function) -> bool {
    let shared = module.all_globals().filter(|(_, global)| module.class_of(global) == StorageClass::Workgroup);
    let mut unread: Vec<Value> = shared.map(|(variable, _)| variable).collect();
    let mut stores = Vec::new();
    for at in 0..function.insts.len() {
        let op = function.insts[at].op;
        if unread.is_empty() || matches!(op, Op::Call(_)) {
            return false;
        }
        let is_store = op == Core::Store.into();
        stores.extend(is_store.then_some(at));
        for arg in function.args(at).skip(usize::from(is_store || op == Core::AccessChain.into())) {
            let root = function.root_of(arg);
            unread.retain(|&variable| variable != root);
        }
    }
    stores.retain(|&at| unread.contains(&function.root_of(function.arg(at, 0))));
    stores.iter().for_each(|&at| function.erase(at));
    !stores.is_empty()
}
