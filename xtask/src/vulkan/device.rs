//! Opens a device with all that it can do, and owns the objects of one run.

use std::cell::RefCell;
use std::ffi::CStr;
use std::path::Path;

use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use serde::{Deserialize, Serialize};

/// Extensions that have no features to turn on.
const PLAIN_EXTENSIONS: &[&CStr] =
    &[khr::deferred_host_operations::NAME, ext::shader_stencil_export::NAME, ext::post_depth_coverage::NAME];
const MATRICES: &str = "cooperative-matrix";
const RAY_TRACING: &str = "raytracing-pipeline";

#[derive(Serialize, Deserialize)]
pub struct DeviceFacts {
    /// With its driver's version.
    pub name: String,
    pub is_gpu: bool,
    pub wave_size: u32,
    /// The side of a square cooperative matrix of halves that it can multiply, or 0.
    pub matrix_size: u32,
    /// Every name that `REQUIRES:` knows, and whether it holds.
    pub features: Vec<(String, bool)>,
}

/// It lives as long as its process, so nothing destroys it.
pub struct Device {
    _library: ash::Entry,
    raw: ash::Device,
    queue: vk::Queue,
    queue_family: u32,
    facts: DeviceFacts,
    pub(super) seconds_per_tick: f64,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) ray_tracing_limits: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static>,
    pub(super) acceleration: khr::acceleration_structure::Device,
    pub(super) ray_tracing: khr::ray_tracing_pipeline::Device,
    pub(super) mesh: ext::mesh_shader::Device,
}

impl Device {
    /// Opens the first device that `loader`, or else the system's loader, finds. A GPU comes before software.
    pub fn open(loader: Option<&Path>) -> Result<Device> {
        let library = unsafe { loader.map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path)) }?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = unsafe { library.create_instance(&info, None) }?;
        let (physical, properties) = unsafe { instance.enumerate_physical_devices() }?
            .into_iter()
            .map(|physical| (physical, unsafe { instance.get_physical_device_properties(physical) }))
            .filter(|(_, properties)| properties.api_version >= vk::API_VERSION_1_3)
            .min_by_key(|(_, properties)| properties.device_type == vk::PhysicalDeviceType::CPU)
            .context("no device has Vulkan 1.3")?;
        let queue_family = unsafe { instance.get_physical_device_queue_family_properties(physical) }
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE))
            .context("the device has no queue for both graphics and compute")? as u32;
        let (raw, features) = create_with_every_feature(&instance, physical, queue_family)?;
        let has = |feature: &str| features.iter().any(|(name, present)| name == feature && *present);
        let matrix_size = if has(MATRICES) { square_matrix_size(&library, &instance, physical)? } else { 0 };

        let mut ray_tracing_limits = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
        let mut waves = vk::PhysicalDeviceSubgroupProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver).push_next(&mut waves);
        if has(RAY_TRACING) {
            chain = chain.push_next(&mut ray_tracing_limits);
        }
        unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
        let [name, version] =
            [properties.device_name_as_c_str()?, driver.driver_info_as_c_str()?].map(CStr::to_string_lossy);
        let is_gpu = properties.device_type != vk::PhysicalDeviceType::CPU;
        Ok(Device {
            queue: unsafe { raw.get_device_queue(queue_family, 0) },
            queue_family,
            facts: DeviceFacts {
                name: format!("{name} {version}").trim_end().to_owned(),
                is_gpu,
                wave_size: waves.subgroup_size,
                matrix_size,
                features,
            },
            seconds_per_tick: 1e-9 * f64::from(properties.limits.timestamp_period),
            memory: unsafe { instance.get_physical_device_memory_properties(physical) },
            ray_tracing_limits,
            acceleration: khr::acceleration_structure::Device::new(&instance, &raw),
            ray_tracing: khr::ray_tracing_pipeline::Device::new(&instance, &raw),
            mesh: ext::mesh_shader::Device::new(&instance, &raw),
            raw,
            _library: library,
        })
    }

    pub fn facts(&self) -> &DeviceFacts {
        &self.facts
    }
}

fn square_matrix_size(library: &ash::Entry, instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<u32> {
    let functions = khr::cooperative_matrix::Instance::new(library, instance);
    let shapes = unsafe { functions.get_physical_device_cooperative_matrix_properties(physical) }?;
    let fits = |shape: &&vk::CooperativeMatrixPropertiesKHR| {
        [shape.a_type, shape.b_type, shape.c_type, shape.result_type] == [vk::ComponentTypeKHR::FLOAT16; 4]
            && [shape.n_size, shape.k_size] == [shape.m_size; 2]
            && shape.scope == vk::ScopeKHR::SUBGROUP
    };
    Ok(shapes.iter().filter(fits).map(|shape| shape.m_size).min().unwrap_or(0))
}

fn create_with_every_feature(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    queue_family: u32,
) -> Result<(ash::Device, Vec<(String, bool)>)> {
    let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
    let is_offered = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
    let mut extensions: Vec<_> =
        PLAIN_EXTENSIONS.iter().filter(|name| is_offered(name)).map(|name| name.as_ptr()).collect();

    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
    macro_rules! chain_if_offered {
        ($($variable:ident: $features:ident = $extension:expr;)*) => {$(
            let mut $variable = vk::$features::default();
            if is_offered($extension) {
                extensions.push($extension.as_ptr());
                chain = chain.push_next(&mut $variable);
            }
        )*};
    }
    chain_if_offered! {
        acceleration: PhysicalDeviceAccelerationStructureFeaturesKHR = khr::acceleration_structure::NAME;
        query: PhysicalDeviceRayQueryFeaturesKHR = khr::ray_query::NAME;
        tracing: PhysicalDeviceRayTracingPipelineFeaturesKHR = khr::ray_tracing_pipeline::NAME;
        tracing1: PhysicalDeviceRayTracingMaintenance1FeaturesKHR = khr::ray_tracing_maintenance1::NAME;
        mesh: PhysicalDeviceMeshShaderFeaturesEXT = ext::mesh_shader::NAME;
        image_atomics: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT = ext::shader_image_atomic_int64::NAME;
        float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT = ext::shader_atomic_float::NAME;
        reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR = khr::shader_maximal_reconvergence::NAME;
        quads: PhysicalDeviceShaderQuadControlFeaturesKHR = khr::shader_quad_control::NAME;
        derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV = c"VK_KHR_compute_shader_derivatives";
        interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT = ext::fragment_shader_interlock::NAME;
        barycentrics: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR = khr::fragment_shader_barycentric::NAME;
        clock: PhysicalDeviceShaderClockFeaturesKHR = khr::shader_clock::NAME;
        matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR = khr::cooperative_matrix::NAME;
        robustness: PhysicalDeviceRobustness2FeaturesEXT = ext::robustness2::NAME;
    }
    unsafe { instance.get_physical_device_features2(physical, &mut chain) };
    let core = chain.features;
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
    info.p_next = (&raw const chain).cast();
    let device = unsafe { instance.create_device(physical, &info, None) }?;

    let features = [
        ("Vulkan", vk::TRUE),
        ("SM_6_6", vk::TRUE),
        ("Half", v12.shader_float16),
        ("Double", core.shader_float64),
        ("Int16", core.shader_int16),
        ("Int64", core.shader_int64),
        ("Int64GroupSharedAtomics", v12.shader_shared_int64_atomics),
        ("VulkanInt64BufferAtomics", v12.shader_buffer_int64_atomics),
        ("Int64TypedResourceAtomics", image_atomics.shader_image_int64_atomics),
        ("acceleration-structure", acceleration.acceleration_structure & query.ray_query),
        (RAY_TRACING, tracing.ray_tracing_pipeline),
        ("mesh-shader", mesh.mesh_shader & mesh.task_shader),
        (MATRICES, matrices.cooperative_matrix),
    ];
    Ok((device, features.map(|(name, present)| (name.to_owned(), present == vk::TRUE)).into()))
}

type Destructor<'a> = Box<dyn FnOnce() + 'a>;

/// Owns the objects of one run, and stands for the device in calls.
pub struct Scope<'a> {
    pub device: &'a Device,
    commands: vk::CommandBuffer,
    destructors: RefCell<Vec<Destructor<'a>>>,
}

impl<'a> Scope<'a> {
    pub fn new(device: &'a Device) -> Result<Scope<'a>> {
        let mut scope = Scope { device, commands: vk::CommandBuffer::null(), destructors: RefCell::default() };
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(device.queue_family);
        let pool = scope.own(unsafe { scope.create_command_pool(&info, None) }?, ash::Device::destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        scope.commands = unsafe { scope.allocate_command_buffers(&info) }?[0];
        Ok(scope)
    }

    /// Returns `handle`, and destroys it when the run ends.
    pub fn own<Handle: Copy + 'a>(
        &self,
        handle: Handle,
        destroy: unsafe fn(&ash::Device, Handle, Option<&vk::AllocationCallbacks>),
    ) -> Handle {
        self.on_exit(move |device| unsafe { destroy(&device.raw, handle, None) });
        handle
    }

    pub fn on_exit(&self, destroy: impl FnOnce(&Device) + 'a) {
        let device = self.device;
        self.destructors.borrow_mut().push(Box::new(move || destroy(device)));
    }

    /// Runs the commands to their end. Whatever comes next, on the device or the host, sees their writes.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        unsafe {
            self.begin_command_buffer(self.commands, &vk::CommandBufferBeginInfo::default())?;
            record(self.commands);
            self.cmd_pipeline_barrier2(self.commands, &vk::DependencyInfo::default().memory_barriers(&barriers));
            self.end_command_buffer(self.commands)?;
            let info = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.commands));
            self.queue_submit(self.device.queue, &[info], vk::Fence::null())?;
            Ok(self.queue_wait_idle(self.device.queue)?)
        }
    }
}

impl std::ops::Deref for Scope<'_> {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device.raw
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy());
    }
}
