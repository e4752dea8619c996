//! Paths, specifiers, attributes, and the structs and enums that specifiers can define.

use super::name_classes::Class;
use super::*;
use crate::symbol::word;

impl<'a> Parser<'a, '_> {
    /// In a type, `<` can only open template arguments.
    #[inline(always)]
    pub(super) fn path(&mut self, is_type: bool) -> Parsed<Path<'a>> {
        if self.is_name()
            && !matches!(self.peek(1).kind, TokenKind::ColonColon | TokenKind::Less)
            && !matches!(self.token.symbol, word::DECLTYPE | word::GNU_DECLTYPE)
        {
            let Token { symbol, span, .. } = self.advance();
            return Ok(Path::Simple(Name { symbol, span }));
        }
        self.long_path(is_type)
    }

    fn long_path(&mut self, mut is_type: bool) -> Parsed<Path<'a>> {
        is_type |= self.eat_word(word::TYPENAME);
        let mut segments = SmallVec::<[Segment; 2]>::new();
        if self.is(TokenKind::ColonColon) {
            segments.push(Segment { name: Name { symbol: word::EMPTY, span: self.advance().span }, arguments: None });
        }
        loop {
            segments.push(self.segment(is_type, !segments.is_empty())?);
            if !self.eat(TokenKind::ColonColon) {
                return Ok(self.path_of(&segments));
            }
        }
    }

    pub(super) fn segment(&mut self, is_type: bool, is_member: bool) -> Parsed<Segment<'a>> {
        let is_template = self.eat_word(word::TEMPLATE) || is_type;
        let mut name = if self.token.word() == word::OPERATOR { self.operator_name()? } else { self.name()? };
        let arguments = match self.token.kind {
            TokenKind::OpenParen if matches!(name.symbol, word::DECLTYPE | word::GNU_DECLTYPE) => {
                name.symbol = word::DECLTYPE;
                let operand = self.parenthesized()?;
                Some(self.list(&[TemplateArgument::Value(operand)]))
            }
            TokenKind::Less if is_template => Some(self.template_arguments()?),
            TokenKind::Less => self.possible_template_arguments(name.symbol, is_member),
            _ => None,
        };
        Ok(Segment { name, arguments })
    }

    fn possible_template_arguments(&mut self, name: Symbol, is_member: bool) -> Option<&'a [TemplateArgument<'a>]> {
        let class = match is_member {
            true => self.classes.anywhere(name, self.names),
            false => self.classes.unqualified(name, self.names),
        };
        if !class.contains(Class::TEMPLATE) || self.less_than_signs.contains(&self.at) {
            return None;
        }
        let arguments = self.attempt(|parser| {
            let arguments = parser.template_arguments()?;
            // In `a < b, c > 1` the signs compare.
            if parser.is(TokenKind::Number) { Err(Failed) } else { Ok(arguments) }
        });
        if arguments.is_none() {
            self.less_than_signs.insert(self.at);
        }
        arguments
    }

    fn operator_name(&mut self) -> Parsed<Name> {
        let span = self.advance().span;
        let (operator, length) = match (self.token.kind, self.peek(1).kind) {
            (TokenKind::OpenParen, TokenKind::CloseParen) => ("()", 2),
            (TokenKind::OpenBracket, TokenKind::CloseBracket) => ("[]", 2),
            _ if self.is_right_shift() => (">>", 2),
            (kind, _) => match kind.punctuation() {
                Some(operator) => (operator, 1),
                None => return Err(self.fail(span, || "HLSL has no conversion operators".into())),
            },
        };
        self.seek(self.at + length);
        Ok(Name { symbol: self.names.intern(&format!("operator{operator}")), span })
    }

    pub(super) fn template_arguments(&mut self) -> Parsed<&'a [TemplateArgument<'a>]> {
        self.expect(TokenKind::Less)?;
        self.nested(|parser| parser.separated(TokenKind::Greater, Self::type_or_value))
    }

    pub(super) fn type_or_value(&mut self) -> Parsed<TemplateArgument<'a>> {
        let is_array_type = self.is_name()
            && self.peek(1).kind == TokenKind::OpenBracket
            && self.classes.unqualified(self.token.symbol, self.names).contains(Class::TYPE);
        if self.starts_specifiers() || is_array_type {
            return Ok(TemplateArgument::Type(self.type_name()?));
        }
        Ok(TemplateArgument::Value(self.conditional()?))
    }

    /// Whether a word here can only begin a type. A path may begin one too.
    pub(super) fn starts_specifiers(&self) -> bool {
        matches!(self.token.word(), word::STRUCT | word::CLASS | word::INTERFACE | word::ENUM | word::AUTO)
            || self.modifier().is_some()
    }

    fn modifier(&self) -> Option<Modifiers> {
        let modifier = Modifiers::of_word(self.token.word())?;
        // Words such as `sample` and `point` are names unless more of a type follows.
        (self.token.symbol.is_keyword() || self.peek(1).kind == TokenKind::Word).then_some(modifier)
    }

    pub(super) fn type_name(&mut self) -> Parsed<&'a TypeName<'a>> {
        let specifiers = self.specifiers(&[])?;
        let dimensions = self.dimensions()?;
        Ok(self.keep(TypeName { specifiers, dimensions }))
    }

    pub(super) fn dimensions(&mut self) -> Parsed<Dimensions<'a>> {
        let mut lengths = Few::new();
        while self.is(TokenKind::OpenBracket) && self.peek(1).kind != TokenKind::OpenBracket {
            self.advance();
            self.deepen()?;
            lengths.push(if self.eat(TokenKind::CloseBracket) {
                None
            } else {
                Some(self.closed(TokenKind::CloseBracket)?)
            });
        }
        self.depth -= lengths.len();
        Ok(self.list(&lengths))
    }

    pub(super) fn specifiers(&mut self, mut attributes: &'a [Attribute<'a>]) -> Parsed<Specifiers<'a>> {
        let mut modifiers = self.matrix_packing;
        let mut has_sign = false;
        loop {
            if let Some(modifier) = self.modifier() {
                if modifiers.intersects(modifier & (Modifiers::IN | Modifiers::OUT)) {
                    return Err(self.fail(self.token.span, || "the parameter already has this direction".into()));
                }
                has_sign |= matches!(self.advance().symbol, word::SIGNED | word::UNSIGNED);
                modifiers |= modifier;
            } else if self.is(TokenKind::OpenBracket) {
                attributes = self.attributes(attributes)?;
            } else {
                break;
            }
        }
        let span = self.token.span;
        let base = match self.token.word() {
            word::STRUCT | word::CLASS | word::INTERFACE => BaseType::Struct(self.struct_specifier()?),
            word::ENUM => BaseType::Enum(self.enum_specifier()?),
            word::AUTO => {
                self.advance();
                BaseType::Auto
            }
            name if has_sign && !self.classes.unqualified(name, self.names).contains(Class::TYPE) => {
                BaseType::Named(Path::Simple(Name { symbol: word::INT, span }))
            }
            _ if self.starts_path() => BaseType::Named(self.path(true)?),
            _ => return Err(self.expected("a type")),
        };
        while let Some(modifier) = self.modifier().filter(|_| self.token.symbol.is_keyword()) {
            modifiers |= modifier;
            self.advance();
        }
        Ok(Specifiers { attributes, modifiers, base, span })
    }

    pub(super) fn starts_path(&self) -> bool {
        self.is_name() || self.is(TokenKind::ColonColon) || matches!(self.token.word(), word::TYPENAME | word::OPERATOR)
    }

    pub(super) fn path_of(&self, segments: &[Segment<'a>]) -> Path<'a> {
        Path::new(segments).simple().map_or_else(|| Path::Long(self.list(segments)), Path::Simple)
    }

    /// Any `[name(…)]` and `[[namespace::name(…), …]]` that stand here, after `earlier`.
    pub(super) fn attributes(&mut self, earlier: &'a [Attribute<'a>]) -> Parsed<&'a [Attribute<'a>]> {
        if !self.is(TokenKind::OpenBracket) {
            return Ok(earlier);
        }
        let mut all = Few::from_slice(earlier);
        while self.eat(TokenKind::OpenBracket) {
            let is_doubled = self.eat(TokenKind::OpenBracket);
            all.extend_from_slice(self.separated(TokenKind::CloseBracket, Self::attribute)?);
            if is_doubled {
                self.expect(TokenKind::CloseBracket)?;
            }
        }
        Ok(self.list(&all))
    }

    fn attribute(&mut self) -> Parsed<Attribute<'a>> {
        if Modifiers::of_word(self.token.word()).is_some() {
            return Err(self.expected("an attribute"));
        }
        let (mut namespace, mut name) = (word::EMPTY, self.name()?);
        if self.eat(TokenKind::ColonColon) {
            (namespace, name) = (name.symbol, self.name()?);
        }
        let arguments = if self.is(TokenKind::OpenParen) { self.arguments()? } else { &[] };
        Ok(Attribute { namespace, name, arguments })
    }

    fn struct_specifier(&mut self) -> Parsed<&'a Struct<'a>> {
        let is_interface = self.advance().symbol == word::INTERFACE;
        let attributes = self.attributes(&[])?;
        let path = match self.starts_path() {
            true => self.path(true)?,
            false => Path::Simple(Name { symbol: word::EMPTY, span: self.token.span }),
        };
        let name = path.last().name.symbol;
        self.classes.declare(name, Class::TYPE);
        let mut bases = Few::new();
        while self.eat(if bases.is_empty() { TokenKind::Colon } else { TokenKind::Comma }) {
            _ = self.eat_word(word::PUBLIC);
            bases.push(self.path(true)?);
            if !self.is(TokenKind::Comma) {
                break;
            }
        }
        let members = if self.is(TokenKind::OpenBrace) { Some(self.members(name)?) } else { None };
        Ok(self.keep(Struct { is_interface, attributes, path, bases: self.list(&bases), members }))
    }

    fn enum_specifier(&mut self) -> Parsed<&'a Enum<'a>> {
        self.advance();
        let is_scoped = self.eat_word(word::CLASS) || self.eat_word(word::STRUCT);
        let name = self.optional_name();
        self.classes.declare(name.symbol, Class::TYPE);
        let underlying =
            if self.eat(TokenKind::Colon) { Some(self.nested(|parser| parser.specifiers(&[]))?) } else { None };
        let enumerator = |parser: &mut Self| {
            let name = parser.name()?;
            if !is_scoped {
                parser.classes.declare(name.symbol, Class::VARIABLE);
            }
            Ok((name, if parser.eat(TokenKind::Equal) { Some(parser.conditional()?) } else { None }))
        };
        let enumerators = self.eat(TokenKind::OpenBrace).then(|| self.separated(TokenKind::CloseBrace, enumerator));
        Ok(self.keep(Enum { name, is_scoped, underlying, enumerators: enumerators.transpose()? }))
    }
}
