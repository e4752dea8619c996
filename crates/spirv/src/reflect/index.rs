//! A module's declarations, by id.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirefly_ir::{Scalar, fold};
use spirv::{Decoration, Op as Core, StorageClass};

use super::{Member, SpecConstant, Type, name_of};
use crate::read::{self, Instruction, ReadError};

/// SPIR-V's limit on nested structs. A malformed module could nest without end.
const DEPTH_LIMIT: usize = 255;
/// How many type nodes one module may unfold into, as each use of a struct spells it out.
const NODE_LIMIT: usize = 1 << 22;

/// An id, or a struct's id and the index of a member.
type Target = (u32, Option<u32>);

pub(super) struct Variable {
    pub id: u32,
    pub class: StorageClass,
    pub pointee: u32,
}

#[derive(Default)]
pub(super) struct Index<'a> {
    names: FxHashMap<Target, &'a [u32]>,
    decorations: FxHashMap<(Target, u32), &'a [u32]>,
    /// The operands after the id.
    types: FxHashMap<u32, (Core, &'a [u32])>,
    /// The type and the bits of scalar constants, specializable or not.
    constants: BTreeMap<u32, (u32, u64)>,
    pub variables: BTreeMap<u32, Variable>,
    /// The variables and functions that each function names.
    mentions: FxHashMap<u32, Vec<u32>>,
    nodes: Cell<usize>,
}

impl<'a> Index<'a> {
    pub fn new(instructions: &[Instruction<'a>]) -> Self {
        let mut index = Index::default();
        let mut function = None;
        let mut debug_sets = Vec::new();
        for inst in instructions {
            match (inst.op, inst.operands(), function) {
                (Some(Core::Function), &[_, id, ..], _) => function = Some(id),
                (Some(Core::ExtInstImport), [id, name @ ..], _) if read::text(name).0.contains("DebugInfo") => {
                    debug_sets.push(*id)
                }
                (Some(Core::ExtInst), [_, _, set, ..], _) if debug_sets.contains(set) => {}
                (op, operands, Some(function)) => {
                    index.mentions.entry(function).or_default().extend(pointer_operands(op, operands))
                }
                (Some(op), operands, None) => index.declare(op, operands),
                _ => {}
            }
        }
        index
    }

    fn declare(&mut self, op: Core, operands: &'a [u32]) {
        match (op, operands) {
            (Core::Name, [id, text @ ..]) => self.names.extend([((*id, None), text)]),
            (Core::MemberName, [id, member, text @ ..]) => self.names.extend([((*id, Some(*member)), text)]),
            (Core::Decorate | Core::DecorateString, [id, kind, rest @ ..]) => {
                self.decorations.extend([(((*id, None), *kind), rest)])
            }
            (Core::MemberDecorate, [id, member, kind, rest @ ..]) => {
                self.decorations.extend([(((*id, Some(*member)), *kind), rest)])
            }
            (
                Core::Constant | Core::SpecConstant | Core::SpecConstantFalse | Core::SpecConstantTrue,
                [ty, id, bits @ ..],
            ) => {
                self.constants.insert(*id, (*ty, read::number(bits) | u64::from(op == Core::SpecConstantTrue)));
            }
            (Core::Variable, &[pointer, id, class, ..]) => {
                if let (Some(class), Some(&(_, &[_, pointee]))) =
                    (StorageClass::from_u32(class), self.types.get(&pointer))
                {
                    self.variables.insert(id, Variable { id, class, pointee });
                }
            }
            (_, [id, rest @ ..]) if op.is_type() => self.types.extend([(*id, (op, rest))]),
            _ => {}
        }
    }

    pub fn name(&self, id: u32, member: Option<u32>) -> String {
        self.names.get(&(id, member)).map_or(String::new(), |words| read::text(words).0)
    }

    pub fn decoration(&self, id: u32, member: Option<u32>, kind: Decoration) -> Option<&'a [u32]> {
        self.decorations.get(&((id, member), kind as u32)).copied()
    }

    pub fn literal(&self, id: u32, member: Option<u32>, kind: Decoration) -> Option<u32> {
        self.decoration(id, member, kind)?.first().copied()
    }

    pub fn count(&self, constant: u32) -> Option<u32> {
        Some(self.constants.get(&constant)?.1 as u32)
    }

    pub fn declaration(&self, ty: u32) -> Result<(Core, &'a [u32]), ReadError> {
        self.types.get(&ty).copied().ok_or(ReadError::BadDeclaration(ty))
    }

    fn scalar(&self, ty: u32) -> Result<Scalar, ReadError> {
        let (op, operands) = self.declaration(ty)?;
        read::scalar_type(op, operands).ok_or(ReadError::BadDeclaration(ty))
    }

    /// The ids that a function and its callees use as pointers.
    pub fn used_from(&self, function: u32) -> FxHashSet<u32> {
        let (mut used, mut pending) = (FxHashSet::default(), vec![function]);
        while let Some(id) = pending.pop() {
            pending.extend(self.mentions.get(&id).into_iter().flatten().filter(|&&id| used.insert(id)));
        }
        used
    }

    pub fn spec_constants(&self) -> Result<Vec<SpecConstant>, ReadError> {
        let numbered =
            self.constants.iter().filter_map(|(&id, &it)| Some((id, self.literal(id, None, Decoration::SpecId)?, it)));
        let describe = |(id, number, (ty, bits)): (u32, u32, (u32, u64))| {
            let default = match self.scalar(ty)? {
                Scalar::Bool => (bits != 0).into(),
                scalar @ Scalar::Int { signed: true, .. } => fold::signed_value(scalar, bits).into(),
                Scalar::Int { .. } => bits.into(),
                scalar => fold::float_value(scalar, bits).into(),
            };
            Ok(SpecConstant { name: self.name(id, None), id: number, ty: self.ty(ty)?, default })
        };
        numbered.map(describe).collect()
    }

    pub fn ty(&self, id: u32) -> Result<Type, ReadError> {
        self.unfold(id, (0, None), 0)
    }

    /// `member` is the struct member that holds the type, and says how its matrices are laid out.
    fn unfold(&self, id: u32, member: Target, depth: usize) -> Result<Type, ReadError> {
        if depth > DEPTH_LIMIT || self.nodes.replace(self.nodes.get() + 1) > NODE_LIMIT {
            return Err(ReadError::BadDeclaration(id));
        }
        let (op, operands) = self.declaration(id)?;
        // A specialization constant of type `bool` takes four bytes.
        let scalar =
            |id| self.scalar(id).map(|it| (read::scalar_name(it), if it == Scalar::Bool { 4 } else { it.bits() / 8 }));
        Ok(match (op, operands) {
            _ if let Ok((scalar, size)) = scalar(id) => Type::Scalar { scalar, size },
            (Core::TypeVector, &[element, components]) => scalar(element).map(|(scalar, size)| Type::Vector {
                scalar,
                components,
                size: size.saturating_mul(components),
            })?,
            (Core::TypeMatrix, &[column, columns]) => {
                let Type::Vector { scalar, components: rows, size } = self.unfold(column, member, depth + 1)? else {
                    return Err(ReadError::BadDeclaration(id));
                };
                let stride = self.literal(member.0, member.1, Decoration::MatrixStride);
                let row_major = self.decoration(member.0, member.1, Decoration::RowMajor).is_some();
                let size = stride.unwrap_or(size).saturating_mul(if row_major { rows } else { columns });
                Type::Matrix { scalar, columns, rows, stride, row_major, size }
            }
            (Core::TypeArray | Core::TypeRuntimeArray, &[element, ref length @ ..]) => {
                let element = Box::new(self.unfold(element, member, depth + 1)?);
                let (count, stride) =
                    (length.first().and_then(|&id| self.count(id)), self.literal(id, None, Decoration::ArrayStride));
                Type::Array {
                    size: stride.unwrap_or(element.size()).saturating_mul(count.unwrap_or(0)),
                    element,
                    count,
                    stride,
                }
            }
            (Core::TypeStruct, _) => {
                let member = |(index, &ty): (u32, &u32)| {
                    let (name, offset) =
                        (self.name(id, Some(index)), self.literal(id, Some(index), Decoration::Offset));
                    Ok(Member { name, offset, ty: self.unfold(ty, (id, Some(index)), depth + 1)? })
                };
                let members: Vec<Member> = (0..).zip(operands).map(member).collect::<Result<_, ReadError>>()?;
                // In Direct3D's layout a member may lie in the padding at the end of the one before it.
                let last = members.iter().filter_map(|it| Some((it.offset?, it.ty.size()))).max_by_key(|it| it.0);
                let packed = || members.iter().fold(0, |end: u32, it| end.saturating_add(it.ty.size()));
                let size = last.map_or_else(packed, |(offset, size)| offset.saturating_add(size));
                Type::Struct { name: self.name(id, None), members, size }
            }
            (Core::TypePointer, &[_, pointee]) => Type::Pointer { to: self.name(pointee, None), size: 8 },
            (Core::TypeSampledImage, &[image]) => self.unfold(image, member, depth + 1)?,
            (Core::TypeImage, &[texel, dim, _, arrayed, multisampled, _, format, ..]) => Type::Image {
                scalar: scalar(texel).map_or(String::new(), |(name, _)| name),
                dim: name_of(spirv::Dim::from_u32, dim).trim_start_matches("Dim").into(),
                arrayed: arrayed != 0,
                multisampled: multisampled != 0,
                format: name_of(spirv::ImageFormat::from_u32, format),
            },
            _ => Type::Opaque,
        })
    }
}

/// The operands that may be a global variable or a function. Literals must not be mistaken for those.
fn pointer_operands(op: Option<Core>, operands: &[u32]) -> impl Iterator<Item = u32> {
    use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
    let grammar = op.map_or(&[][..], |op| INSTRUCTION_TABLE.get(op).operands);
    let repeated = grammar.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
    // What follows a mask is its own parameters, and the kinds run out there.
    let kinds = grammar.iter().chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
    operands.iter().zip(kinds).filter(|&(_, kind)| kind == OperandKind::IdRef).map(|(&id, _)| id)
}
