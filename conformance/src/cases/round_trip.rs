//! What the host packs by name, a shader reads by name, and the other way round.

use std::fmt::Write;

use half::f16;
use proptest::collection::vec;
use proptest::prelude::*;
use rhi_core::pack::{Block, Plan};
use rhi_core::{BufferUsage, Features, Pack, Rule};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        any_nested_storage_struct_survives,
        any_nested_uniform_struct_survives,
        any_nested_struct_with_halves_survives,
        the_reported_structs_have_their_offsets_on_the_gpu,
        halves_have_their_offsets_on_the_gpu,
        a_runtime_array_holds_what_fits,
        a_derived_struct_goes_through_a_shader,
        what_no_buffer_can_hold_names_the_fix,
    );
}

#[derive(Clone, Debug)]
enum Shape {
    /// A scalar type, with 1 to 4 columns and rows.
    Numbers(&'static str, u32, u32),
    Array(Box<Shape>, u32),
    /// Each member with its `@align`, or 0, and its `@size`, or 0.
    Struct(Vec<(Shape, u32, u32)>),
}

impl Shape {
    fn any(scalars: &'static [&'static str]) -> impl Strategy<Value = Self> {
        let numbers = (prop::sample::select(scalars), prop_oneof![3 => Just(1), 1 => 2..=4u32], 1..=4u32);
        let leaf = numbers.prop_map(|(scalar, columns, rows)| {
            Self::Numbers(scalar, if scalar.starts_with('f') && rows > 1 { columns } else { 1 }, rows)
        });
        fn members(inner: impl Strategy<Value = Shape>) -> impl Strategy<Value = Shape> {
            let align = prop_oneof![4 => Just(0), 1 => prop::sample::select(&[16, 32, 64][..])];
            let size = prop_oneof![6 => Just(0), 1 => (16..24u32).prop_map(|words| words * 4)];
            vec((inner, align, size), 1..=3).prop_map(Shape::Struct)
        }
        members(leaf.prop_recursive(3, 8, 3, |inner| {
            prop_oneof![(inner.clone(), 1..=2u32).prop_map(|(of, len)| Self::Array(Box::new(of), len)), members(inner)]
        }))
    }

    /// The same numbers, with the `@align(16)` that a uniform needs around structs and arrays.
    fn for_uniform(self) -> Self {
        match self {
            Self::Numbers(..) => self,
            Self::Array(of, len) => Self::Array(Box::new(Self::Struct(vec![(of.for_uniform(), 16, 0)])), len),
            Self::Struct(members) => {
                let mut after_composite = false;
                let aligned = members.into_iter().map(|(shape, align, size)| {
                    let composite = !matches!(shape, Self::Numbers(..));
                    let needs = std::mem::replace(&mut after_composite, composite) || composite;
                    (shape.for_uniform(), if needs { align.max(16) } else { align }, size)
                });
                Self::Struct(aligned.collect())
            }
        }
    }

    /// Its WGSL name and the greatest `@align` in it. The structs that it needs are added to `source`.
    fn declare(&self, source: &mut String) -> (String, u32) {
        match self {
            Self::Numbers(scalar, 1, 1) => ((*scalar).into(), 0),
            Self::Numbers(scalar, 1, rows) => (format!("vec{rows}<{scalar}>"), 0),
            Self::Numbers(scalar, columns, rows) => (format!("mat{columns}x{rows}<{scalar}>"), 0),
            Self::Array(of, len) => {
                let (name, align) = of.declare(source);
                (format!("array<{name}, {len}>"), align)
            }
            Self::Struct(members) => {
                let (mut body, mut greatest) = (String::new(), 0);
                for (index, (shape, align, size)) in members.iter().enumerate() {
                    let (name, inner) = shape.declare(source);
                    greatest = greatest.max(inner).max(*align);
                    if *align > 0 {
                        _ = write!(body, "@align({}) ", inner.max(*align));
                    }
                    if *size > 0 && matches!(shape, Self::Numbers(..)) {
                        _ = write!(body, "@size({size}) ");
                    }
                    _ = write!(body, "m{index}: {name}, ");
                }
                let name = format!("S{}", source.len());
                _ = writeln!(source, "struct {name} {{ {body} }}");
                (name, greatest)
            }
        }
    }

    /// The path and type of each number, below `path`.
    fn leaves(&self, path: &str) -> Vec<(String, &'static str)> {
        let each = |of: Self, len| (0..len).flat_map(|index| of.leaves(&format!("{path}[{index}]"))).collect();
        match *self {
            Self::Numbers(scalar, 1, 1) => vec![(path.into(), scalar)],
            Self::Numbers(scalar, 1, rows) => each(Self::Numbers(scalar, 1, 1), rows),
            Self::Numbers(scalar, columns, rows) => each(Self::Numbers(scalar, 1, rows), columns),
            Self::Array(ref of, len) => each((**of).clone(), len),
            Self::Struct(ref members) => {
                (0..).zip(members).flat_map(|(index, (shape, ..))| shape.leaves(&format!("{path}.m{index}"))).collect()
            }
        }
    }
}

/// Packs a value into each leaf. A shader lists them all, and copies each into a struct that is unpacked.
async fn survives(cx: &Cx, shape: Shape, seed: u16, space: &str) -> Outcome {
    let (leaves, mut source) = (shape.leaves(""), String::new());
    let (name, _) = shape.declare(&mut source);
    let copies =
        (0..).zip(&leaves).map(|(i, (path, _))| format!("list[{i}] = f32(input{path}); copy{path} = input{path};"));
    let pipeline = cx.kernel(&format!(
        "{} {source}
        @group(0) @binding(0) var<{space}> input: {name};
        @group(0) @binding(1) var<storage, read_write> list: array<f32>;
        @group(0) @binding(2) var<storage, read_write> copy: {name};
        @compute @workgroup_size(1) fn main() {{ {} }}",
        if source.contains("f16") { "enable f16;" } else { "" },
        copies.collect::<String>()
    ))?;
    let Some(layout) = pipeline.bindings().next().and_then(|(input, _)| input.layout.clone()) else {
        return fail("the input has no layout");
    };
    // Whole numbers below 2048 are exact in every type.
    let values: Vec<f32> =
        (0..leaves.len()).map(|index| ((usize::from(seed) + index * 37) % 2039 + 1) as f32).collect();
    let mut block = Block::new("input", &layout)?;
    for ((path, scalar), &value) in leaves.iter().zip(&values) {
        match *scalar {
            "f32" => block.set(&path[1..], value),
            "f16" => block.set(&path[1..], f16::from_f32(value)),
            "u32" => block.set(&path[1..], value as u32),
            _ => block.set(&path[1..], value as i32),
        }?;
    }

    let input = cx.buffer_from(BufferUsage::UNIFORM | BufferUsage::STORAGE, block.bytes())?;
    let list = cx.buffer(BufferUsage::STORAGE, values.len() as u64 * 4)?;
    let copy = cx.buffer(BufferUsage::STORAGE, layout.size())?;
    let mut group = pipeline.group(0);
    group.bind("list", &list).bind("copy", &copy);
    if space == "uniform" && seed.is_multiple_of(2) {
        let (mut per_draw, group) = (pipeline.uniforms("input")?, group.build()?);
        per_draw.copy_matching(&block);
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).uniforms(&per_draw).dispatch(1, 1, 1))?;
    } else {
        let group = group.bind("input", &input).build()?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    }
    same_items(&list.read().values().await?, &values)?;

    let copy = Block::from_bytes("copy", &layout, copy.read().await?)?;
    let unpacked = leaves.iter().map(|(path, scalar)| match *scalar {
        "f32" => copy.get::<f32>(&path[1..]),
        "f16" => copy.get(&path[1..]).map(f16::to_f32),
        "u32" => copy.get::<u32>(&path[1..]).map(|value| value as f32),
        _ => copy.get::<i32>(&path[1..]).map(|value| value as f32),
    });
    same_items(&unpacked.collect::<Result<Vec<_>, _>>()?, &values)
}

const WORDS: &[&str] = &["f32", "f32", "u32", "i32"];

async fn any_nested_storage_struct_survives(cx: &Cx) -> Outcome {
    cx.property((Shape::any(WORDS), any::<u16>()), async |(shape, seed)| survives(cx, shape, seed, "storage").await)
        .await
}

async fn any_nested_uniform_struct_survives(cx: &Cx) -> Outcome {
    let shapes = Shape::any(WORDS).prop_map(Shape::for_uniform);
    cx.property((shapes, any::<u16>()), async |(shape, seed)| survives(cx, shape, seed, "uniform").await).await
}

async fn any_nested_struct_with_halves_survives(cx: &Cx) -> Outcome {
    cx.needs(Features::SHADER_F16)?;
    let inputs = (Shape::any(&["f16", "f16", "f32", "u32"]), any::<u16>(), any::<bool>());
    cx.property(inputs, async |(shape, seed, uniform)| match uniform {
        true => survives(cx, shape.for_uniform(), seed, "uniform").await,
        false => survives(cx, shape, seed, "storage").await,
    })
    .await
}

/// Binds `bytes`, whose every number is its own offset, and compares what `reads` see with `offsets`.
async fn gpu_offsets(cx: &Cx, structs: &str, space: &str, bytes: &[u8], reads: &[(&str, u64)], size: u64) -> Outcome {
    let copies: String = (0..).zip(reads).map(|(i, (path, _))| format!("list[{i}] = u32(input.{path});")).collect();
    let pipeline = cx.kernel(&format!(
        "{structs}
        @group(0) @binding(0) var<{space}> input: S;
        @group(0) @binding(1) var<storage, read_write> list: array<u32>;
        @compute @workgroup_size(1) fn main() {{ {copies} }}"
    ))?;
    same(pipeline.bindings().next().map(|(input, _)| input.min_size), Some(size))?;
    let input = cx.buffer_from(BufferUsage::UNIFORM | BufferUsage::STORAGE, &bytes[..size as usize])?;
    let list = cx.buffer(BufferUsage::STORAGE, reads.len() as u64 * 4)?;
    let group = pipeline.group(0).bind("input", &input).bind("list", &list).build()?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
    let offsets: Vec<u32> = reads.iter().map(|(_, offset)| *offset as u32).collect();
    same_items(&list.read().values().await?, &offsets).map_err(|stop| stop.about(format_args!("{space} {structs}")))
}

async fn the_reported_structs_have_their_offsets_on_the_gpu(cx: &Cx) -> Outcome {
    type Row = (&'static str, &'static [(&'static str, u64)], u64);
    const ROWS: [Row; 6] = [
        ("struct S { a: vec3f, b: f32, c: f32 }", &[("a.z", 8), ("b", 12), ("c", 16)], 32),
        ("struct S { a: f32, b: mat2x2f, c: f32 }", &[("b[0].x", 8), ("b[1].y", 20), ("c", 24)], 32),
        ("struct S { a: mat3x3f, b: f32 }", &[("a[1].x", 16), ("a[2].z", 40), ("b", 48)], 64),
        ("struct S { a: array<vec3f, 3> }", &[("a[1].x", 16), ("a[2].z", 40)], 48),
        ("struct I { v: vec3f } struct S { a: I, b: f32 }", &[("a.v.y", 4), ("b", 16)], 32),
        ("struct I { @align(16) v: f32 } struct S { a: f32, b: I, c: f32 }", &[("b.v", 16), ("c", 32)], 48),
    ];
    let bytes: Vec<u8> = (0..16).flat_map(|index| (index as f32 * 4.0).to_le_bytes()).collect();
    for (structs, reads, size) in ROWS {
        for space in ["uniform", "storage"] {
            gpu_offsets(cx, structs, space, &bytes, reads, size).await?;
        }
    }
    gpu_offsets(cx, "struct S { a: array<f32, 4>, b: f32 }", "storage", &bytes, &[("a[3]", 12), ("b", 16)], 20).await
}

async fn halves_have_their_offsets_on_the_gpu(cx: &Cx) -> Outcome {
    cx.needs(Features::SHADER_F16)?;
    let bytes: Vec<u8> = (0..20).flat_map(|index| f16::from_f32(index as f32 * 2.0).to_le_bytes()).collect();
    let structs = "enable f16; struct S { a: f16, b: vec3h, c: f16, d: mat3x3h }";
    for space in ["storage", "uniform"] {
        gpu_offsets(cx, structs, space, &bytes, &[("b.x", 8), ("c", 14), ("d[0].x", 16), ("d[2].z", 36)], 40).await?;
    }
    Ok(())
}

async fn a_runtime_array_holds_what_fits(cx: &Cx) -> Outcome {
    let pipeline = cx.kernel(
        "struct Path { count: u32, points: array<vec3f> }
        @group(0) @binding(0) var<storage, read_write> path: Path;
        @compute @workgroup_size(1) fn main() { path.count = arrayLength(&path.points); path.points[0].x = 1; }",
    )?;
    for (size, count) in [(32, 1), (76, 3)] {
        let path = cx.buffer(BufferUsage::STORAGE, size)?;
        let group = pipeline.group(0).bind("path", &path).build()?;
        cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).dispatch(1, 1, 1))?;
        same_items(&path.read().values().await?[..5], &[count, 0, 0, 0, 1f32.to_bits()])?;
    }
    cx.refused(pipeline.group(0).bind("path", &cx.buffer(BufferUsage::STORAGE, 28)?).build(), Rule::BindingSize)
}

async fn a_derived_struct_goes_through_a_shader(cx: &Cx) -> Outcome {
    #[derive(Pack, Debug, PartialEq)]
    struct Particle {
        age: u32,
        position: [f32; 3],
    }
    #[derive(Pack, Debug, PartialEq)]
    struct Swarm {
        particles: Vec<Particle>,
    }
    #[derive(Pack)]
    struct Step {
        turn: [f32; 9],
        years: u32,
    }

    let shader = cx.shader(
        "struct Particle { position: vec3f, @align(32) age: u32 }
        struct Swarm { particles: array<Particle> }
        struct Step { years: u32, turn: mat3x3f }
        @group(0) @binding(0) var<uniform> step: Step;
        @group(0) @binding(1) var<storage, read_write> swarm: Swarm;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
            let old = swarm.particles[id.x];
            swarm.particles[id.x] = Particle(step.turn * old.position, old.age + step.years);
        }",
    )?;
    let pipeline = cx.compute_pipeline(&rhi_core::ComputePipelineDesc::new(&shader))?;
    let swarm =
        |rows: [(u32, [f32; 3]); 2]| Swarm { particles: rows.map(|(age, position)| Particle { age, position }).into() };
    let plan = Plan::<Swarm>::new(&shader.reflection().layout_of("Swarm")?)?;
    let buffer = cx.storage(&plan.bytes(&swarm([(1, [1.0, 2.0, 3.0]), (2, [4.0, 5.0, 6.0])]))?)?;
    let (mut step, group) = (pipeline.uniforms("step")?, pipeline.group(0).bind("swarm", &buffer).build()?);
    step.pack(&Step { turn: [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 0.0, 0.0], years: 10 })?;
    cx.compute(|pass| _ = pass.pipeline(&pipeline).group(&group).uniforms(&step).dispatch(2, 1, 1))?;
    same(plan.read(&buffer.read().await?)?, swarm([(11, [6.0, 1.0, 2.0]), (12, [12.0, 4.0, 5.0])]))
}

async fn what_no_buffer_can_hold_names_the_fix(cx: &Cx) -> Outcome {
    for (members, fix) in [("a: array<f32, 4>, b: f32", "array<vec4<f32>, 1>"), ("a: bool", "u32")] {
        let shader = cx.shader(&format!("struct S {{ {members} }} @group(0) @binding(0) var<uniform> s: S;"));
        cx.refused_naming(shader, Rule::InvalidLayout, &[fix])?;
    }
    Ok(())
}
