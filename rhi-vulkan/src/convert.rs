//! The core's plain values in Vulkan's terms.
//!
//! A function returns `None` for a variant that a newer core has added to a non-exhaustive type.

use ash::vk::{self, Handle};
use rhi_core::backend::{Barrier, Raw, Work};
use rhi_core::{
    Aspect, BindingType, BlendFactor, BlendOp, BufferUsage, Compare, Format, Stages, StencilOp, TextureUsage, Topology,
};

/// The native object behind a handle.
#[inline(always)]
pub fn native<H: Handle, K>(raw: Raw<K>) -> H {
    H::from_raw(raw.word())
}

/// The union of the flags whose condition holds.
fn flags<F: Default + std::ops::BitOr<Output = F>, const N: usize>(rows: [(bool, F); N]) -> F {
    rows.into_iter().filter(|(on, _)| *on).fold(F::default(), |all, (_, flag)| all | flag)
}

pub fn buffer_usage(usage: BufferUsage) -> vk::BufferUsageFlags {
    flags([
        (usage.contains(BufferUsage::VERTEX), vk::BufferUsageFlags::VERTEX_BUFFER),
        (usage.contains(BufferUsage::INDEX), vk::BufferUsageFlags::INDEX_BUFFER),
        (usage.contains(BufferUsage::UNIFORM), vk::BufferUsageFlags::UNIFORM_BUFFER),
        (usage.contains(BufferUsage::STORAGE), vk::BufferUsageFlags::STORAGE_BUFFER),
        (usage.contains(BufferUsage::INDIRECT), vk::BufferUsageFlags::INDIRECT_BUFFER),
    ])
}

pub fn texture_usage(usage: TextureUsage, format: Format) -> vk::ImageUsageFlags {
    let render = usage.contains(TextureUsage::RENDER);
    flags([
        (usage.contains(TextureUsage::SAMPLED), vk::ImageUsageFlags::SAMPLED),
        (usage.contains(TextureUsage::STORAGE), vk::ImageUsageFlags::STORAGE),
        (render && format.is_color(), vk::ImageUsageFlags::COLOR_ATTACHMENT),
        (render && !format.is_color(), vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT),
    ])
}

pub fn aspects(format: Format, aspect: Aspect) -> vk::ImageAspectFlags {
    flags([
        (format.is_color(), vk::ImageAspectFlags::COLOR),
        (format.has_depth() && aspect != Aspect::Stencil, vk::ImageAspectFlags::DEPTH),
        (format.has_stencil() && aspect != Aspect::Depth, vk::ImageAspectFlags::STENCIL),
    ])
}

pub fn stages(stages: Stages) -> vk::ShaderStageFlags {
    flags([
        (stages.contains(Stages::VERTEX), vk::ShaderStageFlags::VERTEX),
        (stages.contains(Stages::FRAGMENT), vk::ShaderStageFlags::FRAGMENT),
        (stages.contains(Stages::COMPUTE), vk::ShaderStageFlags::COMPUTE),
    ])
}

pub fn barrier(barrier: Barrier) -> vk::MemoryBarrier2<'static> {
    use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
    let [transfer, compute, render] =
        [Work::TRANSFER, Work::COMPUTE, Work::RENDER].map(|work| barrier.after.contains(work));
    vk::MemoryBarrier2::default()
        .src_stage_mask(flags([
            (transfer, Stage::ALL_TRANSFER),
            (compute, Stage::DRAW_INDIRECT | Stage::COMPUTE_SHADER),
            (render, Stage::ALL_GRAPHICS),
        ]))
        .src_access_mask(flags([
            (transfer, Access::TRANSFER_WRITE),
            (compute || render, Access::SHADER_WRITE),
            (render, Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE),
        ]))
        .dst_stage_mask(Stage::ALL_COMMANDS | flags([(barrier.host_reads, Stage::HOST)]))
        .dst_access_mask(flags([
            (true, Access::INDEX_READ | Access::VERTEX_ATTRIBUTE_READ | Access::UNIFORM_READ),
            (true, Access::SHADER_READ | Access::SHADER_WRITE | Access::TRANSFER_READ | Access::TRANSFER_WRITE),
            (true, Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE),
            (true, Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE),
            (barrier.indirect_reads, Access::INDIRECT_COMMAND_READ),
            (barrier.host_reads, Access::HOST_READ),
        ]))
}

pub fn descriptor_type(ty: BindingType) -> Option<vk::DescriptorType> {
    Some(match ty {
        BindingType::Uniform { dynamic: false } => vk::DescriptorType::UNIFORM_BUFFER,
        BindingType::Uniform { dynamic: true } => vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC,
        BindingType::Storage { dynamic: false, .. } => vk::DescriptorType::STORAGE_BUFFER,
        BindingType::Storage { dynamic: true, .. } => vk::DescriptorType::STORAGE_BUFFER_DYNAMIC,
        BindingType::Texture { .. } | BindingType::MultisampledTexture { .. } => vk::DescriptorType::SAMPLED_IMAGE,
        BindingType::StorageTexture { .. } => vk::DescriptorType::STORAGE_IMAGE,
        BindingType::Sampler(_) => vk::DescriptorType::SAMPLER,
        _ => return None,
    })
}

pub fn compare(compare: Compare) -> vk::CompareOp {
    match compare {
        Compare::Never => vk::CompareOp::NEVER,
        Compare::Less => vk::CompareOp::LESS,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Always => vk::CompareOp::ALWAYS,
    }
}

pub fn stencil_op(op: StencilOp) -> vk::StencilOp {
    match op {
        StencilOp::Keep => vk::StencilOp::KEEP,
        StencilOp::Zero => vk::StencilOp::ZERO,
        StencilOp::Replace => vk::StencilOp::REPLACE,
        StencilOp::Invert => vk::StencilOp::INVERT,
        StencilOp::IncrementClamp => vk::StencilOp::INCREMENT_AND_CLAMP,
        StencilOp::DecrementClamp => vk::StencilOp::DECREMENT_AND_CLAMP,
        StencilOp::IncrementWrap => vk::StencilOp::INCREMENT_AND_WRAP,
        StencilOp::DecrementWrap => vk::StencilOp::DECREMENT_AND_WRAP,
    }
}

/// The topology, and whether the largest index restarts it.
pub fn topology(topology: Topology) -> Option<(vk::PrimitiveTopology, bool)> {
    Some(match topology {
        Topology::Points => (vk::PrimitiveTopology::POINT_LIST, false),
        Topology::Lines => (vk::PrimitiveTopology::LINE_LIST, false),
        Topology::LineStrip(indices) => (vk::PrimitiveTopology::LINE_STRIP, indices.is_some()),
        Topology::Triangles => (vk::PrimitiveTopology::TRIANGLE_LIST, false),
        Topology::TriangleStrip(indices) => (vk::PrimitiveTopology::TRIANGLE_STRIP, indices.is_some()),
        _ => return None,
    })
}

/// The operation, with its source and destination factors.
pub fn blend(op: BlendOp) -> Option<(vk::BlendOp, vk::BlendFactor, vk::BlendFactor)> {
    let [src, dst] = op.factors().map(blend_factor);
    let op = match op {
        BlendOp::Add(..) => vk::BlendOp::ADD,
        BlendOp::Subtract(..) => vk::BlendOp::SUBTRACT,
        BlendOp::ReverseSubtract(..) => vk::BlendOp::REVERSE_SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
    };
    Some((op, src?, dst?))
}

fn blend_factor(factor: BlendFactor) -> Option<vk::BlendFactor> {
    Some(match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::Src => vk::BlendFactor::SRC_COLOR,
        BlendFactor::OneMinusSrc => vk::BlendFactor::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => vk::BlendFactor::DST_COLOR,
        BlendFactor::OneMinusDst => vk::BlendFactor::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => vk::BlendFactor::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => vk::BlendFactor::ONE_MINUS_DST_ALPHA,
        BlendFactor::SrcAlphaSaturated => vk::BlendFactor::SRC_ALPHA_SATURATE,
        BlendFactor::Constant => vk::BlendFactor::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::Src1 => vk::BlendFactor::SRC1_COLOR,
        BlendFactor::OneMinusSrc1 => vk::BlendFactor::ONE_MINUS_SRC1_COLOR,
        BlendFactor::Src1Alpha => vk::BlendFactor::SRC1_ALPHA,
        BlendFactor::OneMinusSrc1Alpha => vk::BlendFactor::ONE_MINUS_SRC1_ALPHA,
        _ => return None,
    })
}
