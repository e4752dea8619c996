//! Which names are types or templates. Only `(a) - b` and `a < b` depend on it.

use rustc_hash::FxHashSet;

use crate::builtins;
use crate::symbol::{Interner, Symbol, word};
use crate::token::{Token, TokenKind};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Class: u8 {
        const TYPE = 1;
        const TEMPLATE = 2;
        const VARIABLE = 4;
        /// The built-in tables have been asked about the name.
        const LOOKED_UP = 8;
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// By the innermost declaration in the open scopes.
    in_scope: Class,
    /// By all declarations so far. This covers names that come from bases and from other namespaces.
    ever: Class,
}

pub struct NameClasses {
    by_symbol: Vec<Entry>,
    shadowed: Vec<(Symbol, Class)>,
    /// The innermost struct or namespace.
    pub owner: Symbol,
    member_types: FxHashSet<(Symbol, Symbol)>,
}

impl NameClasses {
    pub fn new(names: &Interner, tokens: &[Token]) -> NameClasses {
        let mut by_symbol = vec![Entry::default(); names.len()];
        // A method may use a template that is declared further down its struct, or that it is itself.
        for (at, _) in tokens.iter().enumerate().filter(|(_, token)| token.symbol == word::TEMPLATE) {
            template_name(&tokens[at + 1..])
                .into_iter()
                .for_each(|name| by_symbol[name.index()].ever = Class::TEMPLATE);
        }
        NameClasses { by_symbol, shadowed: Vec::new(), owner: Symbol::default(), member_types: FxHashSet::default() }
    }

    pub fn open_scope(&self) -> (usize, Symbol) {
        (self.shadowed.len(), self.owner)
    }

    pub fn close_scope(&mut self, (length, owner): (usize, Symbol)) {
        for (name, class) in self.shadowed.drain(length..).rev() {
            self.by_symbol[name.index()].in_scope = class;
        }
        self.owner = owner;
    }

    pub fn declare(&mut self, name: Symbol, class: Class) {
        // The names of operators are made after the table.
        let Some(entry) = self.by_symbol.get_mut(name.index()) else { return };
        self.shadowed.push((name, entry.in_scope));
        entry.ever |= class;
        entry.in_scope = class;
        if class.contains(Class::TYPE) {
            self.member_types.insert((self.owner, name));
        }
    }

    /// All that the name has stood for anywhere.
    #[inline]
    pub fn anywhere(&mut self, name: Symbol, names: &Interner) -> Class {
        let Some(entry) = self.by_symbol.get_mut(name.index()) else { return Class::empty() };
        if !entry.ever.contains(Class::LOOKED_UP) {
            entry.ever |= Class::LOOKED_UP;
            entry.ever.set(Class::TYPE, entry.ever.contains(Class::TYPE) || builtins::is_type_name(&names[name]));
            entry
                .ever
                .set(Class::TEMPLATE, entry.ever.contains(Class::TEMPLATE) || builtins::is_template_name(&names[name]));
        }
        entry.ever
    }

    #[inline]
    pub fn unqualified(&mut self, name: Symbol, names: &Interner) -> Class {
        match self.by_symbol.get(name.index()).map_or(Class::empty(), |entry| entry.in_scope) {
            class if class.contains(Class::VARIABLE) => class,
            class if class.is_empty() => self.anywhere(name, names),
            class => class | (self.anywhere(name, names) & Class::TEMPLATE),
        }
    }

    pub fn is_member_type(&mut self, owner: Symbol, name: Symbol, names: &Interner) -> bool {
        let class = self.anywhere(name, names);
        class.contains(Class::TYPE) && (!class.contains(Class::VARIABLE) || self.member_types.contains(&(owner, name)))
    }
}

/// The class or function that the tokens after `template` declare.
fn template_name(tokens: &[Token]) -> Option<Symbol> {
    const LONGEST_HEAD: usize = 1024;
    let mut depth = 0;
    for pair in tokens.windows(2).take(LONGEST_HEAD) {
        match (pair[0].kind, pair[1].kind) {
            (TokenKind::OpenBrace | TokenKind::Semicolon, _) => return None,
            (TokenKind::Less | TokenKind::OpenBracket | TokenKind::OpenParen, _) => depth += 1,
            (TokenKind::Greater | TokenKind::CloseBracket | TokenKind::CloseParen, _) => depth -= 1,
            _ if depth > 0 || matches!(pair[0].word(), word::DECLTYPE | word::GNU_DECLTYPE) => {}
            (_, TokenKind::Word) if matches!(pair[0].word(), word::STRUCT | word::CLASS) => {
                return Some(pair[1].symbol);
            }
            (TokenKind::Word, TokenKind::OpenParen) => return Some(pair[0].symbol),
            _ => {}
        }
    }
    None
}
