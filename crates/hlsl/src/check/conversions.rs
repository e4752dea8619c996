//! Conversions, casts and constructors, and what each conversion costs an overload.

use super::*;
use crate::warnings;

impl<'a> Checker<'a, '_> {
    /// Converts implicitly.
    #[inline]
    pub(super) fn convert(&mut self, value: Checked<'a>, to: Type) -> Checked<'a> {
        if value.ty == to { value } else { self.conversion(value, to, false) }
    }

    /// Converts a value that goes into something declared with `modifiers`.
    pub(super) fn convert_into(&mut self, value: Checked<'a>, to: Type, modifiers: Modifiers) -> Checked<'a> {
        let value = self.convert(value, to);
        // A heap's entry has no declaration of its own to say that it is `globallycoherent`.
        if modifiers.contains(Modifiers::COHERENT)
            && let ExprKind::Convert(entry) = value.kind
            && let TypeKind::HeapEntry { of_samplers, .. } = self.kind(entry.ty)
        {
            let coherent = self.intern(TypeKind::HeapEntry { of_samplers, is_coherent: true });
            return self.node(ExprKind::Convert(self.node(entry.kind, coherent, entry.span)), to, value.span);
        }
        value
    }

    #[inline]
    pub(super) fn cast(&mut self, value: Checked<'a>, to: Type) -> Checked<'a> {
        if value.ty == to { value } else { self.conversion(value, to, true) }
    }

    fn conversion(&mut self, value: Checked<'a>, to: Type, is_explicit: bool) -> Checked<'a> {
        if value.ty == Type::ERROR || to == Type::ERROR {
            return self.poison(value.span);
        }
        if !self.converts(value.ty, to, is_explicit) {
            let advice = if self.converts(value.ty, to, true) { " without a cast" } else { "" };
            return self
                .error(value.span, format!("cannot convert {} to {}{advice}", self.show(value.ty), self.show(to)));
        }
        if let (Some(source), Some(target)) =
            (self.program.types.arithmetic(value.ty), self.program.types.arithmetic(to))
        {
            if !is_explicit {
                self.warn_of_truncation(value, to);
                self.warn_of_loss(value, source.0, target);
            }
            return self.convert_number(value, source, to, target);
        }
        match self.kind(value.ty) {
            TypeKind::Resource(Resource::Constants { .. }) if self.program.types.resource(to).is_none() => {
                let contents = self.contents_of(value);
                self.cast(contents, to)
            }
            TypeKind::Array(..) if matches!(self.kind(to), TypeKind::Array(_, None)) => value,
            _ => self.as_base(value, to).unwrap_or_else(|| self.node(ExprKind::Convert(value), to, value.span)),
        }
    }

    pub(super) fn as_base(&self, value: Checked<'a>, base: Type) -> Option<Checked<'a>> {
        self.program.path_to_base(value.ty, base)?.into_iter().try_fold(value, |whole, index| {
            let field = self.program[self.program.types.structure(whole.ty)?].fields[index as usize];
            Some(self.node(ExprKind::Field(whole, index), field.declared.ty, value.span))
        })
    }

    fn convert_number(
        &mut self,
        value: Checked<'a>,
        (from, source): (Scalar, Shape),
        ty: Type,
        (to, target): (Scalar, Shape),
    ) -> Checked<'a> {
        let is_wider = to.width() == 64 && to.is_float() == from.is_float() && !to.is_literal();
        let kind = match value.kind {
            ExprKind::Constant(bits) => {
                let converted = ExprKind::Constant(constant::convert(from, to, bits));
                if target == Shape::Scalar {
                    converted
                } else {
                    ExprKind::Convert(self.node(converted, Type::scalar(to), value.span))
                }
            }
            // What is computed from literals alone takes its type from where it goes.
            ExprKind::Conditional(condition, then, otherwise) if from.is_literal() => {
                ExprKind::Conditional(condition, self.cast(then, ty), self.cast(otherwise, ty))
            }
            ExprKind::Select(condition, then, otherwise) if from.is_literal() && source == target => {
                ExprKind::Select(condition, self.cast(then, ty), self.cast(otherwise, ty))
            }
            ExprKind::Binary(operator, left, right) if from.is_literal() && source == target && is_wider => {
                ExprKind::Binary(operator, self.cast(left, ty), self.cast(right, ty))
            }
            ExprKind::Swizzle(whole, swizzle) if from.is_literal() && source == target => {
                ExprKind::Swizzle(self.cast(whole, whole.ty.with(to)), swizzle)
            }
            // As a swizzle, a shortened vector can still be assigned to.
            _ if from == to && ty.numeric().is_some() && target.count() < source.count() && !target.is_grid() => {
                let kept = Swizzle::new((0..target.count()).map(|component| source.source_of(target, component)));
                kept.map_or(ExprKind::Convert(value), |kept| ExprKind::Swizzle(value, kept))
            }
            _ => ExprKind::Convert(value),
        };
        self.node(kind, ty, value.span)
    }

    pub(super) fn warn_of_truncation(&mut self, value: Checked<'a>, to: Type) {
        if let (Some((_, source)), Some((_, target))) = (value.ty.numeric(), to.numeric())
            && target.count() < source.count()
        {
            let [from, to] = [value.ty, to].map(|ty| self.show(ty));
            self.diagnostics.warn(warnings::CONVERSION, value.span, || format!("{from} is cut short to fit {to}"));
        }
    }

    fn warn_of_loss(&mut self, value: Checked<'a>, from: Scalar, (to, shape): (Scalar, Shape)) {
        // DXC warns only of a literal as written, not of one that was computed.
        let is_as_written = value.span == self.last_number && shape == Shape::Scalar;
        match value.kind {
            ExprKind::Constant(bits)
                if is_as_written
                    && from == Scalar::LiteralFloat
                    && to.is_integer()
                    && f64::from_bits(bits).fract() != 0.0 =>
            {
                let text = || format!("{} loses its fraction as it becomes `{}`", f64::from_bits(bits), to.name());
                self.diagnostics.warn(warnings::LITERAL_CONVERSION, value.span, text);
            }
            _ if from.is_literal()
                || to == Scalar::Bool
                || from.is_float() != to.is_float()
                || to.width() >= from.width()
                || from == Scalar::Bool => {}
            _ if self.program.evaluate(value).is_some() => {}
            _ => self
                .diagnostics
                .warn(warnings::CONVERSION, value.span, || format!("`{}` may not fit in `{}`", from.name(), to.name())),
        }
    }

    pub(super) fn converts(&mut self, from: Type, to: Type, is_explicit: bool) -> bool {
        if let (Some((_, source)), Some((_, target))) = (from.numeric(), to.numeric()) {
            return source.converts_to(target);
        }
        self.complete(to, Span::NONE);
        match (self.kind(from), self.kind(to)) {
            _ if from == to => true,
            (TypeKind::Error, _) | (_, TypeKind::Error) => true,
            (_, TypeKind::Void) => is_explicit,
            (TypeKind::Enum(id, _), TypeKind::Numeric(..)) => is_explicit || !self.program[id].is_scoped,
            (TypeKind::Numeric(..) | TypeKind::Enum(..), TypeKind::Enum(..)) => is_explicit,
            (TypeKind::HeapEntry { .. }, TypeKind::Resource(_)) => true,
            (TypeKind::Resource(source), TypeKind::Resource(target)) => is_same_resource(source, target),
            (TypeKind::Resource(Resource::Constants { contents, .. }), _) => self.converts(contents, to, is_explicit),
            (TypeKind::BufferPointer { .. }, TypeKind::Numeric(scalar, Shape::Scalar)) => {
                scalar == Scalar::Bool || (is_explicit && scalar == Scalar::Uint64)
            }
            (TypeKind::Numeric(scalar, Shape::Scalar), TypeKind::BufferPointer { .. }) => {
                is_explicit && scalar.is_integer()
            }
            (TypeKind::Array(element, _), TypeKind::Array(wanted, None)) => element == wanted,
            (TypeKind::Struct(_), TypeKind::Struct(_)) if self.program.path_to_base(from, to).is_some() => true,
            // From HLSL 2021 two structs need a cast, unless one has no name to cast to.
            (TypeKind::Struct(source), TypeKind::Struct(target))
                if !is_explicit
                    && self.is_at_least(LanguageVersion::V2021)
                    && [source, target].iter().all(|&id| self.program[id].name.symbol != Symbol::default()) =>
            {
                false
            }
            (source, target) if is_aggregate(source) || is_aggregate(target) => {
                self.converts_flat(from, to, is_explicit)
            }
            _ => false,
        }
    }

    /// Aggregates convert leaf by leaf. A cast may also drop leaves, change their types, or spread one scalar.
    fn converts_flat(&self, from: Type, to: Type, is_explicit: bool) -> bool {
        let (source, target) = (self.program.contents(from), self.program.contents(to));
        let is_whole = |ty| match self.kind(ty) {
            TypeKind::Struct(id) => self.program[id].is_complete,
            kind => !matches!(kind, TypeKind::Array(_, None) | TypeKind::Void),
        };
        match () {
            () if !is_whole(from) || !is_whole(to) => false,
            () if is_explicit && source.leaves == 1 && source.is_numeric() => !target.has_resources,
            () if source.leaves < target.leaves || source.leaves > limits::FLATTENED_ELEMENTS => false,
            () if is_explicit && source.is_numeric() && target.is_numeric() => true,
            () if !is_explicit
                && (source.leaves != target.leaves || from.numeric().is_some() || to.numeric().is_some()) =>
            {
                false
            }
            () => {
                let both_arrays =
                    matches!((self.kind(from), self.kind(to)), (TypeKind::Array(..), TypeKind::Array(..)));
                let mut pairs = self.leaves_of(from).into_iter().zip(self.leaves_of(to));
                pairs.all(|(from, to)| from == to || ((is_explicit || both_arrays) && self.are_numbers(from, to)))
            }
        }
    }

    fn are_numbers(&self, first: Type, second: Type) -> bool {
        self.program.types.arithmetic(first).and(self.program.types.arithmetic(second)).is_some()
    }

    fn leaves_of(&self, ty: Type) -> Vec<Type> {
        let mut leaves = Vec::new();
        self.program.for_each_leaf(ty, &mut |leaf, _| leaves.push(leaf));
        leaves
    }

    /// A `ty` from parts whose leaves add up to its own.
    pub(super) fn construct(&mut self, ty: Type, parts: &mut [Checked<'a>], span: Span) -> Checked<'a> {
        if ty == Type::ERROR || parts.iter().any(|part| part.ty == Type::ERROR) {
            return self.poison(span);
        }
        let wanted = self.program.contents(ty);
        let mut given = Contents::default();
        for part in parts.iter_mut() {
            *part = if wanted.has_resources { part } else { self.contents_of(part) };
            given.include(self.program.contents(part.ty));
        }
        match parts {
            [whole] if whole.ty == ty => return whole,
            _ if given.leaves != wanted.leaves => {
                return self.error(
                    span,
                    format!("{} has {} elements, but {} are given", self.show(ty), wanted.leaves, given.leaves),
                );
            }
            _ if wanted.leaves > limits::FLATTENED_ELEMENTS => {
                return self
                    .error(span, format!("a list cannot have more than {} elements", limits::FLATTENED_ELEMENTS));
            }
            _ => {}
        }
        let uniform = self.program.types.innermost(ty).component();
        if uniform.is_none() || !given.is_numeric() {
            let leaves = self.leaves_of(ty);
            let mut rest = &leaves[..];
            for part in parts.iter_mut() {
                let own;
                (own, rest) = rest.split_at(self.program.contents(part.ty).leaves as usize);
                *part = self.fit_part(part, own);
            }
        } else if let Some(scalar) = uniform {
            for part in parts.iter_mut().filter(|part| part.ty.numeric().is_some()) {
                *part = self.cast(part, part.ty.with(scalar));
            }
        }
        self.node(ExprKind::Construct(self.list(parts)), ty, span)
    }

    fn fit_part(&mut self, part: Checked<'a>, leaves: &[Type]) -> Checked<'a> {
        match (self.kind(part.ty), leaves) {
            (TypeKind::Numeric(_, Shape::Scalar), &[leaf]) if self.are_numbers(part.ty, leaf) => self.cast(part, leaf),
            (kind, &[leaf]) if !is_aggregate(kind) => self.convert(part, leaf),
            _ => match self
                .leaves_of(part.ty)
                .into_iter()
                .zip(leaves)
                .find(|&(from, &to)| from != to && !self.are_numbers(from, to))
            {
                Some((from, &to)) => {
                    self.error(part.span, format!("cannot convert {} to {}", self.show(from), self.show(to)))
                }
                None => part,
            },
        }
    }

    /// `None` if there is no implicit conversion. Costs add up over a call's arguments, and each kind of step
    /// outweighs any number of lesser ones.
    pub(super) fn cost(&mut self, from: Type, to: Type) -> Option<u64> {
        if from == to {
            return Some(0);
        }
        if !self.converts(from, to, false) {
            return None;
        }
        let (Some((source, source_shape)), Some((target, target_shape))) =
            (self.program.types.arithmetic(from), self.program.types.arithmetic(to))
        else {
            let distance = self.program.path_to_base(from, to).map_or(1, |path| path.len() as u64);
            return Some(Step::Cast.cost(1) * distance);
        };
        let meeting = target.common(source);
        let steps = |side: u32, from, to| Step::between(from, to).map_or(0, |step| step.cost(side));
        let reshaping = match source_shape.count().cmp(&target_shape.count()) {
            std::cmp::Ordering::Less => Step::Spread.cost(0),
            std::cmp::Ordering::Equal => u64::from(source_shape != target_shape || from.numeric().is_none()),
            std::cmp::Ordering::Greater => Step::Truncation.cost(0),
        };
        Some(reshaping + steps(0, meeting, target) + steps(1, source, meeting))
    }
}

/// A scalar converts in two steps: to the type in which the two meet, and from there to the parameter's.
#[derive(Clone, Copy)]
enum Step {
    Spread = 1,
    Promotion = 2,
    SignChange = 4,
    Cast = 6,
    Truncation = 8,
}

impl Step {
    fn cost(self, side: u32) -> u64 {
        1 << (7 * (self as u32 + side))
    }

    fn between(from: Scalar, to: Scalar) -> Option<Step> {
        let is_alike = from.is_float() == to.is_float() && from != Scalar::Bool && to != Scalar::Bool;
        let is_wider = to.rank() > from.rank() || (from == Scalar::Min16Float && to == Scalar::Float16);
        let keeps_sign = !from.is_min_precision() || from.family() == to.family();
        match () {
            () if from == to => None,
            () if is_alike && from.is_literal() => to.is_min_precision().then_some(Step::Cast),
            () if is_alike && is_wider && keeps_sign => Some(Step::Promotion),
            () if is_alike && from.is_integer() && from.rank() == to.rank() && !from.is_min_precision() => {
                Some(Step::SignChange)
            }
            () => Some(Step::Cast),
        }
    }
}

fn is_aggregate(kind: TypeKind) -> bool {
    matches!(kind, TypeKind::Struct(_) | TypeKind::Array(..) | TypeKind::Patch { .. })
}

/// Images that differ only in the name of a scalar may stand for each other.
fn is_same_resource(first: Resource, second: Resource) -> bool {
    let held = |ty: Type| ty.numeric().map(|(scalar, shape)| (constant::representation(scalar), shape.count()));
    match (first, second) {
        (Resource::Image(a), Resource::Image(b)) => {
            Image { texel: b.texel, samples: b.samples, ..a } == b && held(a.texel) == held(b.texel)
        }
        _ => false,
    }
}
