//! Finds the bind group that was made before from the same resources.
//!
//! The cache holds its groups, and so their resources. It still keeps no dropped resource alive:
//! when the user's last handle to one goes, nobody can ask for it again, and its groups are evicted.
//!
//! Groups sit in a ring, and a new one takes the place of the oldest that has not been asked for
//! again. Once the ring is full, the program is likely to be making groups that it uses once, and
//! holding those would only scatter our memory and the driver's. So a new group is then on trial: it
//! is let go after a few more have come, unless it has been asked for again. Its hash stays in the
//! ring, and if it is asked for later after all, it is made again and kept.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::lock_api::MutexGuard;
use smallvec::SmallVec;

use super::GroupInner;
use super::index::{CAPACITY, Index};
use crate::brief_lock::{BriefLock, RawBriefLock};
use crate::device::Device;
use crate::device::gpu::{Gpu, fresh_id};
use crate::device::lifetime::{Room, Shared, Stock};
use crate::device::mips::Chain;

/// The places in the ring that one bit of [`Owner::segments`] stands for.
const SEGMENT: usize = CAPACITY / u64::BITS as usize;
/// How many groups are on trial at once.
const TRIALS: usize = 256;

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
        let holds_it = |group: &Stock<GroupInner>| group.members.iter().any(|member| member.resource() == id);
        while segments != 0 {
            let start = segments.trailing_zeros() as usize * SEGMENT;
            // Declared first, so that they are freed once the lock is let go.
            let mut evicted = SmallVec::<[_; 4]>::new();
            let mut ring = self.device.0.groups.0.lock();
            for place in start..ring.filters.len().min(start + SEGMENT) {
                // A hash that may be of one of its groups goes too, or the ring would stay full for good.
                if ring.filters[place] & bit_of(id) != 0 && ring.entries[place].group.as_ref().is_none_or(holds_it) {
                    evicted.extend(ring.evict(place));
                }
            }
            segments &= segments - 1;
        }
    }
}

fn bit_of(resource: u64) -> u64 {
    1 << (resource % 64)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    /// The place is free, and is not in the index.
    #[default]
    Vacant,
    Kept,
    /// It has been asked for since the hand last passed it.
    Wanted,
    /// It is on trial, or has been let go and has left only its hash.
    Doubtful,
}

#[derive(Default)]
struct Entry {
    /// No two entries have the same.
    hash: u64,
    group: Option<Stock<GroupInner>>,
    standing: Standing,
}

/// Groups that have made way for another, and are dropped once the lock is let go.
type Evicted = [Option<Stock<GroupInner>>; 2];

const NO_PLACE: u16 = u16::MAX;

struct Ring {
    entries: Vec<Entry>,
    /// For each entry, a filter of its group's resources, so that dropping one need not visit most groups.
    filters: Vec<u64>,
    index: Index,
    /// The entries that are not vacant.
    len: usize,
    /// The next place to fill.
    hand: usize,
    /// The places that were last given to groups on trial, and which of them is the oldest.
    trials: ([u16; TRIALS], usize),
    /// Memory for the next groups, which is taken under the same lock as their places.
    rooms: Vec<Room<GroupInner>>,
    counts: CacheCounts,
}

impl Default for Ring {
    fn default() -> Self {
        let trials = ([NO_PLACE; TRIALS], 0);
        Self {
            entries: Vec::new(),
            filters: Vec::new(),
            index: Index::default(),
            len: 0,
            hand: 0,
            trials,
            rooms: Vec::new(),
            counts: CacheCounts::default(),
        }
    }
}

impl Ring {
    #[inline(always)]
    fn place_of(&self, hash: u64) -> Option<usize> {
        self.index.find(hash, |place| self.entries[place].hash == hash)
    }

    #[inline(always)]
    fn take(&mut self, place: usize, matches: impl Fn(&GroupInner) -> bool) -> Option<Shared<GroupInner>> {
        let Entry { group: Some(group), standing, .. } = &mut self.entries[place] else { return None };
        if !matches(group) {
            return None;
        }
        *standing = Standing::Wanted;
        self.counts.hits += 1;
        Some(group.take())
    }

    #[inline(always)]
    fn evict(&mut self, place: usize) -> Option<Stock<GroupInner>> {
        let Entry { hash, standing, .. } = self.entries[place];
        if standing != Standing::Vacant {
            self.index.remove(hash, place);
            self.len -= 1;
        }
        (self.entries[place].standing, self.filters[place]) = (Standing::Vacant, 0);
        self.entries[place].group.take().inspect(|_| self.counts.len -= 1)
    }

    /// The place for a new group. The ring grows until it is full, unless half of it has been emptied.
    #[inline(always)]
    fn advance(&mut self) -> usize {
        let len = self.entries.len();
        loop {
            if self.hand == len && (len == CAPACITY || self.len < len / 2) {
                self.hand = 0;
            }
            let place = self.hand;
            self.hand += 1;
            let Some(Entry { standing, .. }) = self.entries.get_mut(place) else {
                self.entries.push(Entry::default());
                self.filters.push(0);
                return place;
            };
            match standing {
                Standing::Vacant => return place,
                _ if len < CAPACITY => {}
                Standing::Wanted => *standing = Standing::Kept,
                Standing::Kept | Standing::Doubtful => return place,
            }
        }
    }

    /// Gives a new hash a place.
    #[inline(always)]
    fn add(&mut self, hash: u64) -> (usize, Evicted) {
        let place = self.advance();
        let is_full = self.entries[place].standing != Standing::Vacant;
        let (evicted, mut let_go) = (self.evict(place), None);
        if is_full {
            let (trials, turn) = &mut self.trials;
            *turn = (*turn + 1) % TRIALS;
            let oldest = std::mem::replace(&mut trials[*turn], place as u16);
            if let Some(Entry { standing: Standing::Doubtful, group, .. }) = self.entries.get_mut(usize::from(oldest)) {
                let_go = group.take();
                self.counts.len -= u64::from(let_go.is_some());
            }
        }
        let entry = &mut self.entries[place];
        (entry.hash, entry.standing) = (hash, if is_full { Standing::Doubtful } else { Standing::Kept });
        self.index.add(hash, place);
        self.len += 1;
        if let Some(victim) = self.entries.get(self.hand) {
            self.index.prefetch(victim.hash);
        }
        (place, [evicted, let_go])
    }

    #[inline]
    fn holds(&self, Claim { hash, place, .. }: Claim) -> bool {
        self.entries.get(place).is_some_and(|entry| entry.hash == hash && entry.standing != Standing::Vacant)
    }

    #[cold]
    fn claim_again(&mut self, hash: u64) -> (usize, Option<Box<Evicted>>) {
        if let Some(place) = self.place_of(hash) {
            return (place, None);
        }
        let (place, evicted) = self.add(hash);
        (place, Some(Box::new(evicted)))
    }
}

#[derive(Default)]
pub(crate) struct GroupCache(BriefLock<Ring>);

#[derive(Clone, Copy, Default)]
pub(crate) struct CacheCounts {
    pub hits: u64,
    pub misses: u64,
    /// The entries that have a group.
    pub len: u64,
    /// The native groups that came with new groups. Counting them here takes no atomic operation.
    pub created: u64,
}

/// The cache, still locked after it has not found a group.
pub(crate) struct Miss<'a> {
    ring: MutexGuard<'a, RawBriefLock, Ring>,
}

/// A place that awaits a new group. Other threads may evict it meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    hash: u64,
    place: usize,
    /// A number that no other group of the device has had, never 0.
    pub id: u64,
}

impl Miss<'_> {
    /// Makes way for a group with this hash. That comes before making it, while its resources load.
    #[inline]
    pub fn claim(self, gpu: &Gpu, hash: u64) -> (Claim, Room<GroupInner>) {
        let Self { mut ring } = self;
        ring.counts.misses += 1;
        let (place, [_evicted, _let_go]) = match ring.place_of(hash) {
            None => ring.add(hash),
            // It was let go and is wanted after all, or else another group has the same hash.
            Some(place) => {
                ring.entries[place].standing = Standing::Wanted;
                (place, [None, None])
            }
        };
        let claimed = (Claim { hash, place, id: ring.counts.misses }, gpu.spare_groups.take(&mut ring.rooms));
        // Those two are dropped after the lock is let go.
        drop(ring);
        claimed
    }
}

impl GroupCache {
    /// The group with this hash that `matches`.
    #[inline(always)]
    pub fn get(&self, hash: u64, matches: impl Fn(&GroupInner) -> bool) -> Result<Shared<GroupInner>, Miss<'_>> {
        let mut ring = self.0.lock();
        ring.place_of(hash).and_then(|place| ring.take(place, matches)).ok_or(Miss { ring })
    }

    /// Adds a group that holds the resources of `owners`, and returns it or an equal one that
    /// another thread has made meanwhile.
    #[inline]
    pub fn insert<'a>(
        &self,
        claim: Claim,
        matches: impl Fn(&GroupInner) -> bool,
        mut group: Stock<GroupInner>,
        owners: impl Iterator<Item = &'a Owner>,
    ) -> Shared<GroupInner> {
        let (shared, mut ring) = (group.take(), self.0.lock());
        ring.counts.created += u64::from(shared.first.is_some());
        let (place, evicted) = if ring.holds(claim) { (claim.place, None) } else { ring.claim_again(claim.hash) };
        if let Some(other) = ring.take(place, matches) {
            drop(ring);
            return other;
        }
        let mut resources = 0;
        for owner in owners {
            resources |= bit_of(owner.id);
            owner.segments.store(owner.segments.load(Relaxed) | 1 << (place / SEGMENT), Relaxed);
        }
        ring.filters[place] = resources;
        let replaced = ring.entries[place].group.replace(group);
        ring.counts.len += u64::from(replaced.is_none());
        drop(ring);
        drop((evicted, replaced));
        shared
    }

    /// Frees the place of a group that could not be made.
    #[cold]
    pub fn abandon(&self, claim: Claim) {
        let mut ring = self.0.lock();
        if ring.holds(claim) && ring.entries[claim.place].group.is_none() {
            ring.evict(claim.place);
            // The next group takes the same place, so a run of refusals evicts only one.
            if ring.hand == claim.place + 1 {
                ring.hand = claim.place;
            }
        }
    }

    pub fn clear(&self) {
        let mut ring = self.0.lock();
        let emptied = Ring { counts: CacheCounts { len: 0, ..ring.counts }, ..Ring::default() };
        let old = std::mem::replace(&mut *ring, emptied);
        drop(ring);
        drop(old);
    }

    pub fn counts(&self) -> CacheCounts {
        self.0.lock().counts
    }
}

#[test]
fn a_claim_yields_to_a_group_that_came_meanwhile_and_survives_its_eviction() -> crate::Result<()> {
    let device = Device::new(Box::new(crate::backend::Null::new()), &crate::Options::default())?;
    let (cache, gpu) = (&device.0.groups, device.gpu());
    let claim = |hash| cache.get(hash, |_| true).err().expect("it is new").claim(gpu, hash);
    let insert = |(claim, room): (Claim, _)| {
        let group = Stock::build(gpu, room, || GroupInner::empty(gpu.id, claim.id), |_| Ok(()))?;
        crate::Result::<_>::Ok(cache.insert(claim, |_| true, group, std::iter::empty()).id)
    };
    let found = |hash| cache.get(hash, |_| true).ok().map(|group| group.id);

    let (slow, quick) = (claim(7), claim(7));
    assert_eq!([insert(quick)?, insert(slow)?], [2, 2]);
    assert_eq!((found(7), cache.counts().len), (Some(2), 1));

    let evicted = claim(8);
    cache.clear();
    // Two others take the places that were claimed.
    assert_eq!([insert(claim(9))?, insert(claim(10))?, insert(evicted)?], [4, 5, 3]);
    assert_eq!(([8, 9, 10].map(found), cache.counts().len), ([Some(3), Some(4), Some(5)], 3));
    Ok(())
}
