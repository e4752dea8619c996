//! The checked program: every name resolved, every expression typed, every template instantiated.

mod attribute;
mod canonical;
mod code;
pub mod constant;
mod describe;
pub mod operator;
mod scalar;
mod types;

use std::ops::{Index, IndexMut};

use spirefly_diagnostics::Span;

pub use attribute::*;
pub use canonical::with_arguments;
pub use code::*;
pub use scalar::*;
pub use types::*;

use crate::symbol::Symbol;
pub use crate::syntax::{Modifiers, Name, Register};

#[derive(Default)]
pub struct Program<'a> {
    pub types: Types,
    pub structs: Vec<Struct<'a>>,
    pub enums: Vec<Enum<'a>>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    pub buffers: Vec<Buffer<'a>>,
    /// The variables that outlive a call, in the order of their declarations.
    pub globals: Vec<VariableId>,
    /// Aliases that ask for capabilities or extensions, and that the source uses.
    pub used_aliases: Vec<(Type, Attributes<'a>)>,
    /// Under `-fspv-reflect`: the types of global resources as they are written, by the place of each one's name.
    pub spellings: rustc_hash::FxHashMap<Span, String>,
}

macro_rules! tables {
    ($($id:ident $table:ident $item:ty, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl<'a> Index<$id> for Program<'a> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for Program<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.0 as usize]
            }
        }

        impl<'a> Program<'a> {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$table.push(item);
                $id(self.$table.len() as u32 - 1)
            }
        }
    )*};
}

tables! {
    StructId structs Struct<'a>, add_struct;
    EnumId enums Enum<'a>, add_enum;
    VariableId variables Variable<'a>, add_variable;
    FunctionId functions Function<'a>, add_function;
    BufferId buffers Buffer<'a>, add_buffer;
}

/// What variables, fields, parameters and results have in common.
#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    pub name: Name,
    pub ty: Type,
    pub modifiers: Modifiers,
    pub attributes: Attributes<'a>,
    pub semantic: Option<Name>,
    pub placement: Option<&'a Placement>,
}

/// A `register` or a `packoffset`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub register: Option<Register>,
    pub offset: Option<(u32, Span)>,
}

impl<'a> Declared<'a> {
    pub fn plain(name: Name, ty: Type) -> Declared<'a> {
        Declared {
            name,
            ty,
            modifiers: Modifiers::empty(),
            attributes: Attributes::default(),
            semantic: None,
            placement: None,
        }
    }

    pub fn register(&self) -> Option<Register> {
        self.placement?.register
    }

    pub fn is_output(&self) -> bool {
        self.modifiers.contains(Modifiers::OUT)
    }

    pub fn is_input(&self) -> bool {
        self.modifiers.contains(Modifiers::IN) || !self.is_output()
    }
}

impl Modifiers {
    /// How a matrix so declared is stored, unless the command line decides.
    pub fn row_major(self) -> Option<bool> {
        let orders = [
            (Self::ROW_MAJOR, true),
            (Self::COLUMN_MAJOR, false),
            (Self::PACKED_BY_ROW, true),
            (Self::PACKED_BY_COLUMN, false),
        ];
        orders.into_iter().find(|(flag, _)| self.contains(*flag)).map(|(_, by_row)| by_row)
    }
}

#[derive(Default)]
pub struct Struct<'a> {
    pub name: Name,
    /// The namespaces and structs around it, each followed by `::`.
    pub prefix: &'a str,
    pub template_arguments: &'a [TemplateValue],
    pub attributes: Attributes<'a>,
    /// Its bases and anonymous structs are fields with no name.
    pub fields: Vec<Field<'a>>,
    pub is_interface: bool,
    pub is_complete: bool,
    pub contents: Contents,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub declared: Declared<'a>,
    pub is_base: bool,
    /// Which member holds it in SPIR-V, where neighbouring bit-fields share one.
    pub slot: u32,
    pub bits: Option<Bits>,
}

impl Field<'_> {
    /// The type of the member that holds it.
    pub fn slot_type(&self) -> Type {
        if self.bits.is_some() && self.declared.ty == Type::BOOL { Type::UINT } else { self.declared.ty }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub offset: u8,
    pub width: u8,
}

/// A summary of all that a type holds, at any depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    /// Scalars and objects.
    pub leaves: u64,
    pub depth: u32,
    pub has_numbers: bool,
    pub has_resources: bool,
    /// Things that are neither: pointers, ray queries, streams, inline SPIR-V.
    pub has_objects: bool,
    pub has_ray_queries: bool,
}

impl Contents {
    pub fn include(&mut self, part: Contents) {
        self.leaves = self.leaves.saturating_add(part.leaves);
        self.depth = self.depth.max(part.depth + 1);
        self.has_numbers |= part.has_numbers;
        self.has_resources |= part.has_resources;
        self.has_objects |= part.has_objects;
        self.has_ray_queries |= part.has_ray_queries;
    }

    pub fn is_numeric(self) -> bool {
        !self.has_resources && !self.has_objects
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateValue {
    /// Of the modifiers, only `const` and being a reference tell two arguments apart.
    Type(Type, Modifiers),
    Constant(Type, u64),
    Template(u32),
}

pub struct Enum<'a> {
    pub prefix: &'a str,
    pub name: Name,
    pub is_scoped: bool,
}

pub struct Variable<'a> {
    pub declared: Declared<'a>,
    pub storage: Storage,
    pub initializer: Option<&'a Expr<'a>>,
    /// Whether anything but its initializer may write to it.
    pub is_written: bool,
    /// A parameter that must be the caller's own memory, and not a copy.
    pub needs_reference: bool,
    /// It is given, whole, to `DispatchMesh`.
    pub is_mesh_payload: bool,
    /// If it is `const` and its initializer is constant.
    pub value: Option<constant::Components>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter,
    Static,
    /// A `static` inside a function, initialized when control first reaches it.
    LocalStatic,
    GroupShared,
    /// A member of a `cbuffer`, a `tbuffer` or `$Globals`.
    Member(BufferId),
    /// A resource, or an array or struct of them.
    Descriptor,
    PushConstant,
    ShaderRecord,
    SpecializationConstant,
    /// Inline SPIR-V gives its storage class.
    Spirv(u32),
}

pub struct Buffer<'a> {
    pub declared: Declared<'a>,
    pub kind: BufferKind,
    pub members: Vec<VariableId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Constants,
    Texture,
    Globals,
}

pub struct Function<'a> {
    /// Its name and attributes, and the type and semantic of its result.
    pub declared: Declared<'a>,
    pub prefix: &'a str,
    pub template_arguments: &'a [TemplateValue],
    pub parameters: &'a [VariableId],
    /// The type of `this`.
    pub object: Option<Type>,
    /// True until its body shows otherwise.
    pub writes_object: bool,
    pub is_member: bool,
    pub body: Option<&'a [Stmt<'a>]>,
    /// Where it first uses a type that has no SPIR-V, and what to say if it is called. Its body is then empty.
    pub refusal: Option<(Span, Symbol)>,
    /// Its own parameters that it passes on as outputs: to which function, in which position.
    pub forwards: Vec<(VariableId, FunctionId, usize)>,
}

impl Program<'_> {
    pub fn contents(&self, ty: Type) -> Contents {
        let leaf = Contents { leaves: 1, ..Contents::default() };
        if let Some((element, length)) = self.types.sequence(ty) {
            let inner = self.contents(element);
            let leaves = inner.leaves.saturating_mul(length.unwrap_or(1).into());
            return Contents { leaves, depth: inner.depth + 1, ..inner };
        }
        match self.types.kind(ty) {
            TypeKind::Numeric(_, shape) => Contents { leaves: shape.count().into(), has_numbers: true, ..leaf },
            TypeKind::Enum(..) | TypeKind::Error => Contents { has_numbers: true, ..leaf },
            TypeKind::Struct(id) => self[id].contents,
            TypeKind::Resource(_) => Contents { has_resources: true, ..leaf },
            kind => Contents { has_objects: true, has_ray_queries: matches!(kind, TypeKind::RayQuery { .. }), ..leaf },
        }
    }

    /// Calls `visit` with each scalar, enum and object of a type, in order, and with the bits of each bit-field.
    pub fn for_each_leaf(&self, ty: Type, visit: &mut impl FnMut(Type, Option<Bits>)) {
        if let Some((element, length)) = self.types.sequence(ty) {
            return (0..length.unwrap_or(0)).for_each(|_| self.for_each_leaf(element, visit));
        }
        match self.types.kind(ty) {
            TypeKind::Numeric(scalar, shape) => (0..shape.count()).for_each(|_| visit(Type::scalar(scalar), None)),
            TypeKind::Struct(id) => self[id].fields.iter().for_each(|field| match field.bits {
                Some(bits) => visit(field.declared.ty, Some(bits)),
                None => self.for_each_leaf(field.declared.ty, visit),
            }),
            _ => visit(ty, None),
        }
    }

    /// Size and alignment with nothing between members but what their scalars need.
    pub fn footprint(&self, ty: Type) -> Option<(u64, u64)> {
        if let Some((scalar, shape)) = self.types.held(ty) {
            let bytes = u64::from(scalar.width() / 8);
            return Some((bytes * u64::from(shape.count()), bytes));
        }
        match self.types.kind(ty) {
            TypeKind::Array(element, length) => {
                let (size, alignment) = self.footprint(element)?;
                Some((size * u64::from(length?), alignment))
            }
            TypeKind::Struct(id) => {
                let (mut end, mut widest) = (0u64, 1);
                for field in self[id].fields.iter().filter(|field| field.bits.is_none_or(|bits| bits.offset == 0)) {
                    let (size, alignment) = self.footprint(field.declared.ty)?;
                    (end, widest) = (end.next_multiple_of(alignment) + size, widest.max(alignment));
                }
                Some((end.next_multiple_of(widest), widest))
            }
            TypeKind::BufferPointer { .. } => Some((8, 8)),
            TypeKind::Spirv(id) => {
                self.types.spirv(id).footprint.map(|(size, alignment)| (size.into(), alignment.into()))
            }
            _ => None,
        }
    }

    /// The fields that lead from a struct down to one of its bases.
    pub fn path_to_base(&self, derived: Type, base: Type) -> Option<Vec<u32>> {
        if derived == base {
            return Some(Vec::new());
        }
        let fields = self[self.types.structure(derived)?].fields.iter().zip(0..);
        fields
            .filter(|(field, _)| field.is_base)
            .find_map(|(field, index)| Some([vec![index], self.path_to_base(field.declared.ty, base)?].concat()))
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The text of a string literal, or of a variable that holds one.
    pub fn text_of(&self, expr: &Expr) -> Option<Symbol> {
        match expr.kind {
            ExprKind::String(text) => Some(text),
            ExprKind::Variable(id) if expr.ty == Type::STRING => {
                self[id].initializer.and_then(|value| match value.kind {
                    ExprKind::Variable(other) if other >= id => None,
                    _ => self.text_of(value),
                })
            }
            _ => None,
        }
    }
}
