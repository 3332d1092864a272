//! Textures.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::NoUninit;

use super::gpu::{Gpu, within};
use super::group::Owner;
use super::lifetime::{Release, Shared};
use super::mips::{Chain, MipDesc, MipFilter, Route, mip_chain, require_averageable};
use super::region::{check_tight, writable_footprint};
use super::setup::{MOST_BATCHED, staged_bytes};
use super::statistics::Holder;
use super::view::Views;
use super::{Device, handle_traits};
use crate::backend::{RawTexture, TextureInfo};
use crate::error::{Subject, require};
use crate::{Aspect, Dimension, Features, Format, FormatCaps, Result, TextureShape, TextureUsage, ViewDimension};

const CREATE: &str = "create texture";

/// Describes a texture. It starts with one level and one sample, for sampling only.
#[derive(Clone, Copy, Debug)]
pub struct TextureDesc<'a> {
    pub(super) label: &'a str,
    pub(super) shape: TextureShape,
    usage: TextureUsage,
    view_dimension: ViewDimension,
    twin_views: bool,
    pub(super) mip_filter: MipFilter,
    /// Whether mip generation writes even its first level.
    is_scratch: bool,
}

impl<'a> TextureDesc<'a> {
    fn with(format: Format, view_dimension: ViewDimension, size: [u32; 3]) -> Self {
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
    pub(super) fn check_levels(&self, subject: Subject) -> Result<()> {
        let TextureShape { size, mip_count: mips, .. } = self.shape;
        require!(!size.contains(&0), InvalidSize, subject, "its size is {size:?}."; "Make every side at least 1.");
        let full = self.shape.full_mip_count();
        require!((1..=full).contains(&mips), InvalidSize, subject,
            "{mips} levels were asked for, but {size:?} has 1 to {full}."; "Use `mips()` for the full chain.");
        self.mip_filter.check(subject)
    }

    pub(super) fn check(&self, gpu: &Gpu, subject: Subject) -> Result<()> {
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
    fn check_data(&self, gpu: &Gpu, levels: &[&[u8]]) -> Result<()> {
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

    pub(super) fn check_level_count(&self, given: usize) -> Result<()> {
        require!(given == self.shape.mip_count as usize, DataSize, Subject(CREATE, self.label),
            "it has {} levels, but {given} were given.", self.shape.mip_count; "Give every level, or set `mip_count`.");
        Ok(())
    }

    /// All of its levels, made from the first, if the device cannot generate them.
    pub(super) fn levels_on_cpu(&self, gpu: &Gpu, first: &[u8]) -> Result<Option<Vec<Vec<u8>>>> {
        if self.shape.mip_count <= 1 || Route::of(gpu, self.shape.format).is_some() {
            return Ok(None);
        }
        self.check_data(gpu, &[first])?;
        require_averageable(Subject(CREATE, self.label), &self.shape)?;
        mip_chain(self, first).map(Some)
    }

    /// The native texture, with whatever mip generation needs beyond the user's usage.
    fn native(&self, gpu: &Gpu) -> TextureInfo<'a> {
        let (mut info, shape) = (self.as_described(), self.shape);
        if let Some(route) = Route::of(gpu, shape.format).filter(|_| shape.mip_count > 1 || self.is_scratch) {
            route.equip(&mut info);
        }
        info
    }

    pub(super) fn as_described(&self) -> TextureInfo<'a> {
        let Self { label, shape, usage, view_dimension, twin_views, .. } = *self;
        TextureInfo { label, shape, usage, view_dimension, twin_views }
    }
}

/// Texels on the GPU. Clones are the same texture.
#[derive(Clone)]
pub struct Texture {
    pub(super) inner: Shared<TextureInner>,
    pub(super) owner: Arc<Owner>,
}

handle_traits!(Texture);

pub(crate) struct TextureInner {
    pub raw: RawTexture,
    pub id: u64,
    pub device: u64,
    pub shape: TextureShape,
    /// What its user may do with it.
    pub usage: TextureUsage,
    /// What the core may do with it.
    pub native_usage: TextureUsage,
    /// Whether it is a source and a destination of copies, as all but some imported ones are.
    pub copies: bool,
    pub view_dimension: ViewDimension,
    pub twin_views: bool,
    pub mip_filter: MipFilter,
    pub bytes: u64,
    pub label: Box<str>,
    pub views: Views,
}

impl TextureInner {
    /// Whether a user's shader or pass can write it, so that draws and dispatches must list it.
    pub fn is_watched(&self) -> bool {
        self.usage.intersects(TextureUsage::STORAGE | TextureUsage::RENDER)
    }

    pub fn require_usage(&self, subject: impl std::fmt::Display, usage: TextureUsage) -> Result<()> {
        require!(self.usage.contains(usage), MissingUsage, subject,
            "this needs {usage:?}, but texture {:?} has {:?}.", self.label, self.usage;
            "Add that usage when you make the texture.");
        Ok(())
    }
}

impl Release for TextureInner {
    unsafe fn release(&mut self, gpu: &Gpu) {
        gpu.gauges.free(Holder::Texture, &self.label, self.bytes);
        // SAFETY: the caller's promise, which covers the views: whatever uses one holds the texture.
        unsafe {
            self.views.take_raw().for_each(|view| gpu.destroy(view));
            gpu.destroy(self.raw);
        }
    }
}

impl Device {
    /// Makes a texture whose texels are all zero.
    pub fn texture(&self, desc: &TextureDesc) -> Result<Texture> {
        let texture = self.unset_texture(desc)?;
        self.set_up_texture(&texture.inner, &[], true, None)?;
        Ok(texture)
    }

    /// Makes a texture whose first level is `data`: tight rows from the top, layer after layer.
    /// Any further levels are [generated](crate::Encoder::generate_mips) from it: on the CPU, if the
    /// device cannot write the format.
    pub fn texture_from<T: NoUninit>(&self, desc: &TextureDesc, data: &[T]) -> Result<Texture> {
        self.filled_texture(desc, bytemuck::cast_slice(data))
    }

    /// Makes a texture from the bytes of each of its levels, as for [`Device::texture_from`].
    pub fn texture_from_mips(&self, desc: &TextureDesc, levels: &[impl AsRef<[u8]>]) -> Result<Texture> {
        desc.check_level_count(levels.len())?;
        self.texture_with(desc, &levels.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    fn filled_texture(&self, desc: &TextureDesc, data: &[u8]) -> Result<Texture> {
        match desc.levels_on_cpu(self.gpu(), data)? {
            Some(levels) => self.texture_from_mips(desc, &levels),
            None => self.texture_with(desc, &[data]),
        }
    }

    /// A texture that is not set up, for all of its levels or for the first with a chain to make the others.
    pub(super) fn unfilled_texture(&self, desc: &TextureDesc, levels: &[&[u8]]) -> Result<(Texture, Option<Chain>)> {
        desc.check_data(self.gpu(), levels)?;
        let texture = self.unset_texture(desc)?;
        let generated = levels.len() < desc.shape.mip_count as usize;
        let chain = generated.then(|| Chain::new(&texture, &MipDesc::new())).transpose()?;
        Ok((texture, chain))
    }

    fn texture_with(&self, desc: &TextureDesc, levels: &[&[u8]]) -> Result<Texture> {
        let (texture, chain) = self.unfilled_texture(desc, levels)?;
        if staged_bytes(&desc.shape, levels.len()) <= MOST_BATCHED as u64 {
            self.set_up_texture(&texture.inner, levels, false, chain)?;
        } else {
            self.set_up_texture(&texture.inner, &[], false, None)?;
            for (level, mip) in levels.iter().zip(0..) {
                self.submit_write_texture(texture.mip(mip), level)?;
            }
            if chain.is_some() {
                let mut encoder = self.labeled_encoder("mips");
                Chain::record(chain.iter(), &mut encoder)?;
                self.submit(encoder)?;
            }
        }
        Ok(texture)
    }

    /// A texture like `levels` of `like`, for mip generation alone, which writes it before it reads it.
    pub(super) fn scratch_levels(&self, like: &Texture, levels: Range<u32>) -> Result<Texture> {
        let desc = TextureDesc::with(like.format(), like.inner.view_dimension, like.shape().mip_size(levels.start));
        let desc = TextureDesc { is_scratch: true, ..desc.label(like.label()).mip_count(levels.len() as u32) };
        let texture = self.unset_texture(&desc)?;
        self.set_up_texture(&texture.inner, &[], false, None)?;
        Ok(texture)
    }

    /// A texture that is not prepared, so it must not reach a user before it is set up.
    fn unset_texture(&self, desc: &TextureDesc) -> Result<Texture> {
        let (gpu, subject) = (self.gpu(), Subject(CREATE, desc.label));
        desc.check(gpu, subject)?;
        let info = desc.native(gpu);
        // SAFETY: the description passed WebGPU's rules, and `native` adds only supported usage.
        let raw = self.allocate(subject, || unsafe { gpu.backend.create_texture(&info) })?;
        Ok(self.texture_over(raw, desc, info.usage, true))
    }

    /// Takes over a native texture of this device that `desc` describes.
    pub(super) fn texture_over(
        &self,
        raw: RawTexture,
        desc: &TextureDesc,
        native_usage: TextureUsage,
        copies: bool,
    ) -> Texture {
        let gpu = self.gpu();
        let (owner, bytes) = (Owner::new(self), desc.shape.tight_bytes());
        gpu.gauges.hold(Holder::Texture, desc.label, bytes);
        let inner = TextureInner {
            raw,
            id: owner.id,
            device: gpu.id,
            shape: desc.shape,
            usage: desc.usage,
            native_usage,
            copies,
            view_dimension: desc.view_dimension,
            twin_views: desc.twin_views,
            mip_filter: desc.mip_filter,
            bytes,
            label: desc.label.into(),
            views: Views::default(),
        };
        Texture { inner: Shared::new(gpu, inner), owner }
    }
}

impl Texture {
    /// Its format and sizes.
    pub fn shape(&self) -> &TextureShape {
        &self.inner.shape
    }

    /// The format of its texels.
    pub fn format(&self) -> Format {
        self.inner.shape.format
    }

    /// The width of its first level.
    pub fn width(&self) -> u32 {
        self.inner.shape.size[0]
    }

    /// The height of its first level.
    pub fn height(&self) -> u32 {
        self.inner.shape.size[1]
    }

    /// What it is for.
    pub fn usage(&self) -> TextureUsage {
        self.inner.usage
    }

    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        &self.inner.label
    }

    /// The device that made it.
    pub fn device(&self) -> &Device {
        &self.owner.device
    }
}
