//! The programs that `cargo xtask run` offers.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// The program of the package in `folder` that `name` means.
pub fn find(folder: &Path, name: Option<&OsString>) -> Result<String> {
    let bin = folder.join("src/bin");
    let mut programs: Vec<String> = (fs::read_dir(&bin).with_context(|| format!("cannot list {}", bin.display()))?)
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs") || path.join("main.rs").is_file())
        .filter_map(|path| path.file_stem()?.to_str().map(String::from))
        .collect();
    programs.sort();
    let Some(name) = name else { bail!("`run` needs a program's name. Choose from {}.", programs.join(", ")) };
    match programs.iter().find(|program| name.eq_ignore_ascii_case(program)) {
        Some(program) => Ok(program.clone()),
        None => bail!("there is no program {name:?}. Choose from {}.", programs.join(", ")),
    }
}

/// Whether it is worth setting up a driver for the program.
pub fn needs_gpu(program: &str) -> bool {
    program != "reflect"
}

/// Whether the program does without a file system.
pub fn runs_in_browser(program: &str) -> bool {
    !["hot-reload", "mips", "reflect"].contains(&program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_name_is_found_and_an_unknown_one_lists_the_programs() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples");
        assert_eq!(find(&folder, Some(&"Reflect".into())).unwrap(), "reflect");
        for name in [None, Some(&"teapot".into())] {
            assert!(find(&folder, name).unwrap_err().to_string().contains("reflect"));
        }
    }
}
