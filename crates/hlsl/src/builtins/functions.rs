//! The built-in functions. Overloads of one name stand together.

use spirv::GroupOperation::{ExclusiveScan, PartitionedExclusiveScanEXT as Partitioned, Reduce};
use spirv::{BuiltIn, GlslStd450Op as Glsl, GroupOperation, Op};

use super::constants::{barrier, memory};
use super::signature::Domain::{Any, Bits, Double, Integer, Number, Real, Signed, Unsigned, WideReal};
use super::signature::*;
use crate::program::Scalar::{self, Bool, Float, Float16, Int, Int16, PackedInt8, PackedUint8, Uint, Uint16};

const fn real(name: &'static str, parameters: &'static [Slot], op: Glsl) -> Intrinsic {
    row(name, Real, parameters[0], parameters, Action::Glsl(op))
}

const fn formula(formula: Formula) -> Action {
    Action::Formula(formula)
}

const fn bits(action: BitAction) -> Action {
    Action::Bits(action)
}

const fn stage(action: StageAction) -> Action {
    Action::Stage(action)
}

const fn wave(op: Op) -> Action {
    Action::Wave(WaveAction::Plain(op))
}

const fn combine(ops: [Op; 3], operation: GroupOperation) -> Action {
    Action::Wave(WaveAction::Combine(ops, operation))
}

const fn derivative(name: &'static str, op: Op) -> Intrinsic {
    row(name, Real, T, &[T], stage(StageAction::Derivative(op)))
}

const fn reinterpret(name: &'static str, scalar: Scalar, width: u32) -> Intrinsic {
    row(name, Bits(width), each(scalar), &[T], bits(BitAction::Reinterpret))
}

const fn built_in(name: &'static str, result: Slot, built_in: BuiltIn) -> Intrinsic {
    plain(name, result, &[], Action::BuiltIn(built_in))
}

const fn fence(name: &'static str, memory: u32, semantics: u32) -> Intrinsic {
    plain(name, VOID, &[], Action::Barrier(memory, semantics))
}

const fn unavailable(name: &'static str, result: Slot) -> Intrinsic {
    plain(name, result, &[REST], Action::Unavailable)
}

/// Direct3D 9's texture look-ups.
const fn legacy(name: &'static str) -> Intrinsic {
    unavailable(name, fixed(Float, 4))
}

const fn atomic(name: &'static str, parameters: &'static [Slot], atomic: Atomic) -> Intrinsic {
    row(name, Number, VOID, parameters, Action::Atomic(atomic))
}

const SUM: [Op; 3] = [Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd];
const PRODUCT: [Op; 3] = [Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul];
const LEAST: [Op; 3] = [Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin];
const GREATEST: [Op; 3] = [Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax];
const BIT_AND: [Op; 3] = [Op::GroupNonUniformBitwiseAnd; 3];
const BIT_OR: [Op; 3] = [Op::GroupNonUniformBitwiseOr; 3];
const BIT_XOR: [Op; 3] = [Op::GroupNonUniformBitwiseXor; 3];

pub(super) const ADD: Atomic = Atomic::Update([Op::AtomicIAdd; 2]);
pub(super) const AND: Atomic = Atomic::Update([Op::AtomicAnd; 2]);
pub(super) const OR: Atomic = Atomic::Update([Op::AtomicOr; 2]);
pub(super) const XOR: Atomic = Atomic::Update([Op::AtomicXor; 2]);
pub(super) const MIN: Atomic = Atomic::Update([Op::AtomicSMin, Op::AtomicUMin]);
pub(super) const MAX: Atomic = Atomic::Update([Op::AtomicSMax, Op::AtomicUMax]);

const UPDATE: &[Slot] = &[reference(SCALAR), SCALAR];
const FETCH_UPDATE: &[Slot] = &[reference(SCALAR), SCALAR, out(SCALAR)];
const COMPARE: &[Slot] = &[reference(SCALAR), SCALAR, SCALAR];
const FETCH_COMPARE: &[Slot] = &[reference(SCALAR), SCALAR, SCALAR, out(SCALAR)];
const ALL_MEMORY: u32 = memory::UNORDERED | memory::GROUP_SHARED;

#[rustfmt::skip]
pub static FUNCTIONS: &[Intrinsic] = &[
    plain("mul", ANYTHING, &[ANYTHING, ANYTHING], Action::Mul),
    row("dot", Number, SCALAR, &[VECTOR, VECTOR], formula(Formula::Dot)),
    row("saturate", WideReal, T, &[T], formula(Formula::Saturate)),
    row("abs", Number, T, &[T], formula(Formula::Abs)),
    row("min", Number, T, &[T, T], Action::GlslByFamily([Glsl::NMin, Glsl::SMin, Glsl::UMin])),
    row("max", Number, T, &[T, T], Action::GlslByFamily([Glsl::NMax, Glsl::SMax, Glsl::UMax])),
    row("clamp", Number, T, &[T, T, T], Action::GlslByFamily([Glsl::FClamp, Glsl::SClamp, Glsl::UClamp])),
    real("lerp", &[T, T, T], Glsl::FMix),
    real("normalize", &[VECTOR], Glsl::Normalize),
    real("pow", &[T, T], Glsl::Pow),
    real("sqrt", &[T], Glsl::Sqrt),
    real("rsqrt", &[T], Glsl::InverseSqrt),
    real("floor", &[T], Glsl::Floor),
    real("ceil", &[T], Glsl::Ceil),
    real("frac", &[T], Glsl::Fract),
    real("round", &[T], Glsl::RoundEven),
    real("trunc", &[T], Glsl::Trunc),
    real("step", &[T, T], Glsl::Step),
    real("smoothstep", &[T, T, T], Glsl::SmoothStep),
    real("exp", &[T], Glsl::Exp),
    real("exp2", &[T], Glsl::Exp2),
    real("log", &[T], Glsl::Log),
    real("log2", &[T], Glsl::Log2),
    real("sin", &[T], Glsl::Sin),
    real("cos", &[T], Glsl::Cos),
    real("tan", &[T], Glsl::Tan),
    real("asin", &[T], Glsl::Asin),
    real("acos", &[T], Glsl::Acos),
    real("atan", &[T], Glsl::Atan),
    real("atan2", &[T, T], Glsl::Atan2),
    real("sinh", &[T], Glsl::Sinh),
    real("cosh", &[T], Glsl::Cosh),
    real("tanh", &[T], Glsl::Tanh),
    real("degrees", &[T], Glsl::Degrees),
    real("radians", &[T], Glsl::Radians),
    real("cross", &[some(3), some(3)], Glsl::Cross),
    real("reflect", &[VECTOR, VECTOR], Glsl::Reflect),
    real("refract", &[VECTOR, VECTOR, SCALAR], Glsl::Refract),
    real("faceforward", &[VECTOR, VECTOR, VECTOR], Glsl::FaceForward),
    row("length", Real, SCALAR, &[VECTOR], Action::Glsl(Glsl::Length)),
    row("distance", Real, SCALAR, &[VECTOR, VECTOR], Action::Glsl(Glsl::Distance)),
    row("fma", Double, T, &[T, T, T], Action::Glsl(Glsl::Fma)),
    row("fmod", Real, T, &[T, T], Action::Core(Op::FRem)),
    row("isinf", Real, each(Bool), &[T], Action::Core(Op::IsInf)),
    row("isnan", Real, each(Bool), &[T], Action::Core(Op::IsNan)),
    row("isfinite", Real, each(Bool), &[T], formula(Formula::IsFinite)),
    row("isnormal", Real, each(Bool), &[T], formula(Formula::IsNormal)),
    row("all", Any, BOOL, &[each(Bool)], formula(Formula::All)),
    row("any", Any, BOOL, &[each(Bool)], formula(Formula::Any)),
    row("mad", Number, T, &[T, T, T], formula(Formula::Mad)),
    row("rcp", WideReal, T, &[T], formula(Formula::Reciprocal)),
    row("sign", Number, each(Int), &[T], formula(Formula::Sign)),
    row("log10", Real, T, &[T], formula(Formula::Log10)),
    row("ldexp", Real, T, &[T, T], formula(Formula::Ldexp)),
    row("frexp", Real, each(Float), &[each(Float), out(each(Float))], formula(Formula::Frexp)),
    row("modf", Real, T, &[T, out(T)], formula(Formula::Modf)),
    row("sincos", Real, VOID, &[T, out(T), out(T)], formula(Formula::SinCos)),
    row("lit", Real, some(4), &[SCALAR, SCALAR, SCALAR], formula(Formula::Lit)),
    row("dst", Number, some(4), &[some(4), some(4)], formula(Formula::Dst)),
    row("transpose", Any, TRANSPOSED, &[MATRIX], formula(Formula::Transpose)),
    row("determinant", Real, SCALAR, &[MATRIX], formula(Formula::Determinant)),
    plain("dot2add", FLOAT, &[fixed(Float16, 2), fixed(Float16, 2), FLOAT], formula(Formula::Dot2Add)),
    plain("D3DCOLORtoUBYTE4", fixed(Int, 4), &[fixed(Float, 4)], formula(Formula::ColorToBytes)),
    plain("select", ANYTHING, &[ANYTHING, ANYTHING, ANYTHING], Action::Select),
    plain("and", each(Bool), &[each(Bool), each(Bool)], Action::And),
    plain("or", each(Bool), &[each(Bool), each(Bool)], Action::Or),

    reinterpret("asfloat", Float, 32),
    reinterpret("asint", Int, 32),
    reinterpret("asuint", Uint, 32),
    plain("asuint", VOID, &[each(Scalar::Double), out(each(Uint)), out(each(Uint))], bits(BitAction::SplitDouble)),
    reinterpret("asfloat16", Float16, 16),
    reinterpret("asint16", Int16, 16),
    reinterpret("asuint16", Uint16, 16),
    plain("asdouble", each(Scalar::Double), &[each(Uint), each(Uint)], bits(BitAction::JoinDouble)),
    plain("f16tof32", each(Float), &[each(Uint)], bits(BitAction::FromHalf)),
    plain("f32tof16", each(Uint), &[each(Float)], bits(BitAction::ToHalf)),
    row("countbits", Integer, each(Uint), &[T], bits(BitAction::Count)),
    row("firstbithigh", Integer, each(Uint), &[T], bits(BitAction::FirstHigh)),
    row("firstbitlow", Integer, each(Uint), &[T], bits(BitAction::FirstLow)),
    row("reversebits", Integer, T, &[T], bits(BitAction::Reverse)),
    plain("msad4", UINT4, &[UINT, fixed(Uint, 2), UINT4], bits(BitAction::Msad4)),
    plain("AddUint64", each(Uint), &[each(Uint), each(Uint)], bits(BitAction::AddUint64)),
    plain("dot4add_u8packed", UINT, &[UINT, UINT, UINT], bits(BitAction::Dot4Add { is_signed: false })),
    plain("dot4add_i8packed", INT, &[UINT, UINT, INT], bits(BitAction::Dot4Add { is_signed: true })),
    plain("unpack_s8s16", fixed(Int16, 4), &[UINT], bits(BitAction::Unpack)),
    plain("unpack_u8u16", fixed(Uint16, 4), &[UINT], bits(BitAction::Unpack)),
    plain("unpack_s8s32", fixed(Int, 4), &[UINT], bits(BitAction::Unpack)),
    plain("unpack_u8u32", UINT4, &[UINT], bits(BitAction::Unpack)),
    row("pack_s8", Integer, fixed(PackedInt8, 1), &[some(4)], bits(BitAction::Pack { clamp: None })),
    row("pack_u8", Integer, fixed(PackedUint8, 1), &[some(4)], bits(BitAction::Pack { clamp: None })),
    row("pack_clamp_s8", Signed, fixed(PackedInt8, 1), &[some(4)], bits(BitAction::Pack { clamp: Some((-128, 127)) })),
    row("pack_clamp_u8", Signed, fixed(PackedUint8, 1), &[some(4)], bits(BitAction::Pack { clamp: Some((0, 255)) })),

    derivative("ddx", Op::DPdx),
    derivative("ddy", Op::DPdy),
    derivative("ddx_coarse", Op::DPdxCoarse),
    derivative("ddy_coarse", Op::DPdyCoarse),
    derivative("ddx_fine", Op::DPdxFine),
    derivative("ddy_fine", Op::DPdyFine),
    derivative("fwidth", Op::Fwidth),
    plain("clip", VOID, &[each(Float)], stage(StageAction::Clip)),
    row("EvaluateAttributeCentroid", Number, T, &[T], stage(StageAction::Interpolate(Glsl::InterpolateAtCentroid))),
    row("EvaluateAttributeAtSample", Number, T, &[T, UINT], stage(StageAction::Interpolate(Glsl::InterpolateAtSample))),
    row("EvaluateAttributeSnapped", Number, T, &[T, fixed(Int, 2)], stage(StageAction::Interpolate(Glsl::InterpolateAtOffset))),
    row("GetAttributeAtVertex", Any, T, &[T, UINT], stage(StageAction::AtVertex)),
    plain("IsHelperLane", BOOL, &[], stage(StageAction::IsHelperLane)),
    row("NonUniformResourceIndex", Any, T, &[T], stage(StageAction::NonUniform)),
    plain("CheckAccessFullyMapped", BOOL, &[UINT], stage(StageAction::IsMapped)),
    plain("SetMeshOutputCounts", VOID, &[UINT, UINT], stage(StageAction::SetMeshOutputs)),
    plain("DispatchMesh", VOID, &[UINT, UINT, UINT, STRUCT], stage(StageAction::DispatchMesh)),
    plain("printf", VOID, &[STRING, REST], stage(StageAction::Print)),
    plain("DebugBreak", VOID, &[], stage(StageAction::DebugBreak)),

    fence("GroupMemoryBarrier", memory::GROUP_SHARED, barrier::GROUP),
    fence("GroupMemoryBarrierWithGroupSync", memory::GROUP_SHARED, barrier::GROUP | barrier::SYNC),
    fence("DeviceMemoryBarrier", memory::UNORDERED, barrier::DEVICE),
    fence("DeviceMemoryBarrierWithGroupSync", memory::UNORDERED, barrier::DEVICE | barrier::SYNC),
    fence("AllMemoryBarrier", ALL_MEMORY, barrier::DEVICE),
    fence("AllMemoryBarrierWithGroupSync", ALL_MEMORY, barrier::DEVICE | barrier::SYNC),
    plain("Barrier", VOID, &[ANYTHING, UINT], stage(StageAction::Barrier)),

    atomic("InterlockedAdd", UPDATE, ADD),
    atomic("InterlockedAdd", FETCH_UPDATE, ADD),
    atomic("InterlockedAnd", UPDATE, AND),
    atomic("InterlockedAnd", FETCH_UPDATE, AND),
    atomic("InterlockedOr", UPDATE, OR),
    atomic("InterlockedOr", FETCH_UPDATE, OR),
    atomic("InterlockedXor", UPDATE, XOR),
    atomic("InterlockedXor", FETCH_UPDATE, XOR),
    atomic("InterlockedMin", UPDATE, MIN),
    atomic("InterlockedMin", FETCH_UPDATE, MIN),
    atomic("InterlockedMax", UPDATE, MAX),
    atomic("InterlockedMax", FETCH_UPDATE, MAX),
    atomic("InterlockedExchange", FETCH_UPDATE, Atomic::Exchange),
    atomic("InterlockedCompareStore", COMPARE, Atomic::CompareExchange),
    atomic("InterlockedCompareExchange", FETCH_COMPARE, Atomic::CompareExchange),

    plain("WaveIsFirstLane", BOOL, &[], wave(Op::GroupNonUniformElect)),
    built_in("WaveGetLaneIndex", UINT, BuiltIn::SubgroupLocalInvocationId),
    built_in("WaveGetLaneCount", UINT, BuiltIn::SubgroupSize),
    built_in("GetGroupWaveIndex", UINT, BuiltIn::SubgroupId),
    built_in("GetGroupWaveCount", UINT, BuiltIn::NumSubgroups),
    plain("WaveActiveAnyTrue", BOOL, &[BOOL], wave(Op::GroupNonUniformAny)),
    plain("WaveActiveAllTrue", BOOL, &[BOOL], wave(Op::GroupNonUniformAll)),
    plain("WaveActiveBallot", UINT4, &[BOOL], wave(Op::GroupNonUniformBallot)),
    row("WaveActiveAllEqual", Any, each(Bool), &[T], Action::Wave(WaveAction::AllEqual)),
    row("WaveReadLaneAt", Any, T, &[T, UINT], wave(Op::GroupNonUniformShuffle)),
    row("WaveReadLaneFirst", Any, T, &[T], wave(Op::GroupNonUniformBroadcastFirst)),
    plain("WaveActiveCountBits", UINT, &[BOOL], Action::Wave(WaveAction::CountBits(Reduce))),
    plain("WavePrefixCountBits", UINT, &[BOOL], Action::Wave(WaveAction::CountBits(ExclusiveScan))),
    row("WaveActiveSum", Number, T, &[T], combine(SUM, Reduce)),
    row("WaveActiveProduct", Number, T, &[T], combine(PRODUCT, Reduce)),
    row("WaveActiveMin", Number, T, &[T], combine(LEAST, Reduce)),
    row("WaveActiveMax", Number, T, &[T], combine(GREATEST, Reduce)),
    row("WaveActiveBitAnd", Unsigned, T, &[T], combine(BIT_AND, Reduce)),
    row("WaveActiveBitOr", Unsigned, T, &[T], combine(BIT_OR, Reduce)),
    row("WaveActiveBitXor", Unsigned, T, &[T], combine(BIT_XOR, Reduce)),
    row("WavePrefixSum", Number, T, &[T], combine(SUM, ExclusiveScan)),
    row("WavePrefixProduct", Number, T, &[T], combine(PRODUCT, ExclusiveScan)),
    row("WaveMatch", Number, UINT4, &[T], Action::Wave(WaveAction::Match)),
    row("WaveMultiPrefixSum", Number, T, &[T, UINT4], combine(SUM, Partitioned)),
    row("WaveMultiPrefixProduct", Number, T, &[T, UINT4], combine(PRODUCT, Partitioned)),
    row("WaveMultiPrefixBitAnd", Integer, T, &[T, UINT4], combine(BIT_AND, Partitioned)),
    row("WaveMultiPrefixBitOr", Integer, T, &[T, UINT4], combine(BIT_OR, Partitioned)),
    row("WaveMultiPrefixBitXor", Integer, T, &[T, UINT4], combine(BIT_XOR, Partitioned)),
    plain("WaveMultiPrefixCountBits", UINT, &[BOOL, UINT4], Action::Wave(WaveAction::CountBitsInPartition)),
    row("QuadReadLaneAt", Any, T, &[T, UINT], wave(Op::GroupNonUniformQuadBroadcast)),
    row("QuadReadAcrossX", Any, T, &[T], Action::Wave(WaveAction::QuadSwap(0))),
    row("QuadReadAcrossY", Any, T, &[T], Action::Wave(WaveAction::QuadSwap(1))),
    row("QuadReadAcrossDiagonal", Any, T, &[T], Action::Wave(WaveAction::QuadSwap(2))),
    plain("QuadAny", BOOL, &[BOOL], Action::Wave(WaveAction::QuadVote { all: false })),
    plain("QuadAll", BOOL, &[BOOL], Action::Wave(WaveAction::QuadVote { all: true })),

    plain("TraceRay", VOID, &[SCENE, UINT, UINT, UINT, UINT, UINT, RAY, out(STRUCT)], Action::Ray(RayAction::Trace)),
    plain("CallShader", VOID, &[UINT, out(STRUCT)], Action::Ray(RayAction::Call)),
    plain("ReportHit", BOOL, &[FLOAT, UINT, STRUCT], Action::Ray(RayAction::Report)),
    plain("IgnoreHit", VOID, &[], Action::Ray(RayAction::End { accepts: false })),
    plain("AcceptHitAndEndSearch", VOID, &[], Action::Ray(RayAction::End { accepts: true })),
    built_in("DispatchRaysIndex", fixed(Uint, 3), BuiltIn::LaunchIdKHR),
    built_in("DispatchRaysDimensions", fixed(Uint, 3), BuiltIn::LaunchSizeKHR),
    built_in("WorldRayOrigin", FLOAT3, BuiltIn::WorldRayOriginKHR),
    built_in("WorldRayDirection", FLOAT3, BuiltIn::WorldRayDirectionKHR),
    built_in("ObjectRayOrigin", FLOAT3, BuiltIn::ObjectRayOriginKHR),
    built_in("ObjectRayDirection", FLOAT3, BuiltIn::ObjectRayDirectionKHR),
    built_in("RayTMin", FLOAT, BuiltIn::RayTminKHR),
    built_in("RayTCurrent", FLOAT, BuiltIn::RayTmaxKHR),
    built_in("RayFlags", UINT, BuiltIn::IncomingRayFlagsKHR),
    built_in("PrimitiveIndex", UINT, BuiltIn::PrimitiveId),
    built_in("InstanceID", UINT, BuiltIn::InstanceCustomIndexKHR),
    built_in("InstanceIndex", UINT, BuiltIn::InstanceId),
    built_in("GeometryIndex", UINT, BuiltIn::RayGeometryIndexKHR),
    built_in("HitKind", UINT, BuiltIn::HitKindKHR),
    built_in("ObjectToWorld", floats(3, 4), BuiltIn::ObjectToWorldKHR),
    built_in("ObjectToWorld3x4", floats(3, 4), BuiltIn::ObjectToWorldKHR),
    built_in("ObjectToWorld4x3", floats(4, 3), BuiltIn::ObjectToWorldKHR),
    built_in("WorldToObject", floats(3, 4), BuiltIn::WorldToObjectKHR),
    built_in("WorldToObject3x4", floats(3, 4), BuiltIn::WorldToObjectKHR),
    built_in("WorldToObject4x3", floats(4, 3), BuiltIn::WorldToObjectKHR),

    plain("vk::ReadClock", UINT64, &[UINT], stage(StageAction::ReadClock)),
    plain("vk::RawBufferLoad", CHOSEN, &[UINT64], Action::Buffer(BufferAction::LoadAddress)),
    plain("vk::RawBufferLoad", CHOSEN, &[UINT64, UINT], Action::Buffer(BufferAction::LoadAddress)),
    plain("vk::RawBufferStore", VOID, &[UINT64, CHOSEN], Action::Buffer(BufferAction::StoreAddress)),
    plain("vk::RawBufferStore", VOID, &[UINT64, CHOSEN, UINT], Action::Buffer(BufferAction::StoreAddress)),
    plain("vk::ext_execution_mode", VOID, &[UINT, REST], stage(StageAction::ExecutionMode { takes_ids: false })),
    plain("vk::ext_execution_mode_id", VOID, &[UINT, REST], stage(StageAction::ExecutionMode { takes_ids: true })),
    plain("vk::static_pointer_cast", ANYTHING, &[ANYTHING], Action::PointerCast { keeps_type: true }),
    plain("vk::reinterpret_pointer_cast", ANYTHING, &[ANYTHING], Action::PointerCast { keeps_type: false }),

    unavailable("abort", VOID),
    unavailable("GetRenderTargetSampleCount", UINT),
    unavailable("GetRenderTargetSamplePosition", fixed(Float, 2)),
    unavailable("IsDebuggingEnabled", BOOL),
    unavailable("InterlockedCompareStoreFloatBitwise", VOID),
    unavailable("InterlockedCompareExchangeFloatBitwise", VOID),
    unavailable("source_mark", VOID),
    unavailable("ProcessIsolineTessFactors", VOID),
    unavailable("ProcessTriTessFactorsAvg", VOID), unavailable("ProcessTriTessFactorsMax", VOID), unavailable("ProcessTriTessFactorsMin", VOID),
    unavailable("ProcessQuadTessFactorsAvg", VOID), unavailable("ProcessQuadTessFactorsMax", VOID), unavailable("ProcessQuadTessFactorsMin", VOID),
    unavailable("Process2DQuadTessFactorsAvg", VOID), unavailable("Process2DQuadTessFactorsMax", VOID), unavailable("Process2DQuadTessFactorsMin", VOID),
    legacy("tex1D"), legacy("tex1Dbias"), legacy("tex1Dgrad"), legacy("tex1Dlod"), legacy("tex1Dproj"),
    legacy("tex2D"), legacy("tex2Dbias"), legacy("tex2Dgrad"), legacy("tex2Dlod"), legacy("tex2Dproj"),
    legacy("tex3D"), legacy("tex3Dbias"), legacy("tex3Dgrad"), legacy("tex3Dlod"), legacy("tex3Dproj"),
    legacy("texCUBE"), legacy("texCUBEbias"), legacy("texCUBEgrad"), legacy("texCUBElod"), legacy("texCUBEproj"),
];
