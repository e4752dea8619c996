//! Follows the value of a pixel input back to its variable, to interpolate it elsewhere or read it at a vertex.

use rustc_hash::FxHashMap;
use spirv::{Decoration as Kind, Op as Core, StorageClass};

use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::{Operands, Rules};
use crate::{Builder, Effect, Function, Module, Op, Operand, Value};

/// How many instructions may stand between an input and its use here.
const DEPTH_LIMIT: usize = 12;

pub(super) fn reads_input_anew(op: Op) -> bool {
    op.is_interpolation() || op == Op::AtVertex
}

fn input_behind(module: &Module, function: &Function, value: Value) -> Option<Value> {
    let root = function.root_of(function.arg(function.defined_by(value, Core::Load)?, 0));
    module.as_global(root).filter(|global| module.class_of(global) == StorageClass::Input).map(|_| root)
}

/// Whether reading the inputs under an instruction anew is the same as reading its result anew.
fn commutes(user: Op, op: Op) -> bool {
    op.is_rearrangement() || op == Core::FConvert.into() || (user == Op::AtVertex && op.effect() == Effect::Pure)
}

/// The operands that carry an input's value, which an index does not.
fn carriers(op: Op) -> usize {
    if matches!(op, Op::Index | Op::Core(Core::VectorExtractDynamic)) { 1 } else { usize::MAX }
}

/// Whether the first operand of the instruction at `at` is made of inputs and constants.
pub(super) fn can_trace(module: &Module, function: &Function, at: usize) -> bool {
    fn traces(module: &Module, function: &Function, user: Op, value: Value, depth: usize) -> bool {
        let Some(at) = value.inst().filter(|_| input_behind(module, function, value).is_none()) else { return true };
        let op = function.insts[at].op;
        depth < DEPTH_LIMIT
            && commutes(user, op)
            && function.args(at).take(carriers(op)).all(|arg| traces(module, function, user, arg, depth + 1))
    }
    traces(module, function, function.insts[at].op, function.arg(at, 0), 0)
}

/// The inputs that are read at a vertex, each with the array that takes its place.
pub(super) type PerVertex = FxHashMap<Value, Value>;

pub(super) fn trace(module: &mut Module, function: &mut Function, rules: Rules, arrays: &mut PerVertex) -> bool {
    let is_needed = function.contains(reads_input_anew);
    if is_needed {
        rewrite(module, function, rules, &mut Tracer { arrays });
    }
    is_needed
}

/// Makes arrays of the flat inputs that the front end has marked as per-vertex.
pub(super) fn widen_marked(module: &mut Module) -> PerVertex {
    let marked = module.all_globals().filter(|(_, global)| global.has(Kind::PerVertexKHR) && global.has(Kind::Flat));
    let marked: Vec<Value> = marked.map(|(input, _)| input).collect();
    marked.into_iter().map(|input| (input, per_vertex_array(module, input))).collect()
}

/// Makes the plain reads of an input that became an array take the first vertex.
pub(super) fn read_first_vertex(module: &mut Module, function: &mut Function, rules: Rules, arrays: &PerVertex) {
    struct Redirector<'a>(&'a PerVertex);
    impl Visitor for Redirector<'_> {
        fn inst(&mut self, r: &mut Rewriter, at: usize) {
            let (inst, mut operands) = (r.source.insts[at], r.operands(at));
            if let Some(&array) = operands.first().and_then(|operand| self.0.get(&operand.value()?)) {
                operands[0] = r.b.member(array, 0).into();
            }
            let result = r.b.emit(inst.op, inst.ty, &operands);
            r.define(at, result);
        }
    }
    rewrite(module, function, rules, &mut Redirector(arrays));
}

struct Tracer<'a> {
    arrays: &'a mut PerVertex,
}

impl Visitor for Tracer<'_> {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        let op = r.source.insts[at].op;
        if !reads_input_anew(op) {
            return r.copy(at);
        }
        let (input, place) = (r.arg(at, 0), r.operands(at).get(1).and_then(|operand| operand.value()));
        let result = self.read_anew(&mut r.b, op, input, place);
        r.define(at, result);
    }
}

impl Tracer<'_> {
    fn read_anew(&mut self, b: &mut Builder, user: Op, value: Value, place: Option<Value>) -> Value {
        let Some(at) = value.inst() else { return value };
        let inst = b.code().insts[at];
        if let Some(input) = input_behind(b.module, b.code(), value) {
            let pointer = b.code().arg(at, 0);
            let (Op::AtVertex, Some(vertex)) = (user, place) else { return interpolate(b, user, pointer, place) };
            let mut path = b.code().path_of(pointer).1;
            path.insert(0, vertex);
            let array = *self.arrays.entry(input).or_insert_with(|| per_vertex_array(b.module, input));
            let pointer = b.access_chain(array, &path);
            return b.load(pointer);
        } else if !commutes(user, inst.op) {
            return value;
        }
        let mut operands = Operands::from_slice(b.code().operands(at));
        for operand in operands.iter_mut().take(carriers(inst.op)) {
            if let Operand::Value(arg) = operand {
                *arg = self.read_anew(b, user, *arg, place);
            }
        }
        b.emit(inst.op, inst.ty, &operands)
    }
}

fn interpolate(b: &mut Builder, op: Op, pointer: Value, place: Option<Value>) -> Value {
    let ty = b.pointee(pointer);
    let types = &b.module.types;
    if !types.is_scalar(ty) && !types.is_vector(ty) {
        b.construct_with(ty, |b, index, _| {
            let part = b.member(pointer, index);
            interpolate(b, op, part, place)
        })
    } else if types.scalar_of(ty) == Some(crate::Scalar::F32) {
        b.op(op, ty, &[[pointer].as_slice(), place.as_slice()].concat())
    } else {
        // SPIR-V interpolates only 32-bit floats anew. Integers are flat, and so the same everywhere.
        b.load(pointer)
    }
}

fn per_vertex_array(module: &mut Module, input: Value) -> Value {
    let mut global = module.global_mut(input).clone();
    module.global_mut(input).keep = false;
    let vertices = module.types.array(module.types.pointee(global.ty), 3, None);
    let array = module.add_global("", StorageClass::Input, vertices, global.span);
    global.ty = module.type_of(array);

    if !global.has(Kind::PerVertexKHR) {
        global.decorations.push(Kind::PerVertexKHR.into());
    }
    *module.global_mut(array) = global;
    for variable in module.entry_points.iter_mut().flat_map(|entry| &mut entry.interface) {
        if *variable == input {
            *variable = array;
        }
    }
    array
}
