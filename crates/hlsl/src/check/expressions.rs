//! Expressions in general, literals and names.

use super::lookup::Wanted;
use super::*;
use crate::literal::{self, FloatSuffix, Number};
use crate::syntax::{ExprKind as Written, TemplateArgument};

impl<'a> Checker<'a, '_> {
    pub(super) fn expression(&mut self, written: &syntax::Expr<'a>) -> Checked<'a> {
        self.nested(written.span, |checker| checker.expression_kind(written))
            .filter(|checked| !self.is_refused(checked.ty, written.span))
            .unwrap_or_else(|| self.poison(written.span))
    }

    fn expression_kind(&mut self, written: &syntax::Expr<'a>) -> Checked<'a> {
        let span = written.span;
        match written.kind {
            Written::Number(text) => self.number(text, span),
            Written::Character(text) => {
                self.constant(self.literal_type(Scalar::LiteralInt), literal::character(&self.names[text]), span)
            }
            Written::String(text) => self.node(ExprKind::String(text), Type::STRING, span),
            Written::Bool(value) => self.constant(Type::BOOL, value.into(), span),
            Written::This => self
                .this(span)
                .unwrap_or_else(|| self.error(span, "`this` exists only in a method that is not `static`")),
            Written::Path(path)
                if let Some(name) = path.simple()
                    && let Some(entity @ Entity::Variable(_)) = self.find(name.symbol, Wanted::Anything) =>
            {
                self.value_named_by(entity, name)
            }
            Written::Path(path) => match self.resolve(path, Wanted::Anything) {
                Some(entity) => self.value_named_by(entity, path.last().name),
                None => self.poison(span),
            },
            Written::Prefix(operator, operand) => self.unary(operator, operand, false, span),
            Written::Postfix(operator, operand) => self.unary(operator, operand, true, span),
            Written::Binary(operator, left, right) => self.binary(operator, left, right, span),
            Written::Conditional(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|operand| self.expression(operand));
                self.conditional(condition, then, otherwise, self.is_at_least(LanguageVersion::V2021), span)
            }
            Written::Call(callee, arguments) => self.call(callee, arguments, span),
            Written::Index(whole, index) => self.index(whole, index, span),
            Written::Member(whole, member) => {
                let whole = self.expression(whole);
                self.member(whole, member)
            }
            Written::Cast(ty, operand) => {
                let (ty, operand) = (self.type_name(ty).ty, self.expression(operand));
                self.cast(operand, ty)
            }
            Written::SizeOf(operand) => self.size_of(operand, span),
            Written::List(_) => self.error(span, "a braced list can only initialize a variable"),
        }
    }

    pub(super) fn constant(&self, ty: Type, bits: u64, span: Span) -> Checked<'a> {
        self.node(ExprKind::Constant(bits), ty, span)
    }

    /// From HLSL 202x, literals have ordinary types.
    fn literal_type(&self, scalar: Scalar) -> Type {
        Type::scalar(if self.is_at_least(LanguageVersion::V202x) { scalar.concrete() } else { scalar })
    }

    fn number(&mut self, text: Symbol, span: Span) -> Checked<'a> {
        self.last_number = span;
        if let Some(&(ty, bits)) = self.numbers.get(&text) {
            return self.constant(ty, bits, span);
        }
        let (ty, bits) = match literal::number(&self.names[text]) {
            Err(bad) => return self.error(span, bad.describe(&self.names[text])),
            Ok(Number::Integer { value, unsigned, longs, decimal }) => {
                let scalar = self.integer_type(value, unsigned, longs, decimal);
                (Type::scalar(scalar), constant::convert(Scalar::LiteralInt, scalar, value))
            }
            Ok(Number::Float { value, suffix }) => {
                let ty = match suffix {
                    FloatSuffix::None => self.literal_type(Scalar::LiteralFloat),
                    FloatSuffix::Half | FloatSuffix::Native16 if self.options.native_16_bit_types => {
                        Type::scalar(Scalar::Float16)
                    }
                    FloatSuffix::Native16 => return self.error(span, "the suffix `f16` needs `-enable-16bit-types`"),
                    FloatSuffix::Half => Type::scalar(Scalar::Half),
                    FloatSuffix::Float => Type::FLOAT,
                    FloatSuffix::Double => Type::scalar(Scalar::Double),
                };
                (ty, ty.component().map_or(0, |scalar| constant::float(scalar, value)))
            }
        };
        self.numbers.insert(text, (ty, bits));
        self.constant(ty, bits, span)
    }

    fn integer_type(&self, value: u64, unsigned: bool, longs: u8, decimal: bool) -> Scalar {
        // Before HLSL 202x the suffix alone decides, and only `ll` makes 64 bits.
        if !self.is_at_least(LanguageVersion::V202x) {
            return match (longs, unsigned) {
                (0, false) => Scalar::LiteralInt,
                (2, false) => Scalar::Int64,
                (2, true) => Scalar::Uint64,
                (_, false) if decimal => Scalar::Int,
                _ => Scalar::Uint,
            };
        }
        let fits = |scalar: &Scalar| {
            let is_allowed = if scalar.is_signed() { !unsigned } else { unsigned || !decimal };
            is_allowed
                && (longs == 0 || scalar.width() == 64)
                && value <= constant::representation(*scalar).mask() >> u32::from(scalar.is_signed())
        };
        [Scalar::Int, Scalar::Uint, Scalar::Int64].into_iter().find(fits).unwrap_or(Scalar::Uint64)
    }

    pub(super) fn this(&self, span: Span) -> Option<Checked<'a>> {
        Some(self.node(ExprKind::This, self.program[self.here.function?].object?, span))
    }

    pub(super) fn value_named_by(&mut self, entity: Entity<'a>, name: Name) -> Checked<'a> {
        let span = name.span;
        match entity {
            Entity::Variable(id)
                if id < self.here.first_local && self.here.is_evaluated && self.is_foreign_local(id) =>
            {
                self.error(span, format!("{} belongs to another function", self.quote(name.symbol)))
            }
            Entity::Variable(id) => {
                if !self.waiting_initializers.is_empty() {
                    self.settle_variable(id, span);
                }
                self.node(ExprKind::Variable(id), self.program[id].declared.ty, span)
            }
            Entity::Constant(ty, bits) => self.constant(ty, bits, span),
            Entity::Field(owner, index) => match self.this(span) {
                Some(this) => self.field_of(this, owner, index, span),
                None if !self.here.is_evaluated => {
                    self.node(ExprKind::Error, self.program[owner].fields[index as usize].declared.ty, span)
                }
                None => self.error(span, format!("the field {} needs an object", self.quote(name.symbol))),
            },
            Entity::Heap { of_samplers } => {
                let ty = self.intern(TypeKind::Heap { of_samplers });
                self.node(ExprKind::Heap, ty, span)
            }
            Entity::Ambiguous => {
                self.error(span, format!("{} is in two namespaces that are in use; say which", self.quote(name.symbol)))
            }
            Entity::Functions(_) => {
                self.error(span, format!("{} is a function, so it must be called", self.quote(name.symbol)))
            }
            _ => self.error(span, format!("{} is not a value", self.quote(name.symbol))),
        }
    }

    fn is_foreign_local(&self, id: VariableId) -> bool {
        let Variable { storage, ref value, .. } = self.program[id];
        let is_own = || self.here.function.is_some_and(|function| self.program[function].parameters.contains(&id));
        (storage == Storage::Local && value.is_none()) || (storage == Storage::Parameter && !is_own())
    }

    fn size_of(&mut self, operand: TemplateArgument<'a>, span: Span) -> Checked<'a> {
        let ty = match (self.quietly(|checker| checker.type_argument(operand)), operand) {
            (Some(named), _) => named.ty,
            (None, TemplateArgument::Type(name)) => self.type_name(name).ty,
            (None, TemplateArgument::Value(value)) => self.unevaluated(value).ty,
        };
        let ty = self.require_complete(ty, span);
        match self.program.footprint(ty) {
            Some(_) if ty != ty.concrete() => self.error(span, "a literal with no suffix has no size"),
            Some((size, _)) => self.constant(Type::UINT, size & u64::from(u32::MAX), span),
            None if ty == Type::ERROR => self.poison(span),
            None => self.error(span, format!("{} has no size", self.show(ty))),
        }
    }
}
