//! Times this RHI beside wgpu, blade and raw Vulkan, and checks what each of them produced.
//!
//! `workloads` holds the timed code: a folder for each workload, with a file for each contender. `setup` holds what
//! a contender needs whatever the workload. `schedule` takes the contenders in turn, each in a `worker` process.

mod args;
mod chart;
mod contender;
mod goals;
mod memory;
mod report;
mod schedule;
mod session;
mod setup;
mod worker;
mod workloads;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::args::Args;

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    if let Some(contender) = args.worker {
        return worker::serve(contender, args.adapter.as_deref().unwrap_or_default());
    }
    let plan = args.plan()?;
    let needs_gpu = plan.contenders().iter().any(|contender| !contender.is_null());
    let adapter = if needs_gpu { setup::ash::choose_adapter(args.adapter.as_deref())? } else { "none".to_owned() };
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build: its times say nothing about speed.");
    }

    let report = schedule::run(&plan, adapter);
    print!("{report}");
    if let Some(path) = &args.json {
        let json = serde_json::to_string_pretty(&report)? + "\n";
        std::fs::write(path, json).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if let Some(path) = &args.chart {
        std::fs::write(path, chart::draw(&report)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    ensure!(report.failures.is_empty(), "{} of the measurements failed", report.failures.len());
    Ok(())
}
