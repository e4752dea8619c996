//! All the text of one compile, in one address space.

use std::sync::{Arc, OnceLock};

use crate::Location;

/// The place where a token starts: a byte of some file, or a token that a macro produced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span(u32);

impl Span {
    /// No place: the command line, or code that the compiler made up.
    pub const NONE: Span = Span(0);
    const EXPANDED: u32 = 1 << 31;

    /// The place `bytes` further on in the same file.
    #[inline]
    pub fn advanced(self, bytes: usize) -> Span {
        Span(self.0 + bytes as u32)
    }

    /// How far this lies behind `earlier` in the same file.
    pub fn bytes_after(self, earlier: Span) -> u32 {
        self.0 - earlier.0
    }

    fn expansion(self) -> Option<usize> {
        self.0.checked_sub(Span::EXPANDED).map(|index| index as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: Arc<str>,
    pub start: Span,
    /// Made on first use: most compiles never ask for a line number.
    line_starts: OnceLock<Vec<u32>>,
    renumberings: Vec<Renumbering>,
}

/// What a `#line` directive said of the lines after it.
#[derive(Debug)]
struct Renumbering {
    first_line: u32,
    number: u32,
    name: Option<String>,
}

impl SourceFile {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }

    /// The line, from 0, and the byte offset within it.
    fn position(&self, span: Span) -> (u32, u32) {
        let (offset, starts) = (span.0 - self.start.0, self.line_starts());
        let line = starts.partition_point(|&start| start <= offset) - 1;
        (line as u32, offset - starts[line])
    }

    fn presumed(&self, line: u32) -> (&str, u32) {
        let applied = self.renumberings.partition_point(|entry| entry.first_line <= line);
        match self.renumberings[..applied].last() {
            Some(entry) => {
                (entry.name.as_deref().unwrap_or(&self.name), entry.number.saturating_add(line - entry.first_line))
            }
            None => (&self.name, line + 1),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Expansion {
    spelling: Span,
    site: Span,
}

#[derive(Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
    expansions: Vec<Expansion>,
}

impl SourceMap {
    /// Returns `None` once the files together pass 2 GiB.
    pub fn add_file(&mut self, name: String, text: Arc<str>) -> Option<FileId> {
        let start = self.files.last().map_or(Span(1), |last| last.start.advanced(last.text.len() + 1));
        if start.0 as usize + text.len() + 1 >= Span::EXPANDED as usize {
            return None;
        }
        self.files.push(SourceFile { name, text, start, line_starts: OnceLock::new(), renumberings: Vec::new() });
        Some(FileId(self.files.len() as u32 - 1))
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The span of a token that is written at `spelling`, in the body of a macro that is used at `site`.
    pub fn expanded(&mut self, spelling: Span, site: Span) -> Span {
        self.expansions.push(Expansion { spelling, site });
        Span(Span::EXPANDED + self.expansions.len() as u32 - 1)
    }

    /// Where the user wrote the token, or the outermost macro that produced it.
    pub fn outermost(&self, mut span: Span) -> Span {
        while let Some(index) = span.expansion() {
            span = self.expansions[index].site;
        }
        span
    }

    /// The places in macro bodies through which a token came, innermost first.
    pub(crate) fn macro_trail(&self, span: Span) -> impl Iterator<Item = Span> {
        let step = |span: Span| span.expansion().map(|index| self.expansions[index]);
        std::iter::successors(step(span), move |inner| step(inner.site)).map(|entry| entry.spelling)
    }

    /// The file that holds the span, with its line and byte column from 1, whatever `#line` says.
    pub fn position(&self, span: Span) -> Option<(FileId, u32, u32)> {
        let span = self.outermost(span);
        let index = self.files.partition_point(|file| file.start <= span).checked_sub(1)?;
        let (line, column) = self.files[index].position(span);
        Some((FileId(index as u32), line + 1, column + 1))
    }

    /// The file name and line as `#line` has them.
    pub fn presumed(&self, span: Span) -> Option<(&str, u32)> {
        let (file, line, _) = self.position(span)?;
        Some(self.file(file).presumed(line - 1))
    }

    /// Gives the line after the one that holds `directive` this number, and from there on this file name.
    pub fn renumber(&mut self, directive: Span, number: u32, name: Option<String>) {
        let Some((file, first_line, _)) = self.position(directive) else { return };
        let entries = &mut self.files[file.index()].renumberings;
        // A file that is included twice repeats its directives.
        if entries.last().is_none_or(|last| last.first_line < first_line) {
            let name = name.or_else(|| entries.last()?.name.clone());
            entries.push(Renumbering { first_line, number, name });
        }
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        let (file, line, column) = self.position(span)?;
        let file = self.file(file);
        let source_line = file.text[file.line_starts()[line as usize - 1] as usize..].lines().next().unwrap_or("");
        let (name, line) = file.presumed(line - 1);
        Some(Location { file: name.to_owned(), line, column, source_line: source_line.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_files() -> (SourceMap, Span, Span) {
        let mut sources = SourceMap::default();
        let first = sources.add_file("a".into(), "one\r\ntwo\nthree".into()).unwrap();
        let second = sources.add_file("b".into(), "four".into()).unwrap();
        let starts = (sources.file(first).start, sources.file(second).start);
        (sources, starts.0, starts.1)
    }

    #[test]
    fn spans_find_their_file_line_and_column() {
        let (sources, a, b) = two_files();
        let found = sources.locate(a.advanced(6)).unwrap();
        assert_eq!((&*found.file, found.line, found.column, &*found.source_line), ("a", 2, 2, "two"));
        assert_eq!(sources.presumed(b), Some(("b", 1)));
        assert_eq!(sources.locate(Span::NONE), None);
    }

    #[test]
    fn a_macro_token_is_reported_where_the_macro_was_used() {
        let (mut sources, a, b) = two_files();
        let outer = sources.expanded(a, b);
        let inner = sources.expanded(a.advanced(5), outer);
        assert_eq!(sources.outermost(inner), b);
        assert_eq!(sources.macro_trail(inner).collect::<Vec<_>>(), [a.advanced(5), a]);
    }

    #[test]
    fn line_directives_renumber_what_follows() {
        let (mut sources, a, _) = two_files();
        sources.renumber(a, 40, Some("other".into()));
        assert_eq!(sources.presumed(a), Some(("a", 1)));
        assert_eq!(sources.presumed(a.advanced(9)), Some(("other", 41)));
    }
}
