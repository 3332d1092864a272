//! The suite as a program.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;
use std::{env, thread};

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use pollster::block_on;
use serde_json::json;

use super::{review, run_all, table};
use crate::{Candidate, Case, CaseResult, Session, Settings, Stop, Verdict, cases};

/// Runs the conformance cases on each backend, and prints a table of the results.
///
/// Exits with 1 if a case fails or none passes, and with 2 if the options are wrong.
#[derive(Parser)]
#[command(name = "rhi-conformance", version)]
struct Arguments {
    /// Run only on this backend
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// Use the adapter whose name contains TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    adapter: Option<String>,
    /// Run only the cases whose names contain TEXT, in any letter case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results to FILE as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// The seed of the property cases' inputs
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// How many inputs each property case tries
    #[arg(long, value_name = "N", default_value_t = Settings::default().inputs)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// How many cases run at once [default: one for each core, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// List the cases instead of running them
    #[arg(long)]
    list: bool,
    /// List each backend's adapters instead of running cases
    #[arg(long, conflicts_with = "list")]
    list_adapters: bool,
}

/// The `main` of a program that runs the suite on `candidates`, with the options of
/// `cargo xtask conformance`.
pub fn run_program(candidates: Vec<Candidate>) -> ExitCode {
    match run(&Arguments::parse(), candidates) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments, candidates: Vec<Candidate>) -> Result<bool, String> {
    let candidates = choose_backends(candidates, arguments.backend.as_deref())?;
    let cases = choose_cases(arguments.filter.as_deref().unwrap_or_default())?;
    if arguments.list {
        return print(|out| cases.iter().try_for_each(|case| writeln!(out, "{}", case.name()))).map(|()| true);
    }
    if arguments.list_adapters {
        return print(|out| list_adapters(out, &candidates)).map(|()| true);
    }
    // A path that cannot be written is reported before the run, not after it.
    let cannot_write = |path: &PathBuf, error| format!("cannot write {}: {error}", path.display());
    let json = arguments
        .json
        .as_ref()
        .map(|path| File::create(path).map(|file| (path, file)).map_err(|e| cannot_write(path, e)));
    let json = json.transpose()?;

    let started = Instant::now();
    let (sessions, unopened) = open(arguments, candidates);
    let mut results = Vec::new();
    if !sessions.is_empty() {
        results = run_with_progress(&sessions, &cases, arguments.jobs.unwrap_or_else(default_jobs));
        let backends: Vec<&str> = sessions.iter().map(|session| session.name()).collect();
        print(|out| table::write(out, &backends, &results, |result| repeat(arguments, result)))?;
        eprintln!("Finished in {:.1} s.", started.elapsed().as_secs_f32());
    }
    for result in &unopened {
        eprintln!("error: no case ran on {}: {}", result.backend, result.detail);
    }
    results.extend(unopened);
    if let Some((path, file)) = json {
        write_json(file, &results).map_err(|error| cannot_write(path, error))?;
    }

    let any = |verdict| results.iter().any(|result| result.outcome == verdict);
    if !any(Verdict::Pass) && !any(Verdict::Fail) {
        eprintln!("error: every case was skipped, so nothing was tested.");
    }
    Ok(any(Verdict::Pass) && !any(Verdict::Fail))
}

fn choose_backends(mut candidates: Vec<Candidate>, wanted: Option<&str>) -> Result<Vec<Candidate>, String> {
    if candidates.is_empty() {
        return Err("this program has no backend. Build it with the feature `vulkan` or `wgpu`.".into());
    }
    let Some(wanted) = wanted else { return Ok(candidates) };
    let names = candidates.iter().map(Candidate::name).collect::<Vec<_>>().join(", ");
    candidates.retain(|candidate| candidate.name().eq_ignore_ascii_case(wanted));
    if candidates.is_empty() {
        return Err(format!("there is no backend {wanted:?}. Choose one of: {names}."));
    }
    Ok(candidates)
}

fn choose_cases(filter: &str) -> Result<Vec<Case>, String> {
    let cases: Vec<Case> = cases().into_iter().filter(|case| case.matches(filter)).collect();
    if cases.is_empty() {
        return Err(format!("no case's name contains {filter:?}. --list shows the names."));
    }
    Ok(cases)
}

fn list_adapters(out: &mut impl Write, candidates: &[Candidate]) -> io::Result<()> {
    for candidate in candidates {
        writeln!(out, "{}:", candidate.name())?;
        match block_on(candidate.adapters()) {
            Ok(adapters) if adapters.is_empty() => writeln!(out, "  none")?,
            Ok(adapters) => {
                for adapter in adapters {
                    writeln!(out, "  {} ({:?}; {})", adapter.name, adapter.kind, adapter.driver)?;
                }
            }
            Err(error) => writeln!(out, "  none: {} {}", error.problem(), error.fix())?,
        }
    }
    Ok(())
}

/// The backends that open, and a failure named `open` for each that does not.
fn open(arguments: &Arguments, candidates: Vec<Candidate>) -> (Vec<Arc<Session>>, Vec<CaseResult>) {
    let settings = Settings { adapter: arguments.adapter.clone(), seed: arguments.seed, inputs: arguments.cases };
    let (mut sessions, mut unopened) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match block_on(Session::open(candidate.clone(), settings.clone())) {
            Ok(session) => {
                eprintln!("{}: {} ({})", session.name(), session.adapter().name, session.adapter().driver);
                sessions.push(session);
            }
            Err(error) => {
                unopened.push(CaseResult::new(candidate.name(), "", "open", Err(Stop::failure(error.to_string()))));
            }
        }
    }
    (sessions, unopened)
}

fn default_jobs() -> NonZeroUsize {
    // Each job holds several devices, and drivers limit how many a process can have.
    const MOST: NonZeroUsize = NonZeroUsize::new(8).unwrap();
    thread::available_parallelism().map_or(NonZeroUsize::MIN, |cores| cores.min(MOST))
}

fn run_with_progress(sessions: &[Arc<Session>], cases: &[Case], jobs: NonZeroUsize) -> Vec<CaseResult> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(cases.len() as u64).with_style(style);
    let stride = cases.len().div_ceil(10) as u64;
    let results = run_all(sessions, cases, jobs, |results| {
        bar.set_message(results[0].case.clone());
        bar.inc(1);
        for failure in results.iter().filter(|result| result.outcome == Verdict::Fail) {
            bar.suspend(|| eprintln!("FAIL {} on {}", failure.case, failure.backend));
        }
        // A log has no bar, so it gets a line for each tenth of the run.
        if bar.is_hidden() && bar.position().is_multiple_of(stride) {
            eprintln!("{}/{} cases", bar.position(), cases.len());
        }
    });
    bar.finish_and_clear();
    review::offer(&results);
    results
}

/// The command that runs the case of `result` again, as it ran here.
fn repeat(arguments: &Arguments, result: &CaseResult) -> String {
    let mut command = match env::var("CARGO_PKG_NAME") {
        Ok(package) if package == env!("CARGO_PKG_NAME") => "cargo xtask conformance".to_owned(),
        _ => quoted(&env::args_os().next().unwrap_or_default().to_string_lossy()),
    };
    command += &format!(" --filter {}", quoted(&result.case));
    for (option, value) in [("backend", &arguments.backend), ("adapter", &arguments.adapter)] {
        command.extend(value.as_deref().map(|value| format!(" --{option} {}", quoted(value))));
    }
    let usual = Settings::default();
    if (arguments.seed, arguments.cases) != (usual.seed, usual.inputs) {
        command += &format!(" --seed {} --cases {}", arguments.seed, arguments.cases);
    }
    command
}

/// `word` as one argument of a shell.
fn quoted(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-:./".contains(c));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn write_json(mut file: File, results: &[CaseResult]) -> io::Result<()> {
    let rows = results.iter().map(|CaseResult { backend, adapter, case, outcome, detail, .. }| {
        json!({ "backend": backend, "adapter": adapter, "case": case, "outcome": outcome, "detail": detail })
    });
    file.write_all(format!("{:#}\n", json!({ "results": rows.collect::<Vec<_>>() })).as_bytes())
}

/// Writes to standard output. A reader that leaves early, as `head` does, is no error.
fn print(write: impl FnOnce(&mut io::StdoutLock<'static>) -> io::Result<()>) -> Result<(), String> {
    match write(&mut io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot print: {error}")),
        _ => Ok(()),
    }
}
