//! The native groups that read per-draw uniforms from one chunk.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use super::{GroupInner, Native, Request};
use crate::Result;
use crate::backend::RawBuffer;
use crate::device::gpu::Gpu;

/// Leases of a chunk for which a native group can go unused before it is destroyed.
const IDLE_LEASES: u64 = 64;

/// A uniform binding that a pass supplies, and the bytes that it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fed {
    pub binding: u32,
    pub len: u32,
}

struct Entry {
    /// The bind group with the other resources, or 0. Ids are never reused, so an entry whose
    /// group is gone is never found again.
    group: u64,
    fed: SmallVec<[Fed; 2]>,
    last_used: u64,
    /// Boxed, so that a pass can refer to it while the table grows.
    native: Box<Native>,
}

#[derive(Default)]
pub(crate) struct ChunkGroups {
    table: HashTable<Entry>,
    hasher: DefaultHashBuilder,
    leases: u64,
}

impl ChunkGroups {
    /// The native group for `group` and `fed`, which stays where it is until the lease ends.
    pub fn native(
        &mut self,
        chunk: RawBuffer,
        request: &Request,
        group: Option<&GroupInner>,
        fed: &[Fed],
    ) -> Result<&Native> {
        let key = (group.map_or(0, |group| group.id), request.signature.id);
        let key_of = |entry: &Entry| (entry.group, entry.native.signature);
        let found = self.table.entry(
            self.hasher.hash_one(key),
            |entry| key_of(entry) == key && *entry.fed == *fed,
            |entry| self.hasher.hash_one(key_of(entry)),
        );
        let entry = match found {
            hashbrown::hash_table::Entry::Occupied(entry) => entry.into_mut(),
            hashbrown::hash_table::Entry::Vacant(place) => {
                let (label, members) = group.map_or(("", &[][..]), |group| (&group.label, &group.members));
                let native = Box::new(request.create(label, members, Some((chunk, fed)))?);
                place.insert(Entry { group: key.0, fed: fed.into(), last_used: 0, native }).into_mut()
            }
        };
        entry.last_used = self.leases;
        Ok(&entry.native)
    }

    /// Notes the end of a lease, and now and then destroys the groups that have gone unused.
    ///
    /// # Safety
    /// `gpu` made the groups, and no work uses them.
    pub unsafe fn age(&mut self, gpu: &Gpu) {
        self.leases += 1;
        if self.leases.is_multiple_of(IDLE_LEASES) {
            for entry in self.table.extract_if(|entry| self.leases - entry.last_used > IDLE_LEASES) {
                // SAFETY: the caller's promise, and the entry is gone from the table.
                unsafe { gpu.destroy(entry.native.raw) };
            }
        }
    }

    /// # Safety
    /// As for [`ChunkGroups::age`].
    pub unsafe fn destroy_all(&mut self, gpu: &Gpu) {
        for entry in self.table.drain() {
            // SAFETY: the caller's promise, and the entry is gone from the table.
            unsafe { gpu.destroy(entry.native.raw) };
        }
    }
}
