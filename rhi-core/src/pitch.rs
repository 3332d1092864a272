//! The arithmetic of rows of texels in linear memory.

use crate::error::{Subject, error, require};
use crate::{Aspect, Format, Result};

/// What the row pitch of a GPU copy between a buffer and a texture is a multiple of.
pub const ROW_ALIGNMENT: u32 = 256;

/// The bytes of a box of texels: images, made of rows of blocks.
///
/// ```
/// use rhi_core::{Aspect, Footprint, Format};
///
/// let footprint = Footprint::new(Format::Rgba8Unorm, Aspect::All, [65, 3, 1])?;
/// assert_eq!(footprint.tight_bytes(), 780);
/// assert_eq!(footprint.aligned().row_pitch, 512);
/// # Ok::<(), rhi_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    row_bytes: u32,
    rows: u32,
    images: u32,
}

/// Where the rows of a box of texels lie in a slice or buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pitch {
    /// Bytes from the start of one row of blocks to the start of the next.
    pub row_pitch: u32,
    /// Rows of blocks from one layer or slice to the next. By default, those of the box.
    pub image_rows: Option<u32>,
}

impl Pitch {
    /// Rows that start `row_pitch` bytes apart.
    pub fn new(row_pitch: u32) -> Self {
        Self { row_pitch, image_rows: None }
    }

    /// Layers or slices that start `rows` rows apart.
    pub fn image_rows(self, rows: u32) -> Self {
        Self { image_rows: Some(rows), ..self }
    }
}

/// Whole images, or some rows of one, out of a [`Footprint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub first_image: u32,
    pub first_row: u32,
    pub footprint: Footprint,
}

impl Footprint {
    /// The footprint of `size` texels. Part of a compressed block counts as the whole block.
    pub fn new(format: Format, aspect: Aspect, size: [u32; 3]) -> Result<Self> {
        Self::of(Subject("footprint", ""), format, aspect, size)
    }

    pub(crate) fn of(subject: Subject, format: Format, aspect: Aspect, size: [u32; 3]) -> Result<Self> {
        let block_bytes = format.copy_bytes(aspect).ok_or_else(|| {
            error!(InvalidCopy, subject, "aspect {aspect:?} of {format:?} has no defined bytes.";
                "Choose one aspect that the format has. For depth, use Depth16Unorm or a 32-bit format.")
        })?;
        let [block_width, block_height] = format.block_size();
        let row_bytes = u64::from(size[0].div_ceil(block_width)) * u64::from(block_bytes);
        let (rows, images) = (size[1].div_ceil(block_height), size[2]);
        let padded = u128::from(row_bytes.next_multiple_of(ROW_ALIGNMENT.into()));
        require!(padded < 1 << 31 && padded * u128::from(rows) * u128::from(images) < 1 << 63,
            InvalidSize, subject, "the bytes of {size:?} {format:?} texels overflow."; "Use a smaller size.");
        Ok(Self { row_bytes: row_bytes as u32, rows, images })
    }

    /// Bytes in one row of blocks.
    pub fn row_bytes(&self) -> u32 {
        self.row_bytes
    }

    /// Rows of blocks in one image.
    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// Layers or slices.
    pub fn images(&self) -> u32 {
        self.images
    }

    /// Its size with no padding.
    pub fn tight_bytes(&self) -> u64 {
        u64::from(self.row_bytes) * u64::from(self.rows) * u64::from(self.images)
    }

    /// The pitch with no padding.
    pub fn tight(&self) -> Pitch {
        Pitch::new(self.row_bytes)
    }

    /// The least pitch that GPU copies accept.
    pub fn aligned(&self) -> Pitch {
        Pitch::new(self.row_bytes.next_multiple_of(ROW_ALIGNMENT))
    }

    /// Bytes from the start of its first row to the end of its last, at `pitch`. It saturates.
    pub fn bytes_at(&self, pitch: Pitch) -> u64 {
        if self.tight_bytes() == 0 {
            return 0;
        }
        // The last row is not padded, so a tightly cropped slice is long enough.
        self.row_start(pitch, self.images - 1, self.rows - 1).saturating_add(self.row_bytes.into())
    }

    pub(crate) fn row_start(&self, pitch: Pitch, image: u32, row: u32) -> u64 {
        let rows_before = u64::from(pitch.image_rows.unwrap_or(self.rows)) * u64::from(image) + u64::from(row);
        rows_before.saturating_mul(pitch.row_pitch.into())
    }

    /// Checks that rows at `pitch` do not overlap, and fit in `available` bytes.
    pub(crate) fn check_fits(&self, subject: Subject, pitch: Pitch, available: u64) -> Result<()> {
        let Self { row_bytes, rows, images } = *self;
        let row_pitch = pitch.row_pitch;
        require!(row_pitch >= row_bytes && row_pitch < 1 << 31,
            Pitch, subject, "a row has {row_bytes} bytes, but the row pitch is {row_pitch}.";
            "Give the bytes from the start of one row to the start of the next, below 2 GiB.");
        let image_rows = pitch.image_rows.unwrap_or(rows);
        require!(image_rows >= rows, Pitch, subject, "an image has {rows} rows, but `image_rows` is {image_rows}.";
            "Give the rows from the start of one image to the start of the next.");
        let needed = self.bytes_at(pitch);
        require!(needed <= available, DataSize, subject,
            "{images} x {rows} rows of {row_bytes} bytes at a pitch of {row_pitch} take {needed} bytes, but {available} were given.";
            "Give more bytes, or a smaller region.");
        Ok(())
    }

    /// Cuts it into pieces of about `most` aligned bytes, and at least `least_rows` rows.
    pub(crate) fn pieces(self, most: u64, least_rows: u32) -> impl Iterator<Item = Piece> {
        let fitting = most / u64::from(self.aligned().row_pitch.max(1));
        let fitting = u32::try_from(fitting).unwrap_or(u32::MAX).max(least_rows).max(1);
        let images_each = (fitting / self.rows.max(1)).max(1);
        let images = if self.row_bytes == 0 { 0 } else { self.images };
        (0..images).step_by(images_each as usize).flat_map(move |first_image| {
            (0..self.rows).step_by(fitting as usize).map(move |first_row| {
                let (rows, images) = (fitting.min(self.rows - first_row), images_each.min(images - first_image));
                Piece { first_image, first_row, footprint: Self { rows, images, ..self } }
            })
        })
    }

    /// What a copy of its rows from one pitch to another comes to: the length of a run, and where
    /// each starts at the two pitches.
    #[inline]
    pub(crate) fn runs(self, [from, to]: [Pitch; 2]) -> (usize, impl Iterator<Item = (usize, usize)>) {
        let contiguous = from.row_pitch == self.row_bytes && to.row_pitch == self.row_bytes;
        let (runs, rows_each) = if contiguous { (1, self.rows) } else { (self.rows, 1) };
        let starts = (0..self.images).flat_map(move |image| {
            (0..runs)
                .map(move |row| (self.row_start(from, image, row) as usize, self.row_start(to, image, row) as usize))
        });
        (self.row_bytes as usize * rows_each as usize, starts)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_last_row_needs_no_padding() {
        let footprint = Footprint::new(Format::Rgba8Unorm, Aspect::All, [3, 2, 1]).unwrap();
        assert_eq!(footprint.bytes_at(Pitch::new(20)), 32);
    }

    proptest! {
        #[test]
        fn pieces_cover_each_row_once_and_in_order(
            size in [1..300u32, 1..40u32, 1..6u32], most in 1..40_000u64,
        ) {
            let whole = Footprint::new(Format::Rgba8Unorm, Aspect::All, size).unwrap();
            let mut covered = Vec::new();
            for Piece { first_image, first_row, footprint } in whole.pieces(most, 1) {
                for image in 0..footprint.images {
                    covered.extend((0..footprint.rows).map(|row| (first_image + image) * size[1] + first_row + row));
                }
            }
            prop_assert_eq!(covered, (0..size[1] * size[2]).collect::<Vec<_>>());
        }
    }
}
