//! A private copy of a driver, the validation layer or glslang, and the environment that selects it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use super::{Environment, Part, apt};

/// The rewritten manifest, alone in its folder so that the loader finds nothing else there.
const MANIFEST: &str = "manifest/vulkan.json";

/// Replaces `root` with a fresh copy of `part`. It appears in one step, so it is whole if it exists.
pub fn install(part: Part, root: &Path) -> Result<()> {
    let (packages, manifest): (&[&str], _) = match part {
        Part::Driver => (&["libvulkan1", "mesa-vulkan-drivers"], Some(("usr/share/vulkan/icd.d", "lvp_icd"))),
        Part::Layer => {
            (&["vulkan-validationlayers"], Some(("usr/share/vulkan/explicit_layer.d", "VkLayer_khronos_validation")))
        }
        Part::SwiftShader => (&["libvulkan1", "chromium-common"], Some(("usr/lib/chromium", "vk_swiftshader_icd"))),
        Part::Glslang => (&["glslang-tools"], None),
    };
    let scratch = root.with_extension("partial");
    remove(&scratch)?;
    let unpacked = scratch.join("unpacked");
    fs::create_dir_all(unpacked.join("manifest"))?;

    for package in apt::download(packages, &scratch)? {
        // The C library works only with the dynamic linker of its own version.
        if !name_of(&package).starts_with("libc6_") {
            apt::unpack(&package, &unpacked)?;
        }
    }
    if let Some((manifests, prefix)) = manifest {
        let manifest = entries(&unpacked.join(manifests))
            .find(|file| name_of(file).starts_with(prefix))
            .with_context(|| format!("the packages {packages:?} hold no manifest named {prefix}"))?;
        fs::write(unpacked.join(MANIFEST), relocated(&fs::read_to_string(manifest)?, manifests))?;
    }

    if root.exists() {
        fs::rename(root, scratch.join("replaced"))?;
    }
    fs::rename(&unpacked, root)?;
    remove(&scratch)
}

/// `base`, with what makes a process use the copy of `part` in `root`.
pub fn environment(part: Part, root: &Path, base: &Environment) -> Result<Environment> {
    let manifest = root.join(MANIFEST);
    ensure!(part == Part::Glslang || manifest.is_file(), "{} is missing", manifest.display());

    let mut libraries: Vec<PathBuf> = entries(&root.join("usr/lib")).chain(entries(&root.join("lib"))).collect();
    libraries.retain(|folder| name_of(folder).contains("-linux-"));
    let inherited = base.get("LD_LIBRARY_PATH").cloned().or_else(|| env::var_os("LD_LIBRARY_PATH"));
    libraries.extend(inherited.iter().flat_map(env::split_paths).filter(|folder| folder != Path::new("")));

    let mut environment = base.clone();
    environment.insert("LD_LIBRARY_PATH", env::join_paths(libraries).context("the build folder's path has a colon")?);
    match part {
        // Loaders before 1.3.207 know only the second name.
        Part::Driver | Part::SwiftShader => {
            environment.extend(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, manifest.clone().into())));
        }
        Part::Layer => environment.extend([("VK_LAYER_PATH", root.join("manifest").into())]),
        Part::Glslang => {
            // Last, so that the tools that come with it hide none of the system's.
            let inherited = env::var_os("PATH").unwrap_or_default();
            environment.insert("PATH", env::join_paths(env::split_paths(&inherited).chain([root.join("usr/bin")]))?);
        }
    }
    Ok(environment)
}

/// Points the library of a manifest from `folder` at the unpacked copy. The loader resolves a relative
/// path from the manifest's folder, and a bare name through `LD_LIBRARY_PATH`.
fn relocated(manifest: &str, folder: &str) -> String {
    manifest.replace("\"/usr/lib/", "\"../usr/lib/").replace("\"./", &format!("\"../{folder}/"))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absolute_library_path_becomes_relative_to_the_manifest() {
        let manifest = r#"{"library_path": "/usr/lib/x86_64-linux-gnu/libvulkan_lvp.so"}"#;
        assert_eq!(relocated(manifest, "any"), r#"{"library_path": "../usr/lib/x86_64-linux-gnu/libvulkan_lvp.so"}"#);
    }

    #[test]
    fn a_library_beside_the_manifest_is_found_where_it_was_unpacked() {
        assert_eq!(relocated(r#""./driver.so""#, "usr/lib/browser"), r#""../usr/lib/browser/driver.so""#);
    }

    #[test]
    fn a_folder_without_its_manifest_is_not_used() {
        assert!(environment(Part::Driver, Path::new(env!("CARGO_MANIFEST_DIR")), &Environment::new()).is_err());
    }
}
