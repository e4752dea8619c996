//! One job's two modules, and the shaders that it can run with.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use spirefly_spirv::reflect::{EntryPoint, StageVariable};
use spirefly_spirv::{Reflection, reflect, words_from_bytes};
use spirv::{Decoration, Op};

use crate::jobs::Job;

pub struct Compiled<'a> {
    pub job: &'a Job,
    /// Ours, then DXC's.
    pub modules: Vec<(Vec<u32>, Reflection)>,
}

impl<'a> Compiled<'a> {
    /// Nothing if either compiler refuses the job.
    pub fn new(job: &'a Job, compilers: &[PathBuf; 2]) -> Result<Option<Compiled<'a>>> {
        let (folder, mut modules) = (tempfile::tempdir()?, Vec::new());
        let output = folder.path().join("out.spv");
        for compiler in compilers {
            let mut command = Command::new(compiler);
            command.args(&job.args).arg("-Fo").arg(&output).current_dir(&job.cwd).stderr(Stdio::null());
            if !command.status().with_context(|| format!("cannot run {}", compiler.display()))?.success() {
                return Ok(None);
            }
            let words = words_from_bytes(&std::fs::read(&output)?)?;
            let reflection = reflect(&words)?;
            modules.push((words, reflection));
        }
        Ok(Some(Compiled { job, modules }))
    }

    pub fn entry(&self) -> &EntryPoint {
        &self.modules[1].1.entry_points[0]
    }

    /// A compute shader alone, or a pixel shader after the nearest vertex shader that feeds all its inputs.
    pub fn pipeline_among<'s>(&'s self, others: &'s [Compiled<'a>]) -> Option<Vec<&'s Compiled<'a>>> {
        let feeds = |vertex: &&Compiled| {
            let is_fed = |input: &StageVariable| {
                let matches = |output: &StageVariable| output.location == input.location && output.ty == input.ty;
                input.location.is_none() || vertex.entry().outputs.iter().any(matches)
            };
            vertex.entry().stage == "Vertex" && self.entry().inputs.iter().all(is_fed)
        };
        let nearness = |vertex: &&Compiled| {
            let [one, other] = [vertex.job, self.job].map(|job| job.source().unwrap_or_default().bytes());
            one.zip(other).take_while(|(a, b)| a == b).count()
        };
        match &*self.entry().stage {
            "GLCompute" => Some(vec![self]),
            "Fragment" => Some(vec![others.iter().filter(feeds).max_by_key(nearness)?, self]),
            _ => None,
        }
    }
}

/// The module with every resource in set 0, at the binding that `place` gives for its name. Real shaders may bind
/// several resources to one slot, and leave it to their engine to choose.
pub fn rebound(module: &[u32], place: impl Fn(&str) -> Option<u32>) -> Vec<u32> {
    let (mut words, mut places) = (module.to_vec(), std::collections::HashMap::new());
    for range in crate::words::instructions(module) {
        match (Op::from_u32(module[range.start] & 0xffff), &mut words[range][1..]) {
            (Some(Op::Name), [id, text @ ..]) => {
                let bytes: Vec<u8> =
                    text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&it| it != 0).collect();
                places.insert(*id, place(&String::from_utf8_lossy(&bytes)));
            }
            (Some(Op::Decorate), [_, kind, set]) if *kind == Decoration::DescriptorSet as u32 => *set = 0,
            (Some(Op::Decorate), [id, kind, binding]) if *kind == Decoration::Binding as u32 => {
                *binding = places.get(id).copied().flatten().unwrap_or(*binding)
            }
            _ => {}
        }
    }
    words
}
