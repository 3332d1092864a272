//! A picture in which every draw leaves its own mark: one pixel, in a colour that no other draw has.
//!
//! Each frame moves every mark on by one pixel, so no frame looks like the one before.

use anyhow::{Result, ensure};

use crate::setup::{Size, Vertex};

const WIDTH: u32 = 128;

/// A triangle within the unit square, around its centre.
pub const TRIANGLE: [Vertex; 3] = [[0.1, 0.1], [0.9, 0.1], [0.5, 0.9]];

/// A colour as a shader takes it.
pub type Color = [f32; 4];

/// The size of a target with a pixel for each item.
pub fn size(items: u32) -> Size {
    Size { width: WIDTH, height: items.div_ceil(WIDTH) }
}

/// The pixel that an item marks in a frame, counted along the rows from the top left.
pub fn pixel(items: u32, frame: u32, item: u32) -> u32 {
    (item + frame % items) % items
}

/// The colour of an item's mark.
pub fn color(item: u32) -> Color {
    texel(item).map(|byte| f32::from(byte) / 255.0)
}

/// The scale and then the offset that take the unit square to a pixel, in clip space.
pub fn placement(items: u32, pixel: u32) -> ([f32; 2], [f32; 2]) {
    let scale = [2.0 / WIDTH as f32, -2.0 / size(items).height as f32];
    (scale, [(pixel % WIDTH) as f32 * scale[0] - 1.0, (pixel / WIDTH) as f32 * scale[1] + 1.0])
}

/// Checks that `output` holds each item's mark for `frame`, and nothing else.
pub fn check(items: u32, frame: u32, output: &[u8]) -> Result<()> {
    let length = size(items).bytes();
    ensure!(output.len() == length, "the picture has {} bytes instead of {length}", output.len());
    let mut expected = vec![[0; 4]; length / 4];
    for item in 0..items {
        expected[pixel(items, frame, item) as usize] = texel(item);
    }
    for (index, (found, expected)) in (0..).zip(output.chunks(4).zip(expected)) {
        ensure!(found == expected, "pixel ({}, {}) is {found:?} instead of {expected:?}", index % WIDTH, index / WIDTH);
    }
    Ok(())
}

fn texel(item: u32) -> [u8; 4] {
    let [red, green, blue, _] = item.to_le_bytes();
    [red, green, blue, 255]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three items in frame 1.
    fn picture() -> Vec<u8> {
        let mut picture = vec![2, 0, 0, 255, 0, 0, 0, 255, 1, 0, 0, 255];
        picture.resize(512, 0);
        picture
    }

    #[test]
    fn a_picture_passes_only_as_its_own_frame() {
        check(3, 1, &picture()).unwrap();
        assert!(check(3, 2, &picture()).is_err());
    }

    #[test]
    fn a_missing_draw_a_stray_mark_or_a_short_picture_fails() {
        let mut missing = picture();
        missing[4..8].fill(0);
        let message = check(3, 1, &missing).unwrap_err().to_string();
        assert_eq!(message, "pixel (1, 0) is [0, 0, 0, 0] instead of [0, 0, 0, 255]");
        let mut stray = picture();
        stray[511] = 1;
        assert!(check(3, 1, &stray).is_err());
        assert!(check(3, 1, &picture()[..12]).is_err());
    }
}
