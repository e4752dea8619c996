//! Operations, and what each may do.

use spirv::GlslStd450Op as Glsl;
use spirv::Op as Core;

use crate::FunctionId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A SPIR-V instruction, with its operands after the result id. Never a branch, a call or a variable.
    Core(Core),
    /// An instruction of GLSL.std.450.
    Glsl(Glsl),
    /// An instruction of another extended set, whose name is the first operand, a string. Never removed.
    Extended(u32),
    /// An opcode from inline SPIR-V, which is never rewritten. It has a result unless its type is void.
    Raw(u32),
    Call(FunctionId),
    /// `value, kind, operands…`: puts a decoration on a value.
    Decorate,
    /// `value, source variable, path…`: tells a debugger what a promoted variable now holds. Keeps nothing alive.
    Note,

    // The passes resolve these, so the writer never sees them. `Builder` describes each.
    Convert,
    Index,
    View,
    NonUniform,
    AtVertex,

    /// `condition, selection control`
    If,
    Else,
    /// `loop control, its parameters…`
    Loop,
    /// `selector, selection control`
    Switch,
    /// Its operands are the constants that lead here.
    Case,
    /// A block that runs once, and that a jump can leave early.
    Region,
    End,
    /// A value that jumps deliver. After `Loop` and `Case`, its operand is the value on entry from the opener.
    Param,
    Jump,
    /// With the result, if the function has one.
    Return,
    /// What is left of an erased instruction.
    Nop,
}

/// What an instruction may do, from the most freedom for the passes to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Depends on its operands alone, and is harmless with any of them.
    Pure,
    /// Depends on its operands alone, but must not run where the source does not run it.
    Guarded,
    /// Depends on memory that may change.
    Reads,
    /// Depends on which invocations run it together, so it stays where it was written.
    Convergent,
    /// Has an effect, so it is never removed.
    Writes,
    /// Computes nothing: gives the function its shape, or is a note.
    Control,
}

impl From<Core> for Op {
    fn from(op: Core) -> Op {
        Op::Core(op)
    }
}

impl From<Glsl> for Op {
    fn from(op: Glsl) -> Op {
        Op::Glsl(op)
    }
}

impl Op {
    #[inline]
    pub fn effect(self) -> Effect {
        match self {
            Op::Core(op) => core_effect(op),
            Op::Glsl(Glsl::Modf | Glsl::Frexp) => Effect::Writes,
            Op::Glsl(_) if self.is_interpolation() => Effect::Convergent,
            Op::Glsl(_) | Op::Convert | Op::View | Op::NonUniform | Op::Nop => Effect::Pure,
            Op::Index | Op::AtVertex => Effect::Guarded,
            // Its types may be unknown to us, so it is dropped if unused, and otherwise left as it is.
            Op::Raw(opcode) if Core::from_u32(opcode).is_some_and(|op| core_effect(op) == Effect::Pure) => {
                Effect::Reads
            }
            Op::Extended(_) | Op::Raw(_) | Op::Call(_) | Op::Decorate => Effect::Writes,
            _ => Effect::Control,
        }
    }

    /// Whether it stays even if nothing uses its result. It does in DXC, and so keeps what it reads in the interface.
    #[inline]
    pub(crate) fn stays_unused(self) -> bool {
        use Core::*;
        matches!(self, Op::Core(op) if within(op, GroupNonUniformElect, GroupNonUniformQuadSwap)
            || within(op, RayQueryGetRayTMinKHR, RayQueryGetIntersectionWorldToObjectKHR)
            || matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | GroupNonUniformPartitionEXT)
            || op == RayQueryGetIntersectionTypeKHR)
    }

    pub(crate) fn is_opener(self) -> bool {
        matches!(self, Op::If | Op::Loop | Op::Switch | Op::Region)
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Core::*;
        matches!(
            self,
            Op::Jump
                | Op::Return
                | Op::Core(
                    Kill | TerminateInvocation
                        | Unreachable
                        | TerminateRayKHR
                        | IgnoreIntersectionKHR
                        | EmitMeshTasksEXT
                )
        )
    }

    /// Whether its result points into what its first operand points at.
    #[inline]
    pub(crate) fn derives_pointer(self) -> bool {
        matches!(self, Op::Core(Core::AccessChain | Core::ImageTexelPointer) | Op::View | Op::NonUniform)
    }

    /// Whether each component of a vector result depends only on the same component of its vector operands.
    pub(crate) fn is_lanewise(self) -> bool {
        use Core::*;
        match self {
            Op::Core(op) => {
                within(op, ConvertFToU, FConvert)
                    || within(op, SNegate, VectorTimesScalar)
                    || within(op, LogicalEqual, FUnordGreaterThanEqual)
                    || within(op, ShiftRightLogical, BitCount)
            }
            Op::Glsl(op) => {
                (Glsl::Round as u32..=Glsl::InverseSqrt as u32).contains(&(op as u32))
                    || (Glsl::FMin as u32..=Glsl::Fma as u32).contains(&(op as u32))
                    || matches!(op, Glsl::NMin | Glsl::NMax | Glsl::NClamp)
            }
            _ => false,
        }
    }

    /// Whether it only moves the parts of composites around.
    pub(crate) fn is_rearrangement(self) -> bool {
        matches!(self, Op::Core(op) if within(op, Core::VectorExtractDynamic, Core::CopyObject))
            || matches!(self, Op::Convert | Op::Index)
    }

    pub fn is_interpolation(self) -> bool {
        matches!(self, Op::Glsl(Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset))
    }

    pub fn is_atomic(self) -> bool {
        use Core::*;
        matches!(self, Op::Core(op) if within(op, AtomicLoad, AtomicXor)
            || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT))
    }

    /// Whether it compares values across a quad of pixels, openly or to choose a level of detail.
    pub(crate) fn takes_derivatives(self) -> bool {
        use Core::*;
        matches!(self, Op::Core(op) if within(op, DPdx, FwidthCoarse) || matches!(op,
            ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod | ImageSparseSampleImplicitLod | ImageSparseSampleDrefImplicitLod
            | ImageQueryLod))
    }

    /// The position of the mask of image operands, for an instruction that may have one.
    pub fn image_operands_at(self) -> Option<usize> {
        use Core::*;
        let Op::Core(op) = self else { return None };
        match op {
            ImageSampleImplicitLod | ImageSampleExplicitLod | ImageFetch | ImageRead => Some(2),
            ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod | ImageSparseFetch | ImageSparseRead => Some(2),
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageWrite => Some(3),
            ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => Some(3),
            _ => self.is_gather().then_some(3),
        }
    }

    pub(crate) fn is_gather(self) -> bool {
        use Core::*;
        matches!(self, Op::Core(ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather))
    }
}

/// SPIR-V numbers related opcodes in runs.
#[inline]
pub(crate) fn within(op: Core, first: Core, last: Core) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

#[inline]
fn core_effect(op: Core) -> Effect {
    use Core::*;
    match op {
        AccessChain | SampledImage | Image | ImageSparseTexelsResident => Effect::Pure,
        // Dividing an integer by zero is undefined behaviour, and so is an index out of range.
        UDiv | SDiv | UMod | SRem | SMod | VectorExtractDynamic | VectorInsertDynamic => Effect::Guarded,
        ArrayLength | ImageTexelPointer => Effect::Guarded,
        _ if within(op, VectorShuffle, Transpose) || within(op, ConvertFToU, BitCount) => Effect::Pure,
        _ if within(op, SDot, SUDotAccSat) => Effect::Pure,
        Load | ImageRead | ImageSparseRead | IsHelperInvocationEXT => Effect::Reads,
        ImageWrite => Effect::Writes,
        _ if Op::Core(op).takes_derivatives() => Effect::Convergent,
        // Sampled images do not change while a shader runs.
        _ if within(op, ImageSampleExplicitLod, ImageQuerySamples) => Effect::Guarded,
        _ if within(op, ImageSparseSampleExplicitLod, ImageSparseDrefGather) => Effect::Guarded,
        _ if within(op, GroupNonUniformElect, GroupNonUniformQuadSwap) => Effect::Convergent,
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | GroupNonUniformPartitionEXT => Effect::Convergent,
        RayQueryGetIntersectionTypeKHR => Effect::Reads,
        _ if within(op, RayQueryGetRayTMinKHR, RayQueryGetIntersectionWorldToObjectKHR) => Effect::Reads,
        _ => Effect::Writes,
    }
}
