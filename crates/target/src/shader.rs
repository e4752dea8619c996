//! Shader stages, shader models and the environments that run SPIR-V.

use std::fmt;

/// The place of a shader in a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
    Library,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Mesh,
    Amplification,
}

/// Each stage, in declaration order, with its name in triples and `[shader]`, and its prefix in profiles.
const STAGES: [(Stage, &str, Option<&str>); 15] = [
    (Stage::Pixel, "pixel", Some("ps")),
    (Stage::Vertex, "vertex", Some("vs")),
    (Stage::Geometry, "geometry", Some("gs")),
    (Stage::Hull, "hull", Some("hs")),
    (Stage::Domain, "domain", Some("ds")),
    (Stage::Compute, "compute", Some("cs")),
    (Stage::Library, "library", Some("lib")),
    (Stage::RayGeneration, "raygeneration", None),
    (Stage::Intersection, "intersection", None),
    (Stage::AnyHit, "anyhit", None),
    (Stage::ClosestHit, "closesthit", None),
    (Stage::Miss, "miss", None),
    (Stage::Callable, "callable", None),
    (Stage::Mesh, "mesh", Some("ms")),
    (Stage::Amplification, "amplification", Some("as")),
];

impl Stage {
    pub fn all() -> impl Iterator<Item = Stage> {
        STAGES.iter().map(|row| row.0)
    }

    pub fn from_name(name: &str) -> Option<Stage> {
        Stage::all().find(|stage| stage.name() == name)
    }

    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    pub fn is_ray_tracing(self) -> bool {
        use Stage::*;
        matches!(self, RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable)
    }

    /// Whether the stage runs in work groups.
    pub fn has_work_groups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Mesh | Stage::Amplification)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderModel {
    pub major: u8,
    pub minor: u8,
}

impl ShaderModel {
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

/// A stage and a shader model, written like `ps_6_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    pub stage: Stage,
    pub model: ShaderModel,
}

impl Profile {
    /// Reads the spelling alone; whether the model exists is the caller's question.
    pub fn parse(text: &str) -> Option<Profile> {
        let (prefix, version) = text.split_once('_')?;
        let (major, minor) = version.split_once('_')?;
        let stage = STAGES.iter().find(|row| row.2 == Some(prefix))?.0;
        // `lib_6_x` is the model of libraries that are linked later, which DXC numbers 15.
        let minor = if minor == "x" && stage == Stage::Library { 15 } else { minor.parse().ok()? };
        Some(Profile { stage, model: ShaderModel::new(major.parse().ok()?, minor) })
    }

    /// The ray-tracing stages have no profile of their own.
    pub fn name(self) -> Option<String> {
        Some(format!("{}_{}_{}", STAGES[self.stage as usize].2?, self.model.major, self.model.minor))
    }
}

/// SPIR-V 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpirvVersion {
    pub minor: u8,
}

impl SpirvVersion {
    pub const V1_0: Self = Self { minor: 0 };
    pub const V1_3: Self = Self { minor: 3 };
    pub const V1_4: Self = Self { minor: 4 };
    pub const V1_5: Self = Self { minor: 5 };
    pub const V1_6: Self = Self { minor: 6 };
}

impl fmt::Display for SpirvVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

/// The API that will load a module, and the SPIR-V version written for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Environment {
    /// Vulkan 1.`minor`, or `None` for SPIR-V's universal rules.
    pub vulkan_minor: Option<u8>,
    pub spirv: SpirvVersion,
}

const ENVIRONMENTS: [(&str, Option<u8>, SpirvVersion); 7] = [
    ("vulkan1.0", Some(0), SpirvVersion::V1_0),
    ("vulkan1.1", Some(1), SpirvVersion::V1_3),
    ("vulkan1.1spirv1.4", Some(1), SpirvVersion::V1_4),
    ("vulkan1.2", Some(2), SpirvVersion::V1_5),
    ("vulkan1.3", Some(3), SpirvVersion::V1_6),
    ("vulkan1.4", Some(4), SpirvVersion::V1_6),
    ("universal1.5", None, SpirvVersion::V1_5),
];

impl Environment {
    pub const VULKAN_1_2: Self = Self::row(3);
    pub const VULKAN_1_3: Self = Self::row(4);

    const fn row(index: usize) -> Environment {
        Environment { vulkan_minor: ENVIRONMENTS[index].1, spirv: ENVIRONMENTS[index].2 }
    }

    /// The values of `-fspv-target-env`.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ENVIRONMENTS.iter().map(|row| row.0)
    }

    pub fn from_name(name: &str) -> Option<Environment> {
        ENVIRONMENTS.iter().position(|row| row.0 == name).map(Environment::row)
    }

    /// The oldest Vulkan that loads modules of this version.
    pub(crate) fn for_spirv(spirv: SpirvVersion) -> Environment {
        let oldest = ENVIRONMENTS.iter().find(|row| row.2 >= spirv);
        Environment { vulkan_minor: oldest.and_then(|row| row.1), spirv }
    }
}

impl Default for Environment {
    fn default() -> Self {
        Environment::for_spirv(SpirvVersion::V1_0)
    }
}
