//! Makes a program from a seed. Indices are kept in range, divisors away from zero and floats small, by construction.

mod expressions;
mod statements;

use std::rc::Rc;

use fastrand::Rng;

use super::layout::Layout;
use super::program::{Buffer, BufferKind, Direction, Expr, ExprKind, Function, Program, Statement, StatementKind};
use super::types::{Field, Scalar, Shape, Struct, Type};

/// The most scalars in a member or an element.
const LARGEST_PART: usize = 12;
/// The largest number in a stored float. Sums of products of these are exact.
const FLOAT_MASK: u32 = 0xFF;

struct Generator {
    random: Rng,
    program: Program,
    /// The variables in scope.
    visible: Vec<Visible>,
    /// The static into which every observed value is mixed.
    digest: usize,
    /// For each function so far, whether it has effects and how many statements it has with its calls inlined.
    callees: Vec<(bool, usize)>,
    context: Context,
}

#[derive(Clone, Copy)]
struct Visible {
    variable: usize,
    writable: bool,
    /// A structured buffer can only be indexed.
    is_resource: bool,
    is_global: bool,
}

/// Where in a function the next statement goes.
#[derive(Clone, Default)]
struct Context {
    has_effects: bool,
    returns: Option<Type>,
    in_loop: bool,
    in_switch: bool,
    in_index: bool,
    /// Statements so far, with calls inlined.
    weight: usize,
}

pub fn program(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let program = Program {
        layout: Layout::ALL[random.usize(..Layout::ALL.len())],
        structs: Vec::new(),
        variables: vec![Type::UINT],
        buffers: Vec::new(),
        globals: vec![Statement::new(
            StatementKind::Declare { variable: 0, list: false },
            [Expr::literal(&Type::UINT, 0)],
        )],
        shared: Vec::new(),
        functions: Vec::new(),
    };
    let mut generator =
        Generator { random, program, visible: Vec::new(), digest: 0, callees: Vec::new(), context: Context::default() };
    generator.whole_program();
    let mut program = generator.program;
    if !program.buffers.iter().all(|buffer| program.layout.allows(buffer.kind, &program.variables[buffer.variable])) {
        program.layout = Layout::OpenGl;
    }
    program
}

impl Generator {
    fn whole_program(&mut self) {
        for kind in [BufferKind::Constant, BufferKind::Structured, BufferKind::Writable] {
            let element = self.new_struct(true);
            let ty = if kind == BufferKind::Constant { element } else { Type::Array(element.into(), 2) };
            let variable = self.new_buffer(kind, &ty);
            let (writable, is_resource) = (kind == BufferKind::Writable, kind != BufferKind::Constant);
            self.visible.push(Visible { variable, writable, is_resource, is_global: true });
        }
        self.new_struct(false);
        for _ in 0..self.random.usize(1..=2) {
            let declaration = self.declaration();
            self.program.globals.push(declaration);
        }
        let mut main = Vec::new();
        if self.random.bool() {
            let ty = self.any_type();
            let value = self.expression(&ty, 1);
            let variable = self.declare(&ty, true);
            self.program.shared.push(variable);
            main.push(Statement::new(StatementKind::Assign(None), [self.variable(variable), value]));
        }
        self.visible.iter_mut().for_each(|visible| visible.is_global = true);

        for _ in 0..self.random.usize(1..=3) {
            let (has_effects, parameters) = (self.random.bool(), self.random.usize(1..=3));
            self.new_function(has_effects, parameters, 3);
        }
        // The work is done outside the entry point, so that it may return early and still be observed.
        self.new_function(true, 0, 6);
        main.push(Statement::new(StatementKind::Call { function: self.callees.len() - 1, result: None }, []));
        main.extend(self.observe_since(0));
        let output = self.new_buffer(BufferKind::Writable, &Type::Array(Type::UINT.into(), 1));
        let slot = Expr::new(&Type::UINT, ExprKind::Index, [self.variable(output), Expr::literal(&Type::UINT, 0)]);
        main.push(Statement::new(StatementKind::Assign(None), [slot, self.variable(self.digest)]));
        self.program.functions.push(Function { parameters: Vec::new(), body: main, result: None });
    }

    fn new_function(&mut self, has_effects: bool, parameter_count: usize, length: usize) {
        let returns = (!has_effects || self.random.bool()).then(|| self.any_type().base().clone());
        self.context = Context { has_effects, returns, ..Context::default() };
        let scope = self.visible.len();
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        for _ in 0..parameter_count {
            let direction = if has_effects {
                self.pick(&[Direction::In, Direction::InOut, Direction::InOut, Direction::Out])
            } else {
                Direction::In
            };
            let ty = self.any_type();
            let first_value = (direction == Direction::Out).then(|| self.expression(&ty, 1));
            let variable = self.declare(&ty, true);
            body.extend(
                first_value.map(|value| Statement::new(StatementKind::Assign(None), [self.variable(variable), value])),
            );
            parameters.push((direction, variable));
        }
        body.extend(self.statements(length, 3));
        let result = self.context.returns.clone().map(|ty| self.expression(&ty, 2));
        body.extend(self.observe_since(scope));
        self.visible.truncate(scope);
        self.program.functions.push(Function { parameters, body, result });
        self.callees.push((has_effects, self.context.weight));
    }

    fn new_buffer(&mut self, kind: BufferKind, ty: &Type) -> usize {
        let variable = self.new_variable(ty);
        let initial = self.constants(ty);
        self.program.buffers.push(Buffer { variable, kind, initial });
        variable
    }

    /// In a buffer, only float matrices have a layout that SPIR-V can state.
    fn new_struct(&mut self, for_buffer: bool) -> Type {
        let mut fields = Vec::new();
        for _ in 0..self.random.usize(2..=4) {
            let ty = loop {
                let ty = self.any_type();
                let is_integer_matrix =
                    matches!(ty.base(), Type::Numeric(scalar, Shape::Matrix { .. }) if *scalar != Scalar::Float);
                if ty.count() <= LARGEST_PART && !(for_buffer && is_integer_matrix) {
                    break ty;
                }
            };
            let row_major = matches!(ty.base(), Type::Numeric(_, Shape::Matrix { .. })) && self.random.bool();
            fields.push(Field { ty, row_major });
        }
        let def = Rc::new(Struct { name: format!("S{}", self.program.structs.len()), fields });
        self.program.structs.push(def.clone());
        Type::Struct(def)
    }

    fn any_type(&mut self) -> Type {
        match self.random.u32(..10) {
            0 | 1 if !self.program.structs.is_empty() => Type::Struct(self.pick(&self.program.structs.clone())),
            2 | 3 => match self.any_type() {
                element if element.count() <= LARGEST_PART / 2 => Type::Array(element.into(), self.random.usize(1..=3)),
                large => large,
            },
            _ => match self.shape() {
                shape @ Shape::Matrix { .. } => {
                    Type::Numeric(self.pick(&[Scalar::Float, Scalar::Float, Scalar::Int]), shape)
                }
                shape => Type::Numeric(self.scalar(), shape),
            },
        }
    }

    fn scalar(&mut self) -> Scalar {
        self.pick(&[Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Uint, Scalar::Float, Scalar::Bool])
    }

    fn shape(&mut self) -> Shape {
        match self.random.u32(..6) {
            0..=2 => Shape::Scalar,
            3 | 4 => Shape::Vector(self.random.usize(2..=4)),
            _ => Shape::Matrix { rows: self.dimension(), columns: self.dimension() },
        }
    }

    fn dimension(&mut self) -> usize {
        self.pick(&[2, 2, 2, 3, 3, 4])
    }

    /// Mostly small numbers, so that comparisons go both ways, with the edges that folds get wrong.
    fn constants(&mut self, ty: &Type) -> Vec<u32> {
        let constant = |scalar| match (scalar, self.random.u32(..8)) {
            (Scalar::Bool, _) => self.random.u32(..2),
            (_, 0..=3) => self.random.u32(..5),
            (Scalar::Float, _) => self.random.u32(..=FLOAT_MASK),
            (_, 4) => self.pick(&[u32::MAX, u32::MAX - 1, 1 << 31, (1 << 31) - 1, 31, 32, 0xFFFF]),
            (_, 5) => 1 << self.random.u32(..32),
            _ => self.random.u32(..),
        };
        ty.scalars().into_iter().map(constant).collect()
    }

    fn new_variable(&mut self, ty: &Type) -> usize {
        self.program.variables.push(ty.clone());
        self.program.variables.len() - 1
    }

    fn declare(&mut self, ty: &Type, writable: bool) -> usize {
        let variable = self.new_variable(ty);
        self.visible.push(Visible { variable, writable, is_resource: false, is_global: false });
        variable
    }

    fn variable(&self, variable: usize) -> Expr {
        Expr::new(&self.program.variables[variable], ExprKind::Variable(variable), [])
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }
}
