//! Which block each instruction is in, and which jumps go to each label.

use crate::{Function, Op};

const NONE: u32 = u32::MAX;

pub(super) struct Nesting {
    /// The marker that begins the block around each instruction. A construct's own markers have its opener.
    blocks: Vec<u32>,
    /// For a label, a jump to it. For a jump, the next one to the same label. For a `Param`, its label.
    chain: Vec<u32>,
}

fn position(raw: u32) -> Option<usize> {
    (raw != NONE).then_some(raw as usize)
}

impl Nesting {
    pub fn of(function: &Function) -> Nesting {
        let mut blocks = Vec::with_capacity(function.insts.len());
        let mut chain = vec![NONE; function.insts.len()];
        let (mut block, mut label) = (NONE, NONE);
        for (at, inst) in function.insts.iter().enumerate() {
            blocks.push(block);
            match inst.op {
                Op::If | Op::Loop | Op::Switch | Op::Region => (block, label) = (at as u32, at as u32),
                Op::Else | Op::Case => {
                    if !function.insts[block as usize].op.is_opener() {
                        blocks[at] = blocks[block as usize];
                    }
                    (block, label) = (at as u32, at as u32);
                }
                Op::End => {
                    blocks[at] = inst.link;
                    (block, label) = (blocks[inst.link()], at as u32);
                }
                Op::Param => chain[at] = label,
                Op::Jump => chain[at] = std::mem::replace(&mut chain[inst.link()], at as u32),
                _ => {}
            }
        }
        Nesting { blocks, chain }
    }

    /// The marker that begins the block that holds an instruction.
    pub fn block(&self, at: usize) -> Option<usize> {
        position(self.blocks[at])
    }

    /// The opener of the construct that a marker is part of.
    pub fn opener(&self, function: &Function, marker: usize) -> usize {
        if function.insts[marker].op.is_opener() { marker } else { self.blocks[marker] as usize }
    }

    /// The openers of the constructs around an instruction, from the inside out.
    pub fn around(&self, function: &Function, at: usize) -> impl Iterator<Item = usize> {
        let parent = |&at: &usize| self.block(at).map(|marker| self.opener(function, marker));
        std::iter::successors(parent(&at), parent)
    }

    /// The label of a `Param`, or `None` for a parameter of the function.
    pub fn label_of(&self, param: usize) -> Option<usize> {
        position(self.chain[param])
    }

    pub fn jumps(&self, label: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(position(self.chain[label]), |&jump| position(self.chain[jump]))
    }

    /// The values that a `Param` may have.
    pub fn incoming(&self, function: &Function, param: usize) -> impl Iterator<Item = crate::Value> {
        let from_jumps = self
            .label_of(param)
            .into_iter()
            .flat_map(move |label| self.jumps(label).map(move |jump| function.arg(jump, param - label - 1)));
        function.args(param).chain(from_jumps)
    }
}
