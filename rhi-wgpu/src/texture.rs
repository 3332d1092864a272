//! Textures and their views.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhi_core::backend::{RawTexture, RawView, TextureInfo, ViewInfo};
use rhi_core::{Aspect, Dimension, Result, TextureShape, ViewDimension};

use crate::device::Context;
use crate::{convert, opengl};

pub(crate) struct Texture {
    pub raw: wgpu::Texture,
    pub shape: TextureShape,
    pub view_dimension: ViewDimension,
    /// Whether other code may hold it too.
    shared: AtomicBool,
}

impl Texture {
    pub fn new(context: &Context, info: &TextureInfo) -> Result<Self> {
        let TextureInfo { shape, view_dimension, .. } = *info;
        let twin = shape.format.twin().filter(|_| info.twin_views).map(convert::format).transpose()?;
        let mut usage =
            convert::texture_usage(info.usage) | wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST;
        if shape.samples > 1 {
            // wgpu zeroes samples with a render pass.
            usage |= wgpu::TextureUsages::RENDER_ATTACHMENT;
            // On OpenGL it can make samples only as a renderbuffer, and draws nothing to any others.
            if opengl::drives(&context.device) {
                usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
            }
        }
        let desc = wgpu::TextureDescriptor {
            label: convert::label(info.label),
            size: convert::extent(shape.size),
            mip_level_count: shape.mip_count,
            sample_count: shape.samples,
            dimension: convert::dimension(shape.dimension),
            format: convert::format(shape.format)?,
            usage,
            view_formats: twin.as_slice(),
            texture_binding_view_dimension: Some(convert::view_dimension(view_dimension)),
        };
        let raw = context.faults.catch("texture", info.label, || context.device.create_texture(&desc))?;
        let _turn = context.faults.turn();
        opengl::state::prepare_texture(&context.device, &raw);
        Ok(Self { raw, shape, view_dimension, shared: false.into() })
    }

    /// Wraps a texture of other code's that `info` describes.
    pub fn shared(raw: wgpu::Texture, info: &TextureInfo) -> Self {
        Self { raw, shape: info.shape, view_dimension: info.view_dimension, shared: true.into() }
    }

    /// Gives other code a reference of its own.
    pub fn share(&self) -> wgpu::Texture {
        self.shared.store(true, Relaxed);
        self.raw.clone()
    }

    /// Frees the memory now, though stale bind groups may still refer to the texture, unless it is shared.
    pub fn destroy(self) {
        if !self.shared.into_inner() {
            self.raw.destroy();
        }
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    #[inline]
    pub unsafe fn of<'a>(handle: RawTexture) -> &'a Self {
        // SAFETY: this backend's texture handles hold this type.
        unsafe { handle.data() }
    }
}

pub(crate) struct View {
    pub raw: wgpu::TextureView,
    /// The slice of a volume that it renders to. WebGPU names that in the pass, not in the view.
    pub slice: Option<u32>,
}

impl View {
    pub fn new(context: &Context, texture: &Texture, info: &ViewInfo) -> Result<Self> {
        let (dimension, layers, slice) = match (texture.shape.dimension, info.dimension) {
            (Dimension::D3, ViewDimension::D2) => (ViewDimension::D3, 0..1, Some(info.layers.start)),
            _ => (info.dimension, info.layers.clone(), None),
        };
        let desc = wgpu::TextureViewDescriptor {
            // wgpu works out the format of a single aspect.
            format: (info.aspect == Aspect::All).then(|| convert::format(info.format)).transpose()?,
            dimension: Some(convert::view_dimension(dimension)),
            usage: Some(convert::texture_usage(info.usage) & texture.raw.usage()),
            aspect: convert::aspect(info.aspect),
            base_mip_level: info.mips.start,
            mip_level_count: Some(info.mips.end - info.mips.start),
            base_array_layer: layers.start,
            array_layer_count: Some(layers.end - layers.start),
            ..Default::default()
        };
        Ok(Self { raw: context.faults.catch("view", "", || texture.raw.create_view(&desc))?, slice })
    }

    /// # Safety
    /// This backend made `handle`, and it outlives the reference.
    #[inline]
    pub unsafe fn of<'a>(handle: RawView) -> &'a Self {
        // SAFETY: this backend's view handles hold this type.
        unsafe { handle.data() }
    }
}
