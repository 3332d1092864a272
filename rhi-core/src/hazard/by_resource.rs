//! A list of accesses, in which those of one resource can be found.
//!
//! It is a chained hash table laid out for frames that repeat: entries lie in the order they came,
//! resources that were made together have neighbouring buckets, and clearing touches no memory.

use super::Access;

const FEWEST_BUCKETS: usize = 64;
/// No entry has this index.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    access: Access,
    /// The entry before it in its bucket.
    earlier: u32,
    bucket: u32,
}

#[derive(Clone, Default)]
pub(super) struct ByResource {
    entries: Vec<Entry>,
    /// The last entry of each bucket, or one from before a `clear`. Its length is 0 or a power of two.
    latest: Vec<u32>,
}

impl ByResource {
    /// Adds an access if its resource has none yet and there is room. Returns whether it did.
    #[inline(always)]
    pub fn push_first(&mut self, access: Access) -> bool {
        let (bucket, index) = (self.bucket(access.resource), self.entries.len());
        let earlier = self.head(bucket);
        let has_room = index < self.latest.len().min(self.entries.capacity());
        if !has_room || self.chain(earlier).any(|(_, known)| known.resource == access.resource) {
            return false;
        }
        self.latest[bucket as usize] = index as u32;
        self.entries.push(Entry { access, earlier, bucket });
        true
    }

    pub fn push(&mut self, access: Access) {
        if self.entries.len() >= self.latest.len() {
            self.grow();
        }
        let bucket = self.bucket(access.resource);
        let earlier = self.head(bucket);
        self.latest[bucket as usize] = self.entries.len() as u32;
        self.entries.push(Entry { access, earlier, bucket });
    }

    #[cold]
    fn grow(&mut self) {
        self.latest = vec![NONE; FEWEST_BUCKETS.max(self.latest.len() * 2)];
        for entry in std::mem::replace(&mut self.entries, Vec::with_capacity(self.latest.len())) {
            self.push(entry.access);
        }
    }

    /// Runs of ids that are as long as the table are scattered, so that no stride makes them all collide.
    #[inline(always)]
    fn bucket(&self, resource: u64) -> u32 {
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let run = resource & (self.latest.len() as u64).wrapping_neg();
        let place = resource.wrapping_add(run.wrapping_mul(GOLDEN) >> 40);
        (place as usize & self.latest.len().wrapping_sub(1)) as u32
    }

    /// An index left from before a `clear` is past the end, or names an entry of another bucket.
    #[inline(always)]
    fn head(&self, bucket: u32) -> u32 {
        let index = self.latest.get(bucket as usize).copied().unwrap_or(NONE);
        if self.entries.get(index as usize).is_some_and(|entry| entry.bucket == bucket) { index } else { NONE }
    }

    #[inline(always)]
    fn chain(&self, mut next: u32) -> impl Iterator<Item = (usize, &Access)> {
        std::iter::from_fn(move || {
            let entry = self.entries.get(next as usize)?;
            Some((std::mem::replace(&mut next, entry.earlier) as usize, &entry.access))
        })
    }

    /// The accesses of one resource with their indices, the latest first.
    pub fn of(&self, resource: u64) -> impl Iterator<Item = (usize, &Access)> {
        self.chain(self.head(self.bucket(resource))).filter(move |(_, access)| access.resource == resource)
    }

    /// Makes the access at `index` also cover the span of `other`.
    pub fn widen(&mut self, index: usize, other: &Access) {
        let span = &mut self.entries[index].access.span;
        *span = span.hull(&other.span);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Access> + Clone {
        self.entries.iter().map(|entry| entry.access)
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::{Role, Span};
    use super::*;

    proptest! {
        #[test]
        fn it_finds_what_a_search_of_the_list_finds(rounds in prop::collection::vec(prop::collection::vec(0..400u64, 0..200), 1..5)) {
            let mut table = ByResource::default();
            for resources in rounds {
                table.clear();
                for (index, &resource) in resources.iter().enumerate() {
                    let found: Vec<usize> = table.of(resource).map(|(index, _)| index).collect();
                    let searched: Vec<usize> = (0..index).rev().filter(|&at| resources[at] == resource).collect();
                    prop_assert_eq!(&found, &searched);
                    let access = Access::texture(resource, Span::bytes(0..1), Role::Read);
                    if table.push_first(access) {
                        prop_assert!(searched.is_empty());
                    } else {
                        table.push(access);
                    }
                }
            }
        }
    }
}
