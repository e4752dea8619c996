//! What a command line asks for, checked and with its defaults filled in.

use spirefly_target::{Os, TargetId, Triple};

use super::{FileType, Phase};
use crate::error::{Error, Result};
use crate::files;
use crate::options::{Arg, Id, Options};

/// Clang's processor when none is named.
const DEFAULT_TARGET: &str = "gfx906";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    /// Device code is bundled, and the driver links it.
    Classic,
    /// Device code is packaged, and the linker wrapper links it.
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    Both,
    Host,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lto {
    Full,
    Thin,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub arg: Arg,
    pub file_type: FileType,
}

impl Input {
    /// As opposed to a library or a linker flag.
    pub fn is_object(&self) -> bool {
        self.file_type == FileType::Object
            && self.arg.id == Id::Input
            && matches!(files::extension(self.arg.value()), "o" | "obj")
    }
}

/// What the installed tools would do if not told otherwise.
pub struct Defaults<'a> {
    pub host: &'a str,
    pub pipeline: Pipeline,
    pub spirv_backend: bool,
    /// The processors in this machine.
    pub native: &'a dyn Fn() -> Result<Vec<TargetId>>,
    /// The processors to take when none is named; if it gives none, clang's default stands.
    pub implied: &'a dyn Fn() -> Vec<TargetId>,
}

#[derive(Debug)]
pub struct Request {
    pub inputs: Vec<Input>,
    pub output: Option<String>,
    pub host: String,
    /// In the order in which the pipeline takes them.
    pub targets: Vec<TargetId>,
    pub pipeline: Pipeline,
    pub sides: Sides,
    pub stop: Phase,
    pub dependencies_only: bool,
    pub emit_llvm: bool,
    pub rdc: bool,
    pub hip_link: bool,
    pub relocatable: bool,
    pub static_library: bool,
    pub spirv_backend: bool,
    pub bundle_output: Option<bool>,
    /// The folder for intermediate files, with its slash, if they are kept.
    pub save_temps: Option<String>,
    pub host_lto: Option<Lto>,
    pub offload_lto: Option<Lto>,
}

/// Each input with the language that `-x` gives it, if any.
fn languages(options: &Options) -> impl Iterator<Item = (&Arg, Option<&str>)> {
    // CMake asks for a HIP target's precompiled header with a C++ language after the `-x hip`.
    let keeps_hip = makes_precompiled_header(options);
    let mut language = None;
    options.args.iter().filter_map(move |arg| {
        if arg.id == Id::Language && !(keeps_hip && language == Some("hip")) {
            language = Some(arg.value()).filter(|&name| name != "none");
        }
        matches!(arg.id, Id::Input | Id::LinkerInput).then_some((arg, language))
    })
}

fn makes_precompiled_header(options: &Options) -> bool {
    options.all(Id::Xclang).any(|arg| arg.value() == "-emit-pch")
}

fn file_type(arg: &Arg, language: Option<&str>) -> Result<FileType> {
    match language {
        _ if arg.id == Id::LinkerInput => Ok(FileType::Object),
        Some(name) => FileType::from_language(name).ok_or_else(|| Error::Language(name.to_owned())),
        None => Ok(FileType::from_extension(files::extension(arg.value()))),
    }
}

pub fn inputs(options: &Options) -> Result<Vec<Input>> {
    languages(options)
        .map(|(arg, language)| Ok(Input { arg: arg.clone(), file_type: file_type(arg, language)? }))
        .collect()
}

/// Whether the command compiles or links device code. Any other is wholly clang's.
pub fn has_hip(options: &Options) -> bool {
    let links_devices =
        options.has(Id::HipLink) || [Id::Rdc, Id::NewDriver].iter().any(|&id| options.switch(id) == Some(true));
    languages(options).any(|(arg, language)| file_type(arg, language).is_ok_and(FileType::is_hip))
        || (links_devices && stop(options) == Phase::Link && languages(options).next().is_some())
}

fn stop(options: &Options) -> Phase {
    let stops = [
        (Id::Preprocess, Phase::Preprocess),
        (Id::DependenciesOnly, Phase::Preprocess),
        (Id::SyntaxOnly, Phase::Compile),
        (Id::Assemble, Phase::Backend),
        (Id::Compile, Phase::Assemble),
    ];
    stops.into_iter().find(|&(id, _)| options.has(id)).map_or(Phase::Link, |(_, phase)| phase)
}

impl Lto {
    pub fn of(options: &Options, id: Id) -> Result<Option<Lto>> {
        let Some(arg) = options.last(id).filter(|arg| arg.on) else { return Ok(None) };
        match arg.value() {
            "" | "full" | "auto" | "jobserver" => Ok(Some(Lto::Full)),
            "thin" => Ok(Some(Lto::Thin)),
            "none" => Ok(None),
            other => Err(Error::invalid(arg.name(), other)),
        }
    }
}

impl Request {
    pub fn new(options: &Options, defaults: &Defaults) -> Result<Request> {
        let pipeline = match options.switch(Id::NewDriver) {
            Some(true) => Pipeline::New,
            Some(false) => Pipeline::Classic,
            None => defaults.pipeline,
        };
        let sides = match options.last(Id::Sides).map(Arg::name) {
            _ if makes_precompiled_header(options) => Sides::Host,
            Some(name) if name.ends_with("device-only") => Sides::Device,
            Some(name) if name.ends_with("host-only") => Sides::Host,
            _ => Sides::Both,
        };
        let output = options.value(Id::Output).map(str::to_owned);
        let save_temps = match options.value(Id::SaveTemps) {
            None => None,
            Some("" | "cwd") => Some(String::new()),
            Some("obj") => {
                Some(output.as_deref().map_or("", |path| &path[..path.len() - files::name(path).len()]).into())
            }
            Some(other) => return Err(Error::invalid("-save-temps", other)),
        };
        let host = options.value(Id::Target).unwrap_or(defaults.host);
        let request = Request {
            inputs: inputs(options)?,
            output,
            // A host that we do not know may still be one that clang does.
            host: Triple::parse(host).map_or(host.to_owned(), |triple| triple.to_string()),
            targets: targets(options, defaults, pipeline)?,
            pipeline,
            sides,
            stop: stop(options),
            dependencies_only: options.has(Id::DependenciesOnly),
            emit_llvm: options.has(Id::EmitLlvm),
            rdc: options.switch(Id::Rdc) == Some(true),
            hip_link: options.has(Id::HipLink),
            relocatable: options.switch(Id::Relocatable) == Some(true),
            static_library: options.has(Id::StaticLib),
            spirv_backend: options.switch(Id::SpirvBackend).unwrap_or(defaults.spirv_backend),
            bundle_output: options.switch(Id::BundleOutput),
            save_temps,
            host_lto: Lto::of(options, Id::HostLto)?,
            offload_lto: Lto::of(options, Id::OffloadLto)?,
        };
        request.fault().map_or(Ok(request), |fault| Err(Error::Usage(fault)))
    }

    fn fault(&self) -> Option<&'static str> {
        let classic = self.pipeline == Pipeline::Classic;
        let relocatable = self.relocatable && (classic || self.sides != Sides::Host);
        let faults = [
            (relocatable && self.rdc, "option '-fhip-emit-relocatable' cannot be specified with '-fgpu-rdc'"),
            (
                relocatable && self.sides != Sides::Device,
                "option '-fhip-emit-relocatable' cannot be specified without '--offload-device-only'",
            ),
            (
                self.emit_llvm && self.stop == Phase::Link && !self.hip_link,
                "-emit-llvm cannot be used when linking, except with --hip-link",
            ),
        ];
        faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
    }

    /// Whether the path is where the user wants the result.
    pub fn is_output(&self, path: &str) -> bool {
        self.output.as_deref().unwrap_or("-") == path
    }

    pub fn host_is_windows(&self) -> bool {
        Triple::parse(&self.host).is_ok_and(|triple| triple.os == Os::Windows)
    }
}

fn targets(options: &Options, defaults: &Defaults, pipeline: Pipeline) -> Result<Vec<TargetId>> {
    let mut targets = Vec::new();
    for arg in options.all(Id::OffloadArch) {
        for name in arg.value().split(',').filter(|name| !name.is_empty()) {
            let named = match name {
                "all" if !arg.on => targets.clone(),
                "native" => (defaults.native)()?,
                _ => vec![TargetId::parse(name)?],
            };
            targets.retain(|target| !named.contains(target));
            targets.extend(named.into_iter().filter(|_| arg.on));
        }
    }
    if targets.is_empty() {
        targets = (defaults.implied)();
    }
    if targets.is_empty() {
        targets.push(TargetId::parse(DEFAULT_TARGET)?);
    }
    // The new driver goes tool chain by tool chain, and SPIR-V has its own.
    targets.sort_by_cached_key(|target| (pipeline == Pipeline::New && target.processor.is_spirv(), target.to_string()));
    targets.dedup();
    for (index, &target) in targets.iter().enumerate() {
        if let Some(&other) = targets[..index].iter().find(|other| other.conflicts_with(target)) {
            return Err(Error::ConflictingTargets(other, target));
        }
    }
    Ok(targets)
}

#[cfg(test)]
pub fn request(line: &str) -> Result<Request> {
    let defaults = Defaults {
        host: "x86_64-linux-gnu",
        pipeline: Pipeline::Classic,
        spirv_backend: true,
        native: &|| Ok(vec![TargetId::parse("gfx942")?; 2]),
        implied: &Vec::new,
    };
    Request::new(&crate::options::options(line), &defaults)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::options;

    fn targets(line: &str) -> String {
        request(line).unwrap().targets.iter().map(TargetId::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn targets_are_added_and_removed_in_order() {
        assert_eq!(targets(""), "gfx906");
        assert_eq!(targets("--offload-arch=gfx90a,fiji,gfx803,native --no-offload-arch=gfx90a"), "gfx803 gfx942");
        assert_eq!(targets("--offload-arch=gfx90a --no-offload-arch=all --offload-arch=gfx908"), "gfx908");
        assert!(matches!(request("--offload-arch=gfx90a,gfx90a:xnack+"), Err(Error::ConflictingTargets(..))));
    }

    #[test]
    fn only_device_code_keeps_a_command_from_clang() {
        for line in ["a.hip", "-x hip a.cpp -c", "--hip-link a.o", "-fgpu-rdc a.o", "a.hipi -c"] {
            assert!(has_hip(&options(line)), "{line}");
        }
        for line in ["a.cpp", "-x hip", "--hip-link -c a.cpp", "-x cl a.hip", "--hip-link --version"] {
            assert!(!has_hip(&options(line)), "{line}");
        }
    }
}
