//! From a hash to the places in the cache's ring that may have it.
//!
//! It is an open-addressed table whose slots hold a part of the hash beside the place. So looking for
//! a new hash and removing an old one each touch about one cache line, and seldom the ring itself.

use crate::prefetch::prefetch;

const PLACE_BITS: u32 = 14;
/// The most places.
pub(super) const CAPACITY: usize = 1 << PLACE_BITS;
const SLOTS: usize = 2 * CAPACITY;

/// From the top: a bit that is always set, the low bits of a hash, and a place. An empty slot is 0.
type Slot = u32;

#[inline(always)]
fn slot(hash: u64, place: usize) -> Slot {
    1 << 31 | (hash as u32) << PLACE_BITS | place as u32
}

/// Where the search for a slot starts.
#[inline(always)]
fn home(slot: Slot) -> usize {
    (slot >> PLACE_BITS) as usize % SLOTS
}

/// Holds each place at most once. It takes no memory until it has one.
#[derive(Default)]
pub(super) struct Index(Option<Box<[Slot; SLOTS]>>);

impl Index {
    /// The place that was added with `hash` and that `has_it` confirms.
    #[inline(always)]
    pub fn find(&self, hash: u64, has_it: impl Fn(usize) -> bool) -> Option<usize> {
        let (slots, first) = (self.0.as_deref()?, slot(hash, 0));
        let mut at = home(first);
        while slots[at] != 0 {
            let place = (slots[at] ^ first) as usize;
            if place < CAPACITY && has_it(place) {
                return Some(place);
            }
            at = (at + 1) % SLOTS;
        }
        None
    }

    #[inline(always)]
    pub fn add(&mut self, hash: u64, place: usize) {
        let slots = self.0.get_or_insert_with(|| vec![0; SLOTS].try_into().expect("it has that length"));
        let new = slot(hash, place);
        let mut at = home(new);
        while slots[at] != 0 {
            at = (at + 1) % SLOTS;
        }
        slots[at] = new;
    }

    /// Removes a place that was added with `hash`.
    #[inline(always)]
    pub fn remove(&mut self, hash: u64, place: usize) {
        let (Some(slots), old) = (self.0.as_deref_mut(), slot(hash, place)) else { return };
        let mut gap = home(old);
        while slots[gap] != old {
            gap = (gap + 1) % SLOTS;
        }
        // A later slot whose search passes the gap moves into it.
        let mut at = (gap + 1) % SLOTS;
        while slots[at] != 0 {
            if at.wrapping_sub(home(slots[at])) % SLOTS >= at.wrapping_sub(gap) % SLOTS {
                (slots[gap], gap) = (slots[at], at);
            }
            at = (at + 1) % SLOTS;
        }
        slots[gap] = 0;
    }

    /// Starts loading where `hash` is.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        self.0.iter().for_each(|slots| prefetch(std::ptr::from_ref(&slots[home(slot(hash, 0))]).addr(), 1));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_finds_what_a_list_holds_among_hashes_that_crowd_around_its_ends(
            changes in prop::collection::vec((0..12usize, -4..4i64, 0..8i64), 1..100),
        ) {
            let (mut index, mut list) = (Index::default(), [None; 12]);
            let place_of = |item: usize| CAPACITY - 1 - item;
            for (item, low, high) in changes {
                let hash = (low + (high << 15)) as u64;
                match list[item].take() {
                    Some(old) => index.remove(old, place_of(item)),
                    None => index.add(*list[item].insert(hash), place_of(item)),
                }
                for (item, held) in list.iter().enumerate() {
                    let found = index.find(held.unwrap_or(hash), |place| place == place_of(item));
                    prop_assert_eq!(found, held.map(|_| place_of(item)));
                }
            }
        }
    }
}
