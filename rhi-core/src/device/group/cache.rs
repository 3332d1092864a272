//! Finds the bind group that was made before from the same resources.
//!
//! The cache holds its groups, and so their resources. It still keeps no dropped resource alive:
//! when the user's last handle to one goes, nobody can ask for it again, and its groups are evicted.
//!
//! Groups sit in a ring, and a new one takes the place of the oldest that has not been asked for
//! again. So under churn, groups are freed in the order they were made, and both our memory and the
//! driver's are walked from front to back. Freeing them in hash order is several times slower.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use parking_lot::Mutex;

use super::{GroupInner, Held};
use crate::device::Device;
use crate::device::gpu::fresh_id;
use crate::device::lifetime::Shared;
use crate::device::mips::Chain;

/// The places in the ring that one bit of [`Owner::segments`] stands for.
const SEGMENT: usize = 256;
/// The most groups that are cached.
const CAPACITY: usize = SEGMENT * u64::BITS as usize;

/// What the user's handles to a buffer or texture share, and bind groups do not hold.
pub(crate) struct Owner {
    pub device: Device,
    pub id: u64,
    /// The parts of the ring that may hold a group with this resource. Written under its lock.
    segments: AtomicU64,
    /// What makes a texture's mips. It holds the texture, so the texture cannot hold it.
    pub mips: OnceLock<Arc<Chain>>,
}

impl Owner {
    pub fn new(device: &Device) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), id: fresh_id(), segments: AtomicU64::new(0), mips: OnceLock::new() })
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let (mut segments, id) = (*self.segments.get_mut(), self.id);
        if segments == 0 {
            return;
        }
        let holds_it = |entry: &Entry| {
            entry.resources & bit_of(id) != 0 && entry.group.members.iter().any(|member| member.identity.resource == id)
        };
        let mut ring = self.device.0.groups.0.lock();
        while segments != 0 {
            let start = segments.trailing_zeros() as usize * SEGMENT;
            for place in start..ring.entries.len().min(start + SEGMENT) {
                if ring.entries[place].as_ref().is_some_and(holds_it) {
                    ring.evict(place);
                }
            }
            segments &= segments - 1;
        }
    }
}

fn bit_of(resource: u64) -> u64 {
    1 << (resource % 64)
}

struct Entry {
    hash: u64,
    /// A filter of its resources' ids, so that eviction need not visit most groups.
    resources: u64,
    /// Whether it has been asked for since the hand last passed it.
    wanted: bool,
    group: Shared<GroupInner>,
}

#[derive(Default)]
struct Ring {
    entries: Vec<Option<Entry>>,
    /// The place of each entry, by its hash.
    places: HashTable<u16>,
    /// The next place to fill.
    hand: usize,
    inserted: u64,
    hits: u64,
    misses: u64,
}

impl Ring {
    #[inline(always)]
    fn find(&mut self, hash: u64, matches: &impl Fn(&GroupInner) -> bool) -> Option<Shared<GroupInner>> {
        let is_it = |entry: &Entry| entry.hash == hash && matches(&entry.group);
        let place = *self.places.find(hash, |place| self.entries[usize::from(*place)].as_ref().is_some_and(is_it))?;
        let entry = self.entries[usize::from(place)].as_mut()?;
        entry.wanted = true;
        self.hits += 1;
        Some(entry.group.clone())
    }

    fn evict(&mut self, place: usize) -> Option<Entry> {
        let entry = self.entries[place].take()?;
        if let Ok(found) = self.places.find_entry(entry.hash, |other| usize::from(*other) == place) {
            found.remove();
        }
        Some(entry)
    }

    /// Puts `entry` in the ring. Returns its place, and the entry that had it.
    fn insert(&mut self, entry: Entry) -> (usize, Option<Entry>) {
        // The ring grows until it is full, unless half of it has been emptied.
        let len = self.entries.len();
        let sparse = self.places.len() < len / 2;
        let place = loop {
            if self.hand == len && (len == CAPACITY || sparse) {
                self.hand = 0;
            }
            self.hand += 1;
            match self.entries.get_mut(self.hand - 1) {
                None => break self.entries.len(),
                Some(Some(_)) if len < CAPACITY => {}
                Some(Some(Entry { wanted: wanted @ true, .. })) => *wanted = false,
                Some(_) => break self.hand - 1,
            }
        };
        if place == len {
            self.entries.push(None);
        }
        let (hash, evicted) = (entry.hash, self.evict(place));
        self.entries[place] = Some(entry);
        let hash_of = |place: &u16| self.entries[usize::from(*place)].as_ref().map_or(0, |entry| entry.hash);
        // Kept at most half full, a table under churn has short probes and leaves no tombstones.
        self.places.reserve(self.places.len(), hash_of);
        self.places.insert_unique(hash, place as u16, hash_of);
        self.prefetch_victims();
        (place, evicted)
    }

    /// The groups that go next have long left the CPU's caches, and freeing one follows two pointers in turn.
    #[inline]
    fn prefetch_victims(&self) {
        if let Some([Some(next), _, Some(later), ..]) = self.entries.get(self.hand..) {
            later.group.prefetch();
            next.group.first.iter().for_each(|first| first.raw.prefetch());
            for member in &next.group.members {
                if let Held::Buffer(buffer) = &member.held {
                    buffer.prefetch();
                }
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct GroupCache(Mutex<Ring>);

pub(crate) struct CacheCounts {
    pub hits: u64,
    pub misses: u64,
    pub len: u64,
}

impl GroupCache {
    /// The group with this hash that `matches`, or else the one that `make` gives, which holds the
    /// resources of `owners`. `make` is given a number that no other group of the device has, never 0.
    #[inline]
    pub fn get_or_make<'a>(
        &self,
        hash: u64,
        matches: impl Fn(&GroupInner) -> bool,
        owners: impl Iterator<Item = &'a Owner>,
        make: impl FnOnce(u64) -> crate::Result<Shared<GroupInner>>,
    ) -> crate::Result<Shared<GroupInner>> {
        let mut ring = self.0.lock();
        if let Some(group) = ring.find(hash, &matches) {
            return Ok(group);
        }
        ring.misses += 1;
        let (id, inserted) = (ring.misses, ring.inserted);
        drop(ring);
        let group = make(id)?;

        let mut ring = self.0.lock();
        // Another thread may have made it meanwhile.
        if ring.inserted != inserted
            && let Some(group) = ring.find(hash, &matches)
        {
            return Ok(group);
        }
        ring.inserted += 1;
        let resources = group.members.iter().fold(0, |bits, member| bits | bit_of(member.identity.resource));
        let (place, evicted) = ring.insert(Entry { hash, resources, wanted: false, group: group.clone() });
        owners.for_each(|owner| owner.segments.store(owner.segments.load(Relaxed) | 1 << (place / SEGMENT), Relaxed));
        drop(ring);
        drop(evicted);
        Ok(group)
    }

    pub fn clear(&self) {
        let mut ring = self.0.lock();
        ring.places.clear();
        ring.entries.clear();
        ring.hand = 0;
    }

    pub fn counts(&self) -> CacheCounts {
        let ring = self.0.lock();
        CacheCounts { hits: ring.hits, misses: ring.misses, len: ring.places.len() as u64 }
    }
}
