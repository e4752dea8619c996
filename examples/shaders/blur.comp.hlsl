// One direction of a Gaussian blur. Each group loads its row of texels once, into shared memory.
//   spirefly -spirv -T cs_6_0 blur.comp.hlsl -Fo blur.spv

#ifndef RADIUS
#define RADIUS 4
#endif

static const int kGroupSize = 64;

struct Parameters {
    int2 direction;  // (1, 0) or (0, 1)
    float sigma;
};

[[vk::push_constant]] Parameters parameters;
Texture2D<float4> source : register(t0);
RWTexture2D<float4> blurred : register(u1);

groupshared float4 row[kGroupSize + 2 * RADIUS];

float gaussian(float distance, float sigma) {
    return exp(-distance * distance / (2 * sigma * sigma));
}

[numthreads(kGroupSize, 1, 1)]
void main(uint2 group : SV_GroupID, uint lane : SV_GroupIndex) {
    int2 size;
    source.GetDimensions(size.x, size.y);
    const int2 along = parameters.direction;
    const int2 origin = along * int(group.x * kGroupSize) + along.yx * int(group.y);

    for (int i = lane; i < kGroupSize + 2 * RADIUS; i += kGroupSize) {
        row[i] = source[clamp(origin + along * (i - RADIUS), 0, size - 1)];
    }
    GroupMemoryBarrierWithGroupSync();

    float4 sum = 0;
    float weights = 0;
    [unroll] for (int tap = -RADIUS; tap <= RADIUS; ++tap) {
        const float weight = gaussian(tap, parameters.sigma);
        sum += weight * row[lane + RADIUS + tap];
        weights += weight;
    }

    const int2 texel = origin + along * int(lane);
    if (all(texel < size)) {
        blurred[texel] = sum / weights;
    }
}
