//! Checks the invariants that passes rely on: nesting, visibility, and the types that flow through memory and jumps.

use spirv::Op as Core;

use crate::{Function, Module, Op, Type, Value, ValueKind};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction %{at} {problem}")]
pub struct VerifyError {
    pub at: usize,
    pub problem: &'static str,
}

pub fn verify(module: &Module, function: &Function) -> Result<(), VerifyError> {
    let mut verifier = Verifier { module, function, is_visible: vec![false; function.insts.len()], ends: Vec::new() };
    verifier.block(0, function.insts.len(), None)
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    is_visible: Vec<bool>,
    /// The `End`s that a jump from any depth may go to.
    ends: Vec<usize>,
}

fn require(holds: bool, at: usize, problem: &'static str) -> Result<(), VerifyError> {
    if holds { Ok(()) } else { Err(VerifyError { at, problem }) }
}

impl Verifier<'_> {
    /// `next` is the label that only this block's own terminator may go to.
    fn block(&mut self, start: usize, end: usize, next: Option<usize>) -> Result<(), VerifyError> {
        let function = self.function;
        require(start < end && function.insts[end - 1].op.is_terminator(), start, "starts a block with no terminator")?;
        let mut at = start;
        while at < end {
            let op = function.insts[at].op;
            require(function.args(at).all(|arg| self.can_see(arg)), at, "uses a value that it cannot see")?;
            require(!op.is_terminator() || at + 1 == end, at, "is a terminator in the middle of a block")?;
            require(!matches!(op, Op::Else | Op::Case | Op::End), at, "is a marker that no construct owns")?;
            require(self.is_well_typed(at), at, "has an operand of the wrong type")?;
            if op == Op::Jump {
                let label = function.insts[at].link();
                require(Some(label) == next || self.ends.contains(&label), at, "jumps where it may not")?;
            }
            self.is_visible[at] = true;
            at = if op.is_opener() { self.construct(at)? } else { at } + 1;
        }
        self.is_visible[start..end].fill(false);
        Ok(())
    }

    /// Returns the position of its `End`.
    fn construct(&mut self, opener: usize) -> Result<usize, VerifyError> {
        let insts = &self.function.insts;
        let (op, end) = (insts[opener].op, self.function.end_of(opener));
        require(insts[end].link() == opener, end, "does not point back at its opener")?;
        let depth = self.ends.len();
        self.ends.extend((op != Op::If).then_some(end));
        let mut marker = if op == Op::Switch { insts[opener].link() } else { opener };
        while marker != end {
            let next = match op {
                Op::If => end,
                Op::Loop => opener,
                _ => insts[marker].link(),
            };
            self.block(marker + 1, insts[marker].link(), Some(next))?;
            marker = insts[marker].link();
        }
        self.ends.truncate(depth);
        Ok(end)
    }

    fn can_see(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(at) => self.is_visible.get(at) == Some(&true),
            ValueKind::Variable(index) => index < self.function.variables.len(),
            _ => true,
        }
    }

    fn is_well_typed(&self, at: usize) -> bool {
        let (function, types) = (self.function, &self.module.types);
        let inst = &function.insts[at];
        let args: Vec<Type> = function.args(at).map(|arg| function.type_of(self.module, arg)).collect();
        let pointee = |ty: Type| types.as_pointer(ty).map(|(_, pointee)| pointee);
        let part = |whole: Type| function.literals(at).try_fold(whole, |ty, index| types.try_part(ty, index));
        match (inst.op, &args[..]) {
            (Op::If, _) => args == [Type::BOOL],
            (Op::Jump, _) => function.params(inst.link()).map(|param| function.insts[param].ty).eq(args),
            (Op::Param, _) => args.iter().all(|&ty| ty == inst.ty),
            (Op::Return, _) => args.first().copied().unwrap_or(Type::VOID) == function.result,
            (Op::Core(Core::Load), &[pointer, ..]) => pointee(pointer) == Some(inst.ty),
            (Op::Core(Core::Store), &[pointer, value, ..]) => pointee(pointer) == Some(value),
            (Op::Core(Core::Select), &[_, if_true, if_false]) => if_true == inst.ty && if_false == inst.ty,
            (Op::Core(Core::CompositeExtract), &[whole]) => part(whole) == Some(inst.ty),
            (Op::Core(Core::CompositeInsert), &[object, whole]) => whole == inst.ty && part(whole) == Some(object),
            (Op::Core(Core::CompositeConstruct), _) if types.is_vector(inst.ty) => {
                args.iter().all(|&ty| types.scalar_of(ty) == types.scalar_of(inst.ty))
                    && args.iter().map(|&ty| types.lanes(ty)).sum::<u32>() == types.lanes(inst.ty)
            }
            (Op::Core(Core::CompositeConstruct), _) => {
                types.part_count(inst.ty).is_none_or(|count| (0..count).map(|at| types.part(inst.ty, at)).eq(args))
            }
            _ => true,
        }
    }
}
