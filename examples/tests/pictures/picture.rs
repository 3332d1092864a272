//! Runs an example without a window, and judges its picture.

use std::path::{Path, PathBuf};
use std::process::Command;

use image::RgbImage;

pub const BACKENDS: [&str; 2] = ["vulkan", "wgpu"];

// Drivers differ in which samples an edge covers and which level a texel comes from, and agree on
// what a few pixels add up to. So pictures are compared by the means of square blocks.
const BLOCK: u32 = 4;
/// The most that the blocks may differ on average, out of 255, in their worst channel.
const MEAN_ERROR: f32 = 2.0;
/// At most one block in `OUTLIERS` may differ by more than `BLOCK_ERROR`.
const BLOCK_ERROR: f32 = 20.0;
const OUTLIERS: usize = 500;

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub struct Picture {
    pub image: RgbImage,
    path: PathBuf,
}

impl Picture {
    /// What `program` draws under driver validation, or what it says when it fails without a panic.
    pub fn of(program: &str, name: &str, backend: &str, args: &[&str]) -> Result<Self, String> {
        let path = scratch(&format!("{name}-{backend}.png"));
        _ = std::fs::remove_file(&path);
        let output = Command::new(program)
            .args(["--backend", backend, "--validate", "--png"])
            .arg(&path)
            .args(args)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(
            matches!(output.status.code(), Some(0..=2)),
            "{name} on {backend} ended with {}: {said}",
            output.status
        );
        if output.status.success() { Ok(Self::open(path)) } else { Err(said) }
    }

    pub fn open(path: PathBuf) -> Self {
        Self { image: image::open(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())).to_rgb8(), path }
    }

    /// How it differs from `other` past the tolerance, if it does.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let (width, height) = self.image.dimensions();
        assert_eq!((width, height), other.image.dimensions());
        let error = |block: u32| {
            let (left, top) = (block % (width / BLOCK) * BLOCK, block / (width / BLOCK) * BLOCK);
            let sum = |image: &RgbImage, channel: usize| -> f32 {
                (0..BLOCK * BLOCK).map(|at| f32::from(image[(left + at % BLOCK, top + at / BLOCK)][channel])).sum()
            };
            (0..3).map(|channel| (sum(&self.image, channel) - sum(&other.image, channel)).abs()).fold(0.0, f32::max)
                / (BLOCK * BLOCK) as f32
        };
        let errors: Vec<f32> = (0..(width / BLOCK) * (height / BLOCK)).map(error).collect();
        let mean = errors.iter().sum::<f32>() / errors.len() as f32;
        let outliers = errors.iter().filter(|error| **error > BLOCK_ERROR).count();
        (mean > MEAN_ERROR || outliers > errors.len() / OUTLIERS).then(|| {
            format!(
                "{} differs from {} by {mean:.2} on average, and by over {BLOCK_ERROR} in {outliers} blocks",
                self.path.display(),
                other.path.display()
            )
        })
    }

    #[track_caller]
    pub fn is_like(&self, other: &Self) {
        assert_eq!(self.difference(other), None);
    }

    /// Asserts that a pixel is within `tolerance`, out of 255, of a colour in linear light.
    #[track_caller]
    pub fn has(&self, [x, y]: [u32; 2], linear: [f32; 3], tolerance: f32) {
        let (found, expected) = (self.image[(x, y)].0, linear.map(to_srgb));
        let is_near =
            found.iter().zip(expected).all(|(found, expected)| (f32::from(*found) - expected).abs() <= tolerance);
        assert!(is_near, "({x}, {y}) of {} is {found:?}, not {expected:.0?}", self.path.display());
    }
}

fn to_srgb(linear: f32) -> f32 {
    255.0 * if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub fn from_srgb(byte: u8) -> f32 {
    let coded = f32::from(byte) / 255.0;
    if coded <= 0.04045 { coded / 12.92 } else { ((coded + 0.055) / 1.055).powf(2.4) }
}
