//! One test for each case of the suite.

use rhi_conformance::{Candidate, run_tests};

fn main() -> std::process::ExitCode {
    let adapters = async || outside_backend::adapters();
    run_tests(vec![Candidate::new("outside", adapters, async |options| outside_backend::backend(options))])
}
