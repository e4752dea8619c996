// CASE a wrong name gets a suggestion
struct Light { float intensity; };
float f(Light light, Texture2D map, SamplerState s) {
    float a = light.intensty; // error: did you mean `intensity`?
    float b = normalise(a); // error: did you mean `normalize`?
    return map.SampleLevl(s, 0, 0).x; // error: did you mean `SampleLevel`?
}

// CASE conversions name both types
struct A { int a; };
struct B { int b; };
void f(A a, float2 v) {
    B b = a; // error: cannot convert `A` to `B` without a cast
    float3 w = v; // error: cannot convert `float2` to `float3`
    float3 x = float3(v, v); // error: `float3` has 3 elements, but 4 are given
    int y[2] = { 1 }; // error: has 2 elements, but 1 are given
}

// CASE overloads
void f(int a, float b) {}
void f(float a, int b) {}
void g(out int a) { a = 0; }
void h(int i, Texture2D t) {
    f(i, i); // error: is ambiguous
    f(t); // error: no `f` takes `(Texture2D<float4>)`
    g(3); // error: cannot write to this
}

// CASE what cannot be written
float uniformValue;
StructuredBuffer<int> numbers;
void f(const int c, float4 v) {
    c = 1; // error: `c` is `const`
    uniformValue = 1; // error: is a uniform
    numbers[0] = 1; // error: is read-only
    v.xx = 1; // error: repeats a component
}

// CASE parts that do not exist
void f(float2 v, float2x2 m, int a[3]) {
    v.z; // error: `float2` has no components `z`
    m._m22; // error: has no components
    v[2]; // error: has no element 2
    a[3]; // error: has no element 3
}

// CASE operands
struct S { int a; };
void f(S s, float x, double d, min16int m, bool b, int a[2]) {
    s + s; // error: `+` cannot be applied to `S` and `S`
    x & 1; // error: `&` cannot be applied
    d % d; // error: cannot be applied to `double`
    m / m; // error: cannot be divided
    b++; // error: cannot be applied to `bool`
    a == a; // error: `==` cannot be applied
    sizeof(1); // error: has no size
}

// CASE conditions are scalars from 2021
void f(bool2 c, float2 a) {
    c && c; // error: use `and(a, b)`
    c ? a : a; // error: use `select(c, a, b)`
    if (c) {} // error: use `any` or `all`
}

// CASE control flow
int f(int i) {
    break; // error: outside any loop
    switch (i) { case 1: case 1: ; } // error: already has this case
    return; // error: must return `int`
}

// CASE a function returns on every path
int f(int i) { if (i) return 1; } // error: without returning a value

// CASE recursion: -T cs_6_0
int f(int i) { return i ? f(i - 1) : 0; } // error: is recursive
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { f(i); }

// CASE lossy conversions warn
export float f(float4 v, double d) {
    float3 a = v; // warning: `float4` is cut short to fit `float3`
    float b = d; // warning: `double` may not fit in `float`
    int c = 1.5; // warning: loses its fraction
    return a.x + b + c + ((float3)v).x;
}

// CASE warnings can be errors, or be turned off: -T lib_6_3 -WX -Wno-literal-conversion
export float f(float4 v) {
    int c = 1.5;
#pragma dxc diagnostic push
#pragma dxc diagnostic ignored "-Wconversion"
    float2 quiet = v;
#pragma dxc diagnostic pop
    float3 a = v; // error: is cut short
    return a.x + c + quiet.x;
}

// CASE an output that is never written warns on request: -T lib_6_3 -Wparameter-usage -fspv-target-env=universal1.5
export void f(out float a) {} // warning: nothing is written to the output `a`

// CASE a fault in a template is shown at its line
template <typename T> int f(T t) { return t.size; } // error: has no components `size`
template <int N> struct Check { _Static_assert(N > 0, "positive"); }; // error: static assertion failed: positive
export int g() { Check<0> check; return f(1.5f); }

// CASE a template does not see what is declared after it: -T ps_6_0
namespace math {
template <typename A, typename B> struct Product { static B of(A a, B b) { return mul(a, b); } };
template <typename A, typename B> B mul(A a, B b) { return Product<A, B>::of(a, b); }
}
using namespace math;
float4x4 m;
float4 main(float4 v : V) : SV_Target { return math::mul(m, v); }
// has: OpVectorTimesMatrix

// CASE a name that Vulkan cannot use is refused only where it is reached: -T ps_6_0
float4 unused(float3 raw) {
    float3 edges; float inside, unrounded;
    ProcessTriTessFactorsAvg(raw, 1, edges, inside, unrounded);
    return GetRenderTargetSampleCount();
}
float4 main() : SV_Target { return GetRenderTargetSamplePosition(0).x; } // error: no equivalent in Vulkan

// CASE only loads and stores of bytes take a type
StructuredBuffer<int> numbers;
export int f() { return numbers.Load<float>(0); } // error: takes no template arguments

// CASE suffixes of fixed size: -T ps_6_2 -HV 202x -enable-16bit-types
_Static_assert(sizeof(1.0f16) == 2 && sizeof(1.0f32) == 4 && sizeof(1.0f64) == 8, "");
float4 main() : SV_Target { return 0.5f16; }

// CASE the parser goes on after an error
void f() {
    int a = ; // error: expected an expression, found `;`
    int b = 1 // error: expected `;` after this
    int c;
    *c = 1; // error: no pointers
    goto end; // error: reserved word
}

// CASE what DXC leaves out of C++ and of older HLSL
struct S { float a; Texture2D t; };
enum class E { A };
void f(S s, bool c, float a[2], float2x2 m, int2 i) {
    c ? s : s; // error: use `if`
    (S)0; // error: cannot convert
    a.Length; // error: no field named `Length`
    a[i]; // error: an index is a scalar
    m._m00_22; // error: has no components
    float4(); // error: needs a value
    E::A + 1; // error: cannot be applied
    [unroll] [loop] while (c) {} // error: contradicts
    switch (i.x) {
        case 0: int skipped = 1;
        case 1: break; // error: jumps past
    }
}

// CASE in 202x, a choice between scalars cuts its condition short: -T ps_6_0 -HV 202x
float main(float3 v : V) : SV_Target { return v > 0 ? 1 : 2; } // warning: is cut short

// CASE only a literal as written warns of its fraction: -T ps_6_0 -WX
int2 main() : SV_Target { int half_of_three = 3.0 / 2.0; int2 spread = 1.5; return spread + half_of_three; }

// CASE the driver unrolls a loop with continue: -T cs_6_0
RWStructuredBuffer<uint> data;
[numthreads(1, 1, 1)] void main() {
    [unroll] for (uint i = 0; i < 4; ++i) { if (data[i] == 7) continue; data[i] = i; }
}
// has: Unroll

// CASE a signed remainder avoids what Vulkan leaves undefined for negative numbers: -T ps_6_0 -O3
[[vk::constant_id(0)]] const int kShift = -7;
int2 main(int2 a : A, int2 b : B) : SV_Target { return a % b + a % 4 + kShift % 4; }
// has: OpSDiv
// lacks: SRem
// lacks: SMod
