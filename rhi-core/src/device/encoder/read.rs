//! Reads back to the host, in order with an encoder's other commands.

use super::Encoder;
use crate::Result;
use crate::device::cut::Extent;
use crate::device::readback::{Contents, Part};
use crate::device::{BufferSlice, Readback, TextureRegion};

impl Encoder {
    /// Reads any bytes of a buffer as they are at this point. They arrive after the encoder is submitted.
    pub fn read_buffer<'a>(&mut self, slice: impl Into<BufferSlice<'a>>) -> Result<Readback> {
        let slice = slice.into();
        let extent = slice.readable(self.ready()?.0.gpu())?;
        self.read(slice.buffer.label(), &extent)
    }

    /// Reads texels as they are at this point. They arrive after the encoder is submitted.
    pub fn read_texture<'a>(&mut self, region: impl Into<TextureRegion<'a>>) -> Result<Readback> {
        let region = region.into();
        let extent = region.readable(self.ready()?.0.gpu())?;
        self.read(region.texture.label(), &extent)
    }

    fn read(&mut self, label: &str, extent: &Extent) -> Result<Readback> {
        let (device, recorder) = self.ready()?;
        let mut parts = Vec::new();
        for cut in extent.cuts(device.0.staging.piece_size()) {
            let (parcel, start) = recorder.state.memory.landing(device, cut.staged_size(), cut.alignment())?;
            parts.push(Part { cut, parcel, start });
        }
        if !parts.is_empty() {
            recorder.before_transfer(&[extent.read()]);
        }
        for Part { cut, parcel, start } in &parts {
            // SAFETY: the extent borrows its resource, and the encoder reserved the staging for the cut.
            unsafe { recorder.commands.copy(&cut.download(parcel.lease.raw, *start as u64)) };
        }
        Ok(Readback { device: device.clone(), label: label.into(), contents: Ok(Contents::Staged(parts)) })
    }
}
