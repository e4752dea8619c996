//! One draw into one render target, from a vertex buffer or from mesh shaders.

use anyhow::{Result, ensure};
use ash::vk;

use super::Launch;
use super::device::Scope;
use super::memory::{Buffer, Image, blank_image, texel_format};
use super::shaders::Shaders;
use crate::pipeline::Pipeline;
use crate::pipeline::description::{Graphics, Stage, Topology};

const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;

pub fn prepare<'a>(
    scope: &'a Scope,
    pipeline: &'a Pipeline,
    graphics: &'a Graphics,
    shaders: &Shaders,
    layout: vk::PipelineLayout,
) -> Result<Launch<'a>> {
    let shape = pipeline.buffer(&graphics.render_target)?;
    let target = Image::new(scope, vk::ImageUsageFlags::COLOR_ATTACHMENT, shape, shape.bytes())?;
    let Image { view: color, extent, .. } = target;
    let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
    let size = shape.image.expect("the target is an image");
    let (_, depth) = blank_image(scope, DEPTH_FORMAT, size, usage, vk::ImageAspectFlags::DEPTH)?;

    let attributes = &graphics.vertex_attributes;
    let stride: u32 = attributes.iter().map(|attribute| attribute.channels * attribute.format.bytes() as u32).sum();
    let vertices = match &graphics.vertex_buffer {
        Some(name) => {
            let bytes = pipeline.buffer(name)?.bytes();
            ensure!(stride > 0, "a VertexBuffer needs VertexAttributes");
            Some((Buffer::new(scope, vk::BufferUsageFlags::VERTEX_BUFFER, bytes)?, bytes.len() as u32 / stride))
        }
        None => None,
    };
    let is_mesh = pipeline.shaders.iter().any(|shader| shader.stage == Stage::Mesh);
    ensure!(vertices.is_some() != is_mesh, "a draw needs either a VertexBuffer or a mesh shader");

    let record = move |commands| {
        let attachment = |view, clear| {
            let attachment =
                vk::RenderingAttachmentInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL);
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::STORE).clear_value(clear)
        };
        let colors = [attachment(color, vk::ClearValue::default())];
        let depth =
            attachment(depth, vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } });
        let info = vk::RenderingInfo::default().render_area(extent.into()).layer_count(1);
        let [x, y, z] = pipeline.dispatch_parameters.dispatch_group_count;
        unsafe {
            scope.cmd_begin_rendering(commands, &info.color_attachments(&colors).depth_attachment(&depth));
            match vertices {
                Some((buffer, count)) => {
                    scope.cmd_bind_vertex_buffers(commands, 0, &[buffer.handle], &[0]);
                    scope.cmd_draw(commands, count, 1, 0, 0);
                }
                None => scope.device.mesh.cmd_draw_mesh_tasks(commands, x, y, z),
            }
            scope.cmd_end_rendering(commands);
        }
    };
    Ok(Launch {
        bind_point: vk::PipelineBindPoint::GRAPHICS,
        pipeline: create_pipeline(scope, graphics, shaders, layout, stride, &target)?,
        record: Box::new(record),
        render_target: Some((&graphics.render_target, target)),
    })
}

fn create_pipeline(
    scope: &Scope,
    graphics: &Graphics,
    shaders: &Shaders,
    layout: vk::PipelineLayout,
    stride: u32,
    target: &Image,
) -> Result<vk::Pipeline> {
    let mut attributes = Vec::new();
    for (location, attribute) in (0..).zip(&graphics.vertex_attributes) {
        let format = texel_format(attribute.format, attribute.channels)?;
        attributes.push(vk::VertexInputAttributeDescription { location, binding: 0, format, offset: attribute.offset });
    }
    let bindings = [vk::VertexInputBindingDescription::default().stride(stride)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(match graphics.topology {
        Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        Topology::Patches => vk::PrimitiveTopology::PATCH_LIST,
    });
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(graphics.patch_control_points);
    // Flipped, so that y points up as in Direct3D.
    let (width, height) = (target.extent.width as f32, target.extent.height as f32);
    let viewports = [vk::Viewport { x: 0.0, y: height, width, height: -height, min_depth: 0.0, max_depth: 1.0 }];
    let scissors = [target.extent.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
        .line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let blends = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let formats = [target.format];
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(DEPTH_FORMAT);
    let created = shaders.with_stages(|stages| {
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut rendering);
        unsafe { scope.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
    });
    Ok(scope.own(created.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline))
}
