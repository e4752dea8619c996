//! The jobs that run the compiler.

use std::io::IsTerminal;

use spirefly_target::TargetId;

use super::{Lowerer, cuid, probe};
use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::install::device_libs::{self, DeviceCompile, DeviceLibs};
use crate::install::headers;
use crate::job::{Cc1, Depfile, Embed, Invocation, Job, Step};
use crate::options::{Id, Route};
use crate::plan::{Binding, File, FileType, Kind, Phase, Pipeline, Sides};
use crate::tools::{Tool, depfile};

/// For each kind of output, the action of `clang -cc1`, and the flags that make clang's driver stop there.
fn actions(output: FileType) -> (&'static [&'static str], &'static [&'static str]) {
    match output {
        FileType::Nothing => (&["-fsyntax-only"], &["-fsyntax-only"]),
        FileType::Dependencies => (&["-Eonly", "-w"], &[]),
        FileType::Bitcode => (&["-emit-llvm-bc", "-emit-llvm-uselists"], &["-c", "-emit-llvm"]),
        FileType::LtoBitcode => (&["-emit-llvm-bc"], &["-c"]),
        FileType::IrText => (&["-emit-llvm"], &["-S", "-emit-llvm"]),
        FileType::LtoText => (&["-emit-llvm"], &["-S"]),
        FileType::Assembly => (&["-S"], &["-S"]),
        FileType::Object | FileType::Image => (&["-emit-obj"], &["-c"]),
        _ => (&["-E"], &["-E"]),
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

/// Host bitcode with device code in or around it is nothing that `ar` can index or that we can take apart, so the
/// host's side of such a file becomes machine code. It then links with anything, and only misses the optimization.
fn without_host_lto(cc1: &mut Cc1) -> Result<()> {
    let checks_flow = |flag: &String| flag.starts_with("-fsanitize=") && flag.contains("cfi");
    if cc1.flag_like(&["-fwhole-program-vtables"]).is_some() || cc1.flags.iter().any(checks_flow) {
        return Err(Error::Usage("-fgpu-rdc cannot be combined with -fwhole-program-vtables or -fsanitize=cfi"));
    }
    cc1.flags.retain(|flag| !flag.starts_with("-flto") && !flag.starts_with("-fthin-link-bitcode"));
    cc1.action = words![Cc1::ACTION];
    Ok(())
}

impl Lowerer<'_> {
    pub(super) fn compile(&mut self, binding: &Binding) -> Result<()> {
        let (input, output) = (&binding.inputs[0], &binding.outputs[0]);
        if !self.request.inputs[input.origin].file_type.is_hip() || input.file_type == FileType::Assembly {
            return self.compile_with_driver(binding);
        }
        // Clang's new driver drops the devices' text. Bundled, it can be compiled again, and ccache can trust it.
        if binding.kind == Kind::Preprocess && !binding.offloaded.is_empty() {
            let host = File { path: self.temporary(output.origin, output.file_type.extension()), ..output.clone() };
            self.compile_hip(binding, &host)?;
            return self.bundle(&[binding.offloaded.clone(), vec![host]].concat(), output);
        }
        if output.file_type == FileType::Dependencies && self.request.is_output(&output.path) {
            let pass = File { path: self.temporary(output.origin, "d"), ..output.clone() };
            self.compile_hip(binding, &pass)?;
            return self.bundle(&[pass], output);
        }
        self.compile_hip(binding, output)
    }

    fn compile_hip(&mut self, binding: &Binding, output: &File) -> Result<()> {
        let input = &binding.inputs[0];
        let device = output.side.target();
        let Invocation { program: clang, args } = self.answer(input.origin)?.compile(device)?;
        let is_device_code = |file: &&File| matches!(file.file_type, FileType::FatBinary | FileType::Image);
        let embed = binding.offloaded.iter().find(is_device_code);
        let mut cc1 = Cc1 {
            clang,
            // Between `-cc1` and `-x LANGUAGE FILE`.
            flags: args[1..args.len() - 3].to_vec(),
            action: owned(actions(output.file_type).0),
            side: output.side,
            is_one_of_several: self.request.sides != Sides::Host && self.request.targets.len() > 1,
            source: input.path.clone(),
            language: input.file_type,
            output: output.path.clone(),
            depfile: None,
            embed: embed
                .map(|file| Embed { path: file.path.clone(), is_finished: file.file_type == FileType::FatBinary }),
        };
        self.keep_only_flags(&mut cc1);
        if self.request.rdc && device.is_none() && output.file_type == FileType::LtoBitcode && !self.request.emit_llvm {
            without_host_lto(&mut cc1)?;
        }

        if input.file_type == FileType::Hip {
            self.add_headers(&mut cc1, device)?;
            if let Some(system_headers) = self.options.switch(Id::DependenciesOnly) {
                cc1.depfile = Some(Depfile { path: std::mem::take(&mut cc1.output), system_headers });
                cc1.flags.extend(self.options.mentions("-MG").then(|| "-MG".to_owned()));
            } else if let Some(system_headers) = self.options.switch(Id::Dependencies) {
                let path = self.temporary(input.origin, "d");
                self.depfiles.push((input.origin, path.clone()));
                cc1.depfile = Some(Depfile { path, system_headers });
            }
        } else {
            cc1.remove(&["-D", "-U", "-include", "-imacros", "-include-pch"]);
        }
        if binding.kind == Kind::Compile && self.request.save_temps.is_some() {
            cc1.action.push("-disable-llvm-passes".to_owned());
        }
        match device {
            Some(target) if target.processor.is_spirv() && self.request.spirv_backend => {
                // LLVM's SPIR-V back end fails on hidden declarations.
                cc1.flags.retain(|flag| flag != "-fapply-global-visibility-to-externs");
            }
            Some(target) if !target.processor.is_spirv() && self.request.stop > Phase::Compile => {
                let libraries = self.device_libraries(&cc1, target)?;
                cc1.flags.splice(0..0, libraries);
            }
            _ => {}
        }
        if device.is_some() && self.options.has(Id::HipStdPar) {
            cc1.flags.extend(words!["-mllvm", "-amdgpu-enable-hipstdpar"]);
        }
        self.jobs.push(Job::compile(self.label("compile", output), cc1));
        Ok(())
    }

    /// Takes out of clang's command what the plan decides.
    fn keep_only_flags(&self, cc1: &mut Cc1) {
        cc1.remove(probe::PLANNED);
        let is_action = |flag: &&mut String| matches!(flag.as_str(), "-emit-obj" | "-emit-llvm-bc" | "-E");
        if let Some(action) = cc1.flags.iter_mut().find(is_action) {
            *action = Cc1::ACTION.to_owned();
        }
        let keeps_libraries = self.options.switch(Id::DeviceLibs) != Some(false);
        cc1.flags.retain(|flag| {
            flag != "-emit-llvm-uselists"
                && !(keeps_libraries && matches!(flag.as_str(), "--no-offloadlib" | "-nogpulib"))
        });
        // A precompiled header fits one pass only. CMake also names its source, which serves them all.
        if cc1.values("-include").next().is_some()
            && self.options.all(Id::Xclang).any(|arg| arg.value() == "-include-pch")
        {
            cc1.remove(&["-include-pch"]);
        }
    }

    fn answer(&mut self, origin: usize) -> Result<&probe::Answer> {
        if !self.answers.contains_key(&origin) {
            let answer = self.question(origin)?.ask(self.session)?;
            self.warnings += &answer.warnings;
            self.answers.insert(origin, answer);
        }
        Ok(&self.answers[&origin])
    }

    /// The command line that makes clang print a `-cc1` command for each pass over one source, without ROCm's part.
    fn question(&self, origin: usize) -> Result<probe::Question<'_>> {
        let (request, options) = (self.request, self.options);
        let mut args = Vec::new();
        for arg in options.args.iter().filter(|arg| matches!(arg.route, Route::Compile | Route::Cosmetic | Route::Both))
        {
            match arg.id {
                Id::Sanitize if options.switch(Id::GpuSanitize) == Some(false) => {
                    args.extend(words!["-Xarch_host", arg.words[0]])
                }
                Id::HipStdPar => args.extend(words!["-Xclang", arg.words[0]]),
                Id::Relocatable | Id::HipWrapper => {}
                _ => args.extend_from_slice(&arg.words),
            }
        }
        args.extend(self.color());
        args.extend(request.targets.iter().map(|target| format!("--offload-arch={target}")));
        let is_new = request.pipeline == Pipeline::New && self.llvm.traits.offload_entries;
        args.extend(words![
            if is_new { "--offload-new-driver" } else { "--no-offload-new-driver" },
            "-nogpuinc",
            "-nogpulib"
        ]);
        args.extend(match request.sides {
            Sides::Both => None,
            Sides::Host => Some("--offload-host-only".to_owned()),
            Sides::Device => Some("--offload-device-only".to_owned()),
        });
        args.extend(self.session.rocm().ok().map(|rocm| format!("--hip-version={}", rocm.version_text())));
        args.extend(self.older_code_object_version().map(|version| format!("-mcode-object-version={version}")));

        args.push(if request.stop == Phase::Preprocess { "-E" } else { "-c" }.to_owned());
        // Files such as split debug info are named after the output.
        let output =
            request.output.as_deref().filter(|_| request.stop == Phase::Assemble && request.sides != Sides::Device);
        let source = self.source(origin);
        Ok(probe::Question { flags: args, cuid: cuid::cuid(options, source)?, output, source })
    }

    /// Clang writes to a pipe of ours, so it cannot tell that a person is reading.
    fn color(&self) -> Option<String> {
        let is_automatic = self.options.value(Id::Color).is_none_or(|when| when == "auto");
        let is_wanted =
            files::variable("NO_COLOR").is_none() && files::variable("TERM").is_some_and(|term| term != "dumb");
        (is_automatic && is_wanted && std::io::stderr().is_terminal()).then(|| "-fcolor-diagnostics".to_owned())
    }

    /// The version to ask for, if the device libraries lack the one that clang would take.
    fn older_code_object_version(&self) -> Option<u32> {
        let has_processors = self.request.targets.iter().any(|target| !target.processor.is_spirv());
        if self.options.has(Id::CodeObjectVersion)
            || self.options.switch(Id::DeviceLibs) == Some(false)
            || !has_processors
        {
            return None;
        }
        let version = self.usual_device_libs().ok()?.code_object_version(self.llvm.traits);
        Some(version).filter(|&version| version < self.llvm.traits.code_object_version)
    }

    fn device_libraries(&self, cc1: &Cc1, target: TargetId) -> Result<Vec<String>> {
        let options = self.options.for_side(Some(target))?;
        if options.switch(Id::DeviceLibs) == Some(false) {
            return Ok(Vec::new());
        }
        if options.has(Id::DeviceLib) {
            return device_libs::named_flags(&options);
        }
        let traits = self.llvm.traits;
        let stated = cc1.flags.iter().find_map(|flag| flag.strip_prefix("-mcode-object-version=")?.parse().ok());
        let sanitizers =
            cc1.flags.iter().filter_map(|flag| flag.strip_prefix("-fsanitize=")).flat_map(|list| list.split(','));
        let compile = DeviceCompile {
            target,
            traits,
            code_object_version: stated.unwrap_or(traits.code_object_version),
            sanitizes_addresses: sanitizers.into_iter().any(|name| name == "address"),
        };
        if self.options.has(Id::Xarch) {
            return DeviceLibs::find(&options, self.llvm)?.flags(&options, compile);
        }
        self.usual_device_libs()?.flags(&options, compile)
    }

    fn usual_device_libs(&self) -> Result<&DeviceLibs> {
        match self.device_libs.get() {
            Some(found) => Ok(found),
            None => DeviceLibs::find(self.options, self.llvm).map(|found| self.device_libs.get_or_init(|| found)),
        }
    }

    fn add_headers(&self, cc1: &mut Cc1, device: Option<TargetId>) -> Result<()> {
        if self.options.switch(Id::Includes) == Some(false) {
            return Ok(());
        }
        let rocm = self.session.rocm()?;
        headers::add(&mut cc1.flags, self.options, rocm)?;
        let size_of = |target| Ok(device_libs::wave_size(&self.options.for_side(Some(target))?, target));
        let wave_size = match device {
            Some(target) if target.processor.is_spirv() => None,
            Some(target) => Some(size_of(target)?),
            // The processors' common size, or else the larger.
            None => self
                .request
                .targets
                .iter()
                .map(|&target| size_of(target))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .max(),
        };
        let adaptations = headers::adapt(rocm, self.llvm, wave_size, cc1)?;
        cc1.flags.extend(adaptations);
        Ok(())
    }

    /// C, C++ and assembly need nothing of ours.
    fn compile_with_driver(&mut self, binding: &Binding) -> Result<()> {
        let (input, output) = (&binding.inputs[0], &binding.outputs[0]);
        let mut args = words!["-Qunused-arguments"];
        match output.side.target() {
            Some(target) => {
                args.extend(words![
                    format!("--target={}", target.processor.triple()),
                    format!("-mcpu={target}"),
                    "-nogpulib"
                ]);
                let version = self.options.value(Id::CodeObjectVersion).map(str::to_owned);
                let version = version.or(self.older_code_object_version().map(|version| version.to_string()));
                args.extend(version.map(|version| format!("-mcode-object-version={version}")));
            }
            None => {
                let options = self.options.for_side(None)?;
                let is_for_it =
                    |arg: &&crate::options::Arg| !matches!(arg.id, Id::Rdc | Id::OffloadLto | Id::HipStdPar);
                let flags = options
                    .args
                    .iter()
                    .filter(|arg| matches!(arg.route, Route::Compile | Route::Cosmetic | Route::Both));
                args.extend(flags.filter(is_for_it).flat_map(|arg| arg.words.clone()).chain(self.color()));
            }
        }
        let preprocesses = input.file_type.first_phase() == Phase::Preprocess;
        args.extend(owned(if binding.kind == Kind::Preprocess { &["-E"] } else { actions(output.file_type).1 }));
        if binding.kind == Kind::Compile && output.file_type == FileType::Bitcode {
            args.extend(words!["-Xclang", "-disable-llvm-passes"]);
        }
        if let Some(arg) =
            self.options.last(Id::DependenciesOnly).or(self.options.last(Id::Dependencies)).filter(|_| preprocesses)
        {
            args.extend(words![arg.words[0], "-MF", self.depfile_path(input.origin, output)]);
            args.extend(self.depfile_targets(input.origin).iter().flat_map(|target| words!["-MT", target]));
            args.extend(["-MP", "-MG"].into_iter().filter(|flag| self.options.mentions(flag)).map(str::to_owned));
        }
        if !matches!(output.file_type, FileType::Nothing | FileType::Dependencies) {
            args.extend(words!["-o", output.path]);
        }
        args.extend(words!["-x", input.file_type.name(), input.path]);
        let step = Step::Program(Invocation { program: self.llvm.clang.clone(), args });
        self.jobs.push(Job::new(self.label("compile", output), step, words![input.path], &output.path));
        Ok(())
    }
}

/// Dependencies.
impl Lowerer<'_> {
    /// `output` is the step's, which is the depfile itself under `-M`.
    fn depfile_path(&self, origin: usize, output: &File) -> String {
        let beside = |path: &str| files::text(std::path::Path::new(path).with_extension("d"));
        match (self.options.value(Id::DependencyFile), &self.request.output) {
            (Some(path), _) => path.to_owned(),
            _ if output.file_type == FileType::Dependencies => output.path.clone(),
            (None, Some(path)) => beside(path),
            (None, None) => beside(files::name(self.source(origin))),
        }
    }

    /// Quoted for make.
    fn depfile_targets(&self, origin: usize) -> Vec<String> {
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
                let side = crate::plan::Side::Host;
                self.merge(passes, &File { path: String::new(), file_type: FileType::Nothing, side, origin });
            }
        }
    }
}
