//! The pipelines that all of a case's programs share, each compiled when it is first needed.

use std::cell::RefCell;
use std::collections::HashMap;

use rhi_core::{Buffer, ComputePipeline, Format, RenderPipeline, RenderPipelineDesc, Result, VertexBufferDesc};

use crate::Cx;

/// What a shader declares for a source or a sink.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Storage,
    Uniform,
    Texture,
    TextureArray,
    Vertices,
}

pub struct Kit<'a> {
    pub cx: &'a Cx,
    /// A buffer of another device.
    pub foreign: Option<Buffer>,
    kernels: RefCell<HashMap<[Kind; 2], ComputePipeline>>,
    painters: RefCell<HashMap<Kind, RenderPipeline>>,
}

const SHADE: &str = "
    @group(1) @binding(0) var<uniform> salt: u32;
    fn add(a: u32, b: u32) -> u32 { return ((a & 0x7f7f7f7fu) + (b & 0x7f7f7f7fu)) ^ ((a ^ b) & 0x80808080u); }
    fn shade(id: vec3u) -> u32 { return add(load(id.x + 3 * id.y + 5 * id.z), salt); }";

/// The WGSL of `fn load(index: u32) -> u32`.
fn source(kind: Kind) -> String {
    let texel = "let size = textureDimensions(source); let at = vec2u(index, index / size.x) % size;";
    let (variable, body) = match kind {
        Kind::Storage => ("var<storage> source: array<u32, 4>", "return source[index % 4];".into()),
        Kind::Uniform => ("var<uniform> source: vec4u", "return source[index % 4];".into()),
        Kind::Texture => {
            ("var source: texture_2d<f32>", format!("{texel} return pack4x8unorm(textureLoad(source, at, 0));"))
        }
        Kind::TextureArray => (
            "var source: texture_2d_array<f32>",
            format!("{texel} return pack4x8unorm(textureLoad(source, at, index % textureNumLayers(source), 0));"),
        ),
        Kind::Vertices => unreachable!("an attribute is not a binding"),
    };
    format!("@group(0) @binding(0) {variable}; fn load(index: u32) -> u32 {{ {body} }}")
}

fn kernel([from, to]: [Kind; 2]) -> String {
    let (variable, body) = match to {
        Kind::Texture => {
            ("var sink: texture_storage_2d<rgba8unorm, write>", "textureStore(sink, id.xy, unpack4x8unorm(shade(id)));")
        }
        Kind::TextureArray => (
            "var sink: texture_storage_2d_array<rgba8unorm, write>",
            "textureStore(sink, id.xy, id.z, unpack4x8unorm(shade(id)));",
        ),
        _ => ("var<storage, read_write> sink: array<u32, 4>", "sink[id.x] = add(sink[id.x], shade(id));"),
    };
    format!(
        "{} {SHADE} @group(2) @binding(0) {variable};
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}",
        source(from)
    )
}

fn painter(from: Kind) -> String {
    let (load, attribute, word) = match from {
        Kind::Vertices => ("fn load(index: u32) -> u32 { return 0; }".into(), "@location(0) word: u32", "word"),
        _ => (source(from), "", "0"),
    };
    format!(
        "{load} {SHADE}
        struct Corner {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat, either) word: u32 }}
        @vertex fn vertex(@builtin(vertex_index) index: u32, {attribute}) -> Corner {{
            return Corner(vec4f(vec2f(vec2u(index & 1, index >> 1)) * 4 - 1, 0, 1), {word});
        }}
        @fragment fn fragment(in: Corner) -> @location(0) vec4f {{
            return unpack4x8unorm(add(shade(vec3u(vec2u(in.position.xy), 0)), in.word));
        }}"
    )
}

impl<'a> Kit<'a> {
    pub fn new(cx: &'a Cx, foreign: Option<Buffer>) -> Self {
        Self { cx, foreign, kernels: RefCell::default(), painters: RefCell::default() }
    }

    pub fn kernel(&self, source: Kind, sink: Kind) -> Result<ComputePipeline> {
        cached(&self.kernels, [source, sink], || self.cx.kernel(&kernel([source, sink])))
    }

    pub fn painter(&self, source: Kind) -> Result<RenderPipeline> {
        cached(&self.painters, source, || {
            let mut desc = RenderPipelineDesc::new(&self.cx.shader(&painter(source))?).color(Format::Rgba8Unorm);
            if source == Kind::Vertices {
                desc = desc.vertex_buffer(VertexBufferDesc::per_instance().attribute("word"));
            }
            self.cx.render_pipeline(&desc)
        })
    }
}

fn cached<K: Eq + std::hash::Hash, T: Clone>(
    cache: &RefCell<HashMap<K, T>>,
    key: K,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Some(found) = cache.borrow().get(&key) {
        return Ok(found.clone());
    }
    let made = make()?;
    cache.borrow_mut().insert(key, made.clone());
    Ok(made)
}
