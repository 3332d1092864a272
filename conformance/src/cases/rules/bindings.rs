//! Layouts, bind groups, and what one pass or dispatch may do with a resource at once.

use rhi_core::{
    BindingType, ComputePipeline, ComputePipelineDesc, GroupLayout, LayoutEntry, Resource, SampleType, SamplerDesc,
    SamplerType, Stages, StorageAccess, TextureUsage, ViewDesc, ViewDimension,
};

use super::*;

const UNIFORM: BindingType = BindingType::Uniform { dynamic: false };
const READ: BindingType = BindingType::Storage { writable: false, dynamic: false };
const WRITE: BindingType = BindingType::Storage { writable: true, dynamic: false };
const D2: ViewDimension = ViewDimension::D2;

fn sampled(dimension: ViewDimension, sample: SampleType) -> BindingType {
    BindingType::Texture { dimension, sample }
}

fn stored(dimension: ViewDimension, format: Format, access: StorageAccess) -> BindingType {
    BindingType::StorageTexture { dimension, format, access }
}

/// A layout for a compute stage, numbered from 0.
fn layout(cx: &Cx, types: &[BindingType]) -> Result<GroupLayout> {
    let entries: Vec<_> =
        (0..).zip(types).map(|(binding, ty)| LayoutEntry::new(binding, Stages::COMPUTE, *ty)).collect();
    cx.group_layout(&entries)
}

fn bind<'a>(cx: &Cx, ty: BindingType, resource: impl Into<Resource<'a>>) -> Result<()> {
    layout(cx, &[ty])?.group(0).bind(0, resource.into()).build().map(drop)
}

/// A kernel that runs `statement` on variables that are numbered from 0.
fn kernel(cx: &Cx, variables: &[&str], statement: &str) -> Result<ComputePipelineDesc> {
    let declare = |(binding, variable)| format!("@group(0) @binding({binding}) {variable};");
    let variables: String = variables.iter().enumerate().map(declare).collect();
    Ok(ComputePipelineDesc::new(
        &cx.shader(&format!("{variables} @compute @workgroup_size(1) fn main() {{ {statement}; }}"))?,
    ))
}

fn laid_out(cx: &Cx, layout: &GroupLayout) -> Result<ComputePipeline> {
    cx.compute_pipeline(&kernel(cx, &["var<storage, read_write> a: vec4u"], "a.x = 1")?.layout(0, layout))
}

fn dispatch(cx: &Cx, variables: [&str; 2], statement: &str, [a, b]: [Resource; 2]) -> Result<()> {
    let pipeline = cx.compute_pipeline(&kernel(cx, &variables, statement)?)?;
    let group = pipeline.group(0).bind("a", a).bind("b", b).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))
}

fn storage(cx: &Cx) -> Result<Texture> {
    cx.texture(&TextureDesc::new(Format::R32Float, 4, 4).usage(TextureUsage::SAMPLED | TextureUsage::STORAGE).mips())
}

const WRITTEN: &str = "var<storage, read_write> a: u32";
const TEXTURES: [&str; 2] = ["var a: texture_storage_2d<r32float, write>", "var b: texture_2d<f32>"];
const MOVE_TEXEL: &str = "textureStore(a, vec2(0), textureLoad(b, vec2(0), 0))";

pub fn rows(t: &mut Table) {
    t.refuses("a_layout_with_a_number_twice", Rule::DuplicateBinding, "two entries", |cx| {
        cx.group_layout(&[LayoutEntry::new(3, Stages::COMPUTE, READ); 2]).map(drop)
    });
    t.refuses("an_entry_for_no_stage", Rule::LayoutMismatch, "no stage", |cx| {
        cx.group_layout(&[LayoutEntry::new(0, Stages::empty(), READ)]).map(drop)
    });
    t.refuses("a_writable_entry_for_vertices", Rule::VertexStageWrites, "writable", |cx| {
        cx.group_layout(&[LayoutEntry::new(0, Stages::VERTEX, WRITE)]).map(drop)
    });
    t.refuses("a_storage_cube", Rule::BindingType, "Cube", |cx| {
        layout(cx, &[stored(ViewDimension::Cube, RGBA, StorageAccess::Write)]).map(drop)
    });
    t.refuses("a_depth_entry_in_3d", Rule::BindingType, "D3", |cx| {
        layout(cx, &[sampled(ViewDimension::D3, SampleType::Depth)]).map(drop)
    });
    t.refuses("read_write_storage_of_rgba8", Rule::FormatUnsupported, "READ_WRITE", |cx| {
        layout(cx, &[stored(D2, RGBA, StorageAccess::ReadWrite)]).map(drop)
    });
    t.refuses("reading_bgra_as_storage", Rule::FormatUnsupported, "reads Bgra8Unorm", |cx| {
        layout(cx, &[stored(D2, Format::Bgra8Unorm, StorageAccess::Read)]).map(drop)
    });
    t.refuses("a_layout_without_a_used_binding", Rule::LayoutMismatch, "no binding 0", |cx| {
        laid_out(cx, &layout(cx, &[])?).map(drop)
    });
    t.refuses("a_layout_of_another_type", Rule::LayoutMismatch, "Uniform", |cx| {
        laid_out(cx, &layout(cx, &[UNIFORM])?).map(drop)
    });
    t.refuses("a_layout_of_another_access", Rule::LayoutMismatch, "writable: false", |cx| {
        laid_out(cx, &layout(cx, &[READ])?).map(drop)
    });
    t.refuses("a_layout_for_another_stage", Rule::LayoutMismatch, "FRAGMENT", |cx| {
        laid_out(cx, &cx.group_layout(&[LayoutEntry::new(0, Stages::FRAGMENT, WRITE)])?).map(drop)
    });
    t.refuses("a_filtering_entry_for_an_unfilterable_one", Rule::Unfilterable, "NonFiltering", |cx| {
        let types = [sampled(D2, SampleType::UnfilterableFloat), BindingType::Sampler(SamplerType::Filtering)];
        let desc =
            kernel(cx, &["var t: texture_2d<f32>", "var s: sampler"], "_ = textureSampleLevel(t, s, vec2(0), 0)")?;
        cx.compute_pipeline(&desc.layout(0, &layout(cx, &types)?)).map(drop)
    });
    t.accepts("an_empty_layout_and_its_group", |cx| {
        let empty = layout(cx, &[])?;
        let (pipeline, group) =
            (cx.compute_pipeline(&kernel(cx, &[], "")?.layout(2, &empty))?, empty.group(2).build()?);
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))
    });

    t.refuses("a_binding_given_twice", Rule::DuplicateBinding, "twice", |cx| {
        let buffer = buffer(cx, 16)?;
        layout(cx, &[READ])?.group(0).bind(0, &buffer).bind(0, &buffer).build().map(drop)
    });
    t.refuses("a_number_that_the_layout_lacks", Rule::UnknownBinding, "[0]", |cx| {
        layout(cx, &[READ])?.group(0).bind(1, &buffer(cx, 16)?).build().map(drop)
    });
    t.refuses("a_group_past_the_last_index", Rule::LimitExceeded, "max_groups", |cx| {
        layout(cx, &[])?.group(u32::MAX).build().map(drop)
    });
    t.refuses("a_group_moved_past_the_last_index", Rule::LimitExceeded, "max_groups", |cx| {
        let group = layout(cx, &[])?.group(0).build()?.with_index(4);
        cx.compute(|pass| _ = pass.group(&group))
    });
    t.refuses("a_dynamic_texture", Rule::BindingType, "not a buffer", |cx| {
        layout(cx, &[sampled(D2, SampleType::Float)])?.group(0).bind_dynamic(0, &target(cx, RGBA)?).build().map(drop)
    });
    t.refuses("a_window_where_the_layout_has_no_offset", Rule::LayoutMismatch, "no offset", |cx| {
        layout(cx, &[READ])?.group(0).bind_dynamic(0, &buffer(cx, 16)?).build().map(drop)
    });
    t.refuses("a_window_on_storage_used_as_a_uniform", Rule::BindingType, "another alignment", |cx| {
        let moving = layout(cx, &[BindingType::Storage { writable: false, dynamic: true }])?;
        let buffer = cx.buffer(BufferUsage::UNIFORM | BufferUsage::STORAGE, 512)?;
        let group = moving.group(0).bind_dynamic(0, buffer.slice(..16)).build()?;
        let pipeline = cx.compute_pipeline(&kernel(cx, &["var<uniform> a: vec4u"], "let x = a.x")?)?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group_at(&group, &[256]).dispatch(1, 1, 1))
    });
    t.refuses("a_texel_offset_of_8", Rule::InvalidShader, "-8 to 7", |cx| {
        let sample = "_ = textureSampleLevel(a, b, vec2f(), 0, vec2(8, 0))";
        kernel(cx, &["var a: texture_2d<f32>", "var b: sampler"], sample).map(drop)
    });
    t.refuses("an_empty_binding", Rule::BindingSize, "but 0 of", |cx| bind(cx, READ, &buffer(cx, 0)?));
    t.refuses("a_binding_past_the_end", Rule::OutOfBounds, "0..20", |cx| bind(cx, READ, buffer(cx, 16)?.slice(..20)));
    t.refuses("storage_of_part_of_a_word", Rule::Misaligned, "6 bytes", |cx| {
        bind(cx, READ, buffer(cx, 16)?.slice(..6))
    });
    t.refuses("storage_at_an_odd_offset", Rule::Misaligned, "is 128", |cx| {
        bind(cx, READ, buffer(cx, 256)?.slice(128..))
    });
    t.refuses("storage_without_the_usage", Rule::MissingUsage, "STORAGE", |cx| {
        bind(cx, READ, &cx.buffer(BufferUsage::UNIFORM, 16)?)
    });
    t.refuses("a_layouts_group_too_small_for_the_pipeline", Rule::BindingSize, "16 bytes", |cx| {
        let layout = layout(cx, &[WRITE])?;
        let (pipeline, group) = (laid_out(cx, &layout)?, layout.group(0).bind(0, &buffer(cx, 12)?).build()?);
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))
    });
    t.refuses("a_plain_sampler_to_compare", Rule::BindingType, "plain sampler", |cx| {
        bind(cx, BindingType::Sampler(SamplerType::Comparison), &cx.sampler(&SamplerDesc::nearest())?)
    });
    t.refuses("a_comparison_sampler_to_filter", Rule::BindingType, "comparison sampler", |cx| {
        bind(
            cx,
            BindingType::Sampler(SamplerType::Filtering),
            &cx.sampler(&SamplerDesc::nearest().compare(rhi_core::Compare::Less))?,
        )
    });
    t.refuses("a_linear_sampler_where_none_filters", Rule::Unfilterable, "is linear", |cx| {
        bind(cx, BindingType::Sampler(SamplerType::NonFiltering), &cx.sampler(&SamplerDesc::linear())?)
    });
    t.refuses("depth_where_it_may_be_filtered", Rule::Unfilterable, "Depth32Float", |cx| {
        bind(cx, sampled(D2, SampleType::Float), &target(cx, DEPTH)?)
    });
    t.refuses("colour_as_depth", Rule::BindingType, "Rgba8Unorm", |cx| {
        bind(cx, sampled(D2, SampleType::Depth), &target(cx, RGBA)?)
    });
    t.refuses("unsigned_as_signed", Rule::BindingType, "R8Uint", |cx| {
        bind(cx, sampled(D2, SampleType::Sint), &target(cx, Format::R8Uint)?)
    });
    t.refuses("a_plane_as_a_cube", Rule::BindingType, "dimension", |cx| {
        bind(cx, sampled(ViewDimension::Cube, SampleType::Float), &target(cx, RGBA)?)
    });
    t.refuses("samples_as_a_plain_texture", Rule::BindingType, "4 samples", |cx| {
        bind(cx, sampled(D2, SampleType::Float), &samples(cx, RGBA)?)
    });
    t.refuses("a_plain_texture_as_samples", Rule::BindingType, "1 samples", |cx| {
        bind(cx, BindingType::MultisampledTexture { sample: SampleType::Float }, &target(cx, RGBA)?)
    });
    t.refuses("a_bound_view_of_two_aspects", Rule::InvalidView, "both depth and stencil", |cx| {
        bind(cx, sampled(D2, SampleType::Depth), &target(cx, BOTH)?.view(&ViewDesc::new())?)
    });
    t.refuses("sampling_without_the_usage", Rule::MissingUsage, "SAMPLED", |cx| {
        bind(
            cx,
            sampled(D2, SampleType::Float),
            &cx.texture(&TextureDesc::new(RGBA, 4, 4).usage(TextureUsage::RENDER).mips())?,
        )
    });
    t.refuses("a_storage_texture_without_the_usage", Rule::MissingUsage, "STORAGE", |cx| {
        bind(cx, stored(D2, RGBA, StorageAccess::Write), &target(cx, RGBA)?)
    });
    t.refuses("a_storage_texture_of_another_format", Rule::BindingType, "same format", |cx| {
        bind(cx, stored(D2, RGBA, StorageAccess::Write), &storage(cx)?)
    });
    t.refuses("a_storage_view_of_several_levels", Rule::InvalidView, "0..3", |cx| {
        bind(cx, stored(D2, Format::R32Float, StorageAccess::Write), &storage(cx)?.view(&ViewDesc::new())?)
    });
    t.accepts("a_uniform_of_an_odd_size", |cx| bind(cx, UNIFORM, &buffer(cx, 5)?));

    t.refuses("a_buffer_written_and_read_by_a_dispatch", Rule::UsageConflict, "and also read", |cx| {
        let buffer = buffer(cx, 512)?;
        dispatch(cx, [WRITTEN, "var<uniform> b: u32"], "a = b", [buffer.slice(..4).into(), buffer.slice(256..).into()])
    });
    t.refuses("two_writable_bindings_that_overlap", Rule::UsageConflict, "written as storage", |cx| {
        let buffer = buffer(cx, 512)?;
        dispatch(
            cx,
            [WRITTEN, "var<storage, read_write> b: u32"],
            "a = b",
            [(&buffer).into(), buffer.slice(256..).into()],
        )
    });
    t.refuses("a_level_written_and_read_by_a_dispatch", Rule::UsageConflict, "and also read", |cx| {
        dispatch(cx, TEXTURES, MOVE_TEXEL, [(&storage(cx)?).into(); 2])
    });
    t.accepts("a_dispatch_from_one_level_to_another", |cx| {
        let texture = storage(cx)?;
        dispatch(cx, TEXTURES, MOVE_TEXEL, [(&texture).into(), (&texture.view(&ViewDesc::new().mips(1..3))?).into()])
    });
    t.accepts("a_buffer_read_two_ways_by_a_dispatch", |cx| {
        dispatch(cx, ["var<storage> a: u32", "var<uniform> b: u32"], "_ = a + b", [(&buffer(cx, 4)?).into(); 2])
    });
    t.accepts("a_conflict_in_a_binding_that_is_not_used", |cx| {
        dispatch(cx, [WRITTEN, "var<uniform> b: u32"], "a = 1", [(&buffer(cx, 4)?).into(); 2])
    });
}
