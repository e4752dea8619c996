//! Interned types.

use std::ops::Index;

use rustc_hash::FxHashMap;
use spirv::{Dim, ImageFormat, StorageClass};

use crate::{Decoration, FxIndexSet, Operand, Symbol};

/// Two types are the same exactly when their ids are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

impl Type {
    pub const VOID: Type = Type(0);
    pub const BOOL: Type = Type(1);
    pub const I32: Type = Type(2);
    pub const U32: Type = Type(3);
    pub const F32: Type = Type(4);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int { bits: u8, signed: bool },
    Float { bits: u8 },
}

impl Scalar {
    pub const I32: Scalar = Scalar::Int { bits: 32, signed: true };
    pub const U32: Scalar = Scalar::Int { bits: 32, signed: false };
    pub(crate) const F16: Scalar = Scalar::Float { bits: 16 };
    pub const F32: Scalar = Scalar::Float { bits: 32 };

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int { bits, .. } | Scalar::Float { bits } => bits.into(),
        }
    }

    /// All of the type's bits, set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float { .. })
    }
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub sampled_type: Type,
    pub dim: Dim,
    /// 0: no, 1: yes, 2: unknown.
    pub depth: u8,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1: used with a sampler, 2: a storage image or a subpass input.
    pub sampled: u8,
    pub format: ImageFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Scalar(Scalar),
    Vector {
        element: Type,
        count: u32,
    },
    Matrix {
        column: Type,
        count: u32,
    },
    Array {
        element: Type,
        count: u32,
        stride: Option<u32>,
    },
    RuntimeArray {
        element: Type,
        stride: Option<u32>,
    },
    /// See [`Types::structure`].
    Struct(u32),
    Pointer {
        class: StorageClass,
        pointee: Type,
    },
    Image(ImageType),
    Sampler,
    SampledImage(Type),
    AccelerationStructure,
    RayQuery,
    /// See [`Types::opaque`].
    Opaque(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    pub name: Option<Symbol>,
    pub members: Vec<Member>,
    pub decorations: Vec<Decoration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub decorations: Vec<Decoration>,
}

/// A type that inline SPIR-V declares. Its value operands are constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpaqueType {
    pub opcode: u32,
    pub operands: Vec<Operand>,
    pub decorations: Vec<Decoration>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    leaves: u32,
    holds_pointer: bool,
    holds_bool: bool,
    has_offsets: bool,
}

#[derive(Clone, Debug)]
pub struct Types {
    kinds: FxIndexSet<TypeKind>,
    facts: Vec<Facts>,
    structs: Vec<StructType>,
    struct_ids: FxHashMap<StructType, Type>,
    opaques: FxIndexSet<OpaqueType>,
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types {
            kinds: FxIndexSet::with_capacity_and_hasher(64, Default::default()),
            facts: Vec::with_capacity(64),
            structs: Vec::new(),
            struct_ids: FxHashMap::default(),
            opaques: FxIndexSet::default(),
        };
        types.intern(TypeKind::Void);
        for scalar in [Scalar::Bool, Scalar::I32, Scalar::U32, Scalar::F32] {
            types.scalar(scalar);
        }
        types
    }
}

impl Index<Type> for Types {
    type Output = TypeKind;

    #[inline]
    fn index(&self, ty: Type) -> &TypeKind {
        &self.kinds[ty.index()]
    }
}

/// Making types.
impl Types {
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        let (index, is_new) = self.kinds.insert_full(kind);
        if is_new {
            self.facts.push(self.facts_of(kind));
        }
        Type(index as u32)
    }

    fn facts_of(&self, kind: TypeKind) -> Facts {
        match kind {
            TypeKind::Array { element, count, .. } => {
                Facts { leaves: self.leaves(element).saturating_mul(count), ..self.facts[element.index()] }
            }
            TypeKind::RuntimeArray { element, .. } => Facts { leaves: u32::MAX, ..self.facts[element.index()] },
            TypeKind::Struct(index) => {
                let members = self.structs[index as usize].members.iter();
                Facts {
                    leaves: members.clone().fold(0, |sum, member| sum.saturating_add(self.leaves(member.ty))),
                    holds_pointer: members.clone().any(|member| self.holds_pointer(member.ty)),
                    holds_bool: members.clone().any(|member| self.holds_bool(member.ty)),
                    has_offsets: members.clone().any(|member| {
                        let is_offset = |decoration: &Decoration| decoration.kind == spirv::Decoration::Offset as u32;
                        self.has_offsets(member.ty) || member.decorations.iter().any(is_offset)
                    }),
                }
            }
            TypeKind::Pointer { class, .. } => {
                Facts { leaves: 1, holds_pointer: class != StorageClass::PhysicalStorageBuffer, ..Facts::default() }
            }
            TypeKind::Vector { element, .. } => self.facts[element.index()],
            _ => Facts { leaves: 1, holds_bool: kind == TypeKind::Scalar(Scalar::Bool), ..Facts::default() },
        }
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Type {
        self.intern(TypeKind::Scalar(scalar))
    }

    /// A vector, or the element itself if `count` is 1.
    pub fn vector(&mut self, element: Type, count: u32) -> Type {
        if count == 1 { element } else { self.intern(TypeKind::Vector { element, count }) }
    }

    pub fn matrix(&mut self, column: Type, count: u32) -> Type {
        self.intern(TypeKind::Matrix { column, count })
    }

    pub fn array(&mut self, element: Type, count: u32, stride: Option<u32>) -> Type {
        self.intern(TypeKind::Array { element, count, stride })
    }

    pub fn runtime_array(&mut self, element: Type, stride: Option<u32>) -> Type {
        self.intern(TypeKind::RuntimeArray { element, stride })
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer { class, pointee })
    }

    /// Structs with the same names, members and decorations are one type.
    pub fn intern_struct(&mut self, definition: StructType) -> Type {
        if let Some(&ty) = self.struct_ids.get(&definition) {
            return ty;
        }
        let ty = self.declare_struct();
        self.define_struct(ty, definition.clone());
        self.struct_ids.insert(definition, ty);
        ty
    }

    /// A struct unlike any other, to point at before [`Self::define_struct`] gives it members.
    pub fn declare_struct(&mut self) -> Type {
        self.structs.push(StructType::default());
        self.intern(TypeKind::Struct(self.structs.len() as u32 - 1))
    }

    pub fn define_struct(&mut self, ty: Type, definition: StructType) {
        let TypeKind::Struct(index) = self[ty] else { panic!("only a struct has members") };
        self.structs[index as usize] = definition;
        self.facts[ty.index()] = self.facts_of(self[ty]);
    }

    pub fn intern_opaque(&mut self, definition: OpaqueType) -> Type {
        let index = self.opaques.insert_full(definition).0;
        self.intern(TypeKind::Opaque(index as u32))
    }
}

/// Asking about types.
impl Types {
    pub fn all(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        (0..self.kinds.len() as u32).map(Type)
    }

    pub fn structure(&self, ty: Type) -> Option<&StructType> {
        if let TypeKind::Struct(index) = self[ty] { Some(&self.structs[index as usize]) } else { None }
    }

    pub fn opaque(&self, ty: Type) -> Option<&OpaqueType> {
        if let TypeKind::Opaque(index) = self[ty] { Some(&self.opaques[index as usize]) } else { None }
    }

    /// The image type of an image or a sampled image.
    pub fn image(&self, ty: Type) -> Option<ImageType> {
        match self[ty] {
            TypeKind::Image(image) => Some(image),
            TypeKind::SampledImage(image) => self.image(image),
            _ => None,
        }
    }

    /// The scalar that a scalar, vector or matrix is made of.
    pub fn scalar_of(&self, ty: Type) -> Option<Scalar> {
        match self[ty] {
            TypeKind::Scalar(scalar) => Some(scalar),
            TypeKind::Vector { element, .. } | TypeKind::Matrix { column: element, .. } => self.scalar_of(element),
            _ => None,
        }
    }

    /// The size of a vector, and 1 for anything else.
    pub fn lanes(&self, ty: Type) -> u32 {
        if let TypeKind::Vector { count, .. } = self[ty] { count } else { 1 }
    }

    /// How many parts a composite of known size has.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self[ty] {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } | TypeKind::Array { count, .. } => {
                Some(count)
            }
            TypeKind::Struct(index) => Some(self.structs[index as usize].members.len() as u32),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct looks at `index`.
    pub(crate) fn try_part(&self, ty: Type, index: u32) -> Option<Type> {
        match self[ty] {
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element, .. } => Some(element),
            TypeKind::Struct(id) => Some(self.structs[id as usize].members.get(index as usize)?.ty),
            // Such as a cooperative matrix, whose first operand is the type of its components.
            TypeKind::Opaque(id) => match self.opaques[id as usize].operands.first() {
                Some(&Operand::Type(element)) => Some(element),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn part(&self, ty: Type, index: u32) -> Type {
        self.try_part(ty, index).unwrap_or_else(|| panic!("{:?} has no part {index}", self[ty]))
    }

    pub(crate) fn part_at(&self, ty: Type, path: &[u32]) -> Type {
        path.iter().fold(ty, |ty, &index| self.part(ty, index))
    }

    pub fn as_pointer(&self, ty: Type) -> Option<(StorageClass, Type)> {
        if let TypeKind::Pointer { class, pointee } = self[ty] { Some((class, pointee)) } else { None }
    }

    pub fn pointee(&self, pointer: Type) -> Type {
        self.as_pointer(pointer).expect("a pointer type").1
    }

    /// The element under any number of array levels.
    pub fn without_arrays(&self, ty: Type) -> Type {
        match self[ty] {
            TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => self.without_arrays(element),
            _ => ty,
        }
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        matches!(self[ty], TypeKind::Scalar(_))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self[ty], TypeKind::Vector { .. })
    }

    /// Whether it is a struct or an array of known size.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self[ty], TypeKind::Struct(_) | TypeKind::Array { .. })
    }

    /// Whether it is an image, a sampler, both, or an acceleration structure.
    pub fn is_handle(&self, ty: Type) -> bool {
        use TypeKind::*;
        matches!(self[ty], Image(_) | Sampler | SampledImage(_) | AccelerationStructure)
    }

    /// How many values are left once structs and arrays are taken apart. Saturates.
    pub fn leaves(&self, ty: Type) -> u32 {
        self.facts[ty.index()].leaves
    }

    pub fn holds_bool(&self, ty: Type) -> bool {
        self.facts[ty.index()].holds_bool
    }

    pub(crate) fn has_offsets(&self, ty: Type) -> bool {
        self.facts[ty.index()].has_offsets
    }

    /// Whether it is or holds a logical pointer, which SPIR-V can neither store nor choose.
    pub(crate) fn holds_pointer(&self, ty: Type) -> bool {
        self.facts[ty.index()].holds_pointer
    }
}
