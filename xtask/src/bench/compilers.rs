//! Starts one compiler on one job, and measures the process.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use spirv::Op;
use wait4::Wait4;

use crate::jobs::{Job, STAGES};

/// Instructions inside functions that do no work.
const NOT_CODE: &[Op] = &[Op::Line, Op::NoLine, Op::Label, Op::FunctionParameter, Op::Function, Op::FunctionEnd];

pub struct Compiler {
    pub name: &'static str,
    pub program: PathBuf,
    dialect: Dialect,
}

/// Whose flags a compiler takes.
#[derive(Clone, Copy)]
pub enum Dialect {
    Dxc,
    Glslang,
    Slang,
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time.
    pub seconds: f64,
    pub peak_kilobytes: f64,
    pub instructions: f64,
}

impl Compiler {
    pub fn new(name: &'static str, program: &Path, dialect: Dialect) -> Result<Compiler> {
        let program = which::which(program).with_context(|| format!("cannot run {}", program.display()))?;
        Ok(Compiler { name, program: std::path::absolute(program)?, dialect })
    }

    pub fn find_peers() -> Vec<Compiler> {
        let peers = [("glslang", "glslangValidator", Dialect::Glslang), ("slangc", "slangc", Dialect::Slang)];
        peers.into_iter().flat_map(|(name, program, dialect)| Compiler::new(name, program.as_ref(), dialect)).collect()
    }

    /// The cost of the fastest of `rounds` runs, or nothing if the compiler refuses the job.
    pub fn measure(&self, job: &Job, rounds: u32) -> Result<Option<Cost>> {
        let scratch = tempfile::tempdir()?;
        let (module, memory) = (scratch.path().join("out.spv"), scratch.path().join("memory"));
        let Some(arguments) = self.arguments(job) else { return Ok(None) };
        let run = |mut command: Command| {
            command.args(&arguments).arg(&module).current_dir(&job.cwd).stdout(Stdio::null()).stderr(Stdio::null());
            command.spawn()?.wait4()
        };
        // A child's peak starts from its parent's size, so a parent smaller than us must take it. This run also
        // warms the file cache.
        let mut timed = Command::new("/usr/bin/time");
        timed.args(["-f", "%M", "-o"]).arg(&memory).arg(&self.program);
        if !run(timed)?.status.success() || !module.exists() {
            return Ok(None);
        }
        let mut seconds = f64::INFINITY;
        for _ in 0..rounds {
            std::fs::remove_file(&module)?;
            let usage = run(Command::new(&self.program))?.rusage;
            seconds = seconds.min((usage.utime + usage.stime).as_secs_f64());
        }
        let words = ash::util::read_spv(&mut std::fs::File::open(module)?)?;
        let peak_kilobytes = std::fs::read_to_string(memory)?.trim().parse()?;
        Ok(Some(Cost { seconds, peak_kilobytes, instructions: count_instructions(&words) as f64 }))
    }

    /// The job in this compiler's words, up to the output's path. Only the source, the profile, the entry point,
    /// macros and include folders carry over to another dialect.
    fn arguments(&self, job: &Job) -> Option<Vec<String>> {
        let (profile, mut entry, mut common) = (job.profile(), "main", Vec::new());
        let mut words = job.args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-E" => entry = words.next()?,
                "-D" | "-I" => common.push(format!("{word}{}", words.next()?)),
                _ if word.starts_with("-D") || word.starts_with("-I") || job.cwd.join(word).is_file() => {
                    common.push(word.to_owned())
                }
                _ => {}
            }
        }
        let (first, last): (_, &[&str]) = match self.dialect {
            Dialect::Dxc => (job.args.clone(), &["-Fo"]),
            Dialect::Slang => {
                (common, &["-lang", "hlsl", "-target", "spirv", "-profile", profile, "-entry", entry, "-o"])
            }
            Dialect::Glslang => {
                let (stage, _) = STAGES.iter().find(|(_, known)| known.get(..2) == profile.get(..2))?;
                (common, &["-D", "-V", "--target-env", "vulkan1.3", "-S", stage, "-e", entry, "-o"])
            }
        };
        Some(first.into_iter().chain(last.iter().map(|word| word.to_string())).collect())
    }
}

/// The instructions in a module's functions.
fn count_instructions(module: &[u32]) -> usize {
    let opcodes = crate::words::instructions(module).map(|range| module[range.start] & 0xFFFF);
    let code = opcodes.skip_while(|opcode| *opcode != Op::Function as u32);
    code.filter(|opcode| !NOT_CODE.iter().any(|op| *op as u32 == *opcode)).count()
}
