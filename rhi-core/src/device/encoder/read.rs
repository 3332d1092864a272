//! Reads back to the host, in order with an encoder's other commands.

use super::Encoder;
use crate::backend::BufferRows;
use crate::device::readback::{Extent, Part};
use crate::device::{BufferSlice, Readback, TextureRegion};
use crate::hazard::Role;
use crate::{BufferUsage, Result};

impl Encoder {
    /// Reads any bytes of a buffer as they are at this point. They arrive after the encoder is submitted.
    pub fn read_buffer<'a>(&mut self, slice: impl Into<BufferSlice<'a>>) -> Result<Readback> {
        let (slice, (device, recorder)) = (slice.into(), self.ready()?);
        let buffer = slice.check(device.gpu(), "read buffer", BufferUsage::empty())?;
        // Copies move whole words, which the buffer's padding allows at its end.
        let words = if slice.len() == 0 { 0..0 } else { slice.start / 4 * 4..slice.end.next_multiple_of(4) };
        let step = device.0.staging.piece_size();
        let mut parts = Vec::new();
        for from in words.clone().step_by(step as usize) {
            let (to, start) = (words.end.min(from + step), from.max(slice.start));
            let extent = Extent::Bytes { skip: (start - from) as usize, len: (to.min(slice.end) - start) as usize };
            parts.push(Part { landing: recorder.state.memory.landing(device, to - from)?, extent });
        }

        recorder.before_transfer(&[buffer.access(words.clone(), Role::Read)]);
        for (Part { landing, .. }, from) in parts.iter().zip(words.step_by(step as usize)) {
            // SAFETY: the range is whole words of the buffer, and the landing holds as many.
            unsafe { recorder.commands.copy_buffer(buffer.raw, from, landing.lease.raw, 0, landing.len) };
        }
        Ok(Readback { device: device.clone(), label: buffer.label.clone(), parts: Ok(parts) })
    }

    /// Reads texels as they are at this point. They arrive after the encoder is submitted.
    pub fn read_texture<'a>(&mut self, region: impl Into<TextureRegion<'a>>) -> Result<Readback> {
        const CALL: &str = "read texture";
        let (device, recorder) = self.ready()?;
        let texels = region.into().check(device.gpu(), CALL)?;
        let footprint = texels.readable_footprint(device.gpu(), CALL)?;
        let (aligned, step) = (footprint.aligned(), device.0.staging.piece_size());
        let mut parts = Vec::new();
        for (piece, _) in texels.pieces(footprint, step) {
            let len = piece.footprint.bytes_at(aligned).next_multiple_of(4);
            parts.push(Part {
                landing: recorder.state.memory.landing(device, len)?,
                extent: Extent::Rows(piece.footprint),
            });
        }

        recorder.before_transfer(&[texels.access(Role::Read)]);
        for (Part { landing, .. }, (piece, part)) in parts.iter().zip(texels.pieces(footprint, step)) {
            let (buffer, image_rows) = (landing.lease.raw, piece.footprint.rows());
            let rows = BufferRows { buffer, offset: 0, row_pitch: aligned.row_pitch, image_rows };
            // SAFETY: the piece is part of a checked region, and the landing holds its rows.
            unsafe { recorder.commands.copy_texture_to_buffer(&part.place(), &rows, part.size) };
        }
        Ok(Readback { device: device.clone(), label: texels.texture.label.clone(), parts: Ok(parts) })
    }
}
