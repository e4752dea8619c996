//! Declaring names, and finding what a name or a path means.

use smallvec::SmallVec;
use spirefly_diagnostics::closest;

use super::overloads::{Overloads, OverloadsId};
use super::scope::{Scope, ScopeKind};
use super::*;
use crate::builtins::{self, Object};
use crate::symbol::word;
use crate::syntax::{Path, Segment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Anything,
    /// A type, a template or a namespace.
    Type,
}

impl<'a> Checker<'a, '_> {
    pub(super) fn open_block(&mut self) -> ScopeId {
        self.scopes.add(self.here.scope, ScopeKind::Other, None)
    }

    pub(super) fn open_named(&mut self, parent: ScopeId, kind: ScopeKind, name: Symbol) -> ScopeId {
        let prefix = self.arena.alloc_str(&format!("{}{}::", self.scopes[parent].prefix, &self.names[name]));
        self.scopes.add(parent, kind, Some(prefix))
    }

    /// Adds a name to the current scope, unless it is taken.
    pub(super) fn declare(&mut self, name: Name, entity: Entity<'a>) {
        match self.scopes.own(self.here.scope, name.symbol) {
            _ if name.symbol == word::EMPTY => {}
            None if self.here.scope == ScopeId::GLOBAL
                && self.options.profile.model.minor >= 6
                && builtins::HEAPS.iter().any(|heap| heap.0 == &self.names[name.symbol]) =>
            {
                self.report(name.span, format!("{} is built in from shader model 6.6", self.quote(name.symbol)));
            }
            Some(Entity::Type(..)) if !entity.is_type_like() => self.scopes.bind(self.here.scope, name.symbol, entity),
            Some(old) if !self.is_replaceable(old) => self.redefinition(name, old),
            _ => self.scopes.bind(self.here.scope, name.symbol, entity),
        }
    }

    fn is_replaceable(&mut self, entity: Entity) -> bool {
        match entity {
            Entity::Functions(id) => self.overloads[id].candidates.is_empty(),
            Entity::Variable(id) => self.leaked_loop_variables.contains(&id),
            other => matches!(other, Entity::Object(_) | Entity::Heap { .. }),
        }
    }

    pub(super) fn redefinition(&mut self, name: Name, old: Entity) {
        let earlier = match old {
            Entity::Variable(id) => Some(self.program[id].declared.name),
            Entity::Field(id, index) => Some(self.program[id].fields[index as usize].declared.name),
            Entity::Type(ty, _) => self.program.types.structure(ty).map(|id| self.program[id].name),
            _ => None,
        };
        let text = format!("{} is already defined", self.quote(name.symbol));
        let error = self.diagnostics.error(name.span, text);
        if let Some(earlier) = earlier {
            error.note(earlier.span, "the earlier definition is here");
        }
    }

    /// The functions of this name that the scope declares, to which more can be added.
    pub(super) fn own_overloads(&mut self, scope: ScopeId, name: Name) -> OverloadsId {
        match self.own_or_built_in(scope, name.symbol) {
            Some(Entity::Functions(id)) => id,
            _ => {
                let id = self.overloads.add(Overloads::default());
                self.in_scope(scope, |checker| checker.declare(name, Entity::Functions(id)));
                id
            }
        }
    }

    #[inline]
    fn own_or_built_in(&mut self, scope: ScopeId, name: Symbol) -> Option<Entity<'a>> {
        match self.scopes.own(scope, name) {
            None if scope == ScopeId::GLOBAL || scope == ScopeId::VULKAN => self.built_in(scope, name),
            found => found,
        }
    }

    /// Built-in names enter their scope when they are first asked for.
    fn built_in(&mut self, scope: ScopeId, name: Symbol) -> Option<Entity<'a>> {
        let text = match scope {
            ScopeId::GLOBAL => std::borrow::Cow::Borrowed(&self.names[name]),
            _ => format!("vk::{}", &self.names[name]).into(),
        };
        let entity = if let Some(((narrow, native), shape)) = builtins::numeric_type(&text) {
            Entity::of_type(Type::new(if self.options.native_16_bit_types { native } else { narrow? }, shape))
        } else if !builtins::may_be_named(&text) {
            return None;
        } else if let intrinsics @ [_, ..] = builtins::overloads(builtins::FUNCTIONS, &text) {
            Entity::Functions(self.overloads.add(Overloads { intrinsics, ..Overloads::default() }))
        } else if let Some((_, object)) = builtins::OBJECTS.iter().find(|row| row.0 == text) {
            match object {
                Object::Struct(fields) => Entity::of_type(self.built_in_struct(name, fields)),
                _ => Entity::Object(object),
            }
        } else if let Some(&(_, of_samplers)) =
            builtins::HEAPS.iter().find(|row| row.0 == text && self.options.profile.model.minor >= 6)
        {
            Entity::Heap { of_samplers }
        } else {
            Entity::Constant(Type::UINT, builtins::CONSTANTS.iter().find(|row| row.0 == text)?.1.into())
        };
        let clock = std::mem::take(&mut self.scopes.clock);
        self.scopes.bind(scope, name, entity);
        self.scopes.clock = clock;
        Some(entity)
    }

    /// Looks in one scope, and in what it borrows.
    pub(super) fn find_in(&mut self, scope: ScopeId, name: Symbol, wanted: Wanted) -> Option<Entity<'a>> {
        let own = self.find_own(scope, name, wanted);
        let may_overload = matches!(own, Some(Entity::Functions(_))) && self.scopes[scope].kind == ScopeKind::Namespace;
        if self.scopes[scope].borrowed.is_empty() || (own.is_some() && !may_overload) {
            return own;
        }
        let (mut found, mut visited, mut next) = (own, SmallVec::<[ScopeId; 8]>::from_slice(&[scope]), 0);
        while let Some(&borrower) = visited.get(next) {
            let here = if next == 0 { None } else { self.find_own(borrower, name, wanted) };
            found = match (found, here) {
                (Some(Entity::Functions(first)), Some(Entity::Functions(second))) => Some(self.merged(first, second)),
                (Some(Entity::Variable(first)), Some(Entity::Variable(second)))
                    if first != second && self.scopes[borrower].kind == ScopeKind::Namespace =>
                {
                    Some(Entity::Ambiguous)
                }
                _ => found.or(here),
            };
            if found.is_some() && matches!(self.scopes[scope].kind, ScopeKind::Struct(_)) {
                break;
            }
            for &lender in &self.scopes[borrower].borrowed {
                visited.extend((!visited.contains(&lender)).then_some(lender));
            }
            next += 1;
        }
        found
    }

    #[inline]
    fn find_own(&mut self, scope: ScopeId, name: Symbol, wanted: Wanted) -> Option<Entity<'a>> {
        match self.own_or_built_in(scope, name)? {
            entity if wanted == Wanted::Anything || entity.is_type_like() => Some(entity),
            _ => self.scopes.hidden_type(scope, name),
        }
    }

    pub(super) fn find(&mut self, name: Symbol, wanted: Wanted) -> Option<Entity<'a>> {
        let (mut next, mut horizon, mut late) = (Some(self.here.scope), u32::MAX, None);
        while let Some(scope) = next {
            let passed @ &Scope { parent, .. } = &self.scopes[scope];
            (next, horizon) = (parent, horizon.min(passed.horizon));
            let has_built_ins = scope == ScopeId::GLOBAL || scope == ScopeId::VULKAN;
            if !passed.may_declare(name) && passed.borrowed.is_empty() && !has_built_ins {
                continue;
            }
            match self.find_in(scope, name, wanted) {
                Some(entity) if self.scopes.is_beyond(scope, name, horizon) => late = late.or(Some(entity)),
                Some(entity) => return Some(entity),
                None => {}
            }
        }
        late
    }

    /// What a path names. The last segment's template arguments are left to the caller.
    pub(super) fn resolve_name(&mut self, path: Path<'a>, wanted: Wanted) -> Option<Entity<'a>> {
        let Segment { name, arguments } = path.last();
        if let (word::DECLTYPE, Some([syntax::TemplateArgument::Value(operand)])) = (name.symbol, arguments) {
            return Some(Entity::of_alias(self.declared_type_of(operand), Attributes::default(), self.arena));
        }
        let Some(qualifier) = path.qualifier() else {
            return self.find(name.symbol, wanted).or_else(|| self.unknown_name(None, name, wanted));
        };
        if let Some(object) = self.direct3d_name(qualifier, name) {
            return Some(Entity::Object(object));
        }
        let scope = self.resolve_scope(qualifier)?;
        self.find_in(scope, name.symbol, wanted).or_else(|| self.unknown_name(Some(scope), name, wanted))
    }

    /// What a path names, with templates other than functions instantiated.
    pub(super) fn resolve(&mut self, path: Path<'a>, wanted: Wanted) -> Option<Entity<'a>> {
        let entity = self.resolve_name(path, wanted)?;
        match self.with_arguments(entity, path.last())? {
            Entity::Type(ty, _) if self.here.function.is_some() && self.is_refused(ty, path.last().name.span) => None,
            entity => Some(entity),
        }
    }

    pub(super) fn with_arguments(&mut self, entity: Entity<'a>, segment: Segment<'a>) -> Option<Entity<'a>> {
        let Segment { name, arguments } = segment;
        match (entity, arguments) {
            (Entity::Object(&object), _) => {
                self.object_type(object, name, arguments.unwrap_or_default()).map(Entity::of_type)
            }
            (Entity::Functions(_), _) | (_, None) => Some(entity),
            _ if name.symbol == word::DECLTYPE => Some(entity),
            (_, Some(arguments)) => match self.template_named_by(entity) {
                Some(template) => self.instantiate(template, arguments, name.span),
                None => self.refuse(name.span, format!("{} is not a template", self.quote(name.symbol))),
            },
        }
    }

    pub(super) fn resolve_scope(&mut self, path: Path<'a>) -> Option<ScopeId> {
        let name = path.last().name;
        if name.symbol == word::EMPTY {
            return Some(ScopeId::GLOBAL);
        }
        let ty = match self.resolve(path, Wanted::Type)? {
            Entity::Namespace(scope) => return Some(scope),
            Entity::Type(ty, _) => ty,
            _ => return self.refuse(name.span, format!("{} needs template arguments", self.quote(name.symbol))),
        };
        self.complete(ty, name.span);
        match self.kind(ty) {
            TypeKind::Struct(id) => Some(self.struct_sources[id.0 as usize].scope),
            TypeKind::Enum(id, _) => Some(self.scopes.enums[id.0 as usize]),
            TypeKind::Error => None,
            _ => self.refuse(name.span, format!("{} has no members", self.show(ty))),
        }
    }

    #[cold]
    pub(super) fn unknown_name<T>(&mut self, within: Option<ScopeId>, name: Name, wanted: Wanted) -> Option<T> {
        let typed = &self.names[name.symbol];
        let text = match (within.map(|scope| self.scopes[scope].prefix.trim_end_matches(':')), wanted) {
            _ if builtins::numeric_type(typed).is_some() => format!("`{typed}` needs `-enable-16bit-types`"),
            _ if builtins::HEAPS.iter().any(|heap| heap.0 == typed) => format!("`{typed}` needs shader model 6.6"),
            (Some(""), _) | (None, Wanted::Anything) => format!("`{typed}` is not declared"),
            (Some(owner), _) => format!("`{owner}` has no member named `{typed}`"),
            (None, Wanted::Type) => format!("`{typed}` is not the name of a type"),
        };
        let advice = if self.template_depth == 0 && !self.here.is_quiet {
            self.suggestion(within, typed)
        } else {
            String::new()
        };
        self.refuse(name.span, text + &advice)
    }

    fn suggestion(&self, within: Option<ScopeId>, typed: &str) -> String {
        const ENOUGH_MESSAGES: usize = 100;
        if self.diagnostics.mark() > ENOUGH_MESSAGES {
            return String::new();
        }
        let visible: Vec<_> =
            within.map_or_else(|| self.scopes.outward(self.here.scope).collect(), |scope| vec![scope]);
        let declared = self.scopes.names_in(&visible).map(|name| &self.names[name]);
        let built_in = builtins::FUNCTIONS.iter().map(|row| row.name).chain(builtins::OBJECTS.iter().map(|row| row.0));
        did_you_mean(typed, declared.chain(built_in.filter(|_| within.is_none())))
    }
}

pub fn did_you_mean<'t>(typed: &str, candidates: impl IntoIterator<Item = &'t str>) -> String {
    closest(typed, candidates).map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}
