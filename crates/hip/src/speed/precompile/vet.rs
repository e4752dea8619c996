//! Checks that a precompiled header gives the code that its headers give.
//!
//! Clang does not keep the order of the definitions that it must emit, nor which device variables the host uses.
//! Most headers have neither, and a look at the IR of the header alone shows that. For the rest, that IR is compared
//! with that of a compile on the layer below.

use super::header::{self, DeviceVariables, Header};
use super::{Layer, Precompiler};
use crate::files::{self, words};
use crate::run::Report;
use crate::speed::{run_plain, scan};

/// What clang's and HIP's own headers define on the device, in their order.
const USUAL_ON_DEVICE: [&str; 4] = ["__cxa_pure_virtual", "__cxa_deleted_virtual", "__assert_fail", "__assertfail"];

/// How the names start that a host's pass has for any file with `<iostream>`.
const USUAL_ON_HOST: [&str; 7] = [
    "_ZStL8__ioinit ",
    "__cxx_global_var_init(",
    "_GLOBAL__sub_I_",
    "__dso_handle ",
    "__hip_cuid_",
    "llvm.compiler.used ",
    "llvm.global_ctors ",
];

const ALL_VARIABLES: &str = "-fkeep-persistent-storage-variables";
const LOSES: &str = "its headers define things whose order or use it would lose";

pub fn vet(precompiler: &Precompiler, layer: &Layer, base: Option<&Layer>) -> Result<(), String> {
    let texts = Vec::from_iter(precompiler.own_headers(&layer.headers));
    if let Some(word) = texts.iter().find_map(|text| scan::against_precompiling(text)) {
        return Err(format!("a header has {word}"));
    }
    let headers = Vec::from_iter(texts.iter().map(|text| Header::new(text)));
    if let Some(name) = header::lost_attribute(&headers) {
        return Err(format!("a header has the attribute {name}"));
    }
    let (shared, variables) = (&precompiler.prefix.shared, header::device_variables(&headers));
    let (is_device, has_variables) = (shared.side.is_device(), variables != DeviceVariables::None);
    // The host's use of a variable decides whether an inline one is registered, and with RDC how a static one is named.
    // Neither shows where nothing is emitted.
    let is_renamed =
        || ir_of_prefix(precompiler, layer.level, base, &[ALL_VARIABLES]).map(|ir| ir.contains(".static."));
    let has_rdc = shared.flag_like(&["-fgpu-rdc"]).is_some();
    if !is_device
        && (variables == DeviceVariables::Inline || (variables == DeviceVariables::Defined && has_rdc && is_renamed()?))
    {
        return Err(LOSES.to_owned());
    }
    let precompiled = ir_of_prefix(precompiler, layer.level, Some(layer), &[])?;
    let is_usual =
        if is_device { has_only_usual_definitions(&precompiled) } else { defines_only_streams(&precompiled) };
    // Where such a function's type information goes can depend on definitions that follow the headers.
    let has_function = precompiled.lines().any(|line| line.starts_with("define ") && is_kept(line));
    let has_type_information = has_function && precompiled.contains("\n@_ZTI");
    let is_same = (is_usual && !has_variables)
        || (!has_type_information && precompiled == ir_of_prefix(precompiler, layer.level, base, &[])?);
    is_same.then_some(()).ok_or(LOSES.to_owned())
}

fn ir_of_prefix(
    precompiler: &Precompiler,
    level: usize,
    layer: Option<&Layer>,
    flags: &[&str],
) -> Result<String, String> {
    let text = precompiler.source_text(0..level);
    let (mut cc1, _) =
        precompiler.compile_of(&text, words!["-emit-llvm", "-disable-llvm-passes", "-w", "-cuid=check"])?;
    cc1.remove(&["-debug-info-kind="]);
    cc1.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
    if let Some(layer) = layer {
        let skipped: usize = text.split_inclusive('\n').take(layer.level).map(str::len).sum();
        cc1.remove(&["-include"]);
        cc1.flags.extend(precompiler.flags(layer));
        cc1.flags.extend((skipped > 0).then(|| format!("-preamble-bytes={skipped},1")));
    }
    let ir = run_plain(precompiler.session, &cc1, &mut Report::default()).and_then(|()| files::read(&cc1.output));
    Ok(String::from_utf8_lossy(&ir.map_err(|error| error.to_string())?).into_owned())
}

/// Definitions that can be discarded are emitted when first used, in the same order either way.
fn is_kept(definition: &str) -> bool {
    ![" linkonce_odr ", " internal ", " private "].iter().any(|it| definition.contains(it))
}

fn has_only_usual_definitions(ir: &str) -> bool {
    let is_definition =
        |line: &str| line.starts_with("define ") || (line.starts_with('@') && !line.contains(" extern"));
    let names = ir
        .lines()
        .filter(|line| is_definition(line) && is_kept(line))
        .filter_map(|line| line.split_once('@')?.1.split(['(', ' ']).next());
    let mut usual = USUAL_ON_DEVICE.into_iter();
    let mut names = names.filter(|name| {
        !name.starts_with("__hip_cuid_") && !name.starts_with("__oclc_") && *name != "llvm.compiler.used"
    });
    let marks_more = |line: &str| line.starts_with("@llvm.compiler.used") && !line.contains(" [1 x ");
    names.all(|name| usual.any(|next| next == name)) && !ir.contains("amdgpu_kernel") && !ir.lines().any(marks_more)
}

/// Any other function counts, as only a compile without the layer reports the deferred errors of what it calls.
fn defines_only_streams(ir: &str) -> bool {
    let is_usual =
        |line: &str| line.split_once('@').is_some_and(|(_, name)| USUAL_ON_HOST.iter().any(|it| name.starts_with(it)));
    ir.lines().filter(|line| ["@", "define ", "module asm"].iter().any(|it| line.starts_with(it))).all(is_usual)
}
