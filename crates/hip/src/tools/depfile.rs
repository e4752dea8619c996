//! Depfiles, in the part of make's syntax that compilers write and ninja reads.

use rustc_hash::FxHashSet;

use super::arguments::Arguments;
use crate::error::Result;
use crate::session::Session;

pub const USAGE: &str = "-o FILE --target=TARGET... [--phony] DEPFILE...";

/// Writes one rule with the prerequisites of all the inputs.
pub fn run(session: &Session, args: &[String]) -> Result<()> {
    let arguments = Arguments::parse(args, &["phony"], &["o", "target"])?;
    let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
    // The host's comes last, and is the one whose order people know.
    for input in arguments.rest.iter().rev() {
        paths.extend(read(session, input)?.into_iter().filter(|path| seen.insert(path.clone())));
    }
    let mut text = rule(&arguments.all("target").collect::<Vec<_>>().join(" "), &paths);
    if arguments.is_on("phony") {
        text.extend(paths.iter().skip(1).map(|header| format!("{}:\n", quote(header))));
    }
    session.write(arguments.required("o")?, text.as_bytes())
}

pub fn rule(target: &str, paths: &[impl AsRef<str>]) -> String {
    let prerequisites: Vec<String> = paths.iter().map(|path| quote(path.as_ref())).collect();
    format!("{target}: {}\n", prerequisites.join(" \\\n  "))
}

pub fn quote(path: &str) -> String {
    let mut quoted = String::with_capacity(path.len());
    for (index, c) in path.char_indices() {
        match c {
            ' ' | '\t' => {
                let backslashes = path[..index].chars().rev().take_while(|&c| c == '\\').count();
                quoted.extend(std::iter::repeat_n('\\', backslashes + 1));
            }
            '#' => quoted.push('\\'),
            '$' => quoted.push('$'),
            _ => {}
        }
        quoted.push(c);
    }
    quoted
}

/// The prerequisites of a depfile's first rule.
pub fn read(session: &Session, path: &str) -> Result<Vec<String>> {
    Ok(parse(&String::from_utf8_lossy(&session.read(path)?)))
}

fn parse(text: &str) -> Vec<String> {
    let (mut paths, mut path) = (Vec::new(), String::new());
    let mut chars = text.split_once(": ").map_or("", |(_, prerequisites)| prerequisites).chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => break,
            ' ' => paths.extend((!path.is_empty()).then(|| std::mem::take(&mut path))),
            '$' => path.push(chars.next_if_eq(&'$').unwrap_or('$')),
            '\\' => {
                let run = 1 + std::iter::from_fn(|| chars.next_if_eq(&'\\')).count();
                let escaped =
                    chars.next_if(|&next| matches!(next, '\n' | '#') || (matches!(next, ' ' | '\t') && run % 2 == 1));
                let kept =
                    if matches!(escaped, Some(' ' | '\t')) { run / 2 } else { run - usize::from(escaped.is_some()) };
                path.extend(std::iter::repeat_n('\\', kept).chain(escaped.filter(|&c| c != '\n')));
            }
            _ => path.push(c),
        }
    }
    paths.extend((!path.is_empty()).then_some(path));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::words;

    #[test]
    fn awkward_names_survive() {
        let paths = words!["a b.h", "$x#1.h", r"back\slash", r"both\ of.h", "é:c.h"];
        assert_eq!(parse(&(rule("out.o", &paths) + "phony.h:\n")), paths);
        assert_eq!(quote("a b$#"), r"a\ b$$\#");
    }
}
