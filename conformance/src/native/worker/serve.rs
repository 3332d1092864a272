//! A worker process's own side.

use std::env;
use std::io::{self, Write};
use std::process::{self, ExitCode};

use pollster::block_on;

use super::VARIABLE;
use crate::Candidate;
use crate::native::sabotage;
use crate::worker::{Job, Reply, work};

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
    let (job, mut candidate) = Job::parse(job, candidates)?;
    if let Some(fault) = &job.fault {
        candidate = sabotage::with_fault(&candidate, fault).ok_or_else(|| format!("there is no fault {fault:?}"))?;
    }
    let mut lines = io::stdin().lines().map_while(Result::ok);
    block_on(work(candidate, job.settings, async || lines.next().unwrap_or_default(), send))
}

fn send(reply: &Reply) {
    // Nobody is left to work for.
    if io::stdout().write_all(reply.line().as_bytes()).is_err() {
        process::exit(1);
    }
}
