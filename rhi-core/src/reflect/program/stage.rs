//! What a backend compiles.

/// One stage of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct StageInfo<'a> {
    /// The name of the entry point.
    pub entry: &'a str,
    /// A module with that one entry point, its overrides applied and unused globals removed.
    pub module: &'a naga::Module,
    /// The result of validating `module`.
    pub info: &'a naga::valid::ModuleInfo,
    /// The WGSL that the module came from, if it did, for APIs that compile WGSL themselves.
    pub wgsl: Option<&'a str>,
    /// The overrides to apply to `wgsl`, keyed as WebGPU keys them.
    pub constants: &'a [(String, f64)],
}
