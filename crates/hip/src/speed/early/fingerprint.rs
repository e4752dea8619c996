//! For a pass that must run in one piece: the IR of a front end on its own is the key to its output.
//!
//! The back end's messages point at functions in the source, and pragmas there may hide them. Where it has any, the key
//! also has the lines of the IR's functions, and all the text that comes before the last of them.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Disk, Key, Manifest};

use super::Early;
use crate::error::Result;
use crate::files::{self, words};
use crate::job::Cc1;
use crate::run::Report;
use crate::speed::checkout::Checkout;
use crate::speed::front_end::{FrontEnd, Start};
use crate::speed::results::{Record, Results};
use crate::speed::{Edit, flags, history, scan};

/// Version 5 would add a checksum of the whole source.
const WITH_LINES: [&str; 2] = ["-debug-info-kind=line-tables-only", "-dwarf-version=4"];

/// A pass's output before the first edit to its source, which had no key made: most sources are never edited.
#[derive(Serialize, Deserialize)]
struct Unedited {
    source: Digest,
    output: Digest,
    stderr: String,
}

/// What a front end has shown.
struct Fingerprint {
    key: Digest,
    front_end: FrontEnd,
    has_messages: bool,
    /// Whether the source has a pragma that may hide a message of the back end.
    may_hide: bool,
}

impl Early<'_> {
    pub(super) fn run_by_fingerprint(&self, start: &Start, report: &mut Report) -> Result<FrontEnd> {
        if self.edit == Some(Edit::Source) {
            self.session.trace.span("recalling the unedited source", || self.keep_unedited_by_fingerprint(start));
        }
        let Some(print) = self.fingerprint(start, self.cc1, start.text(), report)? else {
            return start.run(self.cc1, report);
        };
        let checkout = Checkout::default();
        let results = Results::new(self.session, self.store, &checkout, &self.cc1.clang, print.key)?;
        if let Some(hit) = results.find_local().ok().or_else(|| results.find_shared()) {
            report.reasons.push(format!("its back end {}", hit.reason));
            files::write(&self.cc1.output, &hit.output)?;
            let stderr = if print.has_messages { hit.record.stderr } else { print.front_end.stderr };
            return Ok(FrontEnd { stderr, ..print.front_end });
        }

        report.reasons.push("ran again in one piece, since its IR is new".to_owned());
        let whole = start.run(self.cc1, report)?;
        if let Some(read) = unchanged(&whole) {
            self.keep(&print, read, &whole.stderr, &files::read(&self.cc1.output)?);
        }
        Ok(whole)
    }

    pub(super) fn note_unedited(&self, start: &Start, whole: &FrontEnd, output: &[u8]) -> Option<()> {
        let read = unchanged(whole).filter(|_| start.is_current(self.cc1))?.clone().without_file(&whole.headers[0]);
        let (source, output) = (self.store.put_file(start.text())?, self.store.put_file(output)?);
        self.store.remember(self.unedited_key()?, &read, &Unedited { source, output, stderr: whole.stderr.clone() });
        Some(())
    }

    fn unedited_key(&self) -> Option<Digest> {
        let job = flags::job_digest(self.session, self.cc1, &Checkout::default()).ok()?;
        Some(self.session.llvm().ok()?.key("unedited", &self.cc1.clang).with(job.as_bytes()).finish())
    }

    /// Clang is shown the old text in the source's place.
    fn keep_unedited_by_fingerprint(&self, start: &Start) -> Option<()> {
        let (read, old) = self.store.look_up::<Unedited>(self.unedited_key()?, &self.session.disk).ok()?;
        let text =
            self.store.get_file(old.source).filter(|text| start.serves(text) && !self.cc1.source.contains(';'))?;
        let (mut as_before, copy) = (self.cc1.clone(), self.session.temporaries.name("unedited", "hip"));
        files::write(&copy, &text).ok()?;
        as_before.flags.extend(words!["-remap-file", format!("{};{copy}", self.cc1.source)]);
        let keep = || {
            let print = self.fingerprint(start, &as_before, &text, &mut Report::default()).ok()??;
            read.check(&Disk::default()).ok()?;
            self.keep(&print, &read, &old.stderr, &self.store.get_file(old.output)?);
            Some(print.has_messages)
        };
        // The first try may show that the back end has messages, which take another kind of key.
        if keep()? != self.has_messages() {
            keep()?;
        }
        Some(())
    }

    /// `source` is what `cc1` compiles. `None` if a file has changed meanwhile.
    fn fingerprint(&self, start: &Start, cc1: &Cc1, source: &[u8], report: &mut Report) -> Result<Option<Fingerprint>> {
        let has_messages = self.has_messages();
        let form = if has_messages { "-emit-llvm" } else { "-emit-llvm-bc" };
        let (action, output) = (
            words![form, "-emit-llvm-uselists", "-disable-llvm-passes"],
            self.session.temporaries.name("front-end", "ir"),
        );
        let mut alone = Cc1 { action, output, ..cc1.clone() };
        alone.flags.extend(WITH_LINES.iter().filter(|_| has_messages).map(|&flag| flag.to_owned()));
        let front_end = start.run(&alone, report)?;

        let (ir, job) = (files::read(&alone.output)?, flags::job_digest(self.session, self.cc1, &Checkout::default())?);
        let mut key = Key::new("fingerprint").with(job.as_bytes()).with(&ir);
        for path in flags::named_files(self.cc1) {
            key = key.with(files::read(path)?);
        }
        if has_messages {
            let last_line = last_function_line(&String::from_utf8_lossy(&ir), &front_end.headers);
            key = key.with(text_that_bears_on(last_line, source)).with(&front_end.stderr);
        }
        let holds = unchanged(&front_end).is_some() && start.is_current(self.cc1);
        let may_hide = scan::names_back_end_warning(source);
        Ok(holds.then(|| Fingerprint { key: key.finish(), front_end, has_messages, may_hide }))
    }

    /// The rest is from a compile in one piece of the same text.
    fn keep(&self, print: &Fingerprint, read: &Manifest, stderr: &str, output: &[u8]) {
        let Fingerprint { key, front_end, has_messages, may_hide } = print;
        let hides = |path: &String| std::fs::read(path).ok().is_none_or(|text| scan::names_back_end_warning(&text));
        let may_have_messages = stderr != front_end.stderr || *may_hide || front_end.headers[1..].iter().any(hides);
        history::note_back_end_messages(self.store, self.cc1, may_have_messages);
        let checkout = Checkout::default();
        if let Ok(results) = Results::new(self.session, self.store, &checkout, &self.cc1.clang, *key)
            && unchanged(front_end).is_some()
            && (*has_messages || !may_have_messages)
        {
            let headers = has_messages.then(|| read.clone().without_file(&front_end.headers[0]));
            results.keep(
                headers.unwrap_or_default(),
                Record { stderr: stderr.to_owned(), headers: String::new() },
                output,
            );
        }
    }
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
