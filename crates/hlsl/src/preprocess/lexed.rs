//! A file lexed once, for many compiles to replay.
//!
//! What the lexer does next depends only on where it is and whether it is in a directive. Each step records both, so a
//! compile that goes its own way, as at a header's name, finds no step and lexes that token itself.

use std::sync::Arc;

use spirefly_diagnostics::Span;

use super::lexer::Lexer;
use crate::symbol::{Interner, Symbol};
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

/// It ends where the next step is from.
#[derive(Clone, Copy)]
pub(super) struct Step {
    from: u32,
    is_outside_directive: bool,
    pub start: u32,
    pub kind: TokenKind,
    pub flags: TokenFlags,
    pub symbol: Symbol,
}

impl Step {
    fn state(&self) -> State {
        (self.from, self.is_outside_directive)
    }
}

impl Lexed {
    pub fn new(text: Arc<str>) -> Lexed {
        let mut lexed = Lexed { steps: Vec::new(), words: Interner::default(), skips: Vec::new() };
        let mut lexer = Lexer::new(text, Span::NONE);
        loop {
            let (from, is_outside_directive) = lexer.state();
            let Token { kind, flags, symbol, span, .. } = lexer.next(&mut lexed.words);
            let (start, (end, _)) = (span.bytes_after(Span::NONE), lexer.state());
            lexed.steps.push(Step { from, is_outside_directive, start, kind, flags, symbol });
            // The last step is never replayed: each compile must see for itself a comment that is still open there.
            if kind == TokenKind::End && lexer.is_at_end() {
                return lexed;
            }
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
    symbols: Vec<Option<Symbol>>,
}

impl Replay {
    pub fn new(lexed: Arc<Lexed>) -> Replay {
        Replay { symbols: vec![None; lexed.words.len()], lexed, cursor: 0 }
    }

    /// The step from `state`, with its symbol among `names`, and where it ends.
    #[inline(always)]
    pub fn step(&mut self, state: State, names: &mut Interner) -> Option<(Step, u32)> {
        if self.lexed.steps.get(self.cursor)?.state() != state {
            self.seek(state)?;
        }
        let &[step, next] = self.lexed.steps.get(self.cursor..)?.first_chunk()?;
        self.cursor += 1;
        let symbol = self.symbols[step.symbol.index()].unwrap_or_else(|| self.adopt(step.symbol, names));
        Some((Step { symbol, ..step }, next.from))
    }

    #[cold]
    fn seek(&mut self, state: State) -> Option<()> {
        // Most jumps are short, and a search of the whole file would miss the processor's cache at each probe.
        let (ahead, mut reach) = (&self.lexed.steps[self.cursor..], 1);
        while ahead.get(reach).is_some_and(|step| step.state() < state) {
            reach *= 2;
        }
        self.cursor +=
            reach / 2 + ahead[reach / 2..reach.min(ahead.len())].partition_point(|step| step.state() < state);
        (self.lexed.steps.get(self.cursor)?.state() == state).then_some(())
    }

    #[cold]
    fn adopt(&mut self, symbol: Symbol, names: &mut Interner) -> Symbol {
        *self.symbols[symbol.index()].insert(names.intern(&self.lexed.words[symbol]))
    }

    /// Where the next directive's name starts, if `line_end` is the end of a directive.
    pub fn skip(&self, line_end: u32) -> Option<u32> {
        let skips = &self.lexed.skips;
        Some(skips[skips.binary_search_by_key(&line_end, |skip| skip.0).ok()?].1)
    }
}
