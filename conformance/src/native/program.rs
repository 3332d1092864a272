//! The suite as a program.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use pollster::block_on;

use super::arguments::Arguments;
use super::report::{Column, Files, Report, print, printable, table};
use super::worker::{Pool, serve_if_asked};
use super::{parallel, review, sabotage};
use crate::{Candidate, Case, CaseResult, Settings, Stop, Verdict, compare_errors};

/// The `main` of a program that runs the suite on `candidates`, with the options of
/// `cargo xtask conformance`.
///
/// Cases run in copies of the calling program, so `main` does nothing else and sets no logger.
pub fn run_program(candidates: Vec<Candidate>) -> ExitCode {
    if let Some(code) = serve_if_asked(&candidates) {
        return code;
    }
    match run(&Arguments::parse(), candidates) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            eprintln!("error: {}", printable(&message));
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments, candidates: Vec<Candidate>) -> Result<bool, String> {
    let (candidates, cases) = (arguments.choose_backends(candidates)?, arguments.choose_cases()?);
    if arguments.list_adapters {
        return print(|out| list_adapters(out, &candidates)).map(|()| true);
    }
    if arguments.sabotage {
        return sabotage::run(arguments, &candidates[0], &cases);
    }
    if arguments.list {
        return print(|out| cases.iter().try_for_each(|case| writeln!(out, "{}", case.name()))).map(|()| true);
    }
    let files = Files::create(arguments)?;

    let started = Instant::now();
    let (pools, mut troubles) = open(arguments, &candidates);
    let rows = if pools.is_empty() { Vec::new() } else { run_with_progress(arguments, &pools, &cases) };
    troubles.extend(pools.iter().filter_map(Pool::close));
    let report = Report { columns: Column::of(&pools), rows, troubles, repeat: &|result| arguments.repeat(result) };
    review::offer(report.results());
    // Neither the files nor the table is lost for want of the other.
    let written = files.write(&report);
    if !pools.is_empty() {
        print(|out| table::write(out, &report))?;
        eprintln!("Finished in {:.1} s.", started.elapsed().as_secs_f32());
    }
    for CaseResult { case, backend, detail, .. } in &report.troubles {
        eprintln!("error: {backend} did not {case}: {}", printable(detail));
    }
    written?;

    let any = |verdict| report.results().any(|result| result.outcome == verdict);
    if !any(Verdict::Pass) && !any(Verdict::Fail) {
        eprintln!("error: every case was skipped, so nothing was tested.");
    }
    Ok(any(Verdict::Pass) && !any(Verdict::Fail))
}

fn list_adapters(out: &mut impl Write, candidates: &[Candidate]) -> io::Result<()> {
    for candidate in candidates {
        writeln!(out, "{}:", candidate.name())?;
        let lines = match block_on(candidate.adapters()) {
            Ok(adapters) if adapters.is_empty() => vec!["none".into()],
            Ok(adapters) => adapters.iter().map(|it| format!("{} ({:?}; {})", it.name, it.kind, it.driver)).collect(),
            Err(error) => vec![format!("none: {} {}", error.problem(), error.fix())],
        };
        lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    }
    Ok(())
}

/// The backends and adapters that open, and a failure named `open` for each that does not.
fn open(arguments: &Arguments, candidates: &[Candidate]) -> (Vec<Pool>, Vec<CaseResult>) {
    let usual = arguments.settings();
    let mut wanted: Vec<(&Candidate, Option<String>)> = Vec::new();
    for candidate in candidates {
        let mut names = Vec::new();
        if arguments.all_adapters {
            for adapter in block_on(candidate.adapters()).unwrap_or_default() {
                // Adapters are chosen by name, so only the first of those with one name can be run.
                if !names.contains(&Some(adapter.name.clone())) {
                    names.push(Some(adapter.name));
                }
            }
        }
        // Where none is listed, opening says why.
        if names.is_empty() {
            names.push(usual.adapter.clone());
        }
        wanted.extend(names.into_iter().map(|name| (candidate, name)));
    }

    let opened = parallel::map(&wanted, arguments.jobs(), |(candidate, adapter)| {
        Pool::open(candidate, Settings { adapter: adapter.clone(), ..usual.clone() }, None, arguments.isolation())
    });
    let (mut pools, mut unopened) = (Vec::new(), Vec::new());
    for ((candidate, name), pool) in wanted.iter().zip(opened) {
        let name = name.as_deref().filter(|_| arguments.all_adapters);
        let problem = match pool {
            Ok(pool) if name.is_none_or(|name| name == pool.adapter().name) => {
                let adapter = pool.adapter();
                eprintln!("{}", printable(&format!("{}: {} ({})", pool.backend(), adapter.name, adapter.driver)));
                pools.push(pool);
                continue;
            }
            Ok(pool) => format!("asked for {:?}, it opened {:?}.", name.unwrap_or_default(), pool.adapter().name),
            Err(problem) => problem,
        };
        unopened.push(CaseResult::new(candidate.name(), name.unwrap_or_default(), "open", Err(Stop::failure(problem))));
    }
    (pools, unopened)
}

fn run_with_progress(arguments: &Arguments, pools: &[Pool], cases: &[Case]) -> Vec<Vec<CaseResult>> {
    const INPUTS_TO_A_LINE: u32 = 1000;

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(cases.len() as u64).with_style(style);
    let stride = cases.len().div_ceil(10) as u64;
    let rows = parallel::map(cases, arguments.jobs(), |case| {
        bar.set_message(case.name().to_owned());
        let run = |pool: &Pool| {
            pool.run(case, &|input| {
                let line = format!("{} on {}: input {input}", case.name(), pool.backend());
                if bar.is_hidden() && input.is_multiple_of(INPUTS_TO_A_LINE) {
                    eprintln!("{line}");
                }
                bar.set_message(line);
            })
        };
        let mut results: Vec<CaseResult> = pools.iter().map(run).collect();
        compare_errors(&mut results);
        for failure in results.iter().filter(|result| result.outcome == Verdict::Fail) {
            bar.suspend(|| eprintln!("FAIL {} on {}", failure.case, failure.backend));
        }
        bar.inc(1);
        // A log has no bar, so it gets a line for each tenth of the run.
        if bar.is_hidden() && bar.position().is_multiple_of(stride) {
            eprintln!("{}/{} cases", bar.position(), cases.len());
        }
        results
    });
    bar.finish_and_clear();
    rows
}
