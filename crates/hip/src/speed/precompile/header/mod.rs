//! What a header may declare, found from its tokens without preprocessing it. Dead branches count too.

mod attributes;
mod templates;
mod variables;

use rustc_hash::FxHashSet;

pub use self::attributes::lost_attribute;
pub use self::variables::{DeviceVariables, device_variables};

type Token<'a> = &'a [u8];
type Words<'a> = FxHashSet<Token<'a>>;

pub struct Header<'a> {
    /// All that is outside directives.
    code: Vec<Token<'a>>,
    /// Each `#define`, from its name on.
    macros: Vec<Vec<Token<'a>>>,
}

impl<'a> Header<'a> {
    pub fn new(mut text: &'a [u8]) -> Self {
        let (mut header, mut directive) = (Header { code: Vec::new(), macros: Vec::new() }, None::<Vec<Token>>);
        while !text.is_empty() {
            let (token, rest) = text.split_at(token_length(text));
            text = rest;
            match (token, &mut directive) {
                ([b' ' | b'\t' | b'\r' | b'\\', ..] | [b'/', b'/' | b'*', ..], _) | (b"\n", None) => {}
                (b"#", None) => directive = Some(Vec::new()),
                (_, None) => header.code.push(token),
                (b"\n", Some(_)) => header.add_directive(directive.take()),
                (_, Some(tokens)) => tokens.push(token),
            }
        }
        header.add_directive(directive);
        header
    }

    fn add_directive(&mut self, tokens: Option<Vec<Token<'a>>>) {
        if let Some([b"define", definition @ ..]) = tokens.as_deref() {
            self.macros.extend((!definition.is_empty()).then(|| definition.to_vec()));
        }
    }
}

/// Adds the name of each macro whose body passes `test`, until that adds no more.
fn add_macros<'a>(headers: &[Header<'a>], words: &mut Words<'a>, test: impl Fn(&[Token], &Words) -> bool) {
    loop {
        let others = headers.iter().flat_map(|header| &header.macros).filter(|it| !words.contains(it[0]));
        let more: Vec<Token> = others.filter(|it| test(&it[1..], words)).map(|it| it[0]).collect();
        if more.is_empty() {
            return;
        }
        words.extend(more);
    }
}

fn is_end(token: Token) -> bool {
    matches!(token, b";" | b"{" | b"}")
}

/// The list of attributes that `tokens` start with, with its brackets.
fn attribute_list<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let ([b"__attribute__" | b"__declspec", group @ ..] | group @ [b"[", b"[", ..]) = tokens else { return None };
    Some(&group[..group.len() - after_group(group).len()])
}

/// What follows the brackets that `tokens` start with.
fn after_group<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(matches!(*token, b"(" | b"[")) - i32::from(matches!(*token, b")" | b"]"));
        depth <= 0
    };
    tokens.iter().position(closes).map_or(&[], |end| &tokens[end + 1..])
}

/// Comments and joined lines count as tokens, and each sign is one by itself.
fn token_length(text: &[u8]) -> usize {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match text {
        [b'/', b'/', ..] => memchr::memchr(b'\n', text).unwrap_or(text.len()),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4),
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        [quote @ (b'"' | b'\''), rest @ ..] => {
            let mut is_escaped = false;
            let is_last = |byte: &u8| {
                let was_escaped = is_escaped;
                is_escaped = *byte == b'\\' && !was_escaped;
                !was_escaped && (byte == quote || *byte == b'\n')
            };
            rest.iter().position(is_last).map_or(text.len(), |end| 1 + end + usize::from(rest[end] == *quote))
        }
        [b'0'..=b'9', ..] => text.iter().take_while(|byte| is_in_word(byte) || **byte == b'\'').count(),
        _ => text.iter().take_while(|byte| is_in_word(byte)).count().max(1),
    }
}
