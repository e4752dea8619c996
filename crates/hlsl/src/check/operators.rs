//! Operators.

use super::*;
use crate::program::operator::{BinaryOperator, UnaryOperator};
use crate::token::TokenKind;
use crate::warnings;

fn binary_operator(token: TokenKind) -> BinaryOperator {
    use BinaryOperator::*;
    match token {
        TokenKind::Plus | TokenKind::PlusPlus => Add,
        TokenKind::Minus | TokenKind::MinusMinus => Subtract,
        TokenKind::Star => Multiply,
        TokenKind::Slash => Divide,
        TokenKind::Percent => Remainder,
        TokenKind::Amp | TokenKind::AmpAmp => And,
        TokenKind::Pipe | TokenKind::PipePipe => Or,
        TokenKind::Caret => Xor,
        TokenKind::ShiftLeft => ShiftLeft,
        TokenKind::ShiftRight => ShiftRight,
        TokenKind::EqualEqual => Equal,
        TokenKind::BangEqual => NotEqual,
        TokenKind::Less => Less,
        TokenKind::LessEqual => LessOrEqual,
        TokenKind::Greater => Greater,
        _ => GreaterOrEqual,
    }
}

fn spelling(token: TokenKind) -> &'static str {
    token.punctuation().unwrap_or_default()
}

impl<'a> Checker<'a, '_> {
    pub(super) fn unary(
        &mut self,
        token: TokenKind,
        operand: &syntax::Expr<'a>,
        is_postfix: bool,
        span: Span,
    ) -> Checked<'a> {
        let operand = self.expression(operand);
        if matches!(token, TokenKind::PlusPlus | TokenKind::MinusMinus) {
            let one = self.constant(Type::scalar(Scalar::LiteralInt), 1, span);
            return self.update(token, operand, one, is_postfix, span);
        }
        let operator = match token {
            TokenKind::Bang => UnaryOperator::Not,
            TokenKind::Tilde => UnaryOperator::Complement,
            _ => UnaryOperator::Negate,
        };
        let fitting = self
            .program
            .types
            .arithmetic(operand.ty)
            .filter(|(scalar, _)| operator != UnaryOperator::Complement || !scalar.is_float());
        let Some((scalar, shape)) = fitting else { return self.overloaded(spelling(token), &[operand], span) };
        let scalar = match scalar {
            _ if operator == UnaryOperator::Not => Scalar::Bool,
            Scalar::Bool => Scalar::Int,
            other => other,
        };
        let kept = Some(operand.ty).filter(|ty| ty.numeric().is_none() && operator == UnaryOperator::Complement);
        let operand = self.cast(operand, Type::new(scalar, shape));
        let result = if token == TokenKind::Plus {
            operand
        } else {
            self.folded(ExprKind::Unary(operator, operand), operand.ty, span)
        };
        self.cast(result, kept.unwrap_or(result.ty))
    }

    /// Literals are folded at once, while they still have their 64 bits.
    fn folded(&mut self, kind: ExprKind<'a>, ty: Type, span: Span) -> Checked<'a> {
        let mut expr = Expr { kind, ty, span };
        if !expr.any_operand(&mut |operand| !matches!(operand.kind, ExprKind::Constant(_)))
            && let Some(value) = self.program.evaluate(&expr)
        {
            expr.kind = ExprKind::Constant(value[0]);
        }
        self.arena.alloc(expr)
    }

    pub(super) fn binary(
        &mut self,
        token: TokenKind,
        left: &syntax::Expr<'a>,
        right: &syntax::Expr<'a>,
        span: Span,
    ) -> Checked<'a> {
        let (left, right) = (self.expression(left), self.expression(right));
        match token {
            TokenKind::Comma => self.node(ExprKind::Comma(left, right), right.ty, span),
            TokenKind::Equal => {
                self.require_writable(left);
                let value = self.convert_into(right, left.ty, self.program.modifiers_of(left));
                self.node(ExprKind::Assign(left, value), left.ty, span)
            }
            _ if token.without_assignment().is_some() => self.update(token, left, right, false, span),
            _ => self.arithmetic(token, left, right, span),
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        token: TokenKind,
        left: Checked<'a>,
        right: Checked<'a>,
        span: Span,
    ) -> Checked<'a> {
        let operator = binary_operator(token);
        let is_logical = matches!(token, TokenKind::AmpAmp | TokenKind::PipePipe);
        if is_logical && self.is_at_least(LanguageVersion::V2021) && self.program.types.structure(left.ty).is_none() {
            return self.short_circuit(operator, left, right, span);
        }
        let Some(ty) = self.operating_type(operator, is_logical, left.ty, right.ty, span) else {
            return self.overloaded(spelling(token), &[left, right], span);
        };
        // Unlike in C++, combining an enum's values gives that enum.
        let kept = Some(left.ty)
            .filter(|&ty| ty == right.ty && ty.numeric().is_none() && !operator.is_comparison() && !is_logical);
        let (left, right) = (self.operand(left, ty), self.operand(right, ty));
        let result = self.folded(
            ExprKind::Binary(operator, left, right),
            if operator.is_comparison() { ty.with(Scalar::Bool) } else { ty },
            span,
        );
        self.cast(result, kept.unwrap_or(result.ty))
    }

    /// An operand may lose components, with a warning, but its scalars convert silently.
    fn operand(&mut self, value: Checked<'a>, ty: Type) -> Checked<'a> {
        self.warn_of_truncation(value, ty);
        self.cast(value, ty)
    }

    fn operating_type(
        &mut self,
        operator: BinaryOperator,
        is_logical: bool,
        left: Type,
        right: Type,
        span: Span,
    ) -> Option<Type> {
        let is_scoped = |ty| matches!(self.kind(ty), TypeKind::Enum(id, _) if self.program[id].is_scoped);
        if left != right && (is_scoped(left) || is_scoped(right)) {
            return None;
        }
        let is_one_enum = left == right && left.numeric().is_none();
        let parts = |ty| if is_one_enum { self.program.types.held(ty) } else { self.program.types.arithmetic(ty) };
        let ((left, left_shape), (right, right_shape)) = (parts(left)?, parts(right)?);
        let scalar = match left {
            _ if is_logical => Scalar::Bool,
            _ if !operator.is_shift() => left.common(right),
            _ if right.is_float() => return None,
            Scalar::LiteralInt if !right.is_literal() => {
                let text = || "the type of a shifted literal depends on the shift; give it a suffix, as in `1u`".into();
                self.diagnostics.warn(warnings::AMBIGUOUS_LITERAL_SHIFT, span, text);
                if right == Scalar::Uint { right } else { Scalar::Int }
            }
            _ => left,
        };
        let scalar = if scalar == Scalar::Bool && !operator.accepts(Family::Bool) { Scalar::Int } else { scalar };
        let divides = matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder);
        if divides && matches!(scalar, Scalar::Min12Int | Scalar::Min16Int) {
            self.report(span, format!("`{}` cannot be divided; cast it to `int`", scalar.name()));
        } else if operator == BinaryOperator::Remainder && scalar == Scalar::Double {
            self.report(span, "`%` cannot be applied to `double`; cast it to `float`");
        }
        let shape = left_shape.common(right_shape)?;
        operator.accepts(scalar.family()).then(|| Type::new(scalar, shape))
    }

    fn short_circuit(
        &mut self,
        operator: BinaryOperator,
        left: Checked<'a>,
        right: Checked<'a>,
        span: Span,
    ) -> Checked<'a> {
        let (sign, function) = if operator == BinaryOperator::And { ("&&", "and") } else { ("||", "or") };
        if let Some(wide) =
            [left, right].iter().find(|operand| operand.ty.numeric().is_some_and(|(_, shape)| shape != Shape::Scalar))
        {
            return self
                .error(span, format!("`{sign}` needs scalars, not {}; use `{function}(a, b)`", self.show(wide.ty)));
        }
        let (left, right) = (self.convert(left, Type::BOOL), self.convert(right, Type::BOOL));
        let decided = self.constant(Type::BOOL, (operator == BinaryOperator::Or).into(), span);
        let (then, otherwise) = if operator == BinaryOperator::And { (right, decided) } else { (decided, right) };
        self.folded(ExprKind::Conditional(left, then, otherwise), Type::BOOL, span)
    }

    fn update(
        &mut self,
        token: TokenKind,
        target: Checked<'a>,
        operand: Checked<'a>,
        yields_old_value: bool,
        span: Span,
    ) -> Checked<'a> {
        let operator = binary_operator(token.without_assignment().unwrap_or(token));
        let is_step = token.without_assignment().is_none();
        let operating = self.operating_type(operator, false, target.ty, operand.ty, span).and_then(Type::component);
        let Some((scalar, (_, shape))) = operating.zip(self.program.types.arithmetic(target.ty)) else {
            return self.overloaded(spelling(token), &[target, operand][..2 - usize::from(is_step)], span);
        };
        if target.ty.component() == Some(Scalar::Bool) && !operator.accepts(Family::Bool) {
            return self.error(span, format!("`{}` cannot be applied to {}", spelling(token), self.show(target.ty)));
        }
        self.require_writable(target);
        let operand = self.operand(operand, Type::new(scalar, shape));
        self.node(ExprKind::Update { operator, target, operand, yields_old_value }, target.ty, span)
    }

    /// `?:` and `select`.
    pub(super) fn conditional(
        &mut self,
        condition: Checked<'a>,
        then: Checked<'a>,
        otherwise: Checked<'a>,
        is_lazy: bool,
        span: Span,
    ) -> Checked<'a> {
        if [condition, then, otherwise].iter().any(|operand| operand.ty == Type::ERROR) {
            return self.poison(span);
        }
        // From 202x a choice between scalars follows C++, so its condition is cut to one `bool`.
        let are_scalars = [then, otherwise].iter().all(|arm| matches!(arm.ty.numeric(), Some((_, Shape::Scalar))));
        let follows_cpp = is_lazy && are_scalars && self.is_at_least(LanguageVersion::V202x);
        let choice = condition.ty.numeric().filter(|_| !follows_cpp).map_or(Shape::Scalar, |(_, shape)| shape);
        if is_lazy && choice.count() > 1 {
            return self.error(
                span,
                format!("`?:` needs a scalar condition, not {}; use `select(c, a, b)`", self.show(condition.ty)),
            );
        }
        let is_select = !is_lazy && self.is_at_least(LanguageVersion::V2021);
        let is_refused = match self.kind(then.ty) {
            TypeKind::Struct(_) => !is_select,
            kind => matches!(kind, TypeKind::Array(..) | TypeKind::Void),
        };
        if is_refused {
            return self.error(span, format!("`?:` cannot choose a value of type {}; use `if`", self.show(then.ty)));
        }
        let ty = match (self.program.types.arithmetic(then.ty), self.program.types.arithmetic(otherwise.ty)) {
            _ if then.ty == otherwise.ty && choice.count() == 1 => Some(then.ty),
            (Some((first, first_shape)), Some((second, second_shape))) => {
                let shape = first_shape.common(second_shape);
                let shape = if choice.count() > 1 { shape.and_then(|shape| shape.common(choice)) } else { shape };
                shape.map(|shape| Type::new(first.common(second), shape))
            }
            _ => [(then.ty, otherwise.ty), (otherwise.ty, then.ty)]
                .into_iter()
                .find(|&(to, from)| self.converts(from, to, false))
                .map(|pair| pair.0),
        };
        let Some(ty) = ty else {
            return self
                .error(span, format!("cannot choose between {} and {}", self.show(then.ty), self.show(otherwise.ty)));
        };
        let condition = self.convert(condition, if choice.count() > 1 { ty.with(Scalar::Bool) } else { Type::BOOL });
        let (then, otherwise) = (self.operand(then, ty), self.operand(otherwise, ty));
        let kind = if is_lazy { ExprKind::Conditional } else { ExprKind::Select };
        self.folded(kind(condition, then, otherwise), ty, span)
    }

    /// The last resort of an operator whose operands are not numbers.
    pub(super) fn overloaded(&mut self, operator: &str, operands: &[Checked<'a>], span: Span) -> Checked<'a> {
        if operands.iter().any(|operand| operand.ty == Type::ERROR) {
            return self.poison(span);
        }
        let name = Name { symbol: self.names.intern(&format!("operator{operator}")), span };
        self.call_operator(name, operands).unwrap_or_else(|| {
            let types: Vec<_> = operands.iter().map(|operand| self.show(operand.ty)).collect();
            self.error(span, format!("`{operator}` cannot be applied to {}", types.join(" and ")))
        })
    }
}
