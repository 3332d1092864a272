//! Vertex formats, buffer layouts, indices and instances.

use rhi_core::{
    Buffer, BufferUsage, Format, IndexFormat, RenderPass, RenderPipelineDesc, Result, TextureDesc, Topology,
    VertexBufferDesc, VertexFormat,
};

use super::formats::conversion;
use super::probe::from_words;
use crate::models::texel::Texel;
use crate::*;

pub fn cases(group: &mut Group) {
    group.each("a_shader_reads_each_value", VertexFormat::ALL.iter().copied(), a_shader_reads_each_value);
    let widths = [IndexFormat::Uint16, IndexFormat::Uint32];
    group.each("indices_choose_vertices", widths, indices_choose_vertices);
    group.each("a_large_index_is_a_vertex", widths, a_large_index_is_a_vertex);
    group.each("a_base_vertex_moves_each_index", [-2, 3], a_base_vertex_moves_each_index);
    add!(
        group,
        a_first_vertex_counts_in_the_index_and_the_buffer,
        a_first_instance_counts_in_the_index_and_the_buffer,
        vertex_and_instance_numbers_may_be_huge,
        a_stride_of_zero_repeats_the_first_element,
        the_last_element_needs_no_padding,
        a_slice_moves_the_first_element,
        a_slot_that_supplies_nothing_needs_no_buffer,
        empty_draws_and_empty_slices_draw_nothing,
        attributes_may_overlap_and_come_in_any_order,
        indices_past_the_vertex_buffer_read_nothing_outside_it,
    );
}

const WIDTH: u32 = 8;

/// Draws each vertex as a point in the `column` that WGSL works out, and writes `value` there.
/// Both may use `inputs`, and the vertex and instance numbers `v` and `n`.
fn plot(cx: &Cx, inputs: &str, column: &str, value: &str) -> Result<RenderPipelineDesc> {
    let shader = cx.shader(&format!(
        "struct Point {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat) value: vec4u }}
        @vertex fn vertex(@builtin(vertex_index) v: u32, @builtin(instance_index) n: u32, {inputs}) -> Point {{
            return Point(vec4f((f32({column}) + 0.5) / 4 - 1, 0, 0, 1), {value});
        }}
        @fragment fn fragment(in: Point) -> @location(0) vec4u {{ return in.value; }}"
    ))?;
    Ok(RenderPipelineDesc::new(&shader).color(Format::Rgba32Uint).topology(Topology::Points))
}

async fn plotted(cx: &Cx, desc: &RenderPipelineDesc, draws: &dyn Fn(&mut RenderPass)) -> Outcome<Vec<[u32; 4]>> {
    let (pipeline, target) =
        (cx.render_pipeline(desc)?, cx.texture(&TextureDesc::target(Format::Rgba32Uint, WIDTH, 1))?);
    cx.render(target.loaded(), |pass| draws(pass.pipeline(&pipeline)))?;
    Ok(target.read().values().await?)
}

/// The number that each vertex read as `a`, in the column of its vertex number.
async fn numbers(cx: &Cx, buffers: &[VertexBufferDesc], draws: &dyn Fn(&mut RenderPass)) -> Outcome<Vec<u32>> {
    let desc = plot(cx, "@location(0) a: u32", "v % 8", "vec4(a)")?;
    let desc = buffers.iter().cloned().fold(desc, RenderPipelineDesc::vertex_buffer);
    Ok(plotted(cx, &desc, draws).await?.iter().map(|value| value[0]).collect())
}

fn tens(cx: &Cx) -> Result<Buffer> {
    cx.buffer_from(BufferUsage::VERTEX, &[10u32, 11, 12, 13, 14, 15, 16, 17])
}

async fn a_shader_reads_each_value(cx: &Cx, format: VertexFormat) -> Outcome {
    let texel = Texel::of_vertex(format);
    let (bytes, scalar) = (texel.examples(WIDTH), texel.scalar());
    // Each attribute lies at its least alignment, between bytes that are not its own.
    let (offset, mut data) = (texel.bytes.min(4), vec![0x55; 24 * WIDTH as usize]);
    for (element, attribute) in data.chunks_mut(24).zip(bytes.chunks(texel.bytes)) {
        element[offset..][..texel.bytes].copy_from_slice(attribute);
    }
    let desc = plot(cx, &format!("@location(3) a: vec4<{scalar}>"), "v", "bitcast<vec4u>(a)")?
        .vertex_buffer(VertexBufferDesc::per_vertex().attribute_at("a", format, offset as u32).stride(24));
    let buffer = cx.buffer_from(BufferUsage::VERTEX, &data)?;
    let read = from_words(scalar, &plotted(cx, &desc, &|pass| _ = pass.vertices(0, &buffer).draw(0..WIDTH)).await?);
    close(&texel.steps(&read), &texel.steps(&texel.decode(&bytes)), conversion(&texel))
}

pub(super) fn index_buffer(cx: &Cx, format: IndexFormat, indices: &[u32]) -> Result<Buffer> {
    let width = if format == IndexFormat::Uint16 { 2 } else { 4 };
    let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(width)).collect();
    cx.buffer_from(BufferUsage::INDEX, &bytes)
}

async fn indices_choose_vertices(cx: &Cx, format: IndexFormat) -> Outcome {
    let (vertices, indices) = (tens(cx)?, index_buffer(cx, format, &[0, 1, 6, 2, 5, 3, 4])?);
    let skipped = indices.size() / 7;
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, &vertices).indices(indices.slice(skipped..), format).draw_indexed(1..4);
    };
    same(numbers(cx, &[], &draws).await?, [0, 0, 12, 0, 0, 15, 16, 0])
}

async fn a_large_index_is_a_vertex(cx: &Cx, format: IndexFormat) -> Outcome {
    let index = if format == IndexFormat::Uint16 { 0xfffe } else { 0x00ff_fffe };
    let (desc, indices) = (plot(cx, "", "v % 8", "vec4(v)")?, index_buffer(cx, format, &[index])?);
    same(plotted(cx, &desc, &|pass| _ = pass.indices(&indices, format).draw_indexed(0..1)).await?[6], [index; 4])
}

async fn a_base_vertex_moves_each_index(cx: &Cx, base: i32) -> Outcome {
    let (vertices, indices) = (tens(cx)?, index_buffer(cx, IndexFormat::Uint16, &[2, 4])?);
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, &vertices).indices(&indices, IndexFormat::Uint16).draw_indexed_instanced(0..2, base, 0..1);
    };
    let expected: Vec<u32> = (0..8).map(|v| if [2, 4].contains(&(v - base)) { 10 + v as u32 } else { 0 }).collect();
    same(numbers(cx, &[], &draws).await?, expected)
}

async fn a_first_vertex_counts_in_the_index_and_the_buffer(cx: &Cx) -> Outcome {
    let vertices = tens(cx)?;
    same(numbers(cx, &[], &|pass| _ = pass.vertices(0, &vertices).draw(5..8)).await?, [0, 0, 0, 0, 0, 15, 16, 17])
}

async fn a_first_instance_counts_in_the_index_and_the_buffer(cx: &Cx) -> Outcome {
    let desc = plot(cx, "@location(0) a: u32, @location(1) b: u32", "n", "vec4(a, b, v, n)")?
        .vertex_buffer(VertexBufferDesc::per_vertex().attribute("a"))
        .vertex_buffer(VertexBufferDesc::per_instance().attribute("b"));
    let (buffer, indices) = (tens(cx)?, index_buffer(cx, IndexFormat::Uint16, &[4])?);
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, &buffer).vertices(1, &buffer).draw_instanced(3..4, 1..3);
        pass.indices(&indices, IndexFormat::Uint16).draw_indexed_instanced(0..1, 0, 6..8).draw(5..6);
    };
    let vertex = [Some(5), Some(3), Some(3), None, None, None, Some(4), Some(4)];
    let expected: Vec<_> = (0..).zip(vertex).map(|(n, v)| v.map_or([0; 4], |v| [10 + v, 10 + n, v, n])).collect();
    same(plotted(cx, &desc, &draws).await?, expected)
}

async fn vertex_and_instance_numbers_may_be_huge(cx: &Cx) -> Outcome {
    let (desc, last) = (plot(cx, "", "0", "vec4(v, n, 0, 0)")?, i32::MAX as u32 - 1);
    same(
        plotted(cx, &desc, &|pass| _ = pass.draw_instanced(last..last + 1, last..last + 1)).await?[0],
        [last, last, 0, 0],
    )
}

async fn a_stride_of_zero_repeats_the_first_element(cx: &Cx) -> Outcome {
    let (layout, one) = (VertexBufferDesc::per_vertex().attribute("a").stride(0), tens(cx)?);
    same(numbers(cx, &[layout], &|pass| _ = pass.vertices(0, one.slice(4..8)).draw(0..8)).await?, [11; 8])
}

async fn the_last_element_needs_no_padding(cx: &Cx) -> Outcome {
    let layout = VertexBufferDesc::per_vertex().attribute_as("a", VertexFormat::Uint8).stride(4);
    let buffer = cx.buffer_from(BufferUsage::VERTEX, &[1u8, 0, 0, 0, 2, 0, 0, 0, 3])?;
    same(numbers(cx, &[layout], &|pass| _ = pass.vertices(0, &buffer).draw(0..3)).await?, [1, 2, 3, 0, 0, 0, 0, 0])
}

async fn a_slice_moves_the_first_element(cx: &Cx) -> Outcome {
    let buffer = tens(cx)?;
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, buffer.slice(20..)).draw(0..2).vertices(0, buffer.slice(4..)).draw(2..4);
    };
    same(numbers(cx, &[], &draws).await?, [15, 16, 13, 14, 0, 0, 0, 0])
}

async fn a_slot_that_supplies_nothing_needs_no_buffer(cx: &Cx) -> Outcome {
    let unused = VertexBufferDesc::per_vertex().attribute_as("normal", VertexFormat::Float32x3);
    let layouts =
        [unused.clone(), VertexBufferDesc::per_vertex().attribute("a"), VertexBufferDesc::per_instance(), unused];
    let buffer = tens(cx)?;
    let draws = |pass: &mut RenderPass| {
        pass.vertices(1, &buffer).draw(0..2).vertices(0, buffer.slice(..4)).vertices(3, buffer.slice(32..)).draw(2..4);
    };
    same(numbers(cx, &layouts, &draws).await?, [10, 11, 12, 13, 0, 0, 0, 0])
}

async fn empty_draws_and_empty_slices_draw_nothing(cx: &Cx) -> Outcome {
    let (buffer, empty) = (tens(cx)?, cx.buffer(BufferUsage::VERTEX | BufferUsage::INDEX, 0)?);
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, &empty).indices(&empty, IndexFormat::Uint32).draw(0..0).draw_indexed(0..0);
        pass.vertices(0, buffer.slice(32..)).draw(0..0).vertices(0, &buffer).draw_instanced(0..8, 3..3).draw(7..8);
    };
    same(numbers(cx, &[], &draws).await?, [0, 0, 0, 0, 0, 0, 0, 17])
}

async fn attributes_may_overlap_and_come_in_any_order(cx: &Cx) -> Outcome {
    let layout = VertexBufferDesc::per_vertex().attribute_at("b", VertexFormat::Uint32x2, 4).attribute_at(
        "a",
        VertexFormat::Uint32x4,
        0,
    );
    let desc = plot(cx, "@location(5) a: vec2u, @location(2) b: vec2u", "v", "vec4(a, b)")?.vertex_buffer(layout);
    let buffer = tens(cx)?;
    let points = plotted(cx, &desc, &|pass| _ = pass.vertices(0, &buffer).draw(0..2)).await?;
    same_items(&points[..2], &[[10, 11, 11, 12], [14, 15, 15, 16]])
}

async fn indices_past_the_vertex_buffer_read_nothing_outside_it(cx: &Cx) -> Outcome {
    let secret = || cx.buffer_from(BufferUsage::VERTEX, &[0x5ec2e7_u32; 4096]);
    let (_before, vertices, _after) = (secret()?, tens(cx)?, secret()?);
    let indices = index_buffer(cx, IndexFormat::Uint32, &[0, 9, 66, 1027, 4100, 0x00ff_fffd])?;
    let draws = |pass: &mut RenderPass| {
        pass.vertices(0, &vertices).indices(&indices, IndexFormat::Uint32).draw_indexed(0..6);
        pass.draw_indexed_instanced(0..1, -66, 0..1).draw_indexed_instanced(0..1, i32::MAX, 0..1);
    };
    let read = numbers(cx, &[], &draws).await?;
    same(read[0], 10)?;
    holds(read.iter().all(|a| *a == 0 || (10..18).contains(a)), format_args!("{read:?} are 0 or in the buffer"))
}
