//! Scalar types, and the shapes that numbers come in.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// A literal with no suffix, which takes the type of what it meets.
    LiteralInt,
    LiteralFloat,
    Min12Int,
    Min16Int,
    Min16Uint,
    Int16,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    PackedInt8,
    PackedUint8,
    Min10Float,
    Min16Float,
    Float16,
    /// `half` without `-enable-16bit-types`: a float under another name.
    Half,
    Float,
    Double,
    /// With `-enable-16bit-types`, the minimum-precision types have 16 bits, and still overload apart from the others.
    NativeMin12Int,
    NativeMin16Int,
    NativeMin16Uint,
    NativeMin10Float,
    NativeMin16Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Bool,
    Signed,
    Unsigned,
    Float,
}

struct Facts {
    scalar: Scalar,
    name: &'static str,
    family: Family,
    /// The precision that ranks it in conversions.
    rank: u8,
    /// The bits that hold it.
    width: u8,
}

const fn facts(scalar: Scalar, name: &'static str, family: Family, rank: u8, width: u8) -> Facts {
    Facts { scalar, name, family, rank, width }
}

const SCALARS: [Facts; Scalar::COUNT] = [
    facts(Scalar::Bool, "bool", Family::Bool, 0, 32),
    facts(Scalar::LiteralInt, "literal int", Family::Signed, 0, 64),
    facts(Scalar::LiteralFloat, "literal float", Family::Float, 0, 64),
    facts(Scalar::Min12Int, "min12int", Family::Signed, 12, 32),
    facts(Scalar::Min16Int, "min16int", Family::Signed, 16, 32),
    facts(Scalar::Min16Uint, "min16uint", Family::Unsigned, 16, 32),
    facts(Scalar::Int16, "int16_t", Family::Signed, 16, 16),
    facts(Scalar::Uint16, "uint16_t", Family::Unsigned, 16, 16),
    facts(Scalar::Int, "int", Family::Signed, 32, 32),
    facts(Scalar::Uint, "uint", Family::Unsigned, 32, 32),
    facts(Scalar::Int64, "int64_t", Family::Signed, 64, 64),
    facts(Scalar::Uint64, "uint64_t", Family::Unsigned, 64, 64),
    facts(Scalar::PackedInt8, "int8_t4_packed", Family::Unsigned, 32, 32),
    facts(Scalar::PackedUint8, "uint8_t4_packed", Family::Unsigned, 32, 32),
    facts(Scalar::Min10Float, "min10float", Family::Float, 10, 32),
    facts(Scalar::Min16Float, "min16float", Family::Float, 16, 32),
    facts(Scalar::Float16, "half", Family::Float, 16, 16),
    facts(Scalar::Half, "half", Family::Float, 31, 32),
    facts(Scalar::Float, "float", Family::Float, 32, 32),
    facts(Scalar::Double, "double", Family::Float, 64, 64),
    facts(Scalar::NativeMin12Int, "min12int", Family::Signed, 12, 16),
    facts(Scalar::NativeMin16Int, "min16int", Family::Signed, 15, 16),
    facts(Scalar::NativeMin16Uint, "min16uint", Family::Unsigned, 15, 16),
    facts(Scalar::NativeMin10Float, "min10float", Family::Float, 10, 16),
    facts(Scalar::NativeMin16Float, "min16float", Family::Float, 15, 16),
];

impl Scalar {
    pub const COUNT: usize = 25;

    pub const fn from_index(index: usize) -> Scalar {
        SCALARS[index].scalar
    }

    pub fn name(self) -> &'static str {
        SCALARS[self as usize].name
    }

    pub fn family(self) -> Family {
        SCALARS[self as usize].family
    }

    pub fn rank(self) -> u8 {
        SCALARS[self as usize].rank
    }

    pub fn width(self) -> u32 {
        SCALARS[self as usize].width.into()
    }

    pub fn is_float(self) -> bool {
        self.family() == Family::Float
    }

    pub fn is_integer(self) -> bool {
        matches!(self.family(), Family::Signed | Family::Unsigned)
    }

    pub fn is_signed(self) -> bool {
        self.family() == Family::Signed
    }

    /// The place of its instruction in a list for floats, signed and unsigned integers.
    pub fn family_index(self) -> usize {
        match self.family() {
            Family::Float => 0,
            Family::Signed => 1,
            Family::Unsigned | Family::Bool => 2,
        }
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Scalar::LiteralInt | Scalar::LiteralFloat)
    }

    pub fn is_min_precision(self) -> bool {
        use Scalar::*;
        matches!(self, Min12Int | Min16Int | Min16Uint | Min10Float | Min16Float)
    }

    /// What a literal becomes when nothing else decides.
    pub fn concrete(self) -> Scalar {
        match self {
            Scalar::LiteralInt => Scalar::Int,
            Scalar::LiteralFloat => Scalar::Float,
            other => other,
        }
    }

    pub fn integer(is_signed: bool, width: u32) -> Scalar {
        use Scalar::*;
        [[Uint16, Int16], [Uint, Int], [Uint64, Int64]][width as usize / 32][usize::from(is_signed)]
    }

    pub fn unsigned(self) -> Scalar {
        match self {
            Scalar::Min12Int | Scalar::Min16Int | Scalar::Min16Uint => Scalar::Min16Uint,
            other => Scalar::integer(false, other.concrete().width()),
        }
    }

    /// The type in which an operator combines the two.
    pub fn common(self, other: Scalar) -> Scalar {
        if self == other {
            return self;
        }
        let (low, high) =
            if (self.rank(), self as u8) < (other.rank(), other as u8) { (self, other) } else { (other, self) };
        match (low, high) {
            (Scalar::Bool, Scalar::LiteralInt) => Scalar::Int,
            (Scalar::LiteralInt, Scalar::LiteralFloat) => high,
            _ if low.is_float() && high.is_float() => high,
            _ if low.is_float() => low.concrete(),
            _ if high.is_float() => high.concrete(),
            // Unlike in C, an unsigned operand makes the result unsigned even if it is the narrower one.
            _ if low.family() == Family::Unsigned || high.family() == Family::Unsigned => high.unsigned(),
            _ => high,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    pub const COUNT: usize = 21;

    pub const fn index(self) -> usize {
        match self {
            Shape::Scalar => 0,
            Shape::Vector(length) => length as usize,
            Shape::Matrix(rows, columns) => 4 * rows as usize + columns as usize,
        }
    }

    pub const fn from_index(index: usize) -> Shape {
        match index as u8 {
            0 => Shape::Scalar,
            length @ 1..=4 => Shape::Vector(length),
            other => Shape::Matrix((other - 1) / 4, (other - 1) % 4 + 1),
        }
    }

    /// A scalar for one component.
    pub const fn of_length(length: u8) -> Shape {
        if length == 1 { Shape::Scalar } else { Shape::Vector(length) }
    }

    pub fn size(self) -> (u8, u8) {
        match self {
            Shape::Scalar => (1, 1),
            Shape::Vector(length) => (1, length),
            Shape::Matrix(rows, columns) => (rows, columns),
        }
    }

    pub fn count(self) -> u8 {
        self.size().0 * self.size().1
    }

    /// Whether it has several rows and several columns. Other matrices are held as vectors or scalars.
    pub fn is_grid(self) -> bool {
        self.size().0 > 1 && self.size().1 > 1
    }

    /// Whether a value of this shape can become `target`: by repeating, reshaping or dropping components.
    pub fn converts_to(self, target: Shape) -> bool {
        match (self, target) {
            _ if self.count() == 1 || target.count() == 1 => true,
            (Shape::Matrix(rows, columns), Shape::Matrix(to_rows, to_columns)) => {
                to_rows <= rows && to_columns <= columns
            }
            _ if self.is_grid() || target.is_grid() => self.count() == target.count(),
            _ => target.count() <= self.count(),
        }
    }

    /// Which component, counted row by row, each component of `target` is taken from.
    pub fn source_of(self, target: Shape, component: u8) -> u8 {
        match (self, target) {
            _ if self.count() == 1 => 0,
            (Shape::Matrix(_, columns), Shape::Matrix(_, kept)) => component / kept * columns + component % kept,
            _ => component,
        }
    }

    /// The shape in which an operator combines the two: one component spreads, and otherwise the larger is cut.
    pub fn common(self, other: Shape) -> Option<Shape> {
        let (large, small) = if self.count() >= other.count() { (self, other) } else { (other, self) };
        if small.converts_to(large) { Some(large) } else { large.converts_to(small).then_some(small) }
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar::*;
    use super::*;

    #[test]
    fn tables_are_in_the_order_of_their_indices() {
        assert!((0..Scalar::COUNT).all(|index| Scalar::from_index(index) as usize == index));
        assert!((0..Shape::COUNT).all(|index| Shape::from_index(index).index() == index));
    }

    #[test]
    fn operands_meet_in_the_type_that_dxc_chooses() {
        let cases = [
            (Int, Uint, Uint),
            (Int64, Uint, Uint64),
            (Int16, LiteralInt, Int16),
            (Int, LiteralFloat, Float),
            (Float16, Uint64, Float16),
            (Float16, LiteralFloat, Float16),
            (Min16Float, Float, Float),
            (Bool, LiteralInt, Int),
            (Bool, Min16Uint, Min16Uint),
        ];
        for (left, right, common) in cases {
            assert_eq!((left.common(right), right.common(left)), (common, common));
        }
    }
}
