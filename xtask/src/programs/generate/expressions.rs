//! Expressions of a wanted type, and paths into variables.

use super::{FLOAT_MASK, Generator, Visible};
use crate::programs::program::{Expr, ExprKind, Intrinsic, Operator};
use crate::programs::types::{Scalar, Shape, Type};

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, depth: u32) -> Expr {
        if depth > 0
            && self.one_in(4)
            && let Some(function) = self.callee(|has_effects, result| !has_effects && result == Some(ty))
        {
            let parameters = self.program.functions[function].parameters.clone();
            let argument =
                |(_, parameter): (_, usize)| self.expression(&self.program.variables[parameter].clone(), depth - 1);
            return Expr::new(ty, ExprKind::Call(function), Vec::from_iter(parameters.into_iter().map(argument)));
        }
        match *ty {
            Type::Numeric(scalar, shape) if depth > 0 && !self.one_in(6) => self.computation(scalar, shape, depth - 1),
            _ => self.leaf(ty),
        }
    }

    fn leaf(&mut self, ty: &Type) -> Expr {
        if !self.one_in(5)
            && let Some((_, part)) = self.part_of_type(ty, &self.visible.clone(), false)
        {
            return part;
        }
        match ty {
            Type::Numeric(scalar, shape) if shape.count() > 1 && self.one_in(3) => {
                self.leaf(&Type::Numeric(*scalar, Shape::Scalar)).cast(ty)
            }
            Type::Numeric(..) => Expr::new(ty, ExprKind::Literal(self.constants(ty)), []),
            _ => self.leaf(&Type::INT).with(Operator::BitAnd, FLOAT_MASK).cast(ty),
        }
    }

    fn computation(&mut self, scalar: Scalar, shape: Shape, depth: u32) -> Expr {
        let ty = &Type::Numeric(scalar, shape);
        match (self.random.u32(..10), scalar, shape) {
            (0, ..) => {
                let operands =
                    [self.expression(&Type::BOOL, depth), self.expression(ty, depth), self.expression(ty, depth)];
                Expr::new(ty, ExprKind::Choice, operands)
            }
            (1, _, Shape::Vector(_)) => {
                let condition = self.expression(&Type::Numeric(Scalar::Bool, shape), depth);
                Expr::new(
                    ty,
                    ExprKind::Intrinsic(Intrinsic::Select),
                    [condition, self.expression(ty, depth), self.expression(ty, depth)],
                )
            }
            (1, _, Shape::Matrix { rows, columns }) => self.intrinsic(
                ty,
                Intrinsic::Transpose,
                &Type::Numeric(scalar, Shape::Matrix { rows: columns, columns: rows }),
                1,
                depth,
            ),
            (2, _, Shape::Vector(_) | Shape::Matrix { .. }) if shape.count() <= 6 => {
                Expr::new(ty, ExprKind::Construct, self.parts(ty, depth))
            }
            (3, _, Shape::Scalar | Shape::Vector(_)) => {
                let source = Type::Numeric(scalar, Shape::Vector(self.random.usize(2..=4)));
                let source = self.expression(&source, depth);
                self.swizzle(source, shape.count(), false)
            }
            (_, Scalar::Bool, Shape::Matrix { .. }) => {
                self.expression(&Type::Numeric(Scalar::Int, shape), depth).cast(ty)
            }
            (_, Scalar::Bool, _) => self.condition(shape, depth),
            (_, Scalar::Float, _) => self
                .expression(&Type::Numeric(Scalar::Uint, shape), depth)
                .with(Operator::Remainder, FLOAT_MASK + 1)
                .cast(ty),
            _ => self.integer(scalar, shape, depth),
        }
    }

    fn condition(&mut self, shape: Shape, depth: u32) -> Expr {
        use Operator::*;
        let ty = &Type::Numeric(Scalar::Bool, shape);
        let (operator, scalar, count) = match (self.random.u32(..8), shape) {
            (0 | 1, Shape::Scalar) => (self.pick(&[And, Or]), Scalar::Bool, 2),
            (2, Shape::Scalar) => {
                let (intrinsic, operand) =
                    (self.pick(&[Intrinsic::Any, Intrinsic::All]), Type::Numeric(self.scalar(), self.shape()));
                return self.intrinsic(ty, intrinsic, &operand, 1, depth);
            }
            (3, _) => (Not, Scalar::Bool, 1),
            _ => (
                self.pick(&[Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual]),
                self.pick(&[Scalar::Int, Scalar::Uint, Scalar::Float]),
                2,
            ),
        };
        Expr::new(ty, ExprKind::Operator(operator), self.operands(&Type::Numeric(scalar, shape), count, depth))
    }

    fn integer(&mut self, scalar: Scalar, shape: Shape, depth: u32) -> Expr {
        use Intrinsic::*;
        use Operator::*;
        let ty = &Type::Numeric(scalar, shape);
        let is_matrix = matches!(shape, Shape::Matrix { .. });
        match self.random.u32(..16) {
            0 if !is_matrix => {
                Expr::new(ty, ExprKind::Operator(self.pick(&[Negate, Complement])), self.operands(ty, 1, depth))
            }
            1 => {
                let source = Type::Numeric(self.scalar(), shape);
                self.expression(&source, depth).cast(ty)
            }
            2 | 3 => {
                let divisor = match is_matrix || self.random.bool() {
                    true => Expr::literal(ty, self.pick(&[1, 2, 3, 8, 1 << 31, 5u32.wrapping_neg()])),
                    false => self.expression(ty, depth).with(BitAnd, 7).with(Add, 1),
                };
                Expr::new(
                    ty,
                    ExprKind::Operator(self.pick(&[Divide, Remainder])),
                    [self.expression(ty, depth), divisor],
                )
            }
            4 if !is_matrix => {
                let (intrinsic, count) = match scalar {
                    Scalar::Int => self.pick(&[(Min, 2), (Max, 2), (Mad, 3), (Abs, 1)]),
                    _ => self.pick(&[
                        (Min, 2),
                        (Max, 2),
                        (CountBits, 1),
                        (ReverseBits, 1),
                        (FirstBitHigh, 1),
                        (FirstBitLow, 1),
                    ]),
                };
                self.intrinsic(ty, intrinsic, ty, count, depth)
            }
            5 | 6 => {
                let factors = self.pick(&[Scalar::Float, Scalar::Float, Scalar::Int]);
                self.product(factors, shape, depth).cast(ty)
            }
            7 => {
                let floats = &Type::Numeric(Scalar::Float, shape);
                Expr::new(floats, ExprKind::Operator(self.pick(&[Add, Multiply])), self.operands(floats, 2, depth))
                    .cast(ty)
            }
            _ => {
                let operator = self.integer_operator(shape);
                let right = if self.one_in(4) { Type::Numeric(scalar, Shape::Scalar) } else { ty.clone() };
                Expr::new(
                    ty,
                    ExprKind::Operator(operator),
                    [self.expression(ty, depth), self.expression(&right, depth)],
                )
            }
        }
    }

    /// Matrices get only the operators that DXC has for them, so that it can check these programs too.
    pub(super) fn integer_operator(&mut self, shape: Shape) -> Operator {
        use Operator::*;
        let operators = [Add, Add, Subtract, Multiply, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight];
        self.pick(if matches!(shape, Shape::Matrix { .. }) { &operators[..4] } else { &operators })
    }

    /// A `dot` or a `mul` with this shape.
    fn product(&mut self, scalar: Scalar, shape: Shape, depth: u32) -> Expr {
        let inner = self.dimension();
        let (intrinsic, left, right) = match shape {
            Shape::Scalar => (Intrinsic::Dot, Shape::Vector(inner), Shape::Vector(inner)),
            Shape::Vector(rows) if self.random.bool() => {
                (Intrinsic::Mul, Shape::Matrix { rows, columns: inner }, Shape::Vector(inner))
            }
            Shape::Vector(columns) => (Intrinsic::Mul, Shape::Vector(inner), Shape::Matrix { rows: inner, columns }),
            Shape::Matrix { rows, columns } => {
                (Intrinsic::Mul, Shape::Matrix { rows, columns: inner }, Shape::Matrix { rows: inner, columns })
            }
        };
        let operands = [left, right].map(|shape| self.expression(&Type::Numeric(scalar, shape), depth));
        Expr::new(&Type::Numeric(scalar, shape), ExprKind::Intrinsic(intrinsic), operands)
    }

    fn intrinsic(&mut self, ty: &Type, intrinsic: Intrinsic, operand: &Type, count: usize, depth: u32) -> Expr {
        Expr::new(ty, ExprKind::Intrinsic(intrinsic), self.operands(operand, count, depth))
    }

    /// Sometimes all the same, which is what algebraic folds look for.
    fn operands(&mut self, ty: &Type, count: usize, depth: u32) -> Vec<Expr> {
        if self.one_in(8) {
            vec![self.leaf(ty); count]
        } else {
            (0..count).map(|_| self.expression(ty, depth)).collect()
        }
    }

    /// Scalars and vectors that flatten to a value of `ty`, cut without regard to its members.
    pub(super) fn parts(&mut self, ty: &Type, depth: u32) -> Vec<Expr> {
        let (scalars, mut parts) = (ty.scalars(), Vec::new());
        let mut rest = &scalars[..];
        while let [first, ..] = *rest {
            let alike = rest.iter().take(4).take_while(|scalar| **scalar == first).count();
            let count = self.random.usize(1..=alike);
            parts.push(self.expression(&Type::Numeric(first, Shape::of_count(count)), depth));
            rest = &rest[count..];
        }
        parts
    }

    /// The variable, or any part of it.
    pub(super) fn any_part(&mut self, root: Visible, written: bool) -> Expr {
        let mut part = self.variable(root.variable);
        if root.is_resource {
            part = self.step_into(part, None, written);
        }
        while !matches!(part.ty, Type::Numeric(_, Shape::Scalar)) && !self.one_in(3) {
            part = self.step_into(part, None, written);
        }
        part
    }

    /// A part of one of the variables that has this type, and that variable. The newest variables are the likeliest.
    pub(super) fn part_of_type(&mut self, ty: &Type, roots: &[Visible], written: bool) -> Option<(usize, Expr)> {
        let offers = |root: &&Visible| match &self.program.variables[root.variable] {
            whole if root.is_resource => contains(whole.base(), ty),
            whole => contains(whole, ty),
        };
        let roots: Vec<_> = roots.iter().filter(offers).collect();
        let last = roots.len().checked_sub(1)?;
        let root = roots[self.random.usize(..=last).max(self.random.usize(..=last))];
        let mut part = self.variable(root.variable);
        if root.is_resource {
            part = self.step_into(part, None, written);
        }
        while part.ty != *ty {
            part = self.step_into(part, Some(ty), written);
        }
        Some((root.variable, part))
    }

    /// One field, index or swizzle further in, on the way to `goal` if there is one.
    pub(super) fn step_into(&mut self, base: Expr, goal: Option<&Type>, written: bool) -> Expr {
        if let Type::Struct(def) = &base.ty {
            let leads_there = |index: &usize| goal.is_none_or(|goal| contains(&def.fields[*index].ty, goal));
            let index = self.pick(&Vec::from_iter((0..def.fields.len()).filter(leads_there)));
            return Expr::new(&def.fields[index].ty.clone(), ExprKind::Field(index), [base]);
        }
        let (element, count) = base.ty.element().expect("a scalar has no parts");
        let can_index = goal.is_none_or(|goal| contains(&element, goal));
        if matches!(base.ty, Type::Numeric(..)) && (!can_index || self.random.bool()) {
            let count = goal.map_or_else(|| self.random.usize(1..=base.ty.count().min(4)), Type::count);
            return self.swizzle(base, count, written);
        }
        let index = if !self.context.in_index && self.one_in(3) {
            self.context.in_index = true;
            let unknown = self.leaf(&Type::INT);
            self.context.in_index = false;
            unknown.cast(&Type::UINT).with(Operator::Remainder, count as u32)
        } else {
            Expr::literal(&Type::UINT, self.random.u32(..count as u32))
        };
        Expr::new(&element, ExprKind::Index, [base, index])
    }

    /// A swizzle that is written names no component twice.
    fn swizzle(&mut self, base: Expr, count: usize, written: bool) -> Expr {
        let available = base.ty.count();
        let mut positions: Vec<_> = if written {
            (0..available).collect()
        } else {
            (0..count).map(|_| self.random.usize(..available)).collect()
        };
        self.random.shuffle(&mut positions);
        positions.truncate(count);
        Expr::new(&Type::Numeric(base.ty.scalars()[0], Shape::of_count(count)), ExprKind::Swizzle(positions), [base])
    }
}

/// Whether fields, indices and swizzles lead from `whole` to a `part`.
fn contains(whole: &Type, part: &Type) -> bool {
    match (whole, part) {
        _ if whole == part => true,
        (Type::Struct(def), _) => def.fields.iter().any(|field| contains(&field.ty, part)),
        (Type::Array(element, _), _) => contains(element, part),
        (Type::Numeric(scalar, shape), Type::Numeric(wanted, Shape::Scalar | Shape::Vector(_))) => {
            scalar == wanted && part.count() <= shape.count()
        }
        _ => false,
    }
}
