//! Instantiation. As in C++, each part of an instance is checked only once something needs it.

use super::functions::FunctionSource;
use super::lookup::Wanted;
use super::overloads::Candidate;
use super::templates::{Partial, struct_in};
use super::*;
use crate::syntax::{Declaration, TemplateArgument, Variables};

impl<'a> Checker<'a, '_> {
    /// A class, alias or variable template with its arguments. A class is only named here; see [`Self::complete`].
    pub(super) fn instantiate(
        &mut self,
        id: TemplateId,
        arguments: &'a [TemplateArgument<'a>],
        span: Span,
    ) -> Option<Entity<'a>> {
        let &Template { name, parameters, written, scope: home, .. } = self.template(id);
        let (values, _) = self.nested(span, |checker| checker.bind(parameters, home, arguments, &[], span))??;
        let values = self.list(&values);
        if let Some(&known) = self.instances.get(&(id, values)) {
            return known;
        }
        self.count_instance(span)?;
        let entity = match written.declaration {
            Declaration::Variables(Variables { specifiers, declarators: [declarator] })
                if specifiers.modifiers.contains(Modifiers::TYPEDEF) =>
            {
                let scope = self.bind_values(written.parameters, home, values)?;
                // A fault in an alias belongs to its use, where it may just rule out an overload.
                let alias = self.deeper(scope, span, |checker| {
                    let base = checker.specified(specifiers);
                    checker.alias(base, specifiers, declarator)
                });
                alias.filter(|alias| !matches!(alias, Entity::Type(Type::ERROR, _)))?
            }
            Declaration::Variables(Variables { declarators: [_], .. }) => {
                Entity::Variable(self.variable_instance(id, values, span)?)
            }
            _ => {
                let (instance, ty) = self.add_struct(name, home);
                self.program[instance].template_arguments = values;
                self.struct_sources[instance.0 as usize].template = Some(id);
                Entity::of_type(ty)
            }
        };
        self.instances.insert((id, values), Some(entity));
        Some(entity)
    }

    fn count_instance(&mut self, span: Span) -> Option<()> {
        if self.instances.len() < limits::TEMPLATE_INSTANCES {
            return Some(());
        }
        self.abandon_templates(span, format!("there are more than {} template instances", limits::TEMPLATE_INSTANCES))
    }

    /// After a limit is passed, nothing more is instantiated: each attempt could take as long again.
    fn abandon_templates<T>(&mut self, span: Span, reason: String) -> Option<T> {
        if !std::mem::replace(&mut self.templates_are_abandoned, true) {
            let mark = self.diagnostics.mark();
            self.error(span, reason);
            self.instance_faults.extend(self.diagnostics.take_since(mark));
        }
        None
    }

    fn deeper<T>(&mut self, scope: ScopeId, span: Span, check: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.template_depth >= limits::TEMPLATE_DEPTH || self.templates_are_abandoned {
            return self.abandon_templates(
                span,
                format!("templates are instantiated more than {} deep", limits::TEMPLATE_DEPTH),
            );
        }
        self.template_depth += 1;
        let result = self.within(Context { is_instance: true, ..Context::at(scope) }, check);
        self.template_depth -= 1;
        Some(result)
    }

    /// Checks part of an instance, whose faults are real whatever was being attempted.
    pub(super) fn in_instance<T>(
        &mut self,
        scope: ScopeId,
        used_at: Span,
        describe: impl Fn(&Self) -> String,
        check: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        const MOST_NOTES: usize = 10;
        let (mark, earlier) = (self.diagnostics.mark(), self.instance_faults.len());
        let result = self.deeper(scope, used_at, check);
        self.instance_faults.extend(self.diagnostics.take_since(mark));
        if self.instance_faults.len() > earlier && used_at != Span::NONE {
            let note = format!("in {}, which is needed here", describe(self));
            for fault in self.instance_faults[earlier..].iter_mut().filter(|fault| fault.notes.len() < MOST_NOTES) {
                fault.note(used_at, note.clone());
            }
        }
        result
    }

    /// The declaration that the arguments select, and a scope that binds its parameters.
    fn select(
        &mut self,
        id: TemplateId,
        values: &[TemplateValue],
        span: Span,
    ) -> Option<(&'a syntax::Template<'a>, ScopeId)> {
        let mut best = None;
        for index in 0..self.template(id).specializations.len() {
            let partial = self.template(id).specializations[index];
            let Some(scope) = self.nested(span, |checker| checker.match_partial(id, partial, values))? else {
                continue;
            };
            let is_defined = struct_in(partial.written).is_none_or(|of| of.members.is_some());
            let rank = (
                partial.written.parameters.is_empty(),
                deduction::specificity(&partial.written.parameters, partial.pattern),
                is_defined,
            );
            if best.is_none_or(|(best, _)| rank > best) {
                best = Some((rank, (partial.written, scope)));
            }
        }
        let &Template { written, scope, .. } = self.template(id);
        best.map(|(_, chosen)| chosen).or_else(|| Some((written, self.bind_values(written.parameters, scope, values)?)))
    }

    /// Defines an instance of a class template, if `ty` is one that has only been named.
    #[inline]
    pub(super) fn complete(&mut self, ty: Type, span: Span) {
        if let Some(id) = self.program.types.structure(ty)
            && let StructSource { template: Some(template), is_started: false, .. } = self.struct_sources[id.0 as usize]
        {
            self.define_instance(id, ty, template, span);
        }
    }

    fn define_instance(&mut self, id: StructId, ty: Type, template: TemplateId, span: Span) {
        let Some((chosen, outer)) = self.select(template, self.program[id].template_arguments, span) else { return };
        let Some(written) = struct_in(chosen).filter(|written| written.members.is_some()) else { return };
        let source = self.struct_sources[id.0 as usize];
        // Choosing among the specializations may itself have needed the instance.
        if !source.is_started {
            self.scopes[source.scope].parent = Some(outer);
            self.scopes.bind(source.scope, self.program[id].name.symbol, Entity::of_type(ty));
            self.in_instance(outer, span, |checker| checker.show(ty), |checker| checker.define_struct(id, written));
        }
    }

    fn variable_instance(&mut self, id: TemplateId, values: &[TemplateValue], span: Span) -> Option<VariableId> {
        let (chosen, scope) = self.select(id, values, span)?;
        let Declaration::Variables(Variables { specifiers, declarators: [declarator] }) = chosen.declaration else {
            return None;
        };
        let specifiers = syntax::Specifiers { modifiers: specifiers.modifiers | Modifiers::STATIC, ..*specifiers };
        let inner = self.scopes.add(scope, scope::ScopeKind::Other, None);
        self.in_instance(
            inner,
            span,
            |checker| checker.quote(declarator.name.symbol),
            |checker| {
                let base = checker.specified(&specifiers);
                let hidden = syntax::Declarator {
                    name: Name { symbol: Symbol::default(), ..declarator.name },
                    qualifier: None,
                    ..*declarator
                };
                checker.variable(Some(base), &specifiers, &hidden)
            },
        )?
    }

    /// The declaration of a function template's instance, or `None` if the arguments make it invalid.
    pub(super) fn function_instance(
        &mut self,
        id: TemplateId,
        values: &[TemplateValue],
        scope: ScopeId,
        span: Span,
    ) -> Option<FunctionId> {
        let values = self.list(values);
        let Declaration::Function(written) = self.template(id).written.declaration else { return None };
        if !self.instances.contains_key(&(id, values)) {
            self.count_instance(span)?;
            let instance = self.quietly(|checker| {
                checker.deeper(scope, span, |checker| {
                    let signature = checker.signature(written);
                    let is_valid = signature
                        .parameters
                        .iter()
                        .chain([&signature.result])
                        .all(|declared| declared.ty != Type::ERROR);
                    is_valid.then(|| checker.add_function(written, scope, &signature))
                })?
            });
            let entity = instance.map(|instance| {
                let definition = written.body.map(|_| (written, scope));
                self.program[instance].template_arguments = values;
                *self.source(instance) =
                    FunctionSource { definition, template: Some((id, values)), ..*self.source(instance) };
                let candidates = [Candidate::Function(instance)].into_iter().collect();
                Entity::Functions(self.overloads.add(overloads::Overloads { candidates, intrinsics: &[] }))
            });
            self.instances.insert((id, values), entity);
        }
        let Entity::Functions(only) = self.instances[&(id, values)]? else { return None };
        match self.overloads[only].candidates[..] {
            [Candidate::Function(instance)] => Some(instance),
            _ => None,
        }
    }

    /// `template <> R f<A>(P) { … }` becomes the body of the instance that it matches.
    pub(super) fn specialize_function(&mut self, written: &'a syntax::Function<'a>, scope: ScopeId) {
        let name = written.declarator.name;
        let candidates = match self.in_scope(scope, |checker| checker.find(name.symbol, Wanted::Anything)) {
            Some(Entity::Functions(id)) => self.overloads[id].candidates.clone(),
            _ => Default::default(),
        };
        let signature = self.in_scope(scope, |checker| checker.signature(written));
        let mut matches = Vec::new();
        for candidate in candidates {
            let (instance, rank) = match candidate {
                Candidate::Function(id) => (Some(id).filter(|&id| self.source(id).is_lazy), 0),
                Candidate::Template(id) => {
                    (self.deduce_specialized(id, written, &signature), self.specificity_of_function(id))
                }
            };
            matches.extend(
                instance
                    .filter(|&id| {
                        self.has_parameters(id, &signature) && self.program[id].declared.ty == signature.result.ty
                    })
                    .zip(Some(rank)),
            );
        }
        let Some(best) = matches.iter().map(|entry| entry.1).max() else {
            return self
                .report(name.span, format!("no template {} matches this specialization", self.quote(name.symbol)));
        };
        for (instance, _) in matches.into_iter().filter(|entry| entry.1 == best) {
            self.adopt_definition(instance, written, scope);
        }
    }

    /// Makes `written` the function's definition, if their parameters agree.
    fn adopt_definition(&mut self, id: FunctionId, written: &'a syntax::Function<'a>, scope: ScopeId) {
        let signature = self.quietly(|checker| Some(checker.in_scope(scope, |checker| checker.signature(written))));
        if let Some(signature) = signature.filter(|signature| self.has_parameters(id, signature))
            && self.redeclare(id, written, signature)
        {
            self.source(id).definition = Some((written, scope));
        }
    }

    /// The definitions outside a class template for one of an instance's members, each with the scope for it.
    fn outside_definitions(&mut self, member_scope: ScopeId) -> Vec<(Declaration<'a>, ScopeId)> {
        let scope::ScopeKind::Struct(owner) = self.scopes[member_scope].kind else { return Vec::new() };
        let Some(template) = self.struct_sources[owner.0 as usize].template else { return Vec::new() };
        let values = self.program[owner].template_arguments;
        let members = self.template(template).outside_members.clone();
        let matching = |partial: Partial<'a>| {
            Some((
                partial.written.declaration,
                self.match_partial(template, Partial { scope: member_scope, ..partial }, values)?,
            ))
        };
        members.into_iter().filter_map(matching).collect()
    }

    pub(super) fn await_outside_definition(&mut self, id: VariableId) {
        for (declaration, scope) in self.outside_definitions(self.here.scope) {
            if let Declaration::Variables(Variables { declarators: [declarator], .. }) = declaration
                && declarator.name.symbol == self.program[id].declared.name.symbol
            {
                self.waiting_initializers.extend(declarator.initializer.map(|initializer| (id, (scope, initializer))));
            }
        }
    }

    /// Looks for the body of an instance that was declared without one.
    fn find_definition(&mut self, id: FunctionId) {
        let (source, name) = (*self.source(id), self.program[id].declared.name.symbol);
        let home = source.template.map_or(source.scope, |(template, _)| self.template(template).scope);
        let bodies = self.template_bodies.get(&(home, name)).into_iter().flatten();
        let mut found: Vec<_> = bodies.map(|&written| (Declaration::Template(written), home)).collect();
        found.extend(self.outside_definitions(home));
        for (declaration, outer) in found {
            let (declaration, scope) = match (declaration, source.template) {
                (Declaration::Template(written), Some((_, values))) if written.parameters.len() == values.len() => (
                    written.declaration,
                    self.quietly(|checker| checker.bind_values(written.parameters, outer, values)),
                ),
                (other, template) => (other, template.is_none().then_some(outer)),
            };
            if let (Declaration::Function(written), Some(scope)) = (declaration, scope)
                && written.declarator.name.symbol == name
                && written.is_const == source.declaration.is_const
            {
                self.adopt_definition(id, written, scope);
            }
        }
    }

    /// Checks the bodies of the instances that are called, and of those that they call.
    pub(super) fn check_wanted_instances(&mut self) {
        let mut next = 0;
        while let Some(&(id, span, depth)) = self.wanted_instances.get(next) {
            next += 1;
            if self.source(id).definition.is_none() {
                self.find_definition(id);
            }
            if self.program[id].body.is_none() {
                self.template_depth = depth;
                let describe = |checker: &Self| format!("`{}`", checker.program.signature(id, checker.names));
                self.in_instance(ScopeId::GLOBAL, span, describe, |checker| checker.check_body(id));
            }
        }
    }
}
