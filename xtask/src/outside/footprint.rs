//! `cargo xtask footprint`: the clean build time and the size of one program, on `rhi-vulkan` and on wgpu.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::project::Project;
use crate::vulkan::{self, Environment, Part};
use crate::{succeed, target_folder, workspace_manifest};

/// What `rhi-vulkan` is built on.
const FLOOR: &str = r#"ash = "0.38"
gpu-allocator = { version = "0.28", default-features = false, features = ["std", "vulkan"] }
naga = { version = "31", features = ["wgsl-in", "spv-out"] }"#;

/// wgpu for Vulkan alone, which is all that `rhi-vulkan` reaches.
const TRIMMED: &str = r#"wgpu = { version = "31", default-features = false, features = ["std", "vulkan", "wgsl"] }
pollster = "1""#;

struct Footprint {
    cpu_seconds: Option<f64>,
    wall_seconds: f64,
    bytes: u64,
}

/// Measures the contenders that `args` name, or all, and prints a table.
pub fn footprint(driver: Part, args: &[OsString]) -> Result<()> {
    let ours = format!("rhi-vulkan = {{ path = {:?} }}", workspace_manifest().with_file_name("rhi-vulkan"));
    let contenders = [
        ("rhi-vulkan", "triangle_rhi", &*ours),
        ("floor", "floor", FLOOR),
        ("trimmed", "triangle_wgpu", TRIMMED),
        ("wgpu", "triangle_wgpu", "wgpu = \"31\"\npollster = \"1\""),
    ];
    let known = |arg: &OsString| contenders.iter().any(|(name, ..)| arg == name);
    ensure!(args.iter().all(known), "`footprint` takes rhi-vulkan, floor, trimmed or wgpu, or nothing for all.");
    let environment = vulkan::provide(&[driver], &target_folder()?.join("vulkan"))?;

    let mut rows = Vec::new();
    for (name, example, dependencies) in contenders {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            rows.push((name, measure(name, example, dependencies, &environment).context(name)?));
        }
    }
    let row = |name: &str, cpu: Option<String>, wall: String, bytes: String| {
        println!("{name:<18}{:>12}{wall:>14}{bytes:>16}", cpu.as_deref().unwrap_or("-"));
    };
    row("", Some("CPU seconds".into()), "wall seconds".into(), "stripped bytes".into());
    for (name, found) in &rows {
        let seconds = |seconds: f64| format!("{seconds:.1}");
        row(name, found.cpu_seconds.map(seconds), seconds(found.wall_seconds), found.bytes.to_string());
    }
    let Some((("wgpu", theirs), others)) = rows.split_last() else { return Ok(()) };
    for (name, ours) in others {
        let share = |(ours, theirs): (f64, f64)| format!("{:.0}%", 100.0 * ours / theirs);
        let (cpu, wall) = (ours.cpu_seconds.zip(theirs.cpu_seconds), (ours.wall_seconds, theirs.wall_seconds));
        row(&format!("{name} / wgpu"), cpu.map(share), share(wall), share((ours.bytes as f64, theirs.bytes as f64)));
    }
    Ok(())
}

/// Builds a program of `bench/examples` from nothing, and runs it, which checks its own result.
fn measure(name: &str, example: &str, dependencies: &str, environment: &Environment) -> Result<Footprint> {
    let source = workspace_manifest().with_file_name("bench").join(format!("examples/{example}.rs"));
    let project = Project::new(dependencies, &fs::read_to_string(source)?)?;
    // All get the checkout's versions of what they share, and none is charged for downloads.
    fs::copy(workspace_manifest().with_file_name("Cargo.lock"), project.folder().join("Cargo.lock"))?;
    succeed(&mut project.cargo("fetch"))?;

    let target = project.folder().join("target");
    let mut build = project.cargo("build");
    build.args(["--release", "--offline", "--timings", "--config", "profile.release.strip=true"]);
    // An empty wrapper turns off any compiler cache.
    build.env("RUSTC_WRAPPER", "").env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
    let (cpu_before, start) = (cpu_seconds_of_children(), Instant::now());
    succeed(&mut build)?;
    let wall_seconds = start.elapsed().as_secs_f64();
    let cpu_seconds = cpu_seconds_of_children().zip(cpu_before).map(|(after, before)| after - before);

    let timings = target_folder()?.join(format!("{name}-timings.html"));
    fs::copy(target.join("cargo-timings/cargo-timing.html"), &timings)?;
    eprintln!("xtask: each crate's time is in {}", timings.display());
    let program = target.join(format!("release/{}{EXE_SUFFIX}", Project::NAME));
    succeed(Command::new(&program).envs(environment)).context("the program failed")?;
    Ok(Footprint { cpu_seconds, wall_seconds, bytes: fs::metadata(program)?.len() })
}

/// User and system time of all the child processes that have ended, and of theirs.
#[cfg(unix)]
fn cpu_seconds_of_children() -> Option<f64> {
    let mut usage = std::mem::MaybeUninit::uninit();
    // SAFETY: `usage` has room for the structure, and is read only if the call has filled it.
    let usage =
        unsafe { (libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr()) == 0).then(|| usage.assume_init()) }?;
    Some([usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum())
}

#[cfg(not(unix))]
fn cpu_seconds_of_children() -> Option<f64> {
    None
}
