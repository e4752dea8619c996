//! Ray-tracing pipelines and ray queries.

use spirefly_target::Stage;
use spirv::BuiltIn;

use super::*;
use crate::builtins::RayAction;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn ray_operation(&mut self, action: RayAction, call: Call<'a>) -> Value {
        let (arguments, is_nv) = (call.arguments, self.traces_with_nv());
        let stages: &[Stage] = match action {
            RayAction::Trace => &[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss],
            RayAction::Call => &[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss, Stage::Callable],
            RayAction::Report => &[Stage::Intersection],
            RayAction::End { .. } => &[Stage::AnyHit],
            RayAction::Initialize | RayAction::Query(..) | RayAction::IsNotOpaque => {
                return self.query_operation(action, call);
            }
        };
        if !stages.contains(&self.entry.stage) {
            return self
                .fail(call.result, format!("`{}` cannot be used in a {} shader", call.name, self.entry.stage.name()));
        }
        match action {
            RayAction::Trace => {
                let mut operands = self.ray_operands(&arguments[..7]);
                self.with_payload(StorageClass::RayPayloadKHR, arguments[7], |lowerer, payload| {
                    operands.push(payload);
                    lowerer.effect(if is_nv { Op::TraceNV } else { Op::TraceRayKHR }, &operands)
                })
            }
            RayAction::Call => {
                let index = self.value(arguments[0]);
                self.with_payload(StorageClass::CallableDataKHR, arguments[1], |lowerer, data| {
                    lowerer.effect(if is_nv { Op::ExecuteCallableNV } else { Op::ExecuteCallableKHR }, &[index, data])
                })
            }
            RayAction::Report => {
                let (operands, (variable, _)) =
                    (self.values(arguments), self.ray_variable(StorageClass::HitAttributeKHR, arguments[2]));
                self.b().store(variable, operands[2]);
                self.op(Op::ReportIntersectionKHR, Type::BOOL, &operands[..2])
            }
            _ => {
                let ops =
                    [[Op::IgnoreIntersectionKHR, Op::TerminateRayKHR], [Op::IgnoreIntersectionNV, Op::TerminateRayNV]];
                self.effect(ops[usize::from(is_nv)][usize::from(action == RayAction::End { accepts: true })], &[])
            }
        }
    }

    /// The scene, the numbers after it, and then the fields of the ray.
    fn ray_operands(&mut self, arguments: Exprs<'a>) -> Values {
        let scene = self.resource(arguments[0]);
        let mut operands = self.values(&arguments[1..]);
        let (ray, mut b) = (operands.remove(operands.len() - 1), self.b());
        operands.insert(0, b.load(scene));
        operands.extend((0..4).map(|field| b.extract(ray, &[field])));
        operands
    }

    /// The one variable of this class and type, and its location.
    fn ray_variable(&mut self, class: StorageClass, argument: &Expr<'a>) -> (Value, u32) {
        let known = self.payloads.iter().filter(|entry| entry.0 == class);
        if let Some((entry, location)) = known.clone().zip(0..).find(|(entry, _)| entry.1 == argument.ty) {
            return (entry.2, location);
        }
        let location = known.count() as u32;
        let name = match argument.kind {
            ExprKind::Variable(id) if class != StorageClass::HitAttributeKHR => self.program[id].declared.name,
            _ => Name { symbol: Symbol::default(), span: argument.span },
        };
        if class == StorageClass::RayPayloadKHR {
            self.check_payload(argument.ty, name.span);
        }
        let variable = self.global(Declared::plain(name, argument.ty), class);
        if class != StorageClass::HitAttributeKHR {
            self.decorate(variable, Decoration::new(spirv::Decoration::Location, &[location]));
        }
        self.payloads.push((class, argument.ty, variable));
        (variable, location)
    }

    fn with_payload(
        &mut self,
        class: StorageClass,
        argument: &Expr<'a>,
        launch: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (place, (variable, location)) = (self.place(argument), self.ray_variable(class, argument));
        let sent = self.load(&place, argument.ty);
        self.b().store(variable, sent);
        let operand = if self.traces_with_nv() { self.uint(location) } else { variable };
        let result = launch(self, operand);
        let received = self.b().load(variable);
        self.store(&place, argument.ty, received);
        result
    }

    fn query_operation(&mut self, action: RayAction, call: Call<'a>) -> Value {
        let TypeKind::RayQuery { flags } = self.kind(call.arguments[0].ty) else {
            unreachable!("only a ray query has these methods")
        };
        let query = self.value(call.arguments[0]);
        match action {
            RayAction::Query(op, is_committed) => {
                let mut operands = self.values(&call.arguments[1..]);
                operands.insert(0, query);
                operands.extend(is_committed.map(|is_committed| self.uint(is_committed.into())));
                self.as_declared(call.result, |lowerer, ty| lowerer.op(op, ty, &operands))
            }
            RayAction::IsNotOpaque => {
                let is_opaque = self.op(Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Type::BOOL, &[query]);
                self.op(Op::LogicalNot, Type::BOOL, &[is_opaque])
            }
            _ => {
                let mut operands = self.ray_operands(&call.arguments[1..]);
                operands[1] = self.with_number(Or, Type::UINT, operands[1], flags);
                operands.insert(0, query);
                self.effect(Op::RayQueryInitializeKHR, &operands)
            }
        }
    }

    /// What a variable starts as: each ray query in it is a new one, of which any copy is only another name.
    pub(in crate::lower) fn new_queries(&mut self, ty: Type) -> Value {
        match self.kind(ty) {
            _ if !self.program.contents(ty).has_ray_queries || self.is_oversized(ty) => self.undefined(ty),
            TypeKind::Struct(id) => self.build_struct(id, ty, Self::new_queries),
            TypeKind::Array(element, length) => {
                let elements: Values = (0..length.unwrap_or(0)).map(|_| self.new_queries(element)).collect();
                self.construct(ty, &elements)
            }
            _ => {
                let query = self.module.types.intern(ir::TypeKind::RayQuery);
                self.b().variable("query", query)
            }
        }
    }

    /// SPIR-V gives a transform as a `float4x3`; the other shape is its transpose.
    fn as_declared(&mut self, ty: Type, read: impl FnOnce(&mut Self, Type) -> Value) -> Value {
        let native = if ty == Type::new(Scalar::Float, Shape::Matrix(3, 4)) {
            Type::new(Scalar::Float, Shape::Matrix(4, 3))
        } else {
            ty
        };
        let value = read(self, native);
        if native == ty { value } else { self.transpose(value, native) }
    }

    pub(in crate::lower) fn read_built_in(&mut self, built_in: BuiltIn, ty: Type) -> Value {
        let built_in =
            if built_in == BuiltIn::RayTmaxKHR && self.traces_with_nv() { BuiltIn::HitTNV } else { built_in };
        self.as_declared(ty, |lowerer, ty| {
            let ir_type = lowerer.ir_type(ty);
            let variable = lowerer.built_in_variable(built_in as u32, StorageClass::Input, ir_type);
            lowerer.keep_flat(variable, ty);
            lowerer.b().load(variable)
        })
    }
}

pub fn has_built_in(stage: Stage, built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    let has_hit = matches!(stage, Stage::AnyHit | Stage::ClosestHit);
    let has_object = has_hit || stage == Stage::Intersection;
    match built_in {
        SubgroupLocalInvocationId | SubgroupSize => true,
        _ if stage == Stage::Library => true,
        SubgroupId | NumSubgroups => stage.has_work_groups(),
        LaunchIdKHR | LaunchSizeKHR => stage.is_ray_tracing(),
        WorldRayOriginKHR | WorldRayDirectionKHR | RayTminKHR | RayTmaxKHR | IncomingRayFlagsKHR => {
            has_object || stage == Stage::Miss
        }
        HitKindKHR => has_hit,
        _ => has_object,
    }
}
