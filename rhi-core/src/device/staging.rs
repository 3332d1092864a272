//! The pool of host-visible chunks behind uploads, readback and per-draw uniforms.
//!
//! A chunk belongs to one encoder at a time, so filling it takes no lock. All kinds share one
//! budget. A request that would pass it first frees idle chunks and then waits for submitted work.
//! If open encoders and unread readbacks alone need more, they get it, and it is not kept.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Device;
use super::gpu::Gpu;
use super::group::ChunkGroups;
use crate::backend::{BufferInfo, Memory, RawBuffer};
use crate::{BufferUsage, Result};

/// The size of the pieces that a large transfer is cut into.
const PIECE: u64 = 2 << 20;
/// Submissions for which a chunk can lie unused before it is freed.
const IDLE_SUBMISSIONS: u64 = 256;

pub(crate) struct Chunk {
    pub raw: RawBuffer,
    pub size: u64,
    memory: Memory,
    /// The bind groups that read per-draw uniforms from it.
    pub groups: ChunkGroups,
}

pub(crate) struct Staging {
    gpu: Arc<Gpu>,
    budget: u64,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// With the time at which each came back, the oldest first.
    idle: VecDeque<(u64, Chunk)>,
    /// Counts submissions.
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
        PIECE.min(1 << (self.budget / 4).ilog2())
    }

    /// Notes a submission, and frees the chunks that have long been idle.
    pub fn trim_idle(&self) {
        let mut pool = self.pool.lock();
        pool.now += 1;
        while pool.idle.front().is_some_and(|(since, _)| pool.now - since > IDLE_SUBMISSIONS) {
            self.free_oldest(&mut pool);
        }
    }

    pub fn trim_all(&self) {
        let mut pool = self.pool.lock();
        while self.free_oldest(&mut pool) {}
    }

    fn free_oldest(&self, pool: &mut Pool) -> bool {
        pool.idle.pop_front().map(|(_, chunk)| self.free(pool, chunk)).is_some()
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
        let size = if least <= 16 * PIECE { least.next_power_of_two().max(256) } else { least.next_multiple_of(PIECE) };
        let lease = |chunk| Lease { chunk: Some(chunk), staging: staging.clone(), spoiled: AtomicBool::new(false) };
        let (mut polled, mut can_wait) = (false, true);
        loop {
            let mut pool = staging.pool.lock();
            let found = pool.idle.iter().rposition(|(_, chunk)| chunk.memory == memory && chunk.size == size);
            if let Some((_, chunk)) = found.and_then(|position| pool.idle.remove(position)) {
                return Ok(lease(chunk));
            }
            if !std::mem::replace(&mut polled, true) {
                drop(pool);
                self.0.queue.poll()?;
                continue;
            }
            while pool.bytes + size > staging.budget && staging.free_oldest(&mut pool) {}
            if pool.bytes + size <= staging.budget || !can_wait {
                pool.bytes += size;
                break;
            }
            drop(pool);
            can_wait = self.0.queue.finish_oldest()?;
        }

        let usage = if memory == Memory::Stream { BufferUsage::UNIFORM } else { BufferUsage::empty() };
        let info = BufferInfo { label: "staging", size, usage, memory };
        // SAFETY: the size is a multiple of 4 and at most one image of a valid texture.
        let created = self.allocate("staging", || unsafe { self.gpu().backend.create_buffer(&info) });
        let raw = created.inspect_err(|_| staging.pool.lock().bytes -= size)?;
        self.gpu().gauges.staging_bytes.fetch_add(size, Relaxed);
        Ok(lease(Chunk { raw, size, memory, groups: ChunkGroups::default() }))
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
        unsafe { self.staging.gpu.backend.mapped(self.raw) }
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
            pool.idle.push_back((now, chunk));
        }
    }
}
