//! Calls of built-in functions and methods, matched against the rows of their tables.

use smallvec::SmallVec;

use super::calls::{Arguments, Call};
use super::lookup::{Wanted, did_you_mean};
use super::*;
use crate::builtins::{self, Action, Domain, Extent, Form, Intrinsic, Passing, Slot, StageAction};
use crate::program::operator::BinaryOperator;
use crate::token::TokenKind;

/// A row's types, for one call.
struct Fit {
    row: &'static Intrinsic,
    parameters: SmallVec<[Type; 8]>,
    result: Type,
}

impl<'a> Checker<'a, '_> {
    pub(super) fn call_built_in_method(&mut self, object: Checked<'a>, call: Call<'a, '_>) -> Option<Checked<'a>> {
        if let Some(Resource::Image(image)) = self.program.types.resource(object.ty) {
            return self.call_image_method(object, image, call);
        }
        let (tables, name) = (builtins::methods_of(self.kind(object.ty)), &self.names[call.name.symbol]);
        match tables.into_iter().map(|table| builtins::overloads(table, name)).find(|rows| !rows.is_empty()) {
            Some(rows) => self.call_intrinsic(rows, call),
            None => self.no_method(object, call.name, tables.into_iter().flatten().map(|row| row.name)),
        }
    }

    pub(super) fn no_method<T>(
        &mut self,
        object: Checked<'a>,
        name: Name,
        known: impl Iterator<Item = &'static str>,
    ) -> Option<T> {
        let advice = did_you_mean(&self.names[name.symbol], known.map(|name| -> &str { name }));
        self.refuse(
            name.span,
            format!("{} has no method named {}{advice}", self.show(object.ty), self.quote(name.symbol)),
        )
    }

    /// What it would cost to call the intrinsic rather than a function of the same name.
    pub(super) fn intrinsic_cost(&mut self, rows: &'static [Intrinsic], call: Call<'a, '_>) -> Option<u64> {
        let fit = self.quietly(|checker| checker.fit(rows, call))?;
        let are_numbers = call.arguments.iter().all(|argument| self.program.types.arithmetic(argument.ty).is_some());
        let costs =
            call.arguments.iter().zip(fit.parameters).map(|(argument, parameter)| self.cost(argument.ty, parameter));
        costs.sum::<Option<u64>>().filter(|_| are_numbers)
    }

    pub(super) fn call_intrinsic(&mut self, rows: &'static [Intrinsic], call: Call<'a, '_>) -> Option<Checked<'a>> {
        let span = call.name.span;
        let Some(Fit { row, parameters, result }) = self.fit(rows, call) else { return self.no_overload(call) };
        if call.object.is_some()
            && let Some([_, ..]) = call.template_arguments
        {
            if !row.parameters.iter().chain([&row.result]).any(|slot| slot.form == Form::Chosen) {
                return self.refuse(span, format!("{} takes no template arguments", self.quote(call.name.symbol)));
            } else if !self.is_at_least(LanguageVersion::V2018) {
                return self.refuse(span, "a load or store of a chosen type needs HLSL 2018; pass `-HV 2018`");
            }
        }
        let mut passed = Arguments::from_iter(call.object);
        for (index, (&argument, ty)) in call.arguments.iter().zip(parameters).enumerate() {
            passed.push(match row.parameters.get(index).map_or(Passing::In, |slot| slot.passing) {
                Passing::In => self.convert(argument, ty),
                passing => {
                    self.require_writable(argument);
                    if passing == Passing::Reference {
                        self.note_reference(argument);
                    }
                    argument
                }
            });
        }
        if let (Action::Stage(StageAction::DispatchMesh), Some(ExprKind::Variable(payload))) =
            (row.action, passed.last().map(|last| last.kind))
        {
            self.program[payload].is_mesh_payload = true;
        }
        let kind = match (row.action, &passed[..]) {
            (Action::Stage(StageAction::AtVertex), &[input, _]) => {
                self.require_constant_input(input);
                ExprKind::Intrinsic(row, self.list(&passed))
            }
            (Action::Mul, &[left, right]) => return self.multiply(row, left, right, call),
            (Action::Select, &[condition, then, otherwise]) => {
                return Some(self.conditional(condition, then, otherwise, false, span));
            }
            (Action::PointerCast { keeps_type }, &[pointer]) => return self.pointer_cast(pointer, keeps_type, call),
            (Action::And, &[left, right]) => ExprKind::Binary(BinaryOperator::And, left, right),
            (Action::Or, &[left, right]) => ExprKind::Binary(BinaryOperator::Or, left, right),
            (Action::Dereference, &[pointer]) => ExprKind::Contents(pointer),
            _ => ExprKind::Intrinsic(row, self.list(&passed)),
        };
        Some(self.node(kind, result, span))
    }

    pub(super) fn no_overload<T>(&mut self, call: Call<'a, '_>) -> Option<T> {
        let owner = call.object.map_or(String::new(), |object| format!(" of {}", self.show(object.ty)));
        self.refuse(
            call.name.span,
            format!("no {}{owner} takes {}", self.quote(call.name.symbol), self.show_arguments(call)),
        )
    }

    fn fit(&mut self, rows: &'static [Intrinsic], call: Call<'a, '_>) -> Option<Fit> {
        let given = call.arguments.len();
        let takes = |row: &&Intrinsic| match row.parameters {
            [fixed @ .., Slot { form: Form::Rest, .. }] => given >= fixed.len(),
            all => given == all.len(),
        };
        let row = rows.iter().find(takes)?;
        let (scalar, shape) = self.generic_type(row, call.arguments)?;
        let mut parameters = SmallVec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            let slot = row.parameters[index.min(row.parameters.len() - 1)];
            let ty = self.slot_type(slot, scalar, shape, Some(argument), call)?;
            let fits = match slot.passing {
                Passing::In => self.converts(argument.ty, ty, false),
                Passing::Out => self.converts(ty, argument.ty, false),
                Passing::Reference => {
                    self.program.types.arithmetic(argument.ty).is_some_and(|(_, shape)| shape.count() == 1)
                }
            };
            parameters.push(fits.then_some(ty)?);
        }
        Some(Fit { row, parameters, result: self.slot_type(row.result, scalar, shape, None, call)? })
    }

    /// The scalar and the shape in which the generic arguments meet.
    fn generic_type(&self, row: &Intrinsic, arguments: &[Checked<'a>]) -> Option<(Scalar, Shape)> {
        let (mut scalar, mut shape) = (None::<Scalar>, None::<Shape>);
        for (slot, argument) in row.parameters.iter().zip(arguments) {
            let Form::Numeric(fixed, extent) = slot.form else { continue };
            let (own_scalar, mut own_shape) = self.program.types.arithmetic(argument.ty)?;
            match (slot.passing, extent, own_shape) {
                (Passing::Out, ..) => continue,
                (Passing::Reference, ..) => return Some((atomic_scalar(row, own_scalar)?, Shape::Scalar)),
                (_, Extent::Matrix, Shape::Matrix(rows, columns))
                    if row.result != builtins::SCALAR || rows == columns => {}
                (_, Extent::Matrix, _) => return None,
                (_, Extent::Vector, Shape::Matrix(..)) => {
                    own_shape = Shape::Vector(Some(own_shape.count()).filter(|&count| count <= 4)?)
                }
                _ => {}
            }
            // An atomic on a byte-address buffer compares without sign, unless its value asks for one.
            let is_unsigned_literal = own_scalar == Scalar::LiteralInt
                && matches!(row.action, Action::Atomic(_))
                && self.program.integer(argument) >= Some(0);
            let own_scalar = if is_unsigned_literal { Scalar::Uint } else { own_scalar };
            if fixed.is_none() {
                scalar = Some(scalar.map_or(own_scalar, |so_far| so_far.common(own_scalar)));
            }
            if !matches!(extent, Extent::Fixed(_)) {
                shape = Some(match (shape, own_shape) {
                    // Unlike a scalar, a vector of one cuts the others short.
                    (Some(Shape::Vector(a)), Shape::Vector(b)) => Shape::Vector(a.min(b)),
                    (Some(so_far), _) => so_far.common(own_shape)?,
                    (None, _) => own_shape,
                });
            }
        }
        Some((scalar.map_or(Some(Scalar::Float), |scalar| within(row, scalar))?, shape.unwrap_or(Shape::Scalar)))
    }

    fn slot_type(
        &mut self,
        slot: Slot,
        scalar: Scalar,
        shape: Shape,
        argument: Option<Checked<'a>>,
        call: Call<'a, '_>,
    ) -> Option<Type> {
        Some(match slot.form {
            Form::Numeric(fixed, extent) => Type::new(
                fixed.unwrap_or(scalar),
                match extent {
                    Extent::Fixed(shape) => shape,
                    Extent::Transposed => Shape::Matrix(shape.size().1, shape.size().0),
                    _ => shape,
                },
            ),
            Form::Exactly(ty) => ty,
            Form::Element => match self.kind(call.object?.ty) {
                TypeKind::Stream { vertex: element, .. } | TypeKind::BufferPointer { pointee: element, .. } => {
                    self.require_complete(element, call.name.span)
                }
                _ => self.program.types.resource(call.object?.ty)?.element()?,
            },
            Form::Chosen => {
                let ty = match (call.template_arguments, argument) {
                    (Some(&[chosen]), _) => self.type_argument(chosen)?.ty,
                    (Some([_, _, ..]), _) => return None,
                    (_, Some(value)) => self.contents_of(value).ty.concrete(),
                    (_, None) => Type::UINT,
                };
                let ty = self.require_complete(ty, call.name.span);
                self.program.footprint(ty).map(|_| ty)?
            }
            Form::Named(name) => {
                let name = Name { symbol: self.names.intern(name), span: call.name.span };
                let entity = self.find_in(ScopeId::GLOBAL, name.symbol, Wanted::Type)?;
                let entity = self.with_arguments(entity, syntax::Segment { name, arguments: None })?;
                self.type_named_by(entity, name)?.ty
            }
            Form::Struct => {
                Some(self.contents_of(argument?).ty).filter(|&ty| self.program.types.structure(ty).is_some())?
            }
            Form::Anything => argument.map_or(Type::VOID, |argument| argument.ty),
            Form::Rest => argument?.ty.concrete(),
        })
    }

    /// `mul`: a vector on the left is a row, one on the right a column, and the longer inner side is cut.
    fn multiply(
        &mut self,
        row: &'static Intrinsic,
        left: Checked<'a>,
        right: Checked<'a>,
        call: Call<'a, '_>,
    ) -> Option<Checked<'a>> {
        let Some(((first, left_shape), (second, right_shape))) =
            self.program.types.arithmetic(left.ty).zip(self.program.types.arithmetic(right.ty))
        else {
            return self.no_overload(call);
        };
        let scalar = Some(first.common(second)).filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::Float);
        let (left_shape, right_shape, result) = match (left_shape, right_shape) {
            (Shape::Scalar, _) | (_, Shape::Scalar) => {
                return Some(self.arithmetic(TokenKind::Star, left, right, call.name.span));
            }
            (Shape::Vector(a), Shape::Vector(b)) => {
                let common = Shape::Vector(a).common(Shape::Vector(b))?;
                (common, common, Shape::Scalar)
            }
            (Shape::Vector(length), Shape::Matrix(rows, columns)) => {
                let inner = if length == 1 { rows } else { length.min(rows) };
                (Shape::Vector(inner), Shape::Matrix(inner, columns), Shape::Vector(columns))
            }
            (Shape::Matrix(rows, columns), Shape::Vector(length)) => {
                let inner = if length == 1 { columns } else { length.min(columns) };
                (Shape::Matrix(rows, inner), Shape::Vector(inner), Shape::Vector(rows))
            }
            (Shape::Matrix(rows, a), Shape::Matrix(b, columns)) => {
                (Shape::Matrix(rows, a.min(b)), Shape::Matrix(a.min(b), columns), Shape::Matrix(rows, columns))
            }
        };
        let operands =
            [self.convert(left, Type::new(scalar, left_shape)), self.convert(right, Type::new(scalar, right_shape))];
        Some(self.node(ExprKind::Intrinsic(row, self.list(&operands)), Type::new(scalar, result), call.name.span))
    }

    fn pointer_cast(&mut self, pointer: Checked<'a>, keeps_type: bool, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let (TypeKind::BufferPointer { pointee: from, alignment: had }, Some(&[chosen, ref rest @ ..])) =
            (self.kind(pointer.ty), call.template_arguments)
        else {
            return self.no_overload(call);
        };
        let (pointee, span) = (self.type_argument(chosen)?.ty, call.name.span);
        let alignment = rest
            .first()
            .map_or(Some(had), |&alignment| self.value_argument(alignment, Type::UINT).map(|bits| bits as u32))?;
        self.complete(pointee, span);
        if keeps_type && self.program.path_to_base(from, pointee).is_none() {
            return self.refuse(span, format!("{} is not a base of {}", self.show(pointee), self.show(from)));
        }
        if had != 0 && alignment > had {
            return self.refuse(
                span,
                format!("a pointer aligned to {had} bytes cannot be cast to one aligned to {alignment}"),
            );
        }
        let ty = self.intern(TypeKind::BufferPointer { pointee, alignment });
        Some(self.node(ExprKind::Convert(pointer), ty, span))
    }
}

/// The scalar of a row's domain that stands in for `scalar`.
fn within(row: &Intrinsic, scalar: Scalar) -> Option<Scalar> {
    // Only arithmetic can go on with a literal's type undecided.
    let is_arithmetic =
        matches!(row.action, Action::Glsl(_) | Action::GlslByFamily(_) | Action::Core(_) | Action::Formula(_));
    let is_index = row.action == Action::Stage(StageAction::NonUniform);
    let scalar = match scalar {
        Scalar::LiteralInt if is_index || row.domain == Domain::Unsigned => Scalar::Uint,
        _ if is_arithmetic || matches!(row.domain, Domain::Double | Domain::Bits(_)) => scalar,
        _ => scalar.concrete(),
    };
    Some(match (row.domain, scalar) {
        (Domain::Number, Scalar::Bool) => Scalar::Float,
        (Domain::Integer, Scalar::Bool) => Scalar::Int,
        (Domain::Any | Domain::Number, _) => scalar,
        (Domain::Integer, _) => {
            if scalar.is_float() {
                Scalar::Int
            } else {
                scalar
            }
        }
        (Domain::Signed, _) => scalar.is_signed().then_some(scalar)?,
        (Domain::Unsigned, _) => (scalar.family() == Family::Unsigned).then_some(scalar)?,
        (Domain::Real | Domain::WideReal, Scalar::LiteralInt) => Scalar::LiteralFloat,
        (Domain::Real, Scalar::Double) => Scalar::Float,
        (Domain::Real | Domain::WideReal, _) => {
            if scalar.is_float() {
                scalar
            } else {
                Scalar::Float
            }
        }
        (Domain::Double, _) => (scalar == Scalar::Double || scalar.is_literal()).then_some(Scalar::Double)?,
        (Domain::Bits(16), Scalar::LiteralFloat) => Scalar::Float16,
        (Domain::Bits(16), Scalar::LiteralInt) => Scalar::Int16,
        (Domain::Bits(32), Scalar::Bool) => Scalar::Uint,
        (Domain::Bits(width), _) => Some(scalar.concrete()).filter(|scalar| scalar.width() == width)?,
    })
}

/// Atomics work on integers of 32 and 64 bits; a float can only be exchanged.
fn atomic_scalar(row: &Intrinsic, scalar: Scalar) -> Option<Scalar> {
    let is_float_exchange = scalar == Scalar::Float && row.action == Action::Atomic(builtins::Atomic::Exchange);
    ((scalar.is_integer() && scalar.rank() >= 32) || is_float_exchange).then_some(scalar)
}
