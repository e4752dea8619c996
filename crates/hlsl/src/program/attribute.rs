//! Checked attributes.

use spirefly_diagnostics::Span;

use super::Expr;
pub use crate::builtins::AttributeKind;
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a>(pub &'a [Attribute<'a>]);

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub kind: AttributeKind,
    pub arguments: &'a [AttributeArgument<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum AttributeArgument<'a> {
    Integer(u32),
    Text(Symbol),
    /// A value that is known only to the pipeline, or that is not an integer.
    Value(&'a Expr<'a>),
}

impl<'a> Attributes<'a> {
    pub fn all(self, kind: AttributeKind) -> impl Iterator<Item = &'a Attribute<'a>> {
        self.0.iter().filter(move |attribute| attribute.kind == kind)
    }

    pub fn get(self, kind: AttributeKind) -> Option<&'a Attribute<'a>> {
        self.all(kind).next()
    }

    pub fn has(self, kind: AttributeKind) -> bool {
        self.get(kind).is_some()
    }

    pub fn integer(self, kind: AttributeKind) -> Option<u32> {
        self.get(kind)?.integer(0)
    }

    pub fn text(self, kind: AttributeKind) -> Option<Symbol> {
        self.get(kind)?.text(0)
    }
}

impl Attribute<'_> {
    pub fn integer(&self, index: usize) -> Option<u32> {
        match self.arguments.get(index)? {
            AttributeArgument::Integer(value) => Some(*value),
            _ => None,
        }
    }

    pub fn text(&self, index: usize) -> Option<Symbol> {
        match self.arguments.get(index)? {
            AttributeArgument::Text(text) => Some(*text),
            _ => None,
        }
    }
}
