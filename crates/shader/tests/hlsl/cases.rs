//! The cases in `cases/*.hlsl`. Each starts with `// CASE NAME`, and may end that line with `: FLAGS`.
//!
//! `// error: TEXT` and `// warning: TEXT` expect that message on their line, and no other message may appear. On the
//! first line they expect one with no place. A module must be valid, unless the case says `// invalid`, and its
//! disassembly must hold each `// has: TEXT` and no `// lacks: TEXT`.

use std::path::Path;

use libtest_mimic::{Failed, Trial};
use spirefly_shader::{NoFiles, Source, compile, disassemble};

const DEFAULT_FLAGS: &str = "-T lib_6_8 -fspv-target-env=universal1.5";

pub struct Case {
    pub name: String,
    pub flags: String,
    pub text: String,
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hlsl/cases").read_dir().unwrap() {
        let path = entry.unwrap().path();
        for case in std::fs::read_to_string(&path).unwrap().split("// CASE ").skip(1) {
            let head = case.lines().next().unwrap().split(" // ").next().unwrap();
            let (name, flags) =
                head.split_once(": -").map_or((head, DEFAULT_FLAGS), |(name, _)| (name, &head[name.len() + 2..]));
            let name = format!("{}: {name}", path.file_stem().unwrap().display());
            cases.push(Case { name, flags: flags.to_owned(), text: format!("// {case}") });
        }
    }
    cases.sort_by(|first, second| first.name.cmp(&second.name));
    cases
}

pub fn trials() -> Vec<Trial> {
    all().into_iter().map(|case| Trial::test(case.name, move || check(&case.text, &case.flags))).collect()
}

fn check(text: &str, flags: &str) -> Result<(), Failed> {
    let options = crate::options(flags)?;
    let output = compile(Source::new("case.hlsl", text), &options, &NoFiles);
    let comments = |kind: &'static str| {
        text.lines()
            .zip(1..)
            .filter_map(move |(line, number)| Some((kind, number, line.split_once(&format!("// {kind}: "))?.1)))
    };
    let mut missing: Vec<_> = comments("error").chain(comments("warning")).collect();
    let mut unexpected = String::new();
    for message in &output.messages {
        let place = (message.severity.name(), message.location.as_ref().map_or(1, |location| location.line));
        match missing.iter().position(|&(kind, line, text)| (kind, line) == place && message.text.contains(text)) {
            Some(index) => _ = missing.remove(index),
            None => unexpected += &message.to_string(),
        }
    }
    if !missing.is_empty() || !unexpected.is_empty() {
        return Err(format!("missing: {missing:?}\nunexpected:\n{unexpected}").into());
    }
    let Some(words) = output.spirv else { return Ok(()) };
    match (crate::validate(&words, &options), text.contains("// invalid")) {
        (Ok(()), true) => return Err("the module is valid".into()),
        (Err(reason), false) => return Err(reason),
        _ => {}
    }
    let listing = disassemble(&words)?;
    let wrong =
        comments("has").chain(comments("lacks")).find(|&(kind, _, text)| listing.contains(text) != (kind == "has"));
    wrong.map_or(Ok(()), |(kind, _, text)| Err(format!("not so: {kind} `{text}`\n{listing}").into()))
}
