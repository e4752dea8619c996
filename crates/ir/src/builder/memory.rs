//! Tracks what may have been written, so that loads can be reused, narrowed or answered by a store.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration as Kind, Op as Core, StorageClass};

use super::Builder;
use crate::{Decoration, Global, Module, Value, ValueKind};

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
    by_area: FxHashMap<Area, usize>,
    /// Of a barrier, a call, the start of a loop, or anything else after which all memory may differ.
    anywhere: usize,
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
        Private | Workgroup | Output => Area::Own(root),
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
                self.draft.writes.by_area.insert(area, at);
                self.draft.numbering.note_store(at);
            }
        }
    }

    /// Whether the load at `at` would give the same value here.
    pub(super) fn is_current(&self, at: usize) -> bool {
        let writes = &self.draft.writes;
        match self.area(self.code().arg(at, 0)) {
            Area::ReadOnly => true,
            Area::Any => false,
            area => at > writes.anywhere && writes.by_area.get(&area).is_none_or(|&store| store < at),
        }
    }

    /// What the latest store put behind `pointer`, if nothing can have changed it since.
    pub(super) fn stored_value(&self, pointer: Value) -> Option<Value> {
        let writes = &self.draft.writes;
        if writes.by_area.is_empty() {
            return None;
        }
        let store = *writes.by_area.get(&self.area(pointer))?;
        let applies = store > writes.anywhere && self.code().arg(store, 0) == pointer;
        (applies && self.draft.numbering.is_in_sight(store)).then(|| self.code().arg(store, 1))
    }
}
