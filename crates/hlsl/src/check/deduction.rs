//! Deduces template arguments by laying the syntax of a pattern over a type.
//!
//! Deduction is generous: a part of a pattern that says nothing about the parameters matches anything. Substituting
//! the result back, and comparing or converting, is what decides.

use super::calls::Call;
use super::functions::Signature;
use super::lookup::Wanted;
use super::templates::{Bindings, Partial, Values};
use super::*;
use crate::builtins;
use crate::syntax::{
    BaseType, Declaration, Dimensions, Path, Specifiers, TemplateArgument, TemplateParameter, Variables,
};

struct Deduction<'a> {
    parameters: &'a [TemplateParameter<'a>],
    values: Bindings,
    /// The parameters before this one were given, and are not deduced.
    first_open: usize,
    /// In a call, a derived struct matches its base, and `const` means nothing.
    is_call: bool,
}

impl<'a> Deduction<'a> {
    fn new(parameters: &'a [TemplateParameter<'a>], first_open: usize, is_call: bool) -> Self {
        Deduction { parameters, values: Bindings::from_elem(None, parameters.len()), first_open, is_call }
    }

    fn parameter(&self, name: Symbol) -> Option<usize> {
        position(self.parameters, name)
    }

    fn assign(&mut self, index: usize, value: TemplateValue) -> bool {
        match (*self.values[index].get_or_insert(value), value) {
            _ if index < self.first_open => true,
            (TemplateValue::Constant(_, old), TemplateValue::Constant(_, new)) => old == new,
            (old, new) => old == new,
        }
    }
}

fn position(parameters: &[TemplateParameter], name: Symbol) -> Option<usize> {
    parameters.iter().position(|parameter| parameter.name.symbol == name)
}

impl<'a> Checker<'a, '_> {
    pub(super) fn deduce_function(&mut self, id: TemplateId, call: Call<'a, '_>) -> Option<FunctionId> {
        let types: smallvec::SmallVec<[Type; 8]> = call.arguments.iter().map(|argument| argument.ty).collect();
        self.deduce_instance(id, call.template_arguments, &types, None, call.name.span)
    }

    pub(super) fn deduce_specialized(
        &mut self,
        id: TemplateId,
        written: &syntax::Function<'a>,
        signature: &Signature<'a>,
    ) -> Option<FunctionId> {
        let types: Vec<_> = signature.parameters.iter().map(|declared| declared.ty).collect();
        self.deduce_instance(
            id,
            written.declarator.specialization,
            &types,
            Some(signature.result.ty),
            written.declarator.name.span,
        )
    }

    fn deduce_instance(
        &mut self,
        id: TemplateId,
        given: Option<&'a [TemplateArgument<'a>]>,
        types: &[Type],
        result: Option<Type>,
        span: Span,
    ) -> Option<FunctionId> {
        let &Template { parameters, written, scope, .. } = self.template(id);
        let Declaration::Function(function) = written.declaration else { return None };
        let given = given.unwrap_or_default();
        let mut deduction = Deduction::new(parameters.list, given.len(), true);
        let view = self.scopes.as_of(scope, parameters.position);
        let (values, scope) = self.quietly(|checker| {
            let patterns = function
                .parameters
                .get(..types.len())?
                .iter()
                .map(|parameter| (&parameter.specifiers, parameter.declarator.dimensions));
            let pairs = patterns
                .zip(types.iter().copied())
                .chain(result.map(|ty| ((&function.specifiers, function.declarator.dimensions), ty)));
            // A literal settles a parameter only if nothing else does.
            for literals in [false, true] {
                for ((specifiers, dimensions), ty) in
                    pairs.clone().filter(|pair| (pair.1 != pair.1.concrete()) == literals)
                {
                    let value = TemplateValue::Type(ty.concrete(), Modifiers::empty());
                    let fits = checker
                        .in_scope(view, |checker| checker.match_type(&mut deduction, specifiers, dimensions, value));
                    (fits || literals).then_some(())?;
                }
            }
            checker.bind(parameters, scope, given, &deduction.values, span)
        })?;
        self.function_instance(id, &values, scope, span)
    }

    /// If the pattern matches the values, a scope that binds the pattern's own parameters.
    pub(super) fn match_partial(
        &mut self,
        id: TemplateId,
        partial: Partial<'a>,
        values: &[TemplateValue],
    ) -> Option<ScopeId> {
        let &Template { parameters, scope: home, .. } = self.template(id);
        let mut deduction = Deduction::new(partial.written.parameters.list, 0, false);
        let view = self.scopes.as_of(partial.scope, partial.written.parameters.position);
        self.quietly(|checker| {
            checker.within(Context::at(view), |checker| {
                checker.match_all(&mut deduction, partial.pattern, values).then_some(())?;
                let (_, scope) =
                    checker.bind(partial.written.parameters, partial.scope, &[], &deduction.values, Span::NONE)?;
                let (substituted, _) = checker
                    .in_scope(scope, |checker| checker.bind(parameters, home, partial.pattern, &[], Span::NONE))?;
                (substituted[..] == *values).then_some(scope)
            })
        })
    }

    fn match_all(
        &mut self,
        deduction: &mut Deduction<'a>,
        patterns: &[TemplateArgument<'a>],
        values: &[TemplateValue],
    ) -> bool {
        let is_call = std::mem::take(&mut deduction.is_call);
        let fits = patterns.iter().zip(values).all(|(&pattern, &value)| match pattern {
            TemplateArgument::Type(name) => self.match_type(deduction, &name.specifiers, name.dimensions, value),
            TemplateArgument::Value(expr) => self.match_expression(deduction, expr, value),
        });
        deduction.is_call = is_call;
        fits
    }

    fn match_expression(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: &syntax::Expr<'a>,
        value: TemplateValue,
    ) -> bool {
        match pattern.kind {
            syntax::ExprKind::Path(path) => self.match_path(deduction, path, value),
            _ => true,
        }
    }

    fn match_type(
        &mut self,
        deduction: &mut Deduction<'a>,
        specifiers: &Specifiers<'a>,
        dimensions: Dimensions<'a>,
        value: TemplateValue,
    ) -> bool {
        let TemplateValue::Type(mut ty, modifiers) = value else { return false };
        for pattern in dimensions {
            let TypeKind::Array(element, length) = self.kind(ty) else { return false };
            let length = length.map(|length| TemplateValue::Constant(Type::UINT, length.into()));
            if pattern.zip(length).is_some_and(|(pattern, length)| !self.match_expression(deduction, pattern, length)) {
                return false;
            }
            ty = element;
        }
        match specifiers.base {
            BaseType::Named(path) => {
                self.match_path(deduction, path, TemplateValue::Type(ty, modifiers - specifiers.modifiers))
            }
            _ => true,
        }
    }

    fn match_path(&mut self, deduction: &mut Deduction<'a>, path: Path<'a>, value: TemplateValue) -> bool {
        let last = path.last();
        let parameter = deduction.parameter(last.name.symbol).filter(|_| path.qualifier().is_none());
        let is_plain = |segment: syntax::Segment| {
            segment.arguments.is_none() && deduction.parameter(segment.name.symbol).is_none()
        };
        let is_deducible = path.qualifier().is_none_or(|qualifier| qualifier.segments().all(is_plain))
            && last.name.symbol != crate::symbol::word::DECLTYPE;
        let (Some(patterns), TemplateValue::Type(ty, _), true) = (last.arguments, value, is_deducible) else {
            return parameter.is_none_or(|index| deduction.assign(index, value));
        };
        let instance_of = |checker: &Self, ty| {
            Some((
                checker.template_named_by(Entity::of_type(ty))?,
                checker.program[checker.program.types.structure(ty)?].template_arguments,
            ))
        };
        if let Some(index) = parameter {
            let Some((template, values)) = instance_of(self, ty) else { return false };
            return deduction.assign(index, TemplateValue::Template(template.0))
                && self.match_all(deduction, patterns, values);
        }
        let Some(entity) = self.resolve_name(path, Wanted::Anything) else { return false };
        if let Entity::Object(&object) = entity {
            let is_spirv = matches!((object, self.kind(ty)), (builtins::Object::SpirvType { .. }, TypeKind::Spirv(_)));
            let is_instance = is_spirv || builtins::object_of(self.kind(ty)) == object;
            return !is_instance || self.match_all(deduction, patterns, &self.object_arguments(ty));
        }
        let Some(template) = self.template_named_by(entity) else { return true };
        if let Declaration::Variables(Variables { specifiers, declarators: [declarator] }) =
            self.template(template).written.declaration
        {
            let is_alias = specifiers.modifiers.contains(Modifiers::TYPEDEF);
            return !is_alias
                || self.match_alias(deduction, template, (specifiers, declarator.dimensions), patterns, value);
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if let Some((_, values)) = instance_of(self, ty).filter(|found| found.0 == template) {
                return self.match_all(deduction, patterns, values);
            }
            let fields = self
                .program
                .types
                .structure(ty)
                .filter(|_| deduction.is_call)
                .map_or(&[][..], |id| &self.program[id].fields);
            pending.extend(fields.iter().filter(|field| field.is_base).map(|field| field.declared.ty));
        }
        deduction.is_call
    }

    /// Deduces the alias's own parameters from what it stands for, and then the pattern's from those.
    fn match_alias(
        &mut self,
        deduction: &mut Deduction<'a>,
        alias: TemplateId,
        meaning: (&Specifiers<'a>, Dimensions<'a>),
        patterns: &[TemplateArgument<'a>],
        value: TemplateValue,
    ) -> bool {
        let &Template { written, scope, name, .. } = self.template(alias);
        let mut inner = Deduction::new(written.parameters.list, 0, deduction.is_call);
        let fits = self.nested(name.span, |checker| {
            checker.in_scope(scope, |checker| checker.match_type(&mut inner, meaning.0, meaning.1, value))
        });
        let (patterns, values): (Vec<_>, Values) =
            patterns.iter().zip(inner.values).filter_map(|(&pattern, value)| Some((pattern, value?))).unzip();
        fits == Some(true) && self.match_all(deduction, &patterns, &values)
    }

    pub(super) fn specificity_of_function(&self, id: TemplateId) -> u32 {
        let written = self.template(id).written;
        let Declaration::Function(function) = written.declaration else { return 0 };
        let mut measure = Specificity { parameters: written.parameters.list, seen: 0 };
        function
            .parameters
            .iter()
            .map(|parameter| measure.of_type(&parameter.specifiers, parameter.declarator.dimensions))
            .sum()
    }
}

/// How much a pattern demands. Of two patterns that both match, the more specialized one demands more: it has
/// something fixed, or a repeated parameter, wherever the other has, and somewhere else too.
pub fn specificity(parameters: &[TemplateParameter], pattern: &[TemplateArgument]) -> u32 {
    Specificity { parameters, seen: 0 }.of_all(pattern)
}

struct Specificity<'t, 'a> {
    parameters: &'t [TemplateParameter<'a>],
    seen: u64,
}

impl Specificity<'_, '_> {
    /// A type with no parameter in it demands more than any shape around parameters.
    const FIXED: u32 = 64;

    fn of_all(&mut self, patterns: &[TemplateArgument]) -> u32 {
        let each = |pattern: &TemplateArgument| match pattern {
            TemplateArgument::Type(name) => {
                self.of_type(&name.specifiers, name.dimensions)
                    + u32::from(name.specifiers.modifiers.contains(Modifiers::CONST))
            }
            TemplateArgument::Value(value) => self.of_value(value),
        };
        patterns.iter().map(each).sum()
    }

    fn of_value(&mut self, value: &syntax::Expr) -> u32 {
        if let syntax::ExprKind::Path(path) = value.kind { self.of_path(path) } else { Self::FIXED }
    }

    fn of_type(&mut self, specifiers: &Specifiers, dimensions: Dimensions) -> u32 {
        let lengths: u32 = dimensions.iter().map(|length| 1 + length.map_or(0, |length| self.of_value(length))).sum();
        lengths + if let BaseType::Named(path) = specifiers.base { self.of_path(path) } else { Self::FIXED }
    }

    fn of_path(&mut self, path: Path) -> u32 {
        let is_dependent =
            path.qualifier().is_some_and(|qualifier| qualifier.segments().any(|segment| segment.arguments.is_some()));
        match (
            path.segments().next().and_then(|first| position(self.parameters, first.name.symbol)),
            path.last().arguments,
        ) {
            _ if is_dependent => 1,
            (parameter, Some(arguments)) => {
                1 + u32::from(parameter.is_none()) + self.of_all(arguments).min(Self::FIXED - 3)
            }
            (Some(index), None) => {
                let bit = 1 << (index % 64);
                let is_repeated = self.seen & bit != 0;
                self.seen |= bit;
                is_repeated.into()
            }
            (None, None) => Self::FIXED,
        }
    }
}
