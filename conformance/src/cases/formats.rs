//! Each colour format through upload, copy, sampling, rendering and storage.

use rhi_core::{
    Attachment, Blend, BufferUsage, ColorTarget, Format, FormatCaps, Pitch, RenderPipeline, Result, SamplerDesc,
    Texture, TextureDesc, TextureUsage,
};

use super::probe::{evaluate, from_words, to_words};
use super::shaders::BLIT;
use crate::models::block::block;
use crate::models::texel::{Number, Texel, to_srgb};
use crate::*;

pub fn cases(group: &mut Group) {
    let those = |keep: fn(Format) -> bool| Format::ALL.iter().copied().filter(move |f| f.is_color() && keep(*f));
    let plain = || those(|format| !format.is_compressed());
    let drawn = || plain().filter(|format| *format != Format::Rgb9e5Ufloat);
    let float = |format: &Format| Texel::of(*format).scalar() == "f32";
    let stored = || drawn().filter(|format| !format.is_srgb());

    group.each("uploaded_bytes_read_back", those(|_| true), uploaded_bytes_read_back);
    group.each("copies_move_a_rectangle_of_blocks", those(|_| true), copies_move_a_rectangle_of_blocks);
    group.each("a_shader_loads_each_value", plain(), a_shader_loads_each_value);
    group.each("a_linear_sampler_averages", plain().filter(float), a_linear_sampler_averages);
    group.each("blocks_decode", those(Format::is_compressed), blocks_decode);
    group.each("a_clear_stores_each_value", drawn(), a_clear_stores_each_value);
    group.each("a_draw_stores_each_value", drawn(), a_draw_stores_each_value);
    group.each("blending_adds", drawn().filter(float), blending_adds);
    group.each("samples_are_kept_apart_and_resolve", drawn(), samples_are_kept_apart_and_resolve);
    group.each("a_shader_stores_each_value", stored(), a_shader_stores_each_value);
    let modified = [Format::R32Uint, Format::R32Sint, Format::R32Float, Format::Rgba8Uint, Format::Rgba16Float];
    group.each("read_write_storage_sees_what_is_there", modified, read_write_storage_sees_what_is_there);
}

/// The texels in a row of examples.
const COUNT: u32 = 8;

/// How near a value is to the one that was stored, in [steps](Texel::steps).
pub(super) fn conversion(texel: &Texel) -> Tolerance {
    match texel.number {
        Number::Srgb => within(1.0, "the sRGB curve may be approximated"),
        Number::Unorm | Number::Snorm => {
            within(0.25, "a normalised value is rounded to a float, but stays by its code")
        }
        _ => EXACT,
    }
}

/// How near the result of arithmetic on short binary fractions is, in [steps](Texel::steps).
fn arithmetic(texel: &Texel) -> Tolerance {
    if texel.is_normalised() { within(1.5, "each operand and the result are rounded to a code") } else { EXACT }
}

async fn holds_values(texture: &Texture, expected: &[[f64; 4]], tolerance: Tolerance) -> Outcome {
    let texel = Texel::of(texture.format());
    close(&texel.steps(&texel.decode(&texture.read().await?)), &texel.steps(expected), tolerance)
}

/// The size of a block in texels and in bytes, and the bytes of `count` blocks.
fn blocks(format: Format, count: u32) -> ([u32; 2], usize, Vec<u8>) {
    if format.is_compressed() {
        let first = block(format, 0);
        (first.size, first.bytes.len(), pattern(first.bytes.len() * count as usize))
    } else {
        let texel = Texel::of(format);
        ([1, 1], texel.bytes, texel.examples(count))
    }
}

async fn uploaded_bytes_read_back(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::COPY_SOURCE)?;
    let ([width, height], _, bytes) = blocks(format, 5 * 3 * 2);
    let texture = cx.texture_from(&TextureDesc::array(format, 5 * width, 3 * height, 2), &bytes)?;
    same_items(&texture.read().await?, &bytes)
}

async fn copies_move_a_rectangle_of_blocks(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::COPY_SOURCE)?;
    let ([width, height], size, bytes) = blocks(format, 4 * 3);
    let desc = TextureDesc::new(format, 4 * width, 3 * height);
    let (source, middle, last) = (cx.texture_from(&desc, &bytes)?, cx.texture(&desc)?, cx.texture(&desc)?);
    let rows = cx.buffer(BufferUsage::empty(), 512)?;
    let rect = |texture, x, y| Texture::mip(texture, 0).rect(x * width, y * height, 2 * width, 2 * height);
    cx.record(|encoder| {
        encoder.copy_texture(rect(&source, 1, 1), rect(&middle, 0, 1))?;
        encoder.copy_texture_to_buffer(rect(&middle, 0, 1), &rows, Pitch::new(256))?;
        encoder.copy_buffer_to_texture(&rows, Pitch::new(256), rect(&last, 2, 0))
    })?;
    let mut expected = vec![0; bytes.len()];
    for row in 0..2 {
        expected[(4 * row + 2) * size..][..2 * size].copy_from_slice(&bytes[(4 * row + 5) * size..][..2 * size]);
    }
    same_items(&last.read().await?, &expected)
}

async fn a_shader_loads_each_value(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::SAMPLE)?;
    let texel = Texel::of(format);
    let (bytes, scalar) = (texel.examples(COUNT), texel.scalar());
    let texture = cx.texture_from(&TextureDesc::new(format, COUNT, 1), &bytes)?;
    let resources = [(&*format!("var t: texture_2d<{scalar}>"), (&texture).into())];
    let loaded = evaluate(cx, &resources, scalar, "textureLoad(t, vec2(i, 0), 0)", COUNT).await?;
    close(&texel.steps(&loaded), &texel.steps(&texel.decode(&bytes)), conversion(&texel))
}

async fn a_linear_sampler_averages(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::FILTER)?;
    let texel = Texel::of(format);
    // Zero beside a value halves it, which every float format can hold.
    let bytes = [&vec![0; texel.bytes], &texel.examples(COUNT)[7 * texel.bytes..]].concat();
    let texture = cx.texture_from(&TextureDesc::new(format, 2, 1), &bytes)?;
    let linear = cx.sampler(&SamplerDesc::linear())?;
    let resources = [("var t: texture_2d<f32>", (&texture).into()), ("var s: sampler", (&linear).into())];
    let sampled = evaluate(cx, &resources, "f32", "textureSampleLevel(t, s, vec2(0.5), 0)", 1).await?;
    let ends = texel.decode(&bytes);
    for channel in 0..4 {
        let mean = (ends[0][channel] + ends[1][channel]) / 2.0;
        let scale = if texel.is_normalised() { 1.0 } else { mean.abs() };
        let tolerance = within(scale / 128.0, "filtering may keep only 8 bits");
        close(&[sampled[0][channel]], &[mean], tolerance).map_err(|stop| stop.about(format!("channel {channel}")))?;
    }
    Ok(())
}

async fn blocks_decode(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::SAMPLE)?;
    let (upper, lower) = (block(format, 0), block(format, 1));
    let [width, height] = upper.size;
    let texture =
        cx.texture_from(&TextureDesc::new(format, width, 2 * height), &[upper.bytes, lower.bytes].concat())?;
    cx.needs_format(Format::Rgba32Float, FormatCaps::RENDER)?;
    // In a fragment stage, since SwiftShader decodes blocks only before a draw.
    let blit = cx.cover(BLIT, Format::Rgba32Float)?;
    let target = cx.texture(&TextureDesc::target(Format::Rgba32Float, width, 2 * height))?;
    let group = blit.group(0).bind("source", &texture).build()?;
    cx.render(target.loaded(), |pass| _ = pass.pipeline(&blit).group(&group).draw(0..3))?;
    let mut loaded = from_words("f32", &target.read().values().await?);
    let name = format!("{format:?}");
    if name.ends_with("Srgb") {
        loaded.iter_mut().flat_map(|texel| &mut texel[..3]).for_each(|channel| *channel = to_srgb(*channel));
    }
    let tolerance = match &name[..3] {
        "Bc1" | "Bc2" | "Bc3" | "Bc4" | "Bc5" => within(0.035, "BC1 to BC5 may interpolate 3% off, and then round"),
        "Bc6" => EXACT,
        _ if name.ends_with("Snorm") => within(2.0 / 255.0, "a decoder may keep only 8 bits, from -1 to 1"),
        _ => within(1.0 / 255.0, "a decoder may keep only 8 bits, and may approximate the sRGB curve"),
    };
    close(loaded.as_flattened(), [upper.texels, lower.texels].concat().as_flattened(), tolerance)
}

async fn a_clear_stores_each_value(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let (texel, target) = (Texel::of(format), cx.texture(&TextureDesc::target(format, 2, 1))?);
    for value in texel.decode(&texel.examples(COUNT)) {
        cx.render(target.cleared(value), |_| {})?;
        holds_values(&target, &[value; 2], conversion(&texel)).await?;
    }
    Ok(())
}

/// Draws `values`, one to a column.
fn draw(cx: &Cx, pipeline: &RenderPipeline, target: Attachment, values: &[[u32; 4]]) -> Result<()> {
    let mut padded = [[0; 4]; COUNT as usize];
    padded[..values.len()].copy_from_slice(values);
    let group = pipeline.group(0).bind("values", &cx.buffer_from(BufferUsage::UNIFORM, &padded)?).build()?;
    cx.render(target, |pass| _ = pass.pipeline(pipeline).group(&group).draw(0..3))
}

fn columns_of(scalar: &str) -> String {
    format!(
        "@group(0) @binding(0) var<uniform> values: array<vec4<{scalar}>, {COUNT}>;
        @fragment fn main(in: Cover) -> @location(0) vec4<{scalar}> {{ return values[u32(in.position.x)]; }}"
    )
}

async fn a_draw_stores_each_value(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER)?;
    let (texel, target) = (Texel::of(format), cx.texture(&TextureDesc::target(format, COUNT, 1))?);
    let (values, scalar) = (texel.decode(&texel.examples(COUNT)), texel.scalar());
    draw(cx, &cx.cover(&columns_of(scalar), format)?, target.loaded(), &to_words(scalar, &values))?;
    holds_values(&target, &values, conversion(&texel)).await
}

async fn blending_adds(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER | FormatCaps::BLEND)?;
    let (texel, target) = (Texel::of(format), cx.texture(&TextureDesc::target(format, 1, 1))?);
    let pipeline = cx.cover(&columns_of("f32"), ColorTarget::new(format).blend(Blend::ADD))?;
    draw(cx, &pipeline, target.cleared([0.25, 0.125, 0.5, 0.375]), &to_words("f32", &[[0.5, 0.25, 0.125, 0.5]]))?;
    holds_values(&target, &[texel.kept([0.75, 0.375, 0.625, 0.875])], arithmetic(&texel)).await
}

async fn samples_are_kept_apart_and_resolve(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::RENDER | FormatCaps::MULTISAMPLE)?;
    let (texel, desc) = (Texel::of(format), TextureDesc::target(format, 1, 1));
    let (target, resolved, scalar) = (cx.texture(&desc.samples(4))?, cx.texture(&desc)?, texel.scalar());
    let (under, over) = match scalar {
        "f32" => ([0.25, 1.0, 0.0, 1.0], [0.75, 0.0, 0.5, 0.0]),
        _ => ([1.0, 2.0, 3.0, 0.0], [100.0, 50.0, 25.0, 3.0]),
    };
    let pipeline = cx.cover_desc(&columns_of(scalar))?.color(format).samples(4).sample_mask(0b0101);
    let resolves = cx.format_caps(format).contains(FormatCaps::RESOLVE);
    let attachment = if resolves { target.cleared(under).resolve(&resolved) } else { target.cleared(under) };
    draw(cx, &cx.render_pipeline(&pipeline)?, attachment, &to_words(scalar, &[over]))?;
    let resources = [(&*format!("var t: texture_multisampled_2d<{scalar}>"), (&target).into())];
    let samples = evaluate(cx, &resources, scalar, "textureLoad(t, vec2(0), i32(i))", 4).await?;
    let expected = [over, under, over, under].map(|value| texel.kept(value));
    close(&texel.steps(&samples), &texel.steps(&expected), arithmetic(&texel))?;
    if resolves {
        let mean = std::array::from_fn(|channel| (under[channel] + over[channel]) / 2.0);
        holds_values(&resolved, &[texel.kept(mean)], arithmetic(&texel)).await?;
    }
    Ok(())
}

/// The type of a 2D storage texture.
fn storage_type(format: Format, access: &str) -> String {
    format!("texture_storage_2d<{}, {access}>", format!("{format:?}").to_lowercase())
}

async fn a_shader_stores_each_value(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::STORAGE | FormatCaps::COPY_SOURCE)?;
    let (texel, desc) =
        (Texel::of(format), TextureDesc::new(format, COUNT, 1).usage(TextureUsage::STORAGE | TextureUsage::SAMPLED));
    let (source, level) = match format {
        Format::Bgra8Unorm => ("texture_2d<f32>".into(), ", 0"),
        _ => (storage_type(format, "read"), ""),
    };
    let bytes = texel.examples(COUNT);
    let (values, scalar) = (texel.decode(&bytes), texel.scalar());
    let pipeline = cx.kernel(&format!(
        "@group(0) @binding(0) var<storage, read_write> values: array<vec4<{scalar}>>;
        @group(0) @binding(1) var written: {};
        @group(0) @binding(2) var filled: {source};
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
            textureStore(written, id.xy, values[id.x]);
            values[id.x] = textureLoad(filled, id.xy{level});
        }}",
        storage_type(format, "write"),
    ))?;
    let (written, filled) = (cx.texture(&desc)?, cx.texture_from(&desc, &bytes)?);
    let buffer = cx.storage(&to_words(scalar, &values).into_iter().rev().collect::<Vec<_>>())?;
    let group = pipeline.group(0).bind("values", &buffer).bind("written", &written).bind("filled", &filled).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(COUNT, 1, 1))?;
    holds_values(&written, &values.iter().copied().rev().collect::<Vec<_>>(), conversion(&texel)).await?;
    let loaded = from_words(scalar, &buffer.read().values().await?);
    close(&texel.steps(&loaded), &texel.steps(&values), conversion(&texel))
}

async fn read_write_storage_sees_what_is_there(cx: &Cx, format: Format) -> Outcome {
    cx.needs_format(format, FormatCaps::STORAGE_READ_WRITE)?;
    let pipeline = cx.kernel(&format!(
        "@group(0) @binding(0) var t: {};
        @compute @workgroup_size(1) fn main() {{ textureStore(t, vec2(0), textureLoad(t, vec2(0)) * 2 + 1); }}",
        storage_type(format, "read_write")
    ))?;
    let texture = cx.texture(&TextureDesc::new(format, 1, 1).usage(TextureUsage::STORAGE))?;
    let group = pipeline.group(0).bind("t", &texture).build()?;
    cx.compute(|pass| {
        _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1).dispatch(1, 1, 1).dispatch(1, 1, 1)
    })?;
    holds_values(&texture, &[Texel::of(format).kept([7.0; 4])], EXACT).await
}
