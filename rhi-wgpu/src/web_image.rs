//! Textures from what a page can show. The browser copies the pixels, so they never enter wasm's memory.

use js_sys::{Array, Object, Reflect};
use rhi_core::{Device, Dimension, Error, Format, Result, Rule, Texture, TextureOptions, TextureUsage, native};
use wasm_bindgen::prelude::*;
use wgpu::web_sys::{HtmlCanvasElement, HtmlImageElement, HtmlVideoElement, ImageBitmap, OffscreenCanvas, VideoFrame};

use crate::device::Gpu;

const FORMATS: [Format; 4] = [Format::Rgba8Unorm, Format::Rgba8UnormSrgb, Format::Bgra8Unorm, Format::Bgra8UnormSrgb];

#[wasm_bindgen]
extern "C" {
    type Queue;

    // wgpu's own binding panics on an exception, which an image from another origin is enough to cause.
    #[wasm_bindgen(method, catch, js_name = copyExternalImageToTexture)]
    fn copy(this: &Queue, source: &Object, destination: &Object, size: &Array) -> Result<(), js_sys::Error>;
}

/// A reference to an `ImageBitmap`, an image, canvas or video element, an `OffscreenCanvas` or a
/// `VideoFrame`. An element counts at the size of its content, whatever size the page shows it at.
#[derive(Clone, Copy, Debug)]
pub struct WebImage<'a> {
    source: &'a JsValue,
    size: [u32; 2],
}

macro_rules! sources {
    ($($source:ty: $width:ident, $height:ident;)+) => {$(
        impl<'a> From<&'a $source> for WebImage<'a> {
            fn from(source: &'a $source) -> Self {
                Self { source, size: [source.$width(), source.$height()] }
            }
        }
    )+};
}

sources! {
    ImageBitmap: width, height;
    HtmlImageElement: natural_width, natural_height;
    HtmlCanvasElement: width, height;
    OffscreenCanvas: width, height;
    HtmlVideoElement: video_width, video_height;
    VideoFrame: display_width, display_height;
}

impl WebImage<'_> {
    fn require_pixels(&self, call: &str) -> Result<()> {
        let [width, height] = self.size;
        if width > 0 && height > 0 {
            return Ok(());
        }
        let fix = "Wait for an image's `decode()` or a video's `loadeddata`, and keep a bitmap open.";
        Err(Error::new(Rule::InvalidSize, call, format_args!("the image is {width}x{height}."), fix))
    }
}

/// Makes a texture of what `image` shows now, in 8-bit RGBA or BGRA with straight alpha. It has
/// [`TextureUsage::RENDER`], so [`write_from_web`] can fill it again.
///
/// The browser converts colours to sRGB. For data such as normals, make an `ImageBitmap` with
/// `colorSpaceConversion: "none"` and `premultiplyAlpha: "none"`.
pub fn texture_from_web<'a>(
    device: &Device,
    image: impl Into<WebImage<'a>>,
    options: TextureOptions,
) -> Result<Texture> {
    const CALL: &str = "create texture";
    let image = image.into();
    image.require_pixels(CALL)?;
    let (desc, flip_y) = native::describe_image(options.extra_usage(TextureUsage::RENDER), image.size);
    let texture = device.texture(&desc)?;
    copy(CALL, &texture, image, flip_y)?;
    Ok(texture)
}

/// Replaces the contents of a 2D texture of the same size with what `image` shows now, as for each
/// frame of a video, and generates any mips again. `flip_y` puts the last row at the top.
///
/// It takes effect after all that has been submitted, and before any encoder that is still open.
pub fn write_from_web<'a>(texture: &Texture, image: impl Into<WebImage<'a>>, flip_y: bool) -> Result<()> {
    const CALL: &str = "write texture";
    let image = image.into();
    image.require_pixels(CALL)?;
    copy(CALL, texture, image, flip_y)
}

fn copy(call: &str, texture: &Texture, image: WebImage, flip_y: bool) -> Result<()> {
    let refuse = |rule, problem: &str, fix| {
        Error::new(rule, rhi_core::backend::failure::Subject(call, texture.label()), problem, fix)
    };
    let (device, shape, [width, height]) = (texture.device(), texture.shape(), image.size);
    if !FORMATS.contains(&shape.format) {
        let problem = format!("it is {:?}, and a page's images are 8-bit.", shape.format);
        return Err(refuse(Rule::FormatUnsupported, &problem, "Use an 8-bit RGBA or BGRA format."));
    }
    if shape.dimension != Dimension::D2 || shape.size != [width, height, 1] || shape.samples != 1 {
        let problem = format!("the image is {width}x{height}, and the texture is {shape:?}.");
        return Err(refuse(Rule::InvalidCopy, &problem, "Make a texture of this image with `texture_from_web`."));
    }
    if !texture.usage().contains(TextureUsage::RENDER) {
        return Err(refuse(Rule::MissingUsage, "a browser draws its images into it.", "Add `TextureUsage::RENDER`."));
    }

    let gpu = native::backend::<Gpu>(device, call)?;
    // SAFETY: the handle is this backend's, and `texture` keeps it alive.
    let raw = &unsafe { crate::texture::Texture::of(native::texture(texture)?) }.raw;
    let (queue, raw) = (gpu.queue.raw.as_webgpu().zip(raw.as_webgpu()))
        .ok_or_else(|| crate::faults::refused(call, texture.label(), "the device is not WebGPU's."))?;
    let source = object(&[("source", image.source), ("flipY", &flip_y.into())]);
    let size = Array::of2(&width.into(), &height.into());
    queue.unchecked_ref::<Queue>().copy(&source, &object(&[("texture", raw)]), &size).map_err(|cause| {
        let fix = "Wait until it has loaded, draw to a canvas first, and fetch from another origin with CORS.";
        refuse(Rule::InvalidCopy, &format!("the browser cannot read the image: {}", cause.message()), fix)
    })?;

    if shape.mip_count > 1 {
        let mut encoder = device.encoder();
        encoder.generate_mips(texture)?;
        device.submit(encoder)?;
    }
    Ok(())
}

fn object(fields: &[(&str, &JsValue)]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // A new object takes any field.
        _ = Reflect::set(&object, &(*name).into(), value);
    }
    object
}
