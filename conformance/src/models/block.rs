//! Compressed blocks built bit by bit, with the texels that they stand for.

use rhi_core::Format;

use super::texel::{first_number, half};

/// One block. Its texels go row by row, and are still encoded where the format is sRGB.
pub struct Block {
    pub size: [u32; 2],
    pub bytes: Vec<u8>,
    pub texels: Vec<[f64; 4]>,
}

/// Part of a block: its bytes, and something for each of its 16 texels.
type Part<T> = (Vec<u8>, [T; 16]);

/// The weights, out of 64, of a 4-bit index in BC6H and BC7.
const WEIGHTS: [u32; 16] = [0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64];

/// A block of a compressed format. Variants 0 and 1 differ.
pub fn block(format: Format, variant: u32) -> Block {
    let name = format!("{format:?}");
    if let Some((width, height)) = name.strip_prefix("Astc").and_then(|rest| rest.split_once('x')) {
        return astc([width, height].map(first_number), variant);
    }
    let (signed, is) = (name.ends_with("Snorm"), |prefix| name.starts_with(prefix));
    let (bytes, texels) = match () {
        _ if is("Bc1") => bc1(variant),
        _ if is("Bc2") => with_alpha(nibbles(), bc1(variant)),
        _ if is("Bc3") => with_alpha(bc4(variant, false), bc1(variant)),
        _ if is("Bc4") => planes(&[bc4(variant, signed)]),
        _ if is("Bc5") => planes(&[bc4(variant, signed), bc4(variant + 3, signed)]),
        _ if is("Bc6") => bc6(variant, !name.ends_with("Ufloat")),
        _ if is("Bc7") => bc7(variant),
        _ if is("Etc2Rgba8") => with_alpha(eac(variant, 120, |value| value / 255.0), etc2(variant)),
        _ if is("Etc2") => etc2(variant),
        _ => {
            let plane = |variant| match signed {
                true => eac(variant, 10, |value| value * 8.0 / 1023.0),
                false => eac(variant, 120, |value| (value * 8.0 + 4.0) / 2047.0),
            };
            planes(&[plane(variant), plane(variant + 3)][..if is("EacRg") { 2 } else { 1 }])
        }
    };
    Block { size: [4, 4], bytes, texels: texels.to_vec() }
}

/// Packs values of the given widths, from the lowest bit up.
fn pack(fields: impl IntoIterator<Item = (u32, u32)>) -> Vec<u8> {
    let add = |(bits, len): (u128, u32), (value, width)| (bits | u128::from(value) << len, len + width);
    let (bits, len) = fields.into_iter().fold((0, 0), add);
    bits.to_le_bytes()[..len as usize / 8].to_vec()
}

/// An index for each texel, in a pattern that changes when it is transposed.
fn indices(variant: u32, count: u32) -> [u32; 16] {
    std::array::from_fn(|texel| (texel as u32 + texel as u32 / 4 * 2 + variant) % count)
}

fn with_alpha(alpha: Part<f64>, (bytes, mut texels): Part<[f64; 4]>) -> Part<[f64; 4]> {
    texels.iter_mut().zip(alpha.1).for_each(|(texel, alpha)| texel[3] = alpha);
    ([alpha.0, bytes].concat(), texels)
}

fn planes(planes: &[Part<f64>]) -> Part<[f64; 4]> {
    let texel = |index: usize| [planes[0].1[index], planes.get(1).map_or(0.0, |green| green.1[index]), 0.0, 1.0];
    (planes.iter().flat_map(|plane| plane.0.clone()).collect(), std::array::from_fn(texel))
}

/// Four colours from red to green.
fn bc1(variant: u32) -> Part<[f64; 4]> {
    let indices = indices(variant, 4);
    let bytes = pack([(0xf800, 16), (0x07e0, 16)].into_iter().chain(indices.map(|index| (index, 2))));
    (bytes, indices.map(|index| [0.0, 3.0, 1.0, 2.0][index as usize] / 3.0).map(|t| [1.0 - t, t, 0.0, 1.0]))
}

fn nibbles() -> Part<f64> {
    (pack((0..16).map(|alpha| (alpha, 4))), std::array::from_fn(|alpha| alpha as f64 / 15.0))
}

/// Eight values from the largest to the smallest.
fn bc4(variant: u32, signed: bool) -> Part<f64> {
    let (ends, least) = if signed { ([0x7f, 0x81], -1.0) } else { ([0xff, 0], 0.0) };
    let indices = indices(variant, 8);
    let sevenths = |index: u32| [0.0, 7.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0][index as usize] / 7.0;
    let bytes = pack(ends.map(|end| (end, 8)).into_iter().chain(indices.map(|index| (index, 3))));
    (bytes, indices.map(|index| 1.0 + (least - 1.0) * sevenths(index)))
}

/// Indices that rise from 0. The first is a bit shorter, in BC6H and BC7.
fn ramp() -> impl Iterator<Item = (u32, u32)> {
    (0..16).map(|index| (index, if index == 0 { 3 } else { 4 }))
}

fn mix(from: u32, to: u32, weight: u32) -> u32 {
    (from * (64 - weight) + to * weight + 32) >> 6
}

/// The mode with one pair of 10-bit endpoints. A sign leaves nine bits, so the ends are halved.
fn bc6(variant: u32, signed: bool) -> Part<[f64; 4]> {
    let ends = [494, 400, 440 + 20 * variant, 380, 490, 470].map(|end| end >> u32::from(signed));
    let bytes = pack([(0b00011, 5)].into_iter().chain(ends.map(|end| (end, 10))).chain(ramp()));
    let channel = |channel: usize, weight| {
        let mixed = mix(ends[channel] * 64 + 32, ends[channel + 3] * 64 + 32, weight);
        half((mixed * 31) >> if signed { 5 } else { 6 })
    };
    (bytes, WEIGHTS.map(|weight| [channel(0, weight), channel(1, weight), channel(2, weight), 1.0]))
}

/// Mode 6: one pair of RGBA endpoints, whose low bits are 0 and 1.
fn bc7(variant: u32) -> Part<[f64; 4]> {
    let ends = [[0, 127], [100, 10], [30 + 40 * variant, 60], [127, 20]];
    let fields = ends.as_flattened().iter().map(|&end| (end, 7));
    let bytes = pack([(1 << 6, 7)].into_iter().chain(fields).chain([(0, 1), (1, 1)]).chain(ramp()));
    (bytes, WEIGHTS.map(|weight| ends.map(|[from, to]| f64::from(mix(from * 2, to * 2 + 1, weight)) / 255.0)))
}

/// ETC2 and EAC number their texels down each column.
fn column_major(texel: usize) -> usize {
    texel % 4 * 4 + texel / 4
}

/// The differential mode with no difference, and table 3. Where alpha has one bit, it is opaque.
fn etc2(variant: u32) -> Part<[f64; 4]> {
    let (base, indices) = ([24u8, 8, 16], indices(variant, 4));
    let place = |(texel, index): (usize, &u32)| ((index >> 1) << 16 | index & 1) << column_major(texel);
    let places: u32 = indices.iter().enumerate().map(place).sum();
    let bytes = [[base[0] << 3, base[1] << 3, base[2] << 3, 3 << 5 | 3 << 2 | 2], places.to_be_bytes()].concat();
    let texel = |index: u32| {
        let modifier = [13.0, 42.0, -13.0, -42.0][index as usize];
        let [red, green, blue] = base.map(|five| (f64::from(five << 3 | five >> 2) + modifier) / 255.0);
        [red, green, blue, 1.0]
    };
    (bytes, indices.map(texel))
}

/// Table 0, with a multiplier of 7.
fn eac(variant: u32, base: u8, scale: fn(f64) -> f64) -> Part<f64> {
    let indices = indices(variant, 8);
    let place = |(texel, &index): (usize, &u32)| u64::from(index) << (45 - 3 * column_major(texel));
    let bits = u64::from(base) << 56 | 7 << 52 | indices.iter().enumerate().map(place).sum::<u64>();
    let modifier = |index: u32| [-3.0, -6.0, -9.0, -15.0, 2.0, 5.0, 8.0, 14.0][index as usize];
    (bits.to_be_bytes().to_vec(), indices.map(|index| scale(f64::from(base) + 7.0 * modifier(index))))
}

/// A void-extent block, which is of one colour.
fn astc(size: [u32; 2], variant: u32) -> Block {
    let color = [200, 40 + 100 * variant, 90, 160];
    let bytes = pack([(0xffff_fdfc, 32), (u32::MAX, 32)].into_iter().chain(color.map(|channel| (channel * 257, 16))));
    Block { size, bytes, texels: vec![color.map(|channel| f64::from(channel) / 255.0); (size[0] * size[1]) as usize] }
}
