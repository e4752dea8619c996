//! Locations for ordinary inputs and outputs, and the packing of clip and cull distances.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration as Kind};

use super::varyings::Node;
use super::*;

/// A variable that needs a location.
pub struct Located {
    pointer: Value,
    signature: Signature,
    /// In upper case, with its index.
    key: (String, u32),
    semantic: String,
    span: Span,
    given: Option<(u32, Span)>,
    /// The `n` of `SV_Targetn`.
    target: Option<u32>,
    blend_index: Option<u32>,
    locations: u32,
    components: u32,
    /// Variables can share a location only if these are the same.
    packing: (Option<ir::Scalar>, Modifiers),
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
        pointer: Value,
        declared: Declared<'a>,
        signature: Signature,
        (name, index): (&str, u32),
        semantic: String,
        target: Option<u32>,
    ) {
        let blend = declared.attributes.get(AttributeKind::Index);
        if let Some(blend) = blend.filter(|blend| signature != Signature::PIXEL_OUT || blend.integer(0) > Some(1)) {
            self.report(blend.span, "`vk::index` is 0 or 1, and only for a pixel shader's outputs");
        }
        if places_itself(declared.attributes) {
            return;
        }
        let (locations, components) = self.extent(declared.ty);
        let scalar = self
            .program
            .types
            .innermost(declared.ty)
            .numeric()
            .filter(|(_, shape)| !shape.is_grid())
            .map(|(scalar, _)| scalar);
        self.entry.located.push(Located {
            pointer,
            signature,
            key: (name.to_ascii_uppercase(), index),
            semantic,
            span: declared.name.span,
            given: declared
                .attributes
                .get(AttributeKind::Location)
                .and_then(|given| Some((given.integer(0)?, given.span))),
            target,
            blend_index: blend.and_then(|blend| blend.integer(0)),
            locations,
            components,
            packing: (scalar.map(constant::representation), declared.modifiers & Modifiers::INTERPOLATION),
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
            if seen.insert((&variable.key, variable.signature.bits(), variable.blend_index), ()).is_some() {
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
        if self.options.alphabetical_locations || (!packs && variables.iter().any(is_between_tessellation)) {
            variables.sort_by_key(|variable| &variable.semantic);
        }
        let (mut owners, mut next) = (FxHashMap::default(), 0u32);
        // For each location that packing has filled in part: its first variable, and the components used.
        let mut open: Vec<(&Located, u32, u32)> = Vec::new();
        for variable in variables {
            let may_share = packs
                && !(Signature::VERTEX_IN | Signature::PIXEL_OUT).contains(variable.signature)
                && variable.given.is_none()
                && variable.packing.0.is_some();
            let fits = |entry: &&mut (&Located, u32, u32)| {
                (entry.0.packing, entry.0.signature) == (variable.packing, variable.signature)
                    && entry.0.locations >= variable.locations
                    && entry.2 + variable.components <= 4
            };
            let (location, component) = match (
                variable.given.map(|given| given.0).or(variable.target),
                open.iter_mut().filter(|_| may_share).find(fits),
            ) {
                (Some(location), _) => (location, 0),
                (None, Some(shared)) => (shared.1, std::mem::replace(&mut shared.2, 0)),
                (None, None) => (next, 0),
            };
            match open.iter_mut().find(|entry| entry.1 == location) {
                Some(shared) => shared.2 = component + variable.components,
                None => open.extend(may_share.then_some((variable, location, variable.components))),
            }
            next = next.max(location.saturating_add(variable.locations));
            let mut claims = (location..location.saturating_add(variable.locations.min(1024)))
                .map(|at| (at, component, variable.blend_index.unwrap_or(0)));
            if let Some((at, other)) =
                claims.find_map(|claim| Some((claim.0, owners.insert(claim, &variable.semantic)?)))
            {
                self.report(
                    variable.given.map_or(variable.span, |given| given.1),
                    format!("location {at} is already taken by `{other}`"),
                );
            }
            let decorations = [
                (Kind::Location, Some(location)),
                (Kind::Component, (component > 0).then_some(component)),
                (Kind::Index, variable.blend_index),
            ];
            for (kind, value) in decorations {
                value.into_iter().for_each(|value| self.decorate(variable.pointer, Decoration::new(kind, &[value])));
            }
        }
    }
}
