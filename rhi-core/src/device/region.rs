//! Boxes of texels, and WebGPU's rules for copying them.

use super::Texture;
use super::cut::Extent;
use super::gpu::Gpu;
use super::texture::TextureInner;
use super::view::single_aspect;
use crate::backend::TexturePlace;
use crate::error::{Subject, require};
use crate::hazard::{Access, Role, Span};
use crate::pitch::Piece;
use crate::{Aspect, Footprint, Format, FormatCaps, Pitch, Result, TextureShape};

/// A box of texels in one level of a texture, to write, read or copy.
///
/// A `&Texture` converts into its whole first level, with every layer. The call that uses a region
/// checks it.
#[derive(Clone, Copy, Debug)]
pub struct TextureRegion<'a> {
    pub(super) texture: &'a Texture,
    mip: u32,
    origin: [u32; 3],
    /// A side that is `None` reaches the edge.
    size: [Option<u32>; 3],
    aspect: Aspect,
}

impl<'a> From<&'a Texture> for TextureRegion<'a> {
    fn from(texture: &'a Texture) -> Self {
        texture.mip(0)
    }
}

impl Texture {
    /// The whole of one level, with every layer.
    pub fn mip(&self, mip: u32) -> TextureRegion<'_> {
        TextureRegion { texture: self, mip, origin: [0; 3], size: [None; 3], aspect: Aspect::All }
    }
}

impl<'a> TextureRegion<'a> {
    /// Narrows it to a rectangle, whose top left corner is `x`, `y`.
    pub fn rect(mut self, x: u32, y: u32, width: u32, height: u32) -> Self {
        self.origin = [x, y, self.origin[2]];
        self.size = [Some(width), Some(height), self.size[2]];
        self
    }

    /// Narrows it to one layer, face or slice.
    pub fn layer(self, layer: u32) -> Self {
        self.layers(layer..layer.saturating_add(1))
    }

    /// Narrows it to some layers, faces or slices.
    pub fn layers(mut self, layers: std::ops::Range<u32>) -> Self {
        self.origin[2] = layers.start;
        // A reversed range is too long for any texture, and so is refused.
        self.size[2] = Some(layers.end.checked_sub(layers.start).unwrap_or(u32::MAX));
        self
    }

    /// Narrows it to depth or stencil.
    pub fn aspect(self, aspect: Aspect) -> Self {
        Self { aspect, ..self }
    }

    /// Checks that it lies in a texture of this device, on the edges of blocks.
    pub(super) fn check(&self, gpu: &Gpu, call: &str) -> Result<Texels<'a>> {
        let texture = &*self.texture.inner;
        gpu.require_own(call, texture.device, &texture.label)?;
        let (shape, subject) = (&texture.shape, Subject(call, &texture.label));
        require!(texture.copies, MissingUsage, subject, "the texture was imported, and cannot be copied.";
            "Make it both a source and a destination of copies.");
        require!(!texture.usage.contains(crate::TextureUsage::TRANSIENT), MissingUsage, subject,
            "the texture is transient, so it has no texels outside a pass."; "Make it without TRANSIENT.");
        let Self { mip, origin, .. } = *self;
        require!(mip < shape.mip_count, OutOfBounds, subject, "level {mip} was asked for, but the texture has {}.", shape.mip_count;
            "Choose among its levels, or make it with `mips()`.");
        let aspect = single_aspect(subject, shape.format, self.aspect)?;

        let level = shape.mip_size(mip);
        let asked: [u32; 3] = std::array::from_fn(|axis| self.size[axis].unwrap_or(level[axis]));
        let [block_width, block_height] = shape.format.block_size();
        let mut size = asked;
        for (axis, block) in [block_width, block_height, 1].into_iter().enumerate() {
            let end = origin[axis].saturating_add(asked[axis]);
            require!(end <= level[axis].next_multiple_of(block), OutOfBounds, subject,
                "{asked:?} texels from {origin:?} do not fit in level {mip}, which is {level:?}."; "Use a region within the level.");
            require!(origin[axis].is_multiple_of(block) && (end.is_multiple_of(block) || end == level[axis]),
                Misaligned, subject, "{asked:?} texels from {origin:?} cut through blocks of {block_width}x{block_height}.";
                "Start and end the region on the edges of blocks.");
            size[axis] = end.min(level[axis]).saturating_sub(origin[axis]);
        }
        require!((shape.format.is_color() && shape.samples == 1) || size[..2] == level[..2], InvalidCopy, subject,
            "depth, stencil and multisampled textures are copied a whole layer at a time, but the region is {asked:?} of {level:?}.";
            "Leave out the rectangle.");
        Ok(Texels { texture, mip, origin, size, aspect })
    }
}

/// A region that lies within its texture.
#[derive(Clone, Copy)]
pub(crate) struct Texels<'a> {
    pub texture: &'a TextureInner,
    pub mip: u32,
    pub origin: [u32; 3],
    /// In real texels, which may end inside the last block.
    pub size: [u32; 3],
    pub aspect: Aspect,
}

impl<'a> Texels<'a> {
    pub fn level(texture: &'a TextureInner, mip: u32) -> Self {
        Self { texture, mip, origin: [0; 3], size: texture.shape.mip_size(mip), aspect: Aspect::All }
    }

    pub fn format(&self) -> Format {
        self.texture.shape.format
    }

    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    pub fn subject(&self, call: &'a str) -> Subject<'a> {
        Subject(call, &self.texture.label)
    }

    pub fn place(&self) -> TexturePlace {
        TexturePlace { texture: self.texture.raw, mip: self.mip, origin: self.origin, aspect: self.aspect }
    }

    pub fn access(&self, role: Role) -> Access {
        let layers = self.origin[2]..self.origin[2] + self.size[2];
        let span = Span::texels(self.format(), self.aspect, self.mip..self.mip + 1, layers);
        Access::texture(self.texture.id, span, role)
    }

    /// Its bytes, if it has any.
    pub fn footprint(&self, call: &str) -> Result<Footprint> {
        footprint(self.subject(call), &self.texture.shape, self.aspect, self.size)
    }

    /// Its bytes, if it can be copied to a buffer.
    pub fn readable_footprint(&self, gpu: &Gpu, call: &str) -> Result<Footprint> {
        let footprint = self.footprint(call)?;
        gpu.require_caps(self.subject(call), self.format(), FormatCaps::COPY_SOURCE)?;
        Ok(footprint)
    }

    /// Its bytes, if it can be copied from a buffer.
    pub fn writable_footprint(&self, call: &str) -> Result<Footprint> {
        writable_footprint(self.subject(call), &self.texture.shape, self.aspect, self.size)
    }

    /// Checks that `data` fills it at `pitch`, or exactly with tight rows if there is no pitch.
    pub fn check_write(self, call: &str, data: &[u8], pitch: Option<Pitch>) -> Result<Extent<'a>> {
        let (footprint, subject) = (self.writable_footprint(call)?, self.subject(call));
        match pitch {
            Some(pitch) => footprint.check_fits(subject, pitch, data.len() as u64)?,
            None => check_tight(subject, self.format(), self.size, footprint, data)?,
        }
        Ok(Extent::Texels(self, footprint, pitch.unwrap_or(footprint.tight())))
    }

    /// Cuts it into pieces of about `most` bytes, each with the texels that it covers.
    pub fn pieces(self, footprint: Footprint, most: u64) -> impl Iterator<Item = (Piece, Self)> {
        let least_rows = if self.format().is_color() { 1 } else { footprint.rows() };
        let block_height = self.format().block_size()[1];
        footprint.pieces(most, least_rows).map(move |piece| {
            let ([x, y, z], top) = (self.origin, piece.first_row * block_height);
            let height = (piece.footprint.rows() * block_height).min(self.size[1] - top);
            let (origin, size) =
                ([x, y + top, z + piece.first_image], [self.size[0], height, piece.footprint.images()]);
            (piece, Self { origin, size, ..self })
        })
    }
}

fn footprint(subject: Subject, shape: &TextureShape, aspect: Aspect, size: [u32; 3]) -> Result<Footprint> {
    require!(shape.samples == 1, SampleCount, subject, "a texture of {} samples has no bytes to transfer.", shape.samples;
        "Resolve it into a texture of one sample, and use that.");
    Footprint::of(subject, shape.format, aspect, size)
}

/// The bytes of `size` texels of such a texture, if they can be copied from a buffer.
pub(super) fn writable_footprint(
    subject: Subject,
    shape: &TextureShape,
    aspect: Aspect,
    size: [u32; 3],
) -> Result<Footprint> {
    let (footprint, format) = (footprint(subject, shape, aspect, size)?, shape.format);
    require!(!format.has_depth() || aspect == Aspect::Stencil || format == Format::Depth16Unorm,
        InvalidCopy, subject, "the depth of {format:?} cannot be written from bytes.";
        "Use Depth16Unorm, or draw the depth with a shader.");
    Ok(footprint)
}

/// Checks that `data` is exactly the tight rows of `size` texels.
pub(super) fn check_tight(
    subject: Subject,
    format: Format,
    size: [u32; 3],
    footprint: Footprint,
    data: &[u8],
) -> Result<()> {
    require!(data.len() as u64 == footprint.tight_bytes(), DataSize, subject,
        "{size:?} texels of {format:?} take {} bytes, but {} were given.", footprint.tight_bytes(), data.len();
        "Give tightly packed rows of that format, for one level. Only the `_strided` writes take padded rows.");
    Ok(())
}
