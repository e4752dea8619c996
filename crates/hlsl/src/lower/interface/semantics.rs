//! System-value semantics: where each may stand, and what it is in Vulkan.

use spirv::BuiltIn;

use crate::program::{Scalar, Type};

bitflags::bitflags! {
    /// The signatures of the graphics stages.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Signature: u32 {
        const VERTEX_IN = 1;
        const VERTEX_OUT = 1 << 1;
        /// What a hull shader or its patch function takes, apart from patches.
        const HULL_IN = 1 << 2;
        const HULL_POINT_IN = 1 << 3;
        const HULL_POINT_OUT = 1 << 4;
        const PATCH_OUT = 1 << 5;
        const DOMAIN_IN = 1 << 6;
        const DOMAIN_POINT_IN = 1 << 7;
        const DOMAIN_OUT = 1 << 8;
        const GEOMETRY_IN = 1 << 9;
        const GEOMETRY_VERTEX_IN = 1 << 10;
        const GEOMETRY_OUT = 1 << 11;
        const PIXEL_IN = 1 << 12;
        const PIXEL_OUT = 1 << 13;
        /// Compute and amplification shaders.
        const COMPUTE_IN = 1 << 14;
        const MESH_IN = 1 << 15;
        const MESH_VERTEX_OUT = 1 << 16;
        const MESH_PRIMITIVE_OUT = 1 << 17;

        const OUTPUT = Self::VERTEX_OUT.bits() | Self::HULL_POINT_OUT.bits() | Self::PATCH_OUT.bits() | Self::DOMAIN_OUT.bits()
            | Self::GEOMETRY_OUT.bits() | Self::PIXEL_OUT.bits() | Self::MESH_VERTEX_OUT.bits() | Self::MESH_PRIMITIVE_OUT.bits();
        /// Those whose vertices the rasterizer may get next.
        const RASTERIZED = Self::VERTEX_OUT.bits() | Self::DOMAIN_OUT.bits() | Self::GEOMETRY_OUT.bits();
        /// Those that carry vertices between the stages before the rasterizer.
        const BETWEEN = Self::HULL_POINT_IN.bits() | Self::HULL_POINT_OUT.bits() | Self::DOMAIN_POINT_IN.bits()
            | Self::GEOMETRY_VERTEX_IN.bits();
        const PER_PATCH = Self::PATCH_OUT.bits() | Self::DOMAIN_IN.bits();
    }
}

const fn any(signatures: &[Signature]) -> Signature {
    match signatures {
        [] => Signature::empty(),
        [first, rest @ ..] => first.union(any(rest)),
    }
}

/// The type that Vulkan wants a built-in variable to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    AsDeclared,
    Exactly(Type),
    /// Three of the declared integer.
    Triple,
    Array(Type, u32),
}

pub struct SystemValue {
    /// Without `SV_`. Letter case does not matter.
    pub name: &'static str,
    pub built_in: BuiltIn,
    pub stored: Stored,
    pub built_in_at: Signature,
    /// Where it is an ordinary input or output.
    pub ordinary_at: Signature,
}

const fn row(
    name: &'static str,
    built_in: BuiltIn,
    stored: Stored,
    built_in_at: &[Signature],
    ordinary_at: &[Signature],
) -> SystemValue {
    SystemValue { name, built_in, stored, built_in_at: any(built_in_at), ordinary_at: any(ordinary_at) }
}

use Signature as S;
use Stored::{Array, AsDeclared, Exactly, Triple};

/// Where a semantic of the user's own may stand.
pub const USER_SEMANTICS: Signature = any(&[
    S::VERTEX_IN,
    S::RASTERIZED,
    S::BETWEEN,
    S::PER_PATCH,
    S::PIXEL_IN,
    S::MESH_VERTEX_OUT,
    S::MESH_PRIMITIVE_OUT,
]);

const WORK_GROUP: &[Signature] = &[S::COMPUTE_IN, S::MESH_IN];
const PER_VERTEX: &[Signature] = &[S::RASTERIZED, S::BETWEEN, S::MESH_VERTEX_OUT, S::PIXEL_IN];
const PER_PRIMITIVE: &[Signature] = &[S::RASTERIZED, S::MESH_PRIMITIVE_OUT, S::PIXEL_IN];
const BEFORE_POSITION: &[Signature] = &[S::VERTEX_IN, S::PER_PATCH];
const FLOAT3: Stored = Exactly(Type::vector(Scalar::Float, 3));
const BOOL: Stored = Exactly(Type::BOOL);

/// Where a name has several rows, the first that has the signature counts.
#[rustfmt::skip]
pub const SYSTEM_VALUES: &[SystemValue] = &[
    row("Position", BuiltIn::FragCoord, Exactly(Type::vector(Scalar::Float, 4)), &[S::PIXEL_IN], &[]),
    row("Position", BuiltIn::Position, Exactly(Type::vector(Scalar::Float, 4)), PER_VERTEX, BEFORE_POSITION),
    row("Target", BuiltIn::Position, AsDeclared, &[], &[S::PIXEL_OUT]),
    row("DispatchThreadID", BuiltIn::GlobalInvocationId, Triple, WORK_GROUP, &[]),
    row("GroupID", BuiltIn::WorkgroupId, Triple, WORK_GROUP, &[]),
    row("GroupThreadID", BuiltIn::LocalInvocationId, Triple, WORK_GROUP, &[]),
    row("GroupIndex", BuiltIn::LocalInvocationIndex, AsDeclared, WORK_GROUP, &[]),
    row("VertexID", BuiltIn::VertexIndex, AsDeclared, &[S::VERTEX_IN], &[]),
    row("InstanceID", BuiltIn::InstanceIndex, AsDeclared, &[S::VERTEX_IN], &[S::RASTERIZED, S::BETWEEN, S::PIXEL_IN]),
    row("StartVertexLocation", BuiltIn::BaseVertex, AsDeclared, &[S::VERTEX_IN], &[]),
    row("StartInstanceLocation", BuiltIn::BaseInstance, AsDeclared, &[S::VERTEX_IN], &[]),
    row("ClipDistance", BuiltIn::ClipDistance, AsDeclared, PER_VERTEX, BEFORE_POSITION),
    row("CullDistance", BuiltIn::CullDistance, AsDeclared, PER_VERTEX, BEFORE_POSITION),
    row("RenderTargetArrayIndex", BuiltIn::Layer, AsDeclared, PER_PRIMITIVE, &[S::VERTEX_IN, S::PER_PATCH, S::BETWEEN]),
    row("ViewportArrayIndex", BuiltIn::ViewportIndex, AsDeclared, PER_PRIMITIVE, &[S::VERTEX_IN, S::PER_PATCH, S::BETWEEN]),
    row("PrimitiveID", BuiltIn::PrimitiveId, AsDeclared, &[S::HULL_IN, S::DOMAIN_IN, S::GEOMETRY_IN, S::GEOMETRY_OUT, S::PIXEL_IN, S::MESH_PRIMITIVE_OUT], &[]),
    row("OutputControlPointID", BuiltIn::InvocationId, AsDeclared, &[S::HULL_IN], &[]),
    row("GSInstanceID", BuiltIn::InvocationId, AsDeclared, &[S::GEOMETRY_IN], &[]),
    row("DomainLocation", BuiltIn::TessCoord, FLOAT3, &[S::DOMAIN_IN], &[]),
    row("TessFactor", BuiltIn::TessLevelOuter, Array(Type::FLOAT, 4), &[S::PER_PATCH], &[]),
    row("InsideTessFactor", BuiltIn::TessLevelInner, Array(Type::FLOAT, 2), &[S::PER_PATCH], &[]),
    row("IsFrontFace", BuiltIn::FrontFacing, BOOL, &[S::PIXEL_IN], &[S::GEOMETRY_OUT]),
    row("SampleIndex", BuiltIn::SampleId, AsDeclared, &[S::PIXEL_IN], &[]),
    row("Coverage", BuiltIn::SampleMask, Array(Type::UINT, 1), &[S::PIXEL_IN, S::PIXEL_OUT], &[]),
    row("InnerCoverage", BuiltIn::FullyCoveredEXT, BOOL, &[S::PIXEL_IN], &[]),
    row("Depth", BuiltIn::FragDepth, Exactly(Type::FLOAT), &[S::PIXEL_OUT], &[]),
    row("DepthLessEqual", BuiltIn::FragDepth, Exactly(Type::FLOAT), &[S::PIXEL_OUT], &[]),
    row("DepthGreaterEqual", BuiltIn::FragDepth, Exactly(Type::FLOAT), &[S::PIXEL_OUT], &[]),
    row("StencilRef", BuiltIn::FragStencilRefEXT, AsDeclared, &[S::PIXEL_OUT], &[]),
    row("ViewID", BuiltIn::ViewIndex, AsDeclared, &[S::VERTEX_IN, S::HULL_IN, S::DOMAIN_IN, S::GEOMETRY_IN, S::PIXEL_IN, S::MESH_IN], &[]),
    row("Barycentrics", BuiltIn::BaryCoordKHR, FLOAT3, &[S::PIXEL_IN], &[]),
    row("ShadingRate", BuiltIn::ShadingRateKHR, AsDeclared, &[S::PIXEL_IN], &[S::BETWEEN, S::DOMAIN_OUT]),
    row("ShadingRate", BuiltIn::PrimitiveShadingRateKHR, AsDeclared, &[S::VERTEX_OUT, S::GEOMETRY_OUT, S::MESH_PRIMITIVE_OUT], &[]),
    row("CullPrimitive", BuiltIn::CullPrimitiveEXT, BOOL, &[S::MESH_PRIMITIVE_OUT], &[]),
];

/// The names in `vk::builtin`.
pub const NAMED_BUILT_INS: &[SystemValue] = &[
    row("PointSize", BuiltIn::PointSize, Exactly(Type::FLOAT), PER_VERTEX, &[]),
    row("HelperInvocation", BuiltIn::HelperInvocation, BOOL, &[S::PIXEL_IN], &[]),
    row("BaseVertex", BuiltIn::BaseVertex, AsDeclared, &[S::VERTEX_IN], &[]),
    row("BaseInstance", BuiltIn::BaseInstance, AsDeclared, &[S::VERTEX_IN], &[]),
    row("DrawIndex", BuiltIn::DrawIndex, AsDeclared, &[S::VERTEX_IN, S::MESH_IN, S::COMPUTE_IN], &[]),
    row("DeviceIndex", BuiltIn::DeviceIndex, AsDeclared, &[S::OUTPUT.complement()], &[]),
    row("ViewportMaskNV", BuiltIn::ViewportMaskNV, AsDeclared, &[S::MESH_PRIMITIVE_OUT], &[]),
];

/// The system values that came after shader model 6.0, and the minor version that brought each.
pub const FIRST_MODELS: [(&str, u8); 6] = [
    ("ViewID", 1),
    ("Barycentrics", 1),
    ("ShadingRate", 4),
    ("CullPrimitive", 5),
    ("StartVertexLocation", 8),
    ("StartInstanceLocation", 8),
];
