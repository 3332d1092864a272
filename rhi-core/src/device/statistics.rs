//! Counters of what a device holds and has done.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Device;

/// The commands that reached the backend, after redundant ones were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandCounts {
    /// Draws.
    pub draws: u64,
    /// Dispatches.
    pub dispatches: u64,
    /// Pipelines bound.
    pub pipeline_binds: u64,
    /// Bind groups bound, or moved to other dynamic offsets.
    pub group_binds: u64,
    /// Vertex and index buffers bound.
    pub buffer_binds: u64,
    /// Barriers between the commands of an encoder. wgpu places its own, which are not counted.
    pub barriers: u64,
}

impl CommandCounts {
    pub(crate) fn add(&mut self, other: &Self) {
        self.draws += other.draws;
        self.dispatches += other.dispatches;
        self.pipeline_binds += other.pipeline_binds;
        self.group_binds += other.group_binds;
        self.buffer_binds += other.buffer_binds;
        self.barriers += other.barriers;
    }
}

/// What a device holds now, and what it has done since it opened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The commands of all submitted encoders.
    pub commands: CommandCounts,
    /// Submissions to the GPU, the device's own included.
    pub submissions: u64,
    /// Native objects created, of every kind.
    pub objects_created: u64,
    /// Requests for a bind group that found it in the cache.
    pub group_cache_hits: u64,
    /// Requests for a bind group that made a new one.
    pub group_cache_misses: u64,
    /// Bind groups in the cache now.
    pub cached_groups: u64,
    /// Bytes in buffers that are not yet freed.
    pub buffer_bytes: u64,
    /// Bytes of texels in textures that are not yet freed.
    pub texture_bytes: u64,
    /// Bytes of staging memory and per-draw uniforms, in use or pooled.
    pub staging_bytes: u64,
    /// Encoders that are recording, parked or running. Each delays the freeing of whatever is
    /// dropped after it opens.
    pub open_encoders: u64,
    /// Dropped objects that wait for those encoders.
    pub deferred_frees: u64,
}

#[derive(Default)]
pub(crate) struct Gauges {
    pub objects_created: AtomicU64,
    pub buffer_bytes: AtomicU64,
    pub texture_bytes: AtomicU64,
    pub staging_bytes: AtomicU64,
}

impl Device {
    /// What the device holds now, and what it has done since it opened.
    pub fn statistics(&self) -> Statistics {
        let gauges = &self.gpu().gauges;
        let (commands, submissions) = self.0.queue.totals();
        let groups = self.0.groups.counts();
        let graveyard = self.gpu().graveyard.lock();
        Statistics {
            commands,
            submissions,
            objects_created: gauges.objects_created.load(Relaxed),
            group_cache_hits: groups.hits,
            group_cache_misses: groups.misses,
            cached_groups: groups.len,
            buffer_bytes: gauges.buffer_bytes.load(Relaxed),
            texture_bytes: gauges.texture_bytes.load(Relaxed),
            staging_bytes: gauges.staging_bytes.load(Relaxed),
            open_encoders: graveyard.tickets_out() as u64,
            deferred_frees: graveyard.buried() as u64,
        }
    }
}
