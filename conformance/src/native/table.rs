//! The table of cases by backend.

use std::io::{self, Write};

use crate::{CaseResult, Verdict};

/// Writes a row for each case and a column for each backend, then the reason for each failure.
///
/// `results` holds each case's results together, one for each of `backends`. `repeat` gives the
/// command that runs one of them again.
pub fn write(
    out: &mut impl Write,
    backends: &[&str],
    results: &[CaseResult],
    repeat: impl Fn(&CaseResult) -> String,
) -> io::Result<()> {
    let width = results.iter().map(|result| result.case.len()).max().unwrap_or(0);
    let mut row = |case: &str, cells: &[&str], note: &str| {
        let cells = backends.iter().zip(cells).map(|(name, cell)| format!("{cell:<0$}  ", name.len().max(4)));
        writeln!(out, "{}", format!("{case:<width$}  {}{note}", cells.collect::<String>()).trim_end())
    };
    row("case", backends, "")?;
    for case in results.chunks(backends.len()) {
        let cells: Vec<&str> = case.iter().map(|result| word(result.outcome)).collect();
        let mut skips: Vec<&str> = with(Verdict::Skip, case).map(|result| &*result.detail).collect();
        skips.dedup();
        row(&case[0].case, &cells, &skips.join("; "))?;
    }

    for failure in with(Verdict::Fail, results) {
        writeln!(out, "\nFAIL {} on {}", failure.case, failure.backend)?;
        for line in failure.detail.lines() {
            writeln!(out, "  {}", printable(line))?;
        }
        writeln!(out, "  Repeat: {}", repeat(failure))?;
    }

    writeln!(out)?;
    for backend in backends {
        let count = |verdict| with(verdict, results).filter(|result| result.backend == *backend).count();
        let [passed, failed, skipped] = [Verdict::Pass, Verdict::Fail, Verdict::Skip].map(count);
        writeln!(out, "{backend}: {passed} passed, {failed} failed, {skipped} skipped")?;
    }
    Ok(())
}

fn with(verdict: Verdict, results: &[CaseResult]) -> impl Iterator<Item = &CaseResult> {
    results.iter().filter(move |result| result.outcome == verdict)
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "FAIL",
        Verdict::Skip => "skip",
    }
}

/// Labels and driver messages can hold a terminal's control characters.
fn printable(line: &str) -> String {
    line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
