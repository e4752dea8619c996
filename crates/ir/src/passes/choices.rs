//! Resolves pointers that are chosen at run time. Afterwards no parameter or select has a logical pointer's type.
//!
//! A chosen pointer travels as numbers: which *shape* it has, and the array indices along that shape. Each use
//! rebuilds the pointer, in a branch for each shape if there are several.

use rustc_hash::FxHashMap;
use spirv::Op as Core;

use super::nesting::Nesting;
use super::non_uniform::is_descriptor_array;
use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::{Operands, Rules, Values};
use crate::{Builder, Function, FxIndexSet, Hint, Module, Op, Operand, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Member(u32),
    Element,
    View(Type),
}

/// A way from a variable to a pointer, without the array indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Shape {
    root: Value,
    steps: Vec<Step>,
    is_non_uniform: bool,
}

fn is_choice(module: &Module, function: &Function, at: usize) -> bool {
    let inst = &function.insts[at];
    matches!(inst.op, Op::Param | Op::Core(Core::Select)) && module.types.holds_pointer(inst.ty)
}

/// The shape of a pointer, which may start at a choice, and its array indices.
fn shape_of(module: &Module, function: &Function, pointer: Value) -> (Shape, Values) {
    let derived = pointer.inst().filter(|&at| function.insts[at].op.derives_pointer());
    let Some(at) = derived else {
        return (Shape { root: pointer, steps: Vec::new(), is_non_uniform: false }, Values::new());
    };
    let (mut shape, mut indices) = shape_of(module, function, function.arg(at, 0));
    match function.insts[at].op {
        Op::View => shape.steps.push(Step::View(function.insts[at].ty)),
        Op::NonUniform => shape.is_non_uniform = true,
        _ => {
            let mut ty = module.types.pointee(function.type_of(module, function.arg(at, 0)));
            for index in function.args(at).skip(1) {
                let member = module.types.structure(ty).and(module.bits(index)).map(|bits| bits as u32);
                shape.steps.push(member.map_or(Step::Element, Step::Member));
                indices.extend(member.is_none().then_some(index));
                ty = module.types.part(ty, member.unwrap_or(0));
            }
        }
    }
    (shape, indices)
}

/// Returns whether there was anything to resolve.
pub(super) fn run(module: &mut Module, function: &mut Function, rules: Rules) -> bool {
    let body = function.parameters().end..function.insts.len();
    let choices: Vec<usize> = body.filter(|&at| is_choice(module, function, at)).collect();
    if choices.is_empty() {
        return false;
    }
    let mut resolver = Resolver {
        shapes: FxIndexSet::default(),
        options: choices.iter().map(|&at| (at, Vec::new())).collect(),
        is_deferred: vec![false; function.insts.len()],
        encoding: Type::VOID,
        bound: Vec::new(),
    };
    resolver.find_options(module, function, &choices);
    let indices = |shape: &Shape| shape.steps.iter().filter(|&&step| step == Step::Element).count() as u32;
    resolver.encoding = module.types.array(Type::U32, 1 + resolver.shapes.iter().map(indices).max().unwrap_or(0), None);
    rewrite(module, function, rules, &mut resolver);
    true
}

struct Resolver {
    shapes: FxIndexSet<Shape>,
    /// The shapes that each choice may have.
    options: FxHashMap<usize, Vec<usize>>,
    /// Pointers and handles that come from a choice, and so are built anew at each use.
    is_deferred: Vec<bool>,
    /// An array: the shape, then its indices.
    encoding: Type,
    /// The pointers that choices stand for in the branches under way.
    bound: Vec<(usize, Value)>,
}

impl Resolver {
    fn find_options(&mut self, module: &Module, function: &Function, choices: &[usize]) {
        let nesting = Nesting::of(function);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &at in choices {
                let inputs: Vec<Value> = match function.insts[at].op {
                    Op::Param => nesting.incoming(function, at).collect(),
                    _ => function.args(at).skip(1).collect(),
                };
                for input in inputs {
                    for shape in self.shapes_of(module, function, input) {
                        let options = self.options.entry(at).or_default();
                        if !options.contains(&shape) {
                            options.push(shape);
                            changed = true;
                        }
                    }
                }
            }
        }
    }

    fn shapes_of(&mut self, module: &Module, function: &Function, pointer: Value) -> Vec<usize> {
        let (tail, _) = shape_of(module, function, pointer);
        match tail.root.inst().and_then(|at| self.options.get(&at)) {
            Some(heads) => heads.iter().map(|&head| self.shapes.insert_full(self.shapes[head].then(&tail)).0).collect(),
            None if module.is_undef(tail.root) => Vec::new(),
            None => vec![self.shapes.insert_full(tail).0],
        }
    }

    fn depends_on_choice(&self, value: Value) -> bool {
        value.inst().is_some_and(|at| self.is_deferred[at] || self.options.contains_key(&at))
    }

    fn unbound_choice(&self, function: &Function, value: Value) -> Option<usize> {
        let at = value.inst()?;
        if self.is_deferred[at] {
            return function.args(at).find_map(|arg| self.unbound_choice(function, arg));
        }
        (self.options.contains_key(&at) && self.bound.iter().all(|entry| entry.0 != at)).then_some(at)
    }

    /// Runs `action` once for each way to settle the choices behind `values`, and joins its results.
    fn branch(
        &mut self,
        r: &mut Rewriter,
        values: &[Value],
        action: &dyn Fn(&mut Self, &mut Rewriter) -> Value,
    ) -> Value {
        let Some(choice) = values.iter().find_map(|&value| self.unbound_choice(r.source, value)) else {
            return action(self, r);
        };
        let (encoded, options) = (r.value(Value::of_inst(choice)), self.options[&choice].clone());
        let flags = r.b.flags;
        let mut settled = |r: &mut Rewriter, shape: Option<&usize>| {
            r.b.flags = flags;
            let pointer = match shape {
                Some(&shape) => self.shapes[shape].build(r, encoded),
                None => r.b.module.undef(r.source.insts[choice].ty),
            };
            self.bound.push((choice, pointer));
            let result = self.branch(r, values, action);
            self.bound.pop();
            result
        };
        if options.len() <= 1 {
            return settled(r, options.first());
        }
        let (tag, mut slot) = (r.b.extract(encoded, &[0]), None);
        r.b.begin_switch(tag, Hint::None);
        for (index, shape) in options.iter().enumerate() {
            let is_last = index + 1 == options.len();
            r.b.begin_case(&[*shape as u64][usize::from(is_last)..], is_last);
            let result = settled(r, Some(shape));
            let slot = *slot.get_or_insert_with(|| r.b.slot(r.b.type_of(result)));
            if r.b.type_of(result) != Type::VOID {
                r.b.set(slot, result);
            }
            r.b.break_();
        }
        r.b.end_switch();
        r.b.take(slot.expect("there are options"))
    }

    /// The translation of a value, now that the choices behind it are bound.
    fn settled(&self, r: &mut Rewriter, value: Value) -> Value {
        match value.inst() {
            Some(at) if self.is_deferred[at] => self.emit(r, at),
            Some(at) if let Some(entry) = self.bound.iter().find(|entry| entry.0 == at) => entry.1,
            _ => r.value(value),
        }
    }

    fn emit(&self, r: &mut Rewriter, at: usize) -> Value {
        let source = r.source;
        let settle = |operand: &Operand| operand.value().map_or(*operand, |value| self.settled(r, value).into());
        let operands: Operands = source.operands(at).iter().map(settle).collect();
        r.b.emit(source.insts[at].op, source.insts[at].ty, &operands)
    }

    fn encode(&mut self, r: &mut Rewriter, pointer: Value) -> Value {
        if pointer.inst().is_some_and(|at| self.options.contains_key(&at)) {
            return r.value(pointer);
        }
        self.branch(r, &[pointer], &|this, r| {
            let settled = this.settled(r, pointer);
            let (shape, indices) = shape_of(r.b.module, r.b.code(), settled);
            // The shapes name their roots as the source does.
            let is_same = |known: &Shape| {
                known == &Shape { root: known.root, ..shape.clone() } && r.value(known.root) == shape.root
            };
            let Some(tag) = this.shapes.iter().position(is_same) else { return r.b.module.undef(this.encoding) };
            r.b.construct_with(this.encoding, |b, position, _| match position.checked_sub(1) {
                None => b.module.u32(tag as u32),
                Some(at) if let Some(&index) = indices.get(at as usize) => as_uint(b, index),
                Some(_) => b.module.undef(Type::U32),
            })
        })
    }
}

fn as_uint(b: &mut Builder, index: Value) -> Value {
    match b.type_of(index) {
        Type::U32 => index,
        Type::I32 => b.op(Core::Bitcast, Type::U32, &[index]),
        _ => b.op(Core::UConvert, Type::U32, &[index]),
    }
}

impl Shape {
    fn then(&self, tail: &Shape) -> Shape {
        let mut steps = [&self.steps[..], &tail.steps].concat();
        // Only the last of several views counts, which also keeps a loop from making shapes without end.
        steps.dedup_by(|later, earlier| {
            matches!((*earlier, *later), (Step::View(_), Step::View(_))) && {
                *earlier = *later;
                true
            }
        });
        Shape { root: self.root, steps, is_non_uniform: self.is_non_uniform || tail.is_non_uniform }
    }

    fn build(&self, r: &mut Rewriter, encoded: Value) -> Value {
        let (mut pointer, mut position) = (r.value(self.root), 0);
        for &step in &self.steps {
            pointer = match step {
                Step::Member(index) => r.b.member(pointer, index),
                Step::View(ty) => r.b.view(pointer, ty),
                Step::Element => {
                    position += 1;
                    let index = r.b.extract(encoded, &[position]);
                    r.b.access_chain(pointer, &[index])
                }
            };
        }
        // Invocations may have chosen differently, even among indices that are each the same for all.
        let is_chosen_descriptor = self.steps.contains(&Step::Element) && is_descriptor_array(r.b.module, self.root);
        if is_chosen_descriptor {
            r.b.module.global_mut(self.root).needs_non_uniform_indexing = true;
        }
        if self.is_non_uniform || is_chosen_descriptor { r.b.non_uniform(pointer) } else { pointer }
    }
}

impl Visitor for Resolver {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        let source = r.source;
        let (ty, types) = (source.insts[at].ty, &r.b.module.types);
        if self.options.contains_key(&at) {
            let (if_true, if_false) = (self.encode(r, source.arg(at, 1)), self.encode(r, source.arg(at, 2)));
            let condition = r.arg(at, 0);
            let chosen = r.b.select(condition, if_true, if_false);
            r.define(at, chosen);
        } else if !source.args(at).any(|arg| self.depends_on_choice(arg)) {
            r.copy(at);
        } else if types.holds_pointer(ty) || types.is_handle(ty) {
            self.is_deferred[at] = true;
        } else {
            let args: Values = source.args(at).collect();
            let result = self.branch(r, &args, &|this, r| this.emit(r, at));
            r.define(at, result);
        }
    }

    fn param_type(&mut self, r: &mut Rewriter, at: usize) -> Type {
        if self.options.contains_key(&at) { self.encoding } else { r.source.insts[at].ty }
    }

    fn argument(&mut self, r: &mut Rewriter, value: Value) -> Value {
        let is_pointer = r.b.module.types.holds_pointer(r.source.type_of(r.b.module, value));
        if is_pointer { self.encode(r, value) } else { r.value(value) }
    }
}
