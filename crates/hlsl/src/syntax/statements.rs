//! Statements.

use super::declarations::bare;
use super::name_classes::Class;
use super::*;
use crate::symbol::word;

impl<'a> Parser<'a, '_> {
    pub(super) fn body(&mut self) -> Parsed<Body<'a>> {
        self.expect(TokenKind::OpenBrace)?;
        let pragma = |pragma, span| Stmt { kind: StmtKind::Declaration(Declaration::Pragma(pragma)), span };
        let statements = self.items_until(TokenKind::CloseBrace, Self::statement, pragma);
        let closing_brace = self.token.span;
        self.expect(TokenKind::CloseBrace).map(|()| Body { statements, closing_brace })
    }

    fn statement(&mut self) -> Parsed<Stmt<'a>> {
        let span = self.token.span;
        let attributes = self.attributes(&[])?;
        if self.starts_declaration() {
            return Ok(Stmt { kind: StmtKind::Declaration(self.declaration_after(attributes)?), span });
        }
        let statement = Stmt { span: self.token.span, kind: self.plain_statement()? };
        if attributes.is_empty() {
            return Ok(statement);
        }
        Ok(Stmt { kind: StmtKind::Attributed(attributes, self.keep(statement)), span })
    }

    fn starts_declaration(&mut self) -> bool {
        match self.token.word() {
            word::USING | word::C_STATIC_ASSERT | word::STATIC_ASSERT => return true,
            _ if self.is(TokenKind::Semicolon) || self.starts_specifiers() => return true,
            _ if !self.starts_path() => return false,
            _ => {}
        }
        let start = self.at;
        let may_be_longer = !self.is_name() || matches!(self.token.symbol, word::DECLTYPE | word::GNU_DECLTYPE);
        if !may_be_longer && !matches!(self.peek(1).kind, TokenKind::ColonColon | TokenKind::Less) {
            return self.peek(1).kind == TokenKind::Word;
        }
        let has_two_names = self.attempt(|parser| parser.path(false)).is_some() && self.is(TokenKind::Word);
        self.seek(start);
        has_two_names
    }

    fn plain_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let kind = match self.token.word() {
            _ if self.is(TokenKind::OpenBrace) => return Ok(StmtKind::Block(self.block(Self::body)?.statements)),
            word::IF => return self.scoped(Self::if_statement),
            word::FOR | word::WHILE | word::DO => return self.block(Self::loop_statement),
            word::SWITCH => return self.block(Self::switch_statement),
            word::CASE | word::DEFAULT => {
                let value = if self.advance().symbol == word::CASE { Some(self.conditional()?) } else { None };
                return self.expect(TokenKind::Colon).map(|()| StmtKind::Case(value));
            }
            _ if self.eat_word(word::BREAK) => StmtKind::Break,
            _ if self.eat_word(word::CONTINUE) => StmtKind::Continue,
            _ if self.eat_word(word::DISCARD) => StmtKind::Discard,
            _ if self.eat_word(word::RETURN) => StmtKind::Return(self.optional_expression(TokenKind::Semicolon)?),
            _ => StmtKind::Expression(self.expression()?),
        };
        self.expect(TokenKind::Semicolon).map(|()| kind)
    }

    /// A scope whose extent is kept for debuggers.
    fn block<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.token.span;
        self.scoped(parse).inspect(|_| self.blocks.push((start, self.tokens[self.at - 1].span)))
    }

    fn optional_expression(&mut self, closer: TokenKind) -> Parsed<Option<&'a Expr<'a>>> {
        if self.is(closer) { Ok(None) } else { self.expression().map(Some) }
    }

    fn condition(&mut self) -> Parsed<Condition<'a>> {
        if self.is(TokenKind::Semicolon) || !self.starts_declaration() {
            return Ok(Condition { declaration: None, value: self.expression()? });
        }
        let specifiers = self.specifiers(&[])?;
        let name = self.name()?;
        let declarator = self.declarator_rest(bare(name), Class::VARIABLE)?;
        let declaration = Some(self.keep(Variables { specifiers, declarators: self.list(&[declarator]) }));
        Ok(Condition { declaration, value: self.node(ExprKind::Path(Path::Simple(name)), name.span) })
    }

    fn enclosed_condition(&mut self) -> Parsed<Condition<'a>> {
        self.expect(TokenKind::OpenParen)?;
        let condition = self.condition()?;
        self.expect(TokenKind::CloseParen).map(|()| condition)
    }

    fn if_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let condition = self.enclosed_condition()?;
        let then = self.statement()?;
        let otherwise = if self.eat_word(word::ELSE) { Some(self.statement()?) } else { None };
        Ok(StmtKind::If(condition, self.keep(then), otherwise.map(|otherwise| self.keep(otherwise))))
    }

    fn loop_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let keyword = self.advance().symbol;
        let (mut start, mut condition, mut step) = (None, None, None);
        if keyword == word::WHILE {
            condition = Some(self.enclosed_condition()?);
        } else if keyword == word::FOR {
            self.expect(TokenKind::OpenParen)?;
            start = Some(self.statement()?);
            condition = if self.is(TokenKind::Semicolon) { None } else { Some(self.condition()?) };
            self.expect(TokenKind::Semicolon)?;
            step = self.optional_expression(TokenKind::CloseParen)?;
            self.expect(TokenKind::CloseParen)?;
        }
        let body = self.statement()?;
        if keyword == word::DO {
            if !self.eat_word(word::WHILE) {
                return Err(self.expected("`while`"));
            }
            condition = Some(Condition { declaration: None, value: self.parenthesized()? });
            self.expect(TokenKind::Semicolon)?;
        }
        Ok(StmtKind::Loop(self.keep(Loop { start, condition, step, body, tests_first: keyword != word::DO })))
    }

    fn switch_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let selector = self.enclosed_condition()?;
        let mut statements = Few::new();
        while statements.last().is_none_or(|last: &Stmt| matches!(last.kind, StmtKind::Case(_))) {
            statements.push(self.statement()?);
        }
        let mut body = Vec::new();
        match statements[..] {
            [Stmt { kind: StmtKind::Block(inner), .. }] => lift_labels(inner, &mut body),
            _ => lift_labels(&statements, &mut body),
        }
        Ok(StmtKind::Switch(selector, self.list(&body)))
    }
}

/// Opens the blocks that have labels in them, so that every label stands directly in its `switch`.
fn lift_labels<'a>(statements: &[Stmt<'a>], body: &mut Vec<Stmt<'a>>) {
    for statement in statements {
        let start = body.len();
        if let StmtKind::Block(inner) = statement.kind {
            lift_labels(inner, body);
        }
        if !body[start..].iter().any(|lifted| matches!(lifted.kind, StmtKind::Case(_))) {
            body.truncate(start);
            body.push(*statement);
        }
    }
}
