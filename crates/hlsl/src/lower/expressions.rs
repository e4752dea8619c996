//! Expressions. Operands are evaluated from left to right, but an assignment's value comes before its target.

use spirefly_ir::Hint;

use super::*;
use crate::program::operator::BinaryOperator;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn value(&mut self, expr: &Expr<'a>) -> Value {
        let is_relaxed = expr.ty.component().is_some_and(Scalar::is_min_precision);
        let outer = std::mem::replace(&mut self.flags, if is_relaxed { Flags::RELAXED } else { Flags::empty() });
        let value = self.at(expr.span, |lowerer| lowerer.value_here(expr));
        self.flags = outer;
        value
    }

    pub(super) fn value_as(&mut self, expr: &Expr<'a>, ty: Type) -> Value {
        let value = self.value(expr);
        self.convert(value, expr.ty, ty)
    }

    pub(super) fn values(&mut self, exprs: &[&Expr<'a>]) -> Values {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// For its effects alone.
    pub(super) fn evaluate(&mut self, expr: &Expr<'a>) {
        if self.program.contents(expr.ty).is_numeric() { _ = self.value(expr) } else { _ = self.place(expr) }
    }

    fn value_here(&mut self, expr: &Expr<'a>) -> Value {
        let ty = expr.ty;
        match expr.kind {
            ExprKind::Constant(bits) => self.scalar_constant(ty, bits),
            // The checker has given up on it without saying why. That must not pass for a value.
            ExprKind::Error => self.fail(ty, "this expression is not valid"),
            ExprKind::String(_) | ExprKind::Heap => self.undefined(ty),
            ExprKind::Variable(_)
            | ExprKind::This
            | ExprKind::Field(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Index(..)
            | ExprKind::Texel(..)
            | ExprKind::Contents(_) => {
                let place = self.place(expr);
                self.aligned_access(expr, &place, None).unwrap_or_else(|| self.load(&place, ty))
            }
            ExprKind::Unary(operator, operand) => {
                let (operand, op) = (self.value(operand), operator.instruction(self.parts(ty).0));
                self.by_rows(ty, &[operand], |lowerer, row, operands| lowerer.op(op, row, operands))
            }
            ExprKind::Binary(operator, left, right) => {
                let first = self.operand(operator, left);
                let second = self.operand(operator, right);
                self.binary(operator, left.ty, first, second)
            }
            ExprKind::Conditional(condition, then, otherwise) if !is_cheap(then, 2) || !is_cheap(otherwise, 2) => {
                self.conditional(condition, then, otherwise)
            }
            ExprKind::Conditional(condition, then, otherwise) | ExprKind::Select(condition, then, otherwise) => {
                let operands = self.values(&[condition, then, otherwise]);
                let select = |lowerer: &mut Self, _, operands: &[Value]| {
                    lowerer.b().select(operands[0], operands[1], operands[2])
                };
                if self.parts(condition.ty).1.is_grid() {
                    self.by_rows(ty, &operands, select)
                } else {
                    select(self, ty, &operands)
                }
            }
            ExprKind::Comma(first, second) => {
                self.evaluate(first);
                self.value(second)
            }
            ExprKind::Assign(..) | ExprKind::Update { .. } => self.assignment(expr).1,
            ExprKind::Convert(entry) if matches!(self.kind(entry.ty), TypeKind::HeapEntry { .. }) => {
                let place = self.place(expr);
                self.load(&place, ty)
            }
            ExprKind::Convert(operand) => self.value_as(operand, ty),
            ExprKind::Construct([]) if self.program.contents(ty).has_ray_queries => self.new_queries(ty),
            ExprKind::Construct(parts) => self.constructor(ty, parts),
            ExprKind::Call(function, arguments) => self.call(function, arguments),
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(intrinsic, arguments, ty),
            ExprKind::Image(call) => self.image_call(call, ty),
        }
    }

    fn constructor(&mut self, ty: Type, parts: Exprs<'a>) -> Value {
        let values = self.values(parts);
        let is_vector = |ty: Type| ty.numeric().filter(|(_, shape)| !shape.is_grid()).map(|(scalar, _)| scalar);
        if parts.len() > 1 && is_vector(ty).is_some() && parts.iter().all(|part| is_vector(part.ty) == is_vector(ty)) {
            return self.construct(ty, &values);
        }
        let parts: SmallVec<[_; 8]> = values.into_iter().zip(parts.iter().map(|part| part.ty)).collect();
        self.assemble(ty, &parts)
    }

    fn conditional(&mut self, condition: &Expr<'a>, then: &Expr<'a>, otherwise: &Expr<'a>) -> Value {
        let condition = self.value(condition);
        if let Some(choice) = self.module.bits(condition) {
            return self.value(if choice != 0 { then } else { otherwise });
        }
        self.b().begin_if(condition, Hint::None);
        let first = self.value(then);
        self.b().begin_else_with(first);
        let second = self.value(otherwise);
        self.b().end_if_with(second)
    }

    /// A float that multiplies a vector or matrix stays a scalar, as SPIR-V has instructions for that.
    fn operand(&mut self, operator: BinaryOperator, operand: &Expr<'a>) -> (Value, bool) {
        let (scalar, shape) = self.parts(operand.ty);
        match operand.kind {
            ExprKind::Convert(inner)
                if operator == BinaryOperator::Multiply
                    && scalar.is_float()
                    && shape.count() > 1
                    && inner.ty.numeric().is_some_and(|(_, shape)| shape.count() == 1) =>
            {
                (self.value_as(inner, Type::scalar(scalar)), true)
            }
            _ => (self.value(operand), false),
        }
    }

    /// Each operand says whether it is a scalar that stands for a whole `ty`.
    fn binary(&mut self, operator: BinaryOperator, ty: Type, left: (Value, bool), right: (Value, bool)) -> Value {
        let (scalar, shape) = self.parts(ty);
        let scale = if shape.is_grid() { Op::MatrixTimesScalar } else { Op::VectorTimesScalar };
        match (left, right) {
            ((whole, false), (factor, true)) | ((factor, true), (whole, false)) => {
                return self.op(scale, ty, &[whole, factor]);
            }
            ((first, true), (second, true)) => {
                let product = self.arithmetic(operator, Type::scalar(scalar), first, second);
                return self.convert(product, Type::scalar(scalar), ty);
            }
            _ => {}
        }
        let result = if operator.is_comparison() { ty.with(Scalar::Bool) } else { ty };
        self.by_rows(result, &[left.0, right.0], |lowerer, row, operands| {
            let row = row.with(scalar);
            // HLSL takes a shift's count modulo the width, where SPIR-V leaves it undefined.
            let right = if operator.is_shift() {
                lowerer.with_number(BinaryOperator::And, row, operands[1], scalar.width() - 1)
            } else {
                operands[1]
            };
            lowerer.arithmetic(operator, row, operands[0], right)
        })
    }

    /// The place that was written, and the expression's value.
    pub(super) fn assignment(&mut self, expr: &Expr<'a>) -> (Place, Value) {
        let (target, place, mut new, old) = match expr.kind {
            ExprKind::Assign(target, value) => {
                let value = self.value(value);
                (target, self.place(target), value, None)
            }
            ExprKind::Update { operator, target, operand, yields_old_value } => {
                let (right, place) = (self.operand(operator, operand), self.place(target));
                let old = self.load(&place, target.ty);
                let left = self.convert(old, target.ty, operand.ty);
                let new = self.binary(operator, operand.ty, (left, false), right);
                (target, place, self.convert(new, operand.ty, target.ty), yields_old_value.then_some(old))
            }
            _ => unreachable!("only assignments come here"),
        };
        if self.program.modifiers_of(target).contains(Modifiers::PRECISE) {
            self.b().add_flags(new, Flags::PRECISE);
        }
        if self.aligned_access(target, &place, Some(new)).is_none() {
            self.store(&place, target.ty, new);
        }
        if let Place::Part(part) = &place
            && let places::Selector::Bits(bits) = part.selector
            && target.ty != Type::BOOL
        {
            new = self.extract_bits(new, target.ty, Bits { offset: 0, ..bits });
        }
        (place, old.unwrap_or(new))
    }
}

/// Whether an arm of `?:` may as well be evaluated when it is not chosen: it has no effect, cannot fault, and is small.
fn is_cheap(arm: &Expr, depth: u32) -> bool {
    let is_harmless = match arm.kind {
        ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::This => {
            return arm.ty.numeric().is_some_and(|(_, shape)| !shape.is_grid());
        }
        ExprKind::Swizzle(..) | ExprKind::Unary(..) | ExprKind::Convert(_) => true,
        ExprKind::Binary(operator, ..) => !matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder),
        _ => false,
    };
    is_harmless
        && depth > 0
        && arm.ty.numeric().is_some()
        && !arm.any_operand(&mut |operand| !is_cheap(operand, depth - 1))
}
