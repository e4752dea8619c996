//! Source files, places in them, and the messages that point at those places.
//!
//! Phases record [`Diagnostic`]s, which hold cheap [`Span`]s. Only at the end does the [`SourceMap`] turn them into
//! [`Message`]s, which stand alone and print themselves.

mod diagnostic;
mod message;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, Severity, Warning, WarningLevel};
pub use message::{Location, Message, Notation};
pub use source::{FileId, SourceFile, SourceMap, Span};
pub use suggest::closest;
