//! The syntax tree. It says how the source is written, and nothing of what names mean.

use spirefly_diagnostics::Span;

use crate::preprocess::Pragma;
use crate::symbol::{Symbol, word};
use crate::token::TokenKind;

pub struct Source<'a> {
    pub declarations: &'a [Declaration<'a>],
    /// The extent of each block, for debuggers.
    pub blocks: Vec<(Span, Span)>,
    pub counts: Counts,
}

/// About how much a source declares, so that the checker's tables need not be copied as they grow.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub variables: usize,
    pub functions: usize,
    pub scopes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// `a::b<T>::c`. A leading `::` is a segment with an empty name; `decltype(x)` is a segment with `x` as its argument.
#[derive(Clone, Copy, Debug)]
pub enum Path<'a> {
    /// One name with no arguments, as nearly all are.
    Simple(Name),
    Long(&'a [Segment<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub name: Name,
    pub arguments: Option<&'a [TemplateArgument<'a>]>,
}

impl<'a> Path<'a> {
    pub fn new(segments: &'a [Segment<'a>]) -> Path<'a> {
        match *segments {
            [Segment { name, arguments: None }] => Path::Simple(name),
            _ => Path::Long(segments),
        }
    }

    #[inline]
    pub fn last(self) -> Segment<'a> {
        match self {
            Path::Simple(name) => Segment { name, arguments: None },
            Path::Long(segments) => segments[segments.len() - 1],
        }
    }

    #[inline]
    pub fn qualifier(self) -> Option<Path<'a>> {
        match self {
            Path::Long([outer @ .., _]) if !outer.is_empty() => Some(Path::new(outer)),
            _ => None,
        }
    }

    /// The name, if that is all there is.
    pub fn simple(self) -> Option<Name> {
        if let Path::Simple(name) = self { Some(name) } else { None }
    }

    pub fn segments(self) -> impl Iterator<Item = Segment<'a>> {
        let outer = if let Path::Long([outer @ .., _]) = self { outer } else { &[] };
        outer.iter().copied().chain([self.last()])
    }
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateArgument<'a> {
    Type(&'a TypeName<'a>),
    /// A bare path is parsed as a value, though it may name a type or a template.
    Value(&'a Expr<'a>),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u64 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const GROUPSHARED = 1 << 2;
        const UNIFORM = 1 << 3;
        const EXTERN = 1 << 4;
        const EXPORT = 1 << 5;
        const PRECISE = 1 << 6;
        const IN = 1 << 7;
        const OUT = 1 << 8;
        const ROW_MAJOR = 1 << 9;
        const COLUMN_MAJOR = 1 << 10;
        const SNORM = 1 << 11;
        const COHERENT = 1 << 12;
        const LINEAR = 1 << 13;
        const CENTROID = 1 << 14;
        const NO_INTERPOLATION = 1 << 15;
        const NO_PERSPECTIVE = 1 << 16;
        const SAMPLE = 1 << 17;
        const POINT = 1 << 18;
        const LINE = 1 << 19;
        const LINE_ADJ = 1 << 20;
        const TRIANGLE = 1 << 21;
        const TRIANGLE_ADJ = 1 << 22;
        const INDICES = 1 << 23;
        const VERTICES = 1 << 24;
        const PRIMITIVES = 1 << 25;
        const PAYLOAD = 1 << 26;
        const UNSIGNED = 1 << 27;
        const TYPEDEF = 1 << 28;
        /// Words that are accepted and change nothing.
        const INERT = 1 << 29;
        /// `#pragma pack_matrix` was in force here, and asked for this.
        const PACKED_BY_ROW = 1 << 30;
        const PACKED_BY_COLUMN = 1 << 31;
        /// A ray payload's field that says which stages may read and write it.
        const ACCESS_QUALIFIED = 1 << 32;
        const UNORM = 1 << 33;

        const VOLATILE = 1 << 34;
        const SHARED = 1 << 35;
        const CENTER = 1 << 36;
/// HLSL cannot spell a reference, but `decltype` gives one for an element, a swizzle or `object.static_member`, and templates can tell.
const REFERENCE = 1 << 37;
        const INTERPOLATION = Self::LINEAR.bits() | Self::CENTROID.bits() | Self::NO_INTERPOLATION.bits()
            | Self::NO_PERSPECTIVE.bits() | Self::SAMPLE.bits();
        const PRIMITIVE = Self::POINT.bits() | Self::LINE.bits() | Self::LINE_ADJ.bits() | Self::TRIANGLE.bits()
            | Self::TRIANGLE_ADJ.bits();
        const MESH_OUTPUT = Self::INDICES.bits() | Self::VERTICES.bits() | Self::PRIMITIVES.bits();
    }
}

impl Modifiers {
    pub fn of_word(symbol: Symbol) -> Option<Modifiers> {
        Some(match symbol {
            word::CONST | word::CONSTEXPR => Self::CONST,
            word::STATIC => Self::STATIC,
            word::GROUPSHARED => Self::GROUPSHARED,
            word::UNIFORM => Self::UNIFORM,
            word::EXTERN => Self::EXTERN,
            word::EXPORT => Self::EXPORT,
            word::PRECISE => Self::PRECISE,
            word::IN => Self::IN,
            word::OUT => Self::OUT,
            word::INOUT => Self::IN | Self::OUT,
            word::ROW_MAJOR => Self::ROW_MAJOR,
            word::COLUMN_MAJOR => Self::COLUMN_MAJOR,
            word::SNORM => Self::SNORM,
            word::UNORM => Self::UNORM,
            word::GLOBALLY_COHERENT | word::REORDER_COHERENT => Self::COHERENT,
            word::LINEAR => Self::LINEAR,
            word::CENTROID => Self::CENTROID,
            word::NO_INTERPOLATION => Self::NO_INTERPOLATION,
            word::NO_PERSPECTIVE => Self::NO_PERSPECTIVE,
            word::SAMPLE => Self::SAMPLE,
            word::POINT => Self::POINT,
            word::LINE => Self::LINE,
            word::LINE_ADJ => Self::LINE_ADJ,
            word::TRIANGLE => Self::TRIANGLE,
            word::TRIANGLE_ADJ => Self::TRIANGLE_ADJ,
            word::INDICES => Self::INDICES,
            word::VERTICES => Self::VERTICES,
            word::PRIMITIVES => Self::PRIMITIVES,
            word::PAYLOAD => Self::PAYLOAD,
            word::UNSIGNED => Self::UNSIGNED,
            word::TYPEDEF => Self::TYPEDEF,
            word::VOLATILE => Self::VOLATILE,
            word::SHARED => Self::SHARED,
            word::CENTER => Self::CENTER,
            word::INLINE | word::SIGNED => Self::INERT,
            _ => return None,
        })
    }
}

/// What stands before the name in a declaration.
#[derive(Clone, Copy, Debug)]
pub struct Specifiers<'a> {
    pub attributes: &'a [Attribute<'a>],
    pub modifiers: Modifiers,
    pub base: BaseType<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum BaseType<'a> {
    Named(Path<'a>),
    Auto,
    Struct(&'a Struct<'a>),
    Enum(&'a Enum<'a>),
}

/// Array lengths, outermost first; `None` for `[]`.
pub type Dimensions<'a> = &'a [Option<&'a Expr<'a>>];

#[derive(Clone, Copy, Debug)]
pub struct TypeName<'a> {
    pub specifiers: Specifiers<'a>,
    pub dimensions: Dimensions<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub namespace: Symbol,
    pub name: Name,
    pub arguments: &'a [&'a Expr<'a>],
}

/// What follows a colon in a declaration.
#[derive(Clone, Copy, Debug)]
pub enum Annotation<'a> {
    /// On a field, this may be the name of a bit-field's width.
    Semantic(Name),
    Register(Register),
    PackOffset {
        bytes: u32,
        span: Span,
    },
    BitWidth(&'a Expr<'a>),
    /// `read(…)` or `write(…)`: a promise that SPIR-V has no way to record.
    PayloadAccess,
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The lower-case letter and the number; `register(space1)` has none.
    pub slot: Option<(u8, u32)>,
    pub space: Option<u32>,
    /// The profile or stage to which the register is confined.
    pub profile: Option<Symbol>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    /// Its symbol is empty for a parameter or bit-field with no name.
    pub name: Name,
    pub qualifier: Option<Path<'a>>,
    /// The arguments that an explicit or partial specialization is for.
    pub specialization: Option<&'a [TemplateArgument<'a>]>,
    pub attributes: &'a [Attribute<'a>],
    pub dimensions: Dimensions<'a>,
    pub annotations: &'a [Annotation<'a>],
    pub initializer: Option<&'a Expr<'a>>,
}

/// Variables, fields or typedefs; or, with no declarators, just a struct or an enum.
#[derive(Clone, Copy, Debug)]
pub struct Variables<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarator: Declarator<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarator: Declarator<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub is_const: bool,
    pub body: Option<Body<'a>>,
    /// The index of its first token, which orders declarations.
    pub position: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub statements: &'a [Stmt<'a>],
    pub closing_brace: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Struct<'a> {
    pub is_interface: bool,
    pub attributes: &'a [Attribute<'a>],
    /// The last name is empty if the struct has none.
    pub path: Path<'a>,
    pub bases: &'a [Path<'a>],
    pub members: Option<&'a [Declaration<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum<'a> {
    pub name: Name,
    pub is_scoped: bool,
    pub underlying: Option<Specifiers<'a>>,
    pub enumerators: Option<&'a [(Name, Option<&'a Expr<'a>>)]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a> {
    pub is_texture_buffer: bool,
    pub attributes: &'a [Attribute<'a>],
    pub declarator: Declarator<'a>,
    pub members: &'a [Declaration<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Template<'a> {
    pub span: Span,
    pub parameters: TemplateParameters<'a>,
    pub declaration: Declaration<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameters<'a> {
    pub list: &'a [TemplateParameter<'a>],
    /// The index of their first token, which orders declarations.
    pub position: u32,
}

impl<'a> std::ops::Deref for TemplateParameters<'a> {
    type Target = [TemplateParameter<'a>];

    fn deref(&self) -> &Self::Target {
        self.list
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameter<'a> {
    pub name: Name,
    pub kind: TemplateParameterKind<'a>,
    pub default: Option<TemplateArgument<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateParameterKind<'a> {
    Type,
    Value(Specifiers<'a>),
    Template,
}

#[derive(Clone, Copy, Debug)]
pub enum Declaration<'a> {
    /// `using Name = Type` too, as the typedef that it stands for.
    Variables(&'a Variables<'a>),
    Function(&'a Function<'a>),
    Buffer(&'a Buffer<'a>),
    Template(&'a Template<'a>),
    Namespace(Name, &'a [Declaration<'a>]),
    NamespaceAlias(Name, Path<'a>),
    UsingNamespace(Path<'a>),
    Using(Path<'a>),
    StaticAssert(&'a Expr<'a>, Option<&'a Expr<'a>>),
    Pragma(Pragma),
    Empty,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Declaration(Declaration<'a>),
    Expression(&'a Expr<'a>),
    Block(&'a [Stmt<'a>]),
    Attributed(&'a [Attribute<'a>], &'a Stmt<'a>),
    If(Condition<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(Condition<'a>, &'a [Stmt<'a>]),
    /// A label stands alone, before the statement that it labels. `None` is `default`.
    Case(Option<&'a Expr<'a>>),
    Break,
    Continue,
    Discard,
    Return(Option<&'a Expr<'a>>),
}

/// `if (int x = f())` has the declaration, and `x` as its value.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    pub declaration: Option<&'a Variables<'a>>,
    pub value: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub start: Option<Stmt<'a>>,
    pub condition: Option<Condition<'a>>,
    pub step: Option<&'a Expr<'a>>,
    pub body: Stmt<'a>,
    pub tests_first: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Number(Symbol),
    Character(Symbol),
    /// The text itself, with neighbouring literals joined.
    String(Symbol),
    Bool(bool),
    This,
    Path(Path<'a>),
    Prefix(TokenKind, &'a Expr<'a>),
    Postfix(TokenKind, &'a Expr<'a>),
    /// Assignments and the comma too.
    Binary(TokenKind, &'a Expr<'a>, &'a Expr<'a>),
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Member(&'a Expr<'a>, Path<'a>),
    Cast(&'a TypeName<'a>, &'a Expr<'a>),
    SizeOf(TemplateArgument<'a>),
    List(&'a [&'a Expr<'a>]),
}

const _: () = assert!(size_of::<Expr>() <= 40);
