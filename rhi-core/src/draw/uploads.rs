//! How new data reaches the GPU in order, without ever breaking a pass.
//!
//! Memory that an open frame has read is never overwritten. So every write can go into one batch
//! that runs ahead of the next frame to be submitted, whichever that is, and no write can pass a
//! draw that should see the old data. Where an open frame does read a resource's memory, the new
//! data goes elsewhere: vertices and indices to the frame's own chunks, and texels to a spare
//! texture. The batch is kept as data until it is submitted, so a frame that fails or is abandoned
//! loses none of it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Renderer;
use super::image::Texels;
use crate::{Buffer, BufferDesc, BufferUsage, Device, Encoder, Result, Submission};

/// The frames for which unused spare memory is kept.
pub(super) const IDLE_FRAMES: u64 = 16;
const CHUNK: usize = 256 << 10;

/// The newest frame that has read some memory, or 0.
#[derive(Default)]
pub(super) struct LastRead(AtomicU64);

impl LastRead {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    #[inline]
    pub fn note(&self, frame: u64) {
        if self.get() < frame {
            self.0.fetch_max(frame, Ordering::AcqRel);
        }
    }
}

struct Chunk {
    buffer: Buffer,
    bytes: Vec<u8>,
    last_frame: u64,
}

/// The open frames of a renderer, and the writes that go ahead of them.
#[derive(Default)]
pub(super) struct Schedule {
    newest: u64,
    /// In rising order.
    open: Vec<u64>,
    buffers: Vec<(Buffer, Range<usize>)>,
    bytes: Vec<u8>,
    /// The bytes of the largest recent batch, and the frame that had them.
    peak: (usize, u64),
    textures: Vec<Texels>,
    free_chunks: Vec<Chunk>,
}

impl Schedule {
    /// Whether a frame that is still open may read this memory.
    pub fn is_busy(&self, memory: &LastRead) -> bool {
        self.open.first().is_some_and(|oldest| *oldest <= memory.get())
    }

    /// Whether no recent frame has read this memory.
    pub fn is_idle(&self, memory: &LastRead) -> bool {
        !self.is_busy(memory) && (memory.get() == 0 || memory.get() + IDLE_FRAMES < self.newest)
    }

    /// Queues a write to the start of a buffer that is not busy.
    pub fn write_buffer(&mut self, buffer: &Buffer, data: &[u8]) {
        self.buffers.push((buffer.clone(), self.bytes.len()..self.bytes.len() + data.len()));
        self.bytes.extend_from_slice(data);
    }

    /// Queues a write to a texture that is not busy.
    pub fn write_texture(&mut self, texels: Texels) {
        self.textures.push(texels);
    }

    /// Submits the batch and the chunks, and then `frame`.
    fn submit(&mut self, device: &Device, chunks: &[Chunk], frame: Option<Encoder>) -> Result<Submission> {
        let mut ahead = None;
        if self.has_writes() || !chunks.is_empty() {
            let encoder = ahead.insert(device.labeled_encoder("changed resources"));
            for (buffer, range) in &self.buffers {
                encoder.write_buffer(buffer, 0, &self.bytes[range.clone()])?;
            }
            chunks.iter().try_for_each(|chunk| encoder.write_buffer(&chunk.buffer, 0, &chunk.bytes))?;
            self.textures.iter().try_for_each(|texels| texels.record(encoder))?;
        }
        let submission = device.submit_all(ahead.into_iter().chain(frame))?;
        if self.bytes.len() >= self.peak.0 || self.peak.1 + IDLE_FRAMES < self.newest {
            self.peak = (self.bytes.len(), self.newest);
        }
        self.bytes.clear();
        self.bytes.shrink_to(2 * self.peak.0);
        self.buffers.clear();
        self.textures.clear();
        Ok(submission)
    }

    fn has_writes(&self) -> bool {
        !self.buffers.is_empty() || !self.textures.is_empty()
    }
}

/// Where data lies in a frame's chunks.
#[derive(Clone, Copy)]
pub(super) struct Spilled {
    pub frame: u64,
    chunk: usize,
    pub offset: u64,
}

/// One open frame's part in the schedule.
pub(super) struct Uploads {
    pub renderer: Renderer,
    pub frame: u64,
    chunks: Vec<Chunk>,
}

impl Uploads {
    pub fn open(renderer: &Renderer) -> Self {
        let mut schedule = renderer.0.schedule.lock();
        schedule.newest += 1;
        let frame = schedule.newest;
        schedule.open.push(frame);
        Self { renderer: renderer.clone(), frame, chunks: Vec::new() }
    }

    /// Copies data, whose length is a multiple of 4, for this frame alone.
    pub fn spill(&mut self, data: &[u8]) -> Result<Spilled> {
        let has_room = |chunk: &Chunk| (chunk.bytes.len() + data.len()) as u64 <= chunk.buffer.size();
        if !self.chunks.last().is_some_and(has_room) {
            let mut schedule = self.renderer.0.schedule.lock();
            let free = schedule.free_chunks.iter().rposition(has_room).map(|index| schedule.free_chunks.remove(index));
            drop(schedule);
            self.chunks.push(free.map_or_else(|| self.new_chunk(data.len()), Ok)?);
        }
        let chunk = self.chunks.len() - 1;
        let bytes = &mut self.chunks[chunk].bytes;
        let offset = bytes.len() as u64;
        bytes.extend_from_slice(data);
        Ok(Spilled { frame: self.frame, chunk, offset })
    }

    fn new_chunk(&self, least: usize) -> Result<Chunk> {
        let device = self.renderer.device();
        let desc = BufferDesc::new(BufferUsage::VERTEX | BufferUsage::INDEX).label("changed within a frame");
        let buffer = device.buffer(desc, with_room(device, least.max(CHUNK)))?;
        Ok(Chunk { buffer, bytes: Vec::new(), last_frame: self.frame })
    }

    pub fn buffer(&self, spilled: Spilled) -> &Buffer {
        &self.chunks[spilled.chunk].buffer
    }

    pub fn submit(self, frame: Encoder) -> Result<Submission> {
        self.renderer.0.schedule.lock().submit(self.renderer.device(), &self.chunks, Some(frame))
    }
}

impl Drop for Uploads {
    fn drop(&mut self) {
        let mut schedule = self.renderer.0.schedule.lock();
        schedule.open.retain(|frame| *frame != self.frame);
        let newest = schedule.newest;
        schedule.free_chunks.retain(|chunk| chunk.last_frame + IDLE_FRAMES >= newest);
        // In reverse, so that a frame like this one takes them in the same order.
        for mut chunk in self.chunks.drain(..).rev() {
            chunk.bytes.clear();
            schedule.free_chunks.push(Chunk { last_frame: newest, ..chunk });
        }
        // Abandoned frames would otherwise pile their writes up. After a failure the batch stays,
        // and the next frame reports it.
        if schedule.open.is_empty() && schedule.has_writes() {
            _ = schedule.submit(self.renderer.device(), &[], None);
        }
    }
}

/// The size of a buffer for `len` bytes that are likely to grow.
pub(super) fn with_room(device: &Device, len: usize) -> u64 {
    let len = len as u64;
    len.next_power_of_two().min(device.limits().max_buffer_size / 4 * 4).max(len)
}
