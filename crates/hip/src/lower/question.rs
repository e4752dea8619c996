//! What clang's driver is asked about a HIP source.

use std::io::IsTerminal;

use super::{Lowerer, cuid, probe};
use crate::error::Result;
use crate::files::{self, words};
use crate::options::Id;
use crate::plan::{Phase, Pipeline, Sides};

impl Lowerer<'_> {
    pub(super) fn answer(&mut self, origin: usize) -> Result<&probe::Answer> {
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
        let (mut args, mut passed_on) = (Vec::new(), Vec::new());
        for arg in options.for_compiler() {
            match arg.id {
                Id::Sanitize if options.switch(Id::GpuSanitize) == Some(false) => {
                    args.extend(words!["-Xarch_host", arg.words[0]])
                }
                Id::HipStdPar => args.extend(words!["-Xclang", arg.words[0]]),
                Id::Relocatable | Id::HipWrapper => {}
                _ if probe::PASSED_ON.contains(&arg.name()) && !matches!(arg.value(), "" | "-") => {
                    args.extend_from_slice(&arg.words);
                    passed_on.push((args.len() - 1, arg.value()));
                }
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
        Ok(probe::Question { flags: args, passed_on, cuid: cuid::cuid(options, source)?, output, source })
    }

    /// Clang writes to a pipe of ours, so it cannot tell that a person is reading.
    pub(super) fn color(&self) -> Option<String> {
        let is_automatic = self.options.value(Id::Color).is_none_or(|when| when == "auto");
        let is_wanted =
            files::variable("NO_COLOR").is_none() && files::variable("TERM").is_some_and(|term| term != "dumb");
        (is_automatic && is_wanted && std::io::stderr().is_terminal()).then(|| "-fcolor-diagnostics".to_owned())
    }
}
