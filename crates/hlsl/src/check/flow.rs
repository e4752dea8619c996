//! Whether control can run off the end of a function.

use crate::program::*;

#[derive(Clone, Copy, Default)]
struct Exits {
    falls_through: bool,
    breaks: bool,
    continues: bool,
}

pub fn can_finish<'a>(program: &Program<'a>, block: Block<'a>) -> bool {
    !matches!(block, [.., Stmt { kind: StmtKind::Return(_), .. }]) && exits(program, block).falls_through
}

fn exits<'a>(program: &Program<'a>, block: Block<'a>) -> Exits {
    let mut all = Exits { falls_through: true, ..Exits::default() };
    for statement in block {
        let next = exits_of_statement(program, statement.kind);
        all = Exits { falls_through: next.falls_through, ..either(all, next) };
        if !all.falls_through {
            break;
        }
    }
    all
}

fn either(a: Exits, b: Exits) -> Exits {
    Exits {
        falls_through: a.falls_through || b.falls_through,
        breaks: a.breaks || b.breaks,
        continues: a.continues || b.continues,
    }
}

fn exits_of_statement<'a>(program: &Program<'a>, statement: StmtKind<'a>) -> Exits {
    let onward = |falls_through| Exits { falls_through, ..Exits::default() };
    match statement {
        StmtKind::Return(_) => Exits::default(),
        StmtKind::Break => Exits { breaks: true, ..Exits::default() },
        StmtKind::Continue => Exits { continues: true, ..Exits::default() },
        StmtKind::Evaluate(_) | StmtKind::Declare(_) | StmtKind::Discard => onward(true),
        StmtKind::If(branch) => match program.integer(branch.condition) {
            Some(0) => exits(program, branch.otherwise),
            Some(_) => exits(program, branch.then),
            None => either(exits(program, branch.then), exits(program, branch.otherwise)),
        },
        StmtKind::Loop(repeat) => {
            let body = exits(program, repeat.body);
            let is_endless =
                repeat.condition.is_none_or(|condition| program.integer(condition).is_some_and(|value| value != 0));
            onward(body.breaks || (!is_endless && (repeat.tests_first || body.falls_through || body.continues)))
        }
        StmtKind::Switch(selector, cases) => {
            let each = cases.iter().map(|case| exits(program, case.body));
            let all = each.reduce(|earlier, last| Exits { falls_through: last.falls_through, ..either(earlier, last) });
            let all = all.unwrap_or(onward(true));
            // A switch over an enum is trusted to name every enumerator, and one over a constant to name that.
            let is_enum = matches!(selector.kind, ExprKind::Convert(inner) if matches!(program.types.kind(inner.ty), TypeKind::Enum(..)));
            let is_exhaustive =
                is_enum || cases.iter().any(|case| case.is_default) || program.integer(selector).is_some();
            Exits { continues: all.continues, ..onward(all.falls_through || all.breaks || !is_exhaustive) }
        }
    }
}
