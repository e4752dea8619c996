//! Kinds of fault that users have reported against clang's HIP driver and hipcc.

use crate::project::{KERNEL, Project, assert_has};

const HIPCC: &str = "$SF --driver-mode=hipcc $BARE --amdgpu-target=gfx90a";
const LIBRARY: &str = "__device__ int next() { return 5; }\nint on_host() { return 0; }\n";
const CALLER: &str = "__device__ int next();\nint on_host();\n__global__ void call(int* p) { *p = next(); }
                      int main() { return on_host(); }\n";

#[test]
fn an_archive_of_relocatable_code_links_however_it_was_made() {
    let project = Project::new(&[("lib.hip.cxx", LIBRARY), ("main.cu", CALLER), ("plain.cpp", "int plain;")]);
    project.ok("g++ -c plain.cpp");
    for flags in ["", "-flto -fuse-ld=lld", "--offload-new-driver", "--offload-new-driver -flto -fuse-ld=lld"] {
        let hipcc = format!("{HIPCC} -fgpu-rdc {flags}");
        project.ok(&format!(
            "{hipcc} -c lib.hip.cxx main.cu; rm -f *.a; llvm-ar-22 rcs modules.a plain.o lib.hip.o; llvm-ar-22 rcs main.a main.o
             {hipcc} main.o modules.a -o one; ./one; {hipcc} main.a modules.a -o two; ./two"
        ));
        assert_eq!([project.kernels("one"), project.kernels("two")], [["gfx90a _Z4callPi"]; 2], "{flags}");
    }
}

#[test]
fn an_archive_after_a_source_is_not_taken_for_one() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("main.cpp", CALLER)]);
    project.ok(&format!("{HIPCC} -fgpu-rdc -c lib.hip; ar rcs lib.a lib.o"));
    project.ok(&format!("{HIPCC} -fgpu-rdc main.cpp lib.a -o app; ./app"));
    assert_eq!(project.kernels("app"), ["gfx90a _Z4callPi"]);
}

#[test]
fn a_partial_link_of_relocatable_code_needs_no_runtime() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("main.hip", CALLER)]);
    project.ok(&format!(
        "{HIPCC} -fgpu-rdc -c lib.hip main.hip; {HIPCC} -fgpu-rdc -r lib.o main.o -o both.o; g++ both.o -lamdhip64 -o app; ./app"
    ));
    assert_eq!(project.kernels("app"), ["gfx90a _Z4callPi"]);
}

#[test]
fn hipcc_keeps_each_argument_whole_and_of_its_own_kind() {
    let main =
        "extern \"C\" int puts(const char*), one();\nint two();\nint main() { puts(TEXT); return one() - two(); }\n";
    let project = Project::new(&[
        ("a b.cpp", main),
        ("one.c", "int one() { return 2; }"),
        ("two.cpp", "int two() { return 2; }"),
    ]);
    let printed = project.ok(&format!(
        "{HIPCC} -c one.c -o one.o; {HIPCC} -shared -fPIC two.cpp -o libtwo.so
         {HIPCC} '-DTEXT=\"a (b) $c; d\"' 'a b.cpp' one.o $PWD/libtwo.so -o app; ./app"
    ));
    assert_eq!(printed, "a (b) $c; d\n");
}

#[test]
fn static_kernels_of_one_name_stay_apart() {
    let kernel =
        |value| format!("static __global__ void put(int* p) {{ *p = {value}; }}\nvoid* kernel{value} = (void*)put;\n");
    let project = Project::new(&[("a.hip", &kernel(1)), ("b.hip", &(kernel(2) + "int main() {}"))]);
    for flags in ["", "-flto -fuse-ld=lld", "-fgpu-rdc"] {
        project.ok(&format!("{HIPCC} --offload-new-driver {flags} a.hip b.hip -o app; ./app"));
        assert_eq!(project.kernels("app").len(), 2, "{flags}");
    }
}

#[test]
fn the_new_driver_preprocesses_and_keeps_files_for_several_targets() {
    let project = Project::new(&[("a.hip", &format!("{KERNEL}int main() {{}}\n"))]);
    let driver = "$SF $BARE --offload-new-driver a.hip";
    let text = project.ok(&format!("{driver} -E --offload-arch=gfx1200 --offload-arch=gfx1100"));
    assert_eq!(text.matches("void twice").count(), 3);
    for targets in ["amdgcnspirv", "gfx90a,gfx1100"] {
        project.ok(&format!("{driver} -save-temps --hip-link --offload-arch={targets} -o app; ./app"));
        assert_eq!(project.device_code("app").len(), targets.split(',').count());
    }
}

#[test]
fn a_device_only_link_keeps_every_processor_of_a_list() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    project.ok("$SF $BARE a.hip --offload-arch=gfx908,gfx1100 -c --offload-device-only -Xoffload-linker --build-id=sha1 -o a.hsaco");
    assert_eq!(project.kernels("a.hsaco"), ["gfx1100 _Z5twicePi", "gfx908 _Z5twicePi"]);
}

#[test]
fn a_gpu_named_as_the_host_is_refused() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    assert_has(&project.error("$SF $BARE -c a.hip --target=amdgcn-amd-amdhsa"), &["'amdgcn' for host compilation"]);
}

#[test]
fn a_flag_for_the_host_alone_reaches_its_link() {
    let project = Project::new(&[("a.hip", &format!("{KERNEL}int main() {{}}\n"))]);
    let printed = project.ok("$SF $BARE a.hip -Xarch_host -fxray-instrument -###");
    assert_eq!(printed.matches("\"-fxray-instrument\"").count(), 1);
    assert_has(&printed, &["clang_rt.xray"]);
}

#[test]
fn an_archive_in_a_response_file_joins_the_device_link() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("main.hip", CALLER), ("archives", "lib.a")]);
    project.ok(&format!("{HIPCC} -fgpu-rdc -fPIC -c lib.hip main.hip; ar rcs lib.a lib.o"));
    for archives in ["@archives", "-Wl,@archives"] {
        project.ok(&format!("{HIPCC} -fgpu-rdc -shared main.o {archives} -o both.so"));
        assert_eq!(project.kernels("both.so"), ["gfx90a _Z4callPi"]);
    }
}

#[test]
fn relocatable_code_links_into_a_windows_library() {
    let project = Project::new(&[("lib.hip", LIBRARY), ("main.hip", CALLER)]);
    let driver = "$SF $BARE --target=x86_64-pc-windows-msvc -fgpu-rdc --offload-arch=gfx1030";
    // There is no runtime for Windows here to link with.
    project.ok(&format!(
        "{driver} -c lib.hip main.hip; {driver} --hip-link -fuse-ld=lld-link -shared lib.o main.o -o both.dll \
         -nostdlib -no-hip-rt -Wl,/noentry,/force:unresolved"
    ));
    assert_eq!(project.kernels("both.dll"), ["gfx1030 _Z4callPi"]);
}

#[test]
fn hipcc_leaves_cpp_files_alone_when_told_to() {
    let project = Project::new(&[("a.cpp", "#ifdef __HIP__\n#error as HIP\n#endif\n"), ("b.cu", KERNEL)]);
    assert_has(&project.error(&format!("{HIPCC} -c a.cpp")), &["as HIP"]);
    project.ok(&format!("export HIP_COMPILE_CXX_AS_HIP=0; {HIPCC} -c a.cpp; {HIPCC} -c a.cpp b.cu"));
    assert_eq!(project.kernels("b.o"), ["gfx90a _Z5twicePi"]);
}

#[test]
fn each_part_of_rocm_may_have_a_prefix_of_its_own() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    let printed = project.ok("mkdir -p runtime/include; ln -s /usr/include/hip runtime/include
        ln -s /usr/lib/*-linux-gnu/amdgcn/bitcode libraries
        HIP_PATH=$PWD/runtime HIP_DEVICE_LIB_PATH=$PWD/libraries $SF -c a.hip -###");
    assert_has(&printed, &["/runtime/include\"", "/libraries/ocml.bc"]);
}
