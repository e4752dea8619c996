//! Builds functions, folding as it goes. Front ends and passes both write through it.
//!
//! ```
//! use spirefly_diagnostics::Span;
//! use spirefly_ir::{Draft, Hint, Module, Type, spirv::Op};
//!
//! let mut module = Module::default();
//! let mut draft = Draft::new(&mut module, "magnitude", &[Type::I32], Type::I32, Span::NONE);
//! let mut b = draft.at(&mut module, Span::NONE);
//! let (x, zero) = (b.parameter(0), b.module.i32(0));
//! let is_negative = b.op(Op::SLessThan, Type::BOOL, &[x, zero]);
//! b.begin_if(is_negative, Hint::None);
//! let negated = b.op(Op::SNegate, Type::I32, &[x]);
//! b.begin_else_with(negated);
//! let result = b.end_if_with(x);
//! b.ret(Some(result));
//! let id = draft.finish(&mut module);
//! assert_eq!(module.function(id).parameters().len(), 1);
//! ```
//!
//! Code that follows a terminator is dropped, and its results are undefined values of the right type.

mod control;
mod facts;
mod join;
mod memory;
mod numbering;
mod rules;
mod slots;

use smallvec::SmallVec;
use spirefly_diagnostics::Span;
use spirv::{Op as Core, StorageClass};

use self::control::Construct;
pub(crate) use self::control::Target;
pub use self::control::{Hint, LoopHint};
use self::facts::Facts;
use self::memory::Writes;
use self::numbering::Numbering;
pub(crate) use self::slots::Slot;
use self::slots::Slots;
use crate::{
    Decoration, Effect, Flags, Frame, Function, FunctionId, Module, Op, Operand, Type, Value, ValueKind, Variable,
};

pub(crate) type Operands = SmallVec<[Operand; 8]>;
pub(crate) type Values = SmallVec<[Value; 8]>;

fn operands_of(args: &[Value], literals: &[u32]) -> Operands {
    args.iter().map(|&arg| arg.into()).chain(literals.iter().map(|&word| word.into())).collect()
}

/// How a pass wants its instructions simplified. A front end's are only folded, since `precise` is not yet known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Without this, only the rules that legalization needs apply.
    pub optimize: bool,
    /// A load of data may take the value of an earlier store, as that of a resource always may.
    pub forward_stores: bool,
    pub ieee_strict: bool,
    /// Keep track of inlined calls and of the values of promoted variables.
    pub debug_info: bool,
    pub version: spirefly_target::SpirvVersion,
}

/// A function under construction. It borrows nothing, so several may be under way at once.
#[derive(Debug)]
pub struct Draft {
    pub function: Function,
    constructs: Vec<Construct>,
    slots: Slots,
    reachable: bool,
    rules: Option<Rules>,
    numbering: Numbering,
    facts: Facts,
    writes: Writes,
    /// Given to each new instruction.
    pub(crate) frame: Frame,
}

impl Draft {
    pub fn new(module: &mut Module, name: &str, parameters: &[Type], result: Type, span: Span) -> Draft {
        let mut function = Function::new(Some(module.symbol(name)), result, span);
        for &ty in parameters {
            function.push(Op::Param, ty, &[], span, Flags::empty());
        }
        Draft::continuing(function, None)
    }

    pub(crate) fn continuing(function: Function, rules: Option<Rules>) -> Draft {
        let numbering = Numbering::with_capacity(function.insts.capacity());
        let (constructs, slots, facts, writes, frame) = Default::default();
        Draft { function, constructs, slots, reachable: true, rules, numbering, facts, writes, frame }
    }

    /// A builder whose instructions come from `span`. It is cheap: make one for each expression.
    #[inline]
    pub fn at<'a>(&'a mut self, module: &'a mut Module, span: Span) -> Builder<'a> {
        Builder { module, draft: self, span, flags: Flags::empty() }
    }

    pub fn parameter(&self, index: usize) -> Value {
        Value::of_inst(index)
    }

    /// Whether control can get to the next instruction.
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Adds the function to the module. If control reaches the end, it returns there, with an undefined result.
    pub fn finish(mut self, module: &mut Module) -> FunctionId {
        assert!(self.constructs.is_empty(), "a construct was left open");
        let (result, span) = (self.function.result, self.function.span);
        let value = (result != Type::VOID).then(|| module.undef(result));
        self.at(module, span).ret(value);
        module.add_function(self.function)
    }
}

pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub draft: &'a mut Draft,
    /// Given to each new instruction.
    pub span: Span,
    /// Given to each new instruction and variable: [`Flags::PRECISE`], [`Flags::RELAXED`].
    pub flags: Flags,
}

/// Instructions in general.
impl Builder<'_> {
    pub fn with_flags(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.draft.function.type_of(self.module, value)
    }

    pub fn parameter(&self, index: usize) -> Value {
        self.draft.parameter(index)
    }

    /// An instruction whose operands are all values. `ty` is void if it has no result.
    pub fn op(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.emit(op.into(), ty, &operands_of(args, &[]))
    }

    /// Any instruction but a control marker. Terminators such as `Kill` and `EmitMeshTasksEXT` come through here too.
    ///
    /// - `InterpolateAt*` takes the *value* of a pixel input.
    /// - The image operand `Offset` becomes `ConstOffset` if its value turns out to be constant.
    /// - `Select` may have a scalar condition with operands of any type.
    pub fn inst(&mut self, op: impl Into<Op>, ty: Type, operands: &[Operand]) -> Value {
        self.emit(op.into(), ty, operands)
    }

    /// The operation for an opcode from inline SPIR-V: an ordinary one if this is plain arithmetic, which may then be
    /// folded, and otherwise [`Op::Raw`].
    pub fn recognize(&self, opcode: u32, ty: Type, operands: &[Operand]) -> Op {
        let types = &self.module.types;
        let is_plain = |ty: Type| types.is_scalar(ty) || types.is_vector(ty);
        let args: Option<SmallVec<[Type; 4]>> =
            operands.iter().map(|operand| Some(self.type_of(operand.value()?))).collect();
        let (Some(op), Some(args)) = (Core::from_u32(opcode), args) else { return Op::Raw(opcode) };
        let is_well_formed = match (op, &args[..]) {
            (Core::Select, &[_, if_true, if_false]) => if_true == ty && if_false == ty,
            (Core::Select, _) => false,
            (Core::Bitcast | Core::Any | Core::All, [_]) => true,
            (Core::IsNan | Core::IsInf, [arg]) => types.lanes(*arg) == types.lanes(ty),
            _ => Op::Core(op).is_lanewise() && args.first().is_some_and(|&arg| types.lanes(arg) == types.lanes(ty)),
        };
        if is_well_formed && is_plain(ty) && args.into_iter().all(is_plain) { op.into() } else { Op::Raw(opcode) }
    }

    pub(crate) fn emit(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Value {
        if let Some(value) = crate::fold::constants(self.module, op, ty, operands) {
            return value;
        }
        if !self.draft.reachable {
            return self.module.undef(ty);
        }
        match self.draft.rules {
            Some(rules) => self.simplified(rules, op, ty, operands).unwrap_or_else(|| self.plain(op, ty, operands)),
            None => self.plain(op, ty, operands),
        }
    }

    /// Writes an instruction as it is, unless an equal one is in sight.
    fn plain(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Value {
        let effect = op.effect();
        if self.optimizes() && (effect <= Effect::Guarded || op == Core::Load.into()) {
            return self.numbered(op, ty, operands);
        }
        self.draft.reachable = !op.is_terminator();
        let at = self.push(op, ty, operands);
        if self.draft.rules.is_some() && matches!(effect, Effect::Convergent | Effect::Writes) {
            self.note_write(at);
        }
        Value::of_inst(at)
    }

    #[inline]
    pub(crate) fn optimizes(&self) -> bool {
        self.draft.rules.is_some_and(|rules| rules.optimize)
    }

    pub(crate) fn wants_debug_info(&self) -> bool {
        self.draft.rules.is_some_and(|rules| rules.debug_info)
    }

    pub(crate) fn reborrow(&mut self) -> Builder<'_> {
        Builder { module: self.module, draft: self.draft, span: self.span, flags: self.flags }
    }

    /// The function so far.
    #[inline]
    pub(crate) fn code(&self) -> &Function {
        &self.draft.function
    }

    fn push(&mut self, op: Op, ty: Type, operands: &[Operand]) -> usize {
        let at = self.draft.function.push(op, ty, operands, self.span, self.flags);
        self.draft.function.insts[at].link = self.draft.frame.0;
        at
    }

    pub fn call(&mut self, callee: FunctionId, args: &[Value]) -> Value {
        self.op(Op::Call(callee), self.module.function(callee).result, args)
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.op(Op::Return, Type::VOID, value.as_slice());
    }

    /// Adds flags to a result, a parameter or a variable. [`Flags::PRECISE`] spreads to all that feeds it.
    pub fn add_flags(&mut self, value: Value, flags: Flags) {
        match value.kind() {
            ValueKind::Inst(at) => self.draft.function.insts[at].flags |= flags,
            ValueKind::Variable(index) => self.draft.function.variables[index].flags |= flags,
            ValueKind::Global(index) => self.module.globals[index].precise |= flags.contains(Flags::PRECISE),
            ValueKind::Constant(_) => {}
        }
    }

    /// Decorates a result or a variable, which is then kept.
    pub fn decorate(&mut self, value: Value, decoration: &Decoration) {
        let head = [value.into(), decoration.kind.into()];
        let operands: Operands = head.into_iter().chain(decoration.operands.iter().copied()).collect();
        self.emit(Op::Decorate, Type::VOID, &operands);
    }
}

/// Memory.
impl Builder<'_> {
    /// A pointer to a new local that holds a `ty`. It may be used anywhere in the function. `name` may be empty.
    pub fn variable(&mut self, name: &str, ty: Type) -> Value {
        let name = (!name.is_empty()).then(|| self.module.symbol(name));
        let ty = self.module.types.pointer(StorageClass::Function, ty);
        self.add_variable(Variable {
            name,
            ty,
            initializer: None,
            span: self.span,
            flags: self.flags,
            frame: self.draft.frame,
        })
    }

    pub(crate) fn add_variable(&mut self, variable: Variable) -> Value {
        self.draft.function.variables.push(variable);
        Value::new(ValueKind::Variable(self.draft.function.variables.len() - 1))
    }

    /// The type that a pointer points at.
    pub fn pointee(&self, pointer: Value) -> Type {
        self.module.types.pointee(self.type_of(pointer))
    }

    /// For memory operands, use [`Self::inst`]. An access through a physical pointer gets `Aligned` if it has none.
    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Core::Load, self.pointee(pointer), &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.op(Core::Store, Type::VOID, &[pointer, value]);
    }

    /// A pointer to a part of what `base` points at. An index into a struct is a constant.
    pub fn access_chain(&mut self, base: Value, indices: &[Value]) -> Value {
        if indices.is_empty() {
            return base;
        }
        let (class, mut ty) = self.module.types.as_pointer(self.type_of(base)).expect("a chain starts at a pointer");
        for &index in indices {
            ty = self.module.types.part(ty, self.module.bits(index).unwrap_or(0) as u32);
        }
        let ty = self.module.types.pointer(class, ty);
        let operands: Operands = std::iter::once(&base).chain(indices).map(|&value| value.into()).collect();
        self.emit(Core::AccessChain.into(), ty, &operands)
    }

    /// A pointer to one member, element or component.
    pub fn member(&mut self, base: Value, index: u32) -> Value {
        let index = self.module.u32(index);
        self.access_chain(base, &[index])
    }

    /// Treats a pointer to a resource as having type `ty`: an image (or an array of them) with another format, or a
    /// combined image and sampler as either of the two, or a buffer with words of another size. The passes
    /// drop the view and retype what follows it.
    pub fn view(&mut self, pointer: Value, ty: Type) -> Value {
        if self.type_of(pointer) == ty { pointer } else { self.op(Op::View, ty, &[pointer]) }
    }
}

/// Composites.
impl Builder<'_> {
    /// A composite from its parts. The parts of a vector may be vectors.
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        match *parts {
            [whole] if self.type_of(whole) == ty => whole,
            _ => self.op(Core::CompositeConstruct, ty, parts),
        }
    }

    /// A vector of `count` copies of a scalar, or the scalar if `count` is 1.
    pub fn splat(&mut self, scalar: Value, count: u32) -> Value {
        let ty = self.module.types.vector(self.type_of(scalar), count);
        self.construct(ty, &SmallVec::<[Value; 4]>::from_elem(scalar, count as usize))
    }

    pub fn extract(&mut self, composite: Value, path: &[u32]) -> Value {
        if path.is_empty() {
            return composite;
        }
        let ty = self.module.types.part_at(self.type_of(composite), path);
        self.with_literals(Core::CompositeExtract, ty, &[composite], path)
    }

    /// `composite` with `part` in place of what lies at `path`.
    pub fn insert(&mut self, composite: Value, path: &[u32], part: Value) -> Value {
        if path.is_empty() {
            return part;
        }
        self.with_literals(Core::CompositeInsert, self.type_of(composite), &[part, composite], path)
    }

    /// Picks two or more components of two vectors, which are numbered as if joined.
    pub fn shuffle(&mut self, first: Value, second: Value, lanes: &[u32]) -> Value {
        let element = self.module.types.part(self.type_of(first), 0);
        let ty = self.module.types.vector(element, lanes.len() as u32);
        self.with_literals(Core::VectorShuffle, ty, &[first, second], lanes)
    }

    /// Picks components of a vector or a scalar. One component gives a scalar.
    pub fn swizzle(&mut self, value: Value, lanes: &[u32]) -> Value {
        match lanes {
            _ if !self.module.types.is_vector(self.type_of(value)) => self.splat(value, lanes.len() as u32),
            [_] => self.extract(value, lanes),
            _ => self.shuffle(value, value, lanes),
        }
    }

    fn with_literals(&mut self, op: Core, ty: Type, args: &[Value], literals: &[u32]) -> Value {
        self.emit(op.into(), ty, &operands_of(args, literals))
    }

    /// A composite whose parts come from `part`, which is given each index and its type.
    pub(crate) fn construct_with(&mut self, ty: Type, mut part: impl FnMut(&mut Self, u32, Type) -> Value) -> Value {
        let count = self.module.types.part_count(ty).expect("a composite of known size");
        let parts: Values = (0..count).map(|index| part(self, index, self.module.types.part(ty, index))).collect();
        self.op(Core::CompositeConstruct, ty, &parts)
    }

    /// An element of an array, matrix or vector *value*, chosen at run time.
    pub fn index(&mut self, composite: Value, index: Value) -> Value {
        let ty = self.module.types.part(self.type_of(composite), 0);
        self.op(Op::Index, ty, &[composite, index])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Core::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// Moves between the laid-out and logical forms of one type: structs by member; arrays, vectors and matrices by
    /// element; an array of one element to or from that element; `bool` to or from an integer.
    pub fn convert(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.op(Op::Convert, ty, &[value]) }
    }

    /// The same index or resource pointer, marked so that what derives from it is decorated `NonUniform`.
    pub fn non_uniform(&mut self, value: Value) -> Value {
        self.op(Op::NonUniform, self.type_of(value), &[value])
    }

    /// What the value of a pixel input is at one vertex of the primitive.
    pub fn at_vertex(&mut self, input: Value, vertex: Value) -> Value {
        self.op(Op::AtVertex, self.type_of(input), &[input, vertex])
    }
}
