//! What a render pass draws to, as its user describes it.

use smallvec::SmallVec;

use crate::device::{BufferSlice, Texture, TextureView};
use crate::{Format, TextureUsage};

/// A clear colour, in linear light. Integer targets take whole numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Color(pub [f64; 4]);

impl Color {
    /// Zero in every channel.
    pub const TRANSPARENT: Self = Self([0.0; 4]);
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0.0, 0.0, 0.0);
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);

    /// An opaque colour.
    pub const fn rgb(red: f64, green: f64, blue: f64) -> Self {
        Self([red, green, blue, 1.0])
    }
}

impl<T: Into<f64>> From<[T; 4]> for Color {
    fn from(channels: [T; 4]) -> Self {
        Self(channels.map(Into::into))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target<'a> {
    Texture(&'a Texture),
    View(&'a TextureView),
}

impl<'a> Target<'a> {
    pub fn texture(self) -> &'a Texture {
        match self {
            Self::Texture(texture) | Self::View(TextureView { texture, .. }) => texture,
        }
    }

    pub fn is_transient(self) -> bool {
        self.texture().usage().contains(TextureUsage::TRANSIENT)
    }

    pub fn format(self) -> Format {
        match self {
            Self::Texture(texture) => texture.format(),
            Self::View(view) => view.format(),
        }
    }
}

/// How depth or stencil starts, and whether it can be written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start<T> {
    Load,
    Clear(T),
    ReadOnly,
}

/// A texture or view to draw to, and how it starts and ends.
///
/// A reference to either converts into one that keeps what is there and stores the result. A
/// texture stands for its first level.
#[derive(Clone, Copy, Debug)]
pub struct Attachment<'a> {
    pub(super) target: Target<'a>,
    pub(super) color: Option<Color>,
    pub(super) depth: Start<f32>,
    pub(super) stencil: Start<u8>,
    pub(super) store: bool,
    pub(super) resolve: Option<Target<'a>>,
}

impl<'a> Attachment<'a> {
    fn new(target: Target<'a>) -> Self {
        Self { target, color: None, depth: Start::Load, stencil: Start::Load, store: true, resolve: None }
    }

    /// Starts stencil at `value`.
    pub fn cleared_stencil(self, value: u8) -> Self {
        Self { stencil: Start::Clear(value), ..self }
    }

    /// Tests depth but never writes it, so that shaders can sample it in the same pass.
    pub fn read_only_depth(self) -> Self {
        Self { depth: Start::ReadOnly, ..self }
    }

    /// Tests stencil but never writes it, so that shaders can sample it in the same pass.
    pub fn read_only_stencil(self) -> Self {
        Self { stencil: Start::ReadOnly, ..self }
    }

    /// Does not keep the result. The attachment then reads as zero, which can take a pass of its
    /// own. A [transient](TextureUsage::TRANSIENT) texture is always discarded, at no cost.
    pub fn discard(self) -> Self {
        Self { store: false, ..self }
    }

    /// Averages its samples into a texture or view of one sample when the pass ends.
    pub fn resolve(self, into: impl Into<Attachment<'a>>) -> Self {
        Self { resolve: Some(into.into().target), ..self }
    }
}

macro_rules! attachable {
    ($($ty:ident => $variant:ident),+) => {$(
        impl<'a> From<&'a $ty> for Attachment<'a> {
            fn from(target: &'a $ty) -> Self {
                Self::new(Target::$variant(target))
            }
        }

        impl $ty {
            /// An attachment that keeps what is there.
            pub fn loaded(&self) -> Attachment<'_> {
                self.into()
            }

            /// A colour attachment that starts as `color`.
            pub fn cleared(&self, color: impl Into<Color>) -> Attachment<'_> {
                Attachment { color: Some(color.into()), ..self.into() }
            }

            /// A depth attachment that starts at `depth`. Any stencil keeps what is there.
            pub fn cleared_depth(&self, depth: f32) -> Attachment<'_> {
                Attachment { depth: Start::Clear(depth), ..self.into() }
            }
        }
    )+};
}

attachable!(Texture => Texture, TextureView => View);

/// Describes a render pass. One [`Attachment`] converts into it, and so does a pair of colour and depth.
#[derive(Clone, Debug, Default)]
pub struct RenderPassDesc<'a> {
    pub(super) label: &'a str,
    pub(super) colors: SmallVec<[Option<Attachment<'a>>; 2]>,
    pub(super) depth_stencil: Option<Attachment<'a>>,
    pub(super) occlusion: Option<BufferSlice<'a>>,
}

impl<'a> RenderPassDesc<'a> {
    /// A pass with no attachment yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names it in errors and debuggers.
    pub fn label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Adds the colour attachment of the next location.
    pub fn color(mut self, attachment: impl Into<Attachment<'a>>) -> Self {
        self.colors.push(Some(attachment.into()));
        self
    }

    /// Leaves the next location without an attachment.
    pub fn skip_color(mut self) -> Self {
        self.colors.push(None);
        self
    }

    /// Gives its [occlusion queries](crate::RenderPass::begin_query) a storage buffer, or a slice of
    /// one, with a `u32` for each result. The pass sets them all, and cannot bind that buffer.
    pub fn occlusion(self, results: impl Into<BufferSlice<'a>>) -> Self {
        Self { occlusion: Some(results.into()), ..self }
    }

    /// Sets the depth and stencil attachment.
    pub fn depth(self, attachment: impl Into<Attachment<'a>>) -> Self {
        Self { depth_stencil: Some(attachment.into()), ..self }
    }
}

impl<'a> From<Attachment<'a>> for RenderPassDesc<'a> {
    fn from(attachment: Attachment<'a>) -> Self {
        if attachment.target.format().is_color() {
            Self::new().color(attachment)
        } else {
            Self::new().depth(attachment)
        }
    }
}

impl<'a> From<(Attachment<'a>, Attachment<'a>)> for RenderPassDesc<'a> {
    fn from((color, depth): (Attachment<'a>, Attachment<'a>)) -> Self {
        Self::new().color(color).depth(depth)
    }
}
