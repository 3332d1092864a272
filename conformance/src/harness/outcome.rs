//! How a case ends early.

use std::fmt;
use std::panic::Location;

use rhi_core::{Features, Rule};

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
#[non_exhaustive]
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

    /// A skip, if the core refused a call for want of one of the `lacked` features. So a case may
    /// take all of WebGPU for granted, and still fails where such a call is let through.
    pub(super) fn excused_by(self, lacked: Features) -> Self {
        let Self::Fail(Failure { detail, .. }) = &self else { return self };
        let refusal = detail.split_once(&format!("[{}]", Rule::MissingFeature)).map_or("", |(_, text)| text);
        match lacked.iter_names().find(|(name, _)| refusal.lines().next().is_some_and(|line| line.contains(name))) {
            Some((name, _)) => Self::Skip(format!("needs {name}")),
            None => self,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_for_a_feature_that_the_adapter_lacks_is_a_skip() {
        let skips = |rule, lacked| {
            let stop = Stop::from(rhi_core::Error::new(rule, "call", "it needs STORAGE_3D.", "Do without."));
            matches!(stop.excused_by(lacked), Stop::Skip(reason) if reason == "needs STORAGE_3D")
        };
        assert!(skips(Rule::MissingFeature, Features::STORAGE_3D));
        assert!(!skips(Rule::MissingFeature, Features::BINDING_1D));
        assert!(!skips(Rule::Driver, Features::STORAGE_3D));
    }
}
