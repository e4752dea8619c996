//! Types, constants and globals, with their names and decorations.

use spirefly_ir::{Constant, Decoration, Operand, Scalar, Symbol, Type, TypeKind, Value, ValueKind};
use spirv::{Decoration as Kind, Op as Core, StorageClass};

use super::words::{Words, push_number};
use super::{Id, Writer};

impl Writer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> Id {
        if self.types[ty.index()] == 0 {
            self.declare_type(ty);
        }
        self.types[ty.index()]
    }

    fn declare_type(&mut self, ty: Type) {
        let types = &self.module.types;
        self.need_for_type(ty);
        self.types[ty.index()] = match types[ty] {
            TypeKind::Void => self.unique_type(Core::TypeVoid, &[]),
            TypeKind::Scalar(Scalar::Bool) => self.unique_type(Core::TypeBool, &[]),
            TypeKind::Scalar(Scalar::Int { bits, signed }) => {
                self.unique_type(Core::TypeInt, &[bits.into(), signed.into()])
            }
            TypeKind::Scalar(Scalar::Float { bits }) => self.unique_type(Core::TypeFloat, &[bits.into()]),
            TypeKind::Vector { element, count } => self.type_of_parts(Core::TypeVector, element, &[count]),
            TypeKind::Matrix { column, count } => self.type_of_parts(Core::TypeMatrix, column, &[count]),
            TypeKind::Array { element, count, stride } => self.array(element, Some(count), stride),
            TypeKind::RuntimeArray { element, stride } => self.array(element, None, stride),
            TypeKind::Struct(_) => return self.structure(ty),
            TypeKind::Pointer { class, pointee } => self.pointer(ty, class, pointee),
            TypeKind::Image(image) => {
                let shape = [image.dim as u32, image.depth.into(), image.arrayed.into(), image.multisampled.into()];
                let operands = [&shape[..], &[image.sampled.into(), image.format as u32]].concat();
                self.type_of_parts(Core::TypeImage, image.sampled_type, &operands)
            }
            TypeKind::Sampler => self.unique_type(Core::TypeSampler, &[]),
            TypeKind::SampledImage(image) => self.type_of_parts(Core::TypeSampledImage, image, &[]),
            TypeKind::AccelerationStructure => self.unique_type(Core::TypeAccelerationStructureKHR, &[]),
            TypeKind::RayQuery => self.unique_type(Core::TypeRayQueryKHR, &[]),
            TypeKind::Opaque(_) => {
                let opaque = types.opaque(ty).expect("an opaque type");
                let key = self.outer_operands(&[opaque.opcode], &opaque.operands);
                let id = if opaque.decorations.is_empty() {
                    self.type_with_key(key)
                } else {
                    self.new_type(key[0], &key[1..])
                };
                self.decorate_all(&[id], &opaque.decorations);
                id
            }
        };
    }

    fn new_type(&mut self, opcode: u32, operands: &[u32]) -> Id {
        let mut words = Words::from_slice(&[self.new_id()]);
        words.extend_from_slice(operands);
        self.declarations.raw(opcode, &words);
        words[0]
    }

    fn type_with_key(&mut self, key: Words) -> Id {
        if let Some(&id) = self.unique_types.get(&key) {
            return id;
        }
        let id = self.new_type(key[0], &key[1..]);
        self.unique_types.insert(key, id);
        id
    }

    pub(super) fn unique_type(&mut self, op: Core, operands: &[u32]) -> Id {
        self.type_with_key(std::iter::once(op as u32).chain(operands.iter().copied()).collect())
    }

    fn type_of_parts(&mut self, op: Core, part: Type, rest: &[u32]) -> Id {
        let head = [op as u32, self.ty(part)];
        self.type_with_key(head.iter().chain(rest).copied().collect())
    }

    fn array(&mut self, element: Type, count: Option<u32>, stride: Option<u32>) -> Id {
        let mut operands = Words::from_slice(&[self.ty(element)]);
        operands.extend(count.map(|count| self.u32(count)));
        let op = if count.is_some() { Core::TypeArray } else { Core::TypeRuntimeArray };
        let Some(stride) = stride else { return self.unique_type(op, &operands) };
        let id = self.new_type(op as u32, &operands);
        self.annotations.inst(Core::Decorate, &[id, Kind::ArrayStride as u32, stride]);
        id
    }

    fn pointer(&mut self, ty: Type, class: StorageClass, pointee: Type) -> Id {
        let types = &self.module.types;
        let target = types.without_arrays(pointee);
        // A struct may point at itself, so inside one a pointer to an unwritten struct is only promised.
        if self.open_structs > 0 && types.structure(target).is_some() && self.types[target.index()] == 0 {
            let id = self.new_id();
            self.declarations.inst(Core::TypeForwardPointer, &[id, class as u32]);
            self.forward_pointers.push(ty);
            return id;
        }
        let pointee = self.ty(pointee);
        match self.types[ty.index()] {
            0 => self.unique_type(Core::TypePointer, &[class as u32, pointee]),
            promised => promised,
        }
    }

    fn structure(&mut self, ty: Type) {
        let types = &self.module.types;
        let definition = types.structure(ty).expect("a struct");
        self.open_structs += 1;
        let members: Words = definition.members.iter().map(|member| self.ty(member.ty)).collect();
        self.open_structs -= 1;
        let id = self.new_type(Core::TypeStruct as u32, &members);
        self.types[ty.index()] = id;
        self.name(id, definition.name);
        for (index, member) in (0..).zip(&definition.members) {
            if let Some(name) = member.name {
                self.names.inst_with_text(Core::MemberName, &[id, index], self.module.text(name));
            }
            self.decorate_all(&[id, index], &member.decorations);
        }
        self.decorate_all(&[id], &definition.decorations);
        while self.open_structs == 0
            && let Some(pointer) = self.forward_pointers.pop()
        {
            let (class, pointee) = types.as_pointer(pointer).expect("a pointer");
            let operands = [self.types[pointer.index()], class as u32, self.ty(pointee)];
            self.declarations.inst(Core::TypePointer, &operands);
        }
    }

    pub(super) fn name(&mut self, id: Id, name: Option<Symbol>) {
        if let Some(name) = name {
            self.names.inst_with_text(Core::Name, &[id], self.module.text(name));
        }
    }

    /// `target` is an id, or a struct's id and a member's index.
    pub(super) fn decorate_all(&mut self, target: &[u32], decorations: &[Decoration]) {
        decorations.iter().for_each(|decoration| self.decorate(target, decoration.kind, &decoration.operands));
    }

    pub(super) fn decorate(&mut self, target: &[u32], kind: u32, operands: &[Operand]) {
        // Vulkan's memory model says this on each access instead.
        if self.uses_vulkan_model && [Kind::Coherent as u32, Kind::Volatile as u32].contains(&kind) {
            return;
        }
        self.need_for_decoration(kind);
        let is_text = !operands.is_empty() && operands.iter().all(|operand| matches!(operand, Operand::String(_)));
        let has_ids = operands.iter().any(|operand| matches!(operand, Operand::Value(_) | Operand::Type(_)));
        let op = match (target.len(), is_text) {
            (1, true) => Core::DecorateString,
            (1, false) if has_ids => Core::DecorateId,
            (1, false) => Core::Decorate,
            (_, true) => Core::MemberDecorateString,
            (_, false) => Core::MemberDecorate,
        };
        let mut words = Words::from_slice(target);
        words.push(kind);
        operands.iter().for_each(|&operand| self.push_outer_operand(&mut words, operand));
        self.annotations.inst(op, &words);
    }

    pub(super) fn mark(&mut self, id: Id, kind: Kind) {
        self.decorate(&[id], kind as u32, &[]);
    }

    /// The id of a constant or a global.
    #[inline]
    pub(super) fn outer_value(&mut self, value: Value) -> Id {
        match value.kind() {
            ValueKind::Constant(index) => {
                if self.constants[index] == 0 {
                    self.constants[index] = self.constant(value);
                }
                self.constants[index]
            }
            ValueKind::Global(index) => {
                if self.globals[index] == 0 {
                    self.global(index);
                }
                self.globals[index]
            }
            _ => panic!("{value:?} belongs to a function"),
        }
    }

    pub(super) fn u32(&mut self, value: u32) -> Id {
        self.scalar(Type::U32, value.into())
    }

    pub(super) fn scalar(&mut self, ty: Type, bits: u64) -> Id {
        if let Some(&id) = self.scalars.get(&(ty, bits)) {
            return id;
        }
        let id = self.number(ty, bits, [Core::ConstantFalse, Core::ConstantTrue, Core::Constant]);
        self.scalars.insert((ty, bits), id);
        id
    }

    fn number(&mut self, ty: Type, bits: u64, [if_false, if_true, numeric]: [Core; 3]) -> Id {
        let mut words = Words::new();
        let op = match self.module.types.scalar_of(ty).expect("a scalar") {
            Scalar::Bool if bits == 0 => if_false,
            Scalar::Bool => if_true,
            scalar => {
                push_number(&mut words, scalar, bits);
                numeric
            }
        };
        self.declare(op, ty, &words)
    }

    pub(super) fn declare(&mut self, op: Core, ty: Type, operands: &[u32]) -> Id {
        let mut words = Words::from_slice(&[self.ty(ty), self.new_id()]);
        words.extend_from_slice(operands);
        self.declarations.inst(op, &words);
        words[1]
    }

    fn constant(&mut self, value: Value) -> Id {
        let module = self.module;
        let (ty, constant) = module.typed_constant(value).expect("a constant");
        let (op, operands) = match constant {
            Constant::Scalar(bits) => return self.scalar(ty, *bits),
            Constant::Spec(index) => {
                let spec = &module.spec_constants[*index as usize];
                let ops = [Core::SpecConstantFalse, Core::SpecConstantTrue, Core::SpecConstant];
                let id = self.number(ty, spec.default_bits, ops);
                self.name(id, spec.name);
                self.decorate_all(&[id], &spec.decorations);
                return id;
            }
            Constant::Composite(parts) => {
                (Core::ConstantComposite, parts.iter().map(|&part| self.outer_value(part)).collect())
            }
            Constant::Null if self.holds_physical_pointer(ty) => return self.null_with_pointers(ty),
            Constant::Null => (Core::ConstantNull, Words::new()),
            Constant::Undef => (Core::Undef, Words::new()),
            Constant::SpecOp(Core::CompositeConstruct, parts) => {
                (Core::SpecConstantComposite, self.outer_operands(&[], parts))
            }
            Constant::SpecOp(op, operands) => (Core::SpecConstantOp, self.outer_operands(&[*op as u32], operands)),
        };
        self.declare(op, ty, &operands)
    }

    fn holds_physical_pointer(&self, ty: Type) -> bool {
        let types = &self.module.types;
        let ty = types.without_arrays(ty);
        types.as_pointer(ty).is_some()
            || types
                .structure(ty)
                .is_some_and(|it| it.members.iter().any(|member| self.holds_physical_pointer(member.ty)))
    }

    /// SPIR-V has no constant for a physical pointer, so a zeroed composite leaves those undefined.
    fn null_with_pointers(&mut self, ty: Type) -> Id {
        let types = &self.module.types;
        match types.part_count(ty) {
            _ if !self.holds_physical_pointer(ty) => self.declare(Core::ConstantNull, ty, &[]),
            None => self.declare(Core::Undef, ty, &[]),
            Some(count) => {
                let parts: Words = (0..count).map(|index| self.null_with_pointers(types.part(ty, index))).collect();
                self.declare(Core::ConstantComposite, ty, &parts)
            }
        }
    }

    fn global(&mut self, index: usize) {
        let module = self.module;
        let global = &module.globals[index];
        let user = std::mem::replace(&mut self.span, global.span);
        let mut operands = Words::from_slice(&[module.class_of(global) as u32]);
        operands.extend(global.initializer.map(|value| self.outer_value(value)));
        // What a decoration names must come before its target.
        for named in
            global.decorations.iter().flat_map(|decoration| &decoration.operands).filter_map(|operand| operand.value())
        {
            self.outer_value(named);
        }
        let id = self.declare(Core::Variable, global.ty, &operands);
        self.globals[index] = id;
        self.name(id, global.name);
        self.decorate_all(&[id], &global.decorations);
        if self.is_volatile(global) && !global.has(Kind::Volatile) {
            self.mark(id, Kind::Volatile);
        }
        if !global.has(Kind::AliasedPointer) && !global.has(Kind::RestrictPointer) {
            self.mark_aliasing(id, global.ty);
        }
        self.need_for_global(global);
        self.describe_global(global, id);
        self.span = user;
    }

    /// A variable or a parameter that holds physical pointers has to say whether they may alias.
    pub(super) fn mark_aliasing(&mut self, id: Id, ty: Type) {
        let types = &self.module.types;
        match types.as_pointer(types.without_arrays(ty)) {
            Some((StorageClass::PhysicalStorageBuffer, _)) => self.mark(id, Kind::Aliased),
            Some((_, pointee)) if types.as_pointer(types.without_arrays(pointee)).is_some() => {
                self.mark(id, Kind::AliasedPointer)
            }
            _ => {}
        }
    }
}
