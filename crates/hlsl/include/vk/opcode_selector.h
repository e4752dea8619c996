// Picks the SPIR-V instruction for an operation from the type of the components, so that it can be applied to a value
// whose own type is opaque, such as a cooperative matrix.

#ifndef _HLSL_VK_KHR_OPCODE_SELECTOR_H_
#define _HLSL_VK_KHR_OPCODE_SELECTOR_H_

#define _VK_UNARY(name, opcode) \
    template <typename T> [[vk::ext_instruction(opcode)]] T __builtin_spv_##name(T value);
#define _VK_BINARY(name, opcode) \
    template <typename T> [[vk::ext_instruction(opcode)]] T __builtin_spv_##name(T left, T right);
#define _VK_CONVERSION(name, opcode) \
    template <typename To, typename From> [[vk::ext_instruction(opcode)]] To __builtin_spv_##name(From value);

_VK_UNARY(CopyObject, 83)
_VK_CONVERSION(ConvertFtoU, 109)
_VK_CONVERSION(ConvertFtoS, 110)
_VK_CONVERSION(ConvertSToF, 111)
_VK_CONVERSION(ConvertUToF, 112)
_VK_CONVERSION(UConvert, 113)
_VK_CONVERSION(SConvert, 114)
_VK_CONVERSION(FConvert, 115)
_VK_CONVERSION(Bitcast, 124)
_VK_UNARY(SNegate, 126)
_VK_UNARY(FNegate, 127)
_VK_BINARY(IAdd, 128)
_VK_BINARY(FAdd, 129)
_VK_BINARY(ISub, 130)
_VK_BINARY(FSub, 131)
_VK_BINARY(IMul, 132)
_VK_BINARY(FMul, 133)
_VK_BINARY(UDiv, 134)
_VK_BINARY(SDiv, 135)
_VK_BINARY(FDiv, 136)

#undef _VK_UNARY
#undef _VK_BINARY
#undef _VK_CONVERSION

namespace vk {
namespace util {
namespace detail {

enum Kind { Float, Signed, Unsigned };

// `Bits` is the unsigned integer of the same width.
template <typename T> struct Component;
#define _VK_COMPONENT(T, Kind_, Bits_) \
    template <> struct Component<T> { static const Kind kind = Kind_; using Bits = Bits_; };
#if __HLSL_ENABLE_16_BIT
_VK_COMPONENT(half, Float, uint16_t)
_VK_COMPONENT(int16_t, Signed, uint16_t)
_VK_COMPONENT(uint16_t, Unsigned, uint16_t)
#else
_VK_COMPONENT(half, Float, uint32_t)
#endif
_VK_COMPONENT(float, Float, uint32_t)
_VK_COMPONENT(int32_t, Signed, uint32_t)
_VK_COMPONENT(uint32_t, Unsigned, uint32_t)
_VK_COMPONENT(double, Float, uint64_t)
_VK_COMPONENT(int64_t, Signed, uint64_t)
_VK_COMPONENT(uint64_t, Unsigned, uint64_t)
#undef _VK_COMPONENT

template <Kind kind> struct Arithmetic;
#define _VK_ARITHMETIC(kind, negate, ring, divide)                                                           \
    template <> struct Arithmetic<kind> {                                                                    \
        template <typename T> static T Negate(T value) { return __builtin_spv_##negate##Negate(value); }     \
        template <typename T> static T Add(T left, T right) { return __builtin_spv_##ring##Add(left, right); } \
        template <typename T> static T Sub(T left, T right) { return __builtin_spv_##ring##Sub(left, right); } \
        template <typename T> static T Mul(T left, T right) { return __builtin_spv_##ring##Mul(left, right); } \
        template <typename T> static T Div(T left, T right) { return __builtin_spv_##divide##Div(left, right); } \
    };
_VK_ARITHMETIC(Float, F, F, F)
_VK_ARITHMETIC(Signed, S, I, S)
_VK_ARITHMETIC(Unsigned, S, I, U)
#undef _VK_ARITHMETIC

template <Kind from, Kind to, bool sameWidth> struct Conversion;
#define _VK_CONVERT(from, to, sameWidth, name)                                                                  \
    template <> struct Conversion<from, to, sameWidth> {                                                        \
        template <typename To, typename From> static To Convert(From value) { return __builtin_spv_##name<To>(value); } \
    };
#define _VK_CONVERT_ROW(from, to, atSameWidth, atAnotherWidth) \
    _VK_CONVERT(from, to, true, atSameWidth) _VK_CONVERT(from, to, false, atAnotherWidth)
_VK_CONVERT_ROW(Float, Float, CopyObject, FConvert)
_VK_CONVERT_ROW(Float, Signed, ConvertFtoS, ConvertFtoS)
_VK_CONVERT_ROW(Float, Unsigned, ConvertFtoU, ConvertFtoU)
_VK_CONVERT_ROW(Signed, Float, ConvertSToF, ConvertSToF)
_VK_CONVERT_ROW(Signed, Signed, CopyObject, SConvert)
_VK_CONVERT_ROW(Signed, Unsigned, Bitcast, SConvert)
_VK_CONVERT_ROW(Unsigned, Float, ConvertUToF, ConvertUToF)
_VK_CONVERT_ROW(Unsigned, Signed, Bitcast, SConvert)
_VK_CONVERT_ROW(Unsigned, Unsigned, CopyObject, UConvert)
#undef _VK_CONVERT
#undef _VK_CONVERT_ROW

}  // namespace detail

// Negate, Add, Sub, Mul and Div for values made of `T`.
template <typename T>
struct ArithmeticSelector : detail::Arithmetic<detail::Component<T>::kind> {};

// `Convert<Result>(value)` turns a value made of `From` into one made of `To`, in one instruction. No instruction
// zero-extends to a signed type, so widen an unsigned type to the unsigned one first.
template <typename From, typename To>
struct ConversionSelector
    : detail::Conversion<detail::Component<From>::kind, detail::Component<To>::kind, sizeof(From) == sizeof(To)> {};

}  // namespace util
}  // namespace vk

#endif
