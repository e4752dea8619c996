//! What can be asked of a compile.

use spirefly_diagnostics::WarningLevel;
use spirefly_spirv::DebugInfo;
use spirefly_target::Profile;

use crate::SourceOptions;

#[derive(Clone, Debug)]
pub struct Options {
    /// The language, and how it maps onto Vulkan.
    pub source: SourceOptions,
    pub optimize: bool,
    /// Keep resources that are not used.
    pub preserve_bindings: bool,
    /// Keep stage inputs that are not used.
    pub preserve_interface: bool,
    pub vulkan_memory_model: bool,
    pub debug: DebugInfo,
    /// By `-W` name. Later entries win.
    pub warning_levels: Vec<(String, WarningLevel)>,
    pub warnings_are_errors: bool,
    pub ignore_warnings: bool,
    /// Called with the name of each pass and the IR that it made.
    pub after_pass: Option<fn(&str, &str)>,
}

impl Options {
    /// DXC's defaults: the entry point `main`, HLSL 2021, Vulkan 1.0, optimized.
    pub fn new(profile: Profile) -> Options {
        Options {
            source: SourceOptions::new(profile),
            optimize: true,
            preserve_bindings: false,
            preserve_interface: false,
            vulkan_memory_model: false,
            debug: DebugInfo::default(),
            warning_levels: Vec::new(),
            warnings_are_errors: false,
            ignore_warnings: false,
            after_pass: None,
        }
    }
}
