//! The built-in type templates: vectors, matrices, resources and the types of `vk`.

use smallvec::{SmallVec, smallvec};

use super::scope::Qualified;
use super::*;
use crate::builtins::Object;
use crate::syntax::TemplateArgument;

impl<'a> Checker<'a, '_> {
    pub(super) fn object_type(
        &mut self,
        object: Object,
        name: Name,
        arguments: &[TemplateArgument<'a>],
    ) -> Option<Type> {
        let (fewest, most) = arity(object);
        if let Object::Unsupported(reason) = object {
            return self.unsupported_type(name, arguments, reason);
        }
        if !(fewest..=most).contains(&arguments.len()) {
            let wanted = if fewest == most { fewest.to_string() } else { format!("{fewest} to {most}") };
            return self.refuse(name.span, format!("{} takes {wanted} template arguments", self.quote(name.symbol)));
        }
        let span = name.span;
        let kind = match object {
            Object::Void => return Some(Type::VOID),
            Object::String => return Some(Type::STRING),
            Object::ResultId => return Some(self.type_argument(arguments[0])?.ty),
            Object::Vector | Object::Matrix => return self.numeric_template(object, name, arguments),
            Object::Kind(TypeKind::Numeric(scalar, shape)) => return Some(Type::new(scalar, shape)),
            Object::Kind(TypeKind::Resource(resource)) => {
                TypeKind::Resource(self.resource_template(resource, arguments, span)?)
            }
            Object::Kind(TypeKind::RayQuery { .. }) => TypeKind::RayQuery { flags: self.number_or(arguments, 0, 0)? },
            Object::Kind(TypeKind::Patch { is_output, .. }) => {
                let element = self.element_argument(arguments[0], span)?.ty;
                TypeKind::Patch { is_output, element, length: self.bounded(arguments, 1, 32, span)?.into() }
            }
            Object::Kind(TypeKind::Stream { topology, .. }) => {
                TypeKind::Stream { topology, vertex: self.element_argument(arguments[0], span)?.ty }
            }
            Object::Kind(kind) => kind,
            Object::BufferPointer => {
                let pointee = self.type_argument(arguments[0])?.ty;
                self.complete(pointee, span);
                TypeKind::BufferPointer { pointee, alignment: self.number_or(arguments, 1, 0)? }
            }
            Object::SpirvType { is_opaque } => return self.spirv_type(is_opaque, arguments, span),
            Object::IntegralConstant => {
                let ty = self.type_argument(arguments[0])?.ty;
                TypeKind::IntegralConstant(ty, self.value_argument(arguments[1], ty)?)
            }
            Object::SpirvLiteral => TypeKind::SpirvLiteral(self.type_argument(arguments[0])?.ty),
            Object::Struct(_) | Object::Unsupported(_) => return None,
        };
        Some(self.intern(kind))
    }

    fn number_or(&mut self, arguments: &[TemplateArgument<'a>], index: usize, default: u32) -> Option<u32> {
        arguments
            .get(index)
            .map_or(Some(default), |&argument| self.value_argument(argument, Type::UINT).map(|bits| bits as u32))
    }

    /// A count from 1 to `most`, which is also its default.
    fn bounded(&mut self, arguments: &[TemplateArgument<'a>], index: usize, most: u8, span: Span) -> Option<u8> {
        let count = self.number_or(arguments, index, most.into())?;
        let fitting = u8::try_from(count).ok().filter(|count| (1..=most).contains(count));
        fitting.or_else(|| self.refuse(span, format!("the size must be from 1 to {most}, not {}", count as i32)))
    }

    fn numeric_template(&mut self, object: Object, name: Name, arguments: &[TemplateArgument<'a>]) -> Option<Type> {
        let span = name.span;
        let element = arguments.first().map_or(Some(Type::FLOAT), |&first| Some(self.type_argument(first)?.ty))?;
        let Some((scalar, Shape::Scalar)) = self.program.types.arithmetic(element) else {
            return self.refuse(span, format!("vectors and matrices hold scalars, not {}", self.show(element)));
        };
        if object == Object::Vector && self.options.profile.model.minor >= 9 && self.number_or(arguments, 1, 4)? > 4 {
            return self.unsupported_type(name, arguments, "vectors of more than 4 components are not supported");
        }
        let first = self.bounded(arguments, 1, 4, span)?;
        let shape = if object == Object::Vector {
            Shape::Vector(first)
        } else {
            Shape::Matrix(first, self.bounded(arguments, 2, 4, span)?)
        };
        Some(Type::new(scalar, shape))
    }

    fn element_argument(&mut self, argument: TemplateArgument<'a>, span: Span) -> Option<Qualified> {
        let element = self.type_argument(argument)?;
        if self.require_complete(element.ty, span) == Type::ERROR {
            return None;
        }
        let contents = self.program.contents(element.ty);
        if contents.has_resources || contents.has_ray_queries || element.ty == Type::STRING {
            return self.refuse(
                span,
                format!("{} is or holds an object, so it cannot be an element here", self.show(element.ty)),
            );
        }
        Some(element)
    }

    fn resource_template(
        &mut self,
        resource: Resource,
        arguments: &[TemplateArgument<'a>],
        span: Span,
    ) -> Option<Resource> {
        let element = match arguments.first() {
            Some(&argument) => self.element_argument(argument, span)?,
            None => Type::vector(Scalar::Float, 4).into(),
        };
        let ty = match (self.kind(element.ty), resource) {
            (TypeKind::Enum(_, scalar), Resource::Image(_)) => Type::scalar(scalar),
            _ => element.ty,
        };
        Some(match resource {
            Resource::Image(image) => match ty.numeric() {
                Some((scalar, shape @ Shape::Vector(_))) if scalar.width() * u32::from(shape.count()) > 128 => {
                    return self.refuse(span, format!("a texel has at most 16 bytes, and {} has more", self.show(ty)));
                }
                Some((_, Shape::Scalar | Shape::Vector(_))) => {
                    let samples = u8::try_from(self.number_or(arguments, 1, 0)?).unwrap_or(u8::MAX);
                    Resource::Image(Image { texel: ty, samples, ..image })
                }
                _ => return self.refuse(span, format!("a texel must be a scalar or a vector, not {}", self.show(ty))),
            },
            Resource::Structured { access, .. } => {
                let is_matrix = matches!(self.program.types.innermost(ty).numeric(), Some((_, Shape::Matrix(..))));
                Resource::Structured {
                    access,
                    element: ty,
                    row_major: element
                        .modifiers
                        .row_major()
                        .or(self.here.packs_by_row)
                        .filter(|&by_row| is_matrix && by_row != self.options.row_major_by_default),
                }
            }
            Resource::Constants { is_texture_buffer, .. } if self.program.types.structure(ty).is_some() => {
                Resource::Constants { is_texture_buffer, contents: ty }
            }
            Resource::Constants { .. } => {
                return self.refuse(span, format!("this buffer holds a struct, not {}", self.show(ty)));
            }
            other => other,
        })
    }

    fn spirv_type(&mut self, is_opaque: bool, arguments: &[TemplateArgument<'a>], span: Span) -> Option<Type> {
        let opcode = self.number_or(arguments, 0, 0)?;
        let footprint = if is_opaque {
            None
        } else {
            Some((self.number_or(arguments, 1, 0)?, self.number_or(arguments, 2, 0)?.max(1)))
        };
        let operands = arguments[if is_opaque { 1 } else { 3 }..].iter().map(|&operand| {
            let ty = self.type_argument(operand)?.ty;
            self.complete(ty, span);
            Some(ty)
        });
        let operands = operands.collect::<Option<_>>()?;
        Some(self.program.types.intern_spirv(SpirvType { opcode, footprint, operands }))
    }

    /// The template arguments of a built-in type, for deduction.
    pub(super) fn object_arguments(&self, ty: Type) -> SmallVec<[TemplateValue; 3]> {
        let of = |ty| TemplateValue::Type(ty, Modifiers::empty());
        let number = |value: u32| TemplateValue::Constant(Type::UINT, value.into());
        match self.kind(ty) {
            TypeKind::Numeric(scalar, Shape::Vector(length)) => {
                smallvec![of(Type::scalar(scalar)), number(length.into())]
            }
            TypeKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                smallvec![of(Type::scalar(scalar)), number(rows.into()), number(columns.into())]
            }
            TypeKind::Resource(Resource::Image(image)) if image.is_multisampled => {
                smallvec![of(image.texel), number(image.samples.into())]
            }
            TypeKind::Resource(resource) => resource.element().map(of).into_iter().collect(),
            TypeKind::RayQuery { flags } => smallvec![number(flags)],
            TypeKind::Patch { element, length, .. } => smallvec![of(element), number(length)],
            TypeKind::Stream { vertex: inner, .. } | TypeKind::SpirvLiteral(inner) => smallvec![of(inner)],
            TypeKind::BufferPointer { pointee, alignment } => smallvec![of(pointee), number(alignment)],
            TypeKind::IntegralConstant(ty, bits) => smallvec![of(ty), TemplateValue::Constant(ty, bits)],
            TypeKind::Spirv(id) => {
                let SpirvType { opcode, footprint, operands } = self.program.types.spirv(id);
                let numbers =
                    [*opcode].into_iter().chain(footprint.iter().flat_map(|&(size, alignment)| [size, alignment]));
                numbers.map(number).chain(operands.iter().copied().map(of)).collect()
            }
            _ => SmallVec::new(),
        }
    }
}

/// The fewest and the most template arguments.
fn arity(object: Object) -> (usize, usize) {
    match object {
        Object::Vector => (0, 2),
        Object::Matrix => (0, 3),
        Object::Kind(TypeKind::Resource(Resource::Image(image))) => {
            let has_default =
                image.dimension == Dimension::Subpass || (image.access == Access::Read && !image.is_multisampled);
            (usize::from(!has_default && !image.is_combined), 1 + usize::from(image.is_multisampled))
        }
        Object::Kind(
            TypeKind::Resource(Resource::Structured { .. } | Resource::Constants { .. }) | TypeKind::Stream { .. },
        ) => (1, 1),
        Object::Kind(TypeKind::RayQuery { .. }) | Object::BufferPointer => (1, 2),
        Object::Kind(TypeKind::Patch { .. }) | Object::IntegralConstant => (2, 2),
        Object::SpirvLiteral | Object::ResultId => (1, 1),
        Object::SpirvType { is_opaque } => (if is_opaque { 1 } else { 3 }, 64),
        _ => (0, 0),
    }
}
