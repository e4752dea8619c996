//! A HIP command from its arguments to its outputs.

use std::io::{self, Write};
use std::process::Command;

use spirefly_jobs::SignalsHeld;
use spirefly_jobs::os::{hand_over, identity};
use spirefly_target::TargetId;

use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::install::{self, Traits};
use crate::job::Job;
use crate::options::{Arg, Id, Options, Route, with_hipcc_habits};
use crate::plan::{self, Defaults, FileType, Request};
use crate::remote::Remote;
use crate::run::{Report, messages};
use crate::session::Session;
use crate::tools::{self, Tool};
use crate::{lower, speed};

/// Whose habits the command line has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Clang,
    Hipcc,
}

/// Does what the command asks, printing as clang would. A command without HIP in it becomes clang, and does not return.
pub fn drive(args: &[String], flavor: Flavor) -> Result<()> {
    let options = match flavor {
        Flavor::Clang => Options::parse(args)?,
        Flavor::Hipcc => Options::parse(&with_hipcc_habits(args, files::variable)?)?,
    };
    let has_hip = plan::has_hip(&options);
    let only_prints = [Id::PrintPhases, Id::PrintBindings, Id::DryRun].iter().any(|&id| options.has(id));
    let session = Session::new(options, has_hip && !only_prints)?;
    if !has_hip {
        return become_clang(&session, flavor);
    }
    with_interrupts(session, |session| drive_hip(session, flavor))
}

/// Runs one built-in tool by itself.
pub fn run_tool(tool: Tool, args: &[String]) -> Result<()> {
    with_interrupts(Session::new(Options::default(), true)?, |session| {
        let mut report = Report::default();
        let result = tool.run(session, args, &mut report);
        print(session, &report).and(result)
    })
}

fn with_interrupts(session: Session, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
    let _held = SignalsHeld::begin();
    let result = work(&session);
    // Its temporary files go before a signal that has waited ends the process.
    drop(session);
    result
}

fn drive_hip(session: &Session, flavor: Flavor) -> Result<()> {
    let options = &session.options;
    let request = request(session, flavor)?;
    let graph = plan::build(&request);
    if options.has(Id::PrintPhases) {
        eprint!("{graph}");
        return Ok(());
    }
    let mut bindings = plan::bind(&request, &graph, &session.temporaries)?;
    if options.has(Id::PrintBindings) {
        bindings.iter().for_each(|binding| eprintln!("{binding}"));
        return Ok(());
    }
    if options.has(Id::Verbose) || options.has(Id::DryRun) {
        let llvm = session.llvm()?;
        eprintln!("{}\nTarget: {}\nThread model: posix\nInstalledDir: {}", llvm.banner, request.host, llvm.bin);
    }
    if options.has(Id::Verbose) {
        announce_hip(session)?;
    }
    if !options.has(Id::DryRun) {
        spool_standard_input(session, &mut bindings)?;
    }

    let lowered = session.trace.span("planning", || lower::lower(session, &request, &bindings))?;
    if options.has(Id::DryRun) {
        eprint!("{}", messages::without_repeats(&lowered.warnings));
        lowered.jobs.iter().flat_map(Job::invocations).for_each(|invocation| eprintln!("{invocation}"));
        return Ok(());
    }
    refuse_to_overwrite_inputs(options, &lowered.jobs)?;
    let mut report = Report { stderr: lowered.warnings, ..Report::default() };
    let result = speed::run_jobs(session, &speed::overlap_host_passes(session, lowered.jobs)?, &mut report);
    print(session, &report)?;
    options.value(Id::Trace).map_or(Ok(()), |path| files::write(path, session.trace.to_json().as_bytes())).and(result)
}

fn request(session: &Session, flavor: Flavor) -> Result<Request> {
    let options = &session.options;
    if let Some(missing) =
        options.all(Id::Input).map(|arg| arg.value()).find(|&path| path != "-" && std::fs::metadata(path).is_err())
    {
        return Err(Error::NoSuchFile(missing.to_owned()));
    }
    let native = || session.llvm()?.native_targets(options.value(Id::ArchTool));
    let implied = || -> Vec<TargetId> {
        let only_links = plan::inputs(options).is_ok_and(|inputs| !inputs.iter().any(|input| input.file_type.is_hip()));
        match flavor {
            _ if only_links && options.switch(Id::Rdc) == Some(true) => {
                tools::targets_in_files(&lower::host_link::user_linker_files(options))
            }
            Flavor::Hipcc if !only_links => native().unwrap_or_default(),
            _ => Vec::new(),
        }
    };
    // A plan can be printed with no LLVM installed.
    let usual_host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let (host, traits) =
        session.llvm().map_or((&usual_host, Traits::USUAL), |llvm| (&llvm.default_triple, llvm.traits));
    let (pipeline, spirv_backend) = (traits.pipeline, traits.spirv_backend);
    Request::new(options, &Defaults { host, pipeline, spirv_backend, native: &native, implied: &implied })
}

/// Every pass needs the source, and a pipe can be read once.
fn spool_standard_input(session: &Session, bindings: &mut [plan::Binding]) -> Result<()> {
    let mut readers =
        bindings.iter_mut().flat_map(|binding| &mut binding.inputs).filter(|input| input.path == "-").peekable();
    if readers.peek().is_some() {
        session.put_temporaries_on_disk()?;
        let path = session.temporaries.name("stdin", "txt");
        let mut file = std::fs::File::create(&path).map_err(Error::io("write", &path))?;
        io::copy(&mut io::stdin(), &mut file).map_err(Error::io("read", "-"))?;
        readers.for_each(|input| input.path.clone_from(&path));
    }
    Ok(())
}

fn refuse_to_overwrite_inputs(options: &Options, jobs: &[Job]) -> Result<()> {
    let inputs: Vec<_> = options.all(Id::Input).filter_map(|arg| identity(arg.value())).collect();
    let outputs = jobs.iter().flat_map(|job| &job.outputs).map(String::as_str).chain(options.value(Id::Trace));
    let clash = outputs.into_iter().find(|path| identity(path).is_some_and(|output| inputs.contains(&output)));
    clash.map_or(Ok(()), |path| Err(Error::OutputIsInput(path.to_owned())))
}

fn print(session: &Session, report: &Report) -> Result<()> {
    eprint!("{}", messages::without_repeats(&report.stderr));
    if let Some(warning) = session.remote.as_ref().and_then(Remote::warning) {
        eprintln!("spirefly: warning: {warning}");
    }
    for reason in report.reasons.iter().filter(|_| session.options.has(Id::Explain)) {
        eprintln!("spirefly: {reason}");
    }
    io::stdout().write_all(&report.stdout).map_err(Error::io("write", "-"))
}

/// CMake takes ROCm's root from the first such line.
fn announce_hip(session: &Session) -> Result<()> {
    if let Some(rocm) = session.rocm().ok().filter(|rocm| rocm.runtime().is_ok()) {
        let root = if session.options.mentions("-print-targets") {
            install::cmake::root(rocm, session.llvm()?)?
        } else {
            rocm.root.clone()
        };
        eprintln!("Found HIP installation: {root}, version {}", rocm.version_text());
    }
    Ok(())
}

fn become_clang(session: &Session, flavor: Flavor) -> Result<()> {
    let options = &session.options;
    if options.mentions("--version") {
        println!("spirefly {}", env!("CARGO_PKG_VERSION"));
        if let (Flavor::Hipcc, Ok(rocm)) = (flavor, session.rocm()) {
            println!("HIP version: {}", rocm.version_text());
        }
        // Shaders need no LLVM.
        if session.llvm().is_err() {
            return Ok(());
        }
    }
    if options.has(Id::Verbose) && !options.has(Id::Input) {
        announce_hip(session)?;
    }
    // C stays C, though the libraries of C++ are linked.
    let is_c =
        |path: &str| !options.has(Id::Language) && FileType::from_extension(files::extension(path)) == FileType::C;
    let (mut args, mut says_c) = (Vec::new(), false);
    // hipcc takes the same flags for C as for HIP.
    let is_passed = |arg: &&Arg| arg.route != Route::Ours && !(flavor == Flavor::Hipcc && arg.id == Id::OffloadArch);
    for arg in options.args.iter().filter(is_passed) {
        if arg.id == Id::Input && is_c(arg.value()) != says_c {
            says_c = !says_c;
            args.extend(words!["-x", if says_c { "c" } else { "none" }]);
        }
        args.extend_from_slice(&arg.words);
    }
    let clang = &session.llvm()?.clang;
    Err(Error::io("run", clang)(hand_over(Command::new(clang).arg("--driver-mode=g++").args(args))))
}
