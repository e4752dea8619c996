// Metallic-roughness shading under point lights.
//   spirefly -spirv -T ps_6_0 lit.frag.hlsl -Fo lit.spv

#include "scene.hlsli"

[[vk::constant_id(0)]] const bool kAlphaTest = false;
static const float kPi = 3.14159265;

StructuredBuffer<Light> lights : register(t2);
Texture2D baseColorMap : register(t0, space1);
Texture2D<float3> normalMap : register(t1, space1);
Texture2D<float2> metalRoughMap : register(t2, space1);
SamplerState trilinear : register(s3, space1);

struct Material {
    float3 color;
    float metallic;
    float roughness;

    // A GGX lobe with Smith's height-correlated visibility, over a Lambert base.
    float3 reflectance(float3 normal, float3 toEye, float3 toLight) {
        const float3 halfway = normalize(toEye + toLight);
        const float nl = saturate(dot(normal, toLight));
        const float nv = max(dot(normal, toEye), 1e-4);
        const float nh = saturate(dot(normal, halfway));
        const float a2 = pow(roughness, 4);

        const float spread = nh * nh * (a2 - 1) + 1;
        const float distribution = a2 / (kPi * spread * spread);
        const float visibility = 0.5 / (nl * sqrt(lerp(nv * nv, 1, a2)) + nv * sqrt(lerp(nl * nl, 1, a2)));
        const float3 fresnel = lerp(lerp(0.04, color, metallic), 1, pow(1 - saturate(dot(toEye, halfway)), 5));
        return nl * ((1 - fresnel) * (1 - metallic) * color / kPi + fresnel * distribution * visibility);
    }
};

float3 shadingNormal(Surface surface) {
    const float3 normal = normalize(surface.normal);
    const float3 tangent = normalize(surface.tangent.xyz);
    const float3x3 frame = float3x3(tangent, cross(normal, tangent) * surface.tangent.w, normal);
    return normalize(mul(normalMap.Sample(trilinear, surface.uv) * 2 - 1, frame));
}

float4 main(Surface surface) : SV_Target {
    const float4 base = baseColorMap.Sample(trilinear, surface.uv);
    if (kAlphaTest) {
        clip(base.a - 0.5);
    }
    Material material = {base.rgb, metalRoughMap.Sample(trilinear, surface.uv)};
    const float3 normal = shadingNormal(surface);
    const float3 toEye = normalize(eye - surface.position);

    float3 radiance = 0;
    for (uint i = 0; i < lightCount; ++i) {
        const Light light = lights[i];
        const float3 offset = light.position - surface.position;
        const float distance = length(offset);
        if (distance >= light.range) {
            continue;
        }
        const float falloff = smoothstep(0, 0.25, 1 - distance / light.range) / (distance * distance);
        radiance += light.color * light.intensity * falloff * material.reflectance(normal, toEye, offset / distance);
    }
    return float4(radiance, base.a);
}
