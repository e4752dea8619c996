//! One job's two modules, and the shaders that it can run with.

use std::collections::HashMap;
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

/// The images that are written with fewer than four components, and with how many. Vulkan leaves the others undefined.
pub fn narrow_writes(module: &[u32]) -> HashMap<String, usize> {
    // A pointer into a variable, and an image that is loaded from it, get its name.
    let (mut type_sizes, mut sizes) = (HashMap::new(), HashMap::new());
    let (mut names, mut narrow) = (HashMap::new(), HashMap::new());
    for range in crate::words::instructions(module) {
        match (Op::from_u32(module[range.start] & 0xffff), &module[range][1..]) {
            (Some(Op::Name), [id, text @ ..]) => _ = names.insert(*id, text_of(text)),
            (Some(Op::TypeInt | Op::TypeFloat), [id, ..]) => _ = type_sizes.insert(*id, 1),
            (Some(Op::TypeVector), [id, _, size]) => _ = type_sizes.insert(*id, *size as usize),
            (Some(Op::ImageWrite), [image, _, texel, ..]) => {
                narrow.extend(names.get(image).cloned().zip(sizes.get(texel).copied().filter(|&size| size < 4)))
            }
            (op, [ty, id, rest @ ..]) => {
                sizes.extend(type_sizes.get(ty).map(|&size| (*id, size)));
                let origin = rest.first().filter(|_| matches!(op, Some(Op::Load | Op::AccessChain | Op::CopyObject)));
                names.extend(origin.and_then(|origin| names.get(origin)).map(|name| (*id, name.clone())));
            }
            _ => {}
        }
    }
    narrow
}

fn text_of(words: &[u32]) -> String {
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The module with every resource in set 0, at the binding that `place` gives for its name. Real shaders may bind
/// several resources to one slot, and leave it to their engine to choose.
pub fn rebound(module: &[u32], place: impl Fn(&str) -> Option<u32>) -> Vec<u32> {
    let (mut words, mut places) = (module.to_vec(), HashMap::new());
    for range in crate::words::instructions(module) {
        match (Op::from_u32(module[range.start] & 0xffff), &mut words[range][1..]) {
            (Some(Op::Name), [id, text @ ..]) => _ = places.insert(*id, place(&text_of(text))),
            (Some(Op::Decorate), [_, kind, set]) if *kind == Decoration::DescriptorSet as u32 => *set = 0,
            (Some(Op::Decorate), [id, kind, binding]) if *kind == Decoration::Binding as u32 => {
                *binding = places.get(id).copied().flatten().unwrap_or(*binding)
            }
            _ => {}
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_images_that_are_written_in_part() {
        let [float, three, four, narrow, wide, other] = [1, 2, 3, 4, 5, 6];
        let instructions: [(Op, &[u32]); 12] = [
            (Op::Name, &[narrow, u32::from(b'n')]),
            (Op::Name, &[wide, u32::from(b'w')]),
            (Op::TypeFloat, &[float, 32]),
            (Op::TypeVector, &[three, float, 3]),
            (Op::TypeVector, &[four, float, 4]),
            (Op::Undef, &[three, 10]),
            (Op::Undef, &[four, 11]),
            (Op::AccessChain, &[other, 12, narrow, other]),
            (Op::Load, &[other, 13, 12]),
            (Op::Load, &[other, 14, wide]),
            (Op::ImageWrite, &[13, other, 10]),
            (Op::ImageWrite, &[14, other, 11]),
        ];
        let encode =
            |(op, operands): (Op, &[u32])| [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat();
        let module = [vec![0; 5], instructions.map(encode).concat()].concat();
        assert_eq!(narrow_writes(&module), HashMap::from([("n".to_owned(), 3)]));
    }
}
