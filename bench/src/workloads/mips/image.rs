//! The first level, and the check of the others.

use anyhow::{Result, ensure};
use half::f16;
use rayon::prelude::*;

/// The rows at the top that differ from frame to frame.
pub const CHANGING_ROWS: u32 = 4;
/// Of the rows away from the top and bottom, one in so many is checked.
const ROW_STEP: u32 = 13;
/// In 255ths. It allows for the rounding of two levels, and for a sampler's coarse weights.
const TOLERANCE: f32 = 3.0;

/// How the four channels are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Linear,
    Srgb,
    Half,
}

/// A texture with every level. Six layers are a cube.
#[derive(Clone, Copy)]
pub struct Image {
    pub encoding: Encoding,
    pub width: u32,
    pub height: u32,
    pub layers: u32,
}

impl Image {
    pub fn levels(self) -> u32 {
        self.width.max(self.height).ilog2() + 1
    }

    pub fn size(self, level: u32) -> [u32; 2] {
        [self.width, self.height].map(|side| (side >> level).max(1))
    }

    pub fn texel_bytes(self) -> u32 {
        if self.encoding == Encoding::Half { 8 } else { 4 }
    }

    pub fn level_bytes(self, level: u32) -> usize {
        let [width, height] = self.size(level);
        (width * height * self.layers * self.texel_bytes()) as usize
    }

    /// The bytes of every level after the first.
    pub fn chain_bytes(self) -> usize {
        (1..self.levels()).map(|level| self.level_bytes(level)).sum()
    }

    /// Slopes, under noise that keeps a GPU from compressing them. It is in 255ths.
    fn source(self, [x, y, layer, channel]: [u32; 4], frame: u32) -> u8 {
        let noise = (x ^ y << 13 ^ channel << 26).wrapping_mul(0x9e37_79b9);
        let slope = [160 * x / self.width, 160 * y / self.height, x / 4 % 160, 30 * layer][channel as usize];
        let shift = if y < CHANGING_ROWS { 23 * frame } else { 0 };
        (slope + ((noise ^ noise >> 15).wrapping_mul(0x85eb_ca6b) >> 26) + shift) as u8
    }

    /// The top `rows` of each layer of the first level.
    pub fn first_rows(self, rows: u32, frame: u32) -> Vec<u8> {
        let mut bytes = Vec::with_capacity((self.width * rows * self.layers * self.texel_bytes()) as usize);
        for (layer, y) in (0..self.layers).flat_map(|layer| (0..rows).map(move |y| (layer, y))) {
            let row = (0..4 * self.width).map(|at| self.source([at / 4, y, layer, at % 4], frame));
            match self.encoding {
                Encoding::Half => bytes.extend(row.flat_map(|value| f16::from_f32(value.into()).to_le_bytes())),
                Encoding::Linear | Encoding::Srgb => bytes.extend(row),
            }
        }
        bytes
    }

    /// Checks each level of each texture against the one above it.
    pub fn check(self, textures: u32, frame: u32, shares: Shares, output: &[u8]) -> Result<()> {
        ensure!(output.len() == textures as usize * self.chain_bytes(), "the output has {} bytes", output.len());
        output.par_chunks(self.chain_bytes()).try_for_each(|mut rest| {
            let mut above = None;
            for level in 1..self.levels() {
                let bytes;
                (bytes, rest) = rest.split_at(self.level_bytes(level));
                self.check_level(level, shares, bytes, |at| match above {
                    Some(above) => self.stored(level - 1, above, at),
                    None => self.source(at, frame).into(),
                })?;
                above = Some(bytes);
            }
            Ok(())
        })
    }

    fn stored(self, level: u32, bytes: &[u8], [x, y, layer, channel]: [u32; 4]) -> f32 {
        let [width, height] = self.size(level);
        let at = (4 * ((layer * height + y) * width + x) + channel) as usize;
        match self.encoding {
            Encoding::Half => f16::from_le_bytes([bytes[2 * at], bytes[2 * at + 1]]).into(),
            Encoding::Linear | Encoding::Srgb => bytes[at].into(),
        }
    }

    fn check_level(
        self,
        level: u32,
        shares: Shares,
        bytes: &[u8],
        above: impl Fn([u32; 4]) -> f32 + Sync,
    ) -> Result<()> {
        let ([width, height], [above_width, above_height]) = (self.size(level), self.size(level - 1));
        let rows = (0..height).filter(|y| y % ROW_STEP == 0 || *y < CHANGING_ROWS || y + 1 == height);
        rows.par_bridge().try_for_each(|y| {
            for at in (0..4 * width * self.layers).map(|at| [at / 4 % width, y, at / 4 / width, at % 4]) {
                let ([x, _, layer, channel], actual) = (at, self.stored(level, bytes, at));
                let curved = self.encoding == Encoding::Srgb && channel < 3;
                let mut sum = 0.0;
                for (y, down) in (2 * y..above_height).zip(shares(y, above_height)) {
                    for (x, across) in (2 * x..above_width).zip(shares(x, above_width)) {
                        let value = above([x, y, layer, channel]);
                        sum += down * across * if curved { to_linear(value) } else { value };
                    }
                }
                let expected = if curved { to_srgb(sum) } else { sum };
                ensure!((expected - actual).abs() <= TOLERANCE, "{at:?} of level {level} is {actual}, not {expected}");
            }
            Ok(())
        })
    }
}

/// The shares of texels 2i, 2i + 1 and 2i + 2 in texel i, along a side of `above` texels.
type Shares = fn(i: u32, above: u32) -> [f32; 3];

/// Each counts for the area that it covers.
pub fn by_area(i: u32, above: u32) -> [f32; 3] {
    let span = above as f32 / (above / 2).max(1) as f32;
    let start = i as f32 * (span - 2.0);
    [0.0, 1.0, 2.0].map(|texel: f32| ((start + span).min(texel + 1.0) - start.max(texel)).max(0.0) / span)
}

/// A bilinear tap at the texel's centre, which differs only along an odd side.
pub fn by_one_tap(i: u32, above: u32) -> [f32; 3] {
    let span = above as f32 / (above / 2).max(1) as f32;
    let centre = i as f32 * (span - 2.0) + span / 2.0;
    [0.5, 1.5, 2.5].map(|texel: f32| (1.0 - (texel - centre).abs()).max(0.0))
}

fn to_linear(byte: f32) -> f32 {
    if byte <= 10.31 { byte / 255.0 / 12.92 } else { ((byte / 255.0 + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(linear: f32) -> f32 {
    255.0 * if linear <= 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use rhi_core::{Format, TextureDesc, mip_chain};

    use super::*;

    #[test]
    fn a_stale_unfinished_or_otherwise_filtered_chain_is_wrong() {
        let image = Image { encoding: Encoding::Linear, width: 30, height: 17, layers: 1 };
        let levels = mip_chain(&TextureDesc::new(Format::Rgba8Unorm, 30, 17).mips(), &image.first_rows(17, 5));
        let mut chain = levels.unwrap()[1..].concat();
        image.check(1, 5, by_area, &chain).unwrap();
        assert!(image.check(1, 5, by_one_tap, &chain).is_err());
        assert!(image.check(1, 6, by_area, &chain).is_err());
        *chain.last_mut().unwrap() = 0;
        assert!(image.check(1, 5, by_area, &chain).is_err());
    }
}
