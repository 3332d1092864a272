//! The host's side of a transfer: copies between its bytes and staging, a band at a time.

use std::ops::Range;

use crate::{Footprint, Pitch};

/// The bytes that one thread copies at a time. All threads work on one piece, so that it is soon
/// ready for the GPU, and the last piece of a read is soon out of staging.
pub(crate) const BAND: u64 = 128 << 10;
/// From this many bytes on, a copy is worth waking other threads for.
pub(crate) const SHARED_FROM: u64 = 1 << 20;
/// From this many bytes on, a read would not stay in the CPU's caches for its user anyway.
const UNCACHED_FROM: u64 = 16 << 20;

/// The threads that share a copy of `bytes`. More would each leave lines of staging in a cache of
/// their own, which slows the GPU's next write to it by more than they save.
pub(crate) fn threads_for(bytes: u64) -> usize {
    bytes.div_ceil(2 * SHARED_FROM).max(2) as usize
}

/// How a copy writes its destination.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stores {
    Cached,
    /// Straight to memory, where the CPU can. No line is fetched only to be overwritten, and the GPU
    /// need not pull any out of a core's cache.
    Uncached,
}

impl Stores {
    pub fn for_read(bytes: u64) -> Self {
        if bytes >= UNCACHED_FROM { Self::Uncached } else { Self::Cached }
    }

    /// Copies `len` bytes from each first offset in `src` to each second one in `dst`.
    #[inline]
    fn copy(self, src: &[u8], dst: &mut [u8], len: usize, runs: impl Iterator<Item = (usize, usize)>) {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Uncached && len >= x86::LEAST_RUN {
            return x86::copy_uncached(src, dst, len, runs);
        }
        runs.for_each(|(from, to)| dst[to..to + len].copy_from_slice(&src[from..from + len]));
    }
}

/// Some or all of the bytes of a [`Cut`](super::cut::Cut).
#[derive(Clone)]
pub(crate) struct Band {
    /// Where its first byte lies among the host's bytes of the whole extent.
    pub host_offset: usize,
    /// Where it lies in its cut's staging.
    pub staged: Range<usize>,
    /// If it is texels: their rows, and the host's pitch.
    pub rows: Option<(Footprint, Pitch)>,
}

impl Band {
    /// Its bytes, with no padding.
    pub fn size(&self) -> usize {
        self.rows.map_or(self.staged.len(), |(rows, _)| rows.tight_bytes() as usize)
    }

    /// Copies its part of the host's bytes of the whole extent into its range of staging.
    #[inline]
    pub fn store(&self, whole: &[u8], staging: &mut [u8], stores: Stores) {
        self.copy(&whole[self.host_offset..], staging, stores, |rows, host| [host, rows.aligned()]);
    }

    /// Copies its range of staging into `out`, which has its size.
    pub fn load(&self, staging: &[u8], out: &mut [u8], stores: Stores) {
        self.copy(staging, out, stores, |rows, _| [rows.aligned(), rows.tight()]);
    }

    #[inline]
    fn copy(&self, src: &[u8], dst: &mut [u8], stores: Stores, pitches: impl Fn(Footprint, Pitch) -> [Pitch; 2]) {
        match self.rows {
            None => stores.copy(src, dst, self.staged.len(), [(0, 0)].into_iter()),
            Some((rows, host)) => {
                let (len, runs) = rows.runs(pitches(rows, host));
                stores.copy(src, dst, len, runs);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm_stream_si128};

    const LINE: usize = 64;
    /// A shorter run has too few whole lines between its ends.
    pub const LEAST_RUN: usize = 16 * LINE;
    /// The CPU's own prefetching stops at the end of each page.
    const AHEAD: usize = 4096;

    /// Orders the non-temporal stores before whatever follows, even after a panic.
    struct Fence;

    impl Drop for Fence {
        fn drop(&mut self) {
            // SAFETY: every x86-64 CPU has the instruction.
            unsafe { _mm_sfence() };
        }
    }

    /// The runs have at least [`LEAST_RUN`] bytes, and do not overlap in `dst`.
    pub fn copy_uncached(src: &[u8], dst: &mut [u8], len: usize, runs: impl Iterator<Item = (usize, usize)>) {
        let _fence = Fence;
        for (from, to) in runs {
            let (src, dst) = (&src[from..from + len], &mut dst[to..to + len]);
            let (head, dst) = dst.split_at_mut(dst.as_ptr().addr().wrapping_neg() % LINE);
            head.copy_from_slice(&src[..head.len()]);
            let ((lines, rest), (rooms, tail)) = (src[head.len()..].as_chunks::<LINE>(), dst.as_chunks_mut::<LINE>());
            tail.copy_from_slice(rest);
            for (line, room) in lines.iter().zip(rooms) {
                // SAFETY: a prefetch cannot fault. The room is aligned and as long as the line, and
                // nothing touches it again before the fence.
                unsafe {
                    _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().wrapping_add(AHEAD).cast());
                    for (index, part) in bytemuck::cast::<_, [__m128i; 4]>(*line).into_iter().enumerate() {
                        _mm_stream_si128(room.as_mut_ptr().cast::<__m128i>().add(index), part);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn uncached_stores_copy_each_run_and_nothing_else(len in 0..3000usize, from in 0..70usize, to in 0..70usize, gap in 0..70usize) {
            let src: Vec<u8> = (0..from + 2 * len).map(|at| (at % 251) as u8).collect();
            let mut dst = vec![255; to + 2 * len + gap + 70];
            Stores::Uncached.copy(&src, &mut dst, len, [(from, to), (from + len, to + len + gap)].into_iter());
            let expected = [&vec![255; to], &src[from..from + len], &vec![255; gap], &src[from + len..], &[255; 70]];
            prop_assert_eq!(dst, expected.concat());
        }
    }
}
