// Matrices that the invocations of a scope hold and multiply together: SPV_KHR_cooperative_matrix.
// The device lists the component types and sizes that it can multiply.

#ifndef _HLSL_VK_KHR_COOPERATIVE_MATRIX_H_
#define _HLSL_VK_KHR_COOPERATIVE_MATRIX_H_

#if __SPIRV_MAJOR_VERSION__ == 1 && __SPIRV_MINOR_VERSION__ < 6
#error "cooperative matrices need SPIR-V 1.6: add -fspv-target-env=vulkan1.3"
#endif

#include <vk/opcode_selector.h>
#include <vk/spirv.h>

// The compiler knows this one by its name, as the instruction's operand is a type.
template <typename Matrix> uint __builtin_spv_CooperativeMatrixLengthKHR();

namespace vk {
namespace khr {
namespace detail {

template <typename Pointee>
using FunctionPointer = SpirvOpaqueType</* OpTypePointer */ 32, Literal<integral_constant<uint, /* Function */ 7> >, Pointee>;

template <typename T, typename Pointer>
[[vk::ext_instruction(/* OpLoad */ 61)]] T read(Pointer pointer);

template <typename T, typename Pointer>
[[vk::ext_instruction(/* OpStore */ 62)]] void write(Pointer pointer, T value);

template <typename Pointer, typename Matrix>
[[vk::ext_instruction(/* OpAccessChain */ 65)]] Pointer componentOf([[vk::ext_reference]] Matrix local, uint index);

template <typename Matrix, typename T>
[[vk::ext_instruction(/* OpCompositeConstruct */ 80)]] Matrix splat(T component);

template <typename Matrix, typename T>
[[vk::ext_instruction(/* OpMatrixTimesScalar */ 143)]] Matrix scale(Matrix value, T factor);

template <typename A, typename B, typename C>
[[vk::ext_instruction(/* OpCooperativeMatrixMulAddKHR */ 4459)]]
C multiplyAdd(A a, B b, C c, [[vk::ext_literal]] uint operands);

// Loads and stores come in three forms: plain, coherent within a scope, and coherent through a pointer value.
#define _VK_ADDRESSING uint layout, uint stride, [[vk::ext_literal]] uint access
#define _VK_LOAD template <typename Matrix, typename T> [[vk::ext_instruction(/* OpCooperativeMatrixLoadKHR */ 4457)]] Matrix
#define _VK_STORE template <typename Matrix, typename T> [[vk::ext_instruction(/* OpCooperativeMatrixStoreKHR */ 4458)]] void
_VK_LOAD load([[vk::ext_reference]] T first, _VK_ADDRESSING);
_VK_LOAD loadWithin([[vk::ext_reference]] T first, _VK_ADDRESSING, uint scope);
_VK_LOAD loadThrough(WorkgroupSpirvPointer<T> first, _VK_ADDRESSING, uint scope);
_VK_STORE store([[vk::ext_reference]] T first, Matrix value, _VK_ADDRESSING);
_VK_STORE storeWithin([[vk::ext_reference]] T first, Matrix value, _VK_ADDRESSING, uint scope);
_VK_STORE storeThrough(WorkgroupSpirvPointer<T> first, Matrix value, _VK_ADDRESSING, uint scope);
#undef _VK_ADDRESSING
#undef _VK_LOAD
#undef _VK_STORE

enum Masks {
    CoherentLoad = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerVisibleMask,
    CoherentStore = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerAvailableMask,
    AllSigned = CooperativeMatrixOperandsMatrixASignedComponentsKHRMask |
                CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask |
                CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask |
                CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask,
};

template <typename T, util::detail::Kind kind = util::detail::Component<T>::kind> struct Signs { static const uint mask = 0; };
template <typename T> struct Signs<T, util::detail::Signed> { static const uint mask = AllSigned; };

// The type through which a cast goes: an unsigned integer changes its width before it gets a sign.
template <typename To, bool gainsSign> struct Waypoint { using Type = To; };
template <typename To> struct Waypoint<To, true> { using Type = typename util::detail::Component<To>::Bits; };

}  // namespace detail

template <typename ComponentType, Scope scope, uint rows, uint columns, CooperativeMatrixUse use>
struct CooperativeMatrix {
    using SpirvMatrixType =
        SpirvOpaqueType</* OpTypeCooperativeMatrixKHR */ 4456, ComponentType, integral_constant<uint, scope>,
                        integral_constant<uint, rows>, integral_constant<uint, columns>, integral_constant<uint, use> >;

    static const bool hasSignedIntegerComponentType = util::detail::Component<ComponentType>::kind == util::detail::Signed;

    [[vk::ext_extension("SPV_KHR_cooperative_matrix")]]
    [[vk::ext_capability(/* CooperativeMatrixKHR */ 6022)]]
    [[vk::ext_capability(/* VulkanMemoryModel */ 5345)]]
    SpirvMatrixType _matrix;

    static CooperativeMatrix _wrap(SpirvMatrixType value) {
        CooperativeMatrix wrapped;
        wrapped._matrix = value;
        return wrapped;
    }

    // A matrix with `value` in every component.
    static CooperativeMatrix Splat(ComponentType value) { return _wrap(detail::splat<SpirvMatrixType>(value)); }

    // How many components this invocation holds. Which ones they are is up to the device.
    static uint GetLength() { return __builtin_spv_CooperativeMatrixLengthKHR<SpirvMatrixType>(); }

    // These two work on a local copy, so that the pointer's storage class is known wherever the matrix lives.
    ComponentType Get(uint index) {
        SpirvMatrixType local = _matrix;
        return detail::read<ComponentType>(detail::componentOf<detail::FunctionPointer<ComponentType> >(local, index));
    }

    void Set(ComponentType value, uint index) {
        SpirvMatrixType local = _matrix;
        detail::write(detail::componentOf<detail::FunctionPointer<ComponentType> >(local, index), value);
        _matrix = local;
    }

    template <typename NewComponentType>
    CooperativeMatrix<NewComponentType, scope, rows, columns, use> cast() {
        using Via = typename detail::Waypoint<NewComponentType,
                                          util::detail::Component<ComponentType>::kind == util::detail::Unsigned &&
                                          util::detail::Component<NewComponentType>::kind == util::detail::Signed>::Type;
        CooperativeMatrix<Via, scope, rows, columns, use> halfway = _convert<Via>();
        return halfway.template _convert<NewComponentType>();
    }

    template <typename To>
    CooperativeMatrix<To, scope, rows, columns, use> _convert() {
        using Result = CooperativeMatrix<To, scope, rows, columns, use>;
        using Selector = util::ConversionSelector<ComponentType, To>;
        return Result::_wrap(Selector::template Convert<typename Result::SpirvMatrixType>(_matrix));
    }

    // Arithmetic works component by component. The matrix product is `cooperativeMatrixMultiplyAdd`.
    using _Arithmetic = util::ArithmeticSelector<ComponentType>;
    CooperativeMatrix negate() { return _wrap(_Arithmetic::Negate(_matrix)); }
    CooperativeMatrix operator+(CooperativeMatrix other) { return _wrap(_Arithmetic::Add(_matrix, other._matrix)); }
    CooperativeMatrix operator-(CooperativeMatrix other) { return _wrap(_Arithmetic::Sub(_matrix, other._matrix)); }
    CooperativeMatrix operator*(CooperativeMatrix other) { return _wrap(_Arithmetic::Mul(_matrix, other._matrix)); }
    CooperativeMatrix operator/(CooperativeMatrix other) { return _wrap(_Arithmetic::Div(_matrix, other._matrix)); }
    CooperativeMatrix operator*(ComponentType factor) { return _wrap(detail::scale(_matrix, factor)); }

    // In loads and stores, `stride` counts the elements of `data` from one row or column to the next, and `access` is
    // made of `MemoryAccessMask` bits. Each form has a twin below that leaves `access` out.

    template <uint access, CooperativeMatrixLayout layout, typename T>
    static CooperativeMatrix Load(StructuredBuffer<T> data, uint index, uint stride) {
        return _wrap(detail::load<SpirvMatrixType>(data[index], layout, stride, access));
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    static CooperativeMatrix Load(RWStructuredBuffer<T> data, uint index, uint stride) {
        return _wrap(detail::load<SpirvMatrixType>(data[index], layout, stride, access));
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    static CooperativeMatrix Load(WorkgroupSpirvPointer<T> data, uint stride) {
        return _wrap(detail::loadThrough<SpirvMatrixType>(data, layout, stride, access | detail::CoherentLoad, ScopeWorkgroup));
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    static CooperativeMatrix CoherentLoad(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
        return _wrap(detail::loadWithin<SpirvMatrixType>(data[index], layout, stride, access | detail::CoherentLoad, ScopeQueueFamily));
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    void Store(RWStructuredBuffer<T> data, uint index, uint stride) {
        detail::store(data[index], _matrix, layout, stride, access);
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    void Store(WorkgroupSpirvPointer<T> data, uint stride) {
        detail::storeThrough(data, _matrix, layout, stride, access | detail::CoherentStore, ScopeWorkgroup);
    }

    template <uint access, CooperativeMatrixLayout layout, typename T>
    void CoherentStore(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {
        detail::storeWithin(data[index], _matrix, layout, stride, access | detail::CoherentStore, ScopeQueueFamily);
    }

#define _VK_TWIN(Result, name, parameters, arguments)      \
    template <CooperativeMatrixLayout layout, typename T> \
    Result name parameters { return name<MemoryAccessMaskNone, layout> arguments; }
    _VK_TWIN(static CooperativeMatrix, Load, (StructuredBuffer<T> data, uint index, uint stride), (data, index, stride))
    _VK_TWIN(static CooperativeMatrix, Load, (RWStructuredBuffer<T> data, uint index, uint stride), (data, index, stride))
    _VK_TWIN(static CooperativeMatrix, Load, (WorkgroupSpirvPointer<T> data, uint stride), (data, stride))
    _VK_TWIN(static CooperativeMatrix, CoherentLoad, (globallycoherent RWStructuredBuffer<T> data, uint index, uint stride), (data, index, stride))
    _VK_TWIN(void, Store, (RWStructuredBuffer<T> data, uint index, uint stride), (data, index, stride))
    _VK_TWIN(void, Store, (WorkgroupSpirvPointer<T> data, uint stride), (data, stride))
    _VK_TWIN(void, CoherentStore, (globallycoherent RWStructuredBuffer<T> data, uint index, uint stride), (data, index, stride))
#undef _VK_TWIN
};

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixA = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAKHR>;

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixB = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixBKHR>;

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixAccumulator = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAccumulatorKHR>;

// `a * b + c`, in which an integer sum either wraps or saturates.
#define _VK_MULTIPLY_ADD(name, overflow)                                                                       \
    template <typename T, Scope scope, uint rows, uint columns, uint K>                                        \
    CooperativeMatrixAccumulator<T, scope, rows, columns> name(CooperativeMatrixA<T, scope, rows, K> a,        \
                                                               CooperativeMatrixB<T, scope, K, columns> b,     \
                                                               CooperativeMatrixAccumulator<T, scope, rows, columns> c) { \
        c._matrix = detail::multiplyAdd(a._matrix, b._matrix, c._matrix, overflow | detail::Signs<T>::mask);                            \
        return c;                                                                                              \
    }
_VK_MULTIPLY_ADD(cooperativeMatrixMultiplyAdd, CooperativeMatrixOperandsMaskNone)
_VK_MULTIPLY_ADD(cooperativeMatrixSaturatingMultiplyAdd, CooperativeMatrixOperandsSaturatingAccumulationKHRMask)
#undef _VK_MULTIPLY_ADD

}  // namespace khr
}  // namespace vk

#endif
