//! `cargo xtask check-install`: installs as a user would, and follows the docs in empty folders.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::copy_tree;
use crate::packages;
use crate::tools::{self, Tools, run_aloud};

/// In these pages each `sh` block is run, and a block whose first line has `file=NAME` is saved under that name.
const PAGES: [&str; 6] = ["install", "from-dxc", "from-hipcc", "outputs", "libdxcompiler", "cmake"];

#[derive(clap::Args)]
pub struct Options {
    /// The archive to try [default: a debug one, made now]
    archive: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let tools = Tools::install_vulkan()?;
    tools::install_debian(&[tools::DEBIAN_LLVM, tools::DEBIAN_BUILDS, &["fish", "zsh"]].concat())?;
    let archive = options.archive.clone().map_or_else(|| super::dist("dev"), Ok)?;
    let scratch = tempfile::Builder::new().prefix("spirefly install ").tempdir()?;
    let prefix = scratch.path().join("prefix");
    fs::create_dir(&prefix)?;
    run_aloud(Command::new("tar").arg("-xf").arg(archive).arg("--strip-components=1").arg("-C").arg(&prefix))?;

    // Starts with nothing but the archive's examples, and with the archive's commands first on the path.
    let follow = |name: &str, blocks: &[Block]| -> Result<()> {
        println!("{name}");
        let folder = scratch.path().join(name);
        copy_tree(&prefix.join(super::DOCS).join("examples"), &folder.join("examples"))?;
        let path = env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&tools.path())))?;
        for Block { file, text } in blocks {
            if let Some(file) = file {
                fs::write(folder.join(file), text)?;
                continue;
            }
            let mut shell = Command::new("bash");
            shell.args(["-euo", "pipefail", "-c", text]).current_dir(&folder).env("PATH", &path).env("prefix", &prefix);
            let output =
                shell.env_remove("LD_LIBRARY_PATH").env("SPIREFLY_CACHE_DIR", scratch.path().join("cache")).output()?;
            let printed = [output.stdout, output.stderr].concat();
            ensure!(output.status.success(), "in {name}, this failed:\n{text}\n{}", String::from_utf8_lossy(&printed));
        }
        Ok(())
    };
    for name in PAGES {
        follow(name, &blocks(&prefix.join(super::DOCS).join(format!("docs/{name}.md")))?)?;
    }
    // What the pages only claim. It goes on from where the CMake page stopped.
    follow("cmake", &[Block { file: None, text: include_str!("claims.sh").to_owned() }])?;
    from_git(&tools, scratch.path())?;
    from_packages(&scratch.path().join("packages"))
}

struct Block {
    file: Option<String>,
    text: String,
}

fn blocks(page: &Path) -> Result<Vec<Block>> {
    let text = fs::read_to_string(page).with_context(|| format!("cannot read {}", page.display()))?;
    let fenced = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let to_block = |(head, body): (&str, &str)| {
        let file = head.split_once(" file=").map(|(_, name)| name.to_owned());
        (file.is_some() || head == "sh").then(|| Block { file, text: format!("{body}\n") })
    };
    let blocks: Vec<Block> = fenced.filter_map(to_block).collect();
    ensure!(blocks.iter().any(|block| block.file.is_none()), "{} has no example to run", page.display());
    Ok(blocks)
}

/// This takes the last commit, not the working tree.
fn from_git(tools: &Tools, scratch: &Path) -> Result<()> {
    println!("cargo install --git");
    let (root, target) = (scratch.join("cargo"), tools::target_folder()?);
    let mut install = Command::new(env!("CARGO"));
    install.current_dir(scratch).args(["install", "--quiet", "--locked", "--debug", "spirefly", "--git"]);
    install.arg(format!("file://{}", tools::root().display())).arg("--root").arg(&root);
    run_aloud(install.arg("--target-dir").arg(&target))?;
    fs::write(scratch.join("a.hlsl"), "float4 main() : SV_Target { return 1; }")?;
    let compile = ["-spirv", "-T", "ps_6_0", "a.hlsl", "-Fo", "a.spv"];
    run_aloud(Command::new(root.join("bin/spirefly")).current_dir(scratch).args(compile))?;
    run_aloud(tools.command("spirv-val").current_dir(scratch).arg("a.spv"))?;
    // The install has put its own build of the command in the place of the checkout's.
    tools::build_compiler("dev").map(drop)
}

/// Cargo would verify each package by building it and all its dependencies alone. Checking them together finds the same
/// missing files much sooner.
fn from_packages(folder: &Path) -> Result<()> {
    println!("cargo package");
    let mut published = packages::for_target("host-tuple")?;
    published.retain(|it| it.source.is_none() && it.publish.is_none());
    let mut package = Command::new(env!("CARGO"));
    package.current_dir(tools::root()).args(["package", "--quiet", "--locked", "--allow-dirty", "--no-verify"]);
    run_aloud(package.args(published.iter().map(|it| format!("--package={}", it.name))))?;

    copy_tree(&tools::root().join("Cargo.lock"), &folder.join("Cargo.lock"))?;
    let mut manifest = "[workspace]\nresolver = '3'\nmembers = ['spirefly-*']\n[patch.crates-io]\n".to_owned();
    let target = tools::target_folder()?;
    for it in &published {
        let name = format!("{}-{}", it.name, it.version);
        let archive = target.join(format!("package/{name}.crate"));
        run_aloud(Command::new("tar").args(["--extract", "--touch", "--file"]).arg(archive).current_dir(folder))?;
        manifest += &format!("{} = {{ path = '{name}' }}\n", it.name);
    }
    // With the checkout's profile, its builds of the dependencies serve.
    fs::write(folder.join("Cargo.toml"), manifest + "[profile.dev]\ndebug = 'line-tables-only'\n")?;
    run_aloud(Command::new(env!("CARGO")).current_dir(folder).args(["check", "--quiet", "--target-dir"]).arg(target))
}
