//! Pixels and image files in, and images out.

use std::io::Cursor;

use rhi_core::PixelLayout::{Bgra, Gray, GrayAlpha, Rgb, Rgba};
use rhi_core::image::{DynamicImage, ImageFormat, RgbImage};
use rhi_core::{Features, Format, Pixels, Rule, Texture, TextureDesc, TextureOptions, TextureUsage};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        every_layout_of_bytes_becomes_rgba,
        shaders_read_colour_as_linear_light_and_data_as_it_is,
        sixteen_bit_data_keeps_every_bit,
        a_float_too_bright_for_the_format_stays_finite,
        options_flip_convert_and_add_mips_usage_and_a_label,
        cube_faces_go_plus_x_minus_x_plus_y_minus_y_plus_z_minus_z,
        bad_pixels_are_refused_with_their_numbers,
        textures_come_out_as_grey_or_rgba_images,
        png_and_jpeg_files_are_known_by_their_contents,
        a_photo_is_turned_upright,
        no_cut_off_file_gives_other_pixels,
        a_header_that_claims_a_huge_image_is_refused,
    );
}

/// What a shader reads from the first texel.
async fn shader_reads(cx: &Cx, texture: &Texture) -> Outcome<Vec<f32>> {
    let pipeline = cx.kernel(
        "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> seen: vec4f;
        @compute @workgroup_size(1) fn main() { seen = textureLoad(source, vec2u(), 0); }",
    )?;
    let seen = cx.storage(&[0f32; 4])?;
    let group = pipeline.group(0).bind("source", texture).bind("seen", &seen).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    Ok(seen.read().values().await?)
}

async fn every_layout_of_bytes_becomes_rgba(cx: &Cx) -> Outcome {
    let samples = [1u8, 2, 3, 4, 5, 6, 7, 8];
    let rows = [
        (Gray, 2, [1, 1, 1, 255, 2, 2, 2, 255]),
        (GrayAlpha, 4, [1, 1, 1, 2, 3, 3, 3, 4]),
        (Rgb, 6, [1, 2, 3, 255, 4, 5, 6, 255]),
        (Rgba, 8, samples),
        (Bgra, 8, [3, 2, 1, 4, 7, 6, 5, 8]),
    ];
    for (layout, count, expected) in rows {
        let texture = cx.texture_from_image(Pixels::new(2, 1, layout, &samples[..count]), TextureOptions::color())?;
        same((texture.format(), texture.read().await?), (Format::Rgba8UnormSrgb, expected.to_vec()))?;
    }
    Ok(())
}

async fn shaders_read_colour_as_linear_light_and_data_as_it_is(cx: &Cx) -> Outcome {
    // The sRGB code 0.6 stands for ((0.6 + 0.055) / 1.055)^2.4 = 0.3185.
    let images = [
        (Pixels::new(1, 1, GrayAlpha, &[153u8; 2]), 0.3185),
        (Pixels::new(1, 1, GrayAlpha, &[39321u16; 2]), 0.3185),
        (Pixels::new(1, 1, GrayAlpha, &[0.6f32; 2]), 0.6),
    ];
    let near = within(0.003, "GPUs decode sRGB to within half a code");
    for (pixels, light) in images {
        let [color, data] =
            [TextureOptions::color(), TextureOptions::data()].map(|options| cx.texture_from_image(pixels, options));
        close(&shader_reads(cx, &color?).await?, &[light, light, light, 0.6], near)?;
        close(&shader_reads(cx, &data?).await?, &[0.6; 4], near)?;
    }
    Ok(())
}

async fn sixteen_bit_data_keeps_every_bit(cx: &Cx) -> Outcome {
    let codes = [1u16, 32_769, 65_534, 65_535];
    for missing in [Features::empty(), Features::TEXTURE_NORM16] {
        let cx = cx.with(|options| options.without(missing)).await?;
        let texture = cx.texture_from_image(Pixels::new(1, 1, Rgb, &codes[..3]), TextureOptions::data())?;
        same(texture.read_image().await?.to_rgba16().into_raw(), codes)?;
    }
    Ok(())
}

async fn a_float_too_bright_for_the_format_stays_finite(cx: &Cx) -> Outcome {
    let sun = Pixels::new(1, 1, Rgb, &[1e6f32, 2.5, -1.0]);
    same(shader_reads(cx, &cx.texture_from_image(sun, TextureOptions::color())?).await?, [65504.0, 2.5, -1.0, 1.0])?;
    same(shader_reads(cx, &cx.texture_from_image(sun, TextureOptions::data())?).await?, [1e6, 2.5, -1.0, 1.0])
}

async fn options_flip_convert_and_add_mips_usage_and_a_label(cx: &Cx) -> Outcome {
    let pixels = Pixels::new(1, 3, Rgb, &[30u8, 0, 1, 60, 0, 2, 120, 0, 3]);
    let options = TextureOptions::data().flip_y().mips().extra_usage(TextureUsage::RENDER).label("ramp");
    let texture = cx.texture_from_image(pixels, options.format(Format::Bgra8Unorm))?;
    same((texture.label(), texture.usage()), ("ramp", TextureUsage::SAMPLED | TextureUsage::RENDER))?;
    same(texture.read().await?, [3, 0, 120, 255, 2, 0, 60, 255, 1, 0, 30, 255])?;
    same(texture.mip(1).read().await?, [2, 0, 70, 255])?;
    same(cx.texture_from_image(pixels, options.format(Format::R8Unorm))?.read().await?, [120, 60, 30])
}

async fn cube_faces_go_plus_x_minus_x_plus_y_minus_y_plus_z_minus_z(cx: &Cx) -> Outcome {
    let greys = [[10u8], [20], [30], [40], [50], [60]];
    let cube =
        cx.cube_from_images(greys.each_ref().map(|grey| Pixels::new(1, 1, Gray, grey)), TextureOptions::data())?;
    let pipeline = cx.cover(
        "@group(0) @binding(0) var sky: texture_cube<f32>;
        @group(0) @binding(1) var nearest: sampler;
        @fragment fn look(at: Cover) -> @location(0) vec4f {
            let face = u32(at.position.x);
            let axis = vec3f(vec3u(face / 2u) == vec3u(0u, 1u, 2u));
            return textureSampleLevel(sky, nearest, axis * (1.0 - 2.0 * f32(face % 2u)), 0.0);
        }",
        Format::Rgba8Unorm,
    )?;
    let (sampler, target) = (cx.sampler(&rhi_core::SamplerDesc::nearest())?, cx.target(6, 1)?);
    let group = pipeline.group(0).bind("sky", &cube).bind("nearest", &sampler).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&pipeline).group(&group).draw(0..3))?;
    same(target.read().await?, greys.map(|[grey]| [grey, grey, grey, 255]).concat())
}

async fn bad_pixels_are_refused_with_their_numbers(cx: &Cx) -> Outcome {
    let (options, square) = (TextureOptions::color(), Pixels::new(2, 2, Gray, &[0u8; 4]));
    cx.refused_naming(
        cx.texture_from_image(Pixels::new(2, 2, Rgb, &[0u8; 11]), options),
        Rule::DataSize,
        &["12", "11"],
    )?;
    cx.refused(cx.texture_from_image(Pixels::new(0, 2, Rgb, &[0u8; 0]), options), Rule::InvalidSize)?;
    cx.refused(cx.texture_from_image(square, options.format(Format::Rgba8Uint)), Rule::FormatUnsupported)?;
    let mut faces = [square; 6];
    faces[3] = Pixels::new(2, 1, Gray, &[0u8; 2]);
    cx.refused_naming(cx.cube_from_images(faces, options), Rule::InvalidSize, &["-Y", "2x1", "2x2"])?;
    let integers = cx.texture(&TextureDesc::new(Format::R32Uint, 1, 1))?;
    cx.refused(integers.read_image().await, Rule::FormatUnsupported)
}

async fn textures_come_out_as_grey_or_rgba_images(cx: &Cx) -> Outcome {
    let image =
        async |format, bytes: &[u8]| cx.texture_from(&TextureDesc::array(format, 1, 1, 2), bytes)?.read_image().await;
    let bgra = image(Format::Bgra8UnormSrgb, &[1, 2, 3, 4, 5, 6, 7, 8]).await?;
    same((bgra.width(), bgra.height(), bgra.as_bytes()), (1, 2, &[3, 2, 1, 4, 7, 6, 5, 8][..]))?;
    same(image(Format::R8Unorm, &[9, 8]).await?.as_luma8().map(|grey| grey.to_vec()), Some(vec![9, 8]))?;
    same(image(Format::Rg8Unorm, &[1, 2, 3, 4]).await?.as_bytes(), [1, 2, 0, 255, 3, 4, 0, 255])?;
    // 0x3800 and 0x4000 are the half floats 0.5 and 2.
    let floats = image(Format::R16Float, &[0, 0x38, 0, 0x40]).await?;
    same(floats.as_rgba32f().map(|floats| floats.to_vec()), Some(vec![0.5, 0.5, 0.5, 1.0, 2.0, 2.0, 2.0, 1.0]))
}

/// 48x32, red on the left and blue on the right.
fn file(format: ImageFormat) -> Outcome<Vec<u8>> {
    let image = RgbImage::from_fn(48, 32, |x, _| if x < 16 { [200, 0, 0] } else { [0, 0, 200] }.into());
    let mut file = Cursor::new(Vec::new());
    DynamicImage::from(image).write_to(&mut file, format).or_else(fail)?;
    Ok(file.into_inner())
}

async fn has_corners(texture: &Texture, size: [u32; 2], first: [u8; 4], last: [u8; 4]) -> Outcome {
    same([texture.width(), texture.height()], size)?;
    let bytes = texture.read().await?;
    close(&[&bytes[..4], &bytes[bytes.len() - 4..]].concat(), &[first, last].concat(), within(4.0, "JPEG is lossy"))
}

async fn png_and_jpeg_files_are_known_by_their_contents(cx: &Cx) -> Outcome {
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let texture = cx.decode_texture(&file(format)?, TextureOptions::color())?;
        has_corners(&texture, [48, 32], [200, 0, 0, 255], [0, 0, 200, 255]).await?;
    }
    cx.refused_naming(
        cx.decode_texture(b"<html>404", TextureOptions::color()),
        Rule::InvalidFile,
        &["9 bytes", "<html>"],
    )?;
    #[cfg(not(target_family = "wasm"))]
    cx.refused_naming(cx.load_texture("no such folder/wall.png", TextureOptions::color()), Rule::Io, &["wall.png"])?;
    Ok(())
}

async fn a_photo_is_turned_upright(cx: &Cx) -> Outcome {
    // An Exif segment whose one tag is orientation 8: turn it a quarter anticlockwise.
    let exif = b"\xff\xe1\x00\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x08\0\0\0\0\0\0";
    let jpeg = file(ImageFormat::Jpeg)?;
    let texture = cx.decode_texture(&[&jpeg[..2], exif, &jpeg[2..]].concat(), TextureOptions::color())?;
    has_corners(&texture, [32, 48], [0, 0, 200, 255], [200, 0, 0, 255]).await
}

async fn no_cut_off_file_gives_other_pixels(cx: &Cx) -> Outcome {
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let file = file(format)?;
        let whole = cx.decode_texture(&file, TextureOptions::color())?.read().await?;
        for len in 0..file.len() {
            match cx.decode_texture(&file[..len], TextureOptions::color()) {
                Ok(texture) => same_items(&texture.read().await?, &whole)?,
                Err(error) => holds(
                    error.rule() == Rule::InvalidFile && error.problem().contains(&format!("{len} bytes")),
                    format_args!("{len} bytes of {format:?} are refused as such: {error:?}"),
                )?,
            }
        }
    }
    Ok(())
}

async fn a_header_that_claims_a_huge_image_is_refused(cx: &Cx) -> Outcome {
    let (cx, jpeg) = (cx.portable().await?, file(ImageFormat::Jpeg)?);
    let Some(frame) = jpeg.windows(2).position(|pair| pair == [0xff, 0xc0]) else { return fail("no frame header") };
    let claiming = |side: u16| {
        let sides = side.to_be_bytes().repeat(2);
        cx.decode_texture(&[&jpeg[..frame + 5], &sides, &jpeg[frame + 9..]].concat(), TextureOptions::color())
    };
    cx.refused_naming(claiming(60_000), Rule::LimitExceeded, &["60000", "8192"])?;
    cx.refused_naming(claiming(8000), Rule::InvalidFile, &["8000x8000", "cannot hold"]).map(drop)
}
