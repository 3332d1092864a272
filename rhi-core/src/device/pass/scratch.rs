//! GPU memory and queries that an encoder uses for its own purposes, kept from one frame to the next.

use std::sync::atomic::Ordering::Relaxed;

use crate::backend::{Bound, BufferInfo, Memory, Object, QueryKind, RawBuffer, RawGroup, RawQueries};
use crate::device::Device;
use crate::device::gpu::Gpu;
use crate::device::lifetime::{Release, Shared};
use crate::{BufferUsage, Result};

/// The first block's size. Each later one doubles, up to the largest.
const FIRST_BLOCK: u64 = 64 << 10;
pub(super) const LARGEST_BLOCK: u64 = 4 << 20;
/// Suits storage bindings and resolved queries on every device.
const ALIGNMENT: u64 = 256;
/// The queries in each pool, which is WebGPU's limit.
pub(super) const POOL_SIZE: u32 = 4096;

/// A native object, and the bytes of scratch memory that it counts for.
pub(super) struct Owned<R>(pub R, pub u64);

impl<R: Copy + Into<Object> + Send + Sync + 'static> Release for Owned<R> {
    unsafe fn release(&mut self, gpu: &Gpu) {
        gpu.gauges.scratch_bytes.fetch_sub(self.1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { gpu.destroy(self.0) };
    }
}

/// Bytes of a block that nothing else in the encoder uses, so that writing them needs no barrier.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub buffer: RawBuffer,
    pub offset: u64,
    pub size: u64,
}

impl Region {
    pub fn bound(self) -> Bound {
        Bound::Buffer { buffer: self.buffer, offset: self.offset, size: self.size }
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// The encoder's ticket keeps the earlier ones alive.
    block: Option<Shared<Owned<RawBuffer>>>,
    used: u64,
    groups: Vec<RawGroup>,
    occlusion: Option<Shared<Owned<RawQueries>>>,
    timestamps: Vec<Shared<Owned<RawQueries>>>,
}

impl Scratch {
    /// A region of `size` bytes: a multiple of 4, and at most [`LARGEST_BLOCK`].
    pub(super) fn take(&mut self, device: &Device, size: u64) -> Result<Region> {
        loop {
            let offset = self.used.next_multiple_of(ALIGNMENT);
            let Some(&Owned(buffer, capacity)) = self.block.as_deref() else {
                self.grow(device, size.max(FIRST_BLOCK))?;
                continue;
            };
            if offset + size <= capacity {
                self.used = offset + size;
                return Ok(Region { buffer, offset, size });
            }
            self.grow(device, size.max(LARGEST_BLOCK.min(2 * capacity)))?;
        }
    }

    /// Lengthens a region to `size`, if it is the last one taken and its block has room.
    pub(super) fn extend(&mut self, region: &mut Region, size: u64) -> bool {
        let extends = self.block.as_deref().is_some_and(|&Owned(buffer, capacity)| {
            buffer == region.buffer && self.used == region.offset + region.size && region.offset + size <= capacity
        });
        if extends {
            (region.size, self.used) = (size, region.offset + size);
        }
        extends
    }

    fn grow(&mut self, device: &Device, least: u64) -> Result<()> {
        let (gpu, size, usage) =
            (device.gpu(), least.next_power_of_two(), BufferUsage::STORAGE | BufferUsage::INDIRECT);
        let info = BufferInfo { label: "scratch", size, usage, memory: Memory::Device };
        // SAFETY: the size is a multiple of 4, and below every device's limit.
        let raw = device.allocate("scratch memory", || unsafe { gpu.backend.create_buffer(&info) })?;
        gpu.gauges.scratch_bytes.fetch_add(size, Relaxed);
        (self.block, self.used) = (Some(Shared::new(gpu, Owned(raw, size))), 0);
        Ok(())
    }

    /// Has a group destroyed when the encoder's work is done.
    pub(super) fn adopt_group(&mut self, group: RawGroup) {
        self.groups.push(group);
    }

    /// The pool that each native pass of the encoder uses in turn.
    pub(super) fn occlusion_pool(&mut self, device: &Device) -> Result<RawQueries> {
        let pool = self.occlusion.take().map_or_else(|| pool(device, QueryKind::Occlusion), Ok)?;
        Ok(self.occlusion.insert(pool).0)
    }

    /// One of the pools of timestamps. The device has that feature.
    pub(super) fn timestamp_pool(&mut self, device: &Device, index: u32) -> Result<RawQueries> {
        while self.timestamps.len() <= index as usize {
            self.timestamps.push(pool(device, QueryKind::Timestamp)?);
        }
        Ok(self.timestamps[index as usize].0)
    }

    /// Makes ready for the next encoder.
    ///
    /// # Safety
    /// `gpu` made its objects, and no list that uses them is recording or running.
    pub unsafe fn release(&mut self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        self.groups.drain(..).for_each(|group| unsafe { gpu.destroy(group) });
        self.timestamps.truncate(1);
        if std::mem::take(&mut self.used) == 0 && self.block.as_ref().is_some_and(|block| block.1 > FIRST_BLOCK) {
            self.block = None;
        }
    }
}

fn pool(device: &Device, kind: QueryKind) -> Result<Shared<Owned<RawQueries>>> {
    // SAFETY: the count is within WebGPU's limit, and the device has queries of this kind.
    let raw = device.allocate("queries", || unsafe { device.gpu().backend.create_queries(kind, POOL_SIZE) })?;
    Ok(Shared::new(device.gpu(), Owned(raw, 0)))
}
