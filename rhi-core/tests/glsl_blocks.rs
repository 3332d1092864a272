//! Blocks in GLSL source have the offsets of std140 and std430, however their structs nest.

#![cfg(feature = "glsl")]

use rhi_core::Stages;
use rhi_core::pack::{Layout, Rules};
use rhi_core::reflect::Module;

const STRUCTS: &str = "#version 450
    struct Leaf { float x; };
    struct Pair { vec2 p; float q; };
    struct Mid { float a; Leaf leaf; float b; };
    struct Top { float a; Mid mids[2]; Mid mid; float b; };
    struct Loose { Mid mid; bool flag; };";

const BODIES: [&str; 6] = [
    "float a; Leaf leaf; float z;",
    "Leaf leaf; float z;",
    "float a; Pair pair; Leaf leaves[3]; float z;",
    "float a; Mid mid; float z;",
    "float a[3]; Mid mids[2][2]; float z;",
    "float a; Top top; float z;",
];

/// The offset of every field and the stride of every array, at any depth.
fn places(layout: &Layout) -> Vec<u64> {
    let members = layout.members().flat_map(|(_, offset, member)| [offset].into_iter().chain(places(member)));
    members.chain(layout.stride()).chain(layout.element().into_iter().flat_map(places)).collect()
}

#[test]
fn every_kind_of_block_follows_its_rules_alone_and_beside_any_other() {
    let kinds = [
        ("layout(binding = N) uniform", Rules::Std140),
        ("layout(std140, binding = N) buffer", Rules::Std140),
        ("layout(binding = N) buffer", Rules::Std430),
        ("layout(push_constant) uniform", Rules::Std430),
    ];
    for (body, chosen) in BODIES.into_iter().flat_map(|body| (1..16).map(move |chosen| (body, chosen))) {
        // Push constants hold no arrays.
        if chosen >= 8 && (body.contains('[') || body.contains("Top")) {
            continue;
        }
        let blocks = || (0..).zip(kinds).filter(|(index, _)| chosen >> index & 1 == 1);
        let declared: String = blocks()
            .map(|(index, (kind, _))| {
                format!("{} B{index} {{ {body} }} b{index};\n", kind.replace('N', &index.to_string()))
            })
            .collect();
        let source = format!("{STRUCTS}\n{declared} void main() {{ Mid mids[2]; Loose loose; }}");
        let module = Module::glsl("blocks.comp", &source, Stages::COMPUTE).unwrap_or_else(|e| panic!("{source}\n{e}"));
        for (index, (_, rules)) in blocks() {
            let mut all = module.bindings().iter().chain(module.immediates());
            let layout = all.find(|binding| binding.name == format!("b{index}")).unwrap().layout.clone().unwrap();
            assert_eq!(places(&layout), places(&Layout::new(layout.ty(), rules).unwrap()), "b{index} of {source}");
        }
    }
}
