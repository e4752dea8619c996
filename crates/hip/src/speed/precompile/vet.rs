//! Checks that a precompiled header gives the code that its headers give.
//!
//! Clang does not keep the order of the definitions that it must emit, nor which device variables the host uses.
//! Most headers have neither, and a look at the IR of the header alone shows that. For the rest, that IR is compared
//! with that of a compile on the layer below.

use super::{Layer, Precompiler};
use crate::files::{self, words};
use crate::run::Report;
use crate::speed::{run_plain, scan};

/// What clang's and HIP's own headers define on the device, in their order.
const USUAL_DEFINITIONS: [&str; 4] = ["__cxa_pure_virtual", "__cxa_deleted_virtual", "__assert_fail", "__assertfail"];

pub fn vet(precompiler: &Precompiler, layer: &Layer, base: Option<&Layer>) -> Result<(), String> {
    let mut has_variables = false;
    for text in precompiler.own_headers(&layer.headers) {
        scan::against_precompiling(&text).map_or(Ok(()), |word| Err(format!("a header has {word}")))?;
        has_variables |= scan::has_device_variables(&text);
    }
    let is_device = precompiler.prefix.shared.side.is_device();
    let precompiled = ir_of_prefix(precompiler, layer.level, Some(layer))?;
    let is_plain = match is_device {
        true => has_only_usual_definitions(&precompiled),
        // Only a compile without the layer reports the deferred errors of what these functions call.
        false => initializers(&precompiled).len() <= 1 && !precompiled.lines().any(is_emitted_function),
    };
    if is_plain && !has_variables {
        return Ok(());
    }
    let plain = ir_of_prefix(precompiler, layer.level, base)?;
    let is_same = if is_device || has_variables {
        plain == precompiled
    } else {
        initializers(&plain) == initializers(&precompiled)
    };
    is_same.then_some(()).ok_or("its headers define things whose order or use it would lose".to_owned())
}

fn ir_of_prefix(precompiler: &Precompiler, level: usize, layer: Option<&Layer>) -> Result<String, String> {
    let text = precompiler.source_text(0..level);
    let (mut cc1, _) =
        precompiler.compile_of(&text, words!["-emit-llvm", "-disable-llvm-passes", "-w", "-cuid=check"])?;
    cc1.remove(&["-debug-info-kind="]);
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

fn is_kept_function(line: &str) -> bool {
    line.starts_with("define ") && is_kept(line)
}

fn is_emitted_function(line: &str) -> bool {
    is_kept_function(line) && !line.contains(" available_externally ")
}

fn has_only_usual_definitions(ir: &str) -> bool {
    let is_kept_variable = |line: &str| line.starts_with('@') && !line.contains(" extern") && is_kept(line);
    let names = ir
        .lines()
        .filter(|line| is_kept_function(line) || is_kept_variable(line))
        .filter_map(|line| line.split_once('@')?.1.split(['(', ' ']).next());
    let mut usual = USUAL_DEFINITIONS.into_iter();
    let mut names = names.filter(|name| {
        !name.starts_with("__hip_cuid_") && !name.starts_with("__oclc_") && *name != "llvm.compiler.used"
    });
    names.all(|name| usual.any(|next| next == name)) && !ir.contains("amdgpu_kernel")
}

/// What each of the file's ordered initializers refers to, in the order in which they run.
fn initializers(ir: &str) -> Vec<Vec<&str>> {
    let body = |name: &str| {
        ir.split("\ndefine ").find(|it| it.lines().next().is_some_and(|head| head.contains(&format!("@{name}"))))
    };
    let globals = |text| symbols(text).collect::<Vec<_>>();
    let calls = body("_GLOBAL__sub_I_").map(globals).unwrap_or_default();
    let calls = calls.into_iter().filter(|name| name.starts_with("__cxx_global_var_init"));
    let is_numbered = |name: &&str| {
        name.contains('.') || name.starts_with("__cxx_global") || name.starts_with(|c: char| c.is_ascii_digit())
    };
    calls
        .filter_map(|name| body(&format!("{name}(")))
        .map(|text| symbols(text).filter(|name| !is_numbered(name)).collect())
        .collect()
}

/// The global names in a function's text.
fn symbols(function: &str) -> impl Iterator<Item = &str> {
    let text = function.split("\n}").next().unwrap_or_default();
    text.split('@').skip(1).filter_map(|rest| rest.split(['(', ' ', ',', ')', '\n']).next())
}
