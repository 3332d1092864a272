//! `bindgen PROGRAM.wasm FOLDER` does what `wasm-bindgen --target web --out-name program` does, with
//! a fifth of its dependencies.

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [program, folder] = &args[..] else { bail!("usage: bindgen PROGRAM.wasm FOLDER") };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(program).out_name("program").omit_default_module_path(false).web(true)?.generate(folder)
}
