//! Target triples: `architecture-vendor-os-environment`.

use std::fmt;

use crate::arch::{Arch, ObjectFormat};
use crate::shader::{Environment, ShaderModel, SpirvVersion, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Unknown,
    Linux,
    FreeBsd,
    Windows,
    Darwin,
    AmdHsa,
    ShaderModel(Option<ShaderModel>),
    /// Vulkan 1.`minor`.
    Vulkan {
        minor: Option<u8>,
    },
}

const OS_NAMES: [(&str, Os); 11] = [
    ("unknown", Os::Unknown),
    ("none", Os::Unknown),
    ("linux", Os::Linux),
    ("freebsd", Os::FreeBsd),
    ("windows", Os::Windows),
    ("win32", Os::Windows),
    ("darwin", Os::Darwin),
    ("macos", Os::Darwin),
    ("amdhsa", Os::AmdHsa),
    ("shadermodel", Os::ShaderModel(None)),
    ("vulkan", Os::Vulkan { minor: None }),
];

const NEWEST_VULKAN_MINOR: u8 = 4;
const SHADER_MODELS: std::ops::RangeInclusive<ShaderModel> = ShaderModel::new(4, 0)..=ShaderModel::new(6, 10);

/// A valid triple. It prints in LLVM's normal form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Triple {
    pub arch: Arch,
    pub spirv_version: Option<SpirvVersion>,
    pub os: Os,
    pub stage: Option<Stage>,
    /// Architecture, vendor, OS and environment as written; only the last may be empty.
    parts: [String; 4],
}

/// What HLSL is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderTarget {
    pub stage: Stage,
    /// `None` where the triple names no model.
    pub model: Option<ShaderModel>,
    pub environment: Environment,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TripleError {
    #[error("invalid target '{triple}': unknown {part} '{text}'")]
    Unknown { triple: String, part: &'static str, text: String },
    #[error("invalid target '{triple}': {reason}")]
    Invalid { triple: String, reason: &'static str },
    #[error("HLSL code generation is unsupported for target '{0}'")]
    NotForHlsl(String),
    #[error("target '{0}' asks for DXIL, and spirefly writes only SPIR-V; add -spirv, or use a spirv triple")]
    Dxil(String),
}

impl Triple {
    pub fn parse(text: &str) -> Result<Triple, TripleError> {
        let triple = Triple::parse_parts(text)?;
        match triple.fault() {
            Some(reason) => Err(TripleError::Invalid { triple: text.to_owned(), reason }),
            None => Ok(triple),
        }
    }

    /// Reads the `--target` of an HLSL compile.
    pub fn parse_for_hlsl(text: &str) -> Result<(Triple, ShaderTarget), TripleError> {
        let parts = Triple::parse_parts(text);
        let runs_shaders = |os| matches!(os, Os::ShaderModel(_) | Os::Vulkan { .. });
        match &parts {
            Ok(triple) if triple.arch == Arch::Dxil => return Err(TripleError::Dxil(text.to_owned())),
            Ok(triple) if triple.arch == Arch::Spirv && runs_shaders(triple.os) => {}
            Err(_) if text.starts_with("spirv") => {}
            _ => return Err(TripleError::NotForHlsl(text.to_owned())),
        }
        let triple = Triple::parse(text)?;
        let target = triple.shader_target().ok_or_else(|| TripleError::NotForHlsl(text.to_owned()))?;
        Ok((triple, target))
    }

    fn parse_parts(text: &str) -> Result<Triple, TripleError> {
        let unknown = |part, name: &str| TripleError::Unknown { triple: text.to_owned(), part, text: name.to_owned() };
        let mut names: Vec<&str> = text.split('-').collect();
        // The vendor may be left out, as in `x86_64-linux-gnu`.
        if names.get(1).is_some_and(|name| parse_os(name).is_some_and(|os| os != Os::Unknown)) {
            names.insert(1, "unknown");
        }
        if names.len() > 4 {
            return Err(TripleError::Invalid { triple: text.to_owned(), reason: "it has more than four parts" });
        }
        let named = |index: usize| names.get(index).copied().filter(|name| !name.is_empty());
        let (arch, spirv_version) = Arch::parse(names[0]).ok_or_else(|| unknown("architecture", names[0]))?;
        let os_name = named(2).unwrap_or("unknown");
        let os = parse_os(os_name).ok_or_else(|| unknown("operating system", os_name))?;
        let environment = named(3).unwrap_or(if os == Os::Windows { "msvc" } else { "" });
        let parts = [names[0], named(1).unwrap_or("unknown"), os_name, environment].map(str::to_owned);
        Ok(Triple { arch, spirv_version, os, stage: Stage::from_name(environment), parts })
    }

    /// Why the parts do not go together.
    fn fault(&self) -> Option<&'static str> {
        let runs_shaders = matches!(self.os, Os::ShaderModel(_) | Os::Vulkan { .. });
        let has_environment = !matches!(self.environment(), "" | "unknown");
        match self.arch {
            Arch::Spirv if !runs_shaders => Some("logical SPIR-V needs the shadermodel or vulkan operating system"),
            Arch::Dxil if !matches!(self.os, Os::ShaderModel(_)) => Some("DXIL needs the shadermodel operating system"),
            Arch::Spirv | Arch::Dxil if self.stage.is_none() => {
                Some("its environment must be a shader stage, from pixel to amplification")
            }
            Arch::Spirv => self.shader_target().is_none().then_some("that Vulkan cannot load that SPIR-V version"),
            Arch::Dxil => None,
            Arch::Spirv32 | Arch::Spirv64 if self.os != Os::Unknown && !self.is_amd_spirv() => {
                Some("spirv32 and spirv64 need an unknown operating system, except in spirv64-amd-amdhsa")
            }
            Arch::Spirv32 | Arch::Spirv64 if has_environment => Some("spirv32 and spirv64 need an unknown environment"),
            _ if runs_shaders || self.stage.is_some() => Some("only the spirv and dxil architectures run shaders"),
            _ => None,
        }
    }

    /// The stage and environment of a logical SPIR-V triple.
    pub fn shader_target(&self) -> Option<ShaderTarget> {
        let stage = self.stage.filter(|_| self.arch == Arch::Spirv)?;
        let by_version = Environment::for_spirv(self.spirv_version.unwrap_or(SpirvVersion::V1_0));
        let (model, environment) = match self.os {
            Os::ShaderModel(model) => (model, by_version),
            Os::Vulkan { minor: None } => (None, by_version),
            Os::Vulkan { minor: Some(minor) } => {
                let native = Environment::from_name(&format!("vulkan1.{minor}"))?;
                let spirv = self.spirv_version.unwrap_or(native.spirv);
                (by_version.vulkan_minor <= Some(minor)).then_some((None, Environment { spirv, ..native }))?
            }
            _ => return None,
        };
        Some(ShaderTarget { stage, model, environment })
    }

    pub fn vendor(&self) -> &str {
        &self.parts[1]
    }

    pub fn os_name(&self) -> &str {
        &self.parts[2]
    }

    /// Empty when the triple has three parts.
    pub fn environment(&self) -> &str {
        &self.parts[3]
    }

    /// AMD's flavour of SPIR-V, which the HIP runtime compiles for the device that it finds.
    pub(crate) fn is_amd_spirv(&self) -> bool {
        self.arch == Arch::Spirv64 && self.vendor() == "amd" && self.os == Os::AmdHsa
    }

    /// The triple with the 32-bit architecture of this one's family, if it has one.
    pub fn variant_32(&self) -> Option<String> {
        self.with_arch(self.arch.variant_32()?)
    }

    pub fn variant_64(&self) -> Option<String> {
        self.with_arch(self.arch.variant_64()?)
    }

    fn with_arch(&self, arch: Arch) -> Option<String> {
        if arch == self.arch {
            return Some(self.to_string());
        }
        let name = arch.spelling(self.spirv_version);
        // Physical SPIR-V has no shader stages, so a logical triple's variants drop them.
        let rest = if self.arch == Arch::Spirv { "-unknown-unknown" } else { &self.to_string()[self.parts[0].len()..] };
        Triple::parse(&format!("{name}{rest}")).ok().map(|triple| triple.to_string())
    }

    pub fn object_format(&self) -> ObjectFormat {
        match (self.arch, self.os) {
            (Arch::Spirv | Arch::Spirv32 | Arch::Spirv64, _) => ObjectFormat::Spirv,
            (Arch::Dxil, _) => ObjectFormat::DxContainer,
            (_, Os::Windows) => ObjectFormat::Coff,
            (_, Os::Darwin) => ObjectFormat::MachO,
            _ => ObjectFormat::Elf,
        }
    }

    /// LLVM's data layout string.
    pub fn data_layout(&self) -> Option<&'static str> {
        crate::arch::data_layout(self.arch, self.object_format(), self.is_amd_spirv())
    }

    /// The macros, each defined as 1, by which source code recognizes the target.
    pub fn macros(&self) -> Vec<&'static str> {
        let system: &[&str] = match self.os {
            Os::AmdHsa if self.is_amd_spirv() => Arch::Amdgcn.macros(),
            Os::Linux => &["__linux__", "__unix__"],
            Os::FreeBsd => &["__unix__"],
            Os::Windows if self.arch.pointer_width() == 64 => &["_WIN32", "_WIN64"],
            Os::Windows => &["_WIN32"],
            Os::Darwin => &["__APPLE__", "__MACH__"],
            _ => &[],
        };
        [self.arch.macros(), system].concat()
    }
}

fn parse_os(text: &str) -> Option<Os> {
    let (version, os) = OS_NAMES.iter().find_map(|&(name, os)| Some((text.strip_prefix(name)?, os)))?;
    if version.is_empty() {
        return Some(os);
    }
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    match os {
        Os::ShaderModel(_) => {
            let model = ShaderModel::new(major.parse().ok()?, minor.parse().ok()?);
            SHADER_MODELS.contains(&model).then_some(Os::ShaderModel(Some(model)))
        }
        Os::Vulkan { .. } => {
            let minor = minor.parse().ok().filter(|&minor| major == "1" && minor <= NEWEST_VULKAN_MINOR)?;
            Some(Os::Vulkan { minor: Some(minor) })
        }
        Os::Darwin | Os::FreeBsd => {
            version.trim_start_matches('x').chars().all(|c| c.is_ascii_digit() || c == '.').then_some(os)
        }
        _ => None,
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = if self.environment().is_empty() { 3 } else { 4 };
        f.write_str(&self.parts[..count].join("-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triple(text: &str) -> Triple {
        Triple::parse(text).unwrap()
    }

    #[test]
    fn logical_spirv_takes_every_stage_and_version() {
        for stage in Stage::all() {
            let parsed = triple(&format!("spirv-unknown-shadermodel-{}", stage.name()));
            assert_eq!((parsed.arch, parsed.spirv_version, parsed.vendor()), (Arch::Spirv, None, "unknown"));
            assert_eq!((parsed.os, parsed.stage), (Os::ShaderModel(None), Some(stage)));
        }
        for minor in 0..=6 {
            let version = Some(SpirvVersion { minor });
            assert_eq!(triple(&format!("spirv1.{minor}-unknown-shadermodel-compute")).spirv_version, version);
            assert_eq!(triple(&format!("spirv32v1.{minor}")).spirv_version, version);
            assert_eq!(triple(&format!("spirv64v1.{minor}-unknown-unknown")).spirv_version, version);
        }
    }

    #[test]
    fn logical_spirv_is_64_bit_with_physical_variants() {
        let logical = triple("spirv1.5-unknown-shadermodel6.6-compute");
        assert_eq!((logical.arch.pointer_width(), logical.arch.size_width()), (64, 32));
        assert_eq!(logical.variant_32().unwrap(), "spirv32v1.5-unknown-unknown");
        assert_eq!(logical.variant_64().unwrap(), "spirv64v1.5-unknown-unknown");
        assert_eq!(logical.object_format(), ObjectFormat::Spirv);
        assert!(logical.macros().contains(&"__SPIRV__") && !logical.macros().contains(&"__SPIRV64__"));
        assert_eq!(triple("spirv64").variant_32().unwrap(), "spirv32-unknown-unknown");
        assert_eq!(triple("amdgcn-amd-amdhsa").variant_32(), None);
        assert_eq!(triple("spirv64-amd-amdhsa").variant_32(), None);
    }

    #[test]
    fn parts_must_go_together() {
        for text in [
            "spirv",
            "spirv-unknown-shadermodel",
            "spirv-unknown-linux-compute",
            "spirv1.7-unknown-vulkan-compute",
            "spirv1.6-unknown-vulkan1.2-compute",
            "spirv-unknown-vulkan1.9-compute",
            "spirv32-unknown-linux",
            "spirv32-amd-amdhsa",
            "spirv64-unknown-amdhsa",
            "spirv64-unknown-unknown-gnu",
            "x86_64-unknown-shadermodel-pixel",
            "x86_64-pc-linux-gnu-more",
            "",
        ] {
            assert!(Triple::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn hosts_take_llvms_normal_form() {
        assert_eq!(triple("x86_64-linux-gnu").to_string(), "x86_64-unknown-linux-gnu");
        assert_eq!(triple("x86_64-pc-windows").to_string(), "x86_64-pc-windows-msvc");
        assert_eq!(triple("x86_64-pc-windows-msvc").object_format(), ObjectFormat::Coff);
        assert_eq!(triple("arm64-apple-macosx14.0").object_format(), ObjectFormat::MachO);
        assert_eq!(triple("x86_64-pc-linux-gnu").variant_32().unwrap(), "i386-pc-linux-gnu");
    }

    #[test]
    fn hlsl_needs_logical_spirv() {
        let environment = |text| Triple::parse_for_hlsl(text).unwrap().1.environment;
        assert_eq!(environment("spirv1.5-unknown-shadermodel6.6-compute"), Environment::for_spirv(SpirvVersion::V1_5));
        assert_eq!(environment("spirv-unknown-vulkan1.3-pixel"), Environment::from_name("vulkan1.3").unwrap());
        assert_eq!(
            environment("spirv1.4-unknown-vulkan1.1-mesh"),
            Environment::from_name("vulkan1.1spirv1.4").unwrap()
        );
        for text in ["x86_64-pc-linux-gnu", "spirv64", "spirv-unknown-linux-compute", "sparc-sun-solaris"] {
            assert_eq!(Triple::parse_for_hlsl(text), Err(TripleError::NotForHlsl(text.to_owned())));
        }
        assert!(matches!(Triple::parse_for_hlsl("dxil-pc-shadermodel6.0-pixel"), Err(TripleError::Dxil(_))));
    }
}
