//! How a case ends early.

use std::fmt;
use std::panic::Location;

use super::Image;

/// What a case and each of its checks return.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
#[derive(Debug)]
pub enum Stop {
    /// The adapter lacks the capability named.
    Skip(String),
    /// The claim does not hold.
    Fail(Failure),
}

/// What went wrong.
#[derive(Debug)]
pub struct Failure {
    /// What was expected, what was found, and where in the case.
    pub detail: String,
    /// The expected and the actual image, where they differ.
    pub images: Option<Box<[Image; 2]>>,
}

impl Stop {
    /// A failure that belongs to no line of the case.
    pub(crate) fn failure(detail: impl Into<String>) -> Self {
        Self::Fail(Failure { detail: detail.into(), images: None })
    }

    /// A failure at the caller's line.
    #[track_caller]
    pub(super) fn here(detail: impl fmt::Display) -> Self {
        Self::failure(format!("{detail}\nat {}", Location::caller()))
    }

    /// Says what a failure was about, such as the turn of a loop.
    pub fn about(mut self, what: impl fmt::Display) -> Self {
        if let Self::Fail(failure) = &mut self {
            failure.detail = format!("{what}: {}", failure.detail);
        }
        self
    }
}

impl From<rhi_core::Error> for Stop {
    #[track_caller]
    fn from(error: rhi_core::Error) -> Self {
        Self::here(format_args!("a valid call was refused: {error:?}"))
    }
}

/// Fails the case.
#[track_caller]
pub fn fail<T>(detail: impl fmt::Display) -> Outcome<T> {
    Err(Stop::here(detail))
}

/// Skips the case, because the adapter lacks `capability`.
pub fn skip<T>(capability: impl fmt::Display) -> Outcome<T> {
    Err(Stop::Skip(format!("needs {capability}")))
}
