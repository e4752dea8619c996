//! The passes, and the order in which they run.
//!
//! Afterwards every instruction is one that SPIR-V has, every pointer leads to a known variable, and every jump is one
//! that structured control flow allows.

mod check;
mod choices;
mod exits;
mod expand;
mod extracts;
mod inline;
mod inputs;
mod interface;
mod liveness;
mod narrow;
mod nesting;
mod non_uniform;
mod precise;
mod promote;
mod rewrite;
mod simplify;
mod spared;
mod trips;
mod unread;
mod unroll;
mod views;

use spirefly_diagnostics::{Diagnostics, Span};
use spirefly_target::Environment;

use self::check::Fault;
use self::promote::Promoting;
use self::simplify::Effort;
use self::unroll::Unrolling;
use crate::builder::Rules;
use crate::{Function, FunctionId, Module, Value};

#[derive(Clone, Debug)]
pub struct PassOptions {
    /// Without this, code is only made legal: variables and unused values stay.
    pub optimize: bool,
    /// No rewrite may change a float's rounding, or its treatment of zeros, infinities and NaNs.
    pub ieee_strict: bool,
    /// Resources stay even if unused.
    pub preserve_bindings: bool,
    /// Stage inputs stay even if unused.
    pub preserve_interface: bool,
    /// Keep track of inlined calls and of the values of promoted variables, for a debugger.
    pub debug_info: bool,
    pub environment: Environment,
    /// Called with the name of each pass and the text of the function that it made.
    pub dump: Option<fn(&str, &str)>,
}

impl Default for PassOptions {
    fn default() -> Self {
        PassOptions {
            optimize: true,
            ieee_strict: false,
            preserve_bindings: false,
            preserve_interface: false,
            debug_info: false,
            environment: Environment::default(),
            dump: None,
        }
    }
}

/// Each is tried only if the one before leaves a fault. Optimization starts at [`OPTIMIZING`].
const EFFORTS: [Effort; 4] = [
    Effort { promoting: Promoting::Needed, keep_unused: true, unrolling: Unrolling::Never },
    Effort { promoting: Promoting::All, keep_unused: true, unrolling: Unrolling::Marked },
    Effort { promoting: Promoting::All, keep_unused: false, unrolling: Unrolling::Marked },
    Effort { promoting: Promoting::All, keep_unused: false, unrolling: Unrolling::Forced },
];
const OPTIMIZING: usize = 2;

/// A pass that removes one thing that SPIR-V lacks, and returns whether it found any.
type Lowering = fn(&mut Module, &mut Function, Rules) -> bool;

const LOWERINGS: [(&str, Lowering); 3] = [("choices", choices::run), ("views", views::run), ("expand", expand::run)];

/// Makes a module legal and, if asked, small. If this reports an error, the module must not be written.
pub fn run(module: &mut Module, options: &PassOptions, diagnostics: &mut Diagnostics) {
    let rules = Rules {
        optimize: options.optimize,
        forward_stores: options.optimize,
        ieee_strict: options.ieee_strict,
        debug_info: options.debug_info,
        version: options.environment.spirv,
    };
    // The passes read one function while they add types and constants for another.
    let mut functions = std::mem::take(&mut module.functions);
    let mut pipeline =
        Pipeline { module, options, rules, faults: Vec::new(), per_vertex: Default::default(), spared: Vec::new() };
    if let Err(id) = pipeline.run(&mut functions) {
        let text = format!("with its calls inlined, this function has over {} instructions", inline::SIZE_LIMIT);
        diagnostics.error(functions[id.index()].span, text);
    }
    let Pipeline { mut faults, spared, .. } = pipeline;
    module.functions = functions;
    if faults.is_empty() {
        faults = interface::group_derivatives(module);
    }
    interface::drop_unused(module, options, &spared);
    for (span, fault) in faults {
        diagnostics.error(span, fault.to_string());
    }
}

struct Pipeline<'a> {
    module: &'a mut Module,
    options: &'a PassOptions,
    rules: Rules,
    faults: Vec<(Span, Fault)>,
    per_vertex: inputs::PerVertex,
    spared: Vec<Value>,
}

impl Pipeline<'_> {
    /// Fails with the function that is too large.
    fn run(&mut self, functions: &mut [Function]) -> Result<(), FunctionId> {
        precise::run(self.module, functions);
        let plan = inline::Plan::new(self.module, functions, self.options.optimize);
        if self.module.prunes_interface && self.options.preserve_interface && self.options.optimize {
            self.spared = spared::inputs(self.module, functions, &plan, self.rules);
        }
        for id in &plan.order {
            let function = &mut functions[id.index()];
            self.done("input", function);
            if self.options.optimize {
                simplify::run_once(self.module, function, self.rules, EFFORTS[OPTIMIZING]);
                self.done("shrink", function);
            }
        }
        plan.oversized(functions).map_or(Ok(()), Err)?;
        let mut results = Vec::new();
        for &id in plan.order.iter().filter(|id| plan.stays[id.index()]) {
            let mut function = inline::run(self.module, functions, &plan, id, self.rules);
            self.done("inline", &function);
            let effort = self.settle(&mut function, self.has_derivatives(functions, id));
            let is_entry = self.module.entry_points.iter().any(|entry| entry.function == id);
            if self.options.optimize && is_entry && unread::run(self.module, &mut function) {
                simplify::run(self.module, &mut function, self.rules, effort);
                self.done("unread", &function);
            }
            results.push((id, function, effort));
        }
        functions
            .iter_mut()
            .for_each(|function| *function = Function::new(function.name, function.result, function.span));
        if self.faults.is_empty() {
            self.per_vertex = inputs::widen_marked(self.module);
            for (_, function, effort) in &mut results {
                if inputs::trace(self.module, function, self.rules, &mut self.per_vertex) {
                    self.clean_up("inputs", function, *effort);
                }
            }
            for (id, mut function, effort) in results {
                self.lower(&mut function, effort);
                functions[id.index()] = function;
            }
        }
        Ok(())
    }

    /// Whether every entry point that reaches a function can take derivatives.
    fn has_derivatives(&self, functions: &[Function], id: FunctionId) -> bool {
        let mut lacking = self.module.entry_points.iter().filter(|entry| !check::has_derivatives(entry.model));
        !lacking.any(|entry| crate::module::reached_from(functions, entry.function).contains(&id))
    }

    /// Simplifies with the least effort that leaves no fault, and returns that effort.
    fn settle(&mut self, function: &mut Function, has_derivatives: bool) -> Effort {
        let mut faults = Vec::new();
        for &effort in &EFFORTS[if self.options.optimize { OPTIMIZING } else { 0 }..] {
            simplify::run(self.module, function, self.rules, effort);
            self.done("simplify", function);
            faults = check::early_faults(self.module, function, self.rules.version, has_derivatives);
            if faults.is_empty() {
                return Effort { unrolling: Unrolling::Never, ..effort };
            }
        }
        self.faults.extend(faults);
        EFFORTS[OPTIMIZING]
    }

    fn lower(&mut self, function: &mut Function, effort: Effort) {
        if !self.per_vertex.is_empty() {
            inputs::read_first_vertex(self.module, function, self.rules, &self.per_vertex);
        }
        for (name, lowering) in LOWERINGS {
            if lowering(self.module, function, self.rules) {
                self.clean_up(name, function, effort);
            }
        }
        // Cleaning up can change which regions are a loop's `continue`, so look again until nothing is left.
        while exits::run(self.module, function, self.rules) {
            self.clean_up("exits", function, effort);
        }
        non_uniform::run(self.module, function);
        extracts::run(function);
        check::settle_offsets(self.module, function);
        self.done("finish", function);
        self.faults.extend(check::late_faults(self.module, function));
    }

    fn clean_up(&mut self, name: &str, function: &mut Function, effort: Effort) {
        self.done(name, function);
        // Promotion would turn the variables that `expand` makes back into indexed values.
        simplify::run(self.module, function, self.rules, Effort { promoting: Promoting::Needed, ..effort });
        self.done("clean up", function);
    }

    fn done(&self, name: &str, function: &Function) {
        if let Some(dump) = self.options.dump {
            dump(name, &crate::text::print_function(self.module, function));
        }
        if cfg!(debug_assertions)
            && let Err(error) = crate::verify(self.module, function)
        {
            panic!("after {name}: {error}\n{}", crate::text::print_function(self.module, function));
        }
    }
}
