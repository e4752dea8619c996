//! Types. Equal types have equal ids.

use rustc_hash::FxHashMap;

use super::{EnumId, Scalar, Shape, StructId};
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// Numeric types are numbered by formula, so the checker's commonest questions need no table.
const NUMERIC_TYPES: u32 = (Scalar::COUNT * Shape::COUNT) as u32;

impl Type {
    pub const VOID: Type = Type(NUMERIC_TYPES);
    /// The type of what could not be checked. It fits everywhere, so that one fault is reported once.
    pub const ERROR: Type = Type(NUMERIC_TYPES + 1);
    pub const STRING: Type = Type(NUMERIC_TYPES + 2);
    pub const BOOL: Type = Type::scalar(Scalar::Bool);
    pub const INT: Type = Type::scalar(Scalar::Int);
    pub const UINT: Type = Type::scalar(Scalar::Uint);
    pub const FLOAT: Type = Type::scalar(Scalar::Float);

    pub const fn new(scalar: Scalar, shape: Shape) -> Type {
        Type((scalar as usize * Shape::COUNT + shape.index()) as u32)
    }

    pub const fn scalar(scalar: Scalar) -> Type {
        Type::new(scalar, Shape::Scalar)
    }

    /// A scalar for one component.
    pub const fn vector(scalar: Scalar, length: u8) -> Type {
        Type::new(scalar, Shape::of_length(length))
    }

    #[inline]
    pub fn numeric(self) -> Option<(Scalar, Shape)> {
        let index = self.0 as usize;
        (self.0 < NUMERIC_TYPES)
            .then(|| (Scalar::from_index(index / Shape::COUNT), Shape::from_index(index % Shape::COUNT)))
    }

    pub fn component(self) -> Option<Scalar> {
        self.numeric().map(|(scalar, _)| scalar)
    }

    /// The same shape, of another scalar.
    pub fn with(self, scalar: Scalar) -> Type {
        self.numeric().map_or(self, |(_, shape)| Type::new(scalar, shape))
    }

    pub fn concrete(self) -> Type {
        self.component().map_or(self, |scalar| self.with(scalar.concrete()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Error,
    String,
    Numeric(Scalar, Shape),
    /// The length is `None` for `[]`.
    Array(Type, Option<u32>),
    Struct(StructId),
    Enum(EnumId, Scalar),
    Resource(Resource),
    RayQuery {
        flags: u32,
    },
    Patch {
        is_output: bool,
        element: Type,
        length: u32,
    },
    Stream {
        topology: Topology,
        vertex: Type,
    },
    /// `ResourceDescriptorHeap` or `SamplerDescriptorHeap`.
    Heap {
        of_samplers: bool,
    },
    /// An element of a heap, which becomes whichever resource it is assigned to.
    HeapEntry {
        of_samplers: bool,
        is_coherent: bool,
    },
    BufferPointer {
        pointee: Type,
        alignment: u32,
    },
    Spirv(SpirvTypeId),
    IntegralConstant(Type, u64),
    /// `vk::Literal` of an integral constant.
    SpirvLiteral(Type),
    /// One of Direct3D 9's objects, which may be declared and not used.
    Legacy,
    /// It has no SPIR-V, so only code that is never compiled may use it.
    Unsupported {
        spelling: Symbol,
        reason: Symbol,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Image(Image),
    Sampler { compares: bool },
    Structured { access: Access, element: Type, row_major: Option<bool> },
    Bytes(Access),
    Constants { is_texture_buffer: bool, contents: Type },
    AccelerationStructure,
}

/// Textures, typed buffers and subpass inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub dimension: Dimension,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub access: Access,
    /// It holds its own sampler.
    pub is_combined: bool,
    /// The count that its declaration promises, or 0.
    pub samples: u8,
    pub texel: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    Buffer,
    Subpass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    ReadWrite,
    RasterizerOrdered,
    Append,
    Consume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    Points,
    Lines,
    Triangles,
}

impl Image {
    /// The components of an offset or a gradient.
    pub fn axes(self) -> u8 {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Subpass => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }

    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_arrayed)
    }

    /// The components of its size, the number of layers among them.
    pub fn extents(self) -> u8 {
        self.coordinates() - u8::from(self.dimension == Dimension::Cube)
    }

    pub fn has_format(self) -> bool {
        self.access != Access::Read || self.dimension == Dimension::Buffer
    }

    pub fn has_levels(self) -> bool {
        self.access == Access::Read
            && !self.is_multisampled
            && !matches!(self.dimension, Dimension::Buffer | Dimension::Subpass)
    }
}

impl Resource {
    pub fn access(self) -> Access {
        match self {
            Resource::Image(Image { access, .. }) | Resource::Structured { access, .. } | Resource::Bytes(access) => {
                access
            }
            _ => Access::Read,
        }
    }

    pub fn has_counter(self) -> bool {
        matches!(self, Resource::Structured { access, .. } if access != Access::Read)
    }

    /// The type in its angle brackets.
    pub fn element(self) -> Option<Type> {
        match self {
            Resource::Image(Image { texel: ty, .. })
            | Resource::Structured { element: ty, .. }
            | Resource::Constants { contents: ty, .. } => Some(ty),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpirvTypeId(u32);

/// A type that the source spells as a SPIR-V instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpirvType {
    pub opcode: u32,
    /// Size and alignment in bytes; an opaque type has none.
    pub footprint: Option<(u32, u32)>,
    /// Types, integral constants and literals.
    pub operands: Vec<Type>,
}

#[derive(Debug)]
pub struct Types {
    kinds: Vec<TypeKind>,
    ids: FxHashMap<TypeKind, Type>,
    spirv: Vec<SpirvType>,
}

impl Default for Types {
    fn default() -> Types {
        Types {
            kinds: vec![TypeKind::Void, TypeKind::Error, TypeKind::String],
            ids: FxHashMap::default(),
            spirv: Vec::new(),
        }
    }
}

impl Types {
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        debug_assert!(!matches!(kind, TypeKind::Void | TypeKind::Error | TypeKind::String | TypeKind::Numeric(..)));
        *self.ids.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            Type(NUMERIC_TYPES + self.kinds.len() as u32 - 1)
        })
    }

    pub fn intern_spirv(&mut self, spirv: SpirvType) -> Type {
        let index = self.spirv.iter().position(|known| *known == spirv).unwrap_or_else(|| {
            self.spirv.push(spirv);
            self.spirv.len() - 1
        });
        self.intern(TypeKind::Spirv(SpirvTypeId(index as u32)))
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        match ty.numeric() {
            Some((scalar, shape)) => TypeKind::Numeric(scalar, shape),
            None => self.kinds[(ty.0 - NUMERIC_TYPES) as usize],
        }
    }

    pub fn spirv(&self, id: SpirvTypeId) -> &SpirvType {
        &self.spirv[id.0 as usize]
    }

    /// What an array, of any number of dimensions, is made of.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// The element and length of an array or a patch.
    pub fn sequence(&self, ty: Type) -> Option<(Type, Option<u32>)> {
        match self.kind(ty) {
            TypeKind::Array(element, length) => Some((element, length)),
            TypeKind::Patch { element, length, .. } => Some((element, Some(length))),
            _ => None,
        }
    }

    pub fn resource(&self, ty: Type) -> Option<Resource> {
        match self.kind(ty) {
            TypeKind::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    pub fn structure(&self, ty: Type) -> Option<StructId> {
        match self.kind(ty) {
            TypeKind::Struct(id) => Some(id),
            _ => None,
        }
    }

    /// Like [`Types::arithmetic`], but as it is held in SPIR-V, where DXC gives every narrow enum 32 bits.
    #[inline]
    pub fn held(&self, ty: Type) -> Option<(Scalar, Shape)> {
        match self.kind(ty) {
            TypeKind::Enum(_, Scalar::Int16) => Some((Scalar::Int, Shape::Scalar)),
            TypeKind::Enum(_, Scalar::Uint16) => Some((Scalar::Uint, Shape::Scalar)),
            _ => self.arithmetic(ty.concrete()),
        }
    }

    /// Like [`Type::numeric`], and an enum counts as its integer.
    #[inline]
    pub fn arithmetic(&self, ty: Type) -> Option<(Scalar, Shape)> {
        match self.kind(ty) {
            TypeKind::Numeric(scalar, shape) => Some((scalar, shape)),
            TypeKind::Enum(_, scalar) => Some((scalar, Shape::Scalar)),
            _ => None,
        }
    }
}
