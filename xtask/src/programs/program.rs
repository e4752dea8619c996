//! A generated program. Expressions have no effects, so the order in which a compiler evaluates them cannot show.
//!
//! Nodes keep their children in plain lists, which lets the reducer walk them without knowing each kind.

use std::rc::Rc;

use super::layout::Layout;
use super::types::{Struct, Type};

#[derive(Clone)]
pub struct Program {
    pub layout: Layout,
    pub structs: Vec<Rc<Struct>>,
    /// Every variable and parameter. Number N is called `vN`.
    pub variables: Vec<Type>,
    pub buffers: Vec<Buffer>,
    /// Declarations of statics.
    pub globals: Vec<Statement>,
    /// Variables in group-shared memory.
    pub shared: Vec<usize>,
    /// Each calls only those before it, and the last is the entry point. Number N is called `fnN`.
    pub functions: Vec<Function>,
}

#[derive(Clone)]
pub struct Buffer {
    /// A struct for a constant buffer, else an array.
    pub variable: usize,
    pub kind: BufferKind,
    pub initial: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BufferKind {
    Constant,
    Structured,
    Writable,
}

#[derive(Clone)]
pub struct Function {
    pub parameters: Vec<(Direction, usize)>,
    pub body: Vec<Statement>,
    /// What it returns when it reaches its end, unless it is void.
    pub result: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone)]
pub struct Statement {
    pub kind: StatementKind,
    pub operands: Vec<Expr>,
    pub blocks: Vec<Vec<Statement>>,
}

#[derive(Clone)]
pub enum StatementKind {
    /// With one operand of the variable's type, or an initializer list that is flattened.
    Declare {
        variable: usize,
        list: bool,
    },
    /// Operands: the place, then the value.
    Assign(Option<Operator>),
    /// A call that may have effects. Its result, if it has one, declares a variable.
    Call {
        function: usize,
        result: Option<usize>,
    },
    /// Two blocks.
    If,
    /// Counts from 0 while the counter is below the operand.
    Loop {
        counter: usize,
        form: LoopForm,
    },
    /// A label for each block; `None` is the default. A block falls through unless it jumps.
    Switch(Vec<Option<i32>>),
    Break,
    Continue,
    Return,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopForm {
    For,
    Unrolled,
    While,
    DoWhile,
}

#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
    pub operands: Vec<Expr>,
}

#[derive(Clone)]
pub enum ExprKind {
    Literal(Vec<u32>),
    Variable(usize),
    Field(usize),
    /// Operands: the base, then the index.
    Index,
    /// Components of a vector or a matrix, by their flat positions.
    Swizzle(Vec<usize>),
    /// From a scalar, which is repeated, or from as many scalars or more, which are taken in order.
    Cast,
    Construct,
    /// Operands have the same kind of scalar, and the result's shape or none.
    Operator(Operator),
    Intrinsic(Intrinsic),
    /// `?:`, with a scalar condition.
    Choice,
    /// A call to a function without effects.
    Call(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Negate,
    Complement,
    Not,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

/// Each is spelt as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    Min,
    Max,
    Mad,
    Abs,
    CountBits,
    ReverseBits,
    FirstBitHigh,
    FirstBitLow,
    Select,
    Any,
    All,
    Dot,
    Mul,
    Transpose,
}

impl Expr {
    pub fn new(ty: &Type, kind: ExprKind, operands: impl Into<Vec<Expr>>) -> Expr {
        Expr { ty: ty.clone(), kind, operands: operands.into() }
    }

    pub fn literal(ty: &Type, value: u32) -> Expr {
        Expr::new(ty, ExprKind::Literal(vec![value; ty.count()]), [])
    }

    pub fn cast(self, ty: &Type) -> Expr {
        Expr::new(ty, ExprKind::Cast, [self])
    }

    /// `self operator constant`, for an integer type.
    pub fn with(self, operator: Operator, constant: u32) -> Expr {
        let ty = self.ty.clone();
        Expr::new(&ty, ExprKind::Operator(operator), [self, Expr::literal(&ty, constant)])
    }
}

impl Statement {
    pub fn new(kind: StatementKind, operands: impl Into<Vec<Expr>>) -> Statement {
        Statement { kind, operands: operands.into(), blocks: Vec::new() }
    }
}
