//! What the language has built in, as tables. Nothing here is set up before a shader asks for it.

mod attributes;
mod constants;
mod functions;
mod images;
mod methods;
mod names;
mod signature;
mod types;

pub use attributes::*;
pub use constants::*;
pub use functions::FUNCTIONS;
pub use images::*;
pub use methods::methods_of;
pub use names::may_be_named;
pub use signature::*;
pub use types::*;

/// The rows of `table` for a name, one for each number of arguments.
pub fn overloads(table: &'static [Intrinsic], name: &str) -> &'static [Intrinsic] {
    let rest = &table[table.iter().position(|row| row.name == name).unwrap_or(table.len())..];
    &rest[..rest.iter().take_while(|row| row.name == name).count()]
}

/// For the parser, which does not know the namespace.
pub fn is_type_name(name: &str) -> bool {
    numeric_type(name).is_some()
        || (may_be_named(name) && OBJECTS.iter().any(|row| row.0.strip_prefix("vk::").unwrap_or(row.0) == name))
}

/// For the parser, which does not know the namespace or the object.
pub fn is_template_name(name: &str) -> bool {
    const FUNCTION_TEMPLATES: [&str; 6] =
        ["Load", "Store", "RawBufferLoad", "RawBufferStore", "static_pointer_cast", "reinterpret_pointer_cast"];
    FUNCTION_TEMPLATES.contains(&name) || (numeric_type(name).is_none() && is_type_name(name))
}
