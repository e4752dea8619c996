//! Makes a pipeline's resources and binds them, with its push constants.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ash::vk;

use super::acceleration;
use super::device::Scope;
use super::memory::{Buffer, Image, texel_format};
use crate::pipeline::description::{Address, Filter, Resource, ResourceKind};
use crate::pipeline::{Contents, Pipeline};

pub struct Descriptors<'a> {
    pub layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
    outputs: Vec<(&'a str, Output)>,
}

/// Something to read back, one for each descriptor.
enum Output {
    Buffer(Buffer),
    Image(Image),
    Counter(Buffer),
}

/// One binding's descriptors. The list that suits its type is filled.
#[derive(Default)]
struct Slot {
    binding: u32,
    kind: vk::DescriptorType,
    buffers: Vec<vk::DescriptorBufferInfo>,
    texel_buffers: Vec<vk::BufferView>,
    images: Vec<vk::DescriptorImageInfo>,
    scenes: Vec<vk::AccelerationStructureKHR>,
}

impl Slot {
    fn count(&self) -> u32 {
        (self.buffers.len() + self.texel_buffers.len() + self.images.len() + self.scenes.len()) as u32
    }

    fn push_buffer(&mut self, buffer: Buffer) {
        self.buffers.push(vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(vk::WHOLE_SIZE));
    }
}

impl<'a> Descriptors<'a> {
    pub fn new(scope: &Scope, pipeline: &'a Pipeline) -> Result<Descriptors<'a>> {
        let (mut outputs, mut layouts, mut sets) = (Vec::new(), Vec::new(), Vec::new());
        for set in &pipeline.descriptor_sets {
            let mut slots = Vec::new();
            for resource in &set.resources {
                let slot = create_resource(scope, pipeline, resource, &mut outputs)?;
                if resource.has_counter {
                    slots.push(create_counters(scope, resource, slot.count(), &mut outputs)?);
                }
                slots.push(slot);
            }
            let (layout, set) = create_set(scope, &slots)?;
            layouts.push(layout);
            sets.push(set);
        }
        let push_constants = push_constant_bytes(pipeline)?;
        let range =
            vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(push_constants.len() as u32);
        let range = Some(range).filter(|range| range.size > 0);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(range.as_slice());
        let layout =
            scope.own(unsafe { scope.create_pipeline_layout(&info, None) }?, ash::Device::destroy_pipeline_layout);
        Ok(Descriptors { layout, sets, push_constants, outputs })
    }

    pub fn bind(&self, scope: &Scope, commands: vk::CommandBuffer, bind_point: vk::PipelineBindPoint) {
        if !self.sets.is_empty() {
            unsafe { scope.cmd_bind_descriptor_sets(commands, bind_point, self.layout, 0, &self.sets, &[]) };
        }
        if !self.push_constants.is_empty() {
            unsafe {
                scope.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::ALL, 0, &self.push_constants)
            };
        }
    }

    pub fn read_back(&self, scope: &Scope, buffers: &mut BTreeMap<String, Contents>) -> Result<()> {
        for (name, output) in &self.outputs {
            let contents = buffers.entry((*name).to_owned()).or_default();
            match output {
                Output::Buffer(buffer) => contents.elements.push(buffer.read(scope)),
                Output::Image(image) => contents.elements.push(image.read(scope)?),
                Output::Counter(buffer) => {
                    contents.counters.push(u32::from_le_bytes(buffer.read(scope)[..].try_into()?))
                }
            }
        }
        Ok(())
    }
}

fn create_resource<'a>(
    scope: &Scope,
    pipeline: &Pipeline,
    resource: &'a Resource,
    outputs: &mut Vec<(&'a str, Output)>,
) -> Result<Slot> {
    use ResourceKind as Kind;
    use vk::DescriptorType as Type;
    let (kind, is_written) = match resource.kind {
        Kind::StructuredBuffer => (Type::STORAGE_BUFFER, false),
        Kind::RWStructuredBuffer => (Type::STORAGE_BUFFER, true),
        Kind::ConstantBuffer => (Type::UNIFORM_BUFFER, false),
        Kind::Buffer => (Type::UNIFORM_TEXEL_BUFFER, false),
        Kind::RWBuffer => (Type::STORAGE_TEXEL_BUFFER, true),
        Kind::Texture2D => (Type::SAMPLED_IMAGE, false),
        Kind::RWTexture2D => (Type::STORAGE_IMAGE, true),
        Kind::SampledTexture2D => (Type::COMBINED_IMAGE_SAMPLER, false),
        Kind::Sampler => (Type::SAMPLER, false),
        Kind::AccelerationStructure => (Type::ACCELERATION_STRUCTURE_KHR, false),
    };
    let mut slot = Slot { binding: resource.vulkan_binding.binding, kind, ..Slot::default() };
    let mut image_info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
    if matches!(resource.kind, Kind::Sampler | Kind::SampledTexture2D) {
        image_info.sampler = create_sampler(scope, pipeline, &resource.name)?;
    }
    match resource.kind {
        Kind::Sampler => {
            let count = pipeline.samplers.iter().find(|it| it.name == resource.name).and_then(|it| it.array_size);
            return Ok(Slot { images: vec![image_info; count.unwrap_or(1)], ..slot });
        }
        Kind::AccelerationStructure => {
            return Ok(Slot { scenes: acceleration::build(scope, pipeline, &resource.name)?, ..slot });
        }
        _ => {}
    }
    let source = pipeline.buffer(&resource.name)?;
    for bytes in &source.contents.elements {
        let output = match resource.kind {
            Kind::Texture2D | Kind::RWTexture2D | Kind::SampledTexture2D => {
                let usage = if is_written { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED };
                let image = Image::new(scope, usage, source, bytes)?;
                slot.images.push(image_info.image_view(image.view));
                Output::Image(image)
            }
            Kind::Buffer | Kind::RWBuffer => {
                use vk::BufferUsageFlags as Usage;
                let usage = if is_written { Usage::STORAGE_TEXEL_BUFFER } else { Usage::UNIFORM_TEXEL_BUFFER };
                let buffer = Buffer::new(scope, usage, bytes)?;
                let format = texel_format(source.format, source.channels)?;
                let info =
                    vk::BufferViewCreateInfo::default().buffer(buffer.handle).format(format).range(vk::WHOLE_SIZE);
                let view = unsafe { scope.create_buffer_view(&info, None) }?;
                slot.texel_buffers.push(scope.own(view, ash::Device::destroy_buffer_view));
                Output::Buffer(buffer)
            }
            _ => {
                let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
                let buffer = Buffer::new(scope, usage, bytes)?;
                slot.push_buffer(buffer);
                Output::Buffer(buffer)
            }
        };
        if is_written {
            outputs.push((&resource.name, output));
        }
    }
    Ok(slot)
}

fn create_counters<'a>(
    scope: &Scope,
    resource: &'a Resource,
    count: u32,
    outputs: &mut Vec<(&'a str, Output)>,
) -> Result<Slot> {
    let binding = resource.vulkan_binding.counter_binding.context("a resource with a counter has no CounterBinding")?;
    let mut slot = Slot { binding, kind: vk::DescriptorType::STORAGE_BUFFER, ..Slot::default() };
    for _ in 0..count {
        let counter = Buffer::new(scope, vk::BufferUsageFlags::STORAGE_BUFFER, &[0; 4])?;
        slot.push_buffer(counter);
        outputs.push((&resource.name, Output::Counter(counter)));
    }
    Ok(slot)
}

fn create_sampler(scope: &Scope, pipeline: &Pipeline, name: &str) -> Result<vk::Sampler> {
    let sampler = pipeline.samplers.iter().find(|sampler| sampler.name == name);
    let sampler = sampler.with_context(|| format!("no sampler is named `{name}`"))?;
    let filter = |filter| match filter {
        Filter::Linear => vk::Filter::LINEAR,
        Filter::Nearest => vk::Filter::NEAREST,
    };
    let address = match sampler.address {
        Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Address::Repeat => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
    };
    let info = vk::SamplerCreateInfo::default()
        .min_filter(filter(sampler.min_filter))
        .mag_filter(filter(sampler.mag_filter))
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .max_lod(vk::LOD_CLAMP_NONE)
        .compare_enable(sampler.comparison_op.is_some())
        .compare_op(vk::CompareOp::from_raw(sampler.comparison_op.map_or(0, |comparison| comparison as i32)));
    Ok(scope.own(unsafe { scope.create_sampler(&info, None) }?, ash::Device::destroy_sampler))
}

fn create_set(scope: &Scope, slots: &[Slot]) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
    let binding = |slot: &Slot| {
        let binding = vk::DescriptorSetLayoutBinding::default().binding(slot.binding).descriptor_type(slot.kind);
        binding.descriptor_count(slot.count()).stage_flags(vk::ShaderStageFlags::ALL)
    };
    let bindings: Vec<_> = slots.iter().map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let layout = unsafe { scope.create_descriptor_set_layout(&info, None) }?;
    let layouts = [scope.own(layout, ash::Device::destroy_descriptor_set_layout)];

    let sizes: Vec<_> =
        slots.iter().map(|slot| vk::DescriptorPoolSize { ty: slot.kind, descriptor_count: slot.count() }).collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    let pool = scope.own(unsafe { scope.create_descriptor_pool(&info, None) }?, ash::Device::destroy_descriptor_pool);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let set = unsafe { scope.allocate_descriptor_sets(&info) }?[0];

    for slot in slots {
        let mut scenes =
            vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&slot.scenes);
        let mut write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(slot.binding)
            .descriptor_type(slot.kind)
            .buffer_info(&slot.buffers)
            .texel_buffer_view(&slot.texel_buffers)
            .image_info(&slot.images)
            .descriptor_count(slot.count());
        if !slot.scenes.is_empty() {
            write = write.push_next(&mut scenes);
        }
        unsafe { scope.update_descriptor_sets(&[write], &[]) };
    }
    Ok((layout, set))
}

fn push_constant_bytes(pipeline: &Pipeline) -> Result<Vec<u8>> {
    let mut block = Vec::new();
    for value in pipeline.push_constants.iter().flat_map(|constants| &constants.values) {
        let bytes = value.format.encode(&value.data)?;
        let end = value.offset + bytes.len();
        block.resize(block.len().max(end.next_multiple_of(4)), 0);
        block[value.offset..end].copy_from_slice(&bytes);
    }
    Ok(block)
}
