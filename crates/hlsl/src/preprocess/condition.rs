//! The expressions of `#if` and `#elif`.

use spirefly_diagnostics::Span;

use super::{Preprocessor, end};
use crate::limits;
use crate::literal::{self, Number};
use crate::symbol::{Interner, word};
use crate::token::{Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, directive: Span) -> bool {
        let mut tokens = Vec::new();
        loop {
            let mut token = self.next_expanded();
            if token.word() == word::DEFINED {
                token.symbol = if self.defined_operand() { word::TRUE } else { word::FALSE };
            }
            if token.kind == TokenKind::End {
                break;
            }
            tokens.push(token);
        }
        tokens.push(end(tokens.last().map_or(directive, |last| last.span)));
        let mut evaluator = Evaluator { tokens: &tokens, names: self.names, depth: 0 };
        let result = evaluator.conditional(true).and_then(|value| evaluator.expect(TokenKind::End).map(|()| value));
        result.map_err(|(span, text)| self.error(span, text)).is_ok_and(|value| value.bits != 0)
    }

    fn defined_operand(&mut self) -> bool {
        let first = self.next_raw();
        let is_enclosed = first.kind == TokenKind::OpenParen;
        let name = if is_enclosed { self.next_raw() } else { first };
        if name.kind != TokenKind::Word || (is_enclosed && self.next_raw().kind != TokenKind::CloseParen) {
            self.error(first.span, "`defined` takes the name of a macro");
        }
        self.definitions.get(name.word()).is_some()
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    is_unsigned: bool,
}

fn signed(bits: impl Into<i64>) -> Integer {
    Integer { bits: bits.into(), is_unsigned: false }
}

type Outcome<T> = Result<T, (Span, String)>;

/// In each method, `is_live` is false in an operand that is not evaluated, where dividing by zero is no fault.
struct Evaluator<'a> {
    tokens: &'a [Token],
    names: &'a Interner,
    depth: usize,
}

impl Evaluator<'_> {
    fn take(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != TokenKind::End)..];
        token
    }

    fn unexpected<T>(&self, token: Token) -> Outcome<T> {
        Err(match token.kind {
            TokenKind::End => (token.span, "the condition ends too soon".into()),
            _ => (token.span, format!("`{}` is out of place in a condition", token.spelling(self.names))),
        })
    }

    fn expect(&mut self, kind: TokenKind) -> Outcome<()> {
        let token = self.take();
        if token.kind == kind { Ok(()) } else { self.unexpected(token) }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<Integer>) -> Outcome<Integer> {
        if self.depth == limits::NESTING {
            return Err((self.tokens[0].span, format!("the condition is nested more than {} deep", limits::NESTING)));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self, is_live: bool) -> Outcome<Integer> {
        let test = self.binary(1, is_live)?;
        if self.tokens[0].kind != TokenKind::Question {
            return Ok(test);
        }
        self.take();
        let then = self.nested(|this| this.conditional(is_live && test.bits != 0))?;
        self.expect(TokenKind::Colon)?;
        let otherwise = self.nested(|this| this.conditional(is_live && test.bits == 0))?;
        let bits = if test.bits != 0 { then.bits } else { otherwise.bits };
        Ok(Integer { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    fn binary(&mut self, weakest: u8, is_live: bool) -> Outcome<Integer> {
        let mut left = self.nested(|this| this.operand(is_live))?;
        while let Some(precedence) = self.tokens[0].kind.precedence().filter(|&precedence| precedence >= weakest) {
            let operator = self.take();
            let is_decided = operator.kind == if left.bits == 0 { TokenKind::AmpAmp } else { TokenKind::PipePipe };
            let right = self.binary(precedence + 1, is_live && !is_decided)?;
            left = match apply(operator.kind, left, right) {
                None if is_live => return Err((operator.span, "the condition divides by zero".into())),
                result => result.unwrap_or(left),
            };
        }
        Ok(left)
    }

    fn operand(&mut self, is_live: bool) -> Outcome<Integer> {
        let token = self.take();
        let text = &self.names[token.symbol];
        match token.kind {
            TokenKind::Word => Ok(signed(token.symbol == word::TRUE)),
            TokenKind::Character => Ok(signed(literal::character(text) as i64)),
            TokenKind::Number => match literal::number(text).map_err(|bad| (token.span, bad.describe(text)))? {
                Number::Integer { value, unsigned, .. } => {
                    Ok(Integer { bits: value as i64, is_unsigned: unsigned || value > i64::MAX as u64 })
                }
                Number::Float { .. } => self.unexpected(token),
            },
            TokenKind::OpenParen => {
                let value = self.conditional(is_live)?;
                self.expect(TokenKind::CloseParen).map(|()| value)
            }
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let value = self.nested(|this| this.operand(is_live))?;
                Ok(match token.kind {
                    TokenKind::Minus => Integer { bits: value.bits.wrapping_neg(), ..value },
                    TokenKind::Tilde => Integer { bits: !value.bits, ..value },
                    TokenKind::Bang => signed(value.bits == 0),
                    _ => value,
                })
            }
            _ => self.unexpected(token),
        }
    }
}

fn apply(operator: TokenKind, left: Integer, right: Integer) -> Option<Integer> {
    use TokenKind::*;
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !matches!(operator, ShiftLeft | ShiftRight));
    let widen = |bits: i64| if is_unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) = (widen(left.bits), widen(right.bits));
    let number = |value: i128| Integer { bits: value as i64, is_unsigned };
    Some(match operator {
        Plus => number(a + b),
        Minus => number(a - b),
        Star => number(a.wrapping_mul(b)),
        Slash => number(a.checked_div(b)?),
        Percent => number(a.checked_rem(b)?),
        Amp => number(a & b),
        Pipe => number(a | b),
        Caret => number(a ^ b),
        ShiftLeft => number(a << b.clamp(0, 64)),
        ShiftRight => number(a >> b.clamp(0, 64)),
        Less => signed(a < b),
        Greater => signed(a > b),
        LessEqual => signed(a <= b),
        GreaterEqual => signed(a >= b),
        EqualEqual => signed(a == b),
        BangEqual => signed(a != b),
        AmpAmp => signed(a != 0 && b != 0),
        _ => signed(a != 0 || b != 0),
    })
}
