//! Stage inputs and outputs. A struct is taken apart, and each of its leaves has a variable of its own.

use spirv::{BuiltIn, Decoration as Kind, ExecutionMode};

use super::semantics::{FIRST_MODELS, NAMED_BUILT_INS, SYSTEM_VALUES, Stored, SystemValue, USER_SEMANTICS};
use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VaryingId(usize);

#[derive(Clone)]
pub struct Varying {
    pub node: Node,
    /// Its variables are arrays with an element for each vertex or primitive.
    pub vertices: Option<u32>,
}

#[derive(Clone)]
pub enum Node {
    Fields(Vec<VaryingId>),
    /// `length` is set where Vulkan wants an array of `stored`, and HLSL may have a scalar or a shorter one.
    Variable {
        pointer: Value,
        stored: Type,
        length: Option<u32>,
        built_in: Option<BuiltIn>,
    },
    /// Scalars of a variable that is one long array: clip and cull distances, and NV's mesh indices.
    Run {
        pointer: Value,
        scalar: Type,
        first: u32,
        stride: u32,
    },
    /// An array or a matrix with a variable for each location.
    Pieces {
        pointers: Vec<Value>,
        element: Type,
    },
    HelperLane,
    /// It could not be declared, or its variable comes later.
    Missing,
}

/// A semantic, and the index that the next leaf under it takes.
#[derive(Clone, Copy)]
struct Semantic<'p> {
    written: &'p str,
    name: &'p str,
    index: u32,
    span: Span,
}

impl<'p> Semantic<'p> {
    fn new(written: &'p str, span: Span) -> Self {
        let name = written.trim_end_matches(|c: char| c.is_ascii_digit());
        Semantic { written, name, index: written[name.len()..].parse().unwrap_or(0), span }
    }

    /// As written for the first leaf, and with its own index for the others.
    fn text(self) -> String {
        let is_first = Semantic::new(self.written, self.span).index == self.index;
        if is_first { self.written.to_owned() } else { format!("{}{}", self.name, self.index) }
    }

    fn system_name(self) -> Option<&'p str> {
        self.name.get(..3).filter(|prefix| prefix.eq_ignore_ascii_case("SV_")).map(|_| &self.name[3..])
    }
}

/// A leaf, before it is known what stands for it.
#[derive(Clone, Copy)]
struct Leaf<'p, 'a> {
    declared: Declared<'a>,
    semantic: Semantic<'p>,
    signature: Signature,
    vertices: Option<u32>,
}

impl Leaf<'_, '_> {
    /// Of the `vk::builtin` or the semantic.
    fn span_of_role(&self) -> Span {
        self.declared.attributes.get(AttributeKind::BuiltIn).map_or(self.semantic.span, |attribute| attribute.span)
    }
}

impl Signature {
    pub fn class(self) -> StorageClass {
        if Signature::OUTPUT.contains(self) { StorageClass::Output } else { StorageClass::Input }
    }
}

impl<'p, 'a> Lowerer<'p, 'a> {
    pub(super) fn add_varying(&mut self, node: Node, vertices: Option<u32>) -> VaryingId {
        self.entry.varyings.push(Varying { node, vertices });
        VaryingId(self.entry.varyings.len() - 1)
    }

    pub(super) fn varying(&mut self, id: VaryingId) -> &mut Varying {
        &mut self.entry.varyings[id.0]
    }

    /// `declared` has the type of one vertex.
    pub(super) fn declare_varying(
        &mut self,
        declared: Declared<'a>,
        signature: Signature,
        vertices: Option<u32>,
    ) -> VaryingId {
        self.declare_part(declared, signature, vertices, &mut None)
    }

    /// A semantic on a struct overrides those of its fields, which are numbered in turn.
    fn declare_part(
        &mut self,
        declared: Declared<'a>,
        signature: Signature,
        vertices: Option<u32>,
        inherited: &mut Option<Semantic<'p>>,
    ) -> VaryingId {
        let mut own = declared.semantic.map(|semantic| Semantic::new(self.text(semantic.symbol), semantic.span));
        let semantic = if inherited.is_some() { inherited } else { &mut own };
        if let Some(id) = self.program.types.structure(declared.ty) {
            let passed_on = declared.modifiers & (Modifiers::INTERPOLATION | Modifiers::PRECISE);
            let fields = self.program[id].fields.iter().map(|field| {
                let has_its_own = field.declared.modifiers.intersects(Modifiers::INTERPOLATION);
                let modifiers =
                    field.declared.modifiers | if has_its_own { passed_on & Modifiers::PRECISE } else { passed_on };
                self.declare_part(Declared { modifiers, ..field.declared }, signature, vertices, semantic)
            });
            let fields = fields.collect();
            return self.add_varying(Node::Fields(fields), vertices);
        }
        let id = self.add_varying(Node::Missing, vertices);
        let name = self.text(declared.name.symbol);
        match semantic {
            _ if declared.ty == Type::VOID
                || self.at(declared.name.span, |lowerer| lowerer.is_oversized(declared.ty)) => {}
            _ if !self.program.contents(declared.ty).is_numeric()
                && !matches!(self.kind(declared.ty), TypeKind::Spirv(_) | TypeKind::BufferPointer { .. }) =>
            {
                self.report(
                    declared.name.span,
                    format!("`{name}` is {}, which cannot pass between stages", self.show(declared.ty)),
                );
            }
            None => {
                self.report(declared.name.span, format!("`{name}` is a stage input or output, so it needs a semantic"))
            }
            Some(semantic) => {
                let node = self.at(declared.name.span, |lowerer| {
                    lowerer.declare_leaf(id, Leaf { declared, semantic: *semantic, signature, vertices })
                });
                self.varying(id).node = node.unwrap_or(Node::Missing);
                semantic.index += 1;
            }
        }
        id
    }

    fn declare_leaf(&mut self, id: VaryingId, leaf: Leaf<'p, 'a>) -> Option<Node> {
        let Leaf { declared, semantic, signature, .. } = leaf;
        let named = declared.attributes.text(AttributeKind::BuiltIn).map(|name| self.text(name));
        let (table, name) = match (named, semantic.system_name()) {
            (Some(name), _) => (NAMED_BUILT_INS, name),
            (_, Some(name)) => (SYSTEM_VALUES, name),
            _ if USER_SEMANTICS.contains(signature) || locations::places_itself(declared.attributes) => {
                return Some(self.ordinary_variable(id, leaf));
            }
            _ => (&[][..], ""),
        };
        let row = table
            .iter()
            .find(|row| row.name.eq_ignore_ascii_case(name) && (row.built_in_at | row.ordinary_at).contains(signature));
        let Some(row) = row else {
            let (side, stage) =
                (if signature.class() == StorageClass::Input { "input" } else { "output" }, self.entry.stage.name());
            let span = if named.is_some() { leaf.span_of_role() } else { declared.name.span };
            self.report(
                span,
                format!("`{}` cannot be such an {side} of a {stage} shader", named.unwrap_or(semantic.written)),
            );
            return None;
        };
        if let Some(&(_, minor)) =
            FIRST_MODELS.iter().find(|first| first.0 == row.name && self.options.profile.model.minor < first.1)
        {
            self.report(declared.name.span, format!("`{}` needs shader model 6.{minor}", semantic.written));
        }
        if !row.built_in_at.contains(signature) {
            return Some(self.ordinary_variable(id, leaf));
        }
        if named.is_some() && declared.attributes.has(AttributeKind::Location) {
            self.report(declared.name.span, "a built-in has no location");
        }
        self.built_in_leaf(id, leaf, row)
    }

    fn built_in_leaf(&mut self, id: VaryingId, leaf: Leaf<'p, 'a>, row: &SystemValue) -> Option<Node> {
        let Leaf { declared, semantic, signature, vertices } = leaf;
        let (mut scalar, leaves) = (Scalar::Uint, self.program.contents(declared.ty).leaves);
        self.program.for_each_leaf(declared.ty, &mut |leaf, _| scalar = numbers::parts(self.program, leaf).0);
        let integer = if scalar.is_integer() && scalar.width() == 32 { scalar } else { Scalar::Uint };
        let is_distance = matches!(row.built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance);
        let (stored, length) = match row.stored {
            Stored::AsDeclared if self.program.types.sequence(declared.ty).is_some() => (declared.ty, None),
            Stored::AsDeclared => (Type::scalar(integer), None),
            Stored::Exactly(ty) => (ty, None),
            Stored::Triple => (Type::vector(integer, 3), None),
            Stored::Array(element, length) => (element, Some(length)),
        };
        let fits = match row.built_in {
            _ if is_distance => scalar.is_float(),
            BuiltIn::Position if signature == Signature::VERTEX_OUT => {
                scalar.is_float()
                    && scalar.width() == 32
                    && declared.ty.numeric().is_some_and(|(_, shape)| shape == Shape::Vector(4))
            }
            BuiltIn::Position if signature.class() == StorageClass::Output => leaves == 4,
            BuiltIn::FullyCoveredEXT => declared.ty == Type::UINT,
            BuiltIn::HelperInvocation => declared.ty == Type::BOOL,
            BuiltIn::ViewportMaskNV => {
                declared.ty != Type::INT && self.program.types.innermost(declared.ty) == Type::INT
            }
            _ if declared.attributes.has(AttributeKind::BuiltIn) && !scalar.is_float() => {
                matches!(declared.ty, Type::INT | Type::UINT) && !self.parts(stored).0.is_float()
            }
            _ => {
                leaves <= length.map_or(self.program.contents(stored).leaves, u64::from)
                    && (scalar.is_float() == self.parts(stored).0.is_float() || declared.ty == stored)
            }
        };
        if !fits {
            let name = declared.attributes.text(AttributeKind::BuiltIn).map_or(semantic.name, |name| self.text(name));
            self.report(leaf.span_of_role(), format!("`{name}` cannot be of type {}", self.show(declared.ty)));
            return None;
        }
        let built_in = match row.built_in {
            _ if is_distance => {
                self.entry.distances.push(locations::Distance {
                    id,
                    built_in: row.built_in,
                    signature,
                    index: semantic.index,
                    count: leaves as u32,
                    text: semantic.text(),
                });
                return None;
            }
            BuiltIn::HelperInvocation => return Some(Node::HelperLane),
            BuiltIn::BaryCoordKHR if semantic.index > 1 || declared.modifiers.contains(Modifiers::NO_INTERPOLATION) => {
                self.report(declared.name.span, "`SV_Barycentrics` has the index 0 or 1, and is interpolated");
                return None;
            }
            BuiltIn::BaryCoordKHR if declared.modifiers.contains(Modifiers::NO_PERSPECTIVE) => {
                BuiltIn::BaryCoordNoPerspKHR
            }
            other => other,
        };
        let ty = self.ir_type(stored);
        let ty =
            [length, vertices].into_iter().flatten().fold(ty, |ty, length| self.module.types.array(ty, length, None));
        let pointer = self.built_in_variable(built_in as u32, signature.class(), ty);
        let may_repeat = (Signature::COMPUTE_IN | Signature::MESH_IN | Signature::HULL_IN | Signature::GEOMETRY_OUT)
            .contains(signature);
        if !may_repeat && self.entry.interface.contains(&pointer) {
            self.report(declared.name.span, format!("the semantic `{}` is used twice", semantic.written));
        }
        self.decorate_leaf(
            pointer,
            Leaf {
                declared: Declared { ty: if stored == Type::BOOL { declared.ty } else { stored }, ..declared },
                ..leaf
            },
            Some(built_in),
        );
        if built_in == BuiltIn::FragDepth {
            let bound =
                [("DepthLessEqual", ExecutionMode::DepthLess), ("DepthGreaterEqual", ExecutionMode::DepthGreater)];
            let modes = bound
                .into_iter()
                .filter(|bound| bound.0 == row.name)
                .map(|bound| bound.1)
                .chain([ExecutionMode::DepthReplacing]);
            modes.for_each(|mode| self.mode(mode, &[]));
        }
        Some(Node::Variable { pointer, stored, length, built_in: Some(built_in) })
    }

    fn ordinary_variable(&mut self, id: VaryingId, leaf: Leaf<'p, 'a>) -> Node {
        let Leaf { declared, semantic, signature, vertices } = leaf;
        let holds_bool = self.program.types.innermost(declared.ty).component() == Some(Scalar::Bool);
        let (mut stored, mut length) = (declared.ty, None);
        if holds_bool && !locations::places_itself(declared.attributes) {
            stored = self.program.types.innermost(declared.ty).with(Scalar::Uint);
            length = self
                .program
                .types
                .sequence(declared.ty)
                .map(|_| (self.program.contents(declared.ty).leaves / self.program.contents(stored).leaves) as u32);
        }
        let (class, text, ty) = (signature.class(), semantic.text(), self.ir_type(stored));
        let ty =
            [length, vertices].into_iter().flatten().fold(ty, |ty, length| self.module.types.array(ty, length, None));
        let name = format!("{}.var.{text}", if class == StorageClass::Input { "in" } else { "out" });
        let pointer = self.module.add_global(&name, class, ty, declared.name.span);
        self.decorate_leaf(pointer, leaf, None);
        let target = (signature == Signature::PIXEL_OUT).then_some(semantic.index);
        if target > Some(7) {
            self.report(semantic.span, "the render targets are `SV_Target0` to `SV_Target7`");
        }
        if signature == Signature::PIXEL_IN && declared.modifiers.contains(Modifiers::NO_INTERPOLATION) {
            self.entry.constant_inputs.push(pointer);
        }
        self.add_located((id, pointer), declared, signature, text, target);
        Node::Variable { pointer, stored, length, built_in: None }
    }

    fn decorate_leaf(
        &mut self,
        pointer: Value,
        Leaf { declared, semantic, signature, .. }: Leaf<'p, 'a>,
        built_in: Option<BuiltIn>,
    ) {
        const INTERPOLATIONS: [(Modifiers, Kind); 4] = [
            (Modifiers::CENTROID, Kind::Centroid),
            (Modifiers::NO_INTERPOLATION, Kind::Flat),
            (Modifiers::NO_PERSPECTIVE, Kind::NoPerspective),
            (Modifiers::SAMPLE, Kind::Sample),
        ];
        self.add_to_interface(pointer, &semantic.text());
        self.module.global_mut(pointer).precise |= declared.modifiers.contains(Modifiers::PRECISE);
        self.apply_inline_decorations(pointer, declared.attributes);
        let scalar = self.program.types.arithmetic(self.program.types.innermost(declared.ty)).map(|(scalar, _)| scalar);
        let is_per_patch = matches!(built_in, None | Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner))
            && Signature::PER_PATCH.contains(signature);
        let mut modifiers = declared.modifiers & Modifiers::INTERPOLATION;
        let is_interpolated = scalar
            .is_none_or(|scalar| scalar.is_float() && (scalar != Scalar::Double || signature != Signature::PIXEL_IN));
        // Only the pixel shader's `Flat` counts. DXC puts it on other integers too, but not on arrays or parameters.
        let is_flat_output = self.program.types.sequence(declared.ty).is_none() && !declared.is_output();
        if !(Signature::PIXEL_IN | Signature::VERTEX_OUT | Signature::MESH_VERTEX_OUT).contains(signature) {
            modifiers = Modifiers::empty();
        } else if !is_interpolated && (signature == Signature::PIXEL_IN || is_flat_output) {
            if !(modifiers - Modifiers::NO_INTERPOLATION).is_empty() {
                self.report(
                    declared.name.span,
                    format!("{} cannot be interpolated; only `nointerpolation` is allowed", self.show(declared.ty)),
                );
            }
            modifiers = Modifiers::NO_INTERPOLATION;
        } else if matches!(built_in, Some(BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR)) {
            modifiers -= Modifiers::NO_PERSPECTIVE | Modifiers::NO_INTERPOLATION;
        }
        let others = [
            (is_per_patch, Kind::Patch),
            (signature == Signature::MESH_PRIMITIVE_OUT, Kind::PerPrimitiveEXT),
            (scalar.is_some_and(Scalar::is_min_precision), Kind::RelaxedPrecision),
        ];
        let wanted =
            INTERPOLATIONS.into_iter().map(|(modifier, kind)| (modifiers.contains(modifier), kind)).chain(others);
        wanted.filter(|entry| entry.0).for_each(|entry| self.decorate(pointer, entry.1));
    }

    /// A pixel shader's input that cannot be interpolated must say so.
    pub(in crate::lower) fn keep_flat(&mut self, input: Value, ty: Type) {
        if self.entry.stage == Stage::Pixel
            && self.program.types.innermost(ty).component().is_some_and(|scalar| !scalar.is_float())
        {
            self.decorate(input, spirv::Decoration::Flat);
        }
    }

    pub(super) fn add_to_interface(&mut self, pointer: Value, semantic: &str) {
        if !self.entry.interface.contains(&pointer) {
            self.entry.interface.push(pointer);
        }
        if self.options.reflect && !semantic.is_empty() && !self.module.global_mut(pointer).has(Kind::UserSemantic) {
            let semantic = self.module.symbol(semantic);
            self.decorate(pointer, Decoration::string(Kind::UserSemantic, semantic));
        }
    }

    /// Two parameters with one system value share a variable, as SPIR-V demands.
    pub(in crate::lower) fn built_in_variable(&mut self, number: u32, class: StorageClass, ty: ir::Type) -> Value {
        *self.built_ins.entry((number, class, ty)).or_insert_with(|| {
            let variable = self.module.add_global("", class, ty, self.span);
            self.module.global_mut(variable).decorations.push(Decoration::new(Kind::BuiltIn, &[number]));
            variable
        })
    }
}
