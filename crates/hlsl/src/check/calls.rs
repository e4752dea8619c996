//! Calls of functions, methods and constructors.

use smallvec::SmallVec;

use super::lookup::Wanted;
use super::overloads::Overloads;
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
        let syntax::Segment { name, arguments: template_arguments } = path.last();
        let call = Call { name, template_arguments, object: self.this(name.span), arguments };
        let mut overloads = Overloads::default();
        if path.qualifier().is_none() {
            self.functions_of_arguments(call, &mut overloads);
        }
        if overloads.candidates.is_empty() || self.find(name.symbol, Wanted::Anything).is_some() {
            match self.resolve(path, Wanted::Anything)? {
                Entity::Functions(id) => overloads.include(&self.contenders(id, call)),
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
            overloads.intrinsics = self.overloads[global].intrinsics;
        }
        self.call_overloads(&overloads, call)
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
        let syntax::Segment { name, arguments: template_arguments } = path.last();
        let object = self.contents_of(object);
        let call = Call { name, template_arguments, object: Some(object), arguments };
        let Some(owner) = self.program.types.structure(object.ty) else {
            return self.call_built_in_method(object, call);
        };
        match self.find_member(owner, path)? {
            Entity::Functions(id) => {
                let overloads = self.contenders(id, call);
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
        let overloads = self.contenders(id, call);
        Some(self.call_overloads(&overloads, call).unwrap_or_else(|| self.poison(name.span)))
    }

    pub(super) fn call_function(&mut self, id: FunctionId, call: Call<'a, '_>) -> Option<Checked<'a>> {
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
}
