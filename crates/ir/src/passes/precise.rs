//! Marks as precise every computation that feeds a precise value or variable, through memory and across calls.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op as Core;

use super::nesting::Nesting;
use crate::{Flags, Function, Module, Op, Value, ValueKind};

/// A value with its function. A global has none.
type Site = (Option<usize>, Value);

fn site(function: usize, value: Value) -> Site {
    (matches!(value.kind(), ValueKind::Inst(_) | ValueKind::Variable(_)).then_some(function), value)
}

pub(super) fn run(module: &Module, functions: &mut [Function]) {
    let mut pending: Vec<Site> =
        module.all_globals().filter(|(_, global)| global.precise).map(|(value, _)| (None, value)).collect();
    for (id, function) in functions.iter().enumerate() {
        let insts = function.insts.iter().enumerate().map(|(at, inst)| (ValueKind::Inst(at), inst.flags));
        let variables =
            function.variables.iter().enumerate().map(|(at, variable)| (ValueKind::Variable(at), variable.flags));
        let marked = insts.chain(variables).filter(|(_, flags)| flags.contains(Flags::PRECISE));
        pending.extend(marked.map(|(kind, _)| site(id, Value::new(kind))));
    }
    if pending.is_empty() {
        return;
    }
    let feeders = indirect_feeders(module, functions);
    let mut seen = FxHashSet::default();
    while let Some(current) = pending.pop() {
        if !seen.insert(current) {
            continue;
        }
        pending.extend(feeders.get(&current).into_iter().flatten());
        if let (Some(id), Some(at)) = (current.0, current.1.inst()) {
            functions[id].insts[at].flags |= Flags::PRECISE;
            pending.extend(functions[id].args(at).map(|arg| site(id, arg)));
        }
    }
}

/// What reaches each value other than as an operand: by a store, a jump, an argument or a return.
fn indirect_feeders(module: &Module, functions: &[Function]) -> FxHashMap<Site, Vec<Site>> {
    let mut feeders: FxHashMap<Site, Vec<Site>> = FxHashMap::default();
    let mut feed = |to: Site, from: Site| feeders.entry(to).or_default().push(from);
    for (id, function) in functions.iter().enumerate() {
        let nesting = Nesting::of(function);
        for (at, inst) in function.insts.iter().enumerate() {
            let here = site(id, Value::of_inst(at));
            match inst.op {
                Op::Core(Core::Store) => {
                    feed(site(id, function.root_of(function.arg(at, 0))), site(id, function.arg(at, 1)))
                }
                Op::Param => nesting.incoming(function, at).for_each(|value| feed(here, site(id, value))),
                Op::Call(callee) => {
                    let body = &functions[callee.index()];
                    for exit in (0..body.insts.len()).filter(|&exit| body.insts[exit].op == Op::Return) {
                        body.args(exit).for_each(|value| feed(here, site(callee.index(), value)));
                    }
                    for (index, arg) in function.args(at).enumerate() {
                        let parameter = site(callee.index(), Value::of_inst(index));
                        feed(parameter, site(id, arg));
                        if module.types.as_pointer(body.insts[index].ty).is_some() {
                            feed(site(id, function.root_of(arg)), parameter);
                        }
                    }
                }
                _ => {}
            }
        }
    }
    feeders
}
