//! Rules for structs, arrays and matrices: parts are taken from where they were put.

use spirefly_target::SpirvVersion;
use spirv::Op as Core;

use super::Path;
use crate::builder::{Builder, Rules, Values};
use crate::{Op, Operand, Scalar, Type, TypeKind, Value};

/// A composite with more parts is not copied to change one.
const REBUILD_LIMIT: u32 = 16;
/// How many inserts an extract looks behind.
const SEARCH_LIMIT: usize = 32;

impl Builder<'_> {
    pub(super) fn simplify_extract(&mut self, whole: Value, path: &[u32]) -> Option<Value> {
        if self.module.types.is_vector(self.type_of(whole)) {
            return self.simplify_lane(whole, path[0]);
        }
        // A component is always taken from its vector, so that neighbours can be recognized and taken together.
        let (&lane, to_parent) = path.split_last()?;
        if self.module.types.is_vector(self.module.types.part_at(self.type_of(whole), to_parent)) {
            let vector = self.extract(whole, to_parent);
            return Some(self.extract(vector, &[lane]));
        }
        let at = whole.inst()?;
        let code = self.code();
        match code.insts[at].op {
            Op::Core(Core::CompositeConstruct) if self.module.types.part_count(code.insts[at].ty).is_some() => {
                Some(self.extract(code.arg(at, path[0] as usize), &path[1..]))
            }
            Op::Core(Core::CompositeExtract) => {
                let whole_path: Path = code.literals(at).chain(path.iter().copied()).collect();
                Some(self.extract(code.arg(at, 0), &whole_path))
            }
            Op::Core(Core::CompositeInsert) => self.extract_behind_inserts(whole, path),
            Op::Convert => {
                let ty = self.module.types.part(code.insts[at].ty, path[0]);
                let part = self.extract(code.arg(at, 0), &path[..1]);
                let part = self.convert(part, ty);
                Some(self.extract(part, &path[1..]))
            }
            _ => None,
        }
    }

    fn extract_behind_inserts(&mut self, whole: Value, path: &[u32]) -> Option<Value> {
        let mut base = whole;
        for _ in 0..SEARCH_LIMIT {
            let code = self.code();
            let Some(at) = code.defined_by(base, Core::CompositeInsert) else {
                return Some(self.extract(base, path));
            };
            let written: Path = code.literals(at).collect();
            if let Some(rest) = path.strip_prefix(&written[..]) {
                return Some(self.extract(code.arg(at, 0), rest));
            } else if written.starts_with(path) {
                return (base != whole).then(|| self.extract(base, path));
            }
            base = code.arg(at, 1);
        }
        None
    }

    pub(super) fn simplify_insert(&mut self, whole: Value, path: &[u32], part: Value) -> Option<Value> {
        let ty = self.type_of(whole);
        if self.module.is_undef(part) {
            return Some(whole);
        } else if self.module.types.is_vector(ty) {
            return self.simplify_lane_insert(whole, path[0], part);
        }
        let count = self.module.types.part_count(ty)?;
        let is_cheap =
            count <= REBUILD_LIMIT && (self.is_in_parts(whole) || self.inserted_parts(whole, path[0]) + 1 >= count);
        (is_cheap || self.module.types.holds_pointer(ty)).then(|| {
            self.construct_with(ty, |b, index, _| {
                let old = b.extract(whole, &[index]);
                if index == path[0] { b.insert(old, &path[1..], part) } else { old }
            })
        })
    }

    /// Whether every part of a composite is at hand without an instruction.
    fn is_in_parts(&self, value: Value) -> bool {
        self.module.is_constant(value) || self.code().defined_by(value, Core::CompositeConstruct).is_some()
    }

    /// How many parts of a small composite come from inserts, with the one at `next`.
    fn inserted_parts(&self, whole: Value, next: u32) -> u32 {
        let code = self.code();
        let insert =
            |value: Value| code.defined_by(value, Core::CompositeInsert).filter(|&at| code.literals(at).count() == 1);
        let inserts = std::iter::successors(insert(whole), |&at| insert(code.arg(at, 1))).take(SEARCH_LIMIT);
        inserts.flat_map(|at| code.literals(at)).fold(1u32 << next, |parts, index| parts | 1 << index).count_ones()
    }

    pub(super) fn simplify_construct(&mut self, ty: Type, operands: &[Operand]) -> Option<Value> {
        let parts: Values = operands.iter().filter_map(|operand| operand.value()).collect();
        if self.module.types.is_vector(ty) {
            return self.simplify_vector_construct(ty, &parts);
        }
        // The parts of one value, put back in order, are that value.
        let code = self.code();
        let first = code.defined_by(parts[0], Core::CompositeExtract)?;
        let (_, prefix) = code.operands(first).split_last()?;
        let is_in_place = |(index, &part): (usize, &Value)| {
            let last = Operand::Literal(index as u32);
            code.defined_by(part, Core::CompositeExtract)
                .is_some_and(|at| code.operands(at).split_last() == Some((&last, prefix)))
        };
        let (whole, path) = (code.arg(first, 0), super::literals(prefix));
        let source = self.module.types.part_at(self.type_of(whole), &path);
        (source == ty && parts.iter().enumerate().all(is_in_place)).then(|| self.extract(whole, &path))
    }

    pub(super) fn simplify_index(&mut self, op: Op, ty: Type, whole: Value, index: Value) -> Option<Value> {
        let whole_type = self.type_of(whole);
        let count = self.module.types.part_count(whole_type)?;
        if let Some(bits) = self.module.bits(index) {
            return Some(if bits < count.into() { self.extract(whole, &[bits as u32]) } else { self.module.undef(ty) });
        }
        if count == 1 || self.module.is_undef(whole) || self.module.is_zero(whole) {
            return Some(self.extract(whole, &[0]));
        }
        if self.module.types.is_vector(whole_type) {
            return (op == Op::Index).then(|| self.op(Core::VectorExtractDynamic, ty, &[whole, index]));
        }
        if self.module.types.holds_pointer(ty) {
            let first = self.extract(whole, &[0]);
            return Some((1..count).fold(first, |chosen, position| {
                let (is_here, element) = (self.equals(index, position), self.extract(whole, &[position]));
                self.select(is_here, element, chosen)
            }));
        }
        let stored = self.code().defined_by(whole, Op::Convert).map_or(whole, |at| self.code().arg(at, 0));
        let pointer = self.pointer_to(stored)?;
        let element = self.access_chain(pointer, &[index]);
        let element = self.load(element);
        Some(self.convert(element, ty))
    }

    /// Whether an integer has a given value.
    pub(crate) fn equals(&mut self, value: Value, number: u32) -> Value {
        let number = self.module.constant(self.type_of(value), number.into());
        self.op(Core::IEqual, Type::BOOL, &[value, number])
    }

    /// Where a value can be loaded from again.
    fn pointer_to(&mut self, value: Value) -> Option<Value> {
        let extract = self.code().defined_by(value, Core::CompositeExtract);
        let load = self.code().defined_by(extract.map_or(value, |at| self.code().arg(at, 0)), Core::Load)?;
        if !self.is_current(load) {
            return None;
        }
        let path: Path = extract.iter().flat_map(|&at| self.code().literals(at)).collect();
        Some(self.members(self.code().arg(load, 0), &path))
    }

    /// A pointer to what lies at a constant path.
    pub(crate) fn members(&mut self, base: Value, path: &[u32]) -> Value {
        let indices: Values = path.iter().map(|&index| self.module.u32(index)).collect();
        self.access_chain(base, &indices)
    }

    /// Leaves only conversions between composites with as many parts, and those only while the parts are unknown.
    pub(super) fn simplify_convert(&mut self, value: Value, to: Type) -> Option<Value> {
        let from = self.type_of(value);
        let types = &self.module.types;
        let wraps = |outer: Type, inner: Type| {
            let is_single = |ty| matches!(types[ty], TypeKind::Array { count: 1, .. });
            is_single(outer) && !is_single(inner)
        };
        if from == to {
            return Some(value);
        } else if self.module.is_undef(value) {
            return Some(self.module.undef(to));
        } else if self.module.is_zero(value) {
            return Some(self.module.zero(to));
        } else if wraps(from, to) {
            let element = self.extract(value, &[0]);
            return Some(self.convert(element, to));
        } else if wraps(to, from) {
            return Some(self.construct_with(to, |b, _, element| b.convert(value, element)));
        }
        let is_flat = |ty| types.is_scalar(ty) || types.is_vector(ty);
        if is_flat(from) && is_flat(to) {
            return Some(match (types.scalar_of(from)?, types.scalar_of(to)?) {
                (Scalar::Bool, _) => {
                    let (one, zero) = (self.module.constant(to, 1), self.module.zero(to));
                    self.select(value, one, zero)
                }
                (_, Scalar::Bool) => {
                    let zero = self.module.zero(from);
                    self.op(Core::INotEqual, to, &[value, zero])
                }
                _ => self.op(Core::Bitcast, to, &[value]),
            });
        } else if types.as_pointer(to).is_some() {
            return Some(if types.holds_pointer(to) {
                self.view(value, to)
            } else {
                self.op(Core::Bitcast, to, &[value])
            });
        }
        let code = self.code();
        // Passing through `bool` turns every other number into 1, so that step has to stay.
        if let Some(inner) = code.defined_by(value, Op::Convert).filter(|_| !types.holds_bool(from)) {
            return Some(self.convert(code.arg(inner, 0), to));
        }

        let must_expand = types.is_vector(from) || types.is_vector(to) || types.holds_pointer(to);
        (self.is_in_parts(value) || must_expand).then(|| self.convert_parts(value, to))
    }

    pub(crate) fn convert_parts(&mut self, value: Value, to: Type) -> Value {
        self.construct_with(to, |b, index, ty| {
            let part = b.extract(value, &[index]);
            b.convert(part, ty)
        })
    }

    pub(super) fn simplify_select(
        &mut self,
        rules: Rules,
        ty: Type,
        condition: Value,
        arms: [Value; 2],
    ) -> Option<Value> {
        if let Some(holds) = self.truth_of(condition) {
            return Some(arms[usize::from(!holds)]);
        } else if arms[0] == arms[1] || self.module.is_undef(arms[1]) {
            return Some(arms[0]);
        } else if self.module.is_undef(arms[0]) {
            return Some(arms[1]);
        }
        if let Some(simpler) = rules.optimize.then(|| self.simplify_choice(ty, condition, arms)).flatten() {
            return Some(simpler);
        }
        let types = &self.module.types;
        let takes_composites = rules.version >= SpirvVersion::V1_4;
        if types.is_vector(ty) {
            let needs_splat = !takes_composites && self.type_of(condition) == Type::BOOL;
            let condition = needs_splat.then(|| self.splat(condition, self.module.types.lanes(ty)))?;
            return Some(self.select(condition, arms[0], arms[1]));
        }

        let by_part = !takes_composites || types.holds_pointer(ty) || arms.into_iter().all(|arm| self.is_in_parts(arm));
        (by_part && types.part_count(ty).is_some()).then(|| {
            self.construct_with(ty, |b, index, _| {
                let [if_true, if_false] = arms.map(|arm| b.extract(arm, &[index]));
                b.select(condition, if_true, if_false)
            })
        })
    }
}
