//! The struct types behind buffers, under the names that DXC gives them.

use super::*;

impl<'a> Lowerer<'_, 'a> {
    /// SPIR-V 1.4 dropped the older way to mark a storage buffer.
    pub(in crate::lower) fn storage_buffer_class(&self) -> StorageClass {
        if self.is_at_least(SpirvVersion::V1_4) { StorageClass::StorageBuffer } else { StorageClass::Uniform }
    }

    pub(in crate::lower) fn rule_of(&self, resource: Resource) -> Rule {
        match resource {
            Resource::Constants { is_texture_buffer: false, .. } => Rule::of_constant_buffers(self.options.layout),
            Resource::Constants { .. } => Rule::of_texture_buffers(self.options.layout),
            _ => Rule::of_storage_buffers(self.options.layout),
        }
    }

    /// `storage` is for a storage buffer, and says whether it can be written to.
    fn as_block(&mut self, mut definition: ir::StructType, storage: Option<bool>) -> ir::Type {
        let is_old_style = storage.is_some() && self.storage_buffer_class() == StorageClass::Uniform;
        definition.decorations.push(if is_old_style { Kind::BufferBlock } else { Kind::Block }.into());
        if storage == Some(false) {
            definition.members.iter_mut().for_each(|member| member.decorations.push(Kind::NonWritable.into()));
        }
        self.module.types.intern_struct(definition)
    }

    fn storage_block(
        &mut self,
        name: &str,
        member: Option<&str>,
        ty: ir::Type,
        mut decorations: Vec<Decoration>,
        is_writable: bool,
    ) -> ir::Type {
        decorations.insert(0, Decoration::new(Kind::Offset, &[0]));
        let members = vec![ir::Member { name: member.map(|member| self.module.symbol(member)), ty, decorations }];
        let name = Some(self.module.symbol(name));
        self.as_block(ir::StructType { name, members, decorations: Vec::new() }, Some(is_writable))
    }

    /// A byte-address buffer, seen as 64-bit words.
    pub(in crate::lower) fn wide_view(&mut self, buffer: Value) -> Value {
        let word = self.ir_type(Type::scalar(Scalar::Uint64));
        let words = self.array_type(word, None, Some(8));
        let block = self.storage_block("type.RWByteAddressBuffer.64", None, words, Vec::new(), true);
        let ty = self.module.types.pointer(self.storage_buffer_class(), block);
        self.b().view(buffer, ty)
    }

    pub(in crate::lower) fn counter_type(&mut self) -> ir::Type {
        self.storage_block("type.ACSBuffer.counter", Some("counter"), ir::Type::I32, Vec::new(), true)
    }

    pub(super) fn buffer_block(&mut self, resource: Resource) -> ir::Type {
        if let Some(&known) = self.resources.blocks.get(&resource) {
            return known;
        }
        let object = builtins::object_name(TypeKind::Resource(resource)).unwrap_or_default();
        let is_writable = resource.access() != Access::Read;
        let block = match resource {
            Resource::Structured { element, row_major, .. } => {
                let layout = self.storage_layout(element, row_major);
                self.check_straddling(element, layout);
                let (stride, stored) =
                    (self.measure_array(element, 1, layout).stride as u32, self.laid_out(element, layout));
                let (elements, decorations) =
                    (self.array_type(stored, None, Some(stride)), self.matrix_decorations(element, layout));
                self.storage_block(
                    &format!("type.{object}.{}", self.element_name(element)),
                    None,
                    elements,
                    decorations,
                    is_writable,
                )
            }
            Resource::Constants { is_texture_buffer, contents } => {
                let definition = self.contents_definition(object, contents, self.rule_of(resource));
                self.as_block(definition, is_texture_buffer.then_some(false))
            }
            _ => {
                let words = self.array_type(ir::Type::U32, None, Some(4));
                self.storage_block(
                    if is_writable { "type.RWByteAddressBuffer" } else { "type.ByteAddressBuffer" },
                    None,
                    words,
                    Vec::new(),
                    is_writable,
                )
            }
        };
        self.resources.blocks.insert(resource, block);
        block
    }

    fn contents_definition(&mut self, kind: &str, contents: Type, rule: Rule) -> ir::StructType {
        self.check_straddling(contents, Layout { rule, by_row: false });
        let members = self.program.types.structure(contents).map(|id| self.members_of(id)).unwrap_or_default();
        self.struct_definition(&format!("type.{kind}.{}", self.element_name(contents)), &members, rule)
    }

    fn element_name(&self, ty: Type) -> String {
        let scalar_name = |scalar: Scalar| match scalar {
            Scalar::Int16 => "short",
            Scalar::Uint16 => "ushort",
            other => other.name().trim_end_matches("_t"),
        };
        match self.kind(ty) {
            TypeKind::Numeric(scalar, shape) if shape.count() == 1 => scalar_name(scalar).into(),
            TypeKind::Numeric(scalar, shape) if shape.is_grid() => {
                format!("mat{}v{}{}", shape.size().0, shape.size().1, scalar_name(scalar))
            }
            TypeKind::Numeric(scalar, shape) => format!("v{}{}", shape.count(), scalar_name(scalar)),
            TypeKind::Struct(id) => self.text(self.program[id].name.symbol).into(),
            TypeKind::BufferPointer { .. } => "BufferPointer".into(),
            _ => String::new(),
        }
    }

    /// A `cbuffer`, a `tbuffer` or `$Globals`.
    pub(in crate::lower) fn declare_buffer(&mut self, id: BufferId) {
        if self.resources.buffers.contains_key(&id) {
            return;
        }
        let Buffer { declared, kind, ref members } = self.program[id];
        let (name, record) = (self.text(declared.name.symbol), record_name(declared.attributes));
        let is_texture_buffer = kind == BufferKind::Texture && record.is_none();
        let resource = Resource::Constants { is_texture_buffer, contents: Type::VOID };
        let rule =
            if record.is_some() { Rule::of_storage_buffers(self.options.layout) } else { self.rule_of(resource) };
        let members: Vec<_> = (members.iter().map(|&member| self.program[member].declared))
            .map(|member| Declared {
                placement: member
                    .placement
                    .filter(|placement| kind == BufferKind::Globals || placement.offset.is_some()),
                ..member
            })
            .collect();
        let definition = self.struct_definition(
            &record.map_or(format!("type.{name}"), |record| format!("type.{record}.{name}")),
            &members,
            rule,
        );
        let block = self.as_block(definition, is_texture_buffer.then_some(false));
        let class =
            if record.is_some() { StorageClass::ShaderRecordBufferKHR } else { self.descriptor_class(resource) };
        let variable = self.module.add_global(name, class, block, declared.name.span);
        self.resources.buffers.insert(id, (variable, rule));
        self.apply_inline_decorations(variable, declared.attributes);
        match (record, declared.attributes.get(AttributeKind::Binding)) {
            (Some(_), Some(binding)) => self.report(binding.span, "a shader record has no binding"),
            (Some(_), None) => {}
            (None, _) => {
                let group = self.add_bound(
                    declared,
                    if kind == BufferKind::Globals { Role::Globals } else { Role::Declared },
                    register_class(resource),
                    false,
                );
                self.resources.declared[group.bound as usize].variables.push((variable, 0));
                if kind != BufferKind::Globals {
                    self.reflect_type(variable, if is_texture_buffer { "tbuffer" } else { "cbuffer" });
                }
            }
        }
    }

    pub(in crate::lower) fn buffer_member(&mut self, buffer: BufferId, member: VariableId) -> Place {
        let (variable, rule) = self.resources.buffers[&buffer];
        let index = self.program[buffer].members.partition_point(|&other| other < member);
        Place::Memory(self.b().member(variable, index as u32), self.member_layout(rule, &self.program[member].declared))
    }

    /// A push constant block or a shader record.
    pub(in crate::lower) fn declare_unbound_block(&mut self, declared: Declared<'a>, storage: Storage) -> Place {
        let (kind, contents) = match self.program.types.resource(declared.ty).and_then(Resource::element) {
            Some(contents) => ("ConstantBuffer", contents),
            None => (record_name(declared.attributes).unwrap_or("PushConstant"), declared.ty),
        };
        let layout = self.storage_layout(contents, None);
        let definition = self.contents_definition(kind, contents, layout.rule);
        let block = self.as_block(definition, None);
        let class = if storage == Storage::PushConstant {
            StorageClass::PushConstant
        } else {
            StorageClass::ShaderRecordBufferKHR
        };
        Place::Memory(self.module.add_global(self.text(declared.name.symbol), class, block, declared.name.span), layout)
    }
}

fn record_name(attributes: Attributes) -> Option<&'static str> {
    let names = [(true, "ShaderRecordBufferNV"), (false, "ShaderRecordBufferKHR")];
    names.into_iter().find(|&(is_nv, _)| attributes.has(AttributeKind::ShaderRecord { is_nv })).map(|(_, name)| name)
}
