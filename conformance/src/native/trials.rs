//! The suite as tests for `cargo test` and nextest.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::report::printable;
use super::review;
use super::worker::{Isolation, Pool, serve_if_asked};
use crate::{Candidate, Case, CaseResult, Settings, Verdict, cases, compare_errors};

/// A backend that is opened by the first test that needs it, so that listing tests needs no GPU.
struct Lazy {
    candidate: Candidate,
    pool: OnceLock<Result<Pool, String>>,
}

impl Lazy {
    fn run(&self, case: &Case) -> Result<CaseResult, Failed> {
        let isolation = Isolation::Workers(Duration::from_secs(Isolation::USUAL_TIMEOUT));
        let pool = self.pool.get_or_init(|| Pool::open(&self.candidate, Settings::default(), None, isolation));
        Ok(pool.as_ref().map_err(|problem| printable(problem))?.run(case, &|_| {}))
    }
}

/// The `main` of a test target with `harness = false`: one test for each case on each backend,
/// named `backend::topic::claim`. Each backend's errors are compared with those of the first.
///
/// Cases run in copies of the calling program, so `main` does nothing else and sets no logger.
pub fn run_tests(candidates: Vec<Candidate>) -> ExitCode {
    if let Some(code) = serve_if_asked(&candidates) {
        return code;
    }
    let backends: Arc<[Lazy]> =
        candidates.into_iter().map(|candidate| Lazy { candidate, pool: OnceLock::new() }).collect();
    let mut trials = Vec::new();
    for case in cases() {
        for (index, backend) in backends.iter().enumerate() {
            let name = format!("{}::{}", backend.candidate.name(), case.name());
            let (backends, case) = (backends.clone(), case.clone());
            trials.push(Trial::ignorable_test(name, move || test(&backends, index, &case)));
        }
    }
    let mut code = libtest_mimic::run(&Arguments::from_args(), trials).exit_code();
    for failure in backends.iter().filter_map(|backend| backend.pool.get()?.as_ref().ok()?.close()) {
        eprintln!("error: closing {} failed: {}", failure.backend, printable(&failure.detail));
        code = ExitCode::FAILURE;
    }
    code
}

fn test(backends: &[Lazy], index: usize, case: &Case) -> Result<Completion, Failed> {
    let mut result = backends[index].run(case)?;
    review::offer([&result]);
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
    let detail = printable(&result.detail);
    match result.outcome {
        Verdict::Pass if detail.is_empty() => {}
        Verdict::Pass => eprintln!("warning: {} {detail}", result.case),
        Verdict::Skip => return Ok(Completion::ignored_with(detail)),
        Verdict::Fail => return Err(detail.into()),
    }
    Ok(Completion::Completed)
}
