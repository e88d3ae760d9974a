// Each column of nodes, blurred for its halo.
#include "scatter.glsl"

vec4 result_at(ivec3 texel) {
    return blurred(ivec3(texel.x, 0, texel.z), ivec3(0, 1, 0), textureSize(unblurred, 0).y, texel.y, halos[texel.z]);
}
