//! Conversions between types, and values that are put together from others.

use super::*;
use crate::program::operator::BinaryOperator;

/// Values, with their types, whose leaves are to fill something. The next one is last.
type Supply = SmallVec<[(Value, Type); 8]>;

impl Lowerer<'_, '_> {
    pub(super) fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        if from == to || to == Type::VOID {
            return value;
        }
        if from.numeric().and(to.numeric()).is_some() {
            return self.convert_number(value, from, to);
        }
        if self.program.types.arithmetic(from).and(self.program.types.arithmetic(to)).is_some() {
            let [source, target] = [from, to].map(|ty| Type::new(self.parts(ty).0, self.parts(ty).1));
            let value = self.reinterpret(value, source);
            let value = self.convert_number(value, source, target);
            return self.reinterpret(value, to);
        }
        let (address, source) = (Type::scalar(Scalar::Uint64), self.program.contents(from));
        match (self.kind(from), self.kind(to)) {
            (TypeKind::HeapEntry { .. }, TypeKind::Resource(_)) => {
                let entry = self.heap_entry(from, to, value);
                self.load(&entry, to)
            }
            (TypeKind::BufferPointer { .. }, TypeKind::BufferPointer { .. })
                if self.ir_type(from) != self.ir_type(to) =>
            {
                self.op(Op::Bitcast, to, &[value])
            }
            (TypeKind::BufferPointer { .. }, TypeKind::Numeric(..)) => {
                let number = self.op(Op::ConvertPtrToU, address, &[value]);
                self.convert(number, address, to)
            }
            (TypeKind::Numeric(..), TypeKind::BufferPointer { .. }) => {
                let number = self.convert(value, from, address);
                self.op(Op::ConvertUToPtr, to, &[number])
            }
            (TypeKind::Resource(_), TypeKind::Resource(_)) => {
                let ty = self.ir_type(to);
                if ty == self.ir_type(from) { value } else { self.b().view(value, ty) }
            }
            (TypeKind::BufferPointer { .. }, TypeKind::BufferPointer { .. }) => value,
            _ if source.leaves == 1 && source.is_numeric() => {
                let mut leaf = Type::UINT;
                self.program.for_each_leaf(from, &mut |only, _| leaf = only);
                let scalar = self.take(leaf, &mut Supply::from_slice(&[(value, from)]));
                self.spread(scalar, leaf, to)
            }
            _ => self.assemble(to, &[(value, from)]),
        }
    }

    pub(super) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let ty = self.ir_type(ty);
        if self.b().type_of(value) == ty { value } else { self.b().op(Op::Bitcast, ty, &[value]) }
    }

    fn convert_number(&mut self, value: Value, from: Type, to: Type) -> Value {
        let ((source, old), (target, new)) = (self.parts(from), self.parts(to));
        if old.count() == 1 {
            let scalar = self.convert_scalars(value, source, Type::scalar(target));
            let (rows, columns) = if new.is_grid() { new.size() } else { (1, new.count()) };
            let row = self.b().splat(scalar, columns.into());
            return if rows == 1 { row } else { self.construct(to, &Values::from_elem(row, rows.into())) };
        }
        let reshaped = if old == new || (old.count() == new.count() && !old.is_grid() && !new.is_grid()) {
            value
        } else {
            let picked: SmallVec<[u8; 16]> = (0..new.count()).map(|at| old.source_of(new, at)).collect();
            let length = if new.is_grid() { new.size().1 } else { new.count() };
            let rows: Values = picked.chunks(length.into()).map(|row| self.pick(value, from, row)).collect();
            if let [only] = rows[..] { only } else { self.construct(Type::new(source, new), &rows) }
        };
        if constant::representation(source) == constant::representation(target) {
            return reshaped;
        }
        self.by_rows(to, &[reshaped], |lowerer, row, operands| lowerer.convert_scalars(operands[0], source, row))
    }

    /// Changes the scalar type of a scalar or vector.
    fn convert_scalars(&mut self, value: Value, from: Scalar, to: Type) -> Value {
        let target = self.parts(to).0;
        let op = match (from.family(), target.family()) {
            _ if constant::representation(from) == constant::representation(target) => return value,
            (_, Family::Bool) => return self.with_number(BinaryOperator::NotEqual, to.with(from), value, 0),
            (Family::Bool, _) => {
                let (one, zero) = (self.number(to, 1.0), self.number(to, 0.0));
                return self.b().select(value, one, zero);
            }
            (Family::Float, Family::Float) => Op::FConvert,
            (Family::Float, Family::Signed) => Op::ConvertFToS,
            (Family::Float, _) => Op::ConvertFToU,
            (Family::Signed, Family::Float) => Op::ConvertSToF,
            (_, Family::Float) => Op::ConvertUToF,
            _ if from.width() == target.width() => Op::Bitcast,
            (Family::Signed, _) => Op::SConvert,
            (_, Family::Unsigned) => Op::UConvert,
            _ => {
                let resized = self.op(Op::UConvert, to.with(target.unsigned()), &[value]);
                return self.op(Op::Bitcast, to, &[resized]);
            }
        };
        self.op(op, to, &[value])
    }

    /// One scalar in every leaf. Ray queries are new, and other objects undefined.
    fn spread(&mut self, scalar: Value, from: Type, to: Type) -> Value {
        if self.module.is_zero(scalar) && self.program.contents(to).is_numeric() {
            let ty = self.ir_type(to);
            return self.module.zero(ty);
        }
        if self.is_oversized(to) {
            return self.undefined(to);
        }
        if let Some((element, Some(length))) = self.program.types.sequence(to) {
            let elements: Vec<_> = (0..length).map(|_| self.spread(scalar, from, element)).collect();
            return self.construct(to, &elements);
        }
        match self.kind(to) {
            TypeKind::Struct(id) => self.build_struct(id, to, |lowerer, field| lowerer.spread(scalar, from, field)),
            TypeKind::Numeric(..) | TypeKind::Enum(..) | TypeKind::BufferPointer { .. } => {
                self.convert(scalar, from, to)
            }
            _ => self.new_queries(to),
        }
    }

    /// A struct from a value for each field in turn.
    pub(super) fn build_struct(
        &mut self,
        id: StructId,
        ty: Type,
        mut next: impl FnMut(&mut Self, Type) -> Value,
    ) -> Value {
        let mut members = Values::new();
        for field in &self.program[id].fields {
            let (ty, mut value) = (field.declared.ty, next(self, field.declared.ty));
            if let Some(bits) = field.bits {
                let word = if bits.offset == 0 {
                    self.bits(field.slot_type(), 0)
                } else {
                    members.remove(field.slot as usize)
                };
                value = self.insert_bits(word, value, ty, bits);
            }
            members.push(value);
        }
        self.construct(ty, &members)
    }

    pub(super) fn field_value(&mut self, whole: Value, field: &Field) -> Value {
        let member = self.b().extract(whole, &[field.slot]);
        field.bits.map_or(member, |bits| self.extract_bits(member, field.declared.ty, bits))
    }

    pub(super) fn extract_bits(&mut self, word: Value, ty: Type, bits: Bits) -> Value {
        let scalar = self.parts(ty).0;
        match scalar.width() {
            _ if scalar == Scalar::Bool => {
                let number = self.extract_bits(word, Type::UINT, bits);
                self.convert(number, Type::UINT, ty)
            }
            32 => {
                let operands = [word, self.uint(bits.offset.into()), self.uint(bits.width.into())];
                self.op(if scalar.is_signed() { Op::BitFieldSExtract } else { Op::BitFieldUExtract }, ty, &operands)
            }
            // Vulkan has the bit-field instructions for 32 bits only.
            width => {
                let raised =
                    self.with_number(BinaryOperator::ShiftLeft, ty, word, width - u32::from(bits.offset + bits.width));
                self.with_number(BinaryOperator::ShiftRight, ty, raised, width - u32::from(bits.width))
            }
        }
    }

    pub(super) fn insert_bits(&mut self, word: Value, value: Value, ty: Type, bits: Bits) -> Value {
        let scalar = self.parts(ty).0;
        match scalar.width() {
            _ if scalar == Scalar::Bool => {
                let number = self.convert(value, ty, Type::UINT);
                self.insert_bits(word, number, Type::UINT, bits)
            }
            32 => {
                let operands = [word, value, self.uint(bits.offset.into()), self.uint(bits.width.into())];
                self.op(Op::BitFieldInsert, ty, &operands)
            }
            _ => {
                let mask = (((1u128 << bits.width) - 1) << bits.offset) as u64;
                let (inside, outside) = (self.bits(ty, mask), self.bits(ty, !mask));
                let shifted = self.with_number(BinaryOperator::ShiftLeft, ty, value, bits.offset);
                let new = self.arithmetic(BinaryOperator::And, ty, shifted, inside);
                let old = self.arithmetic(BinaryOperator::And, ty, word, outside);
                self.arithmetic(BinaryOperator::Or, ty, old, new)
            }
        }
    }

    /// Fills a `ty`, leaf by leaf, from the leaves of the parts.
    pub(super) fn assemble(&mut self, ty: Type, parts: &[(Value, Type)]) -> Value {
        self.take(ty, &mut parts.iter().rev().copied().collect())
    }

    /// The other way: takes a value apart into values of these types.
    pub(super) fn disassemble(&mut self, value: Value, ty: Type, parts: &[Type]) -> Values {
        let mut supply = Supply::from_slice(&[(value, ty)]);
        parts.iter().map(|&part| self.take(part, &mut supply)).collect()
    }

    fn take(&mut self, ty: Type, supply: &mut Supply) -> Value {
        let wanted = self.program.contents(ty);
        while let Some(&(value, next)) = supply.last().filter(|_| wanted.leaves > 0) {
            let had = self.program.contents(next);
            let are_alike = had.leaves == wanted.leaves
                && had.depth == 0
                && wanted.depth == 0
                && self.parts(next).1.is_grid() == self.parts(ty).1.is_grid();
            if next == ty || (are_alike && (!self.parts(ty).1.is_grid() || self.parts(next).1 == self.parts(ty).1)) {
                supply.pop();
                return self.convert(value, next, ty);
            }
            if had.leaves != 0
                && had.leaves <= wanted.leaves
                && had.depth <= wanted.depth
                && wanted.leaves + u64::from(wanted.depth) > 1
            {
                break;
            }
            self.split(supply);
        }
        if let Some((element, length)) = self.program.types.sequence(ty) {
            let elements: Vec<_> = (0..length.unwrap_or(0)).map(|_| self.take(element, supply)).collect();
            return self.construct(ty, &elements);
        }
        match self.kind(ty) {
            TypeKind::Struct(id) => self.build_struct(id, ty, |lowerer, field| lowerer.take(field, supply)),
            TypeKind::Numeric(scalar, shape) if shape.is_grid() => {
                let rows: Values =
                    (0..shape.size().0).map(|_| self.take(Type::vector(scalar, shape.size().1), supply)).collect();
                self.construct(ty, &rows)
            }
            TypeKind::Numeric(scalar, shape) if shape.count() > 1 => {
                let components: Values = (0..shape.count()).map(|_| self.take(Type::scalar(scalar), supply)).collect();
                self.construct(ty, &components)
            }
            _ => self.undefined(ty),
        }
    }

    /// Replaces the next value with its parts.
    fn split(&mut self, supply: &mut Supply) {
        let Some((value, ty)) = supply.pop() else { return };
        let (part, count) = match (self.program.types.sequence(ty), self.kind(ty)) {
            (Some((element, length)), _) => (element, length.unwrap_or(0)),
            (_, TypeKind::Numeric(scalar, shape)) if shape.is_grid() => {
                (Type::vector(scalar, shape.size().1), shape.size().0.into())
            }
            (_, TypeKind::Numeric(scalar, shape)) => (Type::scalar(scalar), shape.count().into()),
            (_, TypeKind::Struct(id)) => {
                let fields: Supply = self.program[id]
                    .fields
                    .iter()
                    .map(|field| (self.field_value(value, field), field.declared.ty))
                    .collect();
                return supply.extend(fields.into_iter().rev());
            }
            _ => return,
        };
        let parts: Supply = (0..count).map(|index| (self.b().extract(value, &[index]), part)).collect();
        supply.extend(parts.into_iter().rev());
    }

    /// The value that [`Program::evaluate`] found.
    pub(super) fn constant_value(&mut self, ty: Type, components: &mut std::slice::Iter<u64>) -> Value {
        let (part, count) = match self.kind(ty) {
            TypeKind::Struct(id) => {
                return self.build_struct(id, ty, |lowerer, field| lowerer.constant_value(field, components));
            }
            TypeKind::Array(element, length) => (element, length.unwrap_or(0)),
            TypeKind::Numeric(scalar, shape) if shape.is_grid() => {
                (Type::vector(scalar, shape.size().1), shape.size().0.into())
            }
            TypeKind::Numeric(scalar, shape) if shape.count() > 1 => (Type::scalar(scalar), shape.count().into()),
            _ => return self.scalar_constant(ty, components.next().copied().unwrap_or(0)),
        };
        let parts: Values = (0..count).map(|_| self.constant_value(part, components)).collect();
        let ty = self.ir_type(ty);
        self.module.composite(ty, &parts)
    }

    pub(super) fn scalar_constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = self
            .program
            .types
            .arithmetic(ty)
            .map_or(bits, |(scalar, _)| constant::convert(scalar, self.parts(ty).0, bits));
        self.bits(ty, bits)
    }
}
