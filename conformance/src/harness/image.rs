//! Read-back pixels, their checks and their text.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{EXACT, Outcome, Stop, Tolerance, fail};

/// Red, green, blue and alpha.
pub type Rgba = [u8; 4];

/// Rows of RGBA8 pixels, from the top.
///
/// It displays as hexadecimal pixels. Past 16 on a side, repeated pixels and rows are counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    size: [u32; 2],
    pixels: Vec<Rgba>,
}

impl Image {
    /// Computes each pixel from its column and row.
    pub fn from_fn(size: [u32; 2], pixel: impl Fn(u32, u32) -> Rgba) -> Self {
        Self { size, pixels: places(size).map(|(x, y)| pixel(x, y)).collect() }
    }

    /// Takes tightly packed rows, and fails unless they are exactly `size`.
    #[track_caller]
    pub fn from_bytes(size: [u32; 2], bytes: &[u8]) -> Outcome<Self> {
        let [width, height] = size;
        if bytes.len() != width as usize * height as usize * 4 {
            return fail(format_args!("{} bytes are not {width}x{height} pixels of 4 bytes", bytes.len()));
        }
        Ok(Self { size, pixels: bytes.as_chunks().0.to_vec() })
    }

    /// Reads the lines that an image displays as.
    pub(super) fn parse<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let (width, height) = lines.next()?.strip_suffix(" RRGGBBAA")?.split_once('x')?;
        let mut bytes = Vec::new();
        for line in lines {
            let (rows, runs) = line.split_once(" rows: ").unwrap_or(("1", line));
            let mut row = Vec::new();
            for run in runs.split(' ') {
                let (pixel, count) = run.split_once('*').unwrap_or((run, "1"));
                row.extend(u32::from_str_radix(pixel, 16).ok()?.to_be_bytes().repeat(count.parse().ok()?));
            }
            bytes.extend(row.repeat(rows.parse().ok()?));
        }
        Self::from_bytes([width.parse().ok()?, height.parse().ok()?], &bytes).ok()
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its tightly packed rows.
    pub fn bytes(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// The pixel in column `x` of row `y`.
    #[track_caller]
    pub fn pixel(&self, x: u32, y: u32) -> Rgba {
        assert!(x < self.size[0] && y < self.size[1], "({x}, {y}) is outside an image of {:?}", self.size);
        self.pixels[(y * self.size[0] + x) as usize]
    }

    /// Fails unless one pixel is exactly `expected`.
    #[track_caller]
    pub fn has(&self, x: u32, y: u32, expected: Rgba) -> Outcome {
        self.has_near(x, y, expected, EXACT)
    }

    /// Fails unless each channel of one pixel is within `tolerance` of `expected`.
    #[track_caller]
    pub fn has_near(&self, x: u32, y: u32, expected: Rgba, tolerance: Tolerance) -> Outcome {
        self.pixel(x, y);
        self.is(tolerance, |column, row| if (column, row) == (x, y) { expected } else { self.pixel(column, row) })
    }

    /// Fails unless every pixel is exactly `expected`.
    #[track_caller]
    pub fn is_all(&self, expected: Rgba) -> Outcome {
        self.is(EXACT, |_, _| expected)
    }

    /// Fails unless every pixel is within `tolerance` of what `model` gives for its column and row.
    #[track_caller]
    pub fn is(&self, tolerance: Tolerance, model: impl Fn(u32, u32) -> Rgba) -> Outcome {
        let expected = Self::from_fn(self.size, model);
        let near = |x, y| self.pixel(x, y).into_iter().zip(expected.pixel(x, y)).all(|(a, e)| tolerance.allows(a, e));
        let mut wrong = places(self.size).filter(|&(x, y)| !near(x, y));
        let Some((x, y)) = wrong.next() else { return Ok(()) };
        let mut stop = Stop::here(format_args!(
            "{} of {} pixels differ; at ({x}, {y}), expected {:?}, found {:?} ({tolerance})",
            wrong.count() + 1,
            self.pixels.len(),
            expected.pixel(x, y),
            self.pixel(x, y),
        ));
        if let Stop::Fail(failure) = &mut stop {
            failure.images = Some(Box::new([expected, self.clone()]));
        }
        Err(stop)
    }
}

fn places([width, height]: [u32; 2]) -> impl Iterator<Item = (u32, u32)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size;
        let counted = width.max(height) > 16;
        write!(f, "{width}x{height} RRGGBBAA")?;
        let rows: Vec<&[Rgba]> = self.pixels.chunks(width.max(1) as usize).collect();
        for equal_rows in rows.chunk_by(|a, b| counted && a == b) {
            writeln!(f)?;
            if counted {
                write!(f, "{} rows: ", equal_rows.len())?;
            }
            for (index, run) in equal_rows[0].chunk_by(|a, b| counted && a == b).enumerate() {
                write!(f, "{}{:08x}", if index == 0 { "" } else { " " }, u32::from_be_bytes(run[0]))?;
                if run.len() > 1 {
                    write!(f, "*{}", run.len())?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::within;

    #[test]
    fn a_small_image_is_a_grid_and_a_large_one_is_counted() {
        let stripes = |x, _| [if x == 0 { 255 } else { 0 }, 0, 1, 2];
        assert_eq!(Image::from_fn([2, 2], stripes).to_string(), "2x2 RRGGBBAA\nff000102 00000102\nff000102 00000102");
        assert_eq!(Image::from_fn([20, 3], stripes).to_string(), "20x3 RRGGBBAA\n3 rows: ff000102 00000102*19");
        for image in [[2, 2], [20, 3]].map(|size| Image::from_fn(size, stripes)) {
            assert_eq!(Image::parse(image.to_string().lines()), Some(image));
        }
    }

    #[test]
    fn one_channel_past_the_tolerance_fails_with_both_images() {
        let image = Image::from_fn([2, 2], |x, y| [0, 0, 0, (x + y) as u8]);
        assert!(image.is(within(2.0, "rounding"), |_, _| [0; 4]).is_ok());
        assert!(image.has(1, 0, [0, 0, 0, 1]).is_ok() && image.has(1, 1, [0, 0, 0, 1]).is_err());
        let Err(Stop::Fail(failure)) = image.is(within(1.0, "rounding"), |_, _| [0; 4]) else { panic!("it passed") };
        assert!(failure.detail.starts_with("1 of 4 pixels differ; at (1, 1)"), "{}", failure.detail);
        assert_eq!(failure.images.unwrap()[1], image);
    }
}
