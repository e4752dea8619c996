//! The checker: a syntax tree to a typed [`Program`].
//!
//! Everything is checked, used or not. A template is the exception: it is kept as syntax, and checked anew for each
//! set of arguments, so no type here ever depends on a template parameter. A fault is reported once, and leaves a
//! value of [`Type::ERROR`] that silences whatever follows from it.

mod annotations;
mod attributes;
mod calls;
mod conversions;
mod declarations;
mod deduction;
mod expressions;
mod flow;
mod functions;
mod images;
mod instances;
mod intrinsics;
mod lookup;
mod members;
mod modifiers;
mod objects;
mod operators;
mod overloads;
mod places;
mod scope;
mod spelling;
mod statements;
mod structs;
mod templates;
mod types;
mod unsupported;
mod variables;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use spirefly_diagnostics::{Diagnostic, Diagnostics, Span};

use crate::options::{LanguageVersion, Options};
use crate::program::*;
use crate::symbol::{Interner, Symbol};
use crate::{limits, syntax};
use functions::FunctionSource;
use overloads::OverloadSets;
use scope::{Entity, ScopeId, Scopes};
use structs::StructSource;
use templates::{Template, TemplateId};

type Checked<'a> = &'a Expr<'a>;

struct Checker<'a, 'c> {
    arena: &'a Bump,
    options: &'c Options,
    names: &'c mut Interner,
    diagnostics: &'c mut Diagnostics,
    program: Program<'a>,
    scopes: Scopes<'a>,
    overloads: OverloadSets,
    here: Context,
    /// The statements of the blocks that are open, innermost last.
    statements: Vec<Stmt<'a>>,
    numbers: FxHashMap<Symbol, (Type, u64)>,
    last_number: Span,
    globals_buffer: Option<BufferId>,
    /// Before HLSL 2021: the variables of `for` loops, which a later declaration may replace.
    leaked_loop_variables: FxHashSet<VariableId>,
    has_unsupported_types: bool,
    depth: usize,

    /// By `StructId`.
    struct_sources: Vec<StructSource>,
    /// By `FunctionId`.
    function_sources: Vec<FunctionSource<'a>>,
    /// Methods whose bodies wait for the outermost struct to be complete.
    waiting_methods: Vec<FunctionId>,
    /// Instances whose bodies wait for the end of the source, with the use that asked for each.
    wanted_instances: Vec<(FunctionId, Span, usize)>,
    /// Static members of class templates, whose initializers are checked when they are first used.
    waiting_initializers: FxHashMap<VariableId, (ScopeId, &'a syntax::Expr<'a>)>,

    templates: Vec<Template<'a>>,
    /// `None` where substitution failed.
    instances: FxHashMap<(TemplateId, &'a [TemplateValue]), Option<Entity<'a>>>,
    /// Function templates that have bodies, by the scope and name that they define.
    template_bodies: FxHashMap<(ScopeId, Symbol), Vec<&'a syntax::Template<'a>>>,
    template_depth: usize,
    templates_are_abandoned: bool,
    /// Faults inside instances, kept out of reach of the attempts that take their own messages back.
    instance_faults: Vec<Diagnostic>,
}

/// Where the code being checked stands.
#[derive(Clone, Copy)]
struct Context {
    scope: ScopeId,
    function: Option<FunctionId>,
    /// In a method of a local struct: variables from before this one are not its own.
    first_local: VariableId,
    buffer: Option<BufferId>,
    open_structs: u32,
    is_instance: bool,
    /// False in `sizeof` and `decltype`.
    is_evaluated: bool,
    /// No one will read the messages, so they need no advice.
    is_quiet: bool,
    /// What `#pragma pack_matrix` says of the type being read.
    packs_by_row: Option<bool>,
    can_break: bool,
    can_continue: bool,
}

impl Context {
    fn at(scope: ScopeId) -> Context {
        Context {
            scope,
            function: None,
            first_local: VariableId(0),
            buffer: None,
            open_structs: 0,
            is_instance: false,
            is_evaluated: true,
            is_quiet: false,
            packs_by_row: None,
            can_break: false,
            can_continue: false,
        }
    }
}

pub fn check<'a>(
    source: &syntax::Source<'a>,
    arena: &'a Bump,
    options: &Options,
    names: &mut Interner,
    diagnostics: &mut Diagnostics,
) -> Program<'a> {
    let start = diagnostics.mark();
    let mut program = Program::default();
    program.variables.reserve(source.counts.variables);
    program.functions.reserve(source.counts.functions);
    let mut checker = Checker {
        arena,
        options,
        names,
        diagnostics,
        program,
        scopes: Scopes::new(source.counts),
        overloads: OverloadSets::default(),
        here: Context::at(ScopeId::GLOBAL),
        statements: Vec::new(),
        numbers: FxHashMap::default(),
        last_number: Span::NONE,
        globals_buffer: None,
        leaked_loop_variables: FxHashSet::default(),
        has_unsupported_types: false,
        depth: 0,
        struct_sources: Vec::new(),
        function_sources: Vec::with_capacity(source.counts.functions),
        waiting_methods: Vec::new(),
        wanted_instances: Vec::new(),
        waiting_initializers: FxHashMap::default(),
        templates: Vec::new(),
        instances: FxHashMap::default(),
        template_bodies: FxHashMap::default(),
        template_depth: 0,
        templates_are_abandoned: false,
        instance_faults: Vec::new(),
    };
    checker.declarations(source.declarations);
    checker.check_wanted_instances();
    checker.diagnostics.insert(start, checker.instance_faults);
    checker.program
}

impl<'a> Checker<'a, '_> {
    #[inline]
    fn node(&self, kind: ExprKind<'a>, ty: Type, span: Span) -> Checked<'a> {
        self.arena.alloc(Expr { kind, ty, span })
    }

    fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        if items.is_empty() { &[] } else { self.arena.alloc_slice_copy(items) }
    }

    /// The value that stands for something already reported.
    fn poison(&self, span: Span) -> Checked<'a> {
        self.node(ExprKind::Error, Type::ERROR, span)
    }

    #[cold]
    fn error(&mut self, span: Span, text: impl Into<String>) -> Checked<'a> {
        self.diagnostics.error(span, text);
        self.poison(span)
    }

    #[cold]
    fn report(&mut self, span: Span, text: impl Into<String>) {
        self.diagnostics.error(span, text);
    }

    /// For functions that return `None` once they have reported.
    #[cold]
    fn refuse<T>(&mut self, span: Span, text: impl Into<String>) -> Option<T> {
        self.diagnostics.error(span, text);
        None
    }

    /// Runs a check whose failure is an answer and not a fault.
    fn quietly<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.diagnostics.mark();
        let result = self.within(Context { is_quiet: true, ..self.here }, attempt);
        let result = result.filter(|_| !self.diagnostics.has_errors_since(mark));
        self.diagnostics.take_since(mark);
        result
    }

    fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.here, context);
        let result = check(self);
        self.here = outer;
        result
    }

    fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Context { scope, ..self.here }, check)
    }

    /// The parser bounds the nesting of what is written; templates and default arguments can add to it.
    #[inline]
    fn nested<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth > 2 * limits::NESTING {
            return self.refuse(span, format!("code is nested more than {} deep", limits::NESTING));
        }
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        Some(result)
    }

    fn is_at_least(&self, version: LanguageVersion) -> bool {
        self.options.language >= version
    }

    fn require_2021(&mut self, span: Span, feature: &str) {
        if !self.is_at_least(LanguageVersion::V2021) {
            self.error(span, format!("{feature} need HLSL 2021; pass `-HV 2021`"));
        }
    }

    fn kind(&self, ty: Type) -> TypeKind {
        self.program.types.kind(ty)
    }

    fn intern(&mut self, kind: TypeKind) -> Type {
        self.program.types.intern(kind)
    }

    /// A type's name, in backquotes.
    fn show(&self, ty: Type) -> String {
        format!("`{}`", self.program.describe(ty, self.names))
    }

    fn quote(&self, name: Symbol) -> String {
        format!("`{}`", &self.names[name])
    }
}
