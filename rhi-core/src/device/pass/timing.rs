//! The GPU time of labelled passes.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::scratch::POOL_SIZE;
use crate::backend::RawQueries;
use crate::device::encoder::RecorderState;
use crate::device::{BufferDesc, Device, Encoder, Readback};
use crate::error::{Subject, error};
use crate::hazard::Role;
use crate::{BufferUsage, Features, Result};

/// How long the GPU took over one pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTime {
    /// The pass's label.
    pub label: String,
    /// From its start to its end, with its parts and whatever interrupted it.
    pub duration: Duration,
}

/// The times of an encoder's labelled passes, in the order in which they began.
///
/// Once the encoder is submitted, await [`get`](Self::get), poll [`try_get`](Self::try_get) or wait.
pub struct PassTimes(Arc<OnceLock<Pending>>);

/// A labelled pass, and the timestamps at its start and end.
struct Timed {
    label: Box<str>,
    stamps: [u32; 2],
}

struct Pending {
    passes: Vec<Timed>,
    stamps: Readback,
    /// Nanoseconds in each tick.
    period: f64,
}

#[derive(Default)]
pub(crate) struct Timer {
    passes: Vec<Timed>,
    stamps: u32,
    /// Set only as the timer leaves its recorder, which must hold no `Device`.
    result: Arc<OnceLock<Pending>>,
}

impl RecorderState {
    /// The two timestamps of a native pass, if it is timed. `pass` joins those of one user's pass.
    pub(super) fn time_pass(
        &mut self,
        device: &Device,
        label: &str,
        pass: &mut Option<usize>,
    ) -> Result<Option<(RawQueries, u32)>> {
        let Some(timer) = self.timer.as_mut().filter(|_| !label.is_empty()) else { return Ok(None) };
        let first = timer.stamps;
        let pool = self.scratch.timestamp_pool(device, first / POOL_SIZE)?;
        let index = *pass.get_or_insert_with(|| {
            timer.passes.push(Timed { label: label.into(), stamps: [first; 2] });
            timer.passes.len() - 1
        });
        timer.passes[index].stamps[1] = first + 1;
        timer.stamps += 2;
        Ok(Some((pool, first % POOL_SIZE)))
    }
}

impl Encoder {
    /// Measures the GPU time of each labelled pass that begins from here on. It needs
    /// [`Features::TIMESTAMPS`].
    pub fn time_passes(&mut self) -> Result<PassTimes> {
        let (device, recorder) = self.ready()?;
        let subject = Subject("time passes", &recorder.state.label);
        device.gpu().require_features(subject, Features::TIMESTAMPS, "timing")?;
        Ok(PassTimes(recorder.state.timer.get_or_insert_default().result.clone()))
    }

    /// Records the read of its timestamps, if it has any and is about to finish.
    pub(in crate::device) fn read_pass_times(&mut self) -> Result<()> {
        let (device, recorder) = self.parts();
        let Some(count) = recorder.state.timer.as_ref().map(|timer| timer.stamps) else { return Ok(()) };
        recorder.state.require_finishable()?;
        let desc = BufferDesc::new(BufferUsage::STORAGE | BufferUsage::INDIRECT).label("pass times");
        let buffer = device.buffer(desc, 8 * u64::from(count))?;
        recorder.before_transfer(&[buffer.inner.access(0..buffer.size(), Role::CopyDestination)]);
        for first in (0..count).step_by(POOL_SIZE as usize) {
            let (pool, at) = (recorder.state.scratch.timestamp_pool(device, first / POOL_SIZE)?, 8 * u64::from(first));
            // SAFETY: the list is recording, its passes wrote these queries, and the buffer holds them.
            unsafe { recorder.commands.resolve_queries(pool, POOL_SIZE.min(count - first), buffer.inner.raw, at) };
        }
        let period = device.gpu().properties.timestamp_period;
        let stamps = self.read_buffer(&buffer)?;
        if let Some(Timer { passes, result, .. }) = self.parts().1.state.timer.take() {
            result.get_or_init(|| Pending { passes, stamps, period });
        }
        Ok(())
    }
}

impl PassTimes {
    fn pending(&self) -> Result<&Pending> {
        self.0.get().ok_or_else(|| {
            error!(NotSubmitted, "pass times", "their encoder has not been submitted."; "Submit it before you ask for them.")
        })
    }

    /// The times, if the GPU has finished. Never blocks.
    pub fn try_get(&self) -> Result<Option<Vec<PassTime>>> {
        let Pending { passes, stamps, period } = self.pending()?;
        Ok(stamps.try_values::<u64>()?.map(|stamps| {
            let time = |Timed { label, stamps: [start, end] }: &Timed| {
                // A clock that is reset or wraps round in mid-pass gives no time.
                let ticks = stamps[*end as usize].saturating_sub(stamps[*start as usize]);
                PassTime { label: label.to_string(), duration: Duration::from_nanos((ticks as f64 * period) as u64) }
            };
            passes.iter().map(time).collect()
        }))
    }

    /// The times, once the GPU has finished.
    pub async fn get(&self) -> Result<Vec<PassTime>> {
        self.pending()?.stamps.submission()?.await?;
        self.try_get().map(Option::unwrap_or_default)
    }

    /// Blocks until the GPU has finished, and gives the times.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) -> Result<Vec<PassTime>> {
        self.pending()?.stamps.submission()?.wait()?;
        self.try_get().map(Option::unwrap_or_default)
    }
}

impl std::fmt::Debug for PassTimes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PassTimes").finish_non_exhaustive()
    }
}
