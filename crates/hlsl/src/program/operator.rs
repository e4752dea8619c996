//! Operators, and the instruction that each is for each kind of scalar.

use spirv::Op;

use super::{Family, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// On `bool`, these three are the logical operators that evaluate both sides.
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl UnaryOperator {
    pub fn instruction(self, scalar: Scalar) -> Op {
        match self {
            UnaryOperator::Negate if scalar.is_float() => Op::FNegate,
            UnaryOperator::Negate => Op::SNegate,
            UnaryOperator::Not => Op::LogicalNot,
            UnaryOperator::Complement => Op::Not,
        }
    }
}

impl BinaryOperator {
    pub fn is_comparison(self) -> bool {
        self as u8 >= BinaryOperator::Equal as u8
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight)
    }

    pub fn accepts(self, family: Family) -> bool {
        self.instructions()[family as usize] != Op::Nop
    }

    pub fn instruction(self, scalar: Scalar) -> Op {
        self.instructions()[scalar.family() as usize]
    }

    /// For `bool`, signed, unsigned and float.
    fn instructions(self) -> [Op; 4] {
        use Op::*;
        match self {
            Self::Add => [Nop, IAdd, IAdd, FAdd],
            Self::Subtract => [Nop, ISub, ISub, FSub],
            Self::Multiply => [Nop, IMul, IMul, FMul],
            Self::Divide => [Nop, SDiv, UDiv, FDiv],
            Self::Remainder => [Nop, SRem, UMod, FRem],
            Self::And => [LogicalAnd, BitwiseAnd, BitwiseAnd, Nop],
            Self::Or => [LogicalOr, BitwiseOr, BitwiseOr, Nop],
            Self::Xor => [LogicalNotEqual, BitwiseXor, BitwiseXor, Nop],
            Self::ShiftLeft => [Nop, ShiftLeftLogical, ShiftLeftLogical, Nop],
            Self::ShiftRight => [Nop, ShiftRightArithmetic, ShiftRightLogical, Nop],
            Self::Equal => [LogicalEqual, IEqual, IEqual, FOrdEqual],
            // A NaN differs from everything, itself included.
            Self::NotEqual => [LogicalNotEqual, INotEqual, INotEqual, FUnordNotEqual],
            Self::Less => [Nop, SLessThan, ULessThan, FOrdLessThan],
            Self::LessOrEqual => [Nop, SLessThanEqual, ULessThanEqual, FOrdLessThanEqual],
            Self::Greater => [Nop, SGreaterThan, UGreaterThan, FOrdGreaterThan],
            Self::GreaterOrEqual => [Nop, SGreaterThanEqual, UGreaterThanEqual, FOrdGreaterThanEqual],
        }
    }
}
