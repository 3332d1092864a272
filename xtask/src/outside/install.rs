//! `cargo xtask verify-install`: the README's program, built from the packages and from a git URL.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::project::Project;
use crate::vulkan::{self, Part};
use crate::{cargo, succeed, target_folder, workspace_manifest};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the README's program in two new projects that depend on the backend in `args` alone.
pub fn verify_install(driver: Part, args: &[OsString]) -> Result<()> {
    let backend = match args {
        [] => "rhi-vulkan",
        [name] if name == "vulkan" => "rhi-vulkan",
        [name] if name == "wgpu" => "rhi-wgpu",
        _ => bail!("`verify-install` takes one backend, vulkan or wgpu, or nothing for vulkan."),
    };
    let readme =
        fs::read_to_string(workspace_manifest().with_file_name("README.md")).context("cannot read README.md")?;
    let program = first_program(&readme)?.replace("rhi_vulkan", &backend.replace('-', "_"));
    let environment = vulkan::provide(&[driver], &target_folder()?.join("vulkan"))?;
    // The two projects share what they build of other crates.
    let target = target_folder()?.join("outside");

    let run = |project: Project, source: &str| {
        succeed(project.cargo("run").arg("--target-dir").arg(&target).envs(&environment))
            .with_context(|| format!("the README's program fails on {backend} from {source}"))?;
        eprintln!("xtask: the README's program draws its picture on {backend} from {source}");
        Ok(())
    };
    run(on_packages(backend, &program, &target)?, "the packages")?;
    // This one sees what is committed, and nothing else.
    let url = file_url(workspace_manifest().parent().context("the checkout has no folder")?);
    run(Project::new(&format!("{backend} = {{ git = {url:?} }}"), &program)?, &url)
}

/// A project in which newly made packages stand in for the registry's.
fn on_packages(backend: &str, program: &str, target: &Path) -> Result<Project> {
    let crates = ["rhi-derive", "rhi-core", backend];
    let mut package = cargo();
    package.args(["package", "--no-verify", "--allow-dirty", "--manifest-path"]).arg(workspace_manifest());
    succeed(package.arg("--target-dir").arg(target).args(crates.map(|name| format!("--package={name}"))))?;

    let patches = crates.map(|name| format!("{name} = {{ path = \"{name}-{VERSION}\" }}")).join("\n");
    let project = Project::new(&format!("{backend} = \"={VERSION}\"\n\n[patch.crates-io]\n{patches}"), program)?;
    for name in crates {
        let archive = fs::File::open(target.join(format!("package/{name}-{VERSION}.crate")))?;
        succeed(Command::new("tar").args(["-xzf", "-"]).stdin(archive).current_dir(project.folder()))?;
    }
    Ok(project)
}

/// The first block of Rust in a page.
fn first_program(page: &str) -> Result<String> {
    let block = page.lines().skip_while(|line| !line.starts_with("```rust")).skip(1);
    let program = block.take_while(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n");
    ensure!(
        program.contains("fn main") && program.contains("assert"),
        "the first block of Rust in README.md must be a whole program that asserts its pixels"
    );
    Ok(program)
}

fn file_url(folder: &Path) -> String {
    let path = folder.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
    // Cargo escapes the other characters itself.
    let path = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
    format!("file:///{}", path.trim_start_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rust_block_is_taken_whatever_the_line_ends() {
        let page = "```sh\r\nls\r\n```\r\n```rust\r\nfn main() {\r\nassert!(true) }\r\n```\r\n```rust\r\nother\r\n```";
        assert_eq!(first_program(page).unwrap(), "fn main() {\nassert!(true) }");
    }

    #[test]
    fn a_program_that_checks_nothing_is_refused() {
        assert!(first_program("```rust\nfn main() {}\n```").is_err());
        assert!(first_program("no code").is_err());
    }

    #[test]
    fn the_readme_has_such_a_program() {
        assert!(first_program(include_str!("../../../README.md")).unwrap().contains("rhi_vulkan"));
    }

    #[test]
    fn a_folders_name_stays_in_the_urls_path() {
        assert_eq!(file_url(Path::new("/home/c#/100%")), "file:///home/c%23/100%25");
    }
}
