//! Types, as a debugger shows them.

use spirefly_diagnostics::Span;
use spirefly_ir::{Decoration, Scalar, StructType, Type, TypeKind};
use spirv::NonsemanticShaderDebuginfo100Op as Debug;

use super::debug_info::{IS_PUBLIC, Subject};
use super::{Id, Writer};

const STRUCTURE_TAG: u32 = 1;

enum Encoding {
    Boolean = 2,
    Float = 3,
    Signed = 4,
    Unsigned = 6,
}

impl Writer<'_> {
    pub(super) fn debug_type(&mut self, ty: Type) -> Id {
        let types = &self.module.types;
        self.once(Subject::Type(ty), |w| {
            let mut repeated = |op: Debug, part: Type, count: u32| {
                let mut operands = vec![w.debug_type(part), w.u32(count)];
                operands.extend((op == Debug::DebugTypeMatrix).then(|| w.scalar(Type::BOOL, 1)));
                w.describe(op, &operands)
            };
            match types[ty] {
                TypeKind::Vector { element, count } => repeated(Debug::DebugTypeVector, element, count),
                TypeKind::Matrix { column, count } => repeated(Debug::DebugTypeMatrix, column, count),
                TypeKind::Array { element, count, .. } => repeated(Debug::DebugTypeArray, element, count),
                TypeKind::RuntimeArray { element, .. } => repeated(Debug::DebugTypeArray, element, 0),
                TypeKind::Scalar(scalar) => w.debug_scalar(scalar),
                TypeKind::Pointer { .. } => w.debug_scalar(Scalar::Int { bits: 64, signed: false }),
                TypeKind::Struct(_) => w.debug_struct(ty, types.structure(ty).expect("a struct")),
                // The `@` tells a debugger that the type has no contents to show.
                kind => {
                    let name = w.debug_string(match kind {
                        TypeKind::Image(_) | TypeKind::SampledImage(_) => "@image",
                        TypeKind::Sampler => "@sampler",
                        _ => "@opaque",
                    });
                    let size = w.once(Subject::Nothing, |w| w.describe(Debug::DebugInfoNone, &[]));
                    w.debug_composite(name, size, &[])
                }
            }
        })
    }

    fn debug_scalar(&mut self, scalar: Scalar) -> Id {
        let (encoding, bits) = match scalar {
            Scalar::Bool => (Encoding::Boolean, 32),
            Scalar::Int { bits, signed } => (if signed { Encoding::Signed } else { Encoding::Unsigned }, bits),
            Scalar::Float { bits } => (Encoding::Float, bits),
        };
        let operands = [
            self.debug_string(&crate::read::scalar_name(scalar)),
            self.u32(bits.into()),
            self.u32(encoding as u32),
            self.u32(0),
        ];
        self.describe(Debug::DebugTypeBasic, &operands)
    }

    fn debug_struct(&mut self, ty: Type, definition: &StructType) -> Id {
        let ([source, line, column], flags) = (self.place(Span::NONE), self.u32(IS_PUBLIC));
        let mut members = Vec::new();
        for (member, (offset, size)) in definition.members.iter().zip(self.member_bits(definition)) {
            let (name, ty, offset, size) =
                (self.debug_name(member.name), self.debug_type(member.ty), self.u32(offset), self.u32(size));
            members.push(self.describe(Debug::DebugTypeMember, &[name, ty, source, line, column, offset, size, flags]));
        }
        let (name, size) = (self.debug_name(definition.name), self.u32(self.size_in_bits(ty)));
        self.debug_composite(name, size, &members)
    }

    fn debug_composite(&mut self, name: Id, size: Id, members: &[Id]) -> Id {
        let ([source, line, column], unit) = (self.place(Span::NONE), self.unit());
        let (tag, flags) = (self.u32(STRUCTURE_TAG), self.u32(IS_PUBLIC));
        self.describe(
            Debug::DebugTypeComposite,
            &[&[name, tag, source, line, column, unit, name, size, flags], members].concat(),
        )
    }

    /// The offset and size of each member. Without a layout, members follow each other with no gaps.
    fn member_bits(&self, definition: &StructType) -> Vec<(u32, u32)> {
        let mut end = 0u32;
        let place = |member: &spirefly_ir::Member| {
            let offset = Decoration::find(&member.decorations, spirv::Decoration::Offset)
                .map_or(end, |bytes| bytes.saturating_mul(8));
            let size = self.size_in_bits(member.ty);
            end = offset.saturating_add(size);
            (offset, size)
        };
        definition.members.iter().map(place).collect()
    }

    fn size_in_bits(&self, ty: Type) -> u32 {
        let types = &self.module.types;
        match (types[ty], types.structure(ty)) {
            (_, Some(definition)) => self
                .member_bits(definition)
                .iter()
                .map(|(offset, size)| offset.saturating_add(*size))
                .max()
                .unwrap_or(0),
            (TypeKind::Scalar(Scalar::Bool), _) => 32,
            (TypeKind::Array { count, stride: Some(stride), .. }, _) => stride.saturating_mul(8).saturating_mul(count),
            _ if let Some(count) = types.part_count(ty) => self.size_in_bits(types.part(ty, 0)).saturating_mul(count),
            (TypeKind::RuntimeArray { .. }, _) => 0,
            _ => self.widths(ty),
        }
    }
}
