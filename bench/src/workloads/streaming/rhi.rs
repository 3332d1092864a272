//! `streaming` on this RHI: a loader thread keeps a streamer a texture ahead.

use std::sync::mpsc::{self, Receiver};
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

fn load_all(streamer: Streamer, assets: &Assets, frames: &Receiver<()>) -> Result<Vec<Texture>> {
    let desc = TextureDesc::new(Format::Rgba8Unorm, assets.size.width, assets.size.height);
    let mut streamed = Vec::new();
    for asset in assets.iter() {
        // The driver holds up submissions while it allocates, so a texture is made just after one.
        frames.try_iter().for_each(drop);
        frames.iter().find(|()| streamer.pending_bytes() <= assets.size.bytes() as u64);
        streamed.push(streamer.texture_from(&desc, asset)?);
    }
    streamed.iter().map(|texture| Ok(pollster::block_on(texture.get())?.clone())).collect()
}

impl Loader for Streaming {
    fn unload(&mut self) -> Result<()> {
        self.textures.clear();
        rhi::wait(&self.device)
    }

    fn load(&mut self, assets: &Assets) -> Result<Vec<Duration>> {
        let streamer = self.device.streamer(assets.bytes_per_frame() as u64)?;
        let ((started, starts), theirs, assets) = (mpsc::channel(), streamer.clone(), assets.clone());
        let loader = std::thread::spawn(move || load_all(theirs, &assets, &starts));
        let times = frames(|| {
            let mut encoder = self.device.encoder();
            encoder.render(self.target.cleared(Color::TRANSPARENT)).end()?;
            let frame = self.device.submit(encoder)?;
            streamer.next_frame();
            _ = started.send(());
            frame.wait()?;
            Ok(loader.is_finished())
        })?;
        self.textures = loader.join().map_err(|_| anyhow!("the loader panicked"))??;
        Ok(times)
    }

    fn read(&self, index: usize) -> Result<Vec<u8>> {
        Ok(self.textures[index].read().wait()?)
    }
}
