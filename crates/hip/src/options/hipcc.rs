//! hipcc's habits, rewritten as clang's flags.

use super::{Id, Options};
use crate::error::{Error, Result};
use crate::files::{self, words};

const HIP_EXTENSIONS: [&str; 6] = ["cpp", "cxx", "cc", "C", "cu", "cuh"];

/// `variable` reads the environment.
pub fn with_hipcc_habits(args: &[String], variable: impl Fn(&str) -> Option<String>) -> Result<Vec<String>> {
    let appended = |name: &str| {
        let value = variable(name).unwrap_or_default();
        shlex::split(&value).ok_or_else(|| Error::invalid(name, &value))
    };
    let given = Options::parse(args)?;
    let stops = [Id::Compile, Id::Assemble, Id::Preprocess, Id::SyntaxOnly, Id::DependenciesOnly];
    let links = given.has(Id::Input) && !stops.iter().any(|&stop| given.has(stop)) && !given.mentions("--genco");
    let compiles = given.has(Id::Language)
        || given
            .all(Id::Input)
            .map(|input| files::extension(input.value()))
            .any(|extension| HIP_EXTENSIONS.contains(&extension) || matches!(extension, "hip" | "c"));

    let mut args = args.to_vec();
    if compiles {
        args.extend(appended("HIPCC_COMPILE_FLAGS_APPEND")?);
    }
    if links {
        args.extend(appended("HIPCC_LINK_FLAGS_APPEND")?);
        args.push("--hip-link".to_owned());
    }

    let options = Options::parse(&args)?;
    let mut rewritten = if given.has(Id::Input) && !options.has(Id::Optimize) { words!["-O3"] } else { Vec::new() };
    let mut language_is_set = false;
    let is_hip = |extension| {
        HIP_EXTENSIONS.contains(&extension)
            && (extension.starts_with("cu") || variable("HIP_COMPILE_CXX_AS_HIP").is_none_or(|it| it != "0"))
    };
    for arg in &options.args {
        let word = arg.words[0].as_str();
        if arg.id == Id::Language {
            language_is_set = arg.value() != "none";
        }
        if arg.id == Id::Input && !language_is_set && is_hip(files::extension(word)) {
            rewritten.extend(words!["-x", "hip", word, "-x", "none"]);
        } else if let Some(targets) = word.strip_prefix("--amdgpu-target=") {
            rewritten.push(format!("--offload-arch={targets}"));
        } else if word == "--genco" {
            rewritten.push("--offload-device-only".to_owned());
        } else {
            rewritten.extend_from_slice(&arg.words);
        }
    }
    if !rewritten.iter().any(|word| word.starts_with("--offload-arch=") || word.starts_with("--cuda-gpu-arch=")) {
        rewritten.extend(variable("HCC_AMDGPU_TARGET").map(|targets| format!("--offload-arch={targets}")));
    }
    Ok(rewritten)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(line: &str) -> String {
        let variable = |name: &str| match name {
            "HIPCC_COMPILE_FLAGS_APPEND" => Some("'-DA=1 2'".to_owned()),
            "HIPCC_LINK_FLAGS_APPEND" => Some("-lm".to_owned()),
            _ => None,
        };
        with_hipcc_habits(&shlex::split(line).unwrap(), variable).unwrap().join("|")
    }

    #[test]
    fn habits_become_flags() {
        assert_eq!(rewritten("-c a.cpp b.c"), "-O3|-c|-x|hip|a.cpp|-x|none|b.c|-DA=1 2");
        assert_eq!(rewritten("a.o -O1"), "a.o|-O1|-lm|--hip-link");
        assert_eq!(rewritten("-x c++ a.cpp -O0 -E"), "-x|c++|a.cpp|-O0|-E|-DA=1 2");
        assert_eq!(
            rewritten("--genco --amdgpu-target=gfx90a k.hip"),
            "-O3|--offload-device-only|--offload-arch=gfx90a|k.hip|-DA=1 2"
        );
        assert_eq!(rewritten("--version"), "--version");
    }
}
