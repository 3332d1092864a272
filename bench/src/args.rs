//! The command line, and the plan that it asks for.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};

use crate::contender::Contender;
use crate::schedule::{Entry, Plan};
use crate::workloads::WORKLOADS;

/// Times this RHI beside wgpu, blade and raw Vulkan, and checks what each of them produced.
#[derive(Debug, Parser)]
pub struct Args {
    /// Runs the workloads whose name contains TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Runs only the workloads with exactly these names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with = "filter")]
    workload: Vec<String>,
    /// Also writes the results to FILE
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Also draws the results to FILE, as SVG
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Also reports each contender's peak memory
    #[arg(long)]
    memory: bool,
    /// Items in a frame, in place of each workload's own number
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    items: Option<u32>,
    /// Uses the adapter whose name contains TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    pub adapter: Option<String>,
    /// Runs only these contenders. A single one runs in this process, where a profiler sees it
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true)]
    contender: Vec<Contender>,
    /// Turns that each contender takes [default: 5]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Timed frames in a turn [default: 11, or as many as half a second holds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// Uses few items, runs and samples: enough to check every contender, too few to time it
    #[arg(long)]
    quick: bool,
    /// Gives up on a contender whose set-up or turn takes longer, when there are several
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Serves one contender over standard input and output
    #[arg(long, hide = true)]
    pub worker: Option<Contender>,
}

impl Args {
    /// What to measure. A choice that leaves nothing is an error.
    pub fn plan(&self) -> Result<Plan> {
        let filter = self.filter.as_deref().unwrap_or_default();
        let wanted = filter.to_lowercase();
        let named =
            |name: &str| self.workload.is_empty() || self.workload.iter().any(|one| one.eq_ignore_ascii_case(name));
        let matching: Vec<_> =
            WORKLOADS.iter().filter(|workload| workload.name.contains(&wanted) && named(workload.name)).collect();
        let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
        for name in &self.workload {
            let known = names.iter().any(|known| known.eq_ignore_ascii_case(name));
            ensure!(known, "there is no workload {name:?}. Choose from {}.", names.join(", "));
        }
        ensure!(!matching.is_empty(), "no workload's name contains {filter:?}. Choose from {}.", names.join(", "));

        let entries: Vec<_> = matching
            .into_iter()
            .map(|workload| Entry {
                workload,
                items: self.items.unwrap_or(if self.quick { workload.quick_items } else { workload.items }),
                contenders: workload.contenders.iter().copied().filter(|&contender| self.wants(contender)).collect(),
            })
            .filter(|entry| !entry.contenders.is_empty())
            .collect();
        ensure!(!entries.is_empty(), "the chosen contenders run none of the chosen workloads. Leave out --contender.");

        let (runs, samples, warm_up) = if self.quick { (2, 2, 1) } else { (5, 11, 3) };
        Ok(Plan {
            entries,
            runs: self.runs.unwrap_or(runs),
            samples: self.samples.unwrap_or(samples),
            warm_up,
            patience: if self.samples.is_some() { Duration::MAX } else { Duration::from_millis(500) },
            memory: self.memory,
            timeout: Duration::from_secs(self.timeout.into()),
        })
    }

    fn wants(&self, contender: Contender) -> bool {
        if self.contender.is_empty() { !contender.is_null() } else { self.contender.contains(&contender) }
    }
}
