//! A worker's own side.

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::Mutex;
use std::{env, mem};

use log::{Level, LevelFilter, Log, Metadata, Record};
use pollster::block_on;

use super::{Adapter, Job, MARK, Reply, VARIABLE};
use crate::harness::lock;
use crate::native::sabotage;
use crate::{Candidate, CaseResult, Observer, Session, Stop, cases};

/// Does a worker's job, if this process was started as one.
pub fn serve_if_asked(candidates: &[Candidate]) -> Option<ExitCode> {
    let job = env::var(VARIABLE).ok()?;
    Some(serve(&job, candidates).map_or_else(
        |problem| {
            send(&Reply::Opened(Err(problem)));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

fn serve(job: &str, candidates: &[Candidate]) -> Result<(), String> {
    let job: Job = serde_json::from_str(job).map_err(|error| format!("{VARIABLE} holds no job: {error}"))?;
    let candidate = candidates.iter().find(|candidate| candidate.name() == job.backend);
    let mut candidate = candidate.ok_or_else(|| format!("the worker has no backend {:?}", job.backend))?.clone();
    if let Some(fault) = &job.fault {
        candidate = sabotage::with_fault(&candidate, fault).ok_or_else(|| format!("there is no fault {fault:?}"))?;
    }
    log::set_logger(&LOG).map_err(
        |_| "the suite hears of leaks through its own logger, but this program has set another. Remove that one.",
    )?;
    log::set_max_level(LevelFilter::Warn);

    let session = block_on(Session::open_observed(candidate, job.settings, Box::new(&LOG)));
    let session = session.map_err(|error| error.to_string())?;
    let adapter = session.adapter();
    send(&Reply::Opened(Ok(Adapter { name: adapter.name.clone(), driver: adapter.driver.clone() })));

    let cases = cases();
    let result = |name: &str, outcome| CaseResult::new(session.name(), &adapter.name, name, outcome);
    for name in io::stdin().lines().map_while(Result::ok) {
        send(&Reply::Finished(Box::new(match cases.iter().find(|case| case.name() == name) {
            Some(case) => block_on(session.run(case)),
            None => result(&name, Err(Stop::failure("the worker has no such case: was the program rebuilt?"))),
        })));
    }
    send(&Reply::Finished(Box::new(result("close", block_on(session.close())))));
    Ok(())
}

fn send(reply: &Reply) {
    let line = format!("{MARK}{}\n", serde_json::to_string(reply).expect("a reply is plain data"));
    // Nobody is left to work for.
    if io::stdout().write_all(line.as_bytes()).is_err() {
        process::exit(1);
    }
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

impl Observer for &'static Inbox {
    fn take_log(&self, closing: bool) -> Vec<String> {
        let records = mem::take(&mut *lock(&self.0)).into_iter();
        records.filter(|(level, _)| closing || *level == Level::Error).map(|(_, message)| message).collect()
    }

    fn trying(&self, number: u32) {
        send(&Reply::Trying(number));
    }
}
