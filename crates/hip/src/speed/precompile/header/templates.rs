//! Finds what keeps a template's declaration and its instances from being in different layers.

use super::{Header, Token, is_end};

impl Header<'_> {
    /// Whether `test` holds for the tokens before and from some place, in the code or in a macro.
    fn has(&self, test: impl Fn(&[Token], &[Token]) -> bool) -> bool {
        std::iter::once(&self.code)
            .chain(&self.macros)
            .any(|tokens| (0..tokens.len()).any(|at| test(&tokens[..at], &tokens[at..])))
    }

    /// `template` before anything but `<` or a member's name, with `extern` or without.
    pub fn has_explicit_instances(&self) -> bool {
        self.has(|before, from| {
            let names_member = matches!(before, [.., b"."] | [.., b":", b":"] | [.., b"-", b">"]);
            matches!(from, [b"template", next, ..] if *next != b"<") && !names_member
        })
    }

    /// Whether it has something that a layer forgets, where that instantiates or specializes a template from one below.
    pub fn must_not_be_divided(&self) -> bool {
        let specializes_member =
            |_: &[Token], from: &[Token]| matches!(from, [b"template", b"<", b">", b"template", ..]);
        self.has_explicit_instances()
            || self.has(specializes_member)
            || self.has(is_volatile_object)
            || self.has_open_array()
    }

    /// In a class or as a template, with no bound.
    fn has_open_array(&self) -> bool {
        let in_tokens = |tokens: &[Token], mut is_class: Vec<bool>| {
            tokens.split_inclusive(|token| is_end(token)).any(|statement| {
                let is_member = is_class.last() == Some(&true) || statement[0] == b"template";
                match statement[statement.len() - 1] {
                    b"{" => is_class.push(opens_class(statement)),
                    b"}" => drop(is_class.pop()),
                    _ => {}
                }
                let is_open =
                    |four: &[Token]| matches!(four, [name, b"[", b"]", b";" | b"=" | b"{" | b"["] if *name != b"=");
                is_member && statement.windows(4).any(is_open)
            })
        };
        in_tokens(&self.code, Vec::new()) || self.macros.iter().any(|tokens| in_tokens(tokens, vec![true]))
    }
}

/// Not what a pointer or a reference leads to, nor a qualifier of a function, of `asm` or in a partial specialization.
fn is_volatile_object(before: &[Token], from: &[Token]) -> bool {
    let is_delimiter =
        |token: &&Token| matches!(token, [b'*' | b'&' | b'(' | b')' | b';' | b',' | b'>' | b'=' | b'[' | b'{']);
    let starts_class = || opens_class(before.rsplit(|token| is_end(token)).next().unwrap_or_default());
    matches!(from[0], b"volatile" | b"__volatile__")
        && !matches!(before, [.., b")"] | [.., b")", b"const"])
        && match from.iter().find(is_delimiter) {
            Some(&(b"*" | b"&" | b"(" | b")")) => false,
            Some(&b">") => !starts_class(),
            _ => true,
        }
}

/// As opposed to naming a template's parameter.
fn opens_class(statement: &[Token]) -> bool {
    let is_parameter = |at: usize| matches!(statement[..at].last(), Some(&(b"<" | b",")));
    (0..statement.len()).any(|at| matches!(statement[at], b"struct" | b"class" | b"union") && !is_parameter(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: fn(&Header) -> bool, expected: bool, texts: &[&str]) {
        texts.iter().for_each(|text| assert_eq!(test(&Header::new(text.as_bytes())), expected, "{text}"));
    }

    #[test]
    fn what_an_upper_layer_forgets() {
        let forgotten = [
            "struct A { volatile int n; };",
            "using B = Box<volatile int>;",
            "struct A { int* volatile p; };",
            "template <class T> struct A { void f() {} T rest[]; };",
            "template <class T> struct A { static constexpr char name[] = \"a\"; };",
            "template <class T> const T table[] = {1};",
            "extern template struct A<int>;",
            "#define INSTANCE(T) template void f(T)",
            "template <> template <class U> struct A<int>::B {};",
        ];
        check(|header| header.must_not_be_divided(), true, &forgotten);
        let kept = [
            "void f(volatile int* p) const volatile { asm volatile(\"\"); }",
            "template <class T> struct Size<volatile T> {};",
            "template <class T> void f() { T local[] = {1}; } const char name[] = \"a\";",
            "struct A { int operator[](int); void f(int all[]); };",
            "void f() { a.template get<0>(); T::template get<0>(); p->template get<0>(); }",
        ];
        check(|header| header.must_not_be_divided(), false, &kept);
    }
}
