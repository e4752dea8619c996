//! The pipeline, from text to words.

use std::path::Path;
use std::sync::Arc;

use spirefly_diagnostics::{Diagnostics, Message, SourceMap};
use spirefly_hlsl::{FileError, Files, SourceText};
use spirefly_ir::passes::{self, PassOptions};
use spirefly_spirv::{DebugInfo, WriteOptions};

use crate::isolate::isolate;
use crate::{Disk, Options, SourceOptions};

/// A main file.
#[derive(Clone, Debug)]
pub struct Source {
    /// Messages show it, and includes are looked for beside it.
    pub path: String,
    pub text: SourceText,
}

impl Source {
    pub fn new(path: &str, text: impl Into<Arc<str>>) -> Source {
        Source { path: path.to_owned(), text: SourceText { text: text.into(), identity: path.to_owned() } }
    }

    pub fn read(path: &str, files: &dyn Files) -> Result<Source, FileError> {
        let text = files.read(path)?.ok_or_else(|| FileError(format!("there is no file `{path}`")))?;
        Ok(Source { path: path.to_owned(), text })
    }
}

/// What a compile made and said.
#[derive(Clone, Debug)]
pub struct Output {
    /// `None` if there is an error among the messages.
    pub spirv: Option<Vec<u32>>,
    pub messages: Vec<Message>,
    /// Every file that was read, the main one first.
    pub dependencies: Vec<String>,
}

impl Output {
    /// The module, for a caller that has no use for warnings.
    pub fn into_result(self) -> Result<Vec<u32>, CompileError> {
        self.spirv.ok_or(CompileError { messages: self.messages })
    }

    pub(crate) fn failure(reason: impl ToString) -> Output {
        Output { spirv: None, messages: vec![Message::error(reason)], dependencies: Vec::new() }
    }
}

/// The messages of a compile that failed. It prints as the command would.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .messages.iter().map(Message::to_string).collect::<String>().trim_end())]
pub struct CompileError {
    pub messages: Vec<Message>,
}

/// Compiles a source whose includes come from `files`: [`Disk`], [`Includes`](crate::Includes) or
/// [`NoFiles`](crate::NoFiles). They are asked for on the calling thread.
pub fn compile(source: Source, options: &Options, files: &dyn Files) -> Output {
    isolate(files, |files| Preprocessed::new(source, options, files).compile(options)).unwrap_or_else(Output::failure)
}

/// Compiles a file, with includes from the disk.
pub fn compile_file(path: impl AsRef<Path>, options: &Options) -> Output {
    match Source::read(&path.as_ref().to_string_lossy(), &Disk) {
        Ok(source) => compile(source, options, &Disk),
        Err(FileError(reason)) => Output::failure(reason),
    }
}

/// A compile that has read all its files, and needs no more I/O. Unlike [`compile`], it works on the caller's stack,
/// which should have [`STACK_BYTES`](crate::STACK_BYTES).
pub struct Preprocessed {
    tokens: spirefly_hlsl::Preprocessed,
    sources: SourceMap,
    diagnostics: Diagnostics,
}

impl Preprocessed {
    pub fn new(source: Source, options: &Options, files: &dyn Files) -> Preprocessed {
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        diagnostics.warnings_are_errors = options.warnings_are_errors;
        diagnostics.ignore_warnings = options.ignore_warnings;
        options.warning_levels.iter().for_each(|(name, level)| diagnostics.set_level(name, *level));
        let tokens = spirefly_hlsl::preprocess(
            &source.path,
            source.text,
            &options.source,
            files,
            &mut sources,
            &mut diagnostics,
        );
        Preprocessed { tokens, sources, diagnostics }
    }

    /// The source with its directives carried out, unless that failed.
    pub fn text(&self) -> Option<String> {
        (!self.diagnostics.has_errors()).then(|| self.tokens.to_text(&self.sources))
    }

    /// Bytes that are equal for two compiles only if their modules are. There are none after an error, or with debug
    /// info, which records more than the tokens.
    pub fn fingerprint(&self, options: &Options) -> Option<Vec<u8>> {
        let DebugInfo { file, source, lines, vulkan, command_line } = &options.debug;
        if self.diagnostics.has_errors() || *file || *source || *lines || *vulkan || command_line.is_some() {
            return None;
        }
        let mut options = options.clone();
        options.source.defines.clear();
        let mut bytes = self.tokens.fingerprint();
        bytes.extend_from_slice(format!("{options:?}").as_bytes());
        Some(bytes)
    }

    /// Stops here, with no module.
    pub fn finish(self) -> Output {
        Output {
            spirv: None,
            dependencies: self.tokens.dependencies().to_vec(),
            messages: self.diagnostics.into_messages(&self.sources),
        }
    }

    pub fn compile(self, options: &Options) -> Output {
        let Preprocessed { tokens, sources, mut diagnostics } = self;
        let dependencies = tokens.dependencies().to_vec();
        let source = &SourceOptions {
            keep_variables: !options.optimize || options.debug.vulkan || options.preserve_interface,
            ..options.source.clone()
        };
        let spirv = tokens.compile(source, &mut diagnostics).and_then(|mut module| {
            let passes = PassOptions {
                optimize: options.optimize,
                ieee_strict: source.ieee_strict,
                preserve_bindings: options.preserve_bindings,
                preserve_interface: options.preserve_interface,
                environment: source.environment,
                debug_info: options.debug.vulkan,
                dump: options.after_pass,
            };
            passes::run(&mut module, &passes, &mut diagnostics);
            let writing = WriteOptions {
                environment: source.environment,
                allowed_extensions: Some(source.extensions.clone()).filter(|extensions| !extensions.is_empty()),
                vulkan_memory_model: options.vulkan_memory_model,
                source_version: 100 * u32::from(source.profile.model.major)
                    + 10 * u32::from(source.profile.model.minor),
                debug: options.debug.clone(),
            };
            (!diagnostics.has_errors()).then(|| spirefly_spirv::write(&module, &writing, &sources, &mut diagnostics))
        });
        Output {
            spirv: spirv.filter(|_| !diagnostics.has_errors()),
            dependencies,
            messages: diagnostics.into_messages(&sources),
        }
    }
}
