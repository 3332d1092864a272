//! Counters of what a device holds and has done.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::Device;

/// The commands that reached the backend, after redundant ones were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandCounts {
    /// Draws. A call that makes many indirect draws counts as one.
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
    /// Bytes that the device keeps for checked indirect arguments, for queries and for zeroing textures.
    pub scratch_bytes: u64,
    /// Encoders that are recording, parked or running. Each delays the freeing of whatever is
    /// dropped after it opens.
    pub open_encoders: u64,
    /// Dropped objects that wait for those encoders.
    pub deferred_frees: u64,
}

/// The memory of the buffers and textures that have one label and are not yet freed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LabelMemory {
    /// The label, which is empty for those without one.
    pub label: String,
    /// Bytes in its buffers.
    pub buffer_bytes: u64,
    /// Bytes of texels in its textures.
    pub texture_bytes: u64,
}

/// A kind of resource that holds memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Holder {
    Buffer,
    Texture,
    /// A buffer of the device's own, which only some backends need.
    Scratch,
}

#[derive(Default)]
pub(crate) struct Gauges {
    pub objects_created: AtomicU64,
    pub staging_bytes: AtomicU64,
    pub scratch_bytes: AtomicU64,
    held: Mutex<Held>,
}

/// Bytes of buffers, and of textures.
#[derive(Default)]
struct Held {
    total: [u64; 2],
    /// A label leaves with its last byte.
    by_label: HashMap<String, [u64; 2]>,
}

impl Gauges {
    /// Counts the memory of a new resource.
    pub fn hold(&self, holder: Holder, label: &str, bytes: u64) {
        if let Holder::Scratch = holder {
            self.scratch_bytes.fetch_add(bytes, Relaxed);
        } else if bytes != 0 {
            let mut held = self.held.lock();
            held.total[holder as usize] += bytes;
            held.by_label.entry_ref(label).or_default()[holder as usize] += bytes;
        }
    }

    /// Undoes one call of [`Gauges::hold`].
    pub fn free(&self, holder: Holder, label: &str, bytes: u64) {
        if let Holder::Scratch = holder {
            self.scratch_bytes.fetch_sub(bytes, Relaxed);
            return;
        }
        let mut held = self.held.lock();
        held.total[holder as usize] -= bytes;
        if let Some(of_label) = held.by_label.get_mut(label) {
            of_label[holder as usize] -= bytes;
            if *of_label == [0; 2] {
                held.by_label.remove(label);
            }
        }
    }
}

impl Device {
    /// The memory of its buffers and textures, summed by label, with the largest first.
    pub fn memory_by_label(&self) -> Vec<LabelMemory> {
        let row = |(label, &[buffer_bytes, texture_bytes]): (&String, &[u64; 2])| LabelMemory {
            label: label.clone(),
            buffer_bytes,
            texture_bytes,
        };
        let mut rows: Vec<_> = self.gpu().gauges.held.lock().by_label.iter().map(row).collect();
        let total = |row: &LabelMemory| row.buffer_bytes + row.texture_bytes;
        rows.sort_unstable_by(|a, b| total(b).cmp(&total(a)).then_with(|| a.label.cmp(&b.label)));
        rows
    }

    /// What the device holds now, and what it has done since it opened.
    pub fn statistics(&self) -> Statistics {
        let gauges = &self.gpu().gauges;
        let (commands, submissions) = self.0.queue.totals();
        let groups = self.0.groups.counts();
        let [buffer_bytes, texture_bytes] = gauges.held.lock().total;
        let graveyard = self.gpu().graveyard.lock();
        Statistics {
            commands,
            submissions,
            objects_created: gauges.objects_created.load(Relaxed) + groups.created,
            group_cache_hits: groups.hits,
            group_cache_misses: groups.misses,
            cached_groups: groups.len,
            buffer_bytes,
            texture_bytes,
            scratch_bytes: gauges.scratch_bytes.load(Relaxed),
            staging_bytes: gauges.staging_bytes.load(Relaxed),
            open_encoders: graveyard.tickets_out() as u64,
            deferred_frees: graveyard.buried() as u64,
        }
    }
}
