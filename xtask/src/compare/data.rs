//! Seeded data that suits a type, so that shaders take their usual paths: small counts, tame floats, and matrices
//! that keep a scene in view.

use fastrand::Rng;
use spirefly_spirv::reflect::Type;

/// Integers stay below this, and so are good indices into an array of descriptors.
pub const INTEGER_LIMIT: u32 = 32;
/// How many bytes an array of unknown size gets.
const OPEN_ARRAY_BYTES: u32 = 16 << 10;

/// What goes into a buffer of plain words, whose use its type does not tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Words {
    Integers,
    Floats,
}

pub const WORDS: [Words; 2] = [Words::Integers, Words::Floats];

pub struct Data {
    random: Rng,
    words: Words,
}

impl Data {
    pub fn new(words: Words) -> Data {
        Data { random: Rng::with_seed(words as u64), words }
    }

    /// Scalars of one type end to end, with floats from `lowest` to 1.
    pub fn scalars(&mut self, scalar: &str, count: u32, lowest: f32) -> Vec<u8> {
        let mut one = || {
            let float = lowest + (1.0 - lowest) * self.random.f32();
            self.scalar(scalar, float)
        };
        (0..count).flat_map(|_| one()).collect()
    }

    pub fn block(&mut self, ty: &Type) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.fill(&mut bytes, 0, ty);
        bytes.resize(bytes.len().max(1).next_multiple_of(16), 0);
        bytes
    }

    fn scalar(&mut self, scalar: &str, float: f32) -> Vec<u8> {
        let integer = u64::from(self.random.u32(..INTEGER_LIMIT)).to_le_bytes();
        match scalar {
            "half" => half::f16::from_f32(float).to_le_bytes().into(),
            "float" => float.to_le_bytes().into(),
            "double" => f64::from(float).to_le_bytes().into(),
            "short" | "ushort" => integer[..2].into(),
            "long" | "ulong" => integer.into(),
            _ => integer[..4].into(),
        }
    }

    fn fill(&mut self, bytes: &mut Vec<u8>, offset: u32, ty: &Type) {
        match ty {
            Type::Scalar { scalar, .. } => put(bytes, offset, &self.scalars(scalar, 1, 0.05)),
            Type::Vector { scalar, components, .. } => put(bytes, offset, &self.scalars(scalar, *components, 0.05)),
            Type::Matrix { scalar, columns, rows, stride, row_major, .. } => {
                let (vectors, length) = if *row_major { (*rows, *columns) } else { (*columns, *rows) };
                for vector in 0..vectors {
                    let mut near_identity = |at: u32| {
                        let float = 0.9 * f32::from(at == vector) + 0.1 * self.random.f32();
                        self.scalar(scalar, float)
                    };
                    let values: Vec<u8> = (0..length).flat_map(&mut near_identity).collect();
                    put(bytes, offset + vector * stride.unwrap_or(values.len() as u32), &values);
                }
            }
            Type::Array { element, count, stride, .. } => {
                let stride = stride.unwrap_or(element.size()).max(1);
                if count.is_none() && self.words == Words::Floats && matches!(**element, Type::Scalar { size: 4, .. }) {
                    return put(bytes, offset, &self.scalars("float", OPEN_ARRAY_BYTES / 4, 0.0));
                }
                for index in 0..count.unwrap_or((OPEN_ARRAY_BYTES / stride).max(INTEGER_LIMIT)) {
                    self.fill(bytes, offset + index * stride, element);
                }
            }
            Type::Struct { members, .. } => {
                members.iter().for_each(|member| self.fill(bytes, offset + member.offset.unwrap_or(0), &member.ty))
            }
            Type::Pointer { .. } | Type::Image { .. } | Type::Opaque => {}
        }
    }
}

fn put(bytes: &mut Vec<u8>, offset: u32, values: &[u8]) {
    let end = offset as usize + values.len();
    bytes.resize(bytes.len().max(end), 0);
    bytes[offset as usize..end].copy_from_slice(values);
}
