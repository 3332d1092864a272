//! A map from resource ids that is kind to the CPU's caches.

use std::hash::{BuildHasherDefault, Hasher};

/// Resources that are made together are mostly used together, so neighbouring ids get neighbouring
/// places. Runs of 64 are scattered, so that no stride of ids makes them all collide.
pub(super) type ByResource<T> = hashbrown::HashMap<u64, T, BuildHasherDefault<IdHasher>>;

#[derive(Default)]
pub(super) struct IdHasher(u64);

impl Hasher for IdHasher {
    #[inline]
    fn write_u64(&mut self, id: u64) {
        self.0 = id;
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("an id is a u64");
    }

    #[inline]
    fn finish(&self) -> u64 {
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        // The table takes a place from the low bits, and tells neighbours apart by the top seven.
        let place = ((self.0 / 64).wrapping_mul(GOLDEN) >> 32) + self.0 % 64;
        place | self.0.wrapping_mul(GOLDEN) & !(u64::MAX >> 7)
    }
}
