//! The preprocessor: files to one list of tokens.
//!
//! Tokens come from a stack of open files, unless macro expansions are waiting in `pending`. A macro is disabled
//! until the last token of its expansion has been read past, and its name, met meanwhile, is painted so that it never
//! expands. Arguments are expanded on their own before they are substituted.

mod condition;
mod directives;
mod expand;
mod include;
mod lexed;
mod lexer;
mod pragma;
mod print;

use rustc_hash::FxHashMap;
use spirefly_diagnostics::{Diagnostics, SourceMap, Span};

pub use include::{FileError, Files, SourceText};
pub use lexed::Lexed;
pub use pragma::Pragma;
pub use print::print;

use crate::options::Options;
use crate::symbol::{Interner, Symbol};
use crate::token::{Token, TokenFlags, TokenKind};
use crate::{limits, predefined};
use expand::{Definitions, Macro, MacroId};
use include::{Header, HeaderId, OpenFile};

pub struct Preprocessed {
    /// Closed by one `End` token.
    pub tokens: Vec<Token>,
    /// Each with the index of the token that follows it.
    pub pragmas: Vec<(usize, Pragma)>,
    /// Every file that was read, the main one first.
    pub dependencies: Vec<String>,
    /// False after an error that leaves the tokens not worth parsing.
    pub is_whole: bool,
}

struct Preprocessor<'a> {
    options: &'a Options,
    files: &'a dyn Files,
    sources: &'a mut SourceMap,
    names: &'a mut Interner,
    diagnostics: &'a mut Diagnostics,
    out: Preprocessed,

    open: Vec<OpenFile>,
    headers: Vec<Header>,
    /// What each path turned out to hold.
    probed: FxHashMap<String, Option<HeaderId>>,
    by_identity: FxHashMap<String, HeaderId>,
    includes_followed: usize,

    macros: Vec<Macro>,
    bodies: Vec<Token>,
    definitions: Definitions,
    pushed_definitions: Vec<(Symbol, Option<MacroId>)>,
    /// Tokens to read before any file's, the next one last.
    pending: Vec<Token>,
    /// The macros being expanded, each with the length of `pending` at which its tokens run out.
    active: Vec<(MacroId, usize)>,
    spare_buffers: Vec<Vec<Token>>,
    argument_depth: usize,
    counter: u32,
    tokens_made: usize,
    bytes_pasted: usize,
}

pub fn preprocess(
    name: &str,
    main: SourceText,
    options: &Options,
    files: &dyn Files,
    sources: &mut SourceMap,
    names: &mut Interner,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let tokens = Vec::with_capacity(main.text.len().min(limits::TOKENS) / 4);
    let mut preprocessor = Preprocessor {
        options,
        files,
        sources,
        names,
        diagnostics,
        out: Preprocessed { tokens, pragmas: Vec::new(), dependencies: Vec::new(), is_whole: true },
        open: Vec::new(),
        headers: Vec::new(),
        probed: FxHashMap::default(),
        by_identity: FxHashMap::default(),
        includes_followed: 0,
        macros: Vec::with_capacity(64),
        bodies: Vec::new(),
        definitions: Definitions::default(),
        pushed_definitions: Vec::new(),
        pending: Vec::new(),
        active: Vec::new(),
        spare_buffers: Vec::new(),
        argument_depth: 0,
        counter: 0,
        tokens_made: 0,
        bytes_pasted: 0,
    };
    preprocessor.define_dynamic_macros();
    preprocessor.enter_main(name, main, predefined::directives(options));
    preprocessor.run();
    preprocessor.out
}

impl Preprocessor<'_> {
    fn run(&mut self) {
        loop {
            let mut token = self.copy_plain_text().unwrap_or_else(|| self.next_raw());
            if self.expands(&mut token) {
                continue;
            }
            if token.kind == TokenKind::ShiftRight {
                token.kind = TokenKind::Greater;
                self.out.tokens.push(Token { flags: token.flags | TokenFlags::HALF_SHIFT, ..token });
                token.flags = TokenFlags::empty();
            }
            self.out.tokens.push(token);
            if token.kind == TokenKind::End {
                return;
            }
            self.count_tokens(1, token.span);
        }
    }

    /// Most of a file goes to the output as it is. Copies that much, and takes the token after it, if that is no directive.
    fn copy_plain_text(&mut self) -> Option<Token> {
        let file = self.open.last_mut().filter(|_| self.pending.is_empty() && self.active.is_empty())?;
        let (start, out) = (self.out.tokens.len(), &mut self.out.tokens);
        loop {
            let token = file.lexer.next(self.names);
            let is_special = matches!(token.kind, TokenKind::Hash | TokenKind::End | TokenKind::ShiftRight);
            out.push(token);
            if self.definitions.get(token.word()).is_some() || is_special || out.len() > limits::TOKENS {
                break;
            }
        }
        let token = out.pop()?;
        if out.len() > start {
            file.guard.note_content();
        }
        self.count_tokens(self.out.tokens.len() - start, token.span);
        self.passes_on(token).then_some(token)
    }

    /// The next token, unexpanded. Directives are carried out on the way.
    #[inline]
    fn next_raw(&mut self) -> Token {
        while let Some(&(id, _)) = self.active.last().filter(|entry| entry.1 >= self.pending.len()) {
            self.macros[id.index()].is_expanding = false;
            self.active.pop();
        }
        if let Some(token) = self.pending.pop() {
            return token;
        }
        loop {
            let Some(file) = self.open.last_mut() else { return end(Span::NONE) };
            let token = file.lexer.next(self.names);
            if self.passes_on(token) {
                return token;
            }
        }
    }

    /// Acts on a token that starts a directive or ends an included file, and is true for any other.
    #[inline(always)]
    fn passes_on(&mut self, token: Token) -> bool {
        let Some(file) = self.open.last_mut() else { return false };
        match token.kind {
            _ if file.lexer.in_directive => true,
            TokenKind::Hash if token.flags.contains(TokenFlags::STARTS_LINE) => {
                self.directive(token.span);
                false
            }
            TokenKind::End => {
                self.leave_file();
                self.open.is_empty()
            }
            _ => {
                file.guard.note_content();
                true
            }
        }
    }

    #[inline]
    fn count_tokens(&mut self, count: usize, span: Span) {
        self.tokens_made += count;
        if self.tokens_made > limits::TOKENS {
            self.stop(span, format!("the source expands to more than {} tokens", limits::TOKENS));
        }
    }

    /// Reports an error after which nothing more is read.
    #[cold]
    fn stop(&mut self, span: Span, text: String) {
        if std::mem::replace(&mut self.out.is_whole, false) {
            self.diagnostics.error(span, text);
        }
        self.open.clear();
        self.pending.clear();
    }

    /// Reports an error, unless it follows from having stopped.
    fn error(&mut self, span: Span, text: impl Into<String>) {
        if self.out.is_whole {
            self.diagnostics.error(span, text);
        }
    }
}

fn end(span: Span) -> Token {
    Token::new(TokenKind::End, Symbol::default(), span)
}
