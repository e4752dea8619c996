//! Slots: mutable cells that the builder turns into SSA values as it closes constructs.
//!
//! Writes go on a trail. A jump notes what changed since its construct opened, and closing a block undoes its writes,
//! so the work follows the number of writes and not the number of slots.

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(u32);

#[derive(Clone, Copy, Debug)]
struct Cell {
    value: Value,
    /// The position on the trail of its latest entry, plus one.
    logged_at: u32,
    /// Once the clock has passed this, nothing reads the value.
    expiry: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Slots {
    cells: Vec<Cell>,
    trail: Vec<(Slot, Value, u32)>,
    /// Where the innermost block's part of the trail starts.
    floor: usize,
    pub clock: u32,
}

impl Slots {
    pub fn add(&mut self, value: Value) -> Slot {
        self.cells.push(Cell { value, logged_at: 0, expiry: u32::MAX });
        Slot(self.cells.len() as u32 - 1)
    }

    pub fn get(&self, slot: Slot) -> Value {
        self.cells[slot.0 as usize].value
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        let cell = &mut self.cells[slot.0 as usize];
        if cell.logged_at as usize <= self.floor {
            self.trail.push((slot, cell.value, cell.logged_at));
            cell.logged_at = self.trail.len() as u32;
        }
        cell.value = value;
    }

    /// Reads a slot for the last time.
    pub fn take(&mut self, slot: Slot) -> Value {
        self.expire(slot, 0);
        self.get(slot)
    }

    pub fn expire(&mut self, slot: Slot, time: u32) {
        self.cells[slot.0 as usize].expiry = time;
    }

    pub fn is_live(&self, slot: Slot) -> bool {
        self.cells[slot.0 as usize].expiry > self.clock
    }

    /// Starts a construct, and returns the mark for its start and the floor to go back to.
    pub fn open(&mut self) -> (usize, usize) {
        (self.trail.len(), std::mem::replace(&mut self.floor, self.trail.len()))
    }

    pub fn close(&mut self, floor: usize) {
        self.floor = floor;
    }

    /// The live slots written since `mark` with their values now, in the order of their ids.
    pub fn changes_since(&self, mark: usize) -> Vec<(Slot, Value)> {
        let is_latest = |&(at, slot): &(usize, Slot)| self.cells[slot.0 as usize].logged_at as usize == at + 1;
        let written = (mark..self.trail.len()).map(|at| (at, self.trail[at].0)).filter(is_latest);
        let mut changes: Vec<_> =
            written.filter(|&(_, slot)| self.is_live(slot)).map(|(_, slot)| (slot, self.get(slot))).collect();
        changes.sort_unstable();
        changes
    }

    pub fn undo_to(&mut self, mark: usize) {
        for (slot, value, logged_at) in self.trail.drain(mark..).rev() {
            let cell = &mut self.cells[slot.0 as usize];
            (cell.value, cell.logged_at) = (value, logged_at);
        }
    }
}
