// Numbers from the SPIR-V specification, and pointers to group-shared memory, for use with inline SPIR-V.

#ifndef _HLSL_VK_SPIRV_H_
#define _HLSL_VK_SPIRV_H_

namespace vk {

enum StorageClass {
    StorageClassWorkgroup = 4,
};

// The invocations that take part in an operation.
enum Scope {
    ScopeCrossDevice,
    ScopeDevice,
    ScopeWorkgroup,
    ScopeSubgroup,
    ScopeInvocation,
    ScopeQueueFamily,
    ScopeShaderCallKHR,
    ScopeQueueFamilyKHR = ScopeQueueFamily,
    ScopeMax = 0x7fffffff,
};

// The "Memory Operands" of a load or a store.
enum MemoryAccessMask {
    MemoryAccessMaskNone = 0,
    MemoryAccessVolatileMask = 1 << 0,
    MemoryAccessAlignedMask = 1 << 1,
    MemoryAccessNontemporalMask = 1 << 2,
    MemoryAccessMakePointerAvailableMask = 1 << 3,
    MemoryAccessMakePointerVisibleMask = 1 << 4,
    MemoryAccessNonPrivatePointerMask = 1 << 5,
    MemoryAccessAliasScopeINTELMaskMask = 1 << 16,
    MemoryAccessNoAliasINTELMaskMask = 1 << 17,
    MemoryAccessMakePointerAvailableKHRMask = MemoryAccessMakePointerAvailableMask,
    MemoryAccessMakePointerVisibleKHRMask = MemoryAccessMakePointerVisibleMask,
    MemoryAccessNonPrivatePointerKHRMask = MemoryAccessNonPrivatePointerMask,
};

// A matrix's place in `A * B + Accumulator`.
enum CooperativeMatrixUse {
    CooperativeMatrixUseMatrixAKHR,
    CooperativeMatrixUseMatrixBKHR,
    CooperativeMatrixUseMatrixAccumulatorKHR,
    CooperativeMatrixUseMax = 0x7fffffff,
};

// The order of a matrix's components in memory.
enum CooperativeMatrixLayout {
    CooperativeMatrixLayoutRowMajorKHR,
    CooperativeMatrixLayoutColumnMajorKHR,
    CooperativeMatrixLayoutRowBlockedInterleavedARM = 4202,
    CooperativeMatrixLayoutColumnBlockedInterleavedARM,
    CooperativeMatrixLayoutMax = 0x7fffffff,
};

// How a multiply-add treats integer components.
enum CooperativeMatrixOperandsMask {
    CooperativeMatrixOperandsMaskNone = 0,
    CooperativeMatrixOperandsMatrixASignedComponentsKHRMask = 1 << 0,
    CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask = 1 << 1,
    CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask = 1 << 2,
    CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask = 1 << 3,
    CooperativeMatrixOperandsSaturatingAccumulationKHRMask = 1 << 4,
};

// A pointer into `groupshared` memory. It is const because a pointer that varies needs the VariablePointers capability.
template <typename Pointee>
using WorkgroupSpirvPointer =
    const SpirvOpaqueType</* OpTypePointer */ 32, Literal<integral_constant<uint, StorageClassWorkgroup> >, Pointee>;

// The address of a `groupshared` variable, or of a part of one.
template <typename Pointee>
[[vk::ext_instruction(/* OpCopyObject */ 83)]]
WorkgroupSpirvPointer<Pointee> GetGroupSharedAddress([[vk::ext_reference]] Pointee variable);

}  // namespace vk

#endif
