//! Compares our reflection with SPIRV-Cross's. Each is boiled down to sentences in SPIRV-Cross's words.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use regex_lite::Regex;
use serde_json::{Value, json};

/// Our execution models, without any `KHR`, `NV` or `EXT`, and their modes.
const STAGES: [(&str, &str); 12] = [
    ("Vertex", "vert"),
    ("TessellationControl", "tesc"),
    ("TessellationEvaluation", "tese"),
    ("Geometry", "geom"),
    ("Fragment", "frag"),
    ("GLCompute", "comp"),
    ("RayGeneration", "rgen"),
    ("Intersection", "rint"),
    ("AnyHit", "rahit"),
    ("ClosestHit", "rchit"),
    ("Miss", "rmiss"),
    ("Callable", "rcall"),
];

/// Our descriptor types, and the lists that they are in.
const LISTS: [(&str, &str); 10] = [
    ("sampler", "separate_samplers"),
    ("combined_image_sampler", "textures"),
    ("sampled_image", "separate_images"),
    ("uniform_texel_buffer", "separate_images"),
    ("storage_image", "images"),
    ("storage_texel_buffer", "images"),
    ("uniform_buffer", "ubos"),
    ("storage_buffer", "ssbos"),
    ("input_attachment", "subpass_inputs"),
    ("acceleration_structure", "acceleration_structures"),
];

/// Our scalars, their names in GLSL, and what GLSL puts before `vec` and `mat`.
const SCALARS: [(&str, &str, &str); 12] = [
    ("bool", "bool", "b"),
    ("char", "int8_t", "i8"),
    ("uchar", "uint8_t", "u8"),
    ("short", "int16_t", "i16"),
    ("ushort", "uint16_t", "u16"),
    ("int", "int", "i"),
    ("uint", "uint", "u"),
    ("long", "int64_t", "i64"),
    ("ulong", "uint64_t", "u64"),
    ("half", "float16_t", "f16"),
    ("float", "float", ""),
    ("double", "double", "d"),
];

type Facts = BTreeSet<String>;

/// `used` is SPIRV-Cross's dump of the resources that the first entry point reaches, and its GLSL.
pub fn compare(ours: &Value, theirs: &Value, used: Option<&str>) -> Result<()> {
    let mut their_facts = their_facts(theirs);
    // The dump leaves out counter buffers, which only the GLSL shows.
    for place in [r"\(Set : (\d+)\) \(Binding : (\d+)\)", r"layout\(set = (\d+), binding = (\d+).* buffer "] {
        let (place, used) = (Regex::new(place)?, used.unwrap_or_default());
        their_facts.extend(place.captures_iter(used).map(|found| format!("used {} {}", &found[1], &found[2])));
    }
    let mut our_facts = our_facts(ours);
    our_facts.retain(|fact| used.is_some() || !fact.starts_with("used "));
    // From SPIR-V 1.4 on it lists only what is in the first entry point's interface.
    if text(&ours["spirv_version"]) >= "1.4" {
        let first = &ours["entry_points"][0]["name"];
        let unused = list(&ours["bindings"]).chain(list(&ours["push_constants"]));
        let unused = unused.filter(|it| !list(&it["used_by"]).any(|user| user == first));
        let optional: Facts = unused.flat_map(our_resource).collect();
        our_facts.retain(|fact| !optional.contains(fact) || their_facts.contains(fact));
    }
    let only = |one: &Facts, other| one.difference(other).cloned().collect::<Vec<_>>().join("; ");
    ensure!(
        our_facts == their_facts,
        "only we: {}\n  only SPIRV-Cross: {}",
        only(&our_facts, &their_facts),
        only(&their_facts, &our_facts)
    );
    Ok(())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn our_facts(module: &Value) -> Facts {
    let mut facts = Facts::new();
    for entry in list(&module["entry_points"]) {
        let mode = STAGES.iter().find(|row| text(&entry["stage"]).starts_with(row.0)).map_or("???", |row| row.1);
        facts.insert(format!(
            "entry {} {mode} {}",
            entry["name"],
            if mode == "comp" { &entry["group_size"] } else { &Value::Null }
        ));
    }
    let first = &module["entry_points"][0];
    for side in ["inputs", "outputs"] {
        for it in list(&first[side]).filter(|it| it["built_in"].is_null() && !it["location"].is_null()) {
            facts.insert(format!("{side} {} at {}: {}", it["name"], it["location"], our_type(&it["type"])));
        }
    }
    facts.extend(list(&module["bindings"]).chain(list(&module["push_constants"])).flat_map(our_resource));
    let used = list(&module["bindings"]).filter(|it| list(&it["used_by"]).any(|user| *user == first["name"]));
    facts.extend(used.map(|it| format!("used {} {}", it["set"], it["binding"])));
    facts.extend(list(&module["spec_constants"]).map(|it| constant(it, &our_type(&it["type"]), &it["default"])));
    facts
}

fn constant(constant: &Value, ty: &str, default: &Value) -> String {
    // It prints the defaults of these types alone.
    let default = match ty {
        "float" => json!(default.as_f64().map(|it| it as f32)),
        "int" | "uint" | "bool" => default.clone(),
        _ => Value::Null,
    };
    format!("constant {} {} {ty} = {default}", constant["id"], constant["name"])
}

fn our_resource(it: &Value) -> Option<String> {
    let Some(kind) = it["descriptor_type"].as_str() else { return Some(format!("push {}", our_type(&it["type"]))) };
    let list = LISTS.iter().find(|row| row.0 == kind).map_or(kind, |row| row.1);
    let details = match list {
        "ubos" => format!("{} of {}", our_type(&it["type"]), it["type"]["size"]),
        "ssbos" => format!("{} of {} writable {}", our_type(&it["type"]), it["type"]["size"], it["writable"]),
        _ => format!("{} texel {} {}", it["name"], kind.ends_with("texel_buffer"), it["input_attachment_index"]),
    };
    Some(format!("{list} {} {} x{}: {details}", it["set"], it["binding"], it["count"].as_u64().unwrap_or(0)))
}

fn our_type(ty: &Value) -> String {
    let (scalar, prefix) = SCALARS.iter().find(|row| ty["scalar"] == row.0).map_or(("", ""), |row| (row.1, row.2));
    match text(&ty["kind"]) {
        "scalar" => scalar.to_owned(),
        "vector" => format!("{prefix}vec{}", ty["components"]),
        "matrix" if ty["columns"] == ty["rows"] => format!("{prefix}mat{}", ty["rows"]),
        "matrix" => format!("{prefix}mat{}x{}", ty["columns"], ty["rows"]),
        "array" => format!("{}[{}]", our_type(&ty["element"]), ty["count"].as_u64().unwrap_or(0)),
        "struct" => {
            let describe = |it: &Value| {
                let inner = std::iter::successors(Some(&it["type"]), |ty| ty.get("element")).last().unwrap_or(ty);
                let strides = [("array", &it["type"]), ("matrix", inner)];
                let [array, matrix] =
                    strides.map(|(kind, ty)| if ty["kind"] == kind { &ty["stride"] } else { &Value::Null });
                member(it, &our_type(&it["type"]), array, matrix, &inner["row_major"])
            };
            list(&ty["members"]).map(describe).collect()
        }
        other => other.to_owned(),
    }
}

fn member(member: &Value, ty: &str, array_stride: &Value, matrix_stride: &Value, row_major: &Value) -> String {
    // It makes names up for members that have none.
    let name =
        Some(text(&member["name"])).filter(|name| name.strip_prefix("_m").is_none_or(|it| it.parse::<u32>().is_err()));
    format!("({} {ty} +{} {array_stride} {matrix_stride} {})", name.unwrap_or(""), member["offset"], *row_major == true)
}

fn their_facts(module: &Value) -> Facts {
    let mut facts = Facts::new();
    for entry in list(&module["entryPoints"]) {
        facts.insert(format!("entry {} {} {}", entry["name"], text(&entry["mode"]), entry["workgroup_size"]));
    }
    for side in ["inputs", "outputs"] {
        for it in list(&module[side]).filter(|it| !it["location"].is_null()) {
            facts.insert(format!("{side} {} at {}: {}", it["name"], it["location"], their_type(module, it, true)));
        }
    }
    for name in LISTS.map(|row| row.1) {
        for it in list(&module[name]) {
            let ty = their_type(module, it, false);
            let details = match name {
                "ubos" => format!("{ty} of {}", it["block_size"]),
                "ssbos" => format!("{ty} of {} writable {}", it["block_size"], it["readonly"] != true),
                _ => format!("{} texel {} {}", it["name"], ty.ends_with("Buffer"), it["input_attachment_index"]),
            };
            let count: u64 = list(&it["array"]).filter_map(Value::as_u64).product();
            facts.insert(format!("{name} {} {} x{count}: {details}", it["set"], it["binding"]));
        }
    }
    facts.extend(list(&module["push_constants"]).map(|it| format!("push {}", their_type(module, it, false))));
    let constants = list(&module["specialization_constants"]);
    facts.extend(constants.map(|it| constant(it, text(&it["type"]), &it["default_value"])));
    facts
}

/// The type of a variable or a member.
fn their_type(module: &Value, holder: &Value, with_lengths: bool) -> String {
    let name = text(&holder["type"]);
    let describe = |it: &Value| {
        member(it, &their_type(module, it, true), &it["array_stride"], &it["matrix_stride"], &it["row_major"])
    };
    let element = match module["types"].get(name) {
        _ if holder["physical_pointer"] == true => "pointer".to_owned(),
        Some(ty) if ty["physical_pointer"] == true => "pointer".to_owned(),
        Some(ty) => list(&ty["members"]).map(describe).collect(),
        None => name.to_owned(),
    };
    list(&holder["array"]).filter(|_| with_lengths).fold(element, |ty, length| format!("{ty}[{length}]"))
}
