//! Types and functions as the user would write them, for messages.

use super::*;
use crate::builtins;
use crate::symbol::Interner;

/// Template arguments can nest until a name is exponentially long, so only this many levels are spelled out.
pub(super) const DEPTH: u32 = 6;

impl TemplateValue {
    pub(super) fn describe(self, describe_type: &dyn Fn(Type) -> String) -> String {
        match self {
            TemplateValue::Type(ty, _) => describe_type(ty),
            TemplateValue::Constant(Type::BOOL, value) => (value != 0).to_string(),
            TemplateValue::Constant(_, value) => (value as i64).to_string(),
            TemplateValue::Template(_) => "template".into(),
        }
    }
}

impl Program<'_> {
    pub fn describe(&self, ty: Type, names: &Interner) -> String {
        self.describe_within(ty, names, DEPTH)
    }

    fn describe_within(&self, ty: Type, names: &Interner, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return "...".into() };
        let inner = |ty| self.describe_within(ty, names, depth);
        let kind = self.types.kind(ty);
        let object = builtins::object_name(kind).unwrap_or_default();
        match kind {
            TypeKind::Void => "void".into(),
            TypeKind::Error => "<error>".into(),
            TypeKind::String => "string".into(),
            TypeKind::Numeric(scalar, Shape::Scalar) => scalar.name().into(),
            TypeKind::Numeric(scalar, Shape::Vector(length)) => format!("{}{length}", scalar.name()),
            TypeKind::Numeric(scalar, Shape::Matrix(rows, columns)) => format!("{}{rows}x{columns}", scalar.name()),
            TypeKind::Array(..) => {
                let (mut element, mut lengths) = (ty, String::new());
                while let TypeKind::Array(next, length) = self.types.kind(element) {
                    lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    element = next;
                }
                inner(element) + &lengths
            }
            TypeKind::Struct(id) => {
                let Struct { prefix, name, template_arguments, .. } = self[id];
                let name = Some(&names[name.symbol]).filter(|name| !name.is_empty()).unwrap_or("<unnamed struct>");
                let arguments: Vec<_> = template_arguments.iter().map(|argument| argument.describe(&inner)).collect();
                if arguments.is_empty() {
                    format!("{prefix}{name}")
                } else {
                    format!("{prefix}{name}<{}>", arguments.join(", "))
                }
            }
            TypeKind::Enum(id, _) => format!("{}{}", self[id].prefix, &names[self[id].name.symbol]),
            TypeKind::Resource(resource) => {
                resource.element().map_or(object.into(), |of| format!("{object}<{}>", inner(of)))
            }
            TypeKind::RayQuery { flags } => format!("{object}<{flags}>"),
            TypeKind::Patch { element, length, .. } => format!("{object}<{}, {length}>", inner(element)),
            TypeKind::Stream { vertex, .. } => format!("{object}<{}>", inner(vertex)),
            TypeKind::Heap { .. } => "descriptor heap".into(),
            TypeKind::HeapEntry { .. } => "descriptor heap entry".into(),
            TypeKind::BufferPointer { pointee, alignment } => {
                format!("vk::BufferPointer<{}, {alignment}>", inner(pointee))
            }
            TypeKind::Spirv(id) => format!("vk::SpirvType<{}, ...>", self.types.spirv(id).opcode),
            TypeKind::IntegralConstant(ty, value) => format!("vk::integral_constant<{}, {value}>", inner(ty)),
            TypeKind::SpirvLiteral(constant) => format!("vk::Literal<{}>", inner(constant)),
            TypeKind::Legacy => "Direct3D 9 object".into(),
            TypeKind::Unsupported { spelling, .. } => names[spelling].into(),
        }
    }

    pub fn signature(&self, id: FunctionId, names: &Interner) -> String {
        let function = &self[id];
        let parameter = |&id: &VariableId| {
            let declared = self[id].declared;
            let direction =
                [["", ""], ["out ", "inout "]][usize::from(declared.is_output())][usize::from(declared.is_input())];
            format!("{direction}{}", self.describe(declared.ty, names))
        };
        let parameters: Vec<_> = function.parameters.iter().map(parameter).collect();
        format!("{}{}({})", function.prefix, &names[function.declared.name.symbol], parameters.join(", "))
    }
}
