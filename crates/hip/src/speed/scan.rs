//! What a source file mentions, found without preprocessing it. Comments and dead branches count too, which can only
//! make the speed-ups more careful.

use memchr::memmem;

/// Words after which the output is not a function of the files that were read.
const VOLATILE: [&str; 6] = ["__TIME__", "__DATE__", "__TIMESTAMP__", ".incbin", "__has_embed", "#embed"];

/// Words whose effect is lost, or changed, in a precompiled header.
const NOT_PRECOMPILED: [&str; 15] = [
    "__BASE_FILE__",
    "clang section",
    "pragma bss_seg",
    "pragma data_seg",
    "pragma weak",
    "redefine_extname",
    "push_macro",
    "GCC visibility",
    "fp eval_method",
    "clang deprecated",
    "clang final",
    "clang restrict_expansion",
    "type_identity",
    // The layer below may have that instance already, and would not learn of this.
    "template class std::",
    "template struct std::",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mentions {
    /// The names in `#include "..."`.
    pub quoted: Vec<String>,
    pub angled: Vec<String>,
    /// The names in `__has_include`.
    pub tested: Vec<String>,
    /// Whether a macro gives the name in some `#include`.
    pub computes_include: bool,
    pub volatile: Option<&'static str>,
}

pub fn scan(text: &[u8]) -> Mentions {
    let volatile = VOLATILE.into_iter().find(|word| contains(text, word));
    let mut mentions = Mentions { volatile, ..Mentions::default() };
    for at in memmem::find_iter(text, "include").chain(memmem::find_iter(text, "import")) {
        let line_start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let before = text[line_start..at].trim_ascii_end();
        let word_length = text[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let after = skip_blanks(&text[at + word_length..]);
        if let Some(before) = before.strip_suffix(b"__has_") {
            mentions.note_test(before.trim_ascii_end(), after);
        } else if before.ends_with(b"\".") || before.ends_with(b"\\n.") {
            mentions.volatile = Some(".include");
        } else if before.ends_with(b"#")
            || before.ends_with(b"%:")
            || (before.ends_with(b"*/") && before.contains(&b'#'))
        {
            match header_name(after) {
                Some((name, true)) => mentions.quoted.push(name),
                Some((name, false)) => mentions.angled.push(name),
                None => mentions.computes_include = true,
            }
        }
    }
    mentions
}

impl Mentions {
    /// `before` is the line up to `__has_include`.
    fn note_test(&mut self, before: &[u8], after: &[u8]) {
        let in_macro = before.windows(7).any(|word| word == b"define " || word == b"define\t");
        let is_only_named =
            [&b"defined"[..], b"defined(", b"defined (", b"define"].iter().any(|word| before.ends_with(word));
        match after.strip_prefix(b"(").map(|argument| header_name(skip_blanks(argument))) {
            _ if is_only_named => {}
            // A quoted name is looked for beside whichever file uses the macro.
            Some(Some((name, is_quoted))) if !(is_quoted && in_macro) => self.tested.push(name),
            None if !in_macro => {}
            _ => self.volatile = Some("__has_include through a macro"),
        }
    }
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..] | [b'\\', b'\n', rest @ ..] | [b'\\', b'\r', b'\n', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map_or(&[], |end| &rest[end + 2..]),
            _ => return text,
        }
    }
}

/// The name that starts `text`, and whether it is in quotes.
pub fn header_name(text: &[u8]) -> Option<(String, bool)> {
    let (&open, rest) = text.split_first().filter(|(open, _)| b"\"<".contains(open))?;
    let close = if open == b'<' { b'>' } else { b'"' };
    let end = memchr::memchr3(close, b'\n', b'\\', rest).filter(|&end| rest[end] == close)?;
    Some((str::from_utf8(&rest[..end]).ok()?.to_owned(), open == b'"'))
}

fn contains(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

/// What in a header keeps it from being precompiled. Stacks of pragmas are fine if each push has its pop.
pub fn against_precompiling(text: &[u8]) -> Option<&'static str> {
    let count = |word: &str| memmem::find_iter(text, word).count();
    NOT_PRECOMPILED.into_iter().find(|&word| match word {
        "push_macro" => count(word) > count("pop_macro"),
        "GCC visibility" => count("GCC visibility push") > count("GCC visibility pop"),
        // It makes an allocation function type-aware.
        "type_identity" => count(word) > 0 && count("operator new") + count("operator delete") > 0,
        _ => count(word) > 0,
    })
}

/// Whether a header may hold code for the device, other than `constexpr` functions, which are instantiated where used.
pub fn has_device_code(text: &[u8]) -> bool {
    let is_constexpr = |at: usize| {
        let is_end = |byte: &u8| b"(;={}[#".contains(byte);
        let start = text[..at].iter().rposition(|byte| is_end(byte) || b">\n".contains(byte)).unwrap_or(0);
        let line_start = memchr::memrchr(b'\n', &text[..at]).unwrap_or(0);
        let end = text[at..].iter().position(is_end).map_or(text.len(), |end| at + end);
        let is_function = text.get(end) == Some(&b'(');
        is_function && contains(&text[start..end], "constexpr") && !contains(&text[line_start..at], "define")
    };
    ["__global__", "__constant__", "__managed__", "(global)", "(device", "host_device"]
        .iter()
        .any(|word| contains(text, word))
        || !memmem::find_iter(text, "__device__").all(is_constexpr)
}

/// Whether a pragma may turn off a warning that comes from the back end.
pub fn names_back_end_warning(text: &[u8]) -> bool {
    const GROUPS: [&str; 6] =
        ["attribute-warning", "backend-plugin", "everything", "frame-larger-than", "inline-asm", "pass-failed"];
    memmem::find_iter(text, "-W").any(|at| GROUPS.iter().any(|group| text[at + 2..].starts_with(group.as_bytes())))
}

/// Whether it neither declares a template nor names one of the standard library's.
pub fn is_c(text: &[u8]) -> bool {
    let declares = |at: usize| text[at + "template".len()..].trim_ascii_start().starts_with(b"<");
    !contains(text, "std::") && !memmem::find_iter(text, "template").any(declares)
}

pub fn has_device_templates(text: &[u8]) -> bool {
    contains(text, "template") && ["__device__", "__global__", "DEVICE"].iter().any(|word| contains(text, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_in_every_form() {
        let found = scan(b"# include \"a.h\"\n#include_next <b>\n#/**/include \\\n \"c.h\"\n#if __has_include( <d> )\n// we include it");
        assert_eq!(
            (found.quoted, found.angled, found.tested),
            (vec!["a.h".into(), "c.h".into()], vec!["b".into()], vec!["d".into()])
        );
        assert!(!found.computes_include && found.volatile.is_none());
        assert!(scan(b"#include NAME").computes_include);
    }

    #[test]
    fn a_test_that_cannot_be_resolved_is_volatile() {
        for text in [
            "#if __has_include(NAME)",
            "#define HAS __has_include\n",
            "#define A __has_include(\"a.h\")",
            "puts(__TIME__)",
        ] {
            assert!(scan(text.as_bytes()).volatile.is_some(), "{text}");
        }
        for text in [
            "#ifdef __has_include\n",
            "#define __has_include(x) 0",
            "#if defined(__has_include)",
            "#define A __has_include(<a>)",
        ] {
            assert!(scan(text.as_bytes()).volatile.is_none(), "{text}");
        }
    }

    #[test]
    fn only_constexpr_functions_are_not_device_code() {
        assert!(!has_device_code(
            b"template <class T = int>\n__host__ __device__ constexpr T f(); constexpr __device__ int g();"
        ));
        for text in
            ["constexpr int n = 1; __device__ int f();", "#define HD __device__\nconstexpr int f();", "__global__"]
        {
            assert!(has_device_code(text.as_bytes()), "{text}");
        }
    }
}
