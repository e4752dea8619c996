//! The includes that a file starts with, in a form that other files, in other folders, can share.

use super::aliases::Aliases;
use crate::files;
use crate::install::headers::RUNTIME_WRAPPER;
use crate::job::Cc1;
use crate::speed::search_path::{FOLDER_FLAGS, Folder};
use crate::speed::{flags, scan};

#[derive(Debug, PartialEq, Eq)]
pub struct Item {
    /// The header, as a precompiled header's source names it: with its quotes or angle brackets.
    pub spelling: String,
    pub origin: Origin,
    /// Where in the file the text after it starts.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It comes from `-include`.
    Flag,
    Line(usize),
    /// This line of the next item's header, which starts with it. Where each file has a header of its own, and those
    /// start with a common one, that is all that the files share. `#pragma once` lets it be read ahead of its turn.
    InNext(usize),
}

impl Item {
    pub fn name(&self) -> &str {
        &self.spelling[1..self.spelling.len() - 1]
    }
}

pub struct Prefix {
    /// The compile without all that is particular to one file, with the runtime wrapper as its only forced include.
    pub shared: Cc1,
    pub items: Vec<Item>,
    pub aliases: Aliases,
    /// The user's include folders, in order, under their aliases.
    pub folders: Vec<Folder>,
    /// `shared` without those: what must be equal for two compiles to share a precompiled header.
    pub general: Cc1,
}

const PER_FILE: &[&str] =
    &["-main-file-name", "-cuid=", "-dwarf-debug-flags", "-record-command-line", "-object-file-name="];

impl Prefix {
    /// `text` is the source's.
    pub fn of(cc1: &Cc1, text: &[u8]) -> Result<Prefix, &'static str> {
        let mut shared = Cc1 { embed: None, depfile: None, ..cc1.clone() };
        for names in [PER_FILE, flags::WORKING_FOLDER, flags::DEVICE_LIBRARIES, &["-include"]] {
            shared.remove(names);
        }
        let mut forced = cc1.values("-include").peekable();
        shared
            .flags
            .extend(forced.next_if_eq(&RUNTIME_WRAPPER).into_iter().flat_map(|name| files::words!["-include", name]));

        let mut aliases = Aliases::new(cc1);
        let (folders, general) = name_folders(&mut shared, &mut aliases)?;

        let forced: Vec<Item> =
            forced.map(|name| Item { spelling: format!("\"{name}\""), origin: Origin::Flag, end: 0 }).collect();
        let mut items = Vec::new();
        for mut item in forced.into_iter().chain(leading_includes(text)) {
            // A quoted name is first looked for beside its includer, which the precompiled header's source is not.
            let folder = if item.origin == Origin::Flag { "." } else { files::folder(&cc1.source) };
            let is_local = item.spelling.starts_with('"') && !item.name().starts_with('/');
            if is_local && files::is_file(&format!("{folder}/{}", item.name())) {
                let Some(path) = aliases.add_file(folder, item.name()) else { break };
                item.spelling = format!("\"{path}\"");
                items.extend((items.is_empty() && item.origin != Origin::Flag).then(|| start_of(&item)).flatten());
            }
            items.push(item);
        }
        Ok(Prefix { shared, items, aliases, folders, general })
    }

    /// The header that is read ahead of its turn, and the one that starts with it.
    pub fn read_ahead(&self) -> Option<[&Item; 2]> {
        self.items.first_chunk().filter(|[first, _]| matches!(first.origin, Origin::InNext(_))).map(<[_; 2]>::each_ref)
    }

    /// Whether the outer of those two still starts as it did.
    pub fn still_holds(&self) -> bool {
        self.read_ahead().is_none_or(|[inner, outer]| start_of(outer).as_ref() == Some(inner))
    }
}

/// Gives the search path its aliases, and parts the user's folders from the rest of the flags.
fn name_folders(shared: &mut Cc1, aliases: &mut Aliases) -> Result<(Vec<Folder>, Cc1), &'static str> {
    let (mut folders, mut general) = (Vec::new(), Cc1 { flags: Vec::new(), ..shared.clone() });
    let mut words = std::mem::take(&mut shared.flags).into_iter();
    while let Some(word) = words.next() {
        let (flag, folder) = match word.strip_prefix("-I") {
            _ if FOLDER_FLAGS.iter().any(|row| row.0 == word) => (word, words.next()),
            Some(folder) => ("-I".to_owned(), Some(folder.to_owned())),
            None => (word, None),
        };
        let is_users = Folder::is_users(&flag);
        let folder = match folder {
            Some(folder) if (is_users || !folder.starts_with('/')) && std::path::Path::new(&folder).is_dir() => {
                let name = aliases.add(&folder).ok_or("a relative folder has two spellings, or meets a prefix map")?;
                Some(if name == "/" { name } else { name.trim_end_matches('/').to_owned() })
            }
            folder => folder,
        };
        let both = || std::iter::once(flag.clone()).chain(folder.clone());
        shared.flags.extend(both());
        match &folder {
            Some(path) if is_users => folders.push(Folder { flag: flag.clone(), path: path.clone() }),
            _ => general.flags.extend(both()),
        }
    }
    Ok((folders, general))
}

/// The first include of a header, if that is beside it and has `#pragma once`. `header` is named by its path.
fn start_of(header: &Item) -> Option<Item> {
    let text = std::fs::read(header.name()).ok()?;
    let rest = after_pragma_once(&text).unwrap_or(&text);
    let first = leading_includes(rest).into_iter().next()?;
    let (Origin::Line(line), true) = (first.origin, first.spelling.starts_with('"')) else { return None };
    let path = format!("{}/{}", files::folder(header.name()), first.name());
    after_pragma_once(&std::fs::read(&path).ok().filter(|_| !first.name().starts_with('/'))?)?;
    let skipped = memchr::memchr_iter(b'\n', &text[..text.len() - rest.len()]).count();
    Some(Item { spelling: format!("\"{path}\""), origin: Origin::InNext(skipped + line), end: 0 })
}

fn after_pragma_once(text: &[u8]) -> Option<&[u8]> {
    skip_comments(skip_comments(text, true)?.strip_prefix(b"#pragma once")?, false)?.strip_prefix(b"\n")
}

/// The `#include` lines before anything else but comments.
fn leading_includes(text: &[u8]) -> Vec<Item> {
    let mut items = Vec::new();
    let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let line_at = |rest: &[u8]| 1 + memchr::memchr_iter(b'\n', &text[..text.len() - rest.len()]).count();
    let mut next = || {
        let directive = skip_comments(rest, true)?;
        let argument = directive.strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"include")?.trim_ascii_start();
        let (name, _) = scan::header_name(argument)?;
        let (spelling, after) = argument.split_at(name.len() + 2);
        rest = skip_comments(after, false)?.strip_prefix(b"\n").filter(|_| line_at(directive) == line_at(argument))?;
        Some(Item {
            spelling: str::from_utf8(spelling).ok()?.to_owned(),
            origin: Origin::Line(line_at(directive)),
            end: text.len() - rest.len(),
        })
    };
    items.extend(std::iter::from_fn(&mut next));
    items
}

/// `None` at a comment that clang might read otherwise, or warn about.
fn skip_comments(mut text: &[u8], across_lines: bool) -> Option<&[u8]> {
    loop {
        let (comment, rest) = match text {
            [b' ' | b'\t' | b'\r', rest @ ..] => (&[][..], rest),
            [b'\n', rest @ ..] if across_lines => (&[][..], rest),
            [b'/', b'/', rest @ ..] => rest.split_at(memchr::memchr(b'\n', rest)?),
            [b'/', b'*', rest @ ..] => rest.split_at(memchr::memmem::find(rest, b"*/")? + 2),
            _ => return Some(text),
        };
        let has = |word: &str| memchr::memmem::find(comment, word.as_bytes()).is_some();
        if comment.trim_ascii_end().ends_with(b"\\") || has("\\\n") || has("\\\r") || (has("/*") && text[1] == b'*') {
            return None;
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spellings(text: &str) -> Vec<String> {
        leading_includes(text.as_bytes()).into_iter().map(|item| item.spelling).collect()
    }

    #[test]
    fn the_prefix_ends_at_the_first_other_thing() {
        let text = "\u{feff}// one\r\n/* two\n */ #include <a> // three\r\n\n  #  include \"b c.h\"\n#define X\n#include <d>\n";
        let items = leading_includes(text.as_bytes());
        assert_eq!(
            items.iter().map(|item| (item.name(), item.origin)).collect::<Vec<_>>(),
            [("a", Origin::Line(3)), ("b c.h", Origin::Line(5))]
        );
        assert!(text[items[1].end..].starts_with("#define X"));
        assert_eq!(spellings("#include <a>\n#include <b> int x;\n"), ["<a>"]);
        for text in [
            "// continued \\\n#include <a>\n",
            "#include NAME\n",
            "#include_next <a>\n",
            "#\ninclude <a>\n",
            "#include <a>",
        ] {
            assert!(spellings(text).is_empty(), "{text}");
        }
    }
}
