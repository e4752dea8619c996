//! What can go wrong with a server, and which of it is worth another try.

use std::time::Duration;

use crate::proto::Status;

/// gRPC's status codes.
pub(crate) mod code {
    pub const UNKNOWN: i32 = 2;
    pub const NOT_FOUND: i32 = 5;
    pub const RESOURCE_EXHAUSTED: i32 = 8;
    pub const FAILED_PRECONDITION: i32 = 9;
    pub const ABORTED: i32 = 10;
    pub const INTERNAL: i32 = 13;
    pub const UNAVAILABLE: i32 = 14;

    pub const NAMES: &str = "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS \
        PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL \
        UNAVAILABLE DATA_LOSS UNAUTHENTICATED";
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It never quotes the value, which may be a secret.
    #[error("{variable} {problem}")]
    Setting { variable: &'static str, problem: &'static str },
    #[error("cannot read '{path}': {reason}")]
    File { path: String, reason: String },
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("TLS failed: {0}")]
    Tls(String),
    #[error("{what} within {} s", limit.as_secs_f64())]
    Timeout { what: &'static str, limit: Duration },
    #[error("it answered {}: {message}", code::NAMES.split(' ').nth(*code as usize).unwrap_or("UNKNOWN"))]
    Status { code: i32, message: String },
    /// The server is not as the specification says, or lacks what we need.
    #[error("{0}")]
    Unfit(&'static str),
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn connection(error: impl ToString) -> Error {
        Error::Connection(error.to_string())
    }

    pub(crate) fn file<E: ToString>(path: &str) -> impl Fn(E) -> Error {
        move |error| Error::File { path: path.to_owned(), reason: error.to_string() }
    }

    pub(crate) fn is(&self, wanted: i32) -> bool {
        matches!(self, Error::Status { code, .. } if *code == wanted)
    }

    /// A timeout is not among these: the build has waited long enough by then.
    pub(crate) fn may_pass(&self) -> bool {
        let codes = [code::UNKNOWN, code::RESOURCE_EXHAUSTED, code::ABORTED, code::INTERNAL, code::UNAVAILABLE];
        matches!(self, Error::Connection(_)) || codes.into_iter().any(|code| self.is(code))
    }
}

/// A status inside a reply, where none means success.
pub(crate) fn check(status: Option<Status>) -> Result<()> {
    status.filter(|it| it.code != 0).map_or(Ok(()), |Status { code, message }| Err(Error::Status { code, message }))
}

pub(crate) fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is(code::NOT_FOUND) { Ok(None) } else { Err(error) })
}
