//! `cargo xtask dist`: the release archive.

pub mod check;

use std::fmt::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::packages;
use crate::tools::{self, run_aloud};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCS: &str = "share/doc/spirefly";

/// Files and folders of the repository, and their places in the archive.
const CONTENTS: [(&str, &str); 12] = [
    ("crates/dxcompiler/include", "include"),
    ("dist/cmake", "lib/cmake/spirefly"),
    ("dist/completions/spirefly.bash", "share/bash-completion/completions/spirefly"),
    ("dist/completions/spirefly.zsh", "share/zsh/site-functions/_spirefly"),
    ("dist/completions/spirefly.fish", "share/fish/vendor_completions.d/spirefly.fish"),
    ("README.md", "share/doc/spirefly/README.md"),
    ("CHANGELOG.md", "share/doc/spirefly/CHANGELOG.md"),
    ("LICENSE-APACHE", "share/doc/spirefly/LICENSE-APACHE"),
    ("LICENSE-MIT", "share/doc/spirefly/LICENSE-MIT"),
    ("docs", "share/doc/spirefly/docs"),
    ("examples/hip", "share/doc/spirefly/examples/hip"),
    ("examples/shaders", "share/doc/spirefly/examples/shaders"),
];

/// Returns the archive's path.
pub fn dist(profile: &str) -> Result<PathBuf> {
    let name = format!("spirefly-{VERSION}-{}-{}", env::consts::ARCH, env::consts::OS);
    let (target, staging) = (tools::target_folder()?, tempfile::tempdir()?);
    let prefix = staging.path().join(&name);

    copy_tree(&tools::build_compiler(profile)?, &prefix.join("bin/spirefly"))?;
    ["bin/dxc", "bin/hipcc"].iter().try_for_each(|link| symlink("spirefly", prefix.join(link)))?;
    // Built as this one kind of library, it gets link-time optimization.
    let arguments =
        ["rustc", "--quiet", "--package", "spirefly-dxcompiler", "--crate-type", "cdylib", "--profile", profile];
    run_aloud(Command::new(env!("CARGO")).current_dir(tools::root()).args(arguments))?;
    let library = format!("libdxcompiler{}", env::consts::DLL_SUFFIX);
    copy_tree(&target.join(tools::profile_folder(profile)).join(&library), &prefix.join("lib").join(library))?;

    CONTENTS.iter().try_for_each(|(from, to)| copy_tree(&tools::root().join(from), &prefix.join(to)))?;
    let version_file = prefix.join("lib/cmake/spirefly/spirefly-config-version.cmake");
    fs::write(&version_file, fs::read_to_string(&version_file)?.replace("@VERSION@", VERSION))?;
    fs::write(prefix.join(DOCS).join("THIRD-PARTY-LICENSES"), third_party_licences()?)?;

    let archive = target.join("dist").join(format!("{name}.tar.gz"));
    fs::create_dir_all(target.join("dist"))?;
    let mut tar = Command::new("tar");
    // Whoever unpacks it as root must not get files that belong to the builder.
    tar.args(["--create", "--sort=name", "--owner=0", "--group=0", "--use-compress-program"]);
    tar.arg(if profile == "dev" { "gzip -1" } else { "gzip -9" }).arg("--file").arg(&archive);
    run_aloud(tar.arg("--directory").arg(staging.path()).arg(name))?;
    Ok(archive)
}

/// Copies a file, or a folder with all that is in it.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))
        });
    }
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

/// The licences of the crates that are linked in, which ask to travel with the binaries.
fn third_party_licences() -> Result<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(tools::root()).args(["tree", "--edges=normal,no-proc-macro", "--prefix=none"]);
    let linked =
        String::from_utf8(tree.args(["--package=spirefly", "--package=spirefly-dxcompiler"]).output()?.stdout)?;
    let mut text = String::new();
    for package in packages::for_target("host-tuple")?.into_iter().filter(|package| package.source.is_some()) {
        let title = format!("{} v{}", package.name, package.version);
        if linked.lines().any(|line| line.trim_end_matches(" (*)") == title) {
            writeln!(
                text,
                "==== {title}: {}\n",
                package.license.with_context(|| format!("{title} names no licence"))?
            )?;
            // A crate that wraps a C library keeps that library's licence one folder down.
            for entry in
                walkdir::WalkDir::new(package.manifest_path.with_file_name("")).max_depth(2).sort_by_file_name()
            {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().to_uppercase();
                if entry.file_type().is_file() && ["LICEN", "COPYRIGHT", "NOTICE"].iter().any(|it| name.starts_with(it))
                {
                    writeln!(text, "{}", String::from_utf8_lossy(&fs::read(entry.path())?))?;
                }
            }
        }
    }
    Ok(text)
}
