//! Finds what the source asks for and SPIR-V cannot express.

use spirefly_diagnostics::Span;
use spirefly_target::SpirvVersion;
use spirv::{ExecutionModel, ImageOperands, Op as Core, StorageClass};

use super::inputs;
use crate::{Function, Module, Op, Operand, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("the offset must be a constant here; only gathers take one that varies")]
    VaryingOffset,
    #[error("{0} must be a constant")]
    VaryingOperand(&'static str),
    #[error("only a pixel shader's input, or a part of one, can be evaluated at another place or vertex")]
    NotAnInput,
    #[error(
        "derivatives, and sampling with an implicit level of detail, need a pixel, compute, mesh or amplification shader"
    )]
    NoDerivatives,
    #[error("an atomic operation needs a buffer, a texture or `groupshared` memory, not a local or static variable")]
    LocalAtomic,
    #[error("only compute, mesh and amplification shaders have `groupshared` memory")]
    NoGroup,
    #[error("this resource is used before anything is assigned to it")]
    UnassignedResource,
    #[error("cannot tell which resource this is: SPIR-V cannot keep resources in memory or pass them between modules")]
    UnknownResource,
    #[error("the sampler of a combined image and sampler can sample only its own image")]
    BorrowedSampler,
    #[error("two-dimensional derivatives need `numthreads` with even X and Y, or X a multiple of 4 and Y and Z of 1")]
    NoQuads,
}

pub(super) fn has_derivatives(model: ExecutionModel) -> bool {
    use ExecutionModel::*;
    matches!(model, Fragment | GLCompute | MeshEXT | TaskEXT)
}

/// The position of the value that goes with one bit of the image operands, if the bit is set.
fn image_operand(function: &Function, at: usize, bit: ImageOperands) -> Option<usize> {
    let mask_at = function.insts[at].op.image_operands_at()?;
    let mask = function.operands(at).get(mask_at)?.literal().filter(|mask| mask & bit.bits() != 0)?;
    let before = mask & (bit.bits() - 1);
    Some(mask_at + 1 + before.count_ones() as usize + usize::from(before & ImageOperands::GRAD.bits() != 0))
}

/// Drops an `Offset` of zero, and switches any other constant one to `ConstOffset`.
pub(super) fn settle_offsets(module: &Module, function: &mut Function) {
    for at in 0..function.insts.len() {
        let Some(offset) = image_operand(function, at, ImageOperands::OFFSET) else { continue };
        let value = function.arg(at, offset);
        if let Some(mask_at) = function.insts[at].op.image_operands_at()
            && module.as_constant(value).is_some_and(|constant| *constant != crate::Constant::Undef)
            && let Operand::Literal(mask) = &mut function.operands_mut(at)[mask_at]
        {
            *mask ^= ImageOperands::OFFSET.bits();
            if module.is_zero(value) {
                let unused = if *mask == 0 { mask_at..=offset } else { offset..=offset };
                let mut operands = function.operands(at).to_vec();
                operands.drain(unused);
                function.set_operands(at, operands);
            } else {
                *mask |= ImageOperands::CONST_OFFSET.bits();
            }
        }
    }
}

/// The operand that SPIR-V wants to be a constant, and its name for a person.
fn constant_operand(op: Core, version: SpirvVersion) -> Option<(usize, &'static str)> {
    use Core::*;
    match op {
        GroupNonUniformQuadBroadcast | GroupNonUniformBroadcast if version < SpirvVersion::V1_5 => {
            Some((2, "before Vulkan 1.2, the lane to read"))
        }
        ImageGather | ImageSparseGather => Some((2, "the component to gather")),
        ControlBarrier => Some((2, "what a barrier orders")),
        MemoryBarrier => Some((1, "what a barrier orders")),
        ReadClockKHR => Some((0, "the scope of a clock")),
        _ => None,
    }
}

/// Faults that more folding, promotion or unrolling may remove.
pub(super) fn early_faults(
    module: &Module,
    function: &Function,
    version: SpirvVersion,
    derivatives: bool,
) -> Vec<(Span, Fault)> {
    let fault = |at: usize| {
        let op = function.insts[at].op;
        let varies = |index: usize| module.as_constant(function.arg(at, index)).is_none();
        if inputs::reads_input_anew(op) && !inputs::can_trace(module, function, at) {
            return Some(Fault::NotAnInput);
        } else if op.takes_derivatives() && !derivatives {
            return Some(Fault::NoDerivatives);
        } else if image_operand(function, at, ImageOperands::OFFSET).is_some_and(varies) && !op.is_gather() {
            return Some(Fault::VaryingOffset);
        } else if image_operand(function, at, ImageOperands::CONST_OFFSETS).is_some_and(varies) {
            return Some(Fault::VaryingOperand("each of the four offsets"));
        } else if is_unassigned(module, function, at) {
            return Some(Fault::UnassignedResource);
        }
        let Op::Core(op) = op else { return None };
        constant_operand(op, version).filter(|&(index, _)| varies(index)).map(|(_, what)| Fault::VaryingOperand(what))
    };
    faults(function, fault)
}

fn is_unassigned(module: &Module, function: &Function, at: usize) -> bool {
    let is_undefined_pointer =
        |value: Value| module.is_undef(value) && module.types.holds_pointer(module.type_of(value));
    let op = function.insts[at].op;
    let is_use = !op.is_rearrangement() && !matches!(op, Op::Param | Op::Jump | Op::Core(Core::Select));
    is_use && function.args(at).next().is_some_and(is_undefined_pointer)
}

/// Faults in the code as it will be written.
pub(super) fn late_faults(module: &Module, function: &Function) -> Vec<(Span, Fault)> {
    let types = &module.types;
    let is_grouped = |entry: &crate::EntryPoint| {
        use ExecutionModel::*;
        matches!(entry.model, GLCompute | MeshEXT | TaskEXT | MeshNV | TaskNV)
    };
    let has_groups =
        function.export.is_some() || module.entry_points.is_empty() || module.entry_points.iter().any(is_grouped);
    let fault = |at: usize| {
        let inst = &function.insts[at];
        let type_of = |index: usize| function.type_of(module, function.arg(at, index));
        let makes_pointer = inst.op.derives_pointer() || matches!(inst.op, Op::Raw(_));
        let is_passed = function.parameters().contains(&at)
            && types.as_pointer(inst.ty).is_some_and(|(_, to)| !types.holds_pointer(to));
        match inst.op {
            _ if is_unassigned(module, function, at) => Some(Fault::UnassignedResource),
            _ if types.holds_pointer(inst.ty) && !makes_pointer && !is_passed => Some(Fault::UnknownResource),
            Op::Core(Core::Store) if types.holds_pointer(type_of(1)) => Some(Fault::UnknownResource),
            Op::Return if types.holds_pointer(function.result) => Some(Fault::UnknownResource),
            Op::Core(Core::SampledImage) if types.image(type_of(1)).is_some() => Some(Fault::BorrowedSampler),
            op if !has_groups
                && (op.is_atomic() || matches!(op, Op::Core(Core::Load | Core::Store)))
                && matches!(types.as_pointer(type_of(0)), Some((StorageClass::Workgroup, _))) =>
            {
                Some(Fault::NoGroup)
            }
            op if op.is_atomic() => {
                let class = types.as_pointer(type_of(0))?.0;
                matches!(class, StorageClass::Function | StorageClass::Private).then_some(Fault::LocalAtomic)
            }
            _ => None,
        }
    };
    faults(function, fault)
}

fn faults(function: &Function, fault: impl Fn(usize) -> Option<Fault>) -> Vec<(Span, Fault)> {
    (0..function.insts.len()).filter_map(|at| Some((function.insts[at].span, fault(at)?))).collect()
}
