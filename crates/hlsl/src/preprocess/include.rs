//! Finding, entering and leaving files.

use std::sync::Arc;

use spirefly_diagnostics::{FileId, Span};

use super::Preprocessor;
use super::directives::Conditional;
use super::lexed::{Lexed, Replay};
use super::lexer::Lexer;
use crate::limits;
use crate::symbol::Symbol;
use crate::token::Token;

/// Where included files come from. Paths are joined with `/`.
pub trait Files {
    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<SourceText>, FileError>;

    /// The real spelling of a path that is right but for its letter case. Asked only when no path is exactly right.
    fn match_case(&self, _path: &str) -> Result<Option<String>, FileError> {
        Ok(None)
    }

    /// The tokens of the text that `read` gave with this identity, from a caller that shares them between compiles.
    fn lexed(&self, _identity: &str) -> Option<Arc<Lexed>> {
        None
    }
}

#[derive(Clone, Debug)]
pub struct SourceText {
    pub text: Arc<str>,
    /// The same for every path to one file, so that `#pragma once` holds through links and `..`.
    pub identity: String,
}

/// Why a file that exists cannot be used, as a sentence for the user.
#[derive(Clone, Debug)]
pub struct FileError(pub String);

impl std::fmt::Display for FileError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}

const BUILT_IN_HEADERS: &[(&str, &str)] = &[
    ("/enable_if", include_str!("../../include/enable_if")),
    ("/type_traits", include_str!("../../include/type_traits")),
    ("/vector_utils", include_str!("../../include/vector_utils")),
    ("/vk/spirv.h", include_str!("../../include/vk/spirv.h")),
    ("/vk/opcode_selector.h", include_str!("../../include/vk/opcode_selector.h")),
    ("/vk/khr/cooperative_matrix.h", include_str!("../../include/vk/khr/cooperative_matrix.h")),
];
const BUILT_IN_FOLDER: &str = "<built-in>";

#[derive(Clone, Copy)]
pub struct HeaderId(usize);

pub struct Header {
    file: FileId,
    is_once: bool,
    /// While this macro is defined, the file comes to nothing.
    guard: Option<Symbol>,
    was_entered: bool,
    lexed: Option<Arc<Lexed>>,
}

pub struct OpenFile {
    header: HeaderId,
    pub lexer: Lexer,
    pub guard: Guard,
    pub conditionals: Vec<Conditional>,
}

/// How far a file has shown itself to be one `#ifndef` and nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    Unseen,
    Inside(Symbol),
    Closed(Symbol),
    Absent,
}

impl Guard {
    #[inline]
    pub fn note_content(&mut self) {
        if !matches!(self, Guard::Inside(_)) {
            *self = Guard::Absent;
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn enter_main(&mut self, name: &str, main: SourceText, command_line: String) {
        self.out.dependencies.push(name.to_owned());
        let command_line = SourceText { text: command_line.into(), identity: "<command line>".into() };
        for (name, source) in [(name, main), ("<command line>", command_line)] {
            match self.add_header(name, source) {
                Ok(header) => self.enter(header),
                Err(FileError(text)) => return self.stop(Span::NONE, text),
            }
        }
    }

    fn add_header(&mut self, path: &str, source: SourceText) -> Result<HeaderId, FileError> {
        if let Some(&known) = self.by_identity.get(&source.identity) {
            return Ok(known);
        }
        // Files from classic Mac OS end their lines with a carriage return alone.
        let has_bare_returns = !source.text.contains('\n') && source.text.contains('\r');
        let text = if has_bare_returns { source.text.replace('\r', "\n").into() } else { source.text };
        let file = self.sources.add_file(path.to_owned(), text);
        let file = file.ok_or_else(|| FileError("the source files come to more than 2 GiB".into()))?;
        let id = HeaderId(self.headers.len());
        let lexed = self.files.lexed(&source.identity).filter(|_| !has_bare_returns);
        self.headers.push(Header { file, is_once: false, guard: None, was_entered: false, lexed });
        self.by_identity.insert(source.identity, id);
        Ok(id)
    }

    fn enter(&mut self, id: HeaderId) {
        let header = &mut self.headers[id.0];
        header.was_entered = true;
        let file = self.sources.file(header.file);
        let mut lexer = Lexer::new(file.text.clone(), file.start);
        lexer.replay = header.lexed.clone().map(Replay::new);
        self.open.push(OpenFile { header: id, lexer, guard: Guard::Unseen, conditionals: Vec::new() });
    }

    pub(super) fn leave_file(&mut self) {
        let Some(file) = self.open.pop() else { return };
        if let Some(comment) = file.lexer.unclosed_comment {
            self.error(comment, "this comment has no `*/`");
        } else if let Some(conditional) = file.conditionals.last() {
            self.error(conditional.span, "this conditional has no `#endif`");
        } else if let Guard::Closed(name) = file.guard {
            self.headers[file.header.0].guard = Some(name);
        }
    }

    pub(super) fn mark_once(&mut self) {
        if let Some(file) = self.open.last() {
            self.headers[file.header.0].is_once = true;
        }
    }

    pub(super) fn include(&mut self, directive: Span) {
        let (span, spelling) = self.lexer().and_then(Lexer::header_name).unwrap_or_else(|| {
            let mut tokens = Vec::new();
            self.expand_to_end(&mut tokens);
            (tokens.first().map_or(directive, |first| first.span), self.spell(&tokens))
        });
        let id = match self.find(&spelling) {
            Ok(Some(id)) => id,
            Ok(None) => return self.stop(span, format!("file {spelling} not found")),
            Err(FileError(text)) => return self.stop(span, text),
        };
        let header = &self.headers[id.0];
        if (header.is_once && header.was_entered)
            || header.guard.is_some_and(|name| self.definitions.get(name).is_some())
        {
            return;
        }
        self.includes_followed += 1;
        if self.open.len() >= limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            self.stop(span, format!("includes are nested more than {limit} deep; does {spelling} include itself?"));
        } else if self.includes_followed > limits::INCLUDES {
            self.stop(span, format!("more than {} files are included", limits::INCLUDES));
        } else if !self.open.is_empty() {
            self.enter(id);
        }
    }

    pub(super) fn has_include(&mut self, span: Span, operand: &[Token]) -> bool {
        self.find(&self.spell(operand)).map_err(|FileError(text)| self.error(span, text)).is_ok_and(|id| id.is_some())
    }

    /// Looks for `"name"` beside each open file, innermost first, and then, like `<name>`, in the include folders.
    fn find(&mut self, spelling: &str) -> Result<Option<HeaderId>, FileError> {
        let quoted = spelling.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.or_else(|| spelling.strip_prefix('<')?.strip_suffix('>'));
        let name = name.ok_or_else(|| FileError("expected \"file\" or <file>".into()))?.replace('\\', "/");
        let includers = if quoted.is_some() { self.open.len() } else { 0 };
        let places = includers + self.options.include_folders.len();
        let is_absolute = name.starts_with('/') || name.get(1..3) == Some(":/");
        let path_at = |this: &Self, place: usize| match place.checked_sub(includers) {
            _ if is_absolute => name.clone(),
            Some(folder) => join(&this.options.include_folders[folder], &name),
            None => {
                let includer = this.open.get(includers - 1 - place).map(|file| this.headers[file.header.0].file);
                let includer = includer.map_or("", |file| &this.sources.file(file).name);
                join(&includer[..includer.rfind(['/', '\\']).map_or(0, |slash| slash + 1)], &name)
            }
        };
        let places = if is_absolute { 1 } else { places };
        for place in 0..places {
            if let Some(found) = self.probe(path_at(self, place))? {
                return Ok(Some(found));
            }
        }
        if let Some(found) = self.probe(join(BUILT_IN_FOLDER, &name))? {
            return Ok(Some(found));
        }
        for place in 0..places {
            if let Some(path) = self.files.match_case(&path_at(self, place))? {
                return self.probe(path);
            }
        }
        Ok(None)
    }

    fn probe(&mut self, path: String) -> Result<Option<HeaderId>, FileError> {
        if let Some(&known) = self.probed.get(&path) {
            return Ok(known);
        }
        let source = match path.strip_prefix(BUILT_IN_FOLDER) {
            Some(name) => (BUILT_IN_HEADERS.iter().find(|header| header.0 == name))
                .map(|header| SourceText { text: header.1.into(), identity: path.clone() }),
            None => self.files.read(&path)?.inspect(|_| self.out.dependencies.push(path.clone())),
        };
        let found = source.map(|source| self.add_header(&path, source)).transpose()?;
        self.probed.insert(path, found);
        Ok(found)
    }
}

fn join(folder: &str, name: &str) -> String {
    let separator = if folder.is_empty() || folder.ends_with(['/', '\\']) { "" } else { "/" };
    [folder, separator, name].concat()
}
