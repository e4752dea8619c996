//! What the alignment in `vk::BufferPointer<T, N>` tells of the accesses through it.

use spirefly_ir::Operand;
use spirv::{MemoryAccess, Op};

use super::*;

impl<'a> Lowerer<'_, 'a> {
    /// Loads a vector or, given a value, stores one, if its pointer promises more than the writer would assume. A driver
    /// can then move it in one piece.
    #[inline]
    pub(super) fn aligned_access(&mut self, expr: &Expr<'a>, place: &Place, value: Option<Value>) -> Option<Value> {
        let &Place::Memory(pointer, layout) = place else { return None };
        if layout.rule == layout::Rule::Logical || self.class_of(pointer) != StorageClass::PhysicalStorageBuffer {
            return None;
        }
        let (scalar, Shape::Vector(2..)) = expr.ty.numeric()? else { return None };
        let alignment = self.alignment_of(expr).filter(|&bytes| bytes > u64::from(scalar.width() / 8))?;
        let promise = [MemoryAccess::ALIGNED.bits(), alignment as u32].map(Operand::Literal);
        let stored = self.b().pointee(pointer);
        Some(match value {
            Some(value) => {
                let value = self.relay(value, expr.ty, layout, Some(stored));
                self.b().inst(Op::Store, ir::Type::VOID, &[pointer.into(), value.into(), promise[0], promise[1]])
            }
            None => {
                let value = self.b().inst(Op::Load, stored, &[pointer.into(), promise[0], promise[1]]);
                self.relay(value, expr.ty, layout, None)
            }
        })
    }

    /// The largest power of two that is known to divide the place's address.
    fn alignment_of(&mut self, place: &Expr<'a>) -> Option<u64> {
        let layout = self.storage_layout(place.ty, None);
        let known = match place.kind {
            ExprKind::Contents(holder)
                if let TypeKind::BufferPointer { alignment: alignment @ 1.., .. } = self.kind(holder.ty) =>
            {
                alignment.into()
            }
            ExprKind::Field(whole, index) => {
                let id = self.program.types.structure(whole.ty)?;
                let slot = self.program[id].fields[index as usize].slot;
                self.alignment_of(whole)? | self.arrange(&self.members_of(id), layout.rule).0[slot as usize]
            }
            ExprKind::Index(whole, _) if whole.ty.numeric().is_none() => {
                self.alignment_of(whole)? | self.measure_array(place.ty, 1, layout).stride
            }
            _ => return None,
        };
        Some(1 << known.trailing_zeros())
    }
}
