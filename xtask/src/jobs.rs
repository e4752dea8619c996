//! What to compile: a set of dxc command lines, from a folder of shaders or from a job file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// Each stage's file extension, which is also glslang's name for it, and its profile.
pub const STAGES: &[(&str, &str)] = &[
    ("vert", "vs_6_6"),
    ("tesc", "hs_6_6"),
    ("tese", "ds_6_6"),
    ("geom", "gs_6_6"),
    ("frag", "ps_6_6"),
    ("comp", "cs_6_6"),
    ("task", "as_6_6"),
    ("mesh", "ms_6_6"),
    ("rgen", "lib_6_6"),
    ("rmiss", "lib_6_6"),
    ("rchit", "lib_6_6"),
    ("rahit", "lib_6_6"),
    ("rint", "lib_6_6"),
    ("rcall", "lib_6_6"),
];

#[derive(Deserialize)]
pub struct Job {
    pub cwd: PathBuf,
    /// dxc's arguments, without `-Fo`.
    pub args: Vec<String>,
    /// A job that must be refused has no time worth taking.
    #[serde(default)]
    reject: bool,
}

pub struct Set {
    pub name: String,
    pub jobs: Vec<Job>,
}

impl Job {
    /// For a file whose name gives its stage, as `blur.comp` or `blur.comp.hlsl` does.
    pub fn for_file(path: &Path) -> Option<Job> {
        let name = path.file_name()?.to_str()?;
        let (_, extension) = name.trim_end_matches(".hlsl").rsplit_once('.')?;
        let (_, profile) = STAGES.iter().find(|(known, _)| *known == extension)?;
        let args = ["-spirv", "-fspv-target-env=vulkan1.3", "-T", profile, "-E", "main", name];
        Some(Job { cwd: path.parent()?.to_owned(), args: args.map(String::from).into(), reject: false })
    }

    pub fn profile(&self) -> &str {
        self.args.iter().skip_while(|word| *word != "-T").nth(1).map_or("", String::as_str)
    }

    pub fn source(&self) -> Option<&str> {
        self.args.iter().map(String::as_str).find(|word| self.cwd.join(word).is_file())
    }
}

impl std::fmt::Display for Job {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "(cd {}) {}", self.cwd.display(), self.args.join(" "))
    }
}

impl Set {
    pub fn read(input: &Path) -> Result<Set> {
        let input = input.canonicalize().with_context(|| format!("cannot read {}", input.display()))?;
        let mut jobs = Vec::new();
        if input.is_dir() {
            for entry in walkdir::WalkDir::new(&input).sort_by_file_name() {
                jobs.extend(Job::for_file(entry?.path()));
            }
        } else {
            for (number, line) in (1..).zip(std::fs::read_to_string(&input)?.lines()) {
                let job: Job = serde_json::from_str(line).with_context(|| format!("{}:{number}", input.display()))?;
                jobs.push(Job { cwd: input.with_file_name("").join(&job.cwd), ..job });
            }
        }
        jobs.retain(|job| !job.reject);
        ensure!(!jobs.is_empty(), "no shader in {}: a name must give the stage, as a.comp.hlsl does", input.display());
        Ok(Set { name: input.file_stem().unwrap_or_default().display().to_string(), jobs })
    }
}
