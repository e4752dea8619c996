//! Source files and line numbers, in SPIR-V's own debug instructions.

use rustc_hash::FxHashMap;
use spirefly_diagnostics::{FileId, Span};
use spirv::{Op as Core, SourceLanguage};

use super::words::WORD_LIMIT;
use super::{Id, Writer};

/// What a module tells debuggers. `-Zi` asks for lines and source.
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// The name of the main file.
    pub file: bool,
    /// The text of each file that has code in the module.
    pub source: bool,
    /// The place of each instruction.
    pub lines: bool,
    /// Lines, functions, inlined calls, types and variables in NonSemantic.Shader.DebugInfo.100, in place of `OpLine`.
    /// The passes must have been asked for debug info too.
    pub vulkan: bool,
    /// The compiler's arguments, to record.
    pub command_line: Option<String>,
}

#[derive(Default)]
pub(super) struct Lines {
    files: FxHashMap<FileId, Id>,
    current: Span,
}

impl Lines {
    /// A line ends with its block.
    pub fn forget(&mut self) {
        self.current = Span::NONE;
    }
}

/// Cuts a source into pieces that fit an instruction. Readers take a carriage return by itself for the end of a line,
/// which it is not in our count, so that becomes a space, and so does one that is cut off from its line feed.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(4 * (WORD_LIMIT - 8)));
        (!piece.is_empty()).then(|| without_lone_returns(piece))
    })
}

fn without_lone_returns(text: &str) -> String {
    let mut result = text.to_owned();
    for (at, _) in text.match_indices('\r').filter(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        result.replace_range(at..=at, " ");
    }
    result
}

impl Writer<'_> {
    /// A place in the file that holds the first entry point.
    pub(super) fn main_span(&self) -> Span {
        let entries = self.module.entry_points.iter().map(|entry| entry.span);
        entries
            .chain(self.module.functions.iter().map(|function| function.span))
            .find(|&span| span != Span::NONE)
            .unwrap_or_default()
    }

    pub(super) fn source(&mut self) {
        let debug = &self.options.debug;
        let names_file = !debug.vulkan && (debug.file || debug.source || debug.lines);
        let main = names_file.then(|| self.sources.position(self.main_span())).flatten();
        match main {
            Some((file, ..)) => drop(self.file(file)),
            None => self.strings.inst(Core::Source, &[SourceLanguage::HLSL as u32, self.options.source_version]),
        }
    }

    fn file(&mut self, file: FileId) -> Id {
        if let Some(&id) = self.lines.files.get(&file) {
            return id;
        }
        let source = self.sources.file(file);
        let id = self.string(&source.name);
        self.lines.files.insert(file, id);
        let head = [SourceLanguage::HLSL as u32, self.options.source_version, id];
        let mut text = pieces(if self.options.debug.source { &source.text } else { "" });
        match text.next() {
            Some(first) => self.strings.inst_with_text(Core::Source, &head, &first),
            None => self.strings.inst(Core::Source, &head),
        }
        text.for_each(|piece| self.strings.inst_with_text(Core::SourceContinued, &[], &piece));
        id
    }

    #[inline]
    pub(super) fn line(&mut self, span: Span) {
        if self.options.debug.lines
            && !self.options.debug.vulkan
            && std::mem::replace(&mut self.lines.current, span) != span
        {
            match self.sources.position(span) {
                Some((file, line, column)) => {
                    let file = self.file(file);
                    self.code.inst(Core::Line, &[file, line, column]);
                }
                None => self.code.inst(Core::NoLine, &[]),
            }
        }
    }
}
