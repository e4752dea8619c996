//! Identities of integers, booleans and floats.
//!
//! The float rules may change a rounding, the sign of a zero, or what an infinity or NaN turns into. So they leave
//! `precise` instructions alone, and all instructions under IEEE strictness.

use spirv::GlslStd450Op as Glsl;
use spirv::Op as Core;
use spirv::Op::*;

use crate::builder::{Builder, Operands, Rules};
use crate::op::within;
use crate::{Flags, Operand, Scalar, Type, Value, fold};

/// Comparisons that give opposite answers.
const OPPOSITES: [(Core, Core); 12] = [
    (IEqual, INotEqual),
    (LogicalEqual, LogicalNotEqual),
    (ULessThan, UGreaterThanEqual),
    (UGreaterThan, ULessThanEqual),
    (SLessThan, SGreaterThanEqual),
    (SGreaterThan, SLessThanEqual),
    (FOrdEqual, FUnordNotEqual),
    (FOrdNotEqual, FUnordEqual),
    (FOrdLessThan, FUnordGreaterThanEqual),
    (FOrdGreaterThan, FUnordLessThanEqual),
    (FOrdLessThanEqual, FUnordGreaterThan),
    (FOrdGreaterThanEqual, FUnordLessThan),
];

fn opposite(op: Core) -> Option<Core> {
    OPPOSITES.iter().find_map(|&(one, other)| (op == one).then_some(other).or((op == other).then_some(one)))
}

fn is_associative(op: Core) -> bool {
    matches!(op, IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd | LogicalOr | FAdd | FMul)
}

fn is_commutative(op: Core) -> bool {
    is_associative(op) || matches!(op, IEqual | INotEqual | LogicalEqual | LogicalNotEqual | FOrdEqual | Dot)
}

/// Whether the opcode alone says how to read integer operands, so that their types may be signed or not.
fn ignores_signedness(op: Core) -> bool {
    matches!(op, IAdd | ISub | IMul | SNegate | ConvertSToF | ConvertUToF)
        || within(op, IEqual, SLessThanEqual)
        || within(op, ShiftRightLogical, Not)
}

impl Builder<'_> {
    pub(super) fn simplify_arithmetic(
        &mut self,
        rules: Rules,
        op: Core,
        ty: Type,
        a: Value,
        b: Option<Value>,
    ) -> Option<Value> {
        if !within(op, ConvertFToU, Not) {
            return None;
        }
        let (x, y) = match ignores_signedness(op) {
            true => (self.without_sign_cast(a), b.map(|b| self.without_sign_cast(b))),
            false => (a, b),
        };
        let Some(y) = y else {
            return if x == a { self.simplify_unary(op, ty, a) } else { Some(self.op(op, ty, &[x])) };
        };
        // Constants sort last, so they end up on the right.
        let (x, y) = if is_commutative(op) && y < x { (y, x) } else { (x, y) };
        if (x, Some(y)) != (a, b) {
            return Some(self.op(op, ty, &[x, y]));
        }
        match self.module.types.scalar_of(self.type_of(x))? {
            Scalar::Float { .. } => self.simplify_float(rules, op, ty, x, y),
            _ => self.simplify_integer(op, ty, x, y),
        }
    }

    /// The integer that `value` is a signed or unsigned copy of, or `value`.
    pub(super) fn without_sign_cast(&self, value: Value) -> Value {
        let Some(source) = self.operand_of(value, Bitcast) else { return value };
        let width = |value| match self.module.types.scalar_of(self.type_of(value)) {
            Some(Scalar::Int { bits, .. }) => Some(bits),
            _ => None,
        };
        if width(source).is_some() && width(source) == width(value) { source } else { value }
    }

    /// The first operand of the `op` that computes `value`.
    fn operand_of(&self, value: Value, op: Core) -> Option<Value> {
        self.code().defined_by(value, op).map(|at| self.code().arg(at, 0))
    }

    /// For `value = known op x`, or the other way round: `x`.
    fn other_operand(&self, value: Value, op: Core, known: Value) -> Option<Value> {
        let at = self.code().defined_by(value, op)?;
        let [a, b] = [0, 1].map(|index| self.code().arg(at, index));
        (a == known).then_some(b).or((b == known).then_some(a))
    }

    /// For `value = x op constant`: both operands.
    fn with_constant(&self, value: Value, op: Core) -> Option<(Value, Value)> {
        let code = self.code();
        let at = code.defined_by(value, op).filter(|&at| !code.insts[at].flags.contains(Flags::PRECISE))?;
        self.module.is_constant(code.arg(at, 1)).then(|| (code.arg(at, 0), code.arg(at, 1)))
    }

    fn simplify_unary(&mut self, op: Core, ty: Type, a: Value) -> Option<Value> {
        match op {
            Bitcast if self.type_of(a) == ty => Some(a),
            Bitcast => {
                let types = &self.module.types;
                let source = self
                    .operand_of(a, Bitcast)
                    .filter(|&source| [ty, self.type_of(source)].iter().all(|&ty| types.scalar_of(ty).is_some()))?;
                Some(self.op(Bitcast, ty, &[source]))
            }
            FNegate | SNegate | Not | LogicalNot if let Some(source) = self.operand_of(a, op) => {
                Some(self.retyped(source, ty))
            }
            LogicalNot => {
                let at = a.inst()?;
                let crate::Op::Core(comparison) = self.code().insts[at].op else { return None };
                let opposite = opposite(comparison)?;
                Some(self.op(opposite, ty, &[self.code().arg(at, 0), self.code().arg(at, 1)]))
            }
            Any | All => self.splat_source(a),
            FNegate if let Some((x, factor)) = self.with_constant(a, FMul) => {
                let factor = self.op(FNegate, ty, &[factor]);
                Some(self.op(FMul, ty, &[x, factor]))
            }
            ConvertUToF | ConvertSToF | UConvert | SConvert | FConvert | FNegate | SNegate => {
                self.fold_into_choice(op, ty, a, None)
            }
            _ => None,
        }
    }

    fn retyped(&mut self, value: Value, ty: Type) -> Value {
        self.op(Bitcast, ty, &[value])
    }

    /// The scalar that fills a vector.
    fn splat_source(&self, vector: Value) -> Option<Value> {
        let at = self.code().defined_by(vector, CompositeConstruct)?;
        let first = self.code().arg(at, 0);
        (self.module.types.is_scalar(self.type_of(first)) && self.code().args(at).all(|part| part == first))
            .then_some(first)
    }

    fn simplify_integer(&mut self, op: Core, ty: Type, x: Value, y: Value) -> Option<Value> {
        if x == y {
            return match op {
                BitwiseAnd | BitwiseOr | LogicalAnd | LogicalOr => Some(self.retyped(x, ty)),
                ISub | BitwiseXor | INotEqual | ULessThan | UGreaterThan | SLessThan | SGreaterThan => {
                    Some(self.module.zero(ty))
                }
                IEqual | ULessThanEqual | UGreaterThanEqual | SLessThanEqual | SGreaterThanEqual => {
                    Some(self.module.constant(ty, 1))
                }
                _ => None,
            };
        }
        if let Some((scalar, bits)) = self.module.splat_bits(y) {
            let is_full = bits == scalar.mask();
            match (op, bits) {
                (IAdd | ISub | BitwiseOr | BitwiseXor | LogicalOr | LogicalNotEqual, 0)
                | (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, 0)
                | (IMul | UDiv | SDiv | LogicalAnd | LogicalEqual, 1) => return Some(self.retyped(x, ty)),
                (BitwiseAnd, _) if is_full => return Some(self.retyped(x, ty)),
                (IMul | BitwiseAnd | LogicalAnd | ULessThan, 0) | (UMod | SRem | SMod, 1) => {
                    return Some(self.module.zero(ty));
                }
                (BitwiseOr | LogicalOr, _) if is_full => return Some(self.module.constant(ty, bits)),
                (UGreaterThanEqual, 0) => return Some(self.module.constant(ty, 1)),
                (LogicalEqual, 0) | (LogicalNotEqual, 1) => return Some(self.op(LogicalNot, ty, &[x])),
                (ISub, _) => {
                    let negated = self.module.constant(ty, bits.wrapping_neg());
                    return Some(self.op(IAdd, ty, &[x, negated]));
                }
                (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, _)
                    if let Some((x, first)) = self.with_constant(x, op)
                        && let Some(both) = self.module.splat_bits(first).and_then(|it| it.1.checked_add(bits))
                        && both < self.module.types.scalar_of(ty)?.bits().into() =>
                {
                    let both = self.module.constant(self.type_of(y), both);
                    return Some(self.op(op, ty, &[x, both]));
                }
                _ => {}
            }
        }
        if op == ISub
            && let Some(rest) = self.other_operand(x, IAdd, y)
        {
            return Some(self.retyped(rest, ty));
        }
        self.module
            .is_constant(y)
            .then(|| self.fold_into_choice(op, ty, x, Some(y)).or_else(|| self.reassociate(op, ty, x, y)))?
    }

    /// Applies `op` to each arm of a choice between constants. Booleans that are stored as numbers come back this way.
    fn fold_into_choice(&mut self, op: Core, ty: Type, x: Value, y: Option<Value>) -> Option<Value> {
        let keeps_lanes = crate::Op::Core(op).is_lanewise();
        let at = self.code().defined_by(x, Select).filter(|_| keeps_lanes)?;
        let [condition, if_true, if_false] = [0, 1, 2].map(|index| self.code().arg(at, index));
        let mut apply = |arm: Value| {
            let operands: Operands = std::iter::once(arm).chain(y).map(Operand::Value).collect();
            fold::constants(self.module, op.into(), ty, &operands)
        };
        let (if_true, if_false) = (apply(if_true)?, apply(if_false)?);
        Some(self.select(condition, if_true, if_false))
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn reassociate(&mut self, op: Core, ty: Type, left: Value, b: Value) -> Option<Value> {
        let (x, a) = self.with_constant(left, op).filter(|_| is_associative(op))?;
        let both = fold::constants(self.module, op.into(), ty, &[a.into(), b.into()])?;
        // Constants that overflow or vanish together may not have done so one after the other.
        let is_extreme = |lane| {
            let scalar = self.module.types.scalar_of(ty).filter(|scalar| scalar.is_float())?;
            let value = fold::float_value(scalar, self.module.lane_bits(both, lane)?).abs();
            let smallest =
                if scalar.bits() == 16 { half::f16::MIN_POSITIVE.to_f64_const() } else { f32::MIN_POSITIVE.into() };
            Some(!value.is_finite() || (op == FMul && value < smallest))
        };
        let is_safe = (0..self.module.types.lanes(ty)).all(|lane| is_extreme(lane) != Some(true));
        is_safe.then(|| self.op(op, ty, &[x, both]))
    }

    fn float_constant(&self, value: Value) -> Option<f64> {
        let (scalar, bits) = self.module.splat_bits(value)?;
        Some(fold::float_value(scalar, bits))
    }

    /// The position of the 1 in a vector that is otherwise 0.
    fn only_one(&self, vector: Value) -> Option<u32> {
        let ty = self.type_of(vector);
        let one = fold::float_bits(self.module.types.scalar_of(ty)?, 1.0);
        let mut set = (0..self.module.types.lanes(ty)).filter(|&lane| self.module.lane_bits(vector, lane) != Some(0));
        set.next().filter(|&lane| self.module.lane_bits(vector, lane) == Some(one) && set.next().is_none())
    }

    fn is_exact(&self, rules: Rules) -> bool {
        rules.ieee_strict || self.flags.contains(Flags::PRECISE)
    }

    fn simplify_float(&mut self, rules: Rules, op: Core, ty: Type, x: Value, y: Value) -> Option<Value> {
        if op == FMul
            && let Some((vector, scalar)) = [(x, y), (y, x)].iter().find_map(|&(a, b)| Some((a, self.splat_source(b)?)))
        {
            return Some(self.op(VectorTimesScalar, ty, &[vector, scalar]));
        }
        if self.is_exact(rules) {
            return None;
        }
        match (op, self.float_constant(x), self.float_constant(y)) {
            (FAdd | FSub, _, Some(0.0)) | (FMul | FDiv | VectorTimesScalar, _, Some(1.0)) => Some(x),
            (FMul | VectorTimesScalar | Dot, _, Some(0.0)) | (FDiv | VectorTimesScalar, Some(0.0), _) => {
                Some(self.module.zero(ty))
            }
            (FMul | FDiv | VectorTimesScalar, _, Some(-1.0)) => Some(self.op(FNegate, ty, &[x])),
            (FSub, Some(0.0), _) => Some(self.op(FNegate, ty, &[y])),
            (VectorTimesScalar, _, Some(factor)) => {
                let factor = self.module.float(ty, factor);
                Some(self.op(FMul, ty, &[x, factor]))
            }
            // GPUs divide this way themselves.
            (FDiv, _, Some(divisor))
                if self.module.types.scalar_of(ty) == Some(Scalar::F32) && ((1.0 / divisor) as f32).is_normal() =>
            {
                let reciprocal = self.module.float(ty, 1.0 / divisor);
                Some(self.op(FMul, ty, &[x, reciprocal]))
            }
            (FAdd, ..) if let Some(y) = self.operand_of(y, FNegate) => Some(self.op(FSub, ty, &[x, y])),
            (FAdd, ..) if let Some(x) = self.operand_of(x, FNegate) => Some(self.op(FSub, ty, &[y, x])),
            (FSub, ..) if let Some(y) = self.operand_of(y, FNegate) => Some(self.op(FAdd, ty, &[x, y])),
            _ if !self.module.is_constant(y) => None,
            (Dot, ..) if let Some(lane) = self.only_one(y) => Some(self.extract(x, &[lane])),
            (FMul | FDiv, ..) if let Some(x) = self.operand_of(x, FNegate) => {
                let y = self.op(FNegate, ty, &[y]);
                Some(self.op(op, ty, &[x, y]))
            }
            // Sums are left as written: `x + big - big` is how shaders round.
            (FMul, ..) if let Some(product) = self.reassociate(op, ty, x, y) => Some(product),
            _ => self.fold_into_choice(op, ty, x, Some(y)),
        }
    }

    pub(super) fn simplify_library_call(
        &mut self,
        rules: Rules,
        op: Glsl,
        ty: Type,
        operands: &[Operand],
    ) -> Option<Value> {
        let arg = |index: usize| operands.get(index)?.value();
        let x = arg(0)?;
        if let Some(inner) = self.code().defined_by(x, op) {
            let is_idempotent =
                matches!(op, Glsl::FAbs | Glsl::Floor | Glsl::FClamp | Glsl::NClamp | Glsl::NMax | Glsl::NMin);
            if is_idempotent && self.code().operands(inner)[1..] == operands[1..] {
                return Some(x);
            }
        }
        if self.is_exact(rules) {
            return None;
        }
        match (op, operands.last()?.value().and_then(|last| self.float_constant(last))) {
            (Glsl::FMix, Some(0.0)) | (Glsl::Pow, Some(1.0)) => Some(x),
            (Glsl::FMix, _) if arg(1) == Some(x) => Some(x),
            (Glsl::FMix, Some(1.0)) => arg(1),
            (Glsl::FAbs, _) => self.operand_of(x, FNegate).map(|x| self.op(op, ty, &[x])),
            _ => None,
        }
    }

    pub(super) fn simplify_choice(&mut self, ty: Type, condition: Value, arms: [Value; 2]) -> Option<Value> {
        if let Some(opposite) = self.operand_of(condition, LogicalNot) {
            return Some(self.select(opposite, arms[1], arms[0]));
        }
        let inner = |arm: Value, side: usize| {
            let at = self.code().defined_by(arm, Select).filter(|&at| self.code().arg(at, 0) == condition);
            at.map_or(arm, |at| self.code().arg(at, side))
        };
        let settled = [inner(arms[0], 1), inner(arms[1], 2)];
        if settled != arms {
            return Some(self.select(condition, settled[0], settled[1]));
        }
        if self.type_of(condition) != ty {
            return None;
        }
        match arms.map(|arm| self.module.splat_bits(arm).map(|(_, bits)| bits)) {
            [Some(0), Some(1)] => Some(self.op(LogicalNot, ty, &[condition])),
            [Some(1), _] => Some(self.op(LogicalOr, ty, &[condition, arms[1]])),
            [_, Some(0)] => Some(self.op(LogicalAnd, ty, &[condition, arms[0]])),
            _ => None,
        }
    }
}
