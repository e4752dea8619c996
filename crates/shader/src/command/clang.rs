//! Clang's spellings, for an HLSL input with a `--target`.

use spirefly_target::{Profile, ShaderModel, Triple};

use super::dxc::{LANGUAGES, debug};
use super::table::Effect::{Joined, Switch, Value};
use super::table::{self, Flags, IGNORED, IGNORED_VALUE, Reading, one_of, push, set};
use super::{Destination, Invocation, UsageError};

#[rustfmt::skip]
const FLAGS: Flags = &[
    ("-target=", Joined(|r, triple| set(&mut r.triple, triple.to_owned()))),
    ("target", Value(|r, triple| set(&mut r.triple, triple.to_owned()))),
    ("o", Value(|r, path| set(&mut r.invocation.module, Destination::named(path)))),
    ("D", Value(Reading::define)),
    ("U", Value(|r, name| { r.source().defines.retain(|define| define.0 != name); Ok(()) })),
    ("I isystem", Value(|r, folder| push(&mut r.source().include_folders, folder))),
    ("include", Value(|r, path| push(&mut r.source().forced_includes, path))),
    ("hlsl-entry", Value(|r, name| set(&mut r.source().entry_point, name))),
    ("std=hlsl", Joined(|r, year| set(&mut r.source().language, one_of(year, &LANGUAGES)?))),
    ("fnative-half-type", Switch(|r| r.source().native_16_bit_types = true)),
    ("O0", Switch(|r| r.invocation.options.optimize = false)),
    ("O O1 O2 O3 Os Oz Og Ofast", Switch(|r| r.invocation.options.optimize = true)),
    ("g", Switch(|r| _ = debug(r, "line"))),
    ("E", Switch(|r| r.preprocesses = true)),
    ("MD MMD", Switch(|r| r.wants_depfile = true)),
    ("MF", Value(|r, path| set(&mut r.invocation.depfile, Destination::named(path)))),
    ("w", Switch(|r| r.invocation.options.ignore_warnings = true)),
    ("W", Joined(Reading::warning)),
    ("fdiagnostics-format=", Joined(Reading::message_format)),
    ("fcolor-diagnostics fdiagnostics-color fdiagnostics-color=", Joined(Reading::colour)),
    ("fno-color-diagnostics fno-diagnostics-color", Switch(|r| r.invocation.coloured = Some(false))),
    ("c Xclang", IGNORED),
    ("x -driver-mode= -rsp-quoting=", IGNORED_VALUE),
];

/// For a triple that names none.
const DEFAULT_MODEL: ShaderModel = ShaderModel::new(6, 8);

impl Invocation {
    /// The arguments are those after the program's name, with response files expanded.
    pub fn from_clang(arguments: &[String]) -> Result<Invocation, UsageError> {
        let Reading { mut invocation, triple, preprocesses, wants_depfile, .. } = table::read(FLAGS, arguments, false)?;
        let advice = "HLSL needs a target, such as `--target=spirv-unknown-vulkan-compute`; or use dxc's flags, such as `-spirv -T cs_6_0`";
        let (triple, target) = Triple::parse_for_hlsl(&triple.ok_or(UsageError::Conflict(advice))?)?;
        let source = &mut invocation.options.source;
        source.profile = Profile { stage: target.stage, model: target.model.unwrap_or(DEFAULT_MODEL) };
        source.environment = target.environment;
        source.target_macros =
            Some(triple.macros().into_iter().map(|name| (name.to_owned(), "1".to_owned())).collect());
        let beside = |path: &str, extension| {
            Destination::File(std::path::Path::new(path).with_extension(extension).display().to_string())
        };
        let input_name = invocation
            .input
            .as_deref()
            .and_then(|input| input.rsplit(['/', '\\']).next())
            .unwrap_or_default()
            .to_owned();
        if preprocesses {
            invocation.preprocessed = invocation.module.take().or(Some(Destination::StandardOutput));
        } else if invocation.module.is_none() {
            invocation.module = Some(beside(&input_name, "spv"));
        }
        if wants_depfile && invocation.depfile.is_none() {
            invocation.depfile = Some(beside(
                if let Some(Destination::File(path)) = &invocation.module { path } else { &input_name },
                "d",
            ));
        }
        Ok(invocation)
    }
}
