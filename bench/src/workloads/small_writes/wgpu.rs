//! `small-writes` on wgpu: a `write_buffer` each, or, tuned, one write to a staging belt and a copy each, in batches.

use anyhow::Result;
use wgpu::util::StagingBelt;
use wgpu::{BufferSize, BufferUsages};

use super::{BATCH, SIZE, Value, values};
use crate::setup::wgpu::Gpu;
use crate::workloads::Job;

pub struct Writes {
    gpu: Gpu,
    buffers: Vec<wgpu::Buffer>,
    values: Vec<Value>,
    belt: Option<StagingBelt>,
}

impl Writes {
    pub fn new(gpu: &Gpu, items: u32, tuned: bool) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            gpu: gpu.clone(),
            buffers: (0..items).map(|_| gpu.buffer(SIZE, usage)).collect(),
            values: Vec::new(),
            belt: tuned.then(|| StagingBelt::new(gpu.device.clone(), SIZE * u64::from(items))),
        }
    }
}

impl Job for Writes {
    fn advance(&mut self, frame: u32) {
        self.values = values(self.buffers.len(), frame);
    }

    fn submit(&mut self) -> Result<()> {
        let Some(belt) = &mut self.belt else {
            for (buffer, value) in self.buffers.iter().zip(&self.values) {
                self.gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(value));
            }
            self.gpu.queue.submit([]);
            return Ok(());
        };
        let bytes = bytemuck::cast_slice(&self.values);
        let staging = belt.allocate(BufferSize::try_from(bytes.len() as u64)?, BufferSize::try_from(SIZE)?);
        staging.get_mapped_range_mut()?.copy_from_slice(bytes);
        let (source, mut offsets) = (staging.buffer().clone(), (staging.offset()..).step_by(SIZE as usize));
        belt.finish();
        for batch in self.buffers.chunks(BATCH) {
            let mut encoder = self.gpu.encoder();
            for (buffer, offset) in batch.iter().zip(&mut offsets) {
                encoder.copy_buffer_to_buffer(&source, offset, buffer, 0, SIZE);
            }
            self.gpu.submit(encoder);
        }
        belt.recall();
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let all = self.gpu.buffer(SIZE * self.buffers.len() as u64, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let mut encoder = self.gpu.encoder();
        for (buffer, index) in self.buffers.iter().zip(0..) {
            encoder.copy_buffer_to_buffer(buffer, 0, &all, SIZE * index, SIZE);
        }
        self.gpu.submit(encoder);
        // A failure to map shows in `get_mapped_range`.
        all.map_async(wgpu::MapMode::Read, .., drop);
        self.gpu.wait()?;
        Ok(all.get_mapped_range(..)?.to_vec())
    }
}
