use super::*;

fn specialize(source: &str, stage: Stages, entry: Option<&str>, constants: &[(&str, f64)]) -> Result<Program> {
    let constants: Vec<_> = constants.iter().map(|&(key, value)| (key.to_string(), value)).collect();
    let limits = Limits { max_immediate_size: 16, ..Limits::default() };
    Module::wgsl("s.wgsl", source).unwrap().specialize(stage, entry, &constants, Features::all(), &limits)
}

fn compute(source: &str, constants: &[(&str, f64)]) -> Result<Program> {
    specialize(source, Stages::COMPUTE, None, constants)
}

#[track_caller]
fn assert_refused(result: Result<Program>, rule: Rule, words: &[&str]) {
    let error = result.err().expect("it is refused");
    assert_eq!(error.rule(), rule, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn modules_and_programs_cross_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<Module>();
    shared::<Program>();
}

#[test]
fn the_entry_point_is_the_named_one_or_the_only_one_of_its_stage() {
    let source = "@fragment fn lit() {} @fragment fn unlit() {} @compute @workgroup_size(1) fn cull() {}";
    assert_eq!(compute(source, &[]).unwrap().entry_point().name, "cull");
    let program = specialize(source, Stages::FRAGMENT, Some("unlit"), &[]).unwrap();
    let kept: Vec<&str> = program.stage_info().module.entry_points.iter().map(|entry| &*entry.name).collect();
    assert_eq!(kept, ["unlit"]);
    let fragment = |name| specialize(source, Stages::FRAGMENT, name, &[]);
    assert_refused(fragment(None), Rule::EntryPoint, &["`lit`", "`unlit`"]);
    assert_refused(fragment(Some("unlitt")), Rule::EntryPoint, &["Did you mean `unlit`?"]);
    assert_refused(fragment(Some("cull")), Rule::EntryPoint, &["compute entry point"]);
    assert_refused(specialize(source, Stages::VERTEX, None, &[]), Rule::EntryPoint, &["@vertex"]);
}

#[test]
fn two_variables_at_one_slot_collide_only_when_one_entry_point_uses_both() {
    let source = "
        @group(1) @binding(2) var<uniform> sun: vec4f;
        @group(1) @binding(2) var<uniform> moon: vec4f;
        @fragment fn day() -> @location(0) vec4f { return sun; }
        @fragment fn eclipse() -> @location(0) vec4f { return sun + moon; }";
    let day = specialize(source, Stages::FRAGMENT, Some("day"), &[]).unwrap();
    let slots: Vec<_> = day.stage_info().module.global_variables.iter().map(|(_, variable)| variable.binding).collect();
    assert_eq!(slots, [Some(naga::ResourceBinding { group: 1, binding: 2 })]);
    let both = specialize(source, Stages::FRAGMENT, Some("eclipse"), &[]);
    assert_refused(both, Rule::BindingCollision, &["`sun`", "`moon`", "@group(1) @binding(2)", "s.wgsl:3:"]);
}

#[test]
fn writable_storage_in_a_vertex_stage_names_the_variable() {
    let vertex = |declaration: &str, value: &str| {
        let source = format!(
            "@group(0) @binding(0) {declaration}; @vertex fn main() -> @builtin(position) vec4f {{ return {value}; }}"
        );
        specialize(&source, Stages::VERTEX, None, &[])
    };
    assert_refused(vertex("var<storage, read_write> bones: vec4f", "bones"), Rule::VertexStageWrites, &["`bones`"]);
    let texture = vertex("var map: texture_storage_2d<r32float, read_write>", "textureLoad(map, vec2(0))");
    assert_refused(texture, Rule::VertexStageWrites, &["`map`"]);
    vertex("var<storage> bones: vec4f", "bones").unwrap();
    vertex("var<storage, read_write> bones: vec4f", "vec4f()").unwrap();
}

const TILED: &str = "
    @id(7) override width: u32;
    override height = 2u;
    override unused: f32;
    var<workgroup> tile: array<vec4f, width * 16>;
    @compute @workgroup_size(width, height) fn main() { tile[0] = vec4f(); }";

#[test]
fn overrides_go_by_name_or_id_and_resolve_the_workgroup_size() {
    for key in ["width", "7"] {
        let program = compute(TILED, &[("width", 1.0), (key, 8.0), ("elsewhere", 1.0)]).unwrap();
        assert_eq!(program.entry_point().workgroup_size, [8, 2, 1]);
        assert_eq!(program.stage_info().constants, [("7".to_string(), 8.0)]);
    }
}

#[test]
fn a_missing_or_unfit_override_is_named() {
    assert_refused(compute(TILED, &[]), Rule::Override, &["`width`", "s.wgsl:2"]);
    for value in [-1.0, 1.5, 5e9, f64::NAN] {
        assert_refused(compute(TILED, &[("7", value)]), Rule::Override, &["`width`", "u32"]);
    }
    assert_refused(compute(TILED, &[("7", 1.0), ("unused", 1e39)]), Rule::Override, &["`unused`"]);
    assert_refused(compute(TILED, &[("7", 1.0), ("height", 0.0)]), Rule::Override, &[]);
    let sized = "override n: i32; var<workgroup> a: array<u32, n>; @compute @workgroup_size(1) fn main() { a[0] = 1; }";
    assert_refused(compute(sized, &[("n", 0.0)]), Rule::Override, &[]);
    assert!(compute(sized, &[("n", 2e9)]).is_err());
}

#[test]
fn workgroup_limits_apply_after_overrides() {
    let sized = |width, height| compute(TILED, &[("width", width), ("height", height)]);
    sized(64.0, 4.0).unwrap();
    assert_refused(sized(257.0, 1.0), Rule::LimitExceeded, &["257", "max_workgroup_size_x"]);
    assert_refused(sized(64.0, 5.0), Rule::LimitExceeded, &["320", "max_workgroup_invocations"]);
    assert_refused(sized(65.0, 1.0), Rule::LimitExceeded, &["16640", "max_workgroup_storage"]);
}

#[test]
fn a_bool_in_workgroup_memory_takes_four_bytes() {
    let flags =
        |len| format!("var<workgroup> a: array<bool, {len}>; @compute @workgroup_size(1) fn f() {{ a[0] = true; }}");
    compute(&flags(4096), &[]).unwrap();
    assert_refused(compute(&flags(4097), &[]), Rule::LimitExceeded, &["16400"]);
}

#[test]
fn a_missing_feature_is_named_only_for_the_entry_point_that_needs_it() {
    let source = "
        enable f16;
        var<immediate> scale: f32;
        @fragment fn plain() {}
        @fragment fn both() -> @location(0) vec4h { return vec4h(f16(scale)); }
        @fragment fn wave(@location(0) x: f32) -> @location(0) f32 { return subgroupAdd(x); }";
    let module = Module::wgsl("s", source).unwrap();
    let with = |entry, features| module.specialize(Stages::FRAGMENT, Some(entry), &[], features, &Limits::CEILING);
    with("plain", Features::empty()).unwrap();
    with("both", Features::SHADER_F16 | Features::IMMEDIATES).unwrap();
    with("wave", Features::SUBGROUPS).unwrap();
    assert_refused(with("both", Features::empty()), Rule::MissingFeature, &["SHADER_F16", "IMMEDIATES"]);
    assert_refused(with("wave", Features::empty()), Rule::MissingFeature, &["SUBGROUPS"]);
}

#[test]
fn immediates_fit_the_limit() {
    let sized = |ty| format!("var<immediate> data: {ty}; @compute @workgroup_size(1) fn main() {{ let copy = data; }}");
    assert_eq!(compute(&sized("vec4f"), &[]).unwrap().entry_point().immediates, Some(0));
    assert_refused(compute(&sized("mat4x4f"), &[]), Rule::LimitExceeded, &["64 bytes of `data`", "is 16"]);
}

#[test]
fn built_in_inputs_count_against_the_inter_stage_limit_but_position_does_not() {
    let fragment = |count: u32, builtin: &str| {
        let inputs: String = (0..count).map(|at| format!("@location({at}) v{at}: f32, ")).collect();
        specialize(&format!("@fragment fn main({inputs} {builtin}) {{}}"), Stages::FRAGMENT, None, &[])
    };
    fragment(16, "@builtin(position) at: vec4f").unwrap();
    fragment(15, "@builtin(front_facing) front: bool").unwrap();
    assert_refused(fragment(16, "@builtin(front_facing) front: bool"), Rule::LimitExceeded, &["max_inter_stage"]);
    assert_refused(fragment(0, "@location(16) far: f32"), Rule::LimitExceeded, &["`far`"]);
}

#[test]
fn attribute_and_attachment_locations_fit_their_limits() {
    let vertex = "@vertex fn main(@location(16) at: vec4f) -> @builtin(position) vec4f { return at; }";
    assert_refused(specialize(vertex, Stages::VERTEX, None, &[]), Rule::LimitExceeded, &["max_vertex_attributes"]);
    let fragment = "@fragment fn main() -> @location(8) f32 { return 1; }";
    assert_refused(specialize(fragment, Stages::FRAGMENT, None, &[]), Rule::LimitExceeded, &["max_color_attachments"]);
}

#[test]
fn generated_code_has_the_offsets_of_the_specification_under_nested_align() {
    let source = "
        struct Inner { @align(16) x: f32 }
        struct Outer { a: f32, inner: Inner, b: f32 }
        @group(0) @binding(0) var<storage, read_write> all: array<Outer>;
        @compute @workgroup_size(1) fn main() { all[1].b = all[0].inner.x; }";
    let program = compute(source, &[]).unwrap();
    let stage = program.stage_info();
    let words = naga::back::spv::write_vec(stage.module, stage.info, &Default::default(), None).unwrap();
    // OpMemberDecorate with Offset, and OpDecorate with ArrayStride.
    let offsets: Vec<_> = words.windows(5).filter(|op| op[0] == 5 << 16 | 72 && op[3] == 35).map(|op| op[4]).collect();
    let strides: Vec<_> = words.windows(4).filter(|op| op[0] == 4 << 16 | 71 && op[2] == 6).map(|op| op[3]).collect();
    assert!(offsets.windows(3).any(|outer| outer == [0, 16, 32]), "{offsets:?}");
    assert_eq!(strides, [48]);
}
