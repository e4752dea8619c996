//! Finished messages, and how they print.

use std::fmt;

use anstyle::{AnsiColor, Style};

use crate::Severity;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
    pub source_line: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub severity: Severity,
    pub location: Option<Location>,
    pub text: String,
    /// The name by which `-W` flags know this message.
    pub warning_name: Option<&'static str>,
    pub notes: Vec<Message>,
}

impl Message {
    pub fn new(severity: Severity, location: Option<Location>, text: String) -> Message {
        Message { severity, location, text, warning_name: None, notes: Vec::new() }
    }

    /// An error that has no place in a source.
    pub fn error(text: impl ToString) -> Message {
        Message::new(Severity::Error, None, text.to_string())
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }

    fn colour(self) -> AnsiColor {
        match self {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Magenta,
            Severity::Note => AnsiColor::Cyan,
        }
    }
}

impl Location {
    /// The source line, cut to the part around the column if it is long, and a line with a caret to go under it.
    pub(crate) fn excerpt(&self) -> (&str, String) {
        const REACH: usize = 120;
        let line = &self.source_line;
        let column = line.floor_char_boundary(self.column as usize - 1);
        let start = line.floor_char_boundary(column.saturating_sub(REACH));
        let end = line.floor_char_boundary(column + REACH);
        let indent = line[start..column].chars().map(|c| if c == '\t' { c } else { ' ' });
        let word = line[column..end].chars().take_while(|c| c.is_alphanumeric() || *c == '_').count();
        (&line[start..end], indent.chain(['^']).chain(std::iter::repeat_n('~', word.saturating_sub(1))).collect())
    }
}

/// How a message names its place, for the editors and build tools that parse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `file:line:column:`
    Clang,
    /// `file(line,column):`
    Msvc,
    /// `file +line:column:`
    Vi,
}

impl Message {
    /// The message with its source line and its notes. The colours are clang's.
    pub fn display(&self, notation: Notation, coloured: bool) -> impl fmt::Display {
        let paint = move |style: Style| if coloured { style.bold() } else { Style::new() };
        let (bold, green) = (paint(Style::new()), paint(AnsiColor::Green.on_default()));
        fmt::from_fn(move |f| {
            for Message { severity, location, text, warning_name, .. } in std::iter::once(self).chain(&self.notes) {
                if let Some(Location { file, line, column, .. }) = location {
                    match notation {
                        Notation::Clang => write!(f, "{bold}{file}:{line}:{column}:{bold:#} ")?,
                        Notation::Msvc => write!(f, "{bold}{file}({line},{column}):{bold:#} ")?,
                        Notation::Vi => write!(f, "{bold}{file} +{line}:{column}:{bold:#} ")?,
                    }
                }
                let colour = paint(severity.colour().on_default());
                write!(f, "{colour}{}:{colour:#} {bold}{text}", severity.name())?;
                if let Some(name) = warning_name {
                    write!(f, " [-W{name}]")?;
                }
                writeln!(f, "{bold:#}")?;
                if let Some((line, caret)) = location.as_ref().map(Location::excerpt) {
                    writeln!(f, "{line}\n{green}{caret}{green:#}")?;
                }
            }
            Ok(())
        })
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(Notation::Clang, false).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_stands_under_the_token_after_tabs_and_wide_letters() {
        let location = Location { file: "a.hlsl".into(), line: 3, column: 9, source_line: "\t/*é*/ name;".into() };
        let text = Message::new(Severity::Error, Some(location), "bad".into()).to_string();
        assert_eq!(text, "a.hlsl:3:9: error: bad\n\t/*é*/ name;\n\t      ^~~~\n");
    }
}
