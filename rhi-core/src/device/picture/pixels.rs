//! Pixels in host memory, and their conversion to texels.

use super::TextureOptions;
use crate::device::mips::{Codec, from_srgb};
use crate::device::parallel;
use crate::error::{Subject, require};
use crate::{Encoding, Format, NumberKind, Result};

/// About how many bytes of texels one thread converts at a time.
const BAND: usize = 1 << 20;

/// The samples of one pixel, in their order in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelLayout {
    /// One sample for red, green and blue alike.
    Gray,
    /// Grey, then alpha.
    GrayAlpha,
    /// Red, green and blue.
    Rgb,
    /// Red, green, blue and alpha.
    Rgba,
    /// Blue, green, red and alpha.
    Bgra,
}

impl PixelLayout {
    fn count(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::GrayAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }

    /// Gives `put` each pixel of `row` as RGBA, with its place in `out`.
    #[inline]
    fn widen<T: Copy, U>(self, row: &[T], opaque: T, out: &mut [U], put: impl Fn([T; 4]) -> U) {
        fn each<T: Copy, U, const N: usize>(row: &[T], out: &mut [U], texel: impl Fn([T; N]) -> U) {
            row.as_chunks().0.iter().zip(out).for_each(|(pixel, out)| *out = texel(*pixel));
        }
        match self {
            Self::Gray => each(row, out, |[grey]| put([grey, grey, grey, opaque])),
            Self::GrayAlpha => each(row, out, |[grey, alpha]| put([grey, grey, grey, alpha])),
            Self::Rgb => each(row, out, |[red, green, blue]| put([red, green, blue, opaque])),
            Self::Rgba => each(row, out, put),
            Self::Bgra => each(row, out, |[blue, green, red, alpha]| put([red, green, blue, alpha])),
        }
    }
}

mod sealed {
    #[derive(Clone, Copy)]
    pub enum Samples<'a> {
        U8(&'a [u8]),
        U16(&'a [u16]),
        F32(&'a [f32]),
    }

    pub trait Sealed: Sized {
        fn samples(samples: &[Self]) -> Samples<'_>;
    }
}

use sealed::Samples;

/// A type of sample: `u8` or `u16`, whose greatest value stands for 1, or `f32`, which is linear.
pub trait PixelSample: sealed::Sealed {}

macro_rules! samples {
    ($($ty:ty => $variant:ident),+) => {$(
        impl PixelSample for $ty {}

        impl sealed::Sealed for $ty {
            fn samples(samples: &[Self]) -> Samples<'_> {
                Samples::$variant(samples)
            }
        }
    )+};
}

samples!(u8 => U8, u16 => U16, f32 => F32);

/// A borrowed image: tight rows of pixels, from the top. The call that uses it checks it.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    size: [u32; 2],
    layout: PixelLayout,
    samples: Samples<'a>,
}

impl<'a> Pixels<'a> {
    /// An image whose `samples` are exactly its pixels.
    pub fn new<T: PixelSample>(width: u32, height: u32, layout: PixelLayout, samples: &'a [T]) -> Self {
        Self { size: [width, height], layout, samples: T::samples(samples) }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(super) fn sample_bytes(&self) -> usize {
        match self.samples {
            Samples::U8(_) => 1,
            Samples::U16(_) => 2,
            Samples::F32(_) => 4,
        }
    }

    fn bytes(&self) -> &'a [u8] {
        match self.samples {
            Samples::U8(samples) => samples,
            Samples::U16(samples) => bytemuck::cast_slice(samples),
            Samples::F32(samples) => bytemuck::cast_slice(samples),
        }
    }

    /// Checks that it has all of its samples, and can be converted to `format`.
    pub(super) fn check(&self, subject: Subject, format: Format) -> Result<()> {
        let ([width, height], given) = (self.size, self.bytes().len() / self.sample_bytes());
        let needed = u128::from(width) * u128::from(height) * self.layout.count() as u128;
        require!(given as u128 == needed, DataSize, subject,
            "{width}x{height} {:?} pixels have {needed} samples, but {given} were given.", self.layout;
            "Give tightly packed rows of those channels.");
        require!(format.is_color() && !format.is_compressed() && format.kind() == NumberKind::Float,
            FormatUnsupported, subject, "pixels cannot be converted to {format:?}.";
            "Choose an uncompressed normalised or float format, or give that format's own bytes to `Device::texture_from`.");
        Ok(())
    }

    /// Its own bytes, if they need no conversion.
    pub(super) fn as_texels(&self, format: Format, options: &TextureOptions) -> Option<&'a [u8]> {
        let same = match (self.samples, self.layout, format) {
            (Samples::U8(_), PixelLayout::Rgba, Format::Rgba8Unorm | Format::Rgba8UnormSrgb)
            | (Samples::U8(_), PixelLayout::Bgra, Format::Bgra8Unorm | Format::Bgra8UnormSrgb)
            | (Samples::F32(_), PixelLayout::Rgba, Format::Rgba32Float)
            | (Samples::F32(_), PixelLayout::Gray, Format::R32Float) => true,
            (Samples::U8(_), PixelLayout::Gray, Format::R8Unorm)
            | (Samples::U16(_), PixelLayout::Gray, Format::R16Unorm)
            | (Samples::U16(_), PixelLayout::Rgba, Format::Rgba16Unorm) => !options.srgb,
            _ => false,
        };
        (same && !options.flip_y).then(|| self.bytes())
    }

    /// Fills `out` with its texels. It is [checked](Self::check) and not empty.
    pub(super) fn convert(&self, format: Format, options: &TextureOptions, out: &mut [u8]) -> Result<()> {
        let [width, height] = self.size.map(|side| side as usize);
        let (row_bytes, row_samples) = (out.len() / height, width * self.layout.count());
        let converter = Converter::new(self.samples, format, options.srgb);
        let band_rows = BAND.div_ceil(row_bytes);
        parallel::for_each(out.chunks_mut(band_rows * row_bytes).enumerate().collect(), |(band, out)| {
            let mut values = vec![[0.0; 4]; width];
            for (out, y) in out.chunks_mut(row_bytes).zip(band * band_rows..) {
                let start = if options.flip_y { height - 1 - y } else { y } * row_samples;
                converter.row(self, start..start + row_samples, &mut values, out);
            }
            Ok(())
        })
    }
}

impl std::fmt::Debug for Pixels<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pixels").field(&self.size).field(&self.layout).finish()
    }
}

struct Converter {
    codec: Codec,
    /// Whether the format is 8-bit RGBA or BGRA.
    is_bytes: bool,
    is_bgra: bool,
    /// The greatest finite value of the format, so that a bright sun does not become infinite.
    greatest: f32,
    /// The linear value of each code of a colour sample, or nothing if the curve stays as it is.
    curve: Vec<f32>,
}

impl Converter {
    fn new(samples: Samples, format: Format, srgb: bool) -> Self {
        let (is_bytes, is_bgra) = (format.twin().is_some(), is_bgra(format));
        let (codes, stored) = match samples {
            Samples::F32(_) => (0, format),
            _ if is_bytes => (0, Format::Rgba8Unorm),
            _ if !srgb => (0, format),
            Samples::U8(_) => (1 << 8, format),
            Samples::U16(_) => (1 << 16, format),
        };
        let curve = (0..codes).map(|code| from_srgb(f64::from(code) / f64::from(codes - 1))).collect();
        let greatest = match format {
            Format::Rg11b10Ufloat => 64512.0,
            _ if format.encoding() == Encoding::Float && format.block_bytes() == 2 * format.channels() => 65504.0,
            _ => f32::INFINITY,
        };
        Self { codec: Codec::new(stored), is_bytes, is_bgra, greatest, curve }
    }

    fn order<T>(&self, [red, green, blue, alpha]: [T; 4]) -> [T; 4] {
        if self.is_bgra { [blue, green, red, alpha] } else { [red, green, blue, alpha] }
    }

    fn linear(&self, codes: [u16; 4], greatest: u16) -> [f32; 4] {
        let plain = |code| f32::from(code) / f32::from(greatest);
        let color = |code| self.curve.get(usize::from(code)).copied().unwrap_or_else(|| plain(code));
        [color(codes[0]), color(codes[1]), color(codes[2]), plain(codes[3])]
    }

    fn row(&self, pixels: &Pixels, row: std::ops::Range<usize>, values: &mut [[f32; 4]], out: &mut [u8]) {
        let layout = pixels.layout;
        match pixels.samples {
            Samples::U8(all) if self.is_bytes => {
                return layout.widen(&all[row], u8::MAX, out.as_chunks_mut().0, |pixel| self.order(pixel));
            }
            Samples::U8(all) => {
                layout.widen(&all[row], u8::MAX, values, |pixel| self.linear(pixel.map(u16::from), 255))
            }
            Samples::U16(all) => layout.widen(&all[row], u16::MAX, values, |pixel| self.linear(pixel, u16::MAX)),
            Samples::F32(all) => layout
                .widen(&all[row], 1.0, values, |pixel| pixel.map(|value| value.clamp(-self.greatest, self.greatest))),
        }
        self.codec.encode(values.iter().map(|value| self.order(*value)), out);
    }
}

pub(super) fn is_bgra(format: Format) -> bool {
    matches!(format, Format::Bgra8Unorm | Format::Bgra8UnormSrgb)
}
