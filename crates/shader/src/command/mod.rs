//! Command lines: dxc's and clang's flags to an [`Invocation`], and that to the files that it asks for.
//!
//! Nothing here writes a file, so a batch, a library and the command can all share it.

mod clang;
mod dxc;
mod messages;
mod outputs;
mod table;

use spirefly_diagnostics::{Message, Notation, Severity};
use spirefly_hlsl::{FileError, Files};
use spirefly_target::{Profile, TripleError};

pub use self::dxc::dxc_flags;
pub use self::messages::MessageFormat;
use crate::isolate::isolate;
use crate::{Crash, Options, Output, Preprocessed, Source};

/// Names a real DXC, to which the command and `libdxcompiler` hand requests for DXIL.
pub const REAL_DXC: &str = "SPIREFLY_DXC";

/// Whether dxc's arguments are for Direct3D. They need not be ones that we understand.
pub fn asks_for_dxil(arguments: &[String]) -> bool {
    !arguments.iter().any(|argument| matches!(argument.trim(), "-spirv" | "/spirv"))
}

/// A command line that makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("unknown option `{flag}`{}", .suggestion.as_ref().map_or(String::new(), |name| format!("; did you mean `-{name}`?")))]
    UnknownFlag { flag: String, suggestion: Option<String> },
    #[error("`{flag}` needs {count} value(s)")]
    MissingValue { flag: String, count: usize },
    #[error("`{flag}` cannot be `{value}`: {reason}")]
    BadValue { flag: String, value: String, reason: String },
    #[error("`{flag}` is not supported: {reason}")]
    Unsupported { flag: String, reason: &'static str },
    #[error(
        "without `-spirv` this asks for DXIL, and spirefly makes only SPIR-V; for Vulkan, add -spirv; for Direct3D, set {REAL_DXC} to the path of a real dxc"
    )]
    Dxil,
    #[error("{0}")]
    Conflict(&'static str),
    #[error("there are two input files, `{0}` and `{1}`")]
    TwoInputs(String, String),
    #[error(transparent)]
    Triple(#[from] TripleError),
}

/// Where something is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    File(String),
    StandardOutput,
}

impl Destination {
    fn named(path: &str) -> Destination {
        if path == "-" { Destination::StandardOutput } else { Destination::File(path.to_owned()) }
    }

    pub fn path(&self) -> Option<&str> {
        if let Destination::File(path) = self { Some(path) } else { None }
    }
}

/// One compile, as a command line describes it.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// A library call may bring its source with it, and have none.
    pub input: Option<String>,
    pub options: Options,
    pub module: Option<Destination>,
    /// A C header that holds the module.
    pub header: Option<Destination>,
    pub header_variable: Option<String>,
    /// The module's disassembly.
    pub listing: Option<Destination>,
    /// The module's interface, as JSON.
    pub reflection: Option<Destination>,
    /// Stop after preprocessing, and write the text here.
    pub preprocessed: Option<Destination>,
    pub depfile: Option<Destination>,
    /// The messages go here too.
    pub log: Option<Destination>,
    pub message_format: MessageFormat,
    /// `None` to colour the messages only on a terminal.
    pub coloured: Option<bool>,
}

/// What an invocation comes to.
#[derive(Clone, Debug)]
pub struct Products {
    pub succeeded: bool,
    pub messages: Vec<Message>,
    pub files: Vec<(Destination, Vec<u8>)>,
    pub dependencies: Vec<String>,
}

impl Invocation {
    fn new(profile: Profile) -> Invocation {
        let options = Options::new(profile);
        Invocation {
            input: None,
            options,
            module: None,
            header: None,
            header_variable: None,
            listing: None,
            reflection: None,
            preprocessed: None,
            depfile: None,
            log: None,
            message_format: MessageFormat::Text(Notation::Clang),
            coloured: None,
        }
    }

    fn module_outputs(&self) -> [&Option<Destination>; 4] {
        [&self.header, &self.listing, &self.reflection, &self.module]
    }

    fn has_module_output(&self) -> bool {
        self.module_outputs().into_iter().any(Option::is_some)
    }

    /// Where a compile that succeeds writes, in the order of [`Products::files`].
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let of_module = self.module_outputs().into_iter().filter(|_| self.wants_module());
        [&self.log, &self.depfile, &self.preprocessed].into_iter().chain(of_module).flatten()
    }

    /// Reads the input file.
    pub fn source(&self, files: &dyn Files) -> Result<Source, FileError> {
        Source::read(self.input.as_ref().ok_or_else(|| FileError("there is no input file".into()))?, files)
    }

    /// As safe for its caller as [`compile`](crate::compile).
    pub fn run(&self, source: Source, files: &dyn Files) -> Result<Products, Crash> {
        isolate(files, |files| self.finish(Preprocessed::new(source, &self.options, files)))
    }

    pub fn finish(&self, preprocessed: Preprocessed) -> Products {
        let text = self.preprocessed.as_ref().and_then(|_| preprocessed.text());
        let output = if self.wants_module() { preprocessed.compile(&self.options) } else { preprocessed.finish() };
        self.products(output, text)
    }

    pub fn wants_module(&self) -> bool {
        self.preprocessed.is_none() && (self.depfile.is_none() || self.has_module_output())
    }

    /// The files to write for a compile's output, or for preprocessed text.
    pub fn products(&self, output: Output, text: Option<String>) -> Products {
        let Output { spirv, mut messages, dependencies } = output;
        let rule = self.depfile.as_ref().map(|_| outputs::depfile(self, &dependencies));
        let rule = rule.and_then(|rule| rule.map_err(|reason| messages.push(Message::error(reason))).ok());
        let succeeded = messages.iter().all(|message| message.severity != Severity::Error);
        let [rule, text] = [rule, text].map(|contents| contents.filter(|_| succeeded));
        let spirv = spirv.filter(|_| succeeded);
        let bytes: Option<Vec<u8>> =
            spirv.as_ref().map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect());
        let mut files = Vec::new();
        let mut add = |destination: &Option<Destination>, contents: &dyn Fn() -> Option<Vec<u8>>| {
            files.extend(destination.as_ref().and_then(|destination| Some((destination.clone(), contents()?))));
        };
        add(&self.log, &|| Some(self.message_format.render(&messages, false).into()));
        add(&self.depfile, &|| rule.clone().map(String::into_bytes));
        add(&self.preprocessed, &|| text.clone().map(String::into_bytes));
        add(&self.header, &|| Some(outputs::header(self, bytes.as_ref()?).into()));
        add(&self.listing, &|| Some(spirefly_spirv::disassemble(spirv.as_ref()?).expect("we wrote the module").into()));
        add(&self.reflection, &|| {
            Some(spirefly_spirv::reflect(spirv.as_ref()?).expect("we wrote the module").to_json().into())
        });
        add(&self.module, &|| bytes.clone());
        Products { succeeded, messages, files, dependencies }
    }
}
