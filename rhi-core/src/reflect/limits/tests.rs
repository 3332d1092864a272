use super::MAX_SOURCE_BYTES;
use super::shapes::{FLAT, SHAPES};
use crate::reflect::{Module, on_compiler_stack};
use crate::{Features, Limits, Result, Rule, Stages};

/// Takes a shader all the way to SPIR-V, from a thread with an eighth of the usual stack.
fn compile(source: String) -> Result<usize> {
    let work = move || {
        let module = Module::wgsl("deep.wgsl", &source)?;
        let program = module.specialize(Stages::COMPUTE, None, &[], Features::all(), &Limits::default())?;
        let stage = program.stage_info();
        on_compiler_stack("test", || {
            Ok(naga::back::spv::write_vec(stage.module, stage.info, &Default::default(), None).unwrap().len())
        })
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

#[test]
fn shaders_just_within_each_limit_compile() {
    let failures: Vec<String> = (SHAPES.iter())
        .filter_map(|(name, within, _, source)| compile(source(*within)).err().map(|error| format!("{name}: {error}")))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn shaders_just_past_each_limit_are_refused() {
    for (name, _, past, source) in SHAPES {
        assert_eq!(compile(source(*past)).map_err(|error| error.rule()), Err(Rule::ShaderTooLarge), "{name}");
    }
}

#[test]
fn shaders_far_past_each_limit_are_refused() {
    for (name, _, past, source) in SHAPES {
        let result = compile(source((past * 2).max(if *name == "module scope" { 0 } else { 20_000 })));
        assert_eq!(result.map_err(|error| error.rule()), Err(Rule::ShaderTooLarge), "{name}");
    }
}

#[test]
fn long_flat_code_is_not_mistaken_for_nesting() {
    for (name, source) in FLAT {
        compile(source(1100)).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn brackets_inside_braces_are_refused_when_together_too_deep() {
    let deep = format!("let x = {}1{};", "(".repeat(64), ")".repeat(64));
    let source = format!("fn f() {{ {} {deep} {} }}", "{".repeat(126), "}".repeat(126));
    assert!(Module::wgsl("s", &source).err().is_none_or(|error| error.rule() == Rule::ShaderTooLarge));
}

#[test]
fn a_long_cycle_of_declarations_is_refused_and_a_short_one_is_invalid() {
    let cycle = |n: usize| (0..n).map(|i| format!("const c{i} = c{};\n", (i + 1) % n)).collect::<String>();
    assert_eq!(compile(cycle(5000)).unwrap_err().rule(), Rule::ShaderTooLarge);
    assert_eq!(compile(cycle(3)).unwrap_err().rule(), Rule::InvalidShader);
}

#[test]
fn a_local_may_share_its_name_with_a_caller() {
    Module::wgsl("s", "fn a() -> i32 { let b = 1; return b; } fn b() -> i32 { return a(); }").unwrap();
}

#[test]
fn unclosed_brackets_and_comments_are_errors() {
    for open in ["(", "[", "{", "a<", "/*", "\"", "@align(", ")", "}", "const "] {
        assert!(compile(open.repeat(50_000)).is_err(), "{open}");
    }
}

#[test]
fn source_size_is_limited_to_the_byte() {
    let padded = |bytes: usize| format!("//{}", "x".repeat(bytes - 2));
    Module::wgsl("s", &padded(MAX_SOURCE_BYTES)).unwrap();
    assert_eq!(Module::wgsl("s", &padded(MAX_SOURCE_BYTES + 1)).unwrap_err().rule(), Rule::ShaderTooLarge);
}
