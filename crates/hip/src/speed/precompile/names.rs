//! Checks the symbols whose names a precompiled header may have changed.
//!
//! To clang, `enable_if<is_integral<T>::value>` and `enable_if<std::is_integral<T>::value>` are one type, which it
//! mangles as it was first spelled. A spelling in a precompiled header counts only once something has loaded it.
//!
//! So such a name must be seen once in a plain compile that starts with the layer's headers. It then holds for any file
//! on that layer: either those headers have the first spelling, which is that one, or they have none.

use rustc_hash::FxHashSet;
use spirefly_jobs::cache::{Digest, Key};
use spirefly_offload::fat_object;

use super::{Compiled, Layer, Misfit, Precompiler};
use crate::files::{self, words};
use crate::job::Cc1;
use crate::run::Report;
use crate::speed::search_path::SearchPath;
use crate::speed::{run_plain, scan};

const KERNEL_STUB: &[u8] = b"__device_stub__";
const MOST_CONFIRMED: usize = 1 << 15;

const OTHER_NAMES: &str = "one may change how its templates are mangled";

impl Precompiler<'_> {
    /// Whether the output has the names that it has without `layer`.
    pub(super) fn check_names(&self, layer: &Layer, compiled: &Compiled) -> Result<(), Misfit> {
        let Compiled { cc1, text, output, .. } = *compiled;
        let ours = doubtful_names(fat_object::section(output, ".strtab").unwrap_or(output));
        // Unoptimized code is full of such names, and with debug info the bytes depend on the layer in any case.
        let is_for_debugging = !cc1.side.is_device() && cc1.flag_like(&["-debug-info-kind"]).is_some();
        if ours.is_empty() || (is_for_debugging && has_only_own_copies(compiled)) {
            return Ok(());
        }
        // In bitcode, one name runs into the next.
        if cc1.action[0] == "-emit-llvm-bc" {
            return Err(Misfit { reason: OTHER_NAMES, levels: 0 });
        }
        let key = confirmed_key(layer);
        let mut confirmed: Vec<Digest> = self.store.get(key).unwrap_or_default();
        if confirmed.iter().filter(|name| ours.contains(name)).count() == ours.len() {
            return Ok(());
        }
        let plain = self.plain_names(layer, cc1, text).ok_or(Misfit { reason: OTHER_NAMES, levels: usize::MAX })?;
        confirmed.retain(|name| !plain.contains(name));
        confirmed.extend(&plain);
        self.store.put(key, &&confirmed[confirmed.len().saturating_sub(MOST_CONFIRMED)..]);
        ours.is_subset(&plain).then_some(()).ok_or(Misfit { reason: OTHER_NAMES, levels: layer.levels_below })
    }

    /// If so, a layer on top of this one would cost a plain compile as well.
    pub(super) fn has_checked_names(&self, layer: &Layer) -> bool {
        self.store.get::<Vec<Digest>>(confirmed_key(layer)).is_some()
    }

    /// `None` also if the source or the layer's headers have changed meanwhile.
    fn plain_names(&self, layer: &Layer, cc1: &Cc1, text: &[u8]) -> Option<FxHashSet<Digest>> {
        let (action, output) =
            (words!["-emit-llvm", "-disable-llvm-passes", "-w"], self.session.temporaries.name("names", "ll"));
        let mut plain = Cc1 { action, output, depfile: None, ..cc1.clone() };
        plain.remove(&["-debug-info-kind="]);
        self.session.trace.span("checking names", || run_plain(self.session, &plain, &mut Report::default())).ok()?;
        let is_unchanged = files::read(&cc1.source).ok()? == text && layer.is_unchanged() && self.prefix.still_holds();
        Some(doubtful_names(&files::read(&plain.output).ok().filter(|_| is_unchanged)?))
    }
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
        && !own.any(|text| text.is_ok_and(|text| scan::has_explicit_instances(&text)))
}

fn confirmed_key(layer: &Layer) -> Digest {
    Key::new("names").with(layer.top().digest.as_bytes()).finish()
}

fn doubtful_names(text: &[u8]) -> FxHashSet<Digest> {
    let words = text.split(|&byte| !is_in_name(byte));
    words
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_are_told_from_names_with_their_letters() {
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr3std11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(!has_qualified_expression(b"_Z14csr2coo_kernelPi") && !has_qualified_expression(b"IXsrT_5valueE"));
    }

    #[test]
    fn a_name_is_the_same_in_an_object_and_in_text() {
        let name = "_Z1kIiEN2IfIXsr1n2IsIT_EE5valueEE4TypeES1_";
        let in_object = doubtful_names(format!("\0.rela.text.{name}\0{name}.kd\0main\0").as_bytes());
        assert_eq!(in_object.len(), 1);
        assert_eq!(in_object, doubtful_names(format!("define void @{name}(i32 %0) comdat {{").as_bytes()));
    }
}
