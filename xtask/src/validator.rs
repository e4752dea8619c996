//! How `spirv-val` must be called for a module. The fuzz target shares this file.

/// Its arguments, before the module's path, for one that was compiled with these flags of dxc's.
pub fn arguments<'a>(flags: impl IntoIterator<Item = &'a str>) -> [&'a str; 3] {
    let (mut environment, mut layout) = ("vulkan1.0", "--relax-block-layout");
    for flag in flags {
        environment = match flag.strip_prefix("-fspv-target-env=") {
            Some("universal1.5") => "spv1.5",
            Some("vulkan1.1spirv1.4") => "vulkan1.1spv1.4",
            name => name.unwrap_or(environment),
        };
        if flag.contains("fvk-use-dx-layout") || flag.contains("fvk-use-scalar-layout") {
            layout = "--scalar-block-layout";
        }
    }
    ["--target-env", environment, layout]
}
