// CASE an entry point that is misspelled: -T ps_6_0 -E Mian // error: did you mean `-E Main`?
void Main() {}

// CASE inputs and outputs need semantics that fit: -T vs_6_0
struct Out {
    float4 a; // error: needs a semantic
    float3 b : SV_Position; // error: cannot be of type `float3`
    float c : SV_Depth; // error: cannot be such an output of a vertex shader
};
Out main() { return (Out)0; }

// CASE there are eight render targets: -T ps_6_0
float4 main() : SV_Target8 { return 0; } // error: `SV_Target0` to `SV_Target7`

// CASE locations follow the order of declaration: -T vs_6_0
void main(float4x4 m : M, double4 d : D, float2 a[2] : A, float z : Z, out float4 p : SV_Position) { p = m[0] + (float)d.x + a[1].x + z; }
// has: OpDecorate %in_var_D Location 4
// has: OpDecorate %in_var_A Location 6
// has: OpDecorate %in_var_Z Location 8

// CASE packing fills the first gap that fits: -T vs_6_0 -pack-optimized
struct Out { float a : A; float2x2 m : M; double d : D; float2 b : B; float c : C; };
Out main(float f : F) { return (Out)f; }
// has: OpDecorate %out_var_D Component 2
// has: OpDecorate %out_var_B Location 1
// has: OpDecorate %out_var_C Location 2
// lacks: OpTypeMatrix

// CASE locations cannot be shared: -T ps_6_0
float4 main([[vk::location(0)]] float2x2 a : A,
            [[vk::location(1)]] float b : B) : SV_Target { return b; } // error: location 1 is already taken by `A`

// CASE dual-source blending: -T ps_6_0
void main([[vk::location(0), vk::index(0)]] out float4 a : SV_Target0,
          [[vk::location(1), vk::index(1)]] out float4 b : SV_Target1) { a = b = 0; } // error: needs `vk::location(0)`

// CASE integers are flat: -T ps_6_0
float4 main(uint a : A, noperspective float b : B) : SV_Target { return a + b; }
// has: OpDecorate %in_var_A Flat
// has: OpDecorate %in_var_B NoPerspective

// CASE only a constant input can be read at a vertex: -T ps_6_1
float corner(nointerpolation float a) { return GetAttributeAtVertex(a, 2); }
float4 main(float a : A, float b : B) : SV_Target {
    return corner(a) // error: must be declared `nointerpolation`
        + GetAttributeAtVertex(b, 1); // error: must be declared `nointerpolation`
}

// CASE a read at a vertex makes every constant input an array: -T ps_6_1
float4 main(nointerpolation float a : A, nointerpolation float b : B) : SV_Target { return GetAttributeAtVertex(a, 1) + b; }
// has: OpDecorate %in_var_A PerVertexKHR
// has: OpDecorate %in_var_B PerVertexKHR

// CASE barycentrics: -T ps_6_1
float4 main(nointerpolation float3 b : SV_Barycentrics) : SV_Target { return b.x; } // error: is interpolated

// CASE named built-ins have fixed types: -T vs_6_0
float4 main([[vk::builtin("BaseVertex")]] int2 a : A) : SV_Position { return a.x; } // error: cannot be of type `int2`

// CASE a compute shader needs its size: -T cs_6_0
void main() {} // error: needs `[numthreads(…)]`

// CASE wave sizes: -T cs_6_8
[numthreads(1, 1, 1)] [WaveSize(48)] void main() {} // error: powers of two

// CASE a preferred wave size: -T cs_6_8
[numthreads(1, 1, 1)] [WaveSize(16, 32, 64)] void main() {} // error: outside its range

// CASE an intrinsic of another stage: -T vs_6_0
Texture2D t; SamplerState s;
float4 main() : SV_Position {
    return t.Sample(s, 0); // error: use `SampleLevel`
}

// CASE an intrinsic of a later model: -T cs_6_6
[numthreads(1, 1, 1)] void main() { Barrier(UAV_MEMORY, DEVICE_SCOPE); } // error: needs shader model 6.8

// CASE waves need Vulkan 1.1: -T ps_6_0
float4 main(float a : A) : SV_Target { return WaveActiveSum(a); } // error: vulkan1.1

// CASE a mesh shader's outputs are only written: -T ms_6_5 -fspv-target-env=vulkan1.3
struct V { float4 p : SV_Position; };
[outputtopology("triangle")] [numthreads(1, 1, 1)]
void main(out vertices V v[3], out indices uint3 i[1]) {
    SetMeshOutputCounts(3, 1);
    V first = v[0]; // error: cannot be read
}

// CASE work graphs: -T lib_6_8
[Shader("node")] [NodeLaunch("thread")] void node() {} // error: work graphs are not supported

// CASE a library has every entry point and export: -T lib_6_3 -fspv-target-env=universal1.5
export float twice(float x) { return 2 * x; }
[shader("pixel")] float4 paint() : SV_Target { return twice(1); }
[shader("compute")] [numthreads(2, 1, 1)] void count() {}
// has: OpEntryPoint Fragment %paint "paint"
// has: OpEntryPoint GLCompute %count "count"
// has: LinkageAttributes "twice" Export

// CASE nor is a part of them: -T ms_6_5 -fspv-target-env=vulkan1.3
struct V { float4 p : SV_Position; };
[outputtopology("triangle")] [numthreads(1, 1, 1)]
void main(out vertices V v[3], out indices uint3 i[1]) { v[0].p.y *= -1; } // error: cannot be read

// CASE a group is at most 1024 threads: -T cs_6_0
[numthreads(64, 32, 1)] void main() {} // error: at most 1024

// CASE ray-tracing stages have their own parameters and values: -T lib_6_6 -fspv-target-env=vulkan1.2
RWBuffer<float> o;
[shader("miss")] void miss() {} // error: takes a payload
[shader("raygeneration")] void launch() { o[0] = RayTCurrent(); } // error: cannot be used in a raygeneration shader

// CASE a ray query is a handle: -T cs_6_5 -fspv-target-env=vulkan1.2
RaytracingAccelerationStructure scene;
RWBuffer<uint> o;
static RayQuery<0> kept[2];
RayQuery<0> start(uint mask) { RayQuery<0> q; q.TraceRayInline(scene, 0, mask, (RayDesc)0); return q; }
void restart(out RayQuery<0> q) { q.TraceRayInline(scene, 0, 4, (RayDesc)0); }
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {
    kept[0] = start(1);
    restart(kept[1]);
    RayQuery<0> chosen = kept[i];
    o[0] = chosen.Proceed();
}
// has: OpRayQueryProceedKHR

// CASE a library for Vulkan has an entry point: -T lib_6_3 // error: Vulkan cannot load a library with no `[shader(…)]` function
void forgotten() {}

// CASE a library for Vulkan exports nothing: -T lib_6_3
export float f() { return 1; } // error: Vulkan cannot load an exported function

// CASE unless the validator is off: -T lib_6_3 -Vd
export float f() { return 1; }
// invalid
