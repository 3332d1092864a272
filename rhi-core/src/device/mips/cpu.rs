//! The filter on the CPU.

use std::borrow::Cow;

use bytemuck::NoUninit;

use super::cutout::Coverage;
use super::texel::Codec;
use super::{MipFilter, require_averageable};
use crate::device::{TextureDesc, parallel};
use crate::error::{Subject, require};
use crate::{Dimension, Result, TextureShape};

type Texel = [f32; 4];

/// As in `wgsl/filter.wgsl`.
const LEAST_WEIGHT: f32 = 1e-12;
/// About how many texels one thread makes at a time.
const BAND: usize = 16 << 10;

/// Makes the levels of the texture that `desc` describes, with its filter and without a GPU.
///
/// `data` is the first level, and each item of the result is a level, from the first on: tight rows
/// from the top, layer after layer. It takes every uncompressed normalised or float colour format.
///
/// ```
/// use rhi_core::{Format, TextureDesc, mip_chain};
///
/// let levels = mip_chain(&TextureDesc::new(Format::R8Unorm, 5, 1).mips(), &[0u8, 50, 100, 150, 200])?;
/// assert_eq!(levels[1..], [vec![40, 160], vec![100]]);
/// # Ok::<(), rhi_core::Error>(())
/// ```
pub fn mip_chain<T: NoUninit>(desc: &TextureDesc, data: &[T]) -> Result<Vec<Vec<u8>>> {
    let (data, shape, subject) = (bytemuck::cast_slice::<T, u8>(data), &desc.shape, Subject("mip chain", desc.label));
    desc.check_levels(subject)?;
    require_averageable(subject, shape)?;
    let TextureShape { format, size, .. } = *shape;
    let needed = size.iter().fold(u128::from(format.block_bytes()), |bytes, side| bytes * u128::from(*side));
    require!(needed == data.len() as u128, DataSize, subject,
        "{size:?} texels of {format:?} take {needed} bytes, but {} were given.", data.len();
        "Give tightly packed rows of that format.");

    let mut levels = vec![Vec::new(); shape.mip_count as usize];
    levels[0] = data.to_vec();
    let filter = Filter { codec: Codec::new(format), kind: desc.mip_filter.for_format(format) };
    for layer in data.chunks(data.len() / shape.layer_count() as usize) {
        filter.append_layer(shape, layer, &mut levels[1..])?;
    }
    Ok(levels)
}

#[derive(Clone, Copy)]
struct Filter {
    codec: Codec,
    kind: MipFilter,
}

/// A level to read. The first stays as bytes, since as floats it would take four times the memory.
enum Above<'a> {
    Bytes(&'a [u8]),
    Values(Vec<Texel>),
}

impl Filter {
    fn append_layer(self, shape: &TextureShape, first: &[u8], levels: &mut [Vec<u8>]) -> Result<()> {
        let (codec, texel_bytes) = (self.codec, self.codec.bytes);
        let size = |level| {
            let [width, height, depth] = shape.mip_size(level).map(|side| side as usize);
            [width, height, if shape.dimension == Dimension::D3 { depth } else { 1 }]
        };
        let coverage = if let MipFilter::Cutout(threshold) = self.kind {
            let alpha = |texel| {
                let mut value = [[0.0; 4]];
                codec.decode(texel, &mut value);
                value[0][3]
            };
            Some(Coverage::of(shape.format, threshold, first.chunks(texel_bytes).map(alpha)))
        } else {
            None
        };

        let mut above = Above::Bytes(first);
        for (level, bytes) in (1..).zip(levels) {
            let [width, height, depth] = size(level);
            let (mut values, start) = (vec![[0.0; 4]; width * height * depth], bytes.len());
            bytes.resize(start + values.len() * texel_bytes, 0);
            let (bytes, rows) = (&mut bytes[start..], BAND.div_ceil(width));
            let bands = values.chunks_mut(rows * width).zip(bytes.chunks_mut(rows * width * texel_bytes));
            parallel::for_each(bands.enumerate().collect(), |(band, (values, bytes))| {
                for (index, row) in (band * rows..).zip(values.chunks_mut(width)) {
                    self.reduce_row(&above, size(level - 1), [index % height, index / height], row);
                }
                codec.encode(values.iter().map(|value| self.finished(*value)), bytes);
                Ok(())
            })?;
            if let Some(coverage) = &coverage {
                let mut stored = vec![[0.0; 4]; values.len()];
                codec.decode(bytes, &mut stored);
                coverage.impose(&mut stored);
                codec.encode(stored.into_iter(), bytes);
            }
            above = Above::Values(values);
        }
        Ok(())
    }

    fn reduce_row(self, above: &Above, [width, height, depth]: [usize; 3], [y, z]: [usize; 2], row: &mut [Texel]) {
        row.fill(match self.kind {
            MipFilter::Min => [f32::INFINITY; 4],
            MipFilter::Max => [f32::NEG_INFINITY; 4],
            _ => [0.0; 4],
        });
        for (z, deep) in shares(z, depth) {
            for (y, down) in shares(y, height) {
                let source = self.row(above, (z * height + y) * width, width);
                for (x, sum) in row.iter_mut().enumerate() {
                    for (x, across) in shares(x, width) {
                        let (texel, share) = (source[x], across * down * deep);
                        *sum = std::array::from_fn(|channel| match self.kind {
                            MipFilter::Min => sum[channel].min(texel[channel]),
                            MipFilter::Max => sum[channel].max(texel[channel]),
                            _ => sum[channel] + share * texel[channel],
                        });
                    }
                }
            }
        }
    }

    fn row<'a>(self, above: &'a Above, start: usize, width: usize) -> Cow<'a, [Texel]> {
        match above {
            Above::Values(values) => Cow::Borrowed(&values[start..][..width]),
            Above::Bytes(bytes) => {
                let mut row = vec![[0.0; 4]; width];
                self.codec.decode(&bytes[start * self.codec.bytes..], &mut row);
                if self.kind.weighs_by_alpha() {
                    for [color @ .., alpha] in &mut row {
                        *alpha = alpha.max(0.0);
                        *color = color.map(|channel| channel * (*alpha + LEAST_WEIGHT));
                    }
                }
                Cow::Owned(row)
            }
        }
    }

    fn finished(self, mut value: Texel) -> Texel {
        if self.kind.weighs_by_alpha() {
            let [color @ .., alpha] = &mut value;
            *color = color.map(|channel| channel / (*alpha + LEAST_WEIGHT));
        }
        value
    }
}

/// The texels that lie under texel `index` along a side of `above` texels, with their shares.
#[inline]
fn shares(index: usize, above: usize) -> impl Iterator<Item = (usize, f32)> {
    let below = above / 2;
    let (count, shares) = match above {
        1 => (1, [1.0; 3]),
        _ if above.is_multiple_of(2) => (2, [0.5; 3]),
        _ => (3, [below - index, below, index + 1].map(|part| part as f32 / above as f32)),
    };
    (2 * index..).zip(shares).take(count)
}
