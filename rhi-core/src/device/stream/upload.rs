//! One streamed resource, from its first piece to its last submission.
//!
//! Pieces go through the transfer queue where there is one and the resource is worth it, and are
//! otherwise submissions on the main queue. Either way a last submission on the main queue makes
//! the resource whole, and only then is it handed out.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Poll, Waker};

use bytemuck::NoUninit;
use parking_lot::Mutex;

use crate::backend::{Memory, PrepareInfo, RawResource, Stretch};
use crate::device::cut::{Cut, Extent};
use crate::device::mips::Chain;
use crate::device::region::Texels;
use crate::device::setup::MOST_BATCHED;
use crate::device::staging::Parcel;
use crate::device::{Buffer, Device, Submission, Texture};
use crate::error::require;
use crate::hazard::Access;
use crate::{Aspect, Footprint, Result};

const CALL: &str = "stream";

/// A user's data, whatever owns it.
pub(super) struct Source(Box<dyn Bytes>);

trait Bytes: Send {
    fn bytes(&self) -> &[u8];
}

impl<T: NoUninit, D: AsRef<[T]> + Send> Bytes for (D, PhantomData<fn() -> T>) {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

impl Source {
    pub fn new<T: NoUninit>(data: impl AsRef<[T]> + Send + 'static) -> Self {
        Self(Box::new((data, PhantomData::<fn() -> T>)))
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}

/// A resource that is not set up, with the chain that makes any levels that have no source.
pub(super) enum Target {
    Buffer(Buffer),
    Texture(Texture, Option<Box<Chain>>),
}

impl Target {
    fn device(&self) -> &Device {
        match self {
            Self::Buffer(buffer) => buffer.device(),
            Self::Texture(texture, _) => texture.device(),
        }
    }

    fn raw(&self) -> RawResource {
        match self {
            Self::Buffer(buffer) => RawResource::Buffer(buffer.inner.raw),
            Self::Texture(texture, _) => RawResource::Texture(texture.inner.raw),
        }
    }

    /// What the pieces of a level fill, and the size of its source. A buffer's last, partial word is not streamed.
    fn level(&self, mip: u32) -> (Extent<'_>, u64) {
        match self {
            Self::Buffer(buffer) => (Extent::Bytes(&buffer.inner, 0..buffer.size() / 4 * 4), buffer.size()),
            Self::Texture(texture, _) => {
                let texels = Texels::level(&texture.inner, mip);
                let footprint = Footprint::new(texels.format(), Aspect::All, texels.size);
                let footprint = footprint.expect("the level was checked with its data");
                (Extent::tight(texels, footprint), footprint.tight_bytes())
            }
        }
    }
}

/// What came of an upload's turn.
pub(super) enum Turn {
    Taken,
    /// The budget has no room for a piece of this size.
    Refused(u64),
    /// It is whole, or has failed.
    Over,
}

pub(super) struct Upload {
    /// Held while a piece is copied. It is `None` once the last submission is made.
    work: Mutex<Option<Work>>,
    /// Held only briefly, so that asking never waits for a copy.
    status: Mutex<Status>,
}

#[derive(Default)]
struct Status {
    outcome: Option<Result<Submission>>,
    tasks: Vec<Waker>,
}

struct Work {
    target: Target,
    sources: Vec<Source>,
    /// Each with its level, and the access that covers it.
    pieces: Vec<(Cut, u32, Access)>,
    sent: usize,
    /// Whether the pieces go through the transfer queue.
    aside: bool,
    /// The streamer's count of bytes that are not sent.
    pending: Arc<AtomicU64>,
}

impl Upload {
    pub fn new(target: Target, sources: Vec<Source>, piece: u64, pending: Arc<AtomicU64>) -> Self {
        let mut pieces = Vec::new();
        for mip in 0..sources.len() as u32 {
            let (extent, _) = target.level(mip);
            pieces.extend(extent.cuts(piece).into_iter().map(|cut| (cut, mip, extent.written())));
        }
        let size = total(&pieces);
        pending.fetch_add(size, Relaxed);
        let is_plain = !matches!(&target, Target::Texture(texture, _) if !texture.format().is_color());
        let aside = is_plain && size > MOST_BATCHED as u64 && target.device().gpu().properties.transfer_queue;
        let work = Work { target, sources, pieces, sent: 0, aside, pending };
        Self { work: Mutex::new(Some(work)), status: Mutex::default() }
    }

    /// Sends the next piece if `charge` allows its size, or makes the last submission.
    pub fn step(&self, charge: impl FnOnce(u64) -> bool) -> Turn {
        let mut slot = self.work.lock();
        let Some(work) = &mut *slot else { return Turn::Over };
        let outcome = match work.pieces.get(work.sent).map(|(cut, ..)| cut.size() as u64) {
            Some(size) if !charge(size) => return Turn::Refused(size),
            Some(_) => match work.send_piece() {
                Ok(()) => return Turn::Taken,
                Err(error) => Err(error),
            },
            None => work.finish(),
        };
        let finished = slot.take_if(|_| outcome.is_ok());
        // Set under the work's lock, so that an old failure never replaces a later success.
        let tasks = {
            let mut status = self.status.lock();
            status.outcome = Some(outcome);
            std::mem::take(&mut status.tasks)
        };
        drop((slot, finished));
        tasks.into_iter().for_each(Waker::wake);
        Turn::Over
    }

    /// Does whatever is left, on this thread.
    pub fn hurry(&self) -> Result<()> {
        while !matches!(self.step(|_| true), Turn::Over) {}
        self.outcome().expect("an upload that is over has an outcome").map(drop)
    }

    fn outcome(&self) -> Option<Result<Submission>> {
        self.status.lock().outcome.clone()
    }

    pub fn is_ready(&self) -> Result<bool> {
        self.outcome().map_or(Ok(false), |submission| submission?.is_ready())
    }

    /// Its last submission, once that is made.
    pub fn submitted(&self) -> impl Future<Output = Result<Submission>> {
        std::future::poll_fn(|context| {
            let mut status = self.status.lock();
            if status.outcome.is_none() && !status.tasks.iter().any(|task| task.will_wake(context.waker())) {
                status.tasks.push(context.waker().clone());
            }
            status.outcome.clone().map_or(Poll::Pending, Poll::Ready)
        })
    }
}

fn total(pieces: &[(Cut, u32, Access)]) -> u64 {
    pieces.iter().map(|(cut, ..)| cut.size() as u64).sum()
}

// A step that fails has run nothing, so it can be taken again.
impl Work {
    fn data(&self, mip: u32) -> Result<&[u8]> {
        let (data, (_, size)) = (self.sources[mip as usize].bytes(), self.target.level(mip));
        require!(data.len() as u64 == size, DataSize, CALL, "the data had {size} bytes, but now has {}.", data.len();
            "Give data whose `as_ref` does not change.");
        Ok(data)
    }

    fn send_piece(&mut self) -> Result<()> {
        let (device, (cut, mip, written)) = (self.target.device(), self.pieces[self.sent]);
        let data = self.data(mip)?;
        let parcel = Parcel::new(device.lease(Memory::Upload, cut.staged_size() as u64)?);
        // SAFETY: the parcel is new and made for the cut.
        unsafe { parcel.fill(device, &cut.whole(), data) }?;
        if self.aside {
            let stretch = Stretch { first: self.sent == 0, last: self.sent + 1 == self.pieces.len() };
            // SAFETY: the parcel is new and holds the cut. The target is new, alive and no one
            // else's, and its pieces come in order, one at a time, and do not overlap.
            let copied = unsafe { device.gpu().backend.copy_aside(&cut.upload(parcel.lease.raw, 0), stretch) };
            copied.inspect_err(|_| parcel.lease.spoil())?;
        } else {
            let mut lead = None;
            if let (Target::Texture(texture, _), 0) = (&self.target, self.sent) {
                lead.insert(device.labeled_encoder(CALL)).recorder()?.prepare_texture(&texture.inner, false);
            }
            // SAFETY: the parcel is new and holds the cut, and the target is alive.
            let piece = unsafe { device.pieces_encoder([(&cut, &parcel)], written) }?;
            device.submit_all(lead.into_iter().chain([piece]))?;
        }
        self.sent += 1;
        self.pending.fetch_sub(cut.size() as u64, Relaxed);
        Ok(())
    }

    fn finish(&self) -> Result<Submission> {
        let device = self.target.device();
        let mut encoder = device.labeled_encoder(CALL);
        let recorder = encoder.recorder()?;
        if self.aside {
            // SAFETY: the list is recording, and the last copy aside is complete.
            unsafe { recorder.commands.prepare(PrepareInfo::FilledAside(self.target.raw())) };
        }
        match &self.target {
            Target::Buffer(buffer) => {
                let words = buffer.size() / 4 * 4;
                let (tail, mut word) = (&self.data(0)?[words as usize..], [0; 4]);
                word[..tail.len()].copy_from_slice(tail);
                let padding = (buffer.inner.padded_size() - words) as usize;
                recorder.write_buffer(device, &buffer.inner, words, &word[..padding])?;
            }
            Target::Texture(_, chain) => Chain::record(chain.as_deref().into_iter(), &mut encoder)?,
        }
        device.submit(encoder)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.pending.fetch_sub(total(&self.pieces[self.sent..]), Relaxed);
    }
}
