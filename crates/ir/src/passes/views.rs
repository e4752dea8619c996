//! Drops views, and gives what follows them the types of the globals that they really use.

use spirv::Op as Core;

use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::Rules;
use crate::{Function, Module, Op, TypeKind};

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
