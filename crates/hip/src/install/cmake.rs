//! A small ROCm root for CMake.
//!
//! ROCm's own packages look for clang's runtime beside the compiler's path, which is ours, and Debian keeps them
//! where CMake does not look. These say only what a build through spirefly needs.

use super::{Llvm, Rocm, support_folder};
use crate::error::Result;

const LANGUAGE_PACKAGE: &str = include_str!("cmake/hip-lang-config.cmake");
const LIBRARY_PACKAGE: &str = include_str!("cmake/hip-config.cmake");
const VERSION_CHECK: &str = include_str!("cmake/hip-config-version.cmake");

pub fn root(rocm: &Rocm, llvm: &Llvm) -> Result<String> {
    let facts = [
        ("INCLUDE", rocm.include_folder()),
        ("RUNTIME", rocm.runtime()?),
        ("VERSION", rocm.version_text()),
        ("CLANG", format!("{}/clang++", llvm.bin)),
    ];
    let quoted = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
    let settings: String =
        facts.iter().map(|(name, value)| format!("set(_SPIREFLY_{name} \"{}\")\n", quoted(value))).collect();
    support_folder(&[
        ("lib/cmake/hip-lang/hip-lang-config.cmake", &(settings.clone() + LANGUAGE_PACKAGE)),
        ("lib/cmake/hip-lang/hip-lang-config-version.cmake", &(settings.clone() + VERSION_CHECK)),
        ("lib/cmake/hip/hip-config.cmake", &(settings.clone() + LIBRARY_PACKAGE)),
        ("lib/cmake/hip/hip-config-version.cmake", &(settings + VERSION_CHECK)),
    ])
}
