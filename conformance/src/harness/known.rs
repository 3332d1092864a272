//! Faults of drivers, which no backend can be blamed for.

use super::{CaseResult, Verdict};

/// A fault in one driver that makes some cases fail.
///
/// Those cases still run. One that fails with the symptom counts as skipped, one that fails another
/// way still fails, and one that passes says that the declaration can go.
#[derive(Clone, Copy, Debug)]
pub struct KnownFault {
    /// Text in the adapter's name or driver, such as `Mesa 22.3`.
    pub driver: &'static str,
    /// The name of a case, or of a family of cases without its last `::row`.
    pub case: &'static str,
    /// Text in the failure's detail.
    pub symptom: &'static str,
    /// What the driver does wrong, and what shows that the fault is the driver's.
    pub reason: &'static str,
}

impl KnownFault {
    pub(super) fn covers(&self, result: &CaseResult, driver: &str) -> bool {
        let named = result.case.strip_prefix(self.case).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
        named && (result.adapter.contains(self.driver) || driver.contains(self.driver))
    }

    pub(super) fn apply(&self, result: &mut CaseResult) {
        let Self { driver, reason, .. } = self;
        match result.outcome {
            Verdict::Fail if result.detail.contains(self.symptom) => {
                (result.outcome, result.images) = (Verdict::Skip, None);
                result.detail = format!("known fault of {driver}: {reason}");
                result.snapshots.clear();
            }
            Verdict::Pass => result.detail = format!("no longer fails on {driver}; remove its known fault: {reason}"),
            Verdict::Fail | Verdict::Skip => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Outcome, Stop};

    const FAULT: KnownFault = KnownFault { driver: "Acme 1.", case: "a::b", symptom: "pixels", reason: "it rounds" };

    fn result(case: &str, outcome: Outcome) -> CaseResult {
        CaseResult::new("backend", "adapter", case, outcome)
    }

    #[test]
    fn a_fault_covers_its_case_and_rows_on_its_driver_only() {
        let covered = ["a::b", "a::b::row", "a::bc", "a"].map(|case| FAULT.covers(&result(case, Ok(())), "Acme 1.2"));
        assert_eq!(covered, [true, true, false, false]);
        assert!(!FAULT.covers(&result("a::b", Ok(())), "Acme 2.0"));
    }

    #[test]
    fn only_the_declared_symptom_is_excused_and_a_pass_is_reported() {
        let outcomes = [Err(Stop::failure("2 pixels differ")), Err(Stop::failure("a panic")), Ok(())];
        let [known, other, passed] = outcomes.map(|outcome| {
            let mut result = result("a::b", outcome);
            FAULT.apply(&mut result);
            result
        });
        assert_eq!((known.outcome, &*known.detail), (Verdict::Skip, "known fault of Acme 1.: it rounds"));
        assert_eq!((other.outcome, &*other.detail), (Verdict::Fail, "a panic"));
        assert!(passed.outcome == Verdict::Pass && passed.detail.starts_with("no longer fails"));
    }
}
