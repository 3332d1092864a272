//! `small-writes` on this RHI.

use anyhow::Result;
use rhi_core::{Buffer, BufferUsage, Device};

use super::{BATCH, SIZE, Value, values};
use crate::setup::rhi;
use crate::workloads::Job;

pub struct Writes {
    device: Device,
    buffers: Vec<Buffer>,
    values: Vec<Value>,
}

impl Writes {
    pub fn new(device: &Device, items: u32) -> Result<Self> {
        let buffers = (0..items).map(|_| device.buffer(BufferUsage::UNIFORM, SIZE)).collect::<Result<_, _>>()?;
        Ok(Self { device: device.clone(), buffers, values: Vec::new() })
    }
}

impl Job for Writes {
    fn advance(&mut self, frame: u32) {
        self.values = values(self.buffers.len(), frame);
    }

    fn submit(&mut self) -> Result<()> {
        let batch = if self.device.adapter().backend == "wgpu" { BATCH } else { self.buffers.len() };
        for (buffers, values) in self.buffers.chunks(batch).zip(self.values.chunks(batch)) {
            let mut encoder = self.device.encoder();
            for (buffer, value) in buffers.iter().zip(values) {
                encoder.write_buffer(buffer, 0, value)?;
            }
            self.device.submit(encoder)?;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let all = self.device.buffer(BufferUsage::empty(), SIZE * self.buffers.len() as u64)?;
        let mut encoder = self.device.encoder();
        for (buffer, index) in self.buffers.iter().zip(0..) {
            encoder.copy_buffer(buffer, all.slice(SIZE * index..))?;
        }
        self.device.submit(encoder)?;
        Ok(all.read().wait()?)
    }
}
