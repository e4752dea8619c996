//! Small operations on scalars, vectors and matrices, which the rest of lowering shares.

use super::*;
use crate::program::operator::BinaryOperator;

/// The scalar and shape of a type that the checker has shown to be a number or an enum.
pub fn parts(program: &Program, ty: Type) -> (Scalar, Shape) {
    program.types.held(ty).unwrap_or((Scalar::Uint, Shape::Scalar))
}

impl Lowerer<'_, '_> {
    pub(super) fn parts(&self, ty: Type) -> (Scalar, Shape) {
        parts(self.program, ty)
    }

    pub(super) fn uint(&mut self, value: u32) -> Value {
        self.module.u32(value)
    }

    /// `value` in every component of a scalar or vector.
    pub(super) fn number(&mut self, ty: Type, value: f64) -> Value {
        let bits = constant::convert(Scalar::Double, self.parts(ty).0, value.to_bits());
        self.bits(ty, bits)
    }

    pub(super) fn bits(&mut self, ty: Type, bits: u64) -> Value {
        let ty = self.ir_type(ty);
        self.module.constant(ty, bits)
    }

    /// An operator on scalars or vectors of type `ty`.
    pub(super) fn arithmetic(&mut self, operator: BinaryOperator, ty: Type, left: Value, right: Value) -> Value {
        let result = if operator.is_comparison() { ty.with(Scalar::Bool) } else { ty };
        self.op(operator.instruction(self.parts(ty).0), result, &[left, right])
    }

    /// An operator whose right side is a constant.
    pub(super) fn with_number(
        &mut self,
        operator: BinaryOperator,
        ty: Type,
        left: Value,
        right: impl Into<f64>,
    ) -> Value {
        let right = self.number(ty, right.into());
        self.arithmetic(operator, ty, left, right)
    }

    /// Applies `each` to the operands, or to each of their rows if they are matrices. It gets the type of a row of
    /// the result.
    pub(super) fn by_rows(
        &mut self,
        result: Type,
        operands: &[Value],
        mut each: impl FnMut(&mut Self, Type, &[Value]) -> Value,
    ) -> Value {
        let (scalar, shape) = self.parts(result);
        if !shape.is_grid() {
            return each(self, Type::vector(scalar, shape.count()), operands);
        }
        let (rows, columns) = shape.size();
        let rows: Values = (0..rows.into())
            .map(|row| {
                let operands: Values = operands.iter().map(|&operand| self.row_of(operand, row)).collect();
                each(self, Type::vector(scalar, columns), &operands)
            })
            .collect();
        self.construct(result, &rows)
    }

    /// An operand that is not a matrix goes with every row.
    fn row_of(&mut self, operand: Value, row: u32) -> Value {
        let mut b = self.b();
        let ty = b.type_of(operand);
        if b.module.types.is_scalar(ty) || b.module.types.is_vector(ty) { operand } else { b.extract(operand, &[row]) }
    }

    /// Applies `each` to each component. It gets that component of each operand, all of which have the result's shape.
    pub(super) fn by_components(
        &mut self,
        result: Type,
        operands: &[Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let shape = self.parts(result).1;
        let components: Values = (0..shape.count())
            .map(|at| {
                let operands: Values = operands.iter().map(|&operand| self.component(operand, shape, at)).collect();
                each(self, &operands)
            })
            .collect();
        self.gather(result, &components)
    }

    /// The path to a component, which is counted row by row.
    pub(super) fn path_to(shape: Shape, at: u8) -> SmallVec<[u32; 2]> {
        match shape.size() {
            (1, 1) => SmallVec::new(),
            (_, columns) if shape.is_grid() => SmallVec::from_buf([(at / columns).into(), (at % columns).into()]),
            _ => SmallVec::from_slice(&[at.into()]),
        }
    }

    pub(super) fn component(&mut self, value: Value, shape: Shape, at: u8) -> Value {
        if shape.count() == 1 { value } else { self.b().extract(value, &Self::path_to(shape, at)) }
    }

    pub(super) fn components(&mut self, value: Value, shape: Shape) -> Values {
        (0..shape.count()).map(|at| self.component(value, shape, at)).collect()
    }

    /// Some components of a value, as a scalar or a vector.
    pub(super) fn pick(&mut self, value: Value, ty: Type, picked: &[u8]) -> Value {
        let (scalar, shape) = self.parts(ty);
        let columns = shape.size().1;
        if !shape.is_grid() {
            return self.b().swizzle(value, &picked.iter().map(|&at| at.into()).collect::<SmallVec<[u32; 4]>>());
        }
        if picked.iter().all(|at| at / columns == picked[0] / columns) {
            let row = self.b().extract(value, &[(picked[0] / columns).into()]);
            return self.pick(
                row,
                Type::vector(scalar, columns),
                &picked.iter().map(|at| at % columns).collect::<SmallVec<[u8; 4]>>(),
            );
        }
        let components: Values = picked.iter().map(|&at| self.component(value, shape, at)).collect();
        self.gather(Type::vector(scalar, picked.len() as u8), &components)
    }

    /// A number from its components, row by row.
    pub(super) fn gather(&mut self, ty: Type, components: &[Value]) -> Value {
        let (scalar, shape) = self.parts(ty);
        if !shape.is_grid() {
            return if let [only] = *components { only } else { self.construct(ty, components) };
        }
        let columns = shape.size().1;
        let rows: Values =
            components.chunks(columns.into()).map(|row| self.construct(Type::vector(scalar, columns), row)).collect();
        self.construct(ty, &rows)
    }

    pub(super) fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        let ty = self.ir_type(ty);
        self.b().construct(ty, parts)
    }

    pub(super) fn transpose(&mut self, value: Value, ty: Type) -> Value {
        let (scalar, shape) = self.parts(ty);
        let (rows, columns) = shape.size();
        let result = Type::new(scalar, Shape::Matrix(columns, rows));
        match () {
            () if !shape.is_grid() => value,
            () if scalar.is_float() => self.op(Op::Transpose, result, &[value]),
            () => {
                let components: Values = (0..shape.count())
                    .map(|at| self.component(value, shape, at % rows * columns + at / rows))
                    .collect();
                self.gather(result, &components)
            }
        }
    }

    pub(super) fn dot(&mut self, ty: Type, left: Value, right: Value) -> Value {
        let (scalar, shape) = self.parts(ty);
        if scalar.is_float() && shape.count() > 1 {
            return self.op(Op::Dot, Type::scalar(scalar), &[left, right]);
        }
        let products = self.arithmetic(BinaryOperator::Multiply, ty, left, right);
        let products = self.components(products, shape);
        self.reduce(BinaryOperator::Add, Type::scalar(scalar), &products)
    }

    pub(super) fn reduce(&mut self, operator: BinaryOperator, ty: Type, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |so_far, &next| self.arithmetic(operator, ty, so_far, next))
    }
}
