//! Precompiled headers change nothing but the time.

use crate::project::{KERNEL, Project, assert_has, assert_lacks, example};

/// Enough text for a header to be worth precompiling.
pub fn large(header: &str) -> String {
    format!("{header}\n{}", "// Padding to make it weigh as much as a real header.\n".repeat(22_000))
}

/// Builds two files that start alike, checks the second against a plain build, and gives its explanation.
#[track_caller]
pub fn second_build(header: &str, body: &str, flags: &str) -> String {
    let start = "// A comment.\n\n#include \"shared.h\"\n";
    let project = Project::new(&[
        ("include/shared.h", &large(header)),
        ("one/a.hip", start),
        ("two/a.hip", &format!("/* Another\n   comment. */\n{start}{body}")),
    ]);
    let build =
        format!("$SF -nogpuinc -nogpulib -include $(dirname $PWD)/bare.h -I../include a.hip -c -MD -MT a {flags}");
    project.ok(&format!("cd one; {build}"));
    let fast = project.run(&format!("cd two; {build} --explain -o fast.o"));
    let plain = project.run(&format!("cd two; SPIREFLY_CACHE=off {build} -o plain.o"));
    let (explanation, messages): (Vec<&str>, Vec<&str>) =
        fast.stderr.split_inclusive('\n').partition(|line| line.starts_with("spirefly: "));
    assert_eq!((fast.status, messages.concat()), (plain.status, plain.stderr));
    if plain.status == Some(0) {
        assert!(project.read("two/fast.o") == project.read("two/plain.o"), "{}", explanation.concat());
        assert_eq!(project.text("two/fast.d"), project.text("two/plain.d"));
    }
    explanation.concat()
}

const USED: [&str; 2] = [
    "gfx906 compile of a.hip: used a precompiled header of 2 leading includes",
    "host compile of a.hip: used a precompiled header of 2 leading includes",
];

#[test]
fn counters_pragmas_paths_and_unguarded_headers_come_out_the_same() {
    let header = "constexpr int first = __COUNTER__;\nstruct Unguarded {};\n#pragma pack(1)
                  #pragma clang diagnostic ignored \"-Wunused-variable\"
                  template <class T> __device__ const char* place() { return T() ? __FILE__ : __builtin_FILE(); }";
    let body = "struct Packed { char c; int i; };
                __global__ void k(long* p) { int unused; p[0] = __COUNTER__ + sizeof(Packed) + __LINE__; p[1] = (long)place<int>(); }";
    for level in ["-O0", "-O2"] {
        assert_has(&second_build(header, body, &format!("-Wall -Wno-pragma-pack {level}")), &USED);
    }
}

#[test]
fn messages_come_out_the_same() {
    let header = "#warning in the header\n[[deprecated]] inline int old() { return 0; }";
    assert_has(&second_build(header, "int f() { return old(); }", ""), &USED);
    assert_has(&second_build(header, "int f() { return old(1); }", ""), &["it failed on one"]);
    let header = "template <class T> void drop(T value) { T(1) << (8 * sizeof(value)); }";
    assert_has(&second_build(header, "void f() { drop(1); }", ""), &USED);
}

#[test]
fn errors_that_wait_for_a_use_on_the_device_are_clangs() {
    let header = "int on_host();\ninline __host__ __device__ int either() { return on_host(); }";
    assert_has(&second_build(header, "__global__ void k(int* p) { *p = either(); }", "-O2"), &USED);
    // Here the use is in the header, and the error arises only at the end of a compile.
    let header =
        "__device__ int on_device();\ntemplate <class T> __host__ __device__ T either() { return on_device(); }
                  int f() { return either<int>(); }";
    let project = Project::new(&[("shared.h", &large(header)), ("a.hip", "#include \"shared.h\"\n")]);
    let build = "$SF -nogpuinc -nogpulib -include $PWD/bare.h --offload-host-only -c a.hip --explain";
    let printed = [(); 3].map(|()| project.run(build).stderr);
    printed.iter().for_each(|it| assert_has(it, &["error: reference to __device__ function 'on_device'"]));
    assert_has(&printed.concat(), &["did not precompile"]);
}

#[test]
fn a_compile_loads_only_the_functions_that_it_uses() {
    let start = "#include \"shared.h\"\n";
    let header = large("inline int used() { return 1; }\ninline int unused() { return 2; }");
    let project = Project::new(&[
        ("shared.h", &header),
        ("a.hip", start),
        ("b.hip", &format!("{start}int f() {{ return used(); }}")),
    ]);
    let refusing =
        |name| format!("-nogpuinc -nogpulib -c --explain -Xclang -error-on-deserialized-decl -Xclang {name}");
    for (name, reason) in [("unused", "host compile of b.hip: used a precompiled header"), ("used", "it failed on one")]
    {
        assert_has(&project.ok(&format!("$SF {0} a.hip; $SF {0} b.hip", refusing(name))), &[reason]);
    }
}

#[test]
fn real_headers_give_the_same_device_code_unoptimized_too() {
    let project = Project::new(&[]);
    let build = "$SF --offload-device-only --offload-arch=gfx90a --explain";
    let (first, second) = (example("saxpy.hip"), example("norm.hip"));
    for level in ["-O0", "-O3"] {
        let printed =
            project.ok(&format!("{build} {level} {first} -o a 2> /dev/null; {build} {level} {second} -o fast"));
        assert_has(&printed, &["used a precompiled header of", "leading include"]);
        assert_lacks(&printed, &["ran again"]);
        project.ok(&format!("SPIREFLY_CACHE=off {build} {level} {second} -o plain; cmp fast plain"));
    }
}

#[test]
fn files_share_the_header_that_their_own_headers_start_with() {
    let common = large("#pragma once\n#warning common\nconstexpr int first = __COUNTER__;\n#include \"hook.h\"");
    let own = |name| {
        format!("// Mine.\n#pragma once\n\n#include \"common.h\"\nconstexpr int {name} = __COUNTER__ + first;\n")
    };
    let source = |name| {
        format!("#include \"{name}.h\"\n__attribute__((global)) void k(int* p) {{ *p = {name} + __COUNTER__; }}\n")
    };
    let project = Project::new(&[("src/common.h", &common), ("src/hook.h", "")]);
    for name in ["a", "b", "c"] {
        project.write(&format!("src/{name}.h"), own(name));
        project.write(&format!("src/{name}.hip"), source(name));
    }
    let build = |name: &str| {
        let build = format!("$SF -nogpuinc -nogpulib --offload-device-only src/{name}.hip -MD -MT a");
        let fast = project.ok(&format!("{build} --explain -o fast.o"));
        let plain =
            project.ok(&format!("SPIREFLY_CACHE=off {build} -o plain.o; cmp fast.o plain.o; diff fast.d plain.d"));
        assert!(fast.starts_with(&plain), "{fast}\n{plain}");
        fast
    };
    build("a");
    assert_has(&build("b"), &["used a precompiled header of 1 leading include"]);
    // Read ahead, the common header would now reach `c.h` before its own end.
    project.write("src/hook.h", "#include \"c.h\"\nconstexpr int last = __COUNTER__;\n");
    for name in ["a", "b"] {
        build(name);
    }
    assert_lacks(&build("c"), &["used a precompiled header of 1"]);
}

#[test]
fn templates_that_a_header_uses_keep_their_order() {
    let header = "template <class T> __host__ __device__ __attribute__((noinline)) T one(T x) { return x + 1; }
                  template <class T> __host__ __device__ __attribute__((noinline)) T two(T x) { return x + 2; }
                  inline __host__ __device__ int both(int x) { return two(one(x)); }";
    let body = "__global__ void k(int* p) { p[0] = two(p[0]); p[1] = one(p[1]); }
                int host(int x) { x = two(x); return one(x); }";
    assert_has(&second_build(header, body, "-O2"), &USED);
}

#[test]
fn processors_share_the_wrapper_and_keep_their_own_macros() {
    // glibc's headers define `_XOPEN_SOURCE` anew.
    let source = "#ifdef __gfx90a__\n#warning wide\n#endif
                  __attribute__((device)) char name[] = __amdgcn_target_id__;
                  __attribute__((device)) int values[] = {__AMDGCN_WAVEFRONT_SIZE, _XOPEN_SOURCE, __AMDGCN_CUMODE__};";
    let project = Project::new(&[("a.hip", source)]);
    let build = "$SF -O2 a.hip --offload-device-only --offload-arch=gfx90a:xnack+,gfx1030 -D_XOPEN_SOURCE=600";
    let fast = project.ok(&format!("{build} --explain -o fast"));
    let plain = project.ok(&format!("SPIREFLY_CACHE=off {build} -o plain; cmp fast plain"));
    assert!(fast.starts_with(&plain) && plain.contains("wide"), "{fast}\n{plain}");
    assert_eq!(fast.matches("the runtime wrapper on another pass's").count(), 1, "{fast}");
    assert_eq!(fast.matches("used a precompiled header of the runtime wrapper").count(), 2, "{fast}");

    project
        .write("own/new", "#ifdef __gfx1030__\n#define SEEN 1\n#else\n#define SEEN 2\n#endif\n#include_next <new>\n");
    project.write("a.hip", "__attribute__((device)) int seen = SEEN;");
    let fast = project
        .ok(&format!("{build} -Iown --explain -o fast; SPIREFLY_CACHE=off {build} -Iown -o plain; cmp fast plain"));
    assert_lacks(&fast, &["another pass's"]);
}

/// Its function's type has a spelling, which no file below loads.
const FIRST_SPELLING: &str = "template <bool> struct If { using Type = void; };
    namespace n { template <class T> struct Is { static constexpr bool value = true; };
                  template <class T> typename If<Is<T>::value>::Type unused(T); }";

#[test]
fn names_that_depend_on_the_first_spelling_of_a_type_are_the_plain_ones() {
    let start = "template <class T> typename If<n::Is<T>::value>::Type";
    let kernel = "__global__ k(T) {}\nvoid f() { k<<<1, 1>>>(1); }";
    for (body, flags, side) in [
        (kernel, "-O2", "gfx906"),
        (kernel, "-O2 -fgpu-rdc", "gfx906"),
        ("elsewhere(T);\nvoid f() { elsewhere(1); }", "-O2", "host"),
        ("here(T) {}\ntemplate void here(int);", "-O2", "host"),
        ("here(T) {}\nvoid f() { here(1); }", "-O0", "host"),
    ] {
        let again = format!("{side} compile of a.hip: ran again with no precompiled header, since one may change");
        assert_has(&second_build(FIRST_SPELLING, &format!("{start} {body}"), flags), &[&again]);
    }
}

#[test]
fn with_debug_info_only_the_names_that_other_objects_see_are_checked() {
    let start = "#include \"bare.h\"\n#include \"shared.h\"\n";
    let project = Project::new(&[("shared.h", &large(FIRST_SPELLING)), ("a.hip", start)]);
    let build = "$SF -nogpuinc -nogpulib --offload-host-only -g -c --explain";
    project.ok(&format!("{build} a.hip"));
    for (name, body, is_seen) in [
        ("own", "here(T) {}\nvoid f() { here(1); }", false),
        ("kernel", "__global__ k(T) {}\nvoid f() { k<<<1, 1>>>(1); }", true),
        ("import", "elsewhere(T);\nvoid f() { elsewhere(1); }", true),
        ("export", "here(T) {}\ntemplate void here(int);", true),
    ] {
        project.write(name, format!("{start}template <class T> typename If<n::Is<T>::value>::Type {body}"));
        let printed = project.ok(&format!("{build} -x hip {name}"));
        assert_has(&printed, &["used a precompiled header of 2"]);
        assert_eq!(printed.contains("ran again"), is_seen, "{name}: {printed}");
    }
}

/// Writes and builds a file, and checks it against a plain build. It gives the explanation, and any check of names.
#[track_caller]
pub fn rebuild(project: &Project, name: &str, text: &str, flags: &str) -> String {
    project.write(name, text);
    let build = format!("$SF -nogpuinc -nogpulib -c {name} {flags}");
    project.ok(&format!(
        "{build} --explain --trace trace -o fast.o; SPIREFLY_CACHE=off {build} -o plain.o; cmp fast.o plain.o
         grep -o 'checking names' trace || true"
    ))
}

#[test]
fn a_file_that_is_edited_twice_has_all_its_includes_precompiled() {
    let small = "template <class T> __attribute__((device)) T same(T x) { return x; }";
    let project =
        Project::new(&[("host.h", &large("")), ("device.h", &large("__device__ int f();")), ("own.h", small)]);
    let start = "#include \"bare.h\"\n#include \"host.h\"\n#include \"device.h\"\n#include \"own.h\"\n";
    let builds = [0, 1, 2, 3].map(|edit| {
        let flags = "-O2 --offload-arch=gfx906 --offload-jobs=1";
        rebuild(&project, "a.hip", &format!("{start}{KERNEL}int host() {{ return {edit}; }}"), flags)
    });
    assert_lacks(&builds[1], &["leading include"]);
    assert_has(
        &builds[2],
        &["gfx906 compile of a.hip: precompiled 4", "host compile of a.hip: for the next edit, precompiled 4"],
    );
    assert_eq!(builds[3].matches("used a precompiled header of 4 leading").count(), 2, "{}", builds[3]);
    assert_lacks(&builds[3], &[": precompiled", "for the next edit"]);
}

#[test]
fn a_files_earlier_names_count_only_while_its_includes_are_the_same() {
    let project = Project::new(&[("spelled.h", &large(FIRST_SPELLING))]);
    let other = FIRST_SPELLING.replace("template <class T> typename If<Is<T>::value>::Type unused(T);", "");
    project.write("other.h", large(&other));
    let build = |header: &str, edit: usize| {
        let body = "template <class T> typename If<n::Is<T>::value>::Type here(T) {}";
        let text = format!("#include \"{header}\"\n{body}\nint f() {{ here(1); return {edit}; }}");
        rebuild(&project, "a.hip", &text, "--offload-host-only")
    };
    let builds = [0, 1, 2, 3].map(|edit| build("other.h", edit));
    assert_has(&builds[3], &["used a precompiled header of 1 leading"]);
    assert_lacks(&builds.concat(), &["checking names"]);

    // On a layer of the first spelling, the name is the one that has been right so far.
    assert_has(&[4, 5].map(|edit| build("spelled.h", edit)).concat(), &["ran again"]);
    project.ok("rm -r cache");
    assert_has(&[0, 1, 2, 3].map(|edit| build("other.h", edit))[3], &["1 leading"]);
    project.write("other.h", large(FIRST_SPELLING));
    assert_has(&[4, 5, 6].map(|edit| build("other.h", edit)).concat(), &["ran again"]);
}

#[test]
fn such_names_are_checked_once_and_a_file_keeps_the_layers_that_serve() {
    let source = |condition: &str, number: usize| {
        format!(
            "#include \"base.h\"\n#include \"spelled.h\"
             template <class T> typename If<{condition}>::Type here(T) {{}}\nint f() {{ here(1); return {number}; }}"
        )
    };
    let project = Project::new(&[("base.h", &large("")), ("spelled.h", &large(FIRST_SPELLING))]);
    let build = |name: &str, text: String| rebuild(&project, name, &text, "--offload-host-only");
    let unique = "!n::Is<T*>::value || true";
    build("a.hip", source(unique, 0));
    assert_has(&build("b.hip", source(unique, 1)), &["precompiled header of 2 leading", "checking names"]);
    let again = build("c.hip", source(unique, 2));
    assert_has(&again, &["precompiled header of 2 leading"]);
    assert_lacks(&again, &["checking names", "ran again"]);

    assert_has(&build("d.hip", source("n::Is<T>::value", 3)), &["ran again"]);
    let lower = build("d.hip", source("n::Is<T>::value", 4));
    assert_has(&lower, &["used a precompiled header"]);
    assert_lacks(&lower, &["2 leading", "ran again"]);
}
