// Keeps the spheres that touch the view frustum. Each wave reserves its places with one atomic.
//   spirefly -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 cull.comp.hlsl -Fo cull.spv

cbuffer Frustum : register(b0) {
    float4 planes[6];
    uint sphereCount;
};

StructuredBuffer<float4> spheres : register(t1);
RWByteAddressBuffer visible : register(u2);  // a count, then the indices

template <uint N>
bool touches(float4 sphere, float4 bounds[N]) {
    [unroll] for (uint i = 0; i < N; ++i) {
        if (dot(bounds[i], float4(sphere.xyz, 1)) < -sphere.w) {
            return false;
        }
    }
    return true;
}

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    const bool keep = index < sphereCount && touches<6>(spheres[index], planes);
    const uint kept = WaveActiveCountBits(keep);

    uint first = 0;
    if (WaveIsFirstLane()) {
        visible.InterlockedAdd(0, kept, first);
    }
    const uint place = WaveReadLaneFirst(first) + WavePrefixCountBits(keep);
    if (keep) {
        visible.Store(4 + 4 * place, index);
    }
}
