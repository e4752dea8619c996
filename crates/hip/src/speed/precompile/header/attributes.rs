//! Finds attributes that a precompiled header does not keep.

use super::{Header, Token, Words, add_macros, attribute_list};

/// A precompiled header drops an alias, and a section's flags, so that its variables would be read-only. An
/// annotation would name its header in another way.
const LOST_ATTRIBUTES: [&str; 5] = ["alias", "allocate", "annotate", "ifunc", "section"];

/// The first that the headers' code uses, itself or through a macro.
pub fn lost_attribute(headers: &[Header]) -> Option<&'static str> {
    let is_used = |name: &&str| {
        let is_it =
            |pair: &[Token]| pair[1] == b"(" && str::from_utf8(pair[0]).is_ok_and(|it| it.trim_matches('_') == *name);
        let uses = |tokens: &[Token], macros: &Words| {
            let mut lists = (0..tokens.len()).filter_map(|at| attribute_list(&tokens[at..]));
            tokens.iter().any(|token| macros.contains(token)) || lists.any(|list| list.windows(2).any(is_it))
        };
        let mut macros = Words::default();
        add_macros(headers, &mut macros, uses);
        headers.iter().any(|header| uses(&header.code, &macros))
    };
    LOST_ATTRIBUTES.into_iter().find(is_used)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_attribute_in_use_counts() {
        let lost = |text: &str| lost_attribute(&[Header::new(text.as_bytes())]);
        let macros = "#define OWN IN(\"own\")\n#define IN(name) __attribute__((used, __section__(name)))\n";
        assert_eq!((lost(macros), lost(&format!("{macros} OWN int a;"))), (None, Some("section")));
        assert_eq!(lost("[[gnu::alias(\"a\")]] int b();"), Some("alias"));
        assert_eq!(lost("file.section(\"a\"); f(allocate(n)); // __attribute__((section(\"a\")))"), None);
    }
}
