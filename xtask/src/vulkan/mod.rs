//! Runs a test's pipeline on a Vulkan 1.3 device.
//!
//! Every `unsafe` block here is a call into the Vulkan C API. They share one argument: each object comes from the
//! [`Scope`] of one run, which waits for the queue after each submission and destroys its objects in reverse order.
//! A test can still describe something that Vulkan forbids, which is why this runs in a process of its own.
#![allow(unsafe_code)]

mod acceleration;
mod descriptors;
mod device;
mod graphics;
mod memory;
mod ray_tracing;
mod shaders;
mod stopwatch;

use std::collections::BTreeMap;

use anyhow::Result;
use ash::vk;

use self::descriptors::Descriptors;
use self::device::Scope;
pub use self::device::{Device, DeviceFacts};
use self::shaders::Shaders;
use self::stopwatch::Stopwatch;
use crate::pipeline::{Contents, Pipeline, Readback};

/// A dispatch that suits a CPU leaves most of a GPU idle, so one that is timed there is this much deeper in z.
const TIMED_GPU_DEPTH: u32 = 256;

/// A pipeline that is ready to run.
struct Launch<'a> {
    bind_point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
    /// Records the dispatch or the draw, once the pipeline and its descriptors are bound.
    record: Box<dyn Fn(vk::CommandBuffer) + 'a>,
    render_target: Option<(&'a str, memory::Image)>,
}

pub fn execute(device: &Device, pipeline: &Pipeline, modules: &[Vec<u32>], launches: u32) -> Result<Readback> {
    let scope = Scope::new(device)?;
    let shaders = Shaders::new(&scope, pipeline, modules)?;
    let descriptors = Descriptors::new(&scope, pipeline)?;
    let launch = match (&pipeline.bindings, &pipeline.shader_binding_table) {
        (Some(graphics), _) => graphics::prepare(&scope, pipeline, graphics, &shaders, descriptors.layout)?,
        (None, Some(table)) => ray_tracing::prepare(&scope, pipeline, table, &shaders, descriptors.layout)?,
        (None, None) => {
            let [x, y, z] = pipeline.dispatch_parameters.dispatch_group_count;
            let depth = if launches > 1 && device.facts().is_gpu { TIMED_GPU_DEPTH } else { 1 };
            prepare_compute(&scope, [x, y, z * depth], &shaders, descriptors.layout)?
        }
    };
    let (stopwatch, mut seconds) = (Stopwatch::new(&scope)?, f64::INFINITY);
    for _ in 0..launches.max(1) {
        let elapsed = stopwatch.submit(&scope, |commands| {
            unsafe { scope.cmd_bind_pipeline(commands, launch.bind_point, launch.pipeline) };
            descriptors.bind(&scope, commands, launch.bind_point);
            (launch.record)(commands);
        })?;
        seconds = seconds.min(elapsed);
    }
    let mut buffers = BTreeMap::new();
    descriptors.read_back(&scope, &mut buffers)?;
    if let Some((name, image)) = &launch.render_target {
        buffers.insert((*name).to_owned(), Contents { elements: vec![image.read(&scope)?], counters: Vec::new() });
    }
    Ok(Readback { buffers, seconds })
}

fn prepare_compute<'a>(
    scope: &'a Scope,
    [x, y, z]: [u32; 3],
    shaders: &Shaders,
    layout: vk::PipelineLayout,
) -> Result<Launch<'a>> {
    let created = shaders.with_stages(|stages| {
        let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
        unsafe { scope.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
    });
    Ok(Launch {
        bind_point: vk::PipelineBindPoint::COMPUTE,
        pipeline: scope.own(created.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline),
        record: Box::new(move |commands| unsafe { scope.cmd_dispatch(commands, x, y, z) }),
        render_target: None,
    })
}
