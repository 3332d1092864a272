//! The results of a run, and the forms that they are written in.

mod html;
mod junit;
pub mod table;
mod text;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::json;
pub use text::printable;

use super::arguments::Arguments;
use super::worker::{Adapter, Pool};
use crate::{CaseResult, Verdict};

/// One backend on one adapter.
pub struct Column {
    /// The backend's name, with a number if it has several columns.
    heading: String,
    adapter: Adapter,
}

impl Column {
    pub fn of(pools: &[Pool]) -> Vec<Self> {
        let column = |(index, pool): (usize, &Pool)| {
            let among = |pools: &[Pool]| pools.iter().filter(|other| other.backend() == pool.backend()).count();
            let number = if among(pools) > 1 { format!("#{}", among(&pools[..=index])) } else { String::new() };
            Self { heading: format!("{}{number}", pool.backend()), adapter: pool.adapter().clone() }
        };
        pools.iter().enumerate().map(column).collect()
    }
}

pub struct Report<'a> {
    pub columns: Vec<Column>,
    /// For each case, its result in each column.
    pub rows: Vec<Vec<CaseResult>>,
    /// The failures to `open` or `close` a backend.
    pub troubles: Vec<CaseResult>,
    /// Gives the command that runs a result's case again.
    pub repeat: &'a dyn Fn(&CaseResult) -> String,
}

impl Report<'_> {
    pub fn results(&self) -> impl Iterator<Item = &CaseResult> {
        self.rows.iter().flatten().chain(&self.troubles)
    }

    /// Each case's result with its column.
    fn cells(&self) -> impl Iterator<Item = (&Column, &CaseResult)> {
        self.rows.iter().flat_map(|row| self.columns.iter().zip(row))
    }

    /// How many cases passed, failed and were skipped in a column.
    fn counts(&self, column: usize) -> [usize; 3] {
        [Verdict::Pass, Verdict::Fail, Verdict::Skip]
            .map(|verdict| self.rows.iter().filter(|row| row[column].outcome == verdict).count())
    }
}

/// What the skips and passes of one case have to say, each thing once.
fn remarks(row: &[CaseResult]) -> String {
    let mut remarks = Vec::new();
    for result in row.iter().filter(|result| result.outcome != Verdict::Fail && !result.detail.is_empty()) {
        if !remarks.contains(&&*result.detail) {
            remarks.push(&*result.detail);
        }
    }
    remarks.join("; ")
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "FAIL",
        Verdict::Skip => "skip",
    }
}

type Form = fn(&mut dyn Write, &Report) -> io::Result<()>;

/// The files that the options ask for.
pub struct Files<'a>(Vec<(&'a Path, Form)>);

impl<'a> Files<'a> {
    /// Finds out before the run whether each can be written. What one holds stays until the run ends.
    pub fn create(arguments: &'a Arguments) -> Result<Self, String> {
        let forms: [(_, Form); 3] =
            [(&arguments.json, write_json), (&arguments.junit, junit::write), (&arguments.html, html::write)];
        let files: Vec<_> = forms.into_iter().filter_map(|(path, form)| Some((path.as_deref()?, form))).collect();
        let mut seen = Vec::new();
        for &(path, _) in &files {
            File::options().create(true).append(true).open(path).map_err(|error| cannot_write(path, &error))?;
            let whole = fs::canonicalize(path).unwrap_or_else(|_| path.into());
            if seen.contains(&whole) {
                return Err(format!("{} is named twice. Give each report a file of its own.", path.display()));
            }
            seen.push(whole);
        }
        Ok(Self(files))
    }

    /// Writes all that can be written, and returns the first error.
    pub fn write(&self, report: &Report) -> Result<(), String> {
        let write = |&(path, form): &(&Path, Form)| {
            let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
                form(&mut file, report)?;
                file.flush()
            });
            written.map_err(|error| cannot_write(path, &error))
        };
        self.0.iter().map(write).collect::<Vec<_>>().into_iter().collect()
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

fn write_json(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let rows = report.results().map(|CaseResult { backend, adapter, case, outcome, detail, .. }| {
        json!({ "backend": backend, "adapter": adapter, "case": case, "outcome": outcome, "detail": detail })
    });
    writeln!(out, "{:#}", json!({ "results": rows.collect::<Vec<_>>() }))
}

/// Writes to standard output. A reader that leaves early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut io::StdoutLock<'static>) -> io::Result<()>) -> Result<(), String> {
    match write(&mut io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot print: {error}")),
        _ => Ok(()),
    }
}
