//! Directives: definitions, conditionals and the rest.

use spirefly_diagnostics::Span;

use super::expand::Form;
use super::include::Guard;
use super::lexer::Lexer;
use super::{Preprocessor, end};
use crate::symbol::{Symbol, word};
use crate::token::{Token, TokenKind};
use crate::{literal, warnings};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub span: Span,
    was_taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    pub(super) fn lexer(&mut self) -> Option<&mut Lexer> {
        self.open.last_mut().map(|file| &mut file.lexer)
    }

    /// The next token of the directive, as written.
    pub(super) fn next_in_line(&mut self) -> Token {
        self.open.last_mut().map_or(end(Span::NONE), |file| file.lexer.next(self.names))
    }

    #[inline(never)]
    pub(super) fn directive(&mut self, hash: Span) {
        let depth = self.open.len() - 1;
        let file = &mut self.open[depth];
        file.lexer.in_directive = true;
        let name = file.lexer.next(self.names);
        let may_open_guard = file.guard == Guard::Unseen;
        file.guard.note_content();
        match name.word() {
            word::DEFINE => self.define(),
            word::UNDEF => {
                if let Some(name) = self.macro_name() {
                    self.definitions.set(name.symbol, None);
                }
            }
            word::IF => {
                let holds = self.condition(name.span);
                self.open_conditional(hash, holds);
            }
            word::IFDEF | word::IFNDEF => {
                let tested = self.macro_name().map_or(word::EMPTY, |name| name.symbol);
                if may_open_guard && name.symbol == word::IFNDEF {
                    self.open[depth].guard = Guard::Inside(tested);
                }
                self.expect_end_of_directive();
                self.open_conditional(hash, self.definitions.get(tested).is_some() == (name.symbol == word::IFDEF));
            }
            word::ELIF | word::ELSE | word::ENDIF => {
                if !self.continue_conditional(name) {
                    self.skip_branches();
                }
            }
            word::INCLUDE => self.include(name.span),
            word::PRAGMA => self.pragma_directive(name.span),
            word::LINE => self.line(None, name.span),
            word::ERROR => {
                let text = self.open[depth].lexer.skip_line().trim();
                self.diagnostics.error(name.span, text);
            }
            word::WARNING => {
                let text = self.open[depth].lexer.skip_line().trim();
                self.diagnostics.warn(warnings::USER_WARNINGS, name.span, || text.to_owned());
            }
            _ if name.kind == TokenKind::Number => self.line(Some(name), name.span),
            _ if name.kind == TokenKind::End => {}
            _ => self.error(name.span, format!("`#{}` is not a directive", name.spelling(self.names))),
        }
        if let Some(file) = self.open.get_mut(depth) {
            file.lexer.skip_line();
            file.lexer.in_directive = false;
        }
    }

    pub(super) fn expect_end_of_directive(&mut self) {
        let extra = self.next_in_line();
        if extra.kind != TokenKind::End {
            self.diagnostics.warn(warnings::EXTRA_TOKENS, extra.span, || "text after the directive is ignored".into());
        }
    }

    fn macro_name(&mut self) -> Option<Token> {
        let name = self.next_in_line();
        if name.kind != TokenKind::Word || name.symbol == word::DEFINED {
            self.error(name.span, "expected the name of a macro");
            return None;
        }
        Some(name)
    }

    fn define(&mut self) {
        let Some(name) = self.macro_name() else { return };
        let mut token = self.next_in_line();
        let (mut parameters, mut form) = (Vec::new(), Form::Object);
        if token.kind == TokenKind::OpenParen && !token.follows_space() {
            let Some(is_variadic) = self.macro_parameters(&mut parameters) else { return };
            form = Form::Function { parameters: parameters.len(), is_variadic };
            token = self.next_in_line();
        }
        let start = self.bodies.len();
        while token.kind != TokenKind::End {
            if let Some(index) = parameters.iter().position(|&parameter| parameter == token.word()) {
                (token.kind, token.parameter) = (TokenKind::Parameter, index as u16);
            }
            self.bodies.push(token);
            token = self.next_in_line();
        }
        if let Some((span, fault)) = fault_in_body(&self.bodies[start..], form) {
            return self.error(span, fault);
        }
        if let Some(old) = self.definitions.get(name.symbol).map(|id| &self.macros[id.index()]) {
            let essence = |token: &Token| (token.kind, token.symbol);
            let (old_body, new_body) = (&self.bodies[old.body.clone()], &self.bodies[start..]);
            if old.form != form || !old_body.iter().map(essence).eq(new_body.iter().map(essence)) {
                let text = || format!("macro `{}` is defined again, differently", &self.names[name.symbol]);
                self.diagnostics.warn(warnings::MACRO_REDEFINED, name.span, text);
            }
        }
        self.add_macro(name.symbol, form, start..self.bodies.len());
    }

    /// Reads up to the `)`, and tells whether the last parameter takes all remaining arguments.
    fn macro_parameters(&mut self, parameters: &mut Vec<Symbol>) -> Option<bool> {
        loop {
            let mut token = self.next_in_line();
            let is_named = token.kind == TokenKind::Word && parameters.len() < u16::MAX as usize;
            if is_named {
                parameters.push(token.symbol);
                token = self.next_in_line();
            }
            match token.kind {
                TokenKind::Comma if is_named => {}
                TokenKind::CloseParen if is_named || parameters.is_empty() => return Some(false),
                TokenKind::Ellipsis if self.next_in_line().kind == TokenKind::CloseParen => {
                    parameters.extend((!is_named).then_some(word::VA_ARGS));
                    return Some(true);
                }
                _ => {
                    self.error(token.span, "a macro's parameters are names with commas between them");
                    return None;
                }
            }
        }
    }

    fn open_conditional(&mut self, span: Span, holds: bool) {
        let Some(file) = self.open.last_mut() else { return };
        file.conditionals.push(Conditional { span, was_taken: holds, seen_else: false });
        if !holds {
            self.skip_branches();
        }
    }

    /// Carries out `#elif`, `#else` or `#endif`, and tells whether the text after it is live.
    fn continue_conditional(&mut self, directive: Token) -> bool {
        let Some(file) = self.open.last_mut() else { return true };
        let Some(mut conditional) = file.conditionals.pop() else {
            self.error(directive.span, format!("`#{}` has no `#if`", &self.names[directive.symbol]));
            return true;
        };
        if file.conditionals.is_empty() {
            file.guard = match file.guard {
                Guard::Inside(name) if directive.symbol == word::ENDIF => Guard::Closed(name),
                _ => Guard::Absent,
            };
        }
        if directive.symbol == word::ENDIF {
            return true;
        }
        if conditional.seen_else {
            self.error(directive.span, format!("`#{}` comes after `#else`", &self.names[directive.symbol]));
        }
        conditional.seen_else = directive.symbol == word::ELSE;
        let is_live = !conditional.was_taken && (conditional.seen_else || self.condition(directive.span));
        conditional.was_taken |= is_live;
        if let Some(file) = self.open.last_mut() {
            file.conditionals.push(conditional);
        }
        is_live
    }

    fn skip_branches(&mut self) {
        let mut depth = 0;
        while self.lexer().is_some_and(Lexer::skip_to_directive) {
            let name = self.next_in_line();
            match name.word() {
                word::IF | word::IFDEF | word::IFNDEF => depth += 1,
                word::ENDIF if depth > 0 => depth -= 1,
                word::ELIF | word::ELSE | word::ENDIF if depth == 0 && self.continue_conditional(name) => return,
                _ => {}
            }
        }
    }

    fn line(&mut self, number: Option<Token>, span: Span) {
        let mut tokens = Vec::from_iter(number);
        self.expand_to_end(&mut tokens);
        let Some(number) = tokens.first().and_then(|token| token.spelling(self.names).parse().ok()) else {
            return self.error(span, "`#line` needs a line number");
        };
        let name = tokens.get(1).filter(|token| token.kind == TokenKind::String);
        if !self.options.ignore_line_directives {
            self.sources.renumber(span, number, name.map(|token| literal::unquote(&self.names[token.symbol])));
        }
    }
}

fn fault_in_body(body: &[Token], form: Form) -> Option<(Span, &'static str)> {
    if let Some(paste) = [body.first()?, body.last()?].into_iter().find(|token| token.kind == TokenKind::HashHash) {
        return Some((paste.span, "`##` needs a token on each side"));
    }
    let lacks_parameter = |&(index, token): &(usize, &Token)| {
        token.kind == TokenKind::Hash && body.get(index + 1).is_none_or(|next| next.kind != TokenKind::Parameter)
    };
    let (_, hash) = body.iter().enumerate().find(lacks_parameter).filter(|_| form != Form::Object)?;
    Some((hash.span, "`#` must be followed by a parameter of the macro"))
}
