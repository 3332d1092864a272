//! Writes that are submissions of their own, so that large ones pass through staging in pieces.
//!
//! Several threads fill one piece after another, and the caller submits each that is full, so the GPU
//! copies while the CPU does. A write takes one chunk before it starts, and then only chunks that it
//! can do without: past those, it waits for its own oldest. So running out of memory never leaves a
//! write half done.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::NoUninit;

use super::band::{Band, Stores, threads_for};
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
        let spares = std::iter::from_fn(|| self.spare_lease(Memory::Upload, chunk).map(Parcel::new));
        let most = cuts.len().min((staging.budget / 2 / chunk) as usize).max(1);
        let parcels: Vec<_> = std::iter::once(first).chain(spares).take(most).collect();
        for cuts in cuts.chunks(parcels.len()) {
            // SAFETY: the extent borrows its resource. The parcels are this call's, and each holds any cut.
            unsafe { self.submit_pieces(cuts, &parcels, data, extent.written()) }?;
        }
        Ok(Submission { device: self.clone(), serial: self.0.queue.totals().1 })
    }

    /// Writes each cut of `data` through a parcel of its own. Only this thread submits, since threads
    /// that queue for that fall asleep, and waking one takes longer than filling a piece.
    ///
    /// # Safety
    /// The cuts' resource is alive, and `written` covers them. Each parcel is upload memory that
    /// holds its cut, and no other thread or unsubmitted encoder uses it.
    unsafe fn submit_pieces(&self, cuts: &[Cut], parcels: &[Arc<Parcel>], data: &[u8], written: Access) -> Result<()> {
        let missing: Vec<_> = cuts.iter().map(|cut| AtomicUsize::new(cut.size())).collect();
        let bands = cuts.iter().enumerate().flat_map(|(at, cut)| cut.bands().into_iter().map(move |band| (at, band)));
        let shares = Shares::new(bands);
        let fill = |(at, band): (usize, Band)| {
            // SAFETY: the caller's promise. Bands do not overlap, and a parcel is submitted after its last.
            unsafe { parcels[at].fill(self, &band, data) }?;
            missing[at].fetch_sub(band.size(), Ordering::Release);
            Ok(())
        };
        let mut sent = 0;
        let mut send_full = || {
            let full = missing[sent..].iter().take_while(|bytes| bytes.load(Ordering::Acquire) == 0).count();
            if full > 0 {
                let pieces = cuts.iter().zip(parcels).skip(sent).take(full);
                // SAFETY: the caller's promise, and these parcels are filled.
                self.submit(unsafe { self.pieces_encoder(pieces, written) }?)?;
                sent += full;
            }
            Ok(())
        };
        let lead = || {
            while shares.run_next(fill)? {
                send_full()?;
            }
            Ok(())
        };
        let threads = threads_for(cuts.iter().map(|cut| cut.size() as u64).sum());
        parallel::share(threads, lead, || shares.run_all(fill))?;
        send_full()
    }

    /// An encoder that writes each cut from its parcel.
    ///
    /// # Safety
    /// The cuts' resource is alive, and `written` covers them. Each parcel is upload memory that is
    /// filled with its cut, and nothing else uses it.
    pub(super) unsafe fn pieces_encoder<'a>(
        &self,
        pieces: impl IntoIterator<Item = (&'a Cut, &'a Arc<Parcel>)>,
        written: Access,
    ) -> Result<Encoder> {
        let mut encoder = self.labeled_encoder(LABEL);
        let recorder = encoder.recorder()?;
        recorder.before_transfer(&[written]);
        for (cut, parcel) in pieces {
            recorder.state.memory.hold(parcel, cut.staged_size());
            // SAFETY: the caller's promise, and the encoder holds the parcel.
            unsafe { recorder.commands.copy(&cut.upload(parcel.lease.raw, 0)) };
        }
        Ok(encoder)
    }
}

impl Parcel {
    /// Waits for its last submission, if it has had one, and stores `band` of `data`.
    ///
    /// # Safety
    /// It is upload memory that holds the band's cut from its start. No unsubmitted encoder uses it,
    /// and no other thread uses the band's range.
    pub unsafe fn fill(&self, device: &Device, band: &Band, data: &[u8]) -> Result<()> {
        device.0.queue.reach(self.serial.load(Ordering::Acquire))?;
        // SAFETY: the GPU has finished with it, and the rest is the caller's promise.
        let staging = unsafe {
            std::slice::from_raw_parts_mut(self.lease.mapped()?.add(band.staged.start).as_ptr(), band.staged.len())
        };
        band.store(data, staging, Stores::Uncached);
        Ok(())
    }
}
