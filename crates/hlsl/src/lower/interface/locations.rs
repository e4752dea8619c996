//! Locations for ordinary inputs and outputs, and the packing of clip and cull distances.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration as Kind};

use super::varyings::{Node, Varying};
use super::*;

/// A variable that needs a location.
pub struct Located {
    id: VaryingId,
    pointer: Value,
    signature: Signature,
    semantic: String,
    span: Span,
    given: Option<(u32, Span)>,
    /// The `n` of `SV_Targetn`.
    target: Option<u32>,
    blend_index: Option<u32>,
    locations: u32,
    components: u32,
    /// A 64-bit scalar starts at an even component.
    is_wide: bool,
}

pub struct Distance {
    pub id: VaryingId,
    pub built_in: BuiltIn,
    pub signature: Signature,
    pub index: u32,
    pub count: u32,
    pub text: String,
}

/// Whether inline SPIR-V gives the variable its location, or makes it a built-in.
pub fn places_itself(attributes: Attributes) -> bool {
    attributes
        .all(AttributeKind::Decorate)
        .any(|attribute| [Kind::Location, Kind::BuiltIn].map(|kind| Some(kind as u32)).contains(&attribute.integer(0)))
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn add_located(
        &mut self,
        (id, pointer): (VaryingId, Value),
        declared: Declared<'a>,
        signature: Signature,
        semantic: String,
        target: Option<u32>,
    ) {
        let blend = declared.attributes.get(AttributeKind::Index);
        let given =
            declared.attributes.get(AttributeKind::Location).and_then(|given| Some((given.integer(0)?, given.span)));
        match (blend, given) {
            (Some(blend), _) if signature != Signature::PIXEL_OUT || blend.integer(0) > Some(1) => {
                self.report(blend.span, "`vk::index` is 0 or 1, and only for a pixel shader's outputs");
            }
            (Some(&Attribute { span, .. }), None) | (Some(_), Some((1.., span))) => {
                self.report(span, "dual-source blending needs `vk::location(0)`");
            }
            _ => {}
        }
        if places_itself(declared.attributes) {
            return;
        }
        let (locations, components) = self.extent(declared.ty);
        self.entry.located.push(Located {
            id,
            pointer,
            signature,
            semantic,
            span: declared.name.span,
            given,
            target,
            blend_index: blend.and_then(|blend| blend.integer(0)),
            locations,
            components,
            is_wide: self.parts(self.program.types.innermost(declared.ty)).0.width() == 64,
        });
    }

    /// How many locations a type takes, and how many components of each.
    fn extent(&self, ty: Type) -> (u32, u32) {
        match self.kind(ty) {
            TypeKind::Numeric(scalar, shape) => {
                let (rows, columns) = if shape.is_grid() { shape.size() } else { (1, shape.count()) };
                let components = u32::from(columns) * scalar.width().div_ceil(32);
                (u32::from(rows) * components.div_ceil(4), components.min(4))
            }
            TypeKind::Array(element, length) => {
                let (locations, components) = self.extent(element);
                (locations.saturating_mul(length.unwrap_or(1)), components)
            }
            TypeKind::Struct(id) => {
                (self.program[id].fields.iter().map(|field| self.extent(field.declared.ty).0).sum(), 4)
            }
            _ => (1, 4),
        }
    }

    /// Gives variables to the distances that have been declared, and locations to the rest.
    pub(super) fn finish_signatures(&mut self) {
        let mut distances = std::mem::take(&mut self.entry.distances);
        distances.sort_by_key(|distance| (distance.built_in as u32, distance.signature.bits(), distance.index));
        for group in distances.chunk_by(|a, b| (a.built_in, a.signature) == (b.built_in, b.signature)) {
            let lengths = [Some(group.iter().map(|distance| distance.count).sum()), self.varying(group[0].id).vertices];
            let ty = lengths
                .into_iter()
                .flatten()
                .fold(ir::Type::F32, |ty, length| self.module.types.array(ty, length, None));
            let pointer = self.built_in_variable(group[0].built_in as u32, group[0].signature.class(), ty);
            self.add_to_interface(pointer, group[0].text.trim_end_matches(|c: char| c.is_ascii_digit()));
            group.iter().fold(0, |first, distance| {
                self.varying(distance.id).node = Node::Run { pointer, scalar: Type::FLOAT, first, stride: 0 };
                first + distance.count
            });
        }
        let located = std::mem::take(&mut self.entry.located);
        for class in [StorageClass::Input, StorageClass::Output] {
            self.assign_locations(located.iter().filter(|variable| variable.signature.class() == class).collect());
        }
    }

    fn assign_locations(&mut self, mut variables: Vec<&Located>) {
        let mut seen = FxHashMap::default();
        for variable in variables
            .iter()
            .filter(|variable| variable.signature != Signature::GEOMETRY_OUT || self.entry.streams.len() < 2)
        {
            if seen.insert((&variable.semantic, variable.signature.bits(), variable.blend_index), ()).is_some() {
                self.diagnostics.error(variable.span, format!("the semantic `{}` is used twice", variable.semantic));
            }
        }
        if let Some(automatic) = variables.iter().find(|variable| variable.given.is_none())
            && variables.iter().any(|variable| variable.given.is_some())
        {
            return self.report(
                automatic.span,
                "other variables on this side of the stage have `vk::location`, so this one needs it too",
            );
        }
        // A hull shader's outputs and a domain shader's inputs are declared in different orders, and must still agree.
        let is_between_tessellation = |variable: &&Located| {
            (Signature::HULL_POINT_OUT | Signature::PER_PATCH | Signature::DOMAIN_POINT_IN).contains(variable.signature)
        };
        let packs = self.options.pack_locations && !self.options.alphabetical_locations;
        if packs {
            variables.sort_by_key(|variable| !Signature::PER_PATCH.contains(variable.signature));
        } else if self.options.alphabetical_locations || variables.iter().any(is_between_tessellation) {
            variables.sort_by_key(|variable| &variable.semantic);
        }
        let (mut owners, mut next, mut packer) = (FxHashMap::default(), 0u32, Packer::default());
        for variable in variables {
            let (location, component) = match variable.given.map(|given| given.0).or(variable.target) {
                Some(location) => (location, 0),
                None if packs && variable.signature != Signature::VERTEX_IN => packer.place(variable),
                None => (next, 0),
            };
            next = next.max(location.saturating_add(variable.locations));
            let mut claims = (location..location.saturating_add(variable.locations.min(MOST_LOCATIONS)))
                .map(|at| (at, component, variable.blend_index.unwrap_or(0)));
            if let Some((at, other)) =
                claims.find_map(|claim| Some((claim.0, owners.insert(claim, &variable.semantic)?)))
            {
                self.report(
                    variable.given.map_or(variable.span, |given| given.1),
                    format!("location {at} is already taken by `{other}`"),
                );
            }
            let pieces = self.split_for_packing(variable);
            let step = variable.locations / pieces.len().max(1) as u32;
            let component = Some(component).filter(|&component| component > 0 || !pieces.is_empty());
            let pointers = if pieces.is_empty() { vec![variable.pointer] } else { pieces };
            for (pointer, index) in pointers.into_iter().zip(0..) {
                let decorations = [
                    (Kind::Location, Some(location.saturating_add(index * step))),
                    (Kind::Component, component),
                    (Kind::Index, variable.blend_index),
                ];
                for (kind, value) in decorations {
                    value.into_iter().for_each(|value| self.decorate(pointer, Decoration::new(kind, &[value])));
                }
            }
        }
    }

    /// A matrix cannot start at a component, so under `-pack-optimized` each row, and each element of an array, becomes
    /// a variable of its own. Gives those, or nothing if the variable stays whole.
    fn split_for_packing(&mut self, variable: &Located) -> Vec<Value> {
        let Varying { node: Node::Variable { stored, length, .. }, vertices } = *self.varying(variable.id) else {
            return Vec::new();
        };
        let element = match self.program.types.innermost(stored).numeric() {
            Some((scalar, shape)) => Type::vector(scalar, if shape.is_grid() { shape.size().1 } else { shape.count() }),
            None => return Vec::new(),
        };
        let count = self.program.contents(stored).leaves / self.program.contents(element).leaves
            * u64::from(length.unwrap_or(1));
        let is_whole = count == 1 && self.program.types.sequence(stored).is_none();
        if !self.options.pack_locations || is_whole || variable.locations > MOST_LOCATIONS {
            return Vec::new();
        }
        let (whole, ty) = (self.module.global_mut(variable.pointer).clone(), self.ir_type(element));
        let ty = vertices.map_or(ty, |length| self.module.types.array(ty, length, None));
        let piece = |_| {
            let pointer = self.module.add_global("", variable.signature.class(), ty, whole.span);
            let piece = self.module.global_mut(pointer);
            *piece = ir::Global { ty: piece.ty, ..whole.clone() };
            pointer
        };
        let pointers: Vec<_> = (0..count).map(piece).collect();
        self.entry.interface.retain(|&other| other != variable.pointer);
        self.entry.interface.extend(&pointers);
        self.varying(variable.id).node = Node::Pieces { pointers: pointers.clone(), element };
        pointers
    }
}

/// Far more than any device has.
const MOST_LOCATIONS: u32 = 1024;

/// How many components of each location are used.
#[derive(Default)]
struct Packer(Vec<u32>);

impl Packer {
    /// The first location and component with room, as DXC finds them.
    fn place(&mut self, variable: &Located) -> (u32, u32) {
        let length = variable.locations.clamp(1, MOST_LOCATIONS) as usize;
        let runs = self.0.windows(length).map(|run| run.iter().copied().fold(0, u32::max));
        let (start, used) =
            runs.enumerate().find(|(_, used)| used + variable.components <= 4).unwrap_or((self.0.len(), 0));
        let component = if variable.is_wide { used.next_multiple_of(2) } else { used };
        self.0.resize(self.0.len().max(start + length), 0);
        self.0[start..start + length].fill(component + variable.components);
        (start as u32, component)
    }
}
