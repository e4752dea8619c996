//! Atomics and barriers.

use spirefly_target::Stage;
use spirv::MemorySemantics as Semantics;

use super::*;
use crate::builtins::{Atomic, barrier, memory};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn atomic(&mut self, atomic: Atomic, is_wide: bool, call: Call<'a>) -> Value {
        let (pointer, stored, rest) = match *call.arguments {
            [buffer, address, ref rest @ ..] if self.program.types.resource(buffer.ty).is_some() => {
                let (buffer, address) = (self.resource(buffer), self.value(address));
                let (buffer, word, shift) =
                    if is_wide { (self.wide_view(buffer), Scalar::Uint64, 3) } else { (buffer, Scalar::Uint, 2) };
                let index = self.with_number(ShiftRight, Type::UINT, address, shift);
                (self.word_pointer(buffer, index), Type::scalar(word), rest)
            }
            _ => match self.atomic_target(call.arguments[0]) {
                Some(pointer) => (pointer, call.arguments[1].ty, &call.arguments[1..]),
                None => {
                    return self
                        .fail(Type::VOID, "an atomic needs a scalar in `groupshared` memory, a buffer or a texture");
                }
            },
        };
        let (inputs, original) = rest.split_at(if atomic == Atomic::CompareExchange { 2 } else { 1 });
        let given = inputs[0].ty;
        let ty = match self.parts(given).0.is_signed() {
            true if is_wide => Type::scalar(Scalar::Int64),
            false if is_wide => stored,
            _ => given,
        };
        // A byte-address buffer holds words, whatever their bits mean.
        let values = self.values(inputs).into_iter().rev();
        let operands: Values = values
            .map(|value| {
                let value = self.convert(value, given, ty);
                self.reinterpret(value, stored)
            })
            .collect();
        let op = match atomic {
            Atomic::Update(ops) => ops[usize::from(!self.parts(ty).0.is_signed())],
            Atomic::Exchange => Op::AtomicExchange,
            Atomic::CompareExchange => Op::AtomicCompareExchange,
        };
        let old = self.atomic_instruction(op, stored, pointer, &operands);
        if let [original] = original {
            let old = self.reinterpret(old, ty);
            self.output(original, old, ty);
        }
        self.nothing()
    }

    fn atomic_target(&mut self, target: &Expr<'a>) -> Option<Value> {
        match self.place(target) {
            Place::Memory(pointer, _) => Some(pointer),
            Place::Texel(texel) => {
                let (sample, scalar) = (texel.layer.unwrap_or_else(|| self.uint(0)), self.ir_type(target.ty));
                let ty = self.module.types.pointer(StorageClass::Image, scalar);
                Some(self.b().op(Op::ImageTexelPointer, ty, &[texel.pointer, texel.coordinates, sample]))
            }
            _ => None,
        }
    }

    pub(super) fn atomic_instruction(&mut self, op: Op, ty: Type, pointer: Value, values: &[Value]) -> Value {
        let is_in_group =
            matches!(self.class_of(pointer), StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT);
        let (scope, relaxed) = (self.scope(if is_in_group { Scope::Workgroup } else { Scope::Device }), self.uint(0));
        let head = [pointer, scope, relaxed, relaxed];
        self.op(op, ty, &[&head[..if op == Op::AtomicCompareExchange { 4 } else { 3 }], values].concat())
    }

    /// With the flags of `Barrier`.
    pub(super) fn barrier(&mut self, kinds: u32, flags: u32) -> Value {
        let has_group = self.entry.stage.has_work_groups() || matches!(self.entry.stage, Stage::Hull | Stage::Library);
        let mut semantics = Semantics::empty();
        semantics.set(Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY, kinds & memory::UNORDERED != 0);
        semantics.set(Semantics::WORKGROUP_MEMORY, kinds & memory::GROUP_SHARED != 0 && has_group);
        semantics.set(Semantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let is_device_wide = flags & barrier::DEVICE != 0 || !has_group;
        let (scope, semantics_id) =
            (self.scope(if is_device_wide { Scope::Device } else { Scope::Workgroup }), self.uint(semantics.bits()));
        match flags & barrier::SYNC {
            0 if semantics.is_empty() => self.nothing(),
            0 => self.effect(Op::MemoryBarrier, &[scope, semantics_id]),
            _ if !has_group => {
                self.fail(Type::VOID, format!("a {} shader has no group to wait for", self.entry.stage.name()))
            }
            _ => {
                let group = self.scope(Scope::Workgroup);
                self.effect(Op::ControlBarrier, &[group, scope, semantics_id])
            }
        }
    }
}
