//! Everything that can stop a HIP command.

use std::io;
use std::process::ExitStatus;

use spirefly_target::{TargetId, TargetIdError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("argument to '{0}' is missing")]
    MissingValue(String),
    #[error("invalid value '{value}' for {what}")]
    InvalidValue { what: String, value: String },
    #[error("unknown argument '{0}'")]
    UnknownArgument(String),
    /// Flags that make no sense together, or that are missing.
    #[error("{0}")]
    Usage(&'static str),
    #[error("the language '{0}' cannot be compiled in one command with HIP")]
    Language(String),
    #[error(transparent)]
    TargetId(#[from] TargetIdError),
    #[error(
        "invalid offload arch combinations: '{0}' and '{1}' (for one processor, a feature is given in all target IDs or in none)"
    )]
    ConflictingTargets(TargetId, TargetId),
    #[error("cannot determine the processor for --offload-arch=native: {0}; name one, such as --offload-arch=gfx90a")]
    Native(String),
    #[error(transparent)]
    RemoteSetting(spirefly_remote::Error),
    #[error("cannot use {url}: {reason}")]
    Server { url: String, reason: String },
    #[error("no such file or directory: '{0}'")]
    NoSuchFile(String),
    #[error("the output '{0}' is also an input")]
    OutputIsInput(String),
    #[error("cannot find {what}; {remedy}")]
    NotInstalled { what: String, remedy: String },
    #[error("'{clang}' is not a clang from LLVM {supported}")]
    UnsupportedClang { clang: String, supported: String },
    #[error("cannot understand what clang answered to -###; it has no command for {0}")]
    UnexpectedAnswer(String),
    #[error("cannot {verb} '{path}': {source}")]
    Io { verb: &'static str, path: String, source: io::Error },
    #[error("'{path}': {source}")]
    Container { path: String, source: spirefly_offload::Error },
    #[error("'{path}' has no entry for {id}")]
    MissingEntry { path: String, id: String },
    /// Clang's own messages about the flags, ready to print.
    #[error("{0}")]
    Refused(String),
    #[error("{job} failed ({status})")]
    Failed { job: String, status: ExitStatus },
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn invalid(what: &str, value: &str) -> Error {
        Error::InvalidValue { what: what.to_owned(), value: value.to_owned() }
    }

    pub fn io(verb: &'static str, path: impl AsRef<std::path::Path>) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { verb, path: path.as_ref().display().to_string(), source }
    }

    pub fn container(path: &str) -> impl FnOnce(spirefly_offload::Error) -> Error {
        move |source| Error::Container { path: path.to_owned(), source }
    }
}
