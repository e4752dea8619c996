//! Which expressions can be written to, and which variables are.

use super::*;

impl<'a> Checker<'a, '_> {
    pub(super) fn require_writable(&mut self, target: Checked<'a>) {
        match self.why_read_only(target) {
            Some(reason) => self.report(target.span, format!("cannot write to this: {reason}")),
            None => self.note_write(target),
        }
    }

    fn why_read_only(&self, place: Checked<'a>) -> Option<String> {
        let part = self.program.read_only_part(place, self.options)?;
        Some(match part.kind {
            ExprKind::Swizzle(..) => "the swizzle repeats a component".into(),
            ExprKind::Texel(object, ..) | ExprKind::Contents(object) | ExprKind::Index(object, _) => {
                format!("{} is read-only", self.show(object.ty))
            }
            ExprKind::Variable(id) => {
                let reason = match self.program[id].storage {
                    _ if part.ty == Type::STRING => "is a string",
                    Storage::Member(_) => "is a uniform: a global that is not `static` is constant",
                    Storage::Descriptor
                    | Storage::PushConstant
                    | Storage::ShaderRecord
                    | Storage::SpecializationConstant => "is set by the application",
                    _ => "is `const`",
                };
                format!("{} {reason}", self.quote(self.program[id].declared.name.symbol))
            }
            _ => "it is a value, not a variable".into(),
        })
    }

    /// The variable, or `this`, whose own memory holds the place.
    pub(super) fn root_of(&self, mut place: Checked<'a>) -> Checked<'a> {
        loop {
            place = match (place.kind, place.whole()) {
                (
                    ExprKind::Comma(_, inner) | ExprKind::Assign(inner, _) | ExprKind::Update { target: inner, .. },
                    _,
                ) => inner,
                (_, Some(whole)) if self.program.types.resource(whole.ty).is_none() => whole,
                _ => return place,
            }
        }
    }

    pub(super) fn note_write(&mut self, place: Checked<'a>) {
        match (self.root_of(place).kind, self.here.function) {
            (ExprKind::Variable(id), _) => self.program[id].is_written = true,
            (ExprKind::This, Some(function)) => self.program[function].writes_object = true,
            _ => {}
        }
    }

    /// An operation needs the address of the place itself.
    pub(super) fn note_reference(&mut self, place: Checked<'a>) {
        self.note_write(place);
        if let ExprKind::Variable(id) = self.root_of(place).kind {
            self.program[id].needs_reference = true;
        }
    }
}
