//! ROCm's device libraries: bitcode that is linked into every device compile.

use spirefly_target::TargetId;

use super::rocm::multiarch_folder;
use super::{Llvm, Rocm, Traits, not_installed};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::options::{Arg, Id, Options};

/// Where, under a root, AMD's packages, conda, Python's wheels, Debian and Fedora keep them.
const LAYOUTS: [&str; 7] = [
    "amdgcn/bitcode",
    "lib/amdgcn/bitcode",
    "lib/llvm/amdgcn/bitcode",
    "lib64/amdgcn/bitcode",
    "lib/llvm-*/lib/clang/*/amdgcn/bitcode",
    "lib/clang/*/amdgcn/bitcode",
    "lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode",
];

pub struct DeviceLibs {
    pub folder: String,
}

/// The folders that flags and the environment name.
fn named_folders(options: &Options) -> Vec<String> {
    let flags = options.all(Id::DeviceLibPath).map(|arg| arg.value().to_owned());
    flags.chain(files::folders_in("HIP_DEVICE_LIB_PATH")).collect()
}

fn missing(what: String) -> Error {
    not_installed(what, ["rocm-device-libs"; 2], "give --rocm-device-lib-path or -nogpulib")
}

impl DeviceLibs {
    pub fn find(options: &Options, llvm: &Llvm) -> Result<DeviceLibs> {
        let has_libraries = |folder: &String| files::is_file(&format!("{folder}/ocml.bc"));
        let named = named_folders(options);
        let in_root = |(root, _): (String, _)| {
            let debian = format!("{root}/{}/amdgcn/bitcode", multiarch_folder());
            std::iter::once(debian).chain(LAYOUTS.iter().flat_map(move |layout| files::matching(&root, layout)))
        };
        let with_clang = format!("{}/lib/amdgcn/bitcode", llvm.resource_folder());
        let folder = match named.is_empty() {
            true => Rocm::roots(options).flat_map(in_root).chain([with_clang]).find(has_libraries),
            false => named.iter().rev().find(|folder| has_libraries(folder)).cloned(),
        };
        let place = if named.is_empty() { String::new() } else { format!(" in '{}'", named.join("', '")) };
        folder.map(|folder| DeviceLibs { folder }).ok_or_else(|| missing(format!("the ROCm device libraries{place}")))
    }

    fn path(&self, name: &str) -> Option<String> {
        Some(format!("{}/{name}.bc", self.folder)).filter(|path| files::is_file(path))
    }

    /// The newest code object version that both LLVM and these libraries support.
    pub fn code_object_version(&self, traits: Traits) -> u32 {
        let has = |version: &u32| self.path(&format!("oclc_abi_version_{version}00")).is_some();
        (5..=traits.code_object_version).rev().find(has).unwrap_or(4)
    }

    pub fn supports(&self, target: TargetId) -> bool {
        self.path(&isa_library(target)).is_some()
    }

    /// The `-cc1` flags that link the default libraries. `options` are those that `target` sees.
    pub fn flags(&self, options: &Options, compile: DeviceCompile) -> Result<Vec<String>> {
        let DeviceCompile { target, traits, code_object_version, sanitizes_addresses } = compile;
        let switch = |name: &str| options.switch_named(&format!("-f{name}"), &format!("-fno-{name}"));
        let control = |name: &str, on: bool| format!("oclc_{name}_{}", if on { "on" } else { "off" });
        let fast = switch("fast-math") == Some(true);
        let flushes = switch("gpu-flush-denormals-to-zero").or(switch("cuda-flush-denormals-to-zero"));
        // Before gfx9, denormals are slow enough that they are flushed unless asked for.
        let is_old = ["gfx6", "gfx7", "gfx8"].iter().any(|family| target.processor.name.starts_with(family));
        let denormals = control("daz_opt", flushes.unwrap_or(is_old));

        // Each with whether it must exist: newer libraries have dropped some controls.
        let mut libraries = vec![
            ("hip".to_owned(), false),
            ("ocml".to_owned(), true),
            ("ockl".to_owned(), true),
            (denormals, false),
            (control("unsafe_math", fast || switch("unsafe-math-optimizations") == Some(true)), false),
            (control("finite_only", fast || switch("finite-math-only") == Some(true)), false),
            (control("correctly_rounded_sqrt", switch("hip-fp32-correctly-rounded-divide-sqrt") != Some(false)), false),
            (control("wavefrontsize64", wave_size(options, target) == 64), true),
            (isa_library(target), true),
            (format!("oclc_abi_version_{code_object_version}00"), code_object_version >= 5),
        ];
        if traits.dropped_legacy {
            // Older libraries still need these two. They go last, as they would if given to clang by hand.
            let denormals = libraries.remove(3);
            libraries.rotate_left(1);
            libraries.push(denormals);
        }

        let absent =
            |name: &str| missing(format!("the device library {name}.bc, which {target} needs, in '{}'", self.folder));
        let mut flags = Vec::new();
        if sanitizes_addresses {
            // Its functions are called by code that is added later, so they must not be internalized.
            flags.extend(words!["-mlink-bitcode-file", self.path("asanrtl").ok_or_else(|| absent("asanrtl"))?]);
        }
        for (name, required) in libraries {
            match self.path(&name) {
                Some(path) => flags.extend(link_builtin(path)),
                None if required => return Err(absent(&name)),
                None => {}
            }
        }
        if let Some(path) = options.value(Id::InstrumentLib) {
            files::is_file(path)
                .then(|| flags.extend(link_builtin(path.to_owned())))
                .ok_or_else(|| Error::NoSuchFile(path.into()))?;
        }
        Ok(flags)
    }
}

#[derive(Clone, Copy)]
pub struct DeviceCompile {
    pub target: TargetId,
    pub traits: Traits,
    pub code_object_version: u32,
    pub sanitizes_addresses: bool,
}

/// The flags for `--hip-device-lib`, which replaces the default libraries.
pub fn named_flags(options: &Options) -> Result<Vec<String>> {
    let folders = named_folders(options);
    let find = |name: &str| {
        let paths = folders.iter().map(|folder| files::text(std::path::Path::new(folder).join(name)));
        paths.into_iter().find(|path| files::is_file(path)).ok_or_else(|| Error::NoSuchFile(name.to_owned()))
    };
    let paths = options.all(Id::DeviceLib).map(Arg::value).map(find).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().flat_map(link_builtin).collect())
}

fn link_builtin(path: String) -> [String; 2] {
    ["-mlink-builtin-bitcode".to_owned(), path]
}

fn isa_library(target: TargetId) -> String {
    format!("oclc_isa_version_{}", target.processor.name.trim_start_matches("gfx"))
}

/// `options` are those that `target` sees. Only processors with waves of 32 have a choice.
pub fn wave_size(options: &Options, target: TargetId) -> u8 {
    let wide = options.switch_named("-mwavefrontsize64", "-mno-wavefrontsize64") == Some(true);
    if wide { 64 } else { target.processor.wave_size }
}
