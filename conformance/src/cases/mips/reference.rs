//! Mips in 64-bit floats, straight from the definitions, and the bits of each format.

use rhi_core::{Format, MipFilter};

pub type Texel = [f64; 4];

/// How a channel's bits stand for a value.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Unorm(u32),
    Snorm(u32),
    Srgb,
    /// Bits of sign, exponent and mantissa.
    Float(u32, u32, u32),
    /// Nine bits of mantissa, under the texel's top five bits.
    SharedExponent,
}

impl Channel {
    fn bits(self) -> u32 {
        match self {
            Self::Unorm(bits) | Self::Snorm(bits) => bits,
            Self::Srgb => 8,
            Self::Float(sign, exponent, mantissa) => sign + exponent + mantissa,
            Self::SharedExponent => 9,
        }
    }

    /// The value of `code`. `rest` holds any shared exponent.
    fn value(self, code: u64, rest: u64) -> f64 {
        let (span, number) = (f64::from(self.bits()).exp2(), code as f64);
        match self {
            Self::Unorm(_) => number / (span - 1.0),
            Self::Snorm(_) => (if number < span / 2.0 { number } else { number - span } / (span / 2.0 - 1.0)).max(-1.0),
            Self::Srgb if number / 255.0 <= 0.04045 => number / 255.0 / 12.92,
            Self::Srgb => ((number / 255.0 + 0.055) / 1.055).powf(2.4),
            Self::Float(_, exponent_bits, mantissa_bits) => {
                let fraction = (code % (1 << mantissa_bits)) as f64 / f64::from(mantissa_bits).exp2();
                let exponent = ((code >> mantissa_bits) % (1 << exponent_bits)) as f64;
                let bias = f64::from(exponent_bits - 1).exp2() - 1.0;
                let size = (fraction + exponent.min(1.0)) * (exponent.max(1.0) - bias).exp2();
                if code >> (exponent_bits + mantissa_bits) == 0 { size } else { -size }
            }
            Self::SharedExponent => number * (rest as f64 - 24.0).exp2(),
        }
    }

    /// How far apart two values are, in the steps of this channel. Those of floats are taken at 2,
    /// which is above every value that [`Layout::noise`] gives.
    fn steps_between(self, a: f64, b: f64) -> f64 {
        let curve =
            |linear: f64| if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        match self {
            Self::Unorm(bits) => (a - b).abs() * (f64::from(bits).exp2() - 1.0),
            Self::Snorm(bits) => (a - b).abs() * (f64::from(bits - 1).exp2() - 1.0),
            Self::Srgb => (curve(a) - curve(b)).abs() * 255.0,
            // Sums of 32-bit floats lose a few bits of their own.
            Self::Float(_, _, mantissa) => (a - b).abs() * f64::from(mantissa.min(19)).exp2(),
            Self::SharedExponent => (a - b).abs() * 256.0,
        }
    }
}

/// A format's channels, from its lowest bit up.
pub struct Layout(Vec<Channel>);

/// Every uncompressed normalised or float colour format.
pub fn formats() -> impl Iterator<Item = Format> {
    Format::ALL.iter().copied().filter(|format| Layout::find(*format).is_some())
}

impl Layout {
    pub fn of(format: Format) -> Self {
        Self::find(format).expect("cases use only `formats`")
    }

    fn find(format: Format) -> Option<Self> {
        use Channel::*;
        use Format::*;
        let channel = match format {
            R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm => Unorm(8),
            R8Snorm | Rg8Snorm | Rgba8Snorm => Snorm(8),
            R16Unorm | Rg16Unorm | Rgba16Unorm => Unorm(16),
            R16Snorm | Rg16Snorm | Rgba16Snorm => Snorm(16),
            R16Float | Rg16Float | Rgba16Float => Float(1, 5, 10),
            R32Float | Rg32Float | Rgba32Float => Float(1, 8, 23),
            Rgb9e5Ufloat => SharedExponent,
            Rgba8UnormSrgb | Bgra8UnormSrgb => return Some(Self(vec![Srgb, Srgb, Srgb, Unorm(8)])),
            Rgb10a2Unorm => return Some(Self(vec![Unorm(10), Unorm(10), Unorm(10), Unorm(2)])),
            Rg11b10Ufloat => return Some(Self(vec![Float(0, 5, 6), Float(0, 5, 6), Float(0, 5, 5)])),
            _ => return None,
        };
        Some(Self(vec![channel; format.channels() as usize]))
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|channel| channel.bits()).sum::<u32>().div_ceil(8) as usize
    }

    pub fn decode(&self, bytes: &[u8]) -> Vec<Texel> {
        let texel = |bytes: &[u8]| {
            let mut word = [0; 16];
            word[..bytes.len()].copy_from_slice(bytes);
            let (word, mut shift, mut texel) = (u128::from_le_bytes(word), 0, [0.0; 4]);
            for (channel, value) in self.0.iter().zip(&mut texel) {
                *value = channel.value(((word >> shift) % (1 << channel.bits())) as u64, (word >> 27) as u64);
                shift += channel.bits();
            }
            texel
        };
        bytes.chunks(self.bytes()).map(texel).collect()
    }

    /// Random texels, with floats from 1/8 to 2. Their top bits are alike over runs of every length,
    /// so that small levels are not all one grey, in which a misplaced texel would not show.
    pub fn noise(&self, size: [u32; 3], seed: u64) -> Vec<u8> {
        let hash = |key: u64| {
            let mixed = (key ^ key >> 29 ^ seed).wrapping_add(1).wrapping_mul(0xd6e8_feb8_6659_fd93);
            (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32
        };
        let [width, height, depth] = size.map(u64::from);
        let mut bytes = Vec::new();
        for index in 0..width * height * depth {
            let (x, y, z) = (index % width, index / width % height, index / width / height);
            let (mut word, mut shift) = (0, 0);
            for (channel, number) in self.0.iter().zip(0..) {
                let scale = 2 * number + 1;
                let coarse = hash(x >> scale | (y >> scale) << 16 | z << 32 | number << 48 | 1 << 56);
                let random = coarse & 0xc000_0000 | hash(4 * index + number) >> 2;
                let code = match *channel {
                    Channel::Float(_, exponent, mantissa) => {
                        (((1 << (exponent - 1)) - 4) << mantissa) + (random >> (30 - mantissa))
                    }
                    channel => random >> (32 - channel.bits()),
                };
                word |= u128::from(code) << shift;
                shift += channel.bits();
            }
            if self.0[0] == Channel::SharedExponent {
                word |= u128::from(13 + hash(index) % 4) << 27;
            }
            bytes.extend(&word.to_le_bytes()[..self.bytes()]);
        }
        bytes
    }

    /// The first texel that is more than `steps` from what is expected.
    pub fn first_wrong(&self, actual: &[Texel], expected: &[Texel], steps: f64) -> Option<usize> {
        actual.iter().zip(expected).position(|(actual, expected)| {
            !self.0.iter().zip(0..).all(|(channel, at)| channel.steps_between(actual[at], expected[at]) <= steps)
        })
    }
}

/// A level, with its width, height and depth or layers.
#[derive(Clone)]
pub struct Level {
    pub size: [usize; 3],
    pub texels: Vec<Texel>,
}

impl Level {
    /// The next level, of which the first `axes` axes shrink.
    pub fn next(&self, axes: usize, filter: MipFilter) -> Self {
        if filter != MipFilter::StraightAlpha {
            return (0..axes).fold(self.clone(), |level, axis| level.halved(axis, filter));
        }
        let scaled = |[r, g, b, a]: Texel, by: f64| [r * by, g * by, b * by, a];
        let texels = self.texels.iter().map(|texel| scaled(*texel, texel[3])).collect();
        let Self { size, texels } = Self { size: self.size, texels }.next(axes, MipFilter::Average);
        Self { size, texels: texels.into_iter().map(|texel| scaled(texel, 1.0 / texel[3])).collect() }
    }

    /// Lays both levels over one line, and gives each new texel what lies under it.
    fn halved(&self, axis: usize, filter: MipFilter) -> Self {
        let (old, mut size) = (self.size[axis], self.size);
        let new = (old / 2).max(1);
        size[axis] = new;
        let texel = |index: usize| {
            let mut at = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
            // The line has `old * new` units, so a new texel spans `old` of them and an old one `new`.
            let (start, end) = (at[axis] * old, (at[axis] + 1) * old);
            let under = (start / new..end.div_ceil(new)).map(|source| {
                at[axis] = source;
                let texel = self.texels[at[0] + self.size[0] * (at[1] + self.size[1] * at[2])];
                let share = (end.min((source + 1) * new) - start.max(source * new)) as f64 / old as f64;
                if filter == MipFilter::Average { texel.map(|value| value * share) } else { texel }
            });
            let join = match filter {
                MipFilter::Min => f64::min,
                MipFilter::Max => f64::max,
                _ => |a, b| a + b,
            };
            under.reduce(|a, b| [0, 1, 2, 3].map(|channel| join(a[channel], b[channel]))).unwrap_or_default()
        };
        Self { size, texels: (0..size.iter().product()).map(texel).collect() }
    }
}
