//! Tracks what may have been written, so that loads can be reused, narrowed or answered by a store.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration as Kind, Op as Core, StorageClass};

use super::Builder;
use crate::{Decoration, Global, Module, Op, Operand, Value, ValueKind};

/// How many stores to other places a load looks behind.
const SEARCH_LIMIT: usize = 12;

/// Memory that a store may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Area {
    /// Never changes.
    ReadOnly,
    /// One variable, which nothing else names.
    Own(Value),
    /// Any buffer, since two bindings may name the same one.
    Buffers,
    /// Unknown, or changed from outside at any time.
    Any,
}

/// The positions of the latest writes, in program order and whichever block they are in.
#[derive(Debug, Default)]
pub(super) struct Writes {
    by_area: FxHashMap<Area, SmallVec<[u32; 4]>>,
    /// Of a barrier, a call, the start of a loop, or anything else after which all memory may differ.
    anywhere: usize,
    /// Of the latest load or branch.
    observed: usize,
}

fn area_of_global(module: &Module, global: &Global, root: Value) -> Area {
    use StorageClass::*;
    let is_volatile = global.built_in().is_some_and(|built_in| {
        built_in == BuiltIn::HelperInvocation
            || module.entry_points.iter().any(|entry| crate::module::is_volatile(built_in, entry.model))
    });
    if is_volatile || global.has(Kind::Volatile) || global.has(Kind::Coherent) {
        return Area::Any;
    }
    match module.class_of(global) {
        UniformConstant | Input | PushConstant | ShaderRecordBufferKHR => Area::ReadOnly,
        Private | Workgroup | Output | TaskPayloadWorkgroupEXT => Area::Own(root),
        RayPayloadKHR | IncomingRayPayloadKHR | HitAttributeKHR | CallableDataKHR | IncomingCallableDataKHR => {
            Area::Own(root)
        }
        class @ (Uniform | StorageBuffer) => {
            let types = &module.types;
            let Some(block) = types.structure(types.without_arrays(types.pointee(global.ty))) else { return Area::Any };
            let has = |kind| move |member: &crate::Member| Decoration::is_among(&member.decorations, kind);
            let is_uniform = class == Uniform && Decoration::is_among(&block.decorations, Kind::Block);
            if is_uniform || global.has(Kind::NonWritable) || block.members.iter().all(has(Kind::NonWritable)) {
                Area::ReadOnly
            } else if block.members.iter().any(has(Kind::Coherent)) {
                Area::Any
            } else {
                Area::Buffers
            }
        }
        _ => Area::Any,
    }
}

impl Builder<'_> {
    fn area(&self, pointer: Value) -> Area {
        let root = self.code().root_of(pointer);
        match root.kind() {
            // Only the tables that hold constants have initializers.
            ValueKind::Variable(index) if self.code().variables[index].initializer.is_some() => Area::ReadOnly,
            ValueKind::Variable(_) => Area::Own(root),
            ValueKind::Global(index) => area_of_global(self.module, &self.module.globals[index], root),
            _ => match self.module.types.as_pointer(self.type_of(root)) {
                Some((StorageClass::UniformConstant, _)) => Area::ReadOnly,
                _ => Area::Any,
            },
        }
    }

    pub(super) fn note_write(&mut self, at: usize) {
        let op = self.code().insts[at].op;
        if op.takes_derivatives() {
            return;
        }
        match (op == Core::Store.into()).then(|| self.area(self.code().arg(at, 0))) {
            None | Some(Area::Any) => self.draft.writes.anywhere = at,
            Some(area) => {
                self.erase_overwritten(area, at);
                self.draft.writes.by_area.entry(area).or_default().push(at as u32);
                self.draft.numbering.note_store(at);
            }
        }
    }

    /// After a load or a branch, what was stored may have been seen.
    pub(super) fn note_observer(&mut self, at: usize) {
        self.draft.writes.observed = at;
    }

    pub(super) fn note_load(&mut self, at: usize) {
        if !self.draft.writes.by_area.is_empty() && self.area(self.code().arg(at, 0)) != Area::ReadOnly {
            self.note_observer(at);
        }
    }

    fn erase_overwritten(&mut self, area: Area, at: usize) {
        let pointer = self.code().arg(at, 0);
        let earlier = self.last_write(area, pointer);
        let writes = &self.draft.writes;
        let is_unseen = self.optimizes() && earlier > writes.observed.max(writes.anywhere);
        if is_unseen && self.code().insts[earlier].op == Core::Store.into() && self.code().arg(earlier, 0) == pointer {
            self.draft.function.erase(earlier);
        }
    }

    /// A pointer's base and indices. The rules leave no chain that starts from another.
    fn chain(&self, pointer: Value) -> (Value, &[Operand]) {
        let code = self.code();
        code.defined_by(pointer, Core::AccessChain)
            .map_or((pointer, &[]), |at| (code.arg(at, 0), &code.operands(at)[1..]))
    }

    /// A position after which nothing has changed what `pointer` points at.
    fn last_write(&self, area: Area, pointer: Value) -> usize {
        let (code, writes) = (self.code(), &self.draft.writes);
        let Some(stores) = writes.by_area.get(&area) else { return writes.anywhere };
        let (base, path) = self.chain(pointer);
        // Two elements of an array of buffers may be one buffer.
        let is_one_variable = area != Area::Buffers || self.module.types.structure(self.pointee(base)).is_some();
        let bits = |index: &Operand| self.module.bits(index.value()?);
        let differ = |(a, b): (&Operand, &Operand)| a != b && bits(a).zip(bits(b)).is_some_and(|(a, b)| a != b);
        let misses = |store: usize| {
            code.insts[store].op == Op::Nop || {
                let (other_base, other_path) = self.chain(code.arg(store, 0));
                base == other_base && is_one_variable && path.iter().zip(other_path).any(differ)
            }
        };
        let mut recent =
            stores.iter().rev().map(|&store| store as usize).take_while(|&store| store > writes.anywhere).enumerate();
        recent
            .find(|&(count, store)| count == SEARCH_LIMIT || !misses(store))
            .map_or(writes.anywhere, |(_, store)| store)
    }

    /// Whether the load at `at` would give the same value here.
    pub(super) fn is_current(&self, at: usize) -> bool {
        let pointer = self.code().arg(at, 0);
        match self.area(pointer) {
            Area::ReadOnly => true,
            Area::Any => false,
            area => at > self.last_write(area, pointer),
        }
    }

    /// What a store put behind `pointer`, if nothing can have changed it since.
    pub(super) fn stored_value(&mut self, pointer: Value) -> Option<Value> {
        if self.draft.writes.by_area.is_empty() {
            return None;
        }
        let (store, code) = (self.last_write(self.area(pointer), pointer), self.code());
        if store == self.draft.writes.anywhere
            || code.insts[store].op == Op::Nop
            || !self.draft.numbering.is_in_sight(store)
        {
            return None;
        }
        let ((base, path), (stored_base, stored_path)) = (self.chain(pointer), self.chain(code.arg(store, 0)));
        let rest = path.strip_prefix(stored_path).filter(|_| base == stored_base)?;
        let mut ty = self.type_of(code.arg(store, 1));
        let mut literals = SmallVec::<[u32; 4]>::new();
        for &index in rest {
            let index = self
                .module
                .bits(index.value()?)
                .filter(|&index| index < self.module.types.part_count(ty).unwrap_or(0).into())?;
            literals.push(index as u32);
            ty = self.module.types.part(ty, index as u32);
        }
        Some(self.extract(code.arg(store, 1), &literals))
    }
}
