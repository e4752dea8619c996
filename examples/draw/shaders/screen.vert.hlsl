#include "screen.hlsli"

// One triangle that covers the screen.
Pixel main(uint vertex : SV_VertexID) {
    const float2 corner = float2(vertex & 1, vertex >> 1) * 4 - 1;
    Pixel pixel = {float4(corner, 0, 1), corner.x, -corner.y};
    return pixel;
}
