//! Writes that are submissions of their own, so that large ones pass through staging in pieces.
//!
//! Several threads each fill a piece and submit it, so the GPU copies while the CPU does. A write
//! takes one chunk before it starts, and then only chunks that it can do without: a thread that gets
//! no more waits for its own oldest. So running out of memory never leaves a write half done.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::NoUninit;

use super::cut::{Cut, Extent};
use super::encoder::{Encoder, WRITE_BUFFER, WRITE_TEXTURE};
use super::parallel::{self, Shares};
use super::queue::CAN_BLOCK;
use super::staging::Parcel;
use super::{Buffer, Device, Submission, TextureRegion};
use crate::backend::Memory;
use crate::hazard::Access;
use crate::{BufferUsage, Pitch, Result};

const LABEL: &str = "upload";

impl Device {
    /// Submits a write of any size, at any offset, within the staging budget.
    ///
    /// Like any submission, it runs before the commands of encoders that are submitted later, even
    /// those recorded already. What another thread submits during the call may see a part of it. To
    /// order a write among commands, use [`Encoder::write_buffer`].
    pub fn submit_write_buffer<T: NoUninit>(&self, buffer: &Buffer, offset: u64, data: &[T]) -> Result<Submission> {
        let data: &[u8] = bytemuck::cast_slice(data);
        let range = offset..offset.saturating_add(data.len() as u64);
        let buffer = buffer.slice(range.clone()).check(self.gpu(), WRITE_BUFFER, BufferUsage::empty())?;
        self.submit_write(&Extent::Bytes(buffer, range), data)
    }

    /// Submits a write of tightly packed rows, as [`Device::submit_write_buffer`] does.
    pub fn submit_write_texture<'a, T: NoUninit>(
        &self,
        region: impl Into<TextureRegion<'a>>,
        data: &[T],
    ) -> Result<Submission> {
        self.submit_write_rows(region.into(), bytemuck::cast_slice(data), None)
    }

    /// Submits a write of rows that lie at `pitch`, as [`Device::submit_write_buffer`] does.
    pub fn submit_write_texture_strided<'a, T: NoUninit>(
        &self,
        region: impl Into<TextureRegion<'a>>,
        data: &[T],
        pitch: Pitch,
    ) -> Result<Submission> {
        self.submit_write_rows(region.into(), bytemuck::cast_slice(data), Some(pitch))
    }

    fn submit_write_rows(&self, region: TextureRegion, data: &[u8], pitch: Option<Pitch>) -> Result<Submission> {
        self.submit_write(&region.check(self.gpu(), WRITE_TEXTURE)?.check_write(WRITE_TEXTURE, data, pitch)?, data)
    }

    fn submit_write(&self, extent: &Extent, data: &[u8]) -> Result<Submission> {
        let staging = &self.0.staging;
        let cuts = extent.cuts(staging.piece_size_for(extent.size()));
        if cuts.len() <= 1 || !CAN_BLOCK {
            let mut encoder = self.labeled_encoder(LABEL);
            match extent {
                Extent::Bytes(buffer, range) => encoder.recorder()?.write_buffer(self, buffer, range.start, data)?,
                Extent::Texels(..) => encoder.recorder()?.write(self, extent, data)?,
            }
            return self.submit(encoder);
        }

        let chunk = staging.chunk_size(cuts.iter().map(Cut::staged_size).max().unwrap_or(0) as u64);
        let first = Parcel::new(self.lease(Memory::Upload, chunk)?);
        let spares = AtomicUsize::new(cuts.len().min((staging.budget / 2 / chunk) as usize).saturating_sub(1));
        let spare = || {
            spares.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).ok()?;
            self.spare_lease(Memory::Upload, chunk).map(Parcel::new)
        };
        let (shares, written) = (Shares::new(cuts.iter()), extent.written());
        let work = |mut next: Option<Arc<Parcel>>| {
            let mut sent = VecDeque::new();
            while let Some(parcel) = next.take().or_else(spare).or_else(|| sent.pop_front()) {
                // SAFETY: the extent borrows its resource, and the parcel is this thread's and holds any cut.
                let send = |cut| self.submit(unsafe { self.piece_encoder(&parcel, cut, data, written) }?).map(drop);
                if !shares.run_next(send)? {
                    break;
                }
                sent.push_back(parcel);
            }
            Ok(())
        };
        parallel::share(cuts.len(), || work(Some(first)), || work(None))?;
        Ok(Submission { device: self.clone(), serial: self.0.queue.totals().1 })
    }

    /// An encoder that writes `cut` of `data` through `parcel`, once that is free again.
    ///
    /// # Safety
    /// As [`Parcel::fill`]. The cut's resource is alive, and `written` covers the cut.
    pub(super) unsafe fn piece_encoder(
        &self,
        parcel: &Arc<Parcel>,
        cut: &Cut,
        data: &[u8],
        written: Access,
    ) -> Result<Encoder> {
        // SAFETY: the caller's promise.
        unsafe { parcel.fill(self, cut, data) }?;
        let mut encoder = self.labeled_encoder(LABEL);
        let recorder = encoder.recorder()?;
        recorder.state.memory.hold(parcel, cut.staged_size());
        recorder.before_transfer(&[written]);
        // SAFETY: the caller's promise, and the encoder holds the parcel.
        unsafe { recorder.copy_up(cut, parcel.lease.raw, 0) };
        Ok(encoder)
    }
}

impl Parcel {
    /// Waits for its last submission, if it has had one, and stores `cut` of `data` at its start.
    ///
    /// # Safety
    /// It is upload memory that holds the cut, and no other thread or unsubmitted encoder uses it.
    pub unsafe fn fill(&self, device: &Device, cut: &Cut, data: &[u8]) -> Result<()> {
        match self.serial.load(Ordering::Acquire) {
            0 => {}
            serial => device.0.queue.wait(serial)?,
        }
        // SAFETY: the GPU has finished with it, and the rest is the caller's promise.
        cut.store(data, unsafe { std::slice::from_raw_parts_mut(self.lease.mapped()?.as_ptr(), cut.staged_size()) });
        Ok(())
    }
}
