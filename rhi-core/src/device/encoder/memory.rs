//! The host-visible chunks that one encoder holds.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::Result;
use crate::backend::{HostUse, Memory, RawBuffer};
use crate::device::Device;
use crate::device::staging::{Lease, Parcel};

/// The first chunk's size. Each later one doubles, so an encoder needs few of them.
const FIRST_CHUNK: u64 = 256 << 10;

/// Hands out the bytes of a chunk from front to back, and moves to a new chunk when asked.
struct Bump {
    /// Each chunk with the bytes used of it. For the last one, `cursor` has that instead.
    chunks: Vec<(Lease, usize)>,
    base: NonNull<u8>,
    cursor: usize,
    capacity: usize,
}

// SAFETY: `base` points into a chunk that this value leases, and is valid from any thread.
unsafe impl Send for Bump {}

impl Default for Bump {
    fn default() -> Self {
        Self { chunks: Vec::new(), base: NonNull::dangling(), cursor: 0, capacity: 0 }
    }
}

impl Bump {
    /// The offset of `len` unused bytes of the current chunk. `alignment` is a power of two.
    #[inline]
    fn take(&mut self, len: usize, alignment: usize) -> Option<usize> {
        let start = (self.cursor + alignment - 1) & !(alignment - 1);
        let end = start.checked_add(len).filter(|end| *end <= self.capacity)?;
        self.cursor = end;
        Some(start)
    }

    /// Moves to a chunk of at least `least` bytes. The earlier ones stay mapped.
    fn grow(&mut self, device: &Device, memory: Memory, least: usize, most_doubled: u64) -> Result<()> {
        let doubled = (self.capacity as u64 * 2).max(FIRST_CHUNK).min(most_doubled);
        let lease = device.lease(memory, doubled.max(least as u64))?;
        // SAFETY: the chunk is fresh from the pool.
        self.base = unsafe { lease.mapped() }?;
        if let Some((_, used)) = self.chunks.last_mut() {
            *used = self.cursor;
        }
        (self.cursor, self.capacity) = (0, lease.size as usize);
        self.chunks.push((lease, 0));
        Ok(())
    }

    fn list(&self, host: &mut Vec<HostUse>) {
        for (index, (lease, used)) in self.chunks.iter().enumerate() {
            let used = if index + 1 == self.chunks.len() { self.cursor } else { *used };
            host.push(HostUse { buffer: lease.raw, len: (used as u64).max(1).next_multiple_of(4) });
        }
    }

    fn release(&mut self) {
        self.chunks.clear();
        (self.cursor, self.capacity) = (0, 0);
    }
}

/// Where per-draw uniforms are copied to.
#[derive(Default)]
pub(crate) struct UniformArena(Bump);

/// Not inlined, or the compiler would fold the copy of a matrix into the same `memcpy`.
///
/// # Safety
/// `room` has space for `bytes`, elsewhere.
#[inline(never)]
unsafe fn copy_any_length(bytes: &[u8], room: NonNull<u8>) {
    // SAFETY: the caller's promise.
    unsafe { room.copy_from_nonoverlapping(NonNull::from(bytes).cast(), bytes.len()) }
}

impl UniformArena {
    /// Copies `bytes` into the current chunk and returns their offset, or `None` if it is full.
    #[inline]
    pub fn push(&mut self, bytes: &[u8], alignment: usize) -> Option<u32> {
        let offset = self.0.take(bytes.len(), alignment)?;
        // SAFETY: `take` reserved these bytes of the mapped chunk.
        unsafe {
            let room = self.0.base.add(offset);
            // One matrix is the usual case. `memcpy`'s wide loads would stall on the stores that just set it.
            match <&[u8; 64]>::try_from(bytes) {
                Ok(matrix) => room.cast().write(*matrix),
                Err(_) => copy_any_length(bytes, room),
            }
        }
        Some(offset as u32)
    }

    /// Moves to a new chunk with room for `more` bytes, and carries over the values that are still
    /// bound, each given as its offset and length, so that they all stay in one chunk.
    pub fn roll_over(&mut self, device: &Device, live: &mut [(&mut u32, u32)], more: usize) -> Result<()> {
        let alignment = device.limits().uniform_alignment as usize;
        let carried: usize = live.iter().map(|(_, len)| (*len as usize).next_multiple_of(alignment)).sum();
        let (old_base, old_used) = (self.0.base, self.0.cursor);
        // Twice the need, or large values would be carried over at every draw.
        self.0.grow(device, Memory::Stream, 2 * (carried + more), 4 * device.0.staging.piece_size())?;
        for (offset, len) in live {
            let (start, len) = (**offset as usize, *len as usize);
            assert!(start + len <= old_used, "live uniforms lie in the current chunk");
            // SAFETY: the range was written through `old_base`, whose chunk is still leased.
            let bytes = unsafe { std::slice::from_raw_parts(old_base.add(start).as_ptr(), len) };
            **offset = self.push(bytes, alignment).expect("the new chunk has room for them");
        }
        Ok(())
    }

    /// Starts with a chunk that is no larger than `bytes` need, for uniforms that are kept.
    pub fn reserve(&mut self, device: &Device, bytes: usize) -> Result<()> {
        self.0.grow(device, Memory::Stream, bytes.min(4 * device.0.staging.piece_size() as usize), 0)
    }

    /// The current chunk, if anything has been pushed.
    pub fn chunk(&mut self) -> Option<&mut Lease> {
        self.0.chunks.last_mut().map(|(lease, _)| lease)
    }
}

/// Staging bytes that are reserved for one transfer.
pub(crate) struct Staged {
    pub buffer: RawBuffer,
    pub offset: u64,
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: it is the only way to its bytes, which are valid from any thread.
unsafe impl Send for Staged {}

impl Staged {
    /// # Safety
    /// The encoder that reserved it is still recording.
    pub unsafe fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the chunk stays mapped until it is submitted, and nothing else has this range.
        // `Backend::mapped` promises bytes that can be read, though they may be an earlier transfer's.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

#[derive(Default)]
pub(crate) struct HostMemory {
    pub uniforms: UniformArena,
    uploads: Bump,
    /// The [`Memory::Stream`] that small writes are copied from.
    small_uploads: Bump,
    /// Each with the bytes used of it, a multiple of 4.
    parcels: Vec<(Arc<Parcel>, usize)>,
}

impl HostMemory {
    /// Reserves `len` bytes of upload or stream memory to copy from. `alignment` is a power of two.
    #[inline]
    pub fn stage(&mut self, device: &Device, memory: Memory, len: usize, alignment: usize) -> Result<Staged> {
        let bump = if memory == Memory::Stream { &mut self.small_uploads } else { &mut self.uploads };
        loop {
            if let (Some(offset), Some((lease, _))) = (bump.take(len, alignment), bump.chunks.last()) {
                // SAFETY: `take` keeps the offset within the chunk.
                let start = unsafe { bump.base.add(offset) };
                return Ok(Staged { buffer: lease.raw, offset: offset as u64, start, len });
            }
            bump.grow(device, memory, len, device.0.staging.piece_size())?;
        }
    }

    /// Reserves `len` bytes, a multiple of 4, to be read back through, and gives their offset.
    /// Small reads share a chunk, which is never much larger than all of them together.
    pub fn landing(&mut self, device: &Device, len: usize, alignment: usize) -> Result<(Arc<Parcel>, usize)> {
        let mut doubled = 0;
        if let Some((parcel, used)) = self.parcels.last_mut().filter(|(parcel, _)| is_landing(parcel)) {
            let start = used.next_multiple_of(alignment);
            if (start + len) as u64 <= parcel.lease.size {
                *used = start + len;
                return Ok((parcel.clone(), start));
            }
            doubled = (2 * parcel.lease.size).min(FIRST_CHUNK);
        }
        let parcel = Parcel::new(device.lease(Memory::Readback, doubled.max(len as u64))?);
        self.hold(&parcel, len);
        Ok((parcel, 0))
    }

    /// Takes on a parcel that it does not hold yet, whose first `len` bytes its commands use.
    pub fn hold(&mut self, parcel: &Arc<Parcel>, len: usize) {
        self.parcels.push((parcel.clone(), len));
    }

    pub fn has_landings(&self) -> bool {
        self.parcels.iter().any(|(parcel, _)| is_landing(parcel))
    }

    /// Adds every chunk to a submission's list.
    pub fn list(&self, host: &mut Vec<HostUse>) {
        self.bumps().iter().for_each(|bump| bump.list(host));
        host.extend(self.parcels.iter().map(|(parcel, used)| HostUse { buffer: parcel.lease.raw, len: *used as u64 }));
    }

    pub fn submitted(&mut self, serial: u64) {
        self.parcels.iter().for_each(|(parcel, _)| parcel.serial.store(serial, Ordering::Release));
    }

    /// Has every chunk destroyed instead of reused.
    pub fn spoil(&mut self) {
        let written = self.bumps().into_iter().flat_map(|bump| &bump.chunks).map(|(lease, _)| lease);
        written.chain(self.parcels.iter().map(|(parcel, _)| &parcel.lease)).for_each(Lease::spoil);
    }

    /// Gives every chunk back, once none of the encoder's work can run.
    pub fn release(&mut self) {
        self.uniforms.0.release();
        self.uploads.release();
        self.small_uploads.release();
        self.parcels.clear();
    }

    fn bumps(&self) -> [&Bump; 3] {
        [&self.uniforms.0, &self.uploads, &self.small_uploads]
    }
}

fn is_landing(parcel: &Parcel) -> bool {
    parcel.lease.memory == Memory::Readback
}
