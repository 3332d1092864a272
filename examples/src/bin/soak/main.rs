//! Creates, uploads, draws and drops from several threads, and fails unless memory stays flat.

mod memory;
mod work;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use examples::Backend;
use memory::{Gauge, Sample};
use rhi_core::Options;
use work::Scene;

/// Memory is measured this many times. The first half is for pools to fill.
const ROUNDS: u32 = 10;

/// Creates, uploads, draws and drops from several threads, and fails unless memory stays flat.
#[derive(Parser)]
struct Args {
    /// The backend.
    #[arg(long, default_value = "vulkan", ignore_case = true)]
    backend: Backend,
    /// Part of the adapter's name.
    #[arg(long)]
    adapter: Option<String>,
    /// The frames of all threads together.
    #[arg(long, default_value_t = 100_000)]
    frames: u32,
    /// The threads that make frames at once.
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=64))]
    threads: u32,
    /// Also run the driver's validation, whose own memory is then part of the process's.
    #[arg(long)]
    validate: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut options = Options::default();
    options.driver_validation = args.validate;
    options.adapter = args.adapter;
    let device = args.backend.open(&options)?;
    let (scene, gauge, start) = (Scene::new(&device)?, Gauge::new(&device), Instant::now());
    let each = args.frames.div_ceil(ROUNDS * args.threads);
    println!("{} on {}, {} threads", device.adapter().name, device.adapter().backend, args.threads);
    println!("{:>8} {:>8} {}", "frames", "seconds", Sample::headings());

    let mut samples = Vec::new();
    for round in 1..=ROUNDS {
        std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..args.threads).map(|_| scope.spawn(|| scene.run(each))));
            threads.into_iter().try_for_each(|thread| thread.join().expect("a frame does not panic"))
        })?;
        device.flush()?.wait()?;
        let held = device.statistics();
        let left = [held.buffer_bytes, held.texture_bytes, held.cached_groups, held.deferred_frees, held.open_encoders];
        ensure!(left == [0; 5], "the device still holds something: {held:?}");
        let messages = device.take_driver_messages();
        ensure!(messages.is_empty(), "the driver reported: {messages:#?}");
        let sample = gauge.sample(&held);
        println!(
            "{:>8} {:>8.1} {sample}",
            u64::from(round * each) * u64::from(args.threads),
            start.elapsed().as_secs_f32()
        );
        samples.push(sample);
    }
    memory::require_flat(&samples)?;
    println!("memory is flat");
    Ok(())
}
