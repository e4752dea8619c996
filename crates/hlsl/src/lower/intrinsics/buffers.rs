//! Structured buffers, byte-address buffers and raw addresses.

use spirefly_ir::{Hint, Operand};

use super::*;
use crate::builtins::BufferAction;

/// A position in a byte-address buffer.
#[derive(Clone, Copy)]
struct Cursor {
    buffer: Value,
    address: Value,
    /// Whether `address` is known to be a multiple of four.
    is_aligned: bool,
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn buffer_operation(&mut self, action: BufferAction, call: Call<'a>) -> Value {
        let (object, rest) = (call.arguments[0], &call.arguments[1..]);
        let Some(resource) = self.program.types.resource(object.ty) else { return self.raw_access(action, call) };
        let place = self.place(object);
        let buffer = self.resource_at(&place, object.ty);
        if let (BufferAction::LoadElement | BufferAction::LoadBytes, [_, status]) = (action, rest) {
            let zero = self.uint(0);
            self.output(status, zero, Type::UINT);
            self.entry.buffer_status = Some(status.span);
        }
        match action {
            BufferAction::Size => {
                let length = self.b().inst(Op::ArrayLength, ir::Type::U32, &[buffer.into(), Operand::Literal(0)]);
                let sizes = match resource {
                    Resource::Structured { element, row_major, .. } => {
                        let stride = self.measure_array(element, 1, self.storage_layout(element, row_major)).stride;
                        [length, self.uint(stride as u32)]
                    }
                    _ => [self.with_number(Multiply, Type::UINT, length, 4); 2],
                };
                rest.iter().zip(sizes).for_each(|(argument, size)| self.output(argument, size, Type::UINT));
            }
            BufferAction::LoadElement | BufferAction::Consume => {
                let index = if let [index, ..] = rest { self.value(index) } else { self.count(&place, object.ty, -1) };
                let element = self.buffer_element(buffer, resource, index);
                return self.load(&element, call.result);
            }
            BufferAction::Count(step) => return self.count(&place, object.ty, step),
            BufferAction::Append => {
                let (value, index) = (self.value(rest[0]), self.count(&place, object.ty, 1));
                let element = self.buffer_element(buffer, resource, index);
                self.store(&element, rest[0].ty, value);
            }
            BufferAction::LoadBytes => {
                let cursor = self.cursor(buffer, rest[0], call.result);
                return self.load_bytes(cursor, 0, call.result, None);
            }
            _ => {
                let (cursor, value) = (self.cursor(buffer, rest[0], rest[1].ty), self.value(rest[1]));
                self.store_bytes(cursor, rest[1].ty, value);
            }
        }
        self.nothing()
    }

    /// Moves the counter, and gives the index of the element that was added or taken.
    fn count(&mut self, buffer: &Place, ty: Type, step: i32) -> Value {
        let (counter, amount) = (self.counter_at(buffer, ty), self.module.i32(1));
        let pointer = self.b().member(counter, 0);
        let old = self.atomic_instruction(
            if step < 0 { Op::AtomicISub } else { Op::AtomicIAdd },
            Type::INT,
            pointer,
            &[amount],
        );
        let index = if step < 0 { self.arithmetic(Subtract, Type::INT, old, amount) } else { old };
        self.convert(index, Type::INT, Type::UINT)
    }

    fn raw_access(&mut self, action: BufferAction, call: Call<'a>) -> Value {
        let is_store = action == BufferAction::StoreAddress;
        let (inputs, alignment) = call.arguments.split_at(1 + usize::from(is_store));
        let (ty, inputs) = (if is_store { inputs[1].ty } else { call.result }, self.values(inputs));
        let layout = self.storage_layout(ty, None);
        let natural = self.program.footprint(ty).map_or(4, |(_, alignment)| alignment as u32);
        let alignment = alignment.first().map_or(4, |alignment| self.constant_argument(alignment, "an alignment"));
        if !alignment.is_power_of_two() {
            return self.fail(call.result, "an alignment must be a power of two");
        }
        let stored = self.laid_out(ty, layout);
        let pointer_type = self.module.types.pointer(StorageClass::PhysicalStorageBuffer, stored);
        let pointer = self.b().op(Op::ConvertUToPtr, pointer_type, &inputs[..1]);
        let (aligned, alignment) =
            (Operand::Literal(spirv::MemoryAccess::ALIGNED.bits()), Operand::Literal(alignment.max(natural)));
        if is_store {
            let value = self.relay(inputs[1], ty, layout, Some(stored));
            return self.b().inst(Op::Store, ir::Type::VOID, &[pointer.into(), value.into(), aligned, alignment]);
        }
        let value = self.b().inst(Op::Load, stored, &[pointer.into(), aligned, alignment]);
        self.relay(value, ty, layout, None)
    }

    fn cursor(&mut self, buffer: Value, address: &Expr<'a>, ty: Type) -> Cursor {
        self.is_oversized(ty);
        let is_aligned = self.program.footprint(ty).is_some_and(|(_, alignment)| alignment >= 4);
        Cursor { buffer, address: self.value(address), is_aligned }
    }

    pub(super) fn word_pointer(&mut self, buffer: Value, index: Value) -> Value {
        let words = self.module.i32(0);
        self.b().access_chain(buffer, &[words, index])
    }

    /// The word that holds the byte at `offset`, and how many bits into it the byte lies.
    fn word_at(&mut self, cursor: Cursor, offset: u32) -> (Value, Value) {
        if cursor.is_aligned {
            let first = self.with_number(ShiftRight, Type::UINT, cursor.address, 2);
            let index = self.with_number(Add, Type::UINT, first, offset / 4);
            return (self.word_pointer(cursor.buffer, index), self.uint(offset % 4 * 8));
        }
        let address = self.with_number(Add, Type::UINT, cursor.address, offset);
        let (index, byte) =
            (self.with_number(ShiftRight, Type::UINT, address, 2), self.with_number(And, Type::UINT, address, 2));
        (self.word_pointer(cursor.buffer, index), self.with_number(ShiftLeft, Type::UINT, byte, 3))
    }

    /// The parts of an aggregate or a number, each with its type, offset and matrix order.
    fn byte_parts(&self, ty: Type, by_row: Option<bool>) -> Vec<(Type, u32, Option<bool>)> {
        let footprint =
            |ty| self.program.footprint(ty).map_or((0, 1), |(size, alignment)| (size as u32, alignment as u32));
        match self.kind(ty) {
            _ if self.program.contents(ty).leaves > limits::FLATTENED_ELEMENTS => Vec::new(),
            TypeKind::Array(element, length) => {
                (0..length.unwrap_or(0)).map(|index| (element, index * footprint(element).0, by_row)).collect()
            }
            TypeKind::Struct(id) => {
                let mut end = 0u32;
                let place = |member: &Declared| {
                    let (size, alignment) = footprint(member.ty);
                    let offset =
                        member.attributes.integer(AttributeKind::Offset).unwrap_or(end.next_multiple_of(alignment));
                    end = offset.wrapping_add(size);
                    (member.ty, offset, member.modifiers.row_major())
                };
                self.members_of(id).iter().map(place).collect()
            }
            _ => {
                let (scalar, shape) = self.parts(ty);
                let (rows, columns) = shape.size();
                let by_row =
                    self.options.legacy_buffer_matrix_order || by_row.unwrap_or(self.options.row_major_by_default);
                let position = |at: u8| if by_row { at } else { at % columns * rows + at / columns };
                (0..shape.count())
                    .map(|at| (Type::scalar(scalar), u32::from(position(at)) * scalar.width() / 8, None))
                    .collect()
            }
        }
    }

    /// The scalar that a leaf's bytes hold. A pointer's are its address.
    fn stored_scalar(&self, ty: Type) -> Option<Scalar> {
        match self.kind(ty) {
            TypeKind::BufferPointer { .. } => Some(Scalar::Uint64),
            _ => self
                .program
                .types
                .held(ty)
                .filter(|(_, shape)| shape.count() == 1)
                .map(|(scalar, _)| if scalar == Scalar::Bool { Scalar::Uint } else { scalar }),
        }
    }

    fn load_bytes(&mut self, cursor: Cursor, offset: u32, ty: Type, by_row: Option<bool>) -> Value {
        let Some(scalar) = self.stored_scalar(ty) else {
            let parts: Values = self
                .byte_parts(ty, by_row)
                .into_iter()
                .map(|(part, at, by_row)| self.load_bytes(cursor, offset.wrapping_add(at), part, by_row))
                .collect();
            return match () {
                () if parts.is_empty() => self.undefined(ty),
                () if ty.numeric().is_some() => self.gather(ty, &parts),
                () => self.construct(ty, &parts),
            };
        };
        let (pointer, shift) = self.word_at(cursor, offset);
        let word = self.b().load(pointer);
        let bits = match scalar.width() {
            16 => {
                let shifted = self.arithmetic(ShiftRight, Type::UINT, word, shift);
                self.convert(shifted, Type::UINT, Type::scalar(Scalar::Uint16))
            }
            32 => word,
            _ => {
                let high = self.load_bytes(cursor, offset + 4, Type::UINT, None);
                self.construct(Type::vector(Scalar::Uint, 2), &[word, high])
            }
        };
        let value = self.reinterpret(bits, Type::scalar(scalar));
        self.convert(value, Type::scalar(scalar), ty)
    }

    /// Adds each 16- or 32-bit piece of a value, as a `uint`, with its offset and whether it is a whole word.
    fn pieces(
        &mut self,
        value: Value,
        offset: u32,
        ty: Type,
        by_row: Option<bool>,
        pieces: &mut Vec<(u32, Value, bool)>,
    ) {
        let Some(scalar) = self.stored_scalar(ty) else {
            for ((part, at, by_row), index) in self.byte_parts(ty, by_row).into_iter().zip(0..) {
                let value = match ty.numeric() {
                    Some((_, shape)) => self.component(value, shape, index as u8),
                    None => self.b().extract(value, &[index]),
                };
                self.pieces(value, offset.wrapping_add(at), part, by_row, pieces);
            }
            return;
        };
        let value = self.convert(value, ty, Type::scalar(scalar));
        if scalar.width() == 16 {
            let half = self.reinterpret(value, Type::scalar(Scalar::Uint16));
            return pieces.push((offset, self.convert(half, Type::scalar(Scalar::Uint16), Type::UINT), false));
        }
        let shape = Shape::of_length(scalar.width() as u8 / 32);
        let words = self.reinterpret(value, Type::new(Scalar::Uint, shape));
        pieces.extend(
            self.components(words, shape)
                .into_iter()
                .zip([offset, offset + 4])
                .map(|(word, offset)| (offset, word, true)),
        );
    }

    fn store_bytes(&mut self, cursor: Cursor, ty: Type, value: Value) {
        let mut pieces = Vec::new();
        self.pieces(value, 0, ty, None, &mut pieces);
        pieces.sort_by_key(|piece| piece.0);
        if cursor.is_aligned || pieces.len() == 1 {
            return self.store_pieces(cursor, &pieces);
        }
        // Halves that fill whole words, as they usually do, need no atomics.
        let odd = self.with_number(And, Type::UINT, cursor.address, 2);
        let is_aligned = self.with_number(Equal, Type::UINT, odd, 0);
        self.b().begin_if(is_aligned, Hint::None);
        self.store_pieces(Cursor { is_aligned: true, ..cursor }, &pieces);
        self.b().begin_else();
        self.store_pieces(cursor, &pieces);
        self.b().end_if();
    }

    fn store_pieces(&mut self, cursor: Cursor, pieces: &[(u32, Value, bool)]) {
        for group in pieces.chunk_by(|first, second| cursor.is_aligned && first.0 / 4 == second.0 / 4) {
            let (pointer, shift) = self.word_at(cursor, group[0].0);
            match *group {
                [(_, word, true), ..] => self.b().store(pointer, word),
                [(_, low, _), (_, high, _), ..] => {
                    let word = self.insert_bits(low, high, Type::UINT, Bits { offset: 16, width: 16 });
                    self.b().store(pointer, word);
                }
                // Another invocation may be writing the word's other half.
                _ => {
                    let ones = self.uint(0xFFFF);
                    let [mask, bits] =
                        [ones, group[0].1].map(|half| self.arithmetic(ShiftLeft, Type::UINT, half, shift));
                    let others = self.op(Op::Not, Type::UINT, &[mask]);
                    self.atomic_instruction(Op::AtomicAnd, Type::UINT, pointer, &[others]);
                    self.atomic_instruction(Op::AtomicOr, Type::UINT, pointer, &[bits]);
                }
            }
        }
    }
}
