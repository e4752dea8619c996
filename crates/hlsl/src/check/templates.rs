//! Template declarations, and the arguments that their parameters are bound to.

use smallvec::SmallVec;

use super::lookup::Wanted;
use super::overloads::Candidate;
use super::scope::Qualified;
use super::*;
use crate::syntax::{
    BaseType, Declaration, TemplateArgument, TemplateParameter, TemplateParameterKind, TemplateParameters, Variables,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TemplateId(pub u32);

pub struct Template<'a> {
    pub name: Name,
    /// With the defaults of all its declarations.
    pub parameters: TemplateParameters<'a>,
    /// The definition, or until that is seen, a declaration.
    pub written: &'a syntax::Template<'a>,
    pub scope: ScopeId,
    pub specializations: Vec<Partial<'a>>,
    /// Members that are defined outside the class.
    pub outside_members: Vec<Partial<'a>>,
}

/// A declaration for those of a template's arguments that match a pattern.
#[derive(Clone, Copy)]
pub struct Partial<'a> {
    pub written: &'a syntax::Template<'a>,
    pub pattern: &'a [TemplateArgument<'a>],
    pub scope: ScopeId,
}

pub type Values = SmallVec<[TemplateValue; 4]>;
/// A value for each parameter, where one is known.
pub type Bindings = SmallVec<[Option<TemplateValue>; 4]>;

impl<'a> Checker<'a, '_> {
    pub(super) fn template(&self, id: TemplateId) -> &Template<'a> {
        &self.templates[id.0 as usize]
    }

    pub(super) fn declare_template(&mut self, written: &'a syntax::Template<'a>) {
        let mut declaration = written.declaration;
        while let Declaration::Template(member) = declaration {
            declaration = member.declaration;
        }
        let (name, qualifier, pattern) = match declaration {
            Declaration::Function(syntax::Function { declarator, .. })
            | Declaration::Variables(Variables { declarators: [declarator], .. }) => {
                (declarator.name, declarator.qualifier, declarator.specialization)
            }
            Declaration::Variables(Variables {
                specifiers: syntax::Specifiers { base: BaseType::Struct(of), .. },
                declarators: [],
            }) => (of.path.last().name, of.path.qualifier(), of.path.last().arguments),
            _ => {
                return self.report(written.span, "this cannot be a template");
            }
        };
        self.require_2021(written.span, "templates");
        if let Some(owner) =
            qualifier.filter(|owner| owner.last().arguments.is_some() && !written.parameters.is_empty())
        {
            return self.declare_outside_member(written, owner);
        }
        let Some(scope) = qualifier.map_or(Some(self.here.scope), |qualifier| self.resolve_scope(qualifier)) else {
            return;
        };
        match (declaration, pattern) {
            (Declaration::Function(function), _) if written.parameters.is_empty() => {
                self.specialize_function(function, scope)
            }
            (Declaration::Function(function), _) => {
                if function.body.is_some() {
                    self.template_bodies.entry((scope, name.symbol)).or_default().push(written);
                }
                if qualifier.is_none() {
                    let (id, overloads) = (self.add_template(name, written), self.own_overloads(scope, name));
                    self.overloads[overloads].candidates.push(Candidate::Template(id));
                }
            }
            (_, Some(pattern)) => self.specialize(name, scope, Partial { written, pattern, scope }),
            (Declaration::Variables(Variables { declarators: [declarator], .. }), None) if qualifier.is_some() => {
                self.define_member_variable(scope, declarator);
            }
            _ => self.in_scope(scope, |checker| checker.declare_primary(name, written)),
        }
    }

    fn add_template(&mut self, name: Name, written: &'a syntax::Template<'a>) -> TemplateId {
        let (specializations, outside_members) = Default::default();
        self.templates.push(Template {
            name,
            parameters: written.parameters,
            written,
            scope: self.here.scope,
            specializations,
            outside_members,
        });
        TemplateId(self.templates.len() as u32 - 1)
    }

    fn declare_primary(&mut self, name: Name, written: &'a syntax::Template<'a>) {
        let is_forward = |written: &syntax::Template| struct_in(written).is_some_and(|of| of.members.is_none());
        let id = match self.scopes.own(self.here.scope, name.symbol) {
            Some(Entity::Template(id)) if is_forward(written) || is_forward(self.template(id).written) => id,
            _ => {
                let id = self.add_template(name, written);
                return self.declare(name, Entity::Template(id));
            }
        };
        let earlier = self.template(id).parameters;
        if earlier.len() != written.parameters.len() {
            return self
                .report(name.span, format!("{} was declared with other template parameters", self.quote(name.symbol)));
        }
        let template = &mut self.templates[id.0 as usize];
        if written.parameters.iter().any(|parameter| parameter.default.is_some()) {
            template.parameters = written.parameters;
        }
        if !is_forward(written) {
            template.written = written;
        }
    }

    fn specialize(&mut self, name: Name, scope: ScopeId, partial: Partial<'a>) {
        let found = self.in_scope(scope, |checker| checker.find(name.symbol, Wanted::Type));
        match found.and_then(|entity| self.template_named_by(entity)) {
            Some(id) if struct_in(self.template(id).written).is_some() != struct_in(partial.written).is_some() => {
                self.report(name.span, format!("{} is another kind of template", self.quote(name.symbol)))
            }
            Some(id) => self.templates[id.0 as usize].specializations.push(partial),
            None => self.report(name.span, format!("{} is not a template", self.quote(name.symbol))),
        }
    }

    fn declare_outside_member(&mut self, written: &'a syntax::Template<'a>, owner: syntax::Path<'a>) {
        let partial = Partial { written, pattern: owner.last().arguments.unwrap_or_default(), scope: self.here.scope };
        match self.resolve_name(owner, Wanted::Type) {
            Some(Entity::Template(id)) => self.templates[id.0 as usize].outside_members.push(partial),
            Some(_) => self.report(owner.last().name.span, "expected a class template"),
            None => {}
        }
    }

    /// Inside a class template, its name stands for the instance; but it can still take arguments.
    pub(super) fn template_named_by(&self, entity: Entity) -> Option<TemplateId> {
        match entity {
            Entity::Template(id) => Some(id),
            Entity::Type(ty, _) => self.struct_sources[self.program.types.structure(ty)?.0 as usize].template,
            _ => None,
        }
    }

    /// Gives each parameter a value: the written one, the deduced one, or its default.
    /// Returns them with a scope, inside `outer`, in which the parameters have those values.
    pub(super) fn bind(
        &mut self,
        parameters: TemplateParameters<'a>,
        outer: ScopeId,
        written: &[TemplateArgument<'a>],
        deduced: &[Option<TemplateValue>],
        span: Span,
    ) -> Option<(Values, ScopeId)> {
        if written.len() > parameters.len() {
            return self.refuse(
                span,
                format!("there are {} template arguments for {} parameters", written.len(), parameters.len()),
            );
        }
        let scope = self.scopes.as_of(outer, parameters.position);
        let mut values = Values::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match (written.get(index), deduced.get(index).copied().flatten(), parameter.default) {
                (Some(&argument), ..) => self.template_value(parameter, scope, argument)?,
                (_, Some(value), _) => self.fit_value(parameter, scope, value)?,
                (_, _, Some(default)) => {
                    self.in_scope(scope, |checker| checker.template_value(parameter, scope, default))?
                }
                _ => {
                    return self.refuse(
                        span,
                        format!("the template parameter {} needs an argument", self.quote(parameter.name.symbol)),
                    );
                }
            };
            let entity = match value {
                TemplateValue::Type(ty, modifiers) => {
                    Entity::of_alias(Qualified { ty, modifiers }, Attributes::default(), self.arena)
                }
                TemplateValue::Constant(ty, bits) => Entity::Constant(ty, bits),
                TemplateValue::Template(id) => Entity::Template(TemplateId(id)),
            };
            self.scopes.bind(scope, parameter.name.symbol, entity);
            values.push(value);
        }
        Some((values, scope))
    }

    /// A scope in which the parameters have values that are already known.
    pub(super) fn bind_values(
        &mut self,
        parameters: TemplateParameters<'a>,
        outer: ScopeId,
        values: &[TemplateValue],
    ) -> Option<ScopeId> {
        let known: Bindings = values.iter().copied().map(Some).collect();
        self.bind(parameters, outer, &[], &known, Span::NONE).map(|(_, scope)| scope)
    }

    /// `scope` binds the earlier parameters, on which this one's type may depend.
    fn template_value(
        &mut self,
        parameter: &TemplateParameter<'a>,
        scope: ScopeId,
        argument: TemplateArgument<'a>,
    ) -> Option<TemplateValue> {
        match (parameter.kind, argument) {
            (TemplateParameterKind::Type, _) => {
                let Qualified { ty, modifiers } = self.type_argument(argument)?;
                Some(TemplateValue::Type(ty, modifiers & (Modifiers::CONST | Modifiers::REFERENCE)))
            }
            (TemplateParameterKind::Value(specifiers), _) => {
                let ty = self.in_scope(scope, |checker| checker.specified(&specifiers)).ty;
                Some(TemplateValue::Constant(ty, self.value_argument(argument, ty)?))
            }
            (
                TemplateParameterKind::Template,
                TemplateArgument::Value(&syntax::Expr { kind: syntax::ExprKind::Path(path), span }),
            ) => {
                let entity = self.resolve_name(path, Wanted::Type)?;
                let id = self.template_named_by(entity).or_else(|| self.refuse(span, "expected a template"))?;
                Some(TemplateValue::Template(id.0))
            }
            (TemplateParameterKind::Template, _) => self.refuse(parameter.name.span, "this parameter takes a template"),
        }
    }

    fn fit_value(
        &mut self,
        parameter: &TemplateParameter<'a>,
        scope: ScopeId,
        value: TemplateValue,
    ) -> Option<TemplateValue> {
        match (parameter.kind, value) {
            (TemplateParameterKind::Value(specifiers), TemplateValue::Constant(from, bits)) => {
                let ty = self.in_scope(scope, |checker| checker.specified(&specifiers)).ty;
                let [from, to] = [from, ty].map(|ty| self.program.types.arithmetic(ty).map(|(scalar, _)| scalar));
                Some(TemplateValue::Constant(ty, constant::convert(from?, to?, bits)))
            }
            (TemplateParameterKind::Type, TemplateValue::Type(..))
            | (TemplateParameterKind::Template, TemplateValue::Template(_)) => Some(value),
            _ => None,
        }
    }

    pub(super) fn value_argument(&mut self, argument: TemplateArgument<'a>, ty: Type) -> Option<u64> {
        let value = match argument {
            TemplateArgument::Value(value) => self.expression(value),
            TemplateArgument::Type(name) => return self.refuse(name.specifiers.span, "expected a value, not a type"),
        };
        self.integer_of(value, "a template argument")?;
        let value = self.cast(value, ty);
        self.integer_of(value, "a template argument")?;
        Some(self.program.evaluate(value)?[0])
    }
}

pub fn struct_in<'a>(template: &syntax::Template<'a>) -> Option<&'a syntax::Struct<'a>> {
    match template.declaration {
        Declaration::Variables(&Variables {
            specifiers: syntax::Specifiers { base: BaseType::Struct(of), .. },
            declarators: [],
        }) => Some(of),
        _ => None,
    }
}
