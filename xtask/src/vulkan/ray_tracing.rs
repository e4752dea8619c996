//! A ray-tracing pipeline and its shader binding table.

use anyhow::{Context, Result};
use ash::vk;

use super::Launch;
use super::device::Scope;
use super::memory::Buffer;
use super::shaders::Shaders;
use crate::pipeline::Pipeline;
use crate::pipeline::description::{BindingTable, Record, Stage};

pub fn prepare<'a>(
    scope: &'a Scope,
    pipeline: &Pipeline,
    table: &BindingTable,
    shaders: &Shaders,
    layout: vk::PipelineLayout,
) -> Result<Launch<'a>> {
    let functions = &scope.device.ray_tracing;
    let (names, groups): (Vec<_>, Vec<_>) = shader_groups(pipeline)?.into_iter().unzip();
    let depth = pipeline.ray_tracing_pipeline_config.as_ref().map_or(1, |config| config.max_trace_recursion_depth);
    let created = shaders.with_stages(|stages| {
        let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(stages).groups(&groups);
        let infos = [info.max_pipeline_ray_recursion_depth(depth).layout(layout)];
        let at_once = vk::DeferredOperationKHR::null();
        unsafe { functions.create_ray_tracing_pipelines(at_once, vk::PipelineCache::null(), &infos, None) }
    });
    let created = scope.own(created.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline);

    let limits = &scope.device.ray_tracing_limits;
    let handle_size = limits.shader_group_handle_size as usize;
    let region = |records: &[Record]| -> Result<_> {
        let Some(words) = records.iter().map(|record| record.words.len()).max() else {
            return Ok(vk::StridedDeviceAddressRegionKHR::default());
        };
        let stride = (handle_size + 4 * words).next_multiple_of(limits.shader_group_handle_alignment as usize);
        let mut bytes = Vec::new();
        for Record { shader_name, words } in records {
            let group = names.iter().position(|name| name == shader_name);
            let group = group.with_context(|| format!("no shader or hit group is named `{shader_name}`"))?;
            let end = bytes.len() + stride;
            bytes.extend(unsafe {
                functions.get_ray_tracing_shader_group_handles(created, group as u32, 1, handle_size)
            }?);
            bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            bytes.resize(end, 0);
        }
        let device_address = Buffer::aligned(scope, vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR, &bytes)?;
        Ok(vk::StridedDeviceAddressRegionKHR { device_address, stride: stride as u64, size: bytes.len() as u64 })
    };
    let (generation, miss) = (region(&table.ray_gen)?, region(&table.miss)?);
    let (hit, callable) = (region(&table.hit_group)?, region(&table.callable)?);
    let [x, y, z] = pipeline.dispatch_parameters.dispatch_group_count;
    let record =
        move |commands| unsafe { functions.cmd_trace_rays(commands, &generation, &miss, &hit, &callable, x, y, z) };
    Ok(Launch {
        bind_point: vk::PipelineBindPoint::RAY_TRACING_KHR,
        pipeline: created,
        record: Box::new(record),
        render_target: None,
    })
}

/// The groups, with the names by which the binding table knows them.
fn shader_groups(pipeline: &Pipeline) -> Result<Vec<(&str, vk::RayTracingShaderGroupCreateInfoKHR<'static>)>> {
    let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .general_shader(vk::SHADER_UNUSED_KHR)
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR);
    let mut groups = Vec::new();
    for (index, shader) in (0..).zip(&pipeline.shaders) {
        if matches!(shader.stage, Stage::RayGeneration | Stage::Miss | Stage::Callable) {
            groups.push((
                shader.entry.as_str(),
                empty.ty(vk::RayTracingShaderGroupTypeKHR::GENERAL).general_shader(index),
            ));
        }
    }
    let index_of = |entry: &Option<String>| -> Result<u32> {
        let Some(entry) = entry else { return Ok(vk::SHADER_UNUSED_KHR) };
        let index = pipeline.shaders.iter().position(|shader| shader.entry == *entry);
        Ok(index.with_context(|| format!("no shader is named `{entry}`"))? as u32)
    };
    for group in &pipeline.hit_groups {
        let kind = match group.intersection {
            Some(_) => vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP,
            None => vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP,
        };
        let info = (empty.ty(kind))
            .closest_hit_shader(index_of(&group.closest_hit)?)
            .any_hit_shader(index_of(&group.any_hit)?)
            .intersection_shader(index_of(&group.intersection)?);
        groups.push((&group.name, info));
    }
    Ok(groups)
}
