//! Cuts a transfer between the host and a buffer or texture into pieces, each of which is one GPU
//! copy through staging.

use std::ops::Range;

use smallvec::SmallVec;

use super::band::{BAND, Band};
use super::buffer::BufferInner;
use super::region::Texels;
use crate::backend::{BufferRows, CopyInfo, RawBuffer, TexturePlace};
use crate::hazard::{Access, Role};
use crate::pitch::Piece;
use crate::{Footprint, Pitch};

/// The checked part of a resource that a transfer covers.
#[derive(Clone)]
pub(crate) enum Extent<'a> {
    Bytes(&'a BufferInner, Range<u64>),
    /// With the pitch of the host's rows.
    Texels(Texels<'a>, Footprint, Pitch),
}

pub(crate) type Cuts = SmallVec<[Cut; 1]>;

impl<'a> Extent<'a> {
    /// Texels whose rows are tight on the host.
    pub fn tight(texels: Texels<'a>, footprint: Footprint) -> Self {
        Self::Texels(texels, footprint, footprint.tight())
    }

    /// Its bytes, with no padding.
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(_, range) => range.end - range.start,
            Self::Texels(_, footprint, _) => footprint.tight_bytes(),
        }
    }

    /// Its bytes, with rows padded as they are in staging.
    pub fn padded_size(&self) -> u64 {
        match self {
            Self::Bytes(..) => self.size(),
            Self::Texels(_, footprint, _) => footprint.bytes_at(footprint.aligned()),
        }
    }

    #[inline]
    pub fn written(&self) -> Access {
        match self {
            Self::Bytes(buffer, range) => buffer.access(range.clone(), Role::CopyDestination),
            Self::Texels(texels, ..) => texels.access(Role::CopyDestination),
        }
    }

    pub fn read(&self) -> Access {
        match self {
            // Reads move whole words, which the buffer's padding allows at its end.
            Self::Bytes(buffer, range) => buffer.access(range.start / 4 * 4..range.end.next_multiple_of(4), Role::Read),
            Self::Texels(texels, ..) => texels.access(Role::Read),
        }
    }

    /// Its pieces in order, each of about `most` bytes of staging. `most` is a multiple of 4.
    #[inline]
    pub fn cuts(&self, most: u64) -> Cuts {
        match *self {
            _ if self.size() == 0 => Cuts::new(),
            Self::Bytes(buffer, Range { start, end }) => {
                let (mut cuts, mut from) = (Cuts::new(), start);
                while from < end {
                    let to = end.min(from / 4 * 4 + most);
                    let place = Place::Bytes { buffer: buffer.raw, offset: from, len: (to - from) as usize };
                    cuts.push(Cut { host_offset: (from - start) as usize, place });
                    from = to;
                }
                cuts
            }
            Self::Texels(texels, whole, pitch) => {
                let pitch = pitch.image_rows(pitch.image_rows.unwrap_or(whole.rows()));
                let cuts = texels.pieces(whole, most).map(|(piece, part)| Cut {
                    host_offset: whole.row_start(pitch, piece.first_image, piece.first_row) as usize,
                    place: Place::Texels { corner: part.place(), size: part.size, footprint: piece.footprint, pitch },
                });
                cuts.collect()
            }
        }
    }
}

/// One piece of an [`Extent`]. It is not empty, and does not keep its resource alive.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    /// Where its first byte lies among the host's bytes of the whole extent.
    host_offset: usize,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    /// In staging they start as far into a word as they do in the buffer.
    Bytes { buffer: RawBuffer, offset: u64, len: usize },
    /// In staging they have the footprint's aligned pitch.
    Texels { corner: TexturePlace, size: [u32; 3], footprint: Footprint, pitch: Pitch },
}

impl Cut {
    /// Its bytes, with no padding.
    pub fn size(&self) -> usize {
        match self.place {
            Place::Bytes { len, .. } => len,
            Place::Texels { footprint, .. } => footprint.tight_bytes() as usize,
        }
    }

    /// The staging that it takes: whole words.
    #[inline]
    pub fn staged_size(&self) -> usize {
        match self.place {
            Place::Bytes { offset, len, .. } => (offset % 4) as usize + len,
            Place::Texels { footprint, .. } => footprint.bytes_at(footprint.aligned()) as usize,
        }
        .next_multiple_of(4)
    }

    /// What its offset in staging is a multiple of.
    #[inline]
    pub fn alignment(&self) -> usize {
        match self.place {
            Place::Bytes { .. } => 16,
            // What Direct3D 12 wants of a texture's place in a buffer. It suits every block size too.
            Place::Texels { .. } => 512,
        }
    }

    /// Where its bytes lie in its staging: all at once for a buffer, and row by row for a texture.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (start, len, step, count) = match self.place {
            Place::Bytes { offset, len, .. } => ((offset % 4) as usize, len, 0, 1),
            Place::Texels { footprint: rows, .. } => {
                (0, rows.row_bytes() as usize, rows.aligned().row_pitch as usize, rows.rows() * rows.images())
            }
        };
        (0..count as usize).map(move |run| start + run * step..start + run * step + len)
    }

    /// All of it, for one thread to copy.
    #[inline]
    pub fn whole(&self) -> Band {
        let (start, len, rows) = match self.place {
            Place::Bytes { offset, len, .. } => ((offset % 4) as usize, len, None),
            Place::Texels { footprint, pitch, .. } => {
                (0, footprint.bytes_at(footprint.aligned()) as usize, Some((footprint, pitch)))
            }
        };
        Band { host_offset: self.host_offset, staged: start..start + len, rows }
    }

    /// Its bands in order, for several threads to copy.
    pub fn bands(&self) -> Vec<Band> {
        let Band { host_offset, staged, rows } = self.whole();
        let Some((all, pitch)) = rows else {
            let band = |start: usize| Band {
                host_offset: host_offset + start - staged.start,
                staged: start..staged.end.min(start + BAND as usize),
                rows,
            };
            return staged.clone().step_by(BAND as usize).map(band).collect();
        };
        let band = |Piece { first_image, first_row, footprint }| {
            let start = all.row_start(all.aligned(), first_image, first_row) as usize;
            Band {
                host_offset: host_offset + all.row_start(pitch, first_image, first_row) as usize,
                staged: start..start + footprint.bytes_at(footprint.aligned()) as usize,
                rows: Some((footprint, pitch)),
            }
        };
        all.pieces(BAND, 1).map(band).collect()
    }

    /// The copy that writes it from its staging, which starts at byte `start` of `staging`.
    #[inline]
    pub fn upload(&self, staging: RawBuffer, start: u64) -> CopyInfo {
        match self.place {
            Place::Bytes { buffer, offset, len } => CopyInfo::Buffer {
                src: staging,
                src_offset: start + offset % 4,
                dst: buffer,
                dst_offset: offset,
                size: len as u64,
            },
            Place::Texels { corner, size, footprint, .. } => {
                CopyInfo::BufferToTexture { src: staged_rows(staging, start, footprint), dst: corner, size }
            }
        }
    }

    /// The copy that reads it into its staging, which starts at byte `start` of `staging`.
    pub fn download(&self, staging: RawBuffer, start: u64) -> CopyInfo {
        match self.place {
            Place::Bytes { buffer, offset, .. } => CopyInfo::Buffer {
                src: buffer,
                src_offset: offset / 4 * 4,
                dst: staging,
                dst_offset: start,
                size: self.staged_size() as u64,
            },
            Place::Texels { corner, size, footprint, .. } => {
                CopyInfo::TextureToBuffer { src: corner, dst: staged_rows(staging, start, footprint), size }
            }
        }
    }
}

/// The rows of `footprint` at its aligned pitch.
pub(crate) fn staged_rows(buffer: RawBuffer, offset: u64, footprint: Footprint) -> BufferRows {
    BufferRows { buffer, offset, row_pitch: footprint.aligned().row_pitch, image_rows: footprint.rows() }
}

/// Gives each of the cuts or bands, in order, its part of the tight bytes of their extent.
pub(crate) fn split<T>(cuts: impl Iterator<Item = (T, usize)>, mut out: &mut [u8]) -> Vec<(T, &mut [u8])> {
    cuts.map(|(cut, size)| (cut, out.split_off_mut(..size).expect("the cuts add up to the extent"))).collect()
}
