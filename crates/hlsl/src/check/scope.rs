//! The tree of scopes, and what each declares.

use super::overloads::OverloadsId;
use super::*;
use crate::builtins::Object;
use crate::symbol::word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);

impl ScopeId {
    pub const GLOBAL: ScopeId = ScopeId(0);
    pub const VULKAN: ScopeId = ScopeId(1);
}

/// A type with what a typedef can add to it: `const`, and a matrix's order.
#[derive(Clone, Copy, Debug)]
pub struct Qualified {
    pub ty: Type,
    pub modifiers: Modifiers,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, modifiers: Modifiers::empty() }
    }
}

/// Every use of a name copies one, so it is small, and its wide tag keeps the copies aligned.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Entity<'a> {
    Variable(VariableId),
    Constant(Type, u64),
    Field(StructId, u32),
    Functions(OverloadsId),
    Type(Type, Option<&'a Additions<'a>>),
    Namespace(ScopeId),
    Template(TemplateId),
    Object(&'static Object),
    Heap {
        of_samplers: bool,
    },
    /// Two namespaces that a `using` opened each have a variable of this name.
    Ambiguous,
}

const _: () = assert!(size_of::<Entity>() <= 16);

/// What the name of a type brings besides the type. Few bring anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Additions<'a> {
    pub modifiers: Modifiers,
    pub attributes: Attributes<'a>,
}

impl<'a> Entity<'a> {
    pub fn of_type(ty: Type) -> Self {
        Entity::Type(ty, None)
    }

    pub fn of_alias(Qualified { ty, modifiers }: Qualified, attributes: Attributes<'a>, arena: &'a Bump) -> Self {
        let adds = !modifiers.is_empty() || !attributes.0.is_empty();
        Entity::Type(ty, adds.then(|| &*arena.alloc(Additions { modifiers, attributes })))
    }

    pub fn is_type_like(self) -> bool {
        matches!(self, Entity::Type(..) | Entity::Namespace(_) | Entity::Template(_) | Entity::Object(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Namespace,
    Struct(StructId),
    /// A block, an enum, or the parameters of a template.
    Other,
}

pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    pub prefix: &'a str,
    /// Bases, and namespaces that a `using` opened.
    pub borrowed: Vec<ScopeId>,
    /// A bit for each name that may be here, so that most scopes are passed without a look-up.
    filter: u64,
    /// In a template, its position: what namespaces declare after that must not change its meaning.
    pub horizon: u32,
}

impl Scope<'_> {
    fn new<'a>(parent: Option<ScopeId>, kind: ScopeKind, prefix: &'a str) -> Scope<'a> {
        Scope { parent, kind, prefix, borrowed: Vec::new(), filter: 0, horizon: u32::MAX }
    }

    #[inline]
    pub fn may_declare(&self, name: Symbol) -> bool {
        self.filter & bit_of(name) != 0
    }
}

fn bit_of(name: Symbol) -> u64 {
    1 << (name.index() % 64)
}

pub struct Scopes<'a> {
    scopes: Vec<Scope<'a>>,
    /// Each with the clock's reading at its declaration.
    entities: FxHashMap<(ScopeId, Symbol), (Entity<'a>, u32)>,
    /// The position of the latest template.
    pub clock: u32,
    /// Types that a variable or function of the same name hides.
    hidden_types: FxHashMap<(ScopeId, Symbol), Entity<'a>>,

    pub enums: Vec<ScopeId>,
}

impl<'a> Scopes<'a> {
    pub fn new(expected: syntax::Counts) -> Self {
        let mut scopes = Scopes {
            scopes: Vec::with_capacity(expected.scopes),
            entities: FxHashMap::with_capacity_and_hasher(expected.variables + expected.functions, Default::default()),
            clock: 0,
            hidden_types: FxHashMap::default(),
            enums: Vec::new(),
        };
        scopes.scopes.push(Scope::new(None, ScopeKind::Namespace, ""));
        scopes.add(ScopeId::GLOBAL, ScopeKind::Namespace, Some("vk::"));
        scopes.bind(ScopeId::GLOBAL, word::VK, Entity::Namespace(ScopeId::VULKAN));
        scopes
    }

    pub fn add(&mut self, parent: ScopeId, kind: ScopeKind, prefix: Option<&'a str>) -> ScopeId {
        let prefix = prefix.unwrap_or(self[parent].prefix);
        self.scopes.push(Scope::new(Some(parent), kind, prefix));
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// A scope from which namespaces look as they did at a template's position.
    pub fn as_of(&mut self, parent: ScopeId, position: u32) -> ScopeId {
        let scope = self.add(parent, ScopeKind::Other, None);
        self[scope].horizon = position;
        scope
    }

    pub fn is_beyond(&self, scope: ScopeId, name: Symbol, horizon: u32) -> bool {
        horizon != u32::MAX
            && self[scope].kind == ScopeKind::Namespace
            && self.entities.get(&(scope, name)).is_some_and(|entry| entry.1 >= horizon)
    }

    pub fn bind(&mut self, scope: ScopeId, name: Symbol, entity: Entity<'a>) {
        self[scope].filter |= bit_of(name);
        if let Some(old) =
            self.entities.insert((scope, name), (entity, self.clock)).map(|old| old.0).filter(|old| old.is_type_like())
        {
            self.hidden_types.insert((scope, name), old);
        }
    }

    /// What the scope itself declares.
    #[inline]
    pub fn own(&self, scope: ScopeId, name: Symbol) -> Option<Entity<'a>> {
        self[scope].may_declare(name).then(|| self.entities.get(&(scope, name)).map(|entry| entry.0)).flatten()
    }

    /// The type of this name that a variable or a function hides.
    pub fn hidden_type(&self, scope: ScopeId, name: Symbol) -> Option<Entity<'a>> {
        self.hidden_types.get(&(scope, name)).copied()
    }

    pub fn names_in(&self, scopes: &[ScopeId]) -> impl Iterator<Item = Symbol> {
        self.entities.keys().filter(|key| scopes.contains(&key.0)).map(|key| key.1)
    }

    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The innermost namespace or struct.
    pub fn owner_of(&self, scope: ScopeId) -> ScopeKind {
        self.outward(scope)
            .map(|scope| self[scope].kind)
            .find(|&kind| kind != ScopeKind::Other)
            .unwrap_or(ScopeKind::Namespace)
    }

    pub fn namespace_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).find(|&scope| self[scope].kind == ScopeKind::Namespace).unwrap_or(ScopeId::GLOBAL)
    }
}

impl<'a> std::ops::Index<ScopeId> for Scopes<'a> {
    type Output = Scope<'a>;

    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.scopes[id.0 as usize]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes<'_> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Self::Output {
        &mut self.scopes[id.0 as usize]
    }
}
