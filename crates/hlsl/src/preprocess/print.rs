//! Preprocessed tokens back to text, for `-P`.

use std::fmt::Write;

use spirefly_diagnostics::SourceMap;

use super::lexer::scan;
use super::pragma::WARNING_VERBS;
use super::{Pragma, Preprocessed};
use crate::literal;
use crate::symbol::Interner;
use crate::token::{TokenFlags, TokenKind};

/// Text that compiles to the same module, with `#line` directives so that messages name the same lines.
pub fn print(preprocessed: &Preprocessed, sources: &SourceMap, names: &Interner) -> String {
    const MOST_BLANK_LINES: u32 = 8;
    let mut text = String::new();
    let mut pragmas = preprocessed.pragmas.iter().peekable();
    let (mut place, mut previous_start, mut completes_shift) = (None, 0, false);
    for (index, token) in preprocessed.tokens.iter().enumerate() {
        while let Some((_, pragma)) = pragmas.next_if(|entry| entry.0 <= index) {
            _ = write!(text, "\n#pragma {}", pragma_text(*pragma, names));
            place = None;
        }
        if token.kind == TokenKind::End {
            break;
        }
        let spelling = token.spelling(names);
        let (file, line) = sources.presumed(token.span).unwrap_or_default();
        match place.filter(|&(old_file, _)| old_file == file).map(|(_, old_line)| line.wrapping_sub(old_line)) {
            Some(0) => {
                let previous = &text[previous_start..];
                let merges = !completes_shift && scan(&[previous, spelling].concat()).1 != previous.len();
                let opens_comment = previous == "/" && spelling.starts_with(['/', '*']);
                text.extend((token.follows_space() || merges || opens_comment).then_some(' '));
            }
            Some(gap @ 1..=MOST_BLANK_LINES) => text.extend((0..gap).map(|_| '\n')),
            _ => _ = write!(text, "\n#line {line} {}\n", literal::quote(file)),
        }
        (place, previous_start) = (Some((file, line)), text.len());
        completes_shift = token.flags.contains(TokenFlags::HALF_SHIFT);
        text.push_str(spelling);
    }
    format!("{}\n", text.trim_start())
}

fn pragma_text(pragma: Pragma, names: &Interner) -> String {
    match pragma {
        Pragma::PackMatrix { row_major: true } => "pack_matrix(row_major)".into(),
        Pragma::PackMatrix { row_major: false } => "pack_matrix(column_major)".into(),
        Pragma::PushWarnings => "dxc diagnostic push".into(),
        Pragma::PopWarnings => "dxc diagnostic pop".into(),
        Pragma::SetWarning { name, level } => {
            let verb = WARNING_VERBS.iter().find(|row| row.1 == level).map_or("warning", |row| row.0);
            format!("dxc diagnostic {verb} \"-W{}\"", &names[name])
        }
    }
}
