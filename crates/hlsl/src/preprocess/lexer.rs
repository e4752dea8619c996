//! Text to tokens, one at a time, so that dead `#if` text is never lexed.

use std::sync::Arc;

use memchr::{memchr, memmem};
use spirefly_diagnostics::Span;

use super::lexed::Replay;
use crate::symbol::{Interner, word};
use crate::token::{Token, TokenFlags, TokenKind};

pub struct Lexer {
    text: Arc<str>,
    start: Span,
    at: usize,
    flags: TokenFlags,
    /// While set, the end of the line is the end of the text.
    pub in_directive: bool,
    pub unclosed_comment: Option<Span>,
    pub(super) replay: Option<Replay>,
}

const fn byte_set(ranges: &[(u8, u8)]) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < ranges.len() {
        let mut byte = ranges[index].0 as usize;
        while byte <= ranges[index].1 as usize {
            set[byte] = true;
            byte += 1;
        }
        index += 1;
    }
    set
}

const IN_WORD: [bool; 256] = byte_set(&[(b'a', b'z'), (b'A', b'Z'), (b'0', b'9'), (b'_', b'_'), (b'$', b'$')]);
/// The token that a byte starts, where that is a word or the byte alone; otherwise `Stray`.
const PLAIN_STARTS: [TokenKind; 256] = {
    use TokenKind::*;
    let (mut kinds, mut byte) = ([Stray; 256], 0);
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => Word,
            b'(' => OpenParen,
            b')' => CloseParen,
            b'[' => OpenBracket,
            b']' => CloseBracket,
            b'{' => OpenBrace,
            b'}' => CloseBrace,
            b',' => Comma,
            b';' => Semicolon,
            b'?' => Question,
            b'~' => Tilde,
            _ => Stray,
        };
        byte += 1;
    }
    kinds
};
/// The bytes that can change where a line ends.
const SHAPES_LINE: [bool; 256] = byte_set(&[(b'\n', b'\n'), (b'/', b'/'), (b'\\', b'\\'), (b'"', b'"')]);

impl Lexer {
    pub fn new(text: Arc<str>, start: Span) -> Lexer {
        Lexer {
            text,
            start,
            at: 0,
            flags: TokenFlags::STARTS_LINE,
            in_directive: false,
            unclosed_comment: None,
            replay: None,
        }
    }

    /// Where the lexer is, and whether that is outside a directive.
    pub(super) fn state(&self) -> (u32, bool) {
        (self.at as u32, !self.in_directive)
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// A lexer that can go on from here without moving this one.
    pub(super) fn ahead(&self) -> Lexer {
        Lexer { at: self.at, in_directive: self.in_directive, ..Lexer::new(self.text.clone(), self.start) }
    }

    /// Most tokens are a plain word or a single sign, after spaces and newlines alone.
    #[inline(always)]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        let state = self.state();
        if let Some((step, end)) = self.replay.as_mut().and_then(|replay| replay.step(state, names)) {
            self.at = end as usize;
            let flags = std::mem::replace(&mut self.flags, TokenFlags::empty()) | step.flags;
            return Token { flags, ..Token::new(step.kind, step.symbol, self.start.advanced(step.start as usize)) };
        }
        let (bytes, mut at, mut flags) = (self.text.as_bytes(), self.at, self.flags);
        while let Some(&byte) = bytes.get(at) {
            let (kind, end) = match byte {
                b' ' | b'\t' | b'\r' => {
                    (at, flags) = (at + 1, flags | TokenFlags::AFTER_SPACE);
                    continue;
                }
                b'\n' if !self.in_directive => {
                    (at, flags) = (at + 1, flags | TokenFlags::AFTER_SPACE | TokenFlags::STARTS_LINE);
                    continue;
                }
                _ => match PLAIN_STARTS[byte as usize] {
                    TokenKind::Word => {
                        (TokenKind::Word, at + bytes[at..].iter().take_while(|&&byte| IN_WORD[byte as usize]).count())
                    }
                    kind => (kind, at + 1),
                },
            };
            let symbol = match kind {
                TokenKind::Stray => break,
                TokenKind::Word if bytes.get(end).is_some_and(|&next| next == b'\\' || !next.is_ascii()) => break,
                TokenKind::Word => names.intern(&self.text[at..end]),
                _ => word::EMPTY,
            };
            (self.at, self.flags) = (end, TokenFlags::empty());
            return Token { flags, ..Token::new(kind, symbol, self.start.advanced(at)) };
        }
        (self.at, self.flags) = (at, flags);
        // Field by field, so that the paths above keep their token in registers.
        let Token { kind, flags, symbol, span, .. } = self.next_of_any_kind(names);
        Token { flags, ..Token::new(kind, symbol, span) }
    }

    fn next_of_any_kind(&mut self, names: &mut Interner) -> Token {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let (kind, length) = scan(rest);
        let mut token = Token::new(kind, word::EMPTY, self.start.advanced(self.at));
        token.flags = std::mem::replace(&mut self.flags, TokenFlags::empty());
        if rest.as_bytes().get(length) == Some(&b'\\') || kind == TokenKind::Stray {
            return self.rescan_without_splices(token, names);
        }
        if kind.punctuation().is_none() {
            token.symbol = names.intern(&rest[..length]);
        }
        self.at += length;
        token
    }

    /// A backslash may join two lines in the middle of a token.
    #[cold]
    fn rescan_without_splices(&mut self, token: Token, names: &mut Interner) -> Token {
        const LONGEST_SPLICED_TOKEN: usize = 4096;
        let (mut joined, mut ends, mut at) = (String::new(), vec![self.at], self.at);
        let is_quoted = self.text[at..].starts_with(['"', '\'']);
        while let Some(letter) = self.text[at..].chars().next().filter(|_| joined.len() < LONGEST_SPLICED_TOKEN) {
            if let Some(length) = splice_length(&self.text.as_bytes()[at..]) {
                at += length;
                continue;
            }
            if letter == '\n' || (letter == ' ' && !is_quoted) {
                break;
            }
            at += letter.len_utf8();
            joined.push(letter);
            ends.resize(joined.len() + 1, at);
        }
        let (kind, length) = scan(&joined);
        self.at = ends[length];
        Token { kind, symbol: names.intern(&joined[..length]), ..token }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            match rest {
                [b' ' | b'\t' | b'\r' | 0 | 0x0b | 0x0c | 0x1a, ..] => {
                    self.at += 1 + rest[1..].iter().take_while(|&&byte| byte == b' ').count();
                }
                [b'\n', ..] if !self.in_directive => {
                    self.at += 1;
                    self.flags |= TokenFlags::STARTS_LINE;
                }
                [b'/', b'/' | b'*', ..] => self.skip_comment(),
                [b'\\', ..] => {
                    let Some(length) = splice_length(rest) else { return };
                    self.at += length;
                    continue;
                }
                // Editors leave no-break spaces, and joined files leave byte-order marks.
                [0x80..=0xff, ..] => match self.text[self.at..].chars().next() {
                    Some(letter) if letter.is_whitespace() || letter == '\u{feff}' => self.at += letter.len_utf8(),
                    _ => return,
                },
                _ => return,
            }
            self.flags |= TokenFlags::AFTER_SPACE;
        }
    }

    fn skip_comment(&mut self) {
        let bytes = self.text.as_bytes();
        if bytes[self.at + 1] == b'*' {
            let end = memmem::find(&bytes[self.at + 2..], b"*/");
            if end.is_none() {
                self.unclosed_comment = Some(self.start.advanced(self.at));
            }
            self.at = end.map_or(bytes.len(), |end| self.at + end + 4);
            return;
        }
        loop {
            let end = memchr(b'\n', &bytes[self.at..]).map_or(bytes.len(), |end| self.at + end);
            let line = &bytes[self.at..end];
            // In Shift-JIS, which comes here as stray bytes, a letter's second byte may be a backslash.
            let is_half_a_letter = |before: &[u8]| {
                before.last().is_some_and(|byte| !byte.is_ascii())
                    && memmem::find(before, "\u{fffd}".as_bytes()).is_some()
            };
            let continues = end < bytes.len()
                && line.trim_ascii_end().strip_suffix(b"\\").is_some_and(|before| !is_half_a_letter(before));
            self.at = end + usize::from(continues);
            if !continues {
                return;
            }
        }
    }

    /// Moves to the end of the line, past any comment or backslash that extends it, and returns what was passed.
    pub fn skip_line(&mut self) -> &str {
        let from = self.at;
        loop {
            let bytes = self.text.as_bytes();
            self.at += bytes[self.at..].iter().take_while(|&&byte| !SHAPES_LINE[byte as usize]).count();
            match &bytes[self.at..] {
                [] | [b'\n', ..] => return &self.text[from..self.at],
                [b'/', b'/' | b'*', ..] => self.skip_comment(),
                rest @ [b'"', ..] => self.at += quoted_length(rest).unwrap_or(1),
                rest => self.at += splice_length(rest).unwrap_or(1),
            }
        }
    }

    /// Moves past the `#` of the next directive, if there is one.
    pub fn skip_to_directive(&mut self) -> bool {
        self.skip_line();
        if let Some(at) = self.replay.as_ref().and_then(|replay| replay.skip(self.at as u32)) {
            (self.at, self.in_directive) = (at as usize, true);
            return true;
        }
        loop {
            self.skip_line();
            self.in_directive = false;
            self.skip_blanks();
            match self.text.as_bytes().get(self.at) {
                None => return false,
                Some(b'#') => break,
                Some(_) => {}
            }
        }
        self.at += 1;
        self.in_directive = true;
        true
    }

    /// Reads `"name"` or `<name>`, in which backslashes and slashes mean only themselves.
    pub fn header_name(&mut self) -> Option<(Span, String)> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let closer = match rest.as_bytes().first()? {
            b'"' => '"',
            b'<' => '>',
            _ => return None,
        };
        let length = rest[1..].find([closer, '\n']).filter(|&end| rest[1 + end..].starts_with(closer))? + 2;
        let found = (self.start.advanced(self.at), rest[..length].to_owned());
        self.at += length;
        Some(found)
    }
}

fn splice_length(bytes: &[u8]) -> Option<usize> {
    let blanks = bytes.strip_prefix(b"\\")?.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    (bytes.get(blanks + 1) == Some(&b'\n')).then_some(blanks + 2)
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\n' => return None,
            b'\\' if splice_length(&bytes[at..]).is_some() => return None,
            b'\\' => at += 2,
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn word_length(text: &str) -> usize {
    let ascii = text.bytes().take_while(|&byte| IN_WORD[byte as usize]).count();
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return ascii;
    }
    text.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$')).unwrap_or(text.len())
}

fn number_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match &bytes[at..] {
            // `1.xxx` and `0.5.rr` are swizzles.
            [b'.', b'x' | b'r', ..] => return at,
            [b'.', b'#', b'I', b'N', b'F', ..] => 5,
            [b'e' | b'E', b'+' | b'-', ..] if !matches!(bytes[1], b'x' | b'X') => 2,
            [b'p' | b'P', b'+' | b'-', ..] => 2,
            [byte, ..] if *byte == b'.' || IN_WORD[*byte as usize] => 1,
            _ => return at,
        };
    }
}

/// The kind and length of the token that `text` starts with.
#[inline]
pub fn scan(text: &str) -> (TokenKind, usize) {
    use TokenKind::*;
    let bytes = text.as_bytes();
    let or_assignment = |plain, assignment, length| match bytes.get(length) {
        Some(b'=') => (assignment, length + 1),
        _ => (plain, length),
    };
    match bytes {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (Word, word_length(text)),
        [] | [b'\n', ..] => (End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, number_length(bytes)),
        [b'"', ..] => quoted_length(bytes).map_or((Stray, 1), |length| (String, length)),
        [b'\'', ..] => quoted_length(bytes).map_or((Stray, 1), |length| (Character, length)),
        [byte, ..] if PLAIN_STARTS[*byte as usize] != Stray => (PLAIN_STARTS[*byte as usize], 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b':', ..] => (ColonColon, 2),
        [b':', ..] => (Colon, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', ..] => or_assignment(Plus, PlusEqual, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => or_assignment(Minus, MinusEqual, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', ..] => or_assignment(Amp, AmpEqual, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', ..] => or_assignment(Pipe, PipeEqual, 1),
        [b'<', b'<', ..] => or_assignment(ShiftLeft, ShiftLeftEqual, 2),
        [b'<', ..] => or_assignment(Less, LessEqual, 1),
        [b'>', b'>', ..] => or_assignment(ShiftRight, ShiftRightEqual, 2),
        [b'>', ..] => or_assignment(Greater, GreaterEqual, 1),
        [b'*', ..] => or_assignment(Star, StarEqual, 1),
        [b'/', ..] => or_assignment(Slash, SlashEqual, 1),
        [b'%', ..] => or_assignment(Percent, PercentEqual, 1),
        [b'^', ..] => or_assignment(Caret, CaretEqual, 1),
        [b'!', ..] => or_assignment(Bang, BangEqual, 1),
        [b'=', ..] => or_assignment(Equal, EqualEqual, 1),
        _ => match word_length(text) {
            0 => (Stray, text.ceil_char_boundary(1)),
            length => (Word, length),
        },
    }
}
