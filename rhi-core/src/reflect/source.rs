//! A shader's text, and errors that point into it.

use std::fmt::{self, Write};

use naga::Span;

use crate::error::Subject;
use crate::pack::Identity;
use crate::{Error, Rule};

/// A named text, with no byte order mark and with `\n` ending each line.
pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// A digest of the name and the code.
    pub id: Identity,
    line_starts: Vec<u32>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Self { id: Identity::of((name, &text)), name: name.into(), text, line_starts }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject("shader", &self.name)
    }

    /// The line where `span` starts, counted from 1, or 0 if it has no place.
    pub fn line(&self, span: Span) -> u32 {
        span.to_range()
            .filter(|_| !self.text.is_empty())
            .map_or(0, |range| self.line_starts.partition_point(|&start| start as usize <= range.start) as u32)
    }

    /// An error that shows the place of `span`.
    #[cold]
    pub fn error(&self, rule: Rule, span: Span, problem: impl fmt::Display, fix: impl fmt::Display) -> Error {
        self.labelled_error(rule, &mut [(span, "")].into_iter(), &problem, &fix)
    }

    /// Gives an error from elsewhere a place in this shader.
    #[cold]
    pub fn locate(&self, span: Span, what: impl fmt::Display, error: &Error) -> Error {
        self.error(error.rule(), span, format_args!("{what}: {}", error.problem()), error.fix())
    }

    /// An error that shows several places, the one at fault first.
    #[cold]
    pub fn labelled_error(
        &self,
        rule: Rule,
        labels: &mut dyn Iterator<Item = (Span, &str)>,
        problem: &dyn fmt::Display,
        fix: &dyn fmt::Display,
    ) -> Error {
        const SHOWN: usize = 4;

        let mut places = labels.filter_map(|(span, label)| Some((self.excerpt(span)?, label))).peekable();
        let mut text = match places.peek() {
            Some((first, _)) => format!("{}:{}:{}: {problem}", self.name, first.line, first.column),
            None => problem.to_string(),
        };
        for (excerpt, label) in places.take(SHOWN) {
            let _ = write!(text, "{}", format!("\n{excerpt} {label}").trim_end());
        }
        Error::new(rule, self.subject(), text, fix)
    }

    /// The error for a module that naga's validator refuses.
    #[cold]
    pub fn invalid(&self, rule: Rule, error: &naga::WithSpan<naga::valid::ValidationError>, fix: &str) -> Error {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let problem: Vec<String> = causes.map(|cause| cause.to_string()).collect();
        // The validator lists places from the outermost in, and labels them with IR handles.
        let mut places: Vec<(Span, &str)> = error.spans().map(|(span, _)| (*span, "")).collect();
        places.reverse();
        places.dedup_by_key(|(span, _)| self.line(*span));
        self.labelled_error(rule, &mut places.into_iter(), &problem.join(": "), &fix)
    }

    fn excerpt(&self, span: Span) -> Option<Excerpt<'_>> {
        let range = span.to_range().filter(|_| !self.text.is_empty())?;
        let line = self.line(span);
        let before = self.text.get(self.line_starts[line as usize - 1] as usize..range.start)?;
        let rest = self.text[range.start..].split('\n').next()?;
        let marked = rest.get(..range.len()).unwrap_or(rest).chars().count();
        Some(Excerpt { line, column: before.chars().count() + 1, before, rest, marked })
    }
}

/// Orders spans as they stand in the text. Those with no place come first.
pub(super) fn position(span: Span) -> u64 {
    span.to_range().map_or(0, |range| range.start as u64 + 1)
}

/// One line of source, with a part of it marked.
struct Excerpt<'a> {
    line: u32,
    column: usize,
    before: &'a str,
    rest: &'a str,
    marked: usize,
}

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A minified shader is one line, so only this many characters show on each side.
        const REACH: usize = 100;

        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let indent = (self.column - 1).min(REACH);
        let shown = self.before.chars().skip(self.column - 1 - indent).chain(self.rest.chars().take(REACH));
        let shown: String = shown.map(printable).collect();
        writeln!(f, "{:5} | {shown}", self.line)?;
        write!(f, "{:5} | {:indent$}{}", "", "", "^".repeat(self.marked.clamp(1, REACH)))
    }
}
