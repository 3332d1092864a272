//! Writes that are submissions of their own, so that large ones pass through staging in pieces.

use bytemuck::NoUninit;

use super::{Buffer, Device, Submission, TextureRegion, parallel};
use crate::{BufferUsage, Pitch, Result};

impl Device {
    /// Submits a write of any size, at any offset.
    ///
    /// Like any submission, it runs before the commands of encoders that are submitted later, even
    /// those recorded already. To order a write among commands, use
    /// [`Encoder::write_buffer`](crate::Encoder::write_buffer).
    pub fn submit_write_buffer<T: NoUninit>(&self, buffer: &Buffer, offset: u64, data: &[T]) -> Result<Submission> {
        self.stream_buffer(buffer, offset, bytemuck::cast_slice(data))
    }

    /// Submits a write of tightly packed rows, as [`Device::submit_write_buffer`] does.
    pub fn submit_write_texture<'a, T: NoUninit>(
        &self,
        region: impl Into<TextureRegion<'a>>,
        data: &[T],
    ) -> Result<Submission> {
        self.stream_texture(region.into(), bytemuck::cast_slice(data), None)
    }

    /// Submits a write of rows that lie at `pitch`, as [`Device::submit_write_buffer`] does.
    pub fn submit_write_texture_strided<'a, T: NoUninit>(
        &self,
        region: impl Into<TextureRegion<'a>>,
        data: &[T],
        pitch: Pitch,
    ) -> Result<Submission> {
        self.stream_texture(region.into(), bytemuck::cast_slice(data), Some(pitch))
    }

    fn stream_buffer(&self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result<Submission> {
        let range = buffer.slice(offset..offset.saturating_add(data.len() as u64));
        range.check(self.gpu(), "write buffer", BufferUsage::empty())?;
        let piece = self.0.staging.piece_size();
        parallel::for_each(data.chunks(piece as usize).zip(0..).collect(), |(data, index)| {
            let mut encoder = self.labelled_encoder("upload");
            encoder.write_buffer(buffer, offset + index * piece, data)?;
            self.submit(encoder).map(drop)
        })?;
        self.flush()
    }

    fn stream_texture(&self, region: TextureRegion, data: &[u8], pitch: Option<Pitch>) -> Result<Submission> {
        const CALL: &str = "write texture";
        let texels = region.check(self.gpu(), CALL)?;
        let (footprint, pitch) = texels.check_write(CALL, data, pitch)?;
        let pitch = pitch.image_rows(pitch.image_rows.unwrap_or(footprint.rows()));
        parallel::for_each(texels.pieces(footprint, self.0.staging.piece_size()).collect(), |(piece, texels)| {
            let data = &data[footprint.row_start(pitch, piece.first_image, piece.first_row) as usize..];
            let mut encoder = self.labelled_encoder("upload");
            encoder.recorder()?.write_texture(self, &texels, piece.footprint, data, pitch)?;
            self.submit(encoder).map(drop)
        })?;
        self.flush()
    }
}
