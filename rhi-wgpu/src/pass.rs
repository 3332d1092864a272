//! Beginning passes, with their attachments and queries.

use rhi_core::backend::{AttachmentsInfo, Ops, PassInfo, PassQueries};
use smallvec::SmallVec;

use crate::convert;
use crate::texture::View;

/// # Safety
/// As [`Commands::begin_pass`](rhi_core::backend::Commands::begin_pass).
pub(crate) unsafe fn begin_render(
    encoder: &mut wgpu::CommandEncoder,
    pass: &PassInfo,
    info: &AttachmentsInfo,
) -> wgpu::RenderPass<'static> {
    // SAFETY: the core's handles are this backend's, and alive.
    let view = |handle| unsafe { View::of(handle) };
    let colors: SmallVec<[_; 8]> = (info.colors.iter())
        .map(|color| {
            color.map(|color| wgpu::RenderPassColorAttachment {
                view: &view(color.view).raw,
                depth_slice: view(color.view).slice,
                resolve_target: color.resolve.map(|resolve| &view(resolve).raw),
                // Chromium discards a whole volume for one slice. The core zeroes what is discarded anyway.
                ops: operations(
                    Ops { store: color.ops.store || view(color.view).slice.is_some(), ..color.ops },
                    convert::color,
                ),
            })
        })
        .collect();
    let PassQueries { occlusion, timestamps } = pass.queries;
    // To discard one aspect beside a read-only one, wgpu begins a pass of its own in the wrong
    // layout. The core zeroes what is discarded, so storing it first does no harm.
    let mut depth_stencil = info.depth_stencil;
    if let Some(target) = &mut depth_stencil
        && target.format.has_depth()
        && target.format.has_stencil()
        && let (Some(Ops { store, .. }), None) | (None, Some(Ops { store, .. })) =
            (&mut target.depth, &mut target.stencil)
    {
        *store = true;
    }
    let desc = wgpu::RenderPassDescriptor {
        label: convert::label(pass.label),
        color_attachments: &colors,
        depth_stencil_attachment: depth_stencil.map(|target| wgpu::RenderPassDepthStencilAttachment {
            view: &view(target.view).raw,
            depth_ops: target.depth.map(|ops| operations(ops, f32::from)),
            stencil_ops: target.stencil.map(|ops| operations(ops, u32::from)),
        }),
        // SAFETY: the handle is alive, and holds wgpu's set of queries.
        occlusion_query_set: occlusion.map(|queries| unsafe { queries.data() }),
        timestamp_writes: timestamps.map(|(queries, first)| wgpu::RenderPassTimestampWrites {
            // SAFETY: as above.
            query_set: unsafe { queries.data() },
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }),
        ..Default::default()
    };
    #[cfg(target_family = "wasm")]
    if let Some(queries) = desc.occlusion_query_set {
        crate::web_occlusion::announce(encoder, queries);
    }
    let mut pass = encoder.begin_render_pass(&desc).forget_lifetime();
    // wgpu has no default for it, and refuses a draw that needs one.
    pass.set_blend_constant(wgpu::Color::TRANSPARENT);
    pass
}

/// # Safety
/// As [`Commands::begin_pass`](rhi_core::backend::Commands::begin_pass).
pub(crate) unsafe fn begin_compute(
    encoder: &mut wgpu::CommandEncoder,
    label: &str,
    queries: PassQueries,
) -> wgpu::ComputePass<'static> {
    let timestamp_writes = queries.timestamps.map(|(queries, first)| wgpu::ComputePassTimestampWrites {
        // SAFETY: the handle is alive, and holds wgpu's set of queries.
        query_set: unsafe { queries.data() },
        beginning_of_pass_write_index: Some(first),
        end_of_pass_write_index: Some(first + 1),
    });
    let desc = wgpu::ComputePassDescriptor { label: convert::label(label), timestamp_writes };
    encoder.begin_compute_pass(&desc).forget_lifetime()
}

fn operations<T, U>(ops: Ops<T>, value: impl FnOnce(T) -> U) -> wgpu::Operations<U> {
    wgpu::Operations {
        load: ops.clear.map_or(wgpu::LoadOp::Load, |clear| wgpu::LoadOp::Clear(value(clear))),
        store: if ops.store { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard },
    }
}
