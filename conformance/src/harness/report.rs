//! The result of one case on one backend.

use serde::{Deserialize, Serialize};

use super::{Image, Outcome, Snapshot, Stop};

/// How a case ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Its claim holds.
    Pass,
    /// Its claim does not hold.
    Fail,
    /// The adapter lacks something that it needs, or its driver has a known fault.
    Skip,
}

/// The result of one case on one backend.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The backend's name.
    pub backend: String,
    /// The adapter's name.
    pub adapter: String,
    /// The case's name.
    pub case: String,
    /// How it ended.
    pub outcome: Verdict,
    /// Why it failed or was skipped. Empty for a pass, unless a [known fault](super::KnownFault) has gone.
    pub detail: String,
    /// The rule and text of each error that it expected and got.
    pub errors: Vec<String>,
    /// The snapshots that it took.
    pub snapshots: Vec<Snapshot>,
    /// The expected and the actual image, where they differ.
    pub images: Option<Box<[Image; 2]>>,
    /// How long it took, where the runner has a clock.
    pub seconds: f32,
}

impl CaseResult {
    pub(crate) fn new(backend: &str, adapter: &str, case: &str, outcome: Outcome) -> Self {
        let (outcome, detail, images) = match outcome {
            Ok(()) => (Verdict::Pass, String::new(), None),
            Err(Stop::Skip(reason)) => (Verdict::Skip, reason, None),
            Err(Stop::Fail(failure)) => (Verdict::Fail, failure.detail, failure.images),
        };
        let [backend, adapter, case] = [backend, adapter, case].map(str::to_owned);
        Self {
            backend,
            adapter,
            case,
            outcome,
            detail,
            errors: Vec::new(),
            snapshots: Vec::new(),
            images,
            seconds: 0.0,
        }
    }

    /// Makes it a failure, keeping any earlier reason.
    pub(super) fn fail(&mut self, detail: &str) {
        self.detail = if self.outcome == Verdict::Fail { format!("{}\n{detail}", self.detail) } else { detail.into() };
        self.outcome = Verdict::Fail;
    }
}

/// Takes one case's results on several backends, and fails each pass whose errors are not those of
/// the first pass.
pub fn compare_errors(results: &mut [CaseResult]) {
    let mut passes = results.iter_mut().filter(|result| result.outcome == Verdict::Pass);
    let Some(first) = passes.next() else { return };
    for other in passes.filter(|other| other.errors != first.errors) {
        let index = first.errors.iter().zip(&other.errors).take_while(|(a, b)| a == b).count();
        let [a, b] = [&*first, &*other].map(|result| {
            format!("{}: {}", result.backend, result.errors.get(index).map_or("no further error", String::as_str))
        });
        other.fail(&format!("the backends' errors differ\n{a}\n{b}"));
    }
}
