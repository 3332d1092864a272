//! `streaming` on this RHI: a loader thread keeps a streamer two textures ahead.

use std::time::Duration;

use anyhow::{Result, anyhow};
use rhi_core::{Color, Device, Format, Streamer, Texture, TextureDesc};

use super::{Assets, Loader, SCREEN, frames};
use crate::setup::rhi;

pub struct Streaming {
    device: Device,
    target: Texture,
    textures: Vec<Texture>,
}

impl Streaming {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), target: rhi::target(device, SCREEN)?, textures: Vec::new() })
    }
}

fn load_all(streamer: Streamer, assets: &Assets) -> Result<Vec<Texture>> {
    let desc = TextureDesc::new(Format::Rgba8Unorm, assets.size.width, assets.size.height);
    let mut streamed = Vec::new();
    for asset in assets.iter() {
        streamed.push(streamer.texture_from(&desc, asset)?);
        if let [.., earlier, _] = &streamed[..] {
            pollster::block_on(earlier.get())?;
        }
    }
    streamed.iter().map(|texture| Ok(pollster::block_on(texture.get())?.clone())).collect()
}

impl Loader for Streaming {
    fn unload(&mut self) -> Result<()> {
        self.textures.clear();
        rhi::wait(&self.device)
    }

    fn load(&mut self, assets: &Assets) -> Result<Duration> {
        let streamer = self.device.streamer(assets.bytes_per_frame() as u64)?;
        let (theirs, assets) = (streamer.clone(), assets.clone());
        let loader = std::thread::spawn(move || load_all(theirs, &assets));
        let time = frames(|| {
            let mut encoder = self.device.encoder();
            encoder.render(self.target.cleared(Color::TRANSPARENT)).end()?;
            let frame = self.device.submit(encoder)?;
            streamer.next_frame();
            frame.wait()?;
            Ok(loader.is_finished())
        })?;
        self.textures = loader.join().map_err(|_| anyhow!("the loader panicked"))??;
        Ok(time)
    }

    fn read(&self, index: usize) -> Result<Vec<u8>> {
        Ok(self.textures[index].read().wait()?)
    }
}
