//! Which block of the source a place lies in. The passes know nothing of blocks, so this goes by position alone.

use spirefly_diagnostics::{SourceMap, Span};

#[derive(Clone, Copy)]
struct Block {
    start: Span,
    end: Span,
    parent: Option<usize>,
}

/// In the order of their starts.
#[derive(Default)]
pub(super) struct Blocks(Vec<Block>);

impl Blocks {
    pub fn new(ranges: &[(Span, Span)], sources: &SourceMap) -> Blocks {
        let mut ranges: Vec<_> =
            ranges.iter().map(|&(start, end)| (sources.outermost(start), sources.outermost(end))).collect();
        // A block that lies within one use of a macro has no extent to point at.
        ranges.retain(|(start, end)| start < end);
        ranges.sort_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
        ranges.dedup();
        let mut blocks = Blocks::default();
        for (start, end) in ranges {
            blocks.0.push(Block { start, end, parent: blocks.around(start, Span::NONE) });
        }
        blocks
    }

    /// The innermost block that holds `place`, within the function that starts at `function`.
    pub fn around(&self, place: Span, function: Span) -> Option<usize> {
        let latest = self.0.partition_point(|block| block.start <= place).checked_sub(1);
        let found = std::iter::successors(latest, |&index| self.0[index].parent).find(|&it| place <= self.0[it].end);
        found.filter(|&index| self.0[index].start > function)
    }

    pub fn parent(&self, index: usize, function: Span) -> Option<usize> {
        self.0[index].parent.filter(|&parent| self.0[parent].start > function)
    }

    pub fn start(&self, index: usize) -> Span {
        self.0[index].start
    }
}
