//! Turns local variables into values. A struct or array is split only where a part of it is stored, and only an array
//! that is written piecemeal and indexed at run time stays in memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{Op as Core, StorageClass};

use super::liveness::Liveness;
use super::nesting::Nesting;
use super::rewrite::Rewriter;
use crate::builder::{Slot, Values};
use crate::{Builder, Function, Module, Op, Operand, Type, TypeKind, Value, ValueKind, Variable};

/// A longer array stays in memory if its elements are stored one by one.
const SPLIT_LIMIT: u32 = 1024;

/// Which variables become values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Promoting {
    /// The parts that hold logical pointers, since they cannot stay.
    Needed,
    /// All but the vectors and matrices that a pointer leads into, and the arrays that are indexed at run time.
    Unindexed,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Home {
    /// Its parts have their own homes.
    Split,
    /// In a slot, by index.
    Value(usize),
    /// In a variable of its own, once something needs it.
    Memory(Option<Value>),
}

/// A variable, or a part of one. The first nodes are the variables.
#[derive(Clone, Debug)]
struct Node {
    ty: Type,
    /// The first of its parts, which follow each other, or 0.
    parts: usize,
    is_stored_in_parts: bool,
    is_indexed: bool,
    home: Home,
    /// The slots of it and its parts.
    slots: Range<usize>,
}

#[derive(Clone, Default)]
struct Usage {
    escapes: bool,
    /// The first access, if it stores the whole variable.
    defining_store: Option<usize>,
    last_access: Option<usize>,
}

pub(super) struct Promotion {
    promoting: Promoting,
    nodes: Vec<Node>,
    /// For each variable that changes: from where to where its value matters.
    lifetimes: Vec<Option<Range<usize>>>,
    /// The position, variable and node of each store.
    stores: Vec<(usize, usize, usize)>,
    /// The variable and type of each slot.
    slot_types: Vec<(usize, Type)>,
    slots: Vec<Slot>,
    /// What notes call each variable.
    source_variables: FxHashMap<usize, u32>,
}

impl Node {
    fn new(ty: Type) -> Node {
        Node { ty, parts: 0, is_stored_in_parts: false, is_indexed: false, home: Home::Memory(None), slots: 0..0 }
    }
}

fn variable_behind(function: &Function, mut pointer: Value) -> Option<usize> {
    loop {
        match pointer.kind() {
            ValueKind::Variable(index) => return Some(index),
            _ => pointer = function.arg(function.defined_by(pointer, Core::AccessChain)?, 0),
        }
    }
}

/// Inline SPIR-V can give any struct offsets, which Vulkan forbids in a local variable.
fn must_be_promoted(module: &Module, ty: Type) -> bool {
    module.types.holds_pointer(ty) || module.types.has_offsets(ty)
}

/// Planning.
impl Promotion {
    pub fn plan(
        module: &Module,
        function: &Function,
        nesting: &Nesting,
        liveness: &Liveness,
        promoting: Promoting,
    ) -> Promotion {
        let nodes = function.variables.iter().map(|variable| Node::new(module.types.pointee(variable.ty))).collect();
        let (lifetimes, stores, slot_types, slots, source_variables) = Default::default();
        let mut plan = Promotion { promoting, nodes, lifetimes, stores, slot_types, slots, source_variables };
        if function.variables.is_empty() {
            return plan;
        }
        let mut usages = vec![Usage::default(); function.variables.len()];
        for at in (0..function.insts.len()).filter(|&at| liveness.is_live(at) || function.insts[at].op == Op::Jump) {
            let op = function.insts[at].op;
            for (index, arg) in function.args(at).enumerate() {
                let Some(variable) = variable_behind(function, arg) else { continue };
                match (op, index) {
                    (Op::Core(Core::AccessChain), 0) => {}
                    (Op::Core(Core::Load | Core::Store), 0) => {
                        plan.note_access(module, function, at, variable, &mut usages[variable])
                    }
                    _ => usages[variable].escapes = true,
                }
            }
        }
        for (variable, usage) in usages.iter().enumerate() {
            let is_wanted = promoting != Promoting::Needed || must_be_promoted(module, plan.nodes[variable].ty);
            let may_change = is_wanted && !usage.escapes && function.variables[variable].initializer.is_none();
            let last = usage.last_access.filter(|_| may_change);
            if last.is_some() {
                plan.place(module, variable, variable);
            }
            let last = last.filter(|_| plan.nodes[variable].home != Home::Memory(None));
            plan.lifetimes.push(last.map(|last| lifetime(function, nesting, usage.defining_store, last)));
        }
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.lifetimes.iter().all(Option::is_none)
    }

    fn note_access(&mut self, module: &Module, function: &Function, at: usize, variable: usize, usage: &mut Usage) {
        let is_store = function.insts[at].op == Core::Store.into();
        let (_, path) = function.path_of(function.arg(at, 0));
        if usage.last_access.replace(at).is_none() && is_store && path.is_empty() {
            usage.defining_store = Some(at);
        }
        let mut node = variable;
        for index in path {
            self.nodes[node].is_stored_in_parts |= is_store || self.promoting == Promoting::Unindexed;
            let count = module.types.part_count(self.nodes[node].ty).unwrap_or(0);
            let Some(index) = module.bits(index) else {
                self.nodes[node].is_indexed = true;
                break;
            };
            if !module.types.is_aggregate(self.nodes[node].ty) || index >= count.into() || count > SPLIT_LIMIT {
                break;
            }
            node = self.parts(module, node).start + index as usize;
        }
        if is_store {
            self.stores.push((at, variable, node));
        }
    }

    fn parts(&mut self, module: &Module, node: usize) -> Range<usize> {
        let ty = self.nodes[node].ty;
        let count = module.types.part_count(ty).unwrap_or(0);
        if self.nodes[node].parts == 0 {
            self.nodes[node].parts = self.nodes.len();
            self.nodes.extend((0..count).map(|index| Node::new(module.types.part(ty, index))));
        }
        self.nodes[node].parts..self.nodes[node].parts + count as usize
    }

    fn place(&mut self, module: &Module, variable: usize, node: usize) {
        let Node { ty, is_stored_in_parts, is_indexed, .. } = self.nodes[node];
        let types = &module.types;
        let first_slot = self.slot_types.len();
        let is_unwieldy = is_indexed || types.part_count(ty).is_none_or(|count| count > SPLIT_LIMIT);
        self.nodes[node].home = match types[ty] {
            TypeKind::RayQuery => Home::Memory(None),
            _ if self.promoting == Promoting::Needed && !must_be_promoted(module, ty) => Home::Memory(None),
            _ if is_stored_in_parts && self.promoting == Promoting::Unindexed && !types.is_aggregate(ty) => {
                Home::Memory(None)
            }
            _ if is_stored_in_parts && is_unwieldy && !types.is_vector(ty) && !types.holds_pointer(ty) => {
                Home::Memory(None)
            }
            _ if types.is_aggregate(ty) && (is_stored_in_parts || types.holds_pointer(ty)) => {
                self.parts(module, node).for_each(|part| self.place(module, variable, part));
                Home::Split
            }
            _ => {
                self.slot_types.push((variable, ty));
                Home::Value(first_slot)
            }
        };
        self.nodes[node].slots = first_slot..self.slot_types.len();
    }
}

/// A variable is born at a store that comes before all its uses, and lasts through the loops that began since.
fn lifetime(function: &Function, nesting: &Nesting, defining_store: Option<usize>, last: usize) -> Range<usize> {
    let covers_uses = |&store: &usize| nesting.block(store).is_none_or(|marker| last < function.insts[marker].link());
    let start = defining_store.filter(covers_uses).unwrap_or(0);
    let loops =
        nesting.around(function, last).filter(|&opener| opener >= start && function.insts[opener].op == Op::Loop);
    start..loops.last().map_or(last, |header| function.insts[header].link())
}

/// Rewriting.
impl Promotion {
    pub fn start(&mut self, b: &mut Builder) {
        for &(variable, ty) in &self.slot_types {
            let slot = b.slot(ty);
            b.expire(slot, self.lifetimes[variable].as_ref().map_or(0, |lifetime| lifetime.end));
            self.slots.push(slot);
        }
    }

    /// The slots whose values pass from one trip of a loop to the next.
    pub fn carried(&self, function: &Function, header: usize) -> Vec<Slot> {
        let after = |at: usize| self.stores.partition_point(|store| store.0 < at);
        let inside = &self.stores[after(header)..after(function.insts[header].link())];
        let is_older =
            |variable: usize| self.lifetimes[variable].as_ref().is_some_and(|lifetime| lifetime.start <= header);
        let mut nodes: Vec<usize> = inside.iter().filter(|store| is_older(store.1)).map(|store| store.2).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let mut slots: Vec<Slot> =
            nodes.iter().flat_map(|&node| &self.slots[self.nodes[node].slots.clone()]).copied().collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Translates a chain, load or store if its variable is promoted, and says whether it was.
    pub fn access(&mut self, r: &mut Rewriter, at: usize) -> bool {
        let source = r.source;
        let pointer = source.arg(at, 0);
        let Some(variable) = variable_behind(source, pointer).filter(|&variable| self.lifetimes[variable].is_some())
        else {
            return false;
        };
        let op = source.insts[at].op;
        if op != Core::AccessChain.into() {
            let path: Values = source.path_of(pointer).1.iter().map(|&index| r.value(index)).collect();
            let origin = &source.variables[variable];
            if op == Core::Load.into() {
                let value = self.read(&mut r.b, origin, variable, &path);
                r.define(at, value);
            } else {
                let value = r.arg(at, 1);
                self.write(&mut r.b, origin, variable, &path, value);
                if r.b.wants_debug_info() {
                    self.note(&mut r.b, origin, variable, &path, value);
                }
            }
        }
        true
    }

    fn note(&mut self, b: &mut Builder, origin: &Variable, variable: usize, path: &[Value], value: Value) {
        let path: Option<Vec<Operand>> =
            path.iter().map(|&index| Some((b.module.bits(index)? as u32).into())).collect();
        let is_visible = origin.name.is_some() && !b.module.types.holds_pointer(self.nodes[variable].ty);
        let Some(path) = path.filter(|_| is_visible) else { return };
        let number = *self.source_variables.entry(variable).or_insert_with(|| {
            b.module.source_variables.push(*origin);
            b.module.source_variables.len() as u32 - 1
        });
        b.emit(Op::Note, Type::VOID, &[&[value.into(), number.into()], &path[..]].concat());
    }

    /// The part that a constant index names, if the node is split.
    fn step(&self, module: &Module, node: usize, index: Value) -> Option<usize> {
        let count = module.types.part_count(self.nodes[node].ty)?;
        module.bits(index).filter(|&index| index < count.into()).map(|index| self.nodes[node].parts + index as usize)
    }

    fn address(&mut self, b: &mut Builder, origin: &Variable, node: usize, path: &[Value]) -> Value {
        // Unoptimized code is for a debugger, which must not take the part for the variable.
        let name = origin.name.filter(|_| self.promoting != Promoting::Needed);
        let Node { ty, home: Home::Memory(variable), .. } = &mut self.nodes[node] else {
            unreachable!("it is in memory")
        };
        let variable = *variable.get_or_insert_with(|| {
            let ty = b.module.types.pointer(StorageClass::Function, *ty);
            b.add_variable(Variable { ty, name, ..*origin })
        });
        b.access_chain(variable, path)
    }

    fn read(&mut self, b: &mut Builder, origin: &Variable, node: usize, path: &[Value]) -> Value {
        let Node { ty, parts, home, .. } = self.nodes[node];
        let whole = match home {
            Home::Value(slot) => b.get(self.slots[slot]),
            Home::Memory(_) => {
                let pointer = self.address(b, origin, node, path);
                return b.load(pointer);
            }
            Home::Split => match path.first().and_then(|&index| self.step(b.module, node, index)) {
                Some(part) => return self.read(b, origin, part, &path[1..]),
                None => b.construct_with(ty, |b, index, _| self.read(b, origin, parts + index as usize, &[])),
            },
        };
        path.iter().fold(whole, |value, &index| part_of(b, value, index))
    }

    fn write(&mut self, b: &mut Builder, origin: &Variable, node: usize, path: &[Value], value: Value) {
        let Node { ty, parts, home, .. } = self.nodes[node];
        match (home, path) {
            (Home::Value(slot), _) => {
                let updated = updated(b, b.get(self.slots[slot]), path, value);
                b.set(self.slots[slot], updated);
            }
            (Home::Memory(_), _) => {
                let pointer = self.address(b, origin, node, path);
                b.store(pointer, value);
            }
            (Home::Split, []) => {
                for index in 0..b.module.types.part_count(ty).unwrap_or(0) {
                    let part = b.extract(value, &[index]);
                    self.write(b, origin, parts + index as usize, &[], part);
                }
            }
            (Home::Split, &[index, ..]) => match self.step(b.module, node, index) {
                Some(part) => self.write(b, origin, part, &path[1..], value),
                // A store out of range is undefined, so it may do nothing.
                None if b.module.is_constant(index) => {}
                None => {
                    let whole = self.read(b, origin, node, &[]);
                    let whole = updated(b, whole, path, value);
                    self.write(b, origin, node, &[], whole);
                }
            },
        }
    }
}

fn part_of(b: &mut Builder, whole: Value, index: Value) -> Value {
    let count = b.module.types.part_count(b.type_of(whole)).unwrap_or(u32::MAX);
    match b.module.bits(index).filter(|&index| index < count.into()) {
        Some(index) => b.extract(whole, &[index as u32]),
        None => b.index(whole, index),
    }
}

/// `whole` with `value` at `path`.
fn updated(b: &mut Builder, whole: Value, path: &[Value], value: Value) -> Value {
    let Some((&index, rest)) = path.split_first() else { return value };
    let ty = b.type_of(whole);
    let update_part = |b: &mut Builder, position: u32| {
        let old = (!rest.is_empty()).then(|| b.extract(whole, &[position]));
        old.map_or(value, |old| updated(b, old, rest, value))
    };
    match b.module.bits(index) {
        Some(position) if position < b.module.types.part_count(ty).unwrap_or(0).into() => {
            let part = update_part(b, position as u32);
            b.insert(whole, &[position as u32], part)
        }
        Some(_) => whole,
        None if b.module.types.is_vector(ty) => b.op(Core::VectorInsertDynamic, ty, &[whole, value, index]),
        None => b.construct_with(ty, |b, position, _| {
            let (is_here, old, new) =
                (b.equals(index, position), b.extract(whole, &[position]), update_part(b, position));
            b.select(is_here, new, old)
        }),
    }
}
