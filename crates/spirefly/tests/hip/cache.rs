//! The cache hits when it may, and never otherwise.

use std::fs;

use crate::precompiled::{large, rebuild};
use crate::project::{KERNEL, Project, assert_has, assert_lacks};

const BUILD: &str = "$SF $BARE -O2 -c a.hip --offload-arch=gfx90a --explain";

#[test]
fn only_what_is_new_is_compiled() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    project.ok(BUILD);
    let again = project.ok(&format!("{BUILD} --offload-arch=gfx908 -o b.o -MD --trace trace.json"));
    assert_has(
        &again,
        &[
            "gfx90a compile of a.hip: hit",
            "gfx90a link: hit",
            "host compile of a.hip: hit",
            "gfx908 compile of a.hip: ran",
        ],
    );
    let trace: serde_json::Value = serde_json::from_slice(&project.read("trace.json")).unwrap();
    assert!(
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == "gfx908 link" && event["dur"].is_u64())
    );
    assert_has(&project.ok("$SF cache stats"), &["hits: 3\n"]);
    assert_lacks(&project.ok(&format!("$SF cache clear; {BUILD}")), &["hit"]);
    assert_has(&project.ok(&format!("SPIREFLY_CACHE=off {BUILD}")), &["since the cache is off"]);
}

#[test]
fn a_second_checkout_hits_unless_its_path_would_show() {
    let project = Project::new(&[
        ("one/src/a.hip", &format!("#include <a.h>\n{KERNEL}")),
        ("one/include/a.h", ""),
        ("one/.git/x", ""),
    ]);
    project.ok("cp bare.h one/include; cp -r one two");
    let second = |flags: &str| {
        let build = format!("$SF $BARE -c --explain {flags}");
        project.ok(&format!("(cd one; {build}) 2> /dev/null; cd two; {build}"))
    };
    assert_lacks(&second("src/a.hip -Iinclude"), &["ran"]);
    project.ok("cmp one/a.o two/a.o");
    assert_has(&second("src/a.hip -Iinclude -g"), &["host compile of src/a.hip: ran"]);
    assert_has(&second("$PWD/src/a.hip -I$PWD/include"), &["a.hip: ran"]);

    let mapped = "$PWD/src/a.hip -I$PWD/include -g -ffile-prefix-map=$PWD=. -MD";
    assert_lacks(&second(mapped), &["ran"]);
    assert_has(&project.text("two/a.d"), &["/two/include/a.h"]);
    project.ok(&format!("cd two; SPIREFLY_CACHE=off $SF $BARE -c {mapped} -o plain.o; cmp a.o plain.o"));
    project.write("two/include/a.h", "#error the second checkout's own");
    assert_has(&project.error(&format!("cd two; $SF $BARE -c {mapped}")), &["second checkout's own"]);
}

#[test]
fn an_edit_to_host_code_stops_at_the_devices_bitcode() {
    let templates =
        format!("template <class T> __device__ T same(T x) {{ return x; }}\n{}", "// Much more of it.\n".repeat(6000));
    let source = format!("#include \"templates.h\"\n{KERNEL}");
    let project = Project::new(&[("a.hip", &source), ("templates.h", &templates)]);
    project.ok(BUILD);
    project.write("a.hip", format!("{source}int host() {{ return 1; }}\n"));
    assert_has(&project.ok(BUILD), &["gfx90a compile of a.hip: its back end hit", "gfx90a link: hit"]);
    project.ok(&format!("SPIREFLY_CACHE=off {BUILD} -o plain.o; cmp a.o plain.o"));
}

#[test]
fn the_hosts_pass_stops_early_while_only_kernels_are_edited() {
    let project = Project::new(&[]);
    let build = |kernel: usize, host: usize| {
        project.write("a.hip", format!("__global__ void k(int* p) {{ *p = {kernel}; }}\nint f() {{ return {host}; }}"));
        let printed = project.ok(BUILD);
        project.ok(&format!("SPIREFLY_CACHE=off {BUILD} -o plain.o; cmp a.o plain.o"));
        printed
    };
    assert_has(&[0, 1, 2, 3].map(|kernel| build(kernel, 0))[3], &["host compile of a.hip: its back end hit"]);
    assert_has(&build(3, 1), &["host compile of a.hip: its back end ran"]);
    assert_lacks(&build(3, 2), &["host compile of a.hip: its back end"]);
}

#[test]
fn a_pass_that_needs_one_piece_stops_early_too_and_keeps_its_messages() {
    let templates = large("template <class T> __device__ void opaque(T) {}");
    let kernel = "__global__ void k(float* p) {\n#pragma unroll UNROLL\nwhile (*p * p[1] + 1) ++p;\n*p = 0; }\n";
    let (quiet, warns) = (kernel.replace("UNROLL", "2"), kernel.replace("UNROLL", ""));
    let hidden = format!("#pragma clang diagnostic ignored \"-Wpass-failed\"\n{warns}");
    let unhidden = hidden.replace("ignored", "warning");
    for (flags, kernel, then) in [
        ("-ffast-math", &quiet, &quiet.replace("+ 1", "+ 2")),
        ("-fgpu-rdc", &quiet, &quiet.replace("+ 1", "+ 2")),
        ("", &warns, &format!("\n{warns}")),
        ("", &hidden, &unhidden),
        ("-ffast-math", &hidden, &unhidden),
        ("-ffast-math", &warns, &hidden),
    ] {
        let project = Project::new(&[("templates.h", &templates)]);
        let build = |kernel: &str, edit: usize| {
            project.write("a.hip", format!("#include \"templates.h\"\n{kernel}int host() {{ return {edit}; }}\n"));
            let build = format!("$SF $BARE -O2 {flags} -c a.hip --offload-arch=gfx90a");
            let printed = project.ok(&format!("{build} --explain"));
            let plain = project.ok(&format!("SPIREFLY_CACHE=off {build} -o plain.o; cmp a.o plain.o"));
            let messages = printed.split_inclusive('\n').filter(|line| !line.starts_with("spirefly: "));
            assert_eq!(String::from_iter(messages), plain, "{flags} {kernel}");
            assert_eq!(
                plain.contains("loop not unrolled"),
                kernel.contains("unroll \n") && !kernel.contains("ignored")
            );
            printed
        };
        let stops = "gfx90a compile of a.hip: its back end hit";
        let builds = [0, 1, 2, 3].map(|edit| build(kernel, edit));
        builds[1..].iter().for_each(|printed| assert_has(printed, &[stops]));
        assert_lacks(&build(then, 3), &[stops]);

        // As a first edit, on a layer that has the file's include.
        project.ok("rm -r cache; echo '#include \"templates.h\"' | tee b.hip > c.hip");
        project.ok(&format!("for name in b c; do $SF $BARE -O2 {flags} -c $name.hip --offload-arch=gfx90a; done"));
        build(kernel, 0);
        let first = build(then, 0);
        assert_has(&first, &["gfx90a compile of a.hip: used a precompiled header of 2 leading"]);
        assert_lacks(&first, &[stops]);
        assert_has(&build(kernel, 1), &[stops]);
    }
}

#[test]
fn a_source_is_not_recalled_on_a_layer_of_includes_that_it_lacked() {
    let templates = large("#pragma once\n#define DEVICE __attribute__((device))\ntemplate <class T> DEVICE void f(T);");
    let project = Project::new(&[("other.h", &templates), ("common.h", &format!("{templates}#define VALUE 2\n"))]);
    let kernel = "#ifndef VALUE\n#define VALUE 1\n#endif\n__attribute__((global)) void k(int* p) { *p = VALUE; }";
    let build = |name: &str, header: &str| {
        project.write(&format!("{name}.h"), "#pragma once\n#include \"common.h\"\n");
        let text = format!("#include \"{header}.h\"\n{kernel}");
        rebuild(&project, &format!("{name}.hip"), &text, "-O2 -ffast-math --offload-device-only")
    };
    build("b", "b");
    build("c", "c");
    build("a", "other");
    assert_has(&build("a", "a"), &["used a precompiled header of 1 leading", "since its IR is new"]);
}

#[test]
fn clang_is_asked_for_its_flags_once_unless_they_name_the_file() {
    let project = Project::new(&[("a.hip", KERNEL), ("b.hip", KERNEL)]);
    for (flags, questions) in [
        ("-g", 0),
        ("-g -gsplit-dwarf", 1),
        ("-I$N -D \"$N=a $N\" -U$N -isystem $N -DSAME=null -Wnull-dereference", 0),
        ("-I$N -grecord-command-line -g", 1),
        ("-I$N -Wmissing-include-dirs", 1),
        ("-D$N -Xarch_host -Dnull0", 1),
    ] {
        let build = format!("$SF $BARE -c {flags}");
        project
            .ok(&format!("N=one; {build} a.hip -o a.o; N=two; {build} b.hip -o b.o --trace trace.json; mv b.o fast.o"));
        assert_eq!(project.text("trace.json").matches("clang -###").count(), questions, "{flags}");
        let plans =
            ["on", "off"].map(|cache| project.ok(&format!("N=two; SPIREFLY_CACHE={cache} {build} b.hip -o b.o -###")));
        let [one, other] = plans.each_ref().map(|plan| plan.split(' ').filter(|word| !word.contains("/tmp/b")));
        assert!(one.eq(other), "{plans:#?}");
    }
}

#[test]
fn a_system_folders_header_is_the_users_if_it_is_named_from_outside() {
    let project = Project::new(&[("other/include/a.h", "#include \"b.h\""), ("other/include/b.h", "")]);
    for (name, is_listed) in [("<a.h>", false), ("\"other/include/a.h\"", true), ("<include/a.h>", true)] {
        project.write("a.hip", format!("#include {name}\n"));
        let build = "$SF $BARE -c a.hip -Iother -isystem other/include -MMD -MT a";
        project.ok(&format!("{build} -o ran.o; {build} -o hit.o; SPIREFLY_CACHE=off {build} -o plain.o"));
        assert_eq!([project.text("ran.d"), project.text("hit.d")], [(); 2].map(|()| project.text("plain.d")));
        assert_eq!(project.text("hit.d").contains("b.h"), is_listed, "{name}");
    }
}

#[test]
fn hits_need_no_temporary_folder() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    project.ok(&format!("{BUILD} -MD -o first.o; TMPDIR=nowhere {BUILD} -MD -o a.o; cmp a.o first.o"));
    assert_has(
        &project.error(&format!("echo >> a.hip; TMPDIR=nowhere {BUILD} -o a.o")),
        &["cannot write to 'nowhere'"],
    );
}

#[test]
fn the_time_is_never_stale() {
    let project = Project::new(&[("a.hip", "__device__ char day[] = __DATE__;")]);
    project.ok(&format!("SOURCE_DATE_EPOCH=0 {BUILD}; SOURCE_DATE_EPOCH=0 {BUILD}"));
    assert_has(
        &project.ok(&format!("SOURCE_DATE_EPOCH=86400 {BUILD}; grep -c 'Jan  2 1970' a.o")),
        &["a.hip has __DATE__"],
    );
}

#[test]
fn a_bad_cache_costs_only_time() {
    let project = Project::new(&[("a.hip", KERNEL), ("file", "")]);
    project.ok(&format!("{BUILD} -o good.o; {BUILD} -DAGAIN"));
    let mut random = fastrand::Rng::with_seed(1);
    for path in project.ok("find cache -type f -size +0").lines() {
        let mut bytes = project.read(path);
        let at = random.usize(..bytes.len());
        if random.bool() {
            bytes.truncate(at)
        } else {
            bytes[at] ^= 1
        }
        project.write(path, bytes);
    }
    for setting in [
        "",
        "SPIREFLY_CACHE_DIR=file/cache",
        "SPIREFLY_CACHE_SIZE=1KB",
        "SPIREFLY_DISABLE=precompile,splice,reuse,stop-early,fork",
    ] {
        project.ok(&format!("{setting} {BUILD}; cmp a.o good.o"));
    }
}

#[test]
fn concurrent_builds_share_the_cache() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    let printed = project.ok(&format!(
        "for i in 1 2 3 4 5 6; do {BUILD} -cuid=$((i % 3)) -o $i.o & done; wait; cmp 1.o 4.o; cmp 2.o 5.o"
    ));
    assert_eq!(printed.matches("host compile of a.hip: precompiled the runtime wrapper").count(), 1, "{printed}");
}

/// The headers that a random change may touch: each name beside the source, and in each folder that is searched.
const FOLDERS: [&str; 4] = ["src", "first", "second", "path"];
const HEADERS: [&str; 3] = ["value.h", "sub/nested.h", "optional.h"];
const SEARCH_PATHS: [&str; 4] = [
    "-Ifirst -idirafter second",
    "-idirafter second",
    "-I$PWD/src/../first -Ipath -idirafter ./second",
    "-Isecond -Ifirst",
];

const SOURCE: &str = r#"#include "value.h"
#include <sub/nested.h>
#if __has_include("optional.h")
#include "optional.h"
#else
#define OPTIONAL 0
#endif
#if NESTED % 2
#warning odd
#endif
__global__ void k(int* p) { p[0] = VALUE; p[1] = NESTED; p[2] = OPTIONAL; p[3] = FLAG + TOOL; }
int host() { return VALUE + NESTED + OPTIONAL + EDIT; }
"#;

/// Runs the real clang, with a macro that stands for its version. Asked to, it edits a header as a compile ends.
fn install_clang(project: &Project, version: u32) {
    project.write_script(
        "bin/clang",
        &format!(
            r#"case "$*" in
                 -cc1*) clang-22 "$@" -DTOOL={version}; status=$?
                        case "$*" in *src/a.hip) mv during second/value.h 2> /dev/null;; esac; exit $status;;
                 *'-###'*) clang-22 "$@" 2>&1 | sed "s|^ \"[^\"]*\" \"-cc1\"| \"$0\" \"-cc1\"|" >&2;;
                 *) exec clang-22 "$@";;
               esac"#
        ),
    );
}

#[test]
fn random_changes_always_give_what_an_uncached_build_gives() {
    let mut random = fastrand::Rng::with_seed(6);
    let project = Project::new(&[]);
    let header = |name: &str, value: u32| {
        let macro_name = name.trim_start_matches("sub/").trim_end_matches(".h").to_uppercase();
        format!("#define {macro_name} {value}\n")
    };
    HEADERS[..2].iter().for_each(|name| project.write(&format!("second/{name}"), header(name, 0)));
    project.write("src/a.hip", SOURCE.replace("EDIT", "0"));
    install_clang(&project, 0);

    let mut folders = SEARCH_PATHS[0];
    let (mut flag, mut path, mut hits, mut precompiled) = (0, "", 0, 0);
    for step in 0..90 {
        let (folder, name, value) = (FOLDERS[random.usize(..4)], HEADERS[random.usize(..3)], random.u32(..3));
        let file = format!("{folder}/{name}");
        let change = random.u32(..16);
        match change {
            0..4 => {
                // Values have one digit, so the size stays the same; the time is put back.
                let time = fs::metadata(project.path(&file)).and_then(|it| it.modified());
                project.write(&file, header(name, value));
                time.and_then(|time| fs::File::open(project.path(&file))?.set_modified(time)).ok();
            }
            4..7 if folder != "second" => drop(fs::remove_file(project.path(&file))),
            7 => flag = value % 2,
            8 => path = ["", "path"][random.usize(..2)],
            9 => install_clang(&project, value),
            10 => project.write("src/a.hip", SOURCE.replace("EDIT", &value.to_string())),
            12..14 => folders = SEARCH_PATHS[random.usize(..SEARCH_PATHS.len())],
            _ => {}
        }
        let build = format!(
            "CPATH={path} SPIREFLY_CLANG=$PWD/bin/clang $SF $BARE -O1 -c src/a.hip {folders} -DFLAG={flag} -MD -MT a"
        );
        if change == 11 {
            project.write("during", header("value.h", 3 + step % 7));
            project.write("src/a.hip", SOURCE.replace("EDIT", &step.to_string()));
            project.ok(&format!("{build}; rm -f during"));
        }
        let printed = project.ok(&format!("{build} --explain -o cached.o"));
        let plain = project.ok(&format!("SPIREFLY_CACHE=off {build} -o plain.o"));
        let messages: String = printed.split_inclusive('\n').filter(|line| !line.starts_with("spirefly: ")).collect();
        let context = format!("step {step}, change {change} of {file}\n{printed}");
        assert_eq!(messages, plain, "{context}");
        assert_eq!(project.text("cached.d"), project.text("plain.d"), "{context}");
        assert!(project.read("cached.o") == project.read("plain.o"), "{context}");
        hits += printed.matches("a.hip: hit").count();
        precompiled += printed.matches("used a precompiled header").count();
    }
    assert!(hits >= 30 && precompiled >= 10, "{hits} hits, {precompiled} on precompiled headers");
}
