// Moves each vertex by up to four joints.
//   spirefly -spirv -T vs_6_0 skinned.vert.hlsl -Fo skinned.spv

#include "scene.hlsli"

struct Vertex {
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};

StructuredBuffer<float3x4> jointToWorld : register(t1);

Surface main(Vertex vertex) {
    float3x4 toWorld = 0;
    [unroll] for (int i = 0; i < 4; ++i) {
        toWorld += vertex.weights[i] * jointToWorld[vertex.joints[i]];
    }

    Surface surface;
    surface.position = mul(toWorld, float4(vertex.position, 1));
    surface.clip = mul(viewProjection, float4(surface.position, 1));
    surface.normal = mul((float3x3)toWorld, vertex.normal);
    surface.tangent = float4(mul((float3x3)toWorld, vertex.tangent.xyz), vertex.tangent.w);
    surface.uv = vertex.uv;
    return surface;
}
