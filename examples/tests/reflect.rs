//! The `reflect` program, as its user runs it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

const SHADER: &str = "// Café
struct Sun { direction: vec3f, power: f32 }
struct Frame { time: f32, sun: Sun, spots: array<Sun, 2> }
@group(1) @binding(0) var<storage> points: array<vec3f>;
@group(0) @binding(2) var samp: sampler;
@group(0) @binding(0) var<uniform> frame: Frame;
@vertex fn vertex() -> @builtin(position) vec4f { return vec4f(points[0], frame.time); }
@fragment fn fragment() -> @location(0) vec4f { return vec4f(frame.time); }
";

fn reflect(name: &str, bytes: impl AsRef<[u8]>, args: &[&str]) -> Output {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, bytes).unwrap();
    Command::new(env!("CARGO_BIN_EXE_reflect")).arg(path).args(args).output().unwrap()
}

#[test]
fn the_json_lists_every_binding_and_field_however_the_file_was_saved() {
    let field = |path, offset, size| json!({"path": path, "offset": offset, "size": size});
    let fields = [
        field("time", 0, 4),
        field("sun", 16, 16),
        field("sun.direction", 16, 12),
        field("sun.power", 28, 4),
        field("spots", 32, 32),
    ];
    let expected = json!({"bindings": [
        {"group": 0, "binding": 0, "name": "frame", "kind": "uniform", "stages": ["vertex", "fragment"], "size": 64, "fields": fields},
        {"group": 0, "binding": 2, "name": "samp", "kind": "sampler", "stages": [], "size": 0, "fields": []},
        {"group": 1, "binding": 0, "name": "points", "kind": "read-only-storage", "stages": ["vertex"], "size": 16, "fields": []},
    ]});
    let windows = format!("\u{feff}{}", SHADER.replace('\n', "\r\n"));
    let files: [(&str, Vec<u8>); 5] = [
        ("plain.wgsl", SHADER.into()),
        ("WINDOWS.WGSL", windows.clone().into()),
        ("little.wgsl", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big.wgsl", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("latin.wgsl", SHADER.chars().map(|c| c as u8).collect()),
    ];
    for (name, bytes) in files {
        let output = reflect(name, bytes, &["--json"]);
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout).ok().as_ref(),
            Some(&expected),
            "{name}: {output:?}"
        );
    }
}

#[test]
fn the_text_shows_padding() {
    let text = String::from_utf8(reflect("text.wgsl", SHADER, &[]).stdout).unwrap();
    assert!(
        text.contains("       0       4  time: f32\n       4      12  (padding)\n      16      16  sun: Sun\n"),
        "{text}"
    );
    assert!(text.contains("@group(0) @binding(2) sampler samp: sampler, unused"), "{text}");
}

#[test]
fn a_bad_shader_fails_with_its_place_and_prints_no_json() {
    let output = reflect("bad.wgsl", "\nconst a = b;", &["--json"]);
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), &[][..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("bad.wgsl:2:11"), "{output:?}");
}
