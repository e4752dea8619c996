//! Copies callees into their callers. Afterwards only calls marked `no_inline` remain, and the statics that one entry
//! point has to itself are its locals.

use spirv::{Op as Core, StorageClass};

use super::rewrite::{Rewriter, Visitor, draft_like};
use crate::builder::{Rules, Slot, Target, Values};
use crate::{Flags, Frame, Function, FunctionId, InlinedCall, Module, Op, Type, Value, ValueKind, Variable};

/// How many instructions a function may have with its callees inlined.
pub(super) const SIZE_LIMIT: usize = 1 << 23;

pub(super) struct Plan {
    /// The functions that can be reached, callees first.
    pub order: Vec<FunctionId>,
    /// Which of them are still functions afterwards.
    pub stays: Vec<bool>,
    /// Which globals can become locals.
    is_own_static: Vec<bool>,
}

/// Sampling wants its offset as a constant, and reading an input anew wants that input.
fn needs_known_operand(op: Op) -> bool {
    super::inputs::reads_input_anew(op) || matches!(op, Op::Core(spirv::Op::SampledImage | spirv::Op::ImageFetch))
}

impl Plan {
    /// Without `optimize`, a static stays a global, where a debugger finds it, unless making code legal may need its value.
    pub fn new(module: &Module, functions: &[Function], optimize: bool) -> Plan {
        let mut stays: Vec<bool> = functions.iter().map(|function| function.export.is_some()).collect();
        module.entry_points.iter().for_each(|entry| stays[entry.function.index()] = true);
        // A function is added once it is finished, so its callees come before it.
        let mut is_reached = stays.clone();
        for (index, function) in functions.iter().enumerate().rev() {
            if is_reached[index] {
                function.callees().for_each(|callee| is_reached[callee.index()] = true);
            }
        }
        let order: Vec<FunctionId> =
            (0..functions.len() as u32).map(FunctionId).filter(|id| is_reached[id.index()]).collect();
        let needs_values = optimize || functions.iter().any(|function| function.contains(needs_known_operand));
        let is_static = |global: &crate::Global| {
            module.class_of(global) == StorageClass::Private
                && global.decorations.is_empty()
                && (needs_values || module.types.holds_pointer(module.types.pointee(global.ty)))
        };
        let mut plan = Plan { order, stays, is_own_static: module.globals.iter().map(is_static).collect() };
        if functions.iter().any(|function| function.no_inline || function.export.is_some()) {
            plan.keep_calls(module, functions);
        }
        plan
    }

    fn keep_calls(&mut self, module: &Module, functions: &[Function]) {
        let types = &module.types;
        let mut uses_resource_static = vec![false; functions.len()];
        for &id in &self.order {
            let function = &functions[id.index()];
            let holds_resource = |global: usize| types.holds_pointer(types.pointee(module.globals[global].ty));
            uses_resource_static[id.index()] = globals_of(function).any(holds_resource)
                || function.callees().any(|callee| uses_resource_static[callee.index()]);
            let can_pass = |ty: Type| match types.as_pointer(ty) {
                Some((StorageClass::Function, pointee)) => !types.holds_pointer(pointee),
                _ => !types.holds_pointer(ty),
            };
            self.stays[id.index()] |= function.no_inline
                && !uses_resource_static[id.index()]
                && !types.holds_pointer(function.result)
                && function.parameters().all(|at| can_pass(function.insts[at].ty));
        }
        let mut shares_statics = self.stays.clone();
        module.entry_points.iter().for_each(|entry| shares_statics[entry.function.index()] = false);
        for &id in self.order.iter().rev() {
            if shares_statics[id.index()] {
                functions[id.index()].callees().for_each(|callee| shares_statics[callee.index()] = true);
                globals_of(&functions[id.index()]).for_each(|global| self.is_own_static[global] = false);
            }
        }
    }

    /// The first function that inlining would take past the limit.
    pub fn oversized(&self, functions: &[Function]) -> Option<FunctionId> {
        let mut sizes = vec![0; functions.len()];
        self.order.iter().copied().find(|id| {
            let function = &functions[id.index()];
            let inlined = function.callees().filter(|callee| !self.stays[callee.index()]);
            sizes[id.index()] = function.insts.len() + inlined.map(|callee| sizes[callee.index()]).sum::<usize>();
            sizes[id.index()] > SIZE_LIMIT
        })
    }
}

fn globals_of(function: &Function) -> impl Iterator<Item = usize> {
    let args = (0..function.insts.len()).flat_map(|at| function.args(at));
    args.filter_map(|arg| if let ValueKind::Global(index) = arg.kind() { Some(index) } else { None })
}

pub(super) fn run(module: &mut Module, functions: &[Function], plan: &Plan, id: FunctionId, rules: Rules) -> Function {
    let source = &functions[id.index()];
    let mut draft = draft_like(source, rules);
    let mut b = draft.at(module, source.span);
    let mut globals: Vec<Value> = b.module.all_globals().map(|(value, _)| value).collect();
    let is_entry = b.module.entry_points.iter().any(|entry| entry.function == id);
    for index in (0..globals.len()).filter(|&index| is_entry && plan.is_own_static[index]) {
        let crate::Global { name, ty, initializer, span, .. } = b.module.globals[index];
        let ty = b.module.types.pointer(StorageClass::Function, b.module.types.pointee(ty));
        globals[index] =
            b.add_variable(Variable { name, ty, initializer: None, span, flags: Flags::empty(), frame: b.draft.frame });
        if let Some(initializer) = initializer {
            b.store(globals[index], initializer);
        }
    }
    let mut r = Rewriter::new(b, source, None);
    r.globals = &globals;
    r.run(&mut Inliner { functions, stays: &plan.stays, exit: None });
    draft.function
}

struct Inliner<'a> {
    functions: &'a [Function],
    stays: &'a [bool],
    /// Where a return goes in an inlined body, and the slot for its value.
    exit: Option<(Target, Slot)>,
}

impl Visitor for Inliner<'_> {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        match (r.source.insts[at].op, self.exit) {
            (Op::Call(callee), _) => {
                let args: Values = r.source.args(at).map(|arg| r.value(arg)).collect();
                let result = match self.stays[callee.index()] && self.can_call(r, callee, &args) {
                    true => call(r, callee, r.source.insts[at].ty, &args),
                    false => self.inline(r, callee, &args),
                };
                r.define(at, result);
            }
            (Op::Return, Some((target, slot))) => {
                if let Some(value) = r.source.args(at).next() {
                    let value = r.value(value);
                    r.b.set(slot, value);
                }
                r.b.exit(target);
            }
            // Its base may be a static that became a local.
            (Op::Core(Core::AccessChain), _) => r.copy_chain(at),
            _ => r.copy(at),
        }
    }
}

impl Inliner<'_> {
    fn can_call(&self, r: &Rewriter, callee: FunctionId, args: &[Value]) -> bool {
        let types = &r.b.module.types;
        let fits = |(&arg, param): (&Value, &crate::Inst)| {
            let is_local = matches!(types.as_pointer(param.ty), Some((StorageClass::Function, pointee)) if !types.holds_pointer(pointee));
            r.b.type_of(arg) == param.ty && (is_local || !types.holds_pointer(param.ty))
        };
        args.iter().zip(&self.functions[callee.index()].insts).all(fits)
    }

    fn inline(&mut self, r: &mut Rewriter, id: FunctionId, args: &[Value]) -> Value {
        let (callee, mut frame) = (&self.functions[id.index()], r.frame);
        if r.b.wants_debug_info() {
            r.b.module.inlined_calls.push(InlinedCall { callee: id, span: r.b.span, caller: frame });
            frame = Frame(r.b.module.inlined_calls.len() as u32);
        }
        let result = r.b.slot(callee.result);
        let target = r.b.open(Op::Region, &[], Flags::empty());
        let mut inner = Rewriter::new(r.b.reborrow(), callee, None);
        (inner.globals, inner.frame) = (r.globals, frame);
        inner.run_with(&mut Inliner { exit: Some((target, result)), ..*self }, args);
        r.b.close();
        r.b.take(result)
    }
}

/// SPIR-V passes only whole variables by pointer, so a part of one goes through a copy.
fn call(r: &mut Rewriter, callee: FunctionId, ty: Type, args: &[Value]) -> Value {
    let b = &mut r.b;
    let mut passed = Values::from_slice(args);
    for arg in &mut passed {
        if b.module.types.holds_pointer(b.type_of(*arg)) && b.code().root_of(*arg) != *arg {
            let (copy, value) = (b.variable("", b.pointee(*arg)), b.load(*arg));
            b.store(copy, value);
            *arg = copy;
        }
    }
    let result = b.op(Op::Call(callee), ty, &passed);
    for (&original, &copy) in args.iter().zip(&passed).filter(|(original, copy)| original != copy) {
        let value = b.load(copy);
        b.store(original, value);
    }
    result
}
