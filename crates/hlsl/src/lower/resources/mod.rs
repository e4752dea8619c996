//! Resources: their variables, and the way from a name to the pointer that stands for one.

mod bindings;
mod blocks;
mod formats;

use super::places::{Part, Selector};
use std::rc::Rc;

use spirv::{Decoration as Kind, ImageFormat};

use super::layout::Rule;
use super::*;
use crate::builtins::{self, Action, HEAPS, StageAction};
use crate::options::RegisterClass;
use crate::program::operator::BinaryOperator;

#[derive(Default)]
pub struct Resources<'a> {
    /// In the order in which they take automatic bindings.
    declared: Vec<Bound<'a>>,
    buffers: FxHashMap<BufferId, (Value, Rule)>,
    /// The variable for the resources at an offset in a declaration.
    variables: FxHashMap<(u32, u32), Value>,
    /// As in DXC, a texture with `vk::combinedImageSampler` takes its combined type only once it is used.
    uncombined: FxHashMap<Value, ir::Type>,
    counters: FxHashMap<Value, Value>,
    bound_counters: rustc_hash::FxHashSet<Value>,
    /// By the type of the entry, and the type that it is used as.
    heap_views: FxHashMap<(Type, Type), u32>,
    blocks: FxHashMap<Resource, ir::Type>,
}

/// Something that takes a binding, or a run of them.
#[derive(Clone)]
struct Bound<'a> {
    declared: Declared<'a>,
    role: Role,
    class: RegisterClass,
    /// Each array element and field is a variable of its own.
    is_flattened: bool,
    /// With each variable's distance from the first binding.
    variables: Vec<(Value, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Declared,
    Globals,
    Counter,
    Heap { of_samplers: bool },
    HeapCounter,
}

/// A resource that the application binds, or an array or struct of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptors {
    /// Which of [`Resources::declared`].
    bound: u32,
    /// In a flattened declaration, how many resources come before this part.
    offset: u32,
    /// Otherwise, the element so far. An array of arrays is one array in Vulkan.
    index: Option<Value>,
}

impl Descriptors {
    pub fn is_whole_array(self) -> bool {
        self.index.is_none()
    }
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn declare_descriptors(&mut self, declared: Declared<'a>) -> Place {
        let innermost = self.program.types.innermost(declared.ty);
        let resource = self.program.types.resource(innermost);
        let is_flattened = self.is_split(declared.ty);
        if resource.is_none() && matches!(self.kind(declared.ty), TypeKind::Array(_, None)) {
            self.report(self.span, "an array of structs of resources needs a length");
        }
        let group = self.add_bound(
            declared,
            Role::Declared,
            resource.map_or(RegisterClass::ShaderResource, register_class),
            is_flattened,
        );
        if !is_flattened {
            let variable = self.descriptor_variable(group, innermost);
            if matches!(resource.map(Resource::access), Some(Access::Append | Access::Consume)) {
                self.counter_variable(group, variable);
            }
        } else if self.is_at_least(SpirvVersion::V1_4) {
            // From here an entry point lists every resource, and DXC keeps them all when it is asked to keep bindings.
            let mut offset = 0;
            while u64::from(offset) < self.program.contents(declared.ty).leaves.min(limits::FLATTENED_ELEMENTS) {
                let part = self.flattened_part(declared, offset).1.ty;
                if self.program.types.resource(self.program.types.innermost(part)).is_some() {
                    self.descriptor_variable(Descriptors { offset, ..group }, self.program.types.innermost(part));
                }
                offset += self.program.contents(part).leaves.max(1) as u32;
            }
        }
        Place::Descriptors(group)
    }

    /// Whether each element or field has a variable of its own.
    fn is_split(&self, ty: Type) -> bool {
        let is_sized_array = matches!(self.kind(ty), TypeKind::Array(_, Some(_)));
        (is_sized_array && self.options.bindings.flatten_arrays)
            || self.program.types.resource(self.program.types.innermost(ty)).is_none()
    }

    fn add_bound(
        &mut self,
        declared: Declared<'a>,
        role: Role,
        class: RegisterClass,
        is_flattened: bool,
    ) -> Descriptors {
        self.resources.declared.push(Bound { declared, role, class, is_flattened, variables: Vec::new() });
        Descriptors { bound: self.resources.declared.len() as u32 - 1, offset: 0, index: None }
    }

    fn bound(&self, group: Descriptors) -> &Bound<'a> {
        &self.resources.declared[group.bound as usize]
    }

    /// How many resources the group's variable holds: `None` if it is no array, `Some(None)` if it has no length.
    fn descriptor_count(&self, group: Descriptors) -> Option<Option<u32>> {
        let Bound { declared, role, is_flattened, .. } = *self.bound(group);
        let ty = if is_flattened { self.flattened_part(declared, group.offset).1.ty } else { declared.ty };
        match self.kind(ty) {
            _ if matches!(role, Role::Heap { .. }) => Some(None),
            TypeKind::Array(_, length) => Some(length.map(|_| self.program.contents(ty).leaves as u32)),
            _ => None,
        }
    }

    fn held_type(&mut self, group: Descriptors, resource: Resource, format: Option<ImageFormat>) -> ir::Type {
        let element = self.descriptor_type(resource, format);
        self.descriptor_count(group).map_or(element, |length| self.array_type(element, length, None))
    }

    fn descriptor_variable(&mut self, group: Descriptors, ty: Type) -> Value {
        if let Some(&known) = self.resources.variables.get(&(group.bound, group.offset)) {
            return known;
        }
        let resource = self.program.types.resource(ty).expect("a descriptor is a resource");
        let Bound { declared: root, role, is_flattened, .. } = *self.bound(group);
        let (name, declared) = match role {
            Role::Heap { of_samplers } => (HEAPS[usize::from(of_samplers)].0.to_owned(), root),
            _ if is_flattened => self.flattened_part(root, group.offset),
            _ => (self.text(root.name.symbol).to_owned(), root),
        };
        let is_half = |scalar: Scalar| scalar.is_float() && scalar.width() == 16;
        if matches!(resource, Resource::Image(image) if image.texel.component().is_some_and(is_half))
            && self.options.environment.vulkan_minor.is_some()
        {
            self.report(declared.name.span, "Vulkan has no images of 16-bit floats; declare the texel with `float`");
        }
        let format = self.declared_format(&declared, resource);
        let held = self.held_type(group, resource, format);
        // The counter is dropped if it is never used.
        let counter = resource.has_counter().then(|| {
            let ty = self.counter_type();
            let ty = self.descriptor_count(group).map_or(ty, |length| self.array_type(ty, length, None));
            self.module.add_global(&format!("counter.var.{name}"), self.storage_buffer_class(), ty, root.name.span)
        });
        let variable = self.module.add_global(&name, self.descriptor_class(resource), held, root.name.span);
        if let Resource::Image(image) = resource
            && declared.attributes.has(AttributeKind::CombinedImageSampler)
        {
            let combined = self.held_type(group, Resource::Image(Image { is_combined: true, ..image }), format);
            self.resources
                .uncombined
                .insert(variable, self.module.types.pointer(StorageClass::UniformConstant, combined));
        }
        self.resources.counters.extend(counter.map(|counter| (variable, counter)));
        self.decorate_descriptor(variable, &declared, resource);
        self.resources.declared[group.bound as usize].variables.push((variable, group.offset));
        self.resources.variables.insert((group.bound, group.offset), variable);
        variable
    }

    fn decorate_descriptor(&mut self, variable: Value, declared: &Declared<'a>, resource: Resource) {
        if declared.modifiers.contains(Modifiers::COHERENT) {
            self.decorate(variable, Kind::Coherent);
        }
        if let Resource::Image(image) = resource {
            match (
                declared.attributes.integer(AttributeKind::InputAttachmentIndex),
                image.dimension == Dimension::Subpass,
            ) {
                (Some(index), true) => self.decorate(variable, Decoration::new(Kind::InputAttachmentIndex, &[index])),
                (Some(_), false) => {
                    self.report(declared.name.span, "only a subpass input can have an input attachment index")
                }
                (None, _) => {}
            }
            if image.texel.component().is_some_and(Scalar::is_min_precision) {
                self.decorate(variable, Kind::RelaxedPrecision);
            }
        }
        if self.options.reflect && !matches!(resource, Resource::Sampler { .. }) {
            let written = self.program.spellings.get(&declared.name.span).cloned();
            let spelling = written
                .unwrap_or_else(|| self.program.canonical_name(self.program.types.innermost(declared.ty), self.names));
            let (name, arguments) = spelling.split_at(spelling.find('<').unwrap_or(spelling.len()));
            let coherence = if declared.modifiers.contains(Modifiers::COHERENT) { "globallycoherent " } else { "" };
            let colon = if arguments.is_empty() { "" } else { ":" };
            self.reflect_type(variable, &format!("{coherence}{}{colon}{arguments}", name.to_lowercase()));
        }
        self.apply_inline_decorations(variable, declared.attributes);
    }

    fn reflect_type(&mut self, variable: Value, text: &str) {
        if self.options.reflect {
            let text = self.module.symbol(text);
            self.decorate(variable, Decoration::string(Kind::UserTypeGOOGLE, text));
        }
    }

    /// A sampler with `vk::combinedImageSampler` is the other half of the texture that has its binding.
    fn partner_of_sampler(&mut self, group: Descriptors) -> Option<Descriptors> {
        let is_combined = |bound: &Bound| bound.declared.attributes.has(AttributeKind::CombinedImageSampler);
        let sampler =
            Some(self.bound(group)).filter(|bound| bound.class == RegisterClass::Sampler && is_combined(bound))?;
        let (binding, span) = (self.given_binding(sampler), sampler.declared.name.span);
        let is_partner = |other: &Bound| {
            other.class != RegisterClass::Sampler && is_combined(other) && self.given_binding(other) == binding
        };
        let partner = self.resources.declared.iter().position(is_partner);
        if partner.is_none() {
            self.report(span, "no texture with `vk::combinedImageSampler` has this sampler's binding");
        }
        partner.map(|bound| Descriptors { bound: bound as u32, ..group })
    }

    /// The name and declaration of the resource at an offset in a struct or array of them.
    fn flattened_part(&self, root: Declared<'a>, mut offset: u32) -> (String, Declared<'a>) {
        let (mut name, mut declared, mut ty) = (self.text(root.name.symbol).to_owned(), root, root.ty);
        let leaves = |ty| self.program.contents(ty).leaves as u32;
        loop {
            match self.kind(ty) {
                TypeKind::Array(..) if self.is_split(ty) => {
                    ty = self.program.types.innermost(ty);
                    name += &format!("[{}]", offset / leaves(ty));
                    offset %= leaves(ty);
                }
                TypeKind::Struct(id) => {
                    for field in &self.program[id].fields {
                        (declared, ty) = (field.declared, field.declared.ty);
                        let Some(rest) = offset.checked_sub(leaves(ty)) else { break };
                        offset = rest;
                    }
                    name += &format!(".{}", self.text(declared.name.symbol));
                }
                _ => return (name, Declared { ty, ..declared }),
            }
        }
    }

    fn counter_variable(&mut self, group: Descriptors, buffer: Value) -> Value {
        let variable = self.resources.counters[&buffer];
        if !self.resources.bound_counters.insert(variable) {
            return variable;
        }
        let Bound { declared, role, class, .. } = *self.bound(group);
        if declared.modifiers.contains(Modifiers::COHERENT) && role == Role::Declared {
            self.decorate(variable, Kind::Coherent);
        }
        let added = self.add_bound(
            declared,
            if role == Role::Declared { Role::Counter } else { Role::HeapCounter },
            class,
            false,
        );
        self.resources.declared[added.bound as usize].variables.push((variable, 0));
        if self.options.reflect {
            self.decorate(
                buffer,
                Decoration { kind: Kind::CounterBuffer as u32, operands: [variable.into()].into_iter().collect() },
            );
        }

        variable
    }

    pub(super) fn heap_entry(&mut self, entry: Type, ty: Type, index: Value) -> Place {
        let TypeKind::HeapEntry { of_samplers, is_coherent } = self.kind(entry) else {
            unreachable!("only a heap has entries")
        };
        let bound = self.resources.heap_views.get(&(entry, ty)).copied().unwrap_or_else(|| {
            let mut declared = Declared::plain(Name { symbol: Symbol::default(), span: self.span }, ty);
            declared.modifiers.set(Modifiers::COHERENT, is_coherent);
            self.add_bound(declared, Role::Heap { of_samplers }, RegisterClass::ShaderResource, false).bound
        });
        self.resources.heap_views.insert((entry, ty), bound);
        Place::Descriptors(Descriptors { bound, offset: 0, index: Some(index) })
    }

    pub(super) fn descriptor_field(&mut self, group: Descriptors, ty: Type, index: u32) -> Place {
        let fields = self.program.types.structure(ty).map_or(&[][..], |id| &self.program[id].fields[..index as usize]);
        let before: u64 = fields.iter().map(|field| self.program.contents(field.declared.ty).leaves).sum();
        Place::Descriptors(Descriptors { offset: group.offset + before as u32, ..group })
    }

    pub(super) fn descriptor_element(&mut self, group: Descriptors, ty: Type, index: Value) -> Place {
        let (element, length) = self.program.types.sequence(ty).expect("only arrays of resources are indexed");
        if self.bound(group).is_flattened && self.is_split(ty) {
            let Some(at) = self.module.bits(index).filter(|&at| at < length.unwrap_or(0).into()) else {
                return Place::Part(Rc::new(Part {
                    whole: Place::Descriptors(group),
                    whole_type: ty,
                    selector: Selector::Element(index),
                }));
            };
            return Place::Descriptors(Descriptors {
                offset: group.offset + (at * self.program.contents(element).leaves) as u32,
                ..group
            });
        }
        let index = group.index.map_or(index, |outer| {
            let before = self.with_number(BinaryOperator::Multiply, Type::UINT, outer, length.unwrap_or(1));
            self.arithmetic(BinaryOperator::Add, Type::UINT, before, index)
        });
        Place::Descriptors(Descriptors { index: Some(index), ..group })
    }

    /// DXC asks the device for non-uniform indexing only where the index itself says `NonUniformResourceIndex`. An
    /// engine that is used to its modules may not have enabled the feature otherwise.
    #[inline]
    pub(super) fn note_non_uniform(&mut self, place: &Place, element: &Expr<'a>) {
        fn is_marked(expr: &Expr) -> bool {
            matches!(expr.kind, ExprKind::Intrinsic(intrinsic, _) if intrinsic.action == Action::Stage(StageAction::NonUniform))
                || expr.any_operand(&mut is_marked)
        }
        if let &Place::Descriptors(group) = place
            && self.program.types.resource(element.ty).is_some()
            && is_marked(element)
        {
            let variable = self.descriptor_variable(group, element.ty);
            self.module.global_mut(variable).needs_non_uniform_indexing = true;
        }
    }

    /// The group as a value: pointers, in the arrays and structs that its type has.
    pub(super) fn descriptor_value(&mut self, group: Descriptors, ty: Type) -> Value {
        let place = Place::Descriptors(group);
        let parts: Values = match self.kind(ty) {
            TypeKind::Resource(resource) if resource.has_counter() => {
                [self.resource_at(&place, ty), self.counter_at(&place, ty)].into_iter().collect()
            }
            TypeKind::Resource(_) => return self.resource_at(&place, ty),
            TypeKind::Struct(id) => (self.program[id].fields.iter().zip(0..))
                .map(|(field, index)| {
                    let part = self.descriptor_field(group, ty, index);
                    self.load(&part, field.declared.ty)
                })
                .collect(),
            TypeKind::Array(element, Some(length)) => (0..length)
                .map(|index| {
                    let index = self.uint(index);
                    let part = self.descriptor_element(group, ty, index);
                    self.load(&part, element)
                })
                .collect(),
            _ => return self.fail(ty, "an array of resources with no length cannot be copied"),
        };
        self.construct(ty, &parts)
    }

    /// The pointer to the resource that an expression names.
    pub(super) fn resource(&mut self, expr: &Expr<'a>) -> Value {
        let place = self.place(expr);
        self.resource_at(&place, expr.ty)
    }

    pub(super) fn resource_at(&mut self, place: &Place, ty: Type) -> Value {
        let resource = self.program.types.resource(ty).expect("the place holds a resource");
        self.entry.uses_interlock |= resource.access() == Access::RasterizerOrdered;
        if matches!(resource, Resource::Image(image) if image.texel.component() == Some(Scalar::Double))
            && self.options.environment.vulkan_minor.is_some()
        {
            self.report(self.span, "Vulkan has no images of doubles");
        }
        // Choosing among whole values would give each buffer a counter, and each counter a binding.
        if let Place::Part(part) = place
            && let Part { whole: Place::Descriptors(group), whole_type, selector: Selector::Element(chosen) } = **part
        {
            let length = self.program.contents(whole_type).leaves;
            let each = |index| {
                let index = self.uint(index as u32);
                let element = self.descriptor_element(group, whole_type, index);
                self.resource_at(&element, ty)
            };
            let pointers: Values = (0..length).map(each).collect();
            let pointer = self.resource_pointer_type(resource);
            let array = self.array_type(pointer, Some(pointers.len() as u32), None);
            let all = self.b().construct(array, &pointers);
            return self.b().index(all, chosen);
        }
        let &Place::Descriptors(group) = place else {
            let value = self.load(place, ty);
            return if resource.has_counter() { self.b().extract(value, &[0]) } else { value };
        };
        let group = self.partner_of_sampler(group).unwrap_or(group);
        let variable = self.descriptor_variable(group, ty);
        if let Some(combined) = self.resources.uncombined.remove(&variable) {
            self.module.global_mut(variable).ty = combined;
        }
        let pointer = self.b().access_chain(variable, group.index.as_slice());
        let nominal = self.resource_pointer_type(resource);
        if self.b().type_of(pointer) == nominal { pointer } else { self.b().view(pointer, nominal) }
    }

    pub(super) fn counter_at(&mut self, place: &Place, ty: Type) -> Value {
        let &Place::Descriptors(group) = place else {
            let pair = self.load(place, ty);
            return self.b().extract(pair, &[1]);
        };
        let buffer = self.descriptor_variable(group, ty);
        let counter = self.counter_variable(group, buffer);
        self.b().access_chain(counter, group.index.as_slice())
    }

    pub(super) fn buffer_element(&mut self, buffer: Value, resource: Resource, index: Value) -> Place {
        let Resource::Structured { element, row_major, .. } = resource else {
            unreachable!("only structured buffers have elements")
        };
        let first = self.module.i32(0);
        Place::Memory(self.b().access_chain(buffer, &[first, index]), self.storage_layout(element, row_major))
    }

    pub(super) fn resource_pointer_type(&mut self, resource: Resource) -> ir::Type {
        let (class, pointee) = (self.descriptor_class(resource), self.descriptor_type(resource, None));
        self.module.types.pointer(class, pointee)
    }

    fn descriptor_class(&self, resource: Resource) -> StorageClass {
        match resource {
            Resource::Image(_) | Resource::Sampler { .. } | Resource::AccelerationStructure => {
                StorageClass::UniformConstant
            }
            Resource::Constants { is_texture_buffer: false, .. } => StorageClass::Uniform,
            _ => self.storage_buffer_class(),
        }
    }

    /// What the resource's variable holds. Without a format, an image has the one that its texel suggests.
    pub(super) fn descriptor_type(&mut self, resource: Resource, format: Option<ImageFormat>) -> ir::Type {
        match resource {
            Resource::Image(image) => {
                let plain = self.image_type(image, format.unwrap_or_else(|| self.default_format(image)));
                if image.is_combined { self.module.types.intern(ir::TypeKind::SampledImage(plain)) } else { plain }
            }
            Resource::Sampler { .. } => self.module.types.intern(ir::TypeKind::Sampler),
            Resource::AccelerationStructure => self.module.types.intern(ir::TypeKind::AccelerationStructure),
            _ => self.buffer_block(resource),
        }
    }
}

fn register_class(resource: Resource) -> RegisterClass {
    match resource {
        Resource::Sampler { .. } => RegisterClass::Sampler,
        Resource::Constants { is_texture_buffer: false, .. } => RegisterClass::ConstantBuffer,
        _ if resource.access() == Access::Read => RegisterClass::ShaderResource,
        _ => RegisterClass::UnorderedAccess,
    }
}
