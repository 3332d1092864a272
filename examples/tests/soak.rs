//! A short soak on each backend.

use std::process::Command;

#[test]
fn memory_stays_flat_while_four_threads_create_upload_and_drop() {
    for backend in ["vulkan", "wgpu"] {
        let run =
            Command::new(env!("CARGO_BIN_EXE_soak")).args(["--frames", "2000", "--backend", backend]).output().unwrap();
        let [table, errors] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(run.status.success() && table.ends_with("memory is flat\n"), "{table}{errors}");
    }
}
