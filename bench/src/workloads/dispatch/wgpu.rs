//! `dispatch` on wgpu.

use anyhow::Result;
use wgpu::BufferUsages;

use super::{COUNTER_BYTES, Counter, SHADER, counters};
use crate::setup::wgpu::Gpu;
use crate::workloads::Job;

pub struct Dispatch {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    buffers: Vec<wgpu::Buffer>,
    groups: Vec<wgpu::BindGroup>,
}

impl Dispatch {
    pub fn new(gpu: &Gpu, items: u32) -> Self {
        let pipeline = gpu.compute_pipeline(&gpu.shader(SHADER), &[]);
        let (layout, usage) = (pipeline.get_bind_group_layout(0), BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let buffers: Vec<_> = counters(items, 0).map(|counter| gpu.buffer_from(&counter, usage)).collect();
        let groups = buffers.iter().map(|buffer| gpu.buffer_group::<Counter>(&layout, buffer)).collect();
        Self { gpu: gpu.clone(), pipeline, buffers, groups }
    }
}

impl Job for Dispatch {
    fn advance(&mut self, _frame: u32) {}

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for group in &self.groups {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
        drop(pass);
        self.gpu.submit(encoder);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let size = self.buffers.len() as u64 * COUNTER_BYTES;
        let (all, mut encoder) =
            (self.gpu.buffer(size, BufferUsages::COPY_DST | BufferUsages::MAP_READ), self.gpu.encoder());
        for (buffer, index) in self.buffers.iter().zip(0..) {
            encoder.copy_buffer_to_buffer(buffer, 0, &all, index * COUNTER_BYTES, COUNTER_BYTES);
        }
        // A failure to map shows in `get_mapped_range`.
        encoder.map_buffer_on_submit(&all, wgpu::MapMode::Read, .., drop);
        self.gpu.submit(encoder);
        self.gpu.wait()?;
        Ok(all.get_mapped_range(..)?.to_vec())
    }
}
