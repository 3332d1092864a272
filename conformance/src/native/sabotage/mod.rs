//! Tests the suite: adds deliberate faults to a real backend, and finds a case that catches each.
//!
//! Many of the faults break the backend's contract, so they only ever run in worker processes.

mod fault;
mod saboteur;

use std::io::Write;

use fault::Fault;
use saboteur::Saboteur;

use super::arguments::Arguments;
use super::parallel;
use super::report::{print, printable};
use super::worker::Pool;
use crate::{Candidate, Case, CaseResult, Verdict};

/// `candidate`, with the fault called `name`.
pub fn with_fault(candidate: &Candidate, name: &str) -> Option<Candidate> {
    let fault = *Fault::ALL.iter().find(|fault| fault.name() == name)?;
    Some(candidate.hooked(move || Saboteur::new(fault)))
}

/// Prints which of `cases` catches each fault, and returns whether all were caught.
pub fn run(arguments: &Arguments, candidate: &Candidate, cases: &[Case]) -> Result<bool, String> {
    let wanted = arguments.fault.as_deref().unwrap_or_default();
    let faults: Vec<Fault> =
        Fault::ALL.iter().copied().filter(|it| it.name().contains(&wanted.to_lowercase())).collect();
    if faults.is_empty() {
        let names: Vec<&str> = Fault::ALL.iter().map(|fault| fault.name()).collect();
        return Err(format!("no fault's name contains {wanted:?}. Choose from: {}.", names.join(", ")));
    }
    let width = faults.iter().map(|fault| fault.name().len()).max().unwrap_or(0);
    let line = |fault: &Fault, text: &str| print(|out| writeln!(out, "{:<width$}  {}", fault.name(), printable(text)));
    if arguments.list {
        return faults.iter().try_for_each(|fault| line(fault, fault.description())).map(|()| true);
    }

    let open = |fault| Pool::open(candidate, arguments.settings(), fault, arguments.isolation());
    let sound = open(None)?;
    let adapter = sound.adapter();
    eprintln!("{}", printable(&format!("{}: {} ({})", sound.backend(), adapter.name, adapter.driver)));
    let catches = parallel::map(&faults, arguments.jobs(), |fault| {
        let catch = first_catch(*fault, &open(Some(fault.name()))?, &sound, cases);
        match &catch {
            Some(result) => line(fault, &format!("caught by {} ({})", result.case, symptom(&result.detail)))?,
            None => line(fault, &format!("SURVIVED: {}", fault.description()))?,
        }
        Ok(catch.is_some())
    });
    let caught = catches.into_iter().collect::<Result<Vec<bool>, String>>()?.into_iter().filter(|it| *it).count();
    print(|out| writeln!(out, "{caught} of {} faults caught", faults.len()))?;
    Ok(caught == faults.len())
}

/// The first failure with the fault of a case that passes without it.
fn first_catch(fault: Fault, faulty: &Pool, sound: &Pool, cases: &[Case]) -> Option<CaseResult> {
    let mut cases: Vec<&Case> = cases.iter().collect();
    cases.sort_by_cached_key(|case| fault.hints().iter().position(|hint| case.matches(hint)).unwrap_or(usize::MAX));
    cases.into_iter().find_map(|case| {
        let result = faulty.run(case, &|_| {});
        (result.outcome == Verdict::Fail && sound.run(case, &|_| {}).outcome == Verdict::Pass).then_some(result)
    })
}

/// How a failure showed, in a word or two.
fn symptom(detail: &str) -> &'static str {
    [("the process crashed", "a crash"), ("the process hung", "a hang"), ("the driver reported", "validation")]
        .into_iter()
        .find(|(start, _)| detail.starts_with(start))
        .map_or("its checks", |(_, symptom)| symptom)
}
