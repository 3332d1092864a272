//! Hands snapshots to insta, so that `cargo insta review` shows the ones that differ.

use std::collections::HashSet;
use std::env;
use std::path::PathBuf;

use crate::{CaseResult, catch_panic};

/// Offers each differing snapshot for review, as the first backend to differ took it. Only a run
/// that cargo starts in this package does so: any other has no files to review.
pub fn offer<'a>(results: impl IntoIterator<Item = &'a CaseResult>) {
    let ours = env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == env!("CARGO_PKG_NAME"));
    let Some(package) = env::var_os("CARGO_MANIFEST_DIR").filter(|_| ours) else { return };

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(PathBuf::from(package).join("src/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let mut offered = HashSet::new();
    let snapshots = results.into_iter().flat_map(|result| &result.snapshots);
    for snapshot in snapshots.filter(|snapshot| snapshot.difference().is_some() && offered.insert(&snapshot.name)) {
        // insta writes its file and then panics about a difference that the result already reports.
        _ = catch_panic(|| settings.bind(|| insta::assert_snapshot!(&*snapshot.name, snapshot.text)));
    }
}
