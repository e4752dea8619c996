//! Parts of values: fields, swizzles and subscripts.

use super::lookup::Wanted;
use super::*;
use crate::symbol::word;
use crate::syntax::{ExprKind as Written, Path};

impl<'a> Checker<'a, '_> {
    /// A `ConstantBuffer` stands for its struct.
    pub(super) fn contents_of(&self, value: Checked<'a>) -> Checked<'a> {
        match self.program.types.resource(value.ty) {
            Some(Resource::Constants { contents, .. }) => self.node(ExprKind::Contents(value), contents, value.span),
            _ => value,
        }
    }

    /// What `path` means after a value of this struct and a dot.
    pub(super) fn find_member(&mut self, owner: StructId, path: Path<'a>) -> Option<Entity<'a>> {
        let (own, name) = (self.struct_sources[owner.0 as usize].scope, path.last().name);
        let scope = match path.qualifier() {
            Some(base) => self
                .quietly(|checker| checker.in_scope(own, |checker| checker.resolve_scope(base)))
                .or_else(|| self.resolve_scope(base))?,
            None => own,
        };
        self.find_in(scope, name.symbol, Wanted::Anything)
            .or_else(|| self.unknown_name(Some(scope), name, Wanted::Anything))
    }

    pub(super) fn member(&mut self, whole: Checked<'a>, path: Path<'a>) -> Checked<'a> {
        let (whole, name) = (self.contents_of(whole), path.last().name);
        match self.kind(whole.ty) {
            TypeKind::Error => whole,
            TypeKind::Numeric(scalar, shape) => match swizzle(&self.names[name.symbol], shape) {
                Some(swizzle) => self.node(
                    ExprKind::Swizzle(whole, swizzle),
                    Type::vector(scalar, swizzle.components().len() as u8),
                    name.span,
                ),
                None => self
                    .error(name.span, format!("{} has no components {}", self.show(whole.ty), self.quote(name.symbol))),
            },
            TypeKind::Enum(_, scalar) => {
                let number = self.cast(whole, Type::scalar(scalar));
                self.member(number, path)
            }
            TypeKind::Struct(id) => match self.find_member(id, path) {
                Some(Entity::Field(owner, index)) => self.field_of(whole, owner, index, name.span),
                Some(entity) => self.value_named_by(entity, name),
                None => self.poison(name.span),
            },
            _ => match self.program.types.sequence(whole.ty) {
                Some((_, Some(length)))
                    if &self.names[name.symbol] == "Length" && !self.is_at_least(LanguageVersion::V2017) =>
                {
                    self.constant(Type::UINT, length.into(), name.span)
                }
                _ => self.error(
                    name.span,
                    format!("{} has no field named {}", self.show(whole.ty), self.quote(name.symbol)),
                ),
            },
        }
    }

    pub(super) fn field_of(&mut self, whole: Checked<'a>, owner: StructId, index: u32, span: Span) -> Checked<'a> {
        let Declared { ty, name, .. } = self.program[owner].fields[index as usize].declared;
        let whole = match self.program.types.structure(whole.ty) {
            Some(id) if id == owner => Some(whole),
            _ => {
                let base = self.intern(TypeKind::Struct(owner));
                self.as_base(whole, base)
            }
        };
        match whole {
            Some(whole) => self.node(ExprKind::Field(whole, index), ty, span),
            None => self.error(span, format!("the field {} belongs to another struct", self.quote(name.symbol))),
        }
    }

    pub(super) fn index(&mut self, whole: &syntax::Expr<'a>, index: &syntax::Expr<'a>, span: Span) -> Checked<'a> {
        if let Written::Index(&syntax::Expr { kind: Written::Member(object, member), span: inner }, layer) = whole.kind
            && let word @ (word::MIPS | word::SAMPLE) = member.last().name.symbol
        {
            let object = self.expression(object);
            let [layer, index] = [layer, index].map(|operand| self.expression(operand));
            return match self.program.types.resource(object.ty) {
                Some(Resource::Image(image))
                    if [image.has_levels(), image.is_multisampled][usize::from(word == word::SAMPLE)] =>
                {
                    let layer = self.convert(layer, Type::UINT);
                    self.texel(object, image, index, Some(layer), span)
                }
                _ => {
                    let member = self.member(object, member);
                    let row = self.element(member, layer, inner);
                    self.element(row, index, span)
                }
            };
        }
        let (whole, index) = (self.expression(whole), self.expression(index));
        self.element(whole, index, span)
    }

    fn texel(
        &mut self,
        object: Checked<'a>,
        image: Image,
        coordinates: Checked<'a>,
        layer: Option<Checked<'a>>,
        span: Span,
    ) -> Checked<'a> {
        if matches!(image.dimension, Dimension::Cube | Dimension::Subpass) {
            return self.error(span, format!("{} cannot be indexed", self.show(object.ty)));
        }
        let coordinates = self.convert(coordinates, Type::vector(Scalar::Uint, image.coordinates()));
        self.node(ExprKind::Texel(object, coordinates, layer), image.texel, span)
    }

    fn element(&mut self, whole: Checked<'a>, index: Checked<'a>, span: Span) -> Checked<'a> {
        let (element, length) = match self.kind(whole.ty) {
            TypeKind::Array(element, length) => (element, length),
            TypeKind::Patch { element, .. } => (element, None),
            TypeKind::Numeric(scalar, Shape::Vector(length)) => (Type::scalar(scalar), Some(length.into())),
            TypeKind::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                (Type::new(scalar, Shape::Vector(columns)), Some(rows.into()))
            }
            TypeKind::Resource(Resource::Image(image)) => return self.texel(whole, image, index, None, span),
            TypeKind::Resource(Resource::Structured { access, element, .. })
                if !matches!(access, Access::Append | Access::Consume) =>
            {
                (element, None)
            }
            TypeKind::Heap { of_samplers } => {
                (self.intern(TypeKind::HeapEntry { of_samplers, is_coherent: false }), None)
            }
            _ => return self.overloaded("[]", &[whole, index], span),
        };
        let index = match self.program.types.arithmetic(index.ty) {
            Some((scalar, shape)) if shape.count() == 1 => {
                let is_kept = scalar.is_integer() && scalar.width() == 32;
                self.cast(
                    index,
                    Type::scalar(if is_kept {
                        scalar
                    } else if scalar.is_signed() || scalar.is_float() {
                        Scalar::Int
                    } else {
                        Scalar::Uint
                    }),
                )
            }
            Some(_) if self.program.types.resource(whole.ty).is_none() => {
                return self.error(index.span, format!("an index is a scalar, not {}", self.show(index.ty)));
            }
            _ => self.convert(index, Type::UINT),
        };
        if let (ExprKind::Constant(at), Some(length)) = (index.kind, length)
            // A one-element array is a common stand-in for one of any length.
&& at >= length.into() && (length > 1 || whole.ty.numeric().is_some())
            && (self.here.is_evaluated && !self.here.is_instance)
        {
            return self.error(index.span, format!("{} has no element {}", self.show(whole.ty), at as i32));
        }
        self.node(ExprKind::Index(whole, index), element, span)
    }
}

fn swizzle(letters: &str, shape: Shape) -> Option<Swizzle> {
    let components: Option<smallvec::SmallVec<[u8; 4]>> = match shape {
        Shape::Matrix(rows, columns) => (letters.strip_prefix('_')?.split('_'))
            .map(|element| {
                let (row, column) = match *element.as_bytes() {
                    [b'm', row, column] if letters.starts_with("_m") => {
                        (row.checked_sub(b'0')?, column.checked_sub(b'0')?)
                    }
                    [row, column] if !letters.starts_with("_m") => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
                    _ => return None,
                };
                (row < rows && column < columns).then(|| row * columns + column)
            })
            .collect(),
        _ => [b"xyzw", b"rgba"].iter().find_map(|names| {
            let names = &names[..shape.count().into()];
            letters.bytes().map(|letter| names.iter().position(|&name| name == letter).map(|at| at as u8)).collect()
        }),
    };
    Swizzle::new(components?)
}
