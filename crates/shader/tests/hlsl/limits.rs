//! Each limit: a source well past it is refused by name, and one close below it compiles, on a small thread.

use libtest_mimic::{Failed, Trial};
use spirefly_shader::{Includes, Source, compile};

struct Limit {
    name: &'static str,
    source: fn(usize) -> String,
    allowed: usize,
    refused: usize,
    message: &'static str,
}

/// A shader that stores the `uint` that `body` returns. `x` is not known until it runs.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "RWBuffer<uint> o;\n{declarations}\nuint f(uint x) {{ {body} }}\n[numthreads(1, 1, 1)] void main() {{ o[0] = f(o[1]); }}"
    )
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| line(n, n - 1) + "\n").collect()
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

const NESTED: &str = "nested more than";

#[rustfmt::skip]
const LIMITS: [Limit; 20] = [
    Limit { name: "brackets", allowed: 2000, refused: 100_000, message: NESTED,
        source: |n| shader("", &format!("return {};", nest("(", "x", ")", n))) },
    Limit { name: "operators", allowed: 2000, refused: 100_000, message: NESTED,
        source: |n| shader("", &format!("return {};", nest("", "x", " * x", n))) },
    Limit { name: "calls in calls", allowed: 2000, refused: 100_000, message: NESTED,
        source: |n| shader("", &format!("return {};", nest("countbits(", "x", ")", n))) },
    Limit { name: "blocks", allowed: 2000, refused: 100_000, message: NESTED,
        source: |n| shader("", &nest("{", "return x;", "}", n)) },
    Limit { name: "else if", allowed: 1000, refused: 100_000, message: NESTED,
        source: |n| shader("", &(lines(n, |n, _| format!("if (x == {n}) o[{n}] = x; else")) + "; return x;")) },
    Limit { name: "conditions of the preprocessor", allowed: 2000, refused: 100_000, message: NESTED,
        source: |n| shader(&format!("#if {}\n#endif", nest("(", "1", ")", n)), "return x;") },
    Limit { name: "macro arguments", allowed: 1000, refused: 2000, message: "macro calls are nested",
        source: |n| shader("#define F(a) a", &format!("return {};", nest("F(", "x", ")", n))) },
    Limit { name: "macro expansion", allowed: 16, refused: 60, message: "expands to more than",
        source: |n| shader(&format!("#define M0 ;\n{}", lines(n, |n, m| format!("#define M{n} M{m} M{m}"))), &format!("M{n} return x;")) },
    Limit { name: "pasting", allowed: 16, refused: 60, message: "`#` and `##` make more than",
        source: |n| shader("#define J(a) a##a\n#define D(a) J(a)", &format!("uint {}; return x;", nest("D(", "a", ")", n))) },
    Limit { name: "include depth", allowed: 190, refused: 1000, message: "includes are nested",
        source: |n| shader(&format!("#define DEPTH {n}\n#include \"deeper\""), "return x;") },
    Limit { name: "include count", allowed: 10, refused: 60, message: "files are included",
        source: |n| shader(&format!("#define DEPTH {n}\n#include \"wider\""), "return x;") },
    Limit { name: "template depth", allowed: 250, refused: 100_000, message: "instantiated more than",
        source: |n| shader("template <int N> struct S { static const uint v = S<N - 1>::v + 1; };\ntemplate <> struct S<0> { static const uint v = 0; };", &format!("return S<{n}>::v;")) },
    Limit { name: "template instances", allowed: 10, refused: 30, message: "template instances",
        source: |n| shader("template <int N, int K> struct S { static const uint v = S<N - 1, 2 * K>::v + S<N - 1, 2 * K + 1>::v; };\ntemplate <int K> struct S<0, K> { static const uint v = 1; };", &format!("return S<{n}, 0>::v;")) },
    Limit { name: "types in types", allowed: 120, refused: 10_000, message: "types are nested",
        source: |n| shader(&format!("struct S0 {{ uint a; }};\n{}", lines(n, |n, m| format!("struct S{n} {{ S{m} a; }};"))), &format!("return (uint)(S{n})x;")) },
    Limit { name: "array size", allowed: 1 << 27, refused: 1 << 30, message: "elements",
        source: |n| shader(&format!("struct S {{ uint a[{n}]; }};\nStructuredBuffer<S> s;"), "return s[0].a[x];") },
    Limit { name: "arrays of constants", allowed: 60_000, refused: 1 << 27, message: "elements",
        source: |n| shader("", &format!("uint a[{n}] = (uint[{n}])x; a[x] = 1; return a[x + 1];")) },
    Limit { name: "copies of arrays", allowed: 1000, refused: 1 << 26, message: "copied whole",
        source: |n| shader(&format!("struct S {{ int2x2 a[{n}]; }};\nRWStructuredBuffer<S> s;"), "s[0] = s[x]; return x;") },
    Limit { name: "call depth", allowed: 1000, refused: 10_000, message: "too deep",
        source: |n| shader(&format!("uint g0(uint x) {{ return x * x; }}\n{}", lines(n, |n, m| format!("uint g{n}(uint x) {{ return g{m}(x); }}"))), &format!("return g{n}(x);")) },
    Limit { name: "inlining", allowed: 10, refused: 60, message: "with its calls inlined",
        source: |n| shader(&format!("uint g0(uint x) {{ return o[x]; }}\n{}", lines(n, |n, m| format!("uint g{n}(uint x) {{ return g{m}(g{m}(x)); }}"))), &format!("return g{n}(x);")) },
    // A loop that is too long to unroll stays a loop, unless it has to be unrolled.
    Limit { name: "unrolling", allowed: 8, refused: 1 << 30, message: "offset",
        source: |n| shader("Texture2D<uint> t;\nSamplerState s;", &format!("[unroll] for (int i = 0; i < {n}; i++) x += t.SampleLevel(s, 0, 0, i & 7); return x;")) },
];

pub fn trials() -> Vec<Trial> {
    LIMITS.iter().map(|limit| Trial::test(format!("limits: {}", limit.name), || check(limit))).collect()
}

fn check(limit: &Limit) -> Result<(), Failed> {
    const SMALL_STACK: usize = 128 << 10;
    let options = crate::options("-T cs_6_7")?;
    let includes = Includes(|path: &str| match path {
        "deeper" => Some("#if __INCLUDE_LEVEL__ < DEPTH\n#include \"deeper\"\n#endif"),
        "wider" => Some("#if __INCLUDE_LEVEL__ < DEPTH\n#include \"wider\"\n#include \"wider\"\n#endif"),
        _ => None,
    });
    let [allowed, refused] = std::thread::scope(|scope| {
        let run = |size| compile(Source::new("limit.hlsl", (limit.source)(size)), &options, &includes).into_result();
        let both = move || [limit.allowed, limit.refused].map(run);
        std::thread::Builder::new().stack_size(SMALL_STACK).spawn_scoped(scope, both).unwrap().join().unwrap()
    });
    crate::validate(&allowed?, &options)?;
    match refused.map_err(|error| error.to_string()) {
        Err(text) if text.contains(limit.message) => Ok(()),
        Err(text) => Err(text.chars().take(600).collect::<String>().into()),
        Ok(_) => Err("it compiled".into()),
    }
}
