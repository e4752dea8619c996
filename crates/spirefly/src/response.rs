//! Response files: `@FILE` stands for the arguments in FILE, quoted by LLVM's rules.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Debug, thiserror::Error)]
pub enum ResponseError {
    #[error("cannot read the response file '{0}': {1}")]
    Unreadable(String, io::Error),
    #[error("the response file '{0}' includes itself")]
    Recursive(String),
    #[error("the response files come to more than {MOST_BYTES} bytes or {MOST_FILES} files, at '{0}'")]
    TooLarge(String),
}

/// A file counts each time it is named, as a few that name each other twice would otherwise fill the memory.
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 16 << 20;

type Splitter = fn(&str) -> Vec<String>;

pub fn expand(args: Vec<String>) -> Result<Vec<String>, ResponseError> {
    if !args.iter().any(|arg| arg.starts_with('@')) {
        return Ok(args);
    }
    let quoting = args.iter().rev().find_map(|arg| arg.strip_prefix("--rsp-quoting="));
    let split = if quoting.map_or(cfg!(windows), |quoting| quoting == "windows") { split_windows } else { split_gnu };
    let mut expansion = Expansion { words: Vec::new(), split, open: Vec::new(), files: 0, bytes: 0 };
    expansion.add(args).map(|()| expansion.words)
}

struct Expansion {
    words: Vec<String>,
    split: Splitter,
    open: Vec<PathBuf>,
    files: usize,
    bytes: u64,
}

impl Expansion {
    fn add(&mut self, args: Vec<String>) -> Result<(), ResponseError> {
        for arg in args {
            // As in GCC, a word that names no file stays a word: linkers take `@loader_path`.
            let Some(name) = arg.strip_prefix('@').filter(|name| Path::new(name).exists()) else {
                self.words.push(arg);
                continue;
            };
            // A pipe, as from `@<(command)`, has no real path.
            let path = fs::canonicalize(name).unwrap_or_else(|_| name.into());
            if self.open.contains(&path) {
                return Err(ResponseError::Recursive(name.to_owned()));
            }
            let mut bytes = Vec::new();
            let read = fs::File::open(name).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
            self.bytes += read.map_err(|error| ResponseError::Unreadable(name.to_owned(), error))? as u64;
            self.files += 1;
            if self.bytes > MOST_BYTES || self.files > MOST_FILES {
                return Err(ResponseError::TooLarge(name.to_owned()));
            }
            self.open.push(path);
            self.add((self.split)(&encoding_rs::UTF_8.decode(&bytes).0))?;
            self.open.pop();
        }
        Ok(())
    }
}

/// Either kind of quote groups, and a backslash escapes any character, inside quotes too.
pub fn split_gnu(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => word.get_or_insert_default().push(chars.next().unwrap_or('\\')),
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Backslashes are literal unless a double quote follows them; `""` inside quotes is one quote.
fn split_windows(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if !quoted && c.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match c {
            '\\' => {
                let run = 1 + std::iter::from_fn(|| chars.next_if_eq(&'\\')).count();
                let before_quote = chars.peek() == Some(&'"');
                word.extend(std::iter::repeat_n('\\', if before_quote { run / 2 } else { run }));
                if before_quote && run % 2 == 1 {
                    word.extend(chars.next());
                }
            }
            '"' if quoted && chars.next_if_eq(&'"').is_some() => word.push('"'),
            '"' => quoted = !quoted,
            _ => word.push(c),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gnu_quoting() {
        assert_eq!(split_gnu("a\\ b 'c \"d' -DX=\"1 2\"\r\n'' #e"), ["a b", "c \"d", "-DX=1 2", "", "#e"]);
    }

    #[test]
    fn windows_quoting() {
        let words = split_windows(r#"C:\a\b "C:\x y\\" \"q "a""b" 'c"#);
        assert_eq!(words, [r"C:\a\b", r"C:\x y\", "\"q", "a\"b", "'c"]);
    }

    #[test]
    fn files_nest_in_any_encoding_but_not_in_circles() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| format!("@{}", folder.path().join(name).display());
        let utf16: Vec<u8> = "\u{feff}-Dé b".encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(folder.path().join("inner"), utf16).unwrap();
        fs::write(folder.path().join("outer"), format!("\u{feff}a {0} {0}", at("inner"))).unwrap();
        fs::write(folder.path().join("circle"), at("circle")).unwrap();
        let words = expand(vec![at("outer"), "@loader_path".into()]).unwrap();
        assert_eq!(words, ["a", "-Dé", "b", "-Dé", "b", "@loader_path"]);
        assert!(matches!(expand(vec![at("circle")]), Err(ResponseError::Recursive(_))));
    }
}
