//! Reads a test file: its sections, its requirements and its RUN lines.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::split_words;

pub struct Script<'a> {
    /// Each embedded file's name and content.
    pub sections: Vec<(&'a str, String)>,
    pub requirements: Vec<&'a str>,
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Write the sections to the scratch folder.
    Split,
    Compile(Vec<String>),
    /// Compile the whole file with these flags, run it, and check what it puts.
    Expect(Vec<String>),
    /// Run a pipeline and check its results, then perhaps FileCheck with these options.
    Execute {
        pipeline: PathBuf,
        modules: Vec<PathBuf>,
        file_check: Option<Vec<String>>,
    },
}

impl<'a> Script<'a> {
    /// `scratch` is what `%t` stands for.
    pub fn parse(text: &'a str, scratch: &Path) -> Result<Script<'a>> {
        let mut script = Script { sections: Vec::new(), requirements: Vec::new(), steps: Vec::new() };
        for line in text.trim_start_matches('\u{feff}').split_inclusive('\n') {
            if let Some(name) = line.strip_prefix("#--- ").or_else(|| line.strip_prefix("//--- ")) {
                let name = name.trim();
                ensure!(Path::new(name).file_name() == Some(name.as_ref()), "the section `{name}` is not a file name");
                script.sections.push((name, String::new()));
            } else if let Some((_, content)) = script.sections.last_mut() {
                content.push_str(line);
            }
            if let Some((_, command)) = line.split_once("RUN:") {
                script.steps.push(Step::parse(command, scratch)?);
            } else if let Some((_, requirement)) = line.split_once("REQUIRES:") {
                script.requirements.push(requirement.trim());
            }
        }
        ensure!(script.steps.iter().any(|step| *step != Step::Split), "no RUN line compiles or runs anything");
        Ok(script)
    }
}

impl Step {
    fn parse(command: &str, scratch: &Path) -> Result<Step> {
        let command = command.trim().replace("%if Vulkan %{", "").replace("%}", "");
        let words = split_words(&command)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let expand = |words: &[&str]| -> Vec<String> {
            words.iter().map(|word| word.replace("%t", &scratch.to_string_lossy())).collect()
        };
        let (first, piped) = words.split_at(words.iter().position(|word| *word == "|").unwrap_or(words.len()));
        let file_check = match piped {
            [] => None,
            ["|", "FileCheck", "%s", options @ ..] => Some(expand(options)),
            _ => bail!("cannot run `{command}`"),
        };
        Ok(match (first, file_check) {
            (["split-file", "%s", "%t"], None) => Step::Split,
            (["%dxc_target" | "%dxc_target_lib", arguments @ ..], None) => Step::Compile(expand(arguments)),
            (["%expect", flags @ ..], None) => Step::Expect(expand(flags)),
            (["%offloader", arguments @ ..], file_check) => {
                let mut paths = expand(arguments).into_iter().filter(|word| !word.ends_with("-validation-layer"));
                let Some(pipeline) = paths.next() else { bail!("`{command}` names no pipeline") };
                Step::Execute { pipeline: pipeline.into(), modules: paths.map(PathBuf::from).collect(), file_check }
            }
            _ => bail!("cannot run `{command}`"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sections_and_directives_with_crlf() {
        let text = "#--- a.hlsl\r\nint a;\r\n//--- end\r\nREQUIRES: Half\r\n\
                    # RUN: %dxc_target %if Vulkan %{ -Zpr %} -Fo %t.o\r\n\
                    // RUN: %offloader --validation-layer %t/p.yaml %t.o | FileCheck %s\r\n";
        let script = Script::parse(text, Path::new("/a b/t")).unwrap();
        assert_eq!(script.sections[0], ("a.hlsl", "int a;\r\n".to_owned()));
        assert_eq!(script.requirements, ["Half"]);
        let compile = Step::Compile(["-Zpr", "-Fo", "/a b/t.o"].map(String::from).into());
        let execute = Step::Execute {
            pipeline: "/a b/t/p.yaml".into(),
            modules: vec!["/a b/t.o".into()],
            file_check: Some(vec![]),
        };
        assert_eq!(script.steps, [compile, execute]);
    }

    #[test]
    fn refuses_what_it_cannot_run() {
        for text in ["RUN: not %dxc_target a", "RUN: %offloader a | grep b", "RUN: split-file %s %t", "#--- ../a\n"] {
            assert!(Script::parse(text, Path::new("t")).is_err(), "{text}");
        }
    }
}
