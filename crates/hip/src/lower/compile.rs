//! The jobs that run the compiler.

use super::Lowerer;
use super::probe;
use crate::error::{Error, Result};
use crate::files::words;
use crate::job::{Cc1, Depfile, Embed, Invocation, Job, Step};
use crate::options::Id;
use crate::plan::{Binding, File, FileType, Kind, Phase, Sides};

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
            self.bundle(&[binding.offloaded.clone(), vec![host]].concat(), output);
            return Ok(());
        }
        if output.file_type == FileType::Dependencies && self.request.is_output(&output.path) {
            let pass = File { path: self.temporary(output.origin, "d"), ..output.clone() };
            self.compile_hip(binding, &pass)?;
            self.bundle(&[pass], output);
            return Ok(());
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
            keeps_bitcode: actions(output.file_type).0[0] == "-emit-llvm-bc"
                && (self.request.rdc || self.request.emit_llvm || self.request.save_temps.is_some()),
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
                let flags =
                    options.for_compiler().filter(|arg| !matches!(arg.id, Id::Rdc | Id::OffloadLto | Id::HipStdPar));
                args.extend(flags.flat_map(|arg| arg.words.clone()).chain(self.color()));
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
