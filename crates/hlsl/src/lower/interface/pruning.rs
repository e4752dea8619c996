//! Whether unused variables leave the interface even when they are asked to stay.
//!
//! DXC repairs the code of some shaders before it optimizes, and that step drops what is unused in spite of
//! `-fspv-preserve-interface`, and at `-O0`. Applications lay out their pipelines by the result, so the rule is followed
//! here. It goes by the source alone: code counts if it is called, unless a constant expression rules it out.

use rustc_hash::FxHashSet;
use spirefly_target::Stage;
use spirv::{BuiltIn, Op};

use crate::builtins::{Action, ImageMethod, Role, StageAction};
use crate::options::Options;
use crate::program::*;

/// `roots` are the functions that the pipeline calls.
pub fn prunes(program: &Program, options: &Options, roots: Vec<FunctionId>) -> bool {
    let mut search =
        Search { program, stage: options.profile.stage, seen: roots.iter().copied().collect(), pending: roots };
    if options.bindings.flatten_arrays || options.pack_locations || program.globals.iter().any(|&id| search.global(id))
    {
        return true;
    }
    while let Some(id) = search.pending.pop() {
        let Function { declared, parameters, body, .. } = program[id];
        let mut types = parameters.iter().map(|&parameter| program[parameter].declared.ty).chain([declared.ty]);
        if body.is_some_and(|body| types.any(|ty| search.holds_handle(ty)) || search.block(body)) {
            return true;
        }
    }
    false
}

/// Each method tells whether it has found something that DXC repairs.
struct Search<'p, 'a> {
    program: &'p Program<'a>,
    stage: Stage,
    seen: FxHashSet<FunctionId>,
    pending: Vec<FunctionId>,
}

impl<'a> Search<'_, 'a> {
    fn holds_handle(&self, ty: Type) -> bool {
        let contents = self.program.contents(ty);
        contents.has_resources || contents.has_ray_queries
    }

    fn global(&mut self, id: VariableId) -> bool {
        let Variable { declared: Declared { ty, attributes, .. }, storage, .. } = self.program[id];
        match storage {
            // A struct of resources, or an array of arrays, is taken apart.
            Storage::Descriptor => {
                let element = self.program.types.sequence(ty).map_or(ty, |(element, _)| element);
                self.program.types.resource(element).is_none()
                    || attributes.has(AttributeKind::ImageFormat)
                    || attributes.has(AttributeKind::CombinedImageSampler)
            }
            Storage::Static => self.variable(id),
            Storage::Spirv(_) => {
                attributes.integer(AttributeKind::BuiltInInput).and_then(BuiltIn::from_u32).is_some_and(|input| {
                    matches!(
                        input,
                        BuiltIn::HelperInvocation | BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId
                    )
                })
            }
            _ => false,
        }
    }

    fn variable(&mut self, id: VariableId) -> bool {
        let Variable { declared, initializer, ref value, .. } = self.program[id];
        value.is_none() && (self.holds_handle(declared.ty) || initializer.is_some_and(|value| self.expression(value)))
    }

    fn block(&mut self, block: Block<'a>) -> bool {
        block.iter().any(|statement| match statement.kind {
            StmtKind::Evaluate(expr) | StmtKind::Return(Some(expr)) => self.expression(expr),
            StmtKind::Declare(id) => self.variable(id),
            StmtKind::If(branch) => match self.program.integer(branch.condition) {
                Some(choice) => self.block(if choice != 0 { branch.then } else { branch.otherwise }),
                None => self.expression(branch.condition) || self.block(branch.then) || self.block(branch.otherwise),
            },
            StmtKind::Loop(repeat) => {
                self.block(repeat.before_test)
                    || repeat.condition.into_iter().chain(repeat.step).any(|expr| self.expression(expr))
                    || self.block(repeat.body)
            }
            StmtKind::Switch(selector, cases) => {
                self.expression(selector) || cases.iter().any(|case| self.block(case.body))
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Discard | StmtKind::Return(None) => false,
        })
    }

    fn expression(&mut self, expr: &Expr<'a>) -> bool {
        let is_repaired = match expr.kind {
            ExprKind::Call(id, arguments) => self.call(id, arguments),
            ExprKind::Intrinsic(intrinsic, _) => match intrinsic.action {
                Action::Stage(StageAction::Derivative(Op::Fwidth)) => self.stage != Stage::Pixel,
                Action::Stage(action) => matches!(action, StageAction::Derivative(_) | StageAction::IsHelperLane),
                Action::BuiltIn(built_in) => !matches!(built_in, BuiltIn::SubgroupId | BuiltIn::NumSubgroups),
                _ => false,
            },
            ExprKind::Image(call) => {
                let is_variable_offset =
                    |&(role, value): &(Role, &Expr)| role == Role::Offset && self.program.evaluate(value).is_none();
                matches!(call.method, ImageMethod::Sample { .. }) && call.arguments.iter().any(is_variable_offset)
            }
            _ => false,
        };
        is_repaired || expr.any_operand(&mut |operand| self.expression(operand))
    }

    /// SPIR-V passes only whole local variables by reference.
    fn call(&mut self, id: FunctionId, arguments: Exprs<'a>) -> bool {
        let (program, callee) = (self.program, &self.program[id]);
        if callee.declared.attributes.has(AttributeKind::Instruction) {
            return false;
        }
        if self.seen.insert(id) {
            self.pending.push(id);
        }
        let (object, rest) = arguments.split_at(usize::from(callee.object.is_some()));
        let is_local = |argument: &Expr| matches!(argument.kind, ExprKind::Variable(id) if matches!(program[id].storage, Storage::Local | Storage::Parameter));
        let mut outputs = rest.iter().zip(callee.parameters).filter(|&(argument, &parameter)| {
            program[parameter].declared.is_output() && program[parameter].declared.ty == argument.ty
        });
        object.iter().any(|object| has_address(object) && !is_local(object) && !matches!(object.kind, ExprKind::This))
            || outputs.any(|(argument, _)| has_address(argument) && !is_local(argument))
    }
}

/// Several components of a vector are copied in and out.
fn has_address(expr: &Expr) -> bool {
    expr.is_place() && !matches!(expr.kind, ExprKind::Swizzle(_, swizzle) if swizzle.components().len() > 1)
}
