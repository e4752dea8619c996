//! dxc's flags.

use spirefly_target::{Environment, Profile, ShaderModel, Stage};

use super::table::Effect::{Joined, Refused, Switch, Value, Values};
use super::table::{self, Applied, Flags, IGNORED, IGNORED_VALUE, Reading, expected, one_of, push, set};
use super::{Destination, Invocation, UsageError};
use crate::{Binding, BufferLayout, Denormals, LanguageVersion, RegisterBinding, RegisterClass, RegisterShift};

pub(super) const LANGUAGES: [(&str, LanguageVersion); 5] = [
    ("2016", LanguageVersion::V2016),
    ("2017", LanguageVersion::V2017),
    ("2018", LanguageVersion::V2018),
    ("2021", LanguageVersion::V2021),
    ("202x", LanguageVersion::V202x),
];

#[rustfmt::skip]
const FLAGS: Flags = &[
    ("spirv", Switch(|r| r.makes_spirv = true)),
    ("T", Value(profile)),
    ("E", Value(|r, name| set(&mut r.source().entry_point, name))),
    ("D", Value(Reading::define)),
    ("I", Value(|r, folder| push(&mut r.source().include_folders, folder))),
    ("include -include", Value(|r, path| push(&mut r.source().forced_includes, path))),
    ("HV", Value(|r, year| set(&mut r.source().language, one_of(year, &LANGUAGES)?))),
    ("enable-16bit-types", Switch(|r| r.source().native_16_bit_types = true)),
    ("Zpr", Switch(|r| r.source().row_major_by_default = true)),
    ("Zpc", Switch(|r| r.source().row_major_by_default = false)),
    ("Gec", Switch(|r| r.source().writable_uniforms = true)),
    ("Gis", Switch(|r| r.source().ieee_strict = true)),
    ("ffinite-math-only", Switch(|r| r.source().finite_math_only = true)),
    ("fno-finite-math-only", Switch(|r| r.source().finite_math_only = false)),
    ("denorm", Value(|r, mode| set(&mut r.source().denormals, one_of(&mode.to_lowercase(), &[("any", Denormals::Any), ("preserve", Denormals::Preserve), ("ftz", Denormals::Flush)])?))),
    ("flegacy-macro-expansion", Switch(|r| r.source().legacy_macro_expansion = true)),
    ("ignore-line-directives", Switch(|r| r.source().ignore_line_directives = true)),
    ("O0 Od fcgl", Switch(|r| r.invocation.options.optimize = false)),
    ("O1 O2 O3", Switch(|r| r.invocation.options.optimize = true)),

    ("Fo", Value(|r, path| set(&mut r.invocation.module, Destination::named(path)))),
    ("Fh", Value(|r, path| set(&mut r.invocation.header, Destination::named(path)))),
    ("Fc", Value(|r, path| set(&mut r.invocation.listing, Destination::named(path)))),
    ("Fre", Value(|r, path| set(&mut r.invocation.reflection, Destination::named(path)))),
    ("Vn", Value(header_variable)),
    ("Fe", Value(|r, path| set(&mut r.invocation.log, Destination::named(path)))),
    ("P", Switch(|r| r.preprocesses = true)),
    ("Fi", Value(|r, path| set(&mut r.invocation.preprocessed, Destination::named(path)))),
    ("M", Switch(|r| r.invocation.depfile = Some(Destination::StandardOutput))),
    ("MD", Switch(|r| r.wants_depfile = true)),
    ("MF", Value(|r, path| set(&mut r.invocation.depfile, Destination::named(path)))),

    ("WX", Switch(|r| r.invocation.options.warnings_are_errors = true)),
    ("no-warnings w", Switch(|r| r.invocation.options.ignore_warnings = true)),
    ("W", Joined(Reading::warning)),
    ("Vd", Switch(|r| _ = ["no-linkage", "no-straddle"].map(|name| r.warning(name)))),
    ("fdiagnostics-format=", Joined(Reading::message_format)),
    ("fcolor-diagnostics fdiagnostics-color fdiagnostics-color=", Joined(Reading::colour)),
    ("fno-color-diagnostics fno-diagnostics-color", Switch(|r| r.invocation.coloured = Some(false))),
    ("Zi", Switch(|r| _ = debug(r, "line"))),
    ("fspv-debug=", Joined(debug)),
    ("fspv-print-all", Switch(|r| r.invocation.options.after_pass = Some(|pass, text| eprintln!("; after {pass}\n{text}")))),

    ("fspv-target-env=", Joined(|r, name| set(&mut r.source().environment, Environment::from_name(name).ok_or_else(|| expected(Environment::names()))?))),
    ("fspv-extension=", Joined(extension)),
    ("fspv-entrypoint-name=", Joined(|r, name| set(&mut r.source().entry_point_alias, name.to_owned()))),
    ("fspv-reflect", Switch(|r| r.source().reflect = true)),
    ("fspv-preserve-bindings", Switch(|r| r.invocation.options.preserve_bindings = true)),
    ("fspv-preserve-interface", Switch(|r| r.invocation.options.preserve_interface = true)),
    ("fspv-use-vulkan-memory-model", Switch(|r| r.invocation.options.vulkan_memory_model = true)),
    ("fspv-enable-maximal-reconvergence", Switch(|r| r.source().maximal_reconvergence = true)),
    ("fspv-flatten-resource-arrays", Switch(|r| r.source().bindings.flatten_arrays = true)),
    ("fspv-use-unknown-image-format", Switch(|r| r.source().unknown_image_formats = true)),
    ("fspv-use-legacy-buffer-matrix-order", Switch(|r| r.source().legacy_buffer_matrix_order = true)),

    ("fvk-use-dx-layout", Switch(|r| layout(r, BufferLayout::DirectX))),
    ("fvk-use-gl-layout", Switch(|r| layout(r, BufferLayout::OpenGl))),
    ("fvk-use-scalar-layout", Switch(|r| layout(r, BufferLayout::Scalar))),
    ("fvk-b-shift", Values(2, |r, values| shift(r, RegisterClass::ConstantBuffer, values))),
    ("fvk-t-shift", Values(2, |r, values| shift(r, RegisterClass::ShaderResource, values))),
    ("fvk-s-shift", Values(2, |r, values| shift(r, RegisterClass::Sampler, values))),
    ("fvk-u-shift", Values(2, |r, values| shift(r, RegisterClass::UnorderedAccess, values))),
    ("fvk-auto-shift-bindings", Switch(|r| r.source().bindings.shift_automatic = true)),
    ("fvk-bind-register vkbr", Values(4, bind_register)),
    ("fvk-bind-globals", Values(2, |r, values| set(&mut r.source().bindings.globals, binding(values)?))),
    ("fvk-bind-resource-heap", Values(2, |r, values| set(&mut r.source().bindings.resource_heap, binding(values)?))),
    ("fvk-bind-sampler-heap", Values(2, |r, values| set(&mut r.source().bindings.sampler_heap, binding(values)?))),
    ("fvk-bind-counter-heap", Values(2, |r, values| set(&mut r.source().bindings.counter_heap, binding(values)?))),
    ("auto-binding-space", Value(|r, space| set(&mut r.source().bindings.default_set, number(space)?))),
    ("fvk-invert-y", Switch(|r| r.source().invert_y = true)),
    ("fvk-use-dx-position-w", Switch(|r| r.source().reciprocal_position_w = true)),
    ("fvk-support-nonzero-base-instance", Switch(|r| r.source().subtract_base_instance = true)),
    ("fvk-support-nonzero-base-vertex", Switch(|r| r.source().subtract_base_vertex = true)),
    ("fvk-stage-io-order=", Joined(|r, order| set(&mut r.source().alphabetical_locations, one_of(order, &[("alpha", true), ("decl", false)])?))),
    ("pack-optimized pack_optimized", Switch(|r| r.source().pack_locations = true)),

    // What these ask for always happens.
    ("fspv-reduce-load-size fspv-fix-func-call-arguments fspv-use-emulated-heap nologo Qunused-arguments", IGNORED),
    ("fdiagnostics-show-option fno-diagnostics-show-option fshow-column fspell-checking fsigned-zeros fhonor-nans fhonor-infinities", IGNORED),
    // These change only what DXC shows of its own work.
    ("H Vi Odump ftime-report ftime-trace", IGNORED),
    ("ftime-trace= ftime-trace-granularity= fconstexpr-depth= fconstexpr-steps=", Joined(|_, _| Ok(()))),
    ("fspv-max-id encoding", IGNORED_VALUE),
    ("-driver-mode= -rsp-quoting= Oconfig= ferror-limit=", Joined(|_, _| Ok(()))),
    // These matter only to DXIL.
    ("Gpp Gfa Gfp Ges Zs Zss Zsb Cc Ni No Lx Qembed_debug Qstrip_debug Qstrip_priv Qstrip_reflect Qstrip_rootsignature", IGNORED),
    ("Qsource_in_debug_module Qpdb_in_private Qkeep_reflect_in_dxil Qstrip_reflect_from_dxil export-shaders-only", IGNORED),
    ("all-resources-bound all_resources_bound res-may-alias res_may_alias enable_unbounded_descriptor_tables", IGNORED),
    ("pack-prefix-stable pack_prefix_stable flegacy-resource-reservation no-legacy-cbuf-layout not_use_legacy_cbuf_load", IGNORED),
    ("enable-payload-qualifiers disable-payload-qualifiers enable-lifetime-markers disable-lifetime-markers", IGNORED),
    ("force-zero-store-lifetimes ignore-opt-semdefs preserve-intermediate-values fdisable-loc-tracking fnew-inlining-behavior", IGNORED),
    ("import-binding-table Fd Frs Fsh rootsig-define force-rootsig-ver force_rootsig_ver validator-version default-linkage exports precise-output", IGNORED_VALUE),
    ("opt-disable opt-enable ignore-semdef override-semdef binding-table-define memdep-block-scan-limit setrootsignature setprivate", IGNORED_VALUE),
    ("opt-select", Values(2, |_, _| Ok(()))),

    ("fspv-use-descriptor-heap", Refused("the heaps are arrays of descriptors; `SPV_EXT_descriptor_heap` is not written")),
    ("metal", Refused("spirefly makes only SPIR-V")),
    ("dumpbin link recompile extractrootsignature verifyrootsignature", Refused("it works on DXIL containers")),
    ("ast-dump", Refused("spirefly has no clang syntax tree")),
];

/// The flags that are accepted, without their dashes.
pub fn dxc_flags() -> impl Iterator<Item = &'static str> {
    table::each_name(FLAGS).filter(|(_, effect)| !matches!(effect, Refused(_))).map(|(name, _)| name)
}

impl Invocation {
    /// The arguments are those after the program's name, with response files expanded.
    pub fn from_dxc(arguments: &[String]) -> Result<Invocation, UsageError> {
        let Reading { mut invocation, profile, makes_spirv, layouts, preprocesses, wants_depfile, .. } =
            table::read(FLAGS, arguments, true)?;
        let stem = invocation
            .input
            .as_deref()
            .map_or("", |input| input.rsplit_once('.').map_or(input, |(stem, _)| stem))
            .to_owned();
        if wants_depfile && invocation.depfile.is_none() {
            invocation.depfile = Some(Destination::File(format!("{stem}.d")));
        }
        invocation.preprocessed =
            preprocesses.then(|| invocation.preprocessed.take().unwrap_or(Destination::File(format!("{stem}.i"))));
        // Even preprocessed text differs between the two targets, as `__spirv__` does.
        if !makes_spirv {
            return Err(UsageError::Dxil);
        }
        if !preprocesses && invocation.depfile.is_none() && !invocation.has_module_output() {
            invocation.listing = Some(Destination::StandardOutput);
        }
        let options = &mut invocation.options;
        if let Some(command_line) = &mut options.debug.command_line {
            *command_line = arguments.join(" ");
        }
        let source = &mut options.source;
        source.profile = profile.unwrap_or(source.profile);
        let conflicts = [
            (profile.is_none() && !preprocesses, "a profile is needed, such as `-T ps_6_0`"),
            (layouts > 1, "only one of the `-fvk-use-…-layout` options can be given"),
            (
                source.native_16_bit_types && profile.is_some() && source.profile.model < ShaderModel::new(6, 2),
                "`-enable-16bit-types` needs shader model 6.2 or later",
            ),
            (
                source.native_16_bit_types && source.language < LanguageVersion::V2018,
                "`-enable-16bit-types` needs `-HV 2018` or later",
            ),
            (
                !source.bindings.registers.is_empty() && !source.bindings.shifts.is_empty(),
                "`-fvk-bind-register` cannot be used with a `-fvk-…-shift`",
            ),
            (
                source.invert_y
                    && !matches!(
                        source.profile.stage,
                        Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Mesh | Stage::Library
                    ),
                "`-fvk-invert-y` is only for the stages that give a position to the rasterizer",
            ),
        ];
        match conflicts.into_iter().find(|conflict| conflict.0) {
            Some((_, reason)) => Err(UsageError::Conflict(reason)),
            None => Ok(invocation),
        }
    }
}

fn profile(reading: &mut Reading, text: &str) -> Applied {
    let profile = Profile::parse(&text.to_ascii_lowercase())
        .ok_or("a profile is a stage and a shader model, such as `ps_6_0`")?;
    let model = match profile.model {
        // DXC takes the older models as 6.0.
        ShaderModel { major: 4 | 5, minor: 0 | 1 } => ShaderModel::new(6, 0),
        model @ ShaderModel { major: 6, minor: 0..=10 | 15 } => model,
        _ => return Err("the shader models are 6_0 to 6_10".into()),
    };
    set(&mut reading.profile, Profile { model, ..profile })
}

fn header_variable(reading: &mut Reading, name: &str) -> Applied {
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ':')
        && !name.starts_with(|c: char| c.is_ascii_digit());
    if is_name {
        set(&mut reading.invocation.header_variable, name.to_owned())
    } else {
        Err("it must be a C name".into())
    }
}

pub(super) fn debug(reading: &mut Reading, level: &str) -> Applied {
    const FILE: u8 = 1;
    const SOURCE: u8 = 2;
    const LINES: u8 = 4;
    const VULKAN: u8 = 8;
    const TOOL: u8 = 16;
    // The `rich` levels are DXC's older form of the `vulkan` ones.
    const LEVELS: [(&str, u8); 8] = [
        ("tool", TOOL),
        ("file", FILE),
        ("source", SOURCE),
        ("line", SOURCE | LINES),
        ("rich", VULKAN),
        ("rich-with-source", VULKAN | SOURCE),
        ("vulkan", VULKAN),
        ("vulkan-with-source", VULKAN | SOURCE),
    ];
    let (parts, debug) = (one_of(level.trim_end_matches("-test"), &LEVELS)?, &mut reading.invocation.options.debug);
    debug.file |= parts & FILE != 0;
    debug.source |= parts & SOURCE != 0;
    debug.lines |= parts & LINES != 0;
    debug.vulkan |= parts & VULKAN != 0;
    if parts & (TOOL | VULKAN) != 0 {
        debug.command_line.get_or_insert_default();
    }
    Ok(())
}

fn extension(reading: &mut Reading, name: &str) -> Applied {
    if name != "KHR" && !spirefly_spirv::known_extensions().any(|known| known == name) {
        return Err(expected(spirefly_spirv::known_extensions().chain(["KHR"])));
    }
    push(&mut reading.source().extensions, name)
}

fn layout(reading: &mut Reading, layout: BufferLayout) {
    reading.layouts += usize::from(reading.source().layout != layout);
    reading.source().layout = layout;
}

fn number(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number from 0 up"))
}

/// A binding, then its set.
fn binding(values: &[&str]) -> Result<Binding, String> {
    Ok(Binding { binding: number(values[0])?, set: number(values[1])? })
}

fn shift(reading: &mut Reading, class: RegisterClass, values: &[&str]) -> Applied {
    let space = if values[1].eq_ignore_ascii_case("all") { None } else { Some(number(values[1])?) };
    push(&mut reading.source().bindings.shifts, RegisterShift { class, shift: number(values[0])?, space })
}

fn bind_register(reading: &mut Reading, values: &[&str]) -> Applied {
    let class =
        values[0].bytes().next().and_then(RegisterClass::from_letter).ok_or("a register starts with b, t, s or u")?;
    let entry = RegisterBinding {
        class,
        number: number(&values[0][1..])?,
        space: number(values[1])?,
        binding: binding(&values[2..])?,
    };
    push(&mut reading.source().bindings.registers, entry)
}
