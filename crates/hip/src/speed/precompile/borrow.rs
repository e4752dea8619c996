//! Lets processors, and targets that define other macros, share one precompiled runtime wrapper.
//!
//! Where the wrapper preprocesses to the same text for two, it parses to the same declarations, and only their
//! predefined macros differ. So the second takes the first's, under a tiny layer of its own that sets those right.
//! Clang checks the processor of the top layer alone.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::{Doubtful, KEEP_WRAPPER_ORDER, Layer, Precompiler, UNWRITABLE};
use crate::files::{self, words};
use crate::install::headers::RUNTIME_WRAPPER;
use crate::run::Report;
use crate::speed::{flags, run_plain};

/// Flags that matter to a device's wrapper only through the preprocessor, and through the built-ins below.
const PER_PROCESSOR: &[&str] = &["-target-cpu", "-target-feature"];

/// Parts of the names of the built-ins that clang checks against the processor, or evaluates, while it parses.
const ASK_PROCESSOR: [&str; 5] =
    ["_lds", "amdgcn_image", "cooperative_atomic", "amdgcn_processor_is", "amdgcn_is_invocable"];

/// The output of `-E -dD`, in its parts.
struct Preprocessed<'a> {
    built_in: &'a str,
    command_line: &'a str,
    headers: &'a str,
}

impl<'a> Preprocessed<'a> {
    fn split(text: &'a str) -> Option<Self> {
        let (built_in, rest) = text.split_once("\n# 1 \"<command line>\" 1\n")?;
        let (command_line, headers) = rest.split_once("# 1 \"<built-in>\" 2\n")?;
        Some(Preprocessed { built_in, command_line, headers })
    }
}

impl Precompiler<'_> {
    pub(super) fn can_borrow(&self) -> bool {
        self.prefix.shared.values("-include").any(|name| name == RUNTIME_WRAPPER)
    }

    /// Level 0, from another pass's if there is one, with words for `--explain` that say so.
    pub(super) fn borrow_wrapper(&self) -> Doubtful<(Layer, &'static str)> {
        let began = SystemTime::now();
        let own = || self.write_and_vet(0, None, began);
        let (cc1, _) = self.compile_of(KEEP_WRAPPER_ORDER, words!["-E", "-dD"])?;
        let mut printed = Report::default();
        let text = self.session.trace.span("preprocessing", || run_plain(self.session, &cc1, &mut printed));
        let text = text.and_then(|()| files::read(&cc1.output)).ok().and_then(|text| String::from_utf8(text).ok());
        let ours = text
            .as_deref()
            .and_then(Preprocessed::split)
            .filter(|ours| printed.stderr.is_empty() && !ASK_PROCESSOR.iter().any(|word| ours.headers.contains(word)));
        let Some(ours) = ours else { return Ok((own()?, "")) };

        let mut common = self.prefix.general.clone();
        common.remove(flags::MACROS);
        common.remove(if common.side.is_device() { PER_PROCESSOR } else { &[] });
        let key = self.session.llvm().map_err(|error| error.to_string())?.key("wrapper", &common.clang);
        let key = key.with_all(common.flags).with(ours.headers).finish();
        let lock = self.store.lock(key);
        let usable = |(manifest, (lent, predefined))| Some((self.usable(Layer { manifest, ..lent })?, predefined));
        let found = self.store.look_up_all::<(Layer, String)>(key, &self.session.disk).find_map(usable);
        let Some((lent, predefined)) = found else {
            let layer = own()?;
            // Warnings name their processor.
            if layer.stderr.is_empty() {
                self.store.remember(key, &layer.manifest, &(&layer, [ours.built_in, ours.command_line].join("\n")));
            }
            return Ok((layer, ""));
        };
        drop(lock);
        match self.adapt(lent, &predefined, &ours) {
            Ok(layer) => Ok((layer, " on another pass's")),
            Err(_) => Ok((own()?, "")),
        }
    }

    /// `predefined` has the macros that `lent` was made with.
    fn adapt(&self, mut lent: Layer, predefined: &str, ours: &Preprocessed) -> Doubtful<Layer> {
        // Told not to check a precompiled header, clang defines the command line's macros again after it.
        let have = macros(&[predefined, ours.headers, ours.command_line]);
        let want = macros(&[ours.built_in, ours.command_line, ours.headers]);
        let mut names: Vec<&str> = have.keys().chain(want.keys()).copied().collect();
        names.retain(|name| have.get(name) != want.get(name));
        names.sort_unstable();
        names.dedup();

        // `#pragma pop_macro("NAME")` does not show in the preprocessor's output.
        let touched = macros(&[ours.headers]);
        let quoted: Vec<String> =
            names.iter().filter(|name| touched.contains_key(*name)).map(|name| format!("\"{name}\"")).collect();
        let may_restore = |path: &String| {
            std::fs::read_to_string(path).ok().is_none_or(|text| quoted.iter().any(|name| text.contains(name)))
        };
        if !quoted.is_empty() && lent.headers.iter().any(may_restore) {
            return Err("a header may restore a macro".to_owned());
        }

        let lines = |name: &&str| format!("#undef {name}\n{}\n", want.get(name).unwrap_or(&""));
        let text: String = names.iter().map(lines).collect();
        let (mut cc1, source) = self.compile_of(&text, words!["-emit-pch", "-fno-pch-timestamp", "-w"])?;
        cc1.remove(&["-include"]);
        cc1.flags.extend([words!["-fno-validate-pch"], self.flags(&lent)].concat());
        let result = self.session.trace.span("precompiling", || run_plain(self.session, &cc1, &mut Report::default()));
        result.map_err(|error| error.to_string())?;
        lent.files.push([source, self.store.take_large_file(cc1.output.as_ref()).ok_or(UNWRITABLE)?]);
        Ok(lent)
    }
}

/// The last `#define` or `#undef` line of each macro in these texts.
fn macros<'a>(texts: &[&'a str]) -> BTreeMap<&'a str, &'a str> {
    let directive = |line: &'a str| {
        let rest = line.strip_prefix("#define ").or(line.strip_prefix("#undef "))?;
        Some((rest.split([' ', '(']).next()?, line))
    };
    let mut last = BTreeMap::new();
    last.extend(texts.iter().flat_map(|text| text.lines()).filter_map(directive));
    last
}
