//! CMake projects with a static library of relocatable device code, a shared library and a program.

use crate::project::{Project, assert_has, assert_lacks};

const TARGETS: &str = "
add_library(steps STATIC steps.EXT)
target_compile_options(steps PUBLIC -fgpu-rdc)
target_link_options(steps PUBLIC -fgpu-rdc)
add_library(shared SHARED shared.EXT)
add_executable(app app.EXT)
target_link_libraries(app steps shared)
";

/// `head` sets the project up for files with this extension, and `tail` comes after its targets.
fn project(extension: &str, head: &str, tail: &str) -> Project {
    let start = "#include <hip/hip_runtime.h>\n";
    let steps = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"step.h\"\n__device__ int step() { return STEP; }\n#endif\n";
    let shared = "__global__ void fill(int* p) { *p = 1; }\nint from_shared() { return 7; }\n";
    let app = "__device__ int step();\nint from_shared();\n__global__ void walk(int* p) { *p = step(); }
               int main() { printf(\"%d\", from_shared()); }\n";
    let lists = format!("cmake_minimum_required(VERSION 3.21)\n{head}{}{tail}", TARGETS.replace("EXT", extension));
    let project = Project::new(&[("CMakeLists.txt", &lists), ("step.h", "#define STEP 1\n"), ("common.h", start)]);
    for (name, text) in [("steps", steps), ("shared", shared), ("app", app)] {
        project.write(&format!("{name}.{extension}"), format!("{start}{text}"));
    }
    project
}

fn builds_starts_and_follows_device_headers(project: &Project) {
    project.ok("cmake --build build -j2");
    assert_eq!(project.ok("build/app"), "7");
    assert_eq!(
        [project.kernels("build/app"), project.kernels("build/libshared.so")].concat(),
        ["gfx90a _Z4walkPi", "gfx90a _Z4fillPi"]
    );

    let before = project.device_code("build/app");
    project.write("step.h", "#define STEP 2\n");
    let printed = project.ok("cmake --build build");
    assert_has(&printed, &["steps.dir/steps.", "executable app"]);
    assert_lacks(&printed, &["shared.dir/shared.", "app.dir/app."]);
    assert!(project.device_code("build/app") != before);
}

#[test]
fn hip_as_a_language() {
    let project = project(
        "hip",
        "project(p HIP)\nif(NOT hip-lang_VERSION VERSION_GREATER 5)\nmessage(FATAL_ERROR)\nendif()\n",
        "",
    );
    project.ok(
        "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_HIP_COMPILER=$SF -DCMAKE_HIP_ARCHITECTURES=gfx90a",
    );
    builds_starts_and_follows_device_headers(&project);
}

#[test]
fn hip_as_a_package_with_a_precompiled_header() {
    let tail = "target_link_libraries(steps hip::device)\ntarget_link_libraries(shared hip::device)
                target_precompile_headers(shared PRIVATE common.h)\n";
    let project = project("cpp", "project(p CXX)\nfind_package(hip REQUIRED)\n", tail);
    // A site's wrapper has no LLVM beside it.
    project.write_script("clang++", "exec $SF \"$@\"");
    project.ok("prefix=$($SF doctor | sed -n 's/^CMake prefix *//p')
                cmake -B build -G 'Unix Makefiles' -DCMAKE_CXX_COMPILER=$PWD/clang++ -DCMAKE_PREFIX_PATH=$prefix -DGPU_TARGETS=gfx90a");
    builds_starts_and_follows_device_headers(&project);
}

#[test]
fn ccache_in_front_sees_device_headers() {
    let source = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"value.h\"\n#else\n#define VALUE 0\n#endif\n__global__ void k(int* p) { *p = VALUE; }\n";
    let project = Project::new(&[("a.hip", source), ("value.h", "#define VALUE 1\n")]);
    let build = "export CCACHE_DIR=$PWD/ccache CCACHE_COMPILERTYPE=clang; ccache $SF $BARE -x hip -c a.hip -o a.o";
    assert_has(&project.ok(&format!("{build}; {build}; ccache --print-stats")), &["cache_miss\t1\n"]);
    let before = project.device_code("a.o");
    project.write("value.h", "#define VALUE 2\n");
    project.ok(build);
    assert!(project.device_code("a.o") != before);
}
