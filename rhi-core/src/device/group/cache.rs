//! Finds the bind group that was made before from the same resources.
//!
//! The cache holds its groups, and so their resources. It still keeps no dropped resource alive:
//! when the user's last handle to one goes, nobody can ask for it again, and its groups are evicted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashTable;
use parking_lot::Mutex;

use super::GroupInner;
use crate::device::Device;
use crate::device::gpu::fresh_id;
use crate::device::lifetime::Shared;

/// One for each bit of [`Owner::shards`].
const SHARDS: usize = 64;
/// A shard keeps the groups asked for in two generations of this size. So the cache holds at most
/// 16,384 groups, and forgets one only after about 8,192 others have been asked for.
const GENERATION: usize = 128;

/// What the user's handles to a buffer or texture share, and bind groups do not hold.
pub(crate) struct Owner {
    pub device: Device,
    pub id: u64,
    /// The shards that may hold a group with this resource.
    shards: AtomicU64,
}

impl Owner {
    pub fn new(device: &Device) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), id: fresh_id(), shards: AtomicU64::new(0) })
    }

    /// Notes that the resource is in the group with this hash.
    #[inline]
    pub fn joins(&self, hash: u64) {
        let bit = 1 << shard_of(hash);
        if self.shards.load(Relaxed) & bit == 0 {
            self.shards.fetch_or(bit, Relaxed);
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let (mut shards, id) = (*self.shards.get_mut(), self.id);
        let keep = |entry: &mut Entry| {
            entry.resources & bit_of(id) == 0 || entry.group.members.iter().all(|member| member.identity.resource != id)
        };
        while shards != 0 {
            let mut shard = self.device.0.groups.0[shards.trailing_zeros() as usize].0.lock();
            shard.young.retain(keep);
            shard.old.retain(keep);
            shards &= shards - 1;
        }
    }
}

// The table uses a hash's lowest and highest bits.
fn shard_of(hash: u64) -> usize {
    (hash >> 32) as usize % SHARDS
}

fn bit_of(resource: u64) -> u64 {
    1 << (resource % 64)
}

struct Entry {
    hash: u64,
    /// A filter of its resources' ids, so that eviction need not visit most groups.
    resources: u64,
    group: Shared<GroupInner>,
}

#[derive(Default)]
struct Shard {
    young: HashTable<Entry>,
    old: HashTable<Entry>,
    hits: u64,
    misses: u64,
}

impl Shard {
    fn insert(&mut self, entry: Entry) {
        if self.young.len() >= GENERATION {
            self.old.clear();
            std::mem::swap(&mut self.young, &mut self.old);
        }
        self.young.insert_unique(entry.hash, entry, |entry| entry.hash);
    }
}

/// A cache line of its own, so that threads in different shards do not meet.
#[derive(Default)]
#[repr(align(128))]
struct Padded(Mutex<Shard>);

pub(crate) struct GroupCache(Box<[Padded; SHARDS]>);

impl Default for GroupCache {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Padded::default())))
    }
}

#[derive(Default)]
pub(crate) struct CacheCounts {
    pub hits: u64,
    pub misses: u64,
    pub len: u64,
}

impl GroupCache {
    /// The group with this hash that `matches`, or else the one that `make` gives. `make` runs
    /// under a lock, and so drops no handle of the user's.
    #[inline]
    pub fn get_or_make(
        &self,
        hash: u64,
        matches: impl Fn(&GroupInner) -> bool,
        make: impl FnOnce() -> crate::Result<Shared<GroupInner>>,
    ) -> crate::Result<Shared<GroupInner>> {
        let shard = &mut *self.0[shard_of(hash)].0.lock();
        let is_it = |entry: &Entry| entry.hash == hash && matches(&entry.group);
        if let Some(entry) = shard.young.find(hash, is_it) {
            shard.hits += 1;
            return Ok(entry.group.clone());
        }
        let entry = if let Ok(found) = shard.old.find_entry(hash, is_it) {
            shard.hits += 1;
            found.remove().0
        } else {
            let group = make()?;
            shard.misses += 1;
            let resources = group.members.iter().fold(0, |bits, member| bits | bit_of(member.identity.resource));
            Entry { hash, resources, group }
        };
        let group = entry.group.clone();
        shard.insert(entry);
        Ok(group)
    }

    pub fn clear(&self) {
        for shard in self.0.iter() {
            let mut shard = shard.0.lock();
            shard.young.clear();
            shard.old.clear();
        }
    }

    pub fn counts(&self) -> CacheCounts {
        self.0.iter().map(|shard| shard.0.lock()).fold(CacheCounts::default(), |counts, shard| CacheCounts {
            hits: counts.hits + shard.hits,
            misses: counts.misses + shard.misses,
            len: counts.len + (shard.young.len() + shard.old.len()) as u64,
        })
    }
}
