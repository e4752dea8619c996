//! Evaluates constant expressions.
//!
//! A scalar is its bits in the type that holds it, extended with zeros; literals have 64. Any other value is the
//! list of its scalars. The arithmetic is the IR's own folder, so the two cannot disagree.

use smallvec::{SmallVec, smallvec};
use spirefly_ir::{self as ir, fold};

use super::operator::BinaryOperator;
use super::*;
use crate::builtins::{Action, BitAction, Formula, Intrinsic};
use crate::limits;

pub type Components = SmallVec<[u64; 4]>;

pub fn representation(scalar: Scalar) -> ir::Scalar {
    let bits = scalar.width() as u8;
    match scalar.family() {
        Family::Bool => ir::Scalar::Bool,
        Family::Float => ir::Scalar::Float { bits },
        family => ir::Scalar::Int { bits, signed: family == Family::Signed },
    }
}

pub fn integer(scalar: Scalar, bits: u64) -> i128 {
    if scalar.is_signed() { fold::signed_value(representation(scalar), bits).into() } else { bits.into() }
}

pub fn float(scalar: Scalar, value: f64) -> u64 {
    fold::float_bits(representation(scalar), value)
}

pub fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    let real = from.is_float().then(|| fold::float_value(representation(from), bits));
    match (real, to.family()) {
        _ if representation(from) == representation(to) => bits,
        (Some(real), Family::Bool) => u64::from(real != 0.0),
        (None, Family::Bool) => u64::from(bits != 0),
        (Some(real), Family::Float) => float(to, real),
        (None, Family::Float) if to.width() == 32 => (integer(from, bits) as f32).to_bits().into(),
        (None, Family::Float) => float(to, integer(from, bits) as f64),
        (Some(real), family) => {
            // Direct3D clamps a float that does not fit.
            let top = i128::from(representation(to).mask() >> u32::from(family == Family::Signed));
            let bottom = if family == Family::Signed { -top - 1 } else { 0 };
            (real as i128).clamp(bottom, top) as u64 & representation(to).mask()
        }
        (None, _) => integer(from, bits) as u64 & representation(to).mask(),
    }
}

pub fn binary(operator: BinaryOperator, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    let right = if operator.is_shift() { right & u64::from(scalar.width() - 1) } else { right };
    let result = if operator.is_comparison() { Scalar::Bool } else { scalar };
    apply(operator.instruction(scalar), result, scalar, &[left, right])
}

pub fn apply(op: impl Into<ir::Op>, result: Scalar, operand: Scalar, operands: &[u64]) -> Option<u64> {
    let operands: SmallVec<[_; 3]> = operands.iter().map(|&bits| (representation(operand), bits)).collect();
    fold::scalar(op.into(), representation(result), &operands)
}

impl Bits {
    /// What is read back after `value` is stored in the field.
    fn keep(self, scalar: Scalar, value: u64) -> u64 {
        let unused = 64 - u32::from(self.width.clamp(1, 64));
        let kept =
            if scalar.is_signed() { ((value << unused) as i64 >> unused) as u64 } else { value << unused >> unused };
        kept & representation(scalar).mask()
    }
}

impl<'a> Program<'a> {
    /// The value of an expression with one integer, `bool` or enum in it.
    pub fn integer(&self, expr: &Expr<'a>) -> Option<i128> {
        let (scalar, _) =
            self.types.arithmetic(expr.ty).filter(|(scalar, shape)| !scalar.is_float() && shape.count() == 1)?;
        Some(integer(scalar, self.evaluate(expr)?[0]))
    }

    pub fn evaluate(&self, expr: &Expr<'a>) -> Option<Components> {
        let scalar_of = |expr: &Expr| self.types.arithmetic(expr.ty).map(|(scalar, _)| scalar);
        Some(match expr.kind {
            ExprKind::Constant(bits) => smallvec![bits],
            ExprKind::Variable(_) | ExprKind::Field(..) | ExprKind::Index(..) => {
                self.with_part(expr, &|part| part.into())?
            }
            ExprKind::Swizzle(whole, swizzle) => {
                let whole = self.evaluate(whole)?;
                swizzle.components().iter().map(|&component| whole[usize::from(component)]).collect()
            }
            ExprKind::Unary(operator, operand) => {
                let scalar = scalar_of(operand)?;
                let each = |bits| apply(operator.instruction(scalar), scalar, scalar, &[bits]);
                self.evaluate(operand)?.into_iter().map(each).collect::<Option<_>>()?
            }
            ExprKind::Binary(operator, left, right) => {
                let (scalar, pairs) = (scalar_of(left)?, self.evaluate(left)?.into_iter().zip(self.evaluate(right)?));
                pairs.map(|(left, right)| binary(operator, scalar, left, right)).collect::<Option<_>>()?
            }
            ExprKind::Conditional(condition, then, otherwise) | ExprKind::Select(condition, then, otherwise) => {
                let is_lazy = matches!(expr.kind, ExprKind::Conditional(..));
                match self.evaluate(condition)?[..] {
                    [choice] if is_lazy || !expr.may_write() => {
                        self.evaluate(if choice != 0 { then } else { otherwise })?
                    }
                    ref choices => {
                        let arms = self.evaluate(then)?.into_iter().zip(self.evaluate(otherwise)?);
                        arms.zip(choices)
                            .map(|((then, otherwise), &choice)| if choice != 0 { then } else { otherwise })
                            .collect()
                    }
                }
            }
            ExprKind::Convert(operand) => match (self.types.arithmetic(operand.ty), self.types.arithmetic(expr.ty)) {
                (Some((from, source)), Some((to, target))) => {
                    let value = self.evaluate(operand)?;
                    (0..target.count())
                        .map(|at| convert(from, to, value[usize::from(source.source_of(target, at))]))
                        .collect()
                }
                _ => self.fill(expr.ty, &[operand])?,
            },
            ExprKind::Construct(parts) => self.fill(expr.ty, parts)?,
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.evaluate_intrinsic(intrinsic, arguments, scalar_of(expr)?)?
            }
            _ => return None,
        })
    }

    /// Looks at a part of a value without copying the whole, which may be a large table.
    fn with_part(&self, expr: &Expr<'a>, look: &dyn Fn(&[u64]) -> Components) -> Option<Components> {
        let leaves = |ty| self.contents(ty).leaves as usize;
        let (whole, start) = match expr.kind {
            ExprKind::Variable(id) => return self[id].value.as_ref().map(|value| look(value)),
            ExprKind::Field(whole, index) => {
                let before = &self[self.types.structure(whole.ty)?].fields[..index as usize];
                (whole, before.iter().map(|field| leaves(field.declared.ty)).sum())
            }
            ExprKind::Index(whole, index) => {
                (whole, usize::try_from(self.integer(index)?).ok()?.checked_mul(leaves(expr.ty))?)
            }
            _ => return self.evaluate(expr).map(|value| look(&value)),
        };
        let end = start.checked_add(leaves(expr.ty)).filter(|&end| end <= leaves(whole.ty))?;
        self.with_part(whole, &|value| look(&value[start..end]))
    }

    /// A single scalar fills every leaf.
    fn fill(&self, ty: Type, parts: &[&Expr<'a>]) -> Option<Components> {
        let contents = self.contents(ty);
        if !contents.is_numeric() || contents.leaves > limits::FLATTENED_ELEMENTS {
            return None;
        }
        let scalar_of = |ty| self.types.arithmetic(ty).map_or(Scalar::Uint, |(scalar, _)| scalar);
        let mut supply = SmallVec::<[(Scalar, u64); 4]>::new();
        for part in parts {
            let mut value = self.evaluate(part)?.into_iter();
            self.for_each_leaf(part.ty, &mut |leaf, _| supply.extend(value.next().map(|bits| (scalar_of(leaf), bits))));
        }
        let (mut supply, mut filled) = (supply.iter().cycle(), Components::new());
        self.for_each_leaf(ty, &mut |leaf, field| {
            let value = supply.next().map_or(0, |&(from, bits)| convert(from, scalar_of(leaf), bits));
            filled.push(field.map_or(value, |field| field.keep(scalar_of(leaf), value)));
        });
        Some(filled)
    }

    fn evaluate_intrinsic(&self, intrinsic: &Intrinsic, arguments: Exprs<'a>, result: Scalar) -> Option<Components> {
        use spirv::GlslStd450Op as Glsl;
        let scalar = arguments.first()?.ty.component()?;
        let op = match intrinsic.action {
            Action::Bits(BitAction::Reinterpret) => return self.evaluate(arguments[0]),
            Action::GlslByFamily(ops) => ir::Op::from(ops[scalar.family_index()]),
            Action::Formula(Formula::Abs) if scalar.family() == Family::Unsigned => return self.evaluate(arguments[0]),
            Action::Formula(Formula::Abs) => [Glsl::FAbs, Glsl::SAbs][scalar.family_index()].into(),
            Action::Glsl(op) if arguments.iter().all(|argument| argument.ty == arguments[0].ty) => op.into(),
            _ => return None,
        };
        let values = arguments.iter().map(|argument| self.evaluate(argument)).collect::<Option<SmallVec<[_; 3]>>>()?;
        if values[0].len() > 1 && intrinsic.parameters[0] != crate::builtins::T {
            return None;
        }
        let each = |at| apply(op, result, scalar, &values.iter().map(|value| value[at]).collect::<Components>());
        (0..values[0].len()).map(each).collect()
    }
}
