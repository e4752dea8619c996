// CASE bindings: given ones first, then the lowest free number: -T cs_6_0 -fvk-t-shift 10 0 -fspv-preserve-bindings
Texture2D automatic;
[[vk::binding(0)]] Texture2D given;
Texture2D shifted : register(t2);
Texture2D other : register(t2, space1);
AppendStructuredBuffer<int> list;
[numthreads(1, 1, 1)] void main() { list.Append(1); }
// has: OpDecorate %automatic Binding 1
// has: OpDecorate %shifted Binding 12
// has: OpDecorate %other Binding 2
// has: OpDecorate %other DescriptorSet 1
// has: OpDecorate %counter_var_list Binding 3

// CASE the first register counts, as in DXC: -T vs_6_0
Buffer<uint> numbers : register(ps, t1) : register(vs, t2);
uint main() : A { return numbers[0]; }
// has: OpDecorate %numbers Binding 1

// CASE unused resources are dropped: -T ps_6_0
Texture2D unused;
float4 main() : SV_Target { return 1; }
// lacks: OpTypeImage

// CASE a flattened array that is indexed at run time has no counters: -T ps_6_0 -fspv-flatten-resource-arrays -O0
RWStructuredBuffer<float> buffers[2];
float4 main(uint i : I) : SV_Target { return buffers[i][0]; }
// has: Binding 1
// lacks: counter

// CASE reflection names the HLSL type: -T ps_6_0 -fspv-reflect
Texture2DMS<float2, 8> t;
float4 main() : SV_Target { return t.Load(0, 0).x; }
// has: UserTypeGOOGLE "texture2dms:<float2,8>"

// CASE a sample count can be deduced: -T ps_6_0
template <typename T, int N> int count(Texture2DMS<T, N> t) { return N; }
Texture2DMS<float, 8> t;
int main() : SV_Target { return count(t); }
// has: OpConstant %int 8

// CASE a buffer's load may have a status that nothing checks: -T ps_6_0
ByteAddressBuffer bytes;
uint2 main() : SV_Target { uint status; return bytes.Load2(0, status); }

// CASE but it cannot be checked: -T ps_6_0
StructuredBuffer<float> numbers;
float main() : SV_Target {
    uint status;
    float value = numbers.Load(0, status); // error: cannot tell whether a buffer's memory is mapped
    return CheckAccessFullyMapped(status) ? value : 0;
}

// CASE a resource that was never assigned: -T ps_6_0
float4 main() : SV_Target {
    Texture2D t;
    return t.Load(0); // error: before anything is assigned
}

// CASE formats: -T cs_6_0
[[vk::image_format("r32ui")]]
RWTexture2D<float> a; // error: cannot have the format `r32ui`
[numthreads(1, 1, 1)] void main() { a[uint2(0, 0)] = 1; }

// CASE blocks with no binding
struct S { float a; };
[[vk::push_constant]] [[vk::binding(0)]] S a; // error: have no binding
[[vk::constant_id(0)]] const int b; // error: needs a default value
[[vk::binding(1)]] float c; // error: member of `$Globals`

// CASE a nested vector may not cross 16 bytes: -T cs_6_0
struct Inner { uint a; uint2 b; };
struct Outer { uint a; Inner b; };
RWStructuredBuffer<Outer> items; // error: lies across a 16-byte boundary
[numthreads(1, 1, 1)] void main() { items[0].a = 1; }

// CASE integers are sampled from model 6.7: -T ps_6_6
Texture2D<int> t; SamplerState s;
int main() : SV_Target { return t.Sample(s, 0); } // error: before shader model 6.7

// CASE the heaps came in model 6.6: -T ps_6_0
void main() { Texture2D t = ResourceDescriptorHeap[0]; } // error: needs shader model 6.6

// CASE a pixel shader has no group: -T ps_6_0
groupshared float total;
float main() : SV_Target { return total; } // error: only compute, mesh and amplification

// CASE attributes for one kind of resource
[[vk::counter_binding(1)]] Texture2D a; // error: has no counter
[[vk::image_format("rgba8")]] Texture2D b; // error: has no format

// CASE an offset that is written as zero stays: -T ps_6_0 -O3
Texture2D t; SamplerState s;
float4 main() : SV_Target { return t.Gather(s, 0, int2(0, 0)); }
// has: ConstOffset

// CASE an offset that turns out to be zero is no offset: -T ps_6_0 -O3
Texture2D t; SamplerState s;
float4 gather(int2 offset) { return t.GatherRed(s, 0, offset); }
float4 main() : SV_Target { return gather(0); }
// lacks: Offset

// CASE an image of doubles can be declared, but not used: -T ps_6_0
Buffer<double> unused, used;
double main() : SV_Target { return used[0]; } // error: no images of doubles

// CASE a 16-bit image is refused only if the module would hold it: -T ps_6_2 -enable-16bit-types
half4 unused(Texture2D<half4> image) { return image[uint2(0, 0)]; }
float4 main() : SV_Target { return 0; }

// CASE an index that says it is non-uniform asks for the feature: -T ps_6_6
float4 main(uint i : I) : SV_Target { Texture2D t = ResourceDescriptorHeap[NonUniformResourceIndex(i) + 1]; return t[uint2(0, 0)]; }
// has: SampledImageArrayNonUniformIndexing

// CASE an index that is non-uniform by way of a variable is only marked: -T ps_6_6
Texture2D all[];
float4 main(uint i : I) : SV_Target { uint marked = NonUniformResourceIndex(i); return all[marked][uint2(0, 0)]; }
// has: OpCapability ShaderNonUniform
// lacks: SampledImageArrayNonUniformIndexing

// CASE a combined texture that nothing uses stays an image: -T ps_6_0 -fspv-preserve-bindings
[[vk::binding(0), vk::combinedImageSampler]] Texture2D t;
[[vk::binding(0), vk::combinedImageSampler]] SamplerState s;
float4 main() : SV_Target { return 0; }
// lacks: OpTypeSampledImage

// CASE a narrow enum takes a whole word: -T ps_6_2 -enable-16bit-types
enum Kind : uint16_t { Near, Far };
struct Item { Kind first; Kind second; };
StructuredBuffer<Item> items;
float4 main() : SV_Target { return items[0].second == Far; }
// has: OpMemberDecorate %Item 1 Offset 4
// lacks: Int16

// CASE reflection spells a type as it is written: -T cs_6_6 -fspv-reflect -fspv-preserve-bindings
typedef float2 Pair;
namespace scene { struct Light { float power; }; }
using namespace scene;
Texture2D<Pair> pairs;
globallycoherent RWTexture2D<unorm float4> colours;
StructuredBuffer<Light> lights;
Buffer<vector<int, 1 + 2> > triples;
[numthreads(1, 1, 1)] void main() {
    RWStructuredBuffer<uint2> entry = ResourceDescriptorHeap[0];
    entry[0] = 1;
    entry.IncrementCounter();
}
// has: "texture2d:<Pair>"
// has: "globallycoherent rwtexture2d:<unorm float4>"
// has: "structuredbuffer:<scene::Light>"
// has: "buffer:<vector<int,3> >"
// has: "rwstructuredbuffer:<vector<unsigned int,2> >"

// CASE a choice among the buffers of an array is not uniform: -T cs_6_0 -O3
RWByteAddressBuffer buffers[];
[numthreads(2, 1, 1)] void main(uint lane : SV_GroupIndex) {
    RWByteAddressBuffer chosen = buffers[0];
    if (lane == 1) chosen = buffers[1];
    chosen.Store(0, lane);
}
// has: OpCapability ShaderNonUniform

// CASE nor is one among its textures, at any level: -T ps_6_0 -O0
Texture2D textures[4];
SamplerState linear_filter;
uint first, second;
Texture2D pick(bool is_first) { if (is_first) return textures[first]; return textures[second]; }
float4 main(float2 uv : UV) : SV_Target { return pick(uv.x < 0.5).Sample(linear_filter, uv); }
// has: OpCapability SampledImageArrayNonUniformIndexing

// CASE a choice among single textures needs no mark: -T ps_6_0 -O3
Texture2D left, right;
float4 main(uint2 at : AT) : SV_Target { Texture2D chosen = left; if (at.x > 8) chosen = right; return chosen[at]; }
// lacks: NonUniform
