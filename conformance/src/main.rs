//! Runs the conformance suite on the backends of this repository.

fn main() -> std::process::ExitCode {
    rhi_conformance::run_program(rhi_conformance::Candidate::built_in())
}
