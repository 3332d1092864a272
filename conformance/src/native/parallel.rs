//! Runs cases on several threads.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::{Case, CaseResult, Session, compare_errors};

/// Runs each case on each session, `jobs` cases at a time, and compares the backends' errors.
///
/// `finished` is given each case's results as they come. They are returned in the order of `cases`,
/// and for each case in the order of `sessions`.
pub fn run_all(
    sessions: &[Arc<Session>],
    cases: &[Case],
    jobs: NonZeroUsize,
    finished: impl Fn(&[CaseResult]) + Sync,
) -> Vec<CaseResult> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(case) = cases.get(index) else { return done };
            let mut results: Vec<_> = sessions.iter().map(|session| pollster::block_on(session.run(case))).collect();
            compare_errors(&mut results);
            finished(&results);
            done.push((index, results));
        }
    };
    let mut done: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get().min(cases.len())).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
