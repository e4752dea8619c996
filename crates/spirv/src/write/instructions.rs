//! Functions, and the instructions in them that are not control flow.

use rustc_hash::FxHashMap;
use spirefly_ir::{Flags, Function, FunctionId, Op, Operand, Type, Value, ValueKind};
use spirv::{Decoration as Kind, FunctionControl, LinkageType, Op as Core, StorageClass};

use super::control::Flow;
use super::words::Words;
use super::{Id, Writer};

/// The state of writing one function.
pub(super) struct Body<'a, 'w> {
    pub w: &'w mut Writer<'a>,
    pub function: &'a Function,
    /// The ids of results and labels, or 0.
    pub ids: Vec<Id>,
    variables: Vec<Id>,
    /// The block in which each `OpSampledImage` was last written.
    sampled_in: FxHashMap<usize, Id>,
    pub flow: Flow,
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, id: FunctionId) {
        let function = self.module.function(id);
        self.span = function.span;
        self.debug.function = Some(id);
        let id = self.function_id(id);
        let types = std::iter::once(function.result).chain(function.parameters().map(|at| function.insts[at].ty));
        let signature: Words = types.map(|ty| self.ty(ty)).collect();
        let ty = self.unique_type(Core::TypeFunction, &signature);
        let control = if function.no_inline { FunctionControl::DONT_INLINE } else { FunctionControl::NONE };
        self.name(id, function.name);
        self.decorate_all(&[id], &function.decorations);
        if let Some(name) = function.export {
            self.decorate(
                &[id],
                Kind::LinkageAttributes as u32,
                &[Operand::String(name), (LinkageType::Export as u32).into()],
            );
        }
        self.lines.forget();
        self.line(function.span);
        self.code.inst(Core::Function, &[signature[0], id, control.bits(), ty]);
        let (ids, variables) = (vec![0; function.insts.len()], Vec::new());
        let mut body =
            Body { w: self, function, ids, variables, sampled_in: FxHashMap::default(), flow: Flow::default() };
        for (at, &ty) in function.parameters().zip(&signature[1..]) {
            let id = body.id(at);
            body.w.code.inst(Core::FunctionParameter, &[ty, id]);
            body.w.mark_aliasing(id, function.insts[at].ty);
        }
        let entry = body.w.new_id();
        body.start_block(entry);
        body.declare_variables();
        body.w.describe_definition(id, &body.variables);
        body.block(function.parameters().end);
        self.code.inst(Core::FunctionEnd, &[]);
    }
}

impl Body<'_, '_> {
    fn declare_variables(&mut self) {
        let function = self.function;
        self.variables = vec![0; function.variables.len()];
        for value in (0..function.insts.len()).flat_map(|at| function.args(at)) {
            let ValueKind::Variable(index) = value.kind() else { continue };
            if self.variables[index] != 0 {
                continue;
            }
            let (w, variable) = (&mut *self.w, &function.variables[index]);
            w.span = variable.span;
            let mut words = Words::from_slice(&[w.ty(variable.ty), w.new_id(), StorageClass::Function as u32]);
            words.extend(variable.initializer.map(|value| w.outer_value(value)));
            w.code.inst(Core::Variable, &words);
            w.name(words[1], variable.name);
            w.mark_aliasing(words[1], variable.ty);
            if variable.flags.contains(Flags::RELAXED) {
                w.mark(words[1], Kind::RelaxedPrecision);
            }
            self.variables[index] = words[1];
        }
    }

    #[inline]
    pub fn id(&mut self, at: usize) -> Id {
        if self.ids[at] == 0 {
            self.ids[at] = self.w.new_id();
        }
        self.ids[at]
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Id {
        match value.kind() {
            ValueKind::Inst(at) => {
                // SPIR-V wants OpSampledImage in the block that uses it.
                let is_sampled = self.function.insts[at].op == Core::SampledImage.into();
                if is_sampled && self.sampled_in.insert(at, self.flow.block) != Some(self.flow.block) {
                    self.ids[at] = 0;
                    self.write_inst(at);
                }
                self.id(at)
            }
            ValueKind::Variable(index) => self.variables[index],
            _ => self.w.outer_value(value),
        }
    }

    pub fn inst(&mut self, at: usize) {
        let function = self.function;
        match function.insts[at].op {
            Op::Nop | Op::Core(Core::SampledImage) => {}
            Op::Note => {
                let value = self.value(function.arg(at, 0));
                self.w.describe_value(function, at, value);
            }
            Op::Decorate => {
                let [Operand::Value(target), Operand::Literal(kind), ref operands @ ..] = *function.operands(at) else {
                    panic!("a decoration has a target and a kind")
                };
                let target = self.value(target);
                self.w.decorate(&[target], kind, operands);
            }
            _ => self.write_inst(at),
        }
    }

    fn write_inst(&mut self, at: usize) {
        let function = self.function;
        let (inst, mut operands) = (&function.insts[at], function.operands(at));
        self.w.span = inst.span;
        self.w.need_for_inst(function, at);
        let has_result = inst.ty != Type::VOID || matches!(inst.op, Op::Glsl(_) | Op::Extended(_) | Op::Call(_));
        let mut words = Words::new();
        if has_result {
            words.extend([self.w.ty(inst.ty), self.id(at)]);
        }
        let opcode = match inst.op {
            Op::Core(op) => op as u32,
            Op::Raw(opcode) => opcode,
            Op::Return if operands.is_empty() => Core::Return as u32,
            Op::Return => Core::ReturnValue as u32,
            Op::Call(callee) => {
                words.push(self.w.function_id(callee));
                Core::FunctionCall as u32
            }
            Op::Glsl(op) => {
                words.extend([self.w.instruction_set("GLSL.std.450"), op as u32]);
                Core::ExtInst as u32
            }
            Op::Extended(number) => {
                let Some(&Operand::String(set)) = operands.split_off_first() else {
                    panic!("an extended instruction names its set")
                };
                words.extend([self.w.instruction_set(self.w.module.text(set)), number]);
                Core::ExtInst as u32
            }
            op => panic!("the passes left {op:?} for the writer"),
        };
        for &operand in operands {
            match operand {
                Operand::Value(value) => words.push(self.value(value)),
                _ => self.w.push_outer_operand(&mut words, operand),
            }
        }
        if let Op::Core(_) = inst.op {
            self.w.amend_access(function, at, &mut words);
        }
        self.w.locate(inst);
        self.w.code.raw(opcode, &words);
        if has_result && !inst.flags.is_empty() {
            self.write_flags(at, opcode);
        }
    }

    fn write_flags(&mut self, at: usize, opcode: u32) {
        let (inst, id, w) = (&self.function.insts[at], self.ids[at], &mut *self.w);
        let scalar = w.module.types.scalar_of(inst.ty);
        let is_arithmetic = (Core::SNegate as u32..=Core::Dot as u32).contains(&opcode);
        if inst.flags.contains(Flags::PRECISE) && is_arithmetic && scalar.is_some_and(|scalar| scalar.is_float()) {
            w.mark(id, Kind::NoContraction);
        }
        if inst.flags.contains(Flags::RELAXED) && scalar.is_some_and(|scalar| scalar.bits() == 32) {
            w.mark(id, Kind::RelaxedPrecision);
        }
        if inst.flags.contains(Flags::NON_UNIFORM) {
            w.mark(id, Kind::NonUniform);
            w.need_for_non_uniform(self.function, Value::of_inst(at));
        }
    }
}
