//! Variables: where each lives, and its initializer.

use smallvec::SmallVec;

use super::lookup::Wanted;
use super::scope::{Qualified, ScopeKind};
use super::*;
use crate::builtins::Subjects;
use crate::syntax::{Declarator, Specifiers};

impl<'a> Checker<'a, '_> {
    /// `base` is `None` for `auto`.
    pub(super) fn variable(
        &mut self,
        base: Option<Qualified>,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Option<VariableId> {
        let Declarator { name, initializer, .. } = *declarator;
        if let Some(qualifier) = declarator.qualifier {
            let scope = self.resolve_scope(qualifier)?;
            return self.define_member_variable(scope, declarator);
        }
        let deduced = match (base, initializer) {
            (Some(_), _) => None,
            (None, Some(initializer)) if declarator.dimensions.is_empty() => Some(self.expression(initializer)),
            (None, _) => Some(self.error(name.span, "`auto` needs an initializer, and cannot make an array")),
        };
        let deduced = deduced.map(|value| match self.kind(value.ty) {
            TypeKind::Heap { .. } | TypeKind::HeapEntry { .. } | TypeKind::String => {
                self.error(name.span, format!("`auto` cannot stand for a {}; name the type", self.show(value.ty)))
            }
            _ => value,
        });
        let ty = deduced.map_or(Type::ERROR, |value| value.ty.concrete());
        let base = base.unwrap_or(Qualified { ty, modifiers: specifiers.modifiers });
        let is_member = matches!(self.scopes[self.here.scope].kind, ScopeKind::Struct(_));
        let is_local = self.here.function.is_some() && !is_member;
        let mut declared =
            self.declared(base, specifiers, declarator, if is_local { Subjects::LOCAL } else { Subjects::GLOBAL });
        if self.is_refused(declared.ty, specifiers.span) {
            declared.ty = Type::ERROR;
        }
        let is_own_instance = is_member && self.program.types.structure(declared.ty).is_some();
        if !is_own_instance {
            declared.ty = self.require_complete(declared.ty, name.span);
        }
        let storage = self.storage(&declared, is_local, initializer.is_some()).unwrap_or(Storage::Static);
        if storage == Storage::Descriptor && self.options.reflect {
            self.record_spelling(specifiers, &declared);
        }
        let id = self.add_variable(declared, storage);
        self.declare(name, Entity::Variable(id));
        match (deduced, initializer) {
            (Some(value), _) => self.set_initializer(id, value),
            (_, Some(initializer)) if is_member && self.here.is_instance => {
                self.waiting_initializers.insert(id, (self.here.scope, initializer));
                return Some(id);
            }
            (_, Some(initializer)) => self.initialize(id, initializer),
            (_, None) => self.check_uninitialized(id, is_member),
        }
        self.place_variable(id);
        Some(id)
    }

    pub(super) fn add_variable(&mut self, declared: Declared<'a>, storage: Storage) -> VariableId {
        let variable = Variable {
            declared,
            storage,
            initializer: None,
            is_written: false,
            needs_reference: false,
            is_mesh_payload: false,
            value: None,
        };
        self.program.add_variable(variable)
    }

    fn place_variable(&mut self, id: VariableId) {
        let Variable { storage, declared, .. } = self.program[id];
        if matches!(storage, Storage::Local | Storage::LocalStatic) {
            self.statements.push(Stmt { kind: StmtKind::Declare(id), span: declared.name.span });
        }
        if let Storage::Member(buffer) = storage {
            self.program[buffer].members.push(id);
        }
        if storage != Storage::Local && self.here.buffer.is_none_or(|buffer| storage != Storage::Member(buffer)) {
            self.program.globals.push(id);
        }
    }

    /// `int S::count = 1;`
    pub(super) fn define_member_variable(&mut self, scope: ScopeId, declarator: &Declarator<'a>) -> Option<VariableId> {
        let Some(Entity::Variable(id)) = self.find_in(scope, declarator.name.symbol, Wanted::Anything) else {
            return self.unknown_name(Some(scope), declarator.name, Wanted::Anything);
        };
        if let Some(initializer) = declarator.initializer {
            self.waiting_initializers.remove(&id);
            self.in_scope(scope, |checker| checker.initialize(id, initializer));
            // It is initialized where it is defined, after whatever its initializer uses.
            self.program.globals.retain(|&other| other != id);
            self.program.globals.push(id);
        }
        Some(id)
    }

    /// Checks the initializer of a class template's static member, now that something uses it.
    pub(super) fn settle_variable(&mut self, id: VariableId, used_at: Span) {
        let (scope, initializer) = match self.waiting_initializers.remove(&id) {
            Some(waiting) => waiting,
            None => return,
        };
        let name = self.quote(self.program[id].declared.name.symbol);
        self.in_instance(scope, used_at, |_| name.clone(), |checker| checker.initialize(id, initializer));
        self.place_variable(id);
    }

    fn storage(&mut self, declared: &Declared<'a>, is_local: bool, has_initializer: bool) -> Option<Storage> {
        let Declared { name, ty, modifiers, attributes, .. } = *declared;
        let (is_static, is_const) = (modifiers.contains(Modifiers::STATIC), modifiers.contains(Modifiers::CONST));
        let contents = self.program.contents(ty);
        if let Some(first) =
            attributes.get(AttributeKind::BuiltInInput).or(attributes.get(AttributeKind::BuiltInOutput))
        {
            let is_input = first.kind == AttributeKind::BuiltInInput;
            return match () {
                () if is_input && attributes.has(AttributeKind::BuiltInOutput) => {
                    self.refuse(first.span, "a variable cannot be both a built-in input and a built-in output")
                }
                () if !is_static || is_const != is_input => self.misplaced_built_in(first.kind, name.span),
                () if has_initializer => self.refuse(name.span, "a built-in variable cannot have an initializer"),
                () if is_input => Some(Storage::Spirv(spirv::StorageClass::Input as u32)),
                () => Some(Storage::Spirv(spirv::StorageClass::Output as u32)),
            };
        }
        if let Some(class) = attributes
            .integer(AttributeKind::StorageClass)
            .filter(|&class| class != spirv::StorageClass::Function as u32)
        {
            return Some(Storage::Spirv(class));
        }
        if is_static && attributes.has(AttributeKind::InputAttachmentIndex) {
            return self.refuse(name.span, "a subpass input with an attachment index cannot be `static`");
        }
        if attributes.has(AttributeKind::ConstantId) {
            return match ty.numeric().or(self.program.types.arithmetic(ty)) {
                _ if is_static => self.refuse(name.span, "a specialization constant cannot be `static`"),
                _ if !has_initializer => self.refuse(name.span, "a specialization constant needs a default value"),
                Some((_, Shape::Scalar)) => Some(Storage::SpecializationConstant),
                _ => {
                    self.refuse(name.span, format!("a specialization constant must be a scalar, not {}", self.show(ty)))
                }
            };
        }
        let is_record = [true, false].into_iter().any(|is_nv| attributes.has(AttributeKind::ShaderRecord { is_nv }));
        if is_record || attributes.has(AttributeKind::PushConstant) {
            let is_block = matches!(
                self.kind(ty),
                TypeKind::Struct(_) | TypeKind::Resource(Resource::Constants { .. }) | TypeKind::Error
            );
            return match attributes.get(AttributeKind::Binding) {
                Some(binding) => self.refuse(binding.span, "push constants and shader records have no binding"),
                None if !is_block => {
                    self.refuse(attributes.0[0].span, format!("this must be a struct, not {}", self.show(ty)))
                }
                None => Some(if is_record { Storage::ShaderRecord } else { Storage::PushConstant }),
            };
        }
        Some(match () {
            () if is_local && ty == Type::STRING => {
                return self.refuse(name.span, "a string must be a global variable");
            }
            () if modifiers.contains(Modifiers::GROUPSHARED) => Storage::GroupShared,
            () if is_local => [Storage::Local, Storage::LocalStatic][usize::from(is_static)],
            () if is_static
                || matches!(self.kind(self.program.types.innermost(ty)), TypeKind::String | TypeKind::Legacy) =>
            {
                Storage::Static
            }
            () if contents.has_resources && contents.has_numbers => {
                return self.refuse(name.span, "a global struct cannot hold both resources and numbers in Vulkan");
            }
            () if contents.has_resources => Storage::Descriptor,
            () => Storage::Member(self.buffer_for(declared)?),
        })
    }

    fn buffer_for(&mut self, declared: &Declared<'a>) -> Option<BufferId> {
        if let Some(buffer) = self.here.buffer {
            return Some(buffer);
        }
        if let Some(binding) = declared.attributes.get(AttributeKind::Binding) {
            let name = self.quote(declared.name.symbol);
            return self
                .refuse(binding.span, format!("{name} is a member of `$Globals`, so it has no binding of its own"));
        }
        let declared =
            Declared::plain(Name { symbol: self.names.intern("$Globals"), span: declared.name.span }, Type::VOID);
        let globals = Buffer { declared, kind: BufferKind::Globals, members: Vec::new() };
        Some(*self.globals_buffer.get_or_insert_with(|| self.program.add_buffer(globals)))
    }

    fn check_uninitialized(&mut self, id: VariableId, is_member: bool) {
        let Variable { declared: Declared { name, ty, .. }, storage, .. } = self.program[id];
        let is_unsized = matches!(self.kind(ty), TypeKind::Array(_, None));
        if is_member {
            self.await_outside_definition(id);
        } else if ty == Type::STRING {
            self.error(name.span, "a string needs an initializer");
        } else if is_unsized && !matches!(storage, Storage::Descriptor | Storage::Spirv(_)) {
            self.program[id].declared.ty = self.error(name.span, "this array needs a length or an initializer").ty;
        }
    }

    fn initialize(&mut self, id: VariableId, initializer: &syntax::Expr<'a>) {
        let value = self.initializer(initializer, self.program[id].declared.ty);
        if matches!(self.kind(self.program[id].declared.ty), TypeKind::Array(_, None)) {
            self.program[id].declared.ty = value.ty;
        }
        self.set_initializer(id, value);
    }

    fn set_initializer(&mut self, id: VariableId, value: Checked<'a>) {
        let Variable { declared, storage, .. } = self.program[id];
        let value = self.convert_into(value, declared.ty, declared.modifiers);
        let is_constant = declared.modifiers.contains(Modifiers::CONST)
            && matches!(storage, Storage::Local | Storage::LocalStatic | Storage::Static);
        self.program[id].initializer = Some(value);
        if is_constant && value.ty != Type::ERROR {
            self.program[id].value = self.program.evaluate(value);
        }
        match storage {
            Storage::SpecializationConstant if value.ty != Type::ERROR && self.program.evaluate(value).is_none() => {
                self.error(value.span, "the default of a specialization constant must be a constant");
            }
            Storage::Member(_) => {
                let text = || {
                    "Vulkan has no defaults for buffer members, so this initializer is ignored; did you mean `static`?"
                        .into()
                };
                self.diagnostics.warn(crate::warnings::VULKAN_IGNORED, value.span, text);
            }
            _ => {}
        }
    }

    /// A value or a braced list, as a `ty`. An array with no length takes it from the initializer.
    pub(super) fn initializer(&mut self, initializer: &syntax::Expr<'a>, mut ty: Type) -> Checked<'a> {
        let span = initializer.span;
        if !matches!(initializer.kind, syntax::ExprKind::List(_)) {
            let value = self.expression(initializer);
            let keeps_length = matches!((self.kind(ty), self.kind(value.ty)), (TypeKind::Array(a, None), TypeKind::Array(b, _)) if a == b);
            return if keeps_length { value } else { self.convert(value, ty) };
        }
        self.complete(ty, span);
        let mut parts = SmallVec::<[Checked; 8]>::new();
        self.list_items(initializer, &mut parts);
        if let TypeKind::Array(element, None) = self.kind(ty) {
            let supplied: u64 = parts.iter().map(|part| self.program.contents(part.ty).leaves).sum();
            let length = supplied.div_ceil(self.program.contents(element).leaves.max(1)).clamp(1, u32::MAX.into());
            ty = self.array_of(element, Some(length as u32), span);
        }
        self.construct(ty, &mut parts, span)
    }

    /// Inner braces mean nothing in HLSL.
    fn list_items(&mut self, item: &syntax::Expr<'a>, parts: &mut SmallVec<[Checked<'a>; 8]>) {
        match item.kind {
            syntax::ExprKind::List(items) => items.iter().for_each(|item| self.list_items(item, parts)),
            _ => parts.push(self.expression(item)),
        }
    }
}
