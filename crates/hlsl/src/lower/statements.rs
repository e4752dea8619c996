//! Statements.

use spirefly_ir::Hint;

use super::*;

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn block(&mut self, block: Block<'a>) {
        for statement in block {
            // A variable may be declared in one case of a switch, past its `break`, and used in the next.
            if self.frame.draft.is_reachable()
                || matches!(statement.kind, StmtKind::Declare(id) if self.program[id].is_written)
            {
                self.at(statement.span, |lowerer| lowerer.statement(statement.kind));
            }
        }
    }

    fn statement(&mut self, statement: StmtKind<'a>) {
        match statement {
            StmtKind::Evaluate(expr) => self.evaluate(expr),
            StmtKind::Declare(id) if self.program[id].storage == Storage::Local => self.declare_local(id),
            StmtKind::Declare(id) => self.reach_local_static(id),
            StmtKind::If(branch) => self.branch(branch),
            StmtKind::Loop(repeat) => self.repeat(repeat),
            StmtKind::Switch(selector, cases) => {
                let selector = self.value(selector);
                self.b().begin_switch(selector, Hint::None);
                for case in cases {
                    self.b().begin_case(case.values, case.is_default);
                    self.block(case.body);
                }
                self.b().end_switch();
            }
            StmtKind::Break => self.b().break_(),
            StmtKind::Continue => self.b().continue_(),
            StmtKind::Discard => self.discard(),
            StmtKind::Return(value) => {
                let value = value.map(|value| self.value(value));
                if let Some(value) = value.filter(|_| self.frame.is_precise) {
                    self.b().add_flags(value, Flags::PRECISE);
                }
                self.b().ret(value);
            }
        }
    }

    fn branch(&mut self, branch: &If<'a>) {
        let condition = self.value(branch.condition);
        // Nothing in an arm that a constant rules out has to be legal, so it is not lowered.
        if let Some(choice) = self.module.bits(condition) {
            return self.block(if choice != 0 { branch.then } else { branch.otherwise });
        }
        self.b().begin_if(
            condition,
            branch.flatten.map_or(Hint::None, |flatten| if flatten { Hint::Flatten } else { Hint::Branch }),
        );
        self.block(branch.then);
        if !branch.otherwise.is_empty() {
            self.b().begin_else();
            self.block(branch.otherwise);
        }
        self.b().end_if();
    }

    fn repeat(&mut self, repeat: &Loop<'a>) {
        let test = |lowerer: &mut Self, is_due: bool| {
            if let Some(condition) = repeat.condition.filter(|_| is_due) {
                lowerer.block(repeat.before_test);
                let condition = lowerer.value(condition);
                lowerer.b().break_unless(condition);
            }
        };
        self.b().begin_loop(match repeat.hint {
            LoopHint::None => ir::LoopHint::None,
            LoopHint::Unroll(trips) => ir::LoopHint::Unroll(trips),
            LoopHint::DoNotUnroll => ir::LoopHint::DontUnroll,
        });
        test(self, repeat.tests_first);
        self.block(repeat.body);
        self.b().begin_step();
        if let Some(step) = repeat.step {
            self.evaluate(step);
        }
        test(self, !repeat.tests_first);
        self.b().end_loop();
    }

    fn declare_local(&mut self, id: VariableId) {
        let variable = &self.program[id];
        self.places[id.0 as usize] = None;
        if variable.value.is_some() || variable.declared.ty == Type::STRING {
            return;
        }
        let (ty, initializer) = (variable.declared.ty, variable.initializer);
        let value = initializer.map(|initializer| self.value(initializer));
        let value = value.or_else(|| self.program.contents(ty).has_ray_queries.then(|| self.new_queries(ty)));
        self.bind(id, value);
    }

    /// Gives a local or a parameter its first value. One that never changes needs no memory.
    pub(super) fn bind(&mut self, id: VariableId, value: Option<Value>) {
        let Variable { declared, is_written, .. } = self.program[id];
        let is_precise = declared.modifiers.contains(Modifiers::PRECISE);
        if let Some(value) = value.filter(|_| is_precise) {
            self.b().add_flags(value, Flags::PRECISE);
        }
        let decorations = self.inline_decorations(declared.attributes);
        let place = match value {
            Some(value) if !is_written && !self.options.keep_variables && decorations.is_empty() => Place::Value(value),
            _ => {
                self.span = declared.name.span;
                self.local(self.text(declared.name.symbol), declared.ty, value)
            }
        };
        if let Place::Memory(pointer, _) = place {
            let is_relaxed =
                self.program.types.innermost(declared.ty).component().is_some_and(Scalar::is_min_precision);
            let flags = [(is_precise, Flags::PRECISE), (is_relaxed, Flags::RELAXED)];
            flags.into_iter().filter(|flag| flag.0).for_each(|flag| self.b().add_flags(pointer, flag.1));
            decorations
                .iter()
                .filter(|_| declared.semantic.is_none())
                .for_each(|decoration| self.b().decorate(pointer, decoration));
        }
        self.places[id.0 as usize] = Some(place);
    }
}
