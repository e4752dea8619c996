//! A program as HLSL.

use super::program::{
    BufferKind, Direction, Expr, ExprKind, Function, LoopForm, Operator, Program, Statement, StatementKind,
};
use super::types::{Scalar, Shape, Type};

/// Declarations that nothing names are left out, so that a reduced program is short.
pub fn source(program: &Program) -> String {
    let printer = Printer(program);
    let mut declarations = Vec::new();
    for def in &program.structs {
        let fields = def.fields.iter().enumerate().map(|(index, field)| {
            format!(
                "    {}{};\n",
                if field.row_major { "row_major " } else { "" },
                declarator(&field.ty, &format!("f{index}"))
            )
        });
        declarations.push((def.name.clone(), format!("struct {} {{\n{}}};\n", def.name, String::from_iter(fields))));
    }
    for (binding, buffer) in program.buffers.iter().enumerate() {
        let kind = match buffer.kind {
            BufferKind::Constant => "ConstantBuffer",
            BufferKind::Structured => "StructuredBuffer",
            BufferKind::Writable => "RWStructuredBuffer",
        };
        let (name, element) = (format!("v{}", buffer.variable), type_name(program.variables[buffer.variable].base()));
        declarations.push((name.clone(), format!("[[vk::binding({binding})]] {kind}<{element}> {name};\n")));
    }
    for variable in &program.shared {
        declarations.push((format!("v{variable}"), format!("groupshared {};\n", printer.declaration(*variable))));
    }
    for global in &program.globals {
        if let StatementKind::Declare { variable, .. } = global.kind {
            declarations.push((format!("v{variable}"), format!("static {}\n", printer.statement(global))));
        }
    }
    let (entry, helpers) = program.functions.split_last().expect("a program has an entry point");
    for (index, function) in helpers.iter().enumerate() {
        declarations.push((format!("fn{index}"), printer.function(&format!("fn{index}"), function)));
    }
    let entry = format!("[numthreads(1, 1, 1)] {}", printer.function("main", entry));
    declarations.into_iter().rfold(entry, |later, (name, text)| {
        if later.split(|c: char| !c.is_alphanumeric()).any(|word| word == name) { text + &later } else { later }
    })
}

struct Printer<'a>(&'a Program);

impl Printer<'_> {
    fn declaration(&self, variable: usize) -> String {
        declarator(&self.0.variables[variable], &format!("v{variable}"))
    }

    fn function(&self, name: &str, function: &Function) -> String {
        let parameter = |(direction, variable): &(Direction, usize)| match direction {
            Direction::In => self.declaration(*variable),
            Direction::Out => format!("out {}", self.declaration(*variable)),
            Direction::InOut => format!("inout {}", self.declaration(*variable)),
        };
        let parameters: Vec<_> = function.parameters.iter().map(parameter).collect();
        let returned = function.result.as_ref().map_or("void".to_owned(), |result| type_name(&result.ty));
        let mut body = function.body.clone();
        body.extend(function.result.clone().map(|result| Statement::new(StatementKind::Return, [result])));
        format!("{returned} {name}({}) {}\n", parameters.join(", "), self.block(&body))
    }

    fn block(&self, statements: &[Statement]) -> String {
        braces(statements.iter().map(|statement| self.statement(statement)))
    }

    fn statement(&self, Statement { kind, operands, blocks }: &Statement) -> String {
        let all = list(operands);
        match *kind {
            StatementKind::Declare { variable, list: true } => format!("{} = {{{all}}};", self.declaration(variable)),
            StatementKind::Declare { variable, list: false } => format!("{} = {all};", self.declaration(variable)),
            StatementKind::Assign(operator) => {
                format!("{} {}= {};", expression(&operands[0]), operator.map_or("", symbol), expression(&operands[1]))
            }
            StatementKind::Call { function, result: Some(result) } => {
                format!("{} = fn{function}({all});", self.declaration(result))
            }
            StatementKind::Call { function, result: None } => format!("fn{function}({all});"),
            StatementKind::If if blocks[1].is_empty() => format!("if ({all}) {}", self.block(&blocks[0])),
            StatementKind::If => format!("if ({all}) {} else {}", self.block(&blocks[0]), self.block(&blocks[1])),
            StatementKind::Loop { counter, form } => {
                let (name, body) = (format!("v{counter}"), self.block(&blocks[0]));
                match form {
                    LoopForm::For => format!("for (int {name} = 0; {name} < {all}; ++{name}) {body}"),
                    LoopForm::Unrolled => format!("[unroll] for (int {name} = 0; {name} < {all}; {name}++) {body}"),
                    LoopForm::While => format!("int {name} = -1;\nwhile (++{name} < {all}) {body}"),
                    LoopForm::DoWhile => format!("int {name} = 0;\ndo {body} while (++{name} < {all});"),
                }
            }
            StatementKind::Switch(ref labels) => {
                let cases = labels.iter().zip(blocks).map(|(label, block)| match label {
                    Some(value) => format!("case {value}: {}", self.block(block)),
                    None => format!("default: {}", self.block(block)),
                });
                format!("switch ({all}) {}", braces(cases))
            }
            StatementKind::Break => "break;".to_owned(),
            StatementKind::Continue => "continue;".to_owned(),
            StatementKind::Return => format!("return {all};"),
        }
    }
}

fn braces(items: impl Iterator<Item = String>) -> String {
    format!("{{{}\n}}", items.map(|item| format!("\n{item}").replace('\n', "\n    ")).collect::<String>())
}

fn list(exprs: &[Expr]) -> String {
    exprs.iter().map(expression).collect::<Vec<_>>().join(", ")
}

fn expression(Expr { ty, kind, operands }: &Expr) -> String {
    let operand = |index: usize| expression(&operands[index]);
    match kind {
        ExprKind::Literal(values) => literal(ty, values),
        ExprKind::Variable(variable) => format!("v{variable}"),
        ExprKind::Field(index) => format!("{}.f{index}", operand(0)),
        ExprKind::Index => format!("{}[{}]", operand(0), operand(1)),
        ExprKind::Swizzle(positions) => {
            let component = |at: &usize| match operands[0].ty {
                Type::Numeric(_, Shape::Matrix { columns, .. }) => format!("_m{}{}", at / columns, at % columns),
                _ => "xyzw"[*at..=*at].to_owned(),
            };
            format!("{}.{}", operand(0), positions.iter().map(component).collect::<String>())
        }
        ExprKind::Cast => format!("(({}){})", declarator(ty, "").replace(' ', ""), operand(0)),
        ExprKind::Construct => format!("{}({})", type_name(ty), list(operands)),
        ExprKind::Operator(operator) if operands.len() == 1 => format!("({}{})", symbol(*operator), operand(0)),
        ExprKind::Operator(operator) => format!("({} {} {})", operand(0), symbol(*operator), operand(1)),
        ExprKind::Intrinsic(intrinsic) => format!("{}({})", format!("{intrinsic:?}").to_lowercase(), list(operands)),
        ExprKind::Choice => format!("({} ? {} : {})", operand(0), operand(1), operand(2)),
        ExprKind::Call(function) => format!("fn{function}({})", list(operands)),
    }
}

/// A bare integer has a type of its own in HLSL, which would change the arithmetic around it, so each is wrapped.
fn literal(ty: &Type, values: &[u32]) -> String {
    let scalar = |value: &u32| match ty {
        Type::Numeric(Scalar::Bool, _) => (*value != 0).to_string(),
        Type::Numeric(Scalar::Uint, _) => format!("{value}u"),
        _ => (*value as i32).to_string(),
    };
    let values: Vec<_> = values.iter().map(scalar).collect();
    match ty {
        Type::Numeric(Scalar::Bool | Scalar::Uint, Shape::Scalar) => values.concat(),
        _ => format!("{}({})", type_name(ty), values.join(", ")),
    }
}

fn declarator(ty: &Type, name: &str) -> String {
    match ty {
        Type::Array(element, count) => declarator(element, &format!("{name}[{count}]")),
        _ => format!("{} {name}", type_name(ty)),
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Numeric(scalar, Shape::Scalar) => format!("{scalar:?}").to_lowercase(),
        Type::Numeric(scalar, Shape::Vector(count)) => format!("{scalar:?}{count}").to_lowercase(),
        Type::Numeric(scalar, Shape::Matrix { rows, columns }) => format!("{scalar:?}{rows}x{columns}").to_lowercase(),
        Type::Struct(def) => def.name.clone(),
        Type::Array(..) => unreachable!("an array is only named in a declarator"),
    }
}

fn symbol(operator: Operator) -> &'static str {
    use Operator::*;
    match operator {
        Negate | Subtract => "-",
        Complement => "~",
        Not => "!",
        Add => "+",
        Multiply => "*",
        Divide => "/",
        Remainder => "%",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        And => "&&",
        Or => "||",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        Equal => "==",
        NotEqual => "!=",
    }
}
