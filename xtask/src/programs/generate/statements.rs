//! Statements and control flow.

use super::{Generator, Visible};
use crate::programs::program::{Direction, Expr, ExprKind, LoopForm, Operator, Statement, StatementKind};
use crate::programs::types::{Scalar, Shape, Type};

/// A function takes no further call or nested block once it has this many statements, with calls inlined.
const HEAVIEST_FUNCTION: usize = 45;

impl Generator {
    pub(super) fn statements(&mut self, length: usize, depth: u32) -> Vec<Statement> {
        (0..length).flat_map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Vec<Statement> {
        self.context.weight += 1;
        let nests = depth > 0 && self.context.weight < HEAVIEST_FUNCTION;
        vec![match self.random.u32(..14) {
            0 | 1 if nests => self.branch(depth - 1),
            2 | 3 if nests => self.repetition(depth - 1),
            4 if nests => self.switch(depth - 1),
            5..=7 if self.context.has_effects => return self.call_with_effects(),
            8 | 9 => self.declaration(),
            _ => self.assignment(),
        }]
    }

    /// A scope, which may end in a jump.
    fn block(&mut self, depth: u32, jump_odds: u32) -> Vec<Statement> {
        let (scope, length) = (self.visible.len(), self.random.usize(..=2));
        let mut block = self.statements(length, depth);
        block.extend(self.observe_since(scope));
        if self.one_in(jump_odds) {
            block.push(match self.random.u32(..5) {
                0 | 1 if self.context.in_loop || self.context.in_switch => Statement::new(StatementKind::Break, []),
                2 | 3 if self.context.in_loop => Statement::new(StatementKind::Continue, []),
                _ => {
                    let value = self.context.returns.clone().map(|ty| self.expression(&ty, 1));
                    Statement::new(StatementKind::Return, Vec::from_iter(value))
                }
            });
        }
        self.visible.truncate(scope);
        block
    }

    fn branch(&mut self, depth: u32) -> Statement {
        let odds = if self.context.in_loop { 2 } else { 5 };
        let operands = vec![self.expression(&Type::BOOL, 2)];
        let blocks =
            vec![self.block(depth, odds), if self.random.bool() { self.block(depth, 2 * odds) } else { Vec::new() }];
        Statement { kind: StatementKind::If, operands, blocks }
    }

    fn repetition(&mut self, depth: u32) -> Statement {
        let form = self.pick(&[LoopForm::For, LoopForm::For, LoopForm::Unrolled, LoopForm::While, LoopForm::DoWhile]);
        let bound = match form == LoopForm::Unrolled || self.random.bool() {
            true => Expr::literal(&Type::INT, self.random.u32(..4)),
            false => self.expression(&Type::INT, 1).with(Operator::BitAnd, 3),
        };
        let counter = self.declare(&Type::INT, false);
        let was_in_loop = std::mem::replace(&mut self.context.in_loop, true);
        let mut body = self.statements(1, depth);
        body.extend(self.block(depth, 12));
        self.context.in_loop = was_in_loop;
        self.visible.retain(|visible| visible.variable < counter);
        Statement { kind: StatementKind::Loop { counter, form }, operands: vec![bound], blocks: vec![body] }
    }

    fn switch(&mut self, depth: u32) -> Statement {
        let key = self.expression(&Type::INT, 1).with(Operator::BitAnd, 3).with(Operator::Subtract, 1);
        let mut labels = vec![None, Some(-1), Some(0), Some(1), Some(2)];
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(1..=4));
        let was_in_switch = std::mem::replace(&mut self.context.in_switch, true);
        let blocks = labels.iter().map(|_| self.block(depth, 2)).collect();
        self.context.in_switch = was_in_switch;
        Statement { kind: StatementKind::Switch(labels), operands: vec![key], blocks }
    }

    pub(super) fn declaration(&mut self) -> Statement {
        let ty = self.any_type();
        self.declaration_of(&ty)
    }

    fn declaration_of(&mut self, ty: &Type) -> Statement {
        let list = ty.count() <= 8 && self.one_in(3);
        let operands = if list { self.parts(ty, 1) } else { vec![self.expression(ty, 2)] };
        Statement::new(StatementKind::Declare { variable: self.declare(ty, true), list }, operands)
    }

    fn may_write(&self, visible: &Visible) -> bool {
        visible.writable && (self.context.has_effects || !visible.is_global)
    }

    fn assignment(&mut self) -> Statement {
        let roots: Vec<_> = self.visible.iter().copied().filter(|visible| self.may_write(visible)).collect();
        let root = self.pick(&roots);
        let place = self.any_part(root, true);
        let operator = match place.ty {
            Type::Numeric(Scalar::Int | Scalar::Uint, shape) if self.random.bool() => {
                Some(self.integer_operator(shape))
            }
            _ => None,
        };
        let value = self.expression(&place.ty, 2);
        Statement::new(StatementKind::Assign(operator), [place, value])
    }

    /// A function that is light enough to call from here.
    pub(super) fn callee(&mut self, wanted: impl Fn(bool, Option<&Type>) -> bool) -> Option<usize> {
        let fits = |index: &usize| {
            let (has_effects, weight) = self.callees[*index];
            let result = self.program.functions[*index].result.as_ref();
            self.context.weight + weight < HEAVIEST_FUNCTION && wanted(has_effects, result.map(|result| &result.ty))
        };
        let candidates: Vec<_> = (0..self.callees.len()).filter(fits).collect();
        let callee = self.random.choice(candidates)?;
        self.context.weight += self.callees[callee].1;
        Some(callee)
    }

    /// An argument that is copied out may share its variable with one that is copied in, or with a global that the
    /// callee uses. It never does with another that is copied out, as the order of those copies is not defined.
    fn call_with_effects(&mut self) -> Vec<Statement> {
        let Some(function) = self.callee(|_, _| true) else { return vec![self.assignment()] };
        let (mut statements, mut arguments, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for (direction, parameter) in self.program.functions[function].parameters.clone() {
            let ty = self.program.variables[parameter].clone();
            if direction == Direction::In {
                arguments.push(self.expression(&ty, 1));
                continue;
            }
            let roots = self.visible.iter().copied().filter(|root| root.writable && !written.contains(&root.variable));
            let (root, place) = self.part_of_type(&ty, &Vec::from_iter(roots), true).unwrap_or_else(|| {
                statements.push(self.declaration_of(&ty));
                let fresh = self.program.variables.len() - 1;
                (fresh, self.variable(fresh))
            });
            written.push(root);
            arguments.push(place);
        }
        let result = self.program.functions[function].result.clone().map(|result| self.declare(&result.ty, true));
        statements.push(Statement::new(StatementKind::Call { function, result }, arguments));
        statements
    }

    /// Mixes parts of the variables declared since `scope` into the digest. What is left out is dead code to remove.
    pub(super) fn observe_since(&mut self, scope: usize) -> Vec<Statement> {
        let observed = self.visible[scope..].iter().filter(|visible| visible.writable && !visible.is_resource);
        let observed: Vec<_> = observed.copied().filter(|_| self.context.has_effects).collect();
        let mut statements = Vec::new();
        for root in observed {
            let mut digest = self.variable(self.digest);
            for _ in 0..self.program.variables[root.variable].count().min(3) {
                let mut part = self.variable(root.variable);
                while !matches!(part.ty, Type::Numeric(_, Shape::Scalar)) {
                    part = self.step_into(part, None, false);
                }
                let operands = [digest.with(Operator::Multiply, 31), part.cast(&Type::UINT)];
                digest = Expr::new(&Type::UINT, ExprKind::Operator(Operator::Add), operands);
            }
            statements.push(Statement::new(StatementKind::Assign(None), [self.variable(self.digest), digest]));
        }
        statements
    }
}
