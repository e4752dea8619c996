//! Declarations.

use super::name_classes::Class;
use super::*;
use crate::symbol::word;
use crate::warnings;

impl<'a> Parser<'a, '_> {
    pub(super) fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let attributes = self.attributes(&[])?;
        self.declaration_after(attributes)
    }

    pub(super) fn declaration_after(&mut self, attributes: &'a [Attribute<'a>]) -> Parsed<Declaration<'a>> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(Declaration::Empty);
        }
        match self.token.word() {
            word::TEMPLATE => self.template(attributes),
            word::NAMESPACE => self.namespace(),
            word::USING => self.using(attributes),
            word::CBUFFER | word::TBUFFER => self.buffer(attributes),
            word::C_STATIC_ASSERT | word::STATIC_ASSERT => self.static_assert(),
            word::INLINE if self.peek(1).word() == word::NAMESPACE => {
                Err(self.fail(self.token.span, || "HLSL has no inline namespaces".into()))
            }
            word::TECHNIQUE | word::TECHNIQUE_10 | word::TECHNIQUE_11 => {
                self.ignore_effect("a technique");
                self.advance();
                self.optional_name();
                self.skip_effect_annotations()?;
                self.skip_group(TokenKind::OpenBrace, TokenKind::CloseBrace).map(|()| Declaration::Empty)
            }
            _ => self.variables_or_function(attributes),
        }
    }

    fn braced_declarations(&mut self) -> Parsed<&'a [Declaration<'a>]> {
        self.expect(TokenKind::OpenBrace)?;
        let items = self.items_until(TokenKind::CloseBrace, Self::declaration, |pragma, _| Declaration::Pragma(pragma));
        self.expect(TokenKind::CloseBrace).map(|()| items)
    }

    /// The body of a struct or namespace.
    pub(super) fn members(&mut self, owner: Symbol) -> Parsed<&'a [Declaration<'a>]> {
        self.scoped(|parser| {
            parser.classes.owner = owner;
            parser.braced_declarations()
        })
    }

    fn namespace(&mut self) -> Parsed<Declaration<'a>> {
        self.advance();
        let name = self.optional_name();
        if self.eat(TokenKind::Equal) {
            let target = self.path(false)?;
            return self.expect(TokenKind::Semicolon).map(|()| Declaration::NamespaceAlias(name, target));
        }
        if self.is(TokenKind::ColonColon) {
            let inner = self.nested(Self::namespace)?;
            return Ok(Declaration::Namespace(name, self.list(&[inner])));
        }
        Ok(Declaration::Namespace(name, self.members(name.symbol)?))
    }

    fn using(&mut self, attributes: &'a [Attribute<'a>]) -> Parsed<Declaration<'a>> {
        self.advance();
        let declaration = if self.eat_word(word::NAMESPACE) {
            Declaration::UsingNamespace(self.path(false)?)
        } else if matches!(self.peek(1).kind, TokenKind::Equal | TokenKind::OpenBracket) {
            let name = self.name()?;
            let attributes = self.attributes(attributes)?;
            self.expect(TokenKind::Equal)?;
            let TypeName { mut specifiers, dimensions } = *self.type_name()?;
            specifiers.modifiers |= Modifiers::TYPEDEF;
            self.classes.declare(name.symbol, Class::TYPE);
            let declarators = self.list(&[Declarator { attributes, dimensions, ..bare(name) }]);
            Declaration::Variables(self.keep(Variables { specifiers, declarators }))
        } else {
            Declaration::Using(self.path(true)?)
        };
        self.expect(TokenKind::Semicolon).map(|()| declaration)
    }

    fn static_assert(&mut self) -> Parsed<Declaration<'a>> {
        let span = self.advance().span;
        let declaration = match *self.arguments()? {
            [condition] => Declaration::StaticAssert(condition, None),
            [condition, message] => Declaration::StaticAssert(condition, Some(message)),
            _ => return Err(self.fail(span, || "a static assertion takes a condition and a message".into())),
        };
        self.expect(TokenKind::Semicolon).map(|()| declaration)
    }

    fn buffer(&mut self, attributes: &'a [Attribute<'a>]) -> Parsed<Declaration<'a>> {
        let is_texture_buffer = self.advance().symbol == word::TBUFFER;
        let declarator = Declarator { name: self.name()?, annotations: self.annotations()?, ..bare(Name::default()) };
        self.skip_effect_annotations()?;
        let members = self.nested(Self::braced_declarations)?;
        Ok(Declaration::Buffer(self.keep(Buffer { is_texture_buffer, attributes, declarator, members })))
    }

    fn template(&mut self, attributes: &'a [Attribute<'a>]) -> Parsed<Declaration<'a>> {
        let span = self.advance().span;
        // An explicit instantiation asks for nothing that a use would not.
        if !self.is(TokenKind::Less) {
            return self.nested(Self::declaration).map(|_| Declaration::Empty);
        }
        let template = self.scoped(|parser| {
            let parameters = TemplateParameters { position: parser.at as u32, list: parser.template_parameters()? };
            let attributes = parser.attributes(attributes)?;

            Ok(Template { span, parameters, declaration: parser.declaration_after(attributes)? })
        })?;
        match template.declaration {
            Declaration::Function(function) => self.classes.declare(function.declarator.name.symbol, Class::TEMPLATE),
            Declaration::Variables(Variables { specifiers, declarators }) => match (specifiers.base, declarators) {
                (_, [first, ..]) if !specifiers.modifiers.contains(Modifiers::TYPEDEF) => {
                    self.classes.declare(first.name.symbol, Class::TEMPLATE);
                }
                (_, [first, ..]) => self.classes.declare(first.name.symbol, Class::TEMPLATE | Class::TYPE),
                (BaseType::Struct(of), _) => {
                    self.classes.declare(of.path.last().name.symbol, Class::TEMPLATE | Class::TYPE)
                }
                _ => {}
            },
            _ => {}
        }
        Ok(Declaration::Template(self.keep(template)))
    }

    fn template_parameters(&mut self) -> Parsed<&'a [TemplateParameter<'a>]> {
        self.expect(TokenKind::Less)?;
        self.separated(TokenKind::Greater, |parser| {
            let names_dependent_type = matches!(parser.peek(2).kind, TokenKind::ColonColon | TokenKind::Less);
            let (kind, class) = if parser.eat_word(word::TEMPLATE) {
                parser.scoped(Self::template_parameters)?;
                parser.advance();
                (TemplateParameterKind::Template, Class::TYPE | Class::TEMPLATE)
            } else if parser.eat_word(word::CLASS) || (!names_dependent_type && parser.eat_word(word::TYPENAME)) {
                (TemplateParameterKind::Type, Class::TYPE)
            } else {
                (TemplateParameterKind::Value(parser.specifiers(&[])?), Class::VARIABLE)
            };
            if parser.is(TokenKind::Ellipsis) {
                return Err(parser.fail(parser.token.span, || "variadic templates are not supported".into()));
            }
            let name = parser.optional_name();
            parser.classes.declare(name.symbol, class);
            let default = if parser.eat(TokenKind::Equal) { Some(parser.type_or_value()?) } else { None };
            Ok(TemplateParameter { name, kind, default })
        })
    }

    fn variables_or_function(&mut self, attributes: &'a [Attribute<'a>]) -> Parsed<Declaration<'a>> {
        let position = self.at as u32;
        let specifiers = self.specifiers(attributes)?;
        let mut declarators = SmallVec::<[Declarator; 1]>::new();
        let mut has_more = !self.is(TokenKind::Semicolon);
        while has_more {
            let declarator = self.declared_name()?;
            if self.is(TokenKind::OpenParen) && declarators.is_empty() {
                let function = self.scoped(|parser| parser.function(specifiers, declarator, position))?;
                return Ok(Declaration::Function(function));
            }
            let class = if specifiers.modifiers.contains(Modifiers::TYPEDEF) { Class::TYPE } else { Class::VARIABLE };
            declarators.push(self.declarator_rest(declarator, class)?);
            has_more = self.eat(TokenKind::Comma);
        }
        self.expect(TokenKind::Semicolon)?;
        Ok(Declaration::Variables(self.keep(Variables { specifiers, declarators: self.list(&declarators) })))
    }

    fn declared_name(&mut self) -> Parsed<Declarator<'a>> {
        let is_plain = match self.peek(1).kind {
            TokenKind::ColonColon => false,
            // Otherwise `<` opens an effect's annotations.
            TokenKind::Less => !self.classes.anywhere(self.token.word(), self.names).contains(Class::TEMPLATE),
            _ => true,
        };
        match self.token.kind {
            TokenKind::Colon => Ok(bare(self.optional_name())),
            TokenKind::Star | TokenKind::Amp | TokenKind::AmpAmp => Err(self.no_pointers()),
            _ if is_plain && self.token.word() != word::OPERATOR => Ok(bare(self.name()?)),
            _ => {
                let path = self.path(true)?;
                Ok(Declarator {
                    qualifier: path.qualifier(),
                    specialization: path.last().arguments,
                    ..bare(path.last().name)
                })
            }
        }
    }

    pub(super) fn no_pointers(&mut self) -> Failed {
        self.fail(self.token.span, || "HLSL has no pointers or references".into())
    }

    pub(super) fn declarator_rest(&mut self, mut declarator: Declarator<'a>, class: Class) -> Parsed<Declarator<'a>> {
        declarator.attributes = self.trailing_attributes(&[])?;
        declarator.dimensions = self.dimensions()?;
        declarator.attributes = self.trailing_attributes(declarator.attributes)?;
        declarator.annotations = self.annotations()?;
        self.skip_effect_annotations()?;
        self.classes.declare(declarator.name.symbol, class);
        self.counts.variables += 1;
        if self.eat(TokenKind::Equal) && !self.eat_word(word::SAMPLER_STATE) {
            declarator.initializer = Some(self.initializer()?);
        } else if self.is(TokenKind::OpenBrace) {
            self.ignore_effect("a state block");
            self.skip_group(TokenKind::OpenBrace, TokenKind::CloseBrace)?;
        }
        Ok(declarator)
    }

    fn trailing_attributes(&mut self, earlier: &'a [Attribute<'a>]) -> Parsed<&'a [Attribute<'a>]> {
        let is_attribute = self.is(TokenKind::OpenBracket) && self.peek(1).kind == TokenKind::OpenBracket;
        if is_attribute { self.attributes(earlier) } else { Ok(earlier) }
    }

    fn function(
        &mut self,
        specifiers: Specifiers<'a>,
        mut declarator: Declarator<'a>,
        position: u32,
    ) -> Parsed<&'a Function<'a>> {
        self.advance();
        let parameters = self.separated(TokenKind::CloseParen, |parser| {
            let specifiers = parser.specifiers(&[])?;
            if matches!(parser.token.kind, TokenKind::Star | TokenKind::Amp | TokenKind::AmpAmp) {
                return Err(parser.no_pointers());
            }
            let name = parser.optional_name();
            Ok(Parameter { specifiers, declarator: parser.declarator_rest(bare(name), Class::VARIABLE)? })
        })?;
        let parameters = match parameters {
            [Parameter { specifiers: Specifiers { base: BaseType::Named(path), .. }, declarator }]
                if declarator.name.symbol == word::EMPTY && &self.names[path.last().name.symbol] == "void" =>
            {
                &[]
            }
            _ => parameters,
        };
        self.counts.functions += 1;
        let is_const = self.eat_word(word::CONST);
        declarator.dimensions = self.dimensions()?;
        declarator.attributes = self.trailing_attributes(&[])?;
        declarator.annotations = self.annotations()?;
        let body = match self.is(TokenKind::OpenBrace) {
            true => Some(self.body()?),
            false => self.expect(TokenKind::Semicolon).map(|()| None)?,
        };
        Ok(self.keep(Function { specifiers, declarator, parameters, is_const, body, position }))
    }

    fn annotations(&mut self) -> Parsed<&'a [Annotation<'a>]> {
        let mut annotations = SmallVec::<[Annotation; 2]>::new();
        while self.eat(TokenKind::Colon) {
            let next = self.peek(1).kind;
            annotations.push(match self.token.word() {
                word::REGISTER => Annotation::Register(self.register()?),
                word::PACK_OFFSET => self.pack_offset()?,
                word::READ | word::WRITE if next == TokenKind::OpenParen => {
                    self.advance();
                    self.skip_group(TokenKind::OpenParen, TokenKind::CloseParen)?;
                    Annotation::PayloadAccess
                }
                _ if self.is_name()
                    && next != TokenKind::ColonColon
                    && (next.precedence().is_none() || next == TokenKind::Less) =>
                {
                    Annotation::Semantic(self.name()?)
                }
                _ => Annotation::BitWidth(self.conditional()?),
            });
        }
        Ok(self.list(&annotations))
    }

    fn register(&mut self) -> Parsed<Register> {
        let mut register = Register { slot: None, space: None, profile: None, span: self.advance().span };
        self.expect(TokenKind::OpenParen)?;
        loop {
            let name = self.name()?;
            let text = &self.names[name.symbol];
            if let Some(space) = text.strip_prefix("space").and_then(|number| number.parse().ok()) {
                register.space = Some(space);
            } else if let Some(number) =
                text.get(1..).and_then(|number| if number.is_empty() { Some(0) } else { number.parse().ok() })
            {
                let letter = text.as_bytes()[0].to_ascii_lowercase();
                // DXC ignores an offset, as in `t3[2]`.
                if self.is(TokenKind::OpenBracket) {
                    self.skip_group(TokenKind::OpenBracket, TokenKind::CloseBracket)?;
                }
                register.slot = Some((letter, number));
            } else if self.is(TokenKind::Comma) && register.slot.is_none() {
                register.profile = Some(name.symbol);
            } else {
                return Err(
                    self.fail(name.span, || "expected a register such as `t0`, or a space such as `space1`".into())
                );
            }
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::CloseParen).map(|()| register);
            }
        }
    }

    fn pack_offset(&mut self) -> Parsed<Annotation<'a>> {
        let span = self.advance().span;
        self.expect(TokenKind::OpenParen)?;
        let row = self.name()?;
        let component = if self.eat(TokenKind::Dot) { self.name()?.symbol } else { word::EMPTY };
        self.expect(TokenKind::CloseParen)?;
        let row = self.names[row.symbol].strip_prefix(['c', 'C']).and_then(|number| number.parse::<u16>().ok());
        let component = ["xyzw", "rgba"].iter().find_map(|letters| letters.find(&self.names[component]));
        match row.zip(component) {
            Some((row, component)) => {
                Ok(Annotation::PackOffset { bytes: 16 * u32::from(row) + 4 * component as u32, span })
            }
            None => Err(self.fail(span, || "expected an offset such as `c2` or `c2.y`".into())),
        }
    }

    fn skip_effect_annotations(&mut self) -> Parsed<()> {
        if !self.is(TokenKind::Less) {
            return Ok(());
        }
        self.ignore_effect("an annotation");
        self.skip_group(TokenKind::Less, TokenKind::Greater)
    }

    fn ignore_effect(&mut self, what: &str) {
        let text = || format!("{what} belongs to the effects framework, and is ignored");
        self.diagnostics.warn(warnings::EFFECTS_SYNTAX, self.token.span, text);
    }
}

pub(super) fn bare<'a>(name: Name) -> Declarator<'a> {
    Declarator {
        name,
        qualifier: None,
        specialization: None,
        attributes: &[],
        dimensions: &[],
        annotations: &[],
        initializer: None,
    }
}
