//! Loads only the parts that are used of a struct, an array or a matrix.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op as Core;

use super::liveness::Liveness;
use super::rewrite::Rewriter;
use crate::{Function, Module, Op};

/// Up to this many parts are loaded one by one, whatever the size of the whole: that is no more code.
const FEW: usize = 2;
/// More are if the whole has this many times as many leaves.
const SPARSE: usize = 4;

/// For each load to narrow, the extracts that use it.
#[derive(Default)]
pub(super) struct Narrowing(FxHashMap<usize, SmallVec<[usize; 4]>>);

impl Narrowing {
    pub fn plan(module: &Module, function: &Function, liveness: &Liveness) -> Narrowing {
        let types = &module.types;
        let mut loads: FxHashMap<usize, SmallVec<[usize; 4]>> = FxHashMap::default();
        let mut is_candidate = vec![false; function.insts.len()];
        for (at, inst) in function.insts.iter().enumerate() {
            if (!liveness.is_live(at) && inst.op != Op::Jump) || inst.op == Op::Note {
                continue;
            }
            for load in function.args(at).filter_map(|arg| arg.inst()) {
                if is_candidate[load] && inst.op == Core::CompositeExtract.into() {
                    loads.entry(load).or_default().push(at);
                } else {
                    is_candidate[load] = false;
                }
            }
            // A memory operand, such as an alignment, may not hold for the parts.
            is_candidate[at] = inst.op == Core::Load.into()
                && function.operands(at).len() == 1
                && !types.is_vector(inst.ty)
                && types.part_count(inst.ty).is_some();
        }
        loads.retain(|&load, extracts| {
            let leaves = types.leaves(function.insts[load].ty) as usize;
            is_candidate[load] && (extracts.len() <= FEW || extracts.len() * SPARSE <= leaves)
        });
        // Scalars come first: they are the indices and flags that further loads and branches wait for.
        loads.values_mut().for_each(|extracts| extracts.sort_by_key(|&at| !types.is_scalar(function.insts[at].ty)));
        Narrowing(loads)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Loads the parts where the whole was loaded, and says whether this load is one to narrow.
    pub fn load(&self, r: &mut Rewriter, at: usize) -> bool {
        let Some(extracts) = self.0.get(&at) else { return false };
        let whole = r.arg(at, 0);
        for &extract in extracts {
            let path: SmallVec<[u32; 8]> = r.source.literals(extract).collect();
            let pointer = r.b.members(whole, &path);
            let part = r.b.load(pointer);
            r.define(extract, part);
        }
        true
    }

    /// Whether an extract got its value from [`Self::load`].
    pub fn covers(&self, function: &Function, extract: usize) -> bool {
        !self.is_empty() && function.arg(extract, 0).inst().is_some_and(|load| self.0.contains_key(&load))
    }
}
