//! Computes instructions whose operands are constants. The results have the same bits on every host.

mod geometry;
mod scalar;

use smallvec::SmallVec;
use spirv::Op as Core;

pub use self::scalar::{float_bits, float_value, scalar, signed_value};
use crate::{Effect, Module, Op, Operand, Scalar, Type, TypeKind, Value};

type Values = SmallVec<[Value; 4]>;

/// The constant that an instruction computes, if its operands are constants and it has one defined result.
#[inline]
pub(crate) fn constants(module: &mut Module, op: Op, ty: Type, operands: &[Operand]) -> Option<Value> {
    let is_known = |operand: &Operand| operand.value().is_none_or(|value| module.is_constant(value));
    if !operands.iter().all(is_known) || op.effect() > Effect::Guarded {
        return None;
    }
    evaluate(module, op, ty, operands)
}

fn evaluate(module: &mut Module, op: Op, ty: Type, operands: &[Operand]) -> Option<Value> {
    let args: Values = operands.iter().filter_map(|operand| operand.value()).collect();
    let mut literals = operands.iter().filter_map(|operand| operand.literal());
    match (op, &args[..]) {
        (Op::Core(Core::CompositeConstruct), _) if module.types.is_vector(ty) => {
            let lanes = lanes_of(module, &args)?;
            Some(module.composite(ty, &lanes))
        }
        (Op::Core(Core::CompositeConstruct), _) => module.types.part_count(ty).map(|_| module.composite(ty, &args)),
        (Op::Core(Core::CompositeExtract), &[whole]) => {
            literals.try_fold(whole, |value, index| module.constant_part(value, index))
        }
        (Op::Core(Core::VectorShuffle), _) => {
            let lanes = lanes_of(module, &args)?;
            let picked: Option<Values> = literals.map(|lane| lanes.get(lane as usize).copied()).collect();
            Some(module.composite(ty, &picked?))
        }
        (Op::Index | Op::Core(Core::VectorExtractDynamic), &[whole, index]) => {
            module.constant_part(whole, module.bits(index)?.try_into().ok()?)
        }
        (Op::Core(Core::Any | Core::All), &[vector]) => {
            let lanes: Option<SmallVec<[u64; 4]>> =
                lanes_of(module, &[vector])?.iter().map(|&lane| module.bits(lane)).collect();
            Some(module.bool(if op == Core::Any.into() { lanes?.contains(&1) } else { !lanes?.contains(&0) }))
        }
        _ if geometry::covers(op) => geometry::evaluate(module, op, ty, &args),
        (Op::Glsl(spirv::GlslStd450Op::UnpackHalf2x16), &[packed]) => {
            let bits = module.bits(packed)?;
            let lanes = [bits, bits >> 16].map(|bits| module.float(Type::F32, float_value(Scalar::F16, bits)));
            Some(module.composite(ty, &lanes))
        }
        (Op::Core(Core::VectorTimesScalar), _) => by_lane(module, Core::FMul.into(), ty, &args),
        _ => by_lane(module, op, ty, &args),
    }
}

/// The components of scalars and vectors, end to end.
fn lanes_of(module: &mut Module, values: &[Value]) -> Option<Values> {
    let mut lanes = Values::new();
    for &value in values {
        match module.types[module.type_of(value)] {
            TypeKind::Vector { count, .. } => {
                for lane in 0..count {
                    lanes.push(module.constant_part(value, lane)?);
                }
            }
            _ => lanes.push(value),
        }
    }
    Some(lanes)
}

fn lane_args(module: &Module, args: &[Value], lane: u32) -> Option<SmallVec<[(Scalar, u64); 4]>> {
    args.iter().map(|&arg| Some((module.types.scalar_of(module.type_of(arg))?, module.lane_bits(arg, lane)?))).collect()
}

fn by_lane(module: &mut Module, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    match module.types[ty] {
        TypeKind::Scalar(result) if args.iter().all(|&arg| module.bits(arg).is_some()) => {
            let bits = scalar(op, result, &lane_args(module, args, 0)?)?;
            Some(module.constant(ty, bits))
        }
        TypeKind::Vector { element, count } => {
            let result = module.types.scalar_of(element)?;
            let mut lanes = Values::new();
            for lane in 0..count {
                let bits = scalar(op, result, &lane_args(module, args, lane)?)?;
                lanes.push(module.constant(element, bits));
            }
            Some(module.composite(ty, &lanes))
        }
        _ => None,
    }
}
