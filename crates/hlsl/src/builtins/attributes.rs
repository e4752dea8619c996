//! The attributes that the language knows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// Means nothing for SPIR-V.
    Inert,

    Branch,
    Flatten,
    Loop,
    Unroll,
    NoInline,

    Shader,
    NumThreads,
    Domain,
    EarlyDepthStencil,
    Instance,
    MaxVertexCount,
    OutputControlPoints,
    OutputTopology,
    Partitioning,
    PatchConstantFunction,
    WaveOpsIncludeHelperLanes,
    RayPayload,

    WaveSize,
    /// An attribute that is just an execution mode.
    Mode(spirv::ExecutionMode),

    Binding,
    CounterBinding,
    Location,
    Index,
    BuiltIn,
    PushConstant,
    ShaderRecord {
        is_nv: bool,
    },
    ConstantId,
    Offset,
    CombinedImageSampler,
    ImageFormat,
    InputAttachmentIndex,
    AliasedPointer,

    BuiltInInput,
    BuiltInOutput,
    Capability,
    Extension,
    Decorate,
    DecorateId,
    DecorateString,
    ExecutionMode,
    StorageClass,
    Instruction,
    Literal,
    Reference,
}

bitflags::bitflags! {
    /// What an attribute may stand on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Subjects: u16 {
        const FUNCTION = 1;
        const PARAMETER = 2;
        const FIELD = 4;
        const GLOBAL = 8;
        const LOCAL = 16;
        const BUFFER = 32;
        const TYPE = 64;
        const BRANCH = 128;
        const LOOP = 256;
    }
}

impl Subjects {
    /// What a message calls one of them.
    pub fn name(self) -> &'static str {
        match self {
            Subjects::FUNCTION => "a function",
            Subjects::PARAMETER => "a parameter",
            Subjects::FIELD => "a field",
            Subjects::GLOBAL => "a global variable",
            Subjects::LOCAL => "a local variable",
            Subjects::BUFFER => "a buffer",
            Subjects::TYPE => "a type",
            _ => "this statement",
        }
    }
}

/// `arguments` has a letter for each: `i` an integer, `s` a string, `v` any value, `n` an integer or a
/// specialization constant. Those after `?` may be left out, and `*` repeats the one before it.
pub struct AttributeRow {
    pub name: &'static str,
    pub kind: AttributeKind,
    pub arguments: &'static str,
    pub subjects: Subjects,
}

const fn row(name: &'static str, kind: AttributeKind, arguments: &'static str, subjects: Subjects) -> AttributeRow {
    AttributeRow { name, kind, arguments, subjects }
}

const FUNCTION: Subjects = Subjects::FUNCTION;
const GLOBAL: Subjects = Subjects::GLOBAL;
const ANY: Subjects = Subjects::all();
const BOUND: Subjects = Subjects::GLOBAL.union(Subjects::BUFFER);
const STAGE_IO: Subjects = Subjects::FUNCTION.union(Subjects::PARAMETER).union(Subjects::FIELD);

use AttributeKind as A;
use spirv::ExecutionMode as Mode;

/// Letter case does not matter in these.
pub const ATTRIBUTES: &[AttributeRow] = &[
    row("unroll", A::Unroll, "?i", Subjects::LOOP),
    row("loop", A::Loop, "", Subjects::LOOP),
    row("fastopt", A::Loop, "", Subjects::LOOP),
    row("branch", A::Branch, "", Subjects::BRANCH),
    row("flatten", A::Flatten, "", Subjects::BRANCH),
    row("numthreads", A::NumThreads, "nnn", FUNCTION),
    row("shader", A::Shader, "s", FUNCTION),
    row("noinline", A::NoInline, "", FUNCTION),
    row("domain", A::Domain, "s", FUNCTION),
    row("earlydepthstencil", A::EarlyDepthStencil, "", FUNCTION),
    row("instance", A::Instance, "i", FUNCTION),
    row("maxvertexcount", A::MaxVertexCount, "i", FUNCTION),
    row("outputcontrolpoints", A::OutputControlPoints, "i", FUNCTION),
    row("outputtopology", A::OutputTopology, "s", FUNCTION),
    row("partitioning", A::Partitioning, "s", FUNCTION),
    row("patchconstantfunc", A::PatchConstantFunction, "s", FUNCTION),
    row("waveopsincludehelperlanes", A::WaveOpsIncludeHelperLanes, "", FUNCTION),
    row("raypayload", A::RayPayload, "", Subjects::TYPE),
    row("allow_uav_condition", A::Inert, "", ANY),
    row("call", A::Inert, "", ANY),
    row("forcecase", A::Inert, "", ANY),
    row("clipplanes", A::Inert, "", ANY),
    row("maxtessfactor", A::Inert, "", ANY),
    row("rootsignature", A::Inert, "", ANY),
    row("groupsharedlimit", A::Inert, "", ANY),
    row("wavesize", A::WaveSize, "i?ii", FUNCTION),
    row("wavesensitive", A::Inert, "", ANY),
    row("experimental", A::Inert, "", ANY),
    row("nodiscard", A::Inert, "", ANY),
    row("noreturn", A::Inert, "", ANY),
    row("maybe_unused", A::Inert, "", ANY),
    row("deprecated", A::Inert, "", ANY),
    row("nodelaunch", A::Inert, "", ANY),
    row("nodeid", A::Inert, "", ANY),
    row("nodeisprogramentry", A::Inert, "", ANY),
    row("nodedispatchgrid", A::Inert, "", ANY),
    row("nodemaxdispatchgrid", A::Inert, "", ANY),
    row("nodelocalrootargumentstableindex", A::Inert, "", ANY),
    row("nodeshareinputof", A::Inert, "", ANY),
    row("nodemaxrecursiondepth", A::Inert, "", ANY),
    row("nodetrackrwinputsharing", A::Inert, "", ANY),
    row("nodearraysize", A::Inert, "", ANY),
    row("maxrecords", A::Inert, "", ANY),
    row("maxrecordssharedwith", A::Inert, "", ANY),
    row("allowsparsenodes", A::Inert, "", ANY),
    row("unboundedsparsenodes", A::Inert, "", ANY),
];

/// Those of the namespace `vk`.
pub const VULKAN_ATTRIBUTES: &[AttributeRow] = &[
    row("binding", A::Binding, "i?i", BOUND),
    row("counter_binding", A::CounterBinding, "i", GLOBAL),
    row("location", A::Location, "i", STAGE_IO),
    row("index", A::Index, "i", STAGE_IO),
    row("builtin", A::BuiltIn, "s", STAGE_IO),
    row("push_constant", A::PushConstant, "", GLOBAL),
    row("shader_record_nv", A::ShaderRecord { is_nv: true }, "", BOUND),
    row("shader_record_ext", A::ShaderRecord { is_nv: false }, "", BOUND),
    row("constant_id", A::ConstantId, "i", GLOBAL),
    row("offset", A::Offset, "i", GLOBAL.union(Subjects::FIELD)),
    row("combinedImageSampler", A::CombinedImageSampler, "", GLOBAL),
    row("image_format", A::ImageFormat, "s", ANY),
    row("input_attachment_index", A::InputAttachmentIndex, "i", GLOBAL),
    row("aliased_pointer", A::AliasedPointer, "", ANY),
    row("post_depth_coverage", A::Mode(Mode::PostDepthCoverage), "", FUNCTION),
    row("early_and_late_tests", A::Mode(Mode::EarlyAndLateFragmentTestsAMD), "", FUNCTION),
    row("depth_unchanged", A::Mode(Mode::DepthUnchanged), "", FUNCTION),
    row("stencil_ref_unchanged_front", A::Mode(Mode::StencilRefUnchangedFrontAMD), "", FUNCTION),
    row("stencil_ref_greater_equal_front", A::Mode(Mode::StencilRefGreaterFrontAMD), "", FUNCTION),
    row("stencil_ref_less_equal_front", A::Mode(Mode::StencilRefLessFrontAMD), "", FUNCTION),
    row("stencil_ref_unchanged_back", A::Mode(Mode::StencilRefUnchangedBackAMD), "", FUNCTION),
    row("stencil_ref_greater_equal_back", A::Mode(Mode::StencilRefGreaterBackAMD), "", FUNCTION),
    row("stencil_ref_less_equal_back", A::Mode(Mode::StencilRefLessBackAMD), "", FUNCTION),
    row("ext_builtin_input", A::BuiltInInput, "i", GLOBAL),
    row("ext_builtin_output", A::BuiltInOutput, "i", GLOBAL),
    row("ext_capability", A::Capability, "i", ANY),
    row("ext_extension", A::Extension, "s", ANY),
    row("ext_decorate", A::Decorate, "i?i*", ANY),
    row("ext_decorate_id", A::DecorateId, "i?v*", ANY),
    row("ext_decorate_string", A::DecorateString, "i?s*", ANY),
    row("spvexecutionmode", A::ExecutionMode, "i", FUNCTION),
    row("ext_storage_class", A::StorageClass, "i", ANY),
    row("ext_instruction", A::Instruction, "i?s", FUNCTION),
    row("ext_literal", A::Literal, "", Subjects::PARAMETER),
    row("ext_reference", A::Reference, "", Subjects::PARAMETER),
];
