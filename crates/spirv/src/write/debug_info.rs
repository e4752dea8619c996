//! NonSemantic.Shader.DebugInfo.100: files, functions, blocks, inlined calls, variables and lines.

use rustc_hash::FxHashMap;
use spirefly_diagnostics::{FileId, SourceMap, Span};
use spirefly_ir::{EntryPoint, Frame, Function, FunctionId, Global, Inst, Module, Symbol, Type, Variable};
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op as Core, SourceLanguage};

use super::debug_scopes::Blocks;
use super::lines::pieces;
use super::words::Words;
use super::{Id, WriteOptions, Writer};

const SET: &str = "NonSemantic.Shader.DebugInfo.100";
const DWARF_VERSION: u32 = 4;
// Bits of the set's flags.
pub(super) const IS_PUBLIC: u32 = 3;
const IS_LOCAL: u32 = 4;
const IS_DEFINITION: u32 = 8;

/// Something that is described once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Nothing,
    Expression,
    Unit,
    File(Option<FileId>),
    Function(FunctionId),
    Block(FunctionId, usize),
    Call(Frame),
    Local(FunctionId, Option<Symbol>, Span),
    Type(Type),
}

#[derive(Default)]
pub(super) struct Described {
    ids: FxHashMap<Subject, Id>,
    strings: FxHashMap<String, Id>,
    blocks: Blocks,
    /// The function being written.
    pub function: Option<FunctionId>,
    frame: Frame,
    /// What the block's latest `DebugScope` and `DebugLine` said.
    scope: Option<Words>,
    line: Span,
}

impl Described {
    pub fn new(module: &Module, options: &WriteOptions, sources: &SourceMap) -> Described {
        let ranges = if options.debug.vulkan { &module.source_blocks[..] } else { &[] };
        Described { blocks: Blocks::new(ranges, sources), ..Described::default() }
    }

    pub fn forget_place(&mut self) {
        (self.scope, self.line) = (None, Span::NONE);
    }
}

impl Writer<'_> {
    fn debug_words(&mut self, op: Debug, operands: &[Id]) -> Words {
        let mut words = Words::from_slice(&[self.ty(Type::VOID), self.new_id(), self.instruction_set(SET), op as u32]);
        words.extend_from_slice(operands);
        words
    }

    pub(super) fn describe(&mut self, op: Debug, operands: &[Id]) -> Id {
        let words = self.debug_words(op, operands);
        self.declarations.inst(Core::ExtInst, &words);
        words[1]
    }

    fn describe_in_code(&mut self, op: Debug, operands: &[Id]) {
        let words = self.debug_words(op, operands);
        self.code.inst(Core::ExtInst, &words);
    }

    pub(super) fn once(&mut self, subject: Subject, describe: impl FnOnce(&mut Self) -> Id) -> Id {
        let id = self.debug.ids.get(&subject).copied().unwrap_or_else(|| describe(self));
        self.debug.ids.insert(subject, id);
        id
    }

    pub(super) fn debug_string(&mut self, text: &str) -> Id {
        self.debug.strings.get(text).copied().unwrap_or_else(|| {
            let id = self.string(text);
            self.debug.strings.insert(text.to_owned(), id);
            id
        })
    }

    pub(super) fn debug_name(&mut self, name: Option<Symbol>) -> Id {
        self.debug_string(name.map_or("", |name| self.module.text(name)))
    }

    /// The source, line and column.
    pub(super) fn place(&mut self, span: Span) -> [Id; 3] {
        let position = self.sources.position(span);
        let (line, column) = position.map_or((0, 0), |(_, line, column)| (line, column));
        let file = position.or_else(|| self.sources.position(self.main_span())).map(|(file, ..)| file);
        let source = self.once(Subject::File(file), |w| {
            let file = file.map(|file| w.sources.file(file));
            let mut text = pieces(file.filter(|_| w.options.debug.source).map_or("", |file| &file.text));
            let mut operands = vec![w.debug_string(file.map_or("", |file| &file.name))];
            operands.extend(text.next().map(|first| w.string(&first)));
            let source = w.describe(Debug::DebugSource, &operands);
            for piece in text {
                let piece = w.string(&piece);
                w.describe(Debug::DebugSourceContinued, &[piece]);
            }
            source
        });
        [source, self.u32(line), self.u32(column)]
    }

    pub(super) fn unit(&mut self) -> Id {
        self.once(Subject::Unit, |w| {
            let operands =
                [w.u32(1), w.u32(DWARF_VERSION), w.place(w.main_span())[0], w.u32(SourceLanguage::HLSL as u32)];
            w.describe(Debug::DebugCompilationUnit, &operands)
        })
    }

    fn debug_function(&mut self, id: FunctionId) -> Id {
        self.once(Subject::Function(id), |w| {
            let function = w.module.function(id);
            let flags = w.u32(IS_DEFINITION);
            let result = if function.result == Type::VOID { w.ty(Type::VOID) } else { w.debug_type(function.result) };
            let ty = w.describe(Debug::DebugTypeFunction, &[flags, result]);
            let (name, [source, line, column], unit) = (w.debug_name(function.name), w.place(function.span), w.unit());
            w.describe(Debug::DebugFunction, &[name, ty, source, line, column, unit, name, flags, line])
        })
    }

    /// The function whose source a frame's code has.
    fn owner(&self, frame: Frame) -> FunctionId {
        self.module
            .inlined_call(frame)
            .map(|call| call.callee)
            .or(self.debug.function)
            .expect("a function is being written")
    }

    /// The innermost block of a function that holds a place, or else the function itself.
    fn block_around(&mut self, owner: FunctionId, span: Span) -> Id {
        let start = self.sources.outermost(self.module.function(owner).span);
        let innermost = self.debug.blocks.around(self.sources.outermost(span), start);
        let nest: Vec<_> = std::iter::successors(innermost, |&index| self.debug.blocks.parent(index, start)).collect();
        nest.into_iter().rfold(self.debug_function(owner), |parent, index| {
            self.once(Subject::Block(owner, index), |w| {
                let [source, line, column] = w.place(w.debug.blocks.start(index));
                w.describe(Debug::DebugLexicalBlock, &[source, line, column, parent])
            })
        })
    }

    /// The block that holds a place in a frame's code, and the call that it was inlined at if there is one.
    fn scope(&mut self, frame: Frame, span: Span) -> Words {
        let mut scope = Words::from_slice(&[self.block_around(self.owner(frame), span)]);
        if let Some(call) = self.module.inlined_call(frame) {
            scope.push(self.once(Subject::Call(frame), |w| {
                let mut operands = w.scope(call.caller, call.span);
                operands.insert(0, w.place(call.span)[1]);
                w.describe(Debug::DebugInlinedAt, &operands)
            }));
        }
        scope
    }

    /// Says where the next instruction comes from.
    #[inline]
    pub(super) fn locate(&mut self, inst: &Inst) {
        if self.options.debug.vulkan {
            self.enter(inst.frame().unwrap_or(self.debug.frame), inst.span);
        }
        self.line(inst.span);
    }

    fn enter(&mut self, frame: Frame, span: Span) {
        self.debug.frame = frame;
        let scope = self.scope(frame, span);
        if self.debug.scope.as_ref() != Some(&scope) {
            self.describe_in_code(Debug::DebugScope, &scope);
            self.debug.scope = Some(scope);
        }
        match std::mem::replace(&mut self.debug.line, span) {
            previous if previous == span => {}
            _ if span == Span::NONE => self.describe_in_code(Debug::DebugNoLine, &[]),
            _ => {
                let [source, line, column] = self.place(span);
                self.describe_in_code(Debug::DebugLine, &[source, line, line, column, column]);
            }
        }
    }

    /// The first operands of `DebugDeclare` and `DebugValue`.
    fn binding(&mut self, variable: &Variable, frame: Frame, value: Id) -> Words {
        let owner = self.owner(frame);
        let local = self.once(Subject::Local(owner, variable.name, variable.span), |w| {
            let (name, ty) = (w.debug_name(variable.name), w.debug_type(w.module.types.pointee(variable.ty)));
            let ([source, line, column], flags) = (w.place(variable.span), w.u32(IS_LOCAL));
            let parent = w.block_around(owner, variable.span);
            w.describe(Debug::DebugLocalVariable, &[name, ty, source, line, column, parent, flags])
        });
        Words::from_slice(&[local, value, self.once(Subject::Expression, |w| w.describe(Debug::DebugExpression, &[]))])
    }

    /// Opens the function being written. `variables` has the id of each of its variables, or 0.
    pub(super) fn describe_definition(&mut self, id: Id, variables: &[Id]) {
        let Some(current) = self.debug.function.filter(|_| self.options.debug.vulkan) else { return };
        let (function, described) = (self.module.function(current), self.debug_function(current));
        self.enter(Frame::default(), function.span);
        self.describe_in_code(Debug::DebugFunctionDefinition, &[described, id]);
        for (variable, &id) in
            function.variables.iter().zip(variables).filter(|&(variable, &id)| id != 0 && variable.name.is_some())
        {
            self.enter(variable.frame, variable.span);
            let operands = self.binding(variable, variable.frame, id);
            self.describe_in_code(Debug::DebugDeclare, &operands);
        }
    }

    pub(super) fn describe_value(&mut self, function: &Function, note: usize, value: Id) {
        let mut literals = function.literals(note);
        let Some(number) = literals.next().filter(|_| self.options.debug.vulkan) else { return };
        self.locate(&function.insts[note]);
        let mut operands = self.binding(&self.module.source_variables[number as usize], self.debug.frame, value);
        operands.extend(literals.map(|index| self.u32(index)));
        self.describe_in_code(Debug::DebugValue, &operands);
    }

    pub(super) fn describe_global(&mut self, global: &Global, id: Id) {
        if self.options.debug.vulkan && global.name.is_some() {
            let (name, ty) = (self.debug_name(global.name), self.debug_type(self.module.types.pointee(global.ty)));
            let ([source, line, column], unit) = (self.place(global.span), self.unit());
            let flags = self.u32(IS_DEFINITION);
            self.describe(Debug::DebugGlobalVariable, &[name, ty, source, line, column, unit, name, id, flags]);
        }
    }

    pub(super) fn describe_entry_point(&mut self, entry: &EntryPoint) {
        if self.options.debug.vulkan {
            let compiler = self.debug_string(concat!("spirefly ", env!("CARGO_PKG_VERSION")));
            let arguments = self.debug_string(self.options.debug.command_line.as_deref().unwrap_or(""));
            let operands = [self.debug_function(entry.function), self.unit(), compiler, arguments];
            self.describe(Debug::DebugEntryPoint, &operands);
        }
    }
}
