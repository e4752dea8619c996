//! `cargo xtask run-suite`: compiles, validates and runs tests in the format that `docs/testing.md` describes.

mod expect;
mod requires;
mod script;

use std::fmt;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use wait_timeout::ChildExt;

use self::expect::Expectations;
use self::script::{Script, Step};
use crate::parallel;
use crate::pipeline::{Pipeline, Readback};
use crate::tools::{self, Tools};
use crate::worker::{Request, Worker};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const FILE_CHECK: &str = "FileCheck-22";
/// What `%dxc_target` adds to the compiler's command.
const TARGET_FLAGS: [&str; 2] = ["-spirv", "-fspv-target-env=vulkan1.3"];

#[derive(clap::Args)]
pub struct Options {
    /// A folder of tests, or one test
    folder: PathBuf,
    /// Only the tests whose path matches this regular expression
    #[arg(long = "match", value_name = "REGEX", default_value = "", hide_default_value = true)]
    pattern: String,
    /// Flags to add to every compile, such as -O0
    #[arg(long, allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    flags: String,
    #[command(flatten)]
    setting: Setting,
}

/// The options of every command that compiles and runs shaders.
#[derive(clap::Args)]
pub struct Setting {
    /// A command that takes dxc's flags [default: a debug build of spirefly]
    #[arg(long, value_name = "CMD")]
    compiler: Option<String>,
    /// Use the machine's own Vulkan drivers in place of lavapipe
    #[arg(long)]
    gpu: bool,
    /// How many tests run at once
    #[arg(long, short, default_value_t = parallel::cores())]
    pub jobs: usize,
}

impl Setting {
    pub fn runner<'a>(&self, tools: &'a Tools, flags: Vec<String>) -> Result<Runner<'a>> {
        let compiler = match &self.compiler {
            Some(command) => split_words(command)?,
            None => vec![tools::build_compiler("dev")?.display().to_string()],
        };
        ensure!(!compiler.is_empty(), "--compiler names no command");
        Ok(Runner { system_device: self.gpu, ..Runner::new(tools, compiler, flags) })
    }
}

pub fn run(options: &Options) -> Result<()> {
    let tests = find_tests(&options.folder, &options.pattern)?;
    let tools = Tools::install_vulkan()?;
    let runner = options.setting.runner(&tools, split_words(&options.flags)?)?;
    let tally = runner.run_all(&tests, options.setting.jobs)?;
    println!("{tally}");
    tally.verdict()
}

pub fn split_words(line: &str) -> Result<Vec<String>> {
    shlex::split(line).with_context(|| format!("unbalanced quotes in `{line}`"))
}

/// The tests under `folder` whose path matches `pattern`, in order.
pub fn find_tests(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = Regex::new(pattern)?;
    let mut tests = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.path().to_owned();
        let is_test = path.extension().is_some_and(|extension| extension == "test" || extension == "yaml");
        if is_test && pattern.is_match(&path.to_string_lossy()) {
            tests.push(path);
        }
    }
    ensure!(!tests.is_empty(), "no test found in {}", folder.display());
    Ok(tests)
}

/// How a test ended that did not fail.
pub enum Outcome {
    /// With the time of its fastest launch, summed over its pipelines.
    Passed { seconds: f64 },
    /// The device does not meet this requirement.
    Skipped(String),
}

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Tally {
    pub fn verdict(&self) -> Result<()> {
        ensure!(self.failed == 0, "not every test passed");
        ensure!(self.skipped == 0 || std::env::var_os("CI").is_none(), "CI may skip no test");
        Ok(())
    }
}

impl std::iter::Sum for Tally {
    fn sum<Tallies: Iterator<Item = Tally>>(tallies: Tallies) -> Tally {
        tallies.fold(Tally::default(), |a, b| Tally {
            passed: a.passed + b.passed,
            failed: a.failed + b.failed,
            skipped: a.skipped + b.skipped,
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// A compiler with its flags, and the means to check what it makes.
pub struct Runner<'a> {
    tools: &'a Tools,
    compiler: Vec<String>,
    flags: Vec<String>,
    pub system_device: bool,
    /// How often each pipeline is launched.
    pub launches: u32,
}

impl<'a> Runner<'a> {
    pub fn new(tools: &'a Tools, compiler: Vec<String>, flags: Vec<String>) -> Runner<'a> {
        Runner { tools, compiler, flags, system_device: false, launches: 1 }
    }

    pub fn worker(&self) -> Worker {
        Worker::new(self.tools, self.system_device)
    }

    /// Runs the tests, and prints those that do not pass.
    pub fn run_all(&self, tests: &[PathBuf], threads: usize) -> Result<Tally> {
        println!("{} tests on {}", tests.len(), self.worker().facts()?.name);
        let run = |worker: &mut Worker, test: &PathBuf| match self.run_file(worker, test) {
            Ok(Outcome::Passed { .. }) => Tally { passed: 1, ..Tally::default() },
            Ok(Outcome::Skipped(requirement)) => {
                println!("SKIP {}: requires {requirement}", test.display());
                Tally { skipped: 1, ..Tally::default() }
            }
            Err(error) => {
                println!("FAIL {}\n    {}", test.display(), format!("{error:#}").replace('\n', "\n    "));
                Tally { failed: 1, ..Tally::default() }
            }
        };
        Ok(parallel::map(tests, threads, || self.worker(), run).into_iter().sum())
    }

    pub fn run_file(&self, worker: &mut Worker, test: &Path) -> Result<Outcome> {
        self.run_text(worker, &String::from_utf8_lossy(&std::fs::read(test)?))
    }

    pub fn run_text(&self, worker: &mut Worker, text: &str) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let prefix = scratch.path().join("t");
        let script = Script::parse(text, &prefix)?;
        for requirement in &script.requirements {
            if !requires::holds(requirement, &worker.facts()?.features)? {
                return Ok(Outcome::Skipped(requirement.to_string()));
            }
        }
        let mut seconds = 0.0;
        for step in &script.steps {
            match step {
                Step::Split => {
                    std::fs::create_dir_all(&prefix)?;
                    for (name, content) in &script.sections {
                        std::fs::write(prefix.join(name), content)?;
                    }
                }
                Step::Compile(arguments) => self.compile(arguments)?,
                Step::Expect(flags) => self.expect(worker, text, flags, &prefix)?,
                Step::Execute { pipeline, modules, file_check } => {
                    let (description, elapsed) = self.execute(worker, pipeline, modules)?;
                    seconds += elapsed;
                    description.check_results()?;
                    if let Some(options) = file_check {
                        let (checks, printed) = (prefix.with_extension("checks"), prefix.with_extension("printed"));
                        std::fs::write(&checks, text)?;
                        std::fs::write(&printed, description.print_buffers())?;
                        let mut command = Command::new(FILE_CHECK);
                        run_quietly(command.arg(checks).args(options).arg("--input-file").arg(printed))?;
                    }
                }
            }
        }
        Ok(Outcome::Passed { seconds })
    }

    fn expect(&self, worker: &mut Worker, text: &str, flags: &[String], prefix: &Path) -> Result<()> {
        let expectations = Expectations::parse(text)?;
        let [source, module, pipeline] = ["hlsl", "o", "yaml"].map(|extension| prefix.with_extension(extension));
        std::fs::write(&source, [expect::PRELUDE, text].concat())?;
        std::fs::write(&pipeline, expectations.pipeline())?;
        let facts = worker.facts()?;
        let sizes = [format!("-DWAVE_SIZE={}", facts.wave_size), format!("-DMATRIX_SIZE={}", facts.matrix_size)];
        for (define, variant) in [("-DEXPECT_HIDDEN=1", "with hidden values"), ("-DEXPECT_HIDDEN=0", "with constants")]
        {
            let arguments = [
                "-T",
                "cs_6_6",
                "-Wno-conversion",
                define,
                "-Fo",
                &module.to_string_lossy(),
                &source.to_string_lossy(),
            ]
            .map(String::from);
            self.compile(&[&arguments[..], &sizes, flags].concat()).context(variant)?;
            let (description, _) = self.execute(worker, &pipeline, std::slice::from_ref(&module)).context(variant)?;
            expectations.check(description.buffer(expect::OUTPUT)?.bytes()).context(variant)?;
        }
        Ok(())
    }

    /// Returns the pipeline with its buffers as the run left them, and the run's time.
    fn execute(&self, worker: &mut Worker, pipeline: &Path, modules: &[PathBuf]) -> Result<(Pipeline, f64)> {
        let mut description = Pipeline::read(pipeline)?;
        let request = Request { pipeline: pipeline.to_owned(), modules: modules.to_vec(), launches: self.launches };
        let Readback { buffers, seconds } = worker.execute(&request)?;
        description.absorb(buffers);
        Ok((description, seconds))
    }

    fn compile(&self, arguments: &[String]) -> Result<()> {
        let mut compiler = self.tools.command(&self.compiler[0]);
        run_quietly(compiler.args(&self.compiler[1..]).args(TARGET_FLAGS).args(arguments).args(&self.flags))?;
        let output = arguments.iter().skip_while(|word| *word != "-Fo").nth(1).context("the compile has no -Fo")?;
        let flags = TARGET_FLAGS.into_iter().chain(arguments.iter().chain(&self.flags).map(String::as_str));
        run_quietly(self.tools.command("spirv-val").args(crate::validator::arguments(flags)).arg(output))
    }
}

/// Runs a command under the time limit. If it fails, the error holds the start of what it printed.
fn run_quietly(command: &mut Command) -> Result<()> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let mut log = tempfile::tempfile()?;
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot start `{name}`"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        bail!("{name} did not finish in {TIME_LIMIT:?}");
    };
    if !status.success() {
        let mut printed = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut printed)?;
        let printed = String::from_utf8_lossy(&printed);
        // Warnings must not crowd out the cause.
        let cause = printed.lines().position(|line| line.contains("error:") || line.contains("panicked"));
        let lines: Vec<_> = printed.lines().skip(cause.unwrap_or(0)).take(10).collect();
        bail!("{name} failed ({status})\n{}", lines.join("\n"));
    }
    Ok(())
}
