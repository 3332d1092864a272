//! The suite as tests for `cargo test` and nextest.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use pollster::block_on;

use super::review;
use crate::{Candidate, Case, CaseResult, Session, Settings, Verdict, cases, compare_errors};

/// A backend that is opened by the first test that needs it, so that listing tests needs no GPU.
struct Lazy {
    candidate: Candidate,
    session: OnceLock<rhi_core::Result<Arc<Session>>>,
}

impl Lazy {
    fn run(&self, case: &Case) -> Result<CaseResult, Failed> {
        let session = self.session.get_or_init(|| block_on(Session::open(self.candidate.clone(), Settings::default())));
        Ok(block_on(session.as_ref()?.run(case)))
    }
}

/// The `main` of a test target with `harness = false`: one test for each case on each backend,
/// named `backend::topic::claim`. Each backend's errors are compared with those of the first.
pub fn run_tests(candidates: Vec<Candidate>) -> ExitCode {
    let backends: Arc<[Lazy]> =
        candidates.into_iter().map(|candidate| Lazy { candidate, session: OnceLock::new() }).collect();
    let mut trials = Vec::new();
    for case in cases() {
        for (index, backend) in backends.iter().enumerate() {
            let name = format!("{}::{}", backend.candidate.name(), case.name());
            let (backends, case) = (backends.clone(), case.clone());
            trials.push(Trial::ignorable_test(name, move || test(&backends, index, &case)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn test(backends: &[Lazy], index: usize, case: &Case) -> Result<Completion, Failed> {
    let mut result = backends[index].run(case)?;
    review::offer(std::slice::from_ref(&result));
    // nextest gives each test a process, so the first backend's errors are made again here. If that
    // backend cannot open, its own tests say so.
    if index > 0
        && !result.errors.is_empty()
        && let Ok(reference) = backends[0].run(case)
    {
        let mut both = [reference, result];
        compare_errors(&mut both);
        [_, result] = both;
    }
    match result.outcome {
        Verdict::Pass => Ok(Completion::Completed),
        Verdict::Skip => Ok(Completion::ignored_with(result.detail)),
        Verdict::Fail => Err(result.detail.into()),
    }
}
