//! Texture, vertex and index formats, and the facts about each.

mod texture;
mod vertex;

pub use texture::{Aspect, Encoding, Format, FormatCaps};
pub use vertex::{IndexFormat, VertexFormat};

/// What a shader sees when it reads a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberKind {
    /// `f32` or `f16`.
    Float,
    /// `u32`.
    Uint,
    /// `i32`.
    Sint,
}
