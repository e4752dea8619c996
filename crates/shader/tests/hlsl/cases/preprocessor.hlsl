// CASE directives that are wrong
#define NOTHING(a)
NOTHING(1, 2) // error: takes 1 arguments, but got 2
#frobnicate // error: is not a directive
#else // error: has no `#if`
#define BAD(a) # b // error: must be followed by a parameter
#error stop here // error: stop here

// CASE a file that is missing
#include "absent.hlsli" // error: file "absent.hlsli" not found

// CASE a conditional that stays open
#if 1 // error: has no `#endif`

// CASE redefinition warns only of a difference
#define A 1
#define A 1
#define A 2 // warning: is defined again

// CASE the macros of dxc's flags: -T ps_6_6 -HV 2018 -D GIVEN=3 -D BARE -fspv-target-env=vulkan1.2
#if !(__spirv__ && __hlsl_dx_compiler && __HLSL_VERSION == 2018 && GIVEN == 3 && BARE == 1)
#error
#elif __SHADER_TARGET_STAGE != __SHADER_STAGE_PIXEL || __SHADER_TARGET_MINOR != 6 || __SPIRV_MINOR_VERSION__ != 5
#error
#endif
void main() {}

// CASE the macros of a triple: --target=spirv1.5-unknown-shadermodel6.6-compute -DGIVEN=3
#if !defined(__SPIRV__) || defined(__hlsl_dx_compiler) || GIVEN != 3 || __SPIRV_MINOR_VERSION__ != 5
#error
#endif
[numthreads(4, 1, 1)] void main() {}
// has: OpEntryPoint GLCompute %main "main"
