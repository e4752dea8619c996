//! Inline SPIR-V: the `vk::ext_` attributes, and `vk::SpirvType`.

use spirefly_ir::Operand;
use spirv::{BuiltIn, Capability};

use super::*;
use crate::warnings;

const TYPE_CAPABILITIES: [Capability; 4] =
    [Capability::Int16, Capability::Int64, Capability::Float16, Capability::Float64];

/// The built-ins that a shader can write.
const OUTPUT_BUILT_INS: [BuiltIn; 26] = {
    use BuiltIn::*;
    [
        Position,
        PointSize,
        ClipDistance,
        CullDistance,
        PrimitiveId,
        Layer,
        ViewportIndex,
        TessLevelOuter,
        TessLevelInner,
        SampleMask,
        FragDepth,
        PrimitiveShadingRateKHR,
        FragStencilRefEXT,
        ViewportMaskNV,
        SecondaryPositionNV,
        SecondaryViewportMaskNV,
        PositionPerViewNV,
        ViewportMaskPerViewNV,
        TaskCountNV,
        PrimitiveCountNV,
        PrimitiveIndicesNV,
        LayerPerViewNV,
        PrimitivePointIndicesEXT,
        PrimitiveLineIndicesEXT,
        PrimitiveTriangleIndicesEXT,
        CullPrimitiveEXT,
    ]
};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn require_features(&mut self, attributes: Attributes) {
        for attribute in attributes.0 {
            match (attribute.kind, attribute.integer(0), attribute.text(0).map(|text| self.text(text))) {
                // The writer declares these if, and only if, the module has such a type.
                (AttributeKind::Capability, Some(number), _)
                    if TYPE_CAPABILITIES.iter().any(|&known| known as u32 == number) => {}
                (AttributeKind::Capability, Some(number), _) if !self.module.capabilities.contains(&number) => {
                    self.module.capabilities.push(number)
                }
                (AttributeKind::Extension, _, Some(name))
                    if !self.module.extensions.iter().any(|known| known == name) =>
                {
                    self.module.extensions.push(name.into())
                }
                _ => {}
            }
        }
    }

    /// The decorations that the attributes ask for. Their capabilities and extensions are taken too.
    pub(super) fn inline_decorations(&mut self, attributes: Attributes<'a>) -> Vec<Decoration> {
        self.require_features(attributes);
        let is_decoration = |attribute: &&Attribute| {
            matches!(
                attribute.kind,
                AttributeKind::Decorate | AttributeKind::DecorateId | AttributeKind::DecorateString
            )
        };
        let decoration = |attribute: &Attribute<'a>| {
            let operands = attribute.arguments[1..].iter().map(|&argument| self.attribute_operand(argument)).collect();
            Decoration { kind: attribute.integer(0).unwrap_or_default(), operands }
        };
        attributes.0.iter().filter(is_decoration).map(decoration).collect()
    }

    pub(super) fn attribute_operand(&mut self, argument: AttributeArgument<'a>) -> Operand {
        match argument {
            AttributeArgument::Integer(number) => Operand::Literal(number),
            AttributeArgument::Text(text) => Operand::String(self.module.symbol(self.text(text))),
            AttributeArgument::Value(expr) => Operand::Value(self.constant_operand(expr)),
        }
    }

    /// A constant or a specialization constant.
    pub(super) fn constant_operand(&mut self, expr: &Expr<'a>) -> Value {
        match (self.program.evaluate(expr), expr.kind) {
            (Some(value), _) => self.constant_value(expr.ty, &mut value.iter()),
            (_, ExprKind::Variable(id)) if self.program[id].storage == Storage::SpecializationConstant => {
                self.value(expr)
            }
            _ => self.at(expr.span, |lowerer| lowerer.fail(expr.ty, "this must be a constant")),
        }
    }

    /// The words of a constant, as an instruction holds them in place.
    pub(super) fn literal_operands(&mut self, expr: &Expr<'a>) -> SmallVec<[Operand; 2]> {
        if let Some(text) = self.program.text_of(expr) {
            return SmallVec::from_slice(&[Operand::String(self.module.symbol(self.text(text)))]);
        }
        match (self.program.evaluate(expr).as_deref(), self.program.types.arithmetic(expr.ty)) {
            (Some(&[bits]), Some((scalar, _))) => literal_words(scalar, bits),
            _ => {
                self.report(expr.span, "this operand must be a constant scalar");
                SmallVec::new()
            }
        }
    }

    pub(super) fn apply_inline_decorations(&mut self, global: Value, attributes: Attributes<'a>) {
        self.inline_decorations(attributes).into_iter().for_each(|decoration| self.decorate(global, decoration));
    }

    /// A variable with `vk::ext_storage_class`, `vk::ext_builtin_input` or `vk::ext_builtin_output`.
    pub(super) fn inline_variable(&mut self, declared: Declared<'a>, class: u32) -> Place {
        let Some(class) = StorageClass::from_u32(class) else {
            return Place::Value(self.fail(declared.ty, format!("{class} is not a storage class that is supported")));
        };
        let built_in = declared.attributes.0.iter().find_map(|attribute| match attribute.kind {
            AttributeKind::BuiltInInput | AttributeKind::BuiltInOutput => Some((attribute, attribute.integer(0)?)),
            AttributeKind::Decorate if attribute.integer(0) == Some(spirv::Decoration::BuiltIn as u32) => {
                Some((attribute, attribute.integer(1)?))
            }
            _ => None,
        });
        let Some((attribute, number)) = built_in else {
            let pointer = self.global(declared, class);
            if class == StorageClass::Input {
                self.keep_flat(pointer, declared.ty);
            }
            return Place::Memory(pointer, Layout::LOGICAL);
        };
        if self.built_ins.keys().any(|key| key.0 == number && key.1 != class) {
            self.report(attribute.span, format!("built-in {number} cannot be both an input and an output"));
        }
        if let Some(input) =
            BuiltIn::from_u32(number).filter(|known| class == StorageClass::Output && !OUTPUT_BUILT_INS.contains(known))
        {
            let text =
                || format!("built-in {number} is `{input:?}`, which is not an output, so the module will not be valid");
            self.diagnostics.warn(warnings::INVALID_BUILT_IN, attribute.span, text);
        }
        let ty = self.ir_type(declared.ty);
        let pointer = self.built_in_variable(number, class, ty);
        self.module.global_mut(pointer).name = Some(self.module.symbol(self.text(declared.name.symbol)));
        if class == StorageClass::Input {
            self.keep_flat(pointer, declared.ty);
        }
        self.apply_inline_decorations(pointer, declared.attributes);
        Place::Memory(pointer, Layout::LOGICAL)
    }

    /// The call of a function that stands for one instruction.
    pub(super) fn inline_instruction(&mut self, id: FunctionId, arguments: Exprs<'a>) -> Option<Value> {
        let function = &self.program[id];
        let result = function.declared.ty;
        if let (None, &[TemplateValue::Type(matrix, _)]) = (function.body, function.template_arguments)
            && self.text(function.declared.name.symbol) == "__builtin_spv_CooperativeMatrixLengthKHR"
        {
            let matrix = self.ir_type(matrix);
            return Some(self.b().inst(
                ir::Op::Raw(Op::CooperativeMatrixLengthKHR as u32),
                ir::Type::U32,
                &[Operand::Type(matrix)],
            ));
        }
        let attribute = function.declared.attributes.get(AttributeKind::Instruction)?;
        let (opcode, set) = (attribute.integer(0)?, attribute.text(1).map(|set| self.text(set)).unwrap_or_default());
        let glsl = spirv::GlslStd450Op::from_u32(opcode).filter(|_| set == "GLSL.std.450");
        let mut operands = SmallVec::<[Operand; 8]>::new();
        operands.extend((!set.is_empty() && glsl.is_none()).then(|| Operand::String(self.module.symbol(set))));
        let (object, rest) = arguments.split_at(usize::from(function.object.is_some()));
        operands.extend(self.values(object).into_iter().map(Operand::Value));
        for (argument, &parameter) in rest.iter().zip(function.parameters) {
            let declared = self.program[parameter].declared;
            if declared.attributes.has(AttributeKind::Literal) {
                operands.extend(self.literal_operands(argument));
            } else {
                operands.push(self.instruction_operand(argument, declared.is_output()));
            }
        }
        if let (true, &[Operand::Literal(low), ref high @ ..]) =
            (set.is_empty() && opcode == Op::Constant as u32, &operands[..])
        {
            let high = high.first().and_then(|word| word.literal()).unwrap_or(0);
            return Some(self.bits(result, u64::from(high) << 32 | u64::from(low)));
        }
        let (ty, decorations) = (self.ir_type(result), self.inline_decorations(function.declared.attributes));
        let op = match glsl {
            Some(op) => op.into(),
            None if !set.is_empty() => ir::Op::Extended(opcode),
            None if decorations.is_empty() => self.b().recognize(opcode, ty, &operands),
            None => ir::Op::Raw(opcode),
        };
        let value = self.b().inst(op, ty, &operands);
        for decoration in decorations {
            self.b().decorate(value, &decoration);
        }
        Some(value)
    }

    fn instruction_operand(&mut self, argument: &Expr<'a>, is_reference: bool) -> Operand {
        if let Some(text) = self.program.text_of(argument) {
            return Operand::StringId(self.module.symbol(self.text(text)));
        }
        Operand::Value(match (self.place(argument), self.program.types.resource(argument.ty)) {
            (place, Some(resource)) => {
                let pointer = self.resource_at(&place, argument.ty);
                let is_handle =
                    matches!(resource, Resource::Image(_) | Resource::Sampler { .. } | Resource::AccelerationStructure);
                if is_handle && !is_reference { self.b().load(pointer) } else { pointer }
            }
            (place, _) if matches!(self.kind(argument.ty), TypeKind::RayQuery { .. }) => self.load(&place, argument.ty),
            (Place::Memory(pointer, _), _) if is_reference => pointer,
            _ if is_reference => self.at(argument.span, |lowerer| {
                lowerer.fail(argument.ty, "a `vk::ext_reference` argument must be a variable")
            }),
            (place, _) => self.load(&place, argument.ty),
        })
    }

    pub(super) fn spirv_type(&mut self, written: &SpirvType, layout: Layout) -> ir::Type {
        let mut operands = Vec::new();
        for &operand in &written.operands {
            match self.kind(operand) {
                TypeKind::IntegralConstant(ty, bits) => operands.push(Operand::Value(self.scalar_constant(ty, bits))),
                TypeKind::SpirvLiteral(constant) if let TypeKind::IntegralConstant(ty, bits) = self.kind(constant) => {
                    operands.extend(literal_words(self.parts(ty).0, bits))
                }
                TypeKind::SpirvLiteral(_) => self.report(
                    self.span,
                    format!("in {}, the argument must be a `vk::integral_constant`", self.show(operand)),
                ),
                TypeKind::Resource(resource) => operands.push(Operand::Type(self.descriptor_type(resource, None))),
                _ => operands.push(Operand::Type(self.laid_out(operand, layout))),
            }
        }
        // SPIR-V forbids declaring one of these twice, so they must be the types that the compiler itself would make.
        let types = &mut self.module.types;
        match (Op::from_u32(written.opcode), &operands[..]) {
            (Some(Op::TypeBool), []) => ir::Type::BOOL,
            (Some(Op::TypeInt), &[Operand::Literal(bits @ (8 | 16 | 32 | 64)), Operand::Literal(sign)]) => {
                types.scalar(ir::Scalar::Int { bits: bits as u8, signed: sign != 0 })
            }
            (Some(Op::TypeFloat), &[Operand::Literal(bits @ (16 | 32 | 64))]) => {
                types.scalar(ir::Scalar::Float { bits: bits as u8 })
            }
            (Some(Op::TypeVector), &[Operand::Type(element), Operand::Literal(count @ 2..=4)])
                if types.is_scalar(element) =>
            {
                types.vector(element, count)
            }
            (Some(Op::TypeMatrix), &[Operand::Type(column), Operand::Literal(count @ 2..=4)])
                if types.is_vector(column) =>
            {
                types.matrix(column, count)
            }
            (Some(Op::TypeSampler), []) => types.intern(ir::TypeKind::Sampler),
            (Some(Op::TypeSampledImage), &[Operand::Type(image)]) if types.image(image).is_some() => {
                types.intern(ir::TypeKind::SampledImage(image))
            }
            (Some(Op::TypeRayQueryKHR), []) => types.intern(ir::TypeKind::RayQuery),
            (Some(Op::TypeAccelerationStructureKHR), []) => types.intern(ir::TypeKind::AccelerationStructure),
            (Some(Op::TypePointer), &[Operand::Literal(class), Operand::Type(pointee)])
                if let Some(class) = StorageClass::from_u32(class) =>
            {
                types.pointer(class, pointee)
            }
            _ => types.intern_opaque(ir::OpaqueType { opcode: written.opcode, operands, decorations: Vec::new() }),
        }
    }
}

fn literal_words(scalar: Scalar, bits: u64) -> SmallVec<[Operand; 2]> {
    let bits = constant::convert(scalar, scalar.concrete(), bits);
    [bits as u32, (bits >> 32) as u32][..scalar.concrete().width().div_ceil(32) as usize]
        .iter()
        .map(|&word| Operand::Literal(word))
        .collect()
}
