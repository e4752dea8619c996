//! `spirefly target TRIPLE`.

use std::io::Write;
use std::process::ExitCode;

use spirefly_target::{Os, Triple};

use crate::Outcome;

pub fn run(text: &str) -> Outcome {
    let triple = Triple::parse(text)?;
    let environment = triple.shader_target().map(|target| target.environment);
    let spirv_version = environment.map(|environment| environment.spirv).or(triple.spirv_version);
    let model = if let Os::ShaderModel(model) = triple.os { model } else { None };
    let or_none = |variant: Option<String>| Some(variant.unwrap_or_else(|| "none".to_owned()));
    let facts = [
        ("triple", Some(triple.to_string())),
        ("architecture", Some(triple.arch.name().to_owned())),
        ("vendor", Some(triple.vendor().to_owned())),
        ("os", Some(triple.os_name().to_owned())),
        ("environment", Some(triple.environment().to_owned()).filter(|name| !name.is_empty())),
        ("shader stage", triple.stage.map(|stage| stage.name().to_owned())),
        ("shader model", model.map(|model| format!("{}.{}", model.major, model.minor))),
        ("spir-v version", spirv_version.map(|version| version.to_string())),
        ("vulkan version", environment.and_then(|it| it.vulkan_minor).map(|minor| format!("1.{minor}"))),
        ("pointer width", Some(triple.arch.pointer_width().to_string())),
        ("size_t width", Some(triple.arch.size_width().to_string())),
        ("32-bit variant", or_none(triple.variant_32())),
        ("64-bit variant", or_none(triple.variant_64())),
        ("object format", Some(triple.object_format().to_string())),
        ("data layout", triple.data_layout().map(str::to_owned)),
        ("macros", Some(triple.macros().join(" ")).filter(|macros| !macros.is_empty())),
    ];
    let mut out = std::io::stdout().lock();
    for (key, value) in facts {
        if let Some(value) = value {
            writeln!(out, "{key}: {value}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
