//! Finds clang and the tools that come with it.

use std::process::Command;
use std::sync::OnceLock;

use spirefly_jobs::cache::{Digest, Key, Store};
use spirefly_target::TargetId;

use super::{Rocm, not_installed};
use crate::error::{Error, Result};
use crate::files::{self, variable};
use crate::plan::Pipeline;

/// What differs between versions of LLVM.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub major: u32,
    pub pipeline: Pipeline,
    pub code_object_version: u32,
    /// Of the compressed bundle's header.
    pub compression_version: u16,
    /// Whether LLVM's own SPIR-V back end can compile HIP.
    pub spirv_backend: bool,
    /// Whether lld splits code generation with `--lto-partitions`, and ThinLTO imports shared memory.
    pub lto_partitions: bool,
    /// Whether host code for the new driver lists its kernels in the form that we register.
    pub offload_entries: bool,
    /// Whether clang has stopped defining `__AMDGCN_WAVEFRONT_SIZE` and linking `hip.bc`.
    pub dropped_legacy: bool,
}

const LLVM_19: Traits = Traits {
    major: 19,
    pipeline: Pipeline::Classic,
    code_object_version: 5,
    compression_version: 2,
    spirv_backend: false,
    lto_partitions: false,
    offload_entries: false,
    dropped_legacy: false,
};
const LLVM_20: Traits = Traits { major: 20, code_object_version: 6, ..LLVM_19 };
const LLVM_21: Traits = Traits { major: 21, lto_partitions: true, offload_entries: true, ..LLVM_20 };
const LLVM_22: Traits =
    Traits { major: 22, compression_version: 3, spirv_backend: true, dropped_legacy: true, ..LLVM_21 };
const LLVM_23: Traits = Traits { major: 23, pipeline: Pipeline::New, ..LLVM_22 };
const VERSIONS: [Traits; 5] = [LLVM_19, LLVM_20, LLVM_21, LLVM_22, LLVM_23];

impl Traits {
    /// What is assumed when no LLVM is installed.
    pub const USUAL: Traits = LLVM_22;

    fn of(major: u32) -> Option<Traits> {
        VERSIONS.into_iter().find(|traits| traits.major == major)
    }
}

#[derive(Debug)]
pub struct Llvm {
    pub clang: String,
    /// Why this clang was chosen.
    pub reason: &'static str,
    /// The first line of `--version`.
    pub banner: String,
    pub default_triple: String,
    pub bin: String,
    pub traits: Traits,
    identity: OnceLock<Digest>,
}

impl Llvm {
    pub fn find(rocm: Option<&Rocm>, store: Option<&Store>) -> Result<Llvm> {
        let named = variable("SPIREFLY_CLANG").map(|clang| (clang, "SPIREFLY_CLANG names it"));
        let named = named.or(variable("HIP_CLANG_PATH").map(|bin| (format!("{bin}/clang"), "it is in HIP_CLANG_PATH")));
        if let Some((clang, reason)) = named {
            return Llvm::at(which::which(&clang).map_or(clang, files::text), reason, store);
        }
        // A clang without its own lld serves only if there is no other.
        let has_lld = |clang: &str| files::is_file(&format!("{}/lld", files::folder(clang)));
        let found = Llvm::candidates(rocm).find(|(clang, _)| has_lld(clang)).or_else(|| Llvm::candidates(rocm).next());
        let (clang, reason) = found.ok_or_else(|| {
            let what = format!("clang from LLVM {}", supported());
            not_installed(what, ["clang-22 lld-22 llvm-22", "clang lld llvm"], "set SPIREFLY_CLANG")
        })?;
        Llvm::at(clang, reason, store)
    }

    /// Each clang of a supported version, best first. None is run: its version is the name of its headers' folder.
    pub fn candidates(rocm: Option<&Rocm>) -> impl Iterator<Item = (String, &'static str)> {
        let forks = ["llvm/bin/clang", "lib/llvm/bin/clang", "lib64/rocm/llvm/bin/clang"];
        let forks = rocm.into_iter().flat_map(move |rocm| forks.map(|path| format!("{}/{path}", rocm.root)));
        let on_path = |name: String| which::which_all(name).into_iter().flatten().map(files::text);
        let by_version = VERSIONS.iter().rev().flat_map(move |Traits { major, .. }| {
            let packaged = [format!("/usr/lib/llvm-{major}/bin/clang"), format!("/usr/lib64/llvm{major}/bin/clang")];
            on_path(format!("clang-{major}")).chain(packaged)
        });
        let all = (forks.map(|clang| (clang, "it comes with ROCm")))
            .chain(on_path("clang".to_owned()).map(|clang| (clang, "it is `clang` on the PATH")))
            .chain(by_version.map(|clang| (clang, "it is the newest supported version")));
        all.filter_map(|(clang, reason)| {
            // A link named clang may lead to ccache, or to us.
            let clang = files::canonical(&clang).filter(|clang| files::name(clang).starts_with("clang"))?;
            let has_headers =
                |major| std::path::Path::new(&format!("{}/../lib/clang/{major}", files::folder(&clang))).is_dir();
            let is_versioned =
                |major| files::name(&clang) == "clang" || files::name(&clang) == format!("clang-{major}");
            VERSIONS.iter().any(|it| is_versioned(it.major) && has_headers(it.major)).then_some((clang, reason))
        })
    }

    fn at(clang: String, reason: &'static str, store: Option<&Store>) -> Result<Llvm> {
        let key = Key::new("version").with_tool(clang.as_ref()).with_environment(&["LD_LIBRARY_PATH"]).finish();
        let answer = match store.and_then(|store| store.get::<String>(key)) {
            Some(answer) => answer,
            None => {
                let output = Command::new(&clang).arg("--version").output().map_err(Error::io("run", &clang))?;
                let answer = String::from_utf8_lossy(&output.stdout).into_owned();
                store.filter(|_| output.status.success()).inspect(|store| store.put(key, &answer));
                answer
            }
        };
        let after = |label| answer.split_once(label).and_then(|(_, rest)| rest.lines().next());
        let read = || {
            let traits = Traits::of(after("clang version ")?.split('.').next()?.parse().ok()?)?;
            Some((traits, after("Target: ")?.to_owned(), after("InstalledDir: ")?.to_owned()))
        };
        let Some((mut traits, default_triple, bin)) = read() else {
            return Err(Error::UnsupportedClang { clang, supported: supported() });
        };
        if !files::is_file(&format!("{bin}/lld")) {
            // The new pipeline hands bitcode to lld, which an older one cannot read.
            traits.pipeline = Pipeline::Classic;
        }
        let banner = answer.lines().next().unwrap_or_default().to_owned();
        Ok(Llvm { clang, reason, banner, default_triple, bin, traits, identity: OnceLock::new() })
    }

    /// Where clang keeps its own headers and libraries.
    pub fn resource_folder(&self) -> String {
        format!("{}/../lib/clang/{}", self.bin, self.traits.major)
    }

    /// A tool from beside clang, or else from the PATH.
    pub fn tool(&self, name: &str) -> Option<String> {
        let versioned = VERSIONS.iter().rev().map(|traits| format!("{name}-{}", traits.major));
        let own = [format!("{}/{name}", self.bin), format!("{name}-{}", self.traits.major), name.to_owned()];
        own.into_iter().chain(versioned).find_map(|name| which::which(name).ok().map(files::text))
    }

    /// As `tool`; a missing one keeps its bare name, so that `-###` can print it and running it says what is wrong.
    pub fn tool_or_name(&self, name: &str) -> String {
        self.tool(name).unwrap_or_else(|| name.to_owned())
    }

    pub fn missing_tool(&self, name: &str) -> Error {
        let major = self.traits.major;
        let (debian, fedora) = match name {
            "lld" | "ld.lld" => (format!("lld-{major}"), "lld"),
            "llvm-spirv" => (format!("llvm-spirv-{major}"), "spirv-llvm-translator-tools"),
            "ld" => ("binutils".to_owned(), "binutils"),
            _ => (format!("llvm-{major}"), "llvm"),
        };
        not_installed(name, [&debian, fedora], "put it on the PATH")
    }

    /// A cache key that changes with `tool`, with clang, and with the shared libraries that hold their code.
    pub fn key(&self, purpose: &str, tool: &str) -> Key {
        let identity = self.identity.get_or_init(|| {
            let entries = std::fs::read_dir(format!("{}/../lib", self.bin)).into_iter().flatten().flatten();
            let is_code = |name: &str| {
                name.contains(".so") && ["libLLVM", "libclang-cpp", "liblld"].iter().any(|it| name.starts_with(it))
            };
            let mut libraries: Vec<_> =
                entries.filter(|it| it.file_name().to_str().is_some_and(is_code)).map(|it| it.path()).collect();
            libraries.sort();
            let key =
                Key::new("llvm").with_tool(self.clang.as_ref()).with_environment(&["LD_LIBRARY_PATH", "LD_PRELOAD"]);
            libraries.iter().fold(key, |key, library| key.with_tool(library)).finish()
        });
        Key::new(purpose).with(identity.as_bytes()).with_tool(tool.as_ref())
    }

    /// The processors in this machine, as `tool` or LLVM's own lists them.
    pub fn native_targets(&self, tool: Option<&str>) -> Result<Vec<TargetId>> {
        let tool = tool.map(str::to_owned).or_else(|| self.tool("amdgpu-arch"));
        let tool = tool.ok_or_else(|| Error::Native("amdgpu-arch is not installed".to_owned()))?;
        let output = Command::new(&tool).output().map_err(Error::io("run", &tool))?;
        let names = String::from_utf8_lossy(&output.stdout);
        let targets = names.split_whitespace().map(TargetId::parse).collect::<std::result::Result<Vec<_>, _>>()?;
        if targets.is_empty() { Err(Error::Native("no AMD GPU was found".to_owned())) } else { Ok(targets) }
    }
}

fn supported() -> String {
    format!("{} to {}", VERSIONS[0].major, VERSIONS[VERSIONS.len() - 1].major)
}
