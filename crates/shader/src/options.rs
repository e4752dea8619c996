//! What can be asked of a compile.

use std::path::Path;

use spirefly_diagnostics::WarningLevel;
use spirefly_spirv::DebugInfo;
use spirefly_target::{Environment, Profile, ShaderModel, Stage};

use crate::SourceOptions;

/// The methods set the common options, and the fields reach all of them. For dxc's flags, take the options of
/// [`Invocation::from_dxc`](crate::command::Invocation::from_dxc).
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

    /// As [`Self::new`], with shader model 6.8. Ray tracing stages are compiled as libraries.
    pub fn for_stage(stage: Stage) -> Options {
        let stage = if stage.is_ray_tracing() { Stage::Library } else { stage };
        Options::new(Profile { stage, model: ShaderModel::new(6, 8) })
    }

    pub fn entry_point(mut self, name: &str) -> Options {
        self.source.entry_point = name.to_owned();
        self
    }

    pub fn define(mut self, name: &str, value: &str) -> Options {
        self.source.defines.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Options {
        self.source.include_folders.push(folder.as_ref().display().to_string());
        self
    }

    /// Such as [`Environment::VULKAN_1_3`].
    pub fn environment(mut self, environment: Environment) -> Options {
        self.source.environment = environment;
        self
    }
}
