//! Reads that are submissions of their own, so that the CPU can copy the first pieces of a large one
//! while the GPU is still sending the rest.

use std::sync::Arc;

use super::band::Stores;
use super::cut::{Cut, Cuts, Extent, split};
use super::gpu::Gpu;
use super::parallel::{self, Shares};
use super::queue::CAN_BLOCK;
use super::readback::{Contents, Part, zeroed};
use super::staging::{Lease, Parcel};
use super::{Buffer, BufferSlice, Device, Encoder, Readback, Texture, TextureRegion};
use crate::backend::Memory;
use crate::error::Subject;
use crate::hazard::Access;
use crate::{BufferUsage, Result};

impl<'a> BufferSlice<'a> {
    /// Submits a read of these bytes, which sees everything submitted before it.
    ///
    /// A read that is larger than the staging budget cannot wait there. It passes through in pieces
    /// before this returns, except in a browser, where it takes the staging that it needs.
    pub fn read(self) -> Readback {
        let device = self.buffer.device();
        device.submit_read(self.buffer.label(), self.readable(device.gpu()))
    }

    pub(super) fn readable(&self, gpu: &Gpu) -> Result<Extent<'a>> {
        Ok(Extent::Bytes(self.check(gpu, "read buffer", BufferUsage::empty())?, self.start..self.end))
    }
}

impl Buffer {
    /// Submits a read of the whole buffer: see [`BufferSlice::read`].
    pub fn read(&self) -> Readback {
        self.slice(..).read()
    }
}

impl<'a> TextureRegion<'a> {
    /// Submits a read of these texels, as [`BufferSlice::read`] does.
    pub fn read(self) -> Readback {
        let device = self.texture.device();
        device.submit_read(self.texture.label(), self.readable(device.gpu()))
    }

    pub(super) fn readable(&self, gpu: &Gpu) -> Result<Extent<'a>> {
        const CALL: &str = "read texture";
        let texels = self.check(gpu, CALL)?;
        Ok(Extent::tight(texels, texels.readable_footprint(gpu, CALL)?))
    }
}

impl Texture {
    /// Submits a read of the first level: see [`TextureRegion::read`].
    pub fn read(&self) -> Readback {
        self.mip(0).read()
    }
}

impl Device {
    fn submit_read(&self, label: &str, extent: Result<Extent>) -> Readback {
        let staging = &self.0.staging;
        let contents = extent.and_then(|extent| {
            let cuts = extent.cuts(staging.piece_size_for(extent.size()));
            let staged: u64 = cuts.iter().map(|cut| staging.chunk_size(cut.staged_size() as u64)).sum();
            if CAN_BLOCK && staged > staging.budget {
                self.read_through(label, &extent, cuts).map(Contents::Host)
            } else {
                self.read_staged(&extent, cuts).map(Contents::Staged)
            }
        });
        Readback { device: self.clone(), label: label.into(), contents }
    }

    fn read_staged(&self, extent: &Extent, cuts: Cuts) -> Result<Vec<Part>> {
        let part = |cut: Cut| {
            Ok(Part { cut, parcel: Parcel::new(self.lease(Memory::Readback, cut.staged_size() as u64)?), start: 0 })
        };
        let parts = cuts.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        self.0.queue.throttle()?;
        // No other thread's submission comes between the pieces, so they are all of one moment.
        let (mut setup, mut serial) = (self.0.setup.lock(), 0);
        for part in &parts {
            // SAFETY: the extent borrows its resource, and the parcel is new and made for the cut.
            let mut encoder = unsafe { self.part_encoder(part, extent.read()) }?;
            encoder.finish()?;
            serial = self.submit_after(&mut setup, [encoder.into_recorder()])?;
        }
        drop(setup);
        self.after_submit(serial);
        Ok(parts)
    }

    /// Reads into host memory, on threads that each use one chunk again and again.
    fn read_through(&self, label: &str, extent: &Extent, cuts: Cuts) -> Result<Vec<u8>> {
        let mut bytes = zeroed(Subject("read", label), extent.size())?;
        let chunk = cuts.iter().map(Cut::staged_size).max().unwrap_or(0) as u64;
        let first = self.lease(Memory::Readback, chunk)?;
        let shares = Shares::new(split(cuts.iter().map(|cut| (*cut, cut.size())), &mut bytes).into_iter());
        let (read, stores) = (extent.read(), Stores::for_read(extent.size()));
        let work = |lease: Lease| {
            let parcel = Parcel::new(lease);
            let fetch = |(cut, out): (Cut, &mut [u8])| {
                let part = Part { cut, parcel: Arc::clone(&parcel), start: 0 };
                // SAFETY: the extent borrows its resource. The parcel holds any cut, and its last
                // submission is complete and read.
                let fetched = self.submit(unsafe { self.part_encoder(&part, read) }?)?;
                self.0.queue.wait(fetched.serial)?;
                part.load(self, &cut.whole(), out, stores)
            };
            shares.run_all(fetch)
        };
        parallel::share(cuts.len(), || work(first), || self.spare_lease(Memory::Readback, chunk).map_or(Ok(()), work))?;
        Ok(bytes)
    }

    /// An encoder that reads a part.
    ///
    /// # Safety
    /// The cut's resource is alive, and `read` covers the cut. Nothing else uses the parcel, which holds it.
    unsafe fn part_encoder(&self, part: &Part, read: Access) -> Result<Encoder> {
        let mut encoder = self.labeled_encoder("readback");
        let recorder = encoder.recorder()?;
        recorder.state.memory.hold(&part.parcel, part.cut.staged_size());
        recorder.before_transfer(&[read]);
        // SAFETY: the caller's promise, and the encoder holds the parcel.
        unsafe { recorder.commands.copy(&part.cut.download(part.parcel.lease.raw, 0)) };
        Ok(encoder)
    }
}
