//! A bare backend under validation, with the little of the core that the tests need.

use rhi_vulkan::backend::naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rhi_vulkan::backend::*;
use rhi_vulkan::*;

pub const PITCH: u32 = 256;
pub const AFTER_TRANSFERS: Barrier = Barrier::after(Work::TRANSFER);

pub struct Rig {
    pub list: Box<dyn Commands>,
    pub gpu: Box<dyn Backend>,
    objects: Vec<Object>,
    serial: u64,
}

impl Rig {
    /// Opens a device, and begins its list.
    pub fn new() -> Self {
        let gpu = backend(&Options::default().driver_validation()).unwrap();
        let mut list = gpu.create_commands().unwrap();
        // SAFETY: the list is new.
        unsafe { list.begin("a\0list") }.unwrap();
        Self { list, gpu, objects: Vec::new(), serial: 0 }
    }

    /// Destroys a new object when the test ends.
    pub fn keep<R: Copy + Into<Object>>(&mut self, raw: Result<R>) -> R {
        let raw = raw.unwrap();
        self.objects.push(raw.into());
        raw
    }

    pub unsafe fn buffer(&mut self, size: u64, usage: BufferUsage, memory: Memory) -> RawBuffer {
        self.keep(self.gpu.create_buffer(&BufferInfo { label: "a\0buffer", size, usage, memory }))
    }

    pub unsafe fn filled(&mut self, bytes: &[u8], usage: BufferUsage, memory: Memory) -> RawBuffer {
        let buffer = self.buffer(bytes.len() as u64, usage, memory);
        self.gpu.mapped(buffer).unwrap().as_ptr().copy_from(bytes.as_ptr(), bytes.len());
        buffer
    }

    /// Makes a texture, and zeroes it unless it is compressed.
    pub unsafe fn texture(&mut self, shape: TextureShape, usage: TextureUsage) -> RawTexture {
        let info = TextureInfo { label: "", shape, usage, view_dimension: ViewDimension::D2, twin_views: true };
        let texture = self.keep(self.gpu.create_texture(&info));
        self.list
            .prepare(if shape.format.is_compressed() { PrepareInfo::Unwritten } else { PrepareInfo::Zeroed }(texture));
        texture
    }

    /// Makes a 4x4 attachment.
    pub unsafe fn target(&mut self, format: Format, samples: u32) -> (RawTexture, RawView) {
        let mut shape = TextureShape::new(format, Dimension::D2, [4, 4, 1]);
        shape.samples = samples;
        let (usage, dimension) = (TextureUsage::RENDER, ViewDimension::D2);
        let texture = self.texture(shape, usage);
        let info = ViewInfo { format, dimension, aspect: Aspect::All, mips: 0..1, layers: 0..1, usage };
        (texture, self.keep(self.gpu.create_view(texture, &info)))
    }

    pub unsafe fn layout(&mut self, stages: Stages, ty: BindingType) -> RawLayout {
        self.keep(self.gpu.create_layout(&LayoutInfo { entries: &[LayoutEntry::new(0, stages, ty)], sizes: &[0] }))
    }

    pub unsafe fn group(&mut self, layout: RawLayout, buffer: RawBuffer, size: u64) -> RawGroup {
        self.keep(self.gpu.create_group("", layout, &[Bound::Buffer { buffer, offset: 0, size }]))
    }

    pub unsafe fn compute(&mut self, wgsl: &str, groups: &[RawLayout], immediate_size: u32) -> RawPipeline {
        let (interface, shader) = (InterfaceInfo { groups, immediate_size }, Wgsl::new(wgsl));
        let info = ComputePipelineInfo { label: "", interface, compute: shader.stage() };
        self.keep(self.gpu.create_pipeline(PipelineInfo::Compute(&info)))
    }

    /// Submits the list, waits for it and begins it again.
    pub unsafe fn run(&mut self) {
        self.list.finish().unwrap();
        self.serial += 1;
        self.gpu.submit(self.serial, &mut [&mut *self.list], &[]).unwrap();
        assert_eq!(self.gpu.wait(self.serial), Ok(self.serial));
        self.list.reset();
        self.list.begin("").unwrap();
    }

    /// Runs everything recorded and then `copy`, and gives the bytes that `copy` wrote.
    pub unsafe fn read(&mut self, size: u32, copy: impl FnOnce(&mut dyn Commands, RawBuffer)) -> Vec<u8> {
        let buffer = self.buffer(size.into(), BufferUsage::empty(), Memory::Readback);
        self.list.barrier(Barrier::after(Work::all()));
        copy(&mut *self.list, buffer);
        self.list.barrier(Barrier { host_reads: true, ..AFTER_TRANSFERS });
        self.run();
        std::slice::from_raw_parts(self.gpu.mapped(buffer).unwrap().as_ptr(), size as usize).to_vec()
    }

    pub unsafe fn read_words(&mut self, buffer: RawBuffer, count: u32) -> Vec<u32> {
        let bytes = self.read(count * 4, |list, to| {
            list.copy(&CopyInfo::Buffer {
                src: buffer,
                src_offset: 0,
                dst: to,
                dst_offset: 0,
                size: u64::from(count) * 4,
            })
        });
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    /// Reads a box as tightly packed blocks.
    pub unsafe fn read_box(&mut self, place: TexturePlace, format: Format, size: [u32; 3]) -> Vec<u8> {
        let [block_width, block_height] = format.block_size();
        let row = size[0].div_ceil(block_width) * format.copy_bytes(place.aspect).unwrap();
        let (row_pitch, image_rows) = (row.next_multiple_of(PITCH), size[1].div_ceil(block_height));
        let bytes = self.read(row_pitch * image_rows * size[2], |list, buffer| {
            list.copy(&CopyInfo::TextureToBuffer {
                src: place,
                dst: BufferRows { buffer, offset: 0, row_pitch, image_rows },
                size,
            });
        });
        bytes.chunks(row_pitch as usize).flat_map(|padded| &padded[..row as usize]).copied().collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        // SAFETY: every submission was waited for, and objects go before those they were made from.
        unsafe {
            self.list.reset();
            self.objects.drain(..).rev().for_each(|object| self.gpu.destroy(object));
        }
        let messages = self.gpu.take_messages();
        assert!(messages.is_empty() || std::thread::panicking(), "{messages:#?}");
    }
}

pub fn corner(texture: RawTexture, mip: u32, aspect: Aspect) -> TexturePlace {
    TexturePlace { texture, mip, origin: [0; 3], aspect }
}

/// A module whose one entry point is `main`.
pub struct Wgsl(naga::Module, ModuleInfo);

impl Wgsl {
    pub fn new(source: &str) -> Self {
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
        Self(module, info)
    }

    pub fn stage(&self) -> StageInfo<'_> {
        StageInfo { entry: "main", module: &self.0, info: &self.1, wgsl: None, constants: &[] }
    }
}
