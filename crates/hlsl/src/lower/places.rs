//! Places: what an expression refers to, before it is read or written.
//!
//! Reading and writing convert between a buffer's layout and the logical type, here and nowhere else.

use std::rc::Rc;

use super::interface::VaryingId;
use super::layout::Rule;
use super::resources::Descriptors;
use super::*;

#[derive(Clone, Debug)]
pub enum Place {
    /// Something that is never written.
    Value(Value),
    Memory(Value, Layout),
    /// A part that has no address: it is read from its whole, and written by replacing the whole.
    Part(Rc<Part>),
    Texel(Rc<Texel>),
    Descriptors(Descriptors),
    /// Stage inputs or outputs, with the vertex once that has been chosen.
    Varying(VaryingId, Option<Value>),
}

#[derive(Debug)]
pub struct Part {
    pub whole: Place,
    pub whole_type: Type,
    pub selector: Selector,
}

#[derive(Clone, Copy, Debug)]
pub enum Selector {
    Components(Swizzle),
    Bits(Bits),
    Element(Value),
    Field(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Texel {
    pub pointer: Value,
    pub image: Image,
    pub coordinates: Value,
    pub layer: Option<Value>,
}

fn part(whole: Place, whole_type: Type, selector: Selector) -> Place {
    Place::Part(Rc::new(Part { whole, whole_type, selector }))
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn place(&mut self, expr: &Expr<'a>) -> Place {
        self.at(expr.span, |lowerer| match lowerer.place_here(expr) {
            Place::Varying(id, vertex) if let Some(memory) = lowerer.varying_memory(id, vertex, expr.ty) => memory,
            place => place,
        })
    }

    fn place_here(&mut self, expr: &Expr<'a>) -> Place {
        match expr.kind {
            ExprKind::Variable(id) => self.variable(id),
            ExprKind::This => self.frame.this.clone().unwrap_or_else(|| Place::Value(self.undefined(expr.ty))),
            ExprKind::Field(whole, index) => {
                let place = self.place(whole);
                self.field(place, whole.ty, index)
            }
            ExprKind::Swizzle(whole, swizzle) => {
                let place = self.place(whole);
                self.swizzle(place, whole.ty, swizzle)
            }
            ExprKind::Index(whole, index) => match self.kind(whole.ty) {
                TypeKind::Heap { .. } => Place::Value(self.value_as(index, Type::UINT)),
                TypeKind::Resource(resource) => {
                    let (buffer, index) = (self.resource(whole), self.value(index));
                    self.buffer_element(buffer, resource, index)
                }
                _ => {
                    let (place, at) = (self.place(whole), self.value(index));
                    let element = self.element(place, whole.ty, at);
                    self.note_non_uniform(&element, expr);
                    element
                }
            },
            ExprKind::Texel(object, coordinates, layer) => {
                let Some(Resource::Image(image)) = self.program.types.resource(object.ty) else {
                    unreachable!("only images have texels")
                };
                let (pointer, layer) = (self.resource(object), layer.map(|layer| self.value(layer)));
                Place::Texel(Rc::new(Texel { pointer, image, coordinates: self.value(coordinates), layer }))
            }
            ExprKind::Contents(holder) => match self.kind(holder.ty) {
                TypeKind::Resource(resource) => match self.place(holder) {
                    // A push constant or a shader record, which has its own layout.
                    place @ Place::Memory(_, layout) if layout.rule != Rule::Logical => place,
                    place => Place::Memory(
                        self.resource_at(&place, holder.ty),
                        Layout { rule: self.rule_of(resource), by_row: false },
                    ),
                },
                _ => Place::Memory(self.value(holder), self.storage_layout(expr.ty, None)),
            },
            ExprKind::Convert(entry) if let TypeKind::HeapEntry { .. } = self.kind(entry.ty) => {
                let index = self.value(entry);
                let place = self.heap_entry(entry.ty, expr.ty, index);
                self.note_non_uniform(&place, expr);
                place
            }
            ExprKind::Comma(first, second) => {
                self.evaluate(first);
                self.place(second)
            }
            ExprKind::Assign(..) | ExprKind::Update { yields_old_value: false, .. } => self.assignment(expr).0,
            _ => Place::Value(self.value(expr)),
        }
    }

    pub(super) fn field(&mut self, place: Place, ty: Type, index: u32) -> Place {
        let field =
            &self.program[self.program.types.structure(ty).expect("only structs have fields")].fields[index as usize];
        let member = match place {
            Place::Value(whole) => return Place::Value(self.field_value(whole, field)),
            Place::Memory(pointer, layout) => {
                Place::Memory(self.b().member(pointer, field.slot), self.member_layout(layout.rule, &field.declared))
            }
            Place::Descriptors(group) => return self.descriptor_field(group, ty, index),
            Place::Varying(id, vertex) if let Some(member) = self.varying_field(id, vertex, index) => return member,
            _ => part(place, ty, Selector::Field(field.slot)),
        };
        match field.bits {
            Some(bits) => part(member, field.slot_type(), Selector::Bits(bits)),
            None => member,
        }
    }

    pub(super) fn element(&mut self, place: Place, ty: Type, index: Value) -> Place {
        let shape = ty.numeric().map(|(_, shape)| shape);
        // A row of a matrix with one row is all of it, and so is the component of a vector with one.
        if matches!(shape, Some(Shape::Vector(1) | Shape::Matrix(1, _))) {
            return place;
        }
        match place {
            Place::Value(whole) => Place::Value(self.b().index(whole, index)),
            Place::Memory(pointer, layout) if !Self::is_transposed(ty, layout) => {
                Place::Memory(self.b().access_chain(pointer, &[index]), layout)
            }
            Place::Descriptors(group) => self.descriptor_element(group, ty, index),
            Place::Varying(id, None) if self.is_arrayed(id) => self.varying_vertex(id, index),
            _ => match self.module.bits(index).zip(shape).and_then(|(at, shape)| row_swizzle(shape, at)) {
                Some(swizzle) => self.swizzle(place, ty, swizzle),
                None => part(place, ty, Selector::Element(index)),
            },
        }
    }

    pub(super) fn swizzle(&mut self, place: Place, ty: Type, swizzle: Swizzle) -> Place {
        let shape = self.parts(ty).1;
        match (&place, swizzle.components()) {
            (&Place::Value(whole), picked) => Place::Value(self.pick(whole, ty, picked)),
            (_, picked) if !shape.is_grid() && picked.iter().copied().eq(0..shape.count()) => place,
            (&Place::Memory(pointer, layout), &[only]) => {
                let mut path = Self::path_to(shape, only);
                if Self::is_transposed(ty, layout) {
                    path.reverse();
                }
                Place::Memory(path.into_iter().fold(pointer, |pointer, index| self.b().member(pointer, index)), layout)
            }
            (Place::Part(outer), picked) if let Selector::Components(inner) = outer.selector => {
                let combined = Swizzle::new(picked.iter().map(|&at| inner.components()[usize::from(at)]));
                self.swizzle(outer.whole.clone(), outer.whole_type, combined.unwrap_or(swizzle))
            }
            _ => part(place, ty, Selector::Components(swizzle)),
        }
    }

    /// Whether a value is too large to be taken apart, which any use of it may need.
    pub(super) fn is_oversized(&mut self, ty: Type) -> bool {
        let is_oversized = ty.numeric().is_none() && self.program.contents(ty).leaves > limits::FLATTENED_ELEMENTS;
        if is_oversized {
            let text = format!(
                "{} has more than {} elements, so it cannot be copied whole",
                self.show(ty),
                limits::FLATTENED_ELEMENTS
            );
            self.report(self.span, text);
        }
        is_oversized
    }

    pub(super) fn load(&mut self, place: &Place, ty: Type) -> Value {
        match *place {
            _ if self.is_oversized(ty) => self.undefined(ty),
            _ if self.entry.stage == spirefly_target::Stage::Mesh && self.is_mesh_output(place) => {
                self.fail(ty, "a mesh shader's outputs cannot be read")
            }
            Place::Value(value) => value,
            Place::Memory(pointer, layout) => {
                let stored = self.b().load(pointer);
                self.relay(stored, ty, layout, None)
            }
            Place::Part(ref part) => {
                let whole = self.load(&part.whole, part.whole_type);
                match part.selector {
                    Selector::Components(swizzle) => self.pick(whole, part.whole_type, swizzle.components()),
                    Selector::Bits(bits) => self.extract_bits(whole, ty, bits),
                    Selector::Element(index) => self.b().index(whole, index),
                    Selector::Field(slot) => self.b().extract(whole, &[slot]),
                }
            }
            Place::Texel(ref texel) => self.read_texel(**texel),
            Place::Descriptors(group) => self.descriptor_value(group, ty),
            Place::Varying(id, vertex) => self.read_varying(id, vertex, ty),
        }
    }

    pub(super) fn store(&mut self, place: &Place, ty: Type, value: Value) {
        match *place {
            _ if self.is_oversized(ty) => {}
            Place::Memory(pointer, layout) => {
                let target = self.b().pointee(pointer);
                let stored = self.relay(value, ty, layout, Some(target));
                self.b().store(pointer, stored);
            }
            Place::Part(ref part) => self.store_part(part, ty, value),
            Place::Texel(ref texel) => self.write_texel(**texel, value),
            Place::Varying(id, vertex) => self.write_varying(id, vertex, ty, value),
            // Only the copy-out of an argument that cannot change comes here.
            Place::Value(_) | Place::Descriptors(_) => {}
        }
    }

    fn store_part(&mut self, &Part { ref whole, whole_type, selector }: &Part, ty: Type, value: Value) {
        let (scalar, shape) = self.parts(whole_type);
        if let &Place::Varying(id, vertex) = whole {
            let index = match selector {
                Selector::Element(index) => Some(index),
                Selector::Components(swizzle) if let &[only] = swizzle.components() => Some(self.uint(only.into())),
                _ => None,
            };
            if index.is_some_and(|index| self.write_varying_part(id, vertex, index, ty, value)) {
                return;
            }
        }
        let updated = match selector {
            Selector::Components(swizzle) => {
                let picked = swizzle.components();
                let is_whole = picked.len() == usize::from(shape.count());
                let components = self.components(value, Shape::of_length(picked.len() as u8));
                // Other invocations may be writing the other components.
                if !is_whole && picked.len() > 1 && self.is_shared(whole) {
                    for (&at, component) in picked.iter().zip(components) {
                        let place = Swizzle::new([at]).map(|one| self.swizzle(whole.clone(), whole_type, one));
                        place.into_iter().for_each(|place| self.store(&place, Type::scalar(scalar), component));
                    }
                    return;
                }
                let old = if is_whole { self.undefined(whole_type) } else { self.load(whole, whole_type) };
                let mut all = self.components(old, shape);
                picked.iter().zip(components).for_each(|(&at, component)| all[usize::from(at)] = component);
                self.gather(whole_type, &all)
            }
            Selector::Bits(bits) => {
                let word = self.load(whole, whole_type);
                self.insert_bits(word, value, ty, bits)
            }
            Selector::Field(slot) => {
                let old = self.load(whole, whole_type);
                self.b().insert(old, &[slot], value)
            }
            Selector::Element(index) => {
                let old = self.load(whole, whole_type);
                let copy = self.temporary(whole_type, Some(old));
                let element = self.element(copy.clone(), whole_type, index);
                self.store(&element, ty, value);
                self.load(&copy, whole_type)
            }
        };
        self.store(whole, whole_type, updated);
    }

    pub(super) fn class_of(&mut self, pointer: Value) -> StorageClass {
        let ty = self.b().type_of(pointer);
        self.module.types.as_pointer(ty).map_or(StorageClass::Function, |(class, _)| class)
    }

    fn is_shared(&mut self, place: &Place) -> bool {
        match *place {
            Place::Memory(pointer, _) => {
                !matches!(self.class_of(pointer), StorageClass::Function | StorageClass::Private)
            }
            _ => matches!(place, Place::Varying(..)),
        }
    }

    pub(super) fn temporary(&mut self, ty: Type, value: Option<Value>) -> Place {
        self.local("", ty, value)
    }

    pub(super) fn local(&mut self, name: &str, ty: Type, value: Option<Value>) -> Place {
        let ty = self.ir_type(ty);
        let pointer = self.b().variable(name, ty);
        if let Some(value) = value {
            self.b().store(pointer, value);
        }
        Place::Memory(pointer, Layout::LOGICAL)
    }

    /// From the stored form to the logical one or, given the stored type, the other way.
    pub(super) fn relay(&mut self, value: Value, ty: Type, layout: Layout, stored: Option<ir::Type>) -> Value {
        if layout.rule == Rule::Logical {
            return value;
        }
        let target = stored.unwrap_or_else(|| self.ir_type(ty));
        if !self.holds_transposed(ty, layout) {
            return self.b().convert(value, target);
        }
        if let Some((scalar, Shape::Matrix(rows, columns))) = ty.numeric() {
            let flipped = Type::new(scalar, Shape::Matrix(columns, rows));
            let (value, logical) =
                (if stored.is_some() { self.transpose(value, ty) } else { value }, self.ir_type(flipped));
            let value = self.b().convert(value, stored.unwrap_or(logical));
            return if stored.is_some() { value } else { self.transpose(value, flipped) };
        }
        let parts: Vec<(Type, Layout)> = match self.kind(ty) {
            TypeKind::Struct(id) => {
                self.members_of(id).iter().map(|member| (member.ty, self.member_layout(layout.rule, member))).collect()
            }
            TypeKind::Array(element, length) => vec![(element, layout); length.unwrap_or(0) as usize],
            _ => Vec::new(),
        };
        let relay_part = |((ty, layout), index)| {
            let (part, stored) =
                (self.b().extract(value, &[index]), stored.map(|whole| self.module.types.part(whole, index)));
            self.relay(part, ty, layout, stored)
        };
        let parts: Vec<_> = parts.into_iter().zip(0..).map(relay_part).collect();
        self.b().construct(target, &parts)
    }

    fn holds_transposed(&mut self, ty: Type, layout: Layout) -> bool {
        let ty = self.program.types.innermost(ty);
        let Some(id) = self.program.types.structure(ty) else { return Self::is_transposed(ty, layout) };
        if let Some(&known) = self.holds_transposed.get(&id) {
            return known;
        }
        let holds = self.program[id]
            .fields
            .iter()
            .any(|field| self.holds_transposed(field.declared.ty, self.member_layout(layout.rule, &field.declared)));
        self.holds_transposed.insert(id, holds);
        holds
    }
}

/// The components that a constant index selects.
fn row_swizzle(shape: Shape, index: u64) -> Option<Swizzle> {
    let (count, length) = if let Shape::Matrix(rows, columns) = shape { (rows, columns) } else { (shape.count(), 1) };
    let index = u8::try_from(index).ok().filter(|&index| index < count)?;
    Swizzle::new(index * length..(index + 1) * length)
}
