//! AMD processors and target IDs such as `gfx90a:xnack+`.

use std::fmt;

/// A mode that a device may be in, and that code may require to be on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Sramecc,
    Xnack,
}

impl Feature {
    /// In the order of a canonical target ID.
    pub const ALL: [Feature; 2] = [Feature::Sramecc, Feature::Xnack];

    pub fn name(self) -> &'static str {
        match self {
            Feature::Sramecc => "sramecc",
            Feature::Xnack => "xnack",
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    pub name: &'static str,
    /// `EF_AMDGPU_MACH` in a code object's ELF header.
    pub elf_machine: u8,
    /// The default number of lanes in a wave.
    pub wave_size: u8,
    pub features: &'static [Feature],
    /// The generic processor whose code also runs on this one.
    pub family: Option<&'static str>,
}

const fn processor(
    name: &'static str,
    elf_machine: u8,
    wave_size: u8,
    features: &'static [Feature],
    family: Option<&'static str>,
) -> Processor {
    Processor { name, elf_machine, wave_size, features, family }
}

const NONE: &[Feature] = &[];
const XNACK: &[Feature] = &[Feature::Xnack];
const BOTH: &[Feature] = &Feature::ALL;

/// The stand-in for whichever device the runtime finds.
const SPIRV: &str = "amdgcnspirv";

static PROCESSORS: [Processor; 56] = [
    processor("gfx600", 0x20, 64, NONE, None),
    processor("gfx601", 0x21, 64, NONE, None),
    processor("gfx602", 0x3a, 64, NONE, None),
    processor("gfx700", 0x22, 64, NONE, None),
    processor("gfx701", 0x23, 64, NONE, None),
    processor("gfx702", 0x24, 64, NONE, None),
    processor("gfx703", 0x25, 64, NONE, None),
    processor("gfx704", 0x26, 64, NONE, None),
    processor("gfx705", 0x3b, 64, NONE, None),
    processor("gfx801", 0x28, 64, XNACK, None),
    processor("gfx802", 0x29, 64, NONE, None),
    processor("gfx803", 0x2a, 64, NONE, None),
    processor("gfx805", 0x3c, 64, NONE, None),
    processor("gfx810", 0x2b, 64, XNACK, None),
    processor("gfx900", 0x2c, 64, XNACK, Some("gfx9-generic")),
    processor("gfx902", 0x2d, 64, XNACK, Some("gfx9-generic")),
    processor("gfx904", 0x2e, 64, XNACK, Some("gfx9-generic")),
    processor("gfx906", 0x2f, 64, BOTH, Some("gfx9-generic")),
    processor("gfx908", 0x30, 64, BOTH, None),
    processor("gfx909", 0x31, 64, XNACK, Some("gfx9-generic")),
    processor("gfx90a", 0x3f, 64, BOTH, None),
    processor("gfx90c", 0x32, 64, XNACK, Some("gfx9-generic")),
    processor("gfx940", 0x40, 64, BOTH, None),
    processor("gfx941", 0x4b, 64, BOTH, None),
    processor("gfx942", 0x4c, 64, BOTH, Some("gfx9-4-generic")),
    processor("gfx950", 0x4f, 64, BOTH, Some("gfx9-4-generic")),
    processor("gfx1010", 0x33, 32, XNACK, Some("gfx10-1-generic")),
    processor("gfx1011", 0x34, 32, XNACK, Some("gfx10-1-generic")),
    processor("gfx1012", 0x35, 32, XNACK, Some("gfx10-1-generic")),
    processor("gfx1013", 0x42, 32, XNACK, Some("gfx10-1-generic")),
    processor("gfx1030", 0x36, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1031", 0x37, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1032", 0x38, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1033", 0x39, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1034", 0x3e, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1035", 0x3d, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1036", 0x45, 32, NONE, Some("gfx10-3-generic")),
    processor("gfx1100", 0x41, 32, NONE, Some("gfx11-generic")),
    processor("gfx1101", 0x46, 32, NONE, Some("gfx11-generic")),
    processor("gfx1102", 0x47, 32, NONE, Some("gfx11-generic")),
    processor("gfx1103", 0x44, 32, NONE, Some("gfx11-generic")),
    processor("gfx1150", 0x43, 32, NONE, Some("gfx11-generic")),
    processor("gfx1151", 0x4a, 32, NONE, Some("gfx11-generic")),
    processor("gfx1152", 0x55, 32, NONE, Some("gfx11-generic")),
    processor("gfx1153", 0x58, 32, NONE, Some("gfx11-generic")),
    processor("gfx1200", 0x48, 32, NONE, Some("gfx12-generic")),
    processor("gfx1201", 0x4e, 32, NONE, Some("gfx12-generic")),
    processor("gfx1250", 0x49, 32, BOTH, None),
    processor("gfx1251", 0x5a, 32, BOTH, None),
    processor("gfx9-generic", 0x51, 64, XNACK, None),
    processor("gfx9-4-generic", 0x5f, 64, BOTH, None),
    processor("gfx10-1-generic", 0x52, 32, XNACK, None),
    processor("gfx10-3-generic", 0x53, 32, NONE, None),
    processor("gfx11-generic", 0x54, 32, NONE, None),
    processor("gfx12-generic", 0x59, 32, NONE, None),
    processor(SPIRV, 0, 64, NONE, None),
];

const ALIASES: [(&str, &str); 18] = [
    ("tahiti", "gfx600"),
    ("pitcairn", "gfx601"),
    ("verde", "gfx601"),
    ("hainan", "gfx602"),
    ("oland", "gfx602"),
    ("kaveri", "gfx700"),
    ("hawaii", "gfx701"),
    ("kabini", "gfx703"),
    ("mullins", "gfx703"),
    ("bonaire", "gfx704"),
    ("carrizo", "gfx801"),
    ("iceland", "gfx802"),
    ("tonga", "gfx802"),
    ("fiji", "gfx803"),
    ("polaris10", "gfx803"),
    ("polaris11", "gfx803"),
    ("tongapro", "gfx805"),
    ("stoney", "gfx810"),
];

impl Processor {
    pub fn all() -> &'static [Processor] {
        &PROCESSORS
    }

    pub fn from_name(name: &str) -> Option<&'static Processor> {
        let name = ALIASES.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
        PROCESSORS.iter().find(|processor| processor.name == name)
    }

    pub fn is_spirv(&self) -> bool {
        self.name == SPIRV
    }

    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    pub fn triple(&self) -> &'static str {
        if self.is_spirv() { "spirv64-amd-amdhsa" } else { "amdgcn-amd-amdhsa" }
    }
}

/// A processor, with the features that the code requires to be on or off. It prints in canonical form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId {
    pub processor: &'static Processor,
    /// Indexed by `Feature`; `None` means that either will do.
    settings: [Option<bool>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetIdError {
    #[error("unsupported HIP gpu architecture: {name}{}", suggestion.map(|name| format!("; did you mean '{name}'?")).unwrap_or_default())]
    UnknownProcessor { name: String, suggestion: Option<&'static str> },
    #[error("invalid target ID '{id}': '{feature}' must end with + or -")]
    MissingSign { id: String, feature: String },
    #[error("invalid target ID '{id}': {processor} has no feature '{feature}'")]
    UnknownFeature { id: String, processor: &'static str, feature: String },
    #[error("invalid target ID '{id}': it gives '{feature}' twice")]
    RepeatedFeature { id: String, feature: String },
}

impl TargetId {
    pub fn parse(text: &str) -> Result<TargetId, TargetIdError> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default();
        let processor = Processor::from_name(name)
            .ok_or_else(|| TargetIdError::UnknownProcessor { name: name.to_owned(), suggestion: nearest_name(name) })?;
        let mut settings = [None; 2];
        for part in parts {
            let (id, feature) = (text.to_owned(), part.strip_suffix(['+', '-']).unwrap_or(part).to_owned());
            let Some(&known) = processor.features.iter().find(|known| known.name() == feature) else {
                return Err(TargetIdError::UnknownFeature { id, processor: processor.name, feature });
            };
            if feature == part {
                return Err(TargetIdError::MissingSign { id, feature });
            }
            if settings[known as usize].replace(part.ends_with('+')).is_some() {
                return Err(TargetIdError::RepeatedFeature { id, feature });
            }
        }
        Ok(TargetId { processor, settings })
    }

    pub fn setting(self, feature: Feature) -> Option<bool> {
        self.settings[feature as usize]
    }

    /// The stated features, in canonical order.
    pub fn settings(self) -> impl Iterator<Item = (Feature, bool)> {
        Feature::ALL.into_iter().filter_map(move |feature| Some((feature, self.setting(feature)?)))
    }

    /// Whether the two may not share a bundle: for one processor, a feature is stated in all entries or in none.
    pub fn conflicts_with(self, other: TargetId) -> bool {
        let stated = |id: TargetId| id.settings.map(|setting| setting.is_some());
        self.processor == other.processor && stated(self) != stated(other)
    }

    /// Whether code built for `self` may be linked into code for `other`.
    pub fn links_into(self, other: TargetId) -> bool {
        self.processor == other.processor && self.settings().all(|(feature, on)| other.setting(feature) == Some(on))
    }

    /// Whether the runtime may load code built for `self` on `device`, whose unstated features are unknown.
    pub fn runs_on(self, device: TargetId) -> bool {
        let (code, processor) = (self.processor, device.processor);
        (code == processor || code.is_spirv() || processor.family == Some(code.name))
            && self.settings().all(|(feature, on)| device.setting(feature) != Some(!on))
    }
}

fn nearest_name(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let distances = PROCESSORS.iter().map(|known| (strsim::damerau_levenshtein(&name, known.name), known.name));
    distances.min_by_key(|&(distance, _)| distance).filter(|&(distance, _)| distance <= 3).map(|(_, name)| name)
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name)?;
        self.settings().try_for_each(|(feature, on)| write!(f, ":{}{}", feature.name(), if on { '+' } else { '-' }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> TargetId {
        TargetId::parse(text).unwrap()
    }

    #[test]
    fn ids_print_in_canonical_form() {
        assert_eq!(id("gfx90a:xnack+:sramecc-").to_string(), "gfx90a:sramecc-:xnack+");
        assert_eq!(id("fiji").to_string(), "gfx803");
    }

    #[test]
    fn bad_ids_say_why() {
        let error = |text| TargetId::parse(text).unwrap_err().to_string();
        assert!(error("gxf1100").ends_with("did you mean 'gfx1100'?"));
        assert_eq!(error("sm_90"), "unsupported HIP gpu architecture: sm_90");
        assert!(error("gfx90a:xnack").ends_with("must end with + or -"));
        assert!(error("gfx1100:xnack+").ends_with("gfx1100 has no feature 'xnack'"));
        assert!(error("gfx90a:xnack+:xnack-").ends_with("twice"));
    }

    #[test]
    fn a_feature_is_stated_everywhere_or_nowhere() {
        assert!(id("gfx90a").conflicts_with(id("gfx90a:xnack+")));
        assert!(!id("gfx90a:xnack-").conflicts_with(id("gfx90a:xnack+")));
        assert!(!id("gfx908").conflicts_with(id("gfx90a:xnack+")));
    }

    #[test]
    fn code_fits_devices_by_family_and_feature() {
        assert!(id("gfx90a").links_into(id("gfx90a:xnack+")) && !id("gfx90a:xnack+").links_into(id("gfx90a")));
        assert!(id("gfx11-generic").runs_on(id("gfx1151")) && !id("gfx11-generic").runs_on(id("gfx1200")));
        assert!(id("amdgcnspirv").runs_on(id("gfx942")));
        assert!(!id("gfx90a:xnack+").runs_on(id("gfx90a:xnack-")));
    }
}
