//! The example programs, in windows.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::desktop::desktop;

fn command(program: &str, backend: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["--backend", backend, "--size", "160x100", "--validate"]).env_remove("WAYLAND_DISPLAY");
    command
}

#[test]
fn an_example_draws_frames_in_a_window_and_closes() {
    let _desktop = desktop();
    for backend in ["vulkan", "wgpu"] {
        let output = command(env!("CARGO_BIN_EXE_triangle"), backend).args(["--frames", "5"]).output().unwrap();
        assert!(output.status.success(), "{backend}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

/// A program that ends with its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn hot_reload_outlives_broken_edits_and_takes_the_next_good_one() {
    let _desktop = desktop();
    let good = include_str!("../../src/bin/hot-reload/picture.wgsl");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hot-reload.wgsl");
    for backend in ["vulkan", "wgpu"] {
        std::fs::write(&path, good).unwrap();
        let mut command = command(env!("CARGO_BIN_EXE_hot-reload"), backend);
        let mut running = Running(command.arg(&path).stderr(Stdio::piped()).spawn().unwrap());
        let (said, (sender, lines)) = (BufReader::new(running.0.stderr.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || said.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let hear = |text: &str| while !lines.recv_timeout(Duration::from_secs(120)).expect(text).contains(text) {};

        hear("Edit and save");
        let edits = [
            (good.replace("= 9.0", "= nine"), "nine"),
            (good.replace("const SWELL = 0.06", "@group(0) @binding(1) var<uniform> SWELL: f32"), "`SWELL`"),
            (good.replace("= 9.0", "= 5.0"), "Reloaded."),
        ];
        for (source, answer) in edits {
            std::fs::write(&path, source).unwrap();
            hear(answer);
        }
        assert!(running.0.try_wait().unwrap().is_none());
    }
}
