// What the vertex and the pixel shader share.
#pragma once

struct Light {
    float3 position;
    float range;
    float3 color;
    float intensity;
};

cbuffer Camera : register(b0) {
    float4x4 viewProjection;
    float3 eye;
    uint lightCount;
};

struct Surface {
    float4 clip : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;  // w is the handedness
    float2 uv : TEXCOORD;
};
