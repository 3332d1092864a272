//! The one error type of the RHI.

use std::fmt;

use crate::Rule;

/// The result of any call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused call: the [`Rule`] it broke, what it was about, what was wrong and how to fix it.
///
/// The core builds every validation error, so one mistake gives equal errors on all backends.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}\n{}", .0.subject, .0.problem, .0.fix)]
pub struct Error(Box<Parts>);

#[derive(Clone, PartialEq, Eq)]
struct Parts {
    rule: Rule,
    subject: String,
    problem: String,
    fix: String,
}

impl Error {
    /// Builds an error. `subject` names the call and the object's label, `problem` says what was
    /// expected and what was given, and `fix` says what to do instead.
    #[cold]
    #[inline(never)]
    pub fn new(rule: Rule, subject: impl fmt::Display, problem: impl fmt::Display, fix: impl fmt::Display) -> Self {
        Self::build(rule, &subject, &problem, &fix)
    }

    // Not generic, so that it is compiled once.
    #[cold]
    #[inline(never)]
    fn build(rule: Rule, subject: &dyn fmt::Display, problem: &dyn fmt::Display, fix: &dyn fmt::Display) -> Self {
        Self(Box::new(Parts { rule, subject: subject.to_string(), problem: problem.to_string(), fix: fix.to_string() }))
    }

    /// The rule that was broken. Match on this, not on the text.
    pub fn rule(&self) -> Rule {
        self.0.rule
    }

    /// The call, and the label of the object it was about.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// What was expected and what was given.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// What to do instead.
    pub fn fix(&self) -> &str {
        &self.0.fix
    }
}

// `main` and `unwrap` print `Debug`, so it is the readable text too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {self}", self.0.rule)
    }
}

/// Builds an [`Error`]: `error!(Rule, subject, "problem {}", args; "fix {}", args)`.
macro_rules! error {
    ($rule:ident, $subject:expr, $($problem:expr),+; $($fix:expr),+ $(,)?) => {
        $crate::Error::new(
            $crate::Rule::$rule,
            &$subject,
            format_args!($($problem),+),
            format_args!($($fix),+),
        )
    };
}

/// Returns an [`error!`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {error, require};

/// A call and the label of its object, as an error's subject: `write "terrain"`.
#[derive(Clone, Copy)]
pub struct Subject<'a>(pub &'a str, pub &'a str);

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(call, "") => f.write_str(call),
            Self(call, label) => write!(f, "{call} {label:?}"),
        }
    }
}

/// A kind of object and its label, within a sentence: `buffer "terrain"`, or `the unlabelled buffer`.
#[derive(Clone, Copy)]
pub(crate) struct Named<'a>(pub &'a str, pub &'a str);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(kind, "") => write!(f, "the unlabelled {kind}"),
            Self(kind, label) => write!(f, "{kind} {label:?}"),
        }
    }
}

/// The fix for a name that is not among `known`: the nearest one, or else the list.
#[cold]
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    suggest_among(name, &mut known.into_iter())
}

fn suggest_among(name: &str, known: &mut dyn Iterator<Item = &str>) -> String {
    const LISTED: usize = 12;
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST_COMPARED: usize = 256;

    let known: Vec<&str> = known.collect();
    let lowered = name.to_lowercase();
    let nearest = known
        .iter()
        .filter(|candidate| candidate.len().max(name.len()) <= LONGEST_COMPARED)
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .min_by_key(|(distance, _)| *distance)
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3));
    match nearest {
        Some((_, candidate)) => format!("Did you mean `{candidate}`?"),
        None if known.is_empty() => "There are none to choose from: declare it in the shader.".into(),
        None if known.len() > LISTED => {
            format!("Use one of `{}` and {} more.", known[..LISTED].join("`, `"), known.len() - LISTED)
        }
        None => format!("Use one of `{}`.", known.join("`, `")),
    }
}
