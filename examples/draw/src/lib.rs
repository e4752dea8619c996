//! Draws a lit ball with shaders that `build.rs` compiled, on the first Vulkan 1.3 device.
#![expect(unsafe_code, reason = "Vulkan is a C API")]

use std::error::Error;

use ash::vk;
use spirefly_shader::{reflect, words_from_bytes};

/// The examples of the library's page are tested from here, where nothing is published.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Page;

pub const SIZE: u32 = 256;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const VERTEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/screen.vert.spv"));
const PIXEL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/ball.frag.spv"));
/// The pixel shader's `Scene`.
const SCENE: [f32; 4] = [-0.48, 0.6, 0.64, 0.7];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Rows of red, green, blue and alpha bytes, from the top. Vulkan's objects are left for the process's exit to free.
pub fn draw() -> Result<Vec<u8>> {
    // SAFETY: each call has valid arguments, and the image is read only once the device is idle.
    unsafe {
        let entry = Box::leak(Box::new(ash::Entry::load()?));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let gpu = *instance.enumerate_physical_devices()?.first().ok_or("there is no Vulkan device")?;
        let families = instance.get_physical_device_queue_family_properties(gpu);
        let family = families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS));
        let family = family.ok_or("the device cannot draw")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        let description = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
        let device = instance.create_device(gpu, &description, None)?;

        let memory_types = instance.get_physical_device_memory_properties(gpu).memory_types;
        let allocate = |needs: vk::MemoryRequirements, flags| -> Result<vk::DeviceMemory> {
            let fits = |&at: &u32| {
                needs.memory_type_bits >> at & 1 == 1 && memory_types[at as usize].property_flags.contains(flags)
            };
            let memory_type = (0..32).find(fits).ok_or("the device has no such memory")?;
            let description =
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(memory_type);
            Ok(device.allocate_memory(&description, None)?)
        };
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(AREA.extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let image = device.create_image(&description, None)?;
        let memory = allocate(device.get_image_memory_requirements(image), vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        device.bind_image_memory(image, memory, 0)?;
        let size = u64::from(4 * SIZE * SIZE);
        let description = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let buffer = device.create_buffer(&description, None)?;
        let readable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = allocate(device.get_buffer_memory_requirements(buffer), readable)?;
        device.bind_buffer_memory(buffer, memory, 0)?;

        let pool =
            device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
        let description = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&description)?;
        record(&device, commands[0], image, buffer)?;
        let submission = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(device.get_device_queue(family, 0), &[submission], vk::Fence::null())?;
        device.device_wait_idle()?;
        let pixels = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?;
        Ok(std::slice::from_raw_parts(pixels.cast(), size as usize).to_vec())
    }
}

const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: SIZE, height: SIZE } };

/// Loads the two modules. Reflection gives the size of the push constants.
unsafe fn pipeline(device: &ash::Device) -> Result<(vk::Pipeline, vk::PipelineLayout)> {
    let (vertex, pixel) = (words_from_bytes(VERTEX)?, words_from_bytes(PIXEL)?);
    let size = reflect(&pixel)?.push_constants[0].ty.size();
    let ranges = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::FRAGMENT).size(size)];
    // SAFETY: as in `draw`.
    unsafe {
        let stage = |stage, words: &[u32]| -> Result<_> {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
        };
        let stages = [stage(vk::ShaderStageFlags::VERTEX, &vertex)?, stage(vk::ShaderStageFlags::FRAGMENT, &pixel)?];
        let layout = device
            .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges), None)?;
        let no_vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
        let fill = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let targets =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let description = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .layout(layout)
            .vertex_input_state(&no_vertices)
            .input_assembly_state(&triangles)
            .viewport_state(&viewport)
            .rasterization_state(&fill)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .push_next(&mut formats);
        let pipelines = device.create_graphics_pipelines(vk::PipelineCache::null(), &[description], None);
        Ok((pipelines.map_err(|(_, error)| error)?[0], layout))
    }
}

/// Draws into the image, and copies that to the buffer.
unsafe fn record(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    buffer: vk::Buffer,
) -> Result<()> {
    let (colour, general) = (vk::ImageAspectFlags::COLOR, vk::ImageLayout::GENERAL);
    let whole = vk::ImageSubresourceRange::default().aspect_mask(colour).level_count(1).layer_count(1);
    // SAFETY: as in `draw`.
    unsafe {
        let wait_for_all = |images: &[vk::ImageMemoryBarrier]| {
            let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
            let memory = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
            let memory = memory.dst_access_mask(vk::AccessFlags::MEMORY_READ);
            device.cmd_pipeline_barrier(
                commands,
                all,
                all | host,
                vk::DependencyFlags::empty(),
                &[memory],
                &[],
                images,
            );
        };
        let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D);
        let view = device.create_image_view(&view.format(FORMAT).subresource_range(whole), None)?;
        let targets = [vk::RenderingAttachmentInfo::default()
            .image_view(view)
            .image_layout(general)
            .load_op(vk::AttachmentLoadOp::DONT_CARE)];
        let (pipeline, layout) = pipeline(device)?;
        let scene = SCENE.map(f32::to_ne_bytes);

        device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        let first_use = vk::ImageMemoryBarrier::default().image(image).subresource_range(whole).new_layout(general);
        wait_for_all(&[first_use.dst_access_mask(vk::AccessFlags::MEMORY_WRITE)]);
        device.cmd_begin_rendering(
            commands,
            &vk::RenderingInfo::default().render_area(AREA).layer_count(1).color_attachments(&targets),
        );
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
        device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::FRAGMENT, 0, scene.as_flattened());
        device.cmd_draw(commands, 3, 1, 0, 0);
        device.cmd_end_rendering(commands);
        wait_for_all(&[]);
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(colour).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layer).image_extent(AREA.extent.into());
        device.cmd_copy_image_to_buffer(commands, image, general, buffer, &[region]);
        wait_for_all(&[]);
        Ok(device.end_command_buffer(commands)?)
    }
}

#[test]
fn the_ball_is_lit_from_the_upper_left_before_a_blue_sky() {
    let pixels = draw().unwrap();
    // Worked out from the shader: the sky at the top and the bottom, the ball's middle, and its unlit side.
    for ((x, y), expected) in
        [((0, 0), [51, 102, 204]), ((255, 255), [26, 26, 51]), ((128, 128), [171, 103, 17]), ((188, 188), [26, 15, 3])]
    {
        let found = &pixels[4 * (y * SIZE as usize + x)..][..3];
        assert!(found.iter().zip(expected).all(|(found, it)| found.abs_diff(it) <= 2), "({x}, {y}) is {found:?}");
    }
}
