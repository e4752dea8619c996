//! What may come next on a command line. The scripts in `dist/completions` ask this, so they list no flags themselves.

use spirefly_shader::command::dxc_flags;
use spirefly_target::{Environment, Processor, Profile, ShaderModel, Stage};

use crate::mode::Mode;

/// The words that the last one of `line` could become. With none, the shell offers files.
pub fn candidates(line: &str, commands: &clap::Command) -> Vec<String> {
    let (before, word) = line.rsplit_once(' ').unwrap_or_default();
    let before: Vec<String> = before.split_whitespace().skip(1).map(str::to_owned).collect();
    let values =
        |flag: &str, names: &mut dyn Iterator<Item = &str>| names.map(|name| format!("{flag}{name}")).collect();
    let mut all: Vec<String> = match (before.last().map(String::as_str), Mode::choose("spirefly", &before)) {
        (None, _) if !word.starts_with('-') => own_words(commands),
        (_, Mode::Subcommand) => {
            own_words(before.iter().fold(commands, |it, name| it.find_subcommand(name).unwrap_or(it)))
        }
        (Some("-T"), _) => profiles().collect(),
        _ if word.starts_with("-fspv-target-env=") => values("-fspv-target-env=", &mut Environment::names()),
        _ if word.starts_with("--offload-arch=") => {
            values(&word[..=word.rfind(['=', ',']).unwrap_or(0)], &mut Processor::all().iter().map(|it| it.name))
        }
        (_, Mode::Dxc) => values("-", &mut dxc_flags()),
        _ => values("", &mut spirefly_hip::flags().chain(["-spirv"])),
    };
    all.retain(|candidate| candidate.starts_with(word) && (word.starts_with('-') || !candidate.starts_with('-')));
    all.sort();
    all.dedup();
    all
}

fn own_words(command: &clap::Command) -> Vec<String> {
    let names = command.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name().to_owned());
    names.chain(command.get_arguments().filter_map(|it| Some(format!("--{}", it.get_long()?)))).collect()
}

fn profiles() -> impl Iterator<Item = String> {
    let of_stage = |stage| (0..=9).filter_map(move |minor| Profile { stage, model: ShaderModel::new(6, minor) }.name());
    Stage::all().flat_map(of_stage)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_place_on_a_line_has_its_own_words() {
        for (line, expected) in [
            ("spirefly ins", &["inspect"][..]),
            ("spirefly cache cl", &["clear"]),
            ("spirefly batch a --wa", &["--watch"]),
            ("spirefly batch ", &[]),
            ("spirefly -spi", &["-spirv"]),
            ("spirefly -spirv -fvk-use-s", &["-fvk-use-scalar-layout"]),
            ("spirefly -T lib_6_3", &["lib_6_3"]),
            ("spirefly -spirv -fspv-target-env=vulkan1.1s", &["-fspv-target-env=vulkan1.1spirv1.4"]),
            ("spirefly a.hip --offload-arch=gfx908,gfx90a", &["--offload-arch=gfx908,gfx90a"]),
            ("spirefly a.hip --expl", &["--explain"]),
        ] {
            assert_eq!(super::candidates(line, &crate::commands::grammar()), expected, "{line}");
        }
    }
}
