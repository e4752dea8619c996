//! Wave and quad intrinsics.

use spirefly_ir::Operand;
use spirv::GroupOperation;

use super::*;
use crate::builtins::WaveAction;

const BALLOT: Type = Type::vector(Scalar::Uint, 4);

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn wave(&mut self, action: WaveAction, call: Call<'a>) -> Value {
        let (operands, result) = (self.values(call.arguments), call.result);
        self.entry.uses_quads |= matches!(
            action,
            WaveAction::QuadSwap(_) | WaveAction::QuadVote { .. } | WaveAction::Plain(Op::GroupNonUniformQuadBroadcast)
        );
        match action {
            WaveAction::Plain(op) => {
                self.by_rows(result, &operands, |lowerer, row, operands| lowerer.across(op, None, row, operands))
            }
            WaveAction::Combine(ops, operation) => {
                let op = ops[self.parts(result).0.family_index()];
                self.by_rows(result, &operands, |lowerer, row, operands| {
                    lowerer.across(op, Some(operation), row, operands)
                })
            }
            WaveAction::AllEqual => self.by_components(result, &operands, |lowerer, each| {
                lowerer.across(Op::GroupNonUniformAllEqual, None, Type::BOOL, each)
            }),
            WaveAction::CountBits(operation) => {
                let ballot = self.across(Op::GroupNonUniformBallot, None, BALLOT, &operands);
                self.across(Op::GroupNonUniformBallotBitCount, Some(operation), result, &[ballot])
            }
            WaveAction::CountBitsInPartition => {
                let bit = self.convert(operands[0], Type::BOOL, result);
                self.across(
                    Op::GroupNonUniformIAdd,
                    Some(GroupOperation::PartitionedExclusiveScanEXT),
                    result,
                    &[bit, operands[1]],
                )
            }
            WaveAction::Match => {
                let components = self.components(operands[0], self.parts(call.arguments[0].ty).1);
                let matches: Values = components
                    .into_iter()
                    .map(|each| self.op(Op::GroupNonUniformPartitionEXT, BALLOT, &[each]))
                    .collect();
                self.reduce(And, BALLOT, &matches)
            }
            WaveAction::QuadSwap(direction) => self
                .by_rows(result, &operands, |lowerer, row, operands| lowerer.swap_in_quad(row, operands[0], direction)),
            WaveAction::QuadVote { all } if self.options.allows_extension("SPV_KHR_quad_control") => self.op(
                if all { Op::GroupNonUniformQuadAllKHR } else { Op::GroupNonUniformQuadAnyKHR },
                result,
                &operands,
            ),
            WaveAction::QuadVote { all } => [0, 1].into_iter().fold(operands[0], |vote, direction| {
                let other = self.swap_in_quad(result, vote, direction);
                self.arithmetic(if all { And } else { Or }, result, vote, other)
            }),
        }
    }

    fn swap_in_quad(&mut self, ty: Type, value: Value, direction: u32) -> Value {
        let direction = self.uint(direction);
        self.across(Op::GroupNonUniformQuadSwap, None, ty, &[value, direction])
    }

    fn across(&mut self, op: Op, operation: Option<GroupOperation>, result: Type, values: &[Value]) -> Value {
        let (scope, ty) = (self.scope(Scope::Subgroup), self.ir_type(result));
        let operation = operation.map(|operation| Operand::Literal(operation as u32));
        let operands: SmallVec<[Operand; 4]> =
            [scope.into()].into_iter().chain(operation).chain(values.iter().map(|&value| value.into())).collect();
        self.b().inst(op, ty, &operands)
    }
}
