//! Variables that outlive a call. Most are made when they are first used.

use spirefly_ir::Hint;
use spirefly_target::Stage;
use spirv::Decoration as Kind;

use super::*;

impl<'a> Lowerer<'_, 'a> {
    /// What the application sees is declared whether or not it is used, as bindings are numbered in this order.
    pub(super) fn declare_interface_globals(&mut self) {
        let mut push_constants = 0;
        for &id in &self.program.globals {
            let Variable { declared, storage, .. } = self.program[id];
            self.span = declared.name.span;
            let place = match storage {
                Storage::Member(buffer) => {
                    self.declare_buffer(buffer);
                    continue;
                }
                // Only a pixel shader can have input attachments, so other stages give them no bindings.
                Storage::Descriptor
                    if declared.attributes.has(AttributeKind::InputAttachmentIndex)
                        && !matches!(self.options.profile.stage, Stage::Pixel | Stage::Library) =>
                {
                    Place::Value(self.undefined(declared.ty))
                }
                Storage::Descriptor => self.declare_descriptors(declared),
                Storage::PushConstant | Storage::ShaderRecord => {
                    push_constants += usize::from(storage == Storage::PushConstant);
                    if push_constants > 1
                        && storage == Storage::PushConstant
                        && self.options.profile.stage != Stage::Library
                    {
                        self.report(declared.attributes.0[0].span, "there can be only one push constant block");
                    }
                    self.declare_unbound_block(declared, storage)
                }
                Storage::SpecializationConstant => self.specialization_constant(id),
                Storage::Spirv(class) => self.inline_variable(declared, class),
                _ => continue,
            };
            self.places[id.0 as usize] = Some(place);
        }
        self.span = Span::NONE;
    }

    fn specialization_constant(&mut self, id: VariableId) -> Place {
        let Variable { declared, initializer, .. } = self.program[id];
        let default_bits = initializer.and_then(|value| self.program.evaluate(value)).map_or(0, |value| value[0]);
        let decorations =
            declared.attributes.integer(AttributeKind::ConstantId).map(|id| Decoration::new(Kind::SpecId, &[id]));
        let name = Some(self.module.symbol(self.text(declared.name.symbol)));
        let ty = self.ir_type(declared.ty);
        Place::Value(
            self.module.spec_constant(
                ty,
                ir::SpecConstant { name, default_bits, decorations: decorations.into_iter().collect() },
            ),
        )
    }

    pub(super) fn variable(&mut self, id: VariableId) -> Place {
        let variable = &self.program[id];
        let Declared { ty, name, .. } = variable.declared;
        let is_copied_uniform = matches!(variable.storage, Storage::Member(_)) && variable.is_written;
        let needs_queries = matches!(variable.storage, Storage::Static | Storage::LocalStatic)
            && self.program.contents(ty).has_ray_queries;
        if is_copied_uniform
            || needs_queries
            || (variable.storage == Storage::Static && variable.value.is_none() && variable.initializer.is_some())
        {
            self.entry.statics.insert(id);
        }
        if let Some(place) = &self.places[id.0 as usize] {
            return place.clone();
        }
        let place = match (variable.storage, &variable.value) {
            (_, Some(value)) => Place::Value(self.constant_value(ty, &mut value.iter())),
            (Storage::Member(buffer), _) if !is_copied_uniform => return self.buffer_member(buffer, id),
            _ if ty == Type::STRING => Place::Value(self.undefined(ty)),
            _ if self.kind(self.program.types.innermost(ty)) == TypeKind::Legacy => Place::Value(
                self.fail(ty, format!("`{}` is a Direct3D 9 object, which Vulkan cannot use", self.text(name.symbol))),
            ),
            // Its own initializer uses it, or a `switch` jumped past its declaration.
            (Storage::Local | Storage::Parameter, _) => return Place::Value(self.undefined(ty)),
            (Storage::GroupShared, _) => {
                let class = if self.is_task_payload(id) {
                    StorageClass::TaskPayloadWorkgroupEXT
                } else {
                    StorageClass::Workgroup
                };
                Place::Memory(self.global(variable.declared, class), Layout::LOGICAL)
            }
            _ => {
                let pointer = self.global(variable.declared, StorageClass::Private);
                if variable.initializer.is_none() && self.program.contents(ty).is_numeric() {
                    let ty = self.ir_type(ty);
                    self.module.global_mut(pointer).initializer = Some(self.module.zero(ty));
                }
                Place::Memory(pointer, Layout::LOGICAL)
            }
        };
        self.places[id.0 as usize].insert(place).clone()
    }

    pub(super) fn global(&mut self, declared: Declared<'a>, class: StorageClass) -> Value {
        let ty = self.ir_type(declared.ty);
        let pointer = self.module.add_global(self.text(declared.name.symbol), class, ty, declared.name.span);
        self.module.global_mut(pointer).precise = declared.modifiers.contains(Modifiers::PRECISE);
        self.apply_inline_decorations(pointer, declared.attributes);
        pointer
    }

    /// A `static` in a function is initialized the first time that control gets to it.
    pub(super) fn reach_local_static(&mut self, id: VariableId) {
        let variable = &self.program[id];
        let Some(initializer) =
            variable.initializer.filter(|_| variable.value.is_none() && variable.storage == Storage::LocalStatic)
        else {
            return;
        };
        let place = self.variable(id);
        if let (Some(value), &Place::Memory(pointer, _)) = (self.program.evaluate(initializer), &place) {
            self.module.global_mut(pointer).initializer = Some(self.constant_value(initializer.ty, &mut value.iter()));
            return;
        }
        let flag = *self.static_flags.entry(id).or_insert_with(|| {
            let flag = self.module.add_global("initialized", StorageClass::Private, ir::Type::BOOL, self.span);
            self.module.global_mut(flag).initializer = Some(self.module.bool(false));
            flag
        });
        let is_done = self.b().load(flag);
        let (is_due, done) = (self.op(Op::LogicalNot, Type::BOOL, &[is_done]), self.module.bool(true));
        self.b().begin_if(is_due, Hint::None);
        let value = self.value(initializer);
        self.store(&place, initializer.ty, value);
        self.b().store(flag, done);
        self.b().end_if();
    }

    /// Functions that initialize the statics that the entry point uses, in the order in which to call them.
    pub(super) fn static_initializers(&mut self) -> Vec<ir::FunctionId> {
        let has_effects = |id: &&VariableId| {
            self.program[**id].storage == Storage::Static
                && self.program[**id].initializer.is_some_and(|value| value.may_write())
        };
        self.entry.statics.extend(self.program.globals.iter().filter(has_effects));
        let mut lowered = FxHashMap::default();
        // Going backwards finds most of what one initializer needs of another in a single sweep.
        while lowered.len() < self.entry.statics.len() {
            for &id in self.program.globals.iter().rev() {
                if self.entry.statics.contains(&id) && !lowered.contains_key(&id) {
                    lowered.insert(
                        id,
                        self.at(self.program[id].declared.name.span, |lowerer| lowerer.static_initializer(id)),
                    );
                }
            }
        }
        self.program.globals.iter().filter_map(|id| lowered.get(id).copied()).collect()
    }

    fn static_initializer(&mut self, id: VariableId) -> ir::FunctionId {
        let variable = &self.program[id];
        self.function("initialize", &[], ir::Type::VOID, |lowerer| {
            let source = match (variable.storage, variable.initializer) {
                (Storage::Member(buffer), _) => lowerer.buffer_member(buffer, id),
                (Storage::Static, Some(initializer)) => Place::Value(lowerer.value(initializer)),
                _ => Place::Value(lowerer.new_queries(variable.declared.ty)),
            };
            let (value, place) = (lowerer.load(&source, variable.declared.ty), lowerer.variable(id));
            lowerer.store(&place, variable.declared.ty, value);
        })
    }
}
