//! Capabilities and extensions: which extension each capability comes from, and what the target allows.

use spirefly_diagnostics::{Diagnostics, Span};
use spirefly_ir::Module;
use spirefly_target::{Environment, SpirvVersion};
use spirv::Capability::{self, *};
use spirv::Op as Core;

use super::WriteOptions;
use super::words::Section;

struct Extension {
    name: &'static str,
    /// The minor version of SPIR-V that took it in.
    core_since: Option<u8>,
    /// Whether `-fspv-extension` knows it, and so can leave it out.
    is_optional: bool,
    capabilities: &'static [Capability],
}

const fn optional(name: &'static str, core_since: Option<u8>, capabilities: &'static [Capability]) -> Extension {
    Extension { name, core_since, is_optional: true, capabilities }
}

const fn implicit(name: &'static str, core_since: Option<u8>, capabilities: &'static [Capability]) -> Extension {
    Extension { name, core_since, is_optional: false, capabilities }
}

pub(super) const NV_RAY_TRACING: &str = "SPV_NV_ray_tracing";
const NV_DERIVATIVES: &str = "SPV_NV_compute_shader_derivatives";
const KHR_DERIVATIVES: &str = "SPV_KHR_compute_shader_derivatives";

const SIXTEEN_BIT: &[Capability] =
    &[StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16];
const EIGHT_BIT: &[Capability] = &[StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8];
const FLOAT_CONTROLS: &[Capability] =
    &[DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ];
const INTERLOCK: &[Capability] =
    &[FragmentShaderPixelInterlockEXT, FragmentShaderSampleInterlockEXT, FragmentShaderShadingRateInterlockEXT];

const EXTENSIONS: &[Extension] = &[
    optional("SPV_KHR_16bit_storage", Some(3), SIXTEEN_BIT),
    implicit("SPV_KHR_8bit_storage", Some(5), EIGHT_BIT),
    optional(KHR_DERIVATIVES, None, &[ComputeDerivativeGroupQuadsKHR, ComputeDerivativeGroupLinearKHR]),
    optional("SPV_KHR_device_group", Some(3), &[DeviceGroup]),
    optional("SPV_KHR_float_controls", Some(4), FLOAT_CONTROLS),
    optional("SPV_KHR_fragment_shader_barycentric", None, &[FragmentBarycentricKHR]),
    optional("SPV_KHR_fragment_shading_rate", None, &[FragmentShadingRateKHR]),
    implicit("SPV_KHR_integer_dot_product", Some(6), &[DotProduct, DotProductInput4x8BitPacked, DotProductInputAll]),
    optional("SPV_KHR_maximal_reconvergence", None, &[]),
    optional("SPV_KHR_multiview", Some(3), &[MultiView]),
    optional("SPV_KHR_non_semantic_info", Some(6), &[]),
    optional("SPV_KHR_physical_storage_buffer", Some(5), &[PhysicalStorageBufferAddresses]),
    optional("SPV_KHR_post_depth_coverage", None, &[SampleMaskPostDepthCoverage]),
    optional("SPV_KHR_quad_control", None, &[QuadControlKHR]),
    optional("SPV_KHR_ray_query", None, &[RayQueryKHR]),
    optional("SPV_KHR_ray_tracing", None, &[RayTracingKHR]),
    implicit("SPV_KHR_ray_tracing_position_fetch", None, &[RayTracingPositionFetchKHR, RayQueryPositionFetchKHR]),
    optional("SPV_KHR_shader_clock", None, &[ShaderClockKHR]),
    optional("SPV_KHR_shader_draw_parameters", Some(3), &[DrawParameters]),
    implicit("SPV_KHR_storage_buffer_storage_class", Some(3), &[]),
    implicit("SPV_KHR_terminate_invocation", Some(6), &[]),
    optional("SPV_KHR_untyped_pointers", None, &[UntypedPointersKHR]),
    optional("SPV_KHR_vulkan_memory_model", Some(5), &[]),
    optional("SPV_EXT_demote_to_helper_invocation", Some(6), &[DemoteToHelperInvocation]),
    optional("SPV_EXT_descriptor_heap", None, &[DescriptorHeapEXT]),
    optional("SPV_EXT_descriptor_indexing", Some(5), &[ShaderNonUniform, RuntimeDescriptorArray]),
    optional("SPV_EXT_fragment_fully_covered", None, &[FragmentFullyCoveredEXT]),
    optional("SPV_EXT_fragment_invocation_density", None, &[FragmentDensityEXT]),
    optional("SPV_EXT_fragment_shader_interlock", None, INTERLOCK),
    optional("SPV_EXT_mesh_shader", None, &[MeshShadingEXT]),
    implicit("SPV_EXT_shader_atomic_float_add", None, &[AtomicFloat32AddEXT, AtomicFloat64AddEXT]),
    optional("SPV_EXT_shader_image_int64", None, &[Int64ImageEXT]),
    optional("SPV_EXT_shader_stencil_export", None, &[StencilExportEXT]),
    optional("SPV_EXT_shader_viewport_index_layer", None, &[ShaderViewportIndexLayerEXT]),
    optional("SPV_AMD_shader_early_and_late_fragment_tests", None, &[]),
    optional("SPV_AMDX_shader_enqueue", None, &[]),
    optional("SPV_GOOGLE_hlsl_functionality1", Some(4), &[]),
    optional("SPV_GOOGLE_user_type", None, &[]),
    optional(NV_DERIVATIVES, None, &[]),
    optional("SPV_NV_mesh_shader", None, &[MeshShadingNV]),
    optional(NV_RAY_TRACING, None, &[RayTracingNV]),
    optional("SPV_NV_shader_subgroup_partitioned", None, &[GroupNonUniformPartitionedEXT]),
];

/// The names that `-fspv-extension` takes, besides `KHR`.
pub fn known_extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().filter(|extension| extension.is_optional).map(|extension| extension.name)
}

/// The oldest SPIR-V that has a capability, and what a person knows the capability as.
fn oldest_version(capability: Capability) -> Option<(SpirvVersion, &'static str)> {
    match capability {
        RayTracingKHR => Some((SpirvVersion::V1_4, "ray tracing")),
        MeshShadingEXT => Some((SpirvVersion::V1_4, "mesh shading")),
        _ if (GroupNonUniform as u32..=GroupNonUniformQuad as u32).contains(&(capability as u32)) => {
            Some((SpirvVersion::V1_3, "wave operations"))
        }
        GroupNonUniformPartitionedEXT => Some((SpirvVersion::V1_3, "wave operations")),
        _ => None,
    }
}

impl WriteOptions {
    /// Whether the list names an extension, which may choose it over the usual one.
    pub(super) fn names(&self, extension: &str) -> bool {
        let covers = |allowed: &String| allowed == extension || (allowed == "KHR" && extension.starts_with("SPV_KHR_"));
        self.allowed_extensions.iter().flatten().any(covers)
    }

    pub(super) fn allows(&self, extension: &str) -> bool {
        self.allowed_extensions.is_none() || self.names(extension)
    }
}

/// What the code needs, each with the first place that needs it.
#[derive(Default)]
pub(super) struct Features {
    pub capabilities: Vec<(Capability, Span)>,
    pub extensions: Vec<(&'static str, Span)>,
}

impl Features {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.iter().any(|entry| entry.0 == capability)
    }

    /// Writes them with the module's own, and reports those that the options rule out.
    pub fn declare(&self, module: &Module, options: &WriteOptions, diagnostics: &mut Diagnostics) -> Section {
        let version = options.environment.spirv;
        let mut needed = self.extensions.clone();
        for &(capability, span) in &self.capabilities {
            if let Some((oldest, what)) = oldest_version(capability).filter(|&(oldest, _)| version < oldest) {
                let is_enough = |name: &&str| Environment::from_name(name).is_some_and(|it| it.spirv >= oldest);
                let name = Environment::names().find(is_enough).unwrap_or_default();
                diagnostics.error(
                    span,
                    format!("SPIR-V {version} has no {what}; add -fspv-target-env={name}, or a later one"),
                );
            }
            let name = EXTENSIONS.iter().find(|it| it.capabilities.contains(&capability)).map(|it| it.name);
            let prefers_nv = options.names(NV_DERIVATIVES) && !options.names(KHR_DERIVATIVES);
            needed.extend(
                name.map(|name| (if name == KHR_DERIVATIVES && prefers_nv { NV_DERIVATIVES } else { name }, span)),
            );
        }
        let mut extensions: Vec<&str> = module.extensions.iter().map(String::as_str).collect();
        for (name, span) in needed {
            let extension = EXTENSIONS.iter().find(|it| it.name == name).expect("a listed extension");
            if extension.core_since.is_some_and(|minor| version.minor >= minor) || extensions.contains(&name) {
                continue;
            }
            if extension.is_optional && !options.allows(name) && span != Span::NONE {
                diagnostics.error(span, format!("this needs the SPIR-V extension {name}; add -fspv-extension={name}"));
            }
            extensions.push(name);
        }
        let mut capabilities: Vec<u32> = self.capabilities.iter().map(|entry| entry.0 as u32).collect();
        capabilities.extend(&module.capabilities);
        capabilities.sort_unstable();
        capabilities.dedup();
        extensions.sort_unstable();
        extensions.dedup();
        let mut section = Section::default();
        capabilities.iter().for_each(|&capability| section.inst(Core::Capability, &[capability]));
        extensions.iter().for_each(|name| section.inst_with_text(Core::Extension, &[], name));
        section
    }
}
