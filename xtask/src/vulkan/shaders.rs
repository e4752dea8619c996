//! Modules, paired with their stages and specialization constants.

use std::ffi::CString;

use anyhow::{Result, ensure};
use ash::vk;

use super::device::Scope;
use crate::pipeline::Pipeline;
use crate::pipeline::description::Stage;

pub struct Shaders(Vec<Shader>);

struct Shader {
    module: vk::ShaderModule,
    stage: vk::ShaderStageFlags,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    constant_bytes: Vec<u8>,
}

impl Shaders {
    /// Modules pair with the pipeline's shaders in order, or one serves them all.
    pub fn new(scope: &Scope, pipeline: &Pipeline, modules: &[Vec<u32>]) -> Result<Shaders> {
        let wanted = pipeline.shaders.len();
        ensure!(wanted > 0 && [1, wanted].contains(&modules.len()), "{} modules for {wanted} shaders", modules.len());
        let mut shaders = Vec::new();
        for (shader, words) in pipeline.shaders.iter().zip(modules.iter().cycle()) {
            let module =
                unsafe { scope.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None) }?;
            let (mut constants, mut constant_bytes) = (Vec::new(), Vec::new());
            for constant in &shader.specialization_constants {
                let (offset, size) = (constant_bytes.len() as u32, constant.format.bytes());
                constants.push(vk::SpecializationMapEntry { constant_id: constant.id, offset, size });
                constant_bytes.extend(constant.format.encode(&[&constant.value])?);
            }
            shaders.push(Shader {
                module: scope.own(module, ash::Device::destroy_shader_module),
                stage: stage_flag(shader.stage),
                entry: CString::new(shader.entry.as_str())?,
                constants,
                constant_bytes,
            });
        }
        Ok(Shaders(shaders))
    }

    /// Lends out the stages' descriptions, which point into one another.
    pub fn with_stages<T>(&self, create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> T) -> T {
        let constants: Vec<_> = (self.0.iter())
            .map(|shader| vk::SpecializationInfo::default().map_entries(&shader.constants).data(&shader.constant_bytes))
            .collect();
        let stages: Vec<_> = std::iter::zip(&self.0, &constants)
            .map(|(shader, constants)| {
                let stage = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage).module(shader.module);
                stage.name(&shader.entry).specialization_info(constants)
            })
            .collect();
        create(&stages)
    }
}

fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    use vk::ShaderStageFlags as Vk;
    match stage {
        Stage::Compute => Vk::COMPUTE,
        Stage::Vertex => Vk::VERTEX,
        Stage::Hull => Vk::TESSELLATION_CONTROL,
        Stage::Domain => Vk::TESSELLATION_EVALUATION,
        Stage::Geometry => Vk::GEOMETRY,
        Stage::Pixel => Vk::FRAGMENT,
        Stage::Amplification => Vk::TASK_EXT,
        Stage::Mesh => Vk::MESH_EXT,
        Stage::RayGeneration => Vk::RAYGEN_KHR,
        Stage::Miss => Vk::MISS_KHR,
        Stage::ClosestHit => Vk::CLOSEST_HIT_KHR,
        Stage::AnyHit => Vk::ANY_HIT_KHR,
        Stage::Intersection => Vk::INTERSECTION_KHR,
        Stage::Callable => Vk::CALLABLE_KHR,
    }
}
