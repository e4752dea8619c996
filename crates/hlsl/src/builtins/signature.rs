//! The vocabulary of the intrinsic tables: what a row takes, gives and does.

use spirv::{BuiltIn, GlslStd450Op, GroupOperation, Op};

use crate::program::{Scalar, Shape, Type};

/// One overload of a built-in function or method. It is generic over one scalar type and one shape.
#[derive(Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    pub domain: Domain,
    pub result: Slot,
    pub parameters: &'static [Slot],
    pub action: Action,
}

impl Intrinsic {
    pub fn may_write(&self) -> bool {
        use Action::*;
        self.result == VOID
            || self.parameters.iter().any(|slot| slot.passing != Passing::In)
            || matches!(
                self.action,
                Buffer(BufferAction::Count(_) | BufferAction::Consume) | Ray(RayAction::Report | RayAction::Query(..))
            )
    }
}

/// The scalar types that a row's generic type may be. Others convert to the nearest, unless the domain is strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Any,
    /// Not `bool`.
    Number,
    Integer,
    /// Strict.
    Signed,
    /// Strict.
    Unsigned,
    /// Up to 32 bits.
    Real,
    /// `double` too.
    WideReal,
    /// Strict.
    Double,
    /// Strict: any number of this width.
    Bits(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub form: Form,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    In,
    Out,
    /// The argument's own memory.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `None` is the generic scalar.
    Numeric(Option<Scalar>, Extent),
    Exactly(Type),
    /// What the object holds.
    Element,
    /// The template argument; without one, the argument's type, or `uint`.
    Chosen,
    /// A built-in type, by name.
    Named(&'static str),
    /// Any struct.
    Struct,
    /// Whatever is passed, as it is.
    Anything,
    /// Any number of those.
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Fixed(Shape),
    Generic,
    /// The generic shape, which must be a vector or a scalar.
    Vector,
    /// The generic shape, which must be a matrix.
    Matrix,
    Transposed,
}

const fn slot(form: Form) -> Slot {
    Slot { form, passing: Passing::In }
}

pub const fn out(slot: Slot) -> Slot {
    Slot { passing: Passing::Out, ..slot }
}

pub const fn reference(slot: Slot) -> Slot {
    Slot { passing: Passing::Reference, ..slot }
}

/// A fixed scalar in the generic shape.
pub const fn each(scalar: Scalar) -> Slot {
    slot(Form::Numeric(Some(scalar), Extent::Generic))
}

/// The generic scalar in a vector of fixed length.
pub const fn some(length: u8) -> Slot {
    slot(Form::Numeric(None, Extent::Fixed(Shape::of_length(length))))
}

pub const fn fixed(scalar: Scalar, length: u8) -> Slot {
    slot(Form::Exactly(Type::vector(scalar, length)))
}

pub const fn floats(rows: u8, columns: u8) -> Slot {
    slot(Form::Exactly(Type::new(Scalar::Float, Shape::Matrix(rows, columns))))
}

pub const T: Slot = slot(Form::Numeric(None, Extent::Generic));
pub const VECTOR: Slot = slot(Form::Numeric(None, Extent::Vector));
pub const MATRIX: Slot = slot(Form::Numeric(None, Extent::Matrix));
pub const TRANSPOSED: Slot = slot(Form::Numeric(None, Extent::Transposed));
pub const SCALAR: Slot = some(1);
pub const VOID: Slot = slot(Form::Exactly(Type::VOID));
pub const STRING: Slot = slot(Form::Exactly(Type::STRING));
pub const BOOL: Slot = fixed(Scalar::Bool, 1);
pub const INT: Slot = fixed(Scalar::Int, 1);
pub const UINT: Slot = fixed(Scalar::Uint, 1);
pub const UINT4: Slot = fixed(Scalar::Uint, 4);
pub const UINT64: Slot = fixed(Scalar::Uint64, 1);
pub const FLOAT: Slot = fixed(Scalar::Float, 1);
pub const FLOAT3: Slot = fixed(Scalar::Float, 3);
pub const ELEMENT: Slot = slot(Form::Element);
pub const CHOSEN: Slot = slot(Form::Chosen);
pub const STRUCT: Slot = slot(Form::Struct);
pub const ANYTHING: Slot = slot(Form::Anything);
pub const REST: Slot = slot(Form::Rest);
pub const RAY: Slot = slot(Form::Named("RayDesc"));
pub const SCENE: Slot = slot(Form::Named("RaytracingAccelerationStructure"));

pub const fn row(
    name: &'static str,
    domain: Domain,
    result: Slot,
    parameters: &'static [Slot],
    action: Action,
) -> Intrinsic {
    Intrinsic { name, domain, result, parameters, action }
}

/// A row that is not generic over its scalar type.
pub const fn plain(name: &'static str, result: Slot, parameters: &'static [Slot], action: Action) -> Intrinsic {
    row(name, Domain::Any, result, parameters, action)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// One instruction, on each row of a matrix.
    Core(Op),
    Glsl(GlslStd450Op),
    /// For floats, for signed and for unsigned integers.
    GlslByFamily([GlslStd450Op; 3]),
    Formula(Formula),
    Bits(BitAction),
    Wave(WaveAction),
    Ray(RayAction),
    Buffer(BufferAction),
    Stage(StageAction),
    /// Its first argument is the memory, or a byte-address buffer and an offset.
    Atomic(Atomic),
    /// On eight bytes of a byte-address buffer.
    WideAtomic(Atomic),
    /// Reads an input variable. A matrix is transposed if its shape asks for that.
    BuiltIn(BuiltIn),
    /// As `Barrier` with these two arguments.
    Barrier(u32, u32),
    /// The checker turns these into operators, or works out their types by rules of their own.
    Mul,
    Select,
    And,
    Or,
    PointerCast {
        keeps_type: bool,
    },
    Dereference,
    /// Direct3D has it and Vulkan does not.
    Unavailable,
}

/// Arithmetic that takes several instructions, or a choice among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    Abs,
    All,
    Any,
    ColorToBytes,
    Determinant,
    Dot,
    Dot2Add,
    Dst,
    Frexp,
    IsFinite,
    IsNormal,
    Ldexp,
    Lit,
    Log10,
    Mad,
    Modf,
    Reciprocal,
    Saturate,
    Sign,
    SinCos,
    Transpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitAction {
    AddUint64,
    Count,
    Dot4Add { is_signed: bool },
    FirstHigh,
    FirstLow,
    FromHalf,
    JoinDouble,
    Msad4,
    Pack { clamp: Option<(i32, i32)> },
    Reinterpret,
    Reverse,
    SplitDouble,
    ToHalf,
    Unpack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveAction {
    /// The instruction takes a scope and then the arguments.
    Plain(Op),
    /// For floats, for signed and for unsigned integers. A second argument is the partition.
    Combine([Op; 3], GroupOperation),
    AllEqual,
    CountBits(GroupOperation),
    CountBitsInPartition,
    Match,
    QuadSwap(u32),
    QuadVote {
        all: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayAction {
    Trace,
    Call,
    Report,
    End {
        accepts: bool,
    },
    Initialize,
    /// An instruction on a ray query; those about an intersection say whether it is the committed one.
    Query(Op, Option<bool>),
    IsNotOpaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferAction {
    Size,
    LoadElement,
    /// Adds to the counter.
    Count(i32),
    Append,
    Consume,
    LoadBytes,
    StoreBytes,
    LoadAddress,
    StoreAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageAction {
    Barrier,
    Clip,
    DebugBreak,
    Derivative(Op),
    DispatchMesh,
    Emit,
    EndPrimitive,
    ExecutionMode { takes_ids: bool },
    Interpolate(GlslStd450Op),
    IsHelperLane,
    IsMapped,
    NonUniform,
    Print,
    ReadClock,
    SetMeshOutputs,
    AtVertex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    /// For signed and for unsigned integers.
    Update([Op; 2]),
    Exchange,
    CompareExchange,
}
