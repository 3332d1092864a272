//! Images of the `image` crate, and the files that it decodes.

use std::io::Cursor;
use std::ops::Deref;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, Pixel};

use super::{PixelLayout, PixelSample, Pixels};
use crate::device::Device;
use crate::device::gpu::within;
use crate::error::{Subject, error, require};
use crate::{Error, Result};

/// The most pixels that a byte of a PNG file can stand for: 1-bit pixels, deflated 1032 to 1.
/// JPEG holds fewer.
const MOST_PIXELS_A_BYTE: u64 = 8 * 1032;
/// The most bytes that a file may decode to.
const MOST_DECODED: u64 = 4 << 30;

impl<'a, P, Container> From<&'a ImageBuffer<P, Container>> for Pixels<'a>
where
    P: Pixel<Subpixel: PixelSample> + 'a,
    Container: Deref<Target = [P::Subpixel]>,
{
    fn from(image: &'a ImageBuffer<P, Container>) -> Self {
        let layout = match P::CHANNEL_COUNT {
            1 => PixelLayout::Gray,
            2 => PixelLayout::GrayAlpha,
            3 => PixelLayout::Rgb,
            _ => PixelLayout::Rgba,
        };
        // An image's container may be longer than its pixels.
        let len = image.width() as usize * image.height() as usize * usize::from(P::CHANNEL_COUNT);
        Self::new(image.width(), image.height(), layout, &image.as_raw()[..len])
    }
}

impl<'a> From<&'a DynamicImage> for Pixels<'a> {
    fn from(image: &'a DynamicImage) -> Self {
        match image {
            DynamicImage::ImageLuma8(image) => image.into(),
            DynamicImage::ImageLumaA8(image) => image.into(),
            DynamicImage::ImageRgb8(image) => image.into(),
            DynamicImage::ImageRgba8(image) => image.into(),
            DynamicImage::ImageLuma16(image) => image.into(),
            DynamicImage::ImageLumaA16(image) => image.into(),
            DynamicImage::ImageRgb16(image) => image.into(),
            DynamicImage::ImageRgba16(image) => image.into(),
            DynamicImage::ImageRgb32F(image) => image.into(),
            DynamicImage::ImageRgba32F(image) => image.into(),
            // A kind that a later `image` adds has no samples here, so it is refused.
            _ => Self::new::<u8>(image.width(), image.height(), PixelLayout::Rgba, &[]),
        }
    }
}

/// Decodes a file whose kind its first bytes tell, upright as a viewer shows it.
pub(super) fn decode(device: &Device, subject: Subject, file: &[u8]) -> Result<DynamicImage> {
    let len = file.len() as u64;
    let format = image::guess_format(file).map_err(|_| super::file::unknown(subject, file))?;
    let failed = |cause: ImageError| -> Error {
        let fix = match cause {
            ImageError::Unsupported(_) => "Save it as PNG, or turn on the `image` crate's feature for its format.",
            _ => "The file is cut off or damaged: copy or save it again.",
        };
        let cause = cause.to_string();
        error!(InvalidFile, subject, "its {len} bytes do not decode as {format:?}: {}.", cause.trim_end_matches(['.', '\n']); "{fix}")
    };

    let mut decoder = ImageReader::with_format(Cursor::new(file), format).into_decoder().map_err(failed)?;
    let ((width, height), decoded) = (decoder.dimensions(), decoder.total_bytes());
    let limit = device.limits().max_texture_size_2d;
    within(subject, "its longest side", width.max(height).into(), "max_texture_size_2d", limit)?;
    let is_bounded = matches!(format, ImageFormat::Png | ImageFormat::Jpeg);
    require!(!is_bounded || u64::from(width) * u64::from(height) <= len * MOST_PIXELS_A_BYTE, InvalidFile, subject,
        "its header claims {width}x{height} pixels, which its {len} bytes cannot hold.";
        "The file is cut off or damaged: copy or save it again.");
    require!(decoded <= MOST_DECODED, LimitExceeded, subject,
        "its {width}x{height} pixels take {decoded} bytes, but a file may decode to {MOST_DECODED}."; "Cut it into tiles.");
    require!(format != ImageFormat::Jpeg || jpeg_is_whole(file), InvalidFile, subject,
        "the JPEG of {width}x{height} pixels stops after {len} bytes, without its end.";
        "The file is cut off or damaged: copy or save it again.");

    // Damaged metadata leaves the pixels as good as they are.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Whether the end marker follows the first scan. The decoder paints missing rows grey and says
/// nothing. A thumbnail has an end marker too, so the segments before the scan are stepped over.
fn jpeg_is_whole(file: &[u8]) -> bool {
    let mut rest = &file[2..];
    loop {
        rest = match *rest {
            [0xff, 0xda, ..] => return rest.windows(2).any(|pair| pair == [0xff, 0xd9]),
            [0xff, 0xc0..=0xfe, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &rest[1..],
            [] => return false,
        };
    }
}
