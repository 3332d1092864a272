//! Textures.

mod desc;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::NoUninit;
use desc::CREATE;
pub use desc::TextureDesc;

use super::gpu::Gpu;
use super::group::Owner;
use super::lifetime::{Release, Shared};
use super::mips::{Chain, MipDesc, MipFilter};
use super::setup::{MOST_BATCHED, staged_bytes};
use super::statistics::Holder;
use super::view::Views;
use super::{Device, handle_traits};
use crate::backend::RawTexture;
use crate::error::{Subject, require};
use crate::{Format, Result, TextureShape, TextureUsage, ViewDimension};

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
        self.set_up_zeroed_texture(&texture.inner)?;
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
            self.set_up_texture(&texture.inner, levels, chain)?;
        } else {
            self.set_up_texture(&texture.inner, &[], None)?;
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
        self.set_up_texture(&texture.inner, &[], None)?;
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
