//! Calls, and the choice among overloads.

use smallvec::SmallVec;

use super::scope::{Candidate, Overloads, ScopeKind, Wanted};
use super::*;
use crate::syntax::{ExprKind as Written, Path, TemplateArgument};

pub type Arguments<'a> = SmallVec<[Checked<'a>; 8]>;

/// A call as written, with its arguments checked.
#[derive(Clone, Copy)]
pub struct Call<'a, 'x> {
    pub name: Name,
    pub template_arguments: Option<&'a [TemplateArgument<'a>]>,
    pub object: Option<Checked<'a>>,
    pub arguments: &'x [Checked<'a>],
}

/// Lower is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// It was declared after the template that makes the call, so C++ would not see it.
    is_late: bool,
    /// It is chosen only to say why the call is wrong.
    writes_to_value: bool,
    cost: u64,
    has_other_constness: bool,
    is_template: bool,
    generality: std::cmp::Reverse<u32>,
}

impl<'a> Checker<'a, '_> {
    pub(super) fn call(&mut self, callee: &syntax::Expr<'a>, written: &[&syntax::Expr<'a>], span: Span) -> Checked<'a> {
        let object = match callee.kind {
            Written::Path(_) => None,
            Written::Member(object, _) => Some(self.expression(object)),
            _ => Some(self.expression(callee)),
        };
        let mut arguments: Arguments = written.iter().map(|argument| self.expression(argument)).collect();
        if arguments.iter().chain(&object).any(|argument| argument.ty == Type::ERROR) {
            return self.poison(span);
        }
        let result = match (callee.kind, object) {
            (Written::Path(path), _) => self.call_by_name(path, &mut arguments),
            (Written::Member(_, path), Some(object)) => self.call_method(object, path, &arguments),
            (_, object) => object.map(|object| self.call_value(object, &arguments, span)),
        };
        result.unwrap_or_else(|| self.poison(span))
    }

    fn call_value(&mut self, callee: Checked<'a>, arguments: &[Checked<'a>], span: Span) -> Checked<'a> {
        self.overloaded("()", &[&[callee], arguments].concat(), span)
    }

    fn call_by_name(&mut self, path: Path<'a>, arguments: &mut Arguments<'a>) -> Option<Checked<'a>> {
        let syntax::Segment { name, arguments: template_arguments } = *path.last();
        let mut overloads = Overloads::default();
        if path.qualifier().is_none() {
            self.functions_of_arguments(name.symbol, arguments, &mut overloads);
        }
        if overloads.candidates.is_empty() || self.find(name.symbol, Wanted::Anything).is_some() {
            match self.resolve(path, Wanted::Anything)? {
                Entity::Functions(id) => overloads.include(self.scopes.overloads(id)),
                entity @ (Entity::Type(..) | Entity::Template(_)) => {
                    let ty = self.type_named_by(entity, name)?.ty;
                    return Some(self.constructor(ty, arguments, name.span));
                }
                entity => {
                    let callee = self.value_named_by(entity, name);
                    return Some(self.call_value(callee, arguments, name.span));
                }
            }
        }
        // In DXC, a namespace's functions do not hide the intrinsics of the same name.
        if overloads.intrinsics.is_empty()
            && path.qualifier().is_none()
            && let Some(Entity::Functions(global)) = self.find_in(ScopeId::GLOBAL, name.symbol, Wanted::Anything)
        {
            overloads.intrinsics = self.scopes.overloads(global).intrinsics;
        }
        self.call_overloads(&overloads, Call { name, template_arguments, object: self.this(name.span), arguments })
    }

    fn constructor(&mut self, ty: Type, arguments: &mut [Checked<'a>], span: Span) -> Checked<'a> {
        self.complete(ty, span);
        match *arguments {
            [] if matches!(self.kind(ty), TypeKind::RayQuery { .. }) => self.node(ExprKind::Construct(&[]), ty, span),
            [] if matches!(self.kind(ty), TypeKind::BufferPointer { .. }) => {
                self.error(span, "a `vk::BufferPointer` is made from an address or another pointer")
            }
            [] if ty.numeric().is_some() => {
                self.error(span, format!("{} needs a value to be made from", self.show(ty)))
            }
            [] => {
                let zero = self.constant(Type::INT, 0, span);
                self.cast(zero, ty)
            }
            [only] if self.converts(only.ty, ty, true) || ty.numeric().is_none() => self.cast(only, ty),
            _ if ty.numeric().is_some() || ty == Type::ERROR => self.construct(ty, arguments, span),
            _ => self
                .error(span, format!("{} has no constructor; initialize a variable with a braced list", self.show(ty))),
        }
    }

    fn call_method(&mut self, object: Checked<'a>, path: Path<'a>, arguments: &[Checked<'a>]) -> Option<Checked<'a>> {
        let syntax::Segment { name, arguments: template_arguments } = *path.last();
        let object = self.contents_of(object);
        let call = Call { name, template_arguments, object: Some(object), arguments };
        let Some(owner) = self.program.types.structure(object.ty) else {
            return self.call_built_in_method(object, call);
        };
        match self.find_member(owner, path)? {
            Entity::Functions(id) => {
                let overloads = self.scopes.overloads(id).clone();
                self.call_overloads(&overloads, call)
            }
            _ => {
                let callee = self.member(object, path);
                Some(self.call_value(callee, arguments, name.span))
            }
        }
    }

    /// `None` if nothing overloads the operator.
    pub(super) fn call_operator(&mut self, name: Name, operands: &[Checked<'a>]) -> Option<Checked<'a>> {
        let object = self.contents_of(operands[0]);
        let scope = self.program.types.structure(object.ty).map(|id| self.struct_sources[id.0 as usize].scope);
        let Entity::Functions(id) = self.find_in(scope?, name.symbol, Wanted::Anything)? else { return None };
        let call = Call { name, template_arguments: None, object: Some(object), arguments: &operands[1..] };
        let overloads = self.scopes.overloads(id).clone();
        Some(self.call_overloads(&overloads, call).unwrap_or_else(|| self.poison(name.span)))
    }

    fn call_overloads(&mut self, overloads: &Overloads, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let free_call = Call { object: None, ..call };
        let mut viable = SmallVec::<[(Rank, FunctionId); 4]>::new();
        for &candidate in &overloads.candidates {
            viable.extend(self.rank(candidate, call));
        }
        let Some(&(best, chosen)) = viable.iter().min_by_key(|entry| entry.0) else {
            return match overloads.intrinsics {
                [] => self.no_match(overloads, call),
                rows => self.call_intrinsic(rows, free_call),
            };
        };
        let is_cheaper = |cost| cost < best.cost || best.is_late;
        if (best.cost > 0 || best.is_late)
            && self.intrinsic_cost(overloads.intrinsics, free_call).is_some_and(is_cheaper)
        {
            return self.call_intrinsic(overloads.intrinsics, free_call);
        }
        // A template's declaration and its definition give two instances with one signature.
        let signature =
            |id: FunctionId| self.program[id].parameters.iter().map(|&parameter| self.program[parameter].declared.ty);
        let is_rival = |&&(rank, other): &&(Rank, FunctionId)| {
            rank == best && other != chosen && !(best.is_template && signature(other).eq(signature(chosen)))
        };
        if let Some(&(_, rival)) = viable.iter().find(is_rival) {
            let text =
                format!("the call of {} with {} is ambiguous", self.quote(call.name.symbol), self.show_arguments(call));
            self.report_candidates(call, text, &[chosen, rival].map(Candidate::Function));
            return None;
        }
        self.call_function(chosen, call)
    }

    fn rank(&mut self, candidate: Candidate, call: Call<'a, '_>) -> Option<(Rank, FunctionId)> {
        let (id, generality) = match candidate {
            Candidate::Function(id) => (call.template_arguments.is_none().then_some(id)?, 0),
            Candidate::Template(template) => {
                (self.deduce_function(template, call)?, self.specificity_of_function(template))
            }
        };
        let declaration = self.source(id).declaration;
        let parameters = self.program[id].parameters;
        if declaration.parameters.get(call.arguments.len()).is_some_and(|next| next.declarator.initializer.is_none())
            || call.arguments.len() > parameters.len()
        {
            return None;
        }
        let (mut cost, mut writes_to_value) = (0, false);
        for (argument, &parameter) in call.arguments.iter().zip(parameters) {
            let declared = self.program[parameter].declared;
            cost += if declared.is_input() { self.cost(argument.ty, declared.ty)? } else { 0 };
            if declared.is_output() {
                cost += self.cost_of_output(declared.ty, argument.ty)?;
                writes_to_value |= self.program.read_only_part(argument, self.options).is_some();
            }
        }
        let caller =
            self.here.function.filter(|_| self.here.is_instance).and_then(|caller| self.source(caller).definition);
        let is_free = self.scopes.owner_of(self.function_sources[id.0 as usize].scope) == ScopeKind::Namespace;
        let is_late = is_free
            && caller.is_some_and(|(caller, _)| caller.position < declaration.position)
            && call.arguments.iter().all(|argument| argument.ty.numeric().is_some());
        let has_other_constness = call.object.is_some_and(|object| self.is_const(object) != declaration.is_const);
        let is_template = matches!(candidate, Candidate::Template(_));
        Some((
            Rank {
                is_late,
                writes_to_value,
                cost,
                has_other_constness,
                is_template,
                generality: std::cmp::Reverse(generality),
            },
            id,
        ))
    }

    /// A derived struct can be the output for its base.
    fn cost_of_output(&mut self, parameter: Type, argument: Type) -> Option<u64> {
        let is_part = self.program.path_to_base(argument, parameter).is_some()
            || matches!(self.kind(parameter), TypeKind::Array(_, None));
        if is_part {
            self.cost(argument, parameter)
        } else if !self.converts(argument, parameter, false) {
            None
        } else {
            self.cost(parameter, argument)
        }
    }

    fn is_const(&self, object: Checked<'a>) -> bool {
        match (self.root_of(object).kind, self.here.function) {
            (ExprKind::This, Some(function)) => self.function_sources[function.0 as usize].declaration.is_const,
            (ExprKind::Variable(id), _) => self.program[id].declared.modifiers.contains(Modifiers::CONST),
            _ => false,
        }
    }

    fn call_function(&mut self, id: FunctionId, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let span = call.name.span;
        let Function { declared, parameters, object: owner, .. } = self.program[id];
        let mut passed = Arguments::new();
        if let Some(owner) = owner {
            let object = call.object.and_then(|object| self.as_base(object, owner));
            let object = object.or_else(|| {
                self.refuse(span, format!("the method {} needs an object", self.quote(call.name.symbol)))
            })?;
            if self.program[id].writes_object && self.program.read_only_part(object, self.options).is_none() {
                self.note_write(object);
            }
            passed.push(object);
        }
        for (index, &parameter) in parameters.iter().enumerate() {
            let Declared { ty, modifiers, .. } = self.program[parameter].declared;
            self.complete(ty, span);
            if let Some(argument) =
                call.arguments.get(index).filter(|_| modifiers.contains(Modifiers::NO_INTERPOLATION))
            {
                self.require_constant_input(argument);
            }
            passed.push(match call.arguments.get(index) {
                Some(argument) if self.program[parameter].declared.is_output() => {
                    self.output_argument(argument, id, index)
                }
                Some(argument) => self.convert_into(argument, ty, modifiers),
                None => self.default_argument(id, index),
            });
        }
        self.complete(declared.ty, span);
        if self.source(id).is_lazy && self.here.is_evaluated {
            self.wanted_instances.push((id, span, self.template_depth + 1));
        }
        let result = self.node(ExprKind::Call(id, self.list(&passed)), declared.ty, span);
        // `object.f()` evaluates the object even if `f` is static.
        Some(match call.object.filter(|object| owner.is_none() && object.may_write()) {
            Some(object) => self.node(ExprKind::Comma(object, result), declared.ty, span),
            None => result,
        })
    }

    fn output_argument(&mut self, argument: Checked<'a>, callee: FunctionId, index: usize) -> Checked<'a> {
        let parameter = self.program[self.program[callee].parameters[index]].declared;
        let argument = self.as_base(argument, parameter.ty).unwrap_or(argument);
        let is_shared = |root: VariableId| self.program[root].declared.modifiers.contains(Modifiers::GROUPSHARED);
        if parameter.modifiers.contains(Modifiers::GROUPSHARED)
            && !matches!(self.root_of(argument).kind, ExprKind::Variable(root) if is_shared(root) && argument.ty == parameter.ty)
        {
            self.report(argument.span, format!("this must be a `groupshared` {}", self.show(parameter.ty)));
        }
        let is_resource = self.program.types.resource(self.program.types.innermost(argument.ty)).is_some();
        let may_be_read_only =
            parameter.attributes.has(AttributeKind::Reference) || (is_resource && parameter.is_input());
        if !may_be_read_only {
            self.require_writable(argument);
        }
        self.note_write(argument);
        if let (ExprKind::Variable(root), Some(caller)) = (self.root_of(argument).kind, self.here.function)
            && self.program[root].storage == Storage::Parameter
        {
            self.program[caller].forwards.push((root, callee, index));
        }
        argument
    }

    pub(super) fn show_arguments(&self, call: Call) -> String {
        let types: Vec<_> =
            call.arguments.iter().map(|argument| self.program.describe(argument.ty, self.names)).collect();
        format!("`({})`", types.join(", "))
    }

    #[cold]
    fn no_match(&mut self, overloads: &Overloads, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let text = format!("no {} takes {}", self.quote(call.name.symbol), self.show_arguments(call));
        self.report_candidates(call, text, &overloads.candidates);
        None
    }

    fn report_candidates(&mut self, call: Call, text: String, candidates: &[Candidate]) {
        const MOST_SHOWN: usize = 8;
        let note = |candidate: &Candidate| match *candidate {
            Candidate::Function(id) => (
                self.program[id].declared.name.span,
                format!("candidate: `{}`", self.program.signature(id, self.names)),
            ),
            Candidate::Template(id) => (self.templates[id.0 as usize].name.span, "candidate: this template".to_owned()),
        };
        let notes = candidates.iter().take(MOST_SHOWN).map(note).collect();
        self.diagnostics.error(call.name.span, text).notes = notes;
    }
}
