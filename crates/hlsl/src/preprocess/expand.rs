//! Macro expansion.

use std::num::NonZeroU32;
use std::ops::Range;

use smallvec::SmallVec;
use spirefly_diagnostics::Span;

use super::lexer::scan;
use super::{Preprocessor, end};
use crate::symbol::Symbol;
use crate::token::{Token, TokenFlags, TokenKind};
use crate::{limits, literal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MacroId(NonZeroU32);

impl MacroId {
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The macro that each name stands for now.
#[derive(Default)]
pub struct Definitions(Vec<Option<MacroId>>);

impl Definitions {
    #[inline]
    pub fn get(&self, name: Symbol) -> Option<MacroId> {
        *self.0.get(name.index())?
    }

    pub fn set(&mut self, name: Symbol, definition: Option<MacroId>) {
        if self.0.len() <= name.index() {
            self.0.resize(name.index() + 1, None);
        }
        self.0[name.index()] = definition;
    }
}

pub struct Macro {
    pub form: Form,
    pub body: Range<usize>,
    pub is_expanding: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object,
    Function { parameters: usize, is_variadic: bool },
    Dynamic(Dynamic),
}

/// Macros whose value the preprocessor works out at each use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dynamic {
    File,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    /// Clang's feature tests, to which the answer is always no.
    HasFeature,
}

const DYNAMIC_MACROS: [(&str, Dynamic); 11] = [
    ("__FILE__", Dynamic::File),
    ("__LINE__", Dynamic::Line),
    ("__COUNTER__", Dynamic::Counter),
    ("__INCLUDE_LEVEL__", Dynamic::IncludeLevel),
    ("_Pragma", Dynamic::Pragma),
    ("__has_include", Dynamic::HasInclude),
    ("__has_feature", Dynamic::HasFeature),
    ("__has_extension", Dynamic::HasFeature),
    ("__has_builtin", Dynamic::HasFeature),
    ("__has_attribute", Dynamic::HasFeature),
    ("__has_cpp_attribute", Dynamic::HasFeature),
];

/// The arguments of one macro call, as written and, once needed, expanded.
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 8]>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

const SPACING: TokenFlags = TokenFlags::AFTER_SPACE.union(TokenFlags::STARTS_LINE);

fn take_spacing(token: &mut Token, from: Token) {
    token.flags = token.flags.difference(SPACING) | from.flags.intersection(SPACING);
}

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for (name, dynamic) in DYNAMIC_MACROS {
            let name = self.names.intern(name);
            self.add_macro(name, Form::Dynamic(dynamic), 0..0);
        }
    }

    pub(super) fn add_macro(&mut self, name: Symbol, form: Form, body: Range<usize>) {
        self.macros.push(Macro { form, body, is_expanding: false });
        self.definitions.set(name, NonZeroU32::new(self.macros.len() as u32).map(MacroId));
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            if !self.expands(&mut token) {
                return token;
            }
        }
    }

    /// Whether the token starts a use of a macro, whose expansion is then next in the input.
    #[inline]
    pub(super) fn expands(&mut self, token: &mut Token) -> bool {
        self.macro_to_expand(token).is_some_and(|id| self.expand(id, *token))
    }

    #[inline]
    fn macro_to_expand(&self, token: &mut Token) -> Option<MacroId> {
        let id = self.definitions.get(token.word())?;
        if self.macros[id.index()].is_expanding {
            token.flags |= TokenFlags::PAINTED;
        }
        (!token.flags.contains(TokenFlags::PAINTED)).then_some(id)
    }

    /// Puts the macro's expansion in front of the input. False if `name` turns out not to be a call.
    fn expand(&mut self, id: MacroId, name: Token) -> bool {
        let mut arguments = match self.macros[id.index()].form {
            Form::Object => Arguments { tokens: Vec::new(), written: SmallVec::new(), expanded: SmallVec::new() },
            Form::Dynamic(dynamic) => return self.expand_dynamic(dynamic, name),
            Form::Function { parameters, is_variadic } => match self.arguments(name, parameters, is_variadic) {
                Some(arguments) => arguments,
                None => return false,
            },
        };
        let mut result = self.spare_buffers.pop().unwrap_or_default();
        self.substitute(id, name.span, &mut arguments, &mut result);
        if let Some(first) = result.first_mut() {
            take_spacing(first, name);
        }
        self.macros[id.index()].is_expanding = true;
        self.active.push((id, self.pending.len()));
        self.pending.extend(result.iter().rev());
        self.count_tokens(result.len() + 1, name.span);
        self.recycle(result);
        self.recycle(arguments.tokens);
        true
    }

    fn recycle(&mut self, mut buffer: Vec<Token>) {
        if buffer.capacity() > 0 {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    fn arguments(&mut self, name: Token, parameters: usize, is_variadic: bool) -> Option<Arguments> {
        let open = self.next_raw();
        if open.kind != TokenKind::OpenParen {
            self.pending.push(open);
            return None;
        }
        let mut tokens = self.spare_buffers.pop().unwrap_or_default();
        let mut written = SmallVec::<[Range<usize>; 8]>::new();
        let (mut start, mut depth) = (0, 0);
        loop {
            let mut token = self.next_raw();
            match token.kind {
                TokenKind::End => {
                    self.pending.push(token);
                    self.error(name.span, format!("the call of macro `{}` has no `)`", &self.names[name.symbol]));
                    return None;
                }
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen if depth == 0 => break,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::Comma if depth == 0 && !(is_variadic && written.len() + 1 == parameters) => {
                    written.push(start..tokens.len());
                    start = tokens.len();
                    continue;
                }
                _ => _ = self.macro_to_expand(&mut token),
            }
            tokens.push(token);
        }
        if parameters > 0 || !written.is_empty() || !tokens.is_empty() {
            written.push(start..tokens.len());
        }
        if is_variadic && written.len() + 1 == parameters {
            written.push(0..0);
        }
        if written.len() != parameters {
            let (name_text, given) = (&self.names[name.symbol], written.len());
            self.error(name.span, format!("macro `{name_text}` takes {parameters} arguments, but got {given}"));
            written.resize(parameters, 0..0);
        }
        self.count_tokens(tokens.len(), name.span);
        self.out.is_whole.then(|| Arguments { tokens, written, expanded: SmallVec::from_elem(None, parameters) })
    }

    fn expanded_argument(&mut self, arguments: &mut Arguments, index: usize) -> Range<usize> {
        if let Some(done) = &arguments.expanded[index] {
            return done.clone();
        }
        let mut range = arguments.written[index].clone();
        let written = &arguments.tokens[range.clone()];
        if let Some(&first_macro) = written.iter().find(|token| self.definitions.get(token.word()).is_some()) {
            self.pending.push(end(first_macro.span));
            self.pending.extend(written.iter().rev());
            self.argument_depth += 1;
            if self.argument_depth > limits::MACRO_DEPTH {
                self.stop(first_macro.span, format!("macro calls are nested more than {} deep", limits::MACRO_DEPTH));
            }
            let start = arguments.tokens.len();
            self.expand_to_end(&mut arguments.tokens);
            range = start..arguments.tokens.len();
            self.argument_depth -= 1;
        }
        arguments.expanded[index].insert(range).clone()
    }

    /// Expands up to the end of the directive or argument.
    pub(super) fn expand_to_end(&mut self, out: &mut Vec<Token>) {
        out.extend(std::iter::repeat_with(|| self.next_expanded()).take_while(|token| token.kind != TokenKind::End));
    }

    fn substitute(&mut self, id: MacroId, site: Span, arguments: &mut Arguments, out: &mut Vec<Token>) {
        let Macro { form, ref body, .. } = self.macros[id.index()];
        let (mut at, body_end) = (body.start, body.end);
        // Where the operand before a `##` starts: it may have come to no tokens at all.
        let (mut left_start, mut pastes) = (0, false);
        while at < body_end {
            let token = self.bodies[at];
            let start = out.len();
            at += 1;
            match token.kind {
                TokenKind::HashHash => {
                    pastes = true;
                    continue;
                }
                TokenKind::Hash if form != Form::Object => {
                    let written = arguments.written[self.bodies[at].parameter as usize].clone();
                    let text = literal::quote(&self.spell(&arguments.tokens[written]));
                    out.push(self.made_token(TokenKind::String, &text, site));
                    at += 1;
                }
                TokenKind::Parameter => {
                    let index = token.parameter as usize;
                    let is_pasted = pastes || (at < body_end && self.bodies[at].kind == TokenKind::HashHash);
                    let range = match is_pasted && !self.options.legacy_macro_expansion {
                        true => arguments.written[index].clone(),
                        false => self.expanded_argument(arguments, index),
                    };
                    // In `, ## __VA_ARGS__` nothing is pasted, but the comma goes if there are no arguments.
                    let is_rest = form == Form::Function { parameters: index + 1, is_variadic: true };
                    if pastes && is_rest && out.last().is_some_and(|last| last.kind == TokenKind::Comma) {
                        pastes = false;
                        out.pop_if(|_| range.is_empty());
                    }
                    if out.len() + range.len() > limits::TOKENS {
                        return self.count_tokens(limits::TOKENS, site);
                    }
                    out.extend_from_slice(&arguments.tokens[range]);
                }
                _ => out.push(Token { span: self.sources.expanded(token.span, site), ..token }),
            }
            if let Some(first) = out.get_mut(start) {
                take_spacing(first, token);
            }
            if !std::mem::take(&mut pastes) {
                left_start = start;
            } else if left_start < start
                && start < out.len()
                && let Some(pasted) = self.paste(out[start - 1], out[start], site)
            {
                out[start - 1] = pasted;
                out.remove(start);
            }
        }
    }

    fn paste(&mut self, left: Token, right: Token, site: Span) -> Option<Token> {
        let text = [left.spelling(self.names), right.spelling(self.names)].concat();
        let (kind, length) = scan(&text);
        if length != text.len() {
            // FXC, and DXC in its legacy mode, leave the two tokens side by side.
            if !self.options.legacy_macro_expansion {
                self.error(site, format!("`##` makes `{text}`, which is not one token"));
            }
            return None;
        }
        let mut token = self.made_token(kind, &text, site);
        take_spacing(&mut token, left);
        Some(token)
    }

    fn made_token(&mut self, kind: TokenKind, text: &str, site: Span) -> Token {
        self.bytes_pasted += text.len();
        if self.bytes_pasted > limits::PASTED_BYTES {
            self.stop(site, format!("`#` and `##` make more than {} MiB of text", limits::PASTED_BYTES >> 20));
            return end(site);
        }
        Token::new(kind, self.names.intern(text), site)
    }

    pub(super) fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.follows_space() && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(token.spelling(self.names));
        }
        text
    }

    fn expand_dynamic(&mut self, dynamic: Dynamic, name: Token) -> bool {
        let place = || self.sources.presumed(name.span).unwrap_or_default();
        let text = match dynamic {
            Dynamic::File => literal::quote(place().0),
            Dynamic::Line => place().1.to_string(),
            Dynamic::IncludeLevel => self.open.len().saturating_sub(1).to_string(),
            Dynamic::Counter => {
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            Dynamic::Pragma | Dynamic::HasInclude | Dynamic::HasFeature => {
                let Some(mut arguments) = self.arguments(name, 1, true) else { return false };
                let operand = self.expanded_argument(&mut arguments, 0);
                let operand = &arguments.tokens[operand];
                if dynamic == Dynamic::Pragma {
                    self.pragma_operator(name.span, operand);
                    return true;
                }
                u8::from(dynamic == Dynamic::HasInclude && self.has_include(name.span, operand)).to_string()
            }
        };
        let mut token = self.made_token(scan(&text).0, &text, name.span);
        take_spacing(&mut token, name);
        self.pending.push(token);
        true
    }
}
