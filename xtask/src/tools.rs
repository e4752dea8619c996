//! The programs that tests need: finding them, and installing those that are missing.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// What the HIP tests and FileCheck need.
pub const DEBIAN_LLVM: &[&str] =
    &["clang-22", "lld-22", "llvm-22", "llvm-22-tools", "clang-tools-22", "libamdhip64-dev", "rocm-device-libs"];
/// An older LLVM and the build systems, with which the HIP driver is also tested.
pub const DEBIAN_BUILDS: &[&str] = &["clang-19", "lld-19", "cmake", "ninja-build", "make", "ccache", "g++"];
/// What tries the shader command and its libraries from outside.
const DEBIAN_CLIENTS: &[&str] = &["procps", "strace", "valgrind", "libvulkan1"];
/// What the servers of the remote tests need, and those servers. Of BuildStream we want only the programs in its wheel.
const DEBIAN_SERVERS: &[&str] = &["bubblewrap", "openssl", "python3-venv"];
const PYPI_SERVERS: [&[&str]; 2] =
    [&["buildgrid==0.4.4"], &["--no-deps", "--only-binary=:all:", "buildstream>=2.8,<3"]];
/// The validator and the software device, recent enough for every test.
const CONDA_VULKAN: &[&str] = &["spirv-tools>=2026.1", "mesa-lavapipe>=26.2", "libvulkan-loader"];
/// Their stand-ins where there is no conda client.
const DEBIAN_VULKAN: &[&str] = &["spirv-tools", "mesa-vulkan-drivers", "libvulkan1"];
const CONDA_CLIENTS: &[&str] = &["micromamba", "mamba", "conda"];

/// The repository's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// Cargo's output folder, which holds this program as `PROFILE/xtask`.
pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("xtask is not inside a target folder")?.to_owned())
}

/// Runs a command with its output shown on standard error, and fails if it does.
pub fn run_aloud(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.stdout(std::io::stderr()).status().with_context(|| format!("cannot start `{name}`"))?;
    ensure!(status.success(), "`{name}` failed ({status})");
    Ok(())
}

/// Builds the `spirefly` command with a Cargo profile, `dev` or `release`, and returns its path.
pub fn build_compiler(profile: &str) -> Result<PathBuf> {
    let arguments = ["build", "--quiet", "--package", "spirefly", "--profile", profile];
    run_aloud(Command::new(env!("CARGO")).current_dir(root()).args(arguments))?;
    Ok(target_folder()?.join(profile_folder(profile)).join("spirefly"))
}

pub fn profile_folder(profile: &str) -> &str {
    if profile == "dev" { "debug" } else { profile }
}

/// Where the validator and the Vulkan device are.
pub struct Tools {
    /// The conda environment, or nothing where the distribution's packages serve.
    conda: Option<PathBuf>,
}

impl Tools {
    /// Installs whatever any test lacks.
    pub fn install_all() -> Result<Tools> {
        install_debian(&[DEBIAN_LLVM, DEBIAN_BUILDS, DEBIAN_CLIENTS, DEBIAN_SERVERS].concat())?;
        install_servers()?;
        Tools::install_vulkan()
    }

    /// Installs whatever validating and running a shader lacks.
    pub fn install_vulkan() -> Result<Tools> {
        let conda = install_conda("tools", CONDA_VULKAN)?;
        if conda.is_none() {
            eprintln!("No conda client: using the distribution's Vulkan packages, with which some tests are skipped.");
            install_debian(DEBIAN_VULKAN)?;
        }
        Ok(Tools { conda })
    }

    /// `PATH` with the installed programs first.
    pub fn path(&self) -> OsString {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let ours = self.conda.iter().map(|conda| conda.join("bin")).chain(server_programs());
        let folders = ours.chain(env::split_paths(&inherited));
        env::join_paths(folders).expect("the target folder's name holds no colon")
    }

    /// A command that finds the installed programs.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("PATH", self.path());
        command
    }

    /// The Vulkan loader and the manifest of lavapipe, where we installed them.
    pub fn lavapipe(&self) -> Option<(PathBuf, PathBuf)> {
        let conda = self.conda.as_ref()?;
        let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH);
        Some((conda.join("lib/libvulkan.so.1"), conda.join(manifest)))
    }
}

/// Links to the servers alone, so that their Python does not take the place of the system's.
fn server_programs() -> Result<PathBuf> {
    Ok(target_folder()?.join("servers/programs"))
}

fn install_servers() -> Result<()> {
    let (programs, folder) = (server_programs()?, target_folder()?.join("servers"));
    if programs.exists() {
        return Ok(());
    }
    eprintln!("Installing from PyPI into {}: buildgrid buildstream", folder.display());
    run_aloud(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder))?;
    for packages in PYPI_SERVERS {
        let options = ["install", "--quiet", "--no-compile", "--disable-pip-version-check"];
        run_aloud(Command::new(folder.join("bin/pip")).args(options).args(packages))?;
    }
    let links = tempfile::tempdir_in(&folder)?;
    let is_server = |name: &OsStr| ["bgd", "buildbox-casd", "buildbox-run"].iter().any(|it| name == *it);
    for file in walkdir::WalkDir::new(&folder).into_iter().flatten() {
        if file.file_type().is_file() && is_server(file.file_name()) {
            std::os::unix::fs::symlink(file.path(), links.path().join(file.file_name()))?;
        }
    }
    // This comes last, so that an interrupted install is done again.
    Ok(std::fs::rename(links.keep(), programs)?)
}

/// Makes an environment in the target folder, unless it is there already. `None` if there is no conda client.
pub fn install_conda(name: &str, request: &[&str]) -> Result<Option<PathBuf>> {
    let folder = target_folder()?.join(name);
    // Written last, so that an interrupted install is done again.
    let receipt = folder.join("spirefly-packages.txt");
    let packages = request.join(" ");
    if !std::fs::read_to_string(&receipt).is_ok_and(|installed| installed == packages) {
        let Some(client) = CONDA_CLIENTS.iter().find_map(|name| which::which(name).ok()) else { return Ok(None) };
        eprintln!("Installing from conda-forge into {}: {packages}", folder.display());
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        let options = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
        run_aloud(Command::new(client).args(options).arg(&folder).args(request))?;
        std::fs::write(receipt, packages)?;
    }
    Ok(Some(folder))
}

/// Installs those of the packages that are missing, and says which.
pub fn install_debian(packages: &[&str]) -> Result<()> {
    if which::which("apt-get").is_err() {
        eprintln!("No apt-get here. The tests need this system's equivalents of: {}", packages.join(" "));
        return Ok(());
    }
    let missing: Vec<&str> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing with apt-get: {}", missing.join(" "));
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    for arguments in [vec!["update"], [&["install", "--yes", "--no-install-recommends"], &missing[..]].concat()] {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(arguments);
        if let Err(error) = run_aloud(&mut command) {
            bail!("cannot install {}: {error:#}", missing.join(" "));
        }
    }
    Ok(())
}

fn is_installed(package: &str) -> bool {
    let mut query = Command::new("dpkg-query");
    query.args(["--show", "--showformat=${db:Status-Status}", package]).stderr(Stdio::null());
    query.output().is_ok_and(|output| output.stdout == b"installed")
}
