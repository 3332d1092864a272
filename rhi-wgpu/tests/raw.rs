//! What this backend adds to wgpu, through the raw traits, on every API that the machine has.

#![cfg(not(target_family = "wasm"))]
#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::undocumented_unsafe_blocks,
    reason = "each test plays the core's part, and wgpu checks that it keeps the contract"
)]

use rhi_wgpu::backend::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rhi_wgpu::backend::*;
use rhi_wgpu::*;

const PITCH: u32 = 256;

struct Rig {
    list: Box<dyn Commands>,
    gpu: Box<dyn Backend>,
    objects: Vec<Object>,
    serial: u64,
    opengl: bool,
}

/// Runs `test` on each adapter, with a list begun. Any message left over fails it.
fn on_each_adapter(test: impl Fn(&mut Rig)) {
    let adapters = adapters().unwrap();
    Options::default().choose(&adapters).unwrap();
    for adapter in adapters {
        println!("on {adapter:?}");
        let gpu = backend(&Options::default().adapter(&adapter.name)).unwrap();
        assert_eq!(gpu.properties().adapter.name, adapter.name);
        let opengl = adapter.name.ends_with("(OpenGL)");
        let mut rig = Rig { list: gpu.create_commands().unwrap(), gpu, objects: Vec::new(), serial: 0, opengl };
        unsafe {
            rig.restart();
            test(&mut rig);
            rig.list.reset();
            rig.objects.drain(..).rev().for_each(|object| rig.gpu.destroy(object));
        }
        assert_eq!(rig.gpu.take_messages(), [""; 0]);
    }
}

impl Rig {
    fn keep<R: Copy + Into<Object>>(&mut self, raw: Result<R>) -> R {
        let raw = raw.unwrap();
        self.objects.push(raw.into());
        raw
    }

    unsafe fn buffer(&mut self, size: u64, usage: BufferUsage, memory: Memory) -> RawBuffer {
        self.keep(self.gpu.create_buffer(&BufferInfo { label: "", size, usage, memory }))
    }

    unsafe fn fill(&self, buffer: RawBuffer, bytes: &[u8]) -> HostUse {
        self.gpu.mapped(buffer).unwrap().as_ptr().copy_from(bytes.as_ptr(), bytes.len());
        HostUse { buffer, len: bytes.len() as u64 }
    }

    unsafe fn texture(&mut self, shape: TextureShape, usage: TextureUsage, view: ViewDimension) -> RawTexture {
        let twin_views = self.gpu.properties().features.contains(Features::TWIN_VIEWS);
        self.keep(self.gpu.create_texture(&TextureInfo { label: "", shape, usage, view_dimension: view, twin_views }))
    }

    unsafe fn layout(&mut self, stages: Stages, ty: BindingType) -> RawLayout {
        self.keep(self.gpu.create_layout(&LayoutInfo { entries: &[LayoutEntry::new(3, stages, ty)], sizes: &[0] }))
    }

    unsafe fn restart(&mut self) {
        self.list.reset();
        self.list.begin("test").unwrap();
    }

    /// Runs the list, and returns the bytes that `copy` adds a command to write.
    unsafe fn read(&mut self, host: &[HostUse], len: u64, copy: impl FnOnce(&mut dyn Commands, RawBuffer)) -> Vec<u8> {
        let buffer = self.buffer(len + 64, BufferUsage::empty(), Memory::Readback);
        copy(&mut *self.list, buffer);
        self.list.finish().unwrap();
        self.serial += 1;
        self.gpu.submit(self.serial, &mut [&mut *self.list], &[host, &[HostUse { buffer, len }]].concat()).unwrap();
        // Both ways of waiting get their turn.
        match self.serial % 2 {
            0 => while self.gpu.wait(0).unwrap() < self.serial {},
            _ => assert_eq!(self.gpu.wait(self.serial), Ok(self.serial)),
        }
        self.restart();
        std::slice::from_raw_parts(self.gpu.mapped(buffer).unwrap().as_ptr(), len as usize).to_vec()
    }

    /// Reads `rows` rows of `row` bytes from one layer or slice.
    unsafe fn read_rows(
        &mut self,
        host: &[HostUse],
        at: TexturePlace,
        size: [u32; 2],
        [row, rows]: [u32; 2],
    ) -> Vec<u8> {
        let bytes = self.read(host, (PITCH * rows).into(), |list, buffer| {
            let to = BufferRows { buffer, offset: 0, row_pitch: PITCH, image_rows: rows };
            list.copy(&CopyInfo::TextureToBuffer { src: at, dst: to, size: [size[0], size[1], 1] });
        });
        bytes.chunks(PITCH as usize).flat_map(|padded| &padded[..row as usize]).copied().collect()
    }
}

struct Wgsl(naga::Module, ModuleInfo);

impl Wgsl {
    fn new(source: &str) -> Self {
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
        Self(module, info)
    }

    fn stage(&self) -> StageInfo<'_> {
        StageInfo { entry: "main", module: &self.0, info: &self.1, wgsl: None, constants: &[] }
    }
}

fn place(texture: RawTexture, mip: u32, z: u32) -> TexturePlace {
    TexturePlace { texture, mip, origin: [0, 0, z], aspect: Aspect::All }
}

#[test]
fn a_copy_of_any_bytes_leaves_its_neighbours_alone() {
    on_each_adapter(|rig| unsafe {
        let upload = rig.buffer(32, BufferUsage::empty(), Memory::Upload);
        let target = rig.buffer(16, BufferUsage::INDEX, Memory::Device);
        let mut model = [0; 16];
        for (offset, size) in (0..5).flat_map(|offset| (1..12).map(move |size| (offset, size))) {
            let bytes: Vec<u8> = (0..32).map(|i| (i * 7 + offset * 31 + size) as u8).collect();
            let host = rig.fill(upload, &bytes);
            // The second copy overwrites a byte of the first.
            for (from, to, size) in [(offset + 4, offset, size), (offset + 20, offset, 1)] {
                rig.list.copy(&CopyInfo::Buffer {
                    src: upload,
                    src_offset: from as u64,
                    dst: target,
                    dst_offset: to as u64,
                    size: size as u64,
                });
                model[to..to + size].copy_from_slice(&bytes[from..from + size]);
            }
            let read = rig.read(&[host], 16, |list, to| {
                list.copy(&CopyInfo::Buffer { src: target, src_offset: 0, dst: to, dst_offset: 0, size: 16 })
            });
            assert_eq!(read, model, "{size} bytes at {offset}");
        }
    });
}

#[test]
fn a_stream_shows_each_submission_its_own_values() {
    let shader = Wgsl::new(
        "@group(0) @binding(3) var<uniform> step: vec4u;
        @group(2) @binding(3) var<storage, read_write> sum: u32;
        @compute @workgroup_size(1) fn main() { sum += step.x; }",
    );
    on_each_adapter(|rig| unsafe {
        let stream = rig.buffer(1024, BufferUsage::UNIFORM, Memory::Stream);
        let sum = rig.buffer(4, BufferUsage::STORAGE, Memory::Device);
        let groups = [
            rig.layout(Stages::COMPUTE, BindingType::Uniform { dynamic: true }),
            rig.keep(rig.gpu.create_layout(&LayoutInfo { entries: &[], sizes: &[] })),
            rig.layout(Stages::COMPUTE, BindingType::Storage { writable: true, dynamic: false }),
        ];
        let [steps, total] = [(groups[0], stream, 16), (groups[2], sum, 4)].map(|(layout, buffer, size)| {
            rig.keep(rig.gpu.create_group("", layout, &[Bound::Buffer { buffer, offset: 0, size }]))
        });
        let interface = InterfaceInfo { groups: &groups, immediate_size: 0 };
        let info = ComputePipelineInfo { label: "", interface, compute: shader.stage() };
        let pipeline = rig.keep(rig.gpu.create_pipeline(PipelineInfo::Compute(&info)));
        for (values, expected) in [([1_u32, 20], 21_u32), ([300, 4000], 4321)] {
            let host = rig.fill(stream, &values.map(|value| value.to_le_bytes().repeat(64)).concat());
            rig.list.push_debug_group("outside");
            rig.list.begin_pass(&PassInfo::compute("sum"));
            rig.list.push_debug_group("inside");
            rig.list.set_pipeline(pipeline);
            rig.list.set_group(2, total, &[]);
            for offset in [0, 256] {
                rig.list.set_group(0, steps, &[offset]);
                rig.list.dispatch([1; 3]);
            }
            rig.list.pop_debug_group();
            rig.list.end_pass();
            rig.list.pop_debug_group();
            assert_eq!(
                rig.read(&[host], 4, |list, to| list.copy(&CopyInfo::Buffer {
                    src: sum,
                    src_offset: 0,
                    dst: to,
                    dst_offset: 0,
                    size: 4
                })),
                expected.to_le_bytes()
            );
        }
    });
}

#[test]
fn a_triangle_lands_in_a_volume_s_slice_with_the_default_blend_constant() {
    let vertex = Wgsl::new(
        "@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(f32(i & 1) * 2 - 1, f32(i & 2) - 1, 0.25, 1);
        }",
    );
    let fragment = Wgsl::new("@fragment fn main() -> @location(0) vec4f { return vec4f(0.2); }");
    on_each_adapter(|rig| unsafe {
        let (format, tested, usage) = (Format::R8Unorm, Format::Depth24PlusStencil8, TextureUsage::RENDER);
        let volume = rig.texture(TextureShape::new(format, Dimension::D3, [4, 4, 3]), usage, ViewDimension::D3);
        let depths = rig.texture(TextureShape::new(tested, Dimension::D2, [4, 4, 1]), usage, ViewDimension::D2);
        let [view, depth_view] = [(volume, format, 2..3), (depths, tested, 0..1)].map(|(texture, format, layers)| {
            let info =
                ViewInfo { format, dimension: ViewDimension::D2, aspect: Aspect::All, mips: 0..1, layers, usage };
            rig.keep(rig.gpu.create_view(texture, &info))
        });
        let mut primitive = Primitive::default();
        primitive.cull = Cull::Back;
        let blend = Blend::both(BlendOp::Add(BlendFactor::OneMinusConstant, BlendFactor::One));
        let never = StencilFace::new(Compare::Never, StencilOp::Keep);
        // The first draws nothing, though its masks are 0.
        let tests = [DepthStencil::new(tested).stencil(never, never).stencil_masks(0, 0), DepthStencil::new(tested)];
        let pipelines = tests.map(|test| {
            rig.keep(rig.gpu.create_pipeline(PipelineInfo::Render(&RenderPipelineInfo {
                label: "triangle",
                interface: InterfaceInfo { groups: &[], immediate_size: 0 },
                vertex: vertex.stage(),
                fragment: Some(fragment.stage()),
                vertex_layouts: &[],
                primitive,
                colors: &[Some(ColorTarget::new(format).blend(blend))],
                depth_stencil: Some(test.read_only_depth()),
                multisample: Multisample::default(),
            })))
        });
        let colors = [Some(ColorInfo { view, format, ops: Ops { clear: Some([0.4; 4]), store: true }, resolve: None })];
        let depth = Some(Ops { clear: Some(1.0), store: false });
        let stencil = Some(Ops { clear: Some(0), store: false });
        let depth_stencil = Some(DepthStencilInfo { view: depth_view, format: tested, depth, stencil });
        rig.list.begin_pass(&PassInfo::render("", AttachmentsInfo { size: [4, 4], colors: &colors, depth_stencil }));
        for pipeline in pipelines {
            rig.list.set_pipeline(pipeline);
            rig.list.draw(0..3, 0..1);
        }
        rig.list.end_pass();
        // Pixel (0, 3) is covered and (3, 0) is not.
        let pixels = rig.read_rows(&[], place(volume, 0, 2), [4, 4], [4, 4]);
        assert_eq!([pixels[12], pixels[3]], [153, 102]);
        assert_eq!(rig.read_rows(&[], place(volume, 0, 0), [4, 4], [4, 4]), [0; 16]);
    });
}

#[test]
fn cube_faces_and_the_edges_of_compressed_levels_read_back() {
    on_each_adapter(|rig| unsafe {
        // Level 1 of each is two rows of 16 bytes: 2x2 texels, and 6x6 texels in 2x2 blocks.
        for (format, side) in [(Format::Rgba16Uint, 4), (Format::Bc1RgbaUnorm, 12)] {
            if rig.gpu.properties().format_caps(format).is_empty() {
                println!("skipped: this adapter lacks {:?}", format.required_features());
                continue;
            }
            let mut shape = TextureShape::new(format, Dimension::D2, [side, side, 6]);
            shape.mip_count = 2;
            let face = place(rig.texture(shape, TextureUsage::SAMPLED, ViewDimension::Cube), 1, 4);
            let bytes: Vec<u8> = (0..272).map(|i| (i % 251) as u8).collect();
            let buffer = rig.buffer(272, BufferUsage::empty(), Memory::Upload);
            let host = rig.fill(buffer, &bytes);
            let (rows, size) = (BufferRows { buffer, offset: 0, row_pitch: PITCH, image_rows: 2 }, shape.mip_size(1));
            rig.list.copy(&CopyInfo::BufferToTexture { src: rows, dst: face, size: [size[0], size[1], 1] });
            if !rig.gpu.properties().format_caps(format).contains(FormatCaps::COPY_SOURCE) {
                assert!(rig.opengl && format.is_compressed(), "{format:?} cannot be copied from");
            } else {
                let read = rig.read_rows(&[host], face, [size[0], size[1]], [16, 2]);
                assert_eq!(read, [&bytes[..16], &bytes[256..]].concat(), "{format:?}");
            }
        }
    });
}

#[test]
fn every_reported_format_capability_is_accepted() {
    on_each_adapter(|rig| unsafe {
        let features = rig.gpu.properties().features;
        for &format in Format::ALL {
            let caps = rig.gpu.properties().format_caps(format);
            if !features.contains(format.required_features()) {
                assert_eq!(caps, FormatCaps::empty(), "{format:?}");
                continue;
            }
            assert!(rig.opengl || caps.contains(format.guaranteed_caps()), "{format:?} has only {caps:?}");
            let mut usage = TextureUsage::SAMPLED;
            usage.set(TextureUsage::RENDER, caps.contains(FormatCaps::RENDER));
            usage.set(TextureUsage::STORAGE, caps.contains(FormatCaps::STORAGE));
            let [width, height] = format.block_size();
            let mut shape = TextureShape::new(format, Dimension::D2, [width, height, 1]);
            let texture = rig.texture(shape, usage, ViewDimension::D2);
            let aspect = if format.has_depth() && format.has_stencil() { Aspect::Stencil } else { Aspect::All };
            let (dimension, usage) = (ViewDimension::D2, TextureUsage::SAMPLED);
            rig.keep(
                rig.gpu.create_view(texture, &ViewInfo { format, dimension, aspect, mips: 0..1, layers: 0..1, usage }),
            );
            if caps.contains(FormatCaps::MULTISAMPLE) {
                shape.samples = 4;
                rig.texture(shape, usage, dimension);
            }
            if caps.contains(FormatCaps::STORAGE_READ_WRITE) {
                let access = StorageAccess::ReadWrite;
                rig.layout(Stages::COMPUTE, BindingType::StorageTexture { dimension, format, access });
            }
        }
    });
}

#[test]
fn what_wgpu_refuses_is_an_error_and_a_message_and_the_device_goes_on() {
    on_each_adapter(|rig| unsafe {
        let refused = |rig: &Rig, error: Error| {
            assert_eq!(error.rule(), Rule::Driver);
            assert!(matches!(&*rig.gpu.take_messages(), [message] if error.problem().contains(message)), "{error}");
        };
        let info = BufferInfo { label: "vast", size: 1 << 62, usage: BufferUsage::VERTEX, memory: Memory::Device };
        refused(rig, rig.gpu.create_buffer(&info).unwrap_err());
        for memory in [Memory::Stream, Memory::Upload] {
            assert_eq!(rig.gpu.create_buffer(&BufferInfo { memory, ..info }).unwrap_err().rule(), Rule::OutOfMemory);
        }

        let target = rig.buffer(8, BufferUsage::empty(), Memory::Device);
        rig.list.clear_buffer(target, 0..64);
        let error = rig.list.finish().unwrap_err();
        refused(rig, error);

        // wgpu finds only at the submission that a buffer is gone.
        rig.restart();
        let gone = rig.gpu.create_buffer(&BufferInfo { size: 8, ..info }).unwrap();
        rig.list.copy(&CopyInfo::Buffer { src: gone, src_offset: 0, dst: target, dst_offset: 0, size: 8 });
        rig.list.finish().unwrap();
        rig.gpu.destroy(gone.into());
        let error = rig.gpu.submit(1, &mut [&mut *rig.list], &[]).unwrap_err();
        refused(rig, error);

        rig.restart();
        rig.list.begin_pass(&PassInfo::compute("left open"));
        rig.restart();
        assert_eq!(
            rig.read(&[], 8, |list, to| list.copy(&CopyInfo::Buffer {
                src: target,
                src_offset: 0,
                dst: to,
                dst_offset: 0,
                size: 8
            })),
            [0; 8]
        );
    });
}
