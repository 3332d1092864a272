//! Builds a program to wasm, with the script that loads it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::cross::{self, WASM};
use crate::{cargo, succeed, workspace_manifest};

/// Builds the suite or an example, and returns the folder of its files.
pub fn build(program: &str) -> Result<PathBuf> {
    // Naming both packages gives every program the same features, so they share their dependencies.
    let packages = ["--package", "rhi-conformance", "--package", "examples"];
    succeed(cross::cargo_for("build", &[WASM])?.args(packages).args(["--bin", program]))?;

    let folder = cross::folder()?;
    let wasm = folder.join(WASM).join("debug").join(format!("{program}.wasm"));
    let site = folder.join("sites").join(program);
    // It is written last, so an interrupted run leaves none that is new enough.
    let stamp = site.with_extension("stamp");
    let built = fs::metadata(&wasm)?.modified()?;
    if !site.is_dir() || !fs::metadata(&stamp).and_then(|stamp| stamp.modified()).is_ok_and(|bound| bound > built) {
        let mut bindgen = cargo();
        bindgen.args(["run", "--locked", "--manifest-path"]);
        bindgen.arg(workspace_manifest().with_file_name("xtask").join("bindgen").join("Cargo.toml"));
        succeed(bindgen.arg("--target-dir").arg(folder.join("bindgen")).arg("--").arg(wasm).arg(&site))?;
        fs::write(stamp, program)?;
    }
    Ok(site)
}

#[cfg(test)]
mod tests {
    fn locked<'a>(lock: &'a str, package: &str) -> &'a str {
        lock.lines().skip_while(|line| *line != format!("name = {package:?}")).nth(1).unwrap()
    }

    #[test]
    fn the_binder_has_the_version_of_wasm_bindgen_that_programs_are_built_with() {
        assert_eq!(
            locked(include_str!("../../bindgen/Cargo.lock"), "wasm-bindgen-cli-support"),
            locked(include_str!("../../../Cargo.lock"), "wasm-bindgen"),
            "change the version in xtask/bindgen/Cargo.toml, and run `cargo update` there"
        );
    }
}
