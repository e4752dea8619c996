// CASE preserving keeps an unused input: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
Texture2D t; SamplerState s;
void twice(inout float4 x) { x *= 2; }
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { twice(used); return t.Sample(s, fwidth(used.xy)); }
// has: in_var_IDLE

// CASE a resource parameter prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
Texture2D t; SamplerState s;
float4 get(Texture2D from) { return from[uint2(0, 0)]; }
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used + get(t); }
// lacks: in_var_IDLE

// CASE a function that is never called does not prune: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
Texture2D t; SamplerState s;
float4 get(Texture2D from) { return from[uint2(0, 0)]; }
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used; }
// has: in_var_IDLE

// CASE a branch that is never taken prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
Texture2D t; SamplerState s;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { bool never = false; if (never) { Texture2D copy = t; } return used; }
// lacks: in_var_IDLE

// CASE a branch that a constant rules out does not prune: -T ps_6_0 -O3 -fspv-preserve-interface
static const int QUALITY = 1;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { if (QUALITY > 1) return ddx(used); return used; }
// has: in_var_IDLE

// CASE a static resource prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
Texture2D t; SamplerState s;
static Texture2D copy = t;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used; }
// lacks: in_var_IDLE

// CASE a derivative prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return ddx(used); }
// lacks: in_var_IDLE

// CASE a field that is passed as an output prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
struct S { float4 x; };
void twice(inout float4 x) { x *= 2; }
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { S s = { used }; twice(s.x); return s.x; }
// lacks: in_var_IDLE

// CASE a method of a uniform prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
struct S { float4 x; float4 get() { return x; } };
S shared_one;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used + shared_one.get(); }
// lacks: in_var_IDLE

// CASE a method of a local does not prune: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
struct S { float4 x; float4 get() { return x; } };
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { S s = { used }; return s.get(); }
// has: in_var_IDLE

// CASE an image format prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
[[vk::image_format("rgba8")]] RWTexture2D<float4> image;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used; }
// lacks: in_var_IDLE

// CASE an output that never gets a value stays: -T vs_6_0 -O3
struct Out { float4 position : SV_Position; float idle : IDLE; };
Out main() { Out o; o.position = 1; return o; }
// has: out_var_IDLE

// CASE pruning drops an output that never gets a value: -T vs_6_0 -O3
struct Out { float4 position : SV_Position; float idle : IDLE; };
void set(out float4 x) { x = 1; }
Out main() { Out o; set(o.position); return o; }
// lacks: out_var_IDLE

// CASE pruning leaves preserved bindings: -T ps_6_0 -O3 -fspv-preserve-bindings
Texture2D idle;
float4 main(float4 p : P) : SV_Target { return ddx(p); }
// has: %idle = OpVariable

// CASE pruning drops unused resources without optimization: -T ps_6_0 -O0
Texture2D idle;
float4 main(float4 p : P) : SV_Target { return ddx(p); }
// lacks: %idle

// CASE from SPIR-V 1.4 resources are part of the interface: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.2
Texture2D idle;
float4 main() : SV_Target { return 1; }
// has: %idle = OpVariable

// CASE an unused wave operation keeps what it reads: -T cs_6_0 -O3 -fspv-target-env=vulkan1.1
Buffer<uint> numbers;
[numthreads(1, 1, 1)] void main() { uint sum = WaveActiveSum(numbers[0]); }
// has: OpGroupNonUniformIAdd
// has: %numbers = OpVariable

// CASE a buffer of statics takes a binding: -T ps_6_0 -O3
cbuffer Statics { static float scale = 2; }
cbuffer Empty {}
Texture2D t;
float4 main() : SV_Target { return t[uint2(0, 0)]; }
// has: OpDecorate %t Binding 1

// CASE vertices that are chosen at run time are read whole: -T gs_6_0 -O3
struct In { float4 used : USED; float4 idle : IDLE; };
struct Out { float4 position : SV_Position; };
[maxvertexcount(1)] void main(line In ends[2], uint id : SV_PrimitiveID, inout PointStream<Out> points) {
    points.Append((Out)ends[id & 1].used);
}
// has: %in_var_IDLE = OpVariable

// CASE vertices that are chosen by constants are not: -T gs_6_0 -O3
struct In { float4 used : USED; float4 idle : IDLE; };
struct Out { float4 position : SV_Position; };
[maxvertexcount(1)] void main(line In ends[2], inout PointStream<Out> points) { points.Append((Out)ends[1].used); }
// lacks: in_var_IDLE

// CASE a declared wave built-in prunes: -T ps_6_0 -O3 -fspv-preserve-interface -fspv-target-env=vulkan1.1
[[vk::ext_builtin_input(36)]] static const uint wave_size;
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target { return used; }
// lacks: in_var_IDLE

// CASE pruning spares what was stored to a vector that is used by components: -T ps_6_0 -O3 -fspv-preserve-interface
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target {
    float4 color = idle;
    if (used.x > 0) color.x = 1;
    color = ddx(used);
    return color.y;
}
// has: in_var_IDLE
// lacks: OpLoad %v4float %in_var_IDLE

// CASE pruning does not spare what was stored to a vector that is used whole: -T ps_6_0 -O3 -fspv-preserve-interface
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target {
    float4 color = idle;
    if (used.x > 0) color += 1;
    color = ddx(used);
    return color;
}
// lacks: in_var_IDLE

// CASE pruning spares every row of a matrix: -T ps_6_0 -O3 -fspv-preserve-interface
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target {
    const float2x4 rows = float2x4(ddx(used), idle);
    return rows[0];
}
// has: in_var_IDLE

// CASE pruning does not spare every field of a struct: -T ps_6_0 -O3 -fspv-preserve-interface
struct Pair { float4 first, second; };
float4 main(float4 used : USED, float4 idle : IDLE) : SV_Target {
    Pair pair = { ddx(used), idle };
    return pair.first.x;
}
// lacks: in_var_IDLE

// CASE a vector that is mixed in place keeps what feeds its unused components: -T ps_6_0 -O3
Texture2D tint;
cbuffer Grading { float3x3 grade; }
float main(float4 color : COLOR) : SV_Target {
    if (color.a > 0) color.rgb = tint[uint2(0, 0)].rgb;
    color.rgb = mul(grade, color.rgb);
    color = saturate(color);
    return color.a;
}
// has: %tint = OpVariable
// lacks: %Grading = OpVariable

// CASE a vector that is scaled in place does not: -T ps_6_0 -O3
Texture2D tint;
float main(float4 color : COLOR) : SV_Target {
    if (color.a > 0) color.rgb = tint[uint2(0, 0)].rgb;
    color.rgb = color.rgb * 2;
    color = saturate(color);
    return color.a;
}
// lacks: %tint = OpVariable

// CASE shared memory that is only written keeps no resource: -T cs_6_0 -O3
groupshared float written[4], passed[4];
StructuredBuffer<float> idle, used;
RWStructuredBuffer<float> results;
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
    written[lane] = idle[0];
    passed[lane] = used[0];
    GroupMemoryBarrierWithGroupSync();
    results[lane] = passed[3 - lane];
}
// lacks: %idle = OpVariable
// has: %used = OpVariable

// CASE shared memory that a call reads is written: -T cs_6_0 -O3
groupshared float passed;
StructuredBuffer<float> used;
RWStructuredBuffer<float> results;
[noinline] float take() { return passed; }
[numthreads(1, 1, 1)] void main() { passed = used[0]; results[0] = take(); }
// has: OpStore %passed

// CASE at -O0 a field beside a resource stays a variable: -T cs_6_0 -O0 -fspv-target-env=vulkan1.1
RWStructuredBuffer<uint> results;
struct Settings { RWStructuredBuffer<uint> target; bool sums; };
[numthreads(1, 1, 1)] void main(uint lane : SV_GroupIndex) {
    Settings settings = { results, false };
    if (settings.sums) settings.target[0] = WaveActiveSum(lane);
}
// has: OpGroupNonUniformIAdd

// CASE the exits of a loop share what they carry: -T cs_6_0 -O3
RWStructuredBuffer<float> numbers;
bool search(out float found) {
    for (found = 0; found < 50; found += numbers[1]) { if (numbers[found] < 0) { found += 0.5; return true; } }
    return false;
}
[numthreads(1, 1, 1)] void main() { float found; if (search(found)) numbers[0] = found; }
// lacks: OpSelect %float
// lacks: OpUndef
