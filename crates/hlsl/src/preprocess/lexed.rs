//! A file lexed once, for many compiles to replay.
//!
//! What the lexer does next depends only on where it is and whether it is in a directive. Each step records both, so a
//! compile that goes its own way, as at a header's name, finds no step and lexes that token itself.

use std::sync::Arc;

use spirefly_diagnostics::Span;

use super::lexer::Lexer;
use crate::symbol::{Interner, Symbol, word};
use crate::token::{Token, TokenFlags, TokenKind};

/// The tokens of one file, for [`Files::lexed`](super::Files::lexed).
pub struct Lexed {
    steps: Vec<Step>,
    words: Interner,
    /// From the end of each directive's line to just past the next directive's `#`.
    skips: Vec<(u32, u32)>,
}

/// A position, and whether it is outside a directive. These only grow from one step to the next.
type State = (u32, bool);

#[derive(Clone, Copy)]
pub(super) struct Step {
    from: State,
    pub start: u32,
    pub end: u32,
    pub kind: TokenKind,
    pub flags: TokenFlags,
    pub symbol: Symbol,
}

impl Lexed {
    pub fn new(text: Arc<str>) -> Lexed {
        let mut lexed = Lexed { steps: Vec::new(), words: Interner::default(), skips: Vec::new() };
        let mut lexer = Lexer::new(text, Span::NONE);
        loop {
            let from = lexer.state();
            let Token { kind, flags, symbol, span, .. } = lexer.next(&mut lexed.words);
            let (start, (end, _)) = (span.bytes_after(Span::NONE), lexer.state());
            // The end is left to each compile, which must see for itself a comment that is still open there.
            if kind == TokenKind::End && lexer.is_at_end() {
                return lexed;
            }
            lexed.steps.push(Step { from, start, end, kind, flags, symbol });
            if kind == TokenKind::End {
                let mut ahead = lexer.ahead();
                lexed.skips.extend(ahead.skip_to_directive().then(|| (end, ahead.state().0)));
            }
            lexer.in_directive = match kind {
                TokenKind::End => false,
                _ => lexer.in_directive || (kind == TokenKind::Hash && flags.contains(TokenFlags::STARTS_LINE)),
            };
        }
    }
}

/// One compile's way through a [`Lexed`].
pub(super) struct Replay {
    lexed: Arc<Lexed>,
    cursor: usize,
    /// This compile's symbol for each of the file's, once it has been met.
    symbols: Vec<Symbol>,
}

impl Replay {
    pub fn new(lexed: Arc<Lexed>) -> Replay {
        Replay { symbols: vec![word::EMPTY; lexed.words.len()], lexed, cursor: 0 }
    }

    /// The step from `state`, with its symbol among `names`.
    #[inline]
    pub fn step(&mut self, state: State, names: &mut Interner) -> Option<Step> {
        let steps = &self.lexed.steps;
        if steps.get(self.cursor)?.from < state {
            self.cursor += steps[self.cursor..].partition_point(|step| step.from < state);
        }
        let step = steps.get(self.cursor).filter(|step| step.from == state)?;
        self.cursor += 1;
        let symbol = &mut self.symbols[step.symbol.index()];
        if *symbol == word::EMPTY && step.symbol != word::EMPTY {
            *symbol = names.intern(&self.lexed.words[step.symbol]);
        }
        Some(Step { symbol: *symbol, ..*step })
    }

    /// Where the next directive's name starts, if `line_end` is the end of a directive.
    pub fn skip(&self, line_end: u32) -> Option<u32> {
        let skips = &self.lexed.skips;
        Some(skips[skips.binary_search_by_key(&line_end, |skip| skip.0).ok()?].1)
    }
}
