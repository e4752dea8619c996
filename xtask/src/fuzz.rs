//! `cargo xtask fuzz`: seeds a corpus for each target in `fuzz/`, and runs it with `cargo fuzz`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::jobs::{Job, Set};
use crate::tools::{self, Tools, run_aloud};

const TARGETS: [&str; 7] = ["hlsl", "response", "triple", "bundle", "offload_binary", "archive", "spirv"];
const LONGEST_INPUT: usize = 64 << 10;

const TRIPLES: [&str; 5] = [
    "spirv1.6-unknown-vulkan1.3-compute",
    "dxil-pc-shadermodel6.6-pixel",
    "x86_64-linux-gnu",
    "gfx90a:sramecc+:xnack-",
    "hipv4-amdgcn-amd-amdhsa--gfx1030",
];

/// The flags with which a kernel compiles to each kind of container.
const CONTAINERS: [&[&str]; 5] = [
    &["--offload-device-only"],
    &["--offload-device-only", "--offload-compress"],
    &["--offload-device-only", "--no-gpu-bundle-output"],
    &["-fgpu-rdc", "--no-offload-new-driver"],
    &["-fgpu-rdc", "--offload-new-driver"],
];

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_parser = TARGETS)]
    target: String,
    /// Folders of shaders, or job files, that give seeds
    #[arg(default_value = "examples/shaders")]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value_t = 30)]
    minutes: u32,
    /// For libFuzzer
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let tools = Tools::install_vulkan()?;
    ensure!(which::which("cargo-fuzz").is_ok(), "this needs `cargo install cargo-fuzz --locked`");
    let folder = tools::target_folder()?.join("fuzz");
    let corpus = folder.join(&options.target);
    if !corpus.exists() {
        let seeds = seeds(options)?;
        fs::create_dir_all(&corpus)?;
        for (number, seed) in seeds.iter().filter(|seed| seed.len() <= LONGEST_INPUT).enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
    }
    let mut cargo = tools.command(env!("CARGO"));
    // The parsers are safe Rust, so overflow checks and assertions find more than a sanitizer would.
    cargo.args(["fuzz", "run", "--sanitizer=none", "--debug-assertions", "--codegen-units=16", "--target-dir"]);
    cargo.arg(&folder).arg(&options.target).arg(&corpus).arg("--");
    cargo.arg(format!("-artifact_prefix={}-", corpus.display())).arg(format!("-max_len={LONGEST_INPUT}"));
    cargo.arg(format!("-max_total_time={}", 60 * options.minutes)).arg("-timeout=60").args(&options.flags);
    run_aloud(cargo.current_dir(tools::root()).env("CARGO_PROFILE_RELEASE_LTO", "off"))
}

fn seeds(options: &Options) -> Result<Vec<Vec<u8>>> {
    let (compiler, scratch) = (tools::build_compiler("dev")?, tempfile::tempdir()?);
    let sets = options.inputs.iter().map(|input| Set::read(input)).collect::<Result<Vec<_>>>()?;
    let jobs = sets.iter().flat_map(|set| &set.jobs);
    let output = scratch.path().join("output");
    let compile = |job: &Job, flags: &[&str]| {
        let mut command = Command::new(&compiler);
        let ran = command.current_dir(&job.cwd).args(&job.args).args(flags).arg(&output).output();
        fs::read(&output).ok().filter(|_| ran.is_ok_and(|ran| ran.status.success()))
    };
    let with_flags = |job: &Job, source: Vec<u8>| [job.args.join(" ").into_bytes(), source].join(&b'\n');
    Ok(match options.target.as_str() {
        "hlsl" => jobs.filter_map(|job| Some(with_flags(job, compile(job, &["-P", "-Fi"])?))).collect(),
        "spirv" => jobs.filter_map(|job| compile(job, &["-Fo"])).collect(),
        "response" => jobs.map(|job| job.args.join(" ").into_bytes()).collect(),
        "triple" => TRIPLES.map(Vec::from).into(),
        target => containers(&compiler, scratch.path(), target)?,
    })
}

fn containers(compiler: &Path, scratch: &Path, target: &str) -> Result<Vec<Vec<u8>>> {
    fs::write(scratch.join("a.hip"), "#include <hip/hip_runtime.h>\n__global__ void fill(int *out) { *out = 1; }")?;
    let mut seeds = Vec::new();
    for flags in CONTAINERS {
        let mut command = Command::new(compiler);
        command.args(["-c", "a.hip", "-o", "a.o", "-O2", "--offload-arch=gfx90a"]).args(flags);
        run_aloud(command.current_dir(scratch))?;
        let object = fs::read(scratch.join("a.o"))?;
        seeds.extend(match target {
            "bundle" => Some(object),
            "offload_binary" => spirefly_offload::fat_object::section(&object, ".llvm.offloading").map(Vec::from),
            _ => {
                let member =
                    spirefly_offload::archive::Member { name: "a rather long name.o".into(), data: object.into() };
                Some(spirefly_offload::archive::write(&[member]).context("cannot make an archive")?)
            }
        });
    }
    Ok(seeds)
}
