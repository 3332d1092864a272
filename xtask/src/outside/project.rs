//! A Cargo project in the system's temporary folder, where no setting of the checkout reaches it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A package with one program. Dropping it deletes it.
pub struct Project(TempDir);

impl Project {
    /// The name of the package and of its program.
    pub const NAME: &str = "first-picture";

    /// `dependencies` is the end of the manifest, from the line after `[dependencies]`.
    pub fn new(dependencies: &str, program: &str) -> Result<Self> {
        let project = Self(TempDir::with_prefix("rhi-").context("cannot create a temporary folder")?);
        let package = format!("[package]\nname = {:?}\nedition = \"2024\"\n", Self::NAME);
        let manifest = format!("{package}\n[workspace]\n\n[dependencies]\n{dependencies}\n");
        fs::write(project.folder().join("Cargo.toml"), manifest)?;
        fs::create_dir(project.folder().join("src"))?;
        fs::write(project.folder().join("src/main.rs"), program)?;
        Ok(project)
    }

    /// Where its manifest is.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// A call of cargo in its folder.
    pub fn cargo(&self, verb: &str) -> Command {
        let mut cargo = crate::cargo();
        cargo.arg(verb).current_dir(self.folder());
        cargo
    }
}
