//! The program's options, and what they choose.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use clap::Parser;

use super::worker::Isolation;
use crate::{Candidate, Case, CaseResult, Settings, cases};

/// Runs the conformance cases on each backend, and prints a table of the results.
///
/// Exits with 1 if a case fails or none passes, and with 2 if the options are wrong.
#[derive(Parser)]
#[command(name = "rhi-conformance", version)]
pub struct Arguments {
    /// Run only on this backend
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// Use the adapter whose name contains TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    adapter: Option<String>,
    /// Run on every adapter of each backend
    #[arg(long, conflicts_with = "adapter")]
    pub all_adapters: bool,
    /// Run only the cases whose names contain TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results to FILE as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Also write the results to FILE as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the results to FILE as one HTML page, with the images of failures
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// The seed of the property cases' inputs
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// How many inputs each property case tries
    #[arg(long, value_name = "N", default_value_t = Settings::default().inputs)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// How many cases run at once [default: one for each core, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long a case, or one input of a property, may take before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = Isolation::USUAL_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Run the cases in this process, for a debugger. A crash then ends the run, and leaks go unheard
    #[arg(long, conflicts_with = "timeout")]
    in_process: bool,
    /// Build the cases to wasm, and run them on `wgpu` in headless Chromium (through `cargo xtask conformance`)
    #[arg(long, conflicts_with_all = ["all_adapters", "in_process", "list_adapters", "sabotage"])]
    browser: bool,
    /// Each word of the command that starts a page and relays to it
    #[arg(long, hide = true, requires = "browser")]
    relay: Vec<OsString>,
    /// List the cases, or with --sabotage the faults, instead of running them
    #[arg(long)]
    pub list: bool,
    /// List each backend's adapters instead of running cases
    #[arg(long, conflicts_with = "list")]
    pub list_adapters: bool,
    /// Add deliberate faults to the first backend, one at a time, and fail unless a case catches each
    #[arg(long, conflicts_with_all = ["all_adapters", "in_process", "json", "junit", "html"])]
    pub sabotage: bool,
    /// Add only the faults whose names contain TEXT, in any letter case
    #[arg(long, value_name = "TEXT", requires = "sabotage")]
    pub fault: Option<String>,
}

impl Arguments {
    pub fn choose_backends(&self, mut candidates: Vec<Candidate>) -> Result<Vec<Candidate>, String> {
        if candidates.is_empty() {
            return Err("this program has no backend. Build it with the feature `vulkan` or `wgpu`.".into());
        }
        if self.browser {
            if self.relay.is_empty() && !self.list {
                return Err(
                    "--browser needs a build for wasm. In a checkout, run `cargo xtask conformance --browser`.".into(),
                );
            }
            candidates.retain(|candidate| candidate.name() == "wgpu");
        }
        let Some(wanted) = &self.backend else { return Ok(candidates) };
        let names = candidates.iter().map(Candidate::name).collect::<Vec<_>>().join(", ");
        candidates.retain(|candidate| candidate.name().eq_ignore_ascii_case(wanted));
        if candidates.is_empty() {
            return Err(format!("there is no backend {wanted:?}. Choose one of: {names}."));
        }
        Ok(candidates)
    }

    pub fn choose_cases(&self) -> Result<Vec<Case>, String> {
        let filter = self.filter.as_deref().unwrap_or_default();
        let cases: Vec<Case> = cases().into_iter().filter(|case| case.matches(filter)).collect();
        if cases.is_empty() {
            return Err(format!("no case's name contains {filter:?}. --list shows the names."));
        }
        Ok(cases)
    }

    pub fn settings(&self) -> Settings {
        Settings { adapter: self.adapter.clone(), seed: self.seed, inputs: self.cases }
    }

    pub fn isolation(&self) -> Isolation {
        let timeout = Duration::from_secs(self.timeout);
        match self {
            Self { in_process: true, .. } => Isolation::None,
            Self { browser: true, .. } => Isolation::Browser(self.relay.clone(), timeout),
            _ => Isolation::Workers(timeout),
        }
    }

    pub fn jobs(&self) -> NonZeroUsize {
        // Each job holds several devices, and drivers limit how many there can be.
        const MOST: NonZeroUsize = NonZeroUsize::new(8).unwrap();
        self.jobs.unwrap_or_else(|| thread::available_parallelism().map_or(NonZeroUsize::MIN, |cores| cores.min(MOST)))
    }

    /// The command that runs the case of `result` again, as it ran here.
    pub fn repeat(&self, result: &CaseResult) -> String {
        let mut command = match env::var("CARGO_PKG_NAME") {
            _ if self.browser => "cargo xtask conformance --browser".to_owned(),
            Ok(package) if package == env!("CARGO_PKG_NAME") => "cargo xtask conformance".to_owned(),
            _ => quoted(&env::args_os().next().unwrap_or_default().to_string_lossy()),
        };
        command += &format!(" --filter {}", quoted(&result.case));
        for (option, value) in [("backend", &self.backend), ("adapter", &self.adapter)] {
            command.extend(value.as_deref().map(|value| format!(" --{option} {}", quoted(value))));
        }
        if self.all_adapters {
            command += " --all-adapters";
        }
        let usual = Settings::default();
        if (self.seed, self.cases) != (usual.seed, usual.inputs) {
            command += &format!(" --seed {} --cases {}", self.seed, self.cases);
        }
        command
    }
}

/// `word` as one argument of a shell.
fn quoted(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-:./".contains(c));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
