//! Whole builds.

use crate::project::{KERNEL, Project, assert_has, assert_lacks, example};

const PIPELINES: [&str; 2] = ["--no-offload-new-driver", "--offload-new-driver"];

const LIBRARY: &str = "__device__ int counter = 5;\n__device__ int next() { return ++counter; }\n";
const CALLER: &str = "__device__ int next();\n__global__ void call(int* p) { *p = next(); }\n";
const MAIN: &str = "int main() {}\n";

/// Stands in for the HIP runtime, and says what it is given.
const RUNTIME: &str = r#"
#include <stdio.h>
static void* handle;
void** __hipRegisterFatBinary(void** wrapper) { printf("load %.24s\n", (char*)wrapper[1]); return &handle; }
void __hipUnregisterFatBinary(void** h) { puts("unload"); }
void __hipRegisterFunction(void** h, void* stub, char* name) { printf("kernel %s %d\n", name, h == &handle); }
void __hipRegisterVar(void** h, void* v, char* n, char* name, int e, long size, int constant) {
    printf("variable %s %ld %d %d\n", name, size, constant, h == &handle);
}
void __hipPopCallConfiguration() {}
void __hipRegisterManagedVar() {}
void __hipRegisterSurface() {}
void __hipRegisterTexture() {}
void hipLaunchKernel() {}
"#;

#[test]
fn an_example_builds_and_starts_with_no_extra_flag() {
    let project = Project::new(&[]);
    let printed = project.ok(&format!("$SF {} --offload-arch=gfx90a,gfx1030 -O3 -o app", example("norm.hip")));
    assert_eq!(printed, "");
    assert_has(&project.ok("./app"), &[if std::path::Path::new("/dev/kfd").exists() { "\n" } else { "no GPU found" }]);
    assert_eq!(project.kernels("app"), ["gfx1030 _Z9normalizePf", "gfx90a _Z9normalizePf"]);
    assert_has(
        &project.ok("$SF inspect app --runs-on gfx90a:xnack-"),
        &["runs on gfx90a:xnack- with its code for gfx90a"],
    );
    assert_has(&project.run("$SF inspect app --runs-on gfx1100").stdout, &["has code only for gfx1030, gfx90a"]);
    assert_has(
        &project.ok("$SF inspect app --json --extract code; ls code"),
        &["\"shared_bytes\": 1024", "1-gfx90a.co"],
    );
}

#[test]
fn half_precision_compiles() {
    let source =
        "#include <hip/hip_fp16.h>\n__global__ void k(__half* a, __half2* b) { *a = hrcp(*a); *b = h2rcp(*b); }\n";
    let project = Project::new(&[("a.hip", source)]);
    let assembly = project.ok("$SF a.hip -O2 -S --offload-device-only --offload-arch=gfx90a -o -");
    assert_eq!(assembly.matches("v_rcp_f16").count(), 3);
}

#[test]
fn code_objects_are_clangs_in_both_pipelines() {
    let project = Project::new(&[("a.hip", &format!("{LIBRARY}{CALLER}static __device__ int own;\n{MAIN}"))]);
    for pipeline in PIPELINES {
        for rdc in ["", "-fgpu-rdc"] {
            let flags =
                format!("$BARE a.hip -O2 -cuid=same --hip-link --offload-arch=gfx90a:xnack+,gfx1030 {pipeline} {rdc}");
            project.ok(&format!("$SF {flags} -o ours; clang++-22 {flags} -o theirs; ./ours"));
            assert_eq!(project.kernels("ours").len(), 2);
            assert!(project.device_code("ours") == project.device_code("theirs"), "{flags}");
        }
    }
    // The host's object too, with the fat binary spliced in.
    project.ok("F=\"$BARE a.hip -O2 -cuid=same -c\"; $SF $F -o ours.o; clang++-22 $F -o theirs.o");
    assert!(project.read("ours.o") == project.read("theirs.o"));
}

#[test]
fn objects_of_both_pipelines_link_into_one_module() {
    let table = "__constant__ int table[4];\n";
    let project = Project::new(&[
        ("lib.hip", &format!("{LIBRARY}{KERNEL}")),
        ("call.hip", &format!("{CALLER}{table}")),
        ("main.cpp", MAIN),
        ("runtime.c", RUNTIME),
    ]);
    project.ok("$SF -c runtime.c main.cpp
                $SF $BARE -fgpu-rdc -c --offload-arch=gfx90a lib.hip --no-offload-new-driver
                $SF $BARE -fgpu-rdc -c --offload-arch=gfx90a call.hip --offload-new-driver");
    for pipeline in PIPELINES {
        let link = format!("$SF -fgpu-rdc --hip-link {pipeline} -no-hip-rt -Wl,--gc-sections -fuse-ld=lld");
        let printed = project.ok(&format!("{link} main.o lib.o call.o runtime.o -o app; ./app"));
        let mut events: Vec<&str> = printed.lines().collect();
        events.sort();
        let expected = [
            "kernel _Z4callPi 1",
            "kernel _Z5twicePi 1",
            "load __CLANG_OFFLOAD_BUNDLE__",
            "unload",
            "variable counter 4 0 1",
            "variable table 16 1 1",
        ];
        assert_eq!(events, expected, "{pipeline}");
        assert_eq!(project.kernels("app"), ["gfx90a _Z4callPi", "gfx90a _Z5twicePi"]);
    }
}

#[test]
fn archives_are_found_however_they_are_named() {
    let project =
        Project::new(&[("lib.hip", LIBRARY), ("call.hip", CALLER), ("main.cpp", MAIN), ("host.c", "int host;")]);
    project.ok("$SF $BARE -fgpu-rdc -c lib.hip call.hip main.cpp host.c
                mkdir 'my libs'; ar rcs 'my libs/libnext.a' host.o lib.o; ar rcsT libthin.a lib.o
                echo \"'my libs/libnext.a'\" > inner.rsp; echo @inner.rsp > outer.rsp");
    for pipeline in PIPELINES {
        for library in [
            "@outer.rsp",
            "-L 'my libs' -lnext -lnext",
            "'-Wl,--whole-archive,my libs/libnext.a,--no-whole-archive'",
            "libthin.a",
        ] {
            project.ok(&format!("$SF -fgpu-rdc --hip-link {pipeline} main.o call.o {library} -o app"));
            assert_eq!(project.kernels("app"), ["gfx906 _Z4callPi"]);
        }
        project.ok(&format!("$SF -fgpu-rdc --hip-link {pipeline} --offload-device-only call.o @outer.rsp -Wl,--disable-new-dtags -o k.hipfb"));
        assert_eq!(project.kernels("k.hipfb"), ["gfx906 _Z4callPi"]);
        assert_has(
            &project.error(&format!("$SF -fgpu-rdc --hip-link {pipeline} main.o call.o")),
            &["undefined", "next"],
        );
    }
    project.ok("$SF -fgpu-rdc --hip-link --emit-static-lib call.o lib.o -o libwhole.a; $SF --hip-link main.o -u _Z4callPi libwhole.a -o app");
    assert_eq!(project.kernels("app"), ["gfx906 _Z4callPi"]);
}

#[test]
fn files_of_one_name_and_one_file_twice_link_together() {
    let source =
        "static __device__ int own;\nstatic __global__ void k() { own = VALUE; }\nvoid NAME() { k<<<1, 1>>>(); }\n";
    let project = Project::new(&[("a/u.hip", source), ("b/u.hip", source), ("main.cpp", MAIN)]);
    project.ok("F='-nogpuinc -nogpulib -include ../bare.h -c -DVALUE=1 u.hip'
                sed -i s/NAME/b/ b/u.hip; (cd b; $SF $F)
                (cd a; $SF $F; $SF $F -DNAME=again -o again.o)
                $SF --hip-link main.cpp a/u.o a/again.o b/u.o -o app");
    assert_eq!(project.device_code("app").len(), 3);
}

#[test]
fn every_stop_and_kept_files_work() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    for pipeline in PIPELINES {
        let build = format!("$SF $BARE -O2 -cuid=same --offload-arch=gfx90a,gfx1030 {pipeline}");
        project.ok(&format!("{build} a.hip -c -o plain.o; {build} a.hip -E -o a.hipi; {build} a.hipi -c -o again.o"));
        assert_eq!(project.kernels("again.o"), project.kernels("plain.o"));
        assert_eq!(project.text("a.hipi").matches("__START__").count(), 3);

        project.ok(&format!("{build} a.hip -c -save-temps -o kept.o; test -s a-hip-amdgcn-amd-amdhsa-gfx90a.bc"));
        assert_eq!(project.kernels("kept.o").len(), 2);
        assert_eq!(project.ok(&format!("{build} a.hip -fsyntax-only")), "");
        project.ok(&format!("{build} a.hip -S --offload-device-only; {build} -x hip - -S -emit-llvm --offload-host-only -o host.ll < a.hip"));
        assert_has(&project.text("a-hip-amdgcn-amd-amdhsa-gfx1030.s"), &["s_endpgm"]);
        assert_has(&project.text("host.ll"), &["__device_stub__twice"]);
        assert_has(
            &project.error(&format!("{build} a.hip -S --offload-device-only -o a.s")),
            &["multiple output files"],
        );
        for lto in ["-foffload-lto=thin", "-foffload-lto", "-g -gz --offload-compress"] {
            project.ok(&format!("{build} a.hip -c {lto}"));
            assert_eq!(project.kernels("a.o").len(), 2, "{pipeline} {lto}");
        }
    }
    assert_has(&project.error("$SF $BARE -c a.hipi --offload-arch=gfx908"), &["has no entry for", "gfx908"]);
}

#[test]
fn depfiles_have_what_only_a_device_includes() {
    let source = "#ifdef __gfx1030__\n#include \"only here.h\"\n#include <system.h>\n#endif\n";
    let project = Project::new(&[("a.hip", source), ("only here.h", ""), ("system/system.h", "")]);
    for pipeline in PIPELINES {
        let build = format!("$SF $BARE a.hip -isystem system --offload-arch=gfx90a,gfx1030 {pipeline}");
        let all = "a.hip \\\n  bare.h \\\n  only\\ here.h \\\n  system/system.h\n";
        assert_eq!(project.ok(&format!("{build} -M")), format!("a.o: {all}"));
        assert_eq!(project.ok(&format!("{build} -MM -MQ 'x$'")), "x$$: a.hip \\\n  bare.h \\\n  only\\ here.h\n");
        // The second of each is a hit.
        for _ in 0..2 {
            assert_eq!(project.ok(&format!("{build} -c -MD -o out.o; cat out.d")), format!("out.o: {all}"));
            let user = project.ok(&format!("{build} -c -MMD -MP -MF deps -MT t; cat deps"));
            assert_eq!(user, "t: a.hip \\\n  bare.h \\\n  only\\ here.h\nbare.h:\nonly\\ here.h:\n");
        }
    }
}

#[test]
fn a_message_that_every_pass_gives_prints_once() {
    let source = "#warning everywhere\n#ifdef __gfx1030__\n#warning only here\n#endif\n";
    let project = Project::new(&[("a.hip", source)]);
    for _ in 0..2 {
        let printed = project.ok("$SF $BARE a.hip -c --offload-arch=gfx90a,gfx1030");
        assert_eq!(["warning: everywhere", "warning: only here"].map(|text| printed.matches(text).count()), [1, 1]);
    }
}

#[test]
fn spirv_validates_and_asks_the_device_for_its_wave_size() {
    let head = "#include <hip/hip_runtime.h>\n";
    let project = Project::new(&[
        ("a.hip", &format!("{head}__global__ void k(int* p) {{ assert(p); *p = __shfl_down(*p, 1) + warpSize; }}\n")),
        ("b.hip", &format!("{head}__global__ void k(int* p) {{ __shared__ int a[warpSize]; *p = a[0]; }}\n")),
        ("c.hip", &format!("{head}#if __AMDGCN_WAVEFRONT_SIZE == 64\n#endif\n")),
    ]);
    for flags in ["--no-offload-new-driver -c", "--offload-new-driver -shared -fPIC -fgpu-rdc"] {
        project.ok(&format!("$SF a.hip -O2 --offload-arch=amdgcnspirv {flags} -o out; $SF inspect out --extract code"));
        assert_has(
            &project.ok("spirv-val code/1-amdgcnspirv.spv; spirv-dis code/1-amdgcnspirv.spv"),
            &["wavefrontsize"],
        );
    }
    let device_only = "-fsyntax-only --offload-arch=amdgcnspirv --offload-device-only";
    assert_has(&project.error(&format!("$SF b.hip {device_only}")), &["b.hip:2"]);
    assert_has(&project.error(&format!("$SF c.hip {device_only}")), &["no wave size while compiling"]);
}

#[test]
fn spirv_embeds_the_same_command_line_whatever_the_cache_and_depfile() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    let build = "$SF $BARE a.hip --offload-arch=amdgcnspirv,gfx90a -c";
    project.ok(&format!("SPIREFLY_CACHE=off {build} -o plain.o; {build} -MD -o cached.o"));
    assert!(project.device_code("plain.o") == project.device_code("cached.o"));
}

#[test]
fn a_windows_host_gets_coff() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    let build = "$SF $BARE a.hip -O2 -c --target=x86_64-pc-windows-msvc --offload-arch=gfx90a";
    project.ok(&format!("{build} -o plain.obj; {build} -fgpu-rdc -o rdc.obj"));
    assert_eq!(project.kernels("plain.obj"), ["gfx90a _Z5twicePi"]);
    assert_has(
        &project.ok("llvm-readobj-22 --relocations --symbols rdc.obj"),
        &["COFF-x86-64", "__hipRegisterFunction"],
    );
    assert_has(
        &project.ok("clang-offload-bundler-22 -type=o -list -input=rdc.obj"),
        &["hip-amdgcn-amd-amdhsa--gfx90a"],
    );
}

#[test]
fn other_languages_are_clangs() {
    let project = Project::new(&[
        ("a.c", "int class;\nint main() { return class; }"),
        ("k.cl", "kernel void k(global int* p) { *p = 1; }"),
    ]);
    assert_eq!(project.ok("$SF a.c -parallel-jobs=2 -o app; ./app"), "");
    project
        .ok("$SF --target=spirv64 -c k.cl -emit-llvm -o k.bc; $SF --target=spirv64 -c k.bc -o k.spv; spirv-val k.spv");
    assert_has(
        &project.ok("$SF --version; $SF -print-resource-dir"),
        &["clang version 22", "InstalledDir: /", "lib/clang/22"],
    );
}

#[test]
fn hipcc_takes_cpp_for_hip_and_links_the_runtime() {
    let project = Project::new(&[("a.cpp", &format!("{KERNEL}static_assert(APPENDED && __OPTIMIZE__);\n{MAIN}"))]);
    project.ok(
        "ln -s $SF hipcc; export HIPCC_COMPILE_FLAGS_APPEND=\"$BARE -DAPPENDED\" HIPCC_LINK_FLAGS_APPEND=-Wl,-Map=map
                ./hipcc --amdgpu-target=gfx90a -c a.cpp; ./hipcc a.o -o app; ./app; test -s map
                $SF --driver-mode=hipcc --genco --offload-arch=gfx1030 a.cpp -o a.co",
    );
    assert_eq!([project.kernels("app"), project.kernels("a.co")].concat(), ["gfx90a _Z5twicePi", "gfx1030 _Z5twicePi"]);
}

#[test]
fn llvm_19_works_too() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("call.hip", &format!("{CALLER}{MAIN}"))]);
    let build = "SPIREFLY_CLANG=clang-19 $SF -O2 --offload-arch=gfx90a";
    project.ok(&format!("{build} {} --offload-compress -o app; ./app", example("norm.hip")));
    assert_eq!(project.kernels("app"), ["gfx90a _Z9normalizePf"]);
    for pipeline in PIPELINES {
        project.ok(&format!("{build} $BARE -fgpu-rdc {pipeline} lib.hip call.hip -o app; ./app"));
        assert_eq!(project.kernels("app"), ["gfx90a _Z4callPi"]);
    }
}

#[test]
fn no_other_tool_of_llvms_is_run() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("call.hip", &format!("{CALLER}{MAIN}"))]);
    // An LLVM of clang and lld alone, and a PATH with only the host's linker.
    project.ok("llvm=$(dirname $(dirname $(realpath $(which clang-22)))); mkdir -p llvm/bin path
                cp $llvm/bin/clang llvm/bin; ln -s $llvm/bin/lld llvm/bin; ln -s $llvm/lib llvm; ln -s $(which ld) path");
    for pipeline in PIPELINES {
        let build = format!("PATH=$PWD/path SPIREFLY_CLANG=$PWD/llvm/bin/clang $SF $BARE -v {pipeline}");
        let printed = project
            .ok(&format!("{build} -fgpu-rdc -c lib.hip; {build} -fgpu-rdc lib.o call.hip -o app; {build} -c lib.hip"));
        assert_lacks(&printed, &["/usr/lib/llvm-22/bin", "bin/clang-", "bin/llvm-"]);
        assert_eq!(project.kernels("app"), ["gfx906 _Z4callPi"]);
    }
}
