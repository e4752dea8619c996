//! `#pragma` and `_Pragma`. Those that mean nothing for SPIR-V are ignored, as DXC ignores them.

use spirefly_diagnostics::{Span, WarningLevel};

use super::Preprocessor;
use super::lexer::Lexer;
use crate::symbol::Symbol;
use crate::token::{Token, TokenKind};
use crate::{literal, warnings};

/// A pragma that later phases obey.
#[derive(Clone, Copy, Debug)]
pub enum Pragma {
    PackMatrix { row_major: bool },
    PushWarnings,
    PopWarnings,
    SetWarning { name: Symbol, level: WarningLevel },
}

pub(super) const WARNING_VERBS: [(&str, WarningLevel); 3] =
    [("ignored", WarningLevel::Ignore), ("warning", WarningLevel::WarnOnly), ("error", WarningLevel::Error)];

fn until_end(next: impl FnMut() -> Token) -> Vec<Token> {
    std::iter::repeat_with(next).take_while(|token| token.kind != TokenKind::End).collect()
}

impl Preprocessor<'_> {
    pub(super) fn pragma_directive(&mut self, span: Span) {
        let tokens = until_end(|| self.next_in_line());
        self.pragma(span, &tokens);
    }

    pub(super) fn pragma_operator(&mut self, span: Span, operand: &[Token]) {
        let [Token { kind: TokenKind::String, symbol, .. }] = *operand else {
            return self.error(span, "`_Pragma` takes one string");
        };
        let mut lexer = Lexer::new(literal::unquote(&self.names[symbol]).into(), Span::NONE);
        let tokens = until_end(|| lexer.next(self.names));
        self.pragma(span, &tokens);
    }

    fn pragma(&mut self, span: Span, tokens: &[Token]) {
        let words: Vec<&str> = tokens.iter().map(|token| token.spelling(self.names)).collect();
        let pragma = match words[..] {
            ["once", ..] => return self.mark_once(),
            ["pack_matrix", "(", order @ ("row_major" | "column_major"), ")", ..] => {
                Pragma::PackMatrix { row_major: order == "row_major" }
            }
            ["dxc" | "clang" | "GCC", "diagnostic", "push"] => Pragma::PushWarnings,
            ["dxc" | "clang" | "GCC", "diagnostic", "pop"] => Pragma::PopWarnings,
            ["dxc" | "clang" | "GCC", "diagnostic", verb, flag] => {
                let Some(&(_, level)) = WARNING_VERBS.iter().find(|row| row.0 == verb) else { return };
                let name = flag.trim_matches('"').trim_start_matches("-W").to_owned();
                Pragma::SetWarning { name: self.names.intern(&name), level }
            }
            [verb @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let (is_push, name) = (verb == "push_macro", name.trim_matches('"').to_owned());
                let name = self.names.intern(&name);
                return self.push_or_pop_macro(name, is_push);
            }
            ["message", ref rest @ ..] => {
                let strings = rest.iter().filter(|word| word.len() > 1 && word.starts_with('"'));
                // A message is never an error, even under `-WX`.
                let warning =
                    spirefly_diagnostics::Warning { default: WarningLevel::WarnOnly, ..warnings::PRAGMA_MESSAGES };
                return self.diagnostics.warn(warning, span, || strings.map(|text| literal::unquote(text)).collect());
            }
            _ => return,
        };
        pragma.set_warnings(self.names, self.diagnostics);
        self.out.pragmas.push((self.out.tokens.len(), pragma));
    }

    fn push_or_pop_macro(&mut self, name: Symbol, is_push: bool) {
        if is_push {
            self.pushed_definitions.push((name, self.definitions.get(name)));
        } else if let Some(index) = self.pushed_definitions.iter().rposition(|entry| entry.0 == name) {
            let (_, definition) = self.pushed_definitions.remove(index);
            self.definitions.set(name, definition);
        }
    }
}

impl Pragma {
    /// Each phase that warns does this as it passes the pragma.
    pub fn set_warnings(self, names: &crate::symbol::Interner, diagnostics: &mut spirefly_diagnostics::Diagnostics) {
        match self {
            Pragma::PushWarnings => diagnostics.push_levels(),
            Pragma::PopWarnings => diagnostics.pop_levels(),
            Pragma::SetWarning { name, level } => diagnostics.set_level(&names[name], level),
            Pragma::PackMatrix { .. } => {}
        }
    }
}
