//! Shares work among threads.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::{Case, CaseResult, Session, compare_errors};

/// Runs each case on each session in this process, `jobs` cases at a time, and compares the
/// backends' errors.
///
/// `finished` is given each case's results as they come. They are returned in the order of `cases`,
/// and for each case in the order of `sessions`.
pub fn run_all(
    sessions: &[Arc<Session>],
    cases: &[Case],
    jobs: NonZeroUsize,
    finished: impl Fn(&[CaseResult]) + Sync,
) -> Vec<CaseResult> {
    let rows = map(cases, jobs, |case| {
        let mut results: Vec<_> = sessions.iter().map(|session| pollster::block_on(session.run(case))).collect();
        compare_errors(&mut results);
        finished(&results);
        results
    });
    rows.into_iter().flatten().collect()
}

/// Does `work` on each item, `jobs` at a time, and returns the results in the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: NonZeroUsize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let job = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut done: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.get().min(items.len())).map(|_| scope.spawn(job)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
