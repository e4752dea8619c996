//! Rules for vectors: each component is traced to its origin, and the vector is rebuilt if one instruction can do it.

use smallvec::SmallVec;
use spirv::Op as Core;

use super::Path;
use crate::builder::{Builder, Values, operands_of};
use crate::{Op, Type, Value};

/// How many instructions a component is followed through.
const TRACE_LIMIT: usize = 12;

/// Where a component comes from: a scalar, a component of a vector, or both when that one has been extracted.
#[derive(Clone, Copy)]
struct Lane {
    scalar: Option<Value>,
    source: Option<(Value, u32)>,
}

type Lanes = SmallVec<[Lane; 4]>;

impl Builder<'_> {
    fn lane_of_scalar(&self, scalar: Value) -> Lane {
        let code = self.code();
        let source = code.defined_by(scalar, Core::CompositeExtract).and_then(|at| {
            let vector = code.arg(at, 0);
            self.module.types.is_vector(self.type_of(vector)).then_some((vector, code.literals(at).next()?))
        });
        Lane { scalar: Some(scalar), source }
    }

    fn trace(&mut self, mut vector: Value, mut lane: u32) -> Lane {
        for _ in 0..TRACE_LIMIT {
            let Some(at) = vector.inst() else {
                let Some(constant) = self.module.constant_part(vector, lane) else { break };
                return Lane { scalar: Some(constant), source: None };
            };
            let code = self.code();
            (vector, lane) = match code.insts[at].op {
                Op::Core(Core::CompositeInsert) if code.literals(at).eq([lane]) => (code.arg(at, 0), 0),
                Op::Core(Core::CompositeInsert) => (code.arg(at, 1), lane),
                Op::Core(Core::CompositeConstruct) => self.locate(code.args(at), lane),
                Op::Core(Core::VectorShuffle) => {
                    self.locate(code.args(at), code.literals(at).nth(lane as usize).expect("a lane of the shuffle"))
                }
                _ => break,
            };
            if !self.module.types.is_vector(self.type_of(vector)) {
                return self.lane_of_scalar(vector);
            }
        }
        Lane { scalar: None, source: Some((vector, lane)) }
    }

    /// Which of some scalars and vectors, laid end to end, holds a component, and where.
    fn locate(&self, parts: impl Iterator<Item = Value>, mut lane: u32) -> (Value, u32) {
        for part in parts {
            match lane.checked_sub(self.module.types.lanes(self.type_of(part))) {
                Some(rest) => lane = rest,
                None => return (part, lane),
            }
        }
        panic!("a component is out of range")
    }

    fn lanes(&mut self, value: Value) -> Lanes {
        match self.module.types.lanes(self.type_of(value)) {
            1 => Lanes::from_slice(&[self.lane_of_scalar(value)]),
            count => (0..count).map(|lane| self.trace(value, lane)).collect(),
        }
    }

    pub(super) fn simplify_lane(&mut self, vector: Value, lane: u32) -> Option<Value> {
        let traced = self.trace(vector, lane);
        traced.scalar.or_else(|| {
            let (source, lane) = traced.source.filter(|source| source.0 != vector)?;
            Some(self.extract(source, &[lane]))
        })
    }

    pub(super) fn simplify_lane_insert(&mut self, vector: Value, lane: u32, scalar: Value) -> Option<Value> {
        let mut lanes = self.lanes(vector);
        *lanes.get_mut(lane as usize)? = self.lane_of_scalar(scalar);
        self.assemble(self.type_of(vector), &lanes)
    }

    pub(super) fn simplify_shuffle(&mut self, ty: Type, vectors: [Value; 2], picks: &[u32]) -> Option<Value> {
        let mut lanes = Lanes::new();
        for &pick in picks {
            let (vector, lane) = self.locate(vectors.into_iter(), pick);
            lanes.push(self.trace(vector, lane));
        }
        self.assemble(ty, &lanes)
    }

    pub(super) fn simplify_vector_construct(&mut self, ty: Type, parts: &[Value]) -> Option<Value> {
        let lanes: Lanes = parts.iter().flat_map(|&part| self.lanes(part)).collect();
        self.assemble(ty, &lanes)
    }

    /// The vector with these components, if it takes one instruction or none.
    fn assemble(&mut self, ty: Type, lanes: &[Lane]) -> Option<Value> {
        let constants: Option<Values> =
            lanes.iter().map(|lane| lane.scalar.filter(|&value| self.module.is_constant(value))).collect();
        if let Some(constants) = constants {
            return Some(self.module.composite(ty, &constants));
        }
        let base =
            lanes.iter().find_map(|lane| lane.source).map(|source| source.0).filter(|&base| self.type_of(base) == ty);
        let is_kept = |at: usize| {
            let lane = lanes[at];
            lane.source == base.zip(Some(at as u32)) || lane.scalar.is_some_and(|value| self.module.is_undef(value))
        };
        let changed: SmallVec<[usize; 4]> = (0..lanes.len()).filter(|&at| !is_kept(at)).collect();
        if let (Some(base), []) = (base, &changed[..]) {
            return Some(base);
        }
        if let Some(shuffled) = self.assemble_by_shuffle(ty, lanes) {
            return Some(shuffled);
        }
        if let (Some(base), &[at]) = (base, &changed[..])
            && let Some(scalar) = lanes[at].scalar
        {
            return Some(self.plain(Core::CompositeInsert.into(), ty, &operands_of(&[scalar, base], &[at as u32])));
        }
        self.assemble_by_construct(ty, lanes)
    }

    /// Works for components of two vectors, or of one vector and constants.
    fn assemble_by_shuffle(&mut self, ty: Type, lanes: &[Lane]) -> Option<Value> {
        let mut sources: SmallVec<[Value; 4]> = SmallVec::new();
        let mut has_constants = false;
        for lane in lanes {
            match (lane.source, lane.scalar) {
                (Some((vector, _)), _) if sources.contains(&vector) => {}
                (Some((vector, _)), _) => sources.push(vector),
                (None, Some(value)) if self.module.is_constant(value) => has_constants |= !self.module.is_undef(value),
                _ => return None,
            }
        }
        if sources.len() + usize::from(has_constants) > 2 {
            return None;
        }
        if has_constants {
            let zero = self.module.zero(self.module.types.part(ty, 0));
            let parts: Values =
                lanes.iter().map(|lane| lane.scalar.filter(|_| lane.source.is_none()).unwrap_or(zero)).collect();
            sources.push(self.module.composite(ty, &parts));
        }
        let offset = self.module.types.lanes(self.type_of(sources[0]));
        let pick = |(at, lane): (usize, &Lane)| match lane.source {
            Some((vector, lane)) => lane + if vector == sources[0] { 0 } else { offset },
            None if has_constants => offset + at as u32,
            None => 0,
        };
        let picks: Path = lanes.iter().enumerate().map(pick).collect();
        Some(self.plain(Core::VectorShuffle.into(), ty, &operands_of(&[sources[0], *sources.last()?], &picks)))
    }

    /// Works for scalars and whole vectors.
    fn assemble_by_construct(&mut self, ty: Type, mut lanes: &[Lane]) -> Option<Value> {
        let mut parts = Values::new();
        while let [first, ..] = lanes {
            let whole = first.source.and_then(|(vector, _)| {
                let count = self.module.types.lanes(self.type_of(vector));
                let is_whole =
                    (0..count).all(|at| lanes.get(at as usize).is_some_and(|lane| lane.source == Some((vector, at))));
                is_whole.then_some((vector, count as usize))
            });
            let (part, count) = whole.or(first.scalar.zip(Some(1)))?;
            parts.push(part);
            lanes = &lanes[count..];
        }
        Some(self.plain(Core::CompositeConstruct.into(), ty, &operands_of(&parts, &[])))
    }
}
