//! The jobs that end in the host's linker.

use super::{Lowerer, paths, probe};
use crate::error::Result;
use crate::files::{self, words};
use crate::install::Llvm;
use crate::job::{Invocation, Job, Step};
use crate::options::{Id, Options, Route};
use crate::plan::{Binding, Kind, Temporaries};
use crate::tools::{Tool, linker_files};

/// The compiler flags that the linker wrapper passes on to device links, by prefix.
const DEVICE_LINK_FLAGS: [&str; 7] =
    ["-O", "-Rpass", "-gz", "-flto-partitions=", "-foffload-lto", "-save-temps", "--hipstdpar"];

/// The objects and archives that the user's own flags give the linker.
pub fn user_linker_files(options: &Options) -> Vec<String> {
    let mut words = Vec::new();
    for arg in &options.args {
        match (arg.id, arg.name()) {
            (Id::LinkerInput, "-Wl,") => words.extend(arg.value().split(',').map(str::to_owned)),
            (Id::LinkerInput, "-Xlinker") | (Id::Input, _) => words.push(arg.value().to_owned()),
            (Id::LinkerInput | Id::LibraryPath, _) | (_, "-static") => words.extend_from_slice(&arg.words),
            _ => {}
        }
    }
    words.extend(files::folders_in("LIBRARY_PATH").iter().map(|folder| format!("-L{folder}")));
    linker_files::find(&words)
}

pub struct FatObject<'a> {
    pub llvm: &'a Llvm,
    pub temporaries: &'a Temporaries,
    pub host: &'a str,
    pub fat_binary: &'a str,
    /// The host's objects and archives, which say what must be defined and registered.
    pub host_files: Vec<String>,
    /// Whether the object ends in a program or a shared library, as opposed to another link's input.
    pub is_final: bool,
}

impl FatObject<'_> {
    pub fn jobs(self, output: &str) -> [Job; 2] {
        let source = self.temporaries.name("registration", "c");
        let mut args =
            words!["-o", source, format!("--host-triple={}", self.host), format!("--fat-binary={}", self.fat_binary)];
        args.extend((!self.is_final).then(|| "--relocatable".to_owned()));
        args.extend_from_slice(&self.host_files);
        let inputs = [words![self.fat_binary], self.host_files].concat();
        let write =
            Job::new("kernel registration".to_owned(), Step::Builtin(Tool::Registration, args), inputs, &source);

        let mut args = words![format!("--target={}", self.host), "-c", "-O1", "-w", "-x", "c", source, "-o", output];
        args.extend((!self.host.contains("windows")).then(|| "-fPIC".to_owned()));
        let step = Step::Program(Invocation { program: self.llvm.clang.clone(), args });
        [write, Job::new("fat binary's object".to_owned(), step, words![source], output)]
    }
}

impl Lowerer<'_> {
    pub(super) fn fat_object(&mut self, binding: &Binding, host_link: &Binding) {
        let output = &binding.outputs[0];
        let fat_binary = &self.temporary(output.origin, "hipfb");
        self.fat_binary(&binding.inputs, fat_binary);
        let is_made_here =
            |path: &String| *path != output.path && self.jobs.iter().any(|job| job.outputs.contains(path));
        let made_here = paths(&host_link.inputs).into_iter().filter(is_made_here);
        let object = FatObject {
            llvm: self.llvm,
            temporaries: &self.session.temporaries,
            host: &self.request.host,
            fat_binary,
            host_files: made_here.chain(user_linker_files(self.options)).collect(),
            is_final: !self.request.static_library && !self.options.mentions("-r"),
        };
        self.jobs.extend(object.jobs(&output.path));
    }

    /// The command that clang would link with. Files go as linker flags, since they may not exist yet.
    fn linker_command(&mut self, binding: &Binding) -> Result<Invocation> {
        let options = self.options.for_side(None)?;
        let mut args = options.routed(&[Route::Link, Route::Both]);
        for input in &binding.inputs {
            let given = &self.request.inputs[input.origin].arg.words;
            args.extend(if input.path.is_empty() { given.clone() } else { words!["-Xlinker", input.path] });
        }
        if options.switch(Id::HipRuntime) != Some(false) {
            args.extend(self.runtime_flags()?);
        }
        args.extend(words!["-o", binding.outputs[0].path]);
        let answer = probe::ask(self.session, &args)?;
        self.warnings += &answer.warnings;
        let mut linker = answer.link()?;
        let links_devices = self.request.rdc || binding.kind == Kind::LinkerWrapper;
        if links_devices && linker.args.iter().any(|arg| arg == "--gc-sections") {
            // Nothing but its bounds refers to the new driver's list of kernels, and for lld that does not keep it.
            linker.args.extend(words!["-z", "nostart-stop-gc"]);
        }
        Ok(linker)
    }

    fn runtime_flags(&self) -> Result<Vec<String>> {
        let runtime = match self.session.rocm().and_then(|rocm| rocm.runtime()) {
            // Whoever does without ROCm's headers may have the library on the linker's own path.
            Err(_) if self.options.switch(Id::Includes) == Some(false) => return Ok(words!["-lamdhip64"]),
            _ if self.request.host_is_windows() => return Ok(words!["-lamdhip64"]),
            found => found?,
        };
        let (folder, name) = (files::folder(&runtime), files::name(&runtime));
        let mut flags = words!["-Xlinker", format!("-L{folder}")];
        if self.options.switch(Id::Rpath) == Some(true) {
            flags.extend(words!["-Xlinker", "-rpath", "-Xlinker", folder]);
        }
        flags.push(if name.ends_with(".so") { "-lamdhip64".to_owned() } else { format!("-l:{name}") });
        Ok(flags)
    }

    pub(super) fn link_host(&mut self, binding: &Binding) -> Result<()> {
        let step = Step::Staged(self.linker_command(binding)?);
        self.jobs.push(Job::new("link".to_owned(), step, paths(&binding.inputs), &binding.outputs[0].path));
        Ok(())
    }

    pub(super) fn archive(&mut self, binding: &Binding) {
        let (inputs, output) = (paths(&binding.inputs), &binding.outputs[0].path);
        let args = [words!["rcsD", output], inputs.clone()].concat();
        let step = Step::Staged(Invocation { program: self.llvm.tool_or_name("llvm-ar"), args });
        self.jobs.push(Job::new("archiving".to_owned(), step, inputs, output));
    }

    pub(super) fn wrap_linker(&mut self, binding: &Binding) -> Result<()> {
        let (request, output) = (self.request, &binding.outputs[0]);
        let is_final = !binding.side.is_device();
        // With no processor named, a link takes whatever its inputs hold.
        let named = request.targets.iter().filter(|_| !is_final || self.options.has(Id::OffloadArch));
        let mut args: Vec<String> = named.map(|target| format!("--should-extract={target}")).collect();
        args.push(format!("--host-triple={}", request.host));

        let mut triples = request.targets.clone();
        triples.dedup_by_key(|target| target.processor.triple());
        for target in triples {
            let (triple, options) = (target.processor.triple(), self.options.for_side(Some(target))?);
            let compiler = |flag: &str| format!("--device-compiler={triple}={flag}");
            let flags = options.args.iter().map(|arg| &arg.words[0]);
            args.extend(
                flags.filter(|flag| DEVICE_LINK_FLAGS.iter().any(|it| flag.starts_with(it))).map(|flag| compiler(flag)),
            );
            args.extend(options.all(Id::Llvm).map(|arg| compiler(&format!("-mllvm={}", arg.value()))));
            if target.processor.is_spirv() {
                args.push(compiler(if request.spirv_backend { "-use-spirv-backend" } else { "-no-use-spirv-backend" }));
            }
        }
        for arg in self.options.all(Id::DeviceLinker) {
            let triple = arg.joined().strip_prefix('-').map(|triple| format!("{triple}=")).unwrap_or_default();
            args.push(format!("--device-linker={triple}{}", arg.value()));
        }
        args.extend(self.compression());
        if is_final {
            let linker = self.linker_command(binding)?;
            args.extend([words![format!("--linker-path={}", linker.program)], linker.args].concat());
        } else {
            args.extend([words!["--emit-fatbin-only", "-o", output.path], paths(&binding.inputs)].concat());
        }
        let label = if is_final { "link".to_owned() } else { self.label("device link", output) };
        self.jobs.push(Job::new(label, Step::Builtin(Tool::LinkerWrapper, args), paths(&binding.inputs), &output.path));
        Ok(())
    }
}
