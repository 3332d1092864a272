//! What a worker and the program that started it say to each other, and the worker's own loop. A
//! worker is a process or a browser's page.
//!
//! It opens the backend of its [`Job`], runs the case that each line of its input names, and
//! destroys its devices at an empty line or the end.

use std::mem;
use std::sync::Mutex;

use log::{Level, LevelFilter, Log, Metadata, Record};
use serde::{Deserialize, Serialize};

use crate::harness::lock;
use crate::{Candidate, CaseResult, Observer, Session, Settings, Stop, cases, skip};

/// What sets a [`Reply`] apart from whatever else a driver prints.
pub const MARK: &str = "@rhi-conformance-reply ";

/// What a worker opens.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub backend: String,
    pub settings: Settings,
    /// The deliberate fault to add.
    pub fault: Option<String>,
}

impl Job {
    /// Reads a job, and finds its backend among `candidates`.
    pub fn parse(text: &str, candidates: &[Candidate]) -> Result<(Self, Candidate), String> {
        let job: Self = serde_json::from_str(text).map_err(|error| format!("the worker has no job: {error}"))?;
        let candidate = candidates.iter().find(|candidate| candidate.name() == job.backend);
        let candidate = candidate.ok_or_else(|| format!("the worker has no backend {:?}", job.backend))?.clone();
        Ok((job, candidate))
    }
}

/// The adapter that a worker has opened.
#[derive(Clone, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub driver: String,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened(Result<Adapter, String>),
    /// A property has reached this input, so the worker has not hung.
    Trying(u32),
    Finished(Box<CaseResult>),
}

impl Reply {
    /// The line that carries it.
    pub fn line(&self) -> String {
        format!("{MARK}{}\n", serde_json::to_string(self).expect("a reply is plain data"))
    }
}

/// Runs the cases that `next` names. An error is one of opening, and has not been sent.
pub async fn work(
    candidate: Candidate,
    settings: Settings,
    mut next: impl AsyncFnMut() -> String,
    send: fn(&Reply),
) -> Result<(), String> {
    log::set_logger(&LOG).map_err(
        |_| "the suite hears of leaks through its own logger, but this program has set another. Remove that one.",
    )?;
    log::set_max_level(LevelFilter::Warn);

    let session = Session::open_observed(candidate, settings, Box::new(Watch { send })).await;
    let session = session.map_err(|error| error.to_string())?;
    let adapter = session.adapter();
    send(&Reply::Opened(Ok(Adapter { name: adapter.name.clone(), driver: adapter.driver.clone() })));

    let cases = cases();
    let result = |name: &str, outcome| CaseResult::new(session.name(), &adapter.name, name, outcome);
    while let Some(name) = Some(next().await).filter(|name| !name.is_empty()) {
        send(&Reply::Finished(Box::new(match cases.iter().find(|case| case.name() == name) {
            Some(case) => session.run(case).await,
            // The names come from a native build, which has the cases that wasm leaves out.
            None if cfg!(target_family = "wasm") => {
                result(&name, skip("threads, blocking or unwinding, which wasm lacks"))
            }
            None => result(&name, Err(Stop::failure("the worker has no such case: was the program rebuilt?"))),
        })));
    }
    send(&Reply::Finished(Box::new(result("close", session.close().await))));
    Ok(())
}

/// The warnings and errors that have been logged and not taken.
struct Inbox(Mutex<Vec<(Level, String)>>);

static LOG: Inbox = Inbox(Mutex::new(Vec::new()));

impl Log for Inbox {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record) {
        // EGL reports each driver that it tries and passes over while it opens a display.
        if record.target() == "wgpu_hal::gles::egl" {
            return;
        }
        let message = format!("{}: {}", record.target(), record.args());
        lock(&self.0).push((record.level(), message));
    }

    fn flush(&self) {}
}

struct Watch {
    send: fn(&Reply),
}

impl Observer for Watch {
    fn take_log(&self, closing: bool) -> Vec<String> {
        let records = mem::take(&mut *lock(&LOG.0)).into_iter();
        records.filter(|(level, _)| closing || *level == Level::Error).map(|(_, message)| message).collect()
    }

    fn trying(&self, number: u32) {
        (self.send)(&Reply::Trying(number));
    }
}
