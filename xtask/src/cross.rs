//! Builds for other platforms: `cargo xtask check-platform` and `cargo xtask playground`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::packages;
use crate::release::copy_tree;
use crate::tools::{self, run_aloud};

const WASM: &str = "wasm32-unknown-unknown";
pub const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MACOS: &str = "aarch64-apple-darwin";
/// The release for which conda-forge has all three standard libraries.
const CONDA_RUST: &str = "1.96.0";
/// Dependencies whose build scripts need the target's C compiler and headers. A check links nothing, so it skips them.
const C_DEPENDENCIES: [&str; 2] = ["zstd-sys", "ring"];

/// Cargo, with a compiler that has the target's standard library, and the folder in which it builds.
fn cargo(subcommand: &str, target: &str) -> Result<(Command, PathBuf)> {
    let folder = tools::target_folder()?.join("cross");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(tools::root()).args([subcommand, "--quiet", "--locked", "--target", target]);
    cargo.arg("--target-dir").arg(&folder);
    let library = Command::new("rustc").args(["--print", "target-libdir", "--target", target]).output()?.stdout;
    if !Path::new(String::from_utf8(library)?.trim()).exists() {
        let host = format!("{}-unknown-linux-gnu", env::consts::ARCH);
        let libraries = [&host, WASM, WINDOWS, MACOS].map(|target| format!("rust-std-{target}={CONDA_RUST}"));
        // Its dependencies are a C tool chain, which the machine has already.
        let request = format!("--no-deps rust={CONDA_RUST} {}", libraries.join(" "));
        match tools::install_conda("cross-rust", &request.split(' ').collect::<Vec<_>>())? {
            Some(rust) => _ = cargo.env("RUSTC", rust.join("bin/rustc")),
            None => run_aloud(Command::new("rustup").args(["target", "add", target]))?,
        }
    }
    Ok((cargo, folder.join(target)))
}

/// Type-checks the command and the libraries for a platform that cannot be run here.
pub fn check(target: &str) -> Result<()> {
    let (mut cargo, _) = cargo("check", target)?;
    let metadata = packages::for_target(target)?;
    for package in metadata.iter().filter(|package| C_DEPENDENCIES.contains(&package.name.as_str())) {
        let links = package.links.as_ref().with_context(|| format!("{} links no library", package.name))?;
        cargo.arg("--config").arg(format!("target.{target}.{links}.rustc-link-lib=[]"));
    }
    // blake3 then assembles nothing.
    cargo.env("CARGO_FEATURE_PURE", "1").env("RUSTFLAGS", "-Dwarnings");
    run_aloud(cargo.args(["--package", "spirefly", "--package", "spirefly-dxcompiler"]))?;
    println!("the command and the libraries check for {target}");
    Ok(())
}

#[derive(clap::Args)]
pub struct PlaygroundOptions {
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    profile: String,
    /// Then lint the page's scripts, and try it in Chromium
    #[arg(long)]
    test: bool,
}

/// Makes the static site in `target/playground`.
pub fn playground(PlaygroundOptions { profile, test }: &PlaygroundOptions) -> Result<()> {
    let (mut cargo, built) = cargo("build", WASM)?;
    cargo.args(["--package", "spirefly-playground", "--profile", profile]);
    // A browser has no use for DWARF, which would be most of the download.
    run_aloud(cargo.args(["--config", &format!("profile.{profile}.debug=false")]))?;
    let (sources, site) = (tools::root().join("crates/playground"), tools::target_folder()?.join("playground"));
    copy_tree(&sources.join("web"), &site)?;
    fs::copy(built.join(tools::profile_folder(profile)).join("spirefly_playground.wasm"), site.join("spirefly.wasm"))?;
    println!("the playground is in {}", site.display());
    if *test {
        tools::install_debian(if which::which("npm").is_ok() { &["chromium"] } else { &["chromium", "npm"] })?;
        run_aloud(Command::new("npm").current_dir(&sources).args(["ci", "--silent", "--no-audit", "--no-fund"]))?;
        let mut npm = Command::new("npm");
        npm.current_dir(&sources).args(["test", "--silent"]).env("SITE", site);
        run_aloud(npm.env("SPIREFLY", tools::build_compiler("dev")?).env("CHROMIUM", which::which("chromium")?))?;
    }
    Ok(())
}
