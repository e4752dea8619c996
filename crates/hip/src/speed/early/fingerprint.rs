//! For a pass that must run in one piece: the IR of a front end on its own is the key to its output.
//!
//! The back end's messages point at functions in the source, and pragmas there may hide them. Where it has any, the key
//! also has the lines of the IR's functions, and all the text that comes before the last of them.

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::{Disk, Key, Manifest, Store};

use crate::error::Result;
use crate::files::{self, words};
use crate::job::Cc1;
use crate::run::Report;
use crate::session::Session;
use crate::speed::checkout::Checkout;
use crate::speed::front_end::{FrontEnd, Start};
use crate::speed::results::{Record, Results};
use crate::speed::{flags, history, scan};

/// Version 5 would add a checksum of the whole source.
const WITH_LINES: [&str; 2] = ["-debug-info-kind=line-tables-only", "-dwarf-version=4"];

pub fn run(
    session: &Session,
    store: &Store,
    start: &Start,
    cc1: &Cc1,
    has_messages: bool,
    report: &mut Report,
) -> Result<FrontEnd> {
    let form = if has_messages { "-emit-llvm" } else { "-emit-llvm-bc" };
    let (action, output) =
        (words![form, "-emit-llvm-uselists", "-disable-llvm-passes"], session.temporaries.name("front-end", "ir"));
    let mut alone = Cc1 { action, output, ..cc1.clone() };
    alone.flags.extend(WITH_LINES.iter().filter(|_| has_messages).map(|&flag| flag.to_owned()));
    let front_end = start.run(&alone, report)?;
    let (ir, source, checkout) = (files::read(&alone.output)?, files::read(&cc1.source)?, Checkout::default());
    let Some(manifest) = unchanged(&front_end) else { return start.run(cc1, report) };

    let mut key = Key::new("fingerprint").with(flags::job_digest(session, cc1, &checkout)?.as_bytes()).with(&ir);
    for path in flags::named_files(cc1) {
        key = key.with(files::read(path)?);
    }
    if has_messages {
        let last_line = last_function_line(&String::from_utf8_lossy(&ir), &front_end.headers);
        key = key.with(text_that_bears_on(last_line, &source)).with(&front_end.stderr);
    }
    let results = Results::new(session, store, &checkout, &cc1.clang, key.finish())?;
    if let Some(hit) = results.find_local().ok().or_else(|| results.find_shared()) {
        report.reasons.push(format!("its back end {}", hit.reason));
        files::write(&cc1.output, &hit.output)?;
        return Ok(if has_messages { FrontEnd { stderr: hit.record.stderr, ..front_end } } else { front_end });
    }

    report.reasons.push("ran again in one piece, since its IR is new".to_owned());
    let whole = start.run(cc1, report)?;
    let may_hide = |path: &String| std::fs::read(path).ok().is_none_or(|text| scan::names_back_end_warning(&text));
    let may_have_messages = whole.stderr != front_end.stderr || whole.headers.iter().any(may_hide);
    history::note_back_end_messages(store, cc1, may_have_messages);
    let read_the_same = unchanged(&front_end).and(unchanged(&whole)).is_some();
    if read_the_same && (has_messages || !may_have_messages) {
        let headers = has_messages.then(|| manifest.clone().without_file(&front_end.headers[0]));
        let record = Record { stderr: whole.stderr.clone(), headers: String::new() };
        results.keep(headers.unwrap_or_default(), record, &files::read(&cc1.output)?);
    }
    Ok(whole)
}

/// What a compile read, if all of that is still the same.
fn unchanged(front_end: &FrontEnd) -> Option<&Manifest> {
    front_end.manifest.as_ref().ok().filter(|manifest| manifest.check(&Disk::default()).is_ok())
}

/// Of the functions that may be in the source, which is the first of `read`.
fn last_function_line(ir: &str, read: &[String]) -> usize {
    let field = |node: &'_ str, name: &str| Some(node.split_once(name)?.1.split([',', ')']).next()?.to_owned());
    let nodes = |kind: &'static str| ir.lines().filter(move |line| line.starts_with('!') && line.contains(kind));
    let mut headers: FxHashSet<&str> = read.iter().map(|path| files::name(path)).collect();
    headers.remove(files::name(&read[0]));
    let is_header = |node: &&str| node.split('"').nth(1).is_some_and(|path| headers.contains(files::name(path)));
    let headers: FxHashSet<&str> = nodes("!DIFile(").filter(is_header).filter_map(|it| it.split(' ').next()).collect();
    let in_source = |node: &&str| field(node, " file: ").is_none_or(|file| !headers.contains(file.as_str()));
    nodes("!DISubprogram(").filter(in_source).filter_map(|node| field(node, " line: ")?.parse().ok()).max().unwrap_or(0)
}

/// The start of `source` that decides how a message about a function up to that line, or in a header, is shown.
fn text_that_bears_on(last_line: usize, source: &[u8]) -> &[u8] {
    let (mut end, mut read) = (0, 0);
    for (number, line) in (1..).zip(source.split_inclusive(|&byte| byte == b'\n')) {
        let directive = line.trim_ascii_start().strip_prefix(b"#").unwrap_or_default().trim_ascii_start();
        let renumbers = directive.starts_with(b"line") || directive.first().is_some_and(u8::is_ascii_digit);
        if renumbers || memchr::memmem::find(line, b"nodebug").is_some() {
            return source;
        }
        read += line.len();
        if number <= last_line || directive.starts_with(b"include") {
            end = read;
        }
    }
    &source[..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_function_that_is_surely_in_a_header_is_passed_over() {
        let ir = r#"!1 = !DIFile(filename: "src/a.hip", directory: "/p")
!2 = !DIFile(filename: "inc/b.h", directory: "/p")
!3 = !DIFile(filename: "\C3\A9.h", directory: "/p")
!4 = distinct !DISubprogram(name: "k<1, 2>", scope: !1, file: !1, line: 7, type: !9, scopeLine: 30)
!5 = distinct !DISubprogram(name: "f", scope: !2, file: !2, line: 90, type: !9)
"#;
        let read = words!["src/a.hip", "inc/b.h", "é.h"];
        assert_eq!(last_function_line(ir, &read), 7);
        assert_eq!(last_function_line(&format!("{ir}!6 = !DISubprogram(name: \"g\", file: !3, line: 8)"), &read), 8);
    }

    #[test]
    fn later_includes_and_renumbered_lines_count() {
        assert_eq!(text_that_bears_on(1, b"kernel\nhost\n"), b"kernel\n");
        assert_eq!(text_that_bears_on(1, b"kernel\nhost\n # include <a>\nmore"), b"kernel\nhost\n # include <a>\n");
        assert_eq!(text_that_bears_on(1, b"#line 1\nkernel\nhost"), b"#line 1\nkernel\nhost");
    }
}
