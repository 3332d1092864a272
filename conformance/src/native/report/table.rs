//! The table of cases by backend, for a terminal.

use std::io::{self, Write};

use super::{Report, printable, remarks, word};
use crate::Verdict;

/// Writes a row for each case, then the reason for each failure, then each column's counts.
pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let width = report.rows.iter().map(|row| row[0].case.len()).max().unwrap_or(0);
    let headings: Vec<&str> = report.columns.iter().map(|column| &*column.heading).collect();
    let mut line = |case: &str, cells: &[&str], note: &str| {
        let cells = headings.iter().zip(cells).map(|(name, cell)| format!("{cell:<0$}  ", name.len().max(4)));
        writeln!(out, "{}", printable(format!("{case:<width$}  {}{note}", cells.collect::<String>()).trim_end()))
    };
    line("case", &headings, "")?;
    for row in &report.rows {
        let cells: Vec<&str> = row.iter().map(|result| word(result.outcome)).collect();
        line(&row[0].case, &cells, &remarks(row))?;
    }

    for (column, result) in report.cells() {
        if result.outcome == Verdict::Fail {
            writeln!(out, "\nFAIL {} on {}", result.case, column.heading)?;
            for line in result.detail.lines() {
                writeln!(out, "  {}", printable(line))?;
            }
            writeln!(out, "  Repeat: {}", printable(&(report.repeat)(result)))?;
        } else if result.outcome == Verdict::Pass && !result.detail.is_empty() {
            writeln!(out, "\nNOTE {} on {}\n  {}", result.case, column.heading, printable(&result.detail))?;
        }
    }

    writeln!(out)?;
    for (index, column) in report.columns.iter().enumerate() {
        let ([passed, failed, skipped], adapter) = (report.counts(index), printable(&column.adapter.name));
        writeln!(out, "{}: {passed} passed, {failed} failed, {skipped} skipped on {adapter}", column.heading)?;
    }
    Ok(())
}
