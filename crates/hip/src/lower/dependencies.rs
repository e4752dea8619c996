//! Depfiles: their names, and the job that makes one of those of all passes.

use super::Lowerer;
use crate::files::{self, words};
use crate::job::{Job, Step};
use crate::options::Id;
use crate::plan::{File, FileType, Side};
use crate::tools::{Tool, depfile};

impl Lowerer<'_> {
    /// `output` is the step's, which is the depfile itself under `-M`.
    pub(super) fn depfile_path(&self, origin: usize, output: &File) -> String {
        let beside = |path: &str| files::text(std::path::Path::new(path).with_extension("d"));
        match (self.options.value(Id::DependencyFile), &self.request.output) {
            (Some(path), _) => path.to_owned(),
            _ if output.file_type == FileType::Dependencies => output.path.clone(),
            (None, Some(path)) => beside(path),
            (None, None) => beside(files::name(self.source(origin))),
        }
    }

    /// Quoted for make.
    pub(super) fn depfile_targets(&self, origin: usize) -> Vec<String> {
        let named = self.options.all(Id::DependencyTarget);
        let named: Vec<_> =
            named.map(|arg| if arg.on { arg.value().to_owned() } else { depfile::quote(arg.value()) }).collect();
        let output = self.request.output.clone().filter(|_| !self.request.dependencies_only);
        let usual = output.unwrap_or_else(|| format!("{}.o", files::stem(self.source(origin))));
        if named.is_empty() { vec![depfile::quote(&usual)] } else { named }
    }

    /// One rule from those of all passes, so that a header that only a device includes counts too.
    pub(super) fn merge(&mut self, passes: Vec<String>, output: &File) {
        let path = self.depfile_path(output.origin, output);
        let mut args = words!["-o", path];
        args.extend(self.depfile_targets(output.origin).iter().map(|target| format!("--target={target}")));
        args.extend(self.options.has(Id::PhonyTargets).then(|| "--phony".to_owned()));
        args.extend_from_slice(&passes);
        let label = format!("depfile of {}", self.source(output.origin));
        self.jobs.push(Job::new(label, Step::Builtin(Tool::MergeDepfiles, args), passes, &path));
    }

    pub(super) fn merge_depfiles(&mut self) {
        for origin in 0..self.request.inputs.len() {
            let passes: Vec<String> =
                self.depfiles.iter().filter(|row| row.0 == origin).map(|row| row.1.clone()).collect();
            if !passes.is_empty() {
                let no_output = File { path: String::new(), file_type: FileType::Nothing, side: Side::Host, origin };
                self.merge(passes, &no_output);
            }
        }
    }
}
