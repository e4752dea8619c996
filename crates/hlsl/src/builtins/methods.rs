//! The methods of built-in objects, other than images.

use spirv::Op;

use super::functions::{ADD, AND, MAX, MIN, OR, XOR};
use super::signature::*;
use crate::program::Scalar::{Float, Uint};
use crate::program::{Access, Resource, TypeKind};

/// The tables that hold an object's methods.
pub fn methods_of(object: TypeKind) -> [&'static [Intrinsic]; 2] {
    match object {
        TypeKind::Resource(Resource::Bytes(Access::Read)) => [BYTE_READS, &[]],
        TypeKind::Resource(Resource::Bytes(_)) => [BYTE_READS, BYTE_WRITES],
        TypeKind::Resource(Resource::Structured { access, .. }) => match access {
            Access::Read => [STRUCTURED, &[]],
            Access::ReadWrite | Access::RasterizerOrdered => [STRUCTURED, COUNTER],
            Access::Append => [&STRUCTURED[..1], APPEND],
            Access::Consume => [&STRUCTURED[..1], CONSUME],
        },
        TypeKind::Stream { .. } => [STREAM, &[]],
        TypeKind::RayQuery { .. } => [RAY_QUERY, &[]],
        TypeKind::BufferPointer { .. } => [POINTER, &[]],
        _ => [&[], &[]],
    }
}

const SIZE: Action = Action::Buffer(BufferAction::Size);
const LOAD: Action = Action::Buffer(BufferAction::LoadBytes);
const STORE: Action = Action::Buffer(BufferAction::StoreBytes);

static STRUCTURED: &[Intrinsic] = &[
    plain("GetDimensions", VOID, &[out(UINT), out(UINT)], SIZE),
    plain("Load", ELEMENT, &[INT], Action::Buffer(BufferAction::LoadElement)),
    plain("Load", ELEMENT, &[INT, out(UINT)], Action::Buffer(BufferAction::LoadElement)),
];

static COUNTER: &[Intrinsic] = &[
    plain("IncrementCounter", UINT, &[], Action::Buffer(BufferAction::Count(1))),
    plain("DecrementCounter", UINT, &[], Action::Buffer(BufferAction::Count(-1))),
];

static APPEND: &[Intrinsic] = &[plain("Append", VOID, &[ELEMENT], Action::Buffer(BufferAction::Append))];
static CONSUME: &[Intrinsic] = &[plain("Consume", ELEMENT, &[], Action::Buffer(BufferAction::Consume))];
static POINTER: &[Intrinsic] = &[plain("Get", ELEMENT, &[], Action::Dereference)];

static STREAM: &[Intrinsic] = &[
    plain("Append", VOID, &[ELEMENT], Action::Stage(StageAction::Emit)),
    plain("RestartStrip", VOID, &[], Action::Stage(StageAction::EndPrimitive)),
];

static BYTE_READS: &[Intrinsic] = &[
    plain("Load", CHOSEN, &[UINT], LOAD),
    plain("Load", CHOSEN, &[UINT, out(UINT)], LOAD),
    plain("Load2", fixed(Uint, 2), &[UINT], LOAD),
    plain("Load2", fixed(Uint, 2), &[UINT, out(UINT)], LOAD),
    plain("Load3", fixed(Uint, 3), &[UINT], LOAD),
    plain("Load3", fixed(Uint, 3), &[UINT, out(UINT)], LOAD),
    plain("Load4", UINT4, &[UINT], LOAD),
    plain("Load4", UINT4, &[UINT, out(UINT)], LOAD),
    plain("GetDimensions", VOID, &[out(UINT)], SIZE),
];

const fn atomic(name: &'static str, parameters: &'static [Slot], atomic: Atomic) -> Intrinsic {
    row(name, Domain::Integer, VOID, parameters, Action::Atomic(atomic))
}

const fn wide_atomic(name: &'static str, parameters: &'static [Slot], atomic: Atomic) -> Intrinsic {
    row(name, Domain::Integer, VOID, parameters, Action::WideAtomic(atomic))
}

const UPDATE: &[Slot] = &[UINT, UINT];
const FETCH_UPDATE: &[Slot] = &[UINT, UINT, out(UINT)];
/// The value's type decides whether the comparison is signed.
const ORDER: &[Slot] = &[UINT, SCALAR];
const FETCH_ORDER: &[Slot] = &[UINT, SCALAR, out(UINT)];
const WIDE_UPDATE: &[Slot] = &[UINT, UINT64];
const WIDE_FETCH_UPDATE: &[Slot] = &[UINT, UINT64, out(UINT64)];
const WIDE_FETCH_ORDER: &[Slot] = &[UINT, SCALAR, out(UINT64)];

static BYTE_WRITES: &[Intrinsic] = &[
    plain("Store", VOID, &[UINT, CHOSEN], STORE),
    plain("Store2", VOID, &[UINT, fixed(Uint, 2)], STORE),
    plain("Store3", VOID, &[UINT, fixed(Uint, 3)], STORE),
    plain("Store4", VOID, &[UINT, UINT4], STORE),
    atomic("InterlockedAdd", UPDATE, ADD),
    atomic("InterlockedAdd", FETCH_UPDATE, ADD),
    atomic("InterlockedAnd", UPDATE, AND),
    atomic("InterlockedAnd", FETCH_UPDATE, AND),
    atomic("InterlockedOr", UPDATE, OR),
    atomic("InterlockedOr", FETCH_UPDATE, OR),
    atomic("InterlockedXor", UPDATE, XOR),
    atomic("InterlockedXor", FETCH_UPDATE, XOR),
    atomic("InterlockedMin", ORDER, MIN),
    atomic("InterlockedMin", FETCH_ORDER, MIN),
    atomic("InterlockedMax", ORDER, MAX),
    atomic("InterlockedMax", FETCH_ORDER, MAX),
    atomic("InterlockedExchange", FETCH_UPDATE, Atomic::Exchange),
    atomic("InterlockedCompareStore", &[UINT, UINT, UINT], Atomic::CompareExchange),
    atomic("InterlockedCompareExchange", &[UINT, UINT, UINT, out(UINT)], Atomic::CompareExchange),
    atomic("InterlockedExchangeFloat", &[UINT, FLOAT, out(FLOAT)], Atomic::Exchange),
    atomic("InterlockedCompareStoreFloatBitwise", &[UINT, FLOAT, FLOAT], Atomic::CompareExchange),
    atomic("InterlockedCompareExchangeFloatBitwise", &[UINT, FLOAT, FLOAT, out(FLOAT)], Atomic::CompareExchange),
    wide_atomic("InterlockedAdd64", WIDE_UPDATE, ADD),
    wide_atomic("InterlockedAdd64", WIDE_FETCH_UPDATE, ADD),
    wide_atomic("InterlockedAnd64", WIDE_UPDATE, AND),
    wide_atomic("InterlockedAnd64", WIDE_FETCH_UPDATE, AND),
    wide_atomic("InterlockedOr64", WIDE_UPDATE, OR),
    wide_atomic("InterlockedOr64", WIDE_FETCH_UPDATE, OR),
    wide_atomic("InterlockedXor64", WIDE_UPDATE, XOR),
    wide_atomic("InterlockedXor64", WIDE_FETCH_UPDATE, XOR),
    wide_atomic("InterlockedMin64", ORDER, MIN),
    wide_atomic("InterlockedMin64", WIDE_FETCH_ORDER, MIN),
    wide_atomic("InterlockedMax64", ORDER, MAX),
    wide_atomic("InterlockedMax64", WIDE_FETCH_ORDER, MAX),
    wide_atomic("InterlockedExchange64", WIDE_FETCH_UPDATE, Atomic::Exchange),
    wide_atomic("InterlockedCompareStore64", &[UINT, UINT64, UINT64], Atomic::CompareExchange),
    wide_atomic("InterlockedCompareExchange64", &[UINT, UINT64, UINT64, out(UINT64)], Atomic::CompareExchange),
];

const fn query(name: &'static str, result: Slot, op: Op) -> Intrinsic {
    plain(name, result, &[], Action::Ray(RayAction::Query(op, None)))
}

/// The second letter tells `Committed` from `Candidate`.
const fn hit(name: &'static str, result: Slot, op: Op) -> Intrinsic {
    plain(name, result, &[], Action::Ray(RayAction::Query(op, Some(name.as_bytes()[1] == b'o'))))
}

const RECORD_OFFSET: Op = Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR;

#[rustfmt::skip]
static RAY_QUERY: &[Intrinsic] = &[
    plain("TraceRayInline", VOID, &[SCENE, UINT, UINT, RAY], Action::Ray(RayAction::Initialize)),
    plain("CommitProceduralPrimitiveHit", VOID, &[FLOAT], Action::Ray(RayAction::Query(Op::RayQueryGenerateIntersectionKHR, None))),
    plain("CandidateProceduralPrimitiveNonOpaque", BOOL, &[], Action::Ray(RayAction::IsNotOpaque)),
    query("Proceed", BOOL, Op::RayQueryProceedKHR),
    query("Abort", VOID, Op::RayQueryTerminateKHR),
    query("CommitNonOpaqueTriangleHit", VOID, Op::RayQueryConfirmIntersectionKHR),
    query("RayFlags", UINT, Op::RayQueryGetRayFlagsKHR),
    query("RayTMin", FLOAT, Op::RayQueryGetRayTMinKHR),
    query("WorldRayOrigin", FLOAT3, Op::RayQueryGetWorldRayOriginKHR),
    query("WorldRayDirection", FLOAT3, Op::RayQueryGetWorldRayDirectionKHR),
    hit("CandidateType", UINT, Op::RayQueryGetIntersectionTypeKHR),
    hit("CommittedStatus", UINT, Op::RayQueryGetIntersectionTypeKHR),
    hit("CandidateTriangleRayT", FLOAT, Op::RayQueryGetIntersectionTKHR),
    hit("CommittedRayT", FLOAT, Op::RayQueryGetIntersectionTKHR),
    hit("CandidateObjectToWorld3x4", floats(3, 4), Op::RayQueryGetIntersectionObjectToWorldKHR),
    hit("CommittedObjectToWorld3x4", floats(3, 4), Op::RayQueryGetIntersectionObjectToWorldKHR),
    hit("CandidateObjectToWorld4x3", floats(4, 3), Op::RayQueryGetIntersectionObjectToWorldKHR),
    hit("CommittedObjectToWorld4x3", floats(4, 3), Op::RayQueryGetIntersectionObjectToWorldKHR),
    hit("CandidateWorldToObject3x4", floats(3, 4), Op::RayQueryGetIntersectionWorldToObjectKHR),
    hit("CommittedWorldToObject3x4", floats(3, 4), Op::RayQueryGetIntersectionWorldToObjectKHR),
    hit("CandidateWorldToObject4x3", floats(4, 3), Op::RayQueryGetIntersectionWorldToObjectKHR),
    hit("CommittedWorldToObject4x3", floats(4, 3), Op::RayQueryGetIntersectionWorldToObjectKHR),
    hit("CandidateTriangleFrontFace", BOOL, Op::RayQueryGetIntersectionFrontFaceKHR),
    hit("CommittedTriangleFrontFace", BOOL, Op::RayQueryGetIntersectionFrontFaceKHR),
    hit("CandidateTriangleBarycentrics", fixed(Float, 2), Op::RayQueryGetIntersectionBarycentricsKHR),
    hit("CommittedTriangleBarycentrics", fixed(Float, 2), Op::RayQueryGetIntersectionBarycentricsKHR),
    hit("CandidateInstanceIndex", UINT, Op::RayQueryGetIntersectionInstanceIdKHR),
    hit("CommittedInstanceIndex", UINT, Op::RayQueryGetIntersectionInstanceIdKHR),
    hit("CandidateInstanceID", UINT, Op::RayQueryGetIntersectionInstanceCustomIndexKHR),
    hit("CommittedInstanceID", UINT, Op::RayQueryGetIntersectionInstanceCustomIndexKHR),
    hit("CandidateGeometryIndex", UINT, Op::RayQueryGetIntersectionGeometryIndexKHR),
    hit("CommittedGeometryIndex", UINT, Op::RayQueryGetIntersectionGeometryIndexKHR),
    hit("CandidatePrimitiveIndex", UINT, Op::RayQueryGetIntersectionPrimitiveIndexKHR),
    hit("CommittedPrimitiveIndex", UINT, Op::RayQueryGetIntersectionPrimitiveIndexKHR),
    hit("CandidateObjectRayOrigin", FLOAT3, Op::RayQueryGetIntersectionObjectRayOriginKHR),
    hit("CommittedObjectRayOrigin", FLOAT3, Op::RayQueryGetIntersectionObjectRayOriginKHR),
    hit("CandidateObjectRayDirection", FLOAT3, Op::RayQueryGetIntersectionObjectRayDirectionKHR),
    hit("CommittedObjectRayDirection", FLOAT3, Op::RayQueryGetIntersectionObjectRayDirectionKHR),
    hit("CandidateInstanceContributionToHitGroupIndex", UINT, RECORD_OFFSET),
    hit("CommittedInstanceContributionToHitGroupIndex", UINT, RECORD_OFFSET),
];
