//! Runs cases on one backend.

use std::sync::{Arc, Mutex};

use rhi_core::backend::Properties;
use rhi_core::{AdapterInfo, Device, Features, Options};
use serde::{Deserialize, Serialize};

use super::context::Run;
use super::panic::contained;
use super::{Candidate, Case, CaseResult, Cx, Observer, Outcome, Snapshot, Stop, Verdict, lock};

/// What a whole run shares.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Part of the adapter's name. Without it each backend chooses.
    pub adapter: Option<String>,
    /// What the inputs of property cases are drawn from.
    pub seed: u64,
    /// How many inputs each property case tries.
    pub inputs: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { adapter: None, seed: 0, inputs: 24 }
    }
}

/// A backend and its adapter, ready to run cases from any number of threads.
///
/// Opening a device costs more than most cases do, so one that has seen no failure is used again.
pub struct Session {
    pub(super) candidate: Candidate,
    pub(super) settings: Settings,
    /// What a case's first device is opened with.
    pub(super) options: Options,
    pub(super) observer: Box<dyn Observer>,
    adapter: AdapterInfo,
    /// The parts of WebGPU that the adapter does not offer.
    lacked: Features,
    idle: Mutex<Vec<Lease>>,
}

/// A device that one case at a time uses.
pub(super) struct Lease {
    pub device: Device,
    /// The options that it was opened with, as text, or `None` if it is not to be used again.
    pub key: Option<String>,
}

impl Session {
    /// Opens a first device, so that a missing adapter or validation layer is reported once.
    pub async fn open(candidate: Candidate, settings: Settings) -> rhi_core::Result<Arc<Self>> {
        Self::open_observed(candidate, settings, Box::new(())).await
    }

    /// As [`open`](Self::open), for a runner that runs one case at a time and watches it.
    pub(crate) async fn open_observed(
        candidate: Candidate,
        settings: Settings,
        observer: Box<dyn Observer>,
    ) -> rhi_core::Result<Arc<Self>> {
        let mut options = Options::default().driver_validation();
        options.adapter.clone_from(&settings.adapter);
        let backend = candidate.backend(&options).await?;
        let Properties { adapter, features, .. } = backend.properties();
        let lacked = Features::PORTABLE - features;
        let first = Lease { device: Device::new(backend, &options)?, key: Some(key(&options)) };
        // Finding the adapters logs the troubles of every driver and API on the machine.
        observer.take_log(false);
        Ok(Arc::new(Self { candidate, settings, options, observer, adapter, lacked, idle: Mutex::new(vec![first]) }))
    }

    /// The backend's name.
    pub fn name(&self) -> &str {
        self.candidate.name()
    }

    /// The adapter that cases run on.
    pub fn adapter(&self) -> &AdapterInfo {
        &self.adapter
    }

    /// Runs one case.
    pub async fn run(self: &Arc<Self>, case: &Case) -> CaseResult {
        let run = Run::new(self.clone(), case.name());
        let outcome = contained(async { case.run(&Cx::start(&run).await?).await }).await;
        let outcome = outcome.map_err(|stop| stop.excused_by(self.lacked));
        let mut result = CaseResult::new(self.name(), &self.adapter.name, case.name(), outcome);
        if let Err(Stop::Fail(failure)) = contained(run.settle()).await {
            result.fail(&failure.detail);
        }
        result.errors = run.errors.take();
        result.snapshots = run.snapshots.take();
        let differences: Vec<String> = result.snapshots.iter().filter_map(Snapshot::difference).collect();
        differences.iter().for_each(|difference| result.fail(difference));
        result.images = result.images.or_else(|| result.snapshots.iter().find_map(Snapshot::images));

        let reusable = result.outcome != Verdict::Fail;
        if let Err(Stop::Fail(failure)) = contained(async { self.take_back(run.leases.take(), reusable) }).await {
            result.fail(&failure.detail);
        }
        self.candidate.account_for(&self.adapter.driver, &mut result);
        result
    }

    /// Destroys the idle devices, and fails if their driver has anything to say, as of a leak.
    pub async fn close(&self) -> Outcome {
        let idle = std::mem::take(&mut *lock(&self.idle));
        contained(async { self.take_back(idle, false) }).await
    }

    /// An idle device with these options, or else a new one.
    pub(super) async fn lease(&self, options: &Options) -> rhi_core::Result<Lease> {
        let key = Some(key(options));
        let idle = lock(&self.idle).extract_if(.., |lease| lease.key == key).next();
        match idle {
            Some(lease) => Ok(lease),
            None => Ok(Lease { device: Device::new(self.candidate.backend(options).await?, options)?, key }),
        }
    }

    fn take_back(&self, leases: Vec<Lease>, reusable: bool) -> Outcome {
        const MOST_IDLE: usize = 32;

        for lease in leases.into_iter().filter(|lease| reusable && lease.key.is_some()) {
            let mut idle = lock(&self.idle);
            if idle.len() == MOST_IDLE {
                idle.remove(0);
            }
            idle.push(lease);
        }
        silent(self.observer.take_log(true), " while a device was destroyed")
    }
}

/// Fails if there are any of the driver's `messages`.
pub(super) fn silent(messages: Vec<String>, when: &str) -> Outcome {
    const SHOWN: usize = 3;

    let shown = messages[..messages.len().min(SHOWN)].join("\n");
    match messages.len() {
        0 => Ok(()),
        count => Err(Stop::failure(format!("the driver reported {count} problem(s){when}:\n{shown}"))),
    }
}

fn key(options: &Options) -> String {
    format!("{options:?}")
}
