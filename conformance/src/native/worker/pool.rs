//! The workers of one backend on one adapter.

use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pollster::block_on;

use super::process::Process;
use super::{Adapter, Job};
use crate::harness::lock;
use crate::{Candidate, Case, CaseResult, Outcome, Session, Settings, Stop, Verdict};

/// Where cases run.
#[derive(Clone)]
pub enum Isolation {
    /// In workers, which have this long for each case or input.
    Workers(Duration),
    /// In a browser's pages, each behind a run of this command, with that long too.
    Browser(Vec<OsString>, Duration),
    /// In this process, where a debugger sees them.
    None,
}

impl Isolation {
    /// The seconds that a case has unless the user says otherwise.
    pub const USUAL_TIMEOUT: u64 = 120;
}

/// Runs cases from any number of threads. It has as many workers as have been busy at once.
pub struct Pool {
    candidate: Candidate,
    adapter: Adapter,
    place: Place,
}

enum Place {
    Workers { job: Job, relay: Vec<OsString>, timeout: Duration, idle: Mutex<Vec<Process>> },
    Here(Arc<Session>),
}

impl Pool {
    /// Opens the backend once, so that one that cannot be opened is reported once.
    pub fn open(
        candidate: &Candidate,
        settings: Settings,
        fault: Option<&str>,
        isolation: Isolation,
    ) -> Result<Self, String> {
        let job = Job { backend: candidate.name().into(), settings: settings.clone(), fault: fault.map(str::to_owned) };
        let workers = |relay: Vec<OsString>, timeout| {
            let (first, adapter) = Process::start(&job, &relay, timeout)?;
            Ok::<_, String>((adapter, Place::Workers { job, relay, timeout, idle: Mutex::new(vec![first]) }))
        };
        let (adapter, place) = match isolation {
            Isolation::Workers(timeout) => workers(Vec::new(), timeout)?,
            Isolation::Browser(relay, timeout) => workers(relay, timeout)?,
            Isolation::None => {
                let session = block_on(Session::open(candidate.clone(), settings)).map_err(|e| e.to_string())?;
                let adapter = session.adapter();
                (Adapter { name: adapter.name.clone(), driver: adapter.driver.clone() }, Place::Here(session))
            }
        };
        Ok(Self { candidate: candidate.clone(), adapter, place })
    }

    pub fn backend(&self) -> &str {
        self.candidate.name()
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// Runs a case. `trying` is told each input that a property reaches.
    pub fn run(&self, case: &Case, trying: &dyn Fn(u32)) -> CaseResult {
        let started = Instant::now();
        let result = match &self.place {
            Place::Here(session) => Ok(block_on(session.run(case))),
            Place::Workers { job, relay, timeout, idle } => {
                let process = lock(idle).pop();
                let process = process.map_or_else(|| Process::start(job, relay, *timeout).map(|(new, _)| new), Ok);
                process.and_then(|mut process| {
                    let result = process.run(case.name(), trying)?;
                    lock(idle).push(process);
                    Ok(result)
                })
            }
        };
        let mut result = result.unwrap_or_else(|problem| {
            let mut result = self.result(case.name(), Err(Stop::failure(problem)));
            self.candidate.account_for(&self.adapter.driver, &mut result);
            result
        });
        result.seconds = started.elapsed().as_secs_f32();
        result
    }

    /// Destroys every device. If that goes wrong, as with a leak, returns a failure named `close`.
    pub fn close(&self) -> Option<CaseResult> {
        let results = match &self.place {
            Place::Here(session) => vec![self.result("close", block_on(session.close()))],
            Place::Workers { idle, .. } => {
                let failure = |problem| self.result("close", Err(Stop::failure(problem)));
                lock(idle).drain(..).map(|process| process.close().unwrap_or_else(failure)).collect()
            }
        };
        results.into_iter().find(|result| result.outcome == Verdict::Fail)
    }

    fn result(&self, case: &str, outcome: Outcome) -> CaseResult {
        CaseResult::new(self.backend(), &self.adapter.name, case, outcome)
    }
}
