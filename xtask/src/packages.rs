//! What Cargo knows of the crates in a build.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    /// The C library that it builds or finds.
    pub links: Option<String>,
    /// `None` for one of ours.
    pub source: Option<String>,
    /// `None` if it may be published anywhere.
    pub publish: Option<Vec<String>>,
    pub manifest_path: PathBuf,
}

/// Ours, and all that they depend on for a target.
pub fn for_target(target: &str) -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--quiet", "--locked", "--format-version=1", "--filter-platform", target]);
    let json = cargo.current_dir(crate::tools::root()).stderr(Stdio::inherit()).output()?.stdout;
    Ok(serde_json::from_slice::<Metadata>(&json).context("`cargo metadata` failed")?.packages)
}
