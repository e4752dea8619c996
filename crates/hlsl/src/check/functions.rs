//! Function declarations and bodies.

use smallvec::SmallVec;

use super::overloads::Candidate;
use super::scope::ScopeKind;

use super::*;
use crate::builtins::Subjects;
use crate::syntax::BaseType;
use crate::warnings;

/// What the checker keeps about a function.
#[derive(Clone, Copy)]
pub struct FunctionSource<'a> {
    /// The first declaration, which has the default arguments.
    pub declaration: &'a syntax::Function<'a>,
    pub scope: ScopeId,
    /// The declaration that has the body, and the scope around that.
    pub definition: Option<(&'a syntax::Function<'a>, ScopeId)>,
    pub template: Option<(TemplateId, &'a [TemplateValue])>,
    /// It comes from a template, so its body is checked only if it is used.
    pub is_lazy: bool,
}

/// A function's result and parameters, not yet part of the program.
pub struct Signature<'a> {
    pub result: Declared<'a>,
    pub parameters: SmallVec<[Declared<'a>; 4]>,
}

/// Operators that DXC does not let a struct define.
const FIXED_OPERATORS: [&str; 14] =
    ["=", "->", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

impl<'a> Checker<'a, '_> {
    pub(super) fn source(&mut self, id: FunctionId) -> &mut FunctionSource<'a> {
        &mut self.function_sources[id.0 as usize]
    }

    pub(super) fn function(&mut self, written: &'a syntax::Function<'a>) {
        let name = written.declarator.name;
        let scope = match written.declarator.qualifier {
            Some(qualifier) => self.resolve_scope(qualifier),
            None if self.scopes[self.here.scope].kind == ScopeKind::Other && written.body.is_some() => {
                self.refuse(name.span, "a function cannot be defined inside another")
            }
            None if self.scopes[self.here.scope].kind == ScopeKind::Other => {
                Some(self.scopes.namespace_of(self.here.scope))
            }
            None => Some(self.here.scope),
        };
        let Some(scope) = scope else { return };
        let signature = self.in_scope(scope, |checker| checker.signature(written));
        let overloads = self.own_overloads(scope, name);
        let id = match self.earlier_declaration(overloads, scope, &signature, written.is_const) {
            Some(id) => id,
            None if written.declarator.qualifier.is_some() => {
                return self
                    .report(name.span, format!("no {} is declared with these parameters", self.quote(name.symbol)));
            }
            None => {
                let mut from_default =
                    written.parameters.iter().skip_while(|parameter| parameter.declarator.initializer.is_none());
                if let Some(later) = from_default.find(|parameter| parameter.declarator.initializer.is_none()) {
                    self.report(
                        later.declarator.name.span,
                        "this parameter needs a default, as an earlier one has one",
                    );
                }
                let id = self.add_function(written, scope, &signature);
                self.overloads[overloads].candidates.push(Candidate::Function(id));
                if written.body.is_some() {
                    self.define_function(id, written, scope);
                }
                return;
            }
        };
        if self.redeclare(id, written, signature) {
            self.define_function(id, written, scope);
        }
    }

    fn define_function(&mut self, id: FunctionId, written: &'a syntax::Function<'a>, scope: ScopeId) {
        self.source(id).definition = Some((written, scope));
        match self.here {
            Context { is_instance: true, function: None, .. } => {}
            Context { open_structs: 0, .. } => self.check_body(id),
            _ => self.waiting_methods.push(id),
        }
    }

    fn earlier_declaration(
        &mut self,
        overloads: overloads::OverloadsId,
        scope: ScopeId,
        signature: &Signature,
        is_const: bool,
    ) -> Option<FunctionId> {
        let candidates = self.candidates_taking(overloads, signature.parameters.iter().map(|declared| declared.ty));
        candidates.into_iter().find_map(|candidate| match candidate {
            Candidate::Function(id)
                if self.source(id).scope == scope && self.source(id).declaration.is_const == is_const =>
            {
                self.has_parameters(id, signature).then_some(id)
            }
            _ => None,
        })
    }

    pub(super) fn has_parameters(&self, id: FunctionId, signature: &Signature) -> bool {
        let essence = |declared: &Declared| (declared.ty, declared.is_input(), declared.is_output());
        let known = self.program[id].parameters.iter().map(|&parameter| essence(&self.program[parameter].declared));
        known.eq(signature.parameters.iter().map(essence))
    }

    /// Merges a later declaration into the function, and tells whether it brings the body.
    pub(super) fn redeclare(
        &mut self,
        id: FunctionId,
        written: &'a syntax::Function<'a>,
        signature: Signature<'a>,
    ) -> bool {
        let (old, new) = (self.program[id].declared, signature.result);
        let fault = match () {
            () if old.ty == Type::ERROR || new.ty == Type::ERROR => return false,
            () if old.ty != new.ty => "was declared with another result type",
            () if written.body.is_some() && self.source(id).definition.is_some() && !self.source(id).is_lazy => {
                "is already defined"
            }
            () => "",
        };
        if !fault.is_empty() {
            let text = format!("{} {fault}", self.quote(new.name.symbol));
            self.diagnostics.error(new.name.span, text).note(old.name.span, "the earlier declaration is here");
            return false;
        }
        if written.parameters.iter().any(|parameter| parameter.declarator.initializer.is_some()) {
            self.source(id).declaration = written;
        }
        let attributes = Attributes(self.list(&[new.attributes.0, old.attributes.0].concat()));
        let merged = Declared {
            attributes,
            modifiers: old.modifiers | new.modifiers,
            semantic: new.semantic.or(old.semantic),
            ..new
        };
        self.program[id].declared = if written.body.is_some() { merged } else { Declared { name: old.name, ..merged } };
        if written.body.is_some() {
            self.program[id].parameters = self.add_parameters(&signature);
        }
        written.body.is_some()
    }

    pub(super) fn signature(&mut self, written: &syntax::Function<'a>) -> Signature<'a> {
        let (name, specifiers) = (written.declarator.name, &written.specifiers);
        if let Some(operator) = self.names[name.symbol]
            .strip_prefix("operator")
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_punctuation() && c != '_'))
        {
            if FIXED_OPERATORS.contains(&operator) {
                self.error(name.span, format!("{} cannot be overloaded in HLSL", self.quote(name.symbol)));
            }
            self.require_2021(name.span, "overloaded operators");
            if self.scopes.owner_of(self.here.scope) == ScopeKind::Namespace {
                self.error(name.span, format!("{} must be a member of a struct", self.quote(name.symbol)));
            }
        }
        if let BaseType::Struct(syntax::Struct { members: Some(_), .. })
        | BaseType::Enum(syntax::Enum { enumerators: Some(_), .. }) = specifiers.base
        {
            self.error(specifiers.span, "a type cannot be defined in a function's result");
        }
        let base = self.specified(specifiers);
        let result = self.declared(base, specifiers, &written.declarator, Subjects::FUNCTION);
        if result.ty == Type::STRING {
            self.report(specifiers.span, "a function cannot return a string");
        }
        let parameters = written.parameters.iter().map(|syntax::Parameter { specifiers, declarator }| {
            let base = self.specified(specifiers);
            let mut declared = self.declared(base, specifiers, declarator, Subjects::PARAMETER);
            if matches!(self.kind(declared.ty), TypeKind::Stream { .. })
                && !declared.modifiers.contains(Modifiers::IN | Modifiers::OUT)
            {
                self.report(declared.name.span, "a stream must be an `inout` parameter");
            }
            if declared.ty == Type::STRING && !result.attributes.has(AttributeKind::Instruction) {
                self.report(specifiers.span, "a function cannot take a string");
            }
            if declared.ty == Type::VOID {
                declared.ty = self.require_complete(declared.ty, declared.name.span);
            }
            if declared.attributes.has(AttributeKind::Reference) || declared.modifiers.contains(Modifiers::GROUPSHARED)
            {
                declared.modifiers |= Modifiers::IN | Modifiers::OUT;
            }
            declared
        });
        Signature { result, parameters: parameters.collect() }
    }

    fn add_parameters(&mut self, signature: &Signature<'a>) -> &'a [VariableId] {
        let arena = self.arena;
        arena.alloc_slice_fill_iter(signature.parameters.iter().map(|&declared| {
            let id = self.add_variable(declared, Storage::Parameter);
            self.program[id].needs_reference = declared.attributes.has(AttributeKind::Reference)
                || declared.modifiers.contains(Modifiers::GROUPSHARED);
            id
        }))
    }

    pub(super) fn add_function(
        &mut self,
        written: &'a syntax::Function<'a>,
        scope: ScopeId,
        signature: &Signature<'a>,
    ) -> FunctionId {
        let owner = if let ScopeKind::Struct(id) = self.scopes.owner_of(scope) {
            Some(self.intern(TypeKind::Struct(id)))
        } else {
            None
        };
        let function = Function {
            declared: signature.result,
            prefix: self.scopes[scope].prefix,
            template_arguments: &[],
            parameters: self.add_parameters(signature),
            object: owner.filter(|_| !signature.result.modifiers.contains(Modifiers::STATIC)),
            writes_object: true,
            is_member: owner.is_some() || self.here.is_instance,
            body: None,
            refusal: None,
            forwards: Vec::new(),
        };
        let is_lazy = self.here.is_instance && self.here.function.is_none();
        self.function_sources.push(FunctionSource {
            declaration: written,
            scope,
            definition: None,
            template: None,
            is_lazy,
        });
        self.program.add_function(function)
    }

    pub(super) fn check_body(&mut self, id: FunctionId) {
        let Some((&syntax::Function { body: Some(body), .. }, outer)) = self.source(id).definition else { return };
        let Function { declared, parameters, .. } = self.program[id];
        let scope = self.scopes.add(outer, ScopeKind::Other, None);
        self.program[id].body = Some(&[]);
        if declared.ty != Type::VOID {
            self.program[id].declared.ty = self.require_complete(declared.ty, declared.name.span);
        }
        self.program[id].writes_object = false;
        let first_local = VariableId(self.here.function.map_or(0, |_| self.program.variables.len() as u32));
        let inside =
            Context { function: Some(id), first_local, is_instance: self.here.is_instance, ..Context::at(scope) };
        let mark = self.diagnostics.mark();
        let statements = self.within(inside, |checker| {
            checker.is_refused(declared.ty, declared.name.span);
            for &parameter in parameters {
                let Declared { name, ty, .. } = checker.program[parameter].declared;
                checker.program[parameter].declared.ty = checker.require_complete(ty, name.span);
                checker.is_refused(ty, name.span);
                checker.declare(name, Entity::Variable(parameter));
            }
            checker.collect(|checker| body.statements.iter().for_each(|statement| checker.statement(statement)))
        });
        if self.program[id].refusal.is_some() {
            self.diagnostics.take_since(mark);
            return;
        }
        self.program[id].body = Some(statements);
        if !matches!(declared.ty, Type::VOID | Type::ERROR) && flow::can_finish(&self.program, statements) {
            let text =
                || format!("`{}` can reach its end without returning a value", &self.names[declared.name.symbol]);
            self.diagnostics.warn(warnings::RETURN_TYPE, body.closing_brace, text);
        }
        for Variable { declared, is_written, .. } in parameters.iter().map(|&parameter| &self.program[parameter]) {
            if !declared.is_input() && !is_written {
                let text = || format!("nothing is written to the output `{}`", &self.names[declared.name.symbol]);
                self.diagnostics.warn(warnings::UNINITIALIZED_OUTPUT, declared.name.span, text);
            }
        }
    }

    /// The value of a parameter that a call leaves out.
    pub(super) fn default_argument(&mut self, id: FunctionId, index: usize) -> Checked<'a> {
        let FunctionSource { declaration, scope, .. } = *self.source(id);
        let Declared { ty, name, .. } = self.program[self.program[id].parameters[index]].declared;
        match declaration.parameters[index].declarator.initializer {
            Some(default) => self.within(Context::at(scope), |checker| checker.initializer(default, ty)),
            None => self.error(name.span, "this parameter needs a default, as an earlier one has one"),
        }
    }
}
