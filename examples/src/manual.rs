//! Runs the code in the manual as doc tests.

#[doc = include_str!("../../README.md")]
mod readme {}
