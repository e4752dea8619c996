//! `cargo xtask check-outputs`: holds reflection, listings and debug info against the Khronos tools.

mod reflection;

use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::jobs::{Job, Set};
use crate::parallel;
use crate::tools::{self, Tools};

#[derive(clap::Args)]
pub struct Options {
    /// Folders of shaders, or job files with one {"cwd": …, "args": […]} a line
    #[arg(default_value = "examples/shaders")]
    inputs: Vec<PathBuf>,
    /// Only every Nth job
    #[arg(long, default_value_t = 1, value_name = "N")]
    every: usize,
    /// The spirefly to check [default: a debug build]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    UseNotCompared,
    /// All else holds, but SPIRV-Cross is too old for the module.
    NotReflected,
    /// Other suites answer for a shader that gives no valid module in the first place.
    NoModule,
}

pub fn run(options: &Options) -> Result<()> {
    tools::install_debian(&["spirv-cross"])?;
    let tools = Tools::install_vulkan()?;
    let compiler =
        options.compiler.as_ref().map_or_else(|| tools::build_compiler("dev"), |it| Ok(it.canonicalize()?))?;
    let sets = options.inputs.iter().map(|input| Set::read(input)).collect::<Result<Vec<_>>>()?;
    let jobs: Vec<&Job> = sets.iter().flat_map(|set| &set.jobs).step_by(options.every.max(1)).collect();
    let new_folder = || tempfile::tempdir().expect("cannot make a temporary folder");
    let verdicts = parallel::map(&jobs, parallel::cores(), new_folder, |folder, job| {
        let verdict = Check { tools: &tools, compiler: &compiler, job, folder: folder.path() }.all();
        verdict.inspect_err(|error| println!("FAIL {} {}\n  {error:#}", job.cwd.display(), job.args.join(" ")))
    });
    let count = |wanted: Option<Verdict>| verdicts.iter().filter(|it| it.as_ref().ok() == wanted.as_ref()).count();
    let [left_out, unread, unused] =
        [Verdict::NoModule, Verdict::NotReflected, Verdict::UseNotCompared].map(Some).map(count);
    let failed = count(None);
    println!("{left_out} give no valid module and are left out");
    println!("Of those that pass, SPIRV-Cross cannot read {unread}, and cannot say what {unused} more use");
    println!("{} passed, {failed} failed", jobs.len() - left_out - failed);
    ensure!(failed == 0, "some outputs are wrong");
    Ok(())
}

struct Check<'a> {
    tools: &'a Tools,
    compiler: &'a Path,
    job: &'a Job,
    folder: &'a Path,
}

impl Check<'_> {
    fn all(&self) -> Result<Verdict> {
        let Ok(plain) = self.compile(&[]) else { return Ok(Verdict::NoModule) };
        self.listing().context("the listing")?;
        // As in DXC, a job that lists its extensions must list this one too.
        let lists_extensions = self.job.args.iter().any(|flag| flag.starts_with("-fspv-extension="));
        let extension = if lists_extensions { "-fspv-extension=SPV_KHR_non_semantic_info" } else { "-spirv" };
        for level in ["-O0", "-O3"] {
            let debugged = self.compile(&[level, "-fspv-debug=vulkan-with-source", extension]);
            debugged.with_context(|| format!("with vulkan-with-source at {level}"))?;
        }
        ensure!(self.compile(&["-Zi"]).context("with -Zi")? == plain, "-Zi changes the reflection");

        // With unused resources kept, there is something to tell from the used ones.
        let ours = self.compile(&["-fspv-preserve-bindings"]).context("with -fspv-preserve-bindings")?;
        let Ok(theirs) = self.tool("spirv-cross a.spv --reflect") else { return Ok(Verdict::NotReflected) };
        // It says what is used only after making GLSL of the module, which it cannot always do.
        let dump = self.start("spirv-cross a.spv -V --version 460 --remove-unused-variables --dump-resources")?;
        let printed = [dump.stderr, dump.stdout].concat();
        let used = dump.status.success().then(|| String::from_utf8_lossy(&printed));
        reflection::compare(&ours, &serde_json::from_slice(&theirs)?, used.as_deref())?;
        Ok(if used.is_some() { Verdict::Passed } else { Verdict::UseNotCompared })
    }

    /// Makes `a.spv` and `a.txt`, validates the module, and returns its reflection.
    fn compile(&self, flags: &[&str]) -> Result<Value> {
        let mut command = self.tools.command(self.compiler);
        command.current_dir(&self.job.cwd).args(&self.job.args).args(flags).args(["-Wno-error", "-Fre", "-"]);
        command.arg("-Fo").arg(self.folder.join("a.spv"));
        if flags.is_empty() {
            command.arg("-Fc").arg(self.folder.join("a.txt"));
        }
        let reflection = serde_json::from_slice(&succeeded(command.output()?)?)?;
        let rules = crate::validator::arguments(self.job.args.iter().map(String::as_str));
        self.tool(&format!("spirv-val {} a.spv", rules.join(" ")))?;
        Ok(reflection)
    }

    /// The assembler numbers ids as it meets them, so two listings of one module assemble to the same bytes.
    fn listing(&self) -> Result<()> {
        self.tool("spirv-dis a.spv -o theirs.txt")?;
        let [ours, theirs] = ["a.txt", "theirs.txt"].map(|name| self.tool(&format!("spirv-as {name} -o -")));
        ensure!(ours? == theirs?, "it assembles to another module than spirv-dis's does");
        Ok(())
    }

    fn start(&self, line: &str) -> Result<Output> {
        let (program, arguments) = line.split_once(' ').context("a tool has arguments")?;
        Ok(self.tools.command(program).args(arguments.split(' ')).current_dir(self.folder).output()?)
    }

    fn tool(&self, line: &str) -> Result<Vec<u8>> {
        succeeded(self.start(line)?)
    }
}

fn succeeded(output: Output) -> Result<Vec<u8>> {
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.lines().take(4).collect::<Vec<_>>().join("\n  "));
    Ok(output.stdout)
}
