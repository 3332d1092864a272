//! Bundles. wgpu runs one of its own for far less than it takes to record the same draws.

use rhi_core::Result;
use rhi_core::backend::{BundleInfo, Command, IndexInfo};

use crate::buffer::Buffer;
use crate::convert;
use crate::device::Context;
use crate::pipeline::Pipeline;

/// Returns `None` for a multi-draw, which wgpu's bundles lack.
///
/// # Safety
/// As for [`Backend::create_bundle`](rhi_core::backend::Backend::create_bundle).
pub(crate) unsafe fn create(context: &Context, info: &BundleInfo) -> Result<Option<wgpu::RenderBundle>> {
    if info.tape.commands().any(|command| matches!(command, Command::DrawIndirect(draws) if draws.count > 1)) {
        return Ok(None);
    }
    let colors =
        info.colors.iter().map(|format| format.map(convert::format).transpose()).collect::<Result<Vec<_>>>()?;
    let depth_stencil = info.depth_stencil.map(convert::format).transpose()?;
    let desc = wgpu::RenderBundleEncoderDescriptor {
        label: convert::label(info.label),
        color_formats: &colors,
        depth_stencil: depth_stencil.map(|format| wgpu::RenderBundleDepthStencil {
            format,
            depth_read_only: !info.writes_depth,
            stencil_read_only: !info.writes_stencil,
        }),
        sample_count: info.samples,
        multiview: None,
    };
    context.faults.catch("bundle", info.label, || {
        let mut encoder = context.device.create_render_bundle_encoder(&desc);
        // SAFETY: the caller's promise.
        info.tape.commands().for_each(|command| unsafe { record(&mut encoder, command) });
        Some(encoder.finish(&wgpu::RenderBundleDescriptor { label: desc.label }))
    })
}

/// # Safety
/// The command's handles are this backend's, and alive.
unsafe fn record(encoder: &mut wgpu::RenderBundleEncoder, command: Command) {
    // SAFETY: the caller's promise.
    let buffer = |handle| &unsafe { Buffer::of(handle) }.raw;
    match command {
        // SAFETY: the caller's promise.
        Command::Pipeline(pipeline) => match unsafe { Pipeline::of(pipeline) } {
            Pipeline::Render(pipeline) => encoder.set_pipeline(pipeline),
            Pipeline::Compute(_) => unreachable!("the contract keeps compute pipelines out of bundles"),
        },
        Command::Group { index, group, offsets } => {
            // SAFETY: the handle is alive, and holds wgpu's group.
            encoder.set_bind_group(index, &*unsafe { crate::group::handle::borrow(group) }, offsets);
        }
        Command::Immediates(data) => encoder.set_immediates(0, data),
        Command::Vertices { slot, buffer: handle, offset, size } => {
            encoder.set_vertex_buffer(slot, buffer(handle).slice(offset..offset + size));
        }
        Command::Indices(&IndexInfo { buffer: handle, offset, size, format }) => {
            encoder.set_index_buffer(buffer(handle).slice(offset..offset + size), convert::index_format(format));
        }
        Command::Draw { vertices, instances } => encoder.draw(vertices, instances),
        Command::DrawIndexed { indices, base_vertex, instances } => {
            encoder.draw_indexed(indices, base_vertex, instances)
        }
        Command::DrawIndirect(draw) if draw.indexed => encoder.draw_indexed_indirect(buffer(draw.buffer), draw.offset),
        Command::DrawIndirect(draw) => encoder.draw_indirect(buffer(draw.buffer), draw.offset),
        Command::PushDebugGroup(label) => encoder.push_debug_group(label),
        Command::PopDebugGroup => encoder.pop_debug_group(),
        Command::State(_) | Command::Bundle(_) => {
            unreachable!("the contract keeps these out of bundles")
        }
    }
}
