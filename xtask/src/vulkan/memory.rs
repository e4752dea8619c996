//! Buffers and images, filled from the host and read back.

use anyhow::{Context, Result, bail, ensure};
use ash::vk;

use super::device::Scope;
use crate::pipeline::{self, Format, ImageSize, Kind, View};

/// Enough for scratch space and binding tables on any device.
pub const ADDRESS_ALIGNMENT: u64 = 256;

/// A buffer that the host can see.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub address: vk::DeviceAddress,
    mapped: *const u8,
    size: usize,
}

impl Buffer {
    pub fn new(scope: &Scope, usage: vk::BufferUsageFlags, bytes: &[u8]) -> Result<Buffer> {
        let usage = usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(bytes.len().max(1) as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let handle = scope.own(scope.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = allocate(scope, scope.get_buffer_memory_requirements(handle), visible)?;
            scope.bind_buffer_memory(handle, memory, 0)?;
            let mapped = scope.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let address = scope.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            Ok(Buffer { handle, address, mapped, size: bytes.len() })
        }
    }

    /// Places `bytes` at an aligned device address, and returns that.
    pub fn aligned(scope: &Scope, usage: vk::BufferUsageFlags, bytes: &[u8]) -> Result<vk::DeviceAddress> {
        let buffer = Buffer::new(scope, usage, &vec![0; bytes.len() + ADDRESS_ALIGNMENT as usize])?;
        let address = buffer.address.next_multiple_of(ADDRESS_ALIGNMENT);
        let offset = (address - buffer.address) as usize;
        unsafe { buffer.mapped.cast_mut().add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(address)
    }

    /// The scope is a witness that the memory is still mapped.
    pub fn read(&self, _: &Scope) -> Vec<u8> {
        unsafe { std::slice::from_raw_parts(self.mapped, self.size) }.to_vec()
    }
}

/// An image in the general layout.
pub struct Image {
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub extent: vk::Extent2D,
    handle: vk::Image,
    staging: Buffer,
    mips: Vec<vk::BufferImageCopy>,
}

impl Image {
    /// `shape` gives the format and the size, and `bytes` each mip in turn.
    pub fn new(scope: &Scope, usage: vk::ImageUsageFlags, shape: &pipeline::Buffer, bytes: &[u8]) -> Result<Image> {
        let size = shape.image.with_context(|| format!("the image `{}` has no OutputProps", shape.name))?;
        let format = texel_format(shape.format, shape.channels)?;
        let aspect =
            if shape.format == Format::Depth32 { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let mut mips = Vec::new();
        let mut offset = 0;
        for level in 0..size.mip_levels {
            let (extent, layer_count) = dimensions(size, level);
            let layers =
                vk::ImageSubresourceLayers { aspect_mask: aspect, mip_level: level, base_array_layer: 0, layer_count };
            mips.push(
                vk::BufferImageCopy::default().buffer_offset(offset).image_subresource(layers).image_extent(extent),
            );
            let texels = extent.width * extent.height * extent.depth * layer_count;
            offset += u64::from(texels * shape.channels) * shape.format.bytes() as u64;
        }
        ensure!(offset <= bytes.len() as u64, "the image `{}` needs {offset} bytes", shape.name);

        let extent = vk::Extent2D { width: size.width, height: size.height };
        let usage = usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let (handle, view) = blank_image(scope, format, size, usage, aspect)?;
        let staging =
            Buffer::new(scope, vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST, bytes)?;
        scope.submit(|commands| unsafe {
            scope.cmd_copy_buffer_to_image(commands, staging.handle, handle, vk::ImageLayout::GENERAL, &mips);
        })?;
        Ok(Image { view, format, extent, handle, staging, mips })
    }

    pub fn read(&self, scope: &Scope) -> Result<Vec<u8>> {
        scope.submit(|commands| unsafe {
            scope.cmd_copy_image_to_buffer(
                commands,
                self.handle,
                vk::ImageLayout::GENERAL,
                self.staging.handle,
                &self.mips,
            );
        })?;
        Ok(self.staging.read(scope))
    }
}

/// The extent of a mip, and its number of array layers.
fn dimensions(size: ImageSize, level: u32) -> (vk::Extent3D, u32) {
    let (depth, layers) = if size.view == View::Volume { (size.layers, 1) } else { (1, size.layers) };
    let [width, height, depth] = [size.width, size.height, depth].map(|length| (length >> level).max(1));
    (vk::Extent3D { width, height, depth }, layers)
}

pub fn blank_image(
    scope: &Scope,
    format: vk::Format,
    size: ImageSize,
    usage: vk::ImageUsageFlags,
    aspect: vk::ImageAspectFlags,
) -> Result<(vk::Image, vk::ImageView)> {
    let ((extent, layers), mip_levels) = (dimensions(size, 0), size.mip_levels);
    let (image_type, flags) = match size.view {
        View::Line | View::Lines => (vk::ImageType::TYPE_1D, vk::ImageCreateFlags::empty()),
        View::Plane | View::Planes => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
        View::Cube | View::Cubes => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
        View::Volume => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
    };
    let info = vk::ImageCreateInfo::default()
        .image_type(image_type)
        .flags(flags)
        .format(format)
        .extent(extent)
        .mip_levels(mip_levels)
        .array_layers(layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(usage);
    let image = scope.own(unsafe { scope.create_image(&info, None) }?, ash::Device::destroy_image);
    let memory =
        allocate(scope, unsafe { scope.get_image_memory_requirements(image) }, vk::MemoryPropertyFlags::empty())?;
    unsafe { scope.bind_image_memory(image, memory, 0) }?;

    let whole = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(mip_levels).layer_count(layers);
    let to_general = [vk::ImageMemoryBarrier2::default()
        .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        .new_layout(vk::ImageLayout::GENERAL)
        .image(image)
        .subresource_range(whole)];
    let dependency = vk::DependencyInfo::default().image_memory_barriers(&to_general);
    scope.submit(|commands| unsafe { scope.cmd_pipeline_barrier2(commands, &dependency) })?;
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(vk::ImageViewType::from_raw(size.view as i32))
        .format(format)
        .subresource_range(whole);
    Ok((image, scope.own(unsafe { scope.create_image_view(&info, None) }?, ash::Device::destroy_image_view)))
}

/// Takes the device's own memory if any has these flags, so that a timed shader does not wait for the bus.
fn allocate(scope: &Scope, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
    let (index, _) = (0..)
        .zip(scope.device.memory.memory_types_as_slice())
        .filter(|(index, kind)| needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(flags))
        .min_by_key(|(_, kind)| !kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL))
        .context("the device has no suitable memory")?;
    let mut addressable = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(index)
        .push_next(&mut addressable);
    Ok(scope.own(unsafe { scope.allocate_memory(&info, None) }?, ash::Device::free_memory))
}

pub fn texel_format(format: Format, channels: u32) -> Result<vk::Format> {
    use vk::Format as Vk;
    let by_channels = match (format.kind(), format.bytes()) {
        _ if format == Format::Depth32 => return Ok(Vk::D32_SFLOAT),
        (Kind::Signed, 2) => &[Vk::R16_SINT, Vk::R16G16_SINT, Vk::R16G16B16_SINT, Vk::R16G16B16A16_SINT][..],
        (Kind::Signed, 4) => &[Vk::R32_SINT, Vk::R32G32_SINT, Vk::R32G32B32_SINT, Vk::R32G32B32A32_SINT],
        (Kind::Signed, _) => &[Vk::R64_SINT, Vk::R32G32B32A32_SINT],
        (Kind::Unsigned, 2) => &[Vk::R16_UINT, Vk::R16G16_UINT, Vk::R16G16B16_UINT, Vk::R16G16B16A16_UINT],
        (Kind::Unsigned, 4) => &[Vk::R32_UINT, Vk::R32G32_UINT, Vk::R32G32B32_UINT, Vk::R32G32B32A32_UINT],
        (Kind::Unsigned, _) => &[Vk::R64_UINT, Vk::R32G32B32A32_UINT],
        (Kind::Float, 2) => &[Vk::R16_SFLOAT, Vk::R16G16_SFLOAT, Vk::R16G16B16_SFLOAT, Vk::R16G16B16A16_SFLOAT],
        (Kind::Float, 4) => &[Vk::R32_SFLOAT, Vk::R32G32_SFLOAT, Vk::R32G32B32_SFLOAT, Vk::R32G32B32A32_SFLOAT],
        (Kind::Float, _) => &[Vk::R64_SFLOAT, Vk::R64G64_SFLOAT],
    };
    match by_channels.get((channels as usize).wrapping_sub(1)) {
        Some(format) => Ok(*format),
        None => bail!("no texel format has {channels} channels of {format:?}"),
    }
}
