//! The bits of normalised and float colour formats, to and from linear values.

use std::sync::LazyLock;

use half::f16;

use crate::{Encoding, Format};

/// The linear value of each sRGB byte.
static FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| from_srgb(byte as f64 / 255.0)));

/// Removes the sRGB curve.
pub(crate) fn from_srgb(coded: f64) -> f32 {
    (if coded <= 0.04045 { coded / 12.92 } else { ((coded + 0.055) / 1.055).powf(2.4) }) as f32
}

/// Applies the sRGB curve.
pub(crate) fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Reads and writes the texels of an uncompressed normalised or float colour format.
///
/// Channels keep the order that they have in memory, since no filter tells red from blue. Those that
/// the format lacks read as 0.
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    format: Format,
    encoding: Encoding,
    /// The width of each channel, from the lowest bit up.
    bits: [u32; 4],
    pub bytes: usize,
}

impl Codec {
    pub fn new(format: Format) -> Self {
        let (bytes, channels) = (format.block_bytes(), format.channels());
        let bits = match format {
            Format::Rgb10a2Unorm => [10, 10, 10, 2],
            Format::Rg11b10Ufloat => [11, 11, 10, 0],
            Format::Rgb9e5Ufloat => [9, 9, 9, 0],
            _ => [0, 1, 2, 3].map(|channel| if channel < channels { 8 * bytes / channels } else { 0 }),
        };
        Self { format, encoding: format.encoding(), bits, bytes: bytes as usize }
    }

    /// The code that stands for 1 in each normalised channel, and 0 for any other.
    pub fn steps(self) -> [u32; 4] {
        self.bits.map(|bits| match self.encoding {
            Encoding::Unorm | Encoding::Srgb => (1 << bits) - 1,
            Encoding::Snorm => ((1 << bits) - 1) / 2,
            _ => 0,
        })
    }

    /// The low bits of an `f32` that each channel of a smaller float lacks. All are 0 for other formats.
    pub fn spare_bits(self) -> [u32; 4] {
        match (self.encoding, self.bits[0]) {
            (Encoding::Float, 11) => [17, 17, 18, 18],
            (Encoding::Float, 16) => [13; 4],
            _ => [0; 4],
        }
    }

    /// The greatest alpha below `threshold` that the format holds, and the next. It is above 0 and up to 1.
    pub fn alphas_around(self, threshold: f32) -> [f32; 2] {
        if self.bits[3] == 32 {
            return [threshold.next_down(), threshold];
        }
        let steps = self.steps()[3];
        let nearest = self.encode_channel(3, threshold, steps);
        let passing = nearest + u32::from(self.decode_channel(3, nearest, steps) < threshold);
        [passing - 1, passing].map(|code| self.decode_channel(3, code, steps))
    }

    /// Decodes as many texels as `values` has.
    pub fn decode(self, bytes: &[u8], values: &mut [[f32; 4]]) {
        let steps = self.steps();
        for (texel, value) in bytes.chunks_exact(self.bytes).zip(values) {
            let mut rest = texel.iter().rev().fold(0, |word, byte| word << 8 | u128::from(*byte));
            *value = [0.0; 4];
            for (channel, bits) in self.bits.into_iter().enumerate().take_while(|(_, bits)| *bits > 0) {
                value[channel] = self.decode_channel(channel, (rest as u64 & ((1 << bits) - 1)) as u32, steps[channel]);
                rest >>= bits;
            }
            if self.format == Format::Rgb9e5Ufloat {
                *value = value.map(|mantissa| mantissa * 2f32.powi(rest as i32 - 24));
            }
        }
    }

    /// Encodes each value as the nearest that the format holds.
    pub fn encode(self, values: impl Iterator<Item = [f32; 4]>, bytes: &mut [u8]) {
        let steps = self.steps();
        for (texel, mut value) in bytes.chunks_exact_mut(self.bytes).zip(values) {
            let mut word = 0;
            if self.format == Format::Rgb9e5Ufloat {
                let largest = value[0].max(value[1]).max(value[2]);
                let exponent = (0..31).find(|exponent| largest < 511.5 * 2f32.powi(exponent - 24)).unwrap_or(31);
                value = value.map(|channel| channel * 2f32.powi(24 - exponent));
                word = exponent as u128;
            }
            for (channel, bits) in self.bits.into_iter().enumerate().rev().filter(|(_, bits)| *bits > 0) {
                let code = u64::from(self.encode_channel(channel, value[channel], steps[channel]));
                word = word << bits | u128::from(code & ((1 << bits) - 1));
            }
            texel.copy_from_slice(&word.to_le_bytes()[..self.bytes]);
        }
    }

    #[inline]
    fn decode_channel(self, channel: usize, code: u32, steps: u32) -> f32 {
        match (self.encoding, self.bits[channel]) {
            (Encoding::Srgb, _) if channel < 3 => FROM_SRGB[code as usize],
            (Encoding::Snorm, bits) => (((code << (32 - bits)) as i32 >> (32 - bits)) as f32 / steps as f32).max(-1.0),
            (Encoding::Float, 32) => f32::from_bits(code),
            (Encoding::Float, 9) => code as f32,
            // The small floats are half floats without their sign and last bits.
            (Encoding::Float, bits) => f16::from_bits((code << 15u32.saturating_sub(bits)) as u16).to_f32(),
            _ => code as f32 / steps as f32,
        }
    }

    #[inline]
    fn encode_channel(self, channel: usize, value: f32, steps: u32) -> u32 {
        let nearest = |value: f32, least: f32| (value.clamp(least, 1.0) * steps as f32).round_ties_even() as i32 as u32;
        match (self.encoding, self.bits[channel]) {
            (Encoding::Srgb, _) if channel < 3 => nearest(to_srgb(value), 0.0),
            (Encoding::Snorm, _) => nearest(value, -1.0),
            (Encoding::Float, 32) => value.to_bits(),
            (Encoding::Float, 16) => f16::from_f32(value).to_bits().into(),
            (Encoding::Float, 9) => value.round_ties_even().clamp(0.0, 511.0) as u32,
            (Encoding::Float, bits) if value.is_nan() => (1 << bits) - 1,
            (Encoding::Float, bits) => {
                let (half, dropped) = (u32::from(f16::from_f32(value.abs()).to_bits()), 15 - bits);
                (half + (1 << (dropped - 1)) - 1 + (half >> dropped & 1)) >> dropped
            }
            _ => nearest(value, 0.0),
        }
    }
}
