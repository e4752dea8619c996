//! The jobs that put device code into containers and take it out.

use spirefly_offload::EntryId;
use spirefly_target::TargetId;

use super::{Lowerer, paths};
use crate::files::words;
use crate::job::{Job, Step};
use crate::options::Id;
use crate::plan::{Binding, File, FileType};
use crate::tools::Tool;

/// The runtime maps code objects straight from the fat binary.
const CODE_OBJECT_ALIGNMENT: u32 = 4096;
/// A fat binary's first entry is empty, and has this name whatever the host.
const FAT_BINARY_HOST: &str = "host-x86_64-unknown-linux-gnu";

pub fn entry_id(kind: &str, target: TargetId) -> String {
    let triple = format!("{}-", target.processor.triple());
    EntryId { kind: kind.to_owned(), triple, target: target.to_string() }.to_string()
}

/// `compression` is the bundler's flags for it.
pub fn fat_binary_job(kind: &str, images: &[(TargetId, String)], compression: Vec<String>, output: &str) -> Job {
    let ids = images.iter().map(|&(target, _)| entry_id(kind, target));
    let ids = std::iter::once(FAT_BINARY_HOST.to_owned()).chain(ids).collect::<Vec<_>>().join(",");
    let mut args = words![
        "-type=o",
        format!("-bundle-align={CODE_OBJECT_ALIGNMENT}"),
        format!("-targets={ids}"),
        "-input=/dev/null"
    ];
    args.extend(images.iter().map(|(_, path)| format!("-input={path}")));
    args.push(format!("-output={output}"));
    args.extend(compression);
    let inputs = images.iter().map(|(_, path)| path.clone()).collect();
    Job::new("fat binary".to_owned(), Step::Builtin(Tool::Bundler, args), inputs, output)
}

pub fn compression_flags(is_on: bool, level: Option<&str>) -> Vec<String> {
    let level = level.map(|level| format!("--compression-level={level}"));
    std::iter::once("--compress".to_owned()).chain(level).filter(|_| is_on).collect()
}

impl Lowerer<'_> {
    pub(super) fn compression(&self) -> Vec<String> {
        compression_flags(self.options.switch(Id::Compress) == Some(true), self.options.value(Id::CompressionLevel))
    }

    fn targets_flag(&self, files: &[File]) -> String {
        let id = |file: &File| {
            file.side.target().map_or(format!("host-{}", self.request.host), |target| entry_id("hip", target))
        };
        format!("-targets={}", files.iter().map(id).collect::<Vec<_>>().join(","))
    }

    pub(super) fn bundle(&mut self, inputs: &[File], output: &File) {
        if output.file_type == FileType::Dependencies {
            return self.merge(paths(inputs), output);
        }
        let mut args = words![format!("-type={}", output.file_type.extension()), self.targets_flag(inputs)];
        args.push(format!("-output={}", output.path));
        args.extend(inputs.iter().map(|input| format!("-input={}", input.path)));
        // Text stays text, for the tools that read it.
        if matches!(output.file_type, FileType::Bitcode | FileType::LtoBitcode | FileType::Object) {
            args.extend(self.compression());
        }
        self.jobs.push(Job::new(
            self.label("bundling", output),
            Step::Builtin(Tool::Bundler, args),
            paths(inputs),
            &output.path,
        ));
    }

    pub(super) fn unbundle(&mut self, binding: &Binding) {
        let (input, outputs) = (&binding.inputs[0], paths(&binding.outputs));
        // Kept files have fixed names, so the host's and the devices' unbundling are the same job.
        if self.jobs.iter().any(|job| job.outputs == outputs) {
            return;
        }
        let mut args = words![format!("-type={}", input.file_type.extension()), self.targets_flag(&binding.outputs)];
        args.push(format!("-input={}", input.path));
        args.extend(outputs.iter().map(|path| format!("-output={path}")));
        args.push("-unbundle".to_owned());
        // An object may be host code alone, but a source without a pass's part would silently lose its kernels.
        args.extend((input.file_type == FileType::Object).then(|| "-allow-missing-bundles".to_owned()));
        let label = format!("unbundling of {}", input.path);
        self.jobs.push(Job { label, step: Step::Builtin(Tool::Bundler, args), inputs: words![input.path], outputs });
    }

    pub(super) fn package(&mut self, binding: &Binding) {
        let output = &binding.outputs[0];
        let image = |file: &File| {
            let target = file.side.target()?;
            Some(format!("--image=file={},triple={},arch={target},kind=hip", file.path, target.processor.triple()))
        };
        let args = words!["-o", output.path].into_iter().chain(binding.inputs.iter().filter_map(image)).collect();
        let step = Step::Builtin(Tool::Packager, args);
        self.jobs.push(Job::new(self.label("packaging", output), step, paths(&binding.inputs), &output.path));
    }

    pub(super) fn fat_binary(&mut self, images: &[File], output: &str) {
        let images: Vec<_> = images.iter().filter_map(|file| Some((file.side.target()?, file.path.clone()))).collect();
        let kind = if images.iter().all(|(target, _)| target.processor.is_spirv()) { "hip" } else { "hipv4" };
        self.jobs.push(fat_binary_job(kind, &images, self.compression(), output));
    }
}
