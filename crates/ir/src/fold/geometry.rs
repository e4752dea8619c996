//! Operations on whole vectors and matrices of floats, spelled out in their scalar steps.

use smallvec::SmallVec;
use spirv::GlslStd450Op as Glsl;
use spirv::Op as Core;

use super::{Values, float_bits, float_value};
use crate::{Module, Op, Scalar, Type, TypeKind, Value};

type Vector = SmallVec<[f64; 4]>;
/// A scalar or a vector is one column.
type Columns = SmallVec<[Vector; 4]>;

pub(super) fn covers(op: Op) -> bool {
    matches!(op, Op::Core(op) if op == Core::Transpose || crate::op::within(op, Core::MatrixTimesScalar, Core::Dot))
        || matches!(op, Op::Glsl(Glsl::Length | Glsl::Distance | Glsl::Normalize | Glsl::Cross))
}

pub(super) fn evaluate(module: &mut Module, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let float = module.types.scalar_of(ty).filter(|scalar| scalar.is_float())?;
    let args: Vec<Columns> = args.iter().map(|&arg| columns_of(module, float, arg)).collect::<Option<_>>()?;
    let round = |value: f64| float_value(float, float_bits(float, value));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| round(a * b)).reduce(|sum, next| round(sum + next));
    let length = |vector: &[f64]| Some(round(libm::sqrt(dot(vector, vector)?)));
    let dots = |vector: &[f64], columns: &Columns| columns.iter().map(|it| dot(vector, it)).collect::<Option<Vector>>();
    let one_column = |vector: Vector| Columns::from_elem(vector, 1);
    let scalar = |value: f64| one_column(Vector::from_elem(value, 1));
    let result = match (op, &args[..]) {
        (Op::Core(Core::Dot), [a, b]) => scalar(dot(&a[0], &b[0])?),
        (Op::Core(Core::Transpose), [matrix]) => transposed(matrix),
        (Op::Core(Core::MatrixTimesScalar), [matrix, factor]) => {
            matrix.iter().map(|column| column.iter().map(|it| it * factor[0][0]).collect()).collect()
        }
        (Op::Core(Core::VectorTimesMatrix), [vector, matrix]) => one_column(dots(&vector[0], matrix)?),
        (Op::Core(Core::MatrixTimesVector | Core::MatrixTimesMatrix), [matrix, columns]) => {
            let rows = transposed(matrix);
            columns.iter().map(|column| dots(column, &rows)).collect::<Option<_>>()?
        }
        (Op::Glsl(Glsl::Length), [a]) => scalar(length(&a[0])?),
        (Op::Glsl(Glsl::Distance), [a, b]) => {
            scalar(length(&a[0].iter().zip(&b[0]).map(|(a, b)| round(a - b)).collect::<Vector>())?)
        }
        (Op::Glsl(Glsl::Normalize), [a]) => {
            let length = length(&a[0]).filter(|length| length.is_normal())?;
            one_column(a[0].iter().map(|it| it / length).collect())
        }
        (Op::Glsl(Glsl::Cross), [a, b]) => {
            let term = |i: usize, j: usize| round(a[0][i % 3] * b[0][j % 3]);
            one_column((0..3).map(|at| term(at + 1, at + 2) - term(at + 2, at + 1)).collect())
        }
        _ => return None,
    };
    Some(constant(module, ty, &mut result.into_iter().flatten()))
}

fn columns_of(module: &mut Module, float: Scalar, value: Value) -> Option<Columns> {
    let column = |module: &Module, value: Value| -> Option<Vector> {
        let lanes = 0..module.types.lanes(module.type_of(value));
        lanes.map(|lane| Some(float_value(float, module.lane_bits(value, lane)?))).collect()
    };
    let TypeKind::Matrix { count, .. } = module.types[module.type_of(value)] else {
        return Some(Columns::from_elem(column(module, value)?, 1));
    };
    (0..count).map(|index| module.constant_part(value, index).and_then(|part| column(module, part))).collect()
}

fn transposed(matrix: &Columns) -> Columns {
    (0..matrix[0].len()).map(|row| matrix.iter().map(|column| column[row]).collect()).collect()
}

fn constant(module: &mut Module, ty: Type, values: &mut dyn Iterator<Item = f64>) -> Value {
    let Some(count) = module.types.part_count(ty) else {
        return module.float(ty, values.next().expect("a value for each component"));
    };
    let parts: Values = (0..count).map(|index| constant(module, module.types.part(ty, index), values)).collect();
    module.composite(ty, &parts)
}
