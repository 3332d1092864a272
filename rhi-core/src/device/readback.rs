//! Bytes on their way back from the GPU.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, ready};

use bytemuck::Pod;

use super::band::{Band, SHARED_FROM, Stores, threads_for};
use super::cut::{Cut, split};
use super::staging::Parcel;
use super::{Device, Submission, parallel};
use crate::Result;
use crate::error::{Subject, error, require};

const CALL: &str = "read";

/// A piece of a read, and the readback memory in which it lands.
pub(crate) struct Part {
    pub cut: Cut,
    pub parcel: Arc<Parcel>,
    pub start: usize,
}

impl Part {
    /// The submission that fills it, or 0 while there is none.
    fn serial(&self) -> u64 {
        self.parcel.serial.load(Ordering::Acquire)
    }

    /// Its staging, once that is filled. It has been submitted.
    fn landed(&self, device: &Device) -> Result<&[u8]> {
        assert_ne!(self.serial(), 0, "a part is read only after it is submitted");
        // Where no thread may block, every caller has seen the submission complete already.
        device.0.queue.reach(self.serial())?;
        // SAFETY: the GPU has filled this range, and the parcel keeps anything from writing it.
        Ok(unsafe {
            std::slice::from_raw_parts(self.parcel.lease.mapped()?.add(self.start).as_ptr(), self.cut.staged_size())
        })
    }

    /// Copies one of its bands into `out`, once it has landed.
    pub fn load(&self, device: &Device, band: &Band, out: &mut [u8], stores: Stores) -> Result<()> {
        band.load(&self.landed(device)?[band.staged.clone()], out, stores);
        Ok(())
    }
}

pub(crate) enum Contents {
    Staged(Vec<Part>),
    /// The bytes of a read that was too large to wait in staging.
    Host(Vec<u8>),
}

/// Bytes on their way back from the GPU. Texels come as tight rows from the top, layer after layer.
///
/// Await it, poll it with [`Readback::is_ready`], or wait for it. Any number can be in flight.
/// If the read was refused, each of those returns the error.
#[must_use = "a readback does nothing but hold staging memory unless it is read"]
pub struct Readback {
    pub(super) device: Device,
    pub(super) label: Box<str>,
    pub(super) contents: Result<Contents>,
}

impl Readback {
    /// The bytes that are on the host, and those in staging. One of the two is empty.
    fn contents(&self) -> Result<(&[u8], &[Part])> {
        match self.contents.as_ref().map_err(Clone::clone)? {
            Contents::Staged(parts) => Ok((&[], parts)),
            Contents::Host(bytes) => Ok((bytes, &[])),
        }
    }

    /// The submission after which the bytes are there.
    pub fn submission(&self) -> Result<Submission> {
        let parts = self.contents()?.1;
        // Parts are marked in order, so the last one stands for them all.
        let serial = parts.last().map(Part::serial);
        require!(serial != Some(0), NotSubmitted, Subject(CALL, &self.label),
            "the encoder that holds this read has not been submitted."; "Submit it before you ask for the result.");
        Ok(Submission { device: self.device.clone(), serial: serial.unwrap_or(0) })
    }

    /// Whether the bytes are there, so that taking them does not wait. Never blocks.
    pub fn is_ready(&self) -> Result<bool> {
        self.submission()?.is_ready()
    }

    /// The number of bytes.
    pub fn size(&self) -> Result<usize> {
        let (host, parts) = self.contents()?;
        Ok(host.len() + parts.iter().map(|part| part.cut.size()).sum::<usize>())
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
    pub async fn copy_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        self.submission()?.await?;
        self.fill(bytemuck::cast_slice_mut(out))
    }

    /// The bytes where they landed, with no copy, once they are there.
    ///
    /// They come as slices that follow each other. Texels come a row at a time, and a buffer's bytes
    /// in pieces of up to 8 MiB. A read that passed through staging, being larger than it, is one slice.
    pub async fn slices(&self) -> Result<impl Iterator<Item = &[u8]>> {
        self.submission()?.await?;
        self.in_place()
    }

    /// Blocks until the bytes are there.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(mut self) -> Result<Vec<u8>> {
        self.take()
    }

    /// Blocks until the bytes are there, and gives them as values of `T`.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_values<T: Pod>(self) -> Result<Vec<T>> {
        self.collect()
    }

    /// Blocks until the bytes are in `out`, which has exactly their size.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        self.fill(bytemuck::cast_slice_mut(out))
    }

    /// Blocks until the bytes are there, and gives their [slices](Self::slices).
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_slices(&self) -> Result<impl Iterator<Item = &[u8]>> {
        self.in_place()
    }

    fn in_place(&self) -> Result<impl Iterator<Item = &[u8]>> {
        self.device.0.queue.wait(self.submission()?.serial)?;
        let (host, parts) = self.contents()?;
        let landed = parts.iter().map(|part| part.landed(&self.device)).collect::<Result<Vec<_>>>()?;
        let runs = parts.iter().zip(landed).flat_map(|(part, bytes)| part.cut.runs().map(move |run| &bytes[run]));
        Ok(runs.chain((!host.is_empty()).then_some(host)))
    }

    fn take(&mut self) -> Result<Vec<u8>> {
        match &mut self.contents {
            Ok(Contents::Host(bytes)) => Ok(std::mem::take(bytes)),
            _ => self.collect(),
        }
    }

    fn collect<T: Pod>(&self) -> Result<Vec<T>> {
        let (size, each) = (self.size()?, size_of::<T>());
        require!(each != 0 && size.is_multiple_of(each), DataSize, Subject(CALL, &self.label),
            "{size} bytes are not a whole number of values of {each} bytes."; "Read them as another type.");
        let mut values = zeroed(Subject(CALL, &self.label), size as u64)?;
        self.fill(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Copies each part as it arrives, while the GPU is still sending the later ones.
    fn fill(&self, out: &mut [u8]) -> Result<()> {
        let size = self.size()?;
        require!(out.len() == size, DataSize, Subject(CALL, &self.label),
            "the read has {size} bytes, but the slice has {}.", out.len(); "Give a slice of exactly that size.");
        let (device, last) = (&self.device, self.submission()?.serial);
        match self.contents()? {
            (host, []) => out.copy_from_slice(host),
            (_, [only]) if (size as u64) < SHARED_FROM => only.load(device, &only.cut.whole(), out, Stores::Cached)?,
            (_, parts) => {
                let bands = parts.iter().flat_map(|part| part.cut.bands().into_iter().map(move |band| (part, band)));
                let sized = bands.map(|(part, band)| ((part, band.clone()), band.size()));
                let stores = Stores::for_read(size as u64);
                parallel::for_each_on(threads_for(size as u64), split(sized, out), |((part, band), out)| {
                    part.load(device, &band, out, stores)
                })?;
            }
        }
        device.0.queue.settle(last);
        Ok(())
    }
}

/// Room for `size` bytes, which are a whole number of values.
pub(super) fn zeroed<T: Pod>(subject: Subject, size: u64) -> Result<Vec<T>> {
    let len = usize::try_from(size / size_of::<T>() as u64).ok();
    len.and_then(|len| bytemuck::allocation::try_zeroed_vec(len).ok()).ok_or_else(
        || error!(OutOfMemory, subject, "there is no host memory for {size} bytes."; "Transfer a smaller part."),
    )
}

impl Future for Readback {
    type Output = Result<Vec<u8>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.submission()?).poll(context))?;
        Poll::Ready(self.take())
    }
}

impl std::fmt::Debug for Readback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Readback").field(&self.label).finish()
    }
}
