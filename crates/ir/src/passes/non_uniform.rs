//! Replaces `non_uniform` marks by a flag on the pointers and handles that they reach.

use spirv::{Op as Core, StorageClass};

use super::nesting::Nesting;
use crate::{Effect, Flags, Function, Module, Op, Operand, Value, ValueKind};

pub(super) fn run(module: &Module, function: &mut Function) {
    if !function.contains(|op| op == Op::NonUniform) {
        return;
    }
    for (at, is_marked) in reached(module, function).into_iter().enumerate() {
        let ty = function.insts[at].ty;
        let selects_resource = || is_descriptor_array(module, function.root_of(Value::of_inst(at)));
        if is_marked && (module.types.is_handle(ty) || selects_resource()) {
            function.insts[at].flags |= Flags::NON_UNIFORM;
        }
    }
    for at in 0..function.insts.len() {
        for index in 0..function.operands(at).len() {
            if let Some(mark) =
                function.operands(at)[index].value().and_then(|value| function.defined_by(value, Op::NonUniform))
            {
                let marked = function.arg(mark, 0);
                function.operands_mut(at)[index] = Operand::Value(marked);
                if let Some(inner) = marked.inst() {
                    let flag = function.insts[mark].flags & Flags::NON_UNIFORM;
                    function.insts[inner].flags |= flag;
                }
            }
        }
    }
    for at in 0..function.insts.len() {
        if function.insts[at].op == Op::NonUniform {
            function.erase(at);
        }
    }
}

pub(super) fn is_descriptor_array(module: &Module, root: Value) -> bool {
    module.as_global(root).is_some_and(|global| {
        let pointee = module.types.pointee(global.ty);
        module.types.without_arrays(pointee) != pointee
            && matches!(
                module.class_of(global),
                StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
            )
    })
}

/// Follows marks through arithmetic, parameters and locals, and from pointers to the handles loaded from them.
fn reached(module: &Module, function: &Function) -> Vec<bool> {
    let nesting = Nesting::of(function);
    let (mut insts, mut variables) = (vec![false; function.insts.len()], vec![false; function.variables.len()]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, inst) in function.insts.iter().enumerate() {
            let is_marked = |value: Value| value.inst().is_some_and(|at| insts[at]);
            let local = || match function.root_of(function.arg(at, 0)).kind() {
                ValueKind::Variable(index) => Some(index),
                _ => None,
            };
            let now = match inst.op {
                Op::NonUniform => true,
                Op::Param => nesting.incoming(function, at).any(is_marked),
                Op::Core(Core::Store) => {
                    if let Some(variable) = local().filter(|_| is_marked(function.arg(at, 1))) {
                        changed |= !std::mem::replace(&mut variables[variable], true);
                    }
                    false
                }
                Op::Core(Core::Load) if module.types.is_handle(inst.ty) => is_marked(function.arg(at, 0)),
                Op::Core(Core::Load) => local().is_some_and(|variable| variables[variable]),
                op if op.image_operands_at().is_some() => false,
                op => op.effect() <= Effect::Guarded && function.args(at).any(is_marked),
            };
            changed |= now && !std::mem::replace(&mut insts[at], true);
        }
    }
    insts
}
