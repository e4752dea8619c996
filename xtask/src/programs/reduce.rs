//! Shrinks a failing program, one small edit at a time, for as long as it still fails.
//!
//! An edit may leave the program undefined or ill-formed. The caller's test then sees another failure, and says no.

use super::program::{Expr, ExprKind, Program, Statement};
use super::types::Type;

pub fn reduce(mut program: Program, mut still_fails: impl FnMut(&Program) -> bool) -> Program {
    // Whole statements go first: that removes most expressions at no further cost.
    for in_expressions in [false, false, true, false, true, false] {
        let mut passed_over = 0;
        loop {
            let mut smaller = program.clone();
            if !(Editor { skip: passed_over, in_expressions }).program(&mut smaller) {
                break;
            }
            if super::print::source(&smaller) == super::print::source(&program) || still_fails(&smaller) {
                program = smaller;
            } else {
                passed_over += 1;
            }
        }
    }
    program
}

/// Walks over every possible edit, and makes the one that it reaches after `skip` others. Its methods say whether it has.
struct Editor {
    skip: usize,
    in_expressions: bool,
}

impl Editor {
    fn is_due(&mut self) -> bool {
        self.skip.checked_sub(1).map(|rest| self.skip = rest).is_none()
    }

    fn program(&mut self, program: &mut Program) -> bool {
        let mut functions = program.functions.iter_mut().rev();
        functions.any(|function| self.block(&mut function.body) || self.expressions(function.result.as_mut_slice()))
            || self.block(&mut program.globals)
    }

    /// From the end, so that a variable's uses go before its declaration does.
    fn block(&mut self, block: &mut Vec<Statement>) -> bool {
        for index in (0..block.len()).rev() {
            if !self.in_expressions {
                let inner = block[index].blocks.iter().filter(|inner| !inner.is_empty()).cloned();
                if let Some(replacement) = std::iter::once(Vec::new()).chain(inner).find(|_| self.is_due()) {
                    block.splice(index..=index, replacement);
                    return true;
                }
            }
            let Statement { operands, blocks, .. } = &mut block[index];
            if blocks.iter_mut().any(|inner| self.block(inner)) || self.expressions(operands) {
                return true;
            }
        }
        false
    }

    fn expressions(&mut self, exprs: &mut [Expr]) -> bool {
        self.in_expressions && exprs.iter_mut().any(|expr| self.expression(expr))
    }

    fn expression(&mut self, expr: &mut Expr) -> bool {
        let is_smallest = matches!(expr.kind, ExprKind::Literal(_)) || !matches!(expr.ty, Type::Numeric(..));
        let constants = [0, 1].into_iter().filter(|_| !is_smallest).map(|value| Expr::literal(&expr.ty, value));
        let parts = expr.operands.iter().filter(|operand| operand.ty == expr.ty).cloned();
        match constants.chain(parts).find(|_| self.is_due()) {
            Some(smaller) => *expr = smaller,
            None => return self.expressions(&mut expr.operands),
        }
        true
    }
}
