//! Finds HIP's headers and runtime.

use super::not_installed;
use crate::error::{Error, Result};
use crate::files::{self, variable};
use crate::options::{Id, Options};

#[derive(Debug)]
pub struct Rocm {
    pub root: String,
    /// Why this one was chosen.
    pub reason: &'static str,
    /// Major, minor and patch.
    pub version: [u32; 3],
}

impl Rocm {
    /// A root that a flag names must hold HIP; one from the environment is passed over if it does not.
    pub fn find(options: &Options) -> Result<Rocm> {
        let named = options.value(Id::HipPath).or(options.value(Id::RocmPath));
        let found = match named {
            Some(root) => Rocm::at((root.to_owned(), "a flag names it")),
            None => Rocm::roots(options).find_map(Rocm::at),
        };
        found.ok_or_else(|| {
            Rocm::missing(&named.map_or("HIP's headers".to_owned(), |root| format!("HIP's headers in '{root}'")))
        })
    }

    fn missing(what: &str) -> Error {
        not_installed(
            what,
            ["libamdhip64-dev rocm-device-libs", "rocm-hip-devel"],
            "name a ROCm install with --rocm-path",
        )
    }

    /// Every place that may hold a part of ROCm, best first.
    pub fn roots(options: &Options) -> impl Iterator<Item = (String, &'static str)> {
        let flags = [Id::HipPath, Id::RocmPath].map(|id| (options.value(id).map(str::to_owned), "a flag names it"));
        let variables = [
            (variable("HIP_PATH"), "HIP_PATH names it"),
            (variable("ROCM_PATH"), "ROCM_PATH names it"),
            (variable("CONDA_PREFIX"), "it is the active conda environment"),
        ];
        let named = flags.into_iter().chain(variables).filter_map(|(root, reason)| Some((root?, reason)));
        let pythons = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
        let wheels = pythons.flat_map(|python| {
            ["devel", "core"]
                .map(|part| files::matching(&python, &format!("lib/python3*/site-packages/_rocm_sdk_{part}")))
        });
        let amd = ["rocm", "rocm-*"].into_iter().flat_map(|name| files::matching("/opt", name));
        named
            .chain(wheels.flatten().map(|root| (root, "it is in the active Python environment")))
            .chain(amd.map(|root| (root, "it is AMD's default place")))
            .chain(["/usr/local", "/usr"].map(|root| (root.to_owned(), "it is the system's")))
    }

    fn at((root, reason): (String, &'static str)) -> Option<Rocm> {
        let text = std::fs::read_to_string(format!("{root}/include/hip/hip_version.h")).ok()?;
        let number = |part| text.split_once(&format!("HIP_VERSION_{part} "))?.1.split_whitespace().next()?.parse().ok();
        let version = [number("MAJOR")?, number("MINOR")?, number("PATCH").unwrap_or(0)];
        Some(Rocm { root: root.trim_end_matches('/').to_owned(), reason, version })
    }

    pub fn version_text(&self) -> String {
        self.version.map(|part| part.to_string()).join(".")
    }

    pub fn include_folder(&self) -> String {
        format!("{}/include", self.root)
    }

    /// Whether the headers are in a folder that the compiler searches anyway.
    pub fn is_system(&self) -> bool {
        matches!(self.root.as_str(), "/usr" | "/usr/local")
    }

    /// The path of `libamdhip64`. Python's wheels have it only under its versioned name.
    pub fn runtime(&self) -> Result<String> {
        let folders = ["lib".to_owned(), "lib64".to_owned(), multiarch_folder()];
        let patterns =
            ["", ".*"].iter().flat_map(|version| folders.iter().map(move |it| format!("{it}/libamdhip64.so{version}")));
        let mut libraries = patterns.flat_map(|pattern| files::matching(&self.root, &pattern));
        libraries.next().ok_or_else(|| Rocm::missing(&format!("libamdhip64 in '{}'", self.root)))
    }
}

/// Where Debian keeps this machine's libraries, under a root.
pub fn multiarch_folder() -> String {
    format!("lib/{}-linux-gnu", std::env::consts::ARCH)
}
