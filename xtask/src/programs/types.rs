//! The types of generated programs. A value of any type is a flat list of 32-bit scalars, with matrices by rows.

use std::rc::Rc;

/// A float only ever holds a small whole number, so its arithmetic is exact and is done here as an int's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    Vector(usize),
    Matrix { rows: usize, columns: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Numeric(Scalar, Shape),
    Array(Rc<Type>, usize),
    Struct(Rc<Struct>),
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
}

/// Field number N is called `fN`.
#[derive(Debug, PartialEq)]
pub struct Field {
    pub ty: Type,
    pub row_major: bool,
}

impl Shape {
    pub fn count(self) -> usize {
        match self {
            Shape::Scalar => 1,
            Shape::Vector(count) => count,
            Shape::Matrix { rows, columns } => rows * columns,
        }
    }

    /// The scalar or vector with that many components.
    pub fn of_count(count: usize) -> Shape {
        if count == 1 { Shape::Scalar } else { Shape::Vector(count) }
    }
}

impl Type {
    pub const BOOL: Type = Type::Numeric(Scalar::Bool, Shape::Scalar);
    pub const INT: Type = Type::Numeric(Scalar::Int, Shape::Scalar);
    pub const UINT: Type = Type::Numeric(Scalar::Uint, Shape::Scalar);

    /// The kind of each scalar, in order.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Type::Numeric(scalar, shape) => vec![*scalar; shape.count()],
            Type::Array(element, count) => element.scalars().repeat(*count),
            Type::Struct(def) => def.fields.iter().flat_map(|field| field.ty.scalars()).collect(),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Type::Numeric(_, shape) => shape.count(),
            Type::Array(element, count) => element.count() * count,
            Type::Struct(def) => def.fields.iter().map(|field| field.ty.count()).sum(),
        }
    }

    /// What `[]` gives, and how many there are.
    pub fn element(&self) -> Option<(Type, usize)> {
        match *self {
            Type::Array(ref element, count) => Some((Type::clone(element), count)),
            Type::Numeric(scalar, Shape::Vector(count)) => Some((Type::Numeric(scalar, Shape::Scalar), count)),
            Type::Numeric(scalar, Shape::Matrix { rows, columns }) => {
                Some((Type::Numeric(scalar, Shape::Vector(columns)), rows))
            }
            _ => None,
        }
    }

    /// The type inside all the arrays.
    pub fn base(&self) -> &Type {
        match self {
            Type::Array(element, _) => element.base(),
            other => other,
        }
    }
}
