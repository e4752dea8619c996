//! Which modifiers may stand where, and with which others.

use super::*;
use crate::builtins::Subjects;
use crate::syntax::Specifiers;

const INTERPOLATED: Modifiers =
    Modifiers::INTERPOLATION.difference(Modifiers::NO_INTERPOLATION).union(Modifiers::CENTER);
const STAGE_IO: Subjects = Subjects::PARAMETER.union(Subjects::FIELD).union(Subjects::FUNCTION);

/// Modifiers, what a message calls them, and what they may stand on.
#[rustfmt::skip]
const PLACES: [(Modifiers, &str, Subjects); 12] = [
    (Modifiers::IN.union(Modifiers::OUT), "`in` or `out`", Subjects::PARAMETER),
    (Modifiers::STATIC, "`static`", Subjects::PARAMETER.complement()),
    (Modifiers::CONST, "`const`", Subjects::FIELD.complement()),
    (Modifiers::EXTERN, "`extern`", Subjects::GLOBAL.union(Subjects::FUNCTION)),
    (Modifiers::EXPORT, "`export`", Subjects::FUNCTION),
    (Modifiers::VOLATILE, "`volatile`", Subjects::LOCAL.union(Subjects::TYPE)),
    (Modifiers::SHARED, "`shared`", Subjects::GLOBAL),
    (Modifiers::GROUPSHARED, "`groupshared`", Subjects::GLOBAL.union(Subjects::PARAMETER)),
    (Modifiers::UNIFORM, "`uniform`", Subjects::GLOBAL.union(Subjects::PARAMETER)),
    (INTERPOLATED.union(Modifiers::NO_INTERPOLATION), "an interpolation mode", STAGE_IO),
    (Modifiers::PRIMITIVE, "a primitive type", Subjects::PARAMETER),
    (Modifiers::MESH_OUTPUT.union(Modifiers::PAYLOAD), "a mesh shader's modifier", Subjects::PARAMETER),
];

#[rustfmt::skip]
const CONFLICTS: [(Modifiers, Modifiers, &str); 9] = [
    (Modifiers::ROW_MAJOR, Modifiers::COLUMN_MAJOR, "a matrix cannot be both `row_major` and `column_major`"),
    (Modifiers::STATIC, Modifiers::UNIFORM.union(Modifiers::SHARED), "a `static` variable cannot be `uniform` or `shared`"),
    (Modifiers::STATIC, Modifiers::EXTERN.union(Modifiers::EXPORT), "what is `static` cannot be `extern` or `export`"),
    (Modifiers::GROUPSHARED, Modifiers::EXTERN, "a `groupshared` variable cannot be `extern`"),
    (Modifiers::GROUPSHARED, Modifiers::IN.union(Modifiers::OUT), "a `groupshared` parameter is neither `in` nor `out`"),
    (Modifiers::UNIFORM, Modifiers::OUT, "a `uniform` parameter cannot be `out`"),
    (Modifiers::UNIFORM, Modifiers::INTERPOLATION.union(Modifiers::PRIMITIVE), "a `uniform` parameter is not a stage input"),
    (Modifiers::NO_INTERPOLATION, INTERPOLATED, "`nointerpolation` cannot stand with another interpolation mode"),
    (Modifiers::PRIMITIVE, Modifiers::INTERPOLATION, "a geometry shader's input is not interpolated"),
];

impl<'a> Checker<'a, '_> {
    /// Checks the modifiers as written. Those that come with a typedef or a template argument are not held to this.
    #[inline]
    pub(super) fn check_modifiers(&mut self, specifiers: &Specifiers<'a>, ty: Type, subject: Subjects) {
        if !(specifiers.modifiers - Modifiers::PACKED_BY_ROW - Modifiers::PACKED_BY_COLUMN).is_empty()
            && let Some(fault) = self.fault_in_modifiers(specifiers.modifiers, ty, subject)
        {
            self.report(specifiers.span, fault);
        }
    }

    fn fault_in_modifiers(&self, modifiers: Modifiers, ty: Type, subject: Subjects) -> Option<String> {
        if let Some((_, name, _)) = PLACES.iter().find(|row| modifiers.intersects(row.0) && !row.2.intersects(subject))
        {
            return Some(format!("{name} does not apply to {}", subject.name()));
        }
        if let Some(row) = CONFLICTS.iter().find(|row| modifiers.intersects(row.0) && modifiers.intersects(row.1)) {
            return Some(row.2.into());
        }
        if [Modifiers::PRIMITIVE, Modifiers::MESH_OUTPUT | Modifiers::PAYLOAD]
            .iter()
            .any(|&kind| (modifiers & kind).bits().count_ones() > 1)
        {
            return Some("a parameter can have only one role".into());
        }
        let element = Some(self.program.types.innermost(ty)).filter(|&element| element != Type::ERROR)?;
        let is_writable =
            self.program.types.resource(element).is_some_and(|resource| resource.access() != Access::Read);
        if modifiers.contains(Modifiers::COHERENT) && !is_writable {
            return Some(format!(
                "only a resource that can be written to is coherent, and {} is not one",
                self.show(ty)
            ));
        }
        None
    }

    /// An argument for `GetAttributeAtVertex`, or for a parameter that may be passed on to it.
    pub(super) fn require_constant_input(&mut self, mut argument: Checked<'a>) {
        while let ExprKind::Convert(inner) = argument.kind {
            argument = inner;
        }
        if argument.ty != Type::ERROR && !self.program.modifiers_of(argument).contains(Modifiers::NO_INTERPOLATION) {
            self.report(argument.span, "this argument must be declared `nointerpolation`");
        }
    }
}
