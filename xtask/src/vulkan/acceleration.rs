//! Builds acceleration structures.

use anyhow::{Context, Result};
use ash::vk;

use super::device::Scope;
use super::memory::Buffer;
use crate::pipeline::Pipeline;
use crate::pipeline::description::{Boxes, IndexFormat, Instance, Transform, Triangles, VertexFormat};

const IDENTITY: Transform = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

/// A geometry, and how many primitives it has.
type Geometry = (vk::AccelerationStructureGeometryKHR<'static>, u32);

/// Builds the top-level structures of that name: one for each descriptor.
pub fn build(scope: &Scope, pipeline: &Pipeline, name: &str) -> Result<Vec<vk::AccelerationStructureKHR>> {
    let top = pipeline.acceleration_structures.top.iter().find(|top| top.name == name);
    let build_scene = |instances: &Vec<Instance>| {
        let records = instances.iter().map(|instance| instance_record(scope, pipeline, instance));
        let data = upload(scope, &records.collect::<Result<Vec<_>>>()?.concat())?;
        let data = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
        let geometry = geometry(
            vk::GeometryTypeKHR::INSTANCES,
            vk::AccelerationStructureGeometryDataKHR { instances: data },
            None,
        );
        build_structure(scope, vk::AccelerationStructureTypeKHR::TOP_LEVEL, vec![(geometry, instances.len() as u32)])
    };
    top.with_context(|| format!("no TLAS is named `{name}`"))?.instances.iter().map(build_scene).collect()
}

/// The bytes of a `VkAccelerationStructureInstanceKHR`.
fn instance_record(scope: &Scope, pipeline: &Pipeline, instance: &Instance) -> Result<Vec<u8>> {
    let bottom = pipeline.acceleration_structures.bottom.iter().find(|bottom| bottom.name == instance.bottom);
    let bottom = bottom.with_context(|| format!("no BLAS is named `{}`", instance.bottom))?;
    let geometries = (bottom.triangles.iter().map(|mesh| triangles(scope, pipeline, mesh)))
        .chain(bottom.boxes.iter().map(|list| boxes(scope, pipeline, list)))
        .collect::<Result<_>>()?;
    let structure = build_structure(scope, vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, geometries)?;
    let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(structure);
    let address = unsafe { scope.device.acceleration.get_acceleration_structure_device_address(&info) };

    let flags = instance.flags.iter().fold(0, |flags, flag| flags | *flag as u32);
    let mut record = transform_bytes(&instance.transform.unwrap_or(IDENTITY));
    record.extend((instance.id | u32::from(instance.mask.unwrap_or(0xFF)) << 24).to_le_bytes());
    record.extend((instance.hit_group_offset | flags << 24).to_le_bytes());
    record.extend(address.to_le_bytes());
    Ok(record)
}

fn triangles(scope: &Scope, pipeline: &Pipeline, mesh: &Triangles) -> Result<Geometry> {
    let mut data = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(match mesh.vertex_format {
            VertexFormat::RG32Float => vk::Format::R32G32_SFLOAT,
            VertexFormat::RGB32Float => vk::Format::R32G32B32_SFLOAT,
        })
        .vertex_data(upload(scope, pipeline.buffer(&mesh.vertex_buffer)?.bytes())?)
        .vertex_stride(mesh.vertex_stride)
        .max_vertex(mesh.vertex_count.saturating_sub(1))
        .index_type(match mesh.index_format {
            None => vk::IndexType::NONE_KHR,
            Some(IndexFormat::Uint16) => vk::IndexType::UINT16,
            Some(IndexFormat::Uint32) => vk::IndexType::UINT32,
        });
    if let Some(name) = &mesh.index_buffer {
        data.index_data = upload(scope, pipeline.buffer(name)?.bytes())?;
    }
    if let Some(transform) = &mesh.transform {
        data.transform_data = upload(scope, &transform_bytes(transform))?;
    }
    let data = vk::AccelerationStructureGeometryDataKHR { triangles: data };
    Ok((geometry(vk::GeometryTypeKHR::TRIANGLES, data, mesh.opaque), mesh.index_count.unwrap_or(mesh.vertex_count) / 3))
}

fn boxes(scope: &Scope, pipeline: &Pipeline, boxes: &Boxes) -> Result<Geometry> {
    let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
        .data(upload(scope, pipeline.buffer(&boxes.buffer)?.bytes())?)
        .stride(boxes.stride.unwrap_or(size_of::<vk::AabbPositionsKHR>() as u64));
    Ok((
        geometry(vk::GeometryTypeKHR::AABBS, vk::AccelerationStructureGeometryDataKHR { aabbs }, boxes.opaque),
        boxes.count,
    ))
}

fn geometry(
    kind: vk::GeometryTypeKHR,
    data: vk::AccelerationStructureGeometryDataKHR<'static>,
    opaque: Option<bool>,
) -> vk::AccelerationStructureGeometryKHR<'static> {
    // Tests count their any-hit calls, so none may be repeated.
    let flags = match opaque {
        Some(false) => vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION,
        _ => vk::GeometryFlagsKHR::OPAQUE,
    };
    vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(data).flags(flags)
}

fn transform_bytes(transform: &Transform) -> Vec<u8> {
    transform.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn upload(scope: &Scope, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR> {
    let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
    Ok(vk::DeviceOrHostAddressConstKHR { device_address: Buffer::aligned(scope, usage, bytes)? })
}

fn build_structure(
    scope: &Scope,
    level: vk::AccelerationStructureTypeKHR,
    geometries: Vec<Geometry>,
) -> Result<vk::AccelerationStructureKHR> {
    let functions = &scope.device.acceleration;
    let (geometries, counts): (Vec<_>, Vec<_>) = geometries.into_iter().unzip();
    let build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
    let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
    let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
    unsafe { functions.get_acceleration_structure_build_sizes(on_device, &build, &counts, &mut sizes) };

    let size = sizes.acceleration_structure_size;
    let storage =
        Buffer::new(scope, vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR, &vec![0; size as usize])?;
    let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.handle).size(size).ty(level);
    let structure = unsafe { functions.create_acceleration_structure(&info, None) }?;
    scope.on_exit(move |device| unsafe { device.acceleration.destroy_acceleration_structure(structure, None) });

    let scratch =
        Buffer::aligned(scope, vk::BufferUsageFlags::STORAGE_BUFFER, &vec![0; sizes.build_scratch_size as usize])?;
    let build = build
        .dst_acceleration_structure(structure)
        .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch });
    let range = |count: &u32| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(*count);
    let ranges: Vec<_> = counts.iter().map(range).collect();
    scope.submit(|commands| unsafe { functions.cmd_build_acceleration_structures(commands, &[build], &[&ranges]) })?;
    Ok(structure)
}
