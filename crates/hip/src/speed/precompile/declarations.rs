//! What a header may declare, found from its tokens without preprocessing it. Dead branches count too.

use rustc_hash::FxHashSet;

type Token<'a> = &'a [u8];

const PLACES: [&str; 3] = ["device", "constant", "managed"];
/// Their parentheses do not make a function of what is declared.
const SPECIFIERS: [&str; 5] = ["__align__", "__attribute__", "__declspec", "alignas", "decltype"];
/// A precompiled header drops an alias, and a section's flags, so that its variables would be read-only.
const LOST_ATTRIBUTES: [&str; 4] = ["alias", "allocate", "ifunc", "section"];

pub struct Header<'a> {
    /// All that is outside directives.
    code: Vec<Token<'a>>,
    /// Each `#define`, from its name on.
    macros: Vec<Vec<Token<'a>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceVariables {
    None,
    Declared,
    Defined,
    Inline,
}

impl<'a> Header<'a> {
    pub fn new(mut text: &'a [u8]) -> Self {
        let (mut header, mut directive) = (Header { code: Vec::new(), macros: Vec::new() }, None::<Vec<Token>>);
        while !text.is_empty() {
            let (token, rest) = text.split_at(token_length(text));
            text = rest;
            match (token, &mut directive) {
                ([b' ' | b'\t' | b'\r' | b'\\', ..] | [b'/', b'/' | b'*', ..], _) | (b"\n", None) => {}
                (b"#", None) => directive = Some(Vec::new()),
                (_, None) => header.code.push(token),
                (b"\n", Some(_)) => header.add_directive(directive.take()),
                (_, Some(tokens)) => tokens.push(token),
            }
        }
        header.add_directive(directive);
        header
    }

    fn add_directive(&mut self, tokens: Option<Vec<Token<'a>>>) {
        if let Some([b"define", definition @ ..]) = tokens.as_deref() {
            self.macros.extend((!definition.is_empty()).then(|| definition.to_vec()));
        }
    }

    fn runs(&self) -> impl Iterator<Item = &Vec<Token<'a>>> {
        std::iter::once(&self.code).chain(&self.macros)
    }

    /// Whether `test` holds for the tokens before and from some place, in the code or in a macro.
    fn has(&self, test: impl Fn(&[Token], &[Token]) -> bool) -> bool {
        self.runs().any(|tokens| (0..tokens.len()).any(|at| test(&tokens[..at], &tokens[at..])))
    }

    /// The first of `LOST_ATTRIBUTES` that it uses.
    pub fn lost_attribute(&self) -> Option<&'static str> {
        let lost = |group: &[Token]| {
            let names = group.windows(2).filter(|pair| pair[1] == b"(").filter_map(|pair| str::from_utf8(pair[0]).ok());
            names.map(|name| name.trim_matches('_')).find_map(|name| LOST_ATTRIBUTES.into_iter().find(|&it| it == name))
        };
        self.runs().flat_map(|tokens| (0..tokens.len()).filter_map(|at| attributes(&tokens[at..]))).find_map(lost)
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

pub fn device_variables(headers: &[Header]) -> DeviceVariables {
    let usual = PLACES.map(|place| format!("__{place}__"));
    let mut words: FxHashSet<Token> = usual.iter().map(|word| word.as_bytes()).collect();
    let macros = || headers.iter().flat_map(|header| &header.macros);
    loop {
        let is_another_word = |tokens: &&Vec<Token>| declared(&tokens[1..], &words).any(|found| found.is_none());
        let more: Vec<Token> =
            macros().filter(|it| !words.contains(it[0])).filter(is_another_word).map(|it| it[0]).collect();
        if more.is_empty() {
            let runs = headers.iter().map(|header| &header.code[..]).chain(macros().map(|tokens| &tokens[1..]));
            return runs.flat_map(|tokens| declared(tokens, &words)).flatten().max().unwrap_or(DeviceVariables::None);
        }
        words.extend(more);
    }
}

/// For each mark of a place on the device, what it stands on. `None` if the tokens end before that shows.
fn declared(tokens: &[Token], words: &FxHashSet<Token>) -> impl Iterator<Item = Option<DeviceVariables>> {
    let is_place = |word: &Token| PLACES.iter().any(|place| *word == place.as_bytes());
    let is_mark = move |&at: &usize| {
        words.contains(tokens[at]) || attributes(&tokens[at..]).is_some_and(|group| group.iter().any(is_place))
    };
    (0..tokens.len()).filter(is_mark).map(|at| {
        let has = |word: &[u8]| {
            let (before, after) = (tokens[..at].iter().rev(), tokens[at..].iter());
            before.take_while(|it| !is_end(it)).chain(after.take_while(|it| !is_end(it))).any(|it| *it == word)
        };
        Some(match is_variable(&tokens[at..])? {
            false => DeviceVariables::None,
            true if has(b"inline") => DeviceVariables::Inline,
            true if has(b"extern") => DeviceVariables::Declared,
            true => DeviceVariables::Defined,
        })
    })
}

fn is_variable(mut tokens: &[Token]) -> Option<bool> {
    let mut angles = 0;
    loop {
        tokens = match tokens {
            [] => return None,
            [b"operator", ..] => return Some(false),
            [b"[", b"[", ..] => after_group(tokens),
            [word, b"(", ..] if SPECIFIERS.iter().any(|it| *word == it.as_bytes()) => after_group(&tokens[1..]),
            [b"(", ..] if angles > 0 => after_group(tokens),
            [b"(", first, ..] => return Some(matches!(first, [b'*' | b'&' | b'-' | b'"' | b'\'' | b'0'..=b'9', ..])),
            [b";" | b"{", ..] => return Some(true),
            [b"=" | b"[", ..] if angles <= 0 => return Some(true),
            [token, rest @ ..] => {
                angles += i32::from(*token == b"<") - i32::from(*token == b">");
                rest
            }
        }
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

fn is_end(token: Token) -> bool {
    matches!(token, b";" | b"{" | b"}")
}

/// As opposed to naming a template's parameter.
fn opens_class(statement: &[Token]) -> bool {
    let is_parameter = |at: usize| matches!(statement[..at].last(), Some(&(b"<" | b",")));
    (0..statement.len()).any(|at| matches!(statement[at], b"struct" | b"class" | b"union") && !is_parameter(at))
}

/// The list of attributes that `tokens` start with, with its brackets.
fn attributes<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let ([b"__attribute__" | b"__declspec", group @ ..] | group @ [b"[", b"[", ..]) = tokens else { return None };
    Some(&group[..group.len() - after_group(group).len()])
}

/// What follows the brackets that `tokens` start with.
fn after_group<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(matches!(*token, b"(" | b"[")) - i32::from(matches!(*token, b")" | b"]"));
        depth <= 0
    };
    tokens.iter().position(closes).map_or(&[], |end| &tokens[end + 1..])
}

/// Comments and joined lines count as tokens, and each sign is one by itself.
fn token_length(text: &[u8]) -> usize {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match text {
        [b'/', b'/', ..] => memchr::memchr(b'\n', text).unwrap_or(text.len()),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4),
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        [quote @ (b'"' | b'\''), rest @ ..] => {
            let mut is_escaped = false;
            let is_last = |byte: &u8| {
                let was_escaped = is_escaped;
                is_escaped = *byte == b'\\' && !was_escaped;
                !was_escaped && (byte == quote || *byte == b'\n')
            };
            rest.iter().position(is_last).map_or(text.len(), |end| 1 + end + usize::from(rest[end] == *quote))
        }
        [b'0'..=b'9', ..] => text.iter().take_while(|byte| is_in_word(byte) || **byte == b'\'').count(),
        _ => text.iter().take_while(|byte| is_in_word(byte)).count().max(1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: fn(&Header) -> bool, expected: bool, texts: &[&str]) {
        texts.iter().for_each(|text| assert_eq!(test(&Header::new(text.as_bytes())), expected, "{text}"));
    }

    #[test]
    fn variables_are_told_from_functions() {
        let found = |text: &str| device_variables(&[Header::new(text.as_bytes())]);
        for text in [
            "static __device__ int counter;",
            "__constant__ T t[N] = {",
            "static __attribute__((used, device)) int n;",
            "#define B static A\n#define A \\\r\n __device__\nint f(); B int n;",
            "#define COUNTER(name) __managed__ int name;",
            "__device__ alignas(16) [[maybe_unused]] Pair<f(1), int> p;",
            "__device__ int (*call)(int);",
            "char quote = '\"'; __device__ int n(1'000);",
        ] {
            assert_eq!(found(text), DeviceVariables::Defined, "{text}");
        }
        assert_eq!(found("extern __device__ int a; __device__ extern int b[];"), DeviceVariables::Declared);
        assert_eq!(found("__device__ int a; inline __device__ int b;"), DeviceVariables::Inline);
        for text in [
            "__host__ __device__ int f(int x = 1); int n;",
            "#define A __device__\nint n; A T& operator=(T); A If<N == 1> f() {}",
            "// __device__ int a;\n/* __device__ int b; */ puts(\"\\\"__device__ int c;\"); set(device);",
        ] {
            assert_eq!(found(text), DeviceVariables::None, "{text}");
        }
    }

    #[test]
    fn only_an_attribute_counts_as_one() {
        let lost = |text: &str| Header::new(text.as_bytes()).lost_attribute();
        assert_eq!(lost("#define IN(name) __attribute__((used, __section__(name)))"), Some("section"));
        assert_eq!(lost("[[gnu::alias(\"a\")]] int b();"), Some("alias"));
        assert_eq!(lost("file.section(\"a\"); f(allocate(n)); // __attribute__((section(\"a\")))"), None);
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
