// Each row of pixels, blurred for each halo.
#include "scatter.glsl"

vec4 result_at(ivec3 texel) {
    return blurred(ivec3(0, texel.y, 0), ivec3(1, 0, 0), textureSize(unblurred, 0).x, texel.x, halos[texel.z]);
}
