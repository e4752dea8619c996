//! What the phases report, and which warnings count.

use crate::{Message, SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A kind of warning, under the name that `-W` flags use.
#[derive(Clone, Copy, Debug)]
pub struct Warning {
    pub name: &'static str,
    pub default: WarningLevel,
}

impl Warning {
    pub const fn on(name: &'static str) -> Warning {
        Warning { name, default: WarningLevel::Warn }
    }

    /// A warning that DXC does not give unasked starts off, or it would break builds that use `-WX`.
    pub const fn off(name: &'static str) -> Warning {
        Warning { name, default: WarningLevel::Ignore }
    }

    pub const fn error(name: &'static str) -> Warning {
        Warning { name, default: WarningLevel::Error }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningLevel {
    Ignore,
    /// A warning, unless all warnings are errors.
    Warn,
    /// A warning, even if all others are errors.
    WarnOnly,
    Error,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub text: String,
    pub warning_name: Option<&'static str>,
    pub notes: Vec<(Span, String)>,
}

impl Diagnostic {
    pub fn note(&mut self, span: Span, text: impl Into<String>) -> &mut Diagnostic {
        self.notes.push((span, text.into()));
        self
    }
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    reported: Vec<Diagnostic>,
    /// Later entries win.
    levels: Vec<(String, WarningLevel)>,
    saved_levels: Vec<usize>,
    pub warnings_are_errors: bool,
    pub ignore_warnings: bool,
}

impl Diagnostics {
    /// More errors than this only bury the first.
    const ERROR_LIMIT: usize = 50;
    const MACRO_NOTE_LIMIT: usize = 6;

    pub fn error(&mut self, span: Span, text: impl Into<String>) -> &mut Diagnostic {
        self.push(Severity::Error, span, text.into(), None)
    }

    /// Reports a warning if its kind is on. The text is only made then.
    pub fn warn(&mut self, warning: Warning, span: Span, text: impl FnOnce() -> String) {
        let chosen = self.levels.iter().rev().find(|(name, _)| name == warning.name || name == "everything");
        let severity = match chosen.map_or(warning.default, |entry| entry.1) {
            WarningLevel::Ignore => return,
            WarningLevel::Error => Severity::Error,
            _ if self.ignore_warnings => return,
            WarningLevel::Warn if self.warnings_are_errors => Severity::Error,
            WarningLevel::Warn | WarningLevel::WarnOnly => Severity::Warning,
        };
        self.push(severity, span, text(), Some(warning.name));
    }

    fn push(&mut self, severity: Severity, span: Span, text: String, name: Option<&'static str>) -> &mut Diagnostic {
        self.reported.push_mut(Diagnostic { severity, span, text, warning_name: name, notes: Vec::new() })
    }

    pub fn set_level(&mut self, name: &str, level: WarningLevel) {
        self.levels.push((name.to_owned(), level));
    }

    /// Remembers the levels for the matching [`Self::pop_levels`].
    pub fn push_levels(&mut self) {
        self.saved_levels.push(self.levels.len());
    }

    pub fn pop_levels(&mut self) {
        if let Some(length) = self.saved_levels.pop() {
            self.levels.truncate(length);
        }
    }

    /// Runs a phase, and then forgets the levels that the source's pragmas set during it.
    pub fn in_phase<T>(&mut self, phase: impl FnOnce(&mut Diagnostics) -> T) -> T {
        let length = self.levels.len();
        let result = phase(self);
        self.levels.truncate(length);
        self.saved_levels.clear();
        result
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors_since(0)
    }

    /// A mark for the methods that look at what was reported after it.
    pub fn mark(&self) -> usize {
        self.reported.len()
    }

    pub fn has_errors_since(&self, mark: usize) -> bool {
        self.reported[mark..].iter().any(|entry| entry.severity == Severity::Error)
    }

    /// Takes back what was reported after the mark.
    pub fn take_since(&mut self, mark: usize) -> Vec<Diagnostic> {
        self.reported.split_off(mark)
    }

    pub fn insert(&mut self, mark: usize, diagnostics: Vec<Diagnostic>) {
        self.reported.splice(mark..mark, diagnostics);
    }

    pub fn into_messages(self, sources: &SourceMap) -> Vec<Message> {
        let message = |severity, span, text| Message::new(severity, sources.locate(span), text);
        // Inlining, unrolling and templates can meet one fault many times.
        let mut seen = std::collections::BTreeSet::new();
        let mut messages = Vec::new();
        let mut errors = 0;
        for entry in self.reported {
            if !seen.insert((entry.span, entry.text.clone())) {
                continue;
            }
            errors += usize::from(entry.severity == Severity::Error);
            if errors > Self::ERROR_LIMIT {
                messages.push(message(Severity::Error, Span::NONE, "too many errors; the rest are left out".into()));
                break;
            }
            let macros = sources.macro_trail(entry.span).take(Self::MACRO_NOTE_LIMIT);
            let notes = macros.map(|span| (span, "expanded from this macro".to_owned())).chain(entry.notes);
            messages.push(Message {
                warning_name: entry.warning_name,
                notes: notes.map(|(span, text)| message(Severity::Note, span, text)).collect(),
                ..message(entry.severity, entry.span, entry.text)
            });
        }
        messages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn severity(warning: Warning, set_up: impl FnOnce(&mut Diagnostics)) -> Option<Severity> {
        let mut diagnostics = Diagnostics::default();
        set_up(&mut diagnostics);
        diagnostics.warn(warning, Span::NONE, String::new);
        diagnostics.take_since(0).first().map(|entry| entry.severity)
    }

    #[test]
    fn flags_decide_what_a_warning_becomes() {
        let (on, off) = (Warning::on("x"), Warning::off("x"));
        assert_eq!(severity(on, |_| {}), Some(Severity::Warning));
        assert_eq!(severity(on, |d| d.warnings_are_errors = true), Some(Severity::Error));
        assert_eq!(severity(on, |d| d.ignore_warnings = true), None);
        assert_eq!(severity(on, |d| d.set_level("x", WarningLevel::Ignore)), None);
        assert_eq!(severity(off, |d| d.warnings_are_errors = true), None);
        assert_eq!(severity(off, |d| d.set_level("x", WarningLevel::Error)), Some(Severity::Error));
    }
}
