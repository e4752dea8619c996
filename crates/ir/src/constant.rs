//! Interned constants.

use smallvec::SmallVec;

use crate::{Decoration, Module, Operand, Scalar, Symbol, Type, TypeKind, Value, ValueKind, fold};

/// Each constant has one form, so equal constants are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bits, extended with zeros.
    Scalar(u64),
    /// Not all zero, and not all undefined.
    Composite(SmallVec<[Value; 4]>),
    /// The zero of a type that is not a scalar.
    Null,
    Undef,
    /// An index into [`Module::spec_constants`].
    Spec(u32),
    /// `OpSpecConstantOp`, or `OpSpecConstantComposite` if the opcode is `CompositeConstruct`.
    SpecOp(spirv::Op, Box<[Operand]>),
}

#[derive(Clone, Debug)]
pub struct SpecConstant {
    pub name: Option<Symbol>,
    pub default_bits: u64,
    pub decorations: Vec<Decoration>,
}

/// Making constants.
impl Module {
    fn intern_constant(&mut self, ty: Type, constant: Constant) -> Value {
        Value::new(ValueKind::Constant(self.constants.insert_full((ty, constant)).0))
    }

    /// A scalar from its bits, which are cut to the type's width. A vector or matrix gets them in every component.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if let TypeKind::Scalar(scalar) = self.types[ty] {
            return self.intern_constant(ty, Constant::Scalar(bits & scalar.mask()));
        }
        let part = self.constant(self.types.part(ty, 0), bits);
        let parts: SmallVec<[Value; 4]> = SmallVec::from_elem(part, self.types.part_count(ty).unwrap_or(1) as usize);
        self.composite(ty, &parts)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value.into())
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::U32, value.into())
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.constant(Type::I32, value as u64)
    }

    /// `value`, rounded to a float type of any width, in every component.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let scalar = self.types.scalar_of(ty).expect("a float type");
        self.constant(ty, fold::float_bits(scalar, value))
    }

    /// The zero of any type. That of a logical pointer is undefined.
    pub fn zero(&mut self, ty: Type) -> Value {
        match self.types[ty] {
            TypeKind::Scalar(_) => self.constant(ty, 0),
            TypeKind::Pointer { .. } if self.types.holds_pointer(ty) => self.undef(ty),
            _ => self.intern_constant(ty, Constant::Null),
        }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern_constant(ty, Constant::Undef)
    }

    /// A composite of constants, one for each part. Specialization constants may be among them.
    pub fn composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        if parts.iter().all(|&part| self.is_zero(part)) {
            self.zero(ty)
        } else if parts.iter().all(|&part| self.is_undef(part)) {
            self.undef(ty)
        } else if parts.iter().all(|&part| self.is_constant(part)) {
            self.intern_constant(ty, Constant::Composite(parts.into()))
        } else {
            let operands: Vec<Operand> = parts.iter().map(|&part| part.into()).collect();
            self.spec_op(spirv::Op::CompositeConstruct, ty, &operands)
        }
    }

    /// A scalar specialization constant. It is written even if nothing uses it.
    pub fn spec_constant(&mut self, ty: Type, definition: SpecConstant) -> Value {
        self.spec_constants.push(definition);
        self.intern_constant(ty, Constant::Spec(self.spec_constants.len() as u32 - 1))
    }

    /// An operation that the driver evaluates when it specializes the module.
    pub(crate) fn spec_op(&mut self, op: spirv::Op, ty: Type, operands: &[Operand]) -> Value {
        self.intern_constant(ty, Constant::SpecOp(op, operands.into()))
    }

    /// A part of a composite constant. `None` if the value is not known, or has no such part.
    pub(crate) fn constant_part(&mut self, value: Value, index: u32) -> Option<Value> {
        let (ty, constant) = self.typed_constant(value)?;
        if index >= self.types.part_count(ty)? {
            return None;
        }
        match constant {
            Constant::Composite(parts) => Some(parts[index as usize]),
            Constant::Null => Some(self.zero(self.types.part(ty, index))),
            Constant::Undef => Some(self.undef(self.types.part(ty, index))),
            _ => None,
        }
    }
}

/// Asking about constants. Each method takes any value.
impl Module {
    pub fn all_constants(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.constants.len()).map(|index| Value::new(ValueKind::Constant(index)))
    }

    #[inline]
    pub fn typed_constant(&self, value: Value) -> Option<(Type, &Constant)> {
        let ValueKind::Constant(index) = value.kind() else { return None };
        let (ty, constant) = &self.constants[index];
        Some((*ty, constant))
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        Some(self.typed_constant(value)?.1)
    }

    /// Whether the value is known now: a constant or undefined, and no specialization constant.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        !matches!(self.as_constant(value), None | Some(Constant::Spec(_) | Constant::SpecOp(..)))
    }

    #[inline]
    pub(crate) fn is_undef(&self, value: Value) -> bool {
        matches!(self.as_constant(value), Some(Constant::Undef))
    }

    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self.as_constant(value), Some(Constant::Null | Constant::Scalar(0)))
    }

    /// The bits of a scalar constant, extended with zeros.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Constant::Scalar(bits) = self.as_constant(value)? { Some(*bits) } else { None }
    }

    /// The bits of a scalar constant, or those that a specialization constant has unless it is specialized.
    pub fn default_bits(&self, value: Value) -> Option<u64> {
        match self.as_constant(value)? {
            Constant::Spec(index) => Some(self.spec_constants[*index as usize].default_bits),
            _ => self.bits(value),
        }
    }

    /// The bits of one component of a constant vector. A scalar is the same in every lane.
    pub(crate) fn lane_bits(&self, value: Value, lane: u32) -> Option<u64> {
        match self.as_constant(value)? {
            Constant::Scalar(bits) => Some(*bits),
            Constant::Null => Some(0),
            Constant::Composite(parts) => self.bits(*parts.get(lane as usize)?),
            _ => None,
        }
    }

    /// The type and bits that every component of a constant scalar or vector has.
    pub(crate) fn splat_bits(&self, value: Value) -> Option<(Scalar, u64)> {
        let (ty, _) = self.typed_constant(value)?;
        let bits = self.lane_bits(value, 0)?;
        let is_splat = (1..self.types.lanes(ty)).all(|lane| self.lane_bits(value, lane) == Some(bits));
        is_splat.then_some((self.types.scalar_of(ty)?, bits))
    }
}
