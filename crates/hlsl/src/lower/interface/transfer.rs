//! Reading and writing stage inputs and outputs.

use spirv::BuiltIn;

use super::varyings::{Node, Varying};
use super::*;
use crate::program::operator::BinaryOperator;

impl Lowerer<'_, '_> {
    pub(in crate::lower) fn is_arrayed(&mut self, id: VaryingId) -> bool {
        self.varying(id).vertices.is_some()
    }

    pub(in crate::lower) fn varying_vertex(&mut self, id: VaryingId, vertex: Value) -> Place {
        if !self.module.is_constant(vertex) && !self.entry.indexed.contains(&id) {
            self.entry.indexed.push(id);
        }
        Place::Varying(id, Some(vertex))
    }

    /// DXC copies all of the inputs whose vertex is chosen at run time, so reflection shows every field as used.
    pub(super) fn touch_indexed_inputs(&mut self) {
        while let Some(id) = self.entry.indexed.pop() {
            match self.varying(id).node.clone() {
                Node::Fields(fields) => self.entry.indexed.extend(fields),
                Node::Variable { pointer, .. } | Node::Run { pointer, .. }
                    if self.class_of(pointer) == StorageClass::Input =>
                {
                    // The optimizer leaves raw instructions alone.
                    let ty = self.b().pointee(pointer);
                    self.b().op(ir::Op::Raw(Op::Load as u32), ty, &[pointer]);
                }
                _ => {}
            }
        }
    }

    pub(in crate::lower) fn varying_field(
        &mut self,
        id: VaryingId,
        vertex: Option<Value>,
        index: u32,
    ) -> Option<Place> {
        let Node::Fields(ref fields) = self.varying(id).node else { return None };
        Some(Place::Varying(fields[index as usize], vertex))
    }

    /// The variable itself, where it holds just what HLSL declares, so that a part of it can be written alone.
    pub(in crate::lower) fn varying_memory(&mut self, id: VaryingId, vertex: Option<Value>, ty: Type) -> Option<Place> {
        let Node::Variable { pointer, stored, length: None, built_in } = self.varying(id).node else { return None };
        let is_plain = stored == ty && !self.is_adjusted(built_in) && self.is_arrayed(id) == vertex.is_some();
        is_plain.then(|| Place::Memory(self.b().access_chain(pointer, vertex.as_slice()), Layout::LOGICAL))
    }

    pub(in crate::lower) fn read_varying(&mut self, id: VaryingId, vertex: Option<Value>, ty: Type) -> Value {
        let Varying { node, vertices } = self.varying(id).clone();
        if let (Some(count), None, Some((element, _))) = (vertices, vertex, self.program.types.sequence(ty)) {
            let indices: Values = (0..count).map(|index| self.uint(index)).collect();
            let elements: Values =
                indices.into_iter().map(|index| self.read_varying(id, Some(index), element)).collect();
            return self.construct(ty, &elements);
        }
        match (node, self.kind(ty)) {
            (Node::Fields(fields), TypeKind::Struct(structure)) => {
                let mut fields = fields.into_iter();
                self.build_struct(structure, ty, |lowerer, ty| {
                    lowerer.read_varying(fields.next().unwrap_or(id), vertex, ty)
                })
            }
            (Node::Variable { pointer, stored, length: None, built_in }, _) => {
                let pointer = self.b().access_chain(pointer, vertex.as_slice());
                let value = self.b().load(pointer);
                let value = self.adjust(value, stored, built_in, StorageClass::Input);
                self.convert(value, stored, ty)
            }
            (Node::Variable { .. } | Node::Run { .. } | Node::Pieces { .. }, _) => {
                let parts: Vec<_> = self
                    .element_pointers(id, vertex, ty)
                    .into_iter()
                    .map(|(pointer, ty)| (self.b().load(pointer), ty))
                    .collect();
                self.assemble(ty, &parts)
            }
            (Node::HelperLane, _) => {
                let value = self.is_helper_lane();
                self.convert(value, Type::BOOL, ty)
            }
            _ => self.undefined(ty),
        }
    }

    pub(in crate::lower) fn write_varying(&mut self, id: VaryingId, vertex: Option<Value>, ty: Type, value: Value) {
        let Varying { node, vertices } = self.varying(id).clone();
        if let (Some(count), None, Some((element, _))) = (vertices, vertex, self.program.types.sequence(ty)) {
            return (0..count).for_each(|index| {
                let (vertex, value) = (self.uint(index), self.b().extract(value, &[index]));
                self.write_varying(id, Some(vertex), element, value);
            });
        }
        match (node, self.kind(ty)) {
            (Node::Fields(fields), TypeKind::Struct(structure)) => {
                for (id, field) in fields.into_iter().zip(&self.program[structure].fields) {
                    let value = self.field_value(value, field);
                    self.write_varying(id, vertex, field.declared.ty, value);
                }
            }
            (Node::Variable { pointer, stored, length: None, built_in }, _) => {
                let (pointer, value) =
                    (self.b().access_chain(pointer, vertex.as_slice()), self.convert(value, ty, stored));
                let value = self.adjust(value, stored, built_in, StorageClass::Output);
                self.b().store(pointer, value);
            }
            (Node::Variable { .. } | Node::Run { .. } | Node::Pieces { .. }, _) => {
                let (pointers, types): (Vec<_>, Vec<_>) = self.element_pointers(id, vertex, ty).into_iter().unzip();
                let values = self.disassemble(value, ty, &types);
                pointers.into_iter().zip(values).for_each(|(pointer, value)| self.b().store(pointer, value));
            }
            _ => {}
        }
    }

    /// Writes one component of a vector, or one element of an array of scalars. An output cannot be read back in a mesh
    /// shader. False if the output is not such a thing.
    pub(in crate::lower) fn write_varying_part(
        &mut self,
        id: VaryingId,
        vertex: Option<Value>,
        index: Value,
        ty: Type,
        value: Value,
    ) -> bool {
        let (pointer, stored, built_in) = match self.varying(id).node {
            _ if ty.numeric().is_none_or(|(_, shape)| shape.count() > 1) => return false,
            Node::Variable { pointer, stored, length: None, built_in }
                if let Some((scalar, Shape::Vector(2..))) = stored.numeric() =>
            {
                let indices: Values = vertex.into_iter().chain([index]).collect();
                (self.b().access_chain(pointer, &indices), Type::scalar(scalar), built_in)
            }
            Node::Run { scalar, .. } => (self.element_pointer(id, vertex, index), scalar, None),
            _ => return false,
        };
        let mut value = self.convert(value, ty, stored);
        if self.is_adjusted(built_in) {
            let (is_y, flipped) =
                (self.with_number(BinaryOperator::Equal, Type::UINT, index, 1), self.op(Op::FNegate, stored, &[value]));
            value = self.b().select(is_y, flipped, value);
        }
        self.b().store(pointer, value);
        true
    }

    fn element_pointer(&mut self, id: VaryingId, vertex: Option<Value>, index: Value) -> Value {
        let (pointer, first, stride) = match self.varying(id).node {
            Node::Variable { pointer, .. } => (pointer, 0, 0),
            Node::Run { pointer, first, stride, .. } => (pointer, first, stride),
            _ => unreachable!("only arrays have elements"),
        };
        let index = self.with_number(BinaryOperator::Add, Type::UINT, index, first);
        let indices: Values = match vertex {
            Some(vertex) if stride > 0 => {
                let start = self.with_number(BinaryOperator::Multiply, Type::UINT, vertex, stride);
                [self.arithmetic(BinaryOperator::Add, Type::UINT, start, index)].into_iter().collect()
            }
            _ => vertex.into_iter().chain([index]).collect(),
        };
        self.b().access_chain(pointer, &indices)
    }

    /// The elements of an array variable that together hold a `ty`.
    fn element_pointers(&mut self, id: VaryingId, vertex: Option<Value>, ty: Type) -> Vec<(Value, Type)> {
        if let Node::Pieces { pointers, element } = self.varying(id).node.clone() {
            return pointers
                .into_iter()
                .map(|pointer| (self.b().access_chain(pointer, vertex.as_slice()), element))
                .collect();
        }
        let (Node::Variable { stored: element, .. } | Node::Run { scalar: element, .. }) = self.varying(id).node else {
            return Vec::new();
        };
        let count = self.program.contents(ty).leaves / self.program.contents(element).leaves;
        let each = |at| {
            let index = self.uint(at as u32);
            (self.element_pointer(id, vertex, index), element)
        };
        (0..count).map(each).collect()
    }

    /// Whether an option changes the built-in's value on its way in or out.
    fn is_adjusted(&self, built_in: Option<BuiltIn>) -> bool {
        match built_in {
            Some(BuiltIn::Position) => self.options.invert_y && self.entry.stage != Stage::Hull,
            Some(BuiltIn::FragCoord) => self.options.reciprocal_position_w,
            Some(BuiltIn::InstanceIndex) => self.options.subtract_base_instance,
            Some(BuiltIn::VertexIndex) => self.options.subtract_base_vertex,
            _ => false,
        }
    }

    fn adjust(&mut self, value: Value, ty: Type, built_in: Option<BuiltIn>, direction: StorageClass) -> Value {
        match built_in.filter(|_| self.is_adjusted(built_in)) {
            // Reading back a mesh shader's position undoes the flip.
            Some(BuiltIn::Position) if direction == StorageClass::Output || self.entry.stage == Stage::Mesh => {
                let y = self.b().extract(value, &[1]);
                let flipped = self.op(Op::FNegate, Type::FLOAT, &[y]);
                self.b().insert(value, &[1], flipped)
            }
            Some(BuiltIn::FragCoord) => {
                let (one, w) = (self.number(Type::FLOAT, 1.0), self.b().extract(value, &[3]));
                let reciprocal = self.arithmetic(BinaryOperator::Divide, Type::FLOAT, one, w);
                self.b().insert(value, &[3], reciprocal)
            }
            Some(index @ (BuiltIn::InstanceIndex | BuiltIn::VertexIndex)) => {
                let base = self.read_built_in(
                    if index == BuiltIn::VertexIndex { BuiltIn::BaseVertex } else { BuiltIn::BaseInstance },
                    ty,
                );
                self.arithmetic(BinaryOperator::Subtract, ty, value, base)
            }
            _ => value,
        }
    }
}
