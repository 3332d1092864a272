//! Builds an image's mip chain on the GPU, and saves each level as a PNG file.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use examples::Backend;
use rhi_core::{Options, TextureOptions};

/// Builds an image's mip chain on the GPU, and writes 0.png, 1.png and so on
#[derive(Parser)]
struct Args {
    /// A PNG or JPEG file
    input: PathBuf,
    /// The folder for the levels, which is made if it is missing
    out_dir: PathBuf,
    /// The backend to run on
    #[arg(long, value_enum, ignore_case = true, default_value = "vulkan")]
    backend: Backend,
    /// Average the values as they are. Without this they are sRGB, and are averaged in linear light
    #[arg(long)]
    linear: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let device = args.backend.open(&Options::default())?;
    let options = if args.linear { TextureOptions::data() } else { TextureOptions::color() };
    let texture = device.load_texture(&args.input, options.mips())?;

    let paths: Vec<_> = (0..texture.shape().mip_count).map(|mip| args.out_dir.join(format!("{mip}.png"))).collect();
    let input = args.input.canonicalize().ok();
    for path in &paths {
        let is_input = path.canonicalize().is_ok_and(|path| Some(path) == input);
        ensure!(!is_input, "{} is the input, and would be overwritten. Choose another folder.", path.display());
    }
    std::fs::create_dir_all(&args.out_dir)
        .with_context(|| format!("cannot make the folder {}", args.out_dir.display()))?;
    for (path, mip) in paths.iter().zip(0..) {
        texture.mip(mip).save_png(path)?;
        let [width, height, _] = texture.shape().mip_size(mip);
        println!("{}: {width}x{height}", path.display());
    }
    Ok(())
}
