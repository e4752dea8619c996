//! One build of a list of HIP files, by spirefly or by a peer.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use wait4::Wait4;

use crate::parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Ours,
    /// Ours, with every job sent to the server's workers and its result to the shared cache.
    OursOnWorkers,
    OursFromSharedCache,
    Clang,
    ParallelClang,
    Ccache,
}

impl Compiler {
    fn is_ours(self) -> bool {
        matches!(self, Compiler::Ours | Compiler::OursOnWorkers | Compiler::OursFromSharedCache)
    }
}

/// In seconds.
#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
}

/// A copy of a file that may be edited.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub flags: Vec<String>,
    is_on_one_core: bool,
}

impl Source {
    pub fn object(&self, compiler: Compiler) -> PathBuf {
        self.path.with_extension(format!("{compiler:?}.o"))
    }

    pub fn with_flags(&self, flags: &str) -> Source {
        let flags = self.flags.iter().cloned().chain(flags.split_whitespace().map(str::to_owned)).collect();
        Source { flags, ..self.clone() }
    }

    pub fn on_one_core(&self) -> Source {
        Source { is_on_one_core: true, ..self.clone() }
    }

    /// Adds a statement to the first kernel, if there is one.
    pub fn edit_kernel(&self, round: usize) -> Result<bool> {
        let mut text = fs::read_to_string(&self.path)?;
        let body = text.find("\n__global__").and_then(|kernel| Some(kernel + text[kernel..].find('{')? + 1));
        let Some(body) = body else { return Ok(false) };
        text.insert_str(body, &format!(" __builtin_amdgcn_s_sleep({round});"));
        Ok(fs::write(&self.path, text).map(|()| true)?)
    }

    pub fn edit_host(&self, round: usize) -> Result<bool> {
        let text = fs::read_to_string(&self.path)? + &format!("\nint added_{round}() {{ return {round}; }}\n");
        Ok(fs::write(&self.path, text).map(|()| true)?)
    }
}

pub struct Bench {
    ours: PathBuf,
    clang: PathBuf,
    jobs: usize,
    scratch: TempDir,
    copies: Cell<usize>,
    server: Option<String>,
    /// What `--explain` printed in our latest build.
    pub explanations: RefCell<String>,
}

impl Bench {
    pub fn new(ours: PathBuf, clang: PathBuf, jobs: usize, server: Option<String>) -> Result<Bench> {
        let (copies, explanations) = Default::default();
        Ok(Bench { ours, clang, jobs, scratch: tempfile::tempdir()?, copies, server, explanations })
    }

    /// Copies each file with those beside it. Files of one folder stay together.
    pub fn copy(&self, files: &[PathBuf], flags: &str) -> Result<Vec<Source>> {
        let flags = shlex::split(flags).context("the flags have an open quote")?;
        let first = self.copies.replace(self.copies.get() + files.len());
        let copy = |file: &PathBuf| {
            let index = first + files.iter().position(|other| other.parent() == file.parent()).unwrap_or(0);
            let folder = self.scratch.path().join(index.to_string());
            fs::create_dir_all(&folder)?;
            let original = std::path::absolute(file)?.parent().context("a file has no folder")?.to_owned();
            for entry in fs::read_dir(&original)?.flatten().filter(|it| it.path().is_file()) {
                fs::copy(entry.path(), folder.join(entry.file_name()))?;
            }
            let path = folder.join(file.file_name().context("a file has no name")?);
            let flags = flags.iter().map(|flag| flag.replace("{folder}", &original.to_string_lossy())).collect();
            Ok(Source { path, flags, is_on_one_core: false })
        };
        files.iter().map(copy).collect()
    }

    fn command(&self, program: &Path, cache: &str) -> Command {
        let mut command = Command::new(program);
        command.env("SPIREFLY_CACHE_DIR", self.scratch.path().join(cache)).env("SPIREFLY_CLANG", &self.clang);
        command
            .env("CCACHE_DIR", self.scratch.path().join("ccache"))
            .env_remove("CARGO_MAKEFLAGS")
            .env_remove("SPIREFLY_REMOTE");
        command
    }

    pub fn empty_cache(&self) -> Result<()> {
        let folder = self.scratch.path().join("cache");
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }

    pub fn ccache_hits(&self) -> Result<usize> {
        let statistics =
            String::from_utf8(self.command("ccache".as_ref(), "cache").arg("--print-stats").output()?.stdout)?;
        Ok(statistics.lines().find_map(|line| line.strip_prefix("direct_cache_hit\t")).context("no count")?.parse()?)
    }

    pub fn build(&self, compiler: Compiler, sources: &[Source], processors: &[String]) -> Result<Cost> {
        let commands =
            sources.iter().map(|source| self.words(compiler, source, processors)).collect::<Result<Vec<_>>>()?;
        for source in sources.iter().filter(|source| source.object(compiler).exists()) {
            fs::remove_file(source.object(compiler))?;
        }
        let log = |source: &Source| source.path.with_extension("log");
        let command = |(words, source): (&Vec<String>, &Source)| {
            let is_remote = compiler.is_ours() && compiler != Compiler::Ours;
            let cache = if is_remote { format!("{compiler:?}") } else { "cache".to_owned() };
            let mut command = self.command(words[0].as_ref(), &cache);
            command.args(&words[1..]).stderr(fs::File::create(log(source))?);
            if let Some(server) = self.server.as_ref().filter(|_| is_remote) {
                let switch = if compiler == Compiler::OursOnWorkers { "on" } else { "off" };
                command.env("SPIREFLY_REMOTE", server);
                command.env("SPIREFLY_REMOTE_EXECUTE", switch).env("SPIREFLY_REMOTE_WRITE", switch);
            }
            Ok((Mutex::new(command), log(source)))
        };
        let commands = commands.iter().zip(sources).map(command).collect::<Result<Vec<_>>>()?;

        let start = Instant::now();
        let run = |(): &mut (), (command, log): &(Mutex<Command>, PathBuf)| {
            let mut command = command.lock().unwrap();
            let ended = command.spawn()?.wait4()?;
            ensure!(ended.status.success(), "this failed: {command:?}\n{}", fs::read_to_string(log)?);
            Ok((ended.rusage.utime + ended.rusage.stime).as_secs_f64())
        };
        let times = parallel::map(&commands, self.jobs, || (), run);
        let wall = start.elapsed().as_secs_f64();
        if compiler.is_ours() {
            self.explanations.replace(sources.iter().map(|it| fs::read_to_string(log(it))).collect::<Result<_, _>>()?);
        }
        Ok(Cost { wall, cpu: times.into_iter().sum::<Result<f64>>()? })
    }

    fn words(&self, compiler: Compiler, source: &Source, processors: &[String]) -> Result<Vec<String>> {
        let text = |path: &Path| path.display().to_string();
        let mut common = source.flags.clone();
        common.extend(processors.iter().map(|processor| format!("--offload-arch={processor}")));
        common.extend((!common.iter().any(|flag| flag == "--hip-link")).then(|| "-c".to_owned()));
        common.extend(["-x".into(), "hip".into(), text(&source.path), "-o".into(), text(&source.object(compiler))]);

        let mut words: Vec<String> = Vec::new();
        words.extend(["taskset", "-c", "0"].iter().filter(|_| source.is_on_one_core).map(|&word| word.into()));
        words.extend((compiler == Compiler::Ccache).then(|| "ccache".into()));
        words.push(text(if compiler.is_ours() { &self.ours } else { &self.clang }));
        if compiler.is_ours() {
            words.push("--explain".to_owned());
        } else {
            words.extend(self.what_clang_lacks(&common, compiler != Compiler::Ccache)?);
        }
        if compiler == Compiler::ParallelClang {
            words.extend(["--offload-new-driver".into(), format!("--offload-jobs={}", self.jobs)]);
        }
        Ok([words, common].concat())
    }

    /// The CUID, macros and libraries that spirefly adds, as flags of clang's driver, read from `spirefly -###`.
    fn what_clang_lacks(&self, args: &[String], is_per_side: bool) -> Result<Vec<String>> {
        let printed = self.command(&self.ours, "cache-for-questions").arg("-###").args(args).output()?;
        let printed = String::from_utf8(printed.stderr)?;
        let mut flags: Vec<String> = Vec::new();
        for words in printed.lines().filter(|line| line.contains("\"-cc1\"")).filter_map(shlex::split) {
            let values = |flag: &'static str| words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &pair[1]);
            let is_device = words.iter().any(|word| word == "-fcuda-is-device");
            let side = values("-target-cpu").next().filter(|_| is_device).map_or("host", String::as_str);
            let only_there =
                |flag: String| [format!("-Xarch_{side}"), flag].into_iter().skip(usize::from(!is_per_side));
            let definitions = values("-D").filter(|it| it.starts_with("__AMDGCN_") || it.starts_with("__llvm_amdgcn_"));
            flags.extend(definitions.flat_map(|definition| only_there(format!("-D{definition}"))));
            for library in values("-mlink-builtin-bitcode") {
                flags.extend(library.strip_suffix("/ocml.bc").map(|folder| format!("--rocm-device-lib-path={folder}")));
                if library.ends_with("/hip.bc") || library.contains("/oclc_daz_opt") {
                    // Clang lets no -Xclang through -Xarch_, but -Wp reaches the same place.
                    let for_all = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", library].map(String::from);
                    let for_one = only_there(format!("-Wp,-mlink-builtin-bitcode,{library}"));
                    flags.extend(if is_per_side { for_one.collect() } else { for_all.to_vec() });
                }
            }
            flags.extend(
                words.iter().filter(|it| it.starts_with("-cuid=") || it.starts_with("-mcode-object-version=")).cloned(),
            );
        }
        ensure!(!flags.is_empty(), "spirefly -### printed:\n{printed}");
        Ok(flags)
    }
}
