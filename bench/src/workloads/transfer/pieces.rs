//! How the hand-written contenders cut a frame into pieces, and spread them over threads.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::Work;

// These sizes and threads did best on the H100.
/// The bytes in a piece of a batch, and the least in one of a large texture.
pub const PIECE: usize = 2 << 20;
const LARGEST_PIECE: usize = 8 << 20;
/// The bytes of a piece that one thread copies at a time.
const SLICE: usize = 128 << 10;
/// The bytes in a frame from which it is faster to read it past the CPU's caches.
pub const UNCACHED_FROM: usize = 16 << 20;
const THREADS: usize = 8;

/// Rows that follow each other in the frame's slice, and go through one staging buffer in one submission.
#[derive(Clone)]
pub struct Piece {
    pub host: Range<usize>,
    pub rows: usize,
    pub bands: Vec<Band>,
}

/// The rows of a piece that lie in one layer.
#[derive(Clone)]
pub struct Band {
    pub texture: usize,
    pub layer: u32,
    pub top: u32,
    pub height: u32,
    /// How many of the piece's rows come before it.
    pub first_row: usize,
}

fn best_piece(work: Work) -> usize {
    if work.textures > 1 { PIECE } else { (work.texture_bytes() / 4).clamp(PIECE, LARGEST_PIECE).next_power_of_two() }
}

pub fn cut(work: Work, most: usize) -> Vec<Piece> {
    let (height, row_bytes) = (work.height as usize, work.row_bytes());
    let (all, each) = (height * (work.layers * work.textures) as usize, most / row_bytes);
    let piece = |start: usize| {
        let end = all.min(start.saturating_add(each));
        let band = |image: usize| {
            let rows = start.max(image * height)..end.min((image + 1) * height);
            Band {
                texture: image / work.layers as usize,
                layer: image as u32 % work.layers,
                top: (rows.start % height) as u32,
                height: rows.len() as u32,
                first_row: rows.start - start,
            }
        };
        let bands = (start / height..end.div_ceil(height)).map(band).collect();
        Piece { host: start * row_bytes..end * row_bytes, rows: end - start, bands }
    };
    (0..all).step_by(each).map(piece).collect()
}

pub struct Threads(rayon::ThreadPool);

impl Threads {
    pub fn new() -> Result<Self> {
        Ok(Self(rayon::ThreadPoolBuilder::new().num_threads(THREADS - 1).build()?))
    }

    /// Does the jobs in order, on a thread for each of the `pieces` that they make up. This is one of them.
    pub fn run<T: Send>(
        &self,
        pieces: usize,
        items: impl Iterator<Item = T> + Send,
        job: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let (helpers, items, failure) = (pieces.clamp(1, THREADS) - 1, Mutex::new(items), Mutex::new(Ok(())));
        let (next, busy) = (|| items.lock().ok()?.next(), AtomicUsize::new(helpers + 1));
        let work = || {
            if let (Err(error), Ok(mut failure)) = (std::iter::from_fn(next).try_for_each(&job), failure.lock()) {
                *failure = Err(error);
            }
            busy.fetch_sub(1, Ordering::Release);
        };
        self.0.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| work()));
            work();
            // The end of the scope would sleep, and wake late.
            while busy.load(Ordering::Acquire) > 0 {
                std::thread::yield_now();
            }
        });
        failure.into_inner().map_err(|_| anyhow::anyhow!("a thread panicked"))?
    }
}

/// Moves a frame between its slice and the staging of its pieces. All threads work on one piece after another.
pub struct Mover {
    pub pieces: Vec<Piece>,
    /// A piece's number, and some of its rows.
    slices: Vec<(usize, Range<usize>)>,
    row_bytes: usize,
    threads: Threads,
}

impl Mover {
    pub fn new(work: Work) -> Result<Self> {
        let (pieces, row_bytes) = (cut(work, best_piece(work)), work.row_bytes());
        // A batch's pieces take long to record, so each has a thread to itself.
        let each = if work.textures > 1 { PIECE } else { SLICE }.div_ceil(row_bytes);
        let of =
            |(index, rows): (usize, usize)| (0..rows).step_by(each).map(move |top| (index, top..rows.min(top + each)));
        let slices = pieces.iter().map(|piece| piece.rows).enumerate().flat_map(of).collect();
        Ok(Self { pieces, slices, row_bytes, threads: Threads::new()? })
    }

    /// Calls `copy` with a piece's number, some of its rows and their part of `frame`, and `after` with
    /// the number of each piece that is done.
    pub fn run<T: Send>(
        &self,
        mut frame: T,
        split: fn(T, usize) -> (T, T),
        copy: impl Fn(usize, Range<usize>, T) -> Result<()> + Sync,
        after: impl Fn(usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut jobs = Vec::with_capacity(self.slices.len());
        for (piece, rows) in &self.slices {
            let bytes;
            (bytes, frame) = split(frame, rows.len() * self.row_bytes);
            jobs.push((*piece, rows, bytes));
        }
        let missing: Vec<_> = self.pieces.iter().map(|piece| AtomicUsize::new(piece.rows)).collect();
        self.threads.run(self.pieces.len(), jobs.into_iter(), |(piece, rows, bytes)| {
            copy(piece, rows.clone(), bytes)?;
            if missing[piece].fetch_sub(rows.len(), Ordering::AcqRel) == rows.len() { after(piece) } else { Ok(()) }
        })
    }
}

/// Copies `len` bytes between each pair of places. With `uncached`, they go past the CPU's caches if they can.
///
/// # Safety
/// The places are that long, and nothing else uses those that are written.
pub unsafe fn copy_runs(runs: impl Iterator<Item = (*const u8, *mut u8)>, len: usize, uncached: bool) {
    #[cfg(target_arch = "x86_64")]
    if uncached && len >= 4096 {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128};
        // SAFETY: the caller's promise. The stores are aligned, and the fence comes before any other use.
        return unsafe {
            for (from, to) in runs {
                let head = to.addr().wrapping_neg() % 64;
                let tail = len - (len - head) % 64;
                to.copy_from_nonoverlapping(from, head);
                to.add(tail).copy_from_nonoverlapping(from.add(tail), len - tail);
                for line in (head..tail).step_by(64) {
                    _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(line + 4096).cast());
                    for at in [0, 16, 32, 48].map(|part| line + part) {
                        _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
                    }
                }
            }
            _mm_sfence();
        };
    }
    _ = uncached;
    // SAFETY: the caller's promise.
    runs.for_each(|(from, to)| unsafe { to.copy_from_nonoverlapping(from, len) });
}
