//! GLSL and SPIR-V input, and std140 and std430, against glslang: the reference compiler.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;
use rhi_core::pack::{Block, Layout, Member, Rules, Scalar, Type};
use rhi_core::reflect::Module;
use rhi_core::{BufferUsage, ComputePipelineDesc, Options, Rule, Stages};

/// Compiles a compute shader, and returns the paths of its source and of its SPIR-V.
fn glslang(name: &str, source: &str) -> [PathBuf; 2] {
    let paths = ["comp", "spv"].map(|ending| Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.{ending}")));
    std::fs::write(&paths[0], source).unwrap();
    let output = Command::new("glslangValidator").arg("-V").arg(&paths[0]).arg("-o").arg(&paths[1]).output();
    let output = output.expect("glslang is missing: run `cargo xtask test`, or install Debian's glslang-tools");
    assert!(output.status.success(), "{source}\n{}", String::from_utf8_lossy(&output.stdout));
    paths
}

/// What SPIR-V says of its types, read without naga.
#[derive(Default)]
struct Decorations {
    /// The types of each struct's members, or of an array's element.
    parts: HashMap<u32, Vec<u32>>,
    /// By type, member and decoration.
    values: HashMap<(u32, Option<u32>, u32), u64>,
}

const BLOCK: u32 = 2;
const BUFFER_BLOCK: u32 = 3;
const ARRAY_STRIDE: u32 = 6;
const MATRIX_STRIDE: u32 = 7;
const OFFSET: u32 = 35;

impl Decorations {
    fn read(bytes: &[u8]) -> Self {
        let (words, mut found) = (bytemuck::pod_collect_to_vec::<u8, u32>(bytes), Self::default());
        let mut rest = &words[5..];
        while let Some(first) = rest.first() {
            let (instruction, after) = rest.split_at((first >> 16) as usize);
            match (first & 0xffff, &instruction[1..]) {
                (28 | 30, [id, parts @ ..]) => _ = found.parts.insert(*id, parts.into()),
                (71, &[id, kind]) => _ = found.values.insert((id, None, kind), 0),
                (71, &[id, kind, value]) => _ = found.values.insert((id, None, kind), value.into()),
                (72, &[id, member, kind, value]) => _ = found.values.insert((id, Some(member), kind), value.into()),
                _ => {}
            }
            rest = after;
        }
        found
    }

    /// Compares every offset and stride below the type `id`.
    fn compare(&self, id: u32, layout: &Layout, matrix_stride: Option<u64>) {
        match layout.ty() {
            Type::Struct(_) => {
                for (index, (name, offset, member)) in (0..).zip(layout.members()) {
                    assert_eq!(offset, self.values[&(id, Some(index), OFFSET)], "{layout:?}.{name}");
                    let stride = self.values.get(&(id, Some(index), MATRIX_STRIDE)).copied();
                    self.compare(self.parts[&id][index as usize], member, stride);
                }
            }
            Type::Array(_) => {
                assert_eq!(layout.stride(), Some(self.values[&(id, None, ARRAY_STRIDE)]), "{layout:?}");
                self.compare(self.parts[&id][0], layout.element().unwrap(), matrix_stride);
            }
            Type::Matrix { .. } => assert_eq!(layout.stride(), matrix_stride, "{layout:?}"),
            _ => {}
        }
    }
}

fn structure(types: Vec<Type>) -> Type {
    Type::structure("S", (0..).zip(types).map(|(index, ty)| Member::new(format!("m{index}"), ty))).unwrap()
}

fn any_struct() -> impl Strategy<Value = Type> {
    let scalar = || prop::sample::select(&[Scalar::F32, Scalar::F16, Scalar::U32, Scalar::I32][..]);
    let float = prop::sample::select(&[Scalar::F32, Scalar::F16][..]);
    let leaf = prop_oneof![
        scalar().prop_map(Type::Scalar),
        (scalar(), 2..=4u32).prop_map(|(scalar, len)| Type::Vector(scalar, len)),
        (float, 2..=4u32, 2..=4u32).prop_map(|(scalar, columns, rows)| Type::Matrix { scalar, columns, rows }),
    ];
    let member = leaf.prop_recursive(3, 16, 4, |inner| {
        let array = (inner.clone(), 1..=3u32).prop_map(|(element, len)| element.array(len).unwrap());
        prop_oneof![array, prop::collection::vec(inner, 1..=4).prop_map(structure)]
    });
    prop::collection::vec(member, 8..=16).prop_map(structure)
}

/// Its GLSL name and array lengths. The structs that it needs are added to `source`.
fn declare(ty: &Type, source: &mut String) -> (String, String) {
    let words = |scalar| match scalar {
        Scalar::F32 => ("float", ""),
        Scalar::F16 => ("float16_t", "f16"),
        Scalar::U32 => ("uint", "u"),
        _ => ("int", "i"),
    };
    let name = match ty {
        Type::Scalar(scalar) => words(*scalar).0.into(),
        Type::Vector(scalar, len) => format!("{}vec{len}", words(*scalar).1),
        Type::Matrix { scalar, columns, rows } => format!("{}mat{columns}x{rows}", words(*scalar).1),
        Type::Array(array) => {
            let (name, lengths) = declare(array.element(), source);
            return (name, format!("[{}]{lengths}", array.count().unwrap()));
        }
        Type::Struct(structure) => {
            let mut body = String::new();
            for member in structure.members() {
                let (name, lengths) = declare(&member.ty, source);
                write!(body, "{name} {}{lengths}; ", member.name).unwrap();
            }
            let name = format!("S{}", source.len());
            writeln!(source, "struct {name} {{ {body} }};").unwrap();
            name
        }
        other => unreachable!("{other} is not generated"),
    };
    (name, String::new())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn std140_and_std430_have_the_offsets_of_glslang(ty in any_struct()) {
        let mut source = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n".to_owned();
        let (name, _) = declare(&ty, &mut source);
        // The member after the struct shows its size.
        write!(source, "layout(std140, binding = 0) uniform U {{ {name} m0; float m1; }} u;
            layout(std430, binding = 1) buffer B {{ {name} m0; float m1; }} b;
            void main() {{ b.m1 = u.m1; }}").unwrap();
        let found = Decorations::read(&std::fs::read(&glslang("random", &source)[1]).unwrap());
        for (kind, rules) in [(BLOCK, Rules::Std140), (BUFFER_BLOCK, Rules::Std430)] {
            let (id, ..) = found.values.keys().find(|key| key.2 == kind).unwrap();
            found.compare(*id, &Layout::new(&structure(vec![ty.clone(), Type::F32]), rules).unwrap(), None);
        }
    }
}

const KERNEL: &str = "#version 450
layout(constant_id = 3) const float bias = 0.0;
struct Light { vec3 color; float power; };
layout(set = 0, binding = 0) uniform Params { float weights[2]; mat3 turn; Light light; } params;
layout(set = 0, binding = 1) buffer Results { float head; float values[]; };
void main() { values[1] = params.weights[1] + params.turn[2][1] + params.light.power + bias; }
";

#[test]
fn a_glsl_file_and_its_spirv_reflect_alike_and_run_on_both_backends() {
    let devices = [rhi_vulkan::open, rhi_wgpu::open].map(|open| open(&Options::default().driver_validation()).unwrap());
    for (path, device) in
        glslang("kernel", KERNEL).iter().flat_map(|path| devices.iter().map(move |device| (path, device)))
    {
        let shader = device.load_shader(path).unwrap();
        let layout = shader.reflection().layout_of("Params").unwrap();
        assert_eq!(layout.members().map(|(_, offset, _)| offset).collect::<Vec<_>>(), [0, 32, 80], "{path:?}");
        let pipeline = device.compute_pipeline(&ComputePipelineDesc::new(&shader).constant("bias", 4000)).unwrap();
        let mut params = pipeline.uniforms("params").unwrap();
        params.set("weights[1]", 1.0).unwrap().set("turn[2][1]", 20.0).unwrap().set("light.power", 300.0).unwrap();

        let results = device.buffer(BufferUsage::STORAGE, 12).unwrap();
        let group = pipeline.group(0).bind("Results", &results).build().unwrap();
        let mut encoder = device.encoder();
        let mut pass = encoder.compute();
        pass.pipeline(&pipeline).group(&group).uniforms(&params).dispatch(1, 1, 1);
        pass.end().unwrap();
        device.submit(encoder).unwrap();
        let layout = shader.reflection().layout_of("Results").unwrap();
        let results = Block::from_bytes("results", &layout, results.read().wait().unwrap()).unwrap();
        assert_eq!(results.get::<Vec<f32>>("values").unwrap(), [0.0, 4321.0], "{path:?}");
        assert_eq!(device.take_driver_messages(), [""; 0]);
    }
}

#[test]
fn damaged_spirv_is_accepted_or_refused_and_either_byte_order_is_read() {
    let bytes = std::fs::read(&glslang("damaged", KERNEL)[1]).unwrap();
    let swapped: Vec<u8> = bytes.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(Module::spirv("s", &swapped).unwrap().bindings(), Module::spirv("s", &bytes).unwrap().bindings());
    for at in (0..bytes.len()).step_by(3) {
        assert!(Module::spirv("s", &bytes[..at]).is_err() || at % 4 == 0);
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x15;
        if let Err(error) = Module::spirv("s", &damaged) {
            assert!(!error.fix().is_empty());
        }
    }
}

#[test]
fn spirv_that_is_row_major_or_too_deep_is_refused() {
    let row_major = KERNEL.replace("binding = 0)", "binding = 0, row_major)");
    assert_eq!(Module::load(&glslang("rows", &row_major)[1]).unwrap_err().rule(), Rule::InvalidLayout);
    let deep = KERNEL.replace("+ bias", &"+ head".repeat(1100));
    let nested = KERNEL.replace("{ values[1]", &format!("{{ {} values[1]", "if (head > 0) ".repeat(200)));
    for source in [deep, nested] {
        assert_eq!(Module::load(&glslang("deep", &source)[1]).unwrap_err().rule(), Rule::ShaderTooLarge);
    }
}

#[test]
fn glsl_past_a_limit_is_refused() {
    let lines = |n: usize, line: &str| -> String {
        (1..=n).map(|i| line.replace('@', &i.to_string()).replace('$', &(i - 1).to_string()) + "\n").collect()
    };
    let nested = |open: &str, close: &str, n| format!("{}x{}", open.repeat(n), close.repeat(n));
    let rows = [
        (String::new(), nested("(", ")", 50_000)),
        (String::new(), nested("-", "", 50_000)),
        (String::new(), nested("x = ", "", 20_000)),
        (String::new(), nested("x > 0 ? 1 : ", "", 10_000)),
        (String::new(), nested("{", "}", 20_000)),
        (String::new(), nested("if (x > 0) ", "", 10_000)),
        (String::new(), nested("if (x > 0) x++; else ", "", 5_000)),
        (lines(40, "#define M@ M$ + M$"), "M40".into()),
        (lines(5000, "#define M@ M$"), "M5000".into()),
        ("#define TWICE(a) a + a".into(), nested("TWICE(", ")", 40)),
        ("#define TWICE(a) a + a\n#define CALL(f, a) f(f(a))".into(), "CALL(TWICE, x)".into()),
        (format!("#if {}\n#endif", nested("(", ")", 50_000)), "x".into()),
        ("\\\n".repeat(1_000_000), "x".into()),
        ("struct S0 { int a; };".to_owned() + &lines(31, "struct S@ { S$ a, b; };"), "x".into()),
        ("const int c0 = 1;".to_owned() + &lines(40, "const int c@[2] = int[2](c$, c$);"), "x".into()),
    ];
    for (index, (before, statement)) in rows.iter().enumerate() {
        let source = format!("#version 450\n{before}\nvoid main() {{ int x = 1; {statement}; }}");
        assert_eq!(
            Module::glsl("s", &source, Stages::COMPUTE).unwrap_err().rule(),
            Rule::ShaderTooLarge,
            "row {index}"
        );
    }
}

#[test]
fn glsl_within_the_limits_is_read_and_an_error_has_its_place() {
    let sum = format!("x{}", " + x".repeat(400));
    let source = format!(
        "\u{feff}#version 450\r\n#define SQUARE(a) ((a) * (a))\r\n#if defined(SQUARE)\r\n#endif\r\n\
         void main() {{ int x = SQUARE(SQUARE(2)); {} x = {sum}; }}",
        "if (x > 0) x++; else ".repeat(70)
    );
    Module::glsl("s", &source, Stages::COMPUTE).unwrap();
    let error = Module::glsl("s.comp", "#version 450\nvoid main() { oops = 1; }", Stages::COMPUTE).unwrap_err();
    assert!(error.problem().starts_with("s.comp:2:15") && error.problem().contains("void main()"), "{error}");
    let error = Module::glsl("s.comp", "#version 450\nvoid main()\u{a0}{}", Stages::COMPUTE).unwrap_err();
    assert!(error.problem().starts_with("s.comp:2:12") && error.problem().contains("U+00A0"), "{error}");
}
