//! The module: everything that outlives one function.

use spirefly_diagnostics::Span;
use spirv::{ExecutionModel, StorageClass};

use crate::{Constant, Decoration, Function, FxIndexSet, Operand, SpecConstant, Symbol, Type, Types, Value, ValueKind};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub types: Types,
    pub(crate) constants: FxIndexSet<(Type, Constant)>,
    symbols: FxIndexSet<Box<str>>,
    pub spec_constants: Vec<SpecConstant>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub entry_points: Vec<EntryPoint>,
    /// Unused variables go even if the interface is to be preserved, and so do outputs that never get a value.
    pub prunes_interface: bool,
    /// Capabilities that the source asks for by number. The writer adds those that the code needs.
    pub capabilities: Vec<u32>,
    /// Extensions that the source asks for by name.
    pub extensions: Vec<String>,
    /// For debuggers, if the passes were asked to keep track. A [`Frame`] is an index into this, plus one.
    pub inlined_calls: Vec<InlinedCall>,
    /// The variables that [`Op::Note`](crate::Op::Note)s speak of.
    pub source_variables: Vec<crate::Variable>,
    /// The first and last token of each statement that is a scope for variables.
    pub source_blocks: Vec<(Span, Span)>,
}

/// The inlined call that some code came from. The default is none: the code is the function's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame(pub(crate) u32);

#[derive(Clone, Copy, Debug)]
pub struct InlinedCall {
    pub callee: FunctionId,
    pub span: Span,
    pub caller: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Option<Symbol>,
    /// The pointer's type, which holds the storage class.
    pub ty: Type,
    pub decorations: Vec<Decoration>,
    /// A constant.
    pub initializer: Option<Value>,
    pub span: Span,
    /// What is stored here is computed without contraction.
    pub precise: bool,
    /// Written even if nothing uses it.
    pub keep: bool,
    /// An index into this array of resources is openly non-uniform, so the module asks for that feature.
    pub needs_non_uniform_indexing: bool,
}

impl Global {
    pub fn has(&self, kind: spirv::Decoration) -> bool {
        Decoration::is_among(&self.decorations, kind)
    }

    pub fn built_in(&self) -> Option<spirv::BuiltIn> {
        spirv::BuiltIn::from_u32(Decoration::find(&self.decorations, spirv::Decoration::BuiltIn)?)
    }
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub model: ExecutionModel,
    pub name: String,
    /// Takes nothing and returns nothing.
    pub function: FunctionId,
    pub modes: Vec<ExecutionMode>,
    /// The stage variables declared for this entry point, used or not. The writer adds the globals that the code uses.
    pub interface: Vec<Value>,
    /// Its work groups must be arranged in quads, even if it takes no derivatives.
    pub works_on_quads: bool,
    pub span: Span,
}

/// A value among the operands makes it `OpExecutionModeId`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExecutionMode {
    /// A `spirv::ExecutionMode`, or any number that inline SPIR-V names.
    pub mode: u32,
    pub operands: Vec<Operand>,
}

impl ExecutionMode {
    pub fn new(mode: spirv::ExecutionMode, literals: &[u32]) -> ExecutionMode {
        ExecutionMode { mode: mode as u32, operands: literals.iter().map(|&word| word.into()).collect() }
    }
}

impl Module {
    pub fn symbol(&mut self, text: &str) -> Symbol {
        let index = self.symbols.get_index_of(text).unwrap_or_else(|| self.symbols.insert_full(text.into()).0);
        Symbol(index as u32)
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol.0 as usize]
    }

    /// Adds a global that holds a `pointee`, and returns the pointer to it. [`Self::global_mut`] sets the rest.
    pub fn add_global(&mut self, name: &str, class: StorageClass, pointee: Type, span: Span) -> Value {
        let name = (!name.is_empty()).then(|| self.symbol(name));
        let ty = self.types.pointer(class, pointee);
        let decorations = Vec::new();
        self.globals.push(Global {
            name,
            ty,
            decorations,
            initializer: None,
            span,
            precise: false,
            keep: false,
            needs_non_uniform_indexing: false,
        });
        Value::new(ValueKind::Global(self.globals.len() - 1))
    }

    pub fn all_globals(&self) -> impl Iterator<Item = (Value, &Global)> {
        self.globals.iter().enumerate().map(|(index, global)| (Value::new(ValueKind::Global(index)), global))
    }

    pub fn as_global(&self, value: Value) -> Option<&Global> {
        if let ValueKind::Global(index) = value.kind() { Some(&self.globals[index]) } else { None }
    }

    pub fn global_mut(&mut self, value: Value) -> &mut Global {
        let ValueKind::Global(index) = value.kind() else { panic!("{value:?} is no global") };
        &mut self.globals[index]
    }

    /// The storage class of a global.
    pub fn class_of(&self, global: &Global) -> StorageClass {
        self.types.as_pointer(global.ty).expect("a global is a pointer").0
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id.index()]
    }

    pub fn inlined_call(&self, frame: Frame) -> Option<&InlinedCall> {
        self.inlined_calls.get(frame.0.checked_sub(1)? as usize)
    }

    /// A function and those that it calls, directly or not.
    pub fn reached_from(&self, root: FunctionId) -> Vec<FunctionId> {
        reached_from(&self.functions, root)
    }

    /// The type of a constant or a global.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Global(index) => self.globals[index].ty,
            ValueKind::Constant(index) => self.constants[index].0,
            _ => panic!("{value:?} belongs to a function"),
        }
    }
}

/// Whether a built-in input can change while a ray-tracing shader runs, as its waves are regrouped or a hit is taken.
pub fn is_volatile(built_in: spirv::BuiltIn, model: ExecutionModel) -> bool {
    use spirv::BuiltIn::*;
    use spirv::ExecutionModel::*;
    match built_in {
        SubgroupSize
        | SubgroupLocalInvocationId
        | SubgroupEqMask
        | SubgroupGeMask
        | SubgroupGtMask
        | SubgroupLeMask
        | SubgroupLtMask
        | SMIDNV
        | WarpIDNV => {
            matches!(model, RayGenerationKHR | ClosestHitKHR | MissKHR | CallableKHR | IntersectionKHR)
        }
        RayTmaxKHR => model == IntersectionKHR,
        _ => false,
    }
}

pub(crate) fn reached_from(functions: &[Function], root: FunctionId) -> Vec<FunctionId> {
    let mut reached = FxIndexSet::from_iter([root]);
    let mut next = 0;
    while let Some(&id) = reached.get_index(next) {
        reached.extend(functions[id.index()].callees());
        next += 1;
    }
    reached.into_iter().collect()
}
