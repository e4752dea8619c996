//! `cargo xtask order-code`: writes the linker script that puts the code of a shader compile in one stretch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use regex_lite::Regex;

use crate::jobs::{Job, Set};
use crate::{parallel, tools};

const SCRIPT: &str = "crates/spirefly/shader-code.ld";

#[derive(clap::Args)]
pub struct Options {
    /// Folders of shaders, or job files; a few dozen varied shaders serve best
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The spirefly to watch [default: a release build]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    tools::install_debian(&["valgrind"])?;
    let compiler = std::path::absolute(options.compiler.clone().map_or_else(|| tools::build_compiler("release"), Ok)?)?;
    let sets = options.inputs.iter().map(|input| Set::read(input)).collect::<Result<Vec<_>>>()?;
    let jobs: Vec<&Job> = sets.iter().flat_map(|set| &set.jobs).collect();
    let patterns = Patterns::new()?;
    let mut users = BTreeMap::<String, usize>::new();
    for functions in parallel::map(&jobs, parallel::cores(), || (), |(), job| functions_run(&compiler, job)) {
        for pattern in functions?.iter().map(|function| patterns.of(function)).collect::<BTreeSet<_>>() {
            *users.entry(pattern).or_default() += 1;
        }
    }
    // Coarse ranks keep the file's order steady from one run to the next.
    let mut ranked = Vec::from_iter(users);
    ranked.sort_by_key(|(_, count)| Reverse(4 * count / (jobs.len() + 1)));
    let lines: String = ranked.iter().map(|(pattern, _)| format!("{pattern}\n")).collect();
    let script = format!(
        "/* Written by `cargo xtask order-code`: what shader compiles run, the commonest first. */\n\
         SECTIONS {{ .text.shaders : {{\n{lines}}} }} INSERT BEFORE .text;\n"
    );
    println!("{} patterns from {} shaders are in {SCRIPT}", ranked.len(), jobs.len());
    Ok(std::fs::write(tools::root().join(SCRIPT), script)?)
}

fn functions_run(compiler: &Path, job: &Job) -> Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let [profile, module] = ["profile", "module"].map(|name| scratch.path().join(name));
    // As in a rebuild, there is an output to replace.
    std::fs::write(&module, "")?;
    let mut command = Command::new("valgrind");
    command.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no", "--separate-recs=1"]);
    command.arg(format!("--callgrind-out-file={}", profile.display())).arg(compiler).args(&job.args);
    let output = command.arg("-Fo").arg(module).current_dir(&job.cwd).output()?;
    ensure!(output.status.success(), "{job} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let profile = std::fs::read_to_string(profile)?;
    let names = profile.lines().filter_map(|line| line.strip_prefix("fn="));
    Ok(names
        .filter(|name| name.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic()))
        .map(str::to_owned)
        .collect())
}

/// Names the section of a function in a way that outlasts a rebuild.
struct Patterns {
    /// The C library has a section for each of its objects, and not for each function.
    objects: HashMap<String, String>,
    hash: Regex,
    processor: Regex,
}

impl Patterns {
    fn new() -> Result<Patterns> {
        let printed = |command: &mut Command| anyhow::Ok(String::from_utf8(command.output()?.stdout)?);
        let library = printed(Command::new("cc").arg("-print-file-name=libc.a"))?;
        let symbols = printed(Command::new("nm").args(["--print-file-name", "--defined-only", library.trim()]))?;
        let function = Regex::new(r"(?m):([^:]+):[0-9a-f]+ [tTWi] (\S+)$")?;
        let objects = function.captures_iter(&symbols).map(|found| (found[2].to_owned(), found[1].to_owned()));
        Ok(Patterns {
            objects: objects.collect(),
            hash: Regex::new(r"(17h)[0-9a-f]{16}E.*|(Cs)[0-9A-Za-z]{9,11}_|\.\d+$")?,
            processor: Regex::new(r"-(avx|sse).*")?,
        })
    }

    fn of(&self, function: &str) -> String {
        match self.objects.get(function) {
            // The library picks among its string functions by the processor.
            Some(object) => format!("*libc.a:{}(.text .text.*)", self.processor.replace(object, "-*")),
            None => format!("*(.text.*{})", self.hash.replace_all(function, "$1$2*")),
        }
    }
}
