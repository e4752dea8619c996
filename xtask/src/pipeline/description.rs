//! The shape of a pipeline's YAML. `docs/testing.md` gives each field's meaning.

use serde::Deserialize;

use super::results::Check;
use super::{Buffer, Format};

pub(super) fn one() -> u32 {
    1
}

/// A field that takes one item or a list of them.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        OneOrMany::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            OneOrMany::One(item) => std::slice::from_ref(item),
            OneOrMany::Many(items) => items,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Pipeline {
    pub shaders: Vec<Shader>,
    pub dispatch_parameters: Dispatch,
    pub buffers: Vec<Buffer>,
    pub samplers: Vec<Sampler>,
    pub descriptor_sets: Vec<DescriptorSet>,
    pub push_constants: Vec<PushConstants>,
    pub bindings: Option<Graphics>,
    pub acceleration_structures: AccelerationStructures,
    pub ray_tracing_pipeline_config: Option<RayTracingConfig>,
    pub hit_groups: Vec<HitGroup>,
    pub shader_binding_table: Option<BindingTable>,
    pub results: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Shader {
    pub stage: Stage,
    pub entry: String,
    #[serde(default)]
    pub specialization_constants: Vec<SpecializationConstant>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Stage {
    Compute,
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Amplification,
    Mesh,
    RayGeneration,
    Miss,
    ClosestHit,
    AnyHit,
    Intersection,
    Callable,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SpecializationConstant {
    #[serde(rename = "ConstantID")]
    pub id: u32,
    #[serde(rename = "Type")]
    pub format: Format,
    pub value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Dispatch {
    pub dispatch_group_count: [u32; 3],
}

impl Default for Dispatch {
    fn default() -> Dispatch {
        Dispatch { dispatch_group_count: [1; 3] }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Sampler {
    pub name: String,
    pub min_filter: Filter,
    pub mag_filter: Filter,
    pub address: Address,
    pub comparison_op: Option<Comparison>,
    pub array_size: Option<usize>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Filter {
    #[default]
    Linear,
    Nearest,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Address {
    #[default]
    Clamp,
    Repeat,
    Mirror,
    Border,
}

/// In the order of `VkCompareOp`.
#[derive(Clone, Copy, Deserialize)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct DescriptorSet {
    pub resources: Vec<Resource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub vulkan_binding: Binding,
    #[serde(default)]
    pub has_counter: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum ResourceKind {
    #[serde(alias = "ByteAddressBuffer")]
    StructuredBuffer,
    #[serde(alias = "RWByteAddressBuffer")]
    RWStructuredBuffer,
    ConstantBuffer,
    Buffer,
    RWBuffer,
    Texture2D,
    RWTexture2D,
    #[serde(alias = "SamplerComparison")]
    Sampler,
    SampledTexture2D,
    AccelerationStructure,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Binding {
    pub binding: u32,
    pub counter_binding: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct PushConstants {
    pub values: Vec<PushValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct PushValue {
    pub format: Format,
    pub offset: usize,
    pub data: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Graphics {
    pub render_target: String,
    pub vertex_buffer: Option<String>,
    #[serde(default)]
    pub vertex_attributes: Vec<VertexAttribute>,
    #[serde(default)]
    pub topology: Topology,
    #[serde(default = "one")]
    pub patch_control_points: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct VertexAttribute {
    pub format: Format,
    #[serde(default = "one")]
    pub channels: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum Topology {
    #[default]
    #[serde(rename = "TriangleList")]
    Triangles,
    #[serde(rename = "PointList")]
    Points,
    #[serde(rename = "PatchList")]
    Patches,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AccelerationStructures {
    #[serde(rename = "BLAS")]
    pub bottom: Vec<BottomLevel>,
    #[serde(rename = "TLAS")]
    pub top: Vec<TopLevel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct BottomLevel {
    pub name: String,
    #[serde(default)]
    pub triangles: OneOrMany<Triangles>,
    #[serde(default, rename = "AABBs")]
    pub boxes: OneOrMany<Boxes>,
}

/// Rows of a 3x4 matrix.
pub type Transform = [f32; 12];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Triangles {
    pub vertex_buffer: String,
    pub vertex_format: VertexFormat,
    pub vertex_stride: u64,
    pub vertex_count: u32,
    pub index_buffer: Option<String>,
    pub index_format: Option<IndexFormat>,
    pub index_count: Option<u32>,
    pub transform: Option<Transform>,
    pub opaque: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
pub enum VertexFormat {
    RG32Float,
    RGB32Float,
}

#[derive(Clone, Copy, Deserialize)]
pub enum IndexFormat {
    Uint16,
    Uint32,
}

#[derive(Deserialize)]
pub struct Boxes {
    #[serde(rename = "AABBBuffer")]
    pub buffer: String,
    #[serde(rename = "AABBCount")]
    pub count: u32,
    #[serde(rename = "AABBStride")]
    pub stride: Option<u64>,
    #[serde(rename = "Opaque")]
    pub opaque: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct TopLevel {
    pub name: String,
    /// One list for each descriptor of the array.
    pub instances: OneOrMany<Vec<Instance>>,
}

#[derive(Deserialize)]
pub struct Instance {
    #[serde(rename = "BLAS")]
    pub bottom: String,
    #[serde(rename = "Transform")]
    pub transform: Option<Transform>,
    #[serde(default, rename = "InstanceID")]
    pub id: u32,
    #[serde(rename = "InstanceMask")]
    pub mask: Option<u8>,
    #[serde(default, rename = "InstanceContributionToHitGroupIndex")]
    pub hit_group_offset: u32,
    #[serde(default, rename = "InstanceFlags")]
    pub flags: Vec<InstanceFlag>,
}

/// With the bits of `VkGeometryInstanceFlagsKHR`.
#[derive(Clone, Copy, Deserialize)]
pub enum InstanceFlag {
    TriangleCullDisable = 1,
    TriangleFrontCounterclockwise = 2,
    ForceOpaque = 4,
    ForceNonOpaque = 8,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct RayTracingConfig {
    #[serde(default = "one")]
    pub max_trace_recursion_depth: u32,
}

/// With an intersection shader the group is procedural.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct HitGroup {
    pub name: String,
    pub closest_hit: Option<String>,
    pub any_hit: Option<String>,
    pub intersection: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct BindingTable {
    pub ray_gen: OneOrMany<Record>,
    pub miss: Vec<Record>,
    pub hit_group: Vec<Record>,
    pub callable: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Record {
    pub shader_name: String,
    /// What a `[[vk::shader_record_ext]]` buffer reads.
    #[serde(default)]
    pub words: Vec<u32>,
}
