//! The jobs that link one target's code into a code object or a SPIR-V module.

use spirefly_target::TargetId;

use super::host_link::user_linker_files;
use super::packing::entry_id;
use super::{Lowerer, paths};
use crate::error::Result;
use crate::files::{self, words};
use crate::install::Llvm;
use crate::job::{Invocation, Job, Step};
use crate::options::{Id, Options};
use crate::plan::{Binding, FileType, Lto, Pipeline, Temporaries};
use crate::tools::Tool;

const TRANSLATOR_FLAGS: [&str; 6] = [
    "--spirv-max-version=1.6",
    "--spirv-ext=+all",
    "--spirv-allow-unknown-intrinsics",
    "--spirv-lower-const-expr",
    "--spirv-preserve-auxdata",
    "--spirv-debug-info-version=nonsemantic-shader-200",
];

/// The `-m` flags that are features of the processor, in the order in which clang gives them.
const FEATURE_FLAGS: [(&str, &str); 4] = [
    ("wavefrontsize64", "wavefrontsize64"),
    ("amdgpu-precise-memory-op", "precise-memory"),
    ("cumode", "cumode"),
    ("tgsplit", "tgsplit"),
];

/// Compiler flags that code generation at link time must hear of, by prefix, and lld's spelling of that prefix.
const PLUGIN_FLAGS: [(&str, &str); 3] = [
    ("-Rpass=", "-plugin-opt=-pass-remarks="),
    ("-Rpass-missed=", "-plugin-opt=-pass-remarks-missed="),
    ("-Rpass-analysis=", "-plugin-opt=-pass-remarks-analysis="),
];

pub struct DeviceLink<'a> {
    pub llvm: &'a Llvm,
    pub temporaries: &'a Temporaries,
    /// As `target` sees them.
    pub options: &'a Options,
    pub pipeline: Pipeline,
    pub target: TargetId,
    pub inputs: Vec<String>,
    pub output: &'a str,
}

impl DeviceLink<'_> {
    pub fn jobs(&self) -> Result<Vec<Job>> {
        if !self.target.processor.is_spirv() {
            return Ok(vec![self.lld()?]);
        }
        let linked = self.temporaries.name(&format!("{}-linked", files::stem(self.output)), "bc");
        let (program, mut args) = if self.options.switch(Id::SpirvBackend).unwrap_or(self.llvm.traits.spirv_backend) {
            let triple = format!("-triple={}", self.target.processor.triple());
            (self.llvm.clang.clone(), words!["-cc1", triple, "-emit-obj", "-disable-llvm-optzns"])
        } else {
            (self.llvm.tool_or_name("llvm-spirv"), TRANSLATOR_FLAGS.map(str::to_owned).into())
        };
        args.extend(words![linked, "-o", self.output]);
        let emit = Job::new(
            "SPIR-V generation".to_owned(),
            Step::Pure(Invocation { program, args }),
            words![linked],
            self.output,
        );
        Ok(vec![self.llvm_link(&linked), emit])
    }

    fn llvm_link(&self, output: &str) -> Job {
        let args = [words!["-o", output], self.inputs.clone()].concat();
        let step = Step::Pure(Invocation { program: self.llvm.tool_or_name("llvm-link"), args });
        Job::new(format!("{} bitcode link", self.target), step, self.inputs.clone(), output)
    }

    fn lld(&self) -> Result<Job> {
        let (options, is_classic) = (self.options, self.pipeline == Pipeline::Classic);
        let mut args = words!["-flavor", "gnu", "-m", "elf64_amdgpu", "--no-undefined", "-shared"];
        if is_classic {
            args.push("-plugin-opt=-amdgpu-internalize-symbols".to_owned());
        }
        if options.has(Id::HipStdPar) {
            args.push("-plugin-opt=-amdgpu-enable-hipstdpar".to_owned());
        }
        args.extend(self.code_generation_flags()?);
        args.extend(options.all(Id::Llvm).map(|arg| format!("-plugin-opt={}", arg.value())));
        if options.has(Id::SaveTemps) {
            args.push("-save-temps".to_owned());
        }
        let words = || options.args.iter().rev().map(|arg| arg.words[0].as_str());
        let compression = words().find_map(|word| if word == "-gz" { Some("zlib") } else { word.strip_prefix("-gz=") });
        args.extend(compression.map(|format| format!("--compress-debug-sections={format}")));

        // Only the host's linker can tell which kernels of an archive are launched, so all are kept.
        args.push("--whole-archive".to_owned());
        let triple = self.target.processor.triple();
        let extra =
            options.all(Id::DeviceLinker).filter(|arg| triple.starts_with(arg.joined().trim_start_matches('-')));
        let extra: Vec<String> = extra.map(|arg| arg.value().replace("-mllvm=", "-plugin-opt=")).collect();
        // The user's own linker flags may read and write files that we know nothing of.
        let is_pure = extra.is_empty() && !options.has(Id::SaveTemps);
        args.extend([extra, words!["-o", self.output], self.inputs.clone(), words!["--no-whole-archive"]].concat());

        let invocation = Invocation { program: self.llvm.tool_or_name("lld"), args };
        let step = if is_pure { Step::Pure(invocation) } else { Step::Program(invocation) };
        Ok(Job::new(format!("{} link", self.target), step, self.inputs.clone(), self.output))
    }

    fn code_generation_flags(&self) -> Result<Vec<String>> {
        let (options, traits) = (self.options, self.llvm.traits);
        let last_with = |prefix| options.args.iter().rev().find_map(|arg| arg.words[0].strip_prefix(prefix));
        let mut args = Vec::new();
        if traits.lto_partitions {
            args.push(format!("--lto-partitions={}", last_with("-flto-partitions=").unwrap_or("8")));
        }
        args.push(format!("-plugin-opt=mcpu={}", self.target.processor.name));
        if let Some(level) = options.value(Id::Optimize) {
            let level = match level {
                "" | "g" => 1,
                "s" | "z" => 2,
                number => number.parse().unwrap_or(3).min(3),
            };
            args.extend([format!("-plugin-opt=O{level}"), format!("--lto-CGO{level}")]);
        }
        let is_thin = Lto::of(options, Id::OffloadLto)? == Some(Lto::Thin);
        args.extend(is_thin.then(|| "-plugin-opt=thinlto".to_owned()));
        for kind in ["function", "data"] {
            let is_on = options.switch_named(&format!("-f{kind}-sections"), &format!("-fno-{kind}-sections"));
            args.extend(is_on.map(|is_on| format!("-plugin-opt=-{kind}-sections={}", u8::from(is_on))));
        }
        args.extend(PLUGIN_FLAGS.iter().filter_map(|&(flag, plugin)| Some(format!("{plugin}{}", last_with(flag)?))));

        let signed = |name: &str, is_on: bool| format!("{}{name}", if is_on { '+' } else { '-' });
        let mut features: Vec<String> =
            self.target.settings().map(|(feature, is_on)| signed(feature.name(), is_on)).collect();
        for (flag, feature) in FEATURE_FLAGS {
            let is_on = options.switch_named(&format!("-m{flag}"), &format!("-mno-{flag}"));
            // Turning wide waves off only restores the processor's default.
            features
                .extend(is_on.filter(|&is_on| is_on || flag != "wavefrontsize64").map(|is_on| signed(feature, is_on)));
        }
        args.extend((!features.is_empty()).then(|| format!("-plugin-opt=-mattr={}", features.join(","))));

        if is_thin {
            // AMDGPU has no linking of machine code, so every callee must be imported.
            args.push("-plugin-opt=-force-import-all".to_owned());
            let local =
                words!["-plugin-opt=-avail-extern-to-local", "-plugin-opt=-avail-extern-gv-in-addrspace-to-local=3"];
            args.extend(local.into_iter().filter(|_| traits.lto_partitions));
        }
        Ok(args)
    }
}

impl Lowerer<'_> {
    pub(super) fn link_device(&mut self, binding: &Binding, target: TargetId) -> Result<()> {
        let output = &binding.outputs[0];
        let mut inputs = paths(&binding.inputs);
        if self.request.rdc {
            inputs.extend(self.static_device_libraries(target));
        }
        let options = &self.options.for_side(Some(target))?;
        let (llvm, temporaries) = (self.llvm, &self.session.temporaries);
        let link = DeviceLink {
            llvm,
            temporaries,
            options,
            pipeline: Pipeline::Classic,
            target,
            inputs,
            output: &output.path,
        };
        let jobs =
            if output.file_type == FileType::Bitcode { vec![link.llvm_link(&output.path)] } else { link.jobs()? };
        self.jobs.extend(jobs);
        Ok(())
    }

    /// Adds a job for each file of the link that the plan does not unbundle, to take out the target's code.
    fn static_device_libraries(&mut self, target: TargetId) -> Vec<String> {
        let is_planned =
            |path: &String| self.request.inputs.iter().any(|input| input.is_object() && input.arg.value() == path);
        let libraries: Vec<String> =
            user_linker_files(self.options).into_iter().filter(|path| !is_planned(path)).collect();
        let mut outputs = Vec::new();
        for library in libraries {
            let output = self.session.temporaries.name(&format!("{}-{target}", files::stem(&library)), "a");
            let mut args = words!["-unbundle", "-type=a", format!("-input={library}")];
            args.extend(words![format!("-targets={}", entry_id("hip", target)), format!("-output={output}")]);
            args.extend(words!["-allow-missing-bundles", "-hip-openmp-compatible"]);
            let label = format!("{target} unbundling of {library}");
            self.jobs.push(Job::new(label, Step::Builtin(Tool::Bundler, args), words![library], &output));
            outputs.push(output);
        }
        outputs
    }
}
