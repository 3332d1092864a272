//! What the specifications say that a GPU computes, worked out on the CPU.
//!
//! A model takes only the names of the core's enums, never its tables or its arithmetic, so that a
//! mistake there cannot hide itself.

pub mod block;
pub mod output;
pub mod sampling;
pub mod texel;
