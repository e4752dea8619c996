#include "screen.hlsli"

struct Scene {
    float3 toLight;
    float radius;
};
[[vk::push_constant]] Scene scene;

float4 main(Pixel pixel) : SV_Target {
    const float3 sky = lerp(float3(0.1, 0.1, 0.2), float3(0.2, 0.4, 0.8), pixel.place.y * 0.5 + 0.5);
    const float2 across = pixel.place / scene.radius;
    const float3 normal = float3(across, sqrt(saturate(1 - dot(across, across))));
    const float diffuse = saturate(dot(normal, scene.toLight));
    const float shine = pow(saturate(reflect(-scene.toLight, normal).z), 40);
    const float3 ball = float3(1, 0.6, 0.1) * (0.1 + 0.9 * diffuse) + shine;
    const float edge = (length(across) - 1) / fwidth(length(across));
    return float4(lerp(ball, sky, saturate(edge + 0.5)), 1);
}
