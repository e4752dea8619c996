//! Functions: nested control flow, stored flat.
//!
//! Instructions lie in program order, and a result is named by its position. A construct runs from its opener to its
//! `End`, and markers divide it into blocks:
//!
//! ```text
//! If c … Else … End        Loop … End        Switch x Case … Case … End        Region … End
//! ```
//!
//! Every block ends in a terminator. A `Jump` goes to a *label*: the `End` of a construct around it, the `Loop` around
//! it, or the next `Case`. Only a block's own terminator goes to its `Loop`, the next `Case` or the `End` of its `If`.
//! It carries one value for each `Param` that follows the label. A result is visible from its
//! definition to the end of its block.

use std::ops::Range;

use spirefly_diagnostics::Span;

use crate::{Decoration, Effect, Frame, Module, Op, Operand, Symbol, Type, Value, ValueKind};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// Computed as written: no contraction, and no rewrite that could change a bit.
        const PRECISE = 1;
        /// May be computed with less precision.
        const RELAXED = 1 << 1;
        /// May differ between the invocations of a wave, though it selects a resource.
        const NON_UNIFORM = 1 << 2;
        /// On `If`: the first block runs when the condition is false.
        const NEGATED = 1 << 3;
        /// On `Case`: it also takes the values that no case names.
        const DEFAULT = 1 << 4;
        /// On `Loop`: the source skips the rest of some trips with `continue`.
        const CONTINUES = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub span: Span,
    pub flags: Flags,
    pub(crate) link: u32,
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
}

const _: () = assert!(size_of::<Inst>() <= 32);

impl Inst {
    /// For an opener, `Else` or `Case`: the marker that ends its block. For `End`: the opener. For `Jump`: the label.
    #[inline]
    pub fn link(&self) -> usize {
        self.link as usize
    }

    /// `None` for markers and jumps, which use the same field for their links.
    #[inline]
    pub fn frame(&self) -> Option<Frame> {
        (self.op.effect() != Effect::Control || self.op == Op::Note).then_some(Frame(self.link))
    }

    #[inline]
    pub(crate) fn operand_range(&self) -> Range<usize> {
        self.first_operand as usize..(self.first_operand + self.operand_count) as usize
    }
}

/// Memory in the Function storage class. It lives as long as the call, wherever it was declared.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Option<Symbol>,
    /// The pointer's type.
    pub ty: Type,
    /// A constant.
    pub initializer: Option<Value>,
    pub span: Span,
    pub flags: Flags,
    pub frame: Frame,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Option<Symbol>,
    pub span: Span,
    pub result: Type,
    /// Calls stay calls, where SPIR-V can express their arguments.
    pub no_inline: bool,
    /// The name under which other modules link to it.
    pub export: Option<Symbol>,
    pub decorations: Vec<Decoration>,
    pub variables: Vec<Variable>,
    /// Starts with a `Param` for each parameter. Empty once every call has been inlined.
    pub insts: Vec<Inst>,
    pub(crate) operands: Vec<Operand>,
}

impl Function {
    pub fn new(name: Option<Symbol>, result: Type, span: Span) -> Function {
        Function {
            name,
            span,
            result,
            no_inline: false,
            export: None,
            decorations: Vec::new(),
            variables: Vec::new(),
            insts: Vec::new(),
            operands: Vec::new(),
        }
    }

    #[inline]
    pub fn operands(&self, at: usize) -> &[Operand] {
        &self.operands[self.insts[at].operand_range()]
    }

    /// An operand that is known to be a value.
    #[inline]
    pub fn arg(&self, at: usize, index: usize) -> Value {
        self.operands(at)[index].value().expect("the operand is a value")
    }

    /// The operands that are values.
    #[inline]
    pub fn args(&self, at: usize) -> impl DoubleEndedIterator<Item = Value> + Clone {
        self.operands(at).iter().filter_map(|operand| operand.value())
    }

    /// The operands that are literals.
    pub fn literals(&self, at: usize) -> impl Iterator<Item = u32> + Clone {
        self.operands(at).iter().filter_map(|operand| operand.literal())
    }

    #[inline]
    pub fn type_of(&self, module: &Module, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(at) => self.insts[at].ty,
            ValueKind::Variable(index) => self.variables[index].ty,
            _ => module.type_of(value),
        }
    }

    /// The position of the instruction that computes `value`, if it is an `op`.
    #[inline]
    pub fn defined_by(&self, value: Value, op: impl Into<Op>) -> Option<usize> {
        value.inst().filter(|&at| self.insts[at].op == op.into())
    }

    /// The positions of the function's parameters.
    pub fn parameters(&self) -> Range<usize> {
        self.params_from(0)
    }

    /// The positions of a label's `Param`s.
    pub fn params(&self, label: usize) -> Range<usize> {
        self.params_from(label + 1)
    }

    fn params_from(&self, start: usize) -> Range<usize> {
        start..start + self.insts[start..].iter().take_while(|inst| inst.op == Op::Param).count()
    }

    /// The `End` of the construct that `marker` opens or divides.
    pub fn end_of(&self, mut marker: usize) -> usize {
        while self.insts[marker].op != Op::End {
            marker = self.insts[marker].link();
        }
        marker
    }

    /// The variable, global or other pointer that a chain of accesses starts from.
    pub fn root_of(&self, mut pointer: Value) -> Value {
        while let Some(at) = pointer.inst().filter(|&at| self.insts[at].op.derives_pointer()) {
            pointer = self.arg(at, 0);
        }
        pointer
    }

    /// The pointer that a run of access chains starts from, and all their indices.
    pub(crate) fn path_of(&self, pointer: Value) -> (Value, smallvec::SmallVec<[Value; 8]>) {
        let Some(chain) = self.defined_by(pointer, spirv::Op::AccessChain) else {
            return (pointer, Default::default());
        };
        let (base, mut path) = self.path_of(self.arg(chain, 0));
        path.extend(self.args(chain).skip(1));
        (base, path)
    }

    /// The position just after a construct and its results.
    pub fn after(&self, opener: usize) -> usize {
        self.params(self.end_of(opener)).end
    }

    /// The terminator of the block that `marker` begins.
    pub fn terminator(&self, marker: usize) -> usize {
        self.insts[marker].link() - 1
    }

    /// Whether the instruction at `at` is a jump to `label`.
    pub fn jumps_to(&self, at: usize, label: usize) -> bool {
        self.insts[at].op == Op::Jump && self.insts[at].link() == label
    }

    /// Whether a parameter of a loop that repeats has the same value in every trip.
    pub(crate) fn is_invariant(&self, header: usize, param: usize) -> bool {
        [Value::of_inst(param), self.arg(param, 0)].contains(&self.arg(self.terminator(header), param - header - 1))
    }

    /// The positions of the instructions from `start` to the end of its block, without those in nested constructs.
    pub fn block(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| match self.insts[at].op {
            op if op.is_opener() => Some(self.after(at)),
            op => (!op.is_terminator()).then_some(at + 1),
        })
    }

    /// For an `If` that does nothing but jump away when taken: that jump.
    pub fn conditional_jump(&self, opener: usize) -> Option<usize> {
        let ops = self.insts[opener..].iter().map(|inst| inst.op).take(5);
        let end = opener + 4;
        let is_bare = ops.eq([Op::If, Op::Jump, Op::Else, Op::Jump, Op::End]);
        (is_bare && !self.jumps_to(opener + 1, end) && self.jumps_to(end - 1, end) && self.params(end).is_empty())
            .then_some(opener + 1)
    }

    /// The region whose exits can be written as a loop's `continue`: the last construct in the loop, but for a
    /// conditional break right before the jump back.
    pub fn continue_region(&self, header: usize) -> Option<usize> {
        let back = self.terminator(header);
        let is_last_break =
            |at: usize| at + 5 == back && self.conditional_jump(at).is_some_and(|jump| self.jumps_to(jump, back + 1));
        let constructs = self.block(header + 1).filter(|&at| self.insts[at].op.is_opener() && !is_last_break(at));
        constructs.last().filter(|&at| self.insts[at].op == Op::Region && self.jumps_to(back, header))
    }

    pub fn contains(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.insts.iter().any(|inst| wanted(inst.op))
    }

    pub fn callees(&self) -> impl Iterator<Item = crate::FunctionId> {
        self.insts.iter().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
    }

    /// The same function with no code, and room for as much as it has.
    pub(crate) fn emptied(&self) -> Function {
        Function {
            decorations: self.decorations.clone(),
            variables: Vec::new(),
            insts: Vec::with_capacity(self.insts.len()),
            operands: Vec::with_capacity(self.operands.len()),
            ..*self
        }
    }

    pub(crate) fn operands_mut(&mut self, at: usize) -> &mut [Operand] {
        &mut self.operands[self.insts[at].operand_range()]
    }

    pub(crate) fn push(&mut self, op: Op, ty: Type, operands: &[Operand], span: Span, flags: Flags) -> usize {
        let (first_operand, operand_count) = (self.operands.len() as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
        self.insts.push(Inst { op, ty, span, flags, link: 0, first_operand, operand_count });
        self.insts.len() - 1
    }

    pub(crate) fn set_operands(&mut self, at: usize, operands: impl IntoIterator<Item = Operand>) {
        let first = self.operands.len();
        self.operands.extend(operands);
        self.insts[at].first_operand = first as u32;
        self.insts[at].operand_count = (self.operands.len() - first) as u32;
    }

    pub(crate) fn erase(&mut self, at: usize) {
        self.insts[at] =
            Inst { op: Op::Nop, ty: Type::VOID, operand_count: 0, flags: Flags::empty(), ..self.insts[at] };
    }
}
