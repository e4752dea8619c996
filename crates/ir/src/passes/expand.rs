//! Expands the conversions, signed remainders and run-time indexing of values that folding has left.

use rustc_hash::FxHashMap;
use spirefly_target::SpirvVersion;
use spirv::{Op as Core, StorageClass};

use super::rewrite::{Rewriter, Visitor, rewrite};
use crate::builder::Rules;
use crate::{Builder, Flags, Function, Module, Op, Type, TypeKind, Types, Value, Variable};

pub(super) fn run(module: &mut Module, function: &mut Function, rules: Rules) -> bool {
    if !function.contains(|op| matches!(op, Op::Convert | Op::Index | Op::Core(Core::SRem))) {
        return false;
    }
    let indexes = (0..function.insts.len()).filter(|&at| function.insts[at].op == Op::Index);
    let spills = indexes.map(|at| (spilled_origin(function, function.arg(at, 0)), None)).collect();
    rewrite(module, function, rules, &mut Expander { spills, version: rules.version });
    true
}

/// The value to put in memory so that `value` can be indexed: a part of an indexed value is there already.
fn spilled_origin(function: &Function, value: Value) -> Value {
    let inner = function.defined_by(value, Core::CompositeExtract).map_or(value, |at| function.arg(at, 0));
    function.defined_by(inner, Op::Index).map_or(value, |at| spilled_origin(function, function.arg(at, 0)))
}

struct Expander {
    /// The values that are indexed, each with its variable once it has one.
    spills: FxHashMap<Value, Option<Value>>,
    version: SpirvVersion,
}

impl Visitor for Expander {
    fn inst(&mut self, r: &mut Rewriter, at: usize) {
        let inst = r.source.insts[at];
        match inst.op {
            Op::Convert => {
                let value = r.arg(at, 0);
                let converted = self.convert(&mut r.b, value, inst.ty);
                r.define(at, converted);
            }
            Op::Index => {
                let pointer = self.address(r, Value::of_inst(at));
                let element = r.b.load(pointer);
                let element = self.convert(&mut r.b, element, inst.ty);
                r.define(at, element);
            }
            // Vulkan leaves `OpSRem` undefined for a negative operand, and NVIDIA's driver takes both as unsigned.
            Op::Core(Core::SRem) => {
                let (dividend, divisor) = (r.arg(at, 0), r.arg(at, 1));
                let quotient = r.b.op(Core::SDiv, inst.ty, &[dividend, divisor]);
                let multiple = r.b.op(Core::IMul, inst.ty, &[quotient, divisor]);
                let remainder = r.b.op(Core::ISub, inst.ty, &[dividend, multiple]);
                r.define(at, remainder);
            }
            _ => r.copy(at),
        }
        self.param_defined(r, at);
    }

    /// Stores an indexed value where it is made, since its uses may be in a loop.
    fn param_defined(&mut self, r: &mut Rewriter, at: usize) {
        if self.spills.contains_key(&Value::of_inst(at)) {
            self.spill(r, Value::of_inst(at));
        }
    }
}

impl Expander {
    fn spill(&mut self, r: &mut Rewriter, source: Value) -> Value {
        let value = r.value(source);
        let b = &mut r.b;
        let ty = b.type_of(value);
        let logical = without_layout(&mut b.module.types, ty);
        let value = self.convert(b, value, logical);
        let initializer =
            b.module.as_constant(value).is_some().then_some(value).filter(|&value| !b.module.is_undef(value));
        let ty = b.module.types.pointer(StorageClass::Function, logical);
        let variable = b.add_variable(Variable {
            name: None,
            ty,
            initializer,
            span: b.span,
            flags: Flags::empty(),
            frame: b.draft.frame,
        });
        if initializer.is_none() {
            b.store(variable, value);
        }
        self.spills.insert(source, Some(variable));
        variable
    }

    /// A pointer to the copy in memory of a spilled value, or of a part of one.
    fn address(&mut self, r: &mut Rewriter, value: Value) -> Value {
        let source = r.source;
        match (self.spills.get(&value), value.inst()) {
            (Some(&Some(variable)), _) => variable,
            (Some(None), _) | (None, None) => self.spill(r, value),
            (None, Some(at)) => {
                let whole = self.address(r, source.arg(at, 0));
                if source.insts[at].op == Op::Index {
                    let index = r.arg(at, 1);
                    r.b.access_chain(whole, &[index])
                } else {
                    r.b.members(whole, &source.literals(at).collect::<Vec<_>>())
                }
            }
        }
    }

    fn convert(&self, b: &mut Builder, value: Value, to: Type) -> Value {
        let from = b.type_of(value);
        let types = &b.module.types;
        if from == to {
            value
        } else if self.version >= SpirvVersion::V1_4 && !b.module.is_constant(value) && match_logically(types, from, to)
        {
            b.op(Core::CopyLogical, to, &[value])
        } else if types.part_count(from).is_some()
            && types.part_count(from) == types.part_count(to)
            && !(types.is_vector(from) && types.is_vector(to))
        {
            b.construct_with(to, |b, index, ty| {
                let part = b.extract(value, &[index]);
                self.convert(b, part, ty)
            })
        } else {
            // The builder settles these itself, though it may leave a conversion between what they wrap.
            let converted = b.convert(value, to);
            self.finish(b, converted)
        }
    }

    fn finish(&self, b: &mut Builder, value: Value) -> Value {
        let ty = b.type_of(value);
        if let Some(at) = b.code().defined_by(value, Op::Convert) {
            self.convert(b, b.code().arg(at, 0), ty)
        } else if b.module.types.is_aggregate(ty) && b.code().defined_by(value, Core::CompositeConstruct).is_some() {
            b.construct_with(ty, |b, index, _| {
                let part = b.extract(value, &[index]);
                self.finish(b, part)
            })
        } else {
            value
        }
    }
}

/// Whether `OpCopyLogical` goes from one type to the other.
fn match_logically(types: &Types, from: Type, to: Type) -> bool {
    let parts_match =
        |count: u32| (0..count).all(|at| match_logically(types, types.part(from, at), types.part(to, at)));
    from == to
        || types.part_count(from) == types.part_count(to)
            && match (types[from], types[to]) {
                (TypeKind::Array { .. }, TypeKind::Array { .. }) => parts_match(1),
                (TypeKind::Struct(_), TypeKind::Struct(_)) => parts_match(types.part_count(from).unwrap_or(0)),
                _ => false,
            }
}

/// The form of a type that a local variable may have.
fn without_layout(types: &mut Types, ty: Type) -> Type {
    if let TypeKind::Array { element, count, .. } = types[ty] {
        let element = without_layout(types, element);
        return types.array(element, count, None);
    }
    let is_laid_out = |definition: &&crate::StructType| {
        definition
            .members
            .iter()
            .any(|member| crate::Decoration::is_among(&member.decorations, spirv::Decoration::Offset))
    };
    let Some(mut definition) = types.structure(ty).filter(is_laid_out).cloned() else { return ty };
    definition.decorations.clear();
    for member in &mut definition.members {
        member.decorations.clear();
        member.ty = without_layout(types, member.ty);
    }
    types.intern_struct(definition)
}
