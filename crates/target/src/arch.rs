//! Architectures and what LLVM knows of each.

use std::fmt;

use crate::shader::SpirvVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    /// SPIR-V with logical addressing, for shaders.
    Spirv,
    Spirv32,
    Spirv64,
    Dxil,
    Amdgcn,
    X86,
    X86_64,
    Arm,
    Aarch64,
    PowerPcLe,
    PowerPc64Le,
    Riscv32,
    Riscv64,
    LoongArch32,
    LoongArch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
    Coff,
    MachO,
    Spirv,
    DxContainer,
}

struct Row {
    arch: Arch,
    /// The first is the usual one.
    names: &'static [&'static str],
    pointer_width: u32,
    /// The 32-bit and 64-bit members of its family.
    family: [Option<Arch>; 2],
    macros: &'static [&'static str],
}

const fn row(
    arch: Arch,
    names: &'static [&'static str],
    pointer_width: u32,
    family: [Option<Arch>; 2],
    macros: &'static [&'static str],
) -> Row {
    Row { arch, names, pointer_width, family, macros }
}

const SPIRV: [Option<Arch>; 2] = [Some(Arch::Spirv32), Some(Arch::Spirv64)];
const X86: [Option<Arch>; 2] = [Some(Arch::X86), Some(Arch::X86_64)];
const ARM: [Option<Arch>; 2] = [Some(Arch::Arm), Some(Arch::Aarch64)];
const POWER: [Option<Arch>; 2] = [Some(Arch::PowerPcLe), Some(Arch::PowerPc64Le)];
const RISCV: [Option<Arch>; 2] = [Some(Arch::Riscv32), Some(Arch::Riscv64)];
const LOONG: [Option<Arch>; 2] = [Some(Arch::LoongArch32), Some(Arch::LoongArch64)];

/// In declaration order.
const ARCHES: [Row; 15] = [
    row(Arch::Spirv, &["spirv"], 64, SPIRV, &["__SPIRV", "__SPIRV__", "__spirv", "__spirv__"]),
    row(Arch::Spirv32, &["spirv32"], 32, SPIRV, &["__SPIRV", "__SPIRV__", "__SPIRV32", "__SPIRV32__"]),
    row(Arch::Spirv64, &["spirv64"], 64, SPIRV, &["__SPIRV", "__SPIRV__", "__SPIRV64", "__SPIRV64__"]),
    row(Arch::Dxil, &["dxil"], 32, [Some(Arch::Dxil), None], &[]),
    row(Arch::Amdgcn, &["amdgcn"], 64, [None, Some(Arch::Amdgcn)], &["__AMD__", "__AMDGPU__", "__AMDGCN__"]),
    row(Arch::X86, &["i386", "i486", "i586", "i686"], 32, X86, &["__i386__"]),
    row(Arch::X86_64, &["x86_64", "amd64"], 64, X86, &["__x86_64__", "__amd64__"]),
    row(Arch::Arm, &["arm", "armv7", "armv7a", "armv7l"], 32, ARM, &["__arm__"]),
    row(Arch::Aarch64, &["aarch64", "arm64"], 64, ARM, &["__aarch64__"]),
    row(Arch::PowerPcLe, &["powerpcle", "ppcle"], 32, POWER, &["__powerpc__"]),
    row(Arch::PowerPc64Le, &["powerpc64le", "ppc64le"], 64, POWER, &["__powerpc__", "__powerpc64__"]),
    row(Arch::Riscv32, &["riscv32"], 32, RISCV, &["__riscv"]),
    row(Arch::Riscv64, &["riscv64"], 64, RISCV, &["__riscv"]),
    row(Arch::LoongArch32, &["loongarch32"], 32, LOONG, &["__loongarch__"]),
    row(Arch::LoongArch64, &["loongarch64"], 64, LOONG, &["__loongarch__", "__loongarch64"]),
];

impl Arch {
    fn row(self) -> &'static Row {
        &ARCHES[self as usize]
    }

    /// Reads the first part of a triple, with the version in names like `spirv1.5` and `spirv64v1.5`.
    pub(crate) fn parse(text: &str) -> Option<(Arch, Option<SpirvVersion>)> {
        if let Some(row) = ARCHES.iter().find(|row| row.names.contains(&text)) {
            return Some((row.arch, None));
        }
        if text.strip_prefix("dxilv1.").is_some_and(|minor| minor.parse::<u8>().is_ok()) {
            return Some((Arch::Dxil, None));
        }
        let versions = (0..=SpirvVersion::V1_6.minor).map(|minor| Some(SpirvVersion { minor }));
        versions
            .flat_map(|version| [Arch::Spirv, Arch::Spirv32, Arch::Spirv64].map(|arch| (arch, version)))
            .find(|&(arch, version)| arch.spelling(version) == text)
    }

    pub(crate) fn spelling(self, version: Option<SpirvVersion>) -> String {
        match version {
            Some(version) if self == Arch::Spirv => format!("{}{version}", self.name()),
            Some(version) => format!("{}v{version}", self.name()),
            None => self.name().to_owned(),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().names[0]
    }

    pub fn pointer_width(self) -> u32 {
        self.row().pointer_width
    }

    /// The width of `size_t`. Logical SPIR-V indexes with single words.
    pub fn size_width(self) -> u32 {
        if self == Arch::Spirv { 32 } else { self.pointer_width() }
    }

    pub fn variant_32(self) -> Option<Arch> {
        self.row().family[0]
    }

    pub fn variant_64(self) -> Option<Arch> {
        self.row().family[1]
    }

    pub(crate) fn macros(self) -> &'static [&'static str] {
        self.row().macros
    }
}

/// As in LLVM 22; `None` for a pair that no system uses.
pub(crate) fn data_layout(arch: Arch, format: ObjectFormat, amd_spirv: bool) -> Option<&'static str> {
    use ObjectFormat::{Coff, Elf, MachO};
    macro_rules! with_vectors {
        ($before:literal, $after:literal) => {
            concat!(
                $before,
                "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-",
                $after
            )
        };
    }
    Some(match (arch, format) {
        (Arch::Spirv, _) => with_vectors!("e", "n8:16:32:64-G10"),
        (Arch::Spirv32, _) => with_vectors!("e-p:32:32", "n8:16:32:64-G1"),
        (Arch::Spirv64, _) if amd_spirv => with_vectors!("e", "n32:64-S32-G1-P4-A0"),
        (Arch::Spirv64, _) => with_vectors!("e", "n8:16:32:64-G1"),
        (Arch::Amdgcn, Elf) => with_vectors!(
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
             p9:192:256:256:32",
            "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        (Arch::Dxil, _) => {
            "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-\
             v192:64:64"
        }
        (Arch::X86, Elf) => "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
        (Arch::X86, Coff) => {
            "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        }
        (Arch::X86, MachO) => "e-m:o-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:128-n8:16:32-S128",
        (Arch::X86_64, Elf) => "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        (Arch::X86_64, Coff) => "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        (Arch::X86_64, MachO) => "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        (Arch::Arm, Elf) => "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
        (Arch::Aarch64, Elf) => {
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        (Arch::Aarch64, Coff) => {
            "e-m:w-p270:32:32-p271:32:32-p272:64:64-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"
        }
        (Arch::Aarch64, MachO) => "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32",
        (Arch::PowerPcLe, Elf) => "e-m:e-p:32:32-Fn32-i64:64-n32",
        (Arch::PowerPc64Le, Elf) => "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
        (Arch::Riscv32 | Arch::LoongArch32, Elf) => "e-m:e-p:32:32-i64:64-n32-S128",
        (Arch::Riscv64 | Arch::LoongArch64, Elf) => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        _ => return None,
    })
}

impl fmt::Display for ObjectFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ObjectFormat::Elf => "ELF",
            ObjectFormat::Coff => "COFF",
            ObjectFormat::MachO => "Mach-O",
            ObjectFormat::Spirv => "SPIR-V",
            ObjectFormat::DxContainer => "DXContainer",
        })
    }
}
