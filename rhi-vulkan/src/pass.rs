//! The attachments and dynamic state of a render pass.

use ash::vk;
use rhi_core::NumberKind;
use rhi_core::backend::{AttachmentsInfo, ColorInfo, DynamicState, Ops, RawView};
use smallvec::SmallVec;

use crate::commands::List;
use crate::convert::native;

impl List {
    /// Begins rendering in the current command buffer, and gives all dynamic state its default.
    ///
    /// # Safety
    /// As [`Commands::begin_pass`](rhi_core::backend::Commands::begin_pass).
    pub unsafe fn begin_rendering(&mut self, info: &AttachmentsInfo) {
        let [width, height] = info.size;
        let colors: SmallVec<[_; 8]> =
            info.colors.iter().map(|slot| slot.as_ref().map(color).unwrap_or_default()).collect();
        let value = |depth, stencil| vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } };
        let depth = (info.depth_stencil.filter(|target| target.format.has_depth()))
            .map(|target| attachment(target.view, target.depth, |depth| value(depth, 0)));
        let stencil = (info.depth_stencil.filter(|target| target.format.has_stencil()))
            .map(|target| attachment(target.view, target.stencil, |stencil| value(0.0, stencil.into())));

        let mut rendering = vk::RenderingInfo::default()
            .render_area(vk::Extent2D { width, height }.into())
            .layer_count(1)
            .color_attachments(&colors);
        if let Some(depth) = &depth {
            rendering = rendering.depth_attachment(depth);
        }
        if let Some(stencil) = &stencil {
            rendering = rendering.stencil_attachment(stencil);
        }
        // SAFETY: the caller's promise.
        unsafe {
            (self.calls.begin_rendering)(self.current, &rendering);
            self.apply(DynamicState::Viewport { rect: [0.0, 0.0, width as f32, height as f32], depth: [0.0, 1.0] });
            self.apply(DynamicState::Scissor([0, 0, width, height]));
            self.apply(DynamicState::BlendConstant([0.0; 4]));
            self.apply(DynamicState::StencilReference(0));
        }
    }

    /// # Safety
    /// As [`Commands::set_state`](rhi_core::backend::Commands::set_state).
    #[inline]
    pub unsafe fn apply(&mut self, state: DynamicState) {
        let (device, commands) = (&self.gpu.raw, self.current);
        // SAFETY: the caller's promise.
        unsafe {
            match state {
                DynamicState::Viewport { rect: [x, top, width, height], depth: [min_depth, max_depth] } => {
                    // The one flip of Y: Vulkan's clip space has it pointing down.
                    let flipped = vk::Viewport { x, y: top + height, width, height: -height, min_depth, max_depth };
                    device.cmd_set_viewport(commands, 0, &[flipped]);
                }
                DynamicState::Scissor([x, y, width, height]) => {
                    let offset = vk::Offset2D { x: x.cast_signed(), y: y.cast_signed() };
                    device.cmd_set_scissor(
                        commands,
                        0,
                        &[vk::Rect2D { offset, extent: vk::Extent2D { width, height } }],
                    );
                }
                DynamicState::BlendConstant(color) => device.cmd_set_blend_constants(commands, &color),
                DynamicState::StencilReference(value) => {
                    device.cmd_set_stencil_reference(commands, vk::StencilFaceFlags::FRONT_AND_BACK, value.into());
                }
                DynamicState::OcclusionQuery(Some(index)) => self.queries.begin(&self.gpu, commands, index),
                DynamicState::OcclusionQuery(None) => self.queries.end(&self.gpu, commands),
            }
        }
    }
}

fn color(info: &ColorInfo) -> vk::RenderingAttachmentInfo<'static> {
    let attachment = attachment(info.view, Some(info.ops), |value| vk::ClearValue {
        color: match info.format.kind() {
            NumberKind::Float => vk::ClearColorValue { float32: value.map(|channel| channel as f32) },
            NumberKind::Uint => vk::ClearColorValue { uint32: value.map(|channel| channel as u32) },
            NumberKind::Sint => vk::ClearColorValue { int32: value.map(|channel| channel as i32) },
        },
    });
    match info.resolve {
        Some(view) => attachment
            .resolve_mode(vk::ResolveModeFlags::AVERAGE)
            .resolve_image_view(native(view))
            .resolve_image_layout(vk::ImageLayout::GENERAL),
        None => attachment,
    }
}

/// One aspect of an attachment, which is read-only without `ops`.
fn attachment<T>(
    view: RawView,
    ops: Option<Ops<T>>,
    value: impl FnOnce(T) -> vk::ClearValue,
) -> vk::RenderingAttachmentInfo<'static> {
    let (clear, store) = match ops {
        Some(Ops { clear, store: true }) => (clear, vk::AttachmentStoreOp::STORE),
        Some(Ops { clear, store: false }) => (clear, vk::AttachmentStoreOp::DONT_CARE),
        None => (None, vk::AttachmentStoreOp::NONE),
    };
    vk::RenderingAttachmentInfo::default()
        .image_view(native(view))
        .image_layout(vk::ImageLayout::GENERAL)
        .load_op(if clear.is_some() { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
        .store_op(store)
        .clear_value(clear.map(value).unwrap_or_default())
}
