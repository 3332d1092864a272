//! JUnit XML, with a test suite for each backend and adapter.

use std::io::{self, Write};

use super::Report;
use super::text::markup;
use crate::{CaseResult, Verdict};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let all: Vec<&CaseResult> = report.results().collect();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="rhi-conformance" {}>"#, totals(&all))?;
    for (index, column) in report.columns.iter().enumerate() {
        let results: Vec<&CaseResult> = report.rows.iter().map(|row| &row[index]).collect();
        let name = format!("{} on {} ({})", column.heading, column.adapter.name, column.adapter.driver);
        suite(out, &name, &column.heading, &results)?;
    }
    for trouble in &report.troubles {
        suite(out, &format!("{} {}", trouble.case, trouble.backend), &trouble.backend, &[trouble])?;
    }
    writeln!(out, "</testsuites>")
}

fn suite(out: &mut dyn Write, name: &str, class: &str, results: &[&CaseResult]) -> io::Result<()> {
    writeln!(out, r#"  <testsuite name="{}" {}>"#, markup(name), totals(results))?;
    for result in results {
        let (class, case, detail) = (markup(class), markup(&result.case), markup(&result.detail));
        let message = detail.lines().next().unwrap_or_default();
        let body = match result.outcome {
            Verdict::Pass if detail.is_empty() => String::new(),
            Verdict::Pass => format!("<system-out>{detail}</system-out>"),
            Verdict::Skip => format!(r#"<skipped message="{message}"/>"#),
            Verdict::Fail => format!(r#"<failure message="{message}">{detail}</failure>"#),
        };
        let time = result.seconds;
        writeln!(out, r#"    <testcase classname="{class}" name="{case}" time="{time:.3}">{body}</testcase>"#)?;
    }
    writeln!(out, "  </testsuite>")
}

fn totals(results: &[&CaseResult]) -> String {
    let count = |verdict| results.iter().filter(|result| result.outcome == verdict).count();
    let (tests, failures, skipped) = (results.len(), count(Verdict::Fail), count(Verdict::Skip));
    let time: f32 = results.iter().map(|result| result.seconds).sum();
    format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}" time="{time:.3}""#)
}
