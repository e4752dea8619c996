//! Jobs: a tool, its arguments, its inputs and its outputs.

use std::fmt;

use spirefly_offload::fat_object;

use crate::files::{self, words};
use crate::plan::{FileType, Side};
use crate::tools::Tool;

#[derive(Clone, Debug)]
pub struct Job {
    /// For messages: "gfx90a compile of a.hip".
    pub label: String,
    pub step: Step,
    /// A job waits for those that write its inputs.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Compile(Cc1),
    /// A program whose one output depends on nothing but its arguments and the files that they name.
    Pure(Invocation),
    /// A program that writes its output in place, and so is given a temporary one.
    Staged(Invocation),
    Program(Invocation),
    Builtin(Tool, Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
}

/// One run of `clang -cc1`.
#[derive(Clone, Debug)]
pub struct Cc1 {
    pub clang: String,
    /// With `ACTION` where clang puts the action: SPIR-V embeds its command line, so the order shows.
    pub flags: Vec<String>,
    pub action: Vec<String>,
    pub side: Side,
    /// Whether the command compiles the source for several processors.
    pub is_one_of_several: bool,
    /// Whether the output is bitcode that outlasts the command.
    pub keeps_bitcode: bool,
    pub source: String,
    pub language: FileType,
    /// Empty for none.
    pub output: String,
    pub depfile: Option<Depfile>,
    pub embed: Option<Embed>,
}

#[derive(Clone, Debug)]
pub struct Depfile {
    pub path: String,
    pub system_headers: bool,
}

/// Device code that a host compile puts in its object.
#[derive(Clone, Debug)]
pub struct Embed {
    pub path: String,
    /// A fat binary, as opposed to offload binaries that await linking.
    pub is_finished: bool,
}

impl Embed {
    pub fn section(&self) -> &'static str {
        if self.is_finished { fat_object::FAT_BINARY_SECTION } else { fat_object::OFFLOADING_SECTION }
    }
}

impl Cc1 {
    pub const ACTION: &str = "-emit-obj";

    /// Whether a flag starts with one of `prefixes`, and which.
    pub fn flag_like(&self, prefixes: &[&str]) -> Option<&str> {
        let flags = self.flags.iter().map(String::as_str);
        flags.into_iter().find(|flag| *flag != Cc1::ACTION && prefixes.iter().any(|prefix| flag.starts_with(prefix)))
    }

    /// The value after each use of a flag.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    /// Removes flags. A name that ends in `=` has its value joined; any other has it as the next word.
    pub fn remove(&mut self, names: &[&str]) {
        let mut is_value = false;
        self.flags.retain(|flag| {
            if std::mem::take(&mut is_value) {
                return false;
            }
            is_value = names.contains(&flag.as_str()) && !flag.ends_with('=');
            !is_value && !names.iter().any(|name| name.ends_with('=') && flag.starts_with(name))
        });
    }

    /// One command, or two where the depfile's temporary name would otherwise be embedded in the output.
    pub fn invocations(&self) -> Vec<Invocation> {
        if self.depfile.is_none() || self.output.is_empty() || self.flag_like(&["-fembed-bitcode"]).is_none() {
            return vec![self.invocation()];
        }
        let scan = Cc1 { action: words!["-Eonly", "-w"], output: String::new(), ..self.clone() };
        vec![Cc1 { depfile: None, ..self.clone() }.invocation(), scan.invocation()]
    }

    pub fn invocation(&self) -> Invocation {
        let mut args = [words!["-cc1"], self.flags.clone()].concat();
        let at = args.iter().position(|arg| arg == Cc1::ACTION).unwrap_or(args.len());
        args.splice(at..args.len().min(at + 1), self.action.iter().cloned());
        match &self.embed {
            Some(Embed { path, is_finished: true }) => args.extend(words!["-fcuda-include-gpubinary", path]),
            Some(Embed { path, is_finished: false }) => args.push(format!("-fembed-offload-object={path}")),
            None => {}
        }
        if let Some(Depfile { path, system_headers }) = &self.depfile {
            args.extend(words!["-dependency-file", path, "-MT", "pass"]);
            args.extend(system_headers.then(|| "-sys-header-deps".to_owned()));
        }
        if !self.output.is_empty() {
            args.extend(words!["-o", self.output]);
        }
        args.extend(words!["-x", self.language.name(), self.source]);
        Invocation { program: self.clang.clone(), args }
    }
}

impl Job {
    pub fn new(label: String, step: Step, inputs: Vec<String>, output: &str) -> Job {
        Job { label, step, inputs, outputs: words![output] }
    }

    pub fn compile(label: String, cc1: Cc1) -> Job {
        let inputs = std::iter::once(&cc1.source).chain(cc1.embed.as_ref().map(|embed| &embed.path)).cloned().collect();
        let outputs = std::iter::once(&cc1.output).chain(cc1.depfile.as_ref().map(|depfile| &depfile.path));
        let outputs = outputs.filter(|path| !path.is_empty()).cloned().collect();
        Job { label, step: Step::Compile(cc1), inputs, outputs }
    }

    /// The program, if the job runs one of LLVM's and so no script or linker of the user's.
    pub fn llvm_tool(&self) -> Option<&str> {
        match &self.step {
            Step::Compile(Cc1 { clang: program, .. }) | Step::Pure(Invocation { program, .. }) => Some(program),
            Step::Staged(_) | Step::Program(_) | Step::Builtin(..) => None,
        }
    }

    /// The commands that do the same when pasted into a shell.
    pub fn invocations(&self) -> Vec<Invocation> {
        match &self.step {
            Step::Compile(cc1) => cc1.invocations(),
            Step::Pure(invocation) | Step::Staged(invocation) | Step::Program(invocation) => vec![invocation.clone()],
            Step::Builtin(tool, args) => {
                let program = std::env::current_exe().map_or("spirefly".to_owned(), files::text);
                vec![Invocation { program, args: [words![tool.name()], args.clone()].concat() }]
            }
        }
    }
}

/// Every word quoted, as for `-###`; with `{:#}`, only those that need it, as for `-v`.
impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+/.,:@%".contains(c));
        for (index, word) in std::iter::once(&self.program).chain(&self.args).enumerate() {
            if f.alternate() && index > 0 && is_plain(word) {
                write!(f, " {word}")?;
            } else {
                let escape = |c: char| "\"\\$`".contains(c).then_some('\\').into_iter().chain([c]);
                write!(f, " \"{}\"", word.chars().flat_map(escape).collect::<String>())?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_commands_keep_text_as_text() {
        let args = words!["-DA=\"$(b) `c`\\\"", "", "a b", "plain"];
        let invocation = Invocation { program: "cc".to_owned(), args: args.clone() };
        for printed in [format!("{invocation}"), format!("{invocation:#}")] {
            assert_eq!(shlex::split(&printed).unwrap()[1..], args);
        }
    }
}
