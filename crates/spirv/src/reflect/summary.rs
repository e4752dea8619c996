//! Reflection for a person to read.

use std::fmt;

use super::{Reflection, StageVariable, Type};

/// A type in one word or two, spelled much as in HLSL.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar { scalar, .. } => write!(f, "{scalar}"),
            Type::Vector { scalar, components, .. } => write!(f, "{scalar}{components}"),
            Type::Matrix { scalar, columns, rows, .. } => write!(f, "{scalar}{columns}x{rows}"),
            Type::Array { element, count: Some(count), .. } => write!(f, "{element}[{count}]"),
            Type::Array { element, count: None, .. } => write!(f, "{element}[]"),
            Type::Struct { name, .. } => write!(f, "struct {}", name.escape_debug()),
            Type::Pointer { to, .. } => write!(f, "{}*", to.escape_debug()),
            Type::Image { dim, .. } => write!(f, "{dim} image"),
            Type::Opaque => write!(f, "opaque"),
        }
    }
}

/// Names are escaped, as a module may be anyone's and the text goes to a terminal.
impl fmt::Display for Reflection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unused = |is_used: bool| if is_used { "" } else { " (unused)" };
        writeln!(f, "SPIR-V {}, with {}", self.spirv_version, self.capabilities.join(", "))?;
        for entry in &self.entry_points {
            let size = entry.group_size.map(|[x, y, z]| format!(", groups of {x} x {y} x {z}"));
            writeln!(f, "entry point {}: {}{}", entry.name.escape_debug(), entry.stage, size.unwrap_or_default())?;
            for (direction, variables) in [("in", &entry.inputs), ("out", &entry.outputs)] {
                for StageVariable { name, location, built_in, ty, used, .. } in variables {
                    let place = location.map(|location| format!("{direction} {location}"));
                    let (place, name) = (place.as_deref().unwrap_or(direction), built_in.as_ref().unwrap_or(name));
                    writeln!(f, "  {place:7} {ty} {}{}", name.escape_debug(), unused(*used))?;
                }
            }
        }
        if !self.bindings.is_empty() {
            writeln!(f, "set  binding  descriptor              count  name")?;
        }
        for it in &self.bindings {
            let count = it.count.map_or("any".to_owned(), |count| count.to_string());
            write!(f, "{:3}  {:7}  {:22}  {count:>5}  ", it.set, it.binding, format!("{:?}", it.descriptor_type))?;
            writeln!(f, "{}{}", it.name.escape_debug(), unused(!it.used_by.is_empty()))?;
        }
        for it in &self.push_constants {
            let (name, size) = (it.name.escape_debug(), it.ty.size());
            writeln!(f, "push constants {name}: {size} bytes{}", unused(!it.used_by.is_empty()))?;
        }
        self.spec_constants.iter().try_for_each(|it| {
            writeln!(f, "specialization constant {}: {} {} = {}", it.id, it.ty, it.name.escape_debug(), it.default)
        })
    }
}
