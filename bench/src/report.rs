//! The results, as tables and as JSON.

use std::fmt;

use serde::Serialize;

use crate::contender::Contender;
use crate::goals::{Bound, FLAT, Flat, GOALS, Goal};
use crate::session::Timing;
use crate::workloads::{Clock, WORKLOADS};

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
}

impl Report {
    fn time(&self, workload: &str, contender: Contender, clock: Clock) -> Option<f64> {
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
        let judged = GOALS.iter().filter_map(line).chain(FLAT.iter().filter_map(flat));
        judged
            .map(|(workload, ours, goal, (ratio, met))| {
                format!("{workload:<18}{ours:<14}{goal:<40}{ratio:>7.2}x  {}", if met { "met" } else { "missed" })
            })
            .collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Adapter: {}\n", self.adapter)?;
        writeln!(f, "{:<18}{:<14}{:>14}{:>14}{:>9}", "workload", "contender", "cpu ns/item", "wall ns/item", "spread")?;
        for Measurement { workload, contender, timing: Timing { cpu_ns, wall_ns }, spread } in &self.results {
            writeln!(f, "{workload:<18}{contender:<14}{cpu_ns:>14.1}{wall_ns:>14.1}{:>8.0}%", spread * 100.0)?;
        }
        for (title, lines) in [("Goals", &self.goal_lines()), ("Failed", &self.failures)] {
            if !lines.is_empty() {
                writeln!(f, "\n{title}:\n{}", lines.join("\n"))?;
            }
        }
        Ok(())
    }
}
