//! Takes the contenders in turn, so that a drift in the machine's speed falls on all of them alike.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::contender::Contender;
use crate::report::{Measurement, Report};
use crate::session::{Request, Serve, Session, Turn};
use crate::worker::Worker;
use crate::workloads::Workload;

/// What to measure, and how often.
pub struct Plan {
    /// The workloads, in order.
    pub entries: Vec<Entry>,
    /// Turns that each contender takes.
    pub runs: u32,
    /// Timed frames in a turn.
    pub samples: u32,
    /// Untimed frames at the start of a turn.
    pub warm_up: u32,
    /// After this long, a turn stops warming up. After as long again, it stops timing.
    pub patience: Duration,
    /// Whether peak memory is reported.
    pub memory: bool,
    /// How long a worker may take over one request.
    pub timeout: Duration,
}

/// A workload of a plan.
pub struct Entry {
    /// What is done.
    pub workload: &'static Workload,
    /// Items in a frame.
    pub items: u32,
    /// Who does it.
    pub contenders: Vec<Contender>,
}

impl Plan {
    /// The contenders of all the workloads.
    pub fn contenders(&self) -> BTreeSet<Contender> {
        self.entries.iter().flat_map(|entry| entry.contenders.iter().copied()).collect()
    }
}

/// Carries out `plan`. A contender that fails leaves that workload. Each starts afresh on the next.
pub fn run(plan: &Plan, adapter: String) -> Report {
    let mut field = Field { plan, adapter: &adapter, servers: BTreeMap::new() };
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for entry in &plan.entries {
        let workload = entry.workload.name;
        eprintln!("{workload}: {} items, {} runs of {} samples", entry.items, plan.runs, plan.samples);
        for (contender, outcome) in field.measure(entry) {
            match outcome {
                Ok(turns) => results.push(Measurement::new(entry.workload, contender, &turns)),
                Err(error) => failures.push(format!("{workload}, {contender}: {error:#}")),
            }
        }
    }
    drop(field);
    Report { adapter, results, failures }
}

/// The contenders whose device is open.
struct Field<'a> {
    plan: &'a Plan,
    adapter: &'a str,
    servers: BTreeMap<Contender, Box<dyn Serve>>,
}

impl Field<'_> {
    /// Each contender's runs of one workload.
    fn measure(&mut self, entry: &Entry) -> Vec<(Contender, Result<Vec<Turn>>)> {
        let mut outcomes: Vec<_> = entry.contenders.iter().map(|&contender| (contender, Ok(Vec::new()))).collect();
        let prepare =
            Request::Prepare { workload: entry.workload.name.to_owned(), items: entry.items, memory: self.plan.memory };
        let run = Request::Run { warm_up: self.plan.warm_up, samples: self.plan.samples, patience: self.plan.patience };
        let runs = (0..self.plan.runs).map(|_| (&run, "run"));
        for (request, step) in [(&prepare, "set-up")].into_iter().chain(runs).chain([(&Request::Finish, "clean-up")]) {
            for (contender, outcome) in &mut outcomes {
                let Ok(timings) = outcome else { continue };
                match self.ask(*contender, request).context(step) {
                    Ok(timing) => timings.extend(timing),
                    Err(error) => {
                        self.servers.remove(contender);
                        *outcome = Err(error);
                    }
                }
            }
        }
        // What one workload leaves of the heap can double the next one's time.
        self.servers.clear();
        outcomes
    }

    fn ask(&mut self, contender: Contender, request: &Request) -> Result<Option<Turn>> {
        let server = match self.servers.entry(contender) {
            Occupied(open) => open.into_mut(),
            Vacant(slot) if self.plan.contenders().len() == 1 && !self.plan.memory => {
                slot.insert(Box::new(Session::new(contender, self.adapter)))
            }
            Vacant(slot) => slot.insert(Box::new(Worker::spawn(contender, self.adapter, self.plan.timeout)?)),
        };
        server.serve(request)
    }
}
