//! Finding out what a shader reads from a resource.

use rhi_core::{Resource, TextureUsage};

use crate::*;

/// Evaluates a WGSL expression of four components for each `i` below `count`, in a compute stage.
///
/// `scalar` is the type of its components. Each resource comes with the declaration of its variable.
pub async fn evaluate(
    cx: &Cx,
    resources: &[(&str, Resource<'_>)],
    scalar: &str,
    expression: &str,
    count: u32,
) -> Outcome<Vec<[f64; 4]>> {
    let declare = |(binding, (variable, _)): (usize, &(&str, _))| format!("@group(0) @binding({binding}) {variable};");
    let pipeline = cx.kernel(&format!(
        "{}
        @group(1) @binding(0) var<storage, read_write> results: array<vec4<{scalar}>>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x;
            results[i] = {expression};
        }}",
        resources.iter().enumerate().map(declare).collect::<String>()
    ))?;
    let (mut inputs, results) = (pipeline.group(0), cx.storage(&vec![[0xdead_u32; 4]; count as usize])?);
    for (binding, (_, resource)) in (0u32..).zip(resources) {
        inputs.bind(binding, *resource);
    }
    let (inputs, outputs) = (inputs.build()?, pipeline.group(1).bind("results", &results).build()?);
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&inputs).group(&outputs).dispatch(count, 1, 1))?;
    Ok(from_words(scalar, &results.read().values().await?))
}

/// The values of vectors whose components are the WGSL type `scalar`.
pub fn from_words(scalar: &str, words: &[[u32; 4]]) -> Vec<[f64; 4]> {
    let value = |word: u32| match scalar {
        "u32" => word.into(),
        "i32" => word.cast_signed().into(),
        _ => f32::from_bits(word).into(),
    };
    words.iter().map(|vector| vector.map(value)).collect()
}

/// The inverse of [`from_words`].
pub fn to_words(scalar: &str, values: &[[f64; 4]]) -> Vec<[u32; 4]> {
    let word = |value: f64| match scalar {
        "u32" => value as u32,
        "i32" => (value as i32).cast_unsigned(),
        _ => (value as f32).to_bits(),
    };
    values.iter().map(|vector| vector.map(word)).collect()
}

/// The first component of each value, times `scale`.
pub fn reds(values: &[[f64; 4]], scale: f64) -> Vec<f64> {
    values.iter().map(|value| value[0] * scale).collect()
}

/// For a value that a shader read from 8 bits, times 255.
pub const SAME_BYTE: Tolerance = within(0.25, "a normalised value is rounded to a float, but stays by its code");

/// Sampling, storage and rendering.
pub const EVERY_USE: TextureUsage = TextureUsage::SAMPLED.union(TextureUsage::STORAGE).union(TextureUsage::RENDER);
