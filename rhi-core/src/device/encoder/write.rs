//! Writes from the host, in order with an encoder's other commands.

use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::memory::Staged;
use super::{Encoder, Recorder};
use crate::backend::Memory;
use crate::device::band::{SHARED_FROM, Stores, threads_for};
use crate::device::buffer::BufferInner;
use crate::device::cut::{Cut, Extent};
use crate::device::{Buffer, BufferSlice, Device, TextureRegion, parallel};
use crate::hazard::Role;
use crate::{BufferUsage, Error, Pitch, Result};

pub(crate) const WRITE_BUFFER: &str = "write buffer";
pub(crate) const WRITE_TEXTURE: &str = "write texture";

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

    /// Writes a slice from staging memory that `fill` writes in place, which saves a copy.
    ///
    /// The bytes start as zeros, and are aligned to 8 if the slice starts at a multiple of 4.
    /// Reading them may be slow. If `fill` fails or panics, nothing is recorded. An empty slice is not filled.
    pub fn write_buffer_with<'a, E: From<Error>>(
        &mut self,
        slice: impl Into<BufferSlice<'a>>,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (slice, (device, recorder)) = (slice.into(), self.ready()?);
        let buffer = slice.check(device.gpu(), WRITE_BUFFER, BufferUsage::empty())?;
        let (extent, mut fill) = (Extent::Bytes(buffer, slice.start..slice.end), Some(fill));
        // One piece, and so one run.
        recorder
            .write_in_place(device, &extent, buffer.padded_size(), |run| fill.take().map_or(Ok(()), |fill| fill(run)))
    }

    /// Writes a region from staging memory that `fill` writes in place, as [`Encoder::write_buffer_with`].
    ///
    /// `fill` is given each row of blocks in turn, with its number, from the top and layer after layer.
    pub fn write_texture_with<'a, E: From<Error>>(
        &mut self,
        region: impl Into<TextureRegion<'a>>,
        mut fill: impl FnMut(u32, &mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (device, recorder) = self.ready()?;
        let texels = region.into().check(device.gpu(), WRITE_TEXTURE)?;
        let (extent, mut rows) = (Extent::tight(texels, texels.writable_footprint(WRITE_TEXTURE)?), 0);
        recorder.write_in_place(device, &extent, device.0.staging.piece_size(), |run| {
            rows += 1;
            fill(rows - 1, run)
        })
    }

    fn write_bytes(&mut self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result<()> {
        let (device, recorder) = self.ready()?;
        let range = buffer.slice(offset..offset.saturating_add(data.len() as u64));
        let buffer = range.check(device.gpu(), WRITE_BUFFER, BufferUsage::empty())?;
        recorder.write_buffer(device, buffer, offset, data)
    }

    fn write_rows(&mut self, region: TextureRegion, data: &[u8], pitch: Option<Pitch>) -> Result<()> {
        let (device, recorder) = self.ready()?;
        let extent = region.check(device.gpu(), WRITE_TEXTURE)?.check_write(WRITE_TEXTURE, data, pitch)?;
        recorder.write(device, &extent, data)
    }
}

type Reserved = SmallVec<[(Cut, Staged); 1]>;

// These take checked arguments, on a list that is recording outside any pass. Each reserves and fills
// all of its staging before it records, so a write happens whole or not at all.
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
            self.write(device, &Extent::Bytes(buffer, offset..offset + len), data)
        }
    }

    pub fn write(&mut self, device: &Device, extent: &Extent, data: &[u8]) -> Result<()> {
        let is_small = extent.padded_size() <= device.gpu().properties.max_stream_write.into();
        let memory = if is_small { Memory::Stream } else { Memory::Upload };
        let mut reserved = self.reserve(device, extent, memory, device.0.staging.piece_size())?;
        // SAFETY: the encoder is recording.
        let pieces = reserved.iter_mut().map(|(cut, staged)| (&*cut, unsafe { staged.bytes() }));
        if extent.size() < SHARED_FROM {
            for (cut, staging) in pieces {
                let whole = cut.whole();
                whole.store(data, &mut staging[whole.staged.clone()], Stores::Cached);
            }
        } else {
            let bands = pieces.flat_map(|(cut, mut staging)| {
                // From the back, so that each band's range still counts from the start.
                cut.bands().into_iter().rev().map(move |band| {
                    let own = staging.split_off_mut(band.staged.start..).expect("a band lies in its cut's staging");
                    (band, own)
                })
            });
            parallel::for_each_on(threads_for(extent.size()), bands.collect(), |(band, staging)| {
                band.store(data, staging, Stores::Uncached);
                Ok(())
            })?;
        }
        self.copy_reserved(extent, &reserved);
        Ok(())
    }

    fn write_in_place<E: From<Error>>(
        &mut self,
        device: &Device,
        extent: &Extent,
        most: u64,
        mut fill: impl FnMut(&mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut reserved = self.reserve(device, extent, Memory::Upload, most)?;
        for (cut, staged) in &mut reserved {
            for run in cut.runs() {
                // SAFETY: the encoder is recording.
                let run = &mut unsafe { staged.bytes() }[run];
                // Staging still holds earlier transfers, which neither `fill` nor the GPU may see.
                run.fill(0);
                fill(run)?;
            }
        }
        self.copy_reserved(extent, &reserved);
        Ok(())
    }

    #[inline]
    fn reserve(&mut self, device: &Device, extent: &Extent, memory: Memory, most: u64) -> Result<Reserved> {
        let mut reserved = Reserved::new();
        for cut in extent.cuts(most) {
            reserved.push((cut, self.state.memory.stage(device, memory, cut.staged_size(), cut.alignment())?));
        }
        Ok(reserved)
    }

    #[inline]
    fn copy_reserved(&mut self, extent: &Extent, reserved: &[(Cut, Staged)]) {
        if !reserved.is_empty() {
            self.before_transfer(&[extent.written()]);
        }
        for (cut, staged) in reserved {
            // SAFETY: the extent borrows its resource, and the encoder reserved the staging for the cut.
            unsafe { self.commands.copy(&cut.upload(staged.buffer, staged.offset)) };
        }
    }
}
