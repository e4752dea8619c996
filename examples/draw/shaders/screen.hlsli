#pragma once

struct Pixel {
    float4 position : SV_Position;
    float2 place : PLACE;  // From -1 to 1, with y upwards.
};
