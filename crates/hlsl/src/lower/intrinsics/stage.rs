//! Intrinsics that belong to a stage, or that speak to the pipeline.

use spirefly_ir::{Hint, Operand};
use spirefly_target::Stage;

use super::*;
use crate::builtins::{StageAction, memory};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn stage_operation(&mut self, action: StageAction, call: Call<'a>) -> Value {
        let Call { arguments, result, .. } = call;
        let needed = match action {
            StageAction::Interpolate(_) | StageAction::AtVertex => Some(Stage::Pixel),
            StageAction::Emit | StageAction::EndPrimitive => Some(Stage::Geometry),
            StageAction::SetMeshOutputs => Some(Stage::Mesh),
            StageAction::DispatchMesh => Some(Stage::Amplification),
            _ => None,
        };
        if let Some(stage) = needed.filter(|&stage| stage != self.entry.stage) {
            return self.fail(result, format!("`{}` can be used only in a {} shader", call.name, stage.name()));
        }
        match action {
            StageAction::Barrier => {
                let is_resource = self.program.types.resource(arguments[0].ty).is_some();
                let kinds = if is_resource {
                    memory::UNORDERED
                } else {
                    self.constant_argument(arguments[0], "a barrier's memory")
                };
                let flags = self.constant_argument(arguments[1], "a barrier's semantics");
                if kinds > 0xF || flags > if self.options.profile.model.minor >= 9 { 0xF } else { 0x7 } {
                    return self.fail(result, "this `Barrier` has a flag that does not exist");
                }
                self.barrier(kinds, flags)
            }
            StageAction::Clip => {
                let (value, ty) = (self.value(arguments[0]), arguments[0].ty);
                let negatives = self.by_rows(ty.with(Scalar::Bool), &[value], |lowerer, row, operands| {
                    lowerer.with_number(Less, row.with(Scalar::Float), operands[0], 0)
                });
                let is_clipped = self.all_or_any(false, negatives, self.parts(ty).1);
                self.b().begin_if(is_clipped, Hint::None);
                self.discard();
                self.b().end_if();
                self.nothing()
            }
            StageAction::Derivative(op) => {
                // Vulkan takes derivatives of 32-bit floats only.
                let wide = if self.parts(result).0.width() == 32 { result } else { result.with(Scalar::Float) };
                let value = self.value_as(arguments[0], wide);
                let derivative = self.by_rows(wide, &[value], |lowerer, row, operands| lowerer.op(op, row, operands));
                self.convert(derivative, wide, result)
            }
            StageAction::Interpolate(op) => self.interpolate(op, call),
            StageAction::AtVertex if self.parts(result).0 == Scalar::Bool => {
                self.fail(result, "a `bool` input cannot be read at a vertex")
            }
            StageAction::AtVertex => {
                self.entry.reads_at_vertices = true;
                let operands = self.values(arguments);
                self.b().at_vertex(operands[0], operands[1])
            }
            StageAction::NonUniform => {
                let index = self.value(arguments[0]);
                self.b().non_uniform(index)
            }
            StageAction::IsHelperLane => self.is_helper_lane(),
            StageAction::IsMapped => {
                self.entry.checks_residency = true;
                self.each_row(Op::ImageSparseTexelsResident, call)
            }
            StageAction::ReadClock => self.each_row(Op::ReadClockKHR, call),
            StageAction::DebugBreak => self.non_semantic("NonSemantic.DebugBreak", &[]),
            StageAction::Print => {
                let Some(format) = self.program.text_of(arguments[0]) else {
                    return self.fail(result, "`printf` needs a string");
                };
                let mut operands = vec![Operand::StringId(self.module.symbol(self.text(format)))];
                operands.extend(self.values(&arguments[1..]).into_iter().map(Operand::Value));
                self.non_semantic("NonSemantic.DebugPrintf", &operands)
            }
            StageAction::ExecutionMode { takes_ids } => {
                let (mode, mut operands) = (self.constant_argument(arguments[0], "an execution mode"), Vec::new());
                for argument in &arguments[1..] {
                    if takes_ids {
                        operands.push(self.constant_operand(argument).into())
                    } else {
                        operands.extend(self.literal_operands(argument))
                    }
                }
                self.add_mode(ir::ExecutionMode { mode, operands });
                self.nothing()
            }
            StageAction::Emit | StageAction::EndPrimitive => {
                let stream = self.place(arguments[0]);
                let vertex = arguments.get(1).map(|vertex| (self.value(vertex), vertex.ty));
                self.emit(stream, vertex);
                self.nothing()
            }
            StageAction::SetMeshOutputs => {
                let counts = self.values(arguments);
                self.set_mesh_outputs(counts[0], counts[1]);
                self.nothing()
            }
            StageAction::DispatchMesh => {
                let counts = self.values(&arguments[..3]);
                self.barrier(memory::GROUP_SHARED, crate::builtins::barrier::SYNC);
                self.dispatch_mesh(&counts, arguments[3]);
                self.nothing()
            }
        }
    }

    /// The one instruction of a set that tools watch for.
    fn non_semantic(&mut self, set: &str, operands: &[Operand]) -> Value {
        let operands = [&[Operand::String(self.module.symbol(set))], operands].concat();
        self.b().inst(ir::Op::Extended(1), ir::Type::VOID, &operands)
    }

    fn interpolate(&mut self, op: Glsl, call: Call<'a>) -> Value {
        if !self.parts(call.result).0.is_float() {
            return self.value(call.arguments[0]);
        }
        let mut operands = self.values(call.arguments);
        if op == Glsl::InterpolateAtOffset {
            // HLSL's offset is four signed bits, in sixteenths of a pixel.
            let (integers, floats) = (call.arguments[1].ty, call.arguments[1].ty.with(Scalar::Float));
            let steps = self.extract_bits(operands[1], integers, Bits { offset: 0, width: 4 });
            let steps = self.convert(steps, integers, floats);
            operands[1] = self.with_number(Multiply, floats, steps, 1.0 / 16.0);
        }
        self.by_rows(call.result, &operands, |lowerer, row, operands| lowerer.op(op, row, operands))
    }

    fn demotes(&self) -> bool {
        self.is_at_least(SpirvVersion::V1_6) || self.options.names_extension("SPV_EXT_demote_to_helper_invocation")
    }

    pub(in crate::lower) fn discard(&mut self) {
        if !matches!(self.entry.stage, Stage::Pixel | Stage::Library) {
            return self.report(self.span, "only a pixel shader can discard");
        }
        self.effect(if self.demotes() { Op::DemoteToHelperInvocation } else { Op::Kill }, &[]);
    }

    pub(in crate::lower) fn is_helper_lane(&mut self) -> Value {
        match () {
            () if self.entry.stage != Stage::Pixel => self.module.bool(false),
            () if self.is_at_least(SpirvVersion::V1_6) => {
                self.read_built_in(spirv::BuiltIn::HelperInvocation, Type::BOOL)
            }
            () => self.op(Op::IsHelperInvocationEXT, Type::BOOL, &[]),
        }
    }
}
