//! LLVM's tools read what we write, and we read what they write.

use crate::project::{KERNEL, Project, assert_has};

const TOOLS: [&str; 2] = ["$SF clang-offload-bundler", "clang-offload-bundler-22"];
const TARGETS: &str =
    "-targets=host-x86_64-unknown-linux-gnu,hip-amdgcn-amd-amdhsa--gfx90a:xnack+,hipv4-amdgcn-amd-amdhsa--gfx1030";

fn project() -> Project {
    Project::new(&[
        ("host", "for the host\n"),
        ("one", "first\n"),
        ("two", &"second\n".repeat(999)),
        ("host.c", "int f() { return 0; }"),
    ])
}

#[test]
fn bundles_are_the_same_bytes_and_cross_over() {
    let project = project();
    for flags in ["-type=bc", "-type=o -bundle-align=4096", "-type=ll", "-type=s", "-type=hipi", "-type=bc -compress"] {
        for (index, tool) in TOOLS.iter().enumerate() {
            project.ok(&format!("{tool} {flags} {TARGETS} -input=host -input=one -input=two -output=bundle{index}"));
        }
        assert!(flags.contains("compress") || project.read("bundle0") == project.read("bundle1"), "{flags}");
        for (index, tool) in TOOLS.iter().rev().enumerate() {
            let kind = flags.split(' ').next().unwrap();
            project.ok(&format!("{tool} {kind} {TARGETS} -unbundle -input=bundle{index} -output=a -output=b -output=c; cmp a host; cmp b one; cmp c two"));
        }
    }
    // The hash of what was compressed.
    assert_eq!(project.read("bundle0")[16..32], project.read("bundle1")[16..32]);
}

#[test]
fn fat_objects_and_their_archives_cross_over() {
    let project = project();
    project.ok("clang-22 -c host.c");
    for [writer, reader] in [TOOLS, [TOOLS[1], TOOLS[0]]] {
        project.ok(&format!(
            "{writer} -type=o {TARGETS} -input=host.o -input=one -input=two -output=fat.o
             {reader} -type=o {TARGETS} -unbundle -input=fat.o -output=a.o -output=b -output=c; cmp b one; cmp c two
             clang-22 -shared fat.o -o fat.so; clang-22 -shared a.o -o thin.so; cmp fat.so thin.so
             rm -f lib.a; ar rcs lib.a host.o fat.o
             {reader} -type=a -unbundle -targets=hip-amdgcn-amd-amdhsa--gfx1030 -input=lib.a -output=device.a
             llvm-ar-22 p device.a | cmp - two"
        ));
        assert_eq!(project.ok(&format!("{reader} -type=o -list -input=fat.o")).lines().count(), 3);
        assert_eq!(project.ok(&format!("{writer} -type=o -list -input=a.o")), "");
    }
    let missing =
        "$SF clang-offload-bundler -type=o -unbundle -targets=hip-amdgcn-amd-amdhsa--gfx908 -input=fat.o -output=x";
    assert_has(&project.error(missing), &["has no entry for hip-amdgcn-amd-amdhsa--gfx908"]);
    project.ok(&format!("{missing} -allow-missing-bundles; test -f x -a ! -s x"));
}

#[test]
fn relocatable_objects_cross_over_with_clang() {
    let project = Project::new(&[("a.hip", &format!("{KERNEL}int main() {{}}"))]);
    for pipeline in ["--no-offload-new-driver", "--offload-new-driver"] {
        for [compiler, linker] in [["$SF", "clang++-22"], ["clang++-22", "$SF"]] {
            let flags = format!("-fgpu-rdc --offload-arch=gfx90a -nogpulib {pipeline}");
            project.ok(&format!("{compiler} {flags} $BARE -c a.hip; {linker} {flags} --hip-link a.o -o app; ./app"));
            assert_eq!(project.kernels("app"), ["gfx90a _Z5twicePi"]);
        }
    }
}

#[test]
fn a_library_holds_several_compressed_bundles() {
    let project = Project::new(&[("a.hip", KERNEL), ("b.hip", &KERNEL.replace("twice", "again"))]);
    project.ok("$SF $BARE -shared -fPIC a.hip b.hip --offload-compress --offload-arch=gfx90a,gfx11-generic -o lib.so");
    assert_eq!(project.kernels("lib.so").len(), 4);
    let listing = project.ok("$SF inspect lib.so");
    assert_eq!(["compressed to", "  again(int*)\n"].map(|part| listing.matches(part).count()), [2, 2]);
    assert_eq!(project.ok("$SF inspect lib.so --runs-on gfx1151").matches("its code for gfx11-generic").count(), 2);
}

#[test]
fn a_shader_is_inspected_for_its_bindings() {
    let source =
        "RWStructuredBuffer<int> sums : register(u3, space2);\n[numthreads(8, 1, 1)] void main() { sums[0] = 1; }";
    let project = Project::new(&[("a.hlsl", source)]);
    assert_has(&project.ok("$SF -spirv -T cs_6_0 a.hlsl -Fo a.spv; $SF inspect a.spv"), &["main", "sums"]);
    assert_has(&project.ok("$SF inspect a.spv --json"), &["\"set\": 2", "\"binding\": 3"]);
    assert_has(&project.error("$SF inspect a.spv --runs-on gfx90a"), &["is one SPIR-V module"]);
}
