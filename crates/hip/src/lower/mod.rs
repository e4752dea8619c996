//! Turns bindings into jobs, with what is installed.

mod compile;
mod cuid;
mod dependencies;
pub mod device_link;
pub mod host_link;
pub mod packing;
mod probe;
mod question;
mod rocm;

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::error::Result;
use crate::files;
use crate::install::Llvm;
use crate::install::device_libs::DeviceLibs;
use crate::job::Job;
use crate::options::Options;
use crate::plan::{Binding, File, FileType, Kind, Request, Side};
use crate::session::Session;

pub struct Lowered {
    pub jobs: Vec<Job>,
    /// What clang said of the flags.
    pub warnings: String,
}

struct Lowerer<'a> {
    session: &'a Session,
    options: &'a Options,
    llvm: &'a Llvm,
    request: &'a Request,
    jobs: Vec<Job>,
    warnings: String,
    /// Clang's commands for each HIP input.
    answers: HashMap<usize, probe::Answer>,
    /// Each HIP input's depfiles, one from each pass.
    depfiles: Vec<(usize, String)>,
    /// Those that serve every side, unless `-Xarch_` may name others for one.
    device_libs: OnceLock<DeviceLibs>,
}

pub fn lower(session: &Session, request: &Request, bindings: &[Binding]) -> Result<Lowered> {
    let (jobs, warnings, answers, depfiles, device_libs) = Default::default();
    let (options, llvm) = (&session.options, session.llvm()?);
    let mut lowerer = Lowerer { session, options, llvm, request, jobs, warnings, answers, depfiles, device_libs };
    for binding in bindings {
        lowerer.lower(binding, bindings)?;
    }
    lowerer.merge_depfiles();
    Ok(Lowered { jobs: lowerer.jobs, warnings: lowerer.warnings })
}

fn paths(files: &[File]) -> Vec<String> {
    files.iter().map(|file| file.path.clone()).filter(|path| !path.is_empty()).collect()
}

impl Lowerer<'_> {
    fn lower(&mut self, binding: &Binding, all: &[Binding]) -> Result<()> {
        let output = &binding.outputs[0];
        match (&binding.kind, binding.side) {
            (Kind::Preprocess | Kind::Compile | Kind::Backend | Kind::Assemble, _) => self.compile(binding)?,
            (Kind::Bundle, _) => self.bundle(&binding.inputs, output),
            (Kind::Unbundle, _) => self.unbundle(binding),
            (Kind::Package, _) => self.package(binding),
            (Kind::Link, Side::Device(target)) => self.link_device(binding, target)?,
            (Kind::Link, side) if side.is_device() && output.file_type == FileType::Object => {
                let host_link = all.iter().rfind(|other| !other.side.is_device()).unwrap_or(binding);
                self.fat_object(binding, host_link);
            }
            (Kind::Link, side) if side.is_device() => self.fat_binary(&binding.inputs, &output.path),
            (Kind::Link, _) => self.link_host(binding)?,
            (Kind::Archive, _) => self.archive(binding),
            (Kind::LinkerWrapper, _) => self.wrap_linker(binding)?,
            (Kind::Input(..) | Kind::Offload, _) => unreachable!("these are bound to no tool"),
        }
        Ok(())
    }

    /// The input, as the user named it, that a file comes from.
    fn source(&self, origin: usize) -> &str {
        self.request.inputs[origin].arg.value()
    }

    fn temporary(&self, origin: usize, extension: &str) -> String {
        self.session.temporaries.name(files::stem(self.source(origin)), extension)
    }

    fn label(&self, verb: &str, file: &File) -> String {
        let side = match file.side {
            Side::Device(target) => format!("{target} "),
            Side::Host => "host ".to_owned(),
            _ => String::new(),
        };
        format!("{side}{verb} of {}", self.source(file.origin))
    }
}
