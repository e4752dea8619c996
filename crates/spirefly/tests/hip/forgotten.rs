//! What clang forgets in a precompiled header never reaches an object.

use crate::precompiled::{large, rebuild, second_build};
use crate::project::{KERNEL, Project, assert_has};

const LOSES: &str = "whose order or use it would lose";

#[test]
fn definitions_keep_their_order() {
    for header in [
        "namespace n { __global__ void one() {} }\n__global__ void two() {}",
        "int next();\nnamespace n { int one = next(); }\nint two = next();",
        "int next();\ninline int one = next();\nnamespace n { inline int two = next(); }\ninline int three = next();",
        "struct A { virtual void f(); };\nvoid A::f() {}",
        "int one = 1;\nnamespace n { int two = 2; }\nint three = 3;",
        "namespace n { asm(\"one:\"); }\nasm(\"two:\");",
        "void step(int);\nnamespace n { [[gnu::constructor]] static void one() { step(1); } }
         [[gnu::constructor]] static void two() { step(2); }",
    ] {
        assert_has(&second_build(header, KERNEL, "-O2"), &[LOSES]);
    }
}

#[test]
fn a_device_variable_that_the_host_uses_is_registered_under_its_name() {
    for (variable, flags) in [
        ("static __device__ int flag;", "-O2"),
        ("static __device__ int flag;", "-O2 -fgpu-rdc"),
        ("inline __device__ int flag;", "-O2"),
        ("#define THERE __attribute__((constant))\nint other();\nstatic THERE int (*flag)();", "-O2"),
    ] {
        let header = format!("{variable}\ninline void* address() {{ return &flag; }}");
        assert_has(&second_build(&header, "void* f() { return address(); }", flags), &[LOSES]);
    }
    let table = "static __device__ int table[] = {1, 2};";
    let printed = second_build(table, "void* f() { return table; }", "-O2 -fgpu-rdc");
    assert_has(&printed, &["host compile of a.hip: used a precompiled header of 2"]);
}

#[test]
fn pragmas_and_attributes_keep_their_effect() {
    for (header, body, word) in [
        ("#pragma GCC visibility push(hidden)", "void f() {}", "GCC visibility"),
        ("#pragma clang fp eval_method(double)", "float f(float a) { return a * a + a; }", "eval_method"),
        ("#define OLD 1\n#pragma clang deprecated(OLD)", "int f() { return OLD; }", "clang deprecated"),
        ("[[gnu::section(\"own\")]] inline int count = 1;", "int f() { return ++count; }", "attribute section"),
        ("extern \"C\" inline void a() {}\n[[gnu::alias(\"a\")]] void b();", "void f() { b(); }", "attribute alias"),
        ("[[clang::annotate(\"a\")]] inline void a() {}", "void f() { a(); }", "attribute annotate"),
        ("#pragma weak never", "", "pragma weak"),
        (
            "namespace std { template <class> struct type_identity {}; enum class align_val_t : __SIZE_TYPE__ {}; }
             template <class T> void* operator new(std::type_identity<T>, __SIZE_TYPE__, std::align_val_t);",
            "",
            "type_identity",
        ),
    ] {
        assert_has(&second_build(header, body, "-O2"), &["since a header has", word]);
    }
}

#[test]
fn types_without_names_keep_their_numbers() {
    let header = "static struct { int a; } first;\ntemplate <class T> int take(T) { return 1; }";
    let body = "enum { second };\nint f() { return take(second) + take(first); }";
    assert_has(&second_build(header, body, "-O0"), &["host compile of a.hip: ran again"]);
}

#[test]
fn an_upper_header_may_specialize_and_instantiate_a_lower_ones_templates() {
    let named = "using A = S<int>; A* declared();";
    let function = "template <class T> constexpr int g(T) { return 1; } using Named = decltype(g(1));";
    let restricted =
        "template <class T> struct S { static constexpr int f(int*, int*); }; static_assert(sizeof(S<int>));
        template <class T> constexpr int S<T>::f(int* __restrict a, int* __restrict b) { return a ? *a = 1, *b : 0; }";
    let member = "template <class T> struct S { template <class U> constexpr int m(U) { return 1; } };
        static_assert(sizeof(S<int>));";
    let text = "template <class T> struct S { static constexpr char text[] = \"abc\"; }; static_assert(sizeof(S<int>));
        template <int N> constexpr int size(const char (&)[N]) { return N; } constexpr int size(...) { return 0; }";
    let complete = "static_assert(sizeof(A));";
    for (lower, upper, body) in [
        (
            &*format!("template <class T> struct S {{ volatile T a; T b[9]; }}; {named}"),
            complete,
            "(A* p) { p[0] = p[1]; return 0; }",
        ),
        (&format!("template <class T> struct S {{ T a; T b[]; }}; {named}"), complete, "(A a) { return a.a; }"),
        (function, "template int g(int);", "(int x) { return g(x); }"),
        (restricted, "static_assert(!S<int>::f(0, 0));", "(int* a, int* b) { *b = 2; return S<int>::f(a, b); }"),
        (
            member,
            "template <> template <class U> constexpr int S<int>::m(U) { return 2; }",
            "() { return S<int>().m(0); }",
        ),
        (text, "static_assert(S<int>::text[0]);", "() { return size(S<int>::text); }"),
        (
            "template <class T> int g(T) { return 1; } using Named = decltype(g(1));",
            "template <> int g(int);",
            "(); int h() { return g(1); }",
        ),
    ] {
        let project = Project::new(&[("lower.h", &large(lower)), ("upper.h", &large(upper))]);
        let build = |name, includes: &str| {
            let source = format!("{includes}__attribute__((host, device)) int f{body}");
            rebuild(&project, name, &source, "-O2 -fgpu-rdc")
        };
        assert_has(&["a.hip", "b.hip"].map(|name| build(name, "#include \"lower.h\"\n"))[1], &["of 1 leading"]);
        let both = ["c.hip", "d.hip", "e.hip"].map(|name| build(name, "#include \"lower.h\"\n#include \"upper.h\"\n"));
        let tried = both.concat().matches("precompiled 2 leading").count() + both.concat().matches(LOSES).count();
        assert_eq!(tried, 2, "{lower} {upper}: {both:#?}");
    }
}

#[test]
fn a_default_argument_that_an_upper_layer_instantiates_is_destroyed_in_time() {
    let lower = "#define BOTH __attribute__((host, device))
        struct Owner { BOTH Owner(); BOTH ~Owner(); };
        struct Plain { int x[9]; };
        BOTH void after();
        BOTH int inner(const Owner& = Owner());
        template <class T> struct S { BOTH static void f(PARAMETER); };
        static_assert(sizeof(S<int>) == 1);";
    for (parameter, can_be_kept) in [
        ("const Owner& = Owner()", true),
        ("Owner = {}", true),
        ("const Plain& = Plain()", true),
        ("int = inner(Owner())", true),
        ("int = sizeof(T)", true),
        ("int = inner()", false),
        ("int = sizeof(inner(Owner()))", false),
    ] {
        for clang in ["clang-19", "clang-22"] {
            let project = Project::new(&[
                ("hip/lower.h", &large(&lower.replace("PARAMETER", parameter))),
                ("upper.h", &large("using Unused = decltype(S<int>::f());")),
            ]);
            project.write_script("spirefly", &format!("SPIREFLY_CLANG={clang} exec $SF \"$@\""));
            let build = |name: &str, includes: &str| {
                let calls = "{ S<int>::f(); after(); S<int>::f(); }";
                project.write(name, format!("{includes}__attribute__((device)) void d() {calls} void h() {calls}"));
                let build = format!("./spirefly -nogpuinc -nogpulib -I. -O1 -fgpu-rdc -c {name}");
                project.ok(&format!("{build} --explain -o a.o; SPIREFLY_CACHE=off {build} -o b.o; cmp a.o b.o"))
            };
            assert_has(&["a.hip", "b.hip"].map(|name| build(name, "#include <hip/lower.h>\n"))[1], &["of 1 leading"]);
            let printed = ["c.hip", "d.hip"].map(|name| build(name, "#include <hip/lower.h>\n#include \"upper.h\"\n"));
            let expected = if can_be_kept { "header of 2 leading" } else { "when a default argument is destroyed" };
            assert_eq!(printed[1].matches(expected).count(), 2, "{parameter}, {clang}: {printed:#?}");
        }
    }
}
