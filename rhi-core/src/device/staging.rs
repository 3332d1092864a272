//! The pool of host-visible chunks behind uploads, readback and per-draw uniforms.
//!
//! A chunk has one holder at a time, so filling it takes no lock. All kinds share one budget. A
//! request that would pass it first frees idle chunks and then waits for submitted work. If open
//! encoders and unread readbacks alone need more, they get it, and it is not kept.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::Device;
use super::gpu::Gpu;
use super::group::ChunkGroups;
use crate::backend::{BufferInfo, Memory, RawBuffer};
use crate::{BufferUsage, Result};

/// The size of the pieces that a large transfer is cut into, and the most for one that submits them itself.
const PIECE: u64 = 2 << 20;
const LARGEST_PIECE: u64 = 8 << 20;
/// Whole ticks of the [trimmer](super::trimmer) for which a chunk lies unused before it is freed.
pub(crate) const IDLE_TICKS: u32 = 2;

pub(crate) struct Chunk {
    pub raw: RawBuffer,
    pub size: u64,
    pub memory: Memory,
    /// The bind groups that read per-draw uniforms from it.
    pub groups: ChunkGroups,
}

pub(crate) struct Staging {
    gpu: Arc<Gpu>,
    pub budget: u64,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// The chunks of each kind and size, with the tick at which each came back, the oldest first.
    idle: HashMap<(Memory, u64), VecDeque<(u64, Chunk)>>,
    idle_bytes: u64,
    now: u64,
    /// Bytes in all chunks, those being made included.
    bytes: u64,
}

impl Staging {
    pub fn new(gpu: &Arc<Gpu>, budget: u64) -> Self {
        Self { gpu: gpu.clone(), budget, pool: Mutex::default() }
    }

    /// The size of the pieces of a large transfer, of which several fit in the budget.
    pub fn piece_size(&self) -> u64 {
        self.piece_size_for(0)
    }

    /// The size of the pieces of a transfer of `bytes` that submits each. The bus idles for a moment
    /// at every submission, and while the host copies the first piece or the last.
    pub fn piece_size_for(&self, bytes: u64) -> u64 {
        (bytes / 4).clamp(PIECE, LARGEST_PIECE).next_power_of_two().min(1 << (self.budget / 4).ilog2())
    }

    /// The size of the chunk that holds `least` bytes.
    pub fn chunk_size(&self, least: u64) -> u64 {
        let size = if least <= 16 * PIECE { least.next_power_of_two().max(256) } else { least.next_multiple_of(PIECE) };
        size.min(self.gpu.limits().max_buffer_size / 4 * 4).max(least.next_multiple_of(4))
    }

    /// An idle chunk of this kind, or one of the opposite kind that can turn into it.
    fn take(&self, pool: &mut Pool, memory: Memory, size: u64) -> Option<Chunk> {
        let is_two_way = self.gpu.properties.two_way_staging_from.is_some_and(|least| size >= least);
        let opposite = match memory {
            Memory::Upload if is_two_way => Some(Memory::Readback),
            Memory::Readback if is_two_way => Some(Memory::Upload),
            _ => None,
        };
        let mut kinds = std::iter::once(memory).chain(opposite);
        let (_, chunk) = kinds.find_map(|kind| pool.idle.get_mut(&(kind, size))?.pop_back())?;
        pool.idle_bytes -= size;
        Some(Chunk { memory, ..chunk })
    }

    /// Frees the chunks that have long been idle. False if no chunk is left, idle or not.
    pub fn tick(&self) -> bool {
        let mut pool = self.pool.lock();
        pool.now += 1;
        let recent = pool.now.saturating_sub(IDLE_TICKS.into());
        while self.free_oldest(&mut pool, recent) {}
        pool.bytes > 0
    }

    pub fn trim_all(&self) {
        let mut pool = self.pool.lock();
        while self.free_oldest(&mut pool, u64::MAX) {}
    }

    /// Frees the chunk that has been idle longest, if it came back before tick `before`.
    fn free_oldest(&self, pool: &mut Pool, before: u64) -> bool {
        let since = |chunks: &VecDeque<(u64, Chunk)>| chunks.front().map_or(u64::MAX, |(since, _)| *since);
        let oldest = pool.idle.values_mut().min_by_key(|chunks| since(chunks)).filter(|chunks| since(chunks) < before);
        let Some((_, chunk)) = oldest.and_then(VecDeque::pop_front) else { return false };
        pool.idle_bytes -= chunk.size;
        self.free(pool, chunk);
        true
    }

    /// Frees idle chunks until `size` more bytes fit in the budget. False if they do not.
    fn make_room(&self, pool: &mut Pool, size: u64) -> bool {
        while pool.bytes + size > self.budget && self.free_oldest(pool, u64::MAX) {}
        pool.bytes + size <= self.budget
    }

    fn free(&self, pool: &mut Pool, mut chunk: Chunk) {
        pool.bytes -= chunk.size;
        self.gpu.gauges.staging_bytes.fetch_sub(chunk.size, Relaxed);
        // SAFETY: a chunk comes back only when no work uses it, and only such work uses its groups.
        unsafe {
            chunk.groups.destroy_all(&self.gpu);
            self.gpu.destroy(chunk.raw);
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.trim_all();
    }
}

impl Device {
    /// A chunk of at least `least` bytes.
    pub(super) fn lease(&self, memory: Memory, least: u64) -> Result<Lease> {
        let staging = &self.0.staging;
        let size = staging.chunk_size(least);
        let (mut polled, mut can_wait) = (false, true);
        loop {
            let mut pool = staging.pool.lock();
            if let Some(chunk) = staging.take(&mut pool, memory, size) {
                return Ok(self.leased(chunk));
            }
            if !std::mem::replace(&mut polled, true) {
                drop(pool);
                self.0.queue.poll()?;
                continue;
            }
            if staging.make_room(&mut pool, size) || !can_wait {
                pool.bytes += size;
                break;
            }
            drop(pool);
            can_wait = self.0.queue.finish_oldest()?;
        }
        self.new_chunk(memory, size, |create| self.allocate("staging", create))
    }

    /// A chunk that its holder can do without. It never waits, and leaves others an eighth of the budget.
    pub(super) fn spare_lease(&self, memory: Memory, least: u64) -> Option<Lease> {
        let staging = &self.0.staging;
        let (size, mut pool) = (staging.chunk_size(least), staging.pool.lock());
        if pool.bytes - pool.idle_bytes + size > staging.budget / 8 * 7 {
            return None;
        }
        if let Some(chunk) = staging.take(&mut pool, memory, size) {
            return Some(self.leased(chunk));
        }
        staging.make_room(&mut pool, size);
        pool.bytes += size;
        drop(pool);
        self.new_chunk(memory, size, |create| self.gpu().created(create())).ok()
    }

    /// Makes a chunk whose size the pool has counted already.
    fn new_chunk(
        &self,
        memory: Memory,
        size: u64,
        allocate: impl FnOnce(&dyn Fn() -> Result<RawBuffer>) -> Result<RawBuffer>,
    ) -> Result<Lease> {
        let usage =
            if memory == Memory::Stream { BufferUsage::UNIFORM | BufferUsage::STORAGE } else { BufferUsage::empty() };
        let info = BufferInfo { label: "staging", size, usage, memory };
        // SAFETY: the size is a multiple of 4, and at most a valid buffer or one image of a valid texture.
        let created = allocate(&|| unsafe { self.gpu().backend.create_buffer(&info) });
        let raw = created.inspect_err(|_| self.0.staging.pool.lock().bytes -= size)?;
        self.gpu().gauges.staging_bytes.fetch_add(size, Relaxed);
        self.0.trimmer.start();
        Ok(self.leased(Chunk { raw, size, memory, groups: ChunkGroups::default() }))
    }

    fn leased(&self, chunk: Chunk) -> Lease {
        Lease { chunk: Some(chunk), staging: self.0.staging.clone(), spoiled: AtomicBool::new(false) }
    }

    /// Frees all pooled staging memory now, instead of after [`Options::staging_idle`](crate::Options::staging_idle).
    pub fn trim_staging(&self) {
        // A lost device has nothing to give back, and says so at its next real call.
        _ = self.0.queue.poll();
        self.0.staging.trim_all();
    }
}

/// A chunk that is shared by the encoder that copies through it and whoever uses it afterwards.
pub(crate) struct Parcel {
    pub lease: Lease,
    /// The last submission that uses it, or 0 while there is none.
    pub serial: AtomicU64,
}

impl Parcel {
    pub fn new(lease: Lease) -> Arc<Self> {
        Arc::new(Self { lease, serial: AtomicU64::new(0) })
    }
}

/// A chunk that is out of the pool. It is dropped only when no work that uses it can run.
pub(crate) struct Lease {
    /// Taken only by `drop`.
    chunk: Option<Chunk>,
    staging: Arc<Staging>,
    spoiled: AtomicBool,
}

impl Lease {
    /// Has the chunk destroyed instead of reused, after a submission that failed.
    pub fn spoil(&self) {
        self.spoiled.store(true, Relaxed);
    }

    /// The chunk's memory.
    ///
    /// # Safety
    /// No incomplete submission uses the chunk.
    pub unsafe fn mapped(&self) -> Result<NonNull<u8>> {
        // SAFETY: the buffer is host-visible, and the rest is the caller's promise.
        unsafe { self.staging.gpu.backend.mapped(self.raw) }.map_err(|error| self.staging.gpu.note_loss(error))
    }
}

impl std::ops::Deref for Lease {
    type Target = Chunk;

    #[inline]
    fn deref(&self) -> &Chunk {
        self.chunk.as_ref().expect("only `drop` takes the chunk")
    }
}

impl std::ops::DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Chunk {
        self.chunk.as_mut().expect("only `drop` takes the chunk")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut chunk) = self.chunk.take() else { return };
        // SAFETY: no work that uses the chunk, and so its groups, can run any more.
        unsafe { chunk.groups.age(&self.staging.gpu) };
        let mut pool = self.staging.pool.lock();
        if self.spoiled.load(Relaxed) || pool.bytes > self.staging.budget {
            self.staging.free(&mut pool, chunk);
        } else {
            let now = pool.now;
            pool.idle_bytes += chunk.size;
            pool.idle.entry((chunk.memory, chunk.size)).or_default().push_back((now, chunk));
        }
    }
}
