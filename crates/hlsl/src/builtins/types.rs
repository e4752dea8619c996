//! The names of built-in types.

use crate::program::Access::{Append, Consume, RasterizerOrdered, Read, ReadWrite};
use crate::program::Dimension::{Buffer, Cube, One, Subpass, Three, Two};
use crate::program::{Access, Dimension, Image, Resource, Scalar, Shape, Topology, Type, TypeKind};

/// What a scalar's name means without and with `-enable-16bit-types`.
type Meanings = (Option<Scalar>, Scalar);

const fn always(scalar: Scalar) -> Meanings {
    (Some(scalar), scalar)
}

const SCALARS: [(&str, Meanings); 23] = [
    ("float", always(Scalar::Float)),
    ("uint", always(Scalar::Uint)),
    ("int", always(Scalar::Int)),
    ("bool", always(Scalar::Bool)),
    ("half", (Some(Scalar::Half), Scalar::Float16)),
    ("double", always(Scalar::Double)),
    ("dword", always(Scalar::Uint)),
    ("min10float", (Some(Scalar::Min10Float), Scalar::NativeMin10Float)),
    ("min16float", (Some(Scalar::Min16Float), Scalar::NativeMin16Float)),
    ("min12int", (Some(Scalar::Min12Int), Scalar::NativeMin12Int)),
    ("min16int", (Some(Scalar::Min16Int), Scalar::NativeMin16Int)),
    ("min16uint", (Some(Scalar::Min16Uint), Scalar::NativeMin16Uint)),
    ("int16_t", (None, Scalar::Int16)),
    ("uint16_t", (None, Scalar::Uint16)),
    ("float16_t", (None, Scalar::Float16)),
    ("int32_t", always(Scalar::Int)),
    ("uint32_t", always(Scalar::Uint)),
    ("float32_t", always(Scalar::Float)),
    ("int64_t", always(Scalar::Int64)),
    ("uint64_t", always(Scalar::Uint64)),
    ("float64_t", always(Scalar::Double)),
    ("int8_t4_packed", always(Scalar::PackedInt8)),
    ("uint8_t4_packed", always(Scalar::PackedUint8)),
];

/// Reads a name such as `float`, `uint3` or `half4x4`.
pub fn numeric_type(name: &str) -> Option<(Meanings, Shape)> {
    let (stem, shape) = match *name.as_bytes() {
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (&name[..name.len() - 3], Shape::Matrix(rows - b'0', columns - b'0'))
        }
        [.., length @ b'1'..=b'4'] => (&name[..name.len() - 1], Shape::Vector(length - b'0')),
        _ => (name, Shape::Scalar),
    };
    SCALARS.iter().find(|row| row.0 == stem).map(|row| (row.1, shape))
}

/// A built-in type or type template. Kinds that hold other types stand here with `void` in their place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Void,
    String,
    Vector,
    Matrix,
    Kind(TypeKind),
    Struct(&'static [(&'static str, Type)]),
    BufferPointer,
    SpirvType {
        is_opaque: bool,
    },
    IntegralConstant,
    SpirvLiteral,
    /// The older way to type an inline instruction's result, which is just its argument.
    ResultId,
    /// What to tell the user.
    Unsupported(&'static str),
}

const fn resource(resource: Resource) -> Object {
    Object::Kind(TypeKind::Resource(resource))
}

const ARRAYED: u8 = 1;
const MULTISAMPLED: u8 = 2;
const COMBINED: u8 = 4;

const fn image(access: Access, dimension: Dimension, traits: u8) -> Object {
    let (is_arrayed, is_multisampled, is_combined) =
        (traits & ARRAYED != 0, traits & MULTISAMPLED != 0, traits & COMBINED != 0);
    resource(Resource::Image(Image {
        dimension,
        is_arrayed,
        is_multisampled,
        access,
        is_combined,
        samples: 0,
        texel: Type::VOID,
    }))
}

const fn structured(access: Access) -> Object {
    resource(Resource::Structured { access, element: Type::VOID, row_major: None })
}

const fn stream(topology: Topology) -> Object {
    Object::Kind(TypeKind::Stream { topology, vertex: Type::VOID })
}

const FLOAT3: Type = Type::vector(Scalar::Float, 3);
const FLAGS: Object = Object::Kind(TypeKind::Numeric(Scalar::Uint, Shape::Scalar));
const LEGACY: Object = Object::Kind(TypeKind::Legacy);
const WORK_GRAPHS: Object = Object::Unsupported("work graphs are not supported");
const FEEDBACK: Object = Object::Unsupported("sampler feedback is not supported: Vulkan has no equivalent");
const SUBOBJECT: Object = Object::Unsupported("state subobjects are not supported: Vulkan has no equivalent");
const REORDERING: Object = Object::Unsupported("hit objects and the reordering of threads are not supported");

pub const OBJECTS: &[(&str, Object)] = &[
    ("void", Object::Void),
    ("string", Object::String),
    ("vector", Object::Vector),
    ("matrix", Object::Matrix),
    ("SamplerState", resource(Resource::Sampler { compares: false })),
    ("sampler", resource(Resource::Sampler { compares: false })),
    ("SamplerComparisonState", resource(Resource::Sampler { compares: true })),
    ("Texture1D", image(Read, One, 0)),
    ("Texture1DArray", image(Read, One, ARRAYED)),
    ("Texture2D", image(Read, Two, 0)),
    ("Texture2DArray", image(Read, Two, ARRAYED)),
    ("Texture2DMS", image(Read, Two, MULTISAMPLED)),
    ("Texture2DMSArray", image(Read, Two, MULTISAMPLED | ARRAYED)),
    ("Texture3D", image(Read, Three, 0)),
    ("TextureCube", image(Read, Cube, 0)),
    ("TextureCubeArray", image(Read, Cube, ARRAYED)),
    ("Buffer", image(Read, Buffer, 0)),
    ("RWTexture1D", image(ReadWrite, One, 0)),
    ("RWTexture1DArray", image(ReadWrite, One, ARRAYED)),
    ("RWTexture2D", image(ReadWrite, Two, 0)),
    ("RWTexture2DArray", image(ReadWrite, Two, ARRAYED)),
    ("RWTexture2DMS", image(ReadWrite, Two, MULTISAMPLED)),
    ("RWTexture2DMSArray", image(ReadWrite, Two, MULTISAMPLED | ARRAYED)),
    ("RWTexture3D", image(ReadWrite, Three, 0)),
    ("RWBuffer", image(ReadWrite, Buffer, 0)),
    ("RasterizerOrderedTexture1D", image(RasterizerOrdered, One, 0)),
    ("RasterizerOrderedTexture1DArray", image(RasterizerOrdered, One, ARRAYED)),
    ("RasterizerOrderedTexture2D", image(RasterizerOrdered, Two, 0)),
    ("RasterizerOrderedTexture2DArray", image(RasterizerOrdered, Two, ARRAYED)),
    ("RasterizerOrderedTexture3D", image(RasterizerOrdered, Three, 0)),
    ("RasterizerOrderedBuffer", image(RasterizerOrdered, Buffer, 0)),
    ("SubpassInput", image(Read, Subpass, 0)),
    ("SubpassInputMS", image(Read, Subpass, MULTISAMPLED)),
    ("vk::SampledTexture1D", image(Read, One, COMBINED)),
    ("vk::SampledTexture1DArray", image(Read, One, COMBINED | ARRAYED)),
    ("vk::SampledTexture2D", image(Read, Two, COMBINED)),
    ("vk::SampledTexture2DArray", image(Read, Two, COMBINED | ARRAYED)),
    ("vk::SampledTexture2DMS", image(Read, Two, COMBINED | MULTISAMPLED)),
    ("vk::SampledTexture2DMSArray", image(Read, Two, COMBINED | MULTISAMPLED | ARRAYED)),
    ("vk::SampledTexture3D", image(Read, Three, COMBINED)),
    ("vk::SampledTextureCUBE", image(Read, Cube, COMBINED)),
    ("vk::SampledTextureCUBEArray", image(Read, Cube, COMBINED | ARRAYED)),
    ("StructuredBuffer", structured(Read)),
    ("RWStructuredBuffer", structured(ReadWrite)),
    ("RasterizerOrderedStructuredBuffer", structured(RasterizerOrdered)),
    ("AppendStructuredBuffer", structured(Append)),
    ("ConsumeStructuredBuffer", structured(Consume)),
    ("ByteAddressBuffer", resource(Resource::Bytes(Read))),
    ("RWByteAddressBuffer", resource(Resource::Bytes(ReadWrite))),
    ("RasterizerOrderedByteAddressBuffer", resource(Resource::Bytes(RasterizerOrdered))),
    ("ConstantBuffer", resource(Resource::Constants { is_texture_buffer: false, contents: Type::VOID })),
    ("TextureBuffer", resource(Resource::Constants { is_texture_buffer: true, contents: Type::VOID })),
    ("RaytracingAccelerationStructure", resource(Resource::AccelerationStructure)),
    ("RayQuery", Object::Kind(TypeKind::RayQuery { flags: 0 })),
    (
        "RayDesc",
        Object::Struct(&[("Origin", FLOAT3), ("TMin", Type::FLOAT), ("Direction", FLOAT3), ("TMax", Type::FLOAT)]),
    ),
    ("BuiltInTriangleIntersectionAttributes", Object::Struct(&[("barycentrics", Type::vector(Scalar::Float, 2))])),
    ("RAY_FLAG", FLAGS),
    ("RAYQUERY_FLAG", FLAGS),
    ("COMMITTED_STATUS", FLAGS),
    ("MEMORY_TYPE_FLAG", FLAGS),
    ("BARRIER_SEMANTIC_FLAG", FLAGS),
    ("CANDIDATE_TYPE", FLAGS),
    ("InputPatch", Object::Kind(TypeKind::Patch { is_output: false, element: Type::VOID, length: 0 })),
    ("OutputPatch", Object::Kind(TypeKind::Patch { is_output: true, element: Type::VOID, length: 0 })),
    ("PointStream", stream(Topology::Points)),
    ("LineStream", stream(Topology::Lines)),
    ("TriangleStream", stream(Topology::Triangles)),
    ("vk::BufferPointer", Object::BufferPointer),
    ("vk::SpirvType", Object::SpirvType { is_opaque: false }),
    ("vk::SpirvOpaqueType", Object::SpirvType { is_opaque: true }),
    ("vk::integral_constant", Object::IntegralConstant),
    ("vk::Literal", Object::SpirvLiteral),
    ("vk::ext_result_id", Object::ResultId),
    ("vk::ext_type", Object::Unsupported("`vk::ext_type` is not supported; use `vk::SpirvType`, which replaces it")),
    ("texture", LEGACY),
    ("sampler1D", LEGACY),
    ("sampler2D", LEGACY),
    ("sampler3D", LEGACY),
    ("samplerCUBE", LEGACY),
    ("BlendState", LEGACY),
    ("DepthStencilState", LEGACY),
    ("RasterizerState", LEGACY),
    ("Texture", LEGACY),
    ("PixelShader", LEGACY),
    ("pixelshader", LEGACY),
    ("VertexShader", LEGACY),
    ("vertexshader", LEGACY),
    ("pixelfragment", LEGACY),
    ("vertexfragment", LEGACY),
    ("ComputeShader", LEGACY),
    ("DomainShader", LEGACY),
    ("GeometryShader", LEGACY),
    ("HullShader", LEGACY),
    ("DepthStencilView", LEGACY),
    ("RenderTargetView", LEGACY),
    ("FeedbackTexture2D", FEEDBACK),
    ("FeedbackTexture2DArray", FEEDBACK),
    ("DispatchNodeInputRecord", WORK_GRAPHS),
    ("RWDispatchNodeInputRecord", WORK_GRAPHS),
    ("GroupNodeInputRecords", WORK_GRAPHS),
    ("RWGroupNodeInputRecords", WORK_GRAPHS),
    ("ThreadNodeInputRecord", WORK_GRAPHS),
    ("RWThreadNodeInputRecord", WORK_GRAPHS),
    ("EmptyNodeInput", WORK_GRAPHS),
    ("NodeOutput", WORK_GRAPHS),
    ("NodeOutputArray", WORK_GRAPHS),
    ("EmptyNodeOutput", WORK_GRAPHS),
    ("EmptyNodeOutputArray", WORK_GRAPHS),
    ("GroupNodeOutputRecords", WORK_GRAPHS),
    ("ThreadNodeOutputRecords", WORK_GRAPHS),
    ("dx::HitObject", REORDERING),
    ("dx::MaybeReorderThread", REORDERING),
    ("StateObjectConfig", SUBOBJECT),
    ("GlobalRootSignature", SUBOBJECT),
    ("LocalRootSignature", SUBOBJECT),
    ("SubobjectToExportsAssociation", SUBOBJECT),
    ("RaytracingShaderConfig", SUBOBJECT),
    ("RaytracingPipelineConfig", SUBOBJECT),
    ("RaytracingPipelineConfig1", SUBOBJECT),
    ("TriangleHitGroup", SUBOBJECT),
    ("ProceduralPrimitiveHitGroup", SUBOBJECT),
];

/// The template that a type is an instance of.
pub fn object_of(kind: TypeKind) -> Object {
    Object::Kind(match kind {
        TypeKind::Resource(resource) => TypeKind::Resource(match resource {
            Resource::Image(image) => Resource::Image(Image { texel: Type::VOID, samples: 0, ..image }),
            Resource::Structured { access, .. } => return structured(access),
            Resource::Constants { is_texture_buffer, .. } => {
                Resource::Constants { is_texture_buffer, contents: Type::VOID }
            }
            other => other,
        }),
        TypeKind::RayQuery { .. } => TypeKind::RayQuery { flags: 0 },
        TypeKind::Patch { is_output, .. } => TypeKind::Patch { is_output, element: Type::VOID, length: 0 },
        TypeKind::Stream { topology, .. } => return stream(topology),
        TypeKind::Numeric(_, Shape::Vector(_)) => return Object::Vector,
        TypeKind::Numeric(_, Shape::Matrix(..)) => return Object::Matrix,
        TypeKind::BufferPointer { .. } => return Object::BufferPointer,
        TypeKind::IntegralConstant(..) => return Object::IntegralConstant,
        TypeKind::SpirvLiteral(_) => return Object::SpirvLiteral,
        other => other,
    })
}

pub fn object_name(kind: TypeKind) -> Option<&'static str> {
    let object = object_of(kind);
    OBJECTS.iter().find(|row| row.1 == object).map(|row| row.0)
}
