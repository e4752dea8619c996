//! Checks the symbols whose names a precompiled header may have changed.
//!
//! To clang, `enable_if<is_integral<T>::value>` and `enable_if<std::is_integral<T>::value>` are one type, which it
//! mangles as it was first spelled. A spelling in a precompiled header counts only once something has loaded it.
//!
//! So such a name must be seen once in a plain compile that starts with the layer's headers. It then holds for any file
//! on that layer: either those headers have the first spelling, which is that one, or they have none. A file's
//! own earlier outputs count as such compiles, for as long as its leading includes are the same.

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::{Digest, Key};
use spirefly_offload::fat_object;

use super::header::Header;
use super::{Compiled, Layer, Misfit, Precompiler};
use crate::files::{self, words};
use crate::job::Cc1;
use crate::run::Report;
use crate::speed::search_path::SearchPath;
use crate::speed::{flags, run_plain};

const KERNEL_STUB: &[u8] = b"__device_stub__";
const MOST_CONFIRMED: usize = 1 << 15;

const OTHER_NAMES: &str = "one may change how its templates are mangled";

type Names = FxHashSet<Digest>;

impl Precompiler<'_> {
    /// Whether the output has the names that it has without `layer`.
    pub(super) fn check_names(&self, layer: &Layer, compiled: &Compiled) -> Result<(), Misfit> {
        let Compiled { cc1, text, output, .. } = *compiled;
        let (ours, has_numbered) = (names_in(output), words_in(output).any(has_numbered_type));
        if (ours.is_empty() && !has_numbered) || needs_no_check(compiled) {
            return Ok(());
        }
        if has_numbered || is_bitcode(cc1) {
            return Err(Misfit { reason: OTHER_NAMES, levels: Some(0) });
        }
        let mut known = self.own_names(cc1);
        if ours.is_subset(&known) {
            return Ok(());
        }
        let key = Key::new("names").with(layer.top().digest.as_bytes()).finish();
        let mut confirmed: Vec<Digest> = self.store.get(key).unwrap_or_default();
        let unknown: FxHashSet<&Digest> = ours.difference(&known).collect();
        if confirmed.iter().filter(|name| unknown.contains(name)).count() < unknown.len() {
            let plain = self.plain_names(layer, cc1, text).ok_or(Misfit { reason: OTHER_NAMES, levels: None })?;
            confirmed.retain(|name| !plain.contains(name));
            confirmed.extend(&plain);
            self.store.put(key, &&confirmed[confirmed.len().saturating_sub(MOST_CONFIRMED)..]);
            if !ours.is_subset(&plain) {
                return Err(Misfit { reason: OTHER_NAMES, levels: Some(layer.levels_below) });
            }
            known.extend(plain);
        }
        known.extend(ours);
        self.keep_own_names(compiled, &known);
        Ok(())
    }

    pub(super) fn note_plain_names(&self, compiled: &Compiled) {
        let ours = names_in(compiled.output);
        if !ours.is_empty() && !is_bitcode(compiled.cc1) {
            self.keep_own_names(compiled, &(&self.own_names(compiled.cc1) | &ours));
        }
    }

    fn own_names_key(&self, cc1: &Cc1) -> Digest {
        let key = Key::new("own names").with(self.keys[0].as_bytes()).with(&cc1.source).with_all(&cc1.flags);
        key.with_all(self.prefix.items.iter().map(|item| &item.spelling)).finish()
    }

    fn own_names(&self, cc1: &Cc1) -> Names {
        let found = self.store.look_up::<Vec<Digest>>(self.own_names_key(cc1), &self.session.disk);
        found.into_iter().flat_map(|(_, names)| names).collect()
    }

    fn keep_own_names(&self, &Compiled { cc1, text, headers, manifest, .. }: &Compiled, names: &Names) {
        let starts_as_read = files::has_content(&cc1.source, text);
        if let (Some(manifest), [source, ..], true) = (manifest, headers, starts_as_read) {
            let names = Vec::from_iter(names.iter().take(MOST_CONFIRMED));
            self.store.remember(self.own_names_key(cc1), &manifest.clone().without_file(source), &names);
        }
    }

    /// `None` also if the source or the layer's headers have changed meanwhile.
    fn plain_names(&self, layer: &Layer, cc1: &Cc1, text: &[u8]) -> Option<Names> {
        let (action, output) =
            (words!["-emit-llvm", "-disable-llvm-passes", "-w"], self.session.temporaries.name("names", "ll"));
        let mut plain = Cc1 { action, output, depfile: None, ..cc1.clone() };
        plain.remove(&["-debug-info-kind="]);
        self.session.trace.span("checking names", || run_plain(self.session, &plain, &mut Report::default())).ok()?;
        let is_unchanged = files::has_content(&cc1.source, text) && layer.is_unchanged() && self.prefix.still_holds();
        Some(names_in(&files::read(&plain.output).ok().filter(|_| is_unchanged)?))
    }
}

/// Unoptimized code is full of such names, and with debug info the bytes depend on the layer in any case.
fn needs_no_check(compiled @ Compiled { cc1, .. }: &Compiled) -> bool {
    !cc1.side.is_device() && flags::has_debug_info(cc1) && has_only_own_copies(compiled)
}

/// Whether no such name is a kernel's, or one that another object may refer to. Any other instance of a template is a
/// copy that each object has for itself.
fn has_only_own_copies(&Compiled { cc1, output, headers, .. }: &Compiled) -> bool {
    let search_path = SearchPath::of(cc1);
    let mut own = headers.iter().filter(|path| !search_path.is_tool_chain(path)).map(std::fs::read);
    let is_kernel = |name: &[u8]| has_qualified_expression(name) && memchr::memmem::find(name, KERNEL_STUB).is_some();
    let is_imported = |(name, is_used): (String, bool)| is_used && has_qualified_expression(name.as_bytes());
    fat_object::section(output, ".strtab").is_some_and(|table| !table.split(|&byte| byte == 0).any(is_kernel))
        && !fat_object::symbols(output, "_Z").into_iter().any(is_imported)
        && !own.any(|text| text.is_ok_and(|text| Header::new(&text).has_explicit_instances()))
}

/// There, one name runs into the next.
fn is_bitcode(cc1: &Cc1) -> bool {
    cc1.action[0] == "-emit-llvm-bc"
}

fn words_in(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    fat_object::section(output, ".strtab").unwrap_or(output).split(|&byte| !is_in_name(byte))
}

fn names_in(output: &[u8]) -> Names {
    words_in(output)
        .filter(|word| has_qualified_expression(word))
        .map(|name| Key::unversioned("name").with(name).finish())
        .collect()
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// Itanium's mangling has `sr`, then each qualifier as its length and name, then its arguments or an `E`.
fn has_qualified_expression(name: &[u8]) -> bool {
    let is_qualifier = |rest: &[u8]| {
        let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let after = rest.get(str::from_utf8(digits).ok()?.parse::<usize>().ok()?)?;
        Some(matches!(after, b'B' | b'E' | b'I' | b'1'..=b'9'))
    };
    memchr::memchr_iter(b's', name).any(|at| name[at..].strip_prefix(b"sr").and_then(is_qualifier) == Some(true))
}

/// A type with no name outside any function is `$_N`, numbered in the order in which clang meets such types. On a layer
/// they can trade numbers, which no list of names would show.
fn has_numbered_type(name: &[u8]) -> bool {
    let is_outside_functions = |at: usize| {
        let (before, length) = name[..at].split_at(at.saturating_sub(1));
        let scope = [&b"ENK"[..], b"EN", b"E"].iter().find_map(|end| before.strip_suffix(*end));
        let is_in_function = scope.is_some_and(|scope| scope.iter().skip(2).any(|&byte| byte == b'Z'));
        matches!(length, b"3" | b"4") && name.get(at + 2).is_some_and(u8::is_ascii_digit) && !is_in_function
    };
    memchr::memmem::find_iter(name, "$_").any(is_outside_functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_functions_own_types_are_numbered_apart() {
        assert!(
            ["_Z1tI3$_0EiT_", "_ZNK1n3$_1clEv", "_Z1tI1XIiE4$_10Ev"].iter().all(|it| has_numbered_type(it.as_bytes()))
        );
        assert!(!["_ZZ4mainENK3$_0clEv", "_Z1tIZ4mainE3$_0EiT_"].iter().any(|it| has_numbered_type(it.as_bytes())));
    }

    #[test]
    fn expressions_are_told_from_names_with_their_letters() {
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr3std11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(!has_qualified_expression(b"_Z14csr2coo_kernelPi") && !has_qualified_expression(b"IXsrT_5valueE"));
    }

    #[test]
    fn a_name_is_the_same_in_an_object_and_in_text() {
        let name = "_Z1kIiEN2IfIXsr1n2IsIT_EE5valueEE4TypeES1_";
        let in_object = names_in(format!("\0.rela.text.{name}\0{name}.kd\0main\0").as_bytes());
        assert_eq!(in_object.len(), 1);
        assert_eq!(in_object, names_in(format!("define void @{name}(i32 %0) comdat {{").as_bytes()));
    }
}
