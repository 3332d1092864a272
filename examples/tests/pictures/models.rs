//! The viewer, on files of every form. Their squares give off light and reflect almost none, so
//! their colours do not depend on the lighting.

use std::io::Cursor;

use base64::Engine;
use serde_json::{Value, json};

use crate::picture::{BACKENDS, Picture, from_srgb, scratch};

const CENTRE: [u32; 2] = [48, 32];
const GLOW: [f32; 3] = [0.5, 0.25, 0.1];
/// What a black metal still reflects, out of 255.
const SHEEN: f32 = 3.0;

/// A square's corners in the order of a strip, its texture coordinates, and lists of indices.
fn buffer() -> Vec<u8> {
    let floats = [-1f32, -1., 0., 1., -1., 0., -1., 1., 0., 1., 1., 0., 0., 1., 1., 1., 0., 0., 1., 0.];
    let indices = [0u8, 1, 2, 2, 1, 3, 0, 1, 3, 2, 0, 0];
    floats.into_iter().flat_map(f32::to_le_bytes).chain(indices).collect()
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

fn png(pixels: [[u8; 4]; 2]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_raw(1, 2, pixels.concat()).unwrap().write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A glowing square with no normals, after each change: a JSON pointer, and the value to put there.
fn square(changes: &[(&str, Value)]) -> Value {
    let mut model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 2, "material": 0 }] }],
        "materials": [{ "emissiveFactor": GLOW, "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 0.4] } }],
        "buffers": [{ "byteLength": 92, "uri": data_uri(&buffer()) }],
        "bufferViews": [{ "buffer": 0, "byteLength": 92 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2" },
            { "bufferView": 0, "byteOffset": 80, "componentType": 5121, "count": 6, "type": "SCALAR" },
            { "bufferView": 0, "byteOffset": 86, "componentType": 5121, "count": 4, "type": "SCALAR" },
        ],
    });
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let parent = model.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        _ = if value.is_null() { parent.remove(key) } else { parent.insert(key.into(), value.clone()) };
    }
    model
}

fn glb(model: &Value, binary: &[u8]) -> Vec<u8> {
    let mut text = model.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    [
        b"glTF",
        &word(2),
        &word(28 + text.len() + binary.len()),
        &word(text.len()),
        b"JSON",
        &text[..],
        &word(binary.len()),
        b"BIN\0",
        binary,
    ]
    .concat()
}

fn view_on(backend: &str, name: &str, file: impl AsRef<[u8]>) -> Result<Picture, String> {
    let path = scratch(name);
    std::fs::write(&path, file).unwrap();
    Picture::of(env!("CARGO_BIN_EXE_gltf"), name, backend, &["--size", "96x64", path.to_str().unwrap()])
}

fn view(name: &str, changes: &[(&str, Value)]) -> Picture {
    view_on(BACKENDS[0], &format!("{name}.gltf"), square(changes).to_string()).unwrap()
}

const MODE: &str = "/meshes/0/primitives/0/mode";
const INDICES: &str = "/meshes/0/primitives/0/indices";

#[test]
fn every_form_of_one_model_gives_one_picture() {
    let plain = view("plain", &[]);
    plain.has(CENTRE, GLOW, SHEEN);

    std::fs::write(scratch("two words.bin"), buffer()).unwrap();
    let external = serde_json::to_string_pretty(&square(&[("/buffers/0/uri", json!("two%20words.bin"))])).unwrap();
    view_on(BACKENDS[0], "External.GLTF", format!("\u{feff}{}", external.replace('\n', "\r\n")))
        .unwrap()
        .is_like(&plain);
    view_on(BACKENDS[1], "binary.glb", glb(&square(&[("/buffers/0/uri", Value::Null)]), &buffer()))
        .unwrap()
        .is_like(&plain);
    // The specification lets an integer have a point or an exponent. Text that looks like one stays.
    std::fs::write(scratch("take 1.0.bin"), buffer()).unwrap();
    let floats =
        [("/buffers/0/uri", json!("take 1.0.bin")), ("/asset/generator", json!("5\" \\")), (INDICES, json!(2.0))];
    let floats = square(&floats).to_string().replace("\"byteOffset\":80", "\"byteOffset\":0.8E+2");
    view_on(BACKENDS[0], "floats.gltf", floats).unwrap().is_like(&plain);
    view("strip", &[(MODE, json!(5)), (INDICES, Value::Null), ("/scenes", Value::Null)]).is_like(&plain);
    view("fan", &[(MODE, json!(6)), (INDICES, json!(3))]).is_like(&plain);

    // Far off, huge, and mirrored from left to right by a parent: the second turn undoes the first.
    let turn = |sign: f64| json!([0, sign * 0.5f64.sqrt(), 0, 0.5f64.sqrt()]);
    let nodes = json!([
        { "children": [1], "translation": [900, 50, 0], "scale": [70, 70, -70], "rotation": turn(1.0) },
        { "children": [2], "rotation": turn(-1.0) },
        { "mesh": 0 },
    ]);
    let sparse = json!({
        "count": 2,
        "indices": { "bufferView": 0, "byteOffset": 80, "componentType": 5121 },
        "values": { "bufferView": 0 },
    });
    view("nested", &[("/nodes", nodes), ("/accessors/0/sparse", sparse)]).is_like(&plain);

    // Its own node would turn it edge-on, but only the joint places it, and that has made a whole turn.
    let away = json!([0, 1, 0, 0]);
    let nodes = json!([{ "mesh": 0, "skin": 0, "rotation": turn(1.0), "children": [1] }, { "rotation": turn(1.0), "children": [2] }, { "rotation": away }]);
    view("skinned", &[("/nodes", nodes), ("/skins", json!([{ "joints": [2] }]))]).is_like(&plain);
}

#[test]
fn a_loop_of_lines_outlines_the_square() {
    let outline = view("loop", &[(MODE, json!(2)), (INDICES, json!(3))]).image;
    let glows = |x: u32, y: u32| outline[(x, y)][0] > outline[(x, y)][2];
    assert!(!glows(48, 32));
    assert!((0..48).any(|x| glows(x, 32)) && (48..96).any(|x| glows(x, 32)));
    assert!((0..32).any(|y| glows(48, y)) && (32..64).any(|y| glows(48, y)));
}

#[test]
fn sides_and_alpha_modes_decide_what_shows() {
    let turned = ("/nodes/0/rotation", json!([0, 1, 0, 0]));
    let masked = view("masked", &[("/materials/0/alphaMode", json!("MASK"))]);
    let behind = masked.image[CENTRE.into()].0.map(from_srgb);
    assert!(behind[0] < 0.2 && behind[2] > behind[0], "the backdrop shows: {behind:?}");
    let back = view("back", std::slice::from_ref(&turned)).image[CENTRE.into()];
    assert!(back[2] > back[0], "the backdrop shows: {back:?}");
    view("both-sides", &[turned, ("/materials/0/doubleSided", json!(true))]).has(CENTRE, GLOW, SHEEN);
    view("unmasked", &[("/materials/0/alphaMode", json!("MASK")), ("/materials/0/alphaCutoff", json!(0.3))])
        .has(CENTRE, GLOW, SHEEN);
    let blended = [0, 1, 2].map(|at| 0.4 * GLOW[at] + 0.6 * behind[at]);
    view("blended", &[("/materials/0/alphaMode", json!("BLEND"))]).has(CENTRE, blended, SHEEN);
}

#[test]
fn a_texture_is_upright_and_in_srgb_wherever_its_image_is() {
    let (top, bottom) = ([200, 100, 60, 255], [60, 100, 200, 255]);
    std::fs::write(scratch("glow.JPG"), png([top, bottom])).unwrap();
    let textured = |image: Value| {
        vec![
            ("/images", json!([image])),
            ("/samplers", json!([{ "magFilter": 9728 }])),
            ("/textures", json!([{ "source": 0, "sampler": 0 }])),
            ("/materials/0/emissiveFactor", json!([1, 1, 1])),
            ("/materials/0/emissiveTexture", json!({ "index": 0 })),
            ("/meshes/0/primitives/0/attributes/TEXCOORD_0", json!(1)),
        ]
    };
    let (file, mut in_view) = (png([top, bottom]), textured(json!({ "bufferView": 1 })));
    in_view.push((
        "/buffers",
        json!([{ "byteLength": 92, "uri": data_uri(&buffer()) }, { "byteLength": file.len(), "uri": data_uri(&file) }]),
    ));
    in_view
        .push(("/bufferViews", json!([{ "buffer": 0, "byteLength": 92 }, { "buffer": 1, "byteLength": file.len() }])));
    for (name, changes) in [("misnamed-image", textured(json!({ "uri": "glow.JPG" }))), ("viewed-image", in_view)] {
        let picture = view(name, &changes);
        picture.has([48, 22], [0, 1, 2].map(|at| from_srgb(top[at])), SHEEN);
        picture.has([48, 42], [0, 1, 2].map(|at| from_srgb(bottom[at])), SHEEN);
    }
}

#[test]
fn a_broken_file_is_refused_with_its_name_and_its_fault() {
    let changed = |pointer: &str, value: Value| square(&[(pointer, value)]).to_string().into_bytes();
    let image = |image: Value| {
        let texture =
            [("/textures", json!([{ "source": 0 }])), ("/materials/0/emissiveTexture", json!({ "index": 0 }))];
        square(&[&texture[..], &[("/images", json!([image]))]].concat()).to_string().into_bytes()
    };
    let whole = glb(&square(&[("/buffers/0/uri", Value::Null)]), &buffer());
    let files = [
        (Vec::new(), "not glTF"),
        (b"{ \"asset\": ".to_vec(), "not glTF"),
        (whole[..whole.len() - 9].to_vec(), "its header claims"),
        (b"glTF\x02\0\0\0\x04\0\0\0".to_vec(), "its header claims 4 bytes"),
        (changed("/asset/version", json!("1.0")), "only version 2"),
        (changed("/extensionsRequired", json!(["KHR_draco_mesh_compression"])), "KHR_draco_mesh_compression"),
        (changed("/buffers/0/uri", json!("absent.bin")), "absent.bin"),
        (changed("/buffers/0/uri", json!("/elsewhere.bin")), "not a relative path"),
        (changed("/buffers/0/byteLength", json!(93)), "should have 93 bytes, but has 92"),
        (changed("/bufferViews/0/byteOffset", json!(4)), "buffer view 0 takes 92 bytes from 4"),
        (changed("/accessors/0/count", json!(4_000_000_000u32)), "accessor 0: 4000000000 elements"),
        (changed("/accessors/0/count", json!(3)), "index 3, but 3 vertices"),
        (changed("/accessors/0/type", json!("VEC2")), "3 components are needed"),
        (changed("/meshes/0/primitives/0/attributes/POSITION", json!(9)), "accessor 9, but there are 4"),
        (changed("/meshes/0/primitives/0/material", json!(1)), "material"),
        (changed("/nodes/0/children", json!([0])), "its own ancestor"),
        (changed("/nodes/0/mesh", Value::Null), "nothing to draw"),
        (changed("/nodes/0/scale", json!([0, 0, 0])), "cannot be framed"),
        (image(json!({})), "image 0: it has neither"),
        (image(json!({ "uri": data_uri(&png([[0; 4]; 2])[..40]) })), "image 0"),
    ];
    for (file, words) in files {
        let said = view_on(BACKENDS[0], "broken.gltf", file).err().expect(words);
        assert!(said.contains("broken.gltf") && said.contains(words), "expected {words:?} in: {said}");
    }
}
