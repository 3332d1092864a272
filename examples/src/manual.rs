//! Runs the code in the manual as doc tests.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/mips.md")]
mod mips {}
