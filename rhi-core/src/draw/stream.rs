//! A buffer whose contents are replaced in order with the draws that read it.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::uploads::{LastRead, Spilled, Uploads, with_room};
use crate::{Buffer, BufferDesc, BufferSlice, BufferUsage, Device, Result};

pub(super) struct Stream {
    buffer: Buffer,
    /// The bytes in use, a multiple of 4.
    len: u64,
    last_read: LastRead,
    /// Whether `pending` has data that is not yet on its way to `buffer`.
    stale: AtomicBool,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    spilled: Option<Spilled>,
}

impl Stream {
    /// The length of `data` is a multiple of 4, here and in `set`.
    pub fn new(device: &Device, label: &str, usage: BufferUsage, data: &[u8]) -> Result<Self> {
        Ok(Self::over(device.buffer_from(BufferDesc::new(usage).label(label), data)?))
    }

    fn over(buffer: Buffer) -> Self {
        let (last_read, stale, pending) = Default::default();
        Self { len: buffer.size(), buffer, last_read, stale, pending }
    }

    pub fn set(&mut self, data: &[u8]) -> Result<()> {
        if data.len() as u64 > self.buffer.size() {
            let (device, desc) =
                (self.buffer.device(), BufferDesc::new(self.buffer.usage()).label(self.buffer.label()));
            *self = Self::over(device.buffer(desc, with_room(device, data.len()))?);
        }
        let pending = self.pending.get_mut();
        pending.bytes.clear();
        pending.bytes.extend_from_slice(data);
        (pending.spilled, self.len) = (None, data.len() as u64);
        *self.stale.get_mut() = true;
        Ok(())
    }

    /// Where the frame finds the data that was set last.
    #[inline]
    pub fn locate<'a>(&'a self, uploads: &'a mut Uploads) -> Result<BufferSlice<'a>> {
        if self.stale.load(Ordering::Acquire)
            && let Some(spilled) = self.send(uploads)?
        {
            return Ok(uploads.buffer(spilled).slice(spilled.offset..spilled.offset + self.len));
        }
        self.last_read.note(uploads.frame);
        Ok(self.buffer.slice(..self.len))
    }

    /// Sends the pending data to the buffer or, while an open frame reads that, to this frame's chunks.
    fn send(&self, uploads: &mut Uploads) -> Result<Option<Spilled>> {
        let mut pending = self.pending.lock();
        if !self.stale.load(Ordering::Acquire) {
            return Ok(None);
        }
        if pending.spilled.is_none_or(|spilled| spilled.frame != uploads.frame) {
            let mut schedule = uploads.renderer.0.schedule.lock();
            if !schedule.is_busy(&self.last_read) {
                schedule.write_buffer(&self.buffer, &pending.bytes);
                self.stale.store(false, Ordering::Release);
                return Ok(None);
            }
            drop(schedule);
            pending.spilled = Some(uploads.spill(&pending.bytes)?);
        }
        Ok(pending.spilled)
    }
}
