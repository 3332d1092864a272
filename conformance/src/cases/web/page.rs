//! The cases themselves, which exist only in wasm.

use rhi_core::{Color, Format, Rule, SurfaceDesc, TextureDesc, TextureOptions};
use rhi_wgpu::web_sys::{HtmlCanvasElement, HtmlImageElement, HtmlVideoElement, ImageBitmap, OffscreenCanvas};
use rhi_wgpu::{Canvas, WebImage, texture_from_web, write_from_web};
use wasm_bindgen::prelude::*;

use crate::*;

#[wasm_bindgen(module = "/src/cases/web/page.js")]
extern "C" {
    fn canvas(width: u32, height: u32, bytes: &[u8]) -> HtmlCanvasElement;
    fn offscreen(from: &HtmlCanvasElement) -> OffscreenCanvas;
    async fn bitmap(from: &HtmlCanvasElement) -> JsValue;
    async fn image(from: &HtmlCanvasElement) -> JsValue;
    async fn video(from: &HtmlCanvasElement) -> JsValue;
    fn prefers_rgba() -> bool;
    fn unloaded_image() -> HtmlImageElement;
    fn pixels(from: &HtmlCanvasElement) -> Vec<u8>;
}

fn painted(size: [u32; 2], pixel: impl Fn(u32, u32) -> Rgba) -> HtmlCanvasElement {
    canvas(size[0], size[1], Image::from_fn(size, pixel).bytes())
}

fn gradient(x: u32, y: u32) -> Rgba {
    [10 + 40 * x as u8, 200 - 50 * y as u8, 77, 255]
}

pub async fn bitmaps_images_canvases_and_videos_become_textures(cx: &Cx) -> Outcome {
    let canvas = painted([6, 4], gradient);
    let (bitmap, offscreen) = (ImageBitmap::from(bitmap(&canvas).await), offscreen(&canvas));
    let (image, video) = (HtmlImageElement::from(image(&canvas).await), HtmlVideoElement::from(video(&canvas).await));
    for source in [WebImage::from(&canvas), (&bitmap).into(), (&offscreen).into(), (&image).into(), (&video).into()] {
        let texture = texture_from_web(cx, source, TextureOptions::color())?;
        same((texture.format(), texture.width(), texture.height()), (Format::Rgba8UnormSrgb, 6, 4))?;
        cx.image(&texture).await?.is(EXACT, gradient).map_err(|stop| stop.about(format_args!("{source:?}")))?;
    }
    Ok(())
}

pub async fn an_image_is_flipped_and_gets_mips_in_linear_light(cx: &Cx) -> Outcome {
    let grey = |level| [level, level, level, 255];
    let canvas = painted([2, 2], |_, y| grey([0, 255][y as usize]));
    for (options, average) in [(TextureOptions::color(), 188), (TextureOptions::data(), 128)] {
        let texture = texture_from_web(cx, &canvas, options.flip_y().mips())?;
        cx.image(&texture).await?.is(EXACT, |_, y| grey([255, 0][y as usize]))?;
        cx.image_at(&texture, 1, 0).await?.has_near(
            0,
            0,
            grey(average),
            within(1.0, "the encoding rounds either way"),
        )?;
    }
    Ok(())
}

pub async fn an_image_is_written_between_submissions(cx: &Cx) -> Outcome {
    let texture = texture_from_web(cx, &painted([1, 1], |_, _| [1, 2, 3, 255]), TextureOptions::data())?;
    let before = texture.read();
    write_from_web(&texture, &painted([1, 1], |_, _| [4, 5, 6, 255]), false)?;
    same(texture.read().await?, [4, 5, 6, 255])?;
    same(before.await?, [1, 2, 3, 255])
}

pub async fn an_image_that_cannot_be_copied_is_refused(cx: &Cx) -> Outcome {
    let (options, source) = (TextureOptions::data(), painted([2, 2], gradient));
    cx.refused(texture_from_web(cx, &unloaded_image(), options), Rule::InvalidSize)?;
    cx.refused(texture_from_web(cx, &source, options.format(Format::Rgba16Float)), Rule::FormatUnsupported)?;
    let sampled = cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 2, 2))?;
    cx.refused(write_from_web(&sampled, &source, false), Rule::MissingUsage)?;

    let texture = texture_from_web(cx, &source, options)?;
    cx.refused_naming(write_from_web(&texture, &painted([3, 2], gradient), false), Rule::InvalidCopy, &["3x2"])?;
    let bitmap = ImageBitmap::from(bitmap(&source).await);
    let closed = WebImage::from(&bitmap);
    bitmap.close();
    cx.refused_naming(write_from_web(&texture, closed, false), Rule::InvalidCopy, &["cannot read"])?;
    cx.image(&texture).await?.is(EXACT, gradient)
}

pub async fn a_canvas_shows_each_frame_at_its_size(cx: &Cx) -> Outcome {
    let canvas = canvas(1, 1, &[]);
    let mut surface = cx.surface(Canvas(canvas.clone()), &SurfaceDesc::new())?;
    // Any other format costs the browser a copy of each frame.
    same(surface.format(), if prefers_rgba() { Format::Rgba8UnormSrgb } else { Format::Bgra8UnormSrgb })?;
    // A canvas holds sRGB, in which 0.5 is 188.
    for (size, color, shown) in
        [([5, 3], [1.0, 0.5, 0.0], [255, 188, 0, 255]), ([2, 7], [0.0, 0.0, 1.0], [0, 0, 255, 255])]
    {
        let Some(frame) = surface.frame(size)? else { return fail("the canvas gave no frame") };
        cx.render(frame.texture().cleared(Color::rgb(color[0], color[1], color[2])), |_| {})?;
        frame.present()?;
        Image::from_bytes(size, &pixels(&canvas))?.is(within(1.0, "the encoding rounds either way"), |_, _| shown)?;
    }
    Ok(())
}

pub async fn work_that_the_browser_drops_fails_its_readback(cx: &Cx) -> Outcome {
    let own = cx.fresh(|options| options).await?;
    // Whether the loop's barrier is reached depends on the invocation, which naga does not see.
    let kernel = own.kernel(
        "@group(0) @binding(0) var<storage, read_write> out: u32;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) index: u32) {
            for (var i = 0u; ; i++) { if i == index { break; } workgroupBarrier(); }
            out = 2;
        }",
    )?;
    let out = own.storage(&[1u32])?;
    let group = kernel.group(0).bind("out", &out).build()?;
    own.compute(|pass| _ = pass.pipeline(&kernel).group(&group).dispatch(1, 1, 1))?;
    own.refused_naming(out.read().await, Rule::DeviceLost, &["workgroupBarrier", "uniform"])?;
    holds(!own.expected_messages().await.is_empty(), "the browser's complaint is among the driver's messages")
}
