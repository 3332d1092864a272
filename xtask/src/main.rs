//! The repository's commands, which `cargo xtask help` lists.
//!
//! Standard output belongs to the program that is run, so every message here goes to standard error.

mod browser;
mod cross;
mod examples;
mod outside;
mod vulkan;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use vulkan::Part;

const USAGE: &str = "\
Usage: cargo xtask [swiftshader] COMMAND [ARGS]

  conformance [ARGS]  Run the conformance suite on both backends; --help lists its options
  sabotage [ARGS]     Add deliberate faults to a backend, and check that the suite catches each
  test [ARGS]         Run every test of the workspace; ARGS go to `cargo test`
  verify-install [B]  Run the README's program in a new project on backend B (vulkan or wgpu),
                      from the built packages and from this checkout's git URL
  footprint [NAME]    Measure a triangle's clean build time and size on rhi-vulkan and on wgpu,
                      on wgpu for Vulkan alone, and the floor that rhi-vulkan's dependencies set
  bench [ARGS]        Build the benchmarks in release and run them; --help lists their options
  run NAME [ARGS]     Run the program NAME of examples/
  check-targets [T]   Type-check for Windows and macOS, and lint for wasm; T is desktop or browser

With --browser, `conformance` runs in headless Chromium, and `run` serves its program as a page.

Without a Vulkan driver or validation layer, these set up Mesa's lavapipe and the layer under
target/ on Debian and Ubuntu, and `test` does the same for glslang. That needs no root and
changes nothing outside target/. After `swiftshader`, a command runs on that driver instead,
which is set up there from Debian's Chromium.";

/// A command of this program: one call of cargo.
struct Task {
    name: &'static str,
    /// Cargo's subcommand.
    verb: &'static str,
    /// What comes between it and the user's arguments.
    options: &'static [&'static str],
    needs: &'static [Part],
}

const TASKS: &[Task] = &[
    Task {
        name: "conformance",
        verb: "run",
        options: &["--package", "rhi-conformance", "--"],
        needs: &[Part::Driver, Part::Layer],
    },
    Task {
        name: "sabotage",
        verb: "run",
        options: &["--package", "rhi-conformance", "--", "--sabotage"],
        needs: &[Part::Driver, Part::Layer],
    },
    Task {
        name: "test",
        verb: "test",
        options: &["--workspace", "--all-features", "--no-fail-fast"],
        needs: &[Part::Driver, Part::Layer, Part::Glslang],
    },
    Task { name: "bench", verb: "run", options: &["--release", "--package", "bench", "--"], needs: &[Part::Driver] },
    Task { name: "run", verb: "run", options: &["--package", "examples", "--bin"], needs: &[Part::Driver] },
];

fn main() -> ExitCode {
    let mut args = env::args_os().skip(1).peekable();
    let driver = if args.next_if(|word| word == "swiftshader").is_some() { Part::SwiftShader } else { Part::Driver };
    let name = args.next().unwrap_or_default();
    let args: Vec<OsString> = args.collect();
    if name == vulkan::PROBE_COMMAND {
        return vulkan::probe(&args);
    }
    if name == browser::RELAY_COMMAND {
        return report(browser::relay(&args).map(|()| ExitCode::SUCCESS));
    }
    if name == "check-targets" {
        return report(cross::check(&args).map(|()| ExitCode::SUCCESS));
    }
    if is_help(&name) || name == "help" {
        eprintln!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    if name == "verify-install" {
        return report(outside::verify_install(driver, &args).map(|()| ExitCode::SUCCESS));
    }
    if name == "footprint" {
        return report(outside::footprint(driver, &args).map(|()| ExitCode::SUCCESS));
    }
    let Some(task) = TASKS.iter().find(|task| name == task.name) else {
        if !name.is_empty() {
            eprintln!("xtask: there is no command {name:?}.\n");
        }
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    report(run(task, driver, &args))
}

fn report(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn is_help(arg: &OsString) -> bool {
    arg == "--help" || arg == "-h"
}

fn run(task: &Task, driver: Part, args: &[OsString]) -> Result<ExitCode> {
    // The working folder stays the user's, so that relative paths in `args` mean what they seem to.
    let mut cargo = cargo();
    cargo.arg(task.verb).arg("--manifest-path").arg(workspace_manifest()).args(task.options);
    let mut needs_gpu = !args.iter().any(is_help);
    if task.name == "run" {
        let program = examples::find(&workspace_manifest().with_file_name("examples"), args.first())?;
        if browser::is_wanted(args) {
            return browser::run_example(&program, &args[1..]).map(|()| ExitCode::SUCCESS);
        }
        needs_gpu &= examples::needs_gpu(&program);
        cargo.args([&program, "--"]).args(&args[1..]);
    } else if task.name == "conformance" && needs_gpu && browser::is_wanted(args) {
        return exit_code(task.name, &mut browser::conformance(args)?);
    } else {
        cargo.args(args);
    }
    if needs_gpu {
        let needs: Vec<Part> =
            task.needs.iter().map(|&part| if part == Part::Driver { driver } else { part }).collect();
        cargo.envs(vulkan::provide(&needs, &target_folder()?.join("vulkan"))?);
    }
    exit_code(task.name, &mut cargo)
}

fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Runs a step that has to succeed, and that prints its own errors.
fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "a step of the build ended with {status}");
    Ok(())
}

/// Runs the program that does the work of the command `name`, and passes its exit code on.
fn exit_code(name: &str, command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    if status.code().is_none() {
        eprintln!("xtask: {name} ended with {status}");
    }
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn workspace_manifest() -> PathBuf {
    // Cargo's value at run time stays right when the checkout is moved with its build.
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    PathBuf::from(package).with_file_name("Cargo.toml")
}

/// The folder that cargo builds in, wherever it is configured to be.
fn target_folder() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program")?;
    Ok(program.ancestors().nth(2).context("this program is not in a build folder")?.into())
}
