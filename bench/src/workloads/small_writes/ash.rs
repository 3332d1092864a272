//! `small-writes` on raw Vulkan, with the bytes inline in the command buffer.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::{SIZE, Value, values};
use crate::setup::ash::{Commands, Gpu, Scope};
use crate::workloads::Job;

pub struct Writes {
    scope: Scope,
    commands: Commands,
    buffers: Vec<vk::Buffer>,
    values: Vec<Value>,
}

impl Writes {
    pub fn new(gpu: &Arc<Gpu>, items: u32) -> Result<Self> {
        let (mut scope, usage) = (Scope::new(gpu), Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let buffers = (0..items).map(|_| Ok(scope.buffer(SIZE as usize, usage, MemoryLocation::GpuOnly)?.raw));
        Ok(Self {
            buffers: buffers.collect::<Result<_>>()?,
            commands: Commands::new(&mut scope)?,
            values: Vec::new(),
            scope,
        })
    }
}

impl Job for Writes {
    fn advance(&mut self, frame: u32) {
        self.values = values(self.buffers.len(), frame);
    }

    fn submit(&mut self) -> Result<()> {
        let (device, commands) = (&self.scope.gpu.device, self.commands.begin()?);
        for (&buffer, value) in self.buffers.iter().zip(&self.values) {
            // SAFETY: the buffer holds one value, and its last use was waited for.
            unsafe { device.cmd_update_buffer(commands, buffer, 0, bytemuck::bytes_of(value)) };
        }
        self.commands.submit()
    }

    fn wait(&mut self) -> Result<()> {
        self.commands.wait()
    }

    fn output(&mut self) -> Result<Vec<u8>> {
        let (mut scope, length) = (Scope::new(&self.scope.gpu), SIZE as usize * self.buffers.len());
        let all = scope.buffer(length, Usage::TRANSFER_DST, MemoryLocation::GpuToCpu)?;
        let commands = self.commands.begin()?;
        for (&buffer, index) in self.buffers.iter().zip(0..) {
            let copy = vk::BufferCopy { src_offset: 0, dst_offset: SIZE * index, size: SIZE };
            // SAFETY: both ranges lie in their buffers.
            unsafe { scope.gpu.device.cmd_copy_buffer(commands, buffer, all.raw, &[copy]) };
        }
        self.commands.show_copies_to_host();
        self.commands.submit()?;
        self.commands.wait()?;
        // SAFETY: the buffer is this long, and the GPU's writes to it are visible to the host.
        Ok(unsafe { std::slice::from_raw_parts(all.mapped()?.as_ptr(), length) }.to_vec())
    }
}
