//! Lowering: the checked program to IR, laid onto Vulkan as DXC lays it.
//!
//! Only what an entry point reaches is lowered. A function is lowered once for each way in which its arguments are
//! passed, so a reference into a buffer never needs a copy or a cast.

mod alignment;
mod calls;
mod conversions;
mod expressions;
mod globals;
mod inline_spirv;
mod interface;
mod intrinsics;
mod layout;
mod numbers;
mod places;
mod resources;
mod statements;
mod types;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirefly_diagnostics::{Diagnostics, Span};
use spirefly_ir::{self as ir, Builder, Decoration, Draft, Flags, Module, Value};
use spirefly_target::SpirvVersion;
use spirv::{Op, StorageClass};

use crate::limits;
use crate::options::Options;
use crate::program::*;
use crate::symbol::{Interner, Symbol};
use interface::Entry;
use layout::Layout;
use places::Place;
use resources::Resources;

type Values = SmallVec<[Value; 4]>;

struct Lowerer<'p, 'a> {
    program: &'p Program<'a>,
    names: &'p Interner,
    options: &'p Options,
    diagnostics: &'p mut Diagnostics,
    module: Module,

    types: FxHashMap<(Type, Layout), ir::Type>,
    /// The blocks that buffer pointers point at, which may hold such pointers themselves.
    pointer_blocks: FxHashMap<Type, ir::Type>,
    struct_measures: FxHashMap<(StructId, layout::Rule), layout::Measure>,
    /// Which structs hold integer matrices that buffers store by column.
    holds_transposed: FxHashMap<StructId, bool>,
    /// By `VariableId`. A local has a place only while its function is being lowered.
    places: Vec<Option<Place>>,
    /// Which parameters must be their arguments' own memory.
    references: FxHashMap<VariableId, bool>,
    resources: Resources<'a>,
    built_ins: FxHashMap<(u32, StorageClass, ir::Type), Value>,
    /// Ray and task payloads, callable data and hit attributes.
    payloads: Vec<(StorageClass, Type, Value)>,
    /// For a `static` in a function: whether it has been initialized.
    static_flags: FxHashMap<VariableId, Value>,

    /// The functions that are called from outside the module.
    roots: Vec<FunctionId>,
    entry: Entry,
    frame: Frame,
    /// Given to each new instruction.
    span: Span,
    flags: Flags,
    depth: usize,
}

/// The function being lowered.
struct Frame {
    draft: Draft,
    this: Option<Place>,
    is_precise: bool,
}

pub fn lower(program: &Program, names: &Interner, options: &Options, diagnostics: &mut Diagnostics) -> Module {
    let mut module = Module::default();
    let outside =
        Frame { draft: Draft::new(&mut module, "", &[], ir::Type::VOID, Span::NONE), this: None, is_precise: false };
    let mut lowerer = Lowerer {
        program,
        names,
        options,
        diagnostics,
        module,
        types: FxHashMap::default(),
        pointer_blocks: FxHashMap::default(),
        struct_measures: FxHashMap::default(),
        holds_transposed: FxHashMap::default(),
        places: vec![None; program.variables.len()],
        references: FxHashMap::default(),
        resources: Resources::default(),
        built_ins: FxHashMap::default(),
        payloads: Vec::new(),
        static_flags: FxHashMap::default(),
        roots: Vec::new(),
        entry: Entry::new(options.profile.stage),
        frame: outside,
        span: Span::NONE,
        flags: Flags::empty(),
        depth: 0,
    };
    lowerer.declare_interface_globals();
    lowerer.entry_points();
    lowerer.assign_bindings();
    lowerer.settle_pruning();
    lowerer.module
}

impl<'p, 'a> Lowerer<'p, 'a> {
    #[inline]
    fn b(&mut self) -> Builder<'_> {
        self.frame.draft.at(&mut self.module, self.span).with_flags(self.flags)
    }

    /// An instruction whose result has an HLSL type.
    fn op(&mut self, op: impl Into<ir::Op>, ty: Type, operands: &[Value]) -> Value {
        let ty = self.ir_type(ty);
        self.b().op(op, ty, operands)
    }

    /// Lowers a new function, in the middle of the current one.
    fn function(
        &mut self,
        name: &str,
        parameters: &[ir::Type],
        result: ir::Type,
        body: impl FnOnce(&mut Self),
    ) -> ir::FunctionId {
        let draft = Draft::new(&mut self.module, name, parameters, result, self.span);
        let outer = std::mem::replace(&mut self.frame, Frame { draft, this: None, is_precise: false });
        let flags = std::mem::replace(&mut self.flags, Flags::empty());
        body(self);
        self.flags = flags;
        std::mem::replace(&mut self.frame, outer).draft.finish(&mut self.module)
    }

    fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        self.span = outer;
        result
    }

    fn report(&mut self, span: Span, text: impl Into<String>) {
        self.diagnostics.error(span, text);
    }

    /// Reports, and gives a value to go on with.
    fn fail(&mut self, ty: Type, text: impl Into<String>) -> Value {
        self.report(self.span, text);
        self.undefined(ty)
    }

    fn undefined(&mut self, ty: Type) -> Value {
        let ty = self.ir_type(ty);
        self.module.undef(ty)
    }

    fn kind(&self, ty: Type) -> TypeKind {
        self.program.types.kind(ty)
    }

    fn text(&self, symbol: Symbol) -> &'p str {
        &self.names[symbol]
    }

    fn show(&self, ty: Type) -> String {
        format!("`{}`", self.program.describe(ty, self.names))
    }

    fn decorate(&mut self, global: Value, decoration: impl Into<Decoration>) {
        let (decoration, decorations) = (decoration.into(), &mut self.module.global_mut(global).decorations);
        if !decorations.contains(&decoration) {
            decorations.push(decoration);
        }
    }

    fn is_at_least(&self, version: SpirvVersion) -> bool {
        self.options.environment.spirv >= version
    }
}
