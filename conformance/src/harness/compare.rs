//! Checks of values. Each takes the actual value first, and fails the case with both.

use std::fmt::{self, Debug};

use super::{Outcome, fail};

/// How far a value may be from the expected one, and why.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    distance: f64,
    reason: &'static str,
}

/// No difference at all, for where the specification is exact.
pub const EXACT: Tolerance = within(0.0, "the result is exact");

/// Allows a difference of `distance`, in the units of the values compared.
pub const fn within(distance: f64, reason: &'static str) -> Tolerance {
    Tolerance { distance, reason }
}

impl Tolerance {
    /// Whether `actual` is near enough. A NaN is near only to a NaN.
    pub fn allows(self, actual: impl Into<f64>, expected: impl Into<f64>) -> bool {
        let (actual, expected) = (actual.into(), expected.into());
        actual == expected || (actual - expected).abs() <= self.distance || (actual.is_nan() && expected.is_nan())
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tolerance {}: {}", self.distance, self.reason)
    }
}

/// Fails unless `condition` is true. `claim` says what should be so.
#[track_caller]
pub fn holds(condition: bool, claim: impl fmt::Display) -> Outcome {
    if condition { Ok(()) } else { fail(format_args!("expected that {claim}")) }
}

/// Fails unless two values are equal.
#[track_caller]
pub fn same<A: PartialEq<E> + Debug, E: Debug>(actual: A, expected: E) -> Outcome {
    if actual == expected { Ok(()) } else { fail(format_args!("expected {expected:?}, found {actual:?}")) }
}

/// Fails unless two lists, such as of bytes, are equal. It shows where they first differ.
#[track_caller]
pub fn same_items<T: PartialEq + Debug>(actual: &[T], expected: &[T]) -> Outcome {
    match difference(actual, expected, T::eq) {
        None => Ok(()),
        Some(text) => fail(text),
    }
}

/// Fails unless each number is within `tolerance` of its expected one.
#[track_caller]
pub fn close<T: Copy + Into<f64> + Debug>(actual: &[T], expected: &[T], tolerance: Tolerance) -> Outcome {
    match difference(actual, expected, |actual, expected| tolerance.allows(*actual, *expected)) {
        None => Ok(()),
        Some(text) => fail(format_args!("{text} ({tolerance})")),
    }
}

fn difference<T: Debug>(actual: &[T], expected: &[T], agree: impl Fn(&T, &T) -> bool) -> Option<String> {
    const SHOWN: usize = 16;

    let len = expected.len();
    if actual.len() != len {
        return Some(format!("expected {len} items, found {}", actual.len()));
    }
    let mut wrong = (0..len).filter(|&index| !agree(&actual[index], &expected[index]));
    let first = wrong.next()?;
    let shown = first..len.min(first + SHOWN);
    let (count, expected, actual) = (wrong.count() + 1, &expected[shown.clone()], &actual[shown]);
    Some(format!("{count} of {len} items differ; from index {first}, expected {expected:?}, found {actual:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_differ_by_length_or_by_any_item() {
        assert!(same_items(&[1, 2], &[1, 2]).is_ok());
        assert!(same_items(&[1, 2], &[1, 2, 3]).is_err());
        let text = difference(&[1, 5, 6], &[1, 2, 3], i32::eq).unwrap();
        assert_eq!(text, "2 of 3 items differ; from index 1, expected [2, 3], found [5, 6]");
    }

    #[test]
    fn a_tolerance_includes_its_bound_and_no_nan() {
        let half = within(0.5, "rounding");
        assert!(close(&[1.5, f32::INFINITY], &[1.0, f32::INFINITY], half).is_ok());
        assert!(close(&[1.51], &[1.0], half).is_err());
        assert!(close(&[f32::NAN], &[1.0], half).is_err());
    }
}
