//! Finds variables on the device, also behind macros.

use super::{Header, Token, Words, add_macros, after_group, attribute_list, is_end};

const PLACES: [&str; 3] = ["device", "constant", "managed"];
/// Their parentheses do not make a function of what is declared.
const SPECIFIERS: [&str; 5] = ["__align__", "__attribute__", "__declspec", "alignas", "decltype"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceVariables {
    None,
    Declared,
    Defined,
    Inline,
}

pub fn device_variables(headers: &[Header]) -> DeviceVariables {
    let usual = PLACES.map(|place| format!("__{place}__"));
    let mut words: Words = usual.iter().map(|word| word.as_bytes()).collect();
    add_macros(headers, &mut words, |body, words| declared(body, words).any(|found| found.is_none()));
    let bodies = headers.iter().flat_map(|header| &header.macros).map(|tokens| &tokens[1..]);
    let runs = headers.iter().map(|header| &header.code[..]).chain(bodies);
    runs.flat_map(|tokens| declared(tokens, &words)).flatten().max().unwrap_or(DeviceVariables::None)
}

/// For each mark of a place on the device, what it stands on. `None` if the tokens end before that shows.
fn declared(tokens: &[Token], words: &Words) -> impl Iterator<Item = Option<DeviceVariables>> {
    let is_place = |word: &Token| PLACES.iter().any(|place| *word == place.as_bytes());
    let is_mark = move |&at: &usize| {
        words.contains(tokens[at]) || attribute_list(&tokens[at..]).is_some_and(|group| group.iter().any(is_place))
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

#[cfg(test)]
mod tests {
    use super::*;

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
}
