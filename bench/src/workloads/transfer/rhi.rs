//! `upload` and `readback` on this RHI. One texture is one call. A batch has an encoder for each piece, on the same
//! threads as the hand-written contenders have.

use anyhow::Result;
use rhi_core::{Device, Format, Readback, Texture, TextureDesc};

use super::pieces::{PIECE, Threads};
use super::{Texel, Textures, Work};
use crate::setup::rhi;

pub struct Transfers {
    device: Device,
    textures: Vec<Texture>,
    texture_bytes: usize,
    /// Textures of a batch in one encoder.
    group: usize,
    reads: Vec<Readback>,
    threads: Threads,
}

impl Transfers {
    pub fn new(device: &Device, work: Work) -> Result<Self> {
        let format = match work.texel {
            Texel::Linear => Format::Rgba8Unorm,
            Texel::Srgb => Format::Rgba8UnormSrgb,
            Texel::Half => Format::Rgba16Float,
        };
        let desc = match work.layers {
            1 => TextureDesc::new(format, work.width, work.height),
            _ => TextureDesc::cube(format, work.width),
        };
        Ok(Self {
            device: device.clone(),
            textures: (0..work.textures).map(|_| device.texture(&desc)).collect::<Result<_, _>>()?,
            texture_bytes: work.texture_bytes(),
            group: PIECE.div_ceil(work.texture_bytes()),
            reads: Vec::new(),
            threads: Threads::new()?,
        })
    }
}

impl Textures for Transfers {
    fn start_upload(&mut self, data: &[u8]) -> Result<()> {
        if let [texture] = &self.textures[..] {
            self.device.submit_write_texture(texture, data)?;
            return Ok(());
        }
        let groups = self.textures.chunks(self.group).zip(data.chunks(self.group * self.texture_bytes));
        self.threads.run(groups.len(), groups, |(textures, data)| {
            let mut encoder = self.device.encoder();
            for (texture, data) in textures.iter().zip(data.chunks(self.texture_bytes)) {
                encoder.write_texture(texture, data)?;
            }
            self.device.submit(encoder)?;
            Ok(())
        })
    }

    fn finish_upload(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn start_readback(&mut self) -> Result<()> {
        if let [texture] = &self.textures[..] {
            self.reads.push(texture.read());
            return Ok(());
        }
        for textures in self.textures.chunks(self.group) {
            let mut encoder = self.device.encoder();
            for texture in textures {
                self.reads.push(encoder.read_texture(texture)?);
            }
            self.device.submit(encoder)?;
        }
        Ok(())
    }

    fn finish_readback(&mut self, out: &mut [u8]) -> Result<()> {
        let groups = self.reads.chunks(self.group).zip(out.chunks_mut(self.group * self.texture_bytes));
        self.threads.run(groups.len(), groups, |(reads, out)| {
            Ok(reads.iter().zip(out.chunks_mut(self.texture_bytes)).try_for_each(|(read, out)| read.wait_into(out))?)
        })?;
        self.reads.clear();
        Ok(())
    }
}
