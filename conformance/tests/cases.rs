//! One test for each case on each backend.

fn main() -> std::process::ExitCode {
    rhi_conformance::run_tests(rhi_conformance::Candidate::built_in())
}
