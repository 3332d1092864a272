//! Views of some levels, layers or aspects of a texture.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::gpu::{Gpu, fresh_id};
use super::texture::TextureInner;
use super::{Texture, handle_traits};
use crate::backend::{RawView, ViewInfo};
use crate::error::{Subject, require};
use crate::hazard::{Access, Role, Span};
use crate::{Aspect, Dimension, Features, Format, FormatCaps, Result, TextureUsage, ViewDimension};

/// Describes a view. By default it shows the whole texture as the texture was described.
#[derive(Clone, Debug, Default)]
pub struct ViewDesc {
    format: Option<Format>,
    dimension: Option<ViewDimension>,
    aspect: Aspect,
    mips: Option<Range<u32>>,
    layers: Option<Range<u32>>,
}

impl ViewDesc {
    /// A view of the whole texture.
    pub fn new() -> Self {
        Self::default()
    }

    /// Shows one level.
    pub fn mip(self, mip: u32) -> Self {
        self.mips(mip..mip.saturating_add(1))
    }

    /// Shows some levels.
    pub fn mips(self, mips: Range<u32>) -> Self {
        Self { mips: Some(mips), ..self }
    }

    /// Shows one layer or face as a 2D texture. A volume's slice can only be drawn to.
    pub fn layer(self, layer: u32) -> Self {
        Self { dimension: self.dimension.or(Some(ViewDimension::D2)), ..self.layers(layer..layer.saturating_add(1)) }
    }

    /// Shows some layers.
    pub fn layers(self, layers: Range<u32>) -> Self {
        Self { layers: Some(layers), ..self }
    }

    /// Sets how shaders address it.
    pub fn dimension(self, dimension: ViewDimension) -> Self {
        Self { dimension: Some(dimension), ..self }
    }

    /// Shows depth or stencil alone.
    pub fn aspect(self, aspect: Aspect) -> Self {
        Self { aspect, ..self }
    }

    /// Shows it in the texture's sRGB twin: see [`TextureDesc::twin_views`](crate::TextureDesc::twin_views).
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Fills in the defaults and checks the result against `texture`.
    pub(super) fn resolve(&self, gpu: &Gpu, texture: &TextureInner) -> Result<ViewInfo> {
        let (shape, subject) = (&texture.shape, Subject("view", &texture.label));
        let format = self.format.unwrap_or(shape.format);
        require!(format == shape.format || (texture.twin_views && shape.format.twin() == Some(format)),
            InvalidView, subject, "the texture is {:?}, and cannot be viewed as {format:?}.", shape.format;
            "Only its sRGB twin can differ, and only if the texture is made with `twin_views`.");
        let aspect = single_aspect(subject, format, self.aspect)?;
        let mips = self.mips.clone().unwrap_or(0..shape.mip_count);
        require!(!mips.is_empty() && mips.end <= shape.mip_count, OutOfBounds, subject,
            "levels {mips:?} were asked for, but the texture has {}.", shape.mip_count; "Choose among its levels.");

        let dimension = self.dimension.unwrap_or(texture.view_dimension);
        let is_slice = shape.dimension == Dimension::D3 && dimension == ViewDimension::D2 && self.layers.is_some();
        let mips = if is_slice && self.mips.is_none() { 0..1 } else { mips };
        let available = if is_slice { shape.mip_size(mips.start)[2] } else { shape.layer_count() };
        let layers = self.layers.clone().unwrap_or(0..available);
        require!(!layers.is_empty() && layers.end <= available, OutOfBounds, subject,
            "layers {layers:?} were asked for, but the texture has {available}."; "Choose among its layers.");
        let (count, square) = (layers.len(), shape.size[0] == shape.size[1]);
        let suits = match dimension {
            _ if is_slice => count == 1 && mips.len() == 1,
            _ if dimension.texture_dimension() != shape.dimension => false,
            ViewDimension::D1 | ViewDimension::D2 | ViewDimension::D3 => count == 1,
            ViewDimension::D2Array => shape.samples == 1,
            ViewDimension::Cube => square && count == 6,
            ViewDimension::CubeArray => square && count.is_multiple_of(6),
        };
        require!(suits, InvalidView, subject,
            "{count} layers of a {:?} texture of {:?} cannot be viewed as {dimension:?}.", shape.dimension, shape.size;
            "A 2D view has one layer, and a cube has six square ones. 1D and 3D textures keep their dimension.");
        if matches!(dimension, ViewDimension::Cube | ViewDimension::CubeArray) && !available.is_multiple_of(6) {
            let what = format_args!("a cube among {available} layers, which is no multiple of six,");
            gpu.require_features(subject, Features::CUBES_AMONG_LAYERS, what)?;
        }
        if dimension == ViewDimension::CubeArray {
            gpu.require_features(subject, Features::CUBE_ARRAYS, "a cube array")?;
        }

        let mut usage = texture.usage;
        if is_slice {
            texture.require_usage(subject, TextureUsage::RENDER)?;
            usage = TextureUsage::RENDER;
        } else if !gpu.caps(format).contains(FormatCaps::STORAGE) {
            usage -= TextureUsage::STORAGE;
            require!(!usage.is_empty(), MissingUsage, subject, "the texture is only for storage, which {format:?} lacks.";
                "Add SAMPLED or RENDER usage when you make the texture.");
        }
        Ok(ViewInfo { format, dimension, aspect, mips, layers, usage })
    }
}

/// Checks that `format` has `aspect`, and turns the only aspect of a format into `All`.
pub(super) fn single_aspect(subject: Subject, format: Format, aspect: Aspect) -> Result<Aspect> {
    require!(format.has(aspect), InvalidView, subject, "{format:?} has no {aspect:?} aspect."; "Leave the aspect out.");
    Ok(if format.has_depth() && format.has_stencil() { aspect } else { Aspect::All })
}

pub(crate) struct View {
    pub raw: RawView,
    pub id: u64,
    pub info: ViewInfo,
    /// Whether draws and dispatches must list it.
    pub watched: bool,
    /// The use that reads all of it.
    pub read: Access,
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A texture's views, each made once and destroyed with the texture.
#[derive(Default)]
pub(crate) struct Views(Mutex<HashMap<(ViewInfo, bool), Arc<View>>>);

impl Views {
    pub fn take_raw(&mut self) -> impl Iterator<Item = RawView> {
        self.0.get_mut().drain().map(|(_, view)| view.raw)
    }
}

impl TextureInner {
    /// The view that a user describes.
    pub fn view(&self, gpu: &Gpu, desc: &ViewDesc) -> Result<Arc<View>> {
        let info = desc.resolve(gpu, self)?;
        // SAFETY: `resolve` checked the view against the texture.
        unsafe { self.native_view(gpu, info, self.is_watched()) }
    }

    /// # Safety
    /// `gpu` made the texture, and `info` is a valid view of the native texture.
    pub unsafe fn native_view(&self, gpu: &Gpu, info: ViewInfo, watched: bool) -> Result<Arc<View>> {
        debug_assert!(self.native_usage.contains(info.usage));
        let mut views = self.views.0.lock();
        let key = (info, watched);
        if let Some(view) = views.get(&key) {
            return Ok(view.clone());
        }
        let info = key.0.clone();
        // SAFETY: the caller's promise.
        let raw = gpu.created(unsafe { gpu.backend.create_view(self.raw, &info) })?;
        // A volume's slices count as layers here, so that two of them can be drawn to at once.
        let layers = if info.dimension == ViewDimension::D3 { 0..self.shape.size[2] } else { info.layers.clone() };
        let span = Span::texels(info.format, info.aspect, info.mips.clone(), layers);
        let read = Access::texture(self.id, span, Role::Read);
        let view = Arc::new(View { raw, id: fresh_id(), info, watched, read });
        views.insert(key, view.clone());
        Ok(view)
    }
}

/// Some levels, layers or aspects of a texture, to bind or draw to. It keeps the texture alive.
#[derive(Clone)]
pub struct TextureView {
    pub(super) texture: Texture,
    pub(super) inner: Arc<View>,
}

handle_traits!(TextureView);

impl Texture {
    /// A view of it. Asking again gives the same view.
    ///
    /// A whole texture needs none: binding it picks the view that the shader declares.
    pub fn view(&self, desc: &ViewDesc) -> Result<TextureView> {
        Ok(TextureView { inner: self.inner.view(self.device().gpu(), desc)?, texture: self.clone() })
    }
}

impl TextureView {
    /// The texture that it shows.
    pub fn texture(&self) -> &Texture {
        &self.texture
    }

    /// The format in which it shows it.
    pub fn format(&self) -> Format {
        self.inner.info.format
    }

    /// Its texture's label.
    pub fn label(&self) -> &str {
        self.texture.label()
    }
}
