//! Arithmetic that is more than one instruction.

use super::*;
use crate::builtins::Formula;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn formula(&mut self, formula: Formula, call: Call<'a>) -> Value {
        let (ty, result) = (call.arguments[0].ty.concrete(), call.result);
        let (scalar, shape) = self.parts(ty);
        let inputs =
            if matches!(formula, Formula::Frexp | Formula::Modf | Formula::SinCos) { 1 } else { call.arguments.len() };
        let operands = self.values(&call.arguments[..inputs]);
        let x = operands[0];
        let rows = |lowerer: &mut Self, op: Glsl| {
            lowerer.by_rows(ty, &[x], |lowerer, row, operands| lowerer.op(op, row, operands))
        };
        match formula {
            Formula::All | Formula::Any => self.all_or_any(formula == Formula::All, x, shape),
            Formula::Dot => self.dot(ty, x, operands[1]),
            Formula::Transpose => self.transpose(x, ty),
            Formula::Determinant if shape.count() == 1 => x,
            Formula::Determinant => self.op(Glsl::Determinant, result, &[x]),
            Formula::Lit => self.lit(result, &operands),
            Formula::Dot2Add => {
                let [a, b] = [x, operands[1]].map(|halves| self.convert(halves, ty, ty.with(Scalar::Float)));
                let product = self.dot(ty.with(Scalar::Float), a, b);
                self.arithmetic(Add, result, product, operands[2])
            }
            Formula::Dst => {
                let (one, a, b) = (
                    self.number(Type::scalar(scalar), 1.0),
                    self.components(x, shape),
                    self.components(operands[1], shape),
                );
                let product = self.arithmetic(Multiply, Type::scalar(scalar), a[1], b[1]);
                self.construct(result, &[one, product, a[2], b[3]])
            }
            Formula::ColorToBytes => {
                let swapped = self.pick(x, ty, &[2, 1, 0, 3]);
                // Just over 255, so that 1.0 survives the truncation.
                let scaled = self.with_number(Multiply, ty, swapped, 255.001953);
                self.convert(scaled, ty, result)
            }
            Formula::SinCos => {
                for (argument, op) in call.arguments[1..].iter().zip([Glsl::Sin, Glsl::Cos]) {
                    let value = rows(self, op);
                    self.output(argument, value, ty);
                }
                self.nothing()
            }
            Formula::Modf => {
                let whole = rows(self, Glsl::Trunc);
                self.output(call.arguments[1], whole, ty);
                self.by_rows(ty, &[x], |lowerer, row, operands| {
                    lowerer.split_float(Glsl::ModfStruct, row, row, operands[0], 0)
                })
            }
            Formula::Frexp => {
                let part = |lowerer: &mut Self, row: Type, operands: &[Value], index| {
                    lowerer.split_float(Glsl::FrexpStruct, row, row.with(Scalar::Int), operands[0], index)
                };
                let exponent = self.by_rows(ty.with(Scalar::Int), &[x], |lowerer, row, operands| {
                    part(lowerer, row.with(scalar), operands, 1)
                });
                self.output(call.arguments[1], exponent, ty.with(Scalar::Int));
                self.by_rows(ty, &[x], |lowerer, row, operands| part(lowerer, row, operands, 0))
            }
            _ => self.by_rows(result, &operands, |lowerer, row, operands| {
                lowerer.formula_on_row(formula, row.with(scalar), operands)
            }),
        }
    }

    fn split_float(&mut self, op: Glsl, first: Type, second: Type, x: Value, index: u32) -> Value {
        let members = [first, second].map(|ty| self.ir_type(ty));
        let ty = self.tuple(&members);
        let pair = self.b().op(op, ty, &[x]);
        self.b().extract(pair, &[index])
    }

    /// `ty` is that of the operands.
    fn formula_on_row(&mut self, formula: Formula, ty: Type, operands: &[Value]) -> Value {
        let (scalar, x, truth) = (self.parts(ty).0, operands[0], ty.with(Scalar::Bool));
        match (formula, scalar.family()) {
            (Formula::Abs, Family::Unsigned) => x,
            (Formula::Abs, _) => self.op([Glsl::FAbs, Glsl::SAbs][scalar.family_index()], ty, &[x]),
            (Formula::Sign, Family::Unsigned) => {
                let is_positive = self.convert(x, ty, truth);
                self.convert(is_positive, truth, ty.with(Scalar::Int))
            }
            (Formula::Sign, _) => {
                let sign = self.op([Glsl::FSign, Glsl::SSign][scalar.family_index()], ty, &[x]);
                self.convert(sign, ty, ty.with(Scalar::Int))
            }
            (Formula::Mad, Family::Float) => self.op(Glsl::Fma, ty, operands),
            (Formula::Mad, _) => {
                let product = self.arithmetic(Multiply, ty, x, operands[1]);
                self.arithmetic(Add, ty, product, operands[2])
            }
            (Formula::Saturate, _) => {
                let (zero, one) = (self.number(ty, 0.0), self.number(ty, 1.0));
                self.op(self.nan_aware(Glsl::FClamp), ty, &[x, zero, one])
            }
            (Formula::Reciprocal, _) => {
                let one = self.number(ty, 1.0);
                self.arithmetic(Divide, ty, one, x)
            }
            (Formula::Log10, _) => {
                let logarithm = self.op(Glsl::Log2, ty, &[x]);
                self.with_number(Multiply, ty, logarithm, std::f64::consts::LOG10_2)
            }
            (Formula::Ldexp, _) => {
                let power = self.op(Glsl::Exp2, ty, &[operands[1]]);
                self.arithmetic(Multiply, ty, x, power)
            }
            (Formula::IsFinite, _) => {
                let [is_nan, is_infinite] = [Op::IsNan, Op::IsInf].map(|op| self.op(op, truth, &[x]));
                let is_either = self.arithmetic(Or, truth, is_nan, is_infinite);
                self.op(Op::LogicalNot, truth, &[is_either])
            }
            (Formula::IsNormal, _) => {
                // By the exponent's bits, as a device may flush a denormal before it compares.
                let (bits_type, mask) =
                    (ty.with(scalar.unsigned()), if scalar.width() == 16 { 0x7C00 } else { 0x7F80_0000 });
                let bits_type = if scalar.is_min_precision() { ty.with(Scalar::Uint) } else { bits_type };
                let bits = self.op(Op::Bitcast, bits_type, &[x]);
                let exponent = self.with_number(And, bits_type, bits, mask);
                let [above, below] = [0, mask].map(|extreme| self.with_number(NotEqual, bits_type, exponent, extreme));
                self.arithmetic(And, truth, above, below)
            }
            _ => unreachable!("{formula:?} is not computed row by row"),
        }
    }

    pub(super) fn all_or_any(&mut self, is_all: bool, truths: Value, shape: Shape) -> Value {
        let (op, operator) = if is_all { (Op::All, And) } else { (Op::Any, Or) };
        if !shape.is_grid() {
            return if shape.count() == 1 { truths } else { self.op(op, Type::BOOL, &[truths]) };
        }
        let rows: Values = (0..shape.size().0.into())
            .map(|row| {
                let row = self.b().extract(truths, &[row]);
                self.op(op, Type::BOOL, &[row])
            })
            .collect();
        self.reduce(operator, Type::BOOL, &rows)
    }

    fn lit(&mut self, result: Type, operands: &[Value]) -> Value {
        let ty = Type::scalar(self.parts(result).0);
        let (zero, one) = (self.number(ty, 0.0), self.number(ty, 1.0));
        let diffuse = self.op(Glsl::FMax, ty, &[operands[0], zero]);
        let least = self.op(Glsl::FMin, ty, &operands[..2]);
        let (is_dark, power) = (self.arithmetic(Less, ty, least, zero), self.op(Glsl::Pow, ty, &operands[1..]));
        let specular = self.b().select(is_dark, zero, power);
        self.construct(result, &[one, diffuse, specular, one])
    }

    pub(super) fn multiply(&mut self, call: Call<'a>) -> Value {
        let [(scalar, left), (_, right)] = [0, 1].map(|index| self.parts(call.arguments[index].ty));
        let operands = self.values(call.arguments);
        // SPIR-V's matrices are the transposes of HLSL's, so the operands change sides.
        let op = match (left, right) {
            _ if !scalar.is_float() => None,
            _ if left.is_grid() && right.is_grid() => Some(Op::MatrixTimesMatrix),
            (_, Shape::Vector(_) | Shape::Matrix(_, 1)) if left.is_grid() => Some(Op::VectorTimesMatrix),
            (Shape::Vector(_) | Shape::Matrix(1, _), _) if right.is_grid() => Some(Op::MatrixTimesVector),
            _ => None,
        };
        if let Some(op) = op {
            return self.op(op, call.result, &[operands[1], operands[0]]);
        }
        let (rows, inner) = left.size();
        let columns = right.count() / inner;
        let entry = |at: u8| {
            let row: SmallVec<[u8; 4]> = (0..inner).map(|step| at / columns * inner + step).collect();
            let column: SmallVec<[u8; 4]> = (0..inner).map(|step| step * columns + at % columns).collect();
            let (row, column) = (
                self.pick(operands[0], call.arguments[0].ty, &row),
                self.pick(operands[1], call.arguments[1].ty, &column),
            );
            self.dot(Type::vector(scalar, inner), row, column)
        };
        let entries: Values = (0..rows * columns).map(entry).collect();
        self.gather(call.result, &entries)
    }
}
