//! Transfers that need files, a gigabyte or a stand-in for a transfer queue.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use image::{GrayImage, ImageBuffer, Luma};
use rhi_conformance::hooks::{Hooked, Hooks};
use rhi_core::backend::{
    Backend, BufferInfo, Commands, CopyInfo, Memory, Null, PrepareInfo, Properties, RawBuffer, Stretch,
};
use rhi_core::{BufferUsage, Device, Format, Options, Result, Rule, TextureDesc, TextureOptions};

fn devices() -> impl Iterator<Item = Device> {
    [rhi_vulkan::open, rhi_wgpu::open].into_iter().map(|open| open(&Options::default()).unwrap())
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("transfers").join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn mips(input: &Path, out: &Path, options: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_mips")).arg(input).arg(out).args(options).output().unwrap()
}

#[test]
fn the_mips_program_averages_in_linear_light_unless_told_that_the_image_is_linear() {
    let folder = folder("program");
    let (bytes, words) = (folder.join("BYTES.PNG"), folder.join("words.png"));
    GrayImage::from_raw(2, 1, vec![0, 255]).unwrap().save(&bytes).unwrap();
    ImageBuffer::<Luma<u16>, _>::from_raw(2, 1, vec![0, 65535]).unwrap().save(&words).unwrap();
    for backend in ["vulkan", "wgpu"] {
        for (input, linear, expected) in
            [(&bytes, false, 188), (&bytes, true, 128), (&words, false, 188), (&words, true, 128)]
        {
            let out = folder.join(format!("{backend} {linear}/levels"));
            let output = mips(input, &out, &["--backend", backend, "--linear"][..2 + usize::from(linear)]);
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let level = |name| image::open(out.join(name)).unwrap().to_rgba8().into_raw();
            assert_eq!(level("0.png"), [0, 0, 0, 255, 255, 255, 255, 255]);
            assert!(level("1.png")[0].abs_diff(expected) <= 1, "{:?} from {input:?}", level("1.png"));
            assert!(!out.join("2.png").exists());
        }
    }
}

#[test]
fn the_mips_program_writes_nothing_for_a_bad_file_and_never_over_its_input() {
    let folder = folder("refusals");
    let (input, cut) = (folder.join("1.png"), folder.join("cut.png"));
    GrayImage::new(4, 4).save(&input).unwrap();
    let file = std::fs::read(&input).unwrap();
    std::fs::write(&cut, &file[..40]).unwrap();
    for (output, words) in
        [(mips(&cut, &folder.join("out"), &[]), "40 bytes"), (mips(&input, &folder, &[]), "overwritten")]
    {
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && text.contains(words), "{text}");
    }
    assert_eq!((std::fs::read(&input).unwrap(), folder.read_dir().unwrap().count()), (file, 2));
}

#[test]
fn saved_faces_load_as_a_cube_and_bgra_is_saved_as_rgba() {
    let (folder, bgra) = (folder("cube"), (0..24).collect::<Vec<u8>>());
    for device in devices() {
        let cube = device.texture_from(&TextureDesc::cube(Format::Bgra8Unorm, 1), &bgra).unwrap();
        let paths = ["px.png", "nx.PNG", "py.Png", "ny.jpg", "pz", "nz.png"].map(|name| folder.join(name));
        paths.iter().zip(0..).for_each(|(path, face)| cube.mip(0).layer(face).save_png(path).unwrap());
        assert_eq!(image::open(&paths[0]).unwrap().as_bytes(), [2, 1, 0, 3]);
        let loaded = device.load_cube(paths, TextureOptions::data().format(Format::Bgra8Unorm)).unwrap();
        assert_eq!(loaded.read().wait().unwrap(), bgra);
        assert_eq!(cube.save_png(folder.join("missing/face.png")).unwrap_err().rule(), Rule::Io);
    }
}

#[test]
fn a_gigabyte_passes_through_the_default_budget_both_ways() {
    // Zeroed memory that is only read takes no room, so only a byte in each 64 KiB is marked.
    let mut data = vec![0u8; 1 << 30];
    data.iter_mut().step_by(65_537).zip((1..=251).cycle()).for_each(|(byte, mark)| *byte = mark);
    for device in devices() {
        let texture = device.texture_from(&TextureDesc::new(Format::Rgba32Uint, 8192, 8192), &data).unwrap();
        let written = device.statistics().staging_bytes;
        let read = texture.read();
        assert!(written.max(device.statistics().staging_bytes) <= 128 << 20);
        assert!(read.wait().unwrap() == data);
    }
}

#[test]
fn a_hundred_thousand_reads_in_flight_leave_only_the_budget_behind() {
    let device = Device::new(Box::new(Null::new()), &Options::default().staging_budget(1 << 20)).unwrap();
    let buffer = device.buffer(BufferUsage::empty(), 1024).unwrap();
    let reads: Vec<_> = (0..100_000).map(|index| buffer.slice(..4 + index % 2 * 300).read()).collect();
    assert_eq!(reads.into_iter().map(|read| read.wait().unwrap().len()).sum::<usize>(), 50_000 * 308);
    assert!(device.statistics().staging_bytes <= 1 << 20);
}

/// Takes writes of up to 64 KiB from stream memory, and lists the kind of each buffer that is made.
#[derive(Clone, Default)]
struct Kinds(Arc<Mutex<Vec<Memory>>>);

// SAFETY: every call is forwarded, and any backend can copy from stream memory.
unsafe impl Hooks for Kinds {
    fn properties(&self, inner: &dyn Backend) -> Properties {
        let mut properties = inner.properties();
        properties.max_stream_write = 64 << 10;
        properties
    }

    unsafe fn create_buffer(&self, inner: &dyn Backend, info: &BufferInfo) -> Result<RawBuffer> {
        self.0.lock().unwrap().push(info.memory);
        // SAFETY: the same contract.
        unsafe { inner.create_buffer(info) }
    }
}

#[test]
fn a_write_is_small_only_if_its_padded_rows_are() {
    // Both have 64 KiB of texels. At 256 bytes a row, the second takes 16 MiB.
    for ([width, height, depth], expected) in [([256, 16, 16], Memory::Stream), ([1, 256, 256], Memory::Upload)] {
        let kinds = Kinds::default();
        let device = Device::new(Hooked::boxed(Box::new(Null::new()), kinds.clone()), &Options::default()).unwrap();
        let texture = device.texture(&TextureDesc::volume(Format::R8Unorm, width, height, depth)).unwrap();
        device.encoder().write_texture(&texture, &vec![0u8; 64 << 10]).unwrap();
        let mut made = kinds.0.lock().unwrap().clone();
        made.dedup();
        assert_eq!(made, [expected], "{width} wide");
    }
}

/// Claims a transfer queue for a backend that runs nothing, and lists what is asked of it.
#[derive(Clone, Default)]
struct Aside(Arc<Mutex<Vec<&'static str>>>);

// SAFETY: the backend runs nothing, so a copy that is left out is as complete as any.
unsafe impl Hooks for Aside {
    fn properties(&self, inner: &dyn Backend) -> Properties {
        let mut properties = inner.properties();
        properties.transfer_queue = true;
        properties
    }

    unsafe fn copy_aside(&self, _: &dyn Backend, _: &CopyInfo, Stretch { first, last }: Stretch) -> Result<()> {
        self.0.lock().unwrap().push([["middle", "last"], ["first", "only"]][usize::from(first)][usize::from(last)]);
        Ok(())
    }

    unsafe fn prepare(&mut self, _: &mut dyn Commands, info: PrepareInfo) {
        self.0.lock().unwrap().push(if matches!(info, PrepareInfo::FilledAside(_)) { "adopt" } else { "prepare" });
    }

    unsafe fn copy(&mut self, _: &mut dyn Commands, _: &CopyInfo) {
        self.0.lock().unwrap().push("copy");
    }
}

#[test]
fn large_colour_streams_take_the_transfer_queue_and_are_then_adopted() {
    let aside = Aside::default();
    let device = Device::new(Hooked::boxed(Box::new(Null::new()), aside.clone()), &Options::default()).unwrap();
    let calls = |format: Format, height| {
        let (desc, bytes) = (TextureDesc::new(format, 1024, height), 1024 * height * format.block_bytes());
        device.streamer(u64::MAX).unwrap().texture_from(&desc, vec![0u8; bytes as usize]).unwrap().hurry().unwrap();
        std::mem::take(&mut *aside.0.lock().unwrap())
    };
    assert_eq!(calls(Format::Rgba8Unorm, 1500), ["first", "middle", "last", "adopt"]);
    assert_eq!(calls(Format::Rgba8Unorm, 100), ["only", "adopt"]);
    assert_eq!(calls(Format::Rgba8Unorm, 1), ["prepare", "copy"]);
    assert_eq!(calls(Format::Depth16Unorm, 1000), ["prepare", "copy"]);
}
