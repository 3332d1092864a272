//! How the hand-written contenders cut a frame into pieces, and spread them over threads.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::Work;

/// The bytes in a piece, and the threads, that did best on the H100.
pub const PIECE: usize = 2 << 20;
const THREADS: usize = 8;

/// Rows that follow each other in the frame's slice, and go through one staging buffer in one submission.
pub struct Piece {
    pub host: Range<usize>,
    pub rows: usize,
    pub bands: Vec<Band>,
}

/// The rows of a piece that lie in one layer.
pub struct Band {
    pub texture: usize,
    pub layer: u32,
    pub top: u32,
    pub height: u32,
    /// How many of the piece's rows come before it.
    pub first_row: usize,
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
        Ok(Self(rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()?))
    }

    /// Does the jobs in order. A single one stays on this thread.
    pub fn run<T: Send>(
        &self,
        mut items: impl ExactSizeIterator<Item = T> + Send,
        job: impl Fn(T) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        if items.len() == 1 { items.try_for_each(job) } else { self.0.install(|| items.par_bridge().try_for_each(job)) }
    }
}
