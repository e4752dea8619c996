//! From the syntax of a type to the type.

use super::lookup::Wanted;
use super::scope::{Additions, Qualified};
use super::*;
use crate::syntax::{BaseType, Dimensions, Path, Specifiers, TemplateArgument, TypeName};

/// The modifiers that a typedef passes on.
pub const TYPE_MODIFIERS: Modifiers = Modifiers::CONST
    .union(Modifiers::REFERENCE)
    .union(Modifiers::ROW_MAJOR)
    .union(Modifiers::COLUMN_MAJOR)
    .union(Modifiers::COHERENT)
    .union(Modifiers::PRECISE);

impl<'a> Checker<'a, '_> {
    /// The base type with all the modifiers, those of its typedef too. `auto` is left to variables.
    pub(super) fn specified(&mut self, specifiers: &Specifiers<'a>) -> Qualified {
        let base = match specifiers.base {
            BaseType::Named(path) if path.last().arguments.is_none() => self.named_type(path),
            BaseType::Named(path) => self
                .within(Context { packs_by_row: specifiers.modifiers.row_major(), ..self.here }, |checker| {
                    checker.named_type(path)
                }),
            BaseType::Struct(definition) => self.struct_type(definition).map(Qualified::from),
            BaseType::Enum(definition) => self.enum_type(definition).map(Qualified::from),
            BaseType::Auto => self.refuse(specifiers.span, "`auto` is only for variables that have an initializer"),
        };
        let Qualified { mut ty, modifiers: mut inherited } = base.unwrap_or(Type::ERROR.into());
        let orders = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR;
        if specifiers.modifiers.intersects(orders) {
            inherited -= orders;
            let element = self.program.types.innermost(ty);
            if element != Type::ERROR && !matches!(element.numeric(), Some((_, Shape::Matrix(..)))) {
                self.error(specifiers.span, format!("only a matrix has a row or column order, not {}", self.show(ty)));
            }
        }
        if specifiers.modifiers.intersects(Modifiers::SNORM | Modifiers::UNORM)
            && ty.component().is_some_and(|scalar| !scalar.is_float())
        {
            self.report(specifiers.span, format!("only floats can be `snorm` or `unorm`, not {}", self.show(ty)));
        }
        if specifiers.modifiers.contains(Modifiers::UNSIGNED) {
            match ty.component().filter(|scalar| scalar.is_integer()) {
                Some(scalar) => ty = ty.with(scalar.unsigned()),
                None => self.report(specifiers.span, format!("{} cannot be unsigned", self.show(ty))),
            }
        }
        Qualified { ty, modifiers: inherited | specifiers.modifiers }
    }

    pub(super) fn named_type(&mut self, path: Path<'a>) -> Option<Qualified> {
        let entity = self.resolve(path, Wanted::Type)?;
        self.type_named_by(entity, path.last().name)
    }

    pub(super) fn type_named_by(&mut self, entity: Entity<'a>, name: Name) -> Option<Qualified> {
        match entity {
            Entity::Type(ty, None) => Some(ty.into()),
            Entity::Type(ty, Some(&Additions { modifiers, attributes })) => {
                if !attributes.0.is_empty() {
                    self.program.used_aliases.push((ty, attributes));
                }
                Some(Qualified { ty, modifiers })
            }
            Entity::Template(_) => {
                self.refuse(name.span, format!("{} needs template arguments", self.quote(name.symbol)))
            }
            _ => self.refuse(name.span, format!("{} is not a type", self.quote(name.symbol))),
        }
    }

    pub(super) fn type_name(&mut self, name: &TypeName<'a>) -> Qualified {
        let base = self.specified(&name.specifiers);
        Qualified { ty: self.with_dimensions(base, name.dimensions, name.specifiers.span), ..base }
    }

    pub(super) fn type_argument(&mut self, argument: TemplateArgument<'a>) -> Option<Qualified> {
        let named = match argument {
            TemplateArgument::Type(name) => Some(self.type_name(name)),
            TemplateArgument::Value(expr) => self.type_in_expression(expr),
        };
        named.filter(|named| named.ty != Type::ERROR)
    }

    /// The parser takes `T` and `a::T[2]` for expressions.
    fn type_in_expression(&mut self, expr: &syntax::Expr<'a>) -> Option<Qualified> {
        let (mut element, mut lengths) = (expr, Vec::new());
        while let syntax::ExprKind::Index(inner, length) = element.kind {
            lengths.insert(0, Some(length));
            element = inner;
        }
        let syntax::ExprKind::Path(path) = element.kind else { return self.refuse(expr.span, "expected a type") };
        let base = self.named_type(path)?;
        Some(Qualified { ty: self.with_dimensions(base, self.list(&lengths), expr.span), ..base })
    }

    pub(super) fn with_dimensions(&mut self, element: Qualified, dimensions: Dimensions<'a>, span: Span) -> Type {
        if !dimensions.is_empty() && element.modifiers.contains(Modifiers::REFERENCE) {
            return self.error(span, "there are no arrays of references, and this `decltype` gives one").ty;
        }
        dimensions.iter().rev().fold(element.ty, |element, length| {
            match length.map(|length| self.array_length(length)) {
                Some(None) => Type::ERROR,
                length => self.array_of(element, length.flatten(), span),
            }
        })
    }

    fn array_length(&mut self, length: &syntax::Expr<'a>) -> Option<u32> {
        let value = self.constant_integer(length, "an array's length")?;
        let fitting = u32::try_from(value).ok().filter(|&length| length > 0);
        fitting.or_else(|| self.refuse(length.span, format!("an array cannot have {value} elements")))
    }

    pub(super) fn array_of(&mut self, element: Type, length: Option<u32>, span: Span) -> Type {
        match self.kind(element) {
            TypeKind::Error => return element,
            TypeKind::Void | TypeKind::String => {
                return self.error(span, format!("there are no arrays of {}", self.show(element))).ty;
            }
            TypeKind::Array(_, None) => {
                return self.error(span, "only the first length of an array may be left out").ty;
            }
            _ => self.complete(element, span),
        }
        let array = self.intern(TypeKind::Array(element, length));
        if self.fits_limits(self.program.contents(array), span) { array } else { Type::ERROR }
    }

    pub(super) fn fits_limits(&mut self, contents: Contents, span: Span) -> bool {
        if contents.leaves > limits::TYPE_ELEMENTS {
            self.error(span, format!("this type has more than {} elements", limits::TYPE_ELEMENTS));
        } else if contents.depth as usize > limits::TYPE_NESTING {
            self.error(span, format!("types are nested more than {} deep", limits::TYPE_NESTING));
        } else {
            return true;
        }
        false
    }

    /// The type itself if there can be values of it, and otherwise the error type.
    pub(super) fn require_complete(&mut self, ty: Type, span: Span) -> Type {
        self.complete(ty, span);
        match self.kind(self.program.types.innermost(ty)) {
            TypeKind::Void => self.error(span, "nothing can have the type `void`").ty,
            TypeKind::Struct(id) if !self.program[id].is_complete => {
                self.error(span, format!("{} is not defined yet", self.show(ty))).ty
            }
            _ => ty,
        }
    }

    pub(super) fn constant_integer(&mut self, expr: &syntax::Expr<'a>, what: &str) -> Option<i128> {
        let value = self.expression(expr);
        self.integer_of(value, what)
    }

    pub(super) fn integer_of(&mut self, value: Checked<'a>, what: &str) -> Option<i128> {
        match self.program.integer(value) {
            None if value.ty != Type::ERROR => self.refuse(value.span, format!("{what} must be a constant integer")),
            integer => integer,
        }
    }

    /// `decltype`.
    pub(super) fn declared_type_of(&mut self, operand: &syntax::Expr<'a>) -> Qualified {
        let value = self.unevaluated(operand);
        let modifiers = match value.kind {
            ExprKind::Variable(id) if matches!(operand.kind, syntax::ExprKind::Path(_)) => {
                self.program[id].declared.modifiers & Modifiers::CONST
            }
            ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Swizzle(..) if value.is_place() => {
                Modifiers::REFERENCE
            }
            _ => Modifiers::empty(),
        };
        Qualified { ty: value.ty.concrete(), modifiers }
    }

    /// Checks an expression for its type alone, so the functions that it calls need no bodies.
    pub(super) fn unevaluated(&mut self, operand: &syntax::Expr<'a>) -> Checked<'a> {
        self.within(Context { is_evaluated: false, ..self.here }, |checker| checker.expression(operand))
    }
}
