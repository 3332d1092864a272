//! The results, as tables and as JSON.

use std::fmt;

use serde::Serialize;

use crate::contender::Contender::{self, RhiVulkan, RhiWgpu, WgpuTuned};
use crate::goals::{Bound, FLAT, Flat, GOALS, Goal, LARGE, SIZED, TIME_GOALS};
use crate::memory::Peaks;
use crate::session::{Timing, Turn};
use crate::workloads::{Clock, WORKLOADS, Workload};

/// Everything that was measured.
#[derive(Serialize)]
pub struct Report {
    /// The name of the adapter that every contender used.
    pub adapter: String,
    /// The measurements whose output was right.
    pub results: Vec<Measurement>,
    /// A line for each of the others.
    #[serde(skip)]
    pub failures: Vec<String>,
}

/// One contender's time on one workload.
#[derive(Serialize)]
pub struct Measurement {
    /// The workload's name.
    pub workload: &'static str,
    /// Who ran it.
    pub contender: Contender,
    /// The median over the runs.
    #[serde(flatten)]
    pub timing: Timing,
    /// The slowest run less the fastest, as a share of the median, on the workload's clock.
    #[serde(skip)]
    pub spread: f64,
    /// The 99th percentile of all timed frames, on the workload's clock.
    #[serde(skip)]
    pub p99: f64,
    /// Peak memory, if it was watched.
    #[serde(skip)]
    pub peaks: Option<Peaks>,
}

impl Measurement {
    /// Sums up at least one turn.
    pub fn new(workload: &Workload, contender: Contender, turns: &[Turn]) -> Self {
        let sorted = |timings: &mut dyn Iterator<Item = &Timing>| {
            let mut times: Vec<f64> = timings.map(|timing| timing.on(workload.clock)).collect();
            times.sort_by(f64::total_cmp);
            times
        };
        let medians: Vec<_> = turns.iter().map(|turn| Timing::median(&turn.frames)).collect();
        let (runs, frames) = (sorted(&mut medians.iter()), sorted(&mut turns.iter().flat_map(|turn| &turn.frames)));
        let timing = Timing::median(&medians);
        Self {
            workload: workload.name,
            contender,
            timing,
            spread: (runs[runs.len() - 1] - runs[0]) / timing.on(workload.clock),
            p99: frames[(frames.len() * 99).div_ceil(100) - 1],
            // The first turn's, from before any output was read back to be checked.
            peaks: turns[0].peaks,
        }
    }
}

impl Report {
    /// A contender's time on a workload, if it was measured.
    pub fn time(&self, workload: &str, contender: Contender, clock: Clock) -> Option<f64> {
        let found = self.results.iter().find(|result| result.workload == workload && result.contender == contender);
        found.map(|result| result.timing.on(clock))
    }

    /// A line for each goal whose two contenders were both measured.
    fn goal_lines(&self) -> Vec<String> {
        let line = |&Goal(workload, ours, peer, bound): &Goal| {
            let clock = WORKLOADS.iter().find(|known| known.name == workload)?.clock;
            let (ratio, met) = bound.judge(self.time(workload, ours, clock)?, self.time(workload, peer, clock)?);
            let goal = match bound {
                Bound::Faster(least) => format!("at least {least}x the speed of {peer}"),
                Bound::Within(most) => format!("at most {most}x the time of {peer}"),
            };
            Some((workload, ours, goal, (ratio, met)))
        };
        let flat = |&Flat(workload, ours, base, most): &Flat| {
            let [large, small] = [workload, base].map(|workload| self.time(workload, ours, Clock::Cpu));
            Some((
                workload,
                ours,
                format!("at most {most}x its time on {base}"),
                Bound::Within(most).judge(large?, small?),
            ))
        };
        let time_line = |&(workload, ours, most): &(&str, Contender, f64)| {
            let (time, goal) = (self.time(workload, ours, Clock::Cpu)?, format!("under {most} ns"));
            Some(format!(
                "{workload:<22}{ours:<18}{goal:<42}{time:>5.1} ns  {}",
                if time < most { "met" } else { "missed" }
            ))
        };
        let sizes = WORKLOADS.iter().filter_map(|workload| {
            let (plain, end) = SIZED.iter().find_map(|plain| Some((*plain, workload.name.strip_prefix(plain)?)))?;
            (!end.is_empty()).then_some((workload.name, plain, end))
        });
        let per_byte = |(workload, plain, end): (&'static str, &str, &str)| {
            let (_, bytes) = LARGE.iter().find(|(large, _)| *large == end)?;
            let [own, base] = [workload, plain].map(|workload| self.time(workload, RhiVulkan, Clock::Wall));
            let goal = format!("at most 2x its time for a byte of {plain}");
            Some((workload, RhiVulkan, goal, Bound::Within(2.0).judge(own? / bytes, base?)))
        };
        let judged = (GOALS.iter().filter_map(line).chain(FLAT.iter().filter_map(flat)))
            .chain(
                sizes
                    .clone()
                    .filter_map(|(workload, ..)| line(&Goal(workload, RhiWgpu, WgpuTuned, Bound::Within(1.15)))),
            )
            .chain(sizes.filter_map(per_byte));
        judged
            .map(|(workload, ours, goal, (ratio, met))| {
                format!("{workload:<22}{ours:<18}{goal:<42}{ratio:>7.2}x  {}", if met { "met" } else { "missed" })
            })
            .chain(TIME_GOALS.iter().filter_map(time_line))
            .collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Adapter: {}\n", self.adapter)?;
        let [cpu, wall] = ["cpu ns/item", "wall ns/item"];
        writeln!(f, "{:<22}{:<18}{cpu:>14}{wall:>14}{:>14}{:>9}", "workload", "contender", "p99", "spread")?;
        let mut memory = Vec::new();
        for Measurement { workload, contender, timing: Timing { cpu_ns, wall_ns }, spread, p99, peaks } in &self.results
        {
            let row = format!("{workload:<22}{contender:<18}");
            writeln!(f, "{row}{cpu_ns:>14.1}{wall_ns:>14.1}{p99:>14.1}{:>8.0}%", spread * 100.0)?;
            memory.extend(
                peaks.map(|Peaks { host, gpu }| format!("{row}{:>8} MiB host{:>8} MiB GPU", host >> 20, gpu >> 20)),
            );
        }
        for (title, lines) in [("Peak memory", &memory), ("Goals", &self.goal_lines()), ("Failed", &self.failures)] {
            if !lines.is_empty() {
                writeln!(f, "\n{title}:\n{}", lines.join("\n"))?;
            }
        }
        Ok(())
    }
}
