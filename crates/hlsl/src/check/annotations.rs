//! What follows a declared name: its lengths, semantic, `register` and `packoffset`.

use super::scope::Qualified;
use super::*;
use crate::builtins::Subjects;
use crate::syntax::{Annotation, Declarator, Specifiers};

impl<'a> Checker<'a, '_> {
    /// A variable, field, parameter, result or typedef. `base` is the type that the specifiers give.
    pub(super) fn declared(
        &mut self,
        base: Qualified,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        subject: Subjects,
    ) -> Declared<'a> {
        self.check_modifiers(specifiers, base.ty, subject);
        self.annotated(base, specifiers.attributes, declarator, subject)
    }

    pub(super) fn annotated(
        &mut self,
        base: Qualified,
        attributes: &'a [syntax::Attribute<'a>],
        declarator: &Declarator<'a>,
        subject: Subjects,
    ) -> Declared<'a> {
        let ty = self.with_dimensions(base, declarator.dimensions, declarator.name.span);
        let attributes = self.attributes([attributes, declarator.attributes], subject);
        let mut declared = Declared { modifiers: base.modifiers, attributes, ..Declared::plain(declarator.name, ty) };
        self.check_resource_attributes(attributes, ty);
        let mut placement = Placement::default();
        for annotation in declarator.annotations {
            match *annotation {
                Annotation::Semantic(semantic) if subject == Subjects::LOCAL => {
                    self.report(semantic.span, "a local variable has no semantic")
                }
                Annotation::Semantic(semantic) => _ = declared.semantic.get_or_insert(semantic),
                // DXC binds by the first, whichever profile it names.
                Annotation::Register(register) => {
                    self.check_register(register, *placement.register.get_or_insert(register), ty);
                }
                Annotation::PackOffset { bytes, span } => {
                    self.check_pack_offset(bytes, span, ty, subject);
                    placement.offset = Some((bytes, span));
                }
                Annotation::PayloadAccess if subject == Subjects::FIELD => {
                    declared.modifiers |= Modifiers::ACCESS_QUALIFIED
                }
                Annotation::PayloadAccess => {
                    self.report(declarator.name.span, "`read` and `write` apply only to the fields of a payload")
                }
                Annotation::BitWidth(_) if subject == Subjects::FIELD && declarator.annotations.len() == 1 => {}
                Annotation::BitWidth(width) if subject == Subjects::FIELD => {
                    self.report(width.span, "a bit-field cannot have a semantic")
                }
                Annotation::BitWidth(width) => self.report(width.span, "expected a semantic"),
            }
        }
        if placement.register.is_some() || placement.offset.is_some() {
            declared.placement = Some(self.arena.alloc(placement));
        }
        declared
    }

    fn check_register(&mut self, register: Register, first: Register, ty: Type) {
        let Some((letter, number)) = register.slot else { return };
        let letters = match self.kind(self.program.types.innermost(ty)) {
            TypeKind::Numeric(..) => "bci",
            TypeKind::Resource(Resource::Sampler { .. }) => "st",
            TypeKind::Resource(Resource::Constants { is_texture_buffer: false, .. }) => "b",
            TypeKind::Resource(Resource::Image(
                Image { is_combined: true, .. } | Image { dimension: Dimension::Subpass, .. },
            )) => ANY_REGISTER,
            TypeKind::Resource(Resource::Image(Image { is_multisampled: true, access: Access::ReadWrite, .. })) => {
                ANY_REGISTER
            }
            TypeKind::Resource(Resource::AccelerationStructure) => ANY_REGISTER,
            TypeKind::Resource(resource) if resource.access() != Access::Read => "u",
            TypeKind::Resource(Resource::Image(image)) if image.dimension != Dimension::Buffer => "ts",
            TypeKind::Resource(_) => "t",
            _ => ANY_REGISTER,
        };
        let share_profile = register.profile.zip(first.profile).is_none_or(|(own, other)| own == other);
        if !ANY_REGISTER.as_bytes().contains(&letter) {
            self.report(register.span, "a register starts with `b`, `c`, `i`, `s`, `t` or `u`");
        } else if !letters.as_bytes().contains(&letter) {
            self.report(register.span, format!("{} takes a `{}` register", self.show(ty), &letters[..1]));
        } else if share_profile && first.slot.is_some_and(|slot| slot.0 == letter && slot.1 != number) {
            self.report(first.span, "this declaration has two different registers");
        }
    }

    fn check_pack_offset(&mut self, bytes: u32, span: Span, ty: Type, subject: Subjects) {
        let component = bytes % 16 / 4;
        let fits = match ty.numeric() {
            Some((_, shape @ (Shape::Scalar | Shape::Vector(_)))) => component + u32::from(shape.count()) <= 4,
            _ => component == 0 || matches!(self.kind(ty), TypeKind::Error | TypeKind::Enum(..)),
        };
        if subject != Subjects::GLOBAL || self.here.buffer.is_none() {
            self.report(span, "`packoffset` is only for the members of a `cbuffer` or a `tbuffer`");
        } else if !fits {
            self.report(span, format!("{} cannot start at this component of a register", self.show(ty)));
        }
    }
}

const ANY_REGISTER: &str = "bcistu";
