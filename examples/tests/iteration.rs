//! Hot reload and the derives, as a program that names only a backend uses them.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rhi_vulkan::{
    Buffer, BufferUsage, ComputePipeline, ComputePipelineDesc, Device, Options, Result, Rule, Uniforms, Watched,
};

type Kernel = Watched<(ComputePipeline, Uniforms)>;

#[derive(rhi_vulkan::Pack)]
struct Params {
    base: u32,
    step: u32,
}

#[derive(rhi_wgpu::Resources)]
struct Outputs<'a> {
    out: &'a Buffer,
}

fn source(members: &str, result: &str) -> String {
    format!(
        "struct Params {{ {members} }}
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn main() {{ out = params.base + {result}; }}"
    )
}

fn adding(result: &str) -> String {
    source("base: u32, step: u32", result)
}

/// Runs `test` on each backend, with a kernel that gives 101 and the path of its file.
fn on_both(name: &str, test: impl Fn(&mut Kernel, PathBuf)) {
    for open in [rhi_vulkan::open, rhi_wgpu::open] {
        let device: Device = open(&Options::default()).unwrap();
        let folder =
            PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("reload").join(name).join(device.adapter().backend);
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join("kernel.wgsl");
        fs::write(&path, adding("1")).unwrap();
        let watched = device.watch([&path], |device, [shader]| {
            let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(shader))?;
            let params = pipeline.uniforms("params")?;
            Ok((pipeline, params))
        });
        let mut kernel = watched.unwrap();
        kernel.1.pack(&Params { base: 100, step: 7 }).unwrap();
        assert_eq!(run(&kernel), 101);
        test(&mut kernel, path);
    }
}

fn run(kernel: &Kernel) -> u32 {
    let (pipeline, params) = &**kernel;
    let device = pipeline.device();
    let out = device.buffer(BufferUsage::STORAGE, 4).unwrap();
    let group = pipeline.group(0).bind_all(&Outputs { out: &out }).build().unwrap();
    let mut encoder = device.encoder();
    let mut pass = encoder.compute();
    pass.pipeline(pipeline).group(&group).uniforms(params).dispatch(1, 1, 1);
    pass.end().unwrap();
    device.submit(encoder).unwrap();
    out.read().wait_values().unwrap()[0]
}

/// Waits for the next save to be built.
fn next(kernel: &mut Kernel) -> Result<u32> {
    let start = Instant::now();
    while !kernel.reload()? {
        assert!(start.elapsed() < Duration::from_secs(60), "the save was not noticed");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(run(kernel))
}

#[test]
fn every_way_of_saving_rebuilds() {
    on_both("saving", |kernel, path| {
        fs::write(&path, adding("2")).unwrap();
        assert_eq!(next(kernel), Ok(102));

        for number in [3, 4] {
            fs::write(path.with_extension("tmp"), adding(&number.to_string())).unwrap();
            fs::rename(path.with_extension("tmp"), &path).unwrap();
            assert_eq!(next(kernel), Ok(100 + number));
        }

        fs::write(&path, "").unwrap();
        std::thread::sleep(Duration::from_millis(80));
        fs::write(&path, format!("\u{feff}{}", adding("5").replace('\n', "\r\n"))).unwrap();
        assert_eq!(next(kernel), Ok(105));

        let utf16: Vec<u8> = format!("\u{feff}{}", adding("6")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(&path, utf16).unwrap();
        assert_eq!(next(kernel), Ok(106));
    });
}

#[test]
fn a_broken_edit_reports_once_and_keeps_the_last_good_pipeline() {
    on_both("broken", |kernel, path| {
        fs::write(&path, adding("oops")).unwrap();
        let error = next(kernel).unwrap_err();
        assert!(error.rule() == Rule::InvalidShader && error.problem().contains("kernel.wgsl:4:"), "{error}");
        assert_eq!((kernel.reload(), run(kernel)), (Ok(false), 101));

        fs::write(&path, adding("2")).unwrap();
        assert_eq!(next(kernel), Ok(102));
    });
}

#[test]
fn a_folder_that_is_removed_is_reported_and_picked_up_on_its_return() {
    on_both("folder", |kernel, path| {
        fs::remove_dir_all(path.parent().unwrap()).unwrap();
        assert_eq!((next(kernel).unwrap_err().rule(), run(kernel)), (Rule::Io, 101));
        fs::create_dir(path.parent().unwrap()).unwrap();
        for number in [2, 3] {
            fs::write(&path, adding(&number.to_string())).unwrap();
            assert_eq!(next(kernel), Ok(100 + number));
        }
    });
}

#[test]
fn uniform_values_follow_their_names_to_new_offsets() {
    on_both("uniforms", |kernel, path| {
        fs::write(&path, source("added: vec4u, step: u32, base: u32", "params.step * 2 + params.added.x")).unwrap();
        assert_eq!(next(kernel), Ok(114));
    });
}
