//! Rewrites that apply as an instruction is built. Each looks only at the definitions of its operands.

mod algebra;
mod composite;
mod vector;

use spirv::Op as Core;

use super::{Builder, Operands, Rules};
use crate::{Op, Operand, Type, Value};

impl Builder<'_> {
    /// A simpler way to the same value, if there is one.
    #[inline]
    pub(super) fn simplified(&mut self, rules: Rules, op: Op, ty: Type, operands: &[Operand]) -> Option<Value> {
        let first = operands.first()?.value()?;
        let second = operands.get(1).and_then(|operand| operand.value());
        match op {
            Op::Core(Core::CompositeExtract) => self.simplify_extract(first, &literals(operands)),
            Op::Core(Core::CompositeInsert) => self.simplify_insert(second?, &literals(operands), first),
            Op::Core(Core::CompositeConstruct) => self.simplify_construct(ty, operands),
            Op::Core(Core::VectorShuffle) => self.simplify_shuffle(ty, [first, second?], &literals(operands)),
            Op::Index | Op::Core(Core::VectorExtractDynamic) => self.simplify_index(op, ty, first, second?),
            Op::Core(Core::VectorInsertDynamic) => {
                let lane = self.module.bits(operands[2].value()?)?;
                let in_range = lane < self.module.types.lanes(ty).into();
                Some(if in_range { self.insert(first, &[lane as u32], second?) } else { first })
            }
            Op::Convert => self.simplify_convert(first, ty),
            Op::Core(Core::Select) => self.simplify_select(rules, ty, first, [second?, operands[2].value()?]),
            Op::Core(Core::AccessChain) => Some(self.merge_chains(ty, operands)),
            Op::NonUniform if self.module.is_constant(first) => Some(first),
            Op::View if self.module.is_undef(first) => Some(self.module.undef(ty)),
            _ if !rules.optimize => None,
            Op::Core(Core::Load) if rules.forward_stores || self.module.types.holds_pointer(ty) => {
                self.stored_value(first)
            }
            Op::Core(Core::Load) => None,
            // Memory may keep what it holds in place of an undefined value.
            // An output that is written with anything at all is part of what the stage shows to the next.
            Op::Core(Core::Store)
                if self.module.is_undef(second?)
                    && self.module.types.as_pointer(self.type_of(first)).is_some_and(|(class, _)| match class {
                        spirv::StorageClass::Output => self.module.prunes_interface,
                        _ => matches!(class, spirv::StorageClass::Function | spirv::StorageClass::Private),
                    }) =>
            {
                Some(self.module.undef(Type::VOID))
            }
            Op::Core(op) => self.simplify_arithmetic(rules, op, ty, first, second),
            Op::Glsl(op) => self.simplify_library_call(rules, op, ty, operands),
            _ => None,
        }
    }

    fn merge_chains(&mut self, ty: Type, operands: &[Operand]) -> Value {
        let mut merged = Operands::new();
        match operands[0].value().and_then(|base| self.code().defined_by(base, Core::AccessChain)) {
            Some(inner) => merged.extend_from_slice(self.code().operands(inner)),
            None => merged.push(operands[0]),
        }
        for index in operands[1..].iter().filter_map(|operand| operand.value()) {
            // One spelling for each constant index lets equal chains meet.
            // That includes a negative one, which is out of range, and which SPIR-V does not let be written.
            let index = match self.module.bits(index).map(u32::try_from) {
                Some(Ok(bits)) => self.module.u32(bits),
                _ => self.without_sign_cast(index),
            };
            merged.push(index.into());
        }
        self.plain(Core::AccessChain.into(), ty, &merged)
    }
}

fn literals(operands: &[Operand]) -> Path {
    operands.iter().filter_map(|operand| operand.literal()).collect()
}

type Path = smallvec::SmallVec<[u32; 8]>;
