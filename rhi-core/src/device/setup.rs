//! Zeroes and fills new resources, in one batch before the next submission.
//!
//! The batch is kept as data until a submission succeeds. So a failed one loses nothing, and no
//! resource can be used before it is initialised.

use std::ops::Range;

use super::Device;
use super::buffer::BufferInner;
use super::cut::Extent;
use super::encoder::Recorder;
use super::gpu::Gpu;
use super::lifetime::Shared;
use super::mips::Chain;
use super::queue::CAN_BLOCK;
use super::region::Texels;
use super::texture::TextureInner;
use crate::{Aspect, Footprint, Result, TextureShape};

/// The most initial data that waits in the batch. More goes straight to the GPU in pieces.
pub(crate) const MOST_BATCHED: usize = 256 << 10;
/// The bytes of resources, and the number of them, at which the batch is submitted unasked. It also
/// is once its data fills a piece of staging, so no submission has much of it to record.
const FULL_BYTES: u64 = 32 << 20;
const FULL_COUNT: usize = 1024;
/// The bytes of resources in such batches between two checks that the GPU keeps up.
const LAP_BYTES: u64 = 64 << 20;

enum Job {
    /// Zeroes the buffer from `filled` on. Any data goes before that.
    Buffer { buffer: Shared<BufferInner>, data: Range<usize>, filled: u64 },
    /// Prepares the texture. Any data is its first levels, from which any chain makes the others.
    Texture { texture: Shared<TextureInner>, data: Range<usize>, zero: bool, mips: Option<Box<Chain>> },
    /// Prepares a compressed texture, which explicit APIs cannot clear, and copies zeros to it.
    Blocks { texture: Shared<TextureInner>, zeros: Shared<BufferInner> },
}

#[derive(Default)]
pub(crate) struct Setup {
    jobs: Vec<Job>,
    data: Vec<u8>,
    resource_bytes: u64,
    staged_bytes: u64,
    /// The bytes of resources submitted unasked in this lap, and the submission that ended the last one.
    lap_bytes: u64,
    last_lap: u64,
}

impl Setup {
    /// Records the batch, if there is one.
    pub fn record(&self, device: &Device) -> Result<Option<Box<Recorder>>> {
        if self.jobs.is_empty() {
            return Ok(None);
        }
        let mut encoder = device.labeled_encoder("new resources");
        let recorder = encoder.recorder()?;
        // All zeroing comes before all data, so that one barrier serves the whole batch.
        for job in &self.jobs {
            match job {
                Job::Buffer { buffer, filled, .. } if !device.gpu().properties.managed => {
                    recorder.clear_buffer(buffer, filled / 4 * 4..buffer.padded_size());
                }
                Job::Buffer { .. } => {}
                Job::Texture { texture, zero, .. } => recorder.prepare_texture(texture, *zero),
                Job::Blocks { texture, .. } => recorder.prepare_texture(texture, false),
            }
        }
        for job in &self.jobs {
            match job {
                Job::Buffer { buffer, data, .. } => {
                    recorder.write_buffer(device, buffer, 0, &self.data[data.clone()])?
                }
                Job::Texture { texture, data, .. } => {
                    let (mut rest, mut mip) = (&self.data[data.clone()], 0);
                    while !rest.is_empty() {
                        let texels = Texels::level(texture, mip);
                        let footprint = texels.footprint("create texture")?;
                        recorder.write(device, &Extent::tight(texels, footprint), rest)?;
                        (rest, mip) = (&rest[footprint.tight_bytes() as usize..], mip + 1);
                    }
                }
                Job::Blocks { texture, zeros } => (0..texture.shape.mip_count)
                    .try_for_each(|mip| recorder.copy_zeros(zeros, Texels::level(texture, mip)))?,
            }
        }
        let chains = self.jobs.iter().filter_map(|job| match job {
            Job::Texture { mips, .. } => mips.as_deref(),
            Job::Buffer { .. } | Job::Blocks { .. } => None,
        });
        Chain::record(chains, &mut encoder)?;
        encoder.finish()?;
        Ok(Some(encoder.into_recorder()))
    }

    /// Forgets the resources that nothing can use any more. Otherwise a batch that has no memory to
    /// be staged through would hold on to the very memory that its user has freed for it.
    pub fn shed(&mut self, gpu: &Gpu) {
        let is_dropped = |job: &Job| match job {
            Job::Buffer { buffer, .. } => buffer.is_unique(),
            Job::Texture { texture, .. } | Job::Blocks { texture, .. } => texture.is_unique(),
        };
        // In this order, since only an encoder that is open by then can have seen a dropped resource.
        let mut dropped = Vec::from_iter(self.jobs.iter().map(is_dropped)).into_iter();
        if gpu.graveyard.lock().tickets_out() == 0 {
            self.jobs.retain(|_| dropped.next() != Some(true));
        }
    }

    pub fn clear(&mut self) {
        self.jobs.clear();
        self.data.clear();
        (self.resource_bytes, self.staged_bytes) = (0, 0);
    }
}

impl Device {
    /// Has a new buffer start with `data`, and hold zeros from byte `filled` on.
    pub(super) fn set_up_buffer(&self, buffer: &Shared<BufferInner>, data: &[u8], filled: u64) -> Result<()> {
        // Even where the backend zeroes it, it counts towards the batch, whose submission frees what was dropped.
        self.set_up(buffer.padded_size(), data.len() as u64, &[data], |data| Job::Buffer {
            buffer: buffer.clone(),
            data,
            filled,
        })
    }

    /// Has a new texture prepared, and hold zeros.
    pub(super) fn set_up_zeroed_texture(&self, texture: &Shared<TextureInner>) -> Result<()> {
        let (bytes, texture) = (texture.bytes, texture.clone());
        if texture.shape.format.is_compressed() && !self.gpu().properties.managed {
            // They are a new resource the first time, and so join the batch ahead of the texture.
            let zeros = self.zeros()?.clone();
            return self.set_up(bytes, 0, &[], |_| Job::Blocks { texture, zeros });
        }
        self.set_up(bytes, 0, &[], |data| Job::Texture { texture, data, zero: true, mips: None })
    }

    /// Has a new texture prepared, and its first levels filled with `data`. The caller sees to the rest.
    pub(super) fn set_up_texture(
        &self,
        texture: &Shared<TextureInner>,
        data: &[&[u8]],
        mips: Option<Chain>,
    ) -> Result<()> {
        self.set_up(texture.bytes, staged_bytes(&texture.shape, data.len()), data, |data| Job::Texture {
            texture: texture.clone(),
            data,
            zero: false,
            mips: mips.map(Box::new),
        })
    }

    fn set_up(&self, bytes: u64, staged: u64, data: &[&[u8]], job: impl FnOnce(Range<usize>) -> Job) -> Result<()> {
        let (mut setup, most_staged) = (self.0.setup.lock(), self.0.staging.piece_size());
        // The batch keeps its resources alive, so a program that makes and drops them without ever
        // submitting would otherwise grow without end.
        while setup.resource_bytes >= FULL_BYTES || setup.staged_bytes >= most_staged || setup.jobs.len() >= FULL_COUNT
        {
            let lap_bytes = setup.lap_bytes + setup.resource_bytes;
            let serial = self.submit_after(&mut setup, None)?;
            let overdue = (lap_bytes >= LAP_BYTES).then(|| std::mem::replace(&mut setup.last_lap, serial));
            setup.lap_bytes = if overdue.is_some() { 0 } else { lap_bytes };
            // Only older work is waited for, and other threads submit meanwhile.
            drop(setup);
            if let Some(overdue) = overdue.filter(|_| CAN_BLOCK) {
                self.0.queue.wait(overdue)?;
            }
            self.0.queue.throttle()?;
            self.after_submit(serial);
            setup = self.0.setup.lock();
        }
        let start = setup.data.len();
        data.iter().for_each(|part| setup.data.extend_from_slice(part));
        let end = setup.data.len();
        setup.jobs.push(job(start..end));
        setup.resource_bytes += bytes;
        setup.staged_bytes += staged;
        Ok(())
    }
}

/// The staging that a texture's first `levels` take, with their rows padded.
pub(super) fn staged_bytes(shape: &TextureShape, levels: usize) -> u64 {
    let footprints = (0..levels as u32).flat_map(|mip| Footprint::new(shape.format, Aspect::All, shape.mip_size(mip)));
    footprints.map(|footprint| footprint.bytes_at(footprint.aligned())).sum()
}
