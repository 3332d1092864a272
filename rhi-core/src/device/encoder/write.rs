//! Writes from the host, in order with an encoder's other commands.

use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::memory::Staged;
use super::{Encoder, Recorder};
use crate::backend::BufferRows;
use crate::device::buffer::BufferInner;
use crate::device::region::Texels;
use crate::device::setup::MOST_BATCHED;
use crate::device::{Buffer, Device, TextureRegion, parallel};
use crate::hazard::Role;
use crate::{BufferUsage, Footprint, Pitch, Result};

/// What Direct3D 12 wants of a texture's place in a buffer. It suits every block size too.
const TEXTURE_PLACEMENT: usize = 512;

impl Encoder {
    /// Writes `data` at any byte `offset`. Commands before this one see the old bytes.
    #[inline]
    pub fn write_buffer<T: NoUninit>(&mut self, buffer: &Buffer, offset: u64, data: &[T]) -> Result<()> {
        self.write_bytes(buffer, offset, bytemuck::cast_slice(data))
    }

    /// Writes tightly packed rows, from the top and layer after layer, that fill `region` exactly.
    pub fn write_texture<'a, T: NoUninit>(&mut self, region: impl Into<TextureRegion<'a>>, data: &[T]) -> Result<()> {
        self.write_rows(region.into(), bytemuck::cast_slice(data), None)
    }

    /// Writes rows that lie at any `pitch`. The last row needs no padding.
    pub fn write_texture_strided<'a, T: NoUninit>(
        &mut self,
        region: impl Into<TextureRegion<'a>>,
        data: &[T],
        pitch: Pitch,
    ) -> Result<()> {
        self.write_rows(region.into(), bytemuck::cast_slice(data), Some(pitch))
    }

    fn write_bytes(&mut self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result<()> {
        let (device, recorder) = self.ready()?;
        let range = buffer.slice(offset..offset.saturating_add(data.len() as u64));
        let buffer = range.check(device.gpu(), "write buffer", BufferUsage::empty())?;
        recorder.write_buffer(device, buffer, offset, data)
    }

    fn write_rows(&mut self, region: TextureRegion, data: &[u8], pitch: Option<Pitch>) -> Result<()> {
        const CALL: &str = "write texture";
        let (device, recorder) = self.ready()?;
        let texels = region.check(device.gpu(), CALL)?;
        let (footprint, pitch) = texels.check_write(CALL, data, pitch)?;
        recorder.write_texture(device, &texels, footprint, data, pitch)
    }
}

/// Fills reserved staging, on several threads if there are `bytes` enough to be worth it.
fn fill<T: Send>(pieces: &mut [(Staged, T)], bytes: u64, copy: impl Fn(&T, &mut [u8]) + Send + Sync) -> Result<()> {
    let job = |(staged, piece): &mut (Staged, T)| {
        // SAFETY: the caller holds the encoder, which is recording.
        copy(piece, unsafe { staged.bytes() });
        Ok(())
    };
    // The batch of new resources is recorded under a lock, which no pool thread may wait for.
    if bytes <= MOST_BATCHED as u64 || pieces.len() == 1 {
        return pieces.iter_mut().try_for_each(job);
    }
    parallel::for_each(pieces.iter_mut().collect(), job)
}

// These take checked arguments, on a list that is recording outside any pass. Each reserves all of
// its staging before it records, so a write happens whole or not at all.
impl Recorder {
    #[inline]
    pub fn write_buffer(&mut self, device: &Device, buffer: &BufferInner, offset: u64, data: &[u8]) -> Result<()> {
        let len = data.len() as u64;
        let inline = (offset | len).is_multiple_of(4) && len <= device.gpu().properties.max_inline_write.into();
        if len == 0 {
            Ok(())
        } else if inline {
            self.before_transfer(&[buffer.access(offset..offset + len, Role::CopyDestination)]);
            // SAFETY: the range is aligned, short enough and within the buffer.
            unsafe { self.commands.update_buffer(buffer.raw, offset, data) };
            Ok(())
        } else {
            self.stage_buffer(device, buffer, offset, data)
        }
    }

    fn stage_buffer(&mut self, device: &Device, buffer: &BufferInner, offset: u64, data: &[u8]) -> Result<()> {
        // Staging starts as far into a word as the destination does.
        let skew = (offset % 4) as usize;
        let step = device.0.staging.piece_size() as usize - skew.next_multiple_of(4);
        let mut pieces = SmallVec::<[_; 1]>::new();
        for piece in data.chunks(step) {
            pieces.push((self.state.memory.stage(device, skew + piece.len(), 16)?, piece));
        }
        fill(&mut pieces, data.len() as u64, |piece, staging| staging[skew..].copy_from_slice(piece))?;

        self.before_transfer(&[buffer.access(offset..offset + data.len() as u64, Role::CopyDestination)]);
        for ((staged, piece), to) in pieces.iter().zip((offset..).step_by(step)) {
            let from = staged.offset + skew as u64;
            // SAFETY: both ranges lie in their buffers, and start equally far into a word.
            unsafe { self.commands.copy_buffer(staged.buffer, from, buffer.raw, to, piece.len() as u64) };
        }
        Ok(())
    }

    pub fn write_texture(
        &mut self,
        device: &Device,
        texels: &Texels,
        footprint: Footprint,
        data: &[u8],
        pitch: Pitch,
    ) -> Result<()> {
        if texels.is_empty() {
            return Ok(());
        }
        let (aligned, pitch) = (footprint.aligned(), pitch.image_rows(pitch.image_rows.unwrap_or(footprint.rows())));
        let mut pieces = SmallVec::<[_; 1]>::new();
        for (piece, part) in texels.pieces(footprint, device.0.staging.piece_size()) {
            let len = piece.footprint.bytes_at(aligned) as usize;
            pieces.push((self.state.memory.stage(device, len, TEXTURE_PLACEMENT)?, (piece, part)));
        }
        fill(&mut pieces, footprint.tight_bytes(), |(piece, _), staging| {
            let rows = &data[footprint.row_start(pitch, piece.first_image, piece.first_row) as usize..];
            piece.footprint.copy_rows(rows, pitch, staging, aligned);
        })?;

        self.before_transfer(&[texels.access(Role::CopyDestination)]);
        for (Staged { buffer, offset, .. }, (piece, part)) in pieces {
            let rows = BufferRows { buffer, offset, row_pitch: aligned.row_pitch, image_rows: piece.footprint.rows() };
            // SAFETY: the piece is part of a checked region, and its rows fill the staged bytes.
            unsafe { self.commands.copy_buffer_to_texture(&rows, &part.place(), part.size) };
        }
        Ok(())
    }
}
