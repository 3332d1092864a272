//! Runs an example from the command line, in a window or to a PNG file.

mod backend;
mod window;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
pub use backend::Backend;
use clap::{CommandFactory, FromArgMatches, Parser, value_parser};
use rhi_core::Options;
use rhi_core::draw::Renderer;

use crate::{App, File, Running};

/// Draws in a window, where dragging and the wheel move any camera, and Escape quits.
#[derive(Parser)]
struct Args {
    /// The backend to draw with
    #[arg(long, default_value = "vulkan", ignore_case = true)]
    backend: Backend,
    /// Opens no window, and saves one frame as FILE
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// The size of the picture or the window
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "960x600", value_parser = size)]
    size: [u32; 2],
    /// The moment of the first frame
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = seconds)]
    time: f32,
    /// Closes the window after N frames
    #[arg(long, value_name = "N", conflicts_with = "png", value_parser = value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Uses the adapter whose name contains TEXT
    #[arg(long, value_name = "TEXT")]
    adapter: Option<String>,
    /// Turns on the driver's validation, and fails if it reports anything
    #[arg(long)]
    validate: bool,
}

fn size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once(['x', 'X']).context("give it as 960x600")?;
    let size = [width.parse()?, height.parse()?];
    ensure!(!size.contains(&0), "make both sides at least 1");
    Ok(size)
}

fn seconds(text: &str) -> Result<f32> {
    Some(text.parse()?).filter(|seconds: &f32| seconds.is_finite()).context("give a finite number")
}

/// Runs the example that `set_up` makes.
pub fn run(set_up: impl FnOnce(App) -> Result<Running> + 'static) -> ExitCode {
    report(start(&Args::parse(), None, set_up))
}

/// Runs an example that may be given a file, which `help` describes.
pub fn run_with_file(help: &'static str, set_up: impl FnOnce(App) -> Result<Running> + 'static) -> ExitCode {
    let matches = Args::command().arg(clap::arg!([FILE]).help(help).value_parser(value_parser!(PathBuf))).get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    report(start(&args, matches.get_one::<PathBuf>("FILE").map(PathBuf::as_path), set_up))
}

fn report(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn start(args: &Args, path: Option<&Path>, set_up: impl FnOnce(App) -> Result<Running>) -> Result<()> {
    let file = path.map(open).transpose()?;
    let mut options = Options::default();
    options.driver_validation = args.validate;
    options.adapter = args.adapter.clone();
    let device = args.backend.open(&options)?;

    let mut running = set_up(App::new(Renderer::new(&device), args.size, file))?;
    if let Some(png) = &args.png {
        running.frame(args.time)?;
        running.screen.save_png(png)?;
    } else {
        window::show(&device, running, args)?;
    }
    device.flush()?.wait()?;
    let messages = device.take_driver_messages();
    ensure!(messages.is_empty(), "the driver reported:\n{}", messages.join("\n"));
    Ok(())
}

fn open(path: &Path) -> Result<File> {
    fn read(path: &Path) -> Result<Vec<u8>> {
        let read = || {
            // A device or a pipe may never end.
            ensure!(path.metadata()?.is_file(), "it is not a file");
            Ok(std::fs::read(path)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
    let own = path.to_owned();
    let read_beside = move |name: &str| read(&own.parent().unwrap_or(&own).join(name));
    Ok(File { path: path.into(), bytes: read(path)?, read_beside: Box::new(read_beside) })
}
