//! Runs a program by the language's rules. It fails on anything undefined, which keeps the reducer honest.

use anyhow::{Context, Result, bail, ensure};

use super::program::{Direction, Expr, ExprKind, Intrinsic, LoopForm, Operator, Program, Statement, StatementKind};
use super::types::{Scalar, Shape, Type};

/// Whole numbers up to this are exact in a float.
const LARGEST_FLOAT: u32 = 1 << 24;
/// Far more than a generated program takes, and fewer than lavapipe's limit on loop trips.
const MOST_TRIPS: u32 = 10_000;

type Value = Vec<u32>;

/// The final content of each buffer.
pub fn run(program: &Program) -> Result<Vec<Value>> {
    let memory = program.variables.iter().map(|ty| vec![None; ty.count()]).collect();
    let mut machine = Machine { program, memory, trips: 0 };
    for buffer in &program.buffers {
        machine.set(buffer.variable, &buffer.initial);
    }
    machine.block(&program.globals)?;
    machine.call(program.functions.len() - 1, &[])?;
    program.buffers.iter().map(|buffer| machine.load(&machine.whole(buffer.variable))).collect()
}

/// Nothing is recursive, so each variable has one home.
struct Machine<'a> {
    program: &'a Program,
    memory: Vec<Vec<Option<u32>>>,
    trips: u32,
}

/// Some of one variable's scalars.
struct Place {
    variable: usize,
    positions: Vec<usize>,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Machine<'_> {
    fn whole(&self, variable: usize) -> Place {
        Place { variable, positions: (0..self.memory[variable].len()).collect() }
    }

    fn load(&self, place: &Place) -> Result<Value> {
        place
            .positions
            .iter()
            .map(|at| self.memory[place.variable][*at].context("a variable is read before it is set"))
            .collect()
    }

    fn store(&mut self, place: &Place, value: &[u32]) {
        for (at, scalar) in place.positions.iter().zip(value) {
            self.memory[place.variable][*at] = Some(*scalar);
        }
    }

    fn set(&mut self, variable: usize, value: &[u32]) {
        self.store(&self.whole(variable), value);
    }

    /// Arguments are copied in before the call, and copied out after it to the places that they named before it.
    fn call(&mut self, function: usize, arguments: &[Expr]) -> Result<Value> {
        let function = &self.program.functions[function];
        let mut bound = Vec::new();
        for ((direction, _), argument) in function.parameters.iter().zip(arguments) {
            let place = (*direction != Direction::In).then(|| self.place(argument)).transpose()?;
            let value = (*direction != Direction::Out).then(|| self.value(argument)).transpose()?;
            bound.push((place, value));
        }
        for ((_, parameter), (_, value)) in function.parameters.iter().zip(&bound) {
            self.memory[*parameter].fill(None);
            self.set(*parameter, value.as_deref().unwrap_or_default());
        }
        let result = match self.block(&function.body)? {
            Flow::Return(value) => value,
            Flow::Next => self.values(function.result.as_slice())?.concat(),
            Flow::Break | Flow::Continue => bail!("a jump leaves its function"),
        };
        for ((_, parameter), (place, _)) in function.parameters.iter().zip(&bound) {
            if let Some(place) = place {
                self.store(place, &self.load(&self.whole(*parameter))?);
            }
        }
        Ok(result)
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Flow> {
        for statement in statements {
            match self.statement(statement)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, Statement { kind, operands, blocks }: &Statement) -> Result<Flow> {
        match *kind {
            StatementKind::Declare { variable, .. } => {
                let value = self.values(operands)?.concat();
                self.set(variable, &convert(value, &self.program.variables[variable])?);
            }
            StatementKind::Assign(operator) => {
                let value = match operator {
                    Some(operator) => self.operate(operator, &operands[0].ty, operands)?,
                    None => self.value(&operands[1])?,
                };
                let place = self.place(&operands[0])?;
                self.store(&place, &value);
            }
            StatementKind::Call { function, result } => {
                let value = self.call(function, operands)?;
                result.into_iter().for_each(|variable| self.set(variable, &value));
            }
            StatementKind::If => {
                let taken = usize::from(self.value(&operands[0])?[0] == 0);
                return self.block(&blocks[taken]);
            }
            StatementKind::Loop { counter, form } => return self.repeat(counter, form, &operands[0], &blocks[0]),
            StatementKind::Switch(ref labels) => {
                let key = self.value(&operands[0])?[0] as i32;
                let first = [Some(key), None].iter().find_map(|wanted| labels.iter().position(|label| label == wanted));
                for block in &blocks[first.unwrap_or(blocks.len())..] {
                    match self.block(block)? {
                        Flow::Next => {}
                        Flow::Break => break,
                        jump => return Ok(jump),
                    }
                }
            }
            StatementKind::Break => return Ok(Flow::Break),
            StatementKind::Continue => return Ok(Flow::Continue),
            StatementKind::Return => return Ok(Flow::Return(self.values(operands)?.concat())),
        }
        Ok(Flow::Next)
    }

    fn repeat(&mut self, counter: usize, form: LoopForm, bound: &Expr, body: &[Statement]) -> Result<Flow> {
        for trip in 0.. {
            self.trips += 1;
            ensure!(self.trips < MOST_TRIPS, "the program runs too long");
            self.set(counter, &[trip as u32]);
            if (trip > 0 || form != LoopForm::DoWhile) && trip >= self.value(bound)?[0] as i32 {
                break;
            }
            match self.block(body)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                jump @ Flow::Return(_) => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn place(&mut self, expr: &Expr) -> Result<Place> {
        if let ExprKind::Variable(variable) = expr.kind {
            return Ok(self.whole(variable));
        }
        let positions = self.selection(expr)?;
        let base = self.place(&expr.operands[0])?;
        Ok(Place { positions: pick(&base.positions, positions), ..base })
    }

    /// Which scalars of its base a field, an index or a swizzle names.
    fn selection(&mut self, expr: &Expr) -> Result<Vec<usize>> {
        let base = &expr.operands.first().context("not a place")?.ty;
        let start = match (&expr.kind, base) {
            (ExprKind::Swizzle(positions), _) => return Ok(positions.clone()),
            (ExprKind::Field(index), Type::Struct(def)) => {
                def.fields[..*index].iter().map(|field| field.ty.count()).sum()
            }
            (ExprKind::Index, _) => self.value(&expr.operands[1])?[0] as usize * expr.ty.count(),
            _ => bail!("not a place"),
        };
        ensure!(start < base.count(), "an index is out of range");
        Ok((start..start + expr.ty.count()).collect())
    }

    fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn value(&mut self, expr: &Expr) -> Result<Value> {
        let Expr { ty, kind, operands } = expr;
        let value = match *kind {
            ExprKind::Literal(ref value) => value.clone(),
            ExprKind::Variable(variable) => self.load(&self.whole(variable))?,
            ExprKind::Field(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                pick(&self.value(&operands[0])?, self.selection(expr)?)
            }
            ExprKind::Cast => self.value(&operands[0])?.into_iter().cycle().take(ty.count()).collect(),
            ExprKind::Construct => self.values(operands)?.concat(),
            ExprKind::Operator(operator) => self.operate(operator, ty, operands)?,
            ExprKind::Intrinsic(intrinsic) => apply_intrinsic(intrinsic, ty, operands, &self.values(operands)?),
            ExprKind::Choice => {
                let [condition, chosen, otherwise] = self.values(operands)?.try_into().expect("three operands");
                if condition[0] != 0 { chosen } else { otherwise }
            }
            ExprKind::Call(function) => self.call(function, operands)?,
        };
        convert(value, ty)
    }

    fn operate(&mut self, operator: Operator, ty: &Type, operands: &[Expr]) -> Result<Value> {
        let (values, signed) = (self.values(operands)?, is_signed(&operands[0]));
        let (first, last) = (&values[0], &values[values.len() - 1]);
        (0..ty.count())
            .map(|at| apply_operator(operator, signed, first[at % first.len()], last[at % last.len()]))
            .collect()
    }
}

fn pick<T: Copy>(items: &[T], positions: Vec<usize>) -> Vec<T> {
    positions.into_iter().map(|at| items[at]).collect()
}

fn is_signed(expr: &Expr) -> bool {
    !matches!(expr.ty, Type::Numeric(Scalar::Uint, _))
}

/// The number that a scalar stands for.
fn widen(bits: u32, signed: bool) -> i64 {
    if signed { (bits as i32).into() } else { bits.into() }
}

fn convert(value: Value, ty: &Type) -> Result<Value> {
    let convert = |(bits, scalar)| match scalar {
        Scalar::Bool => Ok(u32::from(bits != 0)),
        Scalar::Float if bits > LARGEST_FLOAT => bail!("a float is negative or not exact"),
        _ => Ok(bits),
    };
    value.into_iter().zip(ty.scalars()).map(convert).collect()
}

fn apply_operator(operator: Operator, signed: bool, left: u32, right: u32) -> Result<u32> {
    use Operator::*;
    let (a, b) = (widen(left, signed), widen(right, signed));
    Ok(match operator {
        Divide | Remainder if b == 0 || (a, b) == (i32::MIN.into(), -1) => bail!("a division is undefined"),
        Negate => -a,
        Complement => !a,
        Not => (a == 0).into(),
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        Divide => a / b,
        Remainder => a % b,
        ShiftLeft => a << (b & 31),
        ShiftRight => a >> (b & 31),
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor => a ^ b,
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Greater => (a > b).into(),
        GreaterEqual => (a >= b).into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
    } as u32)
}

fn apply_intrinsic(intrinsic: Intrinsic, ty: &Type, operands: &[Expr], values: &[Value]) -> Value {
    let signed = is_signed(&operands[0]);
    let component = |at: usize| {
        let argument = |index: usize| values[index][at];
        let order = |bits: &u32| widen(*bits, signed);
        match intrinsic {
            Intrinsic::Min => std::cmp::min_by_key(argument(0), argument(1), order),
            Intrinsic::Max => std::cmp::max_by_key(argument(0), argument(1), order),
            Intrinsic::Mad => argument(0).wrapping_mul(argument(1)).wrapping_add(argument(2)),
            Intrinsic::Abs => order(&argument(0)).unsigned_abs() as u32,
            Intrinsic::CountBits => argument(0).count_ones(),
            Intrinsic::ReverseBits => argument(0).reverse_bits(),
            Intrinsic::FirstBitHigh => argument(0).checked_ilog2().unwrap_or(u32::MAX),
            Intrinsic::FirstBitLow => {
                if argument(0) == 0 {
                    u32::MAX
                } else {
                    argument(0).trailing_zeros()
                }
            }
            Intrinsic::Select => argument(if argument(0) != 0 { 1 } else { 2 }),
            Intrinsic::Any => values[0].iter().any(|bits| *bits != 0).into(),
            Intrinsic::All => values[0].iter().all(|bits| *bits != 0).into(),
            // A vector on the left is a row, and one on the right is a column.
            Intrinsic::Dot | Intrinsic::Mul => {
                let inner = row_length(&operands[0].ty);
                let columns = values[1].len() / inner;
                let term =
                    |k: usize| values[0][at / columns * inner + k].wrapping_mul(values[1][k * columns + at % columns]);
                (0..inner).map(term).fold(0, u32::wrapping_add)
            }
            Intrinsic::Transpose => values[0][at % row_length(ty) * row_length(&operands[0].ty) + at / row_length(ty)],
        }
    };
    (0..ty.count()).map(component).collect()
}

fn row_length(ty: &Type) -> usize {
    match ty {
        Type::Numeric(_, Shape::Matrix { columns, .. }) => *columns,
        vector => vector.count(),
    }
}
