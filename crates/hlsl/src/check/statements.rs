//! Statements. Blocks leave no trace, as each variable has an id of its own.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::*;
use crate::builtins::Subjects;
use crate::syntax::{Condition, Declaration, StmtKind as Written};
use crate::warnings;

impl<'a> Checker<'a, '_> {
    /// The statements that `check` produces.
    pub(super) fn collect(&mut self, check: impl FnOnce(&mut Self)) -> Block<'a> {
        let start = self.statements.len();
        check(self);
        let block = self.list(&self.statements[start..]);
        self.statements.truncate(start);
        block
    }

    fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.open_block();
        self.in_scope(scope, check)
    }

    fn branch(&mut self, written: &syntax::Stmt<'a>) -> Block<'a> {
        self.collect(|checker| match written.kind {
            Written::Block(_) | Written::Expression(_) | Written::If(..) => checker.statement(written),
            _ => checker.in_block(|checker| checker.statement(written)),
        })
    }

    pub(super) fn statement(&mut self, written: &syntax::Stmt<'a>) {
        self.nested(written.span, |checker| checker.statement_with(written, &[]));
    }

    fn statement_with(&mut self, written: &syntax::Stmt<'a>, attributes: &'a [syntax::Attribute<'a>]) {
        let span = written.span;
        let subject = match written.kind {
            Written::If(..) | Written::Switch(..) => Subjects::BRANCH,
            Written::Loop(_) => Subjects::LOOP,
            _ => Subjects::empty(),
        };
        let attributes = self.attributes([attributes, &[]], subject);
        if let [.., first, last] = attributes.0
            && first.kind != last.kind
        {
            self.report(last.span, "this attribute contradicts the one before it");
        }
        let kind = match written.kind {
            Written::Declaration(declaration) => return self.declaration(declaration),
            Written::Block(inner) => {
                return self.in_block(|checker| inner.iter().for_each(|inner| checker.statement(inner)));
            }
            Written::Attributed(attributes, inner) => return self.statement_with(inner, attributes),
            Written::Expression(expr) => StmtKind::Evaluate(self.expression(expr)),
            Written::If(condition, then, otherwise) => self.with_condition(condition, |checker, condition| {
                let condition = checker.truth_of(condition);
                let (then, otherwise) =
                    (checker.branch(then), otherwise.map_or(&[][..], |otherwise| checker.branch(otherwise)));
                let hint = attributes.0.last().map(|hint| hint.kind == AttributeKind::Flatten);
                StmtKind::If(checker.arena.alloc(If { condition, then, otherwise, flatten: hint }))
            }),
            Written::Loop(repeat) if self.is_at_least(LanguageVersion::V2021) => {
                self.in_block(|checker| checker.repeat(repeat, attributes))
            }
            Written::Loop(repeat) => self.repeat(repeat, attributes),
            Written::Switch(selector, body) => {
                self.with_condition(selector, |checker, selector| checker.switch(selector, body))
            }
            Written::Case(_) => return self.report(span, "a `case` label must stand directly in its `switch`"),
            Written::Break if self.here.can_break => StmtKind::Break,
            Written::Continue if self.here.can_continue => StmtKind::Continue,
            Written::Break => return self.report(span, "`break` is outside any loop or `switch`"),
            Written::Continue => return self.report(span, "`continue` is outside any loop"),
            Written::Discard => StmtKind::Discard,
            Written::Return(value) => self.return_statement(value, span),
        };
        self.statements.push(Stmt { kind, span });
    }

    fn with_condition<T>(&mut self, condition: Condition<'a>, check: impl FnOnce(&mut Self, Checked<'a>) -> T) -> T {
        let scope = if condition.declaration.is_some() { self.open_block() } else { self.here.scope };
        self.in_scope(scope, |checker| {
            condition.declaration.into_iter().for_each(|declaration| checker.variables(declaration));
            let value = checker.expression(condition.value);
            check(checker, value)
        })
    }

    fn truth_of(&mut self, condition: Checked<'a>) -> Checked<'a> {
        if condition.ty.numeric().is_some_and(|(_, shape)| shape.count() > 1) {
            let text = format!("a condition must be a scalar, not {}; use `any` or `all`", self.show(condition.ty));
            return self.error(condition.span, text);
        }
        self.convert(condition, Type::BOOL)
    }

    fn repeat(&mut self, written: &syntax::Loop<'a>, attributes: Attributes) -> StmtKind<'a> {
        if let Some(start) = &written.start {
            self.loop_start(start);
        }
        let hint = match attributes.0.last() {
            Some(hint) if hint.kind == AttributeKind::Unroll => {
                LoopHint::Unroll(hint.integer(0).filter(|&trips| trips > 0))
            }
            Some(_) => LoopHint::DoNotUnroll,
            None => LoopHint::None,
        };
        let start = self.statements.len();
        let rest = |checker: &mut Self, condition: Option<Checked<'a>>| {
            let condition = condition.map(|condition| checker.truth_of(condition));
            let before_test = checker.list(&checker.statements[start..]);
            checker.keep_in_memory(start);
            checker.statements.truncate(start);
            let step = written.step.map(|step| checker.expression(step));
            let body = checker.within(Context { can_break: true, can_continue: true, ..checker.here }, |checker| {
                checker.branch(&written.body)
            });
            StmtKind::Loop(checker.arena.alloc(Loop {
                before_test,
                condition,
                step,
                body,
                tests_first: written.tests_first,
                hint,
            }))
        };
        match written.condition {
            Some(condition) => self.with_condition(condition, |checker, value| rest(checker, Some(value))),
            None => rest(self, None),
        }
    }

    /// Before HLSL 2021 a loop's variable outlives the loop, and takes the place of an earlier one.
    fn loop_start(&mut self, start: &syntax::Stmt<'a>) {
        let (outer, before) = (self.here.scope, self.statements.len());
        if self.is_at_least(LanguageVersion::V2021)
            || !matches!(start.kind, Written::Declaration(Declaration::Variables(_)))
        {
            return self.statement(start);
        }
        self.in_block(|checker| checker.statement(start));
        for at in before..self.statements.len() {
            let StmtKind::Declare(id) = self.statements[at].kind else { continue };
            let name = self.program[id].declared.name;
            if self.scopes.own(outer, name.symbol).is_some() {
                let text =
                    || format!("this `{}` replaces the earlier one after the loop too", &self.names[name.symbol]);
                self.diagnostics.warn(warnings::FOR_REDEFINITION, name.span, text);
            }
            self.scopes.bind(outer, name.symbol, Entity::Variable(id));
            self.leaked_loop_variables.insert(id);
        }
    }

    /// Variables that are visible beyond the code that follows their declaration cannot be mere values.
    fn keep_in_memory(&mut self, first_statement: usize) {
        for statement in &self.statements[first_statement..] {
            if let StmtKind::Declare(id) = statement.kind {
                self.program[id].is_written = true;
            }
        }
    }

    fn switch(&mut self, selector: Checked<'a>, body: &[syntax::Stmt<'a>]) -> StmtKind<'a> {
        let ty = match self.program.types.held(selector.ty) {
            Some((scalar, shape)) if shape.count() == 1 => {
                Type::scalar(if scalar.is_integer() { scalar } else { Scalar::Int })
            }
            _ if selector.ty == Type::ERROR => Type::ERROR,
            _ => self.error(selector.span, format!("a `switch` needs an integer, not {}", self.show(selector.ty))).ty,
        };
        let selector = self.cast(selector, ty);
        let is_label = |statement: &syntax::Stmt| matches!(statement.kind, Written::Case(_));
        let (mut cases, mut seen, mut initialized) = (Vec::new(), FxHashSet::default(), None);
        let inside = Context { scope: self.open_block(), can_break: true, ..self.here };
        self.within(inside, |checker| {
            for group in body.chunk_by(|earlier, later| is_label(earlier) || !is_label(later)) {
                let (labels, statements) =
                    group.split_at(group.iter().take_while(|statement| is_label(statement)).count());
                if let Some((label, skipped)) = labels.first().zip(initialized) {
                    let text = "this label jumps past a variable's initializer; put the earlier case in braces";
                    checker.diagnostics.error(label.span, text).note(skipped, "the variable is here");
                }
                let values: SmallVec<[_; 4]> =
                    labels.iter().filter_map(|label| checker.label(label, ty, &mut seen)).collect();
                let body = checker.collect(|checker| {
                    for statement in statements {
                        let before = checker.statements.len();
                        checker.statement(statement);
                        if let Written::Declaration(Declaration::Variables(variables)) = statement.kind
                            && !variables.specifiers.modifiers.contains(Modifiers::STATIC)
                            && variables.declarators.iter().any(|declarator| declarator.initializer.is_some())
                        {
                            initialized = Some(statement.span);
                        }
                        if !matches!(statement.kind, Written::Block(_)) {
                            checker.keep_in_memory(before);
                        }
                    }
                });
                let numbers: SmallVec<[u64; 4]> = values.iter().flatten().copied().collect();
                cases.extend((!labels.is_empty()).then(|| Case {
                    values: checker.list(&numbers),
                    is_default: values.contains(&None),
                    body,
                }));
            }
        });
        StmtKind::Switch(selector, self.list(&cases))
    }

    /// The label's value, which is `None` for `default`.
    fn label(&mut self, label: &syntax::Stmt<'a>, ty: Type, seen: &mut FxHashSet<Option<u64>>) -> Option<Option<u64>> {
        let value = match label.kind {
            Written::Case(Some(value)) => {
                Some(self.constant_integer(value, "a case")? as u64 & constant::representation(ty.component()?).mask())
            }
            _ => None,
        };
        if seen.insert(value) { Some(value) } else { self.refuse(label.span, "the `switch` already has this case") }
    }

    fn return_statement(&mut self, value: Option<&syntax::Expr<'a>>, span: Span) -> StmtKind<'a> {
        let (wanted, modifiers) = self.here.function.map_or((Type::ERROR, Modifiers::empty()), |id| {
            (self.program[id].declared.ty, self.program[id].declared.modifiers)
        });
        match value.map(|value| self.expression(value)) {
            Some(value) if wanted != Type::VOID => {
                return StmtKind::Return(Some(self.convert_into(value, wanted, modifiers)));
            }
            Some(value) if matches!(value.ty, Type::VOID | Type::ERROR) => {
                self.statements.push(Stmt { kind: StmtKind::Evaluate(value), span })
            }
            Some(value) => self.report(value.span, "a `void` function cannot return a value"),
            None if matches!(wanted, Type::VOID | Type::ERROR) => {}
            None => self.report(span, format!("this function must return {}", self.show(wanted))),
        }
        StmtKind::Return(None)
    }
}
