//! The flags that the driver must know: those that it acts on, and those whose value could be taken for an input.
//! Any other flag goes to clang as it is.

/// How a flag takes its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Flag,
    Joined,
    Separate,
    JoinedOrSeparate,
    /// A value joined to the flag, and another after it.
    JoinedAndSeparate,
}

/// Who gets a flag when the command has HIP in it. Otherwise clang gets all but `Ours`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Clang does not know it.
    Ours,
    /// It shapes the plan, and each job gets what it needs of it.
    Plan,
    Compile,
    /// As `Compile`, but it leaves the code as it is, so the CUID ignores it.
    Cosmetic,
    Link,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    Other,
    /// A file name.
    Input,
    /// A flag whose place among the linker's files matters.
    LinkerInput,
    /// A flag that names a header or a folder of them.
    HeaderPath,
    ArchTool,
    Assemble,
    BundleOutput,
    CodeObjectVersion,
    Color,
    Compile,
    Compress,
    CompressionLevel,
    Cuid,
    Dependencies,
    DependenciesOnly,
    DependencyFile,
    DependencyTarget,
    DeviceLib,
    DeviceLibPath,
    DeviceLibs,
    DeviceLinker,
    DryRun,
    EmitLlvm,
    Explain,
    GpuSanitize,
    HipLink,
    HipPath,
    HipRuntime,
    HipStdPar,
    HipStdParPath,
    HipWrapper,
    HostLto,
    Includes,
    InstrumentLib,
    Jobs,
    Language,
    LibraryPath,
    Llvm,
    NewDriver,
    OffloadArch,
    OffloadLto,
    Optimize,
    Output,
    PhonyTargets,
    Preprocess,
    PrintBindings,
    PrintPhases,
    Rdc,
    Relocatable,
    RocmPath,
    Rpath,
    Sanitize,
    SaveTemps,
    Sides,
    SpirvBackend,
    StaticLib,
    SyntaxOnly,
    Target,
    Trace,
    UseCuid,
    Verbose,
    Xarch,
    Xclang,
}

#[derive(Debug)]
pub struct Row {
    /// Spellings that mean the same, between spaces. One that starts with `!` turns the option off.
    pub spellings: &'static str,
    pub shape: Shape,
    pub id: Id,
    pub route: Route,
}

const fn row(spellings: &'static str, shape: Shape, id: Id, route: Route) -> Row {
    Row { spellings, shape, id, route }
}

use Route::{Both, Cosmetic, Link, Ours, Plan};
use Shape::{Flag, Joined, JoinedAndSeparate, JoinedOrSeparate, Separate};
const COMPILE: Route = Route::Compile;

/// The longest spelling that fits an argument wins.
pub const ROWS: &[Row] = &[
    // Ours alone.
    row("--explain", Flag, Id::Explain, Ours),
    row("--trace", Separate, Id::Trace, Ours),
    row("--trace=", Joined, Id::Trace, Ours),
    row("--offload-jobs= -parallel-jobs=", Joined, Id::Jobs, Ours),
    row("--rsp-quoting= --driver-mode=hipcc", Joined, Id::Other, Ours),
    // Inputs, outputs and where to stop.
    row("-o", JoinedOrSeparate, Id::Output, Plan),
    row("--output", Separate, Id::Output, Plan),
    row("--output=", Joined, Id::Output, Plan),
    row("-x", JoinedOrSeparate, Id::Language, Plan),
    row("--language", Separate, Id::Language, Plan),
    row("--language=", Joined, Id::Language, Plan),
    row("-E --preprocess", Flag, Id::Preprocess, Plan),
    row("-fsyntax-only", Flag, Id::SyntaxOnly, Plan),
    row("-S --assemble", Flag, Id::Assemble, Plan),
    row("-c --compile", Flag, Id::Compile, Plan),
    row("-emit-llvm", Flag, Id::EmitLlvm, Plan),
    row("--emit-static-lib", Flag, Id::StaticLib, Plan),
    row("-save-temps --save-temps", Flag, Id::SaveTemps, Plan),
    row("-save-temps= --save-temps=", Joined, Id::SaveTemps, Plan),
    row("-###", Flag, Id::DryRun, Plan),
    row("-ccc-print-phases", Flag, Id::PrintPhases, Plan),
    row("-ccc-print-bindings", Flag, Id::PrintBindings, Plan),
    row("-v --verbose", Flag, Id::Verbose, Cosmetic),
    row("--target=", Joined, Id::Target, Both),
    row("-target", Separate, Id::Target, Both),
    // Dependencies. `-MM`, `-MMD` and `-MQ` are the other form of each pair.
    row("-M --dependencies !-MM !--user-dependencies", Flag, Id::DependenciesOnly, Plan),
    row("-MD --write-dependencies !-MMD !--write-user-dependencies", Flag, Id::Dependencies, Plan),
    row("-MF", JoinedOrSeparate, Id::DependencyFile, Plan),
    row("-MT !-MQ", JoinedOrSeparate, Id::DependencyTarget, Plan),
    row("-MP", Flag, Id::PhonyTargets, Plan),
    row("-MG", Flag, Id::Other, Plan),
    // The offload pipeline.
    row("--offload-arch= --cuda-gpu-arch= !--no-offload-arch= !--no-cuda-gpu-arch=", Joined, Id::OffloadArch, Plan),
    row("--amdgpu-arch-tool= --offload-arch-tool=", Joined, Id::ArchTool, Plan),
    row("--offload-new-driver !--no-offload-new-driver", Flag, Id::NewDriver, Plan),
    row("--offload-device-only --cuda-device-only --offload-host-only --cuda-host-only", Flag, Id::Sides, Plan),
    row("--offload-host-device --cuda-compile-host-device", Flag, Id::Sides, Plan),
    row("-fgpu-rdc -fcuda-rdc !-fno-gpu-rdc !-fno-cuda-rdc", Flag, Id::Rdc, COMPILE),
    row("--hip-link --offload-link", Flag, Id::HipLink, Plan),
    row("-fhip-emit-relocatable !-fno-hip-emit-relocatable", Flag, Id::Relocatable, Plan),
    row("--gpu-bundle-output !--no-gpu-bundle-output", Flag, Id::BundleOutput, Plan),
    row("--offload-compress !--no-offload-compress", Flag, Id::Compress, Plan),
    row("--offload-compression-level=", Joined, Id::CompressionLevel, Plan),
    row("-use-spirv-backend !-no-use-spirv-backend", Flag, Id::SpirvBackend, Plan),
    row("-cuid=", Joined, Id::Cuid, Plan),
    row("-fuse-cuid=", Joined, Id::UseCuid, Plan),
    row("-Xarch_", JoinedAndSeparate, Id::Xarch, COMPILE),
    row("-Xoffload-linker", JoinedAndSeparate, Id::DeviceLinker, Plan),
    row("-foffload-lto !-fno-offload-lto", Flag, Id::OffloadLto, COMPILE),
    row("-foffload-lto=", Joined, Id::OffloadLto, COMPILE),
    row("-flto !-fno-lto", Flag, Id::HostLto, Both),
    row("-flto=", Joined, Id::HostLto, Both),
    row("-fsanitize=", Joined, Id::Sanitize, Both),
    row("-fgpu-sanitize !-fno-gpu-sanitize", Flag, Id::GpuSanitize, Plan),
    row("-mcode-object-version=", Joined, Id::CodeObjectVersion, COMPILE),
    row("--hipstdpar", Flag, Id::HipStdPar, COMPILE),
    row("--hipstdpar-path= --hipstdpar-thrust-path= --hipstdpar-prim-path=", Joined, Id::HipStdParPath, Plan),
    row("-mllvm", Separate, Id::Llvm, Both),
    row("-mllvm=", Joined, Id::Llvm, Both),
    row("-O", Joined, Id::Optimize, Both),
    // ROCm.
    row("--rocm-path=", Joined, Id::RocmPath, Plan),
    row("--hip-path=", Joined, Id::HipPath, Plan),
    row("--rocm-device-lib-path= --hip-device-lib-path=", Joined, Id::DeviceLibPath, Plan),
    row("--hip-device-lib=", Joined, Id::DeviceLib, Plan),
    row("--gpu-instrument-lib=", Joined, Id::InstrumentLib, Plan),
    row("--offloadlib !--no-offloadlib !-nogpulib !-nocudalib", Flag, Id::DeviceLibs, Plan),
    row("--offload-inc !--no-offload-inc !-nogpuinc !-nocudainc", Flag, Id::Includes, Plan),
    row("!-nohipwrapperinc", Flag, Id::HipWrapper, COMPILE),
    row("!-no-hip-rt", Flag, Id::HipRuntime, Plan),
    row("!-nostdlib !-r", Flag, Id::HipRuntime, Link),
    row("-frtlib-add-rpath --offload-add-rpath !-fno-rtlib-add-rpath !--no-offload-add-rpath", Flag, Id::Rpath, Link),
    // The host's linker.
    row("-l", JoinedOrSeparate, Id::LinkerInput, Plan),
    row("-Wl,", Joined, Id::LinkerInput, Plan),
    row("-Xlinker -z -rpath -e -framework", Separate, Id::LinkerInput, Plan),
    row("-L", JoinedOrSeparate, Id::LibraryPath, Link),
    row("-T -u", Separate, Id::Other, Link),
    row("-shared -static -rdynamic -pie -no-pie -s -static-libstdc++ -static-libgcc", Flag, Id::Other, Link),
    row("-fuse-ld= --ld-path=", Joined, Id::Other, Link),
    // Clang's business.
    row("-I -isystem -iquote -idirafter -include -imacros", JoinedOrSeparate, Id::HeaderPath, COMPILE),
    row("-Xclang", Separate, Id::Xclang, COMPILE),
    row("-Xclang=", Joined, Id::Xclang, COMPILE),
    row(
        "-fcolor-diagnostics !-fno-color-diagnostics -fdiagnostics-color !-fno-diagnostics-color",
        Flag,
        Id::Color,
        Cosmetic,
    ),
    row("-fdiagnostics-color=", Joined, Id::Color, Cosmetic),
    row("-MJ -serialize-diagnostics --serialize-diagnostics -dumpdir", Separate, Id::Other, Cosmetic),
    row("-D -U -A -F", JoinedOrSeparate, Id::Other, COMPILE),
    row("-include-pch -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -isysroot", Separate, Id::Other, COMPILE),
    row(
        "-iframework -isystem-after -cxx-isystem -stdlib++-isystem -ivfsoverlay -imultilib",
        Separate,
        Id::Other,
        COMPILE,
    ),
    row(
        "-Xpreprocessor -Xassembler -Xanalyzer -Xopenmp-target -Xcuda-ptxas -Xcuda-fatbinary",
        Separate,
        Id::Other,
        COMPILE,
    ),
    row("--define-macro --undefine-macro --include --include-directory --std --param", Separate, Id::Other, COMPILE),
    row("-dependency-dot -fdebug-compilation-dir -mthread-model -meabi -mmlir -G", Separate, Id::Other, COMPILE),
    row("-Xopenmp-target=", JoinedAndSeparate, Id::Other, COMPILE),
    row("--sysroot --config -B -arch -resource-dir -working-directory --stdlib --rtlib", Separate, Id::Other, Both),
];
