//! The `--browser` forms of `conformance` and `run`.

mod chromium;
mod example;
mod relay;
mod server;
mod site;

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

pub use example::run as run_example;
pub use relay::{RELAY_COMMAND, relay};

use crate::{cargo, succeed, target_folder, workspace_manifest};

const SUITE: &str = "rhi-conformance";

/// Whether `args` ask for the browser.
pub fn is_wanted(args: &[OsString]) -> bool {
    args.iter().any(|arg| arg == "--browser")
}

/// Builds the suite for wasm, and returns the native program that gives it cases and reports on them.
pub fn conformance(args: &[OsString]) -> Result<Command> {
    chromium::find()?;
    let site = site::build(SUITE)?;
    // These are the features of `cargo xtask test`, so the two share their build.
    let mut build = cargo();
    build.args(["build", "--workspace", "--all-features", "--bin", SUITE, "--manifest-path"]).arg(workspace_manifest());
    succeed(&mut build)?;

    let mut suite = Command::new(target_folder()?.join("debug").join(SUITE));
    for word in [env::current_exe()?.into_os_string(), RELAY_COMMAND.into(), site.into()] {
        suite.arg("--relay").arg(word);
    }
    suite.args(args);
    Ok(suite)
}
