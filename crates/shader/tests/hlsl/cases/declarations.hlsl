// CASE modifiers stand only where they mean something
void f(static int a) {} // error: `static` does not apply to a parameter
struct A { const int a; }; // error: `const` does not apply to a field
struct B { uniform int a; }; // error: `uniform` does not apply to a field
volatile int g; // error: `volatile` does not apply to a global variable
out int h; // error: `in` or `out` does not apply
nointerpolation float i; // error: an interpolation mode does not apply
export int j; // error: `export` does not apply
void k() {
    extern int a; // error: `extern` does not apply to a local variable
    groupshared int b; // error: `groupshared` does not apply
    shared int c; // error: `shared` does not apply
    triangle float d[3]; // error: a primitive type does not apply
}

// CASE modifiers that exclude each other
static uniform int a; // error: cannot be `uniform`
static export void b() {} // error: cannot be `extern` or `export`
extern groupshared int c; // error: cannot be `extern`
void d(uniform out int x) {} // error: cannot be `out`
void e(nointerpolation linear float x) {} // error: cannot stand with another
void f(point line float x[1]) {} // error: only one role

// CASE modifiers that a typedef or a template brings are not held to those rules
typedef const int Fixed;
struct A { Fixed a; static const int b = 1; };
template <typename T> struct B { T t; };
export int f(uniform int u, precise float p) { int v = A::b; static int s; return v + s; }

// CASE modifiers that depend on the type
globallycoherent Texture2D a; // error: only a resource that can be written to
globallycoherent float b; // error: only a resource that can be written to
globallycoherent RWTexture2D<float> fine[2];
RWBuffer<unorm int> c; // error: only floats
row_major float4 d; // error: only a matrix
unsigned float e; // error: cannot be unsigned

// CASE a register's letter fits the type
Texture2D a : register(u0); // error: takes a `t` register
RWTexture2D<float> b : register(t0); // error: takes a `u` register
SamplerState c : register(b0); // error: takes a `s` register
ByteAddressBuffer d : register(s0); // error: takes a `t` register
float4 e : register(t0); // error: takes a `b` register
cbuffer F : register(t0) { float f; } // error: one `b` register
tbuffer G : register(b0) { float g; } // error: one `t` register
Texture2D h : register(t0) : register(t1); // error: two different registers

// CASE a register's letter exists
struct S { float a; };
S a : register(x0); // error: a register starts with

// CASE packoffset
float a : packoffset(c0); // error: only for the members
cbuffer B {
    float3 b : packoffset(c0.z); // error: cannot start at this component
    float c[2] : packoffset(c1.y); // error: cannot start at this component
    float2 d : packoffset(c4.z);
}

// CASE members may not overlap: -T ps_6_0
cbuffer B {
    float4x4 a : packoffset(c0);
    float4 b : packoffset(c2); // error: `b` overlaps `a`
}
float4 main() : SV_Target { return b; }

// CASE bases
struct A { int a; };
struct B { int b; };
interface I { int f(); };
struct C : A, B {}; // error: only one base
interface J : I {}; // error: an interface cannot have a base
struct D : A, I { int f() { return a; } };

// CASE fields
struct A {
    int a[]; // error: needs a length
    float c : 3; // error: must be an integer
    uint d : 33; // error: does not have 33 bits
    A e; // error: is not defined yet
};

// CASE a field has no default
struct A { int b = 1; }; // error: cannot have a default

// CASE names are defined once
int a;
float a; // error: `a` is already defined
struct S {};
struct S {}; // error: `S` is already defined
void f() {}
void f() {} // error: `f` is already defined
int g();
float g(); // error: another result type

// CASE strings are globals
string fine = "a";
void f() { string local = "b"; } // error: must be a global
void g(string s) {} // error: cannot take a string
string h(); // error: cannot return a string

// CASE operators are members, and not all can be overloaded
struct S { int a; void operator+=(S other) {} }; // error: cannot be overloaded
S operator+(S a, S b) { return a; } // error: must be a member

// CASE texels are small
Texture2D<double4> a; // error: at most 16 bytes
Texture2D<float2x2> b; // error: a scalar or a vector
ConstantBuffer<float4> c; // error: holds a struct
StructuredBuffer<Texture2D> d; // error: holds an object
vector<float, 5> e; // error: from 1 to 4

// CASE newer features name the version that they need: -T lib_6_3 -HV 2016
enum E { A }; // error: need HLSL 2017

// CASE templates and bit-fields came in 2021: -T lib_6_3 -HV 2018
template <typename T> T f(T t) { return t; } // error: need HLSL 2021
struct S { uint a : 3; }; // error: need HLSL 2021

// CASE a specialization is of its template's kind
template <typename T> static const int size = 1;
template <typename T> struct size<T[2]> {}; // error: another kind of template
template <typename T> struct Traits {};
template <typename T> static const int Traits<T[2]> = 2; // error: another kind of template

// CASE 16-bit types need their flag
float16_t a; // error: needs `-enable-16bit-types`

// CASE auto needs a type that can be named: -T cs_6_6 -HV 202x
[numthreads(1, 1, 1)] void main() {
    auto a = ResourceDescriptorHeap[0]; // error: name the type
    auto b; // error: needs an initializer
}

// CASE the effects framework is passed over: -T ps_6_0
float4 tint < string name = "Tint"; >; // warning: belongs to the effects framework
SamplerState s { Filter = POINT; }; // warning: a state block
technique T { pass P {} } // warning: a technique
float4 main() : SV_Target { return tint; }

// CASE an anonymous struct lends its fields: -T ps_6_0
struct S { float a; struct { float b, c; }; };
float main() : SV_Target { S s = { 1, 2, 3 }; return s.c; }
// has: OpConstant %float 3

// CASE a bit-field of width 0 closes its word: -T cs_6_0
struct S { uint a : 3; uint : 0; uint b : 3; };
_Static_assert(sizeof(S) == 8, "");
[numthreads(1, 1, 1)] void main() {}

// CASE a local struct cannot reach its function's variables
export float f(float x) {
    const int fixed = 2;
    struct S { float get(float own) { return own + fixed + x; } } s; // error: `x` belongs to another function
    return s.get(1);
}

// CASE a name from two namespaces
namespace a { static float x; }
namespace b { static float x; }
using namespace a;
using namespace b;
export float f() { return x; } // error: is in two namespaces

// CASE a buffer in a namespace has global members: -T ps_6_0
namespace scene { cbuffer Light { float4 colour; } }
float4 main() : SV_Target { return colour; }

// CASE overloads may differ in direction: -T ps_6_0
float f(float a) { return 7; }
float f(out float a) { a = 0; return 8; }
float main() : SV_Target { return f(1); }
// has: OpConstant %float 7

// CASE defaults come last
void f(int a = 1, int b) {} // error: needs a default

// CASE the headers that DXC ships: -T ps_6_0
#include <type_traits>
#include <vector_utils>
_Static_assert(hlsl::is_vector<int2>::value && !hlsl::is_vector<int>::value && !hlsl::is_signed<uint>::value, "");
_Static_assert(hlsl::is_arithmetic_vector<half3>::value && !hlsl::is_arithmetic<bool>::value, "");
float main() : SV_Target { return hlsl::slice<1, 2>(float4(4, 5, 6, 7)).y; }
// has: OpConstant %float 6

// CASE a large set of overloads chooses as a small one does: -T ps_6_0 -O3
template <int N> struct Tag {};
#define ONE(n) uint pick(Tag<n> tag, int x) { return n; }
#define EIGHT(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7)
EIGHT(1) EIGHT(2) EIGHT(3)
uint pick(Tag<21> tag, float x, int y = 0);
uint pick(Tag<21> tag, float x, int y) { return 1000; }
struct Derived : Tag<33> {};
uint main() : SV_Target { return pick((Tag<21>)0, 1) + pick((Tag<21>)0, 1.5) + pick((Derived)0, 1) + pick((Tag<10>)0, 1.5f); }
// has: OpConstant %uint 1064

// CASE a large set of overloads can be ambiguous
template <int N> struct Tag {};
#define ONE(n) void pick(Tag<n> tag) {}
#define EIGHT(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7)
EIGHT(1) EIGHT(2) EIGHT(3)
void pick(Tag<21> tag, int more = 0) {}
void f() { pick((Tag<21>)0); } // error: ambiguous

// CASE `decltype` of an element is a reference
template <typename A, typename B> struct Same { static const bool value = false; };
template <typename A> struct Same<A, A> { static const bool value = true; };
template <typename T> T copy(T value);
struct S { float field; static const int shared_one = 1; };
void f(float4 v, float list[2], S s) {
    static_assert(Same<decltype(v.x), decltype(list[0])>::value && !Same<decltype(v.x), float>::value);
    static_assert(Same<decltype(copy(v.x)), float>::value && Same<decltype(s.field), float>::value);
    static_assert(Same<decltype(S::shared_one), const int>::value && !Same<decltype(s.shared_one), const int>::value);
    decltype(v.x) several[2]; // error: no arrays of references
}
