//! Bytes go to the GPU and come back unchanged, through bounded staging, from slices, images and files.

mod images;
mod in_place;
mod ktx;
mod regions;
mod staging;
mod streaming;

use crate::*;

pub fn cases(group: &mut Group) {
    regions::cases(group);
    in_place::cases(group);
    staging::cases(group);
    streaming::cases(group);
    images::cases(group);
    ktx::cases(group);
}

const MIB: usize = 1 << 20;

/// A long [`pattern`] that is quick to make. Its period is prime, so no row or piece repeats it.
fn long_pattern(len: usize) -> Vec<u8> {
    const PERIOD: usize = 10_007;
    let mut bytes = pattern(PERIOD).repeat(len.div_ceil(PERIOD));
    bytes.truncate(len);
    bytes
}

/// As [`same_items`], and quick for megabytes that are equal.
#[track_caller]
fn same_bytes(actual: &[u8], expected: &[u8]) -> Outcome {
    if actual == expected { Ok(()) } else { same_items(actual, expected) }
}
