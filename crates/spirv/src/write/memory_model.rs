//! The operands that memory accesses need: alignment, and under Vulkan's memory model what decorations would say.

use spirefly_ir::{Decoration, Function, Global, Op, Operand, Value, is_volatile};
use spirefly_target::SpirvVersion;
use spirv::{
    BuiltIn, Decoration as Kind, ExecutionModel, ImageOperands, MemoryAccess, MemorySemantics, Op as Core, Scope,
    StorageClass,
};

use super::Writer;
use super::words::Words;

impl Writer<'_> {
    pub(super) fn is_volatile(&self, global: &Global) -> bool {
        let changes = |built_in| {
            (built_in == BuiltIn::HelperInvocation && self.version() >= SpirvVersion::V1_6)
                || self.module.entry_points.iter().any(|entry| is_volatile(built_in, entry.model))
        };
        global.has(Kind::Volatile) || global.built_in().is_some_and(changes)
    }

    /// Among which invocations the memory behind a pointer or an image is coherent.
    fn coherence(&self, function: &Function, value: Value) -> Option<Scope> {
        let types = &self.module.types;
        let pointer = function.defined_by(value, Core::Load).map_or(value, |load| function.arg(load, 0));
        let global = self.module.as_global(function.root_of(pointer))?;
        let members =
            types.structure(types.without_arrays(types.pointee(global.ty))).into_iter().flat_map(|it| &it.members);
        let is_coherent = global.has(Kind::Coherent)
            || members.into_iter().any(|it| Decoration::is_among(&it.decorations, Kind::Coherent));
        match self.module.class_of(global) {
            StorageClass::Workgroup => Some(Scope::Workgroup),
            _ => is_coherent.then_some(Scope::QueueFamily),
        }
    }

    /// Amends an instruction's operands, which are the last of `words`, one word each.
    pub(super) fn amend_access(&mut self, function: &Function, at: usize, words: &mut Words) {
        let op = function.insts[at].op;
        let first = words.len() - function.operands(at).len();
        match op {
            Op::Core(Core::Load) => {
                self.amend_load_or_store(function, at, words, first + 1, MemoryAccess::MAKE_POINTER_VISIBLE)
            }
            Op::Core(Core::Store) => {
                self.amend_load_or_store(function, at, words, first + 2, MemoryAccess::MAKE_POINTER_AVAILABLE)
            }
            _ if !self.uses_vulkan_model => {}
            Op::Core(Core::ImageRead | Core::ImageSparseRead | Core::ImageWrite) => {
                let Some((scope, mask_at)) = self.coherence(function, function.arg(at, 0)).zip(op.image_operands_at())
                else {
                    return;
                };
                let sync = if op == Core::ImageWrite.into() {
                    ImageOperands::MAKE_TEXEL_AVAILABLE
                } else {
                    ImageOperands::MAKE_TEXEL_VISIBLE
                };
                set_bits(words, first + mask_at, (sync | ImageOperands::NON_PRIVATE_TEXEL).bits());
                words.push(self.u32(scope as u32));
            }
            Op::Core(Core::MemoryBarrier) => self.narrow_scope(function, at, 0, &mut words[first..]),
            Op::Core(Core::ControlBarrier) => {
                self.narrow_scope(function, at, 1, &mut words[first..]);
                // Only the older model lets a barrier order a hull shader's outputs without saying so.
                if self.module.entry_points.iter().any(|entry| entry.model == ExecutionModel::TessellationControl) {
                    let semantics = self.module.bits(function.arg(at, 2)).unwrap_or(0) as u32;
                    words[first + 1] = self.u32(Scope::Workgroup as u32);
                    words[first + 2] = self
                        .u32(semantics | (MemorySemantics::OUTPUT_MEMORY | MemorySemantics::ACQUIRE_RELEASE).bits());
                }
            }
            _ if op.is_atomic() => self.narrow_scope(function, at, 1, &mut words[first..]),
            _ => {}
        }
    }

    /// The older model's Device is the newer one's QueueFamily.
    fn narrow_scope(&mut self, function: &Function, at: usize, index: usize, operands: &mut [u32]) {
        if self.module.bits(function.arg(at, index)) == Some(Scope::Device as u64) {
            operands[index] = self.u32(Scope::QueueFamily as u32);
        }
    }

    fn amend_load_or_store(
        &mut self,
        function: &Function,
        at: usize,
        words: &mut Words,
        mask_at: usize,
        sync: MemoryAccess,
    ) {
        let pointer = function.arg(at, 0);
        let Some((class, pointee)) = self.module.types.as_pointer(function.type_of(self.module, pointer)) else {
            return;
        };
        let given = function.operands(at).iter().copied().find_map(Operand::literal).unwrap_or(0);
        if class == StorageClass::PhysicalStorageBuffer && given & MemoryAccess::ALIGNED.bits() == 0 {
            set_bits(words, mask_at, MemoryAccess::ALIGNED.bits());
            let widths = self.widths(pointee).max(8);
            words.insert(mask_at + 1, (1 << widths.ilog2()) / 8);
        }
        if !self.uses_vulkan_model || class == StorageClass::UniformConstant {
            return;
        }
        if self.module.as_global(function.root_of(pointer)).is_some_and(|global| self.is_volatile(global)) {
            set_bits(words, mask_at, MemoryAccess::VOLATILE.bits());
        }
        if let Some(scope) = self.coherence(function, pointer).filter(|_| given & sync.bits() == 0) {
            set_bits(words, mask_at, (sync | MemoryAccess::NON_PRIVATE_POINTER).bits());
            words.push(self.u32(scope as u32));
        }
    }
}

/// Sets bits in an optional mask.
fn set_bits(words: &mut Words, mask_at: usize, bits: u32) {
    if words.len() == mask_at {
        words.push(0);
    }
    words[mask_at] |= bits;
}
