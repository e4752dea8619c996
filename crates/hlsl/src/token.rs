//! Tokens, which the preprocessor makes and the parser reads.

use spirefly_diagnostics::Span;

use crate::symbol::{Interner, Symbol, word};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// In a macro's body, which parameter a `Parameter` token stands for.
    pub parameter: u16,
    /// The spelling of anything but a punctuator.
    pub symbol: Symbol,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 12);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        const AFTER_SPACE = 1;
        const STARTS_LINE = 2;
        /// A macro's name met inside its own expansion, which never expands again.
        const PAINTED = 4;
        /// The first half of `>>`, which the parser gets in two, as it may close two template argument lists.
        const HALF_SHIFT = 8;
    }
}

macro_rules! token_kinds {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind { End, Word, Number, String, Character, Stray, Parameter, $($name),* }

        impl TokenKind {
            pub const COUNT: usize = TokenKind::Parameter as usize + 1 + [$($text),*].len();

            /// The spelling of a punctuator.
            pub fn punctuation(self) -> Option<&'static str> {
                match self {
                    $(TokenKind::$name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Dot "." Ellipsis "..." Comma "," Semicolon ";" Colon ":" ColonColon "::" Question "?" Arrow "->"
    Hash "#" HashHash "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" AmpAmp "&&" PipePipe "||" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
}

impl TokenKind {
    /// How tightly a binary operator binds, from 1 for `||`.
    pub fn precedence(self) -> Option<u8> {
        use TokenKind::*;
        Some(match self {
            PipePipe => 1,
            AmpAmp => 2,
            Pipe => 3,
            Caret => 4,
            Amp => 5,
            EqualEqual | BangEqual => 6,
            Less | Greater | LessEqual | GreaterEqual => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            _ => return None,
        })
    }

    /// The operator that a compound assignment applies.
    pub fn without_assignment(self) -> Option<TokenKind> {
        use TokenKind::*;
        Some(match self {
            PlusEqual => Plus,
            MinusEqual => Minus,
            StarEqual => Star,
            SlashEqual => Slash,
            PercentEqual => Percent,
            AmpEqual => Amp,
            PipeEqual => Pipe,
            CaretEqual => Caret,
            ShiftLeftEqual => ShiftLeft,
            ShiftRightEqual => ShiftRight,
            _ => return None,
        })
    }
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Token {
        Token { kind, flags: TokenFlags::empty(), parameter: 0, symbol, span }
    }

    /// The word, or the empty symbol for any other token.
    pub fn word(self) -> Symbol {
        if self.kind == TokenKind::Word { self.symbol } else { word::EMPTY }
    }

    pub fn spelling(self, names: &Interner) -> &str {
        self.kind.punctuation().unwrap_or_else(|| &names[self.symbol])
    }

    pub fn follows_space(self) -> bool {
        self.flags.intersects(TokenFlags::AFTER_SPACE | TokenFlags::STARTS_LINE)
    }
}
