//! The jobs that run in our own process. Each takes a command line, so that what `-###` prints can be run.

mod arguments;
mod bundler;
pub mod depfile;
pub mod linker_files;
mod linker_wrapper;
mod packager;
mod registration;
mod splice;

use spirefly_target::TargetId;

use crate::error::Result;
use crate::run::Report;
use crate::session::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Bundler,
    Packager,
    LinkerWrapper,
    MergeDepfiles,
    Registration,
    Splice,
}

/// In declaration order, with names and usage. Those that stand in for a tool of LLVM's have its name and flags.
const TOOLS: [(Tool, &str, &str); 6] = [
    (Tool::Bundler, "clang-offload-bundler", bundler::USAGE),
    (Tool::Packager, "llvm-offload-binary", packager::USAGE),
    (Tool::LinkerWrapper, "clang-linker-wrapper", linker_wrapper::USAGE),
    (Tool::MergeDepfiles, "merge-depfiles", depfile::USAGE),
    (Tool::Registration, "hip-registration", registration::USAGE),
    (Tool::Splice, "hip-splice", splice::USAGE),
];

/// The targets of the unlinked device code in objects and archives.
pub fn targets_in_files(paths: &[String]) -> Vec<TargetId> {
    let members = paths.iter().flat_map(|path| bundler::device_code_of_members(path)).flatten();
    linker_wrapper::targets_in(members.flat_map(|(_, entries)| entries).collect::<Vec<_>>().iter())
}

impl Tool {
    pub fn from_name(name: &str) -> Option<Tool> {
        TOOLS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TOOLS[self as usize].1
    }

    pub fn usage(self) -> String {
        format!("Usage: spirefly {} {}\n", self.name(), TOOLS[self as usize].2)
    }

    pub(crate) fn run(self, session: &Session, args: &[String], report: &mut Report) -> Result<()> {
        match self {
            Tool::Bundler => bundler::run(session, args, report),
            Tool::Packager => packager::run(session, args),
            Tool::LinkerWrapper => linker_wrapper::run(session, args, report),
            Tool::MergeDepfiles => depfile::run(session, args),
            Tool::Registration => registration::run(session, args),
            Tool::Splice => splice::run(session, args),
        }
    }
}
