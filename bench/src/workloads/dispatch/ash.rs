//! `dispatch` on raw Vulkan.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use gpu_allocator::MemoryLocation;

use super::{Counter, SHADER, counters};
use crate::setup::ash::{Buffer, Commands, Gpu, Pipeline, Scope};
use crate::workloads::Job;

pub struct Dispatch {
    scope: Scope,
    commands: Commands,
    pipeline: Pipeline,
    buffers: Vec<Buffer>,
    sets: Vec<vk::DescriptorSet>,
}

impl Dispatch {
    pub fn new(gpu: &Arc<Gpu>, items: u32) -> Result<Self> {
        let mut scope = Scope::new(gpu);
        let layout = scope.set_layout(vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::COMPUTE)?;
        let mut buffers = Vec::new();
        for counter in counters(items, 0) {
            let buffer =
                scope.buffer(size_of::<Counter>(), vk::BufferUsageFlags::STORAGE_BUFFER, MemoryLocation::CpuToGpu)?;
            // SAFETY: the buffer is as long as a counter, and not yet in use.
            unsafe { buffer.mapped()?.cast().write_unaligned(counter) };
            buffers.push(buffer);
        }
        Ok(Self {
            sets: scope.buffer_sets::<Counter>(layout, &buffers.iter().map(|buffer| buffer.raw).collect::<Vec<_>>())?,
            pipeline: scope.compute_pipeline(SHADER, &[layout])?,
            commands: Commands::new(&mut scope)?,
            buffers,
            scope,
        })
    }
}

impl Job for Dispatch {
    fn advance(&mut self, _frame: u32) {}

    fn submit(&mut self) -> Result<()> {
        let (device, point) = (&self.scope.gpu.device, vk::PipelineBindPoint::COMPUTE);
        let commands = self.commands.begin()?;
        let done = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::COMPUTE_SHADER)
            .src_access_mask(vk::AccessFlags2::SHADER_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::COMPUTE_SHADER | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        // SAFETY: the sets match the pipeline's layout, and no two share a buffer.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.pipeline.raw);
            for &set in &self.sets {
                device.cmd_bind_descriptor_sets(commands, point, self.pipeline.layout, 0, &[set], &[]);
                device.cmd_dispatch(commands, 1, 1, 1);
            }
            device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().memory_barriers(&done));
        }
        self.commands.submit()
    }

    fn wait(&mut self) -> Result<()> {
        self.commands.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        // SAFETY: each buffer is as long as a counter, and the GPU's writes to it are visible to the host.
        let read = |buffer: &Buffer| Ok(unsafe { buffer.mapped()?.cast::<Counter>().read_unaligned() });
        Ok(bytemuck::cast_slice(&self.buffers.iter().map(read).collect::<Result<Vec<_>>>()?).to_vec())
    }
}
