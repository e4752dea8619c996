//! Writes constructs as blocks, with as few branches as structured control flow allows.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirefly_ir::{Flags, Op};
use spirv::Op as Core;

use super::Id;
use super::instructions::Body;
use super::words::{Words, push_number};

/// A way into a label: the block that it comes from, and the jump with its arguments. `None` takes entry values.
type Edge = (Id, Option<usize>);

#[derive(Default)]
pub(super) struct Flow {
    /// The label of the block being written.
    pub block: Id,
    /// Whether that block is where a construct merges, which a loop's continue target may not be.
    is_merge: bool,
    edges: FxHashMap<usize, SmallVec<[Edge; 2]>>,
    loops: Vec<Loop>,
}

struct Loop {
    header: usize,
    continue_region: Option<usize>,
    /// Where `OpLoopMerge` names the continue target. `None` while the header block is still open.
    continue_word: Option<usize>,
    continue_target: Option<Id>,
    /// The block that jumps back.
    latch: Option<Id>,
}

impl Body<'_, '_> {
    pub fn start_block(&mut self, label: Id) {
        self.w.code.inst(Core::Label, &[label]);
        self.w.lines.forget();
        self.w.debug.forget_place();
        (self.flow.block, self.flow.is_merge) = (label, false);
    }

    fn start_new_block(&mut self) {
        let label = self.w.new_id();
        self.branch(label);
        self.start_block(label);
    }

    fn branch(&mut self, label: Id) {
        self.end_loop_header();
        self.w.code.inst(Core::Branch, &[label]);
    }

    /// A loop's header takes in code up to its first branch, and only then says where the loop merges.
    fn end_loop_header(&mut self) {
        let Some(header) = self.flow.loops.last().filter(|it| it.continue_word.is_none()).map(|it| it.header) else {
            return;
        };
        let mut words = Words::from_slice(&[self.id(self.function.insts[header].link()), 0]);
        words.extend(self.function.literals(header));
        self.innermost_loop().continue_word = Some(self.w.code.words.len() + 2);
        self.w.code.inst(Core::LoopMerge, &words);
    }

    /// For a terminator that a loop's header may not end with.
    fn leave_loop_header(&mut self) {
        if self.flow.loops.last().is_some_and(|it| it.continue_word.is_none()) {
            self.start_new_block();
        }
    }

    fn innermost_loop(&mut self) -> &mut Loop {
        self.flow.loops.last_mut().expect("a loop")
    }

    /// Notes that the current block goes where a jump goes, and returns that label.
    fn edge(&mut self, jump: usize) -> Id {
        let label = self.function.insts[jump].link();
        self.flow.edges.entry(label).or_default().push((self.flow.block, Some(jump)));
        self.id(label)
    }

    pub fn block(&mut self, start: usize) {
        let function = self.function;
        for at in function.block(start) {
            let op = function.insts[at].op;
            match op {
                Op::If => match function.conditional_jump(at) {
                    Some(jump) if self.is_back_edge(at + 5) && self.is_break(jump) => return self.back_edge(Some(at)),
                    Some(jump) if !self.leaves_switch(jump) => self.conditional_jump(at, jump),
                    _ => self.selection(at),
                },
                Op::Loop => self.repetition(at),
                Op::Switch | Op::Region => self.switch(at),
                Op::Jump if self.is_back_edge(at) => self.back_edge(None),
                Op::Jump => {
                    let label = self.edge(at);
                    self.branch(label);
                }
                _ => {
                    if op.is_terminator() {
                        self.leave_loop_header();
                    }
                    self.inst(at);
                }
            }
        }
    }

    fn is_back_edge(&self, at: usize) -> bool {
        self.flow.loops.last().is_some_and(|it| self.function.jumps_to(at, it.header))
    }

    fn is_break(&self, jump: usize) -> bool {
        self.flow.loops.last().is_some_and(|it| self.function.jumps_to(jump, self.function.insts[it.header].link()))
    }

    /// SPIR-V lets this go without a selection too, but Mesa then makes slower code of the switch.
    fn leaves_switch(&self, jump: usize) -> bool {
        let label = &self.function.insts[self.function.insts[jump].link()];
        label.op == Op::End && self.function.insts[label.link()].op == Op::Switch
    }

    /// Branches on an `If`'s condition to `first` where its first block would run.
    fn conditional(&mut self, opener: usize, first: Id, second: Id) {
        let condition = self.value(self.function.arg(opener, 0));
        let is_negated = self.function.insts[opener].flags.contains(Flags::NEGATED);
        self.w.code.inst(
            Core::BranchConditional,
            &if is_negated { [condition, second, first] } else { [condition, first, second] },
        );
    }

    /// A conditional break or continue needs no construct of its own.
    fn conditional_jump(&mut self, opener: usize, jump: usize) {
        let (target, next) = (self.edge(jump), self.w.new_id());
        self.w.locate(&self.function.insts[opener]);
        self.end_loop_header();
        self.conditional(opener, target, next);
        self.start_block(next);
    }

    fn open_selection(&mut self, opener: usize, end: usize) {
        self.leave_loop_header();
        self.w.locate(&self.function.insts[opener]);
        let words = [self.id(end), self.function.literals(opener).next().unwrap_or(0)];
        self.w.code.inst(Core::SelectionMerge, &words);
    }

    fn selection(&mut self, opener: usize) {
        let function = self.function;
        let (otherwise, end) = (function.insts[opener].link(), function.end_of(opener));
        self.open_selection(opener, end);
        let skipped = [otherwise, opener].into_iter().find(|&marker| self.only_jump(marker, end).is_some());
        let [first, second] = [opener, otherwise].map(|marker| match self.only_jump(marker, end) {
            Some(jump) if skipped == Some(marker) => self.edge(jump),
            _ => self.id(marker),
        });
        self.conditional(opener, first, second);
        for marker in [opener, otherwise].into_iter().filter(|&marker| Some(marker) != skipped) {
            self.start_block(self.ids[marker]);
            self.block(marker + 1);
        }
        self.merge(end);
    }

    /// The jump of a block that does nothing but go to `end`.
    fn only_jump(&self, marker: usize, end: usize) -> Option<usize> {
        let first = self.function.block(marker + 1).find(|&at| self.function.insts[at].op != Op::Nop)?;
        self.function.jumps_to(first, end).then_some(first)
    }

    fn switch(&mut self, opener: usize) {
        let function = self.function;
        let end = function.end_of(opener);
        if self.flow.loops.last().is_some_and(|it| it.continue_region == Some(opener)) {
            self.block(opener + 1);
            self.label(end);
            self.innermost_loop().continue_target = Some(self.flow.block);
            return;
        }
        self.open_selection(opener, end);
        if function.insts[opener].op == Op::Region {
            let words = [self.w.u32(0), self.id(opener)];
            self.w.code.inst(Core::Switch, &words);
            self.start_block(words[1]);
            self.block(opener + 1);
        } else {
            for case in self.dispatch(opener, end) {
                self.label(case);
                self.block(function.params(case).end);
            }
        }
        self.merge(end);
    }

    /// Writes `OpSwitch`, and returns the cases that need a block.
    fn dispatch(&mut self, opener: usize, end: usize) -> Vec<usize> {
        let (function, module) = (self.function, self.w.module);
        let selector = function.arg(opener, 0);
        let scalar = module.types.scalar_of(function.type_of(module, selector)).expect("an integer selector");
        let mut words = Words::from_slice(&[self.value(selector), 0]);
        let (mut cases, mut case, mut has_shortcut) = (Vec::new(), function.insts[opener].link(), false);
        while case != end {
            // A phi tells edges apart by their blocks, so only one case can go straight to the end.
            let label = match self.only_jump(case, end).filter(|_| !has_shortcut && !function.jumps_to(case - 1, case))
            {
                Some(jump) => {
                    has_shortcut = true;
                    self.edge(jump)
                }
                None => {
                    cases.push(case);
                    self.flow.edges.entry(case).or_default().push((self.flow.block, None));
                    self.id(case)
                }
            };
            if function.insts[case].flags.contains(Flags::DEFAULT) {
                words[1] = label;
            }
            for value in function.args(case) {
                push_number(&mut words, scalar, module.bits(value).expect("a constant case"));
                words.push(label);
            }
            case = function.insts[case].link();
        }
        self.w.code.inst(Core::Switch, &words);
        cases
    }

    fn repetition(&mut self, header: usize) {
        let function = self.function;
        let end = function.insts[header].link();
        let (entry, label) = (self.flow.block, self.id(header));
        self.w.locate(&function.insts[header]);
        self.branch(label);
        self.start_block(label);
        // Each phi ends with two words for the jump back, which are filled in below.
        let mut blanks = Vec::new();
        for param in function.params(header) {
            let words =
                [self.w.ty(function.insts[param].ty), self.id(param), self.value(function.arg(param, 0)), entry, 0, 0];
            self.w.code.inst(Core::Phi, &words);
            blanks.push(self.w.code.words.len() - 2);
        }
        let continue_region = function.continue_region(header);
        self.flow.loops.push(Loop { header, continue_region, continue_word: None, continue_target: None, latch: None });
        self.block(function.params(header).end);
        let repeats = self.innermost_loop().latch.is_some();
        if !repeats {
            let unreachable = self.w.new_id();
            self.start_block(unreachable);
            self.back_edge(None);
        }
        let Some(Loop { continue_word: Some(word), continue_target: Some(target), latch: Some(latch), .. }) =
            self.flow.loops.pop()
        else {
            panic!("a loop has a header and a jump back")
        };
        self.w.code.words[word] = target;
        for (index, (param, blank)) in function.params(header).zip(blanks).enumerate() {
            let next = self.value(if repeats { function.arg(end - 1, index) } else { function.arg(param, 0) });
            self.w.code.words[blank..blank + 2].copy_from_slice(&[next, latch]);
        }
        self.merge(end);
    }

    /// Jumps back to the header, unless the `If` at `exit` breaks.
    fn back_edge(&mut self, exit: Option<usize>) {
        if self.flow.is_merge {
            self.start_new_block();
        }
        let block = self.flow.block;
        let it = self.innermost_loop();
        it.continue_target.get_or_insert(block);
        it.latch = Some(block);
        let header = it.header;
        let Some(opener) = exit else { return self.branch(self.ids[header]) };
        let merge = self.edge(opener + 1);
        self.end_loop_header();
        self.conditional(opener, merge, self.ids[header]);
    }

    fn merge(&mut self, end: usize) {
        self.label(end);
        self.flow.is_merge = true;
    }

    /// Starts the block of a `Case` or an `End`, with a phi for each parameter on which its edges differ.
    fn label(&mut self, label: usize) {
        let function = self.function;
        let id = self.id(label);
        self.start_block(id);
        let edges = self.flow.edges.remove(&label).unwrap_or_default();
        for (index, param) in function.params(label).enumerate() {
            let mut words = Words::from_slice(&[0, 0]);
            for &(block, jump) in &edges {
                words.extend([
                    self.value(jump.map_or_else(|| function.arg(param, 0), |jump| function.arg(jump, index))),
                    block,
                ]);
            }
            // What every edge brings dominates them all, and so this block too.
            if words[2..].iter().step_by(2).all(|&value| value == words[2]) {
                self.ids[param] = words[2];
            } else {
                (words[0], words[1]) = (self.w.ty(function.insts[param].ty), self.id(param));
                self.w.code.inst(Core::Phi, &words);
            }
        }
    }
}
