// CASE built-in variables: -T cs_6_6
[[vk::ext_builtin_input(/* WorkgroupId */ 26)]] static const uint3 group;
static uint plain;
RWBuffer<uint> results;
[numthreads(1, 1, 1)] void main(uint3 a : SV_GroupID, uint3 b : SV_GroupID) { results[0] = group.x + a.y + b.z + plain; }
// has: BuiltIn WorkgroupId
// lacks: LinkageAttributes
// lacks: Alignment

// CASE other statics are private: -T ps_6_0 -O0
[[vk::ext_extension("SPV_EXT_shader_stencil_export")]] [[vk::ext_builtin_output(/* FragStencilRefEXT */ 5014)]]
static int stencil;
static int plain;
void main() { stencil = ++plain; }
// has: %stencil = OpVariable %_ptr_Output_int Output
// has: %plain = OpVariable %_ptr_Private_int Private

// CASE an output must be a built-in that can be written: --driver-mode=dxc -T cs_6_6 -O3 -E main
[[vk::ext_builtin_output(/* WorkgroupSize */ 25)]] static uint3 size; // warning: which is not an output
[numthreads(1, 1, 1)] void main() { size = 1; }
// invalid

// CASE the attributes stand only on statics
[[vk::ext_builtin_input(26)]] uint3 a; // error: only to a `static const` global
[[vk::ext_builtin_input(26)]] static uint3 b; // error: only to a `static const` global
[[vk::ext_builtin_output(22)]] static const float c; // error: only to a `static` global
[[vk::ext_builtin_input(26)]] void d() {} // error: only to a `static const` global

// CASE a literal is a constant: -T ps_6_0
typedef vk::SpirvOpaqueType</* OpTypeInt */ 21, vk::Literal<int> > Wrong;
void main() { Wrong value; } // error: must be a `vk::integral_constant`

// CASE a pointer starts somewhere: -T ps_6_0
struct S { float4 a; };
float4 main() : SV_Target { return vk::BufferPointer<S>().Get().a; } // error: is made from an address

// CASE a struct with offsets is kept out of local variables: -T ps_6_0 -O0 -fspv-target-env=vulkan1.3
struct Placed { [[vk::ext_decorate(/* Offset */ 35, 0)]] float4 colour; };
float4 main(float4 colour : A) : SV_Target { Placed placed = { colour }; return placed.colour; }
// lacks: %placed = OpVariable

// CASE a buffer pointer's alignment reaches its vectors: -T cs_6_0 -O3 -fvk-use-scalar-layout
struct Body { float4 position; float2 age; float2 spin[3]; };
[[vk::push_constant]] struct { vk::BufferPointer<Body, 32> body; } given;
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { given.body.Get().age = given.body.Get().position.xy + given.body.Get().spin[i]; float4 p = given.body.Get().position; given.body.Get().spin[0] = p.xy * p.zw; }
// has: Aligned 32
// has: Aligned 16
// has: Aligned 8

// CASE a decoration can make a built-in: -T ps_6_0
[[vk::ext_decorate(11, 15), vk::ext_storage_class(1)]] static const float4 coordinates;
[[vk::ext_decorate(11, 18), vk::ext_storage_class(1)]] static const int sample_index;
[[vk::ext_decorate(30, 5), vk::ext_storage_class(1)]] static const int located;
float4 main(float4 position : SV_Position) : SV_Target { return coordinates + position + sample_index + located; }
// has: OpDecorate %sample_index Flat

// CASE every entry point shares a built-in that a variable names: -T lib_6_6 -O0 -fspv-target-env=vulkan1.3
[[vk::ext_builtin_input(28)]] static const uint3 invocation;
RWBuffer<uint> numbers;
[shader("compute"), numthreads(1, 1, 1)] void first() { numbers[0] = 1; }
[shader("compute"), numthreads(1, 1, 1)] void second(uint3 id : SV_DispatchThreadID) { numbers[id.x] = invocation.y; }

// CASE an address needs no capability for narrow storage: -T cs_6_2 -enable-16bit-types
RWBuffer<float> numbers;
[numthreads(1, 1, 1)] void main() { numbers[0] = vk::RawBufferLoad<half>(64); }
// lacks: 16BitAccess
