//! The backend through its raw traits, under the validation layer. Any message fails its test.

#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::undocumented_unsafe_blocks,
    reason = "each test plays the core's part, and the validation layer checks that it keeps the contract"
)]

mod allocations;
mod rig;

use std::collections::HashSet;

use rhi_vulkan::backend::*;
use rhi_vulkan::*;
use rig::{AFTER_TRANSFERS, PITCH, Rig, Wgsl, corner};

const STORAGE: BindingType = BindingType::Storage { writable: true, dynamic: false };
const INCREMENT: &str = "@group(0) @binding(0) var<storage, read_write> n: u32;
    @compute @workgroup_size(1) fn main() { n += 1; }";

fn cleared<T>(value: T) -> Ops<T> {
    Ops { clear: Some(value), store: true }
}

unsafe fn clear_pass(rig: &mut Rig, view: RawView, format: Format, value: [f64; 4]) {
    let colors = [Some(ColorInfo { view, format, ops: cleared(value), resolve: None })];
    let pass = PassInfo::render("clear", AttachmentsInfo { size: [4, 4], colors: &colors, depth_stencil: None });
    rig.list.begin_pass(&PassInfo { may_step_back: true, ..pass });
    rig.list.end_pass();
}

unsafe fn dispatch(rig: &mut Rig, pipeline: RawPipeline, group: RawGroup) {
    rig.list.begin_pass(&PassInfo::compute(""));
    rig.list.set_pipeline(pipeline);
    rig.list.set_group(0, group, &[]);
    rig.list.dispatch([1; 3]);
    rig.list.end_pass();
}

#[test]
fn an_adapter_is_chosen_by_part_of_its_name() {
    let listed = adapters().unwrap().remove(0);
    let opened = backend(&Options::default().adapter(listed.name[1..].to_uppercase())).unwrap();
    assert_eq!(opened.properties().adapter.name, listed.name);
    let refused = backend(&Options::default().adapter("no such GPU")).err().unwrap();
    assert_eq!(refused.rule(), Rule::NoAdapter);
}

#[test]
fn a_dropped_barrier_yields_a_message_within_and_across_command_buffers() {
    for (barrier, split) in [(true, false), (true, true), (false, false), (false, true)] {
        let mut rig = Rig::new();
        unsafe {
            let (_, view) = rig.target(Format::Rgba8Unorm, 1);
            let buffer = rig.buffer(4, BufferUsage::STORAGE, Memory::Device);
            let layout = rig.layout(Stages::COMPUTE, STORAGE);
            let (pipeline, group) = (rig.compute(INCREMENT, &[layout], 0), rig.group(layout, buffer, 4));
            rig.list.barrier(AFTER_TRANSFERS);
            rig.list.clear_buffer(buffer, 0..4);
            if split {
                clear_pass(&mut rig, view, Format::Rgba8Unorm, [0.0; 4]);
            }
            if barrier {
                rig.list.barrier(AFTER_TRANSFERS);
            }
            dispatch(&mut rig, pipeline, group);
            rig.run();
        }
        let messages = rig.gpu.take_messages();
        assert_eq!(messages.is_empty(), barrier, "split: {split}, {messages:#?}");
        assert!(messages.iter().all(|message| message.starts_with("SYNC-HAZARD")), "{messages:#?}");
    }
}

#[test]
fn work_added_before_each_of_200_passes_runs_in_order() {
    let mut rig = Rig::new();
    unsafe {
        let (texture, view) = rig.target(Format::R32Sint, 1);
        let buffer = rig.buffer(4, BufferUsage::STORAGE, Memory::Device);
        let layout = rig.layout(Stages::COMPUTE, STORAGE);
        let (pipeline, group) = (rig.compute(INCREMENT, &[layout], 0), rig.group(layout, buffer, 4));
        for _frame in 0..2 {
            rig.list.update_buffer(buffer, 0, &7_u32.to_le_bytes());
            rig.list.push_debug_group("frame");
            for pass in 1..=200 {
                clear_pass(&mut rig, view, Format::R32Sint, [f64::from(-pass); 4]);
                rig.list.seek(Position::BeforePass);
                rig.list.barrier(Barrier::after(Work::all()));
                dispatch(&mut rig, pipeline, group);
                rig.list.seek(Position::End);
            }
            rig.list.pop_debug_group();
            assert_eq!(rig.read_words(buffer, 1), [207]);
            assert_eq!(
                rig.read_box(corner(texture, 0, Aspect::All), Format::R32Sint, [1; 3]),
                (-200_i32).to_le_bytes()
            );
        }
    }
}

#[test]
fn a_list_is_usable_after_a_reset_inside_a_pass() {
    let mut rig = Rig::new();
    unsafe {
        let (_, view) = rig.target(Format::R8Unorm, 1);
        let colors = [Some(ColorInfo { view, format: Format::R8Unorm, ops: cleared([1.0; 4]), resolve: None })];
        rig.list.begin_pass(&PassInfo::render(
            "left open",
            AttachmentsInfo { size: [4, 4], colors: &colors, depth_stencil: None },
        ));
        rig.list.reset();
        rig.list.begin("").unwrap();
        let buffer = rig.filled(&[1; 8192], BufferUsage::empty(), Memory::Upload);
        let copy = rig.buffer(8192, BufferUsage::empty(), Memory::Device);
        rig.list.copy(&CopyInfo::Buffer { src: buffer, src_offset: 0, dst: copy, dst_offset: 0, size: 8192 });
        rig.list.barrier(AFTER_TRANSFERS);
        rig.list.clear_buffer(copy, 4..8188);
        assert_eq!(rig.read_words(copy, 2048), [&[0x0101_0101][..], &[0; 2046], &[0x0101_0101]].concat());
    }
}

#[test]
fn a_triangle_keeps_webgpu_s_orientation_depth_and_stencil() {
    let vertex = Wgsl::new(
        "@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            var corners = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1));
            return vec4f(corners[i], 0.25, 1);
        }",
    );
    let fragment = Wgsl::new(
        "@group(1) @binding(0) var<uniform> tint: vec4f; @fragment fn main() -> @location(1) vec4f { return tint; }",
    );
    let (color, tested) = (Format::R8Unorm, Format::Depth32FloatStencil8);
    for samples in [1, 4] {
        let mut rig = Rig::new();
        unsafe {
            let [(single, resolve), (_, drawn)] = [1, samples].map(|samples| rig.target(color, samples));
            let (depths, depth_view) = rig.target(tested, samples);
            let tints = [[0; 256].to_vec(), 0.2_f32.to_le_bytes().repeat(4)].concat();
            let tints = rig.filled(&tints, BufferUsage::UNIFORM, Memory::Stream);
            let empty = rig.keep(rig.gpu.create_layout(&LayoutInfo { entries: &[], sizes: &[] }));
            let layout = rig.layout(Stages::FRAGMENT, BindingType::Uniform { dynamic: true });
            let group = rig.group(layout, tints, 16);
            let (mut primitive, mut multisample) = (Primitive::default(), Multisample::default());
            (primitive.cull, multisample.samples) = (Cull::Back, samples);
            let replace = StencilFace::new(Compare::Always, StencilOp::Replace);
            let pipeline = rig.keep(rig.gpu.create_pipeline(PipelineInfo::Render(&RenderPipelineInfo {
                label: "triangle",
                interface: InterfaceInfo { groups: &[empty, layout], immediate_size: 0 },
                vertex: vertex.stage(),
                fragment: Some(fragment.stage()),
                vertex_layouts: &[],
                primitive,
                colors: &[None, Some(ColorTarget::new(color).blend(Blend::ADD))],
                depth_stencil: Some(DepthStencil::new(tested).stencil(replace, StencilFace::IGNORE)),
                multisample,
            })));

            let (view, resolve) = if samples == 1 { (resolve, None) } else { (drawn, Some(resolve)) };
            let colors = [None, Some(ColorInfo { view, format: color, ops: cleared([0.4; 4]), resolve })];
            let (depth, stencil) = (Some(cleared(1.0)), Some(cleared(3)));
            let depth_stencil = Some(DepthStencilInfo { view: depth_view, format: tested, depth, stencil });
            rig.list.barrier(AFTER_TRANSFERS);
            rig.list
                .begin_pass(&PassInfo::render("", AttachmentsInfo { size: [4, 4], colors: &colors, depth_stencil }));
            rig.list.set_pipeline(pipeline);
            rig.list.set_group(1, group, &[256]);
            rig.list.set_state(DynamicState::StencilReference(9));
            rig.list.draw(0..3, 0..1);
            rig.list.end_pass();

            // Pixel (0, 3) is covered and (3, 0) is not.
            let pixels = rig.read_box(corner(single, 0, Aspect::All), color, [4, 4, 1]);
            assert_eq!([pixels[12], pixels[3]], [153, 102]);
            if samples == 1 {
                let stencil = rig.read_box(corner(depths, 0, Aspect::Stencil), tested, [4, 4, 1]);
                assert_eq!([stencil[12], stencil[3]], [9, 3]);
                let depth = rig.read_box(corner(depths, 0, Aspect::Depth), tested, [4, 4, 1]);
                assert_eq!([depth.as_chunks().0[12], depth.as_chunks().0[3]].map(f32::from_le_bytes), [0.25, 1.0]);
            }
        }
    }
}

#[test]
fn every_format_has_webgpu_s_capabilities_and_starts_as_zero() {
    let mut rig = Rig::new();
    let features = rig.gpu.properties().features;
    for &format in Format::ALL.iter().filter(|format| features.contains(format.required_features())) {
        let caps = rig.gpu.properties().format_caps(format);
        assert!(caps.contains(format.guaranteed_caps()), "{format:?} has only {caps:?}");
        let mut usage = TextureUsage::SAMPLED;
        usage.set(TextureUsage::RENDER, caps.contains(FormatCaps::RENDER));
        usage.set(TextureUsage::STORAGE, caps.contains(FormatCaps::STORAGE));
        let [width, height] = format.block_size().map(|side| side * 5);
        let mut shape = TextureShape::new(format, Dimension::D2, [width, height, 6]);
        shape.mip_count = 3;
        unsafe {
            // Memory that has just been freed is the first to be used again.
            let info = BufferInfo { label: "", size: 4096, usage: BufferUsage::empty(), memory: Memory::Device };
            let dirt = rig.gpu.create_buffer(&info).unwrap();
            rig.list.update_buffer(dirt, 0, &[0xAB; 4096]);
            rig.run();
            rig.gpu.destroy(dirt.into());

            let texture = rig.texture(shape, usage);
            if caps.contains(FormatCaps::MULTISAMPLE) {
                rig.target(format, 4);
            }
            let aspect = if format.has_depth() && format.has_stencil() { Aspect::Stencil } else { Aspect::All };
            for mip in (0..3).filter(|_| !format.is_compressed() && format.copy_bytes(aspect).is_some()) {
                let bytes = rig.read_box(corner(texture, mip, aspect), format, shape.mip_size(mip));
                assert!(bytes.iter().all(|&byte| byte == 0), "{format:?} level {mip}");
            }
            rig.list.barrier(AFTER_TRANSFERS);
        }
    }
}

#[test]
fn copies_keep_texels_across_dimensions_levels_and_layers() {
    use Dimension::{D1, D2, D3};
    // Each source box is at level 1, except in 1D.
    let cases = [
        (Format::Rgba8Unorm, (D3, [8, 4, 4]), (D2, [4, 2, 2])),
        (Format::Rgba8Unorm, (D2, [8, 4, 2]), (D3, [4, 2, 2])),
        (Format::Rgba8Unorm, (D1, [4, 1, 1]), (D1, [9, 1, 1])),
        (Format::Bc1RgbaUnorm, (D2, [16, 16, 2]), (D2, [8, 8, 2])),
    ];
    let mut rig = Rig::new();
    for (format, from, to) in cases {
        if rig.gpu.properties().format_caps(format).is_empty() {
            eprintln!("skipped: this adapter lacks {:?}", format.required_features());
            continue;
        }
        let mut shape = TextureShape::new(format, from.0, from.1);
        shape.mip_count = shape.full_mip_count().min(2);
        let (mip, size) = (shape.mip_count - 1, shape.mip_size(shape.mip_count - 1));
        let image_rows = size[1].div_ceil(format.block_size()[1]);
        // Every box is 16 bytes wide.
        let rows: Vec<u8> = (1..=16 * image_rows * size[2]).map(|byte| byte as u8).collect();
        let padded: Vec<u8> = rows.chunks(16).flat_map(|row| [row, &[0; PITCH as usize - 16]].concat()).collect();
        unsafe {
            let buffer = rig.filled(&padded, BufferUsage::empty(), Memory::Upload);
            let src = corner(rig.texture(shape, TextureUsage::SAMPLED), mip, Aspect::All);
            let dst = corner(rig.texture(TextureShape::new(format, to.0, to.1), TextureUsage::SAMPLED), 0, Aspect::All);
            rig.list.copy(&CopyInfo::BufferToTexture {
                src: BufferRows { buffer, offset: 0, row_pitch: PITCH, image_rows },
                dst: src,
                size,
            });
            rig.list.barrier(AFTER_TRANSFERS);
            rig.list.copy(&CopyInfo::Texture { src, dst, size });
            assert_eq!(rig.read_box(dst, format, size), rows, "{from:?} to {to:?}");
        }
    }
}

#[test]
fn shaders_start_with_zeroed_workgroup_memory_and_stay_inside_their_bindings() {
    let source = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        struct Far { index: u32 } var<immediate> far: Far;
        var<workgroup> scratch: array<u32, 64>;
        @compute @workgroup_size(1) fn main() {
            words[far.index] = 1;
            words[0] += scratch[far.index] + 5;
            scratch[far.index] = 100;
        }";
    let mut rig = Rig::new();
    unsafe {
        let buffer = rig.buffer(1024, BufferUsage::STORAGE, Memory::Device);
        let layout = rig.layout(Stages::COMPUTE, STORAGE);
        let (pipeline, group) = (rig.compute(source, &[layout], 4), rig.group(layout, buffer, 16));
        rig.list.clear_buffer(buffer, 0..1024);
        rig.list.begin_pass(&PassInfo::compute("twice"));
        rig.list.set_pipeline(pipeline);
        rig.list.set_group(0, group, &[]);
        rig.list.set_immediates(&200_u32.to_le_bytes());
        for _ in 0..2 {
            rig.list.barrier(Barrier::after(Work::TRANSFER | Work::COMPUTE));
            rig.list.dispatch([1; 3]);
        }
        rig.list.end_pass();
        let words = rig.read_words(buffer, 256);
        assert_eq!((words[0], &words[4..]), (10, &[0; 252][..]));
    }
}

#[test]
fn churning_groups_reuse_their_sets() {
    let mut rig = Rig::new();
    unsafe {
        let buffer = rig.buffer(4, BufferUsage::STORAGE, Memory::Device);
        let layout = rig.layout(Stages::COMPUTE, STORAGE);
        let bound = [Bound::Buffer { buffer, offset: 0, size: 4 }];
        let mut sets = HashSet::new();
        for _ in 0..3 {
            let groups: Vec<_> = (0..3000).map(|_| rig.gpu.create_group("", layout, &bound).unwrap()).collect();
            sets.extend(groups.iter().map(|group| group.word()));
            assert_eq!(sets.len(), 3000);
            groups.into_iter().for_each(|group| rig.gpu.destroy(group.into()));
        }
    }
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut rig = Rig::new();
    unsafe {
        let (_, view) = rig.target(Format::Rgba8Unorm, 1);
        let buffer = rig.buffer(4, BufferUsage::STORAGE, Memory::Device);
        let layout = rig.layout(Stages::COMPUTE, STORAGE);
        let pipeline = rig.compute(INCREMENT, &[layout], 0);
        let [first, second] = [(); 2].map(|()| {
            allocations::count(|| {
                let group = rig.gpu.create_group("", layout, &[Bound::Buffer { buffer, offset: 0, size: 4 }]).unwrap();
                for _ in 0..20 {
                    rig.list.barrier(Barrier::after(Work::all()));
                    clear_pass(&mut rig, view, Format::Rgba8Unorm, [0.0; 4]);
                    dispatch(&mut rig, pipeline, group);
                }
                rig.run();
                rig.gpu.destroy(group.into());
            })
        });
        assert_eq!((first > 0, second), (true, 0));
    }
}

#[test]
fn a_texture_too_large_for_memory_is_refused() {
    let rig = Rig::new();
    let limits = rig.gpu.properties().limits;
    let size = [limits.max_texture_size_2d, limits.max_texture_size_2d, limits.max_texture_layers];
    let (shape, usage) = (TextureShape::new(Format::Rgba32Float, Dimension::D2, size), TextureUsage::SAMPLED);
    let info = TextureInfo { label: "huge", shape, usage, view_dimension: ViewDimension::D2Array, twin_views: false };
    assert_eq!(unsafe { rig.gpu.create_texture(&info) }.unwrap_err().rule(), Rule::OutOfMemory);
}
