//! Types as DXC names them when no declaration spells them, for `-fspv-reflect`.

use super::*;
use crate::builtins;
use crate::symbol::Interner;

/// A template's name with its arguments, if it has any, in DXC's punctuation.
pub fn with_arguments(name: &str, arguments: &[String]) -> String {
    match arguments.last() {
        None => name.to_owned(),
        Some(last) => format!("{name}<{}{}>", arguments.join(","), if last.ends_with('>') { " " } else { "" }),
    }
}

impl Program<'_> {
    pub fn canonical_name(&self, ty: Type, names: &Interner) -> String {
        self.canonical_within(ty, names, describe::DEPTH)
    }

    fn canonical_within(&self, ty: Type, names: &Interner, depth: u32) -> String {
        let inner = |ty| depth.checked_sub(1).map_or("...".into(), |depth| self.canonical_within(ty, names, depth));
        match self.types.kind(ty) {
            TypeKind::Numeric(scalar, Shape::Scalar) => match scalar {
                Scalar::Uint => "unsigned int",
                Scalar::Int16 => "short",
                Scalar::Uint16 => "unsigned short",
                Scalar::Int64 => "long long",
                Scalar::Uint64 => "unsigned long long",
                Scalar::Float16 => "half",
                other => other.name(),
            }
            .into(),
            TypeKind::Numeric(scalar, Shape::Vector(length)) => {
                with_arguments("vector", &[inner(Type::scalar(scalar)), length.to_string()])
            }
            TypeKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                with_arguments("matrix", &[inner(Type::scalar(scalar)), rows.to_string(), columns.to_string()])
            }
            TypeKind::Struct(id) => {
                let Struct { prefix, name, template_arguments, .. } = self[id];
                let arguments: Vec<_> = template_arguments.iter().map(|argument| argument.describe(&inner)).collect();
                with_arguments(&format!("{prefix}{}", &names[name.symbol]), &arguments)
            }
            kind @ TypeKind::Resource(resource) => {
                let mut arguments: Vec<_> = resource.element().map(inner).into_iter().collect();
                if let Resource::Image(Image { is_multisampled: true, samples, .. }) = resource {
                    arguments.push(samples.to_string());
                }
                with_arguments(builtins::object_name(kind).unwrap_or_default(), &arguments)
            }
            _ => self.describe(ty, names),
        }
    }
}
