//! Structs and enums.

use super::lookup::Wanted;
use super::scope::{Qualified, ScopeKind};
use super::*;
use crate::builtins::Subjects;
use crate::symbol::word;
use crate::syntax::{Annotation, Declarator, Specifiers};

/// What the checker keeps about a struct.
#[derive(Clone, Copy)]
pub struct StructSource {
    pub scope: ScopeId,
    pub template: Option<TemplateId>,
    /// Its definition has been begun.
    pub is_started: bool,
    /// The last field was a bit-field of width 0, so the next starts a word.
    has_closed_word: bool,
}

impl<'a> Checker<'a, '_> {
    pub(super) fn add_struct(&mut self, name: Name, parent: ScopeId) -> (StructId, Type) {
        let id = self.program.add_struct(Struct { name, prefix: self.scopes[parent].prefix, ..Struct::default() });
        let scope = self.open_named(parent, ScopeKind::Struct(id), name.symbol);
        self.struct_sources.push(StructSource { scope, template: None, is_started: false, has_closed_word: false });
        (id, self.intern(TypeKind::Struct(id)))
    }

    pub(super) fn built_in_struct(&mut self, name: Symbol, fields: &[(&str, Type)]) -> Type {
        let (id, ty) = self.add_struct(Name { symbol: name, span: Span::NONE }, ScopeId::GLOBAL);
        for &(name, ty) in fields {
            let name = Name { symbol: self.names.intern(name), span: Span::NONE };
            self.in_scope(self.struct_sources[id.0 as usize].scope, |checker| {
                checker.add_field(id, Declared::plain(name, ty), false, None)
            });
        }
        self.program[id].is_complete = true;
        ty
    }

    pub(super) fn struct_type(&mut self, written: &'a syntax::Struct<'a>) -> Option<Type> {
        let name = written.path.last().name;
        if written.members.is_none() {
            let is_known = written.path.simple().is_none() || self.find(name.symbol, Wanted::Type).is_some();
            let ty = if is_known { self.named_type(written.path)?.ty } else { self.own_struct(written)?.1 };
            return self
                .program
                .types
                .structure(ty)
                .map(|_| ty)
                .or_else(|| self.refuse(name.span, format!("{} is not a struct", self.show(ty))));
        }
        let (id, ty) = self.own_struct(written)?;
        if self.struct_sources[id.0 as usize].is_started {
            self.redefinition(name, Entity::of_type(ty));
            return None;
        }
        self.define_struct(id, written);
        Some(ty)
    }

    /// The struct of this name in the current scope, declared now if need be.
    pub(super) fn own_struct(&mut self, written: &syntax::Struct<'a>) -> Option<(StructId, Type)> {
        let name = written.path.last().name;
        let known = match written.path.simple() {
            Some(_) => self.scopes.own(self.here.scope, name.symbol),
            None => Some(self.resolve(written.path, Wanted::Type)?),
        };
        if let Some(Entity::Type(ty, _)) = known
            && let Some(id) = self.program.types.structure(ty)
        {
            return Some((id, ty));
        }
        let (id, ty) = self.add_struct(name, self.here.scope);
        self.declare(name, Entity::of_type(ty));
        Some((id, ty))
    }

    pub(super) fn define_struct(&mut self, id: StructId, written: &syntax::Struct<'a>) {
        let source = &mut self.struct_sources[id.0 as usize];
        source.is_started = true;
        let (scope, waiting) = (source.scope, self.waiting_methods.len());
        self.program[id].is_interface = written.is_interface;
        self.program[id].attributes = self.attributes([written.attributes, &[]], Subjects::TYPE);
        for &path in written.bases {
            let span = path.last().name.span;
            let ty = self.named_type(path).map_or(Type::ERROR, |base| self.require_complete(base.ty, span));
            let Some(base) = self.program.types.structure(ty) else {
                _ = (ty != Type::ERROR).then(|| self.error(span, format!("{} cannot be a base", self.show(ty))));
                continue;
            };
            let is_concrete = |field: &Field| {
                self.program.types.structure(field.declared.ty).is_some_and(|id| !self.program[id].is_interface)
            };
            if written.is_interface {
                self.report(span, "an interface cannot have a base");
            } else if !self.program[base].is_interface && self.program[id].fields.iter().any(is_concrete) {
                self.report(span, "a struct can have only one base that is not an interface");
            }
            self.scopes[scope].borrowed.push(self.struct_sources[base.0 as usize].scope);
            self.add_field(id, Declared::plain(Name { symbol: word::EMPTY, span }, ty), true, None);
        }
        let inside = Context { scope, buffer: None, open_structs: self.here.open_structs + 1, ..self.here };
        self.within(inside, |checker| checker.declarations(written.members.unwrap_or_default()));
        self.program[id].is_complete = true;
        if !self.fits_limits(self.program[id].contents, self.program[id].name.span) {
            (self.program[id].fields, self.program[id].contents) = Default::default();
            self.struct_sources[id.0 as usize].scope = self.open_block();
        }
        if self.here.open_structs == 0 {
            self.waiting_methods.split_off(waiting).into_iter().for_each(|method| self.check_body(method));
        }
    }

    pub(super) fn field(
        &mut self,
        owner: StructId,
        base: Qualified,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) {
        let mut declared = self.declared(base, specifiers, declarator, Subjects::FIELD);
        let span = declared.name.span;
        declared.ty = match self.kind(declared.ty) {
            TypeKind::Array(_, None) => self.error(span, "an array in a struct needs a length").ty,
            TypeKind::String => self.error(span, "a struct cannot hold a string").ty,
            _ => self.require_complete(declared.ty, span),
        };
        if self.program[owner].is_interface {
            self.report(span, "an interface has only methods");
        }
        if let Some(initializer) = declarator.initializer {
            self.error(initializer.span, "a field cannot have a default value");
        }
        let width = declarator.annotations.iter().find_map(|annotation| match *annotation {
            Annotation::BitWidth(width) => self.constant_integer(width, "a bit-field's width"),
            Annotation::Semantic(name) => {
                let width = self.named_width(name)?;
                declared.semantic = None;
                Some(width)
            }
            _ => None,
        });
        let width = width.and_then(|width| self.bit_width(declared.ty, width, span));
        self.add_field(owner, declared, false, width);
    }

    /// The fields of a struct with no name and no declarator are reached as those of a base are.
    pub(super) fn anonymous_field(&mut self, owner: StructId, ty: Type, span: Span) {
        let Some(inner) = self.program.types.structure(ty).filter(|&id| self.program[id].name.symbol == word::EMPTY)
        else {
            return;
        };
        self.scopes[self.here.scope].borrowed.push(self.struct_sources[inner.0 as usize].scope);
        self.add_field(owner, Declared::plain(Name { symbol: word::EMPTY, span }, ty), true, None);
    }

    /// `uint mode : MODE_BITS` is a bit-field if the name is a constant's, and otherwise has a semantic.
    fn named_width(&mut self, name: Name) -> Option<i128> {
        let entity = self.find(name.symbol, Wanted::Anything).filter(|_| self.is_at_least(LanguageVersion::V2021))?;
        let value =
            matches!(entity, Entity::Variable(_) | Entity::Constant(..)).then(|| self.value_named_by(entity, name))?;
        self.program.integer(value)
    }

    fn bit_width(&mut self, ty: Type, width: i128, span: Span) -> Option<u8> {
        self.require_2021(span, "bit-fields");
        match self.program.types.arithmetic(ty) {
            Some((scalar, Shape::Scalar)) if scalar.is_float() => {}
            Some((scalar, Shape::Scalar)) if (0..=scalar.width().into()).contains(&width) => return Some(width as u8),
            Some((_, Shape::Scalar)) => {
                return self.refuse(span, format!("{} does not have {width} bits", self.show(ty)));
            }
            _ => {}
        }
        self.refuse(span, format!("a bit-field must be an integer, not {}", self.show(ty)))
    }

    fn add_field(&mut self, owner: StructId, declared: Declared<'a>, is_base: bool, width: Option<u8>) {
        let has_closed_word =
            std::mem::replace(&mut self.struct_sources[owner.0 as usize].has_closed_word, width == Some(0));
        if width == Some(0) {
            return;
        }
        let capacity = self.program.types.arithmetic(declared.ty).map_or(0, |(scalar, _)| scalar.width() as u8);
        let contents = self.program.contents(declared.ty);
        let fields = &self.program[owner].fields;
        let shared =
            fields.last().filter(|last| last.declared.ty == declared.ty && !has_closed_word).and_then(|last| {
                let used = last.bits.map(|bits| bits.offset + bits.width)?;
                (used + width? <= capacity).then_some((last.slot, used))
            });
        let (slot, offset) = shared.unwrap_or((fields.last().map_or(0, |last| last.slot + 1), 0));
        let (index, bits) = (fields.len() as u32, width.map(|width| Bits { offset, width }));
        self.program[owner].fields.push(Field { declared, is_base, slot, bits });
        self.program[owner].contents.include(contents);
        self.declare(declared.name, Entity::Field(owner, index));
    }

    pub(super) fn enum_type(&mut self, written: &syntax::Enum<'a>) -> Option<Type> {
        let name = written.name;
        let is_use = written.enumerators.is_none() && written.underlying.is_none() && !written.is_scoped;
        let known =
            if is_use { self.find(name.symbol, Wanted::Type) } else { self.scopes.own(self.here.scope, name.symbol) };
        let ty = match known {
            Some(Entity::Type(ty, _)) if matches!(self.kind(ty), TypeKind::Enum(..)) => ty,
            _ if is_use => return self.refuse(name.span, format!("{} is not an enum", self.quote(name.symbol))),
            _ => self.add_enum(written)?,
        };
        let TypeKind::Enum(id, scalar) = self.kind(ty) else { return None };
        let (scope, mut next) = (self.scopes.enums[id.0 as usize], 0);
        // Among themselves, the enumerators are plain integers.
        let inside = self.open_block();
        for &(name, value) in written.enumerators.unwrap_or_default() {
            let given = value
                .and_then(|value| self.in_scope(inside, |checker| checker.constant_integer(value, "an enumerator")));
            let bits = given.unwrap_or(next) as u64 & constant::representation(scalar).mask();
            next = given.unwrap_or(next) + 1;
            self.scopes.bind(inside, name.symbol, Entity::Constant(Type::scalar(scalar), bits));
            self.in_scope(scope, |checker| checker.declare(name, Entity::Constant(ty, bits)));
            if !written.is_scoped {
                self.declare(name, Entity::Constant(ty, bits));
            }
        }
        Some(ty)
    }

    fn add_enum(&mut self, written: &syntax::Enum<'a>) -> Option<Type> {
        if !self.is_at_least(LanguageVersion::V2017) {
            self.report(written.name.span, "enums need HLSL 2017; pass `-HV 2017`");
        }
        let underlying = written.underlying.map_or(Type::INT, |underlying| self.specified(&underlying).ty);
        let Some((scalar, Shape::Scalar)) = underlying.numeric().filter(|(scalar, _)| !scalar.is_float()) else {
            return self.refuse(
                written.name.span,
                format!("an enum must be based on an integer, not {}", self.show(underlying)),
            );
        };
        let id = self.program.add_enum(Enum {
            prefix: self.scopes[self.here.scope].prefix,
            name: written.name,
            is_scoped: written.is_scoped,
        });
        let scope = self.open_named(self.here.scope, ScopeKind::Other, written.name.symbol);
        self.scopes.enums.push(scope);
        let ty = self.intern(TypeKind::Enum(id, scalar));
        self.declare(written.name, Entity::of_type(ty));
        Some(ty)
    }
}
