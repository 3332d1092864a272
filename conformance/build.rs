//! Lists the accepted snapshots, so that the suite carries them inside it.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/snapshots");
    let mut names = Vec::new();
    for entry in fs::read_dir("src/snapshots")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".snap").map(str::to_owned));
    }
    names.sort();

    let mut table = String::from("&[\n");
    for name in names {
        let path = format!("/src/snapshots/{name}.snap");
        writeln!(table, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")?;
    }
    table.push(']');
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    Ok(fs::write(folder.join("snapshots.rs"), table)?)
}
