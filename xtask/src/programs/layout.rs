//! Where each scalar of a buffer lies, under each of the four layouts. Written from the rules, apart from the compiler.

use super::program::BufferKind;
use super::types::{Shape, Type};

const WORD: usize = 4;
const ROW: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// std140 and std430, with vectors relaxed.
    Default,
    OpenGl,
    DirectX,
    Scalar,
}

pub struct Placement {
    /// Of each scalar, in bytes.
    pub offsets: Vec<usize>,
    /// The start and size of each vector.
    vectors: Vec<(usize, usize)>,
    pub size: usize,
    alignment: usize,
}

struct Rules {
    /// Nothing is aligned beyond its scalars.
    tight: bool,
    /// Arrays, matrices and structs are aligned to 16 bytes.
    rows: bool,
    /// A vector may start at any word, if it then lies within 16 aligned bytes.
    relaxed_vectors: bool,
    /// What follows an array, a matrix or a struct may use the padding at its end.
    open_ended: bool,
}

impl Layout {
    pub const ALL: [Layout; 4] = [Layout::Default, Layout::OpenGl, Layout::DirectX, Layout::Scalar];

    pub fn flag(self) -> &'static str {
        match self {
            Layout::Default => "",
            Layout::OpenGl => "-fvk-use-gl-layout",
            Layout::DirectX => "-fvk-use-dx-layout",
            Layout::Scalar => "-fvk-use-scalar-layout",
        }
    }

    /// A relaxed vector is placed within its struct, which may then lie where the vector straddles 16 bytes after all.
    /// Vulkan forbids that, and DXC refuses such a buffer.
    pub fn allows(self, kind: BufferKind, ty: &Type) -> bool {
        self != Layout::Default || self.place(kind, ty).vectors.iter().all(|(start, size)| start % ROW + size <= ROW)
    }

    pub fn place(self, kind: BufferKind, ty: &Type) -> Placement {
        let constant = kind == BufferKind::Constant;
        let tight = self == Layout::Scalar || self == Layout::DirectX && !constant;
        let rules = Rules {
            tight,
            rows: constant && !tight,
            relaxed_vectors: !tight && self != Layout::OpenGl,
            open_ended: self == Layout::DirectX && constant,
        };
        rules.place(ty, false)
    }
}

impl Rules {
    fn place(&self, ty: &Type, row_major: bool) -> Placement {
        match *ty {
            Type::Numeric(_, Shape::Matrix { rows, columns }) => {
                let (count, length) = if row_major { (rows, columns) } else { (columns, rows) };
                let stored = self.repeat(&self.vector(length), count);
                let position = |flat: usize| if row_major { flat } else { flat % columns * rows + flat / columns };
                Placement {
                    offsets: (0..rows * columns).map(|flat| stored.offsets[position(flat)]).collect(),
                    ..stored
                }
            }
            Type::Numeric(_, shape) => self.vector(shape.count()),
            Type::Array(ref element, count) => self.repeat(&self.place(element, row_major), count),
            Type::Struct(ref def) => {
                let (offsets, vectors) = Default::default();
                let mut whole = Placement { offsets, vectors, size: 0, alignment: self.aggregate_alignment(WORD) };
                for field in &def.fields {
                    let member = self.place(&field.ty, field.row_major);
                    let start = match field.ty {
                        Type::Numeric(_, Shape::Vector(_)) if self.relaxed_vectors => {
                            if whole.size % ROW + member.size > ROW {
                                whole.size.next_multiple_of(ROW)
                            } else {
                                whole.size
                            }
                        }
                        _ => whole.size.next_multiple_of(member.alignment),
                    };
                    whole.offsets.extend(member.offsets.iter().map(|offset| start + offset));
                    whole.vectors.extend(member.vectors.iter().map(|&(offset, size)| (start + offset, size)));
                    whole.size = start + member.size;
                    whole.alignment = whole.alignment.max(member.alignment);
                }
                if !self.open_ended {
                    whole.size = whole.size.next_multiple_of(whole.alignment);
                }
                whole
            }
        }
    }

    fn vector(&self, count: usize) -> Placement {
        let alignment = if self.tight { WORD } else { WORD * count.next_power_of_two() };
        let size = WORD * count;
        Placement { offsets: (0..count).map(|index| WORD * index).collect(), vectors: vec![(0, size)], size, alignment }
    }

    fn repeat(&self, element: &Placement, count: usize) -> Placement {
        let alignment = self.aggregate_alignment(element.alignment);
        let stride = element.size.next_multiple_of(alignment);
        let offsets = (0..count).flat_map(|index| element.offsets.iter().map(move |offset| index * stride + offset));
        let moved = |index| element.vectors.iter().map(move |&(offset, size)| (index * stride + offset, size));
        let last = if self.open_ended { element.size } else { stride };
        Placement {
            offsets: offsets.collect(),
            vectors: (0..count).flat_map(moved).collect(),
            size: (count - 1) * stride + last,
            alignment,
        }
    }

    fn aggregate_alignment(&self, of_parts: usize) -> usize {
        if self.rows { ROW } else { of_parts }
    }
}
