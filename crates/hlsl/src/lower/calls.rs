//! Calls, and the functions that they reach.
//!
//! Outputs are copied in and out, as HLSL defines them, unless nothing could tell the difference or the callee needs
//! the memory itself.

use super::interface::VaryingId;
use super::resources::Descriptors;
use super::*;

/// How one argument reaches the callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Value(ir::Type),
    Pointer(ir::Type, Layout),
    /// The callee is lowered for these very variables, so nothing is passed.
    Descriptors(Descriptors),
    Varying(VaryingId),
}

pub type Signature = SmallVec<[Passing; 4]>;
pub type Places = SmallVec<[Place; 4]>;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: Exprs<'a>) -> Value {
        let function = &self.program[id];
        self.require_features(function.declared.attributes);
        if let Some(result) = self.inline_instruction(id, arguments) {
            return result;
        }
        let (object, rest) = arguments.split_at(usize::from(function.object.is_some()));
        let mut places = Places::new();
        let mut copies = SmallVec::<[(Place, Type, Place, Type); 2]>::new();
        if let [object] = object {
            let place = self.place(object);
            // HLSL lets a method change an object that cannot be written to; the change is lost.
            let place = if function.writes_object && self.program.read_only_part(object, self.options).is_some() {
                Place::Value(self.load(&place, object.ty))
            } else {
                place
            };
            let is_direct = matches!(place, Place::Memory(..));
            places.push(if is_direct {
                place
            } else {
                self.copy_of(place, object.ty, object.ty, true, function.writes_object, &mut copies)
            });
        }
        for (index, (&argument, &parameter)) in rest.iter().zip(function.parameters).enumerate() {
            let Variable { declared, is_written, .. } = self.program[parameter];
            let place = self.place(argument);
            let is_direct = match place {
                Place::Varying(_, None) => declared.is_output() || !is_written,
                Place::Descriptors(group) => {
                    group.is_whole_array() && !is_written && self.program.types.sequence(declared.ty).is_some()
                }
                Place::Memory(pointer, _)
                    if declared.is_output()
                        && (argument.ty == declared.ty
                            || self
                                .program
                                .types
                                .sequence(declared.ty)
                                .is_some_and(|(_, length)| length.is_none())) =>
                {
                    self.needs_reference(id, index)
                        || (self.class_of(pointer) == StorageClass::Function && is_unshared(argument, arguments))
                }
                _ => false,
            };
            let ty = if matches!(self.kind(declared.ty), TypeKind::Array(_, None)) { argument.ty } else { declared.ty };
            places.push(if is_direct {
                place
            } else {
                // The callee's `out` ray query is still the caller's.
                let is_input = declared.is_input() || self.program.contents(ty).has_ray_queries;
                self.copy_of(place, argument.ty, ty, is_input, declared.is_output(), &mut copies)
            });
        }
        let result = self.call_with(id, &places);
        for (copy, from, target, to) in copies {
            let value = self.load(&copy, from);
            let value = self.convert(value, from, to);
            self.store(&target, to, value);
        }
        result
    }

    /// An argument's value, or a variable for it that is copied back afterwards.
    fn copy_of(
        &mut self,
        place: Place,
        from: Type,
        to: Type,
        is_input: bool,
        is_output: bool,
        copies: &mut SmallVec<[(Place, Type, Place, Type); 2]>,
    ) -> Place {
        let value = is_input.then(|| {
            let value = self.load(&place, from);
            self.convert(value, from, to)
        });
        match value {
            Some(value) if !is_output => Place::Value(value),
            _ => {
                let copy = self.temporary(to, value);
                copies.push((copy.clone(), to, place, from));
                copy
            }
        }
    }

    /// Whether the callee's parameter must be the argument's own memory: for an atomic, say.
    fn needs_reference(&mut self, id: FunctionId, index: usize) -> bool {
        let parameter = self.program[id].parameters[index];
        if let Some(&known) = self.references.get(&parameter) {
            return known;
        }
        // A recursive function would come back here before it is refused.
        self.references.insert(parameter, false);
        let mut forwards = self.program[id].forwards.iter().filter(|forward| forward.0 == parameter);
        let is_needed = self.program[parameter].needs_reference
            || (self.depth < 2 * limits::NESTING
                && forwards
                    .any(|&(_, callee, index)| self.at(self.span, |lowerer| lowerer.needs_reference(callee, index))));
        self.references.insert(parameter, is_needed);
        is_needed
    }

    /// `places` has one for the object, if there is one, and one for each parameter.
    pub(super) fn call_with(&mut self, id: FunctionId, places: &[Place]) -> Value {
        let (mut signature, mut values) = (Signature::new(), Values::new());
        for place in places {
            signature.push(match *place {
                Place::Value(value) => Passing::Value(self.b().type_of(value)),
                Place::Memory(pointer, layout) => Passing::Pointer(self.b().type_of(pointer), layout),
                Place::Descriptors(group) => Passing::Descriptors(group),
                Place::Varying(id, _) => Passing::Varying(id),
                Place::Part(_) | Place::Texel(_) => unreachable!("parts and texels are passed as copies"),
            });
            if let Place::Value(value) | Place::Memory(value, _) = *place {
                values.push(value);
            }
        }
        match self.instance(id, signature) {
            Some(callee) => self.b().call(callee, &values),
            None => self.undefined(self.program[id].declared.ty),
        }
    }

    pub(super) fn instance(&mut self, id: FunctionId, signature: Signature) -> Option<ir::FunctionId> {
        let key = (id, signature);
        if let Some(&known) = self.entry.instances.get(&key) {
            return known;
        }
        let function = &self.program[id];
        let name = function.declared.name;
        if let Some((span, reason)) = function.refusal {
            let text = self.text(reason);
            self.diagnostics.error(span, text).note(self.span, "the function is used here");
            self.entry.instances.insert(key, None);
            return None;
        }
        let fault = match function.body {
            _ if self.entry.call_stack.contains(&id) => "is recursive, which HLSL does not allow".to_owned(),
            _ if self.entry.call_stack.len() >= limits::CALL_DEPTH || self.depth > 2 * limits::NESTING => {
                "is called from too deep a nest of calls".to_owned()
            }
            None => "is declared, but never defined".to_owned(),
            Some(body) => {
                self.entry.call_stack.push(id);
                let lowered = self.at(name.span, |lowerer| lowerer.lower_function(id, &key.1, body));
                self.entry.call_stack.pop();
                self.entry.instances.insert(key, Some(lowered));
                return Some(lowered);
            }
        };
        let text = format!("`{}` {fault}", self.program.signature(id, self.names));
        self.diagnostics.error(name.span, text).note(self.span, "it is called here");
        self.entry.instances.insert(key, None);
        None
    }

    fn lower_function(&mut self, id: FunctionId, signature: &[Passing], body: Block<'a>) -> ir::FunctionId {
        let function = &self.program[id];
        let passed = |passing: &Passing| {
            if let Passing::Value(ty) | Passing::Pointer(ty, _) = *passing { Some(ty) } else { None }
        };
        let (parameters, result): (SmallVec<[_; 4]>, _) =
            (signature.iter().filter_map(passed).collect(), self.ir_type(function.declared.ty));
        let name = [function.prefix.replace("::", ".").as_str(), self.text(function.declared.name.symbol)].concat();
        self.function(&name, &parameters, result, |lowerer| {
            lowerer.frame.is_precise = function.declared.modifiers.contains(Modifiers::PRECISE);
            lowerer.frame.draft.function.no_inline = function.declared.attributes.has(AttributeKind::NoInline);
            let owners = function.object.map(|_| None).into_iter().chain(function.parameters.iter().copied().map(Some));
            let mut next = 0;
            for (owner, passing) in owners.zip(signature) {
                let place = match *passing {
                    Passing::Value(_) => Place::Value(lowerer.frame.draft.parameter(next)),
                    Passing::Pointer(_, layout) => Place::Memory(lowerer.frame.draft.parameter(next), layout),
                    Passing::Descriptors(group) => Place::Descriptors(group),
                    Passing::Varying(id) => Place::Varying(id, None),
                };
                next += usize::from(passed(passing).is_some());
                match (owner, place) {
                    (None, place) => lowerer.frame.this = Some(place),
                    (Some(id), Place::Value(value)) => lowerer.bind(id, Some(value)),
                    (Some(id), place) => lowerer.places[id.0 as usize] = Some(place),
                }
            }
            lowerer.block(body);
        })
    }
}

/// Whether the argument lies in a local that no other argument mentions, so the callee can reach it in no other way.
/// A parameter that is itself a reference came with the same promise.
fn is_unshared<'a>(argument: &'a Expr<'a>, all: Exprs<'a>) -> bool {
    let root = |expr: &'a Expr<'a>| std::iter::successors(Some(expr), |part| part.whole()).last().map(|root| root.kind);
    let shares = |other: &&'a Expr<'a>| match (root(argument), root(other)) {
        (Some(ExprKind::Variable(first)), Some(ExprKind::Variable(second))) => first == second,
        (Some(ExprKind::This), Some(ExprKind::This)) => true,
        (Some(ExprKind::Variable(_) | ExprKind::This), _) => false,
        _ => true,
    };
    !all.iter().filter(|other| !std::ptr::eq(**other, argument)).any(|other| shares(other) || other.may_write())
}
