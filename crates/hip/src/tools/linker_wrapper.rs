//! `clang-linker-wrapper`: links the device code in a link's inputs, then runs the host's linker with the result.

use spirefly_offload::EntryId;
use spirefly_offload::bundle::Entry;
use spirefly_target::TargetId;

use super::arguments::Arguments;
use super::{bundler, linker_files};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::job::{Invocation, Job, Step};
use crate::lower::device_link::DeviceLink;
use crate::lower::host_link::FatObject;
use crate::lower::packing::{compression_flags, fat_binary_job};
use crate::options::Options;
use crate::plan::Pipeline;
use crate::run::{self, Report};
use crate::session::Session;

pub const USAGE: &str = "--host-triple=TRIPLE (--linker-path=LINKER | --emit-fatbin-only) -o FILE LINKER-ARGUMENT...
  [--should-extract=TARGET]... [--device-compiler=[TRIPLE=]FLAG]... [--device-linker=[TRIPLE=]FLAG]...
  [--compress] [--compression-level=N]";

const WITH_VALUE: &[&str] =
    &["host-triple", "linker-path", "should-extract", "device-compiler", "device-linker", "compression-level"];

pub fn run(session: &Session, args: &[String], report: &mut Report) -> Result<()> {
    let arguments = Arguments::parse(args, &["emit-fatbin-only", "compress"], WITH_VALUE)?;
    session.put_temporaries_on_disk()?;
    let mut linker_args = arguments.rest.clone();
    let after_flag = linker_args.iter().skip_while(|arg| *arg != "-o").nth(1).map(String::as_str);
    let output = after_flag.or(linker_args.iter().find_map(|arg| arg.strip_prefix("-out:")));
    let output = output.ok_or(Error::MissingValue("-o".to_owned()))?.to_owned();

    // A partial link keeps its device code for the final one.
    let inputs = if linker_args.iter().any(|arg| arg == "-r") { Vec::new() } else { linker_files::find(&linker_args) };
    let members = inputs.iter().map(|path| bundler::device_code_of_members(path)).collect::<Result<Vec<_>>>()?;
    let members: Vec<Vec<Entry>> =
        members.into_iter().flatten().map(|(_, entries)| entries).filter(|it| !it.is_empty()).collect();

    let fat_binary_only = arguments.is_on("emit-fatbin-only");
    let fat_binary = if fat_binary_only { output.clone() } else { session.temporaries.name("device", "hipfb") };
    let mut jobs = if members.is_empty() && !fat_binary_only {
        Vec::new()
    } else {
        device_jobs(session, &arguments, &members, &fat_binary)?
    };
    if !fat_binary_only {
        let object = session.temporaries.name("device", "o");
        if !jobs.is_empty() {
            let (llvm, temporaries, host) = (session.llvm()?, &session.temporaries, arguments.required("host-triple")?);
            jobs.extend(
                FatObject { llvm, temporaries, host, fat_binary: &fat_binary, host_files: inputs, is_final: true }
                    .jobs(&object),
            );
            // After the start-up files, and before the libraries that it needs.
            let at = linker_args.iter().position(|arg| arg.starts_with("-l")).unwrap_or(linker_args.len());
            linker_args.insert(at, object.clone());
        }
        let link = Invocation { program: arguments.required("linker-path")?.to_owned(), args: linker_args };
        jobs.push(Job::new("host link".to_owned(), Step::Staged(link), words![object], &output));
    }
    run::run_jobs(session, &jobs, report)
}

/// The targets that device code in these files was compiled for.
pub fn targets_in<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<TargetId> {
    let mut found: Vec<TargetId> = entries.filter_map(|entry| EntryId::parse(&entry.id).ok()?.target_id()).collect();
    found.sort_by_cached_key(TargetId::to_string);
    found.dedup();
    // Code for any setting of a feature goes into the links of those that state it.
    let is_absorbed = |target: &TargetId| found.iter().any(|other| other != target && target.links_into(*other));
    found.iter().copied().filter(|target| !is_absorbed(target)).collect()
}

fn device_jobs(session: &Session, arguments: &Arguments, members: &[Vec<Entry>], fat_binary: &str) -> Result<Vec<Job>> {
    let mut targets =
        arguments.all("should-extract").map(TargetId::parse).collect::<std::result::Result<Vec<_>, _>>()?;
    if targets.is_empty() {
        targets = targets_in(members.iter().flatten());
    }
    let (mut jobs, mut images) = (Vec::new(), Vec::new());
    for target in targets {
        let wanted = EntryId { kind: "hip".to_owned(), triple: String::new(), target: target.to_string() };
        let mut inputs = Vec::new();
        for entry in members.iter().flat_map(|entries| bundler::matching(entries, &wanted, false)) {
            inputs.push(session.temporaries.name(&target.to_string(), "o"));
            files::write(&inputs[inputs.len() - 1], &entry.data)?;
        }
        if inputs.is_empty() {
            return Err(Error::MissingEntry { path: "the link's input".to_owned(), id: target.to_string() });
        }
        let output = session.temporaries.name(&target.to_string(), "out");
        let (llvm, temporaries, options) = (session.llvm()?, &session.temporaries, &device_options(arguments, target)?);
        jobs.extend(
            DeviceLink { llvm, temporaries, options, pipeline: Pipeline::New, target, inputs, output: &output }
                .jobs()?,
        );
        images.push((target, output));
    }
    let compression = compression_flags(arguments.is_on("compress"), arguments.value("compression-level"));
    jobs.push(fat_binary_job("hip", &images, compression, fat_binary));
    Ok(jobs)
}

/// The flags for one target's link, in the driver's spelling.
fn device_options(arguments: &Arguments, target: TargetId) -> Result<Options> {
    let for_target = |name| {
        arguments.all(name).filter_map(move |value| match value.split_once('=') {
            Some((triple, flag)) if !triple.starts_with('-') => {
                target.processor.triple().starts_with(triple).then_some(flag)
            }
            _ => Some(value),
        })
    };
    let linker = for_target("device-linker").flat_map(|flag| words!["-Xoffload-linker", flag]);
    Options::parse(&for_target("device-compiler").map(str::to_owned).chain(linker).collect::<Vec<_>>())
}
