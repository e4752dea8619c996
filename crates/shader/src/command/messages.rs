//! How a command line wants its messages written.

use serde_json::{Value, json};
use spirefly_diagnostics::{Message, Notation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageFormat {
    Text(Notation),
    /// One object on each line, so that the output of many compiles can be joined.
    Json,
}

impl MessageFormat {
    /// The values of `-fdiagnostics-format`.
    pub(super) const NAMES: [(&str, MessageFormat); 4] = [
        ("clang", MessageFormat::Text(Notation::Clang)),
        ("msvc", MessageFormat::Text(Notation::Msvc)),
        ("vi", MessageFormat::Text(Notation::Vi)),
        ("json", MessageFormat::Json),
    ];

    pub fn render(self, messages: &[Message], coloured: bool) -> String {
        let render = |message: &Message| match self {
            MessageFormat::Text(notation) => message.display(notation, coloured).to_string(),
            MessageFormat::Json => format!("{}\n", to_json(message)),
        };
        messages.iter().map(render).collect()
    }
}

fn to_json(message: &Message) -> Value {
    let location = message.location.as_ref();
    json!({
        "severity": message.severity.name(),
        "message": message.text,
        "file": location.map(|it| &it.file),
        "line": location.map(|it| it.line),
        "column": location.map(|it| it.column),
        "warning": message.warning_name,
        "notes": message.notes.iter().map(to_json).collect::<Vec<_>>(),
    })
}
