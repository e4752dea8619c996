//! Calls of built-in functions and methods.

mod atomics;
mod bits;
mod buffers;
mod images;
mod math;
mod rays;
mod stage;
mod waves;

use spirv::{GlslStd450Op as Glsl, Scope};

use super::*;
use crate::builtins::{Action, Intrinsic};
use crate::program::operator::BinaryOperator::*;

/// The intrinsics whose shader model DXC enforces, and the minor version that brought each.
const FIRST_MODELS: [(&str, u8); 4] =
    [("Barrier", 8), ("DebugBreak", 10), ("GetGroupWaveIndex", 10), ("GetGroupWaveCount", 10)];

/// A call, with its arguments still to be lowered.
#[derive(Clone, Copy)]
struct Call<'a> {
    name: &'static str,
    arguments: Exprs<'a>,
    result: Type,
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn intrinsic(&mut self, intrinsic: &Intrinsic, arguments: Exprs<'a>, result: Type) -> Value {
        let call = Call { name: intrinsic.name, arguments, result: result.concrete() };
        if let Some((_, minor)) =
            FIRST_MODELS.iter().find(|first| self.options.profile.model.minor < first.1 && first.0 == call.name)
        {
            return self.fail(result, format!("`{}` needs shader model 6.{minor}", call.name));
        }
        match intrinsic.action {
            Action::Core(op) => self.each_row(op, call),
            Action::Glsl(op) => self.each_row(op, call),
            Action::GlslByFamily(ops) => self.each_row(self.nan_aware(ops[self.parts(result).0.family_index()]), call),
            Action::Mul => self.multiply(call),
            Action::Formula(formula) => self.formula(formula, call),
            Action::Bits(action) => self.bit_operation(action, call),
            Action::Wave(action) => self.wave(action, call),
            Action::Ray(action) => self.ray_operation(action, call),
            Action::Buffer(action) => self.buffer_operation(action, call),
            Action::Stage(action) => self.stage_operation(action, call),
            Action::Atomic(atomic) => self.atomic(atomic, false, call),
            Action::WideAtomic(atomic) => self.atomic(atomic, true, call),
            Action::BuiltIn(built_in) if !rays::has_built_in(self.entry.stage, built_in) => {
                self.fail(result, format!("`{}` cannot be used in a {} shader", call.name, self.entry.stage.name()))
            }
            Action::BuiltIn(built_in) => self.read_built_in(built_in, result),
            Action::Barrier(memory, semantics) => self.barrier(memory, semantics),
            Action::Unavailable => {
                self.fail(result, format!("this use of `{}` has no equivalent in Vulkan", call.name))
            }
            Action::Select | Action::And | Action::Or | Action::PointerCast { .. } | Action::Dereference => {
                unreachable!("the checker makes other expressions of these")
            }
        }
    }

    fn each_row(&mut self, op: impl Into<ir::Op> + Copy, call: Call<'a>) -> Value {
        let operands = self.values(call.arguments);
        self.by_rows(call.result, &operands, |lowerer, row, operands| lowerer.op(op, row, operands))
    }

    /// HLSL's `min` and `max` ignore a NaN, which matters only if there can be one.
    fn nan_aware(&self, op: Glsl) -> Glsl {
        match (op, self.options.finite_math_only) {
            (Glsl::NMin, true) => Glsl::FMin,
            (Glsl::NMax, true) => Glsl::FMax,
            (Glsl::FClamp, false) => Glsl::NClamp,
            _ => op,
        }
    }

    /// Writes a result to an output argument, whose own type may be another.
    fn output(&mut self, argument: &Expr<'a>, value: Value, ty: Type) {
        let (place, value) = (self.place(argument), self.convert(value, ty, argument.ty));
        self.store(&place, argument.ty, value);
    }

    fn scope(&mut self, scope: Scope) -> Value {
        self.uint(scope as u32)
    }

    /// An instruction that has no result.
    fn effect(&mut self, op: Op, operands: &[Value]) -> Value {
        self.op(op, Type::VOID, operands)
    }

    fn nothing(&mut self) -> Value {
        self.undefined(Type::VOID)
    }

    fn constant_argument(&mut self, argument: &Expr<'a>, what: &str) -> u32 {
        self.program.integer(argument).map_or_else(
            || {
                self.report(argument.span, format!("{what} must be a constant"));
                0
            },
            |value| value as u32,
        )
    }
}
