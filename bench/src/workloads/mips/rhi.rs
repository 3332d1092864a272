//! `mips` on this RHI.

use anyhow::{Result, ensure};
use rhi_core::{Device, Format, MipDesc, Texture, TextureDesc};

use super::image::{Encoding, Image};
use super::{Chains, Work};
use crate::setup::rhi;

pub struct Mips {
    device: Device,
    work: Work,
    textures: Vec<Texture>,
    /// The device's dispatches and draws when the frame began.
    commands: u64,
}

impl Mips {
    pub fn new(device: &Device, work: Work) -> Result<Self> {
        let Image { encoding, width, height, layers } = work.image;
        let format = match encoding {
            Encoding::Linear => Format::Rgba8Unorm,
            Encoding::Srgb => Format::Rgba8UnormSrgb,
            Encoding::Half => Format::Rgba16Float,
        };
        let desc = if layers == 6 { TextureDesc::cube(format, width) } else { TextureDesc::new(format, width, height) };
        let textures = (0..work.textures).map(|_| device.texture(&desc.mips())).collect::<Result<_, _>>()?;
        Ok(Self { device: device.clone(), work, textures, commands: 0 })
    }

    fn commands(&self) -> u64 {
        let counts = self.device.statistics().commands;
        counts.dispatches + counts.draws
    }
}

impl Chains for Mips {
    fn write(&mut self, rows: u32, data: &[u8]) -> Result<()> {
        let mut encoder = self.device.encoder();
        for texture in &self.textures {
            encoder.write_texture(texture.mip(0).rect(0, 0, texture.width(), rows), data)?;
        }
        self.commands = self.commands();
        Ok(self.device.submit(encoder)?.wait()?)
    }

    fn submit(&mut self) -> Result<()> {
        let mut encoder = self.device.encoder();
        for _ in 0..self.work.repeats {
            encoder.generate_mips_with(&self.textures, &MipDesc::new())?;
        }
        self.device.submit(encoder)?;
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        rhi::wait(&self.device)
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        // The texels would be the same if a chain that is asked for again were left out.
        let made = self.commands() - self.commands;
        ensure!(made >= (self.work.repeats * self.work.textures).into(), "{made} commands made all the chains");
        let mut bytes = Vec::new();
        for texture in &self.textures {
            let mut encoder = self.device.encoder();
            let reads = (1..texture.shape().mip_count).map(|level| encoder.read_texture(texture.mip(level)));
            let reads = reads.collect::<Result<Vec<_>, _>>()?;
            self.device.submit(encoder)?;
            for read in reads {
                bytes.extend(read.wait()?);
            }
        }
        Ok(bytes)
    }
}
