//! Settles what a module shows to its pipeline: the unused variables that stay, and the modes that the code implies.

use spirefly_diagnostics::Span;
use spirv::{BuiltIn, Decoration as Kind, ExecutionMode as Mode, ExecutionModel, StorageClass};

use super::PassOptions;
use super::check::Fault;
use crate::{EntryPoint, ExecutionMode, Global, Module, Operand, Value};

/// Leaves in each entry point's interface, and marks to keep, only what is written whether used or not.
pub(super) fn drop_unused(module: &mut Module, options: &PassOptions, spared: &[Value]) {
    let keeps_all = !options.optimize && !module.prunes_interface;
    // Pruning only strikes variables off the list, and it takes the optimizer to remove those that were preserved.
    let keeps_interface = keeps_all || (options.preserve_interface && !(module.prunes_interface && options.optimize));
    let mut entry_points = std::mem::take(&mut module.entry_points);
    for entry in &mut entry_points {
        // The next stage may read an output, and a per-sample input changes how often the shader runs.
        let stays = |global: &Global| {
            (module.class_of(global) == StorageClass::Output && !module.prunes_interface)
                || global.has(Kind::Sample)
                || matches!(global.built_in(), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
        };
        entry.interface.retain(|&variable| {
            keeps_interface || spared.contains(&variable) || module.as_global(variable).is_some_and(stays)
        });
    }
    module.entry_points = entry_points;
    let interface_lists_all = options.environment.spirv >= spirefly_target::SpirvVersion::V1_4;
    for global in &mut module.globals {
        let is_push_constant = matches!(module.types.as_pointer(global.ty), Some((StorageClass::PushConstant, _)));
        let is_listed = keeps_all || (keeps_interface && interface_lists_all);
        global.keep |=
            (global.has(Kind::Binding) && (is_listed || options.preserve_bindings)) || (is_push_constant && is_listed);
    }
}

/// Says how the threads of a work group form quads, if they take derivatives or work on quads.
pub(super) fn group_derivatives(module: &mut Module) -> Vec<(Span, Fault)> {
    let mut faults = Vec::new();
    for index in 0..module.entry_points.len() {
        let entry = &module.entry_points[index];
        let has_mode = |mode: Mode| entry.modes.iter().any(|other| other.mode == mode as u32);
        if entry.model == ExecutionModel::Fragment
            || has_mode(Mode::DerivativeGroupQuadsKHR)
            || has_mode(Mode::DerivativeGroupLinearKHR)
        {
            continue;
        }
        let mut code = module.reached_from(entry.function).into_iter().flat_map(|id| &module.function(id).insts);
        let derivative = code.find(|inst| inst.op.takes_derivatives());
        if derivative.is_none() && !entry.works_on_quads {
            continue;
        }
        let mode = match group_size(module, entry) {
            Some([x, 1, 1]) if x % 4 == 0 => Mode::DerivativeGroupLinearKHR,
            Some([x, y, _]) if x % 2 != 0 || y % 2 != 0 => {
                faults.extend(derivative.map(|derivative| (derivative.span, Fault::NoQuads)));
                continue;
            }
            _ => Mode::DerivativeGroupQuadsKHR,
        };
        module.entry_points[index].modes.push(ExecutionMode::new(mode, &[]));
    }
    faults
}

fn group_size(module: &Module, entry: &EntryPoint) -> Option<[u32; 3]> {
    let size =
        entry.modes.iter().find(|mode| [Mode::LocalSize as u32, Mode::LocalSizeId as u32].contains(&mode.mode))?;
    let number = |operand: &Operand| operand.literal().or_else(|| Some(module.default_bits(operand.value()?)? as u32));
    size.operands.iter().map(number).collect::<Option<Vec<u32>>>()?.try_into().ok()
}
