//! Times one contender and checks its output.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::contender::Contender;
use crate::memory::{Peaks, Watch};
use crate::setup::Gpu;
use crate::workloads::{Clock, Job, WORKLOADS, Workload, pack};

/// Nanoseconds for one item.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// From opening the encoder until submit returns.
    pub cpu_ns: f64,
    /// From opening the encoder until the GPU has finished.
    pub wall_ns: f64,
}

impl Timing {
    /// The time on one clock.
    pub fn on(self, clock: Clock) -> f64 {
        match clock {
            Clock::Cpu => self.cpu_ns,
            Clock::Wall => self.wall_ns,
        }
    }

    /// The median on each clock, of at least one timing.
    pub fn median(timings: &[Self]) -> Self {
        let median = |clock| {
            let mut times: Vec<f64> = timings.iter().map(|timing| timing.on(clock)).collect();
            times.sort_by(f64::total_cmp);
            times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
        };
        Self { cpu_ns: median(Clock::Cpu), wall_ns: median(Clock::Wall) }
    }
}

/// What one turn measured.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    /// At least one timed frame.
    pub frames: Vec<Timing>,
    /// Peak memory up to the last of them, if it is watched.
    pub peaks: Option<Peaks>,
}

/// A step of a measurement.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Creates a workload's resources.
    Prepare { workload: String, items: u32, memory: bool },
    /// Times some frames and checks the last. Only this step gives a turn.
    Run { warm_up: u32, samples: u32, patience: Duration },
    /// Frees the workload's resources.
    Finish,
}

/// Something that carries out one contender's steps.
pub trait Serve {
    /// Carries out one step.
    fn serve(&mut self, request: &Request) -> Result<Option<Turn>>;
}

/// A contender in this process. Its device opens on first use.
pub struct Session {
    contender: Contender,
    adapter: String,
    prepared: Option<Prepared>,
    gpu: Option<Gpu>,
}

impl Session {
    /// A session on the adapter with exactly this name.
    pub fn new(contender: Contender, adapter: &str) -> Self {
        Self { contender, adapter: adapter.to_owned(), prepared: None, gpu: None }
    }
}

impl Serve for Session {
    fn serve(&mut self, request: &Request) -> Result<Option<Turn>> {
        match *request {
            Request::Prepare { ref workload, items, memory } => {
                let workload = WORKLOADS.iter().find(|known| known.name == workload).context("no such workload")?;
                let gpu = match &mut self.gpu {
                    _ if matches!(self.contender, Contender::Encase | Contender::Copy) => None,
                    Some(gpu) => Some(gpu),
                    closed => Some(closed.insert(Gpu::open(self.contender, &self.adapter)?)),
                };
                let watch = memory.then(|| Watch::new(&self.adapter)).transpose()?;
                let job = match gpu {
                    Some(gpu) => workload.job(self.contender, gpu, items),
                    None => pack::prepare_peer(self.contender, items),
                }?;
                self.prepared = Some(Prepared { job, workload, items, frame: 0, watch });
            }
            Request::Run { warm_up, samples, patience } => {
                let prepared = self.prepared.as_mut().context("no workload is prepared")?;
                prepared.time_frames(warm_up, patience)?;
                let frames = prepared.time_frames(samples, patience)?;
                let turn = Turn { frames, peaks: prepared.watch.as_ref().map(Watch::peaks) };
                if !self.contender.is_null() {
                    prepared.check()?;
                }
                return Ok(Some(turn));
            }
            Request::Finish => self.prepared = None,
        }
        Ok(None)
    }
}

struct Prepared {
    job: Box<dyn Job>,
    workload: &'static Workload,
    items: u32,
    frame: u32,
    watch: Option<Watch>,
}

impl Prepared {
    /// Times `count` frames, or fewer but at least one if they take longer than `patience`.
    fn time_frames(&mut self, count: u32, patience: Duration) -> Result<Vec<Timing>> {
        let (start, mut frames) = (Instant::now(), Vec::new());
        while frames.len() < count as usize && (frames.is_empty() || start.elapsed() < patience) {
            frames.push(self.time_frame()?);
            self.watch.iter_mut().for_each(Watch::sample);
        }
        Ok(frames)
    }

    fn time_frame(&mut self) -> Result<Timing> {
        self.frame += 1;
        self.job.advance(self.frame);
        self.job.stage()?;
        let start = Instant::now();
        self.job.submit()?;
        let cpu = start.elapsed();
        self.job.wait()?;
        let wall = start.elapsed();
        let each = [cpu, wall].map(|time| time.as_nanos() as f64 / f64::from(self.items));
        let [cpu_ns, wall_ns] = self.job.own_time().map_or(each, |time| [time.as_nanos() as f64; 2]);
        Ok(Timing { cpu_ns, wall_ns })
    }

    fn check(&mut self) -> Result<()> {
        let output = self.job.output()?;
        (self.workload.check)(self.items, self.frame, &output).with_context(|| format!("frame {} is wrong", self.frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clock_has_its_own_median() {
        let timings = [(9.0, 10.0), (1.0, 90.0), (2.0, 30.0), (4.0, 20.0)];
        let timings = timings.map(|(cpu_ns, wall_ns)| Timing { cpu_ns, wall_ns });
        assert_eq!(Timing::median(&timings[..3]), Timing { cpu_ns: 2.0, wall_ns: 30.0 });
        assert_eq!(Timing::median(&timings), Timing { cpu_ns: 3.0, wall_ns: 25.0 });
    }
}
