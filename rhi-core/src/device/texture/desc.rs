//! Descriptions of textures, and WebGPU's rules for them.

use crate::backend::TextureInfo;
use crate::device::gpu::{Gpu, within};
use crate::device::mips::{MipFilter, Route, mip_chain, require_averageable};
use crate::device::region::{check_tight, writable_footprint};
use crate::error::{Subject, require};
use crate::{Aspect, Dimension, Features, Format, FormatCaps, Result, TextureShape, TextureUsage, ViewDimension};

pub(super) const CREATE: &str = "create texture";

/// Describes a texture. It starts with one level and one sample, for sampling only.
#[derive(Clone, Copy, Debug)]
pub struct TextureDesc<'a> {
    pub(in crate::device) label: &'a str,
    pub(in crate::device) shape: TextureShape,
    pub(super) usage: TextureUsage,
    pub(super) view_dimension: ViewDimension,
    pub(super) twin_views: bool,
    pub(in crate::device) mip_filter: MipFilter,
    /// Whether mip generation writes even its first level.
    pub(super) is_scratch: bool,
}

impl<'a> TextureDesc<'a> {
    pub(super) fn with(format: Format, view_dimension: ViewDimension, size: [u32; 3]) -> Self {
        let shape =
            TextureShape { format, dimension: view_dimension.texture_dimension(), size, mip_count: 1, samples: 1 };
        Self {
            label: "",
            shape,
            usage: TextureUsage::SAMPLED,
            view_dimension,
            twin_views: false,
            mip_filter: MipFilter::Average,
            is_scratch: false,
        }
    }

    /// A 2D texture.
    pub fn new(format: Format, width: u32, height: u32) -> Self {
        Self::with(format, ViewDimension::D2, [width, height, 1])
    }

    /// A 2D texture that can be drawn to as well as sampled.
    pub fn target(format: Format, width: u32, height: u32) -> Self {
        Self::new(format, width, height).usage(TextureUsage::RENDER | TextureUsage::SAMPLED)
    }

    /// A 1D texture.
    pub fn line(format: Format, width: u32) -> Self {
        Self::with(format, ViewDimension::D1, [width, 1, 1])
    }

    /// An array of 2D layers.
    pub fn array(format: Format, width: u32, height: u32, layers: u32) -> Self {
        Self::with(format, ViewDimension::D2Array, [width, height, layers])
    }

    /// A cube, whose layers are its faces +X, -X, +Y, -Y, +Z and -Z.
    pub fn cube(format: Format, side: u32) -> Self {
        Self::with(format, ViewDimension::Cube, [side, side, 6])
    }

    /// An array of cubes, with six layers for each.
    pub fn cube_array(format: Format, side: u32, cubes: u32) -> Self {
        Self::with(format, ViewDimension::CubeArray, [side, side, cubes.saturating_mul(6)])
    }

    /// A 3D texture.
    pub fn volume(format: Format, width: u32, height: u32, depth: u32) -> Self {
        Self::with(format, ViewDimension::D3, [width, height, depth])
    }

    /// Names it in errors and debuggers.
    pub fn label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Says what it is for, in place of the default.
    pub fn usage(self, usage: TextureUsage) -> Self {
        Self { usage: usage & TextureUsage::all(), ..self }
    }

    /// Gives it every level down to 1x1.
    pub fn mips(self) -> Self {
        self.mip_count(self.shape.full_mip_count())
    }

    /// Gives it `count` levels.
    pub fn mip_count(mut self, count: u32) -> Self {
        self.shape.mip_count = count;
        self
    }

    /// Says how its levels are [generated](crate::Encoder::generate_mips), in place of a plain average.
    pub fn mip_filter(self, mip_filter: MipFilter) -> Self {
        Self { mip_filter, ..self }
    }

    /// Gives each texel 1 or 4 samples.
    pub fn samples(mut self, samples: u32) -> Self {
        self.shape.samples = samples;
        self
    }

    /// Allows views in its format's [sRGB twin](Format::twin), which some GPUs then do not compress.
    pub fn twin_views(self) -> Self {
        Self { twin_views: true, ..self }
    }

    /// The format and sizes that it describes.
    pub fn shape(&self) -> &TextureShape {
        &self.shape
    }

    /// The checks that need no device.
    pub(in crate::device) fn check_levels(&self, subject: Subject) -> Result<()> {
        let TextureShape { size, mip_count: mips, .. } = self.shape;
        require!(!size.contains(&0), InvalidSize, subject, "its size is {size:?}."; "Make every side at least 1.");
        let full = self.shape.full_mip_count();
        require!((1..=full).contains(&mips), InvalidSize, subject,
            "{mips} levels were asked for, but {size:?} has 1 to {full}."; "Use `mips()` for the full chain.");
        self.mip_filter.check(subject)
    }

    pub(in crate::device) fn check(&self, gpu: &Gpu, subject: Subject) -> Result<()> {
        let TextureShape { format, dimension, size, mip_count: mips, samples } = self.shape;
        let (limits, usage) = (gpu.limits(), self.usage);
        self.check_levels(subject)?;
        let (name, limit) = match dimension {
            Dimension::D1 => ("max_texture_size_1d", limits.max_texture_size_1d),
            Dimension::D2 => ("max_texture_size_2d", limits.max_texture_size_2d),
            Dimension::D3 => ("max_texture_size_3d", limits.max_texture_size_3d),
        };
        let depth = if dimension == Dimension::D3 { size[2] } else { 1 };
        within(subject, "its longest side", size[0].max(size[1]).max(depth).into(), name, limit)?;
        let layers = self.shape.layer_count().into();
        within(subject, "its number of layers", layers, "max_texture_layers", limits.max_texture_layers)?;

        require!(!usage.is_empty(), MissingUsage, subject, "it has no usage."; "Give it at least one.");
        require!(!usage.contains(TextureUsage::TRANSIENT) || (usage - TextureUsage::TRANSIENT == TextureUsage::RENDER && mips == 1),
            MissingUsage, subject, "it is transient, with {usage:?} and {mips} levels."; "Give it RENDER | TRANSIENT alone, and one level.");
        let mut needed = FormatCaps::SAMPLE;
        needed.set(FormatCaps::STORAGE, usage.contains(TextureUsage::STORAGE));
        needed.set(FormatCaps::RENDER, usage.contains(TextureUsage::RENDER));
        needed.set(FormatCaps::MULTISAMPLE, samples > 1);
        gpu.require_caps(subject, format, needed)?;
        require!(dimension == Dimension::D2 || (format.is_color() && !format.is_compressed()),
            FormatUnsupported, subject, "{format:?} is only for 2D textures, but this is {dimension:?}.";
            "Use an uncompressed colour format, or an array of 2D layers.");
        require!(dimension != Dimension::D1 || !usage.contains(TextureUsage::RENDER),
            InvalidSize, subject, "a 1D texture cannot be drawn to."; "Use a 2D texture of height 1.");
        let [block_width, block_height] = format.block_size();
        require!(size[0].is_multiple_of(block_width) && size[1].is_multiple_of(block_height), InvalidSize, subject,
            "{format:?} has blocks of {block_width}x{block_height}, but its size is {}x{}.", size[0], size[1];
            "Pad it to whole blocks.");

        require!(samples == 1 || samples == 4, SampleCount, subject, "it has {samples} samples."; "Use 1 or 4.");
        let plain_target = self.view_dimension == ViewDimension::D2 && mips == 1;
        require!(samples == 1 || (plain_target && usage - TextureUsage::SAMPLED - TextureUsage::TRANSIENT == TextureUsage::RENDER),
            SampleCount, subject, "a multisampled texture is 2D with one level and layer, for rendering and not storage.";
            "Start from `TextureDesc::target`, and resolve into another texture.");
        if self.view_dimension == ViewDimension::CubeArray {
            gpu.require_features(subject, Features::CUBE_ARRAYS, "a cube array")?;
        }
        if self.twin_views {
            require!(format.twin().is_some(), InvalidView, subject, "{format:?} has no sRGB twin."; "Leave out `twin_views`.");
            gpu.require_features(subject, Features::TWIN_VIEWS, "`twin_views`")?;
        }
        Ok(())
    }

    /// Checks it with the bytes of its first levels, before any memory is taken.
    pub(super) fn check_data(&self, gpu: &Gpu, levels: &[&[u8]]) -> Result<()> {
        let subject = Subject(CREATE, self.label);
        self.check(gpu, subject)?;
        require!(!self.usage.contains(TextureUsage::TRANSIENT), MissingUsage, subject,
            "the texture is transient, so it has no texels outside a pass."; "Make it without TRANSIENT.");
        levels.iter().zip(0..).try_for_each(|(level, mip)| {
            let size = self.shape.mip_size(mip);
            let footprint = writable_footprint(subject, &self.shape, Aspect::All, size)?;
            check_tight(subject, self.shape.format, size, footprint, level)
        })
    }

    pub(in crate::device) fn check_level_count(&self, given: usize) -> Result<()> {
        require!(given == self.shape.mip_count as usize, DataSize, Subject(CREATE, self.label),
            "it has {} levels, but {given} were given.", self.shape.mip_count; "Give every level, or set `mip_count`.");
        Ok(())
    }

    /// All of its levels, made from the first, if the device cannot generate them.
    pub(in crate::device) fn levels_on_cpu(&self, gpu: &Gpu, first: &[u8]) -> Result<Option<Vec<Vec<u8>>>> {
        if self.shape.mip_count <= 1 || Route::of(gpu, self.shape.format).is_some() {
            return Ok(None);
        }
        self.check_data(gpu, &[first])?;
        require_averageable(Subject(CREATE, self.label), &self.shape)?;
        mip_chain(self, first).map(Some)
    }

    /// The native texture, with whatever mip generation needs beyond the user's usage.
    pub(super) fn native(&self, gpu: &Gpu) -> TextureInfo<'a> {
        let (mut info, shape) = (self.as_described(), self.shape);
        if let Some(route) = Route::of(gpu, shape.format).filter(|_| shape.mip_count > 1 || self.is_scratch) {
            route.equip(&mut info);
        }
        info
    }

    pub(in crate::device) fn as_described(&self) -> TextureInfo<'a> {
        let Self { label, shape, usage, view_dimension, twin_views, .. } = *self;
        TextureInfo { label, shape, usage, view_dimension, twin_views }
    }
}
