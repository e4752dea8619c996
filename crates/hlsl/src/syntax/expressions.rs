//! Expressions.

use super::name_classes::Class;
use super::*;
use crate::literal;
use crate::symbol::word;
use crate::token::TokenFlags;

type ParsedExpr<'a> = Parsed<&'a Expr<'a>>;

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn node(&self, kind: ExprKind<'a>, span: Span) -> &'a Expr<'a> {
        self.keep(Expr { kind, span })
    }

    pub(super) fn expression(&mut self) -> ParsedExpr<'a> {
        let (mut left, depth) = (self.assignment()?, self.depth);
        while self.is(TokenKind::Comma) {
            let comma = self.advance();
            self.deepen()?;
            let right = self.assignment()?;
            left = self.node(ExprKind::Binary(comma.kind, left, right), comma.span);
        }
        self.depth = depth;
        Ok(left)
    }

    /// An expression inside brackets, where `>` compares again, and then the closing bracket.
    pub(super) fn closed(&mut self, closer: TokenKind) -> ParsedExpr<'a> {
        let outer = std::mem::replace(&mut self.in_template_arguments, false);
        let inner = self.nested(Self::expression)?;
        self.in_template_arguments = outer;
        self.expect(closer).map(|()| inner)
    }

    pub(super) fn parenthesized(&mut self) -> ParsedExpr<'a> {
        self.expect(TokenKind::OpenParen)?;
        self.closed(TokenKind::CloseParen)
    }

    pub(super) fn arguments(&mut self) -> Parsed<&'a [&'a Expr<'a>]> {
        self.expect(TokenKind::OpenParen)?;
        self.nested(|parser| parser.separated(TokenKind::CloseParen, Self::assignment))
    }

    pub(super) fn initializer(&mut self) -> ParsedExpr<'a> {
        let span = self.token.span;
        if !self.eat(TokenKind::OpenBrace) {
            return self.assignment();
        }
        let items = self.nested(|parser| parser.separated(TokenKind::CloseBrace, Self::initializer))?;
        Ok(self.node(ExprKind::List(items), span))
    }

    fn assignment(&mut self) -> ParsedExpr<'a> {
        let target = self.conditional()?;
        if !self.is(TokenKind::Equal) && self.token.kind.without_assignment().is_none() {
            return Ok(target);
        }
        let operator = self.advance();
        let value = self.nested(Self::assignment)?;
        Ok(self.node(ExprKind::Binary(operator.kind, target, value), operator.span))
    }

    pub(super) fn conditional(&mut self) -> ParsedExpr<'a> {
        let condition = self.binary(1)?;
        if !self.is(TokenKind::Question) {
            return Ok(condition);
        }
        let span = self.advance().span;
        let then = self.closed(TokenKind::Colon)?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(self.node(ExprKind::Conditional(condition, then, otherwise), span))
    }

    pub(super) fn is_right_shift(&self) -> bool {
        self.token.flags.contains(TokenFlags::HALF_SHIFT)
    }

    fn binary(&mut self, weakest: u8) -> ParsedExpr<'a> {
        let (mut left, depth) = (self.unary()?, self.depth);
        while !(self.in_template_arguments && self.is(TokenKind::Greater)) {
            let operator = if self.is_right_shift() { TokenKind::ShiftRight } else { self.token.kind };
            let Some(precedence) = operator.precedence().filter(|&precedence| precedence >= weakest) else { break };
            let span = self.token.span;
            self.seek(self.at + 1 + usize::from(operator == TokenKind::ShiftRight));
            self.deepen()?;
            let right = self.binary(precedence + 1)?;
            left = self.node(ExprKind::Binary(operator, left, right), span);
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> ParsedExpr<'a> {
        use TokenKind::*;
        let Token { kind, span, .. } = self.token;
        match kind {
            Plus | Minus | Bang | Tilde | PlusPlus | MinusMinus => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                return Ok(self.node(ExprKind::Prefix(kind, operand), span));
            }
            Star | Amp => return Err(self.no_pointers()),
            OpenParen => {
                if let Some(ty) = self.cast_type() {
                    let operand = self.nested(Self::unary)?;
                    return Ok(self.node(ExprKind::Cast(ty, operand), span));
                }
            }
            _ => {}
        }
        let operand = self.primary()?;
        self.postfix(operand)
    }

    /// Reads `(Type)` if it starts a cast.
    fn cast_type(&mut self) -> Option<&'a TypeName<'a>> {
        use TokenKind::*;
        let (first, second) = (self.peek(1), self.peek(2).kind);
        let is_worth_trying = match (first.kind, second) {
            (ColonColon, _) | (Word, Word | ColonColon | CloseParen) => true,
            (Word, Less | OpenBracket) => self.classes.unqualified(first.symbol, self.names).contains(Class::TYPE),
            _ => matches!(first.word(), word::DECLTYPE | word::GNU_DECLTYPE | word::TYPENAME),
        };
        if !is_worth_trying || (second == CloseParen && self.is_value_in_brackets()) {
            return None;
        }
        self.attempt(|parser| {
            parser.advance();
            let is_surely_type = parser.starts_specifiers() || parser.token.word() == word::TYPENAME;
            let ty = parser.type_name()?;
            parser.expect(CloseParen)?;
            let is_cast = match (parser.token.kind, ty.specifiers.base) {
                (Word | Number | String | Character | Bang | Tilde | ColonColon, _) => true,
                (OpenParen | Plus | Minus | PlusPlus | MinusMinus, BaseType::Named(path)) => {
                    is_surely_type || parser.names_type(path)
                }
                _ => is_surely_type,
            };
            if is_cast { Ok(ty) } else { Err(Failed) }
        })
    }

    /// The quick answer for `(x)`, which macros write all the time.
    fn is_value_in_brackets(&mut self) -> bool {
        self.classes.unqualified(self.peek(1).word(), self.names).contains(Class::VARIABLE)
            && !matches!(self.peek(3).kind, TokenKind::Word | TokenKind::Number)
    }

    fn names_type(&mut self, path: Path<'a>) -> bool {
        let name = path.last().name.symbol;
        match path.qualifier() {
            Some(owner) => self.classes.is_member_type(owner.last().name.symbol, name, self.names),
            None => name == word::DECLTYPE || self.classes.unqualified(name, self.names).contains(Class::TYPE),
        }
    }

    fn primary(&mut self) -> ParsedExpr<'a> {
        let span = self.token.span;
        let kind = match self.token.kind {
            TokenKind::Number => ExprKind::Number(self.advance().symbol),
            TokenKind::Character => ExprKind::Character(self.advance().symbol),
            TokenKind::OpenParen => return self.parenthesized(),
            TokenKind::String => {
                let mut text = String::new();
                while self.is(TokenKind::String) {
                    let symbol = self.advance().symbol;
                    text += &literal::unquote(&self.names[symbol]);
                }
                ExprKind::String(self.names.intern(&text))
            }
            _ if self.starts_path() => ExprKind::Path(self.path(false)?),
            _ => match self.token.word() {
                word::TRUE | word::FALSE => ExprKind::Bool(self.advance().symbol == word::TRUE),
                _ if self.eat_word(word::THIS) => ExprKind::This,
                _ if self.eat_word(word::SIZEOF) => ExprKind::SizeOf(self.size_operand()?),
                _ if self.eat_word(word::STATIC_CAST) => {
                    self.expect(TokenKind::Less)?;
                    let ty = self.nested(Self::type_name)?;
                    self.expect(TokenKind::Greater)?;
                    ExprKind::Cast(ty, self.parenthesized()?)
                }
                word::UNSIGNED => ExprKind::Cast(self.type_name()?, self.parenthesized()?),
                _ => return Err(self.expected("an expression")),
            },
        };
        Ok(self.node(kind, span))
    }

    fn size_operand(&mut self) -> Parsed<TemplateArgument<'a>> {
        if !self.eat(TokenKind::OpenParen) {
            return self.nested(Self::unary).map(TemplateArgument::Value);
        }
        match *self.nested(|parser| parser.separated(TokenKind::CloseParen, Self::type_or_value))? {
            [operand] => Ok(operand),
            _ => Err(self.fail(self.token.span, || "`sizeof` takes one type or value".into())),
        }
    }

    fn postfix(&mut self, mut operand: &'a Expr<'a>) -> ParsedExpr<'a> {
        let depth = self.depth;
        loop {
            let mut span = self.token.span;
            let kind = match self.token.kind {
                TokenKind::OpenParen => {
                    span = operand.span;
                    ExprKind::Call(operand, self.arguments()?)
                }
                TokenKind::OpenBracket => {
                    self.advance();
                    ExprKind::Index(operand, self.closed(TokenKind::CloseBracket)?)
                }
                TokenKind::Dot => {
                    self.advance();
                    span = self.token.span;
                    let mut segments = SmallVec::<[Segment; 1]>::new();
                    while segments.is_empty() || self.eat(TokenKind::ColonColon) {
                        segments.push(self.segment(false, true)?);
                    }
                    ExprKind::Member(operand, self.path_of(&segments))
                }
                TokenKind::PlusPlus | TokenKind::MinusMinus => ExprKind::Postfix(self.advance().kind, operand),
                TokenKind::Arrow => return Err(self.no_pointers()),
                _ => break,
            };
            self.deepen()?;
            operand = self.node(kind, span);
        }
        self.depth = depth;
        Ok(operand)
    }
}
