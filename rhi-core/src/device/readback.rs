//! Bytes on their way back from the GPU.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, ready};

use bytemuck::Pod;

use super::staging::Lease;
use super::{Buffer, BufferSlice, Device, Encoder, Submission, Texture, TextureRegion, parallel};
use crate::error::{Subject, error, require};
use crate::{Footprint, Result};

/// A readback chunk, shared by the encoder that fills it and the [`Readback`] that reads it.
pub(crate) struct Landing {
    pub lease: Lease,
    /// How much of the chunk is filled.
    pub len: u64,
    /// The submission that fills it, or 0 while there is none.
    pub serial: AtomicU64,
}

/// Where the wanted bytes lie in a landing.
pub(crate) enum Extent {
    Bytes { skip: usize, len: usize },
    Rows(Footprint),
}

pub(crate) struct Part {
    pub landing: Arc<Landing>,
    pub extent: Extent,
}

impl Part {
    fn len(&self) -> usize {
        match self.extent {
            Extent::Bytes { len, .. } => len,
            Extent::Rows(footprint) => footprint.tight_bytes() as usize,
        }
    }

    /// # Safety
    /// The landing's submission is complete.
    unsafe fn copy_to(&self, out: &mut [u8]) -> Result<()> {
        let Landing { lease, len, .. } = &*self.landing;
        // SAFETY: the GPU has filled `len` bytes, and the lease keeps anything from writing them.
        let landed = unsafe { std::slice::from_raw_parts(lease.mapped()?.as_ptr(), *len as usize) };
        match self.extent {
            Extent::Bytes { skip, len } => out.copy_from_slice(&landed[skip..skip + len]),
            Extent::Rows(footprint) => footprint.copy_rows(landed, footprint.aligned(), out, footprint.tight()),
        }
        Ok(())
    }
}

/// Bytes on their way back from the GPU. Texels come as tight rows from the top, layer after layer.
///
/// Await it, poll it with [`Readback::is_ready`], or wait for it. Any number can be in flight.
/// If the read was refused, each of those returns the error.
#[must_use = "a readback does nothing but hold staging memory unless it is read"]
pub struct Readback {
    pub(super) device: Device,
    pub(super) label: Box<str>,
    pub(super) parts: Result<Vec<Part>>,
}

impl Readback {
    fn parts(&self) -> Result<&[Part]> {
        self.parts.as_deref().map_err(Clone::clone)
    }

    fn submission_of(&self, part: Option<&Part>) -> Result<Submission> {
        let serial = part.map(|part| part.landing.serial.load(Ordering::Acquire));
        require!(serial != Some(0), NotSubmitted, Subject("read", &self.label),
            "the encoder that holds this read has not been submitted."; "Submit it before you ask for the result.");
        Ok(Submission { device: self.device.clone(), serial: serial.unwrap_or(0) })
    }

    /// The submission after which the bytes are there.
    pub fn submission(&self) -> Result<Submission> {
        self.submission_of(self.parts()?.last())
    }

    /// Whether the bytes are there, so that taking them does not wait. Never blocks.
    pub fn is_ready(&self) -> Result<bool> {
        self.submission()?.is_done()
    }

    /// The number of bytes.
    pub fn size(&self) -> Result<usize> {
        Ok(self.parts()?.iter().map(Part::len).sum())
    }

    /// The bytes as values of `T`, if they are there. Never blocks.
    pub fn try_values<T: Pod>(&self) -> Result<Option<Vec<T>>> {
        if self.is_ready()? { self.collect().map(Some) } else { Ok(None) }
    }

    /// The bytes as values of `T`, once they are there.
    pub async fn values<T: Pod>(self) -> Result<Vec<T>> {
        self.submission()?.await?;
        self.collect()
    }

    /// Copies the bytes into `out`, which has exactly their size, once they are there.
    pub async fn copy_into<T: Pod>(self, out: &mut [T]) -> Result<()> {
        self.submission()?.await?;
        self.fill(bytemuck::cast_slice_mut(out))
    }

    /// Blocks until the bytes are there.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Vec<u8>> {
        self.collect()
    }

    /// Blocks until the bytes are there, and gives them as values of `T`.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_values<T: Pod>(self) -> Result<Vec<T>> {
        self.collect()
    }

    /// Blocks until the bytes are in `out`, which has exactly their size.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_into<T: Pod>(self, out: &mut [T]) -> Result<()> {
        self.fill(bytemuck::cast_slice_mut(out))
    }

    fn collect<T: Pod>(&self) -> Result<Vec<T>> {
        let (size, each, subject) = (self.size()?, size_of::<T>(), Subject("read", &self.label));
        require!(each != 0 && size.is_multiple_of(each), DataSize, subject,
            "{size} bytes are not a whole number of values of {each} bytes."; "Read them as another type.");
        let mut values = bytemuck::allocation::try_zeroed_vec(size / each).map_err(
            |()| error!(OutOfMemory, subject, "there is no host memory for {size} bytes."; "Read a smaller part."),
        )?;
        self.fill(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Copies each part as it arrives, while the GPU is still sending the later ones.
    fn fill(&self, mut out: &mut [u8]) -> Result<()> {
        let size = self.size()?;
        require!(out.len() == size, DataSize, Subject("read", &self.label),
            "the read has {size} bytes, but the slice has {}.", out.len(); "Give a slice of exactly that size.");
        let mut jobs = Vec::new();
        for part in self.parts()? {
            let (head, rest) = out.split_at_mut(part.len());
            jobs.push((part, self.submission_of(Some(part))?.serial, head));
            out = rest;
        }
        parallel::for_each(jobs, |(part, serial, out)| {
            // Where no thread may block, every caller has seen the submission complete already.
            self.device.0.queue.wait(serial)?;
            // SAFETY: the submission is complete.
            unsafe { part.copy_to(out) }
        })
    }
}

impl Future for Readback {
    type Output = Result<Vec<u8>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.submission()?).poll(context))?;
        Poll::Ready(self.collect())
    }
}

impl std::fmt::Debug for Readback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Readback").field(&self.label).finish()
    }
}

impl Device {
    fn submit_read(&self, label: &str, record: impl FnOnce(&mut Encoder) -> Result<Readback>) -> Readback {
        let mut encoder = self.labelled_encoder("readback");
        let submitted = record(&mut encoder).and_then(|readback| self.submit(encoder).map(|_| readback));
        submitted.unwrap_or_else(|error| Readback { device: self.clone(), label: label.into(), parts: Err(error) })
    }
}

impl BufferSlice<'_> {
    /// Submits a read of these bytes, which sees everything submitted before it.
    pub fn read(self) -> Readback {
        self.buffer.device().submit_read(self.buffer.label(), |encoder| encoder.read_buffer(self))
    }
}

impl Buffer {
    /// Submits a read of the whole buffer, which sees everything submitted before it.
    pub fn read(&self) -> Readback {
        self.slice(..).read()
    }
}

impl TextureRegion<'_> {
    /// Submits a read of these texels, which sees everything submitted before it.
    pub fn read(self) -> Readback {
        self.texture.device().submit_read(self.texture.label(), |encoder| encoder.read_texture(self))
    }
}

impl Texture {
    /// Submits a read of the first level, which sees everything submitted before it.
    pub fn read(&self) -> Readback {
        self.mip(0).read()
    }
}
