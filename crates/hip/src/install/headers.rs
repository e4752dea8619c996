//! The `-cc1` flags for HIP's headers, with what older headers need from a newer clang.

use super::{Llvm, Rocm, support_folder};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::job::Cc1;
use crate::options::{Arg, Id, Options};

/// Clang's own header, which every HIP file starts with.
pub const RUNTIME_WRAPPER: &str = "__clang_hip_runtime_wrapper.h";

const WAVE_MACRO: &str = "__AMDGCN_WAVEFRONT_SIZE";

/// From this release on, HIP's headers use no macro or function that clang has dropped.
const SELF_SUFFICIENT: [u32; 3] = [7, 0, 0];
/// Before this release, `hip_fp16.h` calls functions that clang's headers used to declare.
const OWN_RECIPROCAL: [u32; 3] = [5, 7, 0];

const RECIPROCALS: [&str; 2] = [
    "__llvm_amdgcn_rcp_f16(v)=__builtin_amdgcn_rcph(v)",
    "__llvm_amdgcn_rcp_2f16(v)=(_Float16_2{__builtin_amdgcn_rcph(static_cast<__half2_raw>(v).data.x), \
     __builtin_amdgcn_rcph(static_cast<__half2_raw>(v).data.y)})",
];

/// Puts the headers on the search path of a `-cc1` command, and includes the wrapper before any header of the user's.
pub fn add(flags: &mut Vec<String>, options: &Options, rocm: &Rocm) -> Result<()> {
    let after = |flags: &[String], is_it: &dyn Fn(&[String]) -> bool| flags.windows(2).position(is_it).map(|at| at + 2);
    let mut ours = Vec::new();
    if rocm.is_system() {
        ours.extend(words!["-idirafter", rocm.include_folder()]);
    } else {
        // Before the C library's folders, one of which may hold another HIP.
        let c_library =
            flags.iter().position(|flag| flag == "/usr/local/include" || flag == "-internal-externc-isystem");
        let at = c_library.map_or(flags.len(), |at| at - usize::from(flags[at].starts_with('/')));
        flags.splice(at..at, words!["-internal-isystem", rocm.include_folder()]);
    }
    if options.switch(Id::HipWrapper) != Some(false) {
        ours.extend(words!["-include", RUNTIME_WRAPPER]);
    }
    if options.has(Id::HipStdPar) {
        ours.extend(parallel_algorithms(options, rocm)?);
    }
    let at =
        after(flags, &|pair| pair[1].ends_with("/cuda_wrappers")).or(after(flags, &|pair| pair[0] == "-resource-dir"));
    let at = at.unwrap_or(flags.len());
    flags.splice(at..at, ours);
    Ok(())
}

/// `--hipstdpar` forwards the standard algorithms to rocThrust.
fn parallel_algorithms(options: &Options, rocm: &Rocm) -> Result<Vec<String>> {
    let parts = [
        ("--hipstdpar-thrust-path=", "", "thrust"),
        ("--hipstdpar-prim-path=", "", "rocprim"),
        ("--hipstdpar-path=", "/thrust/system/hip/hipstdpar", "hipstdpar_lib.hpp"),
    ];
    let mut flags = Vec::new();
    for (flag, usual, content) in parts {
        let named = options.all(Id::HipStdParPath).rfind(|arg| arg.name() == flag).map(Arg::value);
        let folder = named.map_or_else(|| rocm.include_folder() + usual, str::to_owned);
        if !std::path::Path::new(&folder).join(content).exists() {
            let remedy = format!("install rocThrust and rocPRIM, or give {flag}");
            return Err(Error::NotInstalled { what: format!("{content} in '{folder}'"), remedy });
        }
        flags.extend(words!["-idirafter", folder]);
    }
    Ok([flags, words!["-include", "hipstdpar_lib.hpp"]].concat())
}

fn lacks_reciprocals(rocm: &Rocm, llvm: &Llvm) -> bool {
    let clangs =
        || std::fs::read_to_string(format!("{}/include/__clang_hip_libdevice_declares.h", llvm.resource_folder()));
    rocm.version < OWN_RECIPROCAL && !clangs().is_ok_and(|text| text.contains("__llvm_amdgcn_rcp_f16"))
}

fn lacks_wave_size(rocm: &Rocm, llvm: &Llvm) -> bool {
    rocm.version < SELF_SUFFICIENT && llvm.traits.dropped_legacy
}

/// The flags that let `cc1` read these headers. `wave_size` is `None` for SPIR-V, where only the device knows.
pub fn adapt(rocm: &Rocm, llvm: &Llvm, wave_size: Option<u8>, cc1: &Cc1) -> Result<Vec<String>> {
    let mut definitions = Vec::new();
    if lacks_reciprocals(rocm, llvm) && cc1.values("-include").any(|name| name == RUNTIME_WRAPPER) {
        definitions.extend(RECIPROCALS.map(str::to_owned));
    }
    if let Some(size) = wave_size.filter(|_| lacks_wave_size(rocm, llvm)) {
        definitions.extend(["", "__"].map(|end| format!("{WAVE_MACRO}{end}={size}")));
    }
    // The user may have made up for it already.
    let name = |definition: &str| definition.split(['=', '(']).next().map(str::to_owned);
    let is_given = |definition: &str| cc1.values("-D").any(|given| name(given) == name(definition));
    let flags =
        definitions.iter().filter(|definition| !is_given(definition)).flat_map(|definition| words!["-D", definition]);
    let asks_device = wave_size.is_none() && !is_given(WAVE_MACRO);
    Ok(flags.chain(if asks_device { ask_device_for_warp_size(rocm)? } else { Vec::new() }).collect())
}

pub fn describe_adaptations(rocm: &Rocm, llvm: &Llvm) -> Vec<&'static str> {
    let all = [
        (lacks_wave_size(rocm, llvm), "__AMDGCN_WAVEFRONT_SIZE is defined for each pass, as these headers need it"),
        (lacks_reciprocals(rocm, llvm), "the reciprocals that hip_fp16.h calls are defined as clang's built-in"),
    ];
    all.into_iter().filter(|row| row.0).map(|row| row.1).collect()
}

/// Swaps in a copy of the header in which `warpSize` is a question to the device instead of a constant.
/// Code that needs the size while compiling then fails, where any guess would compute wrong results on some GPU.
fn ask_device_for_warp_size(rocm: &Rocm) -> Result<Vec<String>> {
    let path = format!("{}/hip/amd_detail/amd_warp_functions.h", rocm.include_folder());
    let constant = format!("static constexpr int warpSize = {WAVE_MACRO};");
    let Some(text) = std::fs::read_to_string(&path).ok().filter(|text| text.contains(&constant)) else {
        return Ok(Vec::new());
    };
    let question = "static constexpr struct { __attribute__((device, always_inline)) operator int() const \
                    { return __builtin_amdgcn_wavefrontsize(); } } warpSize{};";
    let refusal = format!(
        "\n#pragma clang deprecated({WAVE_MACRO}, \"amdgcnspirv has no wave size while compiling; use warpSize\")\n"
    );
    let name = files::name(&path);
    let folder = support_folder(&[(name, &(text.replace(&constant, question) + &refusal))])?;
    let definition = format!("{WAVE_MACRO}=__wave_size_is_unknown_for_amdgcnspirv");
    Ok(words!["-remap-file", format!("{path};{folder}/{name}"), "-D", definition, "-Werror=deprecated-pragma"])
}
