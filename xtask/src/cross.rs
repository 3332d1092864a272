//! Cargo for targets other than this machine's, and `cargo xtask check-targets`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use anyhow::{Context, Result, ensure};

use crate::{cargo, succeed, target_folder, workspace_manifest};

/// Names the folder of a second Rust toolchain, for machines whose own cannot be given targets.
const TOOLCHAIN: &str = "RHI_CROSS_TOOLCHAIN";

pub const WASM: &str = "wasm32-unknown-unknown";
const DESKTOPS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// Where everything for other targets is built. A second toolchain would rebuild what is in the usual place.
pub fn folder() -> Result<PathBuf> {
    Ok(target_folder()?.join("cross"))
}

/// `cargo VERB` on the workspace for `targets`, or an error that says how to install them.
pub fn cargo_for(verb: &str, targets: &[&str]) -> Result<Command> {
    let (mut cargo, rustc) = match env::var_os(TOOLCHAIN).filter(|folder| !folder.is_empty()) {
        None => (cargo(), env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()).into()),
        Some(folder) => {
            let bin = std::path::absolute(folder)?.join("bin");
            let inherited = env::var_os("PATH").unwrap_or_default();
            let mut cargo = Command::new(bin.join("cargo"));
            cargo.env("PATH", env::join_paths(iter::once(bin.clone()).chain(env::split_paths(&inherited)))?);
            cargo.env("RUSTC", bin.join("rustc"));
            (cargo, bin.join("rustc"))
        }
    };
    for target in targets {
        ensure!(
            has_target(&rustc, target)?,
            "Rust's target {target} is not installed. Run:\n\n    rustup target add {}\n\n\
             Without rustup, set {TOOLCHAIN} to a toolchain that has it; docs/platforms.md shows how.",
            targets.join(" ")
        );
    }
    cargo.arg(verb).arg("--manifest-path").arg(workspace_manifest()).arg("--target-dir").arg(folder()?);
    cargo.args(targets.iter().flat_map(|target| ["--target", target]));
    // wasm-bindgen would only strip it.
    cargo.args(["--config", "profile.dev.debug=false"]);
    Ok(cargo)
}

fn has_target(rustc: &Path, target: &str) -> Result<bool> {
    let output = Command::new(rustc).args(["--print", "target-libdir", "--target", target]).output();
    let output = output.with_context(|| format!("cannot run {}", rustc.display()))?;
    Ok(Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

/// Type-checks the libraries for Windows and macOS, and lints them and the examples' runner for the browser.
/// `args` can name one of the two halves.
pub fn check(args: &[OsString]) -> Result<()> {
    let wanted = |half: &str| args.is_empty() || args.iter().any(|arg| arg == half);
    let known = args.iter().all(|arg| arg == "desktop" || arg == "browser");
    ensure!(known, "`check-targets` takes desktop or browser, or nothing for both.");
    let libraries = ["--all-features", "--package=rhi-core", "--package=rhi-wgpu", "--package=rhi-conformance"];
    if wanted("desktop") {
        succeed(cargo_for("check", &DESKTOPS)?.args(libraries).args(["--package=rhi-vulkan", "--package=xtask"]))?;
    }
    if wanted("browser") {
        succeed(cargo_for("clippy", &[WASM])?.args(libraries).args([
            "--package=examples",
            "--lib",
            "--",
            "--deny=warnings",
        ]))?;
    }
    Ok(())
}
