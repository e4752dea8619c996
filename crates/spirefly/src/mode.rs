//! Whose flags a command line holds.

use std::path::Path;

use spirefly_hip::Tool;
use spirefly_target::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Help,
    /// One of our own commands, named by the first argument.
    Subcommand,
    /// A job of the HIP driver that needs no other program, named by the first argument.
    Tool(Tool),
    Dxc,
    /// Clang's flags, with an HLSL input.
    ClangHlsl,
    Clang,
    Hipcc,
}

impl Mode {
    pub fn choose(program: &str, args: &[String]) -> Mode {
        let name = Path::new(program).file_stem().and_then(|name| name.to_str()).unwrap_or_default();
        let asked = args.iter().rev().find_map(|arg| arg.strip_prefix("--driver-mode="));
        match asked.unwrap_or(name) {
            "dxc" => return Mode::Dxc,
            "hipcc" => return Mode::Hipcc,
            _ => {}
        }
        if args.first().is_some_and(|first| crate::commands::exists(first)) {
            Mode::Subcommand
        } else if let Some(tool) = args.first().and_then(|first| Tool::from_name(first)) {
            Mode::Tool(tool)
        } else if args.iter().any(|arg| arg == "-spirv" || arg == "/spirv") || names_profile(args) {
            Mode::Dxc
        } else if args.is_empty() || args.iter().any(|arg| matches!(arg.as_str(), "--help" | "-help" | "-h")) {
            Mode::Help
        } else if has_hlsl_input(args) {
            Mode::ClangHlsl
        } else {
            Mode::Clang
        }
    }
}

/// The value of each use of a flag that takes it joined or as the next argument.
fn values<'a>(args: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(move |(index, arg)| match arg.strip_prefix(flag)? {
        "" => args.get(index + 1).map(String::as_str),
        joined => Some(joined),
    })
}

/// To clang, `-T` names a linker script, so only its value tells the two apart.
fn names_profile(args: &[String]) -> bool {
    values(args, "-T").chain(values(args, "/T")).any(|value| Profile::parse(value).is_some())
}

fn has_hlsl_input(args: &[String]) -> bool {
    match values(args, "-x").last() {
        Some(language) if language != "none" => language == "hlsl",
        _ => args.iter().any(|arg| !arg.starts_with('-') && arg.ends_with(".hlsl")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_habit_picks_its_mode() {
        for (line, mode) in [
            ("spirefly", Mode::Help),
            ("spirefly --help", Mode::Help),
            ("spirefly target spirv64", Mode::Subcommand),
            ("spirefly clang-offload-bundler --help", Mode::Tool(Tool::Bundler)),
            ("spirefly -spirv a.hlsl", Mode::Dxc),
            ("spirefly -T ps_6_0 a.hlsl", Mode::Dxc),
            ("spirefly /Tlib_6_3 a.hlsl", Mode::Dxc),
            ("spirefly --driver-mode=dxc --help", Mode::Dxc),
            ("/usr/bin/dxc.exe target", Mode::Dxc),
            ("spirefly -T link.ld a.o", Mode::Clang),
            ("spirefly --target=spirv-unknown-vulkan-compute a.hlsl", Mode::ClangHlsl),
            ("spirefly -x hlsl a.comp", Mode::ClangHlsl),
            ("spirefly -xhip a.hlsl", Mode::Clang),
            ("bin/hipcc a.cpp", Mode::Hipcc),
            ("spirefly --driver-mode=hipcc a.cpp", Mode::Hipcc),
            ("hipcc --driver-mode=g++ a.cpp", Mode::Clang),
        ] {
            let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Mode::choose(&words[0], &words[1..]), mode, "{line}");
        }
    }
}
