//! Drops views, and gives what follows them the types of the globals that they really use.
//!
//! A buffer that is seen with words of another size becomes a second variable at the same binding.

use spirv::{Decoration as Kind, Op as Core};

use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::{Builder, Rules};
use crate::{Function, Global, Module, Op, Type, TypeKind, Value};

pub(super) fn run(module: &mut Module, function: &mut Function, rules: Rules) -> bool {
    let has_views = function.contains(|op| op == Op::View);
    if has_views {
        rewrite(module, function, rules, &mut Retyper);
    }
    has_views
}

struct Retyper;

impl Visitor for Retyper {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        let inst = r.source.insts[at];
        let is_retyped =
            matches!(inst.op, Op::View | Op::NonUniform | Op::Core(Core::Load | Core::SampledImage | Core::Image));
        if inst.op == Core::AccessChain.into() {
            return r.copy_chain(at);
        } else if !is_retyped || (inst.op == Core::Load.into() && !r.b.module.types.is_handle(inst.ty)) {
            return r.copy(at);
        }
        let first = r.arg(at, 0);
        let result = match inst.op {
            Op::View if changes_word_size(r.b.module, r.b.type_of(first), inst.ty) => {
                let block = r.b.module.types.pointee(inst.ty);
                alias(&mut r.b, first, block)
            }
            Op::View => first,
            Op::NonUniform => r.b.non_uniform(first),
            Op::Core(Core::SampledImage) => {
                let sampler = r.arg(at, 1);
                let combined = r.b.code().defined_by(first, Core::Image).map(|image| r.b.code().arg(image, 0));
                match combined {
                    Some(combined) if r.b.module.types[r.b.type_of(sampler)] != TypeKind::Sampler => combined,
                    _ => {
                        let ty = r.b.module.types.intern(TypeKind::SampledImage(r.b.type_of(first)));
                        r.b.op(Core::SampledImage, ty, &[first, sampler])
                    }
                }
            }
            op => {
                let handle = if op == Core::Load.into() { r.b.load(first) } else { first };
                match (r.b.module.types[r.b.type_of(handle)], r.b.module.types[inst.ty]) {
                    (TypeKind::SampledImage(image), TypeKind::Image(_)) => r.b.op(Core::Image, image, &[handle]),
                    // A combined image that is read as a sampler stays whole, for `OpSampledImage` to find.
                    _ => handle,
                }
            }
        };
        r.define(at, result);
    }
}

/// Whether both point at blocks that are one runtime array, of different scalars.
fn changes_word_size(module: &Module, from: Type, to: Type) -> bool {
    let types = &module.types;
    let word = |pointer| match types[types.structure(types.pointee(pointer))?.members.first()?.ty] {
        TypeKind::RuntimeArray { element, .. } => Some(element).filter(|&element| types.is_scalar(element)),
        _ => None,
    };
    word(from).zip(word(to)).is_some_and(|(from, to)| from != to)
}

/// The same buffer as `pointer`, through a twin of its variable that holds `block`.
fn alias(b: &mut Builder, pointer: Value, block: Type) -> Value {
    let Some(at) = pointer.inst() else { return twin(b.module, pointer, block) };
    let (op, arguments) = (b.code().insts[at].op, Vec::from_iter(b.code().args(at)));
    let base = alias(b, arguments[0], block);
    if op == Op::NonUniform { b.non_uniform(base) } else { b.access_chain(base, &arguments[1..]) }
}

fn twin(module: &mut Module, variable: Value, block: Type) -> Value {
    let original = module.global_mut(variable);
    if !original.has(Kind::Aliased) {
        original.decorations.push(Kind::Aliased.into());
    }
    let original = original.clone();
    let (class, pointee) = (module.class_of(&original), with_element(module, module.types.pointee(original.ty), block));
    let ty = module.types.pointer(class, pointee);
    let known = module.all_globals().find(|(_, other)| other.ty == ty && other.decorations == original.decorations);
    known.map(|(twin, _)| twin).unwrap_or_else(|| {
        let twin = module.add_global("", class, pointee, original.span);
        *module.global_mut(twin) = Global { ty, keep: false, ..original };
        twin
    })
}

/// `ty` with `element` inside its arrays.
fn with_element(module: &mut Module, ty: Type, element: Type) -> Type {
    match module.types[ty] {
        TypeKind::Array { element: inner, count, stride } => {
            let inner = with_element(module, inner, element);
            module.types.array(inner, count, stride)
        }
        TypeKind::RuntimeArray { element: inner, stride } => {
            let inner = with_element(module, inner, element);
            module.types.runtime_array(inner, stride)
        }
        _ => element,
    }
}
