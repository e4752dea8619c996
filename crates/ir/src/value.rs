//! Values, operands and decorations.

use std::fmt;

use smallvec::SmallVec;

use crate::Type;

/// A constant, a global, a local variable, or the result of an instruction.
///
/// Constants and globals mean the same in every function. The others belong to the function that made them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// What a [`Value`] names, with its index in the list of such things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(usize),
    Variable(usize),
    Global(usize),
    Constant(usize),
}

impl Value {
    const INDEX_BITS: u32 = 30;

    pub const fn new(kind: ValueKind) -> Value {
        let (tag, index) = match kind {
            ValueKind::Inst(index) => (0, index),
            ValueKind::Variable(index) => (1, index),
            ValueKind::Global(index) => (2, index),
            ValueKind::Constant(index) => (3, index),
        };
        Value(tag << Self::INDEX_BITS | index as u32)
    }

    pub const fn of_inst(index: usize) -> Value {
        Value::new(ValueKind::Inst(index))
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = (self.0 & ((1 << Self::INDEX_BITS) - 1)) as usize;
        match self.0 >> Self::INDEX_BITS {
            0 => ValueKind::Inst(index),
            1 => ValueKind::Variable(index),
            2 => ValueKind::Global(index),
            _ => ValueKind::Constant(index),
        }
    }

    /// The position of the instruction that computes the value, if one does.
    #[inline]
    pub fn inst(self) -> Option<usize> {
        (self.0 >> Self::INDEX_BITS == 0).then_some(self.0 as usize)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

/// A string, interned by [`Module::symbol`](crate::Module::symbol).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    Literal(u32),
    Type(Type),
    /// A string, written in place.
    String(Symbol),
    /// The id of an `OpString`, as extended instructions take their text.
    StringId(Symbol),
}

impl Operand {
    #[inline]
    pub fn value(self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }

    #[inline]
    pub fn literal(self) -> Option<u32> {
        if let Operand::Literal(word) = self { Some(word) } else { None }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl From<u32> for Operand {
    fn from(word: u32) -> Operand {
        Operand::Literal(word)
    }
}

/// Its operands choose between `OpDecorate`, `OpDecorateId` and `OpDecorateString`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoration {
    /// A `spirv::Decoration`, or any number that inline SPIR-V names.
    pub kind: u32,
    pub operands: SmallVec<[Operand; 2]>,
}

impl Decoration {
    pub fn new(kind: spirv::Decoration, literals: &[u32]) -> Decoration {
        Decoration { kind: kind as u32, operands: literals.iter().map(|&word| word.into()).collect() }
    }

    pub fn string(kind: spirv::Decoration, text: Symbol) -> Decoration {
        Decoration { kind: kind as u32, operands: SmallVec::from_slice(&[Operand::String(text)]) }
    }

    pub fn is(&self, kind: spirv::Decoration) -> bool {
        self.kind == kind as u32
    }

    pub fn is_among(decorations: &[Decoration], kind: spirv::Decoration) -> bool {
        decorations.iter().any(|decoration| decoration.is(kind))
    }

    /// The first literal of the first decoration of this kind.
    pub fn find(decorations: &[Decoration], kind: spirv::Decoration) -> Option<u32> {
        decorations.iter().find(|decoration| decoration.is(kind))?.operands.first()?.literal()
    }
}

impl From<spirv::Decoration> for Decoration {
    fn from(kind: spirv::Decoration) -> Decoration {
        Decoration::new(kind, &[])
    }
}
