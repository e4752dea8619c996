//! The directives that come before the main file: predefined macros, `-D` and `-include`.

use std::fmt::Write;

use crate::options::{LanguageVersion, Options};

/// The DXC release whose behaviour is followed, and the numbers that its macros give the stages.
const DXC_MACROS: &str = "\
#define __hlsl_dx_compiler 1
#define __DXC_VERSION_MAJOR 1
#define __DXC_VERSION_MINOR 9
#define __DXC_VERSION_RELEASE 2607
#define __DXC_VERSION_COMMITS 0
";

const COMMON_MACROS: &str = "\
#define __spirefly__ 1
#define __spirv__ 1
#define __SPIRV_MAJOR_VERSION__ 1
#define __SHADER_STAGE_PIXEL 0
#define __SHADER_STAGE_VERTEX 1
#define __SHADER_STAGE_GEOMETRY 2
#define __SHADER_STAGE_HULL 3
#define __SHADER_STAGE_DOMAIN 4
#define __SHADER_STAGE_COMPUTE 5
#define __SHADER_STAGE_LIBRARY 6
#define __SHADER_STAGE_MESH 13
#define __SHADER_STAGE_AMPLIFICATION 14
";

pub fn directives(options: &Options) -> String {
    let mut text = String::from(COMMON_MACROS);
    if options.target_macros.is_none() {
        text += DXC_MACROS;
    }
    let year = match options.language {
        LanguageVersion::V2016 => 2016,
        LanguageVersion::V2017 => 2017,
        LanguageVersion::V2018 => 2018,
        LanguageVersion::V2021 => 2021,
        LanguageVersion::V202x => 2029,
    };
    let numbers = [
        ("__HLSL_VERSION", year),
        ("__SHADER_TARGET_STAGE", options.profile.stage as u32),
        ("__SHADER_TARGET_MAJOR", options.profile.model.major.into()),
        ("__SHADER_TARGET_MINOR", options.profile.model.minor.into()),
        ("__SPIRV_MINOR_VERSION__", options.environment.spirv.minor.into()),
    ];
    for (name, value) in numbers.into_iter().chain(options.native_16_bit_types.then_some(("__HLSL_ENABLE_16_BIT", 1))) {
        _ = writeln!(text, "#define {name} {value}");
    }
    // A value stays within its own directive, even if it holds a newline or ends in a backslash.
    for (name, value) in options.target_macros.iter().flatten().chain(&options.defines) {
        _ = writeln!(text, "#define {}\n", format!("{name} {value}").lines().next().unwrap_or_default());
    }
    for path in &options.forced_includes {
        _ = writeln!(text, "#include \"{path}\"");
    }
    text
}
