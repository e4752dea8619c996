//! Declarations that hold or name others: namespaces, buffers, `using`, typedefs.

use super::lookup::Wanted;
use super::scope::{Qualified, ScopeKind};
use super::types::TYPE_MODIFIERS;
use super::*;
use crate::builtins::Subjects;
use crate::symbol::word;
use crate::syntax::{BaseType, Declaration, Declarator, Path, Specifiers, Variables};

impl<'a> Checker<'a, '_> {
    pub(super) fn declarations(&mut self, declarations: &[Declaration<'a>]) {
        declarations.iter().for_each(|&declaration| self.declaration(declaration));
    }

    pub(super) fn declaration(&mut self, declaration: Declaration<'a>) {
        match declaration {
            Declaration::Variables(variables) => self.variables(variables),
            Declaration::Function(function) => self.function(function),
            Declaration::Template(template) => {
                self.declare_template(template);
                self.scopes.clock = self.scopes.clock.max(template.parameters.position);
            }
            Declaration::Buffer(buffer) => self.buffer(buffer),
            Declaration::Namespace(name, members) => {
                let scope = self.namespace(name);
                self.in_scope(scope, |checker| checker.declarations(members));
            }
            Declaration::NamespaceAlias(name, target) => {
                if let Some(scope) = self.resolve_scope(target) {
                    self.scopes.bind(self.here.scope, name.symbol, Entity::Namespace(scope));
                }
            }
            Declaration::UsingNamespace(path) => {
                let opened =
                    self.resolve_scope(path).filter(|scope| !self.scopes[self.here.scope].borrowed.contains(scope));
                self.scopes[self.here.scope].borrowed.extend(opened);
            }
            Declaration::Using(path) => self.using(path),
            Declaration::StaticAssert(condition, message) => self.static_assertion(condition, message),
            Declaration::Pragma(pragma) => pragma.set_warnings(self.names, self.diagnostics),
            Declaration::Empty => {}
        }
    }

    fn namespace(&mut self, name: Name) -> ScopeId {
        let outer = self.here.scope;
        if let Some(Entity::Namespace(reopened)) = self.scopes.own(outer, name.symbol) {
            return reopened;
        }
        if name.symbol == word::EMPTY {
            return outer;
        }
        let scope = self.open_named(outer, ScopeKind::Namespace, name.symbol);
        self.declare(name, Entity::Namespace(scope));
        scope
    }

    fn using(&mut self, path: Path<'a>) {
        let name = path.last().name;
        match self.resolve_name(path, Wanted::Anything) {
            Some(Entity::Functions(borrowed)) => {
                let (borrowed, own) = (self.overloads[borrowed].clone(), self.own_overloads(self.here.scope, name));
                self.overloads[own].include(&borrowed);
            }
            Some(entity) => self.scopes.bind(self.here.scope, name.symbol, entity),
            None => {}
        }
    }

    fn static_assertion(&mut self, condition: &syntax::Expr<'a>, message: Option<&syntax::Expr<'a>>) {
        if self.constant_integer(condition, "the condition of a static assertion") == Some(0) {
            let message =
                message.map(|message| self.expression(message)).and_then(|message| self.program.text_of(message));
            let reason = message.map_or(String::new(), |text| format!(": {}", &self.names[text]));
            self.error(condition.span, format!("static assertion failed{reason}"));
        }
    }

    fn buffer(&mut self, buffer: &syntax::Buffer<'a>) {
        let name = buffer.declarator.name;
        if self.scopes[self.here.scope].kind != ScopeKind::Namespace {
            self.error(name.span, "a buffer must be declared at the top level or in a namespace");
            return;
        }
        let declared = self.annotated(Type::VOID.into(), buffer.attributes, &buffer.declarator, Subjects::BUFFER);
        let letter = if buffer.is_texture_buffer { 't' } else { 'b' };
        if let Some(Register { slot: Some((given, _)), profile, span, .. }) = declared.register()
            && (char::from(given) != letter || profile.is_some())
        {
            self.report(span, format!("this buffer takes one `{letter}` register for all profiles"));
        }
        let kind = if buffer.is_texture_buffer { BufferKind::Texture } else { BufferKind::Constants };
        let id = self.program.add_buffer(Buffer { declared, kind, members: Vec::new() });
        let earlier = self.program.globals.len();
        self.within(Context { buffer: Some(id), ..self.here }, |checker| checker.declarations(buffer.members));
        // Resources that are declared inside a buffer take their bindings before it does.
        let members = self.program[id].members.clone();
        // In DXC, the members of a buffer in a namespace are global names too.
        if self.here.scope != ScopeId::GLOBAL {
            let lender = self.scopes.add(ScopeId::GLOBAL, ScopeKind::Other, None);
            self.scopes[ScopeId::GLOBAL].borrowed.push(lender);
            members.iter().for_each(|&member| {
                self.scopes.bind(lender, self.program[member].declared.name.symbol, Entity::Variable(member))
            });
        }
        // In DXC a buffer takes a binding if it declares any number, even a `static` one that is not stored in it.
        let is_number = |&other: &VariableId| !self.program.contents(self.program[other].declared.ty).has_resources;
        if members.is_empty() && self.program.globals[earlier..].iter().any(is_number) {
            let stand_in = self.add_variable(declared, Storage::Member(id));
            self.program.globals.push(stand_in);
        }
        self.program.globals.extend(members);
    }

    pub(super) fn variables(&mut self, variables: &Variables<'a>) {
        let Variables { specifiers, declarators } = variables;
        let base = match specifiers.base {
            BaseType::Auto if !specifiers.modifiers.contains(Modifiers::TYPEDEF) => None,
            BaseType::Struct(forward @ syntax::Struct { members: None, .. }) if declarators.is_empty() => {
                self.own_struct(forward);
                return;
            }
            _ => Some(self.specified(specifiers)),
        };
        if let (Some(base), ScopeKind::Struct(owner), []) = (base, self.scopes[self.here.scope].kind, declarators) {
            self.anonymous_field(owner, base.ty, specifiers.span);
        }
        for declarator in *declarators {
            match (base, self.scopes[self.here.scope].kind) {
                (Some(base), _) if specifiers.modifiers.contains(Modifiers::TYPEDEF) => {
                    self.typedef(base, specifiers, declarator)
                }
                (Some(base), ScopeKind::Struct(owner)) if !specifiers.modifiers.contains(Modifiers::STATIC) => {
                    self.field(owner, base, specifiers, declarator);
                }
                _ => _ = self.variable(base, specifiers, declarator),
            }
        }
    }

    pub(super) fn alias(
        &mut self,
        base: Qualified,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Entity<'a> {
        let declared = self.declared(base, specifiers, declarator, Subjects::TYPE);
        // A typedef of a matrix keeps the order that `#pragma pack_matrix` gave it.
        let is_matrix = matches!(self.program.types.innermost(declared.ty).numeric(), Some((_, Shape::Matrix(..))));
        let order = declared.modifiers.row_major().filter(|_| is_matrix);
        let order = order
            .map_or(Modifiers::empty(), |by_row| if by_row { Modifiers::ROW_MAJOR } else { Modifiers::COLUMN_MAJOR });
        let named = Qualified { ty: declared.ty, modifiers: (declared.modifiers & TYPE_MODIFIERS) | order };
        Entity::of_alias(named, declared.attributes, self.arena)
    }

    fn typedef(&mut self, base: Qualified, specifiers: &Specifiers<'a>, declarator: &Declarator<'a>) {
        let alias = self.alias(base, specifiers, declarator);
        if let Some(id) =
            self.program.types.structure(base.ty).filter(|&id| self.program[id].name.symbol == word::EMPTY)
        {
            self.program[id].name = declarator.name;
        }
        match (self.scopes.own(self.here.scope, declarator.name.symbol), alias) {
            (Some(Entity::Type(old, _)), Entity::Type(new, _)) if old == new => {}
            _ => self.declare(declarator.name, alias),
        }
    }
}
