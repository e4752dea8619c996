//! The parser: tokens to a syntax tree.
//!
//! Recursive descent. After an error it skips to the end of the statement or declaration, and goes on.

mod declarations;
mod expressions;
mod name_classes;
mod statements;
mod tree;
mod types;

use bumpalo::Bump;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirefly_diagnostics::{Diagnostics, Span};

pub use tree::*;

use crate::limits;
use crate::preprocess::{Pragma, Preprocessed};
use crate::symbol::{Interner, Symbol};
use crate::token::{Token, TokenKind};
use name_classes::NameClasses;

/// An error was reported, or an attempt did not fit.
struct Failed;
type Parsed<T> = Result<T, Failed>;
type Few<T> = SmallVec<[T; 4]>;

struct Parser<'a, 'p> {
    arena: &'a Bump,
    tokens: &'p [Token],
    at: usize,
    token: Token,
    pragmas: &'p [(usize, Pragma)],
    names: &'p mut Interner,
    diagnostics: &'p mut Diagnostics,
    classes: NameClasses,
    /// What `#pragma pack_matrix` adds to each type.
    matrix_packing: Modifiers,
    depth: usize,
    attempts_open: usize,
    /// Each `<` that turned out not to open template arguments; trying again would take exponential time.
    less_than_signs: FxHashSet<usize>,
    in_template_arguments: bool,
    blocks: Vec<(Span, Span)>,
    counts: Counts,
}

pub fn parse<'a>(
    source: &Preprocessed,
    arena: &'a Bump,
    names: &mut Interner,
    diagnostics: &mut Diagnostics,
) -> Source<'a> {
    let mut parser = Parser {
        arena,
        tokens: &source.tokens,
        at: 0,
        token: source.tokens[0],
        pragmas: &source.pragmas,
        classes: NameClasses::new(names, &source.tokens),
        names,
        diagnostics,
        matrix_packing: Modifiers::empty(),
        depth: 0,
        attempts_open: 0,
        less_than_signs: FxHashSet::default(),
        in_template_arguments: false,
        blocks: Vec::new(),
        counts: Counts::default(),
    };
    let declarations = parser.items_until(TokenKind::End, Parser::declaration, |pragma, _| Declaration::Pragma(pragma));
    Source { declarations, blocks: parser.blocks, counts: parser.counts }
}

impl<'a> Parser<'a, '_> {
    /// Declarations or statements, with the pragmas between them, up to but without `closer`.
    fn items_until<T: Copy>(
        &mut self,
        closer: TokenKind,
        item: impl Fn(&mut Self) -> Parsed<T>,
        pragma_item: impl Fn(Pragma, Span) -> T,
    ) -> &'a [T] {
        let mut items = SmallVec::<[T; 8]>::new();
        loop {
            while let Some((&(_, pragma), rest)) = self.pragmas.split_first().filter(|(next, _)| next.0 <= self.at) {
                self.pragmas = rest;
                pragma.set_warnings(self.names, self.diagnostics);
                if let Pragma::PackMatrix { row_major } = pragma {
                    self.matrix_packing =
                        if row_major { Modifiers::PACKED_BY_ROW } else { Modifiers::PACKED_BY_COLUMN };
                }
                items.push(pragma_item(pragma, self.token.span));
            }
            if self.is(closer) || self.is(TokenKind::End) {
                return self.list(&items);
            }
            let (start, depth) = (self.at, self.depth);
            match item(self) {
                Ok(parsed) => items.push(parsed),
                Err(Failed) => self.recover(start),
            }
            (self.depth, self.in_template_arguments) = (depth, false);
        }
    }

    /// Moves past the item that began at token `start`.
    fn recover(&mut self, start: usize) {
        let failure = self.at;
        let mut braces = 0;
        self.seek(start);
        while !self.is(TokenKind::End) {
            match self.token.kind {
                TokenKind::OpenBrace => braces += 1,
                TokenKind::CloseBrace if braces == 0 && self.at > start => return,
                TokenKind::CloseBrace => braces = i32::max(braces - 1, 0),
                _ => {}
            }
            let ends_item = matches!(self.advance().kind, TokenKind::Semicolon | TokenKind::CloseBrace);
            if ends_item && braces == 0 && self.at > failure {
                return;
            }
        }
    }

    /// Parses if the tokens fit, and otherwise leaves no trace.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let before = (self.at, self.depth, self.in_template_arguments);
        self.attempts_open += 1;
        let result = parse(self);
        self.attempts_open -= 1;
        if result.is_err() && self.depth <= limits::NESTING {
            self.seek(before.0);
            (self.depth, self.in_template_arguments) = (before.1, before.2);
        }
        result.ok()
    }

    /// Counts one more level of nesting. Callers take it off again on success, `items_until` on failure.
    #[inline]
    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            self.diagnostics.error(self.token.span, format!("code is nested more than {} deep", limits::NESTING));
            self.seek(self.tokens.len() - 1);
            // What is left open would each report the end of the file.
            self.attempts_open += 1;
            return Err(Failed);
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.deepen()?;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mark = self.classes.open_scope();
        self.counts.scopes += 1;
        let parsed = self.nested(parse);
        self.classes.close_scope(mark);
        parsed
    }

    fn keep<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        if items.is_empty() { &[] } else { self.arena.alloc_slice_copy(items) }
    }

    /// Items with commas between them, and then `closer`.
    fn separated<T: Copy>(&mut self, closer: TokenKind, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        let outer = std::mem::replace(&mut self.in_template_arguments, closer == TokenKind::Greater);
        let mut items = Few::new();
        let mut has_more = !self.is(closer);
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(TokenKind::Comma) && !(closer == TokenKind::CloseBrace && self.is(closer));
        }
        self.expect(closer)?;
        self.in_template_arguments = outer;
        Ok(self.list(&items))
    }

    #[inline]
    fn seek(&mut self, at: usize) {
        self.at = at.min(self.tokens.len() - 1);
        self.token = self.tokens[self.at];
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token;
        self.seek(self.at + 1);
        token
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn is(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        self.is(kind) && (self.advance().kind == kind)
    }

    #[inline]
    fn eat_word(&mut self, word: Symbol) -> bool {
        self.token.word() == word && self.eat(TokenKind::Word)
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) -> Failed {
        let wanted = format!("`{}`", kind.punctuation().unwrap_or_default());
        if kind == TokenKind::Semicolon && self.token.flags.contains(crate::token::TokenFlags::STARTS_LINE) {
            return self.fail(self.tokens[self.at.saturating_sub(1)].span, || format!("expected {wanted} after this"));
        }
        self.expected(&wanted)
    }

    fn is_name(&self) -> bool {
        self.is(TokenKind::Word) && !self.token.symbol.is_keyword()
    }

    #[inline]
    fn name(&mut self) -> Parsed<Name> {
        if !self.is_name() {
            return Err(self.expected("a name"));
        }
        let token = self.advance();
        Ok(Name { symbol: token.symbol, span: token.span })
    }

    fn optional_name(&mut self) -> Name {
        let symbol = if self.is_name() { self.token.symbol } else { Symbol::default() };
        Name { symbol, span: if self.is_name() { self.advance().span } else { self.token.span } }
    }

    #[cold]
    fn expected(&mut self, wanted: &str) -> Failed {
        let found = self.token.spelling(self.names).to_owned();
        let token = self.token;
        self.fail(token.span, || match token.kind {
            TokenKind::End => format!("expected {wanted}, but the file ends"),
            TokenKind::Stray if found == "\"" => "this string has no closing quote".to_owned(),
            TokenKind::Stray if found == "\u{fffd}" => "this byte is not UTF-8; save the file as UTF-8".to_owned(),
            _ if token.word().is_reserved() => format!("`{found}` is a reserved word in HLSL"),
            _ => format!("expected {wanted}, found `{found}`"),
        })
    }

    #[cold]
    fn fail(&mut self, span: Span, text: impl FnOnce() -> String) -> Failed {
        if self.attempts_open == 0 {
            self.diagnostics.error(span, text());
        }
        Failed
    }

    /// Skips from an opening bracket to just past the one that closes it.
    fn skip_group(&mut self, opener: TokenKind, closer: TokenKind) -> Parsed<()> {
        self.expect(opener)?;
        let mut depth = 1;
        while depth > 0 {
            match self.advance().kind {
                TokenKind::End => return Err(self.missing(closer)),
                kind => depth += i32::from(kind == opener) - i32::from(kind == closer),
            }
        }
        Ok(())
    }
}
