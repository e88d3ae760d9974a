// One halo's Gaussian along one axis, at a node of its grid. Node 1 lies on pixel 0.
#include "image_pass.glsl"
#include "optics.glsl"

layout(binding = TEXTURE_INPUT_0) uniform sampler2DArray unblurred;

const float REACH_SIGMAS = 4.5;

// `line` is the first texel of the row or column, and `count` its length.
vec4 blurred(ivec3 line, ivec3 along, int count, int node, vec4 halo) {
    float at_px = float(node - 1) * halo.x, reach_px = REACH_SIGMAS * halo.y;
    if (at_px > float(count) + 2.0 * halo.x) return vec4(0.0);
    vec4 sum = vec4(0.0);
    for (int i = max(int(at_px - reach_px), 0), end = min(int(at_px + reach_px) + 2, count); i < end; ++i) {
        float sigmas = (float(i) - at_px) / halo.y;
        sum += exp(-0.5 * sigmas * sigmas) * texelFetch(unblurred, line + i * along, 0);
    }
    return sum * (0.39894228 / halo.y);
}
