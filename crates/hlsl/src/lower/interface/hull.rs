//! Hull shaders. Vulkan has one function where HLSL has two: every invocation writes its control point, and then the
//! first runs the patch function.

use spirefly_ir::Hint;
use spirv::{BuiltIn, Scope};

use super::*;
use crate::program::operator::BinaryOperator;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn hull_shader(&mut self, id: FunctionId) {
        let declared = self.program[id].declared;
        let points = self
            .required(&declared, AttributeKind::OutputControlPoints, "outputcontrolpoints")
            .and_then(|points| Some((points.integer(0)?, points.span)));
        if let Some((0 | 33.., span)) = points {
            return self.report(span, "a patch has from 1 to 32 control points");
        }
        let Some((patch_function, (points, _))) = self.patch_function(&declared).zip(points) else {
            return;
        };
        self.roots.push(patch_function);
        self.mode(ExecutionMode::OutputVertices, &[points]);
        let per_point = self.connect(id, signatures(Stage::Hull), Some(points));
        self.entry.patches[1] = Some((per_point.result, declared.ty));
        let point = self.invocation();
        let per_patch = self.connect(patch_function, (Signature::HULL_IN, Some(Signature::PATCH_OUT)), None);
        self.finish_signatures();

        self.run(&per_point, Some(point));
        let barrier = [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|operand| self.uint(operand));
        self.op(Op::ControlBarrier, Type::VOID, &barrier);
        let is_first = self.with_number(BinaryOperator::Equal, Type::UINT, point, 0);
        self.b().begin_if(is_first, Hint::None);
        if self.entry.instances.keys().any(|key| key.0 == patch_function) {
            self.report(declared.name.span, "a hull shader cannot call its patch function");
        }
        self.entry.call_stack.push(id);
        self.entry.instances.retain(|key, _| key.0 != id);
        self.run(&per_patch, None);
        self.b().end_if();
    }

    /// The index of this invocation's control point, from the variable for `SV_OutputControlPointID` if there is one.
    fn invocation(&mut self) -> Value {
        let is_signed =
            self.built_ins.contains_key(&(BuiltIn::InvocationId as u32, StorageClass::Input, ir::Type::I32));
        self.read_built_in(BuiltIn::InvocationId, if is_signed { Type::INT } else { Type::UINT })
    }

    fn patch_function(&mut self, entry: &Declared<'a>) -> Option<FunctionId> {
        let attribute = self.required(entry, AttributeKind::PatchConstantFunction, "patchconstantfunc")?;
        let (program, name) = (self.program, attribute.text(0)?);
        let named = program.function_ids().filter(|&id| {
            program[id].declared.name.symbol == name && program[id].body.is_some() && !program[id].is_member
        });
        // Of overloads, the last one that gives tessellation factors.
        let found = named.max_by_key(|&id| {
            let parameters = program[id].parameters.iter().map(|&parameter| &program[parameter].declared);
            parameters.chain([&program[id].declared]).any(|declared| self.has_factors(declared))
        });
        if found.is_none() {
            self.report(attribute.span, format!("the patch function `{}` is not defined", self.text(name)));
        }
        found
    }

    fn has_factors(&self, declared: &Declared) -> bool {
        let fields = self.program.types.structure(declared.ty).map_or(&[][..], |id| &self.program[id].fields);
        declared
            .semantic
            .is_some_and(|semantic| self.text(semantic.symbol).to_ascii_lowercase().starts_with("sv_tessfactor"))
            || fields.iter().any(|field| self.has_factors(&field.declared))
    }

    /// Both functions see the same control points.
    pub(super) fn patch_port(&mut self, parameter: Declared<'a>) -> Place {
        let TypeKind::Patch { is_output, element, length } = self.kind(parameter.ty) else {
            unreachable!("only patches come here")
        };
        let Some((id, known)) = self.entry.patches[usize::from(is_output)] else {
            if is_output {
                return Place::Value(self.fail(parameter.ty, "only the patch function can take an `OutputPatch`"));
            }
            let id =
                self.declare_varying(Declared { ty: element, ..parameter }, Signature::HULL_POINT_IN, Some(length));
            self.entry.patches[0] = Some((id, element));
            return Place::Varying(id, None);
        };
        let points = self.varying(id).vertices.unwrap_or(0);
        if known != element || points != length {
            return Place::Value(self.fail(
                parameter.ty,
                format!("this patch must be of {points} {}, like the hull shader's", self.show(known)),
            ));
        }
        Place::Varying(id, None)
    }
}
