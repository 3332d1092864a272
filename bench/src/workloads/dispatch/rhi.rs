//! `dispatch` on this RHI.

use anyhow::Result;
use rhi_core::{BindGroup, Buffer, BufferUsage, ComputePipeline, ComputePipelineDesc, Device};

use super::{COUNTER_BYTES, SHADER, counters};
use crate::setup::rhi;
use crate::workloads::Job;

pub struct Dispatch {
    device: Device,
    pipeline: ComputePipeline,
    buffers: Vec<Buffer>,
    groups: Vec<BindGroup>,
}

impl Dispatch {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&device.shader(SHADER)?))?;
        let buffers = counters(items, 0).map(|counter| device.buffer_from(BufferUsage::STORAGE, &counter));
        let buffers: Vec<_> = buffers.collect::<Result<_, _>>()?;
        let groups = buffers.iter().map(|buffer| pipeline.group(0).bind("counter", buffer).build());
        Ok(Self { device: device.clone(), groups: groups.collect::<Result<_, _>>()?, pipeline, buffers })
    }
}

impl Job for Dispatch {
    fn advance(&mut self, _frame: u32) {}

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.device.encoder();
        let mut pass = encoder.compute();
        pass.pipeline(&self.pipeline);
        for group in &self.groups {
            pass.group(group).dispatch(1, 1, 1);
        }
        pass.end()?;
        self.device.submit(encoder)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let all = self.device.buffer(BufferUsage::empty(), self.buffers.len() as u64 * COUNTER_BYTES)?;
        let mut encoder = self.device.encoder();
        for (buffer, index) in self.buffers.iter().zip(0..) {
            encoder.copy_buffer(buffer, all.slice(index * COUNTER_BYTES..))?;
        }
        self.device.submit(encoder)?;
        Ok(all.read().wait()?)
    }
}
