//! Attributes: their names, places and arguments.

use smallvec::SmallVec;

use super::lookup::did_you_mean;
use super::*;
use crate::builtins::{ATTRIBUTES, AttributeRow, Subjects, VULKAN_ATTRIBUTES};
use crate::symbol::word;
use crate::warnings;

impl<'a> Checker<'a, '_> {
    #[inline]
    pub(super) fn attributes(&mut self, lists: [&'a [syntax::Attribute<'a>]; 2], subject: Subjects) -> Attributes<'a> {
        if lists[0].is_empty() && lists[1].is_empty() {
            return Attributes::default();
        }
        let checked: SmallVec<[_; 4]> =
            lists.into_iter().flatten().filter_map(|written| self.attribute(written, subject)).collect();
        Attributes(self.list(&checked))
    }

    fn attribute(&mut self, written: &syntax::Attribute<'a>, subject: Subjects) -> Option<Attribute<'a>> {
        let (span, name) = (written.name.span, &self.names[written.name.symbol]);
        let table = match written.namespace {
            word::EMPTY => ATTRIBUTES,
            word::VK => VULKAN_ATTRIBUTES,
            _ => &[],
        };
        let Some(row) = table.iter().find(|row| row.name.eq_ignore_ascii_case(name)) else {
            let text = || {
                format!("unknown attribute `{name}` is ignored{}", did_you_mean(name, table.iter().map(|row| row.name)))
            };
            self.diagnostics.warn(warnings::UNKNOWN_ATTRIBUTES, span, text);
            return None;
        };
        match row.kind {
            AttributeKind::Inert => None,

            _ if row.subjects.intersects(subject) => {
                Some(Attribute { kind: row.kind, arguments: self.attribute_arguments(row, written)?, span })
            }
            AttributeKind::BuiltInInput | AttributeKind::BuiltInOutput => self.misplaced_built_in(row.kind, span),
            _ if written.namespace == word::VK => self.refuse(span, format!("`vk::{}` does not apply here", row.name)),
            _ => {
                self.diagnostics.warn(warnings::IGNORED_ATTRIBUTES, span, || {
                    format!("`{name}` does not apply here, and is ignored")
                });
                None
            }
        }
    }

    /// Attributes that are for one kind of resource.
    #[inline]
    pub(super) fn check_resource_attributes(&mut self, attributes: Attributes, ty: Type) {
        for attribute in attributes.0.iter().filter(|_| ty != Type::ERROR) {
            let resource = self.program.types.resource(self.program.types.innermost(ty));

            let (fits, what) = match attribute.kind {
                AttributeKind::CounterBinding => (resource.is_some_and(Resource::has_counter), "has no counter"),
                AttributeKind::ImageFormat => {
                    (matches!(resource, Some(Resource::Image(image)) if image.has_format()), "has no format")
                }
                AttributeKind::CombinedImageSampler => (
                    matches!(resource, Some(Resource::Image(_) | Resource::Sampler { .. })),
                    "is not a texture or a sampler",
                ),
                _ => continue,
            };
            if !fits {
                self.report(attribute.span, format!("{} {what}", self.show(ty)));
            }
        }
    }

    pub(super) fn misplaced_built_in<T>(&mut self, kind: AttributeKind, span: Span) -> Option<T> {
        self.refuse(
            span,
            match kind {
                AttributeKind::BuiltInInput => {
                    "`vk::ext_builtin_input` applies only to a `static const` global variable"
                }
                _ => "`vk::ext_builtin_output` applies only to a `static` global variable that is not `const`",
            },
        )
    }

    fn attribute_arguments(
        &mut self,
        row: &AttributeRow,
        written: &syntax::Attribute<'a>,
    ) -> Option<&'a [AttributeArgument<'a>]> {
        let letters: SmallVec<[u8; 4]> = row.arguments.bytes().filter(u8::is_ascii_alphabetic).collect();
        let (required, given) = (row.arguments.find('?').unwrap_or(letters.len()), written.arguments.len());
        if given < required || (given > letters.len() && !row.arguments.ends_with('*')) {
            return self.refuse(written.name.span, format!("`{}` cannot take {given} arguments", row.name));
        }
        let mut checked = SmallVec::<[_; 4]>::new();
        for (index, argument) in written.arguments.iter().enumerate() {
            let value = self.expression(argument);
            let is_specialized = matches!(value.kind, ExprKind::Variable(id) if self.program[id].storage == Storage::SpecializationConstant);
            checked.push(match letters[index.min(letters.len() - 1)] {
                _ if value.ty == Type::ERROR => return None,
                b's' => AttributeArgument::Text(
                    self.program.text_of(value).or_else(|| self.refuse(value.span, "expected a string"))?,
                ),
                b'v' => AttributeArgument::Value(self.convert(value, value.ty.concrete())),
                b'n' if is_specialized => AttributeArgument::Value(value),
                _ => {
                    let value = if value.ty.component().is_some_and(Scalar::is_float) {
                        self.cast(value, Type::INT)
                    } else {
                        value
                    };
                    AttributeArgument::Integer(self.integer_of(value, "an attribute's argument")? as u32)
                }
            });
        }
        Some(self.list(&checked))
    }
}
