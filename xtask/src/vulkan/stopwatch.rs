//! Times commands by the device's own clock, as a trip to a GPU and back can take longer than the work.

use anyhow::Result;
use ash::vk;

use super::device::Scope;

pub struct Stopwatch {
    timestamps: vk::QueryPool,
}

impl Stopwatch {
    pub fn new(scope: &Scope) -> Result<Stopwatch> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        let timestamps = scope.own(unsafe { scope.create_query_pool(&info, None) }?, ash::Device::destroy_query_pool);
        Ok(Stopwatch { timestamps })
    }

    /// Runs the commands to their end, and returns their time in seconds.
    pub fn submit(&self, scope: &Scope, record: impl FnOnce(vk::CommandBuffer)) -> Result<f64> {
        let timestamps = self.timestamps;
        scope.submit(|commands| unsafe {
            scope.cmd_reset_query_pool(commands, timestamps, 0, 2);
            scope.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, timestamps, 0);
            record(commands);
            scope.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, timestamps, 1);
        })?;
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        unsafe { scope.get_query_pool_results(timestamps, 0, &mut ticks, flags) }?;
        Ok(ticks[1].wrapping_sub(ticks[0]) as f64 * scope.device.seconds_per_tick)
    }
}
