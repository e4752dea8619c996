//! The targets of a build have include folders and macros of their own, and still share precompiled headers.

use crate::precompiled::large;
use crate::project::{Project, assert_has, assert_lacks};

const SHARED: &str = "compile of a.hip: used a precompiled header of 1 leading include";

/// Compiles `NAME/a.hip` in its folder, checks that against a plain build, and gives the explanation.
#[track_caller]
fn build(project: &Project, name: &str, flags: &str) -> String {
    let build = format!("$SF -nogpuinc -nogpulib -O1 -c a.hip -MD -MT a {flags}");
    let fast = project.ok(&format!("cd {name}; {build} --explain -o fast.o"));
    let plain = project
        .ok(&format!("cd {name}; SPIREFLY_CACHE=off {build} -o plain.o; cmp fast.o plain.o; diff fast.d plain.d"));
    assert!(fast.starts_with(&plain) && fast[plain.len()..].starts_with("spirefly: "), "{fast}\n{plain}");
    fast
}

/// As CMake spells `${CMAKE_CURRENT_SOURCE_DIR}/../common`.
const ROUNDABOUT: &str = "-I$PWD/../common";

/// Targets `a` and `b` have been built, and have left precompiled headers of `header`. Target `c` has `body`.
fn after_two_targets(header: &str, body: &str) -> Project {
    let start = "#include \"shared.h\"\n";
    let project = Project::new(&[("common/shared.h", &large(header)), ("c/a.hip", &format!("{start}{body}"))]);
    for name in ["a", "b"] {
        project.write(&format!("{name}/a.hip"), start);
        build(&project, name, ROUNDABOUT);
    }
    project
}

#[test]
fn one_folder_may_have_many_spellings() {
    let header = "#warning here\n#define PLACE __FILE__\n[[deprecated]] inline int old() { return 1; }";
    let project = after_two_targets(header, "const char* place() { return PLACE + old(); }");
    for folder in [ROUNDABOUT, "-I../common", "-I$PWD/.././common/.", "-I$PWD/..//common/"] {
        let printed = build(&project, "c", folder);
        assert_eq!(printed.matches(SHARED).count(), 2, "{printed}");
        assert_lacks(&printed, &[": precompiled", "ran again"]);
    }
}

#[test]
fn an_include_may_lead_to_the_folder() {
    let project = Project::new(&[("common/shared.h", &large("#include \"inner.h\"")), ("common/inner.h", "#warning")]);
    let printed = [("a", ".."), ("b", ".."), ("deep/c", "../..")].map(|(name, way)| {
        project.write(&format!("{name}/a.hip"), format!("#include \"{way}/common/shared.h\"\n"));
        build(&project, name, "")
    });
    assert_eq!(printed[2].matches(SHARED).count(), 2, "{printed:#?}");
    assert_lacks(&printed[2], &[": precompiled"]);
}

#[test]
fn paths_keep_their_dots_unless_the_user_asks() {
    let header = "inline const char* early() { return __FILE__; }
                  template <class T> const char* late() { return T() ? \"\" : __builtin_FILE(); }";
    let source = "#include \"shared.h\"\n;\n#include \"after.h\"\nconst char* all[] = {early(), late<int>(), after};";
    let project = Project::new(&[
        ("a/shared.h", &large(header)),
        ("a/after.h", "const char* after = __FILE__;"),
        ("a/a.hip", ""),
    ]);
    for flags in ["", "-ffile-reproducible", "-ffile-prefix-map=$(dirname $PWD)=root"] {
        let printed = [1, 2, 3, 4].map(|edit| {
            project.write("a/a.hip", format!("{source} int edit = {edit};"));
            build(&project, "a", flags)
        });
        assert_eq!(printed[3].matches(SHARED).count(), 2, "{printed:#?}");
    }
}

#[test]
fn debug_info_has_each_targets_own_spelling() {
    let project = Project::new(&[("common/shared.h", &large("inline int one() { return 1; }"))]);
    for flags in [ROUNDABOUT, "-I../common -ffile-prefix-map=$(dirname $PWD)=root"] {
        let build = format!("$SF -nogpuinc -nogpulib --offload-host-only -g -S a.hip {flags}");
        let printed = ["a", "b", "c"].map(|name| {
            project.write(&format!("{name}/a.hip"), "#include \"shared.h\"\nint f() { return one(); }");
            project.ok(&format!(
                "cd {name}; {build} --explain -o fast.s; SPIREFLY_CACHE=off {build} -o plain.s
                 diff <(grep -o '[^\"]*shared.h' fast.s) <(grep -o '[^\"]*shared.h' plain.s); grep -q shared.h fast.s"
            ))
        });
        assert_has(&printed[2], &[SHARED]);
    }
}

#[test]
fn a_header_with_its_path_in_its_code_is_not_shared_with_other_spellings() {
    for header in [
        "inline int f() { return sizeof __FILE__; }",
        "constexpr int length(const char* text) { return *text ? 1 + length(text + 1) : 0; }
         constexpr int n = length(__builtin_FILE());\ninline int f() { return n; }",
    ] {
        let project = after_two_targets(header, "int g() { return f(); }");
        assert_lacks(&build(&project, "c", "-I../common"), &["leading include"]);
    }
}

#[test]
fn an_assertion_in_a_header_matters_only_where_it_is_emitted() {
    let header = "extern \"C\" void __assert_fail(const char*, const char*, unsigned, const char*);
                  inline void check(bool it) { if (!it) __assert_fail(\"it\", __FILE__, 1, __PRETTY_FUNCTION__); }";
    let project = after_two_targets(header, "void f() { check(true); }");
    assert_eq!(build(&project, "c", ROUNDABOUT).matches(SHARED).count(), 2);
    project.write("c/a.hip", "#include \"shared.h\"\nvoid f(bool it) { check(it); }");
    assert_has(&build(&project, "c", ROUNDABOUT), &["host compile of a.hip: ran again", "in another way"]);
    build(&project, "c", &format!("{ROUNDABOUT} -flto"));
}

#[test]
fn other_folders_count_once_they_hold_a_name() {
    let header = "#include <inner.h>\n#if __has_include(<maybe.h>)\n#define MAYBE 2\n#else\n#define MAYBE 0\n#endif";
    let project = Project::new(&[("common/shared.h", &large(header)), ("common/inner.h", "#define INNER 1")]);
    let flags = format!("-Iown {ROUNDABOUT} -isystem absent");
    for name in ["a", "b", "c"] {
        project.write(&format!("{name}/a.hip"), "#include \"shared.h\"\nint f() { return INNER + MAYBE; }");
        project.write(&format!("{name}/own/unused.h"), "");
    }
    build(&project, "a", ROUNDABOUT);
    build(&project, "b", &flags);
    for (name, text) in [("c/own/inner.h", "#define INNER 4"), ("c/absent/maybe.h", "")] {
        project.ok("rm -f c/own/inner.h");
        assert_lacks(&build(&project, "c", &flags), &[": precompiled", "no precompiled", "header of the runtime"]);
        project.write(name, text);
        assert_lacks(&build(&project, "c", &flags), &["a.hip: hit"]);
    }
    // Nothing of the others' folders has stuck to the first target's result, or to the layers.
    project.write("b/own/inner.h", "#error not for the others");
    project.write("a/a.hip", "#include \"shared.h\"\n");
    assert_lacks(&build(&project, "a", ROUNDABOUT), &[": precompiled", "no precompiled", "header of the runtime"]);
}

#[test]
fn a_header_of_a_layer_may_be_included_again_by_another_name() {
    let project = Project::new(&[("common/sub/inner.h", "#pragma once\n#define INNER 1"), ("c/own/unused.h", "")]);
    project.write("common/shared.h", large("#include <sub/inner.h>"));
    for name in ["a", "b"] {
        project.write(&format!("{name}/a.hip"), "#include \"shared.h\"\n");
        build(&project, name, "-I../common");
    }
    project.write("c/a.hip", "#include \"shared.h\"\n;\n#include <inner.h>\nint f() { return INNER; }");
    let flags = "-Iown -I../common -I../common/sub";
    assert_has(&build(&project, "c", flags), &[SHARED]);
    project.write("c/own/inner.h", "#undef INNER\n#define INNER 2");
    assert_has(&build(&project, "c", flags), &["own/inner.h has appeared"]);
}

#[test]
fn a_header_that_is_included_with_a_dot_keeps_it() {
    let inner = "[[deprecated]] inline int old() { return 1; }
                 template <class T> const char* place() { return T() ? \"\" : __builtin_FILE(); }";
    let start = "#include \"shared.h\"\n";
    let project = Project::new(&[("common/shared.h", &large("#include \"./inner.h\"")), ("common/inner.h", inner)]);
    for (name, body, reason) in [
        ("a", "", "ran"),
        ("b", "", SHARED),
        ("c", "int f() { return old(); }", "its messages would differ"),
        ("d", "const char* f() { return place<int>(); }", "in another way"),
    ] {
        project.write(&format!("{name}/a.hip"), format!("{start}{body}"));
        assert_has(&build(&project, name, "-I../common"), &[reason]);
    }
}

#[test]
fn targets_with_other_macros_share_the_wrapper() {
    let source = "#ifdef ONE\nint one = ONE;\n#endif\n#ifdef TWO\n__attribute__((device)) int two = TWO;\n#endif\n";
    let project = Project::new(&[("a.hip", source)]);
    let build = |macros: &str| {
        let build = format!("$SF -O2 -c a.hip {macros}");
        project.ok(&format!("{build} --explain -o fast; SPIREFLY_CACHE=off {build} -o plain; cmp fast plain"))
    };
    build("-DONE=1");
    build("-DONE=2");
    let printed = build("-DTWO=3");
    assert_eq!(printed.matches("the runtime wrapper on another pass's").count(), 2, "{printed}");
    assert_lacks(&build("-D_GLIBCXX_ASSERTIONS"), &["another pass's"]);
}
