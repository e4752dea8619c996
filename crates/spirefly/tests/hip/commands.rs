//! The commands that `-###` prints.

use crate::project::{KERNEL, Project, assert_has, assert_lacks};

/// The lines that `-###` prints with `part` in them, without quotes.
fn lines(project: &Project, flags: &str, part: &str) -> String {
    let printed = project.ok(&format!("$SF -### a.hip {flags}")).replace('"', "");
    printed.lines().filter(|line| line.contains(part)).map(|line| format!("{line}\n")).collect()
}

fn project() -> Project {
    Project::new(&[("a.hip", KERNEL)])
}

#[test]
fn the_device_link_has_clangs_flags() {
    let project = project();
    let without_paths =
        |line: &str| line.split(' ').filter(|word| !word.contains("/tmp/")).collect::<Vec<_>>().join(" ");
    for flags in [
        "--offload-arch=gfx90a",
        "--offload-arch=gfx90a:xnack+:sramecc- -Os -gz -g -mllvm -amdgpu-early-inline-all",
        "--offload-arch=gfx1030 -O3 -mcumode -mwavefrontsize64 -ffunction-sections -Rpass=inline",
        "--offload-arch=gfx1030 -foffload-lto=thin -O",
        "--offload-arch=gfx90a -foffload-lto -Xoffload-linker --gc-sections -Xoffload-linker -mllvm=-x -Xarch_device -O1",
        "--offload-arch=gfx90a -save-temps",
    ] {
        let flags = format!("-c -nogpulib -nogpuinc {flags}");
        let clangs = project.ok(&format!("clang-22 -### a.hip {flags} 2>&1 | grep elf64_amdgpu")).replace('"', "");
        assert_eq!(without_paths(&lines(&project, &flags, "elf64_amdgpu")), without_paths(&clangs));
    }
    assert_has(&lines(&project, "$BARE -c -emit-llvm --hip-link -fgpu-rdc", "-cc1"), &["-emit-llvm-bc"]);
    assert_has(
        &lines(&project, "$BARE -emit-llvm --hip-link -fgpu-rdc", "llvm-link"),
        &["a-hip-amdgcn-amd-amdhsa-gfx906.bc"],
    );
}

#[test]
fn parallel_algorithms_reach_the_compile_and_the_link() {
    let project =
        Project::new(&[("a.hip", KERNEL), ("lib/thrust/x", ""), ("lib/rocprim/x", ""), ("lib/hipstdpar_lib.hpp", "")]);
    let flags = "-c --hipstdpar --hipstdpar-path=lib --hipstdpar-thrust-path=lib --hipstdpar-prim-path=lib";
    assert_has(
        &lines(&project, flags, "-fcuda-is-device"),
        &["--hipstdpar", "-amdgpu-enable-hipstdpar", "-include hipstdpar_lib.hpp"],
    );
    assert_has(&lines(&project, flags, "elf64_amdgpu"), &["-plugin-opt=-amdgpu-enable-hipstdpar"]);
    assert_has(
        &project.error("$SF -### a.hip -c --hipstdpar --hipstdpar-thrust-path=nowhere"),
        &["thrust in 'nowhere'"],
    );
}

#[test]
fn the_device_compile_has_the_tool_chains_habits() {
    let project = project();
    let device = |flags: &str| lines(&project, &format!("-c {flags}"), "-fcuda-is-device");
    let usual = [
        "-mllvm -amdgpu-internalize-symbols",
        "-fvisibility=hidden -fapply-global-visibility-to-externs",
        "-fcuda-allow-variadic-functions",
        "--gpu-max-threads-per-block=512",
        "-Werror=atomic-alignment",
        "-include __clang_hip_runtime_wrapper.h",
        "/include/c++/",
    ];
    assert_has(&device("--gpu-max-threads-per-block=512"), &usual);
    assert_lacks(&device("-fgpu-rdc -fvisibility=default"), &["-amdgpu-internalize-symbols", "-fvisibility=hidden"]);
    assert_has(&device("--offload-arch=gfx1030"), &["__AMDGCN_WAVEFRONT_SIZE=32"]);
    assert_has(
        &device("--offload-arch=gfx1030 -mwavefrontsize64"),
        &["__AMDGCN_WAVEFRONT_SIZE=64", "wavefrontsize64_on"],
    );

    let flags = "-c --offload-arch=gfx90a,gfx908 -Xarch_host -DHOST -Xarch_device -DDEVICE -Xarch_gfx908 -DONE";
    assert_eq!(
        ["HOST", "DEVICE", "ONE"].map(|name| lines(&project, flags, &format!("-D {name}")).lines().count()),
        [1, 2, 1]
    );
}

#[test]
fn the_cuid_is_shared_by_the_passes_and_ignores_the_processors() {
    let project = project();
    let ids = |flags: &str| {
        let printed = lines(&project, &format!("$BARE -c {flags}"), "-cc1");
        let mut ids: Vec<String> =
            printed.split(' ').filter(|word| word.starts_with("-cuid=")).map(str::to_owned).collect();
        ids.dedup();
        ids
    };
    assert_eq!(ids("").len(), 1);
    assert_eq!(ids(""), ids("--offload-arch=gfx90a,gfx1030 -o b.o -MD"));
    assert_ne!(ids("-fuse-cuid=random"), ids("-fuse-cuid=random"));
    assert_eq!((ids("-cuid=mine"), ids("-fuse-cuid=none")), (vec!["-cuid=mine".to_owned()], vec![]));
}

#[test]
fn spirv_goes_through_the_back_end_or_the_translator() {
    let project = project();
    for pipeline in [
        "--no-offload-new-driver -c",
        "--no-offload-new-driver -fgpu-rdc",
        "--offload-new-driver --offload-device-only",
    ] {
        let flags = format!("$BARE --offload-arch=amdgcnspirv {pipeline}");
        let translated = lines(&project, &format!("{flags} -no-use-spirv-backend"), "");
        assert_has(
            &translated,
            &["llvm-link", "llvm-spirv --spirv-max-version=1.6 --spirv-ext=+all", "-fembed-bitcode=marker"],
        );
        assert_lacks(&lines(&project, &flags, ""), &["llvm-spirv", "-fapply-global-visibility-to-externs"]);
    }
    // The new driver's link is planned when it runs, so a stand-in for the translator shows what it is given.
    project.write_script("bin/llvm-spirv", r#"echo "$@" > translated; for last; do :; done; echo spirv > "$last""#);
    project.ok(
        "PATH=$PWD/bin:$PATH $SF $BARE a.hip -c --offload-arch=amdgcnspirv --offload-new-driver -no-use-spirv-backend",
    );
    assert_has(&project.text("translated"), &["--spirv-preserve-auxdata", "linked"]);
    assert_eq!(project.device_code("a.o"), [("amdgcnspirv".to_owned(), b"spirv\n".to_vec())]);
}

#[test]
fn only_addresses_are_sanitized_and_only_with_xnack() {
    let project = project();
    let flags = "-c --offload-arch=gfx90a:xnack+,gfx908 -fsanitize=address,undefined";
    let with_xnack = lines(&project, flags, "-target-cpu gfx90a");
    assert_has(&with_xnack, &["-fsanitize=address ", "-mlink-bitcode-file"]);
    assert!(
        with_xnack.split("-mlink-bitcode-file ").nth(1).unwrap().split(' ').next().unwrap().ends_with("asanrtl.bc")
    );
    assert_lacks(&lines(&project, flags, "-target-cpu gfx908"), &["-fsanitize=", "asanrtl"]);
    assert_eq!(["'undefined'", "'gfx908'"].map(|part| lines(&project, flags, part).lines().count()), [1, 1]);

    let flags = format!("{flags} -fno-gpu-sanitize");
    assert_lacks(&lines(&project, &flags, "-fcuda-is-device"), &["-fsanitize=", "asanrtl"]);
    assert_has(&lines(&project, &flags, "-triple x86_64"), &["-fsanitize=address"]);
    assert_eq!(lines(&project, &flags, "warning"), "");
}

#[test]
fn device_libraries_follow_the_flags() {
    let project = Project::new(&[("a.hip", KERNEL), ("one/mine.bc", ""), ("two/other.bc", ""), ("probe.bc", "")]);
    let libraries = |flags: &str| {
        let line = lines(&project, &format!("-c {flags}"), "-fcuda-is-device");
        let names = line.split(' ').filter_map(|word| word.rsplit('/').next()?.strip_suffix(".bc"));
        names.map(|name| name.trim_start_matches("oclc_")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        libraries("--offload-arch=gfx90a"),
        "ocml ockl unsafe_math_off finite_only_off correctly_rounded_sqrt_on wavefrontsize64_on isa_version_90a \
         abi_version_500 hip daz_opt_off"
    );
    let fast = libraries(
        "--offload-arch=gfx1030 -Xarch_device -ffast-math -fgpu-flush-denormals-to-zero -mcode-object-version=4",
    );
    assert_has(
        &fast,
        &["unsafe_math_on finite_only_on", "wavefrontsize64_off isa_version_1030 abi_version_400", "daz_opt_on"],
    );
    assert_has(
        &libraries("--offload-arch=fiji -fno-hip-fp32-correctly-rounded-divide-sqrt"),
        &["sqrt_off", "daz_opt_on"],
    );
    assert!(libraries("--gpu-instrument-lib=probe.bc").ends_with(" probe"));
    assert_eq!(libraries("-nogpulib"), "");
    assert_eq!(libraries("--hip-device-lib=mine.bc --hip-device-lib-path=one"), "mine");
    let from_variable = project.ok("HIP_DEVICE_LIB_PATH=one:two $SF -### -c a.hip --hip-device-lib=other.bc");
    assert_has(&from_variable, &["two/other.bc"]);

    assert_has(&project.error("$SF -c a.hip --hip-device-lib=mine.bc"), &["no such file or directory: 'mine.bc'"]);
    assert_has(&project.error("$SF -c a.hip --gpu-instrument-lib=gone.bc"), &["'gone.bc'"]);
    assert_has(
        &project.error("$SF -c a.hip --rocm-device-lib-path=one"),
        &["device libraries in 'one'", "apt install"],
    );
    assert_has(
        &project.error("$SF -c a.hip --offload-arch=gfx1201"),
        &["oclc_isa_version_1201.bc, which gfx1201 needs"],
    );
}

#[test]
fn native_asks_the_tool() {
    let project = project();
    project.write_script("gpus", "echo gfx1030; echo gfx90a; echo gfx1030");
    let flags = "$BARE -c --offload-arch=native --amdgpu-arch-tool=./gpus";
    assert_has(&lines(&project, flags, "clang-offload-bundler"), &["--gfx1030,hipv4-amdgcn-amd-amdhsa--gfx90a "]);
    assert_has(&project.error("$SF a.hip --offload-arch=native --amdgpu-arch-tool=true"), &["no AMD GPU was found"]);
}

#[test]
fn a_named_rocm_comes_before_the_systems() {
    let version = "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 1\n";
    let project = Project::new(&[
        ("a.hip", "#include <hip/hip_runtime.h>\nstatic_assert(MINE);\n"),
        ("my rocm/include/hip/hip_version.h", version),
        ("my rocm/include/hip/hip_runtime.h", "#define MINE 1\n"),
    ]);
    project.ok("$SF a.hip -fsyntax-only -nohipwrapperinc '--rocm-path=my rocm'");
    project.ok("ROCM_PATH='my rocm' $SF a.hip -fsyntax-only -nohipwrapperinc");
    let report = project.run("$SF doctor '--rocm-path=my rocm'");
    assert_eq!(report.status, Some(1));
    assert_has(&report.stdout, &["7.1.0 in my rocm, since a flag names it", "MISSING: cannot find libamdhip64"]);
    assert_has(&project.ok("$SF doctor"), &["SPIREFLY_CLANG names it", "HIP programs can be built"]);
}

#[test]
fn printed_commands_build_the_same_object() {
    let project = Project::new(&[("a $b.hip", KERNEL)]);
    for pipeline in ["--no-offload-new-driver", "--offload-new-driver"] {
        let line = format!("$SF $BARE 'a $b.hip' -O2 -c -MD --offload-arch=gfx90a,gfx1030 {pipeline}");
        project.ok(&format!("{line} -o direct.o; {line} -o pasted.o -### 2>&1 | grep '^ ' | bash -e"));
        assert!(project.read("direct.o") == project.read("pasted.o"));
        assert_has(&project.text("pasted.d"), &[r"pasted.o: a\ $$b.hip"]);
    }
}

#[test]
fn plans_print_without_llvm() {
    let project = project();
    let phases = project.ok("SPIREFLY_CLANG=/nowhere $SF -ccc-print-phases -c a.hip --offload-arch=gfx90a");
    assert_has(&phases, &["linker, {7}, image, (device-hip, gfx90a)", "hip-fatbin"]);
}

#[test]
fn targets_are_described_as_llvm_has_them() {
    let project = Project::new(&[("empty.c", "")]);
    for triple in [
        "spirv32",
        "spirv64v1.3",
        "spirv64-amd-amdhsa",
        "amdgcn-amd-amdhsa",
        "x86_64-pc-windows-msvc",
        "aarch64-linux-gnu",
    ] {
        let facts = project.ok(&format!("$SF target {triple}"));
        let fact = |key: &str| facts.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap();
        let clang = format!("clang-22 -cc1 -triple {} empty.c", fact("triple"));
        assert_has(
            &project.ok(&format!("{clang} -emit-llvm -o -")),
            &[&format!("datalayout = \"{}\"", fact("data layout"))],
        );
        let defined = project.ok(&format!("{clang} -E -dM"));
        fact("macros").split(' ').for_each(|name| assert_has(&defined, &[&format!("#define {name} 1\n")]));
        assert_has(&defined, &[&format!("#define __POINTER_WIDTH__ {}\n", fact("pointer width"))]);
    }
    assert_has(&project.error("$SF target spirv32-unknown-linux"), &["need an unknown operating system"]);
}
